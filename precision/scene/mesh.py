"""Meshes from glTF, OBJ and PLY files, with their texture coordinates as the file stores them.

Only trimesh's decoders are used: its mesh objects merge vertices, and with them texture coordinates.
"""

from __future__ import annotations

import io
from dataclasses import replace
from pathlib import Path

import numpy as np

from precision.errors import InputError
from precision.scene.arrays import joined, with_triangles
from precision.scene.case import Case, Provoking
from precision.scene.gltf import Part, read_gltf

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
    from trimesh.exchange.obj import load_obj

    # trimesh reorders faces by material and size, counts negative indices from the end of the file, and
    # drops texture coordinates unless all faces have them. So it gets triangles of one kind at a time.
    lists: dict[str, list[str]] = {"v": [], "vt": []}
    runs: list[tuple[bool, list[str]]] = []
    text = path.read_text(encoding="utf-8-sig", errors="replace").replace("\\\n", " ")
    for line in text.split("\n"):
        kind, *fields = line.partition("#")[0].split() or [""]
        if kind in lists:
            lists[kind].append(" ".join([kind, *(fields[:3] if kind == "v" else [*fields, "0"][:2])]))
        elif kind == "f":
            corners = [_obj_corner(field, len(lists["v"]), len(lists["vt"])) for field in fields]
            textured = all("/" in corner for corner in corners)
            corners = corners if textured else [corner.partition("/")[0] for corner in corners]
            if not runs or runs[-1][0] != textured:
                runs.append((textured, []))
            runs[-1][1].extend(
                f"f {corners[0]} {b} {c}" for b, c in zip(corners[1:], corners[2:], strict=False)
            )

    meshes = {}
    for textured in {textured for textured, faces in runs if faces}:
        faces = [face for kind, run in runs if kind == textured for face in run]
        plain = "\n".join(lists["v"] + lists["vt"] + faces)
        (meshes[textured],) = load_obj(io.StringIO(plain), skip_materials=True)["geometry"].values()
    parts, done = [], {True: 0, False: 0}
    for textured, run in runs:
        if run:
            mesh = meshes[textured]
            corners = mesh["faces"][done[textured] : done[textured] + len(run)].ravel()
            done[textured] += len(run)
            uvs = {"uv": np.asarray(mesh["visual"].uv)[corners]} if textured else {}
            parts.append((mesh["vertices"][corners], np.arange(len(corners)).reshape(-1, 3), uvs))
    return parts


def _obj_corner(field: str, *counts: int) -> str:
    """`v` or `v/vt`, counted from the start of the file."""
    indices = []
    for typed, count in zip(field.split("/"), counts, strict=False):
        if typed:
            indices.append(int(typed) if int(typed) >= 0 else count + 1 + int(typed))
            if not 1 <= indices[-1] <= count:
                raise InputError(f"the face corner {field!r} points to nothing that is listed above it")
    return "/".join(map(str, indices))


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
    return [(mesh["vertices"][corners], np.arange(len(corners)).reshape(-1, 3), uvs)]
