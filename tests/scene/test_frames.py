"""The keys of a frame: objects, cameras, the depth buffer and samples."""

from fractions import Fraction

import numpy as np
import pytest

import precision as pr
from precision.scene.objects import Bias, DepthBuffer
from precision.scene.write import case_text

LOOK = "[camera]\neye = [1, 2, 3]\ntarget = [1, 2, 13]\n"
EYE4 = "[[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]"
PERSPECTIVE = "[[1, 0, 0, 0], [0, 2, 0, 0], [0, 0, 0, 0.1], [0, 0, 1, 0]]"  # with reversed depth
TURNED = "[[0, 0, 1, 5], [0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 0, 1]]"
VIEW = f"[camera]\nview = {TURNED}\nprojection = {PERSPECTIVE}\n"
OBJECT = "[[object]]\npositions = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]\nattributes = { u = [0, 1, 2] }\n"
MOVED = "model = [[0, 0, 2, 12000.3], [0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 0, 1]]\n"
WHOLE = f"""samples = 4
api = "d3d"
{LOOK}handedness = "Left"
reversed_depth = true
[depth_buffer]
format = "float32"
clamp = true
[ground]
size = 2
repeats = 1
{OBJECT}name = 'a "decal"'
{MOVED}bias = {{ constant = 4, slope = -0.1 }}
qualifiers = {{ u = "centroid" }}
blend = true
{OBJECT}cull = "back"
qualifiers = {{ u = "sample noperspective" }}
"""


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "case.toml").write_text(text, encoding="utf-8")
        return pr.read_case(tmp_path / "case.toml", viewport=(16, 8), **options)

    return read


def test_every_key_is_read_and_written_back(read):
    first = read(WHOLE)
    for case in first, read(case_text(first)):
        assert (case.samples, case.api, case.front_face) == (4, "d3d", "clockwise")
        assert (case.depth_buffer, case.depth_test) == (DepthBuffer("float32", None, True), "greater")
        assert case.per_triangle("name").tolist() == ["", "", 'a "decal"', "object 1"]
        assert case.per_triangle("blend").tolist() == [False, False, True, False]
        assert case.per_triangle("cull").tolist() == ["none", "none", "none", "back"]
        assert case.objects[1].bias == Bias(4, Fraction(-1, 10))
        assert case.world_positions()[2, 1].tolist() == [Fraction("12000.3"), 0, -1, 1]
        assert [(c.qualifier, c.sampling) for c in case.components if c.attribute != "uv"] == [
            ("smooth", "centroid"),
            ("noperspective", "sample"),
            ("depth", "centre"),
        ]
        assert case.camera == first.camera


@pytest.mark.parametrize("text", [WHOLE, VIEW + OBJECT + MOVED, LOOK + OBJECT])
def test_any_triangles_in_any_order_read_back_the_same(read, text):
    whole = read(text)
    for rows in [0], [-1, 0, -1]:
        part = whole.take(rows)
        again = read(case_text(part))
        assert (again.camera.rows, again.camera.view) == (part.camera.rows, part.camera.view)
        assert (again.world_positions() == whole.world_positions()[rows]).all()
        assert (again.per_triangle("name") == whole.per_triangle("name")[rows]).all()


@pytest.mark.parametrize(("api", "lowest"), [("gl", -1), ("d3d", 0)])
@pytest.mark.parametrize("far", ["500", "inf"])
def test_reversed_depth_runs_from_one_at_the_near_plane(read, api, lowest, far):
    case = read(f"{LOOK}reversed_depth = true\nnear = 2\nfar = {far}\n{OBJECT}", api=api)
    at_far = [1, 2, 503, 1] if far == "500" else [0, 0, 1, 0]
    assert [z / w for *_, z, w in [[1, 2, 5, 1], at_far] @ case.camera.matrix.T] == [1, lowest]
    assert pr.Camera.from_matrix(case.camera.matrix).reversed_depth


@pytest.mark.parametrize(("handedness", "side"), [("left", 1), ("right", -1)])
def test_facing_z_a_left_handed_world_has_x_on_the_right(read, handedness, side):
    camera = read(f'{LOOK}handedness = "{handedness}"\n{OBJECT}').camera
    x, y, _, w = camera.matrix @ [2, 3, 8, 1]
    assert np.sign([x, y, w]).tolist() == [side, 1, 1]


