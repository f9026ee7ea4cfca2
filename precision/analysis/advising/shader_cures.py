"""Cures in a shader, whether it is in a case, in a frame or alone.

Each of `SHADER_KINDS` takes the shader as the cures so far have left it, and yields its strengths.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Protocol

import numpy as np

from precision.analysis.advising.cure import BANDWIDTH, CONSTANT, SHADER, Cure
from precision.analysis.rewriting.rewrite import Rewriter
from precision.analysis.rewriting.sampled import SampledGraph
from precision.analysis.rewriting.source_file import TextEdit
from precision.analysis.rewriting.variant import Variant
from precision.analysis.tuning.subjects import Subject
from precision.analysis.tuning.tuner import Tuner
from precision.errors import InputError
from precision.graph.drivers import simplified
from precision.graph.nodes import Graph, Node
from precision.languages.variables import told, variables_of, with_choice, with_invariant, with_precise
from precision.verdict import Cause, Purpose

MARGIN = 0.8  # of the error that shows, which the fewest variables in highp must keep within
PRECISE_ROUNDS = 4  # once some sums are precise, a driver may find others to simplify
NARROW = re.compile(r"\bfloat16_t\b|\bf16(?=vec|mat)|(?<=[\d.])(?:hf|HF)\b")
BY_MESA = "That stops Mesa, but GLSL promises it only of precise, which needs GLSL 4.00 or ES 3.20."
WRITE_THE_PRODUCT = (
    "A square or a cube has a value for a negative base too. To keep that, write x * x for pow."
)
STEADY = "That period holds while the other uniforms stay as they are."


class BlamedShader(Protocol):
    """All that the cures know of what is wrong with a shader, and of where it runs."""

    lines: list[int]  # that the causes name
    is_fragile: bool
    margins: list[float]  # of the error that shows, that `highp` aims for in turn; 0 raises everything

    def graph(self, variant: Variant) -> Graph:
        """From its inputs to its results."""

    def sample(self, variant: Variant) -> SampledGraph:
        """That graph, at the same points every time."""

    def for_tuner(self, variant: Variant) -> Subject:
        """Raises `InputError` if it runs nowhere."""


def precise(variant: Variant, blamed: BlamedShader) -> Iterator[Variant]:
    """With `precise` on the variables that a driver would simplify; then with invariant outputs."""
    if not (blamed.is_fragile and variant.is_written):
        return
    shader, names = variant.shader, dict[str, None]()
    with suppress(InputError):  # this version of GLSL has no such word
        for _ in range(PRECISE_ROUNDS):
            _, rewrites = simplified(blamed.graph(variant.then(shader, "", "")), shader.open_to_drivers)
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


def rewrite(variant: Variant, blamed: BlamedShader) -> Iterator[Variant]:
    """Each strength rewrites one statement more."""
    with suppress(InputError):  # it runs nowhere
        yield from Rewriter(variant, blamed.sample)


def widen(variant: Variant, blamed: BlamedShader) -> Iterator[Variant]:
    """`float16_t` as `float`: in the functions that are blamed, and then in all of the text.

    GLSL narrows only on request, so a whole function goes together.
    """
    if variant.language != "GLSL" or not NARROW.search(variant.shader.text or ""):
        return
    file, words = variant.file, list(NARROW.finditer(variant.file.code))
    bodies = {span for line in blamed.lines for span in file.blocks_on(line)}
    near = [word for word in words if any(start < word.start() < end for start, end in bodies)]
    for chosen in filter(None, [near, words] if near != words else [words]):
        text = file.edited(TextEdit(*word.span(), "float" * (word[0] == "float16_t")) for word in chosen)
        step = "widen float16_t to float, on lines {} to {}".format(
            *(file.line_at(chosen[i].start()) for i in (0, -1))
        )
        with suppress(InputError):
            yield variant.then(variant.shader.with_text(text), "widen", step)


def highp(variant: Variant, blamed: BlamedShader) -> Iterator[Variant]:
    """The fewest variables that do on a sample, for each margin."""
    shader, tried = variant.shader, set[frozenset[int]]()
    with suppress(InputError):  # a loop never ends, or the file takes no qualifiers
        if (
            shader.hook
            or not blamed.margins
            or not (low := [v for v in variables_of(shader) if not v.is_highp])
        ):
            return
        tuner = Tuner(blamed.for_tuner(variant), low) if any(blamed.margins) else None
        for margin in blamed.margins:
            choice = (tuner and margin and tuner.searched(margin)) or frozenset(range(len(low)))
            if choice not in tried:
                tried.add(choice)
                chosen = [low[i] for i in sorted(choice)]
                raised, step = with_choice(shader, chosen, chosen), f"make {told(shader, chosen)}"
                yield variant.then(raised, "highp", step, highp=[v.name for v in chosen])


SHADER_KINDS: dict[str, Callable[[Variant, BlamedShader], Iterator[Variant]]] = {
    kind.__name__: kind for kind in (precise, rewrite, widen, highp)
}


def as_cure(variant: Variant) -> Cure:
    """What is said of it. A case or a frame adds how it is applied, as it does to the two below."""
    cost = BANDWIDTH if variant.kind in ("widen", "highp") else SHADER
    return Cure(variant.action, cost, variant.code, caveat=" ".join(variant.caveats))


def clamping(lines: Sequence[int], graph: Graph, causes: Mapping[int, Cause]) -> Cure:
    """Of the shader with that graph. The `causes` are by line."""
    # Where only rounding takes a base below 0, the product is 0 too.
    truly_negative = set(lines) - {line for line, cause in causes.items() if cause.rounding}
    alters = any(
        x.operation == "pow" and x.site.line in truly_negative and _is_product(x) for x in graph.nodes
    )
    return Cure(
        f"clamp the base of pow, on line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}",
        SHADER,
        "pow(max(x, 0.0), y)  // pow of a negative number is NaN",
        caveat="That gives 0 wherever the base is negative.",
        alters=WRITE_THE_PRODUCT if alters else "",
    )


def _is_product(power: Node) -> bool:
    """Whether its exponent is 1, 2, 3 or 4. A larger one shapes a highlight, which is meant to end at 0."""
    exponent = power.operands[1]
    while exponent.operation == "cast":
        (exponent,) = exponent.operands
    return exponent.operation == "constant" and exponent.constant.item() in (1, 2, 3, 4)


def wrapping(name: str, period: Fraction, caveat: str, formula: str = "") -> Cure:
    """`formula` gives the period from another uniform."""
    return Cure(
        f"wrap {name} at {formula or format(float(period), '.9g')} on the CPU",
        CONSTANT,
        f"{name} = fmod({name}, {formula or float(period)});  // CPU, in double: the shader repeats then",
        caveat=caveat,
    )


def floors_at(purposes: Sequence[Purpose], truths: np.ndarray) -> np.ndarray:
    """For each result and point, the least error that shows."""
    pairs = zip(purposes, truths, strict=True)
    return np.array([np.broadcast_to(purpose.floor_at(truth), truth.shape) for purpose, truth in pairs])
