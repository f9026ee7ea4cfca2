import base64
import json
import struct

import numpy as np
import pytest

from precision.errors import InputError
from precision.scene.read import read_case

POINTS = np.float32([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
UV = np.float32([[0.1, 1e-9], [0.1, 2e-9], [5e5, 0.3], [-1, 7]])  # lost by 1 − v, or by merging near values
FACES = np.array([[0, 1, 2], [0, 2, 3]])
BUFFER = POINTS.tobytes() + UV.tobytes() + FACES.astype("<u2").tobytes()


@pytest.fixture
def read(tmp_path):
    def read(name, data):
        (tmp_path / "models").mkdir(exist_ok=True)
        if data is not None:
            (tmp_path / "models" / name).write_bytes(data.encode() if isinstance(data, str) else data)
        text = f"viewport = [8, 8]\nmesh = 'models\\{name}'\n[camera]\neye = [0, 0, 5]\ntarget = [0, 0, 0]"
        (tmp_path / "case.toml").write_text(text, encoding="utf-8")
        return read_case(tmp_path / "case.toml")

    return read


def gltf(nodes=({"mesh": 0},), uri=None, **primitive):
    views = [(0, 48), (48, 32), (80, 12)]
    accessors = [(5126, "VEC3", 4), (5126, "VEC2", 4), (5123, "SCALAR", 6)]
    primitive = {"attributes": {"POSITION": 0, "TEXCOORD_0": 1}} | (primitive or {"indices": 2})
    return {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": list(nodes),
        "meshes": [{"primitives": [primitive]}],
        "buffers": [{"byteLength": len(BUFFER)} | ({"uri": uri} if uri else {})],
        "bufferViews": [{"buffer": 0, "byteOffset": start, "byteLength": size} for start, size in views],
        "accessors": [
            {"bufferView": i, "componentType": kind, "type": shape, "count": count}
            for i, (kind, shape, count) in enumerate(accessors)
        ],
    }


def glb(header):
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 4)
    body = (
        struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(BUFFER), b"BIN\0") + BUFFER
    )
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def rows(prefix, array):
    return "".join(f"{prefix}{' '.join(map(repr, row))}\n" for row in array.tolist())


def ply(encoding, vertex, face, faces):
    properties = "".join(f"property float {name}\n" for name in vertex)
    return (
        f"ply\nformat {encoding} 1.0\nelement vertex 4\n{properties}element face {faces}\n"
        f"property list uchar int vertex_indices\n{face}end_header\n"
    )


OBJ = rows("v ", POINTS) + rows("vt ", UV)
BY_VERTEX = np.hstack([POINTS, UV])
TEXCOORD = "property list uchar float texcoord\n"
FILES = {
    "a.glb": glb(gltf()),
    "fan.glb": glb(gltf(mode=6)),
    "a.gltf": json.dumps(
        gltf(uri="data:application/octet-stream;base64," + base64.b64encode(BUFFER).decode())
    ),
    "a.obj": "mtllib absent.mtl\n" + OBJ + "usemtl a\nf 1/1 2/2 3/3\nusemtl b\nf 1/1/1 3/3/1 4/4/1\n",
    "quad.OBJ": "\ufeff"
    + (OBJ + "f -4/-4 -3/-3 -2/-2 -1/-1 # a quad\nv 9 9 9\n").replace("\n", "\r\n").replace(" ", "\t"),
    "a.ply": ply("ascii", "xyzst", "", 2) + rows("", BY_VERTEX) + rows("3 ", FACES),
    "quad.ply": ply("binary_little_endian", "xyzuv", "", 1).encode()
    + BY_VERTEX.tobytes()
    + struct.pack("<B4i", 4, 0, 1, 2, 3),
    "corners.ply": ply("ascii", "xyz", TEXCOORD, 2)
    + rows("", POINTS)
    + "".join(f"3 {a} {b} {c} " + rows("6 ", UV[[a, b, c]].reshape(1, 6)) for a, b, c in FACES),
    "binary_corners.ply": ply("binary_little_endian", "xyz", TEXCOORD, 2).encode()
    + POINTS.tobytes()
    + b"".join(struct.pack("<B3iB", 3, *face, 6) + UV[face].tobytes() for face in FACES),
}


