import math
import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from precision.errors import InputError
from precision.scene.arrays import case_from_arrays
from precision.scene.camera import Camera
from precision.scene.read import read_case
from precision.scene.write import write_case

ROOT = Path(__file__).parents[2]
TOP = "viewport = [64, 32]\n"
CAMERA = "[camera]\neye = [0, 2, 0]\ntarget = [0, 0, -9]\n"
GROUND = "[ground]\nsize = 10\nrepeats = 5\n"
TRIANGLE = """[[triangle]]
positions = [[-1, -1, 0.5, 2], [9, -8, 19, 20], [0, 3, 4, 5]]
[triangle.attributes]
u = [0.1, "1/3", 1_0.5e-1]
"""


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "case.toml").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_case(tmp_path / "case.toml", **options)

    return read


def contents(case):
    """Everything that a case means, in a form that == compares, NaN included."""

    def exact(array):
        return [Fraction(x) if x == x and abs(x) != math.inf else str(x) for x in array.flat]

    components = {
        (t, c.name): (exact(c.values[t]), c.qualifier, c.texture_size)
        for c in case.components
        for t in range(len(case))
        if c.present is None or c.present[t]
    }
    frame = case.viewport, case.depth_range, case.y_axis, case.provoking, case.camera and case.camera.rows
    return frame, exact(case.positions), exact(case.weights), components


def test_numbers_mean_what_is_typed(read):
    values = read(TOP + TRIANGLE).components[0].values
    assert values.tolist() == [[Fraction(1, 10), Fraction(1, 3), Fraction(21, 20)]]


def test_notepad_saves_the_same_case(read):
    text = TOP + TRIANGLE
    assert contents(read("\ufeff" + text.replace("\n", "\r\n"))) == contents(read(text))


@pytest.mark.parametrize(
    ("keys", "conventions"),
    [
        ("", ("minus-one-to-one", "up", "last")),
        ('api = "D3D"\n', ("zero-to-one", "up", "first")),
        ('api = "vulkan"\n', ("zero-to-one", "down", "first")),
        ('api = "vulkan"\ny_axis = "up"\nprovoking = "last"\n', ("zero-to-one", "up", "last")),
    ],
)
def test_api_sets_the_conventions(read, keys, conventions):
    case = read(TOP + keys + TRIANGLE)
    assert (case.depth_range, case.y_axis, case.provoking) == conventions


def test_keywords_win_over_the_file_and_reach_the_camera(read):
    text = "texture_size = { uv = 8, u = 4 }\n" + CAMERA + GROUND + TRIANGLE
    case = read(
        TOP + text, viewport=(30, 10), api="vulkan", texture_size={"uv": 16}, qualifiers={"u": "flat"}
    )
    assert (case.camera.look.aspect, case.camera.look.y_axis) == (3, "down")
    assert [(c.texture_size, c.qualifier) for c in case.components] == [(4, "flat"), *[(16, "smooth")] * 2]
    assert read(text, viewport=(30, 10)).viewport == (30, 10)


def test_triangles_may_differ_in_attributes_and_qualifiers(read):
    case = read(
        TOP + TRIANGLE + TRIANGLE + '[triangle.qualifiers]\nu = "flat"\n' + TRIANGLE + "v = [1, 2, nan]\n"
    )
    assert [(c.name, c.qualifier, c.present.tolist()) for c in case.components] == [
        ("u", "smooth", [True, False, True]),
        ("u", "flat", [False, True, False]),
        ("v", "smooth", [False, False, True]),
    ]
    assert [c.qualifier for c in case.take([1]).components] == ["flat"]


def test_depth_alone_is_enough_to_measure(read):
    case = read(TOP + "depth = true\n" + TRIANGLE.partition("[triangle.attributes]")[0])
    assert [c.qualifier for c in case.with_depth().components] == ["depth"]


