"""The TOML case file. Its tables and keys are checked here, and its numbers where arrays are."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, StrictBool, ValidationError, model_validator

from precision.errors import InputError, unknown
from precision.scene.arrays import (
    empty_case,
    finished,
    joined,
    with_qualifiers,
    with_texture_size,
    with_triangles,
)
from precision.scene.case import Case
from precision.scene.formats.mesh import with_mesh
from precision.scene.ground import with_ground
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
    matrix: Any = None


class _Ground(_Table):
    size: Any
    repeats: Any
    height: Any = None
    centre: Any = None
    subdivisions: Any = None
    normal: str | None = None


class _File(_Table):
    viewport: Any
    api: str = "gl"
    depth_range: str | None = None
    y_axis: str | None = None
    provoking: str | None = None
    texture_size: dict[str, Any] = {}
    depth: StrictBool = False
    camera: _Camera | None = None
    triangle: list[_Triangle] = []
    ground: _Ground | None = None
    mesh: str | None = None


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
    file = _validated(_tables(text) | dict(overrides))
    conventions = file.model_dump(include={"depth_range", "y_axis", "provoking"})
    camera = file.camera and file.camera.model_dump(exclude_none=True)
    frame = empty_case(file.viewport, file.api, camera, **conventions)
    parts = []
    for index, triangle in enumerate(file.triangle):
        with place(f"triangle[{index}]"):
            part = with_triangles(frame, triangle.positions, triangle.attributes, weights=triangle.weights)
            parts.append(with_qualifiers(part, triangle.qualifiers))
    if file.ground:
        with place("ground"):
            parts.append(with_ground(frame, **file.ground.model_dump(exclude_none=True)))
    if file.mesh is not None:
        with place("mesh " + " ".join(file.mesh.splitlines())):
            parts.append(with_mesh(frame, folder / file.mesh.replace("\\", "/")))
    if not parts:
        raise InputError("there is nothing to draw: add a [[triangle]], a [ground] or a mesh")
    case = finished(joined(parts), qualifiers, file.texture_size, file.depth)
    return with_texture_size(case, texture_size)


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
    if isinstance(tables.get("triangle"), dict):
        raise InputError("triangle: start each triangle with [[triangle]], in double brackets")
    try:
        return _File.model_validate(tables)
    except ValidationError as errors:
        error = errors.errors()[0]
        steps = (f"[{step}]" if isinstance(step, int) else f": {step}" for step in error["loc"])
        where = "".join(steps).removeprefix(": ")
        cause = error.get("ctx", {}).get("error") or _CAUSES.get(error["type"], error["msg"])
        raise InputError(f"{where}: {cause}" if where else str(cause)) from None
