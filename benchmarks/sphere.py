"""A closed sphere with uv and normals, written as users bring one: .glb, binary .ply or .obj."""

import json
import math
import struct
from pathlib import Path

import numpy as np

CASE = """
viewport = [1280, 720]
mesh = "{mesh}"
texture_size = {{ uv = 1024 }}
camera = {{ eye = [0.3, 0.7, 2.4], target = [0, 0, 0], fov_y_degrees = 50, near = 0.1, far = 100 }}
"""


def sphere(triangles: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows of x, y, z, the normal and uv, and about so many faces. Those at the poles have no area."""
    rings = round(math.sqrt(triangles / 4))
    v, u = np.meshgrid(np.linspace(0, 1, rings + 1), np.linspace(0, 1, 2 * rings + 1), indexing="ij")
    radius = np.sin(np.pi * v) * (v < 1)
    point = [radius * np.cos(2 * np.pi * (u % 1)), np.cos(np.pi * v), radius * np.sin(2 * np.pi * (u % 1))]
    number = np.arange(u.size).reshape(u.shape)
    a, b, c, d = number[:-1, :-1], number[:-1, 1:], number[1:, 1:], number[1:, :-1]
    vertices = np.stack([*point, *point, u, v], axis=-1).reshape(-1, 8)
    return vertices.astype("<f4"), np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3).astype("<u4")


def write_glb(path: Path, vertices: np.ndarray, faces: np.ndarray) -> None:
    floats = {"bufferView": 0, "componentType": 5126, "count": len(vertices)}
    document = {
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0, "rotation": [0, 0.6, 0, 0.8]}],
        "meshes": [
            {"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2}, "indices": 3}]}
        ],
        "accessors": [
            *(floats | {"byteOffset": at, "type": f"VEC{size}"} for at, size in ((0, 3), (12, 3), (24, 2))),
            {"bufferView": 1, "componentType": 5125, "count": faces.size, "type": "SCALAR"},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": vertices.nbytes, "byteStride": 32},
            {"buffer": 0, "byteLength": faces.nbytes, "byteOffset": vertices.nbytes},
        ],
        "buffers": [{"byteLength": vertices.nbytes + faces.nbytes}],
    }
    text = json.dumps(document).encode()
    chunks = {b"JSON": text + b" " * (-len(text) % 4), b"BIN\0": vertices.tobytes() + faces.tobytes()}
    body = b"".join(struct.pack("<I", len(data)) + kind + data for kind, data in chunks.items())
    path.write_bytes(b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body)


def write_ply(path: Path, vertices: np.ndarray, faces: np.ndarray) -> None:
    properties = "".join(f"property float {name}\n" for name in ("x", "y", "z", "nx", "ny", "nz", "s", "t"))
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(vertices)}\n{properties}"
        f"element face {len(faces)}\nproperty list uchar uint vertex_indices\nend_header\n"
    )
    rows = np.insert(faces.view(np.uint8), 0, 3, axis=1)
    path.write_bytes(header.encode() + vertices.tobytes() + rows.tobytes())


def write_obj(path: Path, vertices: np.ndarray, faces: np.ndarray) -> None:
    with path.open("w", encoding="ascii") as file:
        np.savetxt(file, vertices[:, :3], "v %.6f %.6f %.6f")
        np.savetxt(file, vertices[:, 6:], "vt %.6f %.6f")
        np.savetxt(file, vertices[:, 3:6], "vn %.4f %.4f %.4f")
        np.savetxt(file, np.repeat(faces + 1, 3, axis=1), "f" + " %d/%d/%d" * 3)


WRITERS = {"glb": write_glb, "ply": write_ply, "obj": write_obj}


def sphere_case(folder: Path, triangles: int, kind: str) -> Path:
    mesh = folder / f"sphere{triangles}.{kind}"
    WRITERS[kind](mesh, *sphere(triangles))
    case = folder / f"sphere{triangles}_{kind}.toml"
    case.write_text(CASE.format(mesh=mesh.name), encoding="utf-8")
    return case
