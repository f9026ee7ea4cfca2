"""Writing a case file that reads back to exactly the same numbers."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import is_dataclass
from fractions import Fraction
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from precision.errors import InputError
from precision.files import ANY_CASE, write_text
from precision.scene.case import Case
from precision.scene.frames.frame import Frame
from precision.scene.frames.write import frame_lines
from precision.scene.keys import among, changed, keys_of
from precision.scene.outputs import Component
from precision.scene.schema import APIS, LookAtTable, ShaderTable, UsesTable
from precision.scene.shaders import with_paths
from precision.scene.surfaces import owners
from precision.scene.toml import assignments, from_folder, literal, section
from precision.scene.uses import FIELDS


def case_text(case: Case | Frame, comment: str = "", folder: Path = Path()) -> str:
    """`case` as TOML for a file in `folder`, under `comment` if there is one."""
    if isinstance(case, Frame):
        return "\n".join([*remarks(comment), *frame_lines(case, folder), ""])
    return "\n".join([*remarks(comment), *opening_lines(case, folder), *_objects(case), ""])


def remarks(comment: str) -> list[str]:
    return [re.sub(r"[\x00-\x1f\x7f]", " ", f"# {line}") for line in comment.splitlines()]


def opening_lines(case: Case, folder: Path) -> list[str]:
    """The lines of a case file that come before its geometry."""
    lines = list(_settings(case))
    if case.camera:
        lines += section("[camera]", _camera(case))
    if case.depth_buffer:
        lines += section("[depth_buffer]", {"format": case.depth_buffer.format} | changed(case.depth_buffer))
    if case.shading:
        lines += section("[shader]", _shader(case.shading.table, folder))
    return lines


def write_case(case: Case | Frame, path: str | os.PathLike[str], comment: str = "") -> None:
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
    implied = APIS[case.api]
    keys: dict[str, Any] = {"viewport": case.viewport, "api": case.api}
    keys |= {key: x for key, x in changed(case).items() if x != implied.get(key) and not is_dataclass(x)}
    if case.reversed_depth and not case.camera:
        keys["reversed_depth"] = True
    if case.window_depth is not None:
        keys["depth"] = True
    for key in keys_of(UsesTable):
        uses = {c.name: use for c in case.outputs if (use := getattr(c, FIELDS.get(key, key), None))}
        if uses and key != "qualifiers":  # which go with each triangle
            keys[key] = uses
    return assignments(keys)


def _camera(case: Case) -> dict[str, Any]:
    camera = case.require_camera()
    # A file's look-at camera takes these from the case, so any other can only be kept as matrices.
    implied = Fraction(*case.viewport), case.depth_range, case.y_axis, case.models() is None
    if (look := camera.look) and (look.aspect, look.depth_range, look.y_axis, not camera.view) == implied:
        return {
            key: x for key, x in among(LookAtTable, vars(look)).items() if x != "right" and x is not False
        }
    keys: dict[str, Any] = {"view": camera.view, "projection": camera.projection}
    keys = keys if camera.view else {"matrix": camera.rows}
    return keys | ({"reversed_depth": True} if case.reversed_depth else {})


def _shader(table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    return changed(with_paths(ShaderTable(**table), partial(from_folder, folder)))


def _objects(case: Case) -> Iterator[str]:
    """Every triangle in order, under the `[[object]]` that it belongs to."""
    for nth, (index, rows) in enumerate(groupby(range(len(case)), owners(case).__getitem__)):
        keys = changed(case.objects[index]) if case.objects else {}
        if nth == 0 and not keys:
            yield from _triangles(case, rows, "triangle")
        else:
            yield from section("[[object]]", {"name": ""} | keys)
            yield from _triangles(case, rows, "object.triangle")


def _triangles(case: Case, rows: Iterable[int], table: str) -> Iterator[str]:
    given = [c for c in case.components if c.qualifier != "depth"]
    for t in rows:
        positions = case.positions[t]
        yield f"\n[[{table}]]"
        yield f"positions = {literal(positions)}"
        usual = (case.weights[t] == (1 if case.camera is None else positions[:, 3])).all()
        if not usual or any(c.attribute == "weights" for c in given):
            yield f"weights = {literal(case.weights[t])}"
        components = [c for c in given if c.present is None or c.present[t]]
        if components:
            yield f"[{table}.attributes]"
            yield from assignments(dict(_attributes(components, t)))
        if special := [c for c in components if (c.qualifier, c.sampling) != ("smooth", "centre")]:
            yield f"[{table}.qualifiers]"
            words = {c.name: f"{c.qualifier} {c.sampling}".removesuffix(" centre") for c in special}
            yield from assignments(words)


def _attributes(components: list[Component], t: int) -> Iterator[tuple[str, Any]]:
    """Triangle `t`'s values by name, with `uv.x` and `uv.y` put back together as `uv`."""
    for name in dict.fromkeys(c.attribute for c in components):
        parts = [c for c in components if c.attribute == name]
        if [c.name for c in parts] == [f"{name}.{axis}" for axis in "xyzw"[: len(parts)]]:
            yield name, list(zip(*(c.values[t] for c in parts), strict=True))
        else:
            yield from ((c.name, c.values[t]) for c in parts)
