import base64
import json
import struct
import urllib.parse

import numpy as np
import pytest
from hypothesis import given, strategies as st

from precision.errors import InputError
from precision.scene.formats.polygons import triangulated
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
    "a.obj": "mtllib absent.mtl\n" + OBJ + "usemtl a\nf 1/1 2/2 3/3\nusemtl b\nf 1/1/ 3/3/ 4/4/\n",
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
    world = read("a.glb", glb(gltf(nodes))).world_positions()[..., :3].astype(float)
    np.testing.assert_allclose(world, np.dstack([1e6 - 3 * y, 2 * x, z]), rtol=0, atol=2**-32)  # two ulps


def test_normalized_texture_coordinates_are_scaled(read):
    header = gltf()
    header["accessors"][1] |= {"bufferView": 2, "componentType": 5121, "normalized": True}
    assert read("a.glb", glb(header)).components[0].values[0].tolist() == [0, 1 / 255, 2 / 255]


def test_faces_without_texture_coordinates_keep_their_place(read):
    case = read("a.obj", OBJ + "f 4 3 2\nf 1/1 2/2 3/3\nf 2//1 1//1 4//1\n")
    np.testing.assert_array_equal(case.positions[..., :3], POINTS[[[3, 2, 1], [0, 1, 2], [1, 0, 3]]])
    assert case.components[0].present.tolist() == [False, True, False]
    assert case.notes == (
        "Left out of a.obj: normals that it does not list.",
        "2 triangles of a.obj have no texture coordinates, normals or colours.",
    )


def with_accessors(header, **arrays):
    """Adds each array as an accessor with a buffer of its own, and gives their indices by name."""
    kinds = {"f": 5126, "B": 5121, "H": 5123, "h": 5122}
    for array in arrays.values():
        uri = "data:," + urllib.parse.quote(array.tobytes())
        header["buffers"].append({"uri": uri})
        header["bufferViews"].append({"buffer": len(header["buffers"]) - 1, "byteLength": array.nbytes})
        shape = {1: "SCALAR", 16: "MAT4"}.get(array.shape[1], f"VEC{array.shape[1]}")
        view = len(header["bufferViews"]) - 1
        header["accessors"].append(
            {"bufferView": view, "componentType": kinds[array.dtype.char], "type": shape, "count": len(array)}
        )
    return {name: index for index, name in enumerate(arrays, len(header["accessors"]) - len(arrays))}


def primitive_of(header):
    return header["meshes"][0]["primitives"][0]


def attribute(case, name):
    return np.dstack([c.values for c in case.components if c.attribute == name])


def test_a_node_is_an_object_whose_transform_is_its_model_matrix(read):
    nodes = [{"children": [1, 2]}, {"mesh": 0, "name": "far", "translation": [9000.1, 0, 0]}, {"mesh": 0}]
    case = read("a.glb", glb(gltf(nodes)))
    assert case.per_triangle("name").tolist() == ["far", "far", "node 2", "node 2"]
    assert (case.objects[0].model[0, 3], case.objects[1].model) == (9000.1, None)
    np.testing.assert_array_equal(case.positions[:2, :, :3], POINTS[FACES])


@pytest.mark.parametrize(("parent", "child"), [(-1, 1), (1, -1), (-1, -1)])
def test_a_mirrored_node_keeps_its_front_and_its_provoking_vertex(read, parent, child):
    nodes = [{"children": [1], "scale": [parent, 1, 1]}, {"mesh": 0, "scale": [1, child, 1]}]
    case = read("a.glb", glb(gltf(nodes)))
    a, b, c = np.float64(case.world_positions())[..., :3].swapaxes(0, 1)
    assert np.cross(b - a, c - a).tolist() == [[0, 0, 1]] * 2
    np.testing.assert_array_equal(case.positions[:, 2, :3], POINTS[FACES[:, 2]])


