"""Multisampling, against edge functions in rationals."""

import math
import runpy
from dataclasses import replace
from fractions import Fraction
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import precision as pr
from precision.devices.families import at_pixels
from precision.measuring.budget import BUDGET_COLUMNS
from precision.pipeline.samples import STANDARD
from precision.scene.arrays import joined
from precision.scene.read import read_case
from precision.scene.uses import with_qualifiers

ROOT = Path(__file__).parents[2]
SLIVER, SIDE = ROOT / "examples/thin_sliver.toml", 8
SAMPLINGS = {"centroid": "centroid"}


def flat(corners, samples, attributes, **more):
    clip = [[Fraction(x) * 2 / SIDE - 1, Fraction(y) * 2 / SIDE - 1, 0.5, 1] for x, y in corners]
    return pr.case_from_arrays(clip, attributes, (SIDE, SIDE), api="vulkan", samples=samples, **more)


def positions(x, y, count):
    return [(x + Fraction(8 + dx, 16), y + Fraction(8 + dy, 16)) for dx, dy in STANDARD[count]]


def is_inside(corners, x, y):
    """The top-left rule: move the point right by a hair, and down by far less."""
    x, y = x + Fraction(1, 10**9), y + Fraction(1, 10**18)
    edges = zip(corners, [*corners[1:], corners[0]], strict=True)
    sides = [(qx - px) * (y - py) - (qy - py) * (x - px) for (px, py), (qx, qy) in edges]
    return all(side > 0 for side in sides) or all(side < 0 for side in sides)


on_grid = st.one_of(st.integers(0, SIDE), st.integers(0, 16 * SIDE).map(lambda n: Fraction(n, 16)))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    corners=st.lists(st.tuples(on_grid, on_grid), min_size=3, max_size=3),
    count=st.sampled_from([2, 4, 8, 16]),
)
def test_coverage_and_centroid_are_exact(corners, count):
    xs = [x for x, _ in corners]  # so a value is the x at which it is evaluated
    table = pr.measure(flat(corners, count, {"centre": xs, "centroid": xs}, qualifiers=SAMPLINGS), "float64")
    expected = {}
    for x, y in product(range(SIDE), repeat=2):
        inside = [(n, at) for n, at in enumerate(positions(x, y, count)) if is_inside(corners, *at)]
        if inside:
            mask, centre = sum(1 << n for n, _ in inside), (x + 0.5, y + 0.5)
            expected[x, y, "centre"] = mask, mask, *centre
            expected[x, y, "centroid"] = mask, mask, *(centre if len(inside) == count else inside[0][1])
    rows = table.itertuples()
    assert {(r.x, r.y, r.attribute): (r.coverage, r.true_coverage, r.at_x, r.at_y) for r in rows} == expected
    assert (table.truth == table.at_x).all()
    assert np.allclose(table.value, table.at_x, rtol=0, atol=1e-9)
    beyond = table.at_x - table.at_x.clip(float(min(xs)), float(max(xs)))
    assert np.allclose(table.overshoot, beyond, rtol=0, atol=1e-9)


def test_sample_shading_has_a_row_for_each_covered_sample():
    corners = [(1, 1), (Fraction(27, 4), 2), (3, Fraction(13, 2))]
    case = flat(corners, 8, {"u": [y for _, y in corners]}, qualifiers={"u": "sample"})
    table = pr.measure(case)
    places = (enumerate(positions(x, y, 8)) for y, x in product(range(SIDE), repeat=2))
    expected = [(1 << n, *at) for pixel in places for n, at in pixel if is_inside(corners, *at)]
    assert list(zip(table.coverage, table.at_x, table.at_y, strict=True)) == expected
    assert (table.truth == table.at_y).all() and not table.overshoot.any()
    at_edge = table.query("x == 1 and y == 1")
    assert [e.value for e in pr.explain(case, (1, 1))] == at_edge.value.tolist()


@pytest.mark.parametrize("number", ["float32", "float64", "mp128"])
def test_a_sliver_overshoots_and_centroid_cures_it(number):
    table, (found,) = pr.measure(SLIVER, number), pr.summary(SLIVER, number).attributes
    assert (len(table), set(table.truth), set(table.coverage)) == (73, {0.6015625}, {4})
    assert (found.shows, found.cause.stage, found.overshoot.pixels) == (["overshoot"], "extrapolation", 73)
    assert found.overshoot.texels == pytest.approx(6.5, abs=0.001)
    cured = pr.summary(with_qualifiers(read_case(SLIVER), {"v": "centroid"}), number)
    assert (cured.verdict, cured.attributes[0].overshoot) == ("clean", None)


@pytest.mark.parametrize(("rise", "verdict"), [(0.01, "clean"), (0.1, "shows")])
def test_a_colour_that_strays_by_one_step_of_8_bits_does_not_show(rise, verdict):
    corners = read_case(SLIVER).positions
    case = pr.case_from_arrays(corners, {"color": [0.5, 0.5, 0.5 + rise]}, (256, 256), samples=4)
    assert pr.summary(case).verdict == verdict


