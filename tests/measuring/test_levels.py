"""The mip level, against quads that are differenced in rationals."""

import math
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import pytest
from hypothesis import given, strategies as st

import precision as pr
from precision.measuring.budget import BUDGET_COLUMNS
from precision.measuring.levels import level, level_error
from precision.scene.read import read_case
from precision.scene.uses import with_qualifiers

EXAMPLES = Path(__file__).parents[2] / "examples"
WIDTH, HEIGHT, SIZE = 14, 11, 256
CLIP = np.float32([[-0.9, -0.8, 0.5, 1], [1.7, -0.9, 0.5, 2], [0.2, 2.6, 0.5, 3]])
UV = np.float32([[4, 4], [5, 4.2], [4.3, 5]])


def slanted(api, **more):
    return pr.case_from_arrays(CLIP, {"uv": UV}, (WIDTH, HEIGHT), api=api, texture_size={"uv": SIZE}, **more)


def true_uv(x, y, api):
    """By Cramer's rule on the clip x, y and w."""
    point = [2 * x / WIDTH - 1, (2 * y / HEIGHT - 1) * (1 if api == "vulkan" else -1), 1]
    a, b, c = ([Fraction(float(v)) for v in row[[0, 1, 3]]] for row in CLIP)
    shares = [sum(np.cross(np.array(p), np.array(q)) * point) for p, q in ((b, c), (c, a), (a, b))]
    return [
        sum(s * Fraction(float(v)) for s, v in zip(shares, axis, strict=True)) / sum(shares) for axis in UV.T
    ]


def level_of(value, x, y, api, kind):
    """OpenGL's quads start at the bottom row."""
    step = -1 if api == "gl" else 1
    left, first = x - x % 2, y + (HEIGHT - 1 - y) % 2 if api == "gl" else y - y % 2
    column, row = (left, first) if kind == "coarse" else (x, y)
    pairs = ((left, row), (left + 1, row)), ((column, first), (column, first + step))
    ends = ([value(px + Fraction(1, 2), py + Fraction(1, 2), api) for px, py in pair] for pair in pairs)
    square = max(sum((SIZE * (q - p)) ** 2 for p, q in zip(*pair, strict=True)) for pair in ends)
    return math.log2(square) / 2


@pytest.mark.parametrize("kind", ["coarse", "fine"])
@pytest.mark.parametrize("api", ["gl", "d3d", "vulkan"])
def test_each_level_is_that_of_its_quad(api, kind):
    def rounded(*at):
        return [Fraction(float(np.float16(float(v)))) for v in true_uv(*at)]

    table = pr.measure(slanted(api), "float64", varying="float16", derivatives=kind, levels=True)
    assert len(table) > 80
    for row in table.query("attribute == 'uv.y'").itertuples():
        assert row.level_truth == pytest.approx(level_of(true_uv, row.x, row.y, api, kind), abs=1e-12)
        assert row.level_value == pytest.approx(level_of(rounded, row.x, row.y, api, kind), abs=1e-12)


def test_a_level_is_the_same_alone_as_in_a_frame():
    case = with_qualifiers(slanted("gl", samples=4), {"uv": "centroid"})
    whole = pr.measure(case, levels=True)
    pixels = [(x, y) for x, y in zip(whole.x, whole.y, strict=True) if x % 2 and y % 2]
    some = pr.measure(case, levels=True, pixels=pixels)
    assert some.equals(whole.query("x % 2 == 1 and y % 2 == 1").reset_index(drop=True))
    centred = pr.measure(slanted("gl", samples=4), levels=True)
    assert np.allclose(whole.level_truth - whole.level_centroid, centred.level_truth, rtol=0, atol=1e-12)
    assert abs(whole.level_centroid).max() > 0.25 and (whole.level_centroid == 0).any()


def test_sample_shading_keeps_a_quad_one_pixel_wide():
    table = pr.measure(
        with_qualifiers(slanted("d3d", samples=4), {"uv": "sample"}), levels=True, derivatives="fine"
    )
    for row in table[::7].itertuples():
        dx, dy = Fraction(row.at_x - row.x - 0.5), Fraction(row.at_y - row.y - 0.5)
        expected = level_of(
            lambda x, y, api, dx=dx, dy=dy: true_uv(x + dx, y + dy, api), row.x, row.y, "d3d", "fine"
        )
        assert row.level_truth == pytest.approx(expected, abs=1e-12)