def assert_is_the_square(case):
    assert case.positions.dtype == np.float64
    np.testing.assert_array_equal(case.positions[..., :3], POINTS[FACES])
    np.testing.assert_array_equal(np.dstack([c.values for c in case.components]), UV[FACES])
    assert [c.name for c in case.components] == ["uv.x", "uv.y"]


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_stored_numbers_in_the_stored_order(read, name):
    assert_is_the_square(read(name, FILES[name]))


def test_a_buffer_is_found_beside_its_gltf(read, tmp_path):
    text = json.dumps(gltf(uri="my%20data.bin"))
    with pytest.raises(InputError, match=r"cannot read .*my data\.bin"):
        read("a.gltf", text)
    (tmp_path / "models" / "my data.bin").write_bytes(BUFFER)
    assert_is_the_square(read("a.gltf", text))


def test_node_transforms_compose_from_the_root_down(read):
    quarter_turn_about_z = [0, 0, 0.70710677, 0.70710677]
    nodes = [
        {
            "children": [1, 2],
            "translation": [1e6, 0, 0],
            "rotation": quarter_turn_about_z,
            "scale": [2, 3, 1],
        },
        {"mesh": 0},
        {"mesh": 0, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 5, 0, 7, 1]},
    ]
    x, y, z = np.concatenate([POINTS[FACES], POINTS[FACES] + [5, 0, 7]]).transpose(2, 0, 1)
    world = read("a.glb", glb(gltf(nodes))).positions[..., :3]
    np.testing.assert_allclose(world, np.dstack([1e6 - 3 * y, 2 * x, z]), rtol=0, atol=2**-32)  # two ulps


def test_normalized_texture_coordinates_are_scaled(read):
    header = gltf()
    header["accessors"][1] |= {"bufferView": 2, "componentType": 5121, "normalized": True}
    assert read("a.glb", glb(header)).components[0].values[0].tolist() == [0, 1 / 255, 2 / 255]


def test_faces_without_texture_coordinates_keep_their_place(read):
    case = read("a.obj", OBJ + "f 4 3 2\nf 1/1 2/2 3/3\nf 2//1 1//1 4//1\n")
    np.testing.assert_array_equal(case.positions[..., :3], POINTS[[[3, 2, 1], [0, 1, 2], [1, 0, 3]]])
    assert case.components[0].present.tolist() == [False, True, False]
    assert case.notes == ("2 triangles of a.obj have no texture coordinates.",)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("absent.glb", None, "cannot read"),
        ("a.fbx", "", "must end in"),
        ("a.glb", FILES["a.glb"][:-9], "not a valid .glb"),
        (
            "a.glb",
            glb(gltf() | {"extensionsRequired": ["KHR_draco_mesh_compression"]}),
            "without compression",
        ),
        ("a.glb", glb(gltf([{"children": [0]}])), "form a tree"),
        ("a.glb", glb(gltf(mode=1)), "no triangles"),
        ("a.obj", OBJ, "no triangles"),
        ("a.obj", OBJ + "f 1 2 3", "nothing to measure"),
        ("a.obj", OBJ + "f 1/1 2/2 3/9", "line 9: .* points to nothing"),
        ("a.obj", "v nan 0 0\n" + OBJ + "f 1/1 2/2 3/3", "must be finite"),
        ("a.obj", "v 1 2\n" + OBJ + "f 1/1 2/2 3/3", "line 1"),
        ("a.obj", "v 1,5 2 3\n" + OBJ + "f 1/1 2/2 3/3", "line 1"),
        ("a.ply", FILES["a.ply"].removesuffix("3 0 2 3\n"), "last face"),
        ("a.ply", "not a mesh", "not a valid .ply"),
    ],
    ids=lambda value: str(value)[-16:],
)
def test_a_bad_mesh_gets_one_line(read, name, data, message):
    with pytest.raises(InputError, match=rf"case\.toml: .*{message}[^\n]*$"):
        read(name, data)
