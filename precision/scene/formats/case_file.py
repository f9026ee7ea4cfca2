"""The TOML case file."""

import tomllib
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from precision.errors import InputError
from precision.limits import check_counts
from precision.scene.arrays import as_object, joined, with_triangles
from precision.scene.build import case_of
from precision.scene.case import Case
from precision.scene.formats.mesh import with_mesh
from precision.scene.frames.build import frame_from
from precision.scene.frames.frame import Frame
from precision.scene.ground import with_ground
from precision.scene.keys import among, checked, keys_of, place
from precision.scene.objects import Object
from precision.scene.schema import CaseFile, GeometryKeys, ObjectTable
from precision.scene.uses import with_qualifiers

MISPLACED = {
    key: f"{key!r} belongs at the top of the file, above the first [table]" for key in keys_of(CaseFile)
}


def parse_case_file(text: str, folder: Path, overrides: Mapping[str, Any]) -> Case | Frame:
    """The case that `text` describes, with `overrides` in place of its own. A table keeps its other keys."""
    tables = _tables(text)
    for key, x in overrides.items():
        tables[key] = tables[key] | x if isinstance(x, dict) and isinstance(tables.get(key), dict) else x
    if "draw" in tables:
        return frame_from(tables, folder)
    file = checked(CaseFile, tables, hints=MISPLACED)
    return case_of(file, partial(_with_everything, file=file, folder=folder), folder)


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


def _with_everything(empty: Case, file: CaseFile, folder: Path) -> Case:
    parts = _parts(empty, file, folder)
    triangles = sum(map(len, parts))
    for index, table in enumerate(file.object):
        with place(f"object[{index}]"):
            parts.append(_object(empty, table, folder, f"object {index}"))
            check_counts(triangles := triangles + len(parts[-1]))
    if not parts:
        raise InputError("there is nothing to draw: add a [[triangle]], an [[object]], a [ground] or a mesh")
    return joined(parts)


def _parts(empty: Case, table: GeometryKeys, folder: Path) -> list[Case]:
    """The triangles, the ground and the mesh of a file or of one object."""
    parts = []
    for index, triangle in enumerate(table.triangle):
        with place(f"triangle[{index}]"):
            if "weights" in triangle.attributes and triangle.weights is None:
                raise InputError(
                    "move weights above [triangle.attributes]; if it is an attribute, rename it "
                    "or give the triangle's own weights too"
                )
            part = with_triangles(empty, triangle.positions, triangle.attributes, weights=triangle.weights)
            parts.append(with_qualifiers(part, triangle.qualifiers))
    if table.ground:
        with place("ground"):
            parts.append(with_ground(empty, table.ground))
    if table.mesh:
        with place("mesh " + " ".join(table.mesh.as_posix().splitlines())):
            parts.append(with_mesh(empty, folder / table.mesh))
    return parts


def _object(empty: Case, table: ObjectTable, folder: Path, default_name: str) -> Case:
    parts = _parts(empty, table, folder)
    if table.positions is not None:
        own = with_triangles(
            empty, table.positions, table.attributes, faces=table.faces, weights=table.weights
        )
        parts.insert(0, own)
    if not parts:
        raise InputError("there is nothing to draw: give it a mesh, or positions")
    whole = Object(**among(Object, vars(table)))
    whole = replace(whole, name=default_name) if table.name is None else whole
    return as_object(with_qualifiers(joined(parts), table.qualifiers), whole)
