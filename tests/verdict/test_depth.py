"""The depth buffer: its arithmetic against exact rationals, and its verdict against a plain z-buffer."""

import json
import math
import runpy
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st

import precision as pr
from precision.pipeline.depth import CODES, stored_depth
from precision.scene.arrays import joined
from precision.scene.objects import DepthBuffer
from precision.scene.surfaces import connected_parts

ROOT = Path(__file__).parents[2]
DECAL, POSTER = ROOT / "examples/verdicts/decal.toml", ROOT / "examples/symptoms/decal_fights.toml"
WALL, SMALL = [(-0.9, -0.9), (0.9, -0.8), (0.1, 0.9)], [(-0.3, -0.4), (0.4, -0.3), (0.05, 0.3)]


def plane(corners, depth="0.7", tilt=(0, 0), api="vulkan", **keys):
    """A triangle in clip space whose window depth is `depth` + `tilt` · (x, y)."""
    a, b = map(Fraction, tilt)
    rows = [[x, y, Fraction(depth) + a * Fraction(x) + b * Fraction(y), 1] for x, y in corners]
    return pr.case_from_arrays(rows, None, (64, 48), api=api, **{"depth_buffer": "unorm24"} | keys)


def fight(*parts, **options):
    (found,) = pr.summary(joined(parts), **options).fights
    return found


@given(st.floats(-0.5, 1.5, width=32), st.sampled_from(list(CODES)))
def test_a_unorm_buffer_holds_the_nearest_code(depth, format):
    code = math.floor(min(max(Fraction(depth), 0), 1) * CODES[format] + Fraction(1, 2))
    for number in "float32", "exact":
        assert stored_depth(pr.number(number).of([depth]), format)[0] == code / CODES[format]


@pytest.mark.parametrize("api", ["d3d", "vulkan"])
@pytest.mark.parametrize(
    ("format", "bias", "added"),
    [
        ("unorm16", {"constant": -3}, Fraction(-3, 65535)),
        ("unorm24", {"constant": 5, "slope": 2}, Fraction(5, 2**24 - 1) + 2 * Fraction(1, 20) / 24),
        ("unorm24", {"slope": -2, "clamp": "-0.001"}, Fraction(-1, 1000)),
        ("unorm24", {"slope": -2, "clamp": "0.001"}, -2 * Fraction(1, 20) / 24),
        ("float32", {"constant": 4096}, Fraction(4096, 2**25)),  # the largest depth is from ¼ to ½
    ],
)
def test_bias_follows_the_specifications(api, format, bias, added):
    case = plane(WALL, "0.23", ("0.03", "0.05"), api, depth_buffer=format, bias=bias)
    drawing = pr.Drawing(case, "exact")
    wanted = drawing.values(32.5, 24.5)[0] + added
    nearest = round(wanted * CODES[format]) / CODES[format] if format in CODES else np.float32(float(wanted))
    assert drawing.stored(32.5, 24.5) == nearest
    assert drawing.truth.visibility.biases[0] == added


@pytest.mark.parametrize("test", ["less", "less-equal"])
@pytest.mark.parametrize("order", [[0, 1, 2, 3], [2, 3, 0, 1]])
def test_the_fight_is_that_of_a_plain_z_buffer(test, order):
    case = replace(pr.read_case(DECAL), depth_buffer=DepthBuffer("unorm24", test)).take(order)
    table, buffer = pr.measure(case), {}
    for row in table.itertuples():
        code, held = round(Fraction(row.value) * (2**24 - 1)), buffer.get((row.x, row.y), (2**24 - 1,))[0]
        if code < held or (code == held and test == "less-equal"):
            buffer[row.x, row.y] = code, row.visible
    wrong = {pixel for pixel, (_, visible) in buffer.items() if not visible}
    summary = pr.summary(case)
    assert set(map(tuple, summary.order.wrong_pixels)) == wrong != set()
    (found,) = summary.fights
    assert (found.pixels, found.contested, found.cause.stage) == (len(wrong), 1169, "buffer")
    assert "projection" in found.causes
    assert found.apart == pytest.approx(0.01 / math.cos(math.radians(40)), rel=0.02)


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("format", ["unorm16", "unorm24"])
def test_surfaces_that_cross_do_not_fight(format, samples):
    keys = {"depth_buffer": format, "samples": samples}
    case = joined([plane(WALL, tilt=("1e-3", "3e-4"), **keys), plane(SMALL, tilt=("-1e-3", 0), **keys)])
    assert pr.summary(case, subpixel_bits=4).verdict == "clean"


@pytest.mark.parametrize("seed", [0, 3, 7])
def test_ordinary_scenes_do_not_fight(seed):
    case = runpy.run_path(str(ROOT / "benchmarks/verdicts.py"))["ordinary"](seed, [(160, 120)])
    case = replace(case, depth_buffer=DepthBuffer(), components=()).with_depth()
    order = pr.summary(case, profile="vulkan").order
    assert order.contested > 0 == len(order.fights)


def test_each_sample_is_tested():
    parts = [plane(corners, tilt=("0.013", "0.021"), samples=4) for corners in (WALL, SMALL)]
    found = fight(*parts)
    triangle, other, x, y, _ = found.samples
    drawing = pr.Drawing(joined(parts))
    assert (drawing.stored(x, y, triangle) >= drawing.stored(x, y, other)).all()
    assert len(set(x % 1)) == 4 and found.pixels < len(x)