def test_a_view_and_a_projection_tell_their_eye_and_their_depth(read):
    case = read(VIEW + OBJECT, api="d3d")
    assert (case.camera.eye, case.reversed_depth) == ((0, 0, -5), True)
    assert case.camera.moved([1, 2, 3]).eye == (1, 2, -2)
    orthographic = f"[camera]\nmatrix = {EYE4}\n"
    assert not read(orthographic + OBJECT).reversed_depth
    assert read(case_text(read(f"{orthographic}reversed_depth = true\n{OBJECT}"))).reversed_depth


def test_options_give_a_capture_its_frame_and_replace_a_files(read, tmp_path):
    rows = "".join(f"{i}, {i}, {i % 2}.00, {i // 2}.00, 0.50, 1.00, 0.00\n" for i in range(3))
    header = "VTX, IDX, gl_Position.x, gl_Position.y, gl_Position.z, gl_Position.w, u\n"
    (tmp_path / "draw.csv").write_text(f"{header}{rows}3, --, Restart\n{rows}", encoding="utf-8")
    frame = {"samples": 8, "depth_buffer": "UNORM16", "reversed_depth": True}
    capture = pr.read_case(tmp_path / "draw.csv", viewport=(8, 8), api="gl", topology="list", **frame)
    file = read(f"{LOOK}[depth_buffer]\nclamp = true\n{OBJECT}", **frame)
    for case in capture, file, read(case_text(capture)):
        assert (case.samples, case.depth_buffer.format, case.depth_test) == (8, "unorm16", "greater")
    assert (len(capture), file.depth_buffer.clamp) == (2, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LOOK + OBJECT + MOVED.replace("2, 12", "0, 12"), r"object\[0\]: model: the matrix is singular"),
        (LOOK + OBJECT + MOVED.replace("12000.3", "nan"), r"model\[0\]\[3\]: must be finite"),
        (LOOK + OBJECT + "model = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [9, 0, 0, 1]]", "transpose it"),
        (LOOK + OBJECT + "model = [1, 0, 0, 1]", "4 rows of 4 numbers"),
        (OBJECT.replace(", 0]", ", 0, 1]") + MOVED, r"needs a \[camera\]"),
        (VIEW.replace("0.1", "0") + OBJECT, "projection: the matrix is singular"),
        (VIEW.replace("5", "inf") + OBJECT, r"view\[0\]\[3\]: must be finite"),
        (f"[camera]\nmatrix = {EYE4.replace('[1,', '[0,')}\n{OBJECT}", "singular"),
        (f"[camera]\nview = {EYE4}\n{OBJECT}", "both view and projection"),
        (f'{VIEW}handedness = "left"\n{OBJECT}', "either view or handedness"),
        (f"{VIEW}reversed_depth = false\n{OBJECT}", "depth falls with distance"),
        (f"samples = 3\n{LOOK}{OBJECT}", "samples 3; choose from 1, 2, 4, 8, 16"),
        (f"samples = true\n{LOOK}{OBJECT}", "samples True"),
        (f'{LOOK}[depth_buffer]\nformat = "unorm23"\n{OBJECT}', "depth_buffer: unknown format 'unorm23'"),
        (f'{LOOK}[depth_buffer]\ntest = "never"\n{OBJECT}', "unknown test"),
        (LOOK + OBJECT + "bias = 4", "bias: expected a table of constant, slope, clamp"),
        (LOOK + OBJECT + "bias = { slope = inf }", "slope: must be finite"),
        ('api = "d3d"\n' + LOOK + OBJECT + "bias = { constant = 0.5 }", "whole number"),
        (LOOK + OBJECT + 'cull = "bak"', "did you mean 'back'"),
        (LOOK + OBJECT + 'qualifiers = { u = "centroid sample" }', "both centroid and sample"),
        (LOOK + OBJECT + "samples = 4", "belongs at the top"),
        (LOOK + "[[object]]\nname = 'a'", "give it a mesh, or positions"),
        (LOOK + "[object]\nname = 'a'", "double brackets"),
    ],
)
def test_a_bad_frame_gets_one_line(read, text, cause):
    with pytest.raises(pr.InputError, match=rf"^[^\n]*{cause}[^\n]*$"):
        read(text)