@given(st.floats(2.0**-100, 2.0**100), st.floats(-1, 8).filter(lambda t: t == 0 or abs(t) > 1e-100))
def test_levels_keep_their_digits(length, change):
    true, error = np.array([[[length], [0]]]), np.array([[[length * change], [0]]])
    with mpmath.workprec(500), np.errstate(all="ignore"):
        assert level(true)[0] == pytest.approx(float(mpmath.log(length, 2)), rel=1e-14, abs=1e-15)
        expected = mpmath.log(1 + mpmath.mpf(error[0, 0, 0]) / length, 2)
        assert level_error(true, error)[0] == pytest.approx(float(expected), rel=1e-14, abs=0)


def test_a_float16_varying_puts_the_level_out():
    case = read_case(EXAMPLES / "symptoms/tiles_coarsen.toml")
    assert pr.summary(case).shows == []
    summary, table = pr.summary(case, varying="float16"), pr.measure(case, varying="float16", levels=True)
    (found,) = (a.level for a in summary.attributes if "level" in a.shows)
    rows = table.query("visible and attribute == 'u'")
    drawn, true = (rows[name].clip(0, math.log2(found.size)) for name in ("level_value", "level_truth"))
    assert found.wrong == (abs(drawn - true) > 0.25).sum() > len(rows) / 20
    assert max(found.budget, key=lambda cause: abs(found.budget[cause])) == "output"
    assert pr.advise(case, varying="float16", cures="varying").best.verdict == "cures"


def test_a_sound_level_is_spot_checked_and_its_horizon_counted_in_full():
    matrix = [[1, 0, 0, 0], [0, 1, Fraction(37, 256) - 1, -1], [0, 0, -1, Fraction(-1, 5)], [0, 0, -1, 0]]
    wedge = np.array([[0, 0, -1, 1], [-2, 0, -1, 0], [2, 0, -1, 0]])
    case = pr.case_from_arrays(wedge, {"uv": wedge[:, [0, 2]]}, (128, 128), camera=matrix)
    (found,) = (a.level for a in pr.summary(case, "float64").attributes if a.level)
    rows = pr.measure(case, "float64", levels=True).query("attribute == 'uv.x' and status == 'ok'")
    assert 20 * found.checked < found.pixels == len(rows)
    assert found.horizon == rows.past_horizon.sum() > 0
    assert 0 < found.error.worst <= abs(rows.level_error).max()


def test_the_budget_of_a_level_adds_up_and_is_explained():
    case, options = slanted("gl"), {"subpixel_bits": 4, "varying": "float16", "storage": "float16"}
    table = pr.measure(case, levels=True, budget=True, **options).query("status == 'ok'")
    parts = table[[f"level_{name}" for name in BUDGET_COLUMNS]]
    assert np.allclose(parts.sum(axis=1), table.level_error, rtol=0, atol=1e-12)
    assert abs(parts.level_error_snapping).max() > 100 * abs(parts.level_error_arithmetic).max() > 0
    row = table.iloc[40]
    (e,) = pr.explain(case, (int(row.x), int(row.y)), attribute="uv.y", **options)
    assert (e.mip.level, list(e.mip.budget.values())) == (row.level_value, parts.iloc[40].tolist())


@pytest.mark.parametrize(("horizon", "row"), [("8.25", None), ("8.5", 9), ("9.25", 9), ("9.75", None)])
def test_helpers_past_the_horizon(horizon, row):
    matrix = [[1, 0, 0, 0], [0, 1, Fraction(horizon) / 8 - 1, -1], [0, 0, -1, Fraction(-1, 5)], [0, 0, -1, 0]]
    wedge = np.array([[0, 0, -1, 1], [-2, 0, -1, 0], [2, 0, -1, 0]])
    case = pr.case_from_arrays(wedge, {"uv": wedge[:, [0, 2]]}, (16, 16), camera=matrix)
    table = pr.measure(case, "float64", "homogeneous", levels=True).query("y > 8")
    assert set(table.y[table.past_horizon]) == ({row} if row else set())
    if horizon == "9.25":
        summary = pr.summary(case)
        assert [a.level.horizon for a in summary.attributes if a.level] == [16]
        assert summary.verdict == "clean"


def test_only_a_texture_coordinate_has_a_level():
    case = slanted("gl")
    case = replace(
        case, components=(*case.components, replace(case.components[0], name="fog", texture_size=None))
    )
    assert pr.measure(case, levels=True).groupby("attribute").level_value.count().gt(0).to_dict() == {
        "uv.x": True,
        "uv.y": True,
        "fog": False,
    }