def test_a_transform_that_flattens_is_applied_to_the_positions(read):
    case = read("a.glb", glb(gltf([{"mesh": 0, "scale": [2, 2, 0], "translation": [0, 0, 1]}])))
    assert case.models() is None
    np.testing.assert_array_equal(case.positions[..., :3], 2 * POINTS[FACES] + [0, 0, 1])


def test_the_texture_transform_is_applied(read):
    # The specification's example, which shows the lower left quarter of an image.
    transform = {"offset": [0, 1], "rotation": np.pi / 2, "scale": [0.5, 0.5], "texCoord": 1}
    texture = {"index": 0, "extensions": {"KHR_texture_transform": transform}}
    header = gltf(material=0, indices=2) | {"materials": [{"emissiveTexture": texture}]}
    primitive_of(header)["attributes"] |= with_accessors(header, TEXCOORD_1=np.uint16(POINTS[:, :2]))
    case = read("a.glb", glb(header))
    expected = np.array([[0, 1], [0, 0.5], [0.5, 0.5], [0.5, 1]])
    np.testing.assert_allclose(attribute(case, "uv1"), expected[FACES], atol=1e-15)
    np.testing.assert_array_equal(attribute(case, "uv"), UV[FACES])


def test_interleaved_and_sparse_accessors(read):
    header = gltf()
    added = with_accessors(
        header, both=BY_VERTEX[:, :4].copy(), rows=np.uint8([[2]]), new=np.float32([[7, 8]])
    )
    both, rows, new = (header["accessors"][index] for index in added.values())
    header["bufferViews"][both["bufferView"]]["byteStride"] = 16
    header["accessors"][0]["bufferView"] = both["bufferView"]
    header["accessors"][1]["sparse"] = {"count": 1, "indices": rows, "values": new}
    case = read("a.glb", glb(header))
    np.testing.assert_array_equal(case.positions[..., :3], POINTS[FACES])
    np.testing.assert_array_equal(attribute(case, "uv"), np.array([*UV[:2], [7, 8], UV[3]])[FACES])


def test_a_skin_follows_its_joints_and_not_its_node(read):
    nodes = [
        {"mesh": 0, "skin": 0, "translation": [1000, 0, 0]},
        {"translation": [0, 0, 4]},
        {"scale": [3, 1, 1]},
    ]
    header = gltf(nodes)
    unbind = np.float32([np.eye(4), np.eye(4)])
    unbind[0, 3, 2] = -2  # stored by columns
    added = with_accessors(
        header,
        JOINTS_0=np.uint8([[0, 1, 0, 0]] * 4),
        WEIGHTS_0=np.float32([[0.5, 0.5, 0, 0]] * 4),
        unbind=unbind.reshape(2, 16),
    )
    header["skins"] = [{"joints": [1, 2], "inverseBindMatrices": added.pop("unbind")}]
    primitive_of(header)["attributes"] |= added
    world = read("a.glb", glb(header)).world_positions()[..., :3]
    np.testing.assert_array_equal(world, POINTS[FACES] * [2, 1, 1] + [0, 0, 1])


def test_default_morph_weights_and_instances_are_applied(read):
    header = gltf([{"mesh": 0, "weights": [0.25], "scale": [2, 2, 2]}])
    primitive_of(header)["targets"] = [with_accessors(header, POSITION=np.float32([[0, 0, 4]] * 4))]
    places = with_accessors(header, TRANSLATION=np.float32([[1, 0, 0], [5, 0, 0]]))
    header["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": places}}
    expected = 2 * np.concatenate([POINTS[FACES] + [1, 0, 1], POINTS[FACES] + [5, 0, 1]])
    np.testing.assert_array_equal(read("a.glb", glb(header)).world_positions()[..., :3], expected)


def test_what_is_not_drawn_is_left_out_with_a_note(read):
    hidden = {"extensions": {"KHR_node_visibility": {"visible": False}}, "children": [2]}
    header = gltf([{"mesh": 0, "children": [1]}, hidden, {"mesh": 0}])
    header["meshes"][0]["primitives"].append({"attributes": {"TEXCOORD_0": 1}})
    case = read("a.glb", glb(header | {"extensionsRequired": ["KHR_node_visibility", "KHR_materials_unlit"]}))
    assert_is_the_square(case)
    assert case.notes == ("Left out of a.glb: hidden nodes, primitives with no position.",)


