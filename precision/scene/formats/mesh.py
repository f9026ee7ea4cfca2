"""Meshes from glTF, OBJ and PLY files, with their numbers as stored and their faces in order."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from precision.errors import InputError
from precision.limits import MESH_BYTES, check_counts, no_larger
from precision.scene.arrays import joined, with_triangles
from precision.scene.case import Case
from precision.scene.formats.ply import read_ply
from precision.scene.formats.polygons import Mesh
from precision.scene.schema import Provoking

MESH_SUFFIXES = (".glb", ".gltf", ".obj", ".ply")


@np.errstate(all="ignore")  # a file may hold any bits; positions are checked, and attributes may be NaN
def with_mesh(case: Case, path: Path) -> Case:
    """`case` holding the triangles of the mesh file at `path`."""
    if path.suffix.lower() not in MESH_SUFFIXES:
        raise InputError(f"the name must end in one of {', '.join(MESH_SUFFIXES)}")
    case.require_camera()
    try:
        meshes, ignored = _decoded(path, case.provoking)
    except OSError as error:
        raise InputError(f"cannot read {error.filename or path}: {error.strerror}") from None
    widths = {name: values.shape[1] for mesh in meshes for name, values in mesh.attributes.items()}
    check_counts(sum(len(mesh.faces) for mesh in meshes), sum(widths.values()))
    left_out = ", ".join(sorted(set(ignored)))
    parts = [_as_case(case, mesh) for mesh in meshes if len(mesh.faces)]
    if not (parts or left_out):
        raise InputError("holds no triangles")
    whole = joined(parts or [case])
    notes = [f"Left out of {path.name}: {left_out}."] if left_out else []
    if bare := np.count_nonzero(
        ~np.any([np.zeros(len(whole)), *(c.given for c in whole.components)], axis=0)
    ):
        notes.append(f"{bare} triangles of {path.name} have no texture coordinates, normals or colours.")
    return replace(whole, notes=tuple(notes))


def _decoded(path: Path, provoking: Provoking) -> tuple[list[Mesh], list[str]]:
    with no_larger(path, MESH_BYTES).open("rb") as file:
        if file.read(23) == b"version https://git-lfs":
            raise InputError("is only a Git LFS pointer; fetch the file itself with git lfs pull")
    match path.suffix.lower():
        case ".obj":
            from precision.scene.formats.obj import read_obj

            return read_obj(path)
        case ".ply":
            return read_ply(path)
    from precision.scene.formats.gltf import read_gltf  # slow to import, and most cases need none

    return read_gltf(path, provoking)


def _as_case(frame: Case, mesh: Mesh) -> Case:
    case = with_triangles(frame, mesh.points, mesh.attributes, faces=mesh.faces)
    partial = {name: present for name, present in mesh.present.items() if not present.all()}
    case = replace(
        case, components=tuple(replace(c, present=partial.get(c.attribute)) for c in case.components)
    )
    return replace(case, objects=(mesh.object,), owner=np.zeros(len(case), np.intp)) if mesh.object else case