@pytest.mark.parametrize(("normal", "upward"), [("y", 1), ("z", 2)])
def test_the_ground_is_tiled_exactly(read, normal, upward):
    keys = (
        f'size = [10, 4]\nrepeats = 5\nheight = 0.1\ncentre = [100, 2]\nsubdivisions = 3\nnormal = "{normal}"'
    )
    case = read(TOP + CAMERA + "[ground]\n" + keys)
    a, b = case.positions[..., 0], case.positions[..., 3 - upward]
    assert (case.positions[..., upward] == Fraction(1, 10)).all()
    assert (case.components[0].values == (a - 95) / 2).all()
    assert (case.components[1].values == b * Fraction(5, 4)).all()
    areas = ((a[:, 1] - a[:, 0]) * (b[:, 2] - b[:, 0]) - (a[:, 2] - a[:, 0]) * (b[:, 1] - b[:, 0])) / 2
    assert areas.tolist() == [Fraction(-40, 18)] * 18
    assert (a.min(), a.max(), b.min(), b.max()) == (95, 105, 0, 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TRIANGLE, "viewport: this key is required"),
        (TOP, "nothing to draw"),
        (TOP + "[[triangle]\n", "line 2"),
        ("viewprot = [1, 1]\n", "unknown key 'viewprot' (did you mean 'viewport'?)"),
        ("viewport = [32769, 1]\n" + TRIANGLE, "viewport: must be a whole number from 1 to 32768, not 32769"),
        ("viewport = [true, 1]\n" + TRIANGLE, "viewport: expected a number"),
        ("viewport = [1.5, 1]\n" + TRIANGLE, "not 1.5"),
        (TOP + 'api = "vulcan"\n' + TRIANGLE, "did you mean 'vulkan'"),
        (TOP + "depth = 1\n" + TRIANGLE, "depth: expected true or false"),
        (TOP + "texture_size = { uu = 4 }\n" + TRIANGLE, "texture_size: unknown attribute 'uu'"),
        (TOP + "texture_size = { u = 0 }\n" + TRIANGLE, "texture_size: 'u': must be a whole number"),
        (TOP + TRIANGLE.replace("positions", "position"), "triangle[0]: unknown key 'position' (did you"),
        (TOP + TRIANGLE.replace("[[triangle]]", "[triangle]"), "double brackets"),
        (TOP + TRIANGLE + TRIANGLE.replace("19", "nan"), "triangle[1]: positions[1][2]: must be finite"),
        (TOP + TRIANGLE.replace("19", "1e999999999"), "triangle[0]: positions[1][2]: "),
        (TOP + TRIANGLE.replace("19", "1" * 5000), "too many digits"),
        (TOP + TRIANGLE.replace("19, ", ""), "positions: its rows differ in length"),
        (TOP + TRIANGLE.replace("1/3", "1/0"), "attribute 'u'[1]: "),
        (TOP + TRIANGLE + '[triangle.qualifiers]\nu = "flta"', "did you mean 'flat'"),
        (TOP + TRIANGLE + "weights = [1, 0, 0]", "above [triangle.attributes]"),
        (TOP + GROUND, "needs a [camera]"),
        (
            TOP + CAMERA + "fov_degrees = 50\n" + GROUND,
            "camera: unknown key 'fov_degrees' (did you mean 'fov_y_degrees'?)",
        ),
        (TOP + CAMERA + 'mesh = "a.obj"\n', "camera: 'mesh' belongs at the top"),
        (TOP + CAMERA + "matrix = []\n" + GROUND, "not both"),
        (TOP + CAMERA + "up = [0, 0, 1]\n" + GROUND, "which way the ground faces"),
        (TOP + CAMERA + GROUND + "subdivisions = 100000", "ground: subdivisions: must be a whole number"),
        (TOP + CAMERA + GROUND + "center = [0, 0]", "did you mean 'centre'"),
        (TOP.encode("utf-16"), "save the file as UTF-8"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_bad_input_gets_one_line_with_file_place_and_cause(read, text, message):
    with pytest.raises(InputError) as error:
        read(text)
    assert "case.toml: " in str(error.value)
    assert message in str(error.value)
    assert "\n" not in str(error.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.toml: cannot read it"):
        read_case(tmp_path / "absent.toml")


EXAMPLES = sorted({*ROOT.glob("examples/**/*.toml")} - {*ROOT.glob("examples/frames/*")})


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_every_example_names_its_command_and_survives_being_written(path, tmp_path):
    assert f"precision measure {path.relative_to(ROOT).as_posix()}" in path.read_text(encoding="utf-8")
    case = read_case(path)
    write_case(case, tmp_path / "copy.toml")
    copy = read_case(tmp_path / "copy.toml")
    assert contents(copy) == contents(case)
    assert copy.camera == case.camera


finite = st.floats(allow_nan=False, allow_infinity=False) | st.fractions() | st.integers(-(10**40), 10**40)
names = st.text(min_size=1, max_size=5).filter(lambda name: name != "depth")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(finite, min_size=15, max_size=15), st.floats(), names, st.text(max_size=9), st.booleans())
def test_a_written_case_reads_back_the_same(tmp_path_factory, numbers, special, name, comment, world):
    case = case_from_arrays(
        np.array(numbers[:12], dtype=object).reshape(3, 4),
        {name: [[special, 1], [numbers[0], 2], [Fraction(1, 2**1100), 3]]},
        (7, 5),
        weights=numbers[12:],
        qualifiers={f"{name}.y": "flat"},
        texture_size={f"{name}.x": 3},
        y_axis="down",
        camera=Camera.look_at([1, 2, 3], [0, 0, 0], aspect=3, y_axis="down") if world else None,
        depth=world,
    )
    path = tmp_path_factory.getbasetemp() / "written.toml"
    write_case(case, path, comment)
    assert contents(read_case(path)) == contents(case)


def test_a_failed_write_leaves_nothing_behind(read, tmp_path):
    case = read(TOP + TRIANGLE)
    (tmp_path / "folder").mkdir()
    with pytest.raises(InputError, match="cannot write"):
        write_case(case, tmp_path / "folder")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["case.toml", "folder"]


def test_the_manual_shows_cases_and_code_that_work(read, tmp_path, monkeypatch):
    manual = (ROOT / "docs/reference/cases.md").read_text(encoding="utf-8")
    assert [len(read(text)) for text in re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)] == [1, 2]
    monkeypatch.chdir(tmp_path)
    (code,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    exec(code, {})
    assert len(read_case("one.toml")) == 1
