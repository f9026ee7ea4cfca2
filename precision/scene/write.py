"""Writing a case file that reads back to exactly the same numbers."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Context
from fractions import Fraction
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.files import ANY_CASE, write_text
from precision.numbers.literal import parse_literal
from precision.scene.arrays import LOOK_AT_KEYS, USES
from precision.scene.case import APIS, Case
from precision.scene.objects import Bias, Object
from precision.scene.outputs import Component
from precision.scene.shaders import with_paths
from precision.scene.values import exact_number, is_float64, place

_READABLE = Context(prec=24)  # a longer decimal is no easier to read than its hex float


def case_text(case: Case, comment: str = "", folder: Path = Path()) -> str:
    """`case` as TOML for a file in `folder`, under `comment` if there is one."""
    return "\n".join([*remarks(comment), *frame_lines(case, folder), *_objects(case), ""])


def remarks(comment: str) -> list[str]:
    return [re.sub(r"[\x00-\x1f\x7f]", " ", f"# {line}") for line in comment.splitlines()]


def frame_lines(case: Case, folder: Path) -> list[str]:
    """The lines of a case file that come before its geometry."""
    return [*_settings(case), *_camera(case), *_depth_buffer(case), *_shader(case, folder)]


def write_case(case: Case, path: str | os.PathLike[str], comment: str = "") -> None:
    """Write `case` as TOML, under `comment` if there is one.

    It replaces only a case that precision wrote, and that has not been edited since.
    A ground plane or a mesh is written as its triangles. A capture's notes and slack are not kept.
    """
    path, text = Path(path), case_text(case, comment, Path(path).parent)
    try:
        write_text(path, ANY_CASE, text)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from None


def _settings(case: Case) -> Iterator[str]:
    yield f"viewport = {_literal(case.viewport)}"
    yield f'api = "{case.api}"'
    for key, usual in APIS[case.api].items():
        if getattr(case, key) != usual:
            yield f'{key} = "{getattr(case, key)}"'
    if case.samples > 1:
        yield f"samples = {case.samples}"
    if case.reversed_depth and not case.camera:
        yield "reversed_depth = true"
    if case.window_depth is not None:
        yield "depth = true"
    if sizes := {c.name: c.texture_size for c in case.outputs if c.texture_size}:
        yield f"texture_size = {{ {', '.join(f'{_key(name)} = {size}' for name, size in sizes.items())} }}"
    for key, (field, _) in USES.items():
        uses = {c.name: getattr(c, field) for c in case.outputs if getattr(c, field, None) is not None}
        texts = {
            name: json.dumps(use) if isinstance(use, str) else _literal(use) for name, use in uses.items()
        }
        if texts:
            yield f"{key} = {{ {', '.join(f'{_key(name)} = {text}' for name, text in texts.items())} }}"


def _camera(case: Case) -> Iterator[str]:
    if case.camera is None:
        return
    yield "\n[camera]"
    # A file's look-at camera takes these from the case, so any other can only be kept as matrices.
    implied = Fraction(*case.viewport), case.depth_range, case.y_axis, case.models() is None
    look, whole = case.camera.look, case.camera.view is None
    if look and (look.aspect, look.depth_range, look.y_axis, whole) == implied:
        plain = [key for key in LOOK_AT_KEYS if key != "handedness"]
        yield from (f"{key} = {_literal(getattr(look, key))}" for key in plain)
        if look.handedness != "right":
            yield f'handedness = "{look.handedness}"'
    elif case.camera.view and case.camera.projection:
        yield from (*_matrix("view", case.camera.view), *_matrix("projection", case.camera.projection))
    else:
        yield from _matrix("matrix", case.camera.rows)
    if case.reversed_depth:
        yield "reversed_depth = true"


def _matrix(name: str, rows: Iterable[Any]) -> Iterator[str]:
    yield from (f"{name} = [", *(f"    {_literal(row)}," for row in rows), "]")


def _depth_buffer(case: Case) -> Iterator[str]:
    if case.depth_buffer:
        yield "\n[depth_buffer]"
        yield from (f"{key} = {json.dumps(value)}" for key, value in vars(case.depth_buffer).items() if value)


def _shader(case: Case, folder: Path) -> Iterator[str]:
    def from_folder(path: Path) -> str:
        here = folder.resolve()
        return Path(os.path.relpath(path, here) if path.drive == here.drive else path).as_posix()

    if case.shading:
        yield "\n[shader]"
        yield from assignments(with_paths(case.shading.table, from_folder))


def _objects(case: Case) -> Iterator[str]:
    """Every triangle in order, under the `[[object]]` that it belongs to."""
    if case.owner is None:
        yield from _triangles(case, range(len(case)), "triangle")
        return
    for nth, (index, rows) in enumerate(groupby(range(len(case)), case.owner.__getitem__)):
        keys = list(_object_keys(case.objects[index]))
        if nth == 0 and keys == list(_object_keys(Object())):
            yield from _triangles(case, rows, "triangle")
        else:
            yield from ("\n[[object]]", *keys, *_triangles(case, rows, "object.triangle"))


def _object_keys(drawn: Object) -> Iterator[str]:
    yield f"name = {_quoted(drawn.name)}"
    if drawn.model is not None:
        yield from _matrix("model", drawn.model)
    if drawn.bias != Bias():
        terms = (f"{key} = {_literal(value)}" for key, value in vars(drawn.bias).items() if value)
        yield f"bias = {{ {', '.join(terms)} }}"
    if drawn.blend:
        yield "blend = true"
    if drawn.cull != "none":
        yield f'cull = "{drawn.cull}"'


def _triangles(case: Case, rows: Iterable[int], table: str) -> Iterator[str]:
    given = [c for c in case.components if c.qualifier != "depth"]
    for t in rows:
        positions = case.positions[t]
        yield f"\n[[{table}]]"
        yield f"positions = {_literal(positions)}"
        usual = (case.weights[t] == (1 if case.camera is None else positions[:, 3])).all()
        if not usual or any(c.attribute == "weights" for c in given):
            yield f"weights = {_literal(case.weights[t])}"
        components = [c for c in given if c.present is None or c.present[t]]
        if components:
            yield f"[{table}.attributes]"
            yield from (f"{_key(name)} = {_literal(values)}" for name, values in _attributes(components, t))
        if special := [c for c in components if (c.qualifier, c.sampling) != ("smooth", "centre")]:
            yield f"[{table}.qualifiers]"
            for c in special:
                yield f"{_key(c.name)} = {_quoted(f'{c.qualifier} {c.sampling}'.removesuffix(' centre'))}"


def _attributes(components: list[Component], t: int) -> Iterator[tuple[str, Any]]:
    """Triangle `t`'s values by name, with `uv.x` and `uv.y` put back together as `uv`."""
    for name in dict.fromkeys(c.attribute for c in components):
        parts = [c for c in components if c.attribute == name]
        if [c.name for c in parts] == [f"{name}.{axis}" for axis in "xyzw"[: len(parts)]]:
            yield name, list(zip(*(c.values[t] for c in parts), strict=True))
        else:
            yield from ((c.name, c.values[t]) for c in parts)