NORMALS, COLORS = (
    np.float32([[0, 0, 1], [0, 1, 0], [1, 0, 0], [0, 0, -1]]),
    np.uint8([[0, 51, 255], [255, 0, 102]] * 2),
)


def lit_glb():
    header = gltf()
    primitive_of(header)["attributes"] = {"POSITION": 0} | with_accessors(
        header, NORMAL=NORMALS, COLOR_0=COLORS
    )
    header["accessors"][-1]["normalized"] = True
    return glb(header)


@pytest.mark.parametrize(
    ("name", "data"),
    {
        "a.glb": lit_glb(),
        "a.obj": rows("v ", np.hstack([POINTS, COLORS / 255]))
        + rows("vn ", NORMALS)
        + "f 1//1 2//2 3//3 4//4",
        "a.ply": ply("ascii", ["x", "y", "z", "nx", "ny", "nz", "red", "green", "blue"], "", 1)
        .replace("float red", "uchar red")
        .replace("float green", "uint8 green")
        .replace("float blue", "uchar blue")
        + rows("", np.hstack([POINTS, NORMALS, COLORS]))
        + "4 0 1 2 3",
    }.items(),
    ids=lambda value: str(value)[:5],
)
def test_normals_and_colours_are_read(read, name, data):
    case = read(name, data)
    np.testing.assert_array_equal(attribute(case, "normal"), NORMALS[FACES])
    np.testing.assert_array_equal(attribute(case, "color"), COLORS[FACES] / 255)


@pytest.mark.parametrize(("encoding", "order"), [("binary_little_endian", "<"), ("binary_big_endian", ">")])
def test_binary_faces_of_mixed_sizes_keep_their_order_beside_loose_edges(read, encoding, order):
    edges = "element edge 1\nproperty int vertex1\nproperty int vertex2\n"
    faces = struct.pack(f"{order}B3iB4iB3i2i", 3, 3, 2, 1, 4, 0, 1, 2, 3, 3, 1, 0, 3, 0, 2)
    data = ply(encoding, "xyzst", edges, 3).encode() + BY_VERTEX.astype(f"{order}f4").tobytes() + faces
    case = read("a.ply", data)
    np.testing.assert_array_equal(attribute(case, "uv"), UV[[[3, 2, 1], *FACES, [1, 0, 3]]])
    assert case.notes == ("Left out of a.ply: loose edges.",)


@given(st.lists(st.integers(1, 9), min_size=2, max_size=8), st.integers(0, 99), st.permutations(range(3)))
def test_a_concave_polygon_keeps_its_area_and_its_winding(heights, start, axes):
    skyline = [(x + side, height) for x, height in enumerate(heights) for side in (0, 1)]
    outline = np.roll([(0, 0), *dict.fromkeys(skyline), (len(heights), 0)], start, axis=0)
    corners = np.pad(outline, ((0, 0), (0, 1)))[:, axes].astype(float)
    a, b, c = outline[triangulated(corners, np.array([len(corners)]))].transpose(1, 2, 0)
    areas = ((c - a)[0] * (b - a)[1] - (c - a)[1] * (b - a)[0]) / 2
    assert (areas >= 0).all()
    assert areas.sum() == sum(heights)


