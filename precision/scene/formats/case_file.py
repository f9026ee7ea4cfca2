"""The TOML case file. Its tables and keys are checked here, and its numbers where arrays are."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, StrictBool, ValidationError, model_validator

from precision.errors import InputError, unknown
from precision.limits import check_counts
from precision.scene.arrays import (
    USES,
    as_object,
    empty_case,
    finished,
    joined,
    with_qualifiers,
    with_texture_size,
    with_triangles,
    with_uses,
)
from precision.scene.case import Case
from precision.scene.edits import edited
from precision.scene.formats.mesh import with_mesh
from precision.scene.ground import with_ground
from precision.scene.shaders import with_shader
from precision.scene.values import place


class _Table(BaseModel):
    model_config = ConfigDict(defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
            if key in cls.model_fields:
                continue
            if key in _File.model_fields:
                raise InputError(f"{key!r} belongs at the top of the file, above the first [table]")
            raise unknown("key", key, cls.model_fields)
        return table


class _Triangle(_Table):
    positions: list[Any]
    weights: list[Any] | None = None
    attributes: dict[str, Any] = {}
    qualifiers: dict[str, str] = {}

    @model_validator(mode="after")
    def _weights_in_place(self) -> _Triangle:
        if "weights" in self.attributes and self.weights is None:
            raise InputError(
                "move weights above [triangle.attributes]; if it is an attribute, rename it "
                "or give the triangle's own weights too"
            )
        return self


class _Camera(_Table):
    eye: Any = None
    target: Any = None
    up: Any = None
    fov_y_degrees: Any = None
    near: Any = None
    far: Any = None
    handedness: str | None = None
    reversed_depth: StrictBool | None = None
    matrix: Any = None
    view: Any = None
    projection: Any = None


class _DepthBuffer(_Table):
    format: str | None = None
    test: str | None = None
    clamp: StrictBool | None = None


class _Ground(_Table):
    size: Any
    repeats: Any
    height: Any = None
    centre: Any = None
    subdivisions: Any = None
    normal: str | None = None


class _Geometry(_Table):
    triangle: list[_Triangle] = []
    ground: _Ground | None = None
    mesh: str | None = None


class _Object(_Geometry):
    name: str | None = None
    positions: list[Any] | None = None
    faces: list[Any] | None = None
    weights: list[Any] | None = None
    attributes: dict[str, Any] = {}
    qualifiers: dict[str, str] = {}
    model: Any = None
    bias: Any = None
    blend: StrictBool = False
    cull: str | None = None


class _File(_Geometry):
    viewport: Any
    api: str = "gl"
    depth_range: str | None = None
    y_axis: str | None = None
    provoking: str | None = None
    texture_size: dict[str, Any] = {}
    kinds: dict[str, str] = {}
    tolerance: dict[str, Any] = {}
    storage: dict[str, str] = {}
    varying: dict[str, str] = {}
    depth: StrictBool = False
    samples: Any = 1
    reversed_depth: StrictBool = False
    depth_buffer: _DepthBuffer | None = None
    camera: _Camera | None = None
    object: list[_Object] = []
    shader: dict[str, Any] | None = None
    edit: list[dict[str, Any]] = []


_FRAME_KEYS = {
    "viewport",
    "api",
    "depth_range",
    "y_axis",
    "provoking",
    "camera",
    "samples",
    "depth_buffer",
    "reversed_depth",
}
_CAUSES = {
    "missing": "this key is required",
    "list_type": "expected a list in [brackets]",
    "dict_type": "expected a table of name = value",
    "model_type": "expected a table of key = value",
    "string_type": "expected text in quotes",
    "bool_type": "expected true or false",
}


def parse_case_file(
    text: str,
    folder: Path,
    overrides: Mapping[str, Any],
    qualifiers: Mapping[str, str] | None,
    texture_size: Mapping[str, Any] | None,
) -> Case:
    """The case that `text` describes, with `overrides` in place of its own top-level keys."""
    tables, overrides = _tables(text), dict(overrides)
    if "depth_buffer" in overrides:  # a format, which leaves the file's test and clamp
        own = tables.get("depth_buffer")
        overrides["depth_buffer"] = (own if isinstance(own, dict) else {}) | {
            "format": overrides["depth_buffer"]
        }
    file = _validated(tables | overrides)
    frame = empty_case(**file.model_dump(include=_FRAME_KEYS, exclude_none=True))
    parts = _drawn(frame, file, folder)
    triangles = sum(map(len, parts))
    for index, table in enumerate(file.object):
        with place(f"object[{index}]"):
            parts.append(_object(frame, table, folder, f"object {index}"))
            check_counts(triangles := triangles + len(parts[-1]))
    if not parts:
        raise InputError("there is nothing to draw: add a [[triangle]], an [[object]], a [ground] or a mesh")
    case = joined(parts)
    case = finished(case, None, None, file.depth or bool(file.shader and not case.components))
    if file.shader is not None:
        with place("shader"):
            case = with_shader(case, file.shader, folder)
    case = with_texture_size(case, file.texture_size)
    case = with_uses(case, **file.model_dump(include=set(USES)))
    with place("edit"):
        case = edited(case, file.edit)
    return with_texture_size(with_qualifiers(case, qualifiers), texture_size)


def _drawn(frame: Case, table: _Geometry, folder: Path) -> list[Case]:
    """The triangles, the ground and the mesh of a file or of one object."""
    parts = []
    for index, triangle in enumerate(table.triangle):
        with place(f"triangle[{index}]"):
            part = with_triangles(frame, triangle.positions, triangle.attributes, weights=triangle.weights)
            parts.append(with_qualifiers(part, triangle.qualifiers))
    if table.ground:
        with place("ground"):
            parts.append(with_ground(frame, **table.ground.model_dump(exclude_none=True)))
    if table.mesh is not None:
        with place("mesh " + " ".join(table.mesh.splitlines())):
            parts.append(with_mesh(frame, folder / table.mesh.replace("\\", "/")))
    return parts


def _object(frame: Case, table: _Object, folder: Path, default_name: str) -> Case:
    parts = _drawn(frame, table, folder)
    if table.positions is not None:
        arrays = with_triangles(
            frame, table.positions, table.attributes, faces=table.faces, weights=table.weights
        )
        parts.insert(0, arrays)
    elif stray := table.model_fields_set & {"faces", "weights", "attributes"}:
        raise InputError(f"{min(stray)}: goes with positions, which this object lacks")
    if not parts:
        raise InputError("there is nothing to draw: give it a mesh, or positions")
    name = default_name if table.name is None else table.name
    case = with_qualifiers(joined(parts), table.qualifiers)
    return as_object(case, name, table.model, table.bias, table.blend, table.cull)


def _tables(text: str) -> dict[str, Any]:
    try:
        # A float stays text until its place is known, and never passes through float64.
        return tomllib.loads(text, parse_float=lambda typed: typed.replace("_", ""))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"not valid TOML: {error}") from None
    except ValueError:
        raise InputError("an integer has too many digits") from None
    except RecursionError:
        raise InputError("lists are nested too deeply") from None


def _validated(tables: dict[str, Any]) -> _File:
    for key in "triangle", "object", "edit":
        if isinstance(tables.get(key), dict):
            raise InputError(f"{key}: start each {key} with [[{key}]], in double brackets")
    try:
        return _File.model_validate(tables)
    except ValidationError as errors:
        error = errors.errors()[0]
        steps = (f"[{step}]" if isinstance(step, int) else f": {step}" for step in error["loc"])
        where = "".join(steps).removeprefix(": ")
        cause = error.get("ctx", {}).get("error") or _CAUSES.get(error["type"], error["msg"])
        raise InputError(f"{where}: {cause}" if where else str(cause)) from None
