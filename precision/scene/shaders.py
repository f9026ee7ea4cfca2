"""Giving a case a fragment shader."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.graph.nodes import Graph
from precision.languages.given import as_literals, rounded_literals
from precision.languages.sampling.texture import names_a_file
from precision.languages.shader import Shader, read_shader
from precision.languages.spirv.interface import Port
from precision.languages.variables import with_highp
from precision.numbers.literal import floats
from precision.scene.case import Case
from precision.scene.keys import changed, checked, place
from precision.scene.outputs import Component, Result
from precision.scene.schema import ShaderTable
from precision.scene.shading import POINTS, Shading
from precision.scene.values import checked_array


def with_shader(case: Case, table: ShaderTable, folder: Path = Path()) -> Case:
    """`case` with the shader that a `[shader]` table describes. Paths start from `folder`."""
    table = with_paths(table, lambda path: (folder / path).resolve())
    entry = table.entry or ("fragment" if table.fragment.suffix.lower() == ".spv" else None)
    shader = read_shader(
        table.fragment,
        table.mediump,
        defines=table.defines,
        includes=table.includes,
        entry=entry,
        accuracy=table.accuracy,
    )
    if shader.stage != "fragment":
        raise InputError(
            f"a case runs only a fragment shader; measure {shader.path.name} alone, with --input"
        )
    shader = shader if table.text is None else shader.with_text(table.text)
    shader, uniforms = shader.fixing(table.uniforms | table.textures)
    shader = replace(with_highp(shader, table.highp), clamped=frozenset(table.clamp_pow))
    given = {name: _uniform(shader, name, x) for name, x in uniforms.items()}
    own = _with_literals(case.without_shader(), rounded_literals(shader.module))
    varyings = {c.name: _at_points(c) for c in own.components}
    height = case.viewport[1] if case.api == "gl" else None
    shading = Shading(
        changed(table), shader, given, {"depth": np.linspace(0, 1, POINTS)} | varyings, case.viewport, height
    )
    own = own.with_depth() if "depth" in shading.reads and "depth" not in varyings else own
    read = [c for c in own.components if c.name in shading.reads]
    if len(read) > len(shading.reads):
        raise InputError("an attribute that the shader reads must have the same qualifier on every triangle")
    present = np.all([c.given for c in read], axis=0) if any(c.present is not None for c in read) else None
    results = tuple(replace(c, present=present) for c in results_of(shader, shading.graph))
    if both := {c.name for c in results} & varyings.keys():
        raise InputError(f"{min(both)} is both an attribute and an output of the shader; rename one")
    return replace(own, shading=shading, results=results)


def _with_literals(case: Case, literals: np.ndarray) -> Case:
    """An attribute that is the same all over a triangle meets the shader's literals as a uniform does."""

    def met(c: Component) -> Component:
        if (values := as_literals(c.values, literals)) is c.values:
            return c
        is_constant = (c.values == c.values[:, :1]).all(axis=1, keepdims=True) | (c.qualifier == "flat")
        return replace(c, values=np.where(is_constant, values, c.values))

    return case.with_outputs(map(met, case.components))


def _at_points(c: Component) -> np.ndarray:
    """Its values at vertices and inside triangles, at the same places for every component."""
    random = np.random.default_rng(0)
    corners = floats(c.values[random.integers(len(c.values), size=POINTS)]) if len(c.values) else np.zeros(3)
    weights = random.dirichlet(np.ones(3), POINTS)
    weights[::4] = np.eye(3)[weights[::4].argmax(axis=1)]
    with np.errstate(invalid="ignore"):  # attributes may be infinite
        return (corners * weights).sum(axis=1)


def reshaded(case: Case, **changes: Any) -> Case:
    """`case` with some keys of its `[shader]` changed, and its results still judged as they were."""
    assert case.shading
    new = with_shader(case, checked(ShaderTable, {**case.shading.table, **changes}))
    old = {c.name: c for c in case.results}
    return replace(new, results=tuple(old.get(c.name, c) for c in new.results))


def with_paths(table: ShaderTable, moved: Callable[[Path], Any]) -> ShaderTable:
    """A `[shader]` table with `moved` of each path, and with no struct left among its values."""

    def texture(x: Any) -> Any:
        is_file = isinstance(x, os.PathLike) or (isinstance(x, str) and names_a_file(x))
        return moved(checked(Path, x)) if is_file else x

    return replace(
        table,
        fragment=moved(table.fragment),
        includes=list(map(moved, table.includes)),
        textures={name: texture(x) for name, x in flattened(table.textures).items()},
        uniforms=flattened(table.uniforms),
    )


def flattened(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Structs, which are tables, and arrays of them, under names such as `lights[0].color`."""
    flat: dict[str, Any] = {}
    for name, x in table.items():
        if isinstance(x, list) and x and isinstance(x[0], Mapping):
            flat |= flattened({f"{name}[{i}]": each for i, each in enumerate(x)}, prefix)
        else:
            flat |= flattened(x, f"{prefix}{name}.") if isinstance(x, Mapping) else {prefix + name: x}
    return flat


def _uniform(shader: Shader, name: str, x: Any) -> np.ndarray:
    with place("uniforms"):
        numbers, shape = checked_array(x, name), shader.shapes[name]
        if numbers.shape not in ((), shape):
            raise InputError(f"{name} has the shape {shape}, not {numbers.shape}")
        return np.broadcast_to(numbers, shape)


def results_of(shader: Shader, graph: Graph) -> Iterator[Result]:
    """Each result of a traced shader, with what is known of its purpose."""
    for name, output in zip(graph.names, graph.outputs, strict=True):
        c = Result(name)
        port = shader.outputs.get(c.attribute)
        if lookup := output.words.get("looks_up"):
            size = lookup.size["xy".index(name[-1])] if lookup.flat and lookup.size != (1, 1) else None
            yield replace(c, kind="texture" if lookup.flat else "direction", texture_size=size)
        elif name == "discarded":
            yield replace(c, kind="value", tolerance=Fraction(1, 2))
        elif port and port.kind == "int":
            yield replace(c, kind="integer")
        elif port and shader.stage == "fragment" and _is_for_the_screen(port, shader):
            yield replace(c, usual_kind="color")
        else:
            yield c


def _is_for_the_screen(output: Port, shader: Shader) -> bool:
    """Three or four channels are; and so are fewer in 16 bits, which can hold little more than a colour."""
    is_narrow = output.place in shader.module.relaxed or output.type.scalar.width == 16
    return is_narrow or output.shape[-1:] in ((3,), (4,))