@pytest.mark.parametrize("name", ["a.glb", "a.gltf", "a.obj", "corners.ply", "binary_corners.ply"])
def test_a_damaged_file_is_read_or_refused_in_plain_words(read, name):
    data, rng = FILES[name], np.random.default_rng(0)
    data = data.encode() if isinstance(data, str) else data
    for at in rng.integers(len(data), size=60):
        for damaged in data[:at], data[:at] + bytes([rng.choice(list(b"09-\xff"))]) + data[at + 1 :]:
            try:
                read(name, damaged)
            except InputError as error:
                assert "Error" not in str(error) and "\n" not in str(error)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("absent.glb", None, "cannot read"),
        ("a.fbx", "", "must end in"),
        ("a.glb", FILES["a.glb"][:-9], "cut short"),
        ("a.glb", glb(gltf() | {"extensionsRequired": ["ACME_packing"]}), "requires .*ACME_packing"),
        ("a.glb", glb(gltf(indices=7)), "node 0: points to accessor 7"),
        ("a.glb", glb(gltf(indices="many")), r"primitives\[0\].indices: .*integer"),
        ("a.glb", "version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
        (
            "a.glb",
            glb(gltf() | {"extensionsRequired": ["KHR_draco_mesh_compression"]}),
            "without compression",
        ),
        ("a.glb", glb(gltf([{"children": [0]}])), "form a tree"),
        ("a.glb", glb(gltf(mode=1)), "no triangles.*points and lines"),
        ("a.obj", OBJ, "no triangles"),
        ("a.obj", OBJ + "f 1 2 3", "nothing to measure"),
        ("a.obj", OBJ + "f 1/1 2/2 3/9", "line 9: .* points to nothing"),
        ("a.obj", "v nan 0 0\n" + OBJ + "f 1/1 2/2 3/3", "must be finite"),
        ("a.obj", "v 1 2\n" + OBJ + "f 1/1 2/2 3/3", "line 1"),
        ("a.obj", "v 1,5 2 3\n" + OBJ + "f 1/1 2/2 3/3", "line 1"),
        ("a.ply", FILES["a.ply"].removesuffix("3 0 2 3\n"), "last face"),
        ("a.ply", "not a mesh", "not a PLY file"),
    ],
    ids=lambda value: str(value)[-16:],
)
def test_a_bad_mesh_gets_one_line(read, name, data, message):
    with pytest.raises(InputError, match=rf"case\.toml: .*{message}[^\n]*$"):
        read(name, data)


SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvn 0 0 1\n"
FACE, OTHER_FACE = "f 1//1 2//1 3//1\n", "f 1//1 3//1 4//1"


@pytest.mark.parametrize(
    "text",
    [
        (SQUARE + FACE + OTHER_FACE).upper(),
        (SQUARE + FACE + OTHER_FACE).replace("//", "/0/"),
        "mtllib C:\\models\\\n" + SQUARE + "g left\\\n" + FACE + OTHER_FACE + " \\",
        SQUARE + "vn -1.#IND00 1.#QNAN0 -nan(ind)\n" + FACE + OTHER_FACE,
    ],
)
def test_an_obj_as_exporters_write_it(read, text):
    assert np.array_equal(read("a.obj", text).positions[..., :3], POINTS[FACES])


def ply_of_one_face(encoding, colors=""):
    vertex = "".join(f"property float {axis}\n" for axis in "xyz") + colors
    face = "element face 1\nproperty list uchar int vertex_indices\n"
    return f"ply\nformat {encoding} 1.0\nelement vertex 3\n{vertex}{face}end_header\n"


def test_each_channel_of_a_ply_colour_is_scaled_by_its_own_type(read):
    colors = "".join(f"property uchar {name}\n" for name in ("red", "green", "blue"))
    body = rows("", np.hstack([POINTS[:3], [[255, 0, 51, 0.5]] * 3])) + "\n3 0 1 2"
    case = read("a.ply", ply_of_one_face("ascii", colors + "property float alpha\n") + body)
    assert [component.values[0, 0] for component in case.components] == [1, 0, 0.2, 0.5]


def test_a_ply_that_contradicts_its_header_is_refused(read):
    two_faces = POINTS[:3].tobytes() + struct.pack("<B3i", 3, 0, 1, 2) * 2
    with pytest.raises(InputError, match="more numbers than its header"):
        read("a.ply", ply_of_one_face("binary_little_endian").encode() + two_faces)
    with pytest.raises(InputError, match=r"vertex 1\.5"):
        read("a.ply", ply_of_one_face("ascii") + rows("", POINTS[:3]) + "\n3 0 1.5 2")