def test_a_sliver_shows_in_front_of_a_surface_that_has_every_value():
    sliver = read_case(SLIVER)
    corners = [[-1, -1, 0.5, 1], [3, -1, 0.5, 1], [-1, 3, 0.5, 1]]
    wall = pr.case_from_arrays(corners, {"v": [0, 2, 0]}, (256, 256), samples=4, texture_size={"v": 64})
    assert pr.summary(joined([wall, sliver])).attributes[0].faults == {"overshoot": 73}


def test_a_surface_is_seen_at_some_samples_of_a_pixel():
    def wall(right, z):
        corners = [[right, -40], [right, 40], [-80, 0]]
        return np.c_[at_pixels(np.array([corners]), (SIDE, SIDE))[0, :, :2], [z] * 3, [1] * 3]

    for right, seen_from in (4.75, 4), (4.9, 5):  # the last sample of pixel 4 is at 4.875
        case = pr.case_from_arrays([wall(right, 0), wall(20, 0.5)], {"u": [0, 1, 0]}, (SIDE, SIDE), samples=4)
        assert pr.measure(case).query("triangle == 1 and visible").x.min() == seen_from


def test_a_pixel_that_pieces_share_has_the_one_with_most_samples():
    case = flat([(-3, 1), (11, 2), (4, 12)], 16, {"u": [0, 1, 0]})
    fragments = next(pr.Drawing(case).tiles()).fragments
    drawn = [[piece for piece in pixel if piece >= 0] for pixel in fragments.samples.piece.T.tolist()]
    assert any(len(set(pieces)) > 1 for pieces in drawn)
    assert fragments.piece.tolist() == [max(pieces, key=pieces.count) for pieces in drawn]


def test_a_crack_is_found_at_a_sample():
    case = replace(read_case(ROOT / "examples/verdicts/t_junction.toml"), samples=4)
    assert "holes" in pr.summary(case, subpixel_bits=4).shows


def test_a_centre_on_the_horizon_is_put_down_to_extrapolation():
    matrix = [[1, 0, 0, 0], [0, 1, 0, -1], [0, 0, -1, Fraction(-1, 5)], [0, 0, -1, 0]]
    wedge = [[0, 0, -1, 1], [-2, 0, -1, 0], [2, 0, -1, 0]]
    case = pr.case_from_arrays(wedge, {"ahead": [1, 1, 1]}, (16, 17), camera=matrix, samples=4)
    (found,) = pr.summary(case, "float64", "homogeneous").attributes
    assert (found.faults, found.cause.stage) == ({"nonfinite": 16}, "extrapolation")
    assert (
        pr.summary(with_qualifiers(case, {"ahead": "centroid"}), "float64", "homogeneous").verdict == "clean"
    )


@pytest.mark.parametrize("options", [{}, {"profile": "llvmpipe"}, {"profile": "swiftshader"}])
def test_the_budget_and_explain_follow_the_centroid(options):
    case = replace(read_case(ROOT / "examples/triangle.toml", viewport=(24, 16)), samples=4)
    case = with_qualifiers(case, {c.name: "centroid" for c in case.components})
    table = pr.measure(case, budget=True, **options).query("status == 'ok'")
    assert np.allclose(table[list(BUDGET_COLUMNS)].sum(axis=1), table.error, rtol=1e-6, atol=1e-15)
    row = table.query("coverage == 8").iloc[0]
    (e,) = pr.explain(
        case, (int(row.x), int(row.y)), attribute=row.attribute, triangle=int(row.triangle), **options
    )
    assert (e.value, e.sampled.drawn, e.sampled.x, e.sampled.y) == (row.value, [3], row.at_x, row.at_y)
    assert abs(e.remainder) < abs(e.shares) / 10 + 1e-12


@pytest.mark.parametrize(
    ("seed", "count", "profile"), [(0, 4, None), (1, 2, "d3d11"), (2, 8, "vulkan"), (19, 16, None)]
)
def test_an_ordinary_multisampled_scene_is_clean(seed, count, profile):
    case = runpy.run_path(ROOT / "benchmarks/verdicts.py")["ordinary"](seed, viewports=[(160, 120)])
    assert pr.summary(replace(case, samples=count), profile=profile).shows == []


def test_advice_is_centroid():
    best = pr.advise(SLIVER, cures=["centroid", "flat", "varying"]).best
    assert (best.kinds, best.verdict) == (["centroid"], "cures")
    assert "centroid out float v;" in best.code[0]
    # The sample is 1/8 px below the centre, and the helper pixel of its quad is a row above that.
    assert best.left.centroid_level == pytest.approx(math.log2(9 / 8), abs=0.01)


def test_a_search_finds_a_larger_overshoot():
    found = pr.worst(SLIVER, shift=[0, 0.5], trials=30, frames=2)
    given, worst = (summary.attributes[0].overshoot.texels for summary in (found.given, found.summary))
    assert 3 * given < worst <= 64 * 0.25 * 0.375 / 0.128  # the farthest sample, over the thickness


def test_a_dump_cannot_be_multisampled():
    with pytest.raises(pr.InputError, match="4 samples; use --samples 1"):
        pr.measure(SLIVER, values={"v": np.zeros((256, 256))})
