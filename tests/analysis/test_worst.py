import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import precision as pr
from precision.analysis.searching.neighbourhood import STEPS, Neighbourhood
from precision.pipeline.methods import barycentric

INSIDE = [["-0.7", "-0.6", 0, 1], ["2.1", "-1.9", 0, 3], ["0.3", "4.1", 0, 7]]  # never clipped
EXAMPLES = Path(__file__).parents[2] / "examples"
VERDICTS = EXAMPLES / "verdicts"
QUICK = {"trials": 8, "frames": 4}


def grid(**keys):
    return pr.case_from_arrays(INSIDE, {"u": ["5000.1", "5001.1", "5000.6"]}, (32, 24), **keys)


def floor(**keys):
    corners = [[-999, 0, 999], [999, 0, 999], [999, 0, -999], [-999, 0, -999]]
    camera = {"eye": [0, "1.7", 0], "target": [3, 0, -10]}
    uv = {"u": [0, 999, 999, 0]}
    return pr.case_from_arrays(corners, uv, (48, 27), faces=[[0, 1, 2], [0, 2, 3]], camera=camera, **keys)


@pytest.mark.parametrize(
    ("case", "ranges"),
    [
        (grid(), []),
        (grid(api="vulkan"), ["--vertex", "0.1,0.1,0,1/3", "--method", "plane"]),
        (floor(), []),
        (floor(api="d3d"), ["--move", "5,0,5", "--shift", "1", "--vertex", "2", "--profile", "llvmpipe"]),
    ],
)
def test_the_written_case_reproduces_the_worst(case, ranges, precision_command, tmp_path):
    given, out = tmp_path / "given.toml", tmp_path / "worst.toml"
    pr.write_case(case, given)
    code, text, _ = precision_command(
        "worst", given, *ranges, "--trials", 12, "--frames", 2, "--out", out, "--json"
    )
    found = json.loads(text)
    assert code == 0
    slide, before = (found[key]["attributes"][0]["slide_px"]["worst"] for key in ("summary", "given"))
    assert slide > before
    for name, offset in found["offsets"].items():
        assert (np.abs(offset) <= found["ranges"][name]).all()

    command = out.read_text(encoding="utf-8").splitlines()[2].split()
    code, text, _ = precision_command("measure", out, *command[4:], "--json")
    assert json.loads(text)["attributes"] == found["summary"]["attributes"]


def test_the_gate_judges_the_worst_frame_and_the_swim(precision_command, tmp_path):
    pr.write_case(grid(), tmp_path / "a.toml")
    found = pr.worst(grid(), trials=8, subpixel_bits=0, shift=2, frames=4)
    assert found.given.worst_slide_px < found.slide_px < found.swim[0].worst_px
    for limit, code, words in [
        (found.slide_px, 1, "SHOWS in the worst frame"),
        (found.swim[0].worst_px, 1, "SHOWS in motion"),
        (found.swim[0].worst_px * 1.01, 0, "Clean"),
    ]:
        arguments = "--trials", 8, "--frames", 4, "--subpixel-bits", 0, "--shift", 2, "--fail-above", limit
        ended, out, _ = precision_command("worst", tmp_path / "a.toml", *arguments)
        assert ended == code
        assert words in out.splitlines()[0]
    assert precision_command("worst", VERDICTS / "looking_away.toml", "--fail-above", 0.1)[0] == 2


@pytest.mark.parametrize("options", [{}, {"slivers": "plain"}, {"profile": "vulkan"}], ids=str)
def test_a_quad_does_not_swim_on_a_sliver_that_no_pixel_shows(options):
    found = pr.worst(pr.read_case(VERDICTS / "quad.toml", viewport=(512, 512)), trials=2, **options)
    assert found.verdict == "clean"
    assert found.swim[0].worst_px < 0.1


@pytest.mark.parametrize("name", ["faint_gradient", "flat_normal", "floor_behind_wall"])
def test_what_cannot_be_seen_does_not_swim(name):
    assert pr.worst(pr.read_case(VERDICTS / f"{name}.toml", viewport=(160, 90)), **QUICK).verdict == "clean"


def test_a_backdrop_that_shifts_off_the_last_row_leaves_no_holes():
    found = pr.worst(
        pr.read_case(VERDICTS / "quad.toml", viewport=(16, 16)), subpixel_bits=3, trials=40, frames=1
    )
    assert found.summary.picture.holes == 0


@pytest.mark.parametrize("ranges", [[], ["--move", 1, "--shift", 1]])
def test_the_worst_case_keeps_its_ground(ranges, precision_command, tmp_path):
    out, quick = tmp_path / "worst.toml", ["--viewport", "48x27", "--trials", 4, "--frames", 1]
    precision_command("worst", EXAMPLES / "floor.toml", *quick, *ranges, "--out", out)
    text = out.read_text(encoding="utf-8").split("viewport =")[1]
    assert ("[ground]" in text, "shift = " in text, "/" in text) == (True, bool(ranges), False)
    assert pr.read_case(out).camera.eye != pr.read_case(EXAMPLES / "floor.toml").camera.eye