def assignments(table: Mapping[str, Any]) -> Iterator[str]:
    """A table of plain data as TOML, one `key = value` at a time."""
    return (f"{_key(key)} = {_literal(value)}" for key, value in table.items())


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _quoted(name)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")


def _literal(value: Any) -> str:
    if isinstance(value, str | bool):
        return _quoted(value) if isinstance(value, str) else json.dumps(value)
    if isinstance(value, Mapping):
        return f"{{ {', '.join(assignments(value))} }}"
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{', '.join(map(_literal, value))}]"
    number = exact_number(value)
    if isinstance(number, float):
        return str(number)  # nan, inf or -inf
    text = _finite_literal(number)
    with place("cannot write a case that would not read back"):
        parse_literal(text.strip('"'))
    return text


def _finite_literal(number: Fraction) -> str:
    decimal = _READABLE.divide(number.numerator, number.denominator)
    if decimal == number:
        return f"{decimal:g}" if abs(number) < 2**63 else f"{decimal.normalize(_READABLE):e}"
    if is_float64(number):
        return '"' + re.sub(r"\.?0*p", "p", float(number).hex()) + '"'
    if number.denominator.bit_count() == 1:
        return f'"{number.numerator:#x}p-{number.denominator.bit_length() - 1}"'
    return f'"{number}"'