def test_each_cause_is_named():
    tilt = {"tilt": ("0.013", "0.021")}
    assert fight(plane(WALL), plane(SMALL), method="plane").causes == ["tie"]
    found = fight(plane(WALL, **tilt), plane(SMALL, **tilt))
    assert found.causes == ["coplanar", "transform"]
    assert found.budget["input"] == min(found.budget.values()) < sum(found.budget.values()) / 2
    assert fight(plane(WALL, **tilt), plane(SMALL, **tilt), subpixel_bits=4).causes == [
        "coplanar",
        "snapping",
    ]
    assert fight(plane(WALL, depth_buffer="unorm16"), plane(SMALL, "0.699999")).causes == ["buffer"]
    assert fight(plane(WALL, depth_buffer={"test": "greater"}), plane(SMALL, "0.5")).causes == ["direction"]
    assert fight(plane(WALL), plane(SMALL, "0.6999999", bias={"constant": 40})).causes == ["bias"]
    assert fight(plane(WALL), plane(SMALL, bias={"constant": 40})).causes == ["bias"]
    assert fight(plane(WALL, "-1", depth_buffer={"clamp": True}), plane(SMALL, "-2")).causes == ["clamp"]
    sky = fight(plane(WALL, "1"), method="plane")
    assert (sky.rival, sky.causes) == (None, ["tie"])


def test_the_transform_and_the_clipper_are_named():
    def floor(half, height, offset):
        corners = np.array([[-half, height, half], [half, height, half], [0.3, height, -half]])
        camera = {"eye": np.add([0.1, 1.7, 3], offset), "target": offset, "reversed_depth": True}
        keys = {"api": "d3d", "camera": camera, "depth_buffer": "float32"}
        return pr.case_from_arrays(corners + offset, None, (64, 48), **keys)

    def causes(pairs):
        return {
            cause for pair in pairs for found in pr.summary(joined(pair)).fights for cause in found.causes
        }

    places = ([far, 0, far] for far in (1e5, 3e5, 7e5))
    assert causes((floor(2, 0, at), floor(1.3, 1e-4, at)) for at in places) == {"transform"}
    huge = [(-30011, -20147), (50021, -31013), (1009, 70001)]  # float32 holds it exactly
    keys = {"tilt": ("1/16", "1/8"), "depth_buffer": {"clamp": True}}
    pairs = ((plane(huge, "1/2", **keys), plane(WALL, depth, **keys)) for depth in ("0.4999996", "0.5000004"))
    assert causes(pairs) == {"clipper"}


def test_a_bias_says_which_of_two_surfaces_in_one_plane_should_win():
    tilt = {"tilt": ("0.013", "0.021")}
    wall = plane(WALL, name="wall", **tilt)
    assert pr.summary(joined([plane(SMALL, bias={"constant": -16}, **tilt), wall])).verdict == "clean"
    found = fight(plane(SMALL, name="decal", bias={"constant": "-0.5"}, **tilt), wall)
    assert (found.front.name, found.rival.name) == ("decal", "wall")
    through = pr.summary(joined([wall, plane(SMALL, "0.7001", bias={"constant": -4000}, **tilt)]))
    assert through.verdict == "clean" and through.order.shown_through == through.order.contested > 0


def test_with_the_test_off_nothing_fights():
    case = joined([plane(SMALL, "0.1", depth_buffer={"test": "off"}), plane(WALL)])
    assert pr.summary(case).verdict == "clean"


@pytest.mark.parametrize("method", ["barycentric", "homogeneous", "unsplit"])
def test_a_clamp_draws_what_the_depth_planes_would_cut(method):
    clamped = pr.measure(plane(WALL, "0.5", (2, 0), depth_buffer={"clamp": True}), method=method)
    assert len(clamped) == len(pr.measure(plane(WALL))) > len(pr.measure(plane(WALL, "0.5", (2, 0))))
    assert set(clamped.status) == {"ok"} and clamped.truth.min() < 0 < 1 < clamped.truth.max()
    assert clamped.stored.to_numpy() == pytest.approx(clamped.truth.clip(0, 1).to_numpy(), abs=1e-6)


def test_parts_are_joined_by_their_vertices():
    strip = [[[i, i % 2, 0, 1], [i + 1, 1 - i % 2, 0, 1], [i + 2, i % 2, 0, 1]] for i in (4, 20, 0, 22, 6, 2)]
    assert connected_parts(pr.case_from_arrays(strip, None, (8, 8), depth=True)).tolist() == [
        0,
        1,
        0,
        1,
        0,
        0,
    ]


def test_the_commands_say_who_fights(precision_command, tmp_path):
    code, text, _ = precision_command(
        "measure", POSTER, "--fail-above", 0.1, "--html", tmp_path / "page.html"
    )
    assert code == 1 and "poster should win, but lost to wall" in text and "the depth buffer's step" in text
    assert "poster should win, but lost to wall" in (tmp_path / "page.html").read_text("utf-8")
    (found,) = json.loads(precision_command("measure", POSTER, "--json")[1])["attributes"][0]["order"][
        "fights"
    ]
    wall, poster = pr.explain(POSTER, (found["x"], found["y"]))
    assert poster.depth_test.should_win and poster.depth_test.stored >= wall.depth_test.stored
    explained = precision_command("explain", POSTER, "--pixel", f"{wall.x},{wall.y}")[1]
    assert (explained.count("A fight: poster"), explained.count("Cause:"), text.count("  cause ")) == (
        1,
        1,
        1,
    )
    assert poster.cause.text == wall.cause.text == found["cause"]["text"]
    assert poster.depth_test.fights[0].budget == found["budget"]
