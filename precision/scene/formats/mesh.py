"""Meshes from glTF, OBJ and PLY files, with their texture coordinates as the file stores them.

Only trimesh's decoders are used: its mesh objects merge vertices, and with them texture coordinates.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from precision.errors import InputError
from precision.scene.arrays import joined, with_triangles
from precision.scene.case import Case, Provoking
from precision.scene.formats.gltf import Part, read_gltf

MESH_SUFFIXES = (".glb", ".gltf", ".obj", ".ply")


def with_mesh(case: Case, path: Path) -> Case:
    """`case` holding the triangles of the mesh file at `path`."""
    suffix = path.suffix.lower()
    if suffix not in MESH_SUFFIXES:
        raise InputError(f"the name must end in one of {', '.join(MESH_SUFFIXES)}")
    if case.camera is None:
        raise InputError("is in world space, so the case needs a [camera]")
    try:
        parts, notes = _decoded(path, case.provoking)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {error.filename or error}: {error.strerror or 'not found'}") from None
    except Exception as error:  # on a broken file the decoders raise whatever they happen to run into
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        raise InputError(f"not a valid {suffix} file ({cause})") from None
    cases = [with_triangles(case, points, uvs, faces=faces) for points, faces, uvs in parts if len(faces)]
    if not cases:
        raise InputError("holds no triangles")
    if bare := sum(len(part) for part in cases if not part.components):
        notes.append(f"{bare} triangles of {path.name} have no texture coordinates.")
    return replace(joined(cases), notes=tuple(notes))


def _decoded(path: Path, provoking: Provoking) -> tuple[list[Part], list[str]]:
    match path.suffix.lower():
        case ".obj":
            return _read_obj(path), []
        case ".ply":
            return _read_ply(path), []
    return read_gltf(path, provoking)


def _read_obj(path: Path) -> list[Part]:
    # Not trimesh's reader, which reorders faces, counts negative indices from the end of the whole file,
    # and drops every texture coordinate if one face has none.
    points: list[tuple[float, ...]] = []
    uvs: list[tuple[float, ...]] = []
    corners: list[tuple[float, ...]] = []  # x, y, z and perhaps u, v, three to a triangle
    text = path.read_text(encoding="utf-8-sig", errors="replace").replace("\\\n", " ")
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            match line.partition("#")[0].split():
                case ["v", *fields]:
                    x, y, z = map(float, fields[:3])
                    points.append((x, y, z))
                case ["vt", *fields]:
                    u, v = map(float, [*fields, "0"][:2])
                    uvs.append((u, v))
                case ["f", *fields]:
                    first, *others = polygon = [_obj_corner(field, points, uvs) for field in fields]
                    if len(polygon) < 3 or len(set(map(len, polygon))) > 1:
                        raise ValueError
                    corners.extend(corner for edge in pairwise(others) for corner in (first, *edge))
        except ValueError:
            raise InputError(f"line {number}: cannot make sense of {line[:60]!r}") from None
        except IndexError:
            raise InputError(f"line {number}: {line[:60]!r} points to nothing listed above it") from None
    parts = []
    for width, run in groupby(corners, key=len):
        rows = np.array(list(run))
        parts.append((rows[:, :3], _in_order(rows), {"uv": rows[:, 3:]} if width > 3 else {}))
    return parts


def _obj_corner(field: str, *lists: list[tuple[float, ...]]) -> tuple[float, ...]:
    """The numbers that `v/vt/vn` points to. Indices count from 1, or back from the end of the list so far."""
    corner: tuple[float, ...] = ()
    for typed, listed in zip(field.split("/"), lists, strict=False):
        if typed or not corner:
            if (index := int(typed)) == 0:
                raise IndexError
            corner += listed[index - 1 if index > 0 else index]
    return corner


def _in_order(corners: np.ndarray) -> np.ndarray:
    return np.arange(len(corners)).reshape(-1, 3)


def _read_ply(path: Path) -> list[Part]:
    from trimesh.exchange.ply import load_ply

    with path.open("rb") as file:
        mesh = load_ply(file, fix_texture=False, skip_materials=True)
    if mesh.get("faces") is None:
        return []
    elements = mesh["metadata"]["_ply_raw"]
    vertex, face = elements["vertex"], elements["face"]
    for name, element in ("vertex", vertex), ("face", face):
        data = element["data"]
        if len(next(iter(data.values())) if isinstance(data, dict) else data) != element["length"]:
            raise InputError(f"ends before its last {name}")
    polygons = np.asarray(mesh["faces"])
    fan = [[0, k, k + 1] for k in range(1, polygons.shape[1] - 1)]
    corners = polygons[:, fan].ravel().astype(np.intp)
    if corners.min() < 0:
        raise InputError("a face has a negative vertex index")
    uvs = {}
    if "texcoord" in face["properties"]:
        lists = face["data"]["texcoord"]
        lists = lists["f1"] if lists.dtype.names else lists
        if lists.shape != (len(polygons), 2 * polygons.shape[1]):
            raise InputError("its faces differ in size and hold texture coordinates; export it triangulated")
        uvs["uv"] = lists.reshape(len(polygons), -1, 2)[:, fan].reshape(-1, 2)
    for u, v in ("texture_u", "texture_v"), ("u", "v"), ("s", "t"):
        if not uvs and u in vertex["properties"] and v in vertex["properties"]:
            uvs["uv"] = np.column_stack([vertex["data"][u], vertex["data"][v]])[corners]
    return [(mesh["vertices"][corners], _in_order(corners), uvs)]
