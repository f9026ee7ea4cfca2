"""glTF scenes. trimesh decodes the buffers, and the scene is walked here.

trimesh's own walk computes 1 − v in float32, drops the texture coordinates of a primitive that has no
material, and multiplies transforms with BLAS, whose last bits differ between machines.
"""

from __future__ import annotations

import io
import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from precision.errors import InputError
from precision.scene.case import Provoking
from precision.scene.formats.topology import assemble

Part = tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]  # world positions, faces, attributes

_TOPOLOGIES = {4: "list", 5: "strip", 6: "fan"}
_COMPRESSION = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression")
_NOT_APPLIED = ("KHR_texture_transform", "EXT_mesh_gpu_instancing")


def read_gltf(path: Path, provoking: Provoking) -> tuple[list[Part], list[str]]:
    """Each primitive of the file's scene in world space, and notes on what was left out."""
    data = path.read_bytes()
    binary = data.startswith(b"glTF")
    end = 20 + int.from_bytes(data[12:16], "little") if binary else len(data)
    header = json.loads(data[20:end] if binary else data)
    for extension in _COMPRESSION:
        if extension in header.get("extensionsRequired", ()):
            raise InputError(f"is compressed with {extension}; export it without compression")
    accessors = _accessors(header, data[end:] if binary else None, path)

    def read(index: int) -> np.ndarray:
        accessor, array = header["accessors"][index], accessors[index]
        if "sparse" in accessor:
            raise InputError(f"accessor {index} is sparse; export it without sparse accessors")
        return np.maximum(array / np.iinfo(array.dtype).max, -1) if accessor.get("normalized") else array

    parts = []
    skipped = {name for name in _NOT_APPLIED if name in header.get("extensionsUsed", ())}
    for node, matrix in _placed_meshes(header):
        for primitive in header["meshes"][node["mesh"]]["primitives"]:
            attributes, mode = primitive["attributes"], primitive.get("mode", 4)
            if mode not in _TOPOLOGIES:
                skipped.add("points and lines")
                continue
            if "skin" in node or "targets" in primitive:
                skipped.add("skinning and morph targets")
            local = read(attributes["POSITION"]).astype(np.float64)
            world = _product(local, matrix[:3, :3].T) + matrix[:3, 3]
            indices = read(primitive["indices"]).ravel() if "indices" in primitive else np.arange(len(local))
            sets = sorted(name for name in attributes if name.startswith("TEXCOORD_"))
            uvs = {"uv" + name[9:].removeprefix("0"): read(attributes[name]) for name in sets}
            parts.append((world, assemble(indices, _TOPOLOGIES[mode], provoking), uvs))
    return parts, [f"Ignored in {path.name}: {', '.join(sorted(skipped))}."] if skipped else []


def _accessors(header: dict[str, Any], chunks: bytes | None, path: Path) -> list[np.ndarray]:
    """Every accessor, untouched: trimesh is shown each as the positions of a point cloud."""
    from trimesh.exchange.gltf import load_glb, load_gltf

    count = len(header.get("accessors", ()))
    bare = {key: header[key] for key in header if key in ("asset", "buffers", "bufferViews", "accessors")}
    bare["meshes"] = [
        {"name": str(i), "primitives": [{"mode": 0, "attributes": {"POSITION": i}}]} for i in range(count)
    ]
    uris = [buffer["uri"] for buffer in header.get("buffers", ()) if "uri" in buffer]
    files: Any = {
        uri: (path.parent / unquote(uri)).read_bytes() for uri in uris if not uri.startswith("data:")
    }
    text = json.dumps(bare).encode()
    if chunks is None:
        scene = load_gltf(io.BytesIO(text), files, skip_materials=True)
    else:
        head = struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(chunks), len(text), b"JSON")
        scene = load_glb(io.BytesIO(head + text + chunks), files, skip_materials=True)
    return [scene["geometry"][str(i)]["vertices"] for i in range(count)]


def _placed_meshes(header: dict[str, Any]) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
    """Each node that has a mesh, depth first, with its matrix to world space."""
    if not header.get("scenes"):
        yield from (({"mesh": index}, np.eye(4)) for index in range(len(header.get("meshes", ()))))
        return
    roots = header["scenes"][header.get("scene", 0)].get("nodes", [])
    stack, seen = [(index, np.eye(4)) for index in reversed(roots)], set()
    while stack:
        index, parent = stack.pop()
        if index in seen:
            raise InputError(f"node {index} is reached twice, but glTF nodes must form a tree")
        seen.add(index)
        node = header["nodes"][index]
        matrix = _product(parent, _local_matrix(node))
        if "mesh" in node:
            yield node, matrix
        stack.extend((child, matrix) for child in reversed(node.get("children", [])))


def _local_matrix(node: dict[str, Any]) -> np.ndarray:
    if "matrix" in node:
        return np.array(node["matrix"], dtype=np.float64).reshape(4, 4).T
    x, y, z, w = node.get("rotation", (0, 0, 0, 1))
    s = 2 / (x * x + y * y + z * z + w * w)  # a stored quaternion is only nearly of unit length
    rotation = [
        [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)],
        [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)],
        [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)],
    ]
    matrix = np.eye(4)
    matrix[:3, :3] = np.array(rotation) * node.get("scale", (1, 1, 1))
    matrix[:3, 3] = node.get("translation", (0, 0, 0))
    return matrix


def _product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`a @ b`, summed in one fixed order."""
    total = a[:, :1] * b[0]
    for k in range(1, len(b)):
        total = total + a[:, k : k + 1] * b[k]
    return total