def test_a_sprite_on_whole_pixels_is_shifted_onto_its_texel_edges_only_if_asked():
    corners = np.array([[0, 0], [1, 0], [0, 1]])
    positions = np.c_[(corners * 20 + 3) / 15 - 1, [0] * 3, [1] * 3]
    sprite = pr.case_from_arrays(positions, {"uv": corners / 5}, (30, 30), texture_size={"uv": 100})
    search = {"subpixel_bits": 4, "trials": 30, "frames": 1}
    assert pr.worst(sprite, **search).verdict == "clean"
    assert pr.worst(sprite, shift=0.5, **search).summary.shows == ["texels"]


def test_a_seed_fixes_the_result():
    first, again, other = (pr.worst(grid(), seed=seed, **QUICK) for seed in (1, 1, 2))
    assert (first.offsets, first.swim) == (again.offsets, again.swim)
    assert first.offsets != other.offsets


def test_the_trials_come_near_a_known_maximum():
    # An error of 1 in u slides by a pixel's width in u. That is most with both ends of the base furthest out.
    def off_by_one(t, x, y):
        return barycentric(t, x, y) + 1

    positions = [[-0.5, -0.5, 0, 1], [0.5, -0.5, 0, 1], [0, 0.5, 0, 1]]
    case = pr.case_from_arrays(positions, {"u": [0, 16, 8]}, (32, 32))
    found = pr.worst(case, "float64", off_by_one, vertex=[0.25, 0, 0, 0], trials=60, frames=1)
    assert 1.35 < found.slide_px <= 1.5 + 1e-12


def test_a_new_nan_outranks_any_slide():
    found = pr.worst(
        grid(), method=lambda t, x, y: barycentric(t, x, y) + pr.sqrt(4.81 - t.x[0]) * 0, trials=24
    )
    assert found.given.attributes[0].statuses["nonfinite"] == 0
    assert found.nonfinite_trials > 0
    assert "nonfinite" in found.summary.shows


def test_an_error_that_moves_with_the_surface_does_not_swim():
    found = pr.worst(grid(), "float64", "affine", shift=2, **QUICK)
    assert found.slide_px > 1
    assert found.swim[0].worst_px < 1e-8
    assert found.swim[0].steps > 100


@pytest.mark.parametrize("api", ["gl", "vulkan"])
def test_an_error_that_stays_on_the_screen_swims_by_each_step(api):
    # u grows by 1 a pixel and the error is x, so a point's slide changes by as much as the point moves.
    positions = [[-0.5, -0.5, 0, 1], [0.5, -0.5, 0, 1], [0, 0.5, 0, 1]]
    case = pr.case_from_arrays(positions, {"u": [0, 16, 8]}, (32, 32), api=api)
    (swim,) = pr.worst(case, "float64", lambda t, x, y: barycentric(t, x, y) + x, shift=4, **QUICK).swim
    assert 0.9 <= swim.median_px <= 1
    assert swim.worst_px == pytest.approx(swim.median_px, abs=1e-5)


def test_rounding_swims_under_a_moving_camera_and_a_wider_type_does_not():
    narrow, wide = (pr.worst(floor(), number, **QUICK).swim[0] for number in ("float32", "float64"))
    assert narrow.worst_px > 1e6 * wide.worst_px > 0


@pytest.mark.parametrize("api", ["gl", "vulkan"])
@pytest.mark.parametrize("scene", [grid, floor])
def test_a_shift_moves_the_picture_right_and_down(scene, api):
    case = scene(api=api)
    moved = Neighbourhood(case, np.arange(len(case)), shift=[2, 1]).at(np.array([STEPS, STEPS]))
    before, after = pr.measure(case), pr.measure(moved)
    both = before.assign(x=before.x + 2, y=before.y + 1).merge(after, on=["triangle", "x", "y"])
    assert len(both) > len(before) / 2
    assert (both.truth_x == both.truth_y).all()


def test_a_turn_is_in_degrees_and_shared_vertices_move_together():
    near = Neighbourhood(floor(), np.arange(2), turn=[10, 0], vertex=1)
    assert near.size == 1 + 4 * 3
    case = near.at(np.arange(near.size) * -1000 + STEPS)
    old, new = (np.array(c.camera.rows[3][:3], float) for c in (floor(), case))
    assert np.degrees(np.arccos(old @ new)) == pytest.approx(10, abs=1e-4)
    assert len({tuple(p) for p in case.positions.reshape(-1, 4)}) == 4
    assert case.positions[0, 0, 0] == -999 + Fraction(999, 1000)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"move": 1}, "no camera"),
        ({"turn": 1}, "only a perspective camera"),
        ({"shift": -1}, "negative"),
        ({"shift": "far"}, "shift"),
        ({"shift": np.nan}, "shift"),
        ({"shift": [1, 2, 3]}, "one number, or 2"),
        ({"shift": 0}, "nowhere to search"),
        ({"trials": 0}, "trials"),
        ({"frames": 10**9}, "frames"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_input_is_refused(keys, message):
    with pytest.raises(pr.InputError, match=message):
        pr.worst(grid(), **keys)


def test_an_id_that_truncates_shows_without_any_slide():
    found = pr.worst(pr.case_from_arrays(INSIDE, {"id": [7, 7, 7]}, (16, 16)), **QUICK)
    assert (found.verdict, found.summary.shows, found.swim) == ("shows", ["integer"], [])
