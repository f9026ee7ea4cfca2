"""The cure of a fragile shader: forbidding a driver to simplify it."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from precision.analysis.rewriting.variant import Variant
from precision.errors import InputError
from precision.graph.drivers import simplified
from precision.graph.nodes import Graph
from precision.languages.variables import with_invariant, with_precise

ROUNDS = 4  # once some sums are precise, a driver may find others to simplify
BY_MESA = "That stops Mesa, but GLSL promises it only of precise, which needs GLSL 4.00 or ES 3.20."


def protected(variant: Variant, graph_of: Callable[[Variant], Graph]) -> Iterator[Variant]:
    """With `precise` on the variables that a driver would simplify; then with invariant outputs."""
    if not variant.is_written:
        return
    shader, names = variant.shader, dict[str, None]()
    with suppress(InputError):  # this version of GLSL has no such word
        for _ in range(ROUNDS):
            _, rewrites = simplified(graph_of(variant.then(shader, "", "")), shader.open_to_drivers)
            text, marked = with_precise(
                shader, {(x.node.site.function, x.node.site.variable) for x in rewrites}
            )
            if marked:
                shader, names = shader.with_text(text), names | dict.fromkeys(marked)
        if names:
            yield variant.then(shader, "precise", f"make {', '.join(names)} precise")
    if variant.language == "GLSL":
        with suppress(InputError):
            shader = variant.shader.with_text(with_invariant(variant.shader))
            yield variant.then(shader, "precise", "make the outputs invariant", caveat=BY_MESA)
