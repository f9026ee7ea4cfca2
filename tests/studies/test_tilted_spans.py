import math

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from stored import stored

import precision as pr
from precision.studies.scenes.banked import BankedFloor
from precision.studies.scenes.edges import Lens
from precision.studies.scenes.planes import heading
from precision.studies.scenes.walks import Walk

TABLES, FOUND = stored("tilted_spans")


SMALL, EVERY = Lens(96, 64), slice(None)


def test_the_staircase_beats_the_row_walk():
    assert FOUND["row_on_banked_floor"] == pytest.approx(13.263, rel=1e-3)
    assert FOUND["snapped_worst_px_20deg"] < 0.5 < FOUND["pixel_ends_worst_px_20deg"]


def test_the_error_is_the_height_of_the_stairs_at_every_bank():
    for row in TABLES["by_bank"].query("walk == 'staircase'").itertuples():
        turn, steps = (row.bank_deg, 690) if row.bank_deg <= 45 else (90 - row.bank_deg, 400)
        line = (np.arange(steps) - steps // 2) * math.tan(math.radians(turn))
        assert row.worst_px == pytest.approx(abs(line - line.round()).max(), abs=3e-3)
    assert not TABLES["by_bank"]["nonfinite"].any()


def test_in_texels_it_is_half_of_what_a_pixel_spans():
    # One row spans Z²·cos(bank)/(fH) in depth, and up to 1.2 times that along the floor at the frame's side.
    for row in TABLES["by_depth"].query("walk == 'staircase' and bank_deg == 20").itertuples():
        half_row = 64 * row.depth_m**2 * math.cos(math.radians(20)) / (597.56 * 1.5) / 2
        assert 0.95 < row.worst_texels / half_row < 1.2


def test_with_nothing_to_snap_only_rounding_is_left():
    assert FOUND["control_float32"] < 1e-3
    assert FOUND["control_float64"] < 1e-11
    assert FOUND["control_mp128"] < 1e-33
    assert FOUND["pixels_not_once"] == 0


@given(
    degrees=st.floats(-180, 180), width=st.integers(1, 20), height=st.integers(1, 20), seed=st.integers(0, 99)
)
def test_any_shape_is_drawn_exactly_once_in_any_direction(degrees, width, height, seed):
    covered = np.random.default_rng(seed).random((height, width)) < 0.7
    walk, drawn = Walk.over(covered, heading(degrees)), []
    for line, first, stop in zip(walk.line, walk.first, walk.stop, strict=True):
        drawn += [walk.on_screen(i, line + walk.stairs[i]) for i in range(first, stop)]
    assert sorted(drawn) == sorted(zip(*np.nonzero(covered.T), strict=True))


@settings(max_examples=12)
@given(bank=st.floats(-180, 180), eye=st.floats(1, 3))
def test_each_pixel_is_out_by_its_own_stair(bank, eye):
    floor = BankedFloor(SMALL, eye, bank, 20)
    stair = abs(floor.walk.stairs - floor.walk.ideal)[floor.step]
    assert floor.by_staircase("float64", EVERY)["px"].to_numpy() == pytest.approx(stair, abs=1e-9)


def test_coverage_and_texel_errors_are_those_of_the_error_table():
    floor = BankedFloor(SMALL, 1.5, 20, 20, texels_per_m=10)
    table = pr.measure(floor.case, "float64", "spans16", planes=())
    expected = 10 * np.sqrt((table["error"] ** 2).groupby([table["y"], table["x"]]).sum())
    found = floor.by_rows("float64", EVERY, "spans16").set_index(["y", "x"])["texels"].sort_index()
    assert list(found.index) == list(expected.index)
    assert found.to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-9)


def test_the_counts_are_those_of_the_formulas():
    three_planes = 3 * 4
    costs = TABLES["costs"].groupby("walk")[["per_span", "per_pixel"]].max()
    assert list(costs.loc["a divide per pixel"]) == [three_planes, 1 + 2 + 3 + 1]  # and the address
    assert list(costs.loc["staircase"]) == [three_planes + 1 + 4, 2 + 2]
    assert FOUND["banks_where_divide_is_cheaper"] == 0


@pytest.mark.parametrize(("far_limit", "cause"), [(1000, "horizon"), (0.5, "no floor")])
def test_a_floor_that_cannot_be_walked_is_refused(far_limit, cause):
    with pytest.raises(pr.InputError, match=cause):
        BankedFloor(SMALL, 1.5, 20, far_limit)


def test_the_error_on_screen_is_that_of_projecting_the_drawn_texel():
    rows = BankedFloor(SMALL, 1.5, 20, 20).by_rows("float64", EVERY, "spans16")
    drawn = (rows.u + 1.5j) * np.exp(1j * math.radians(20)) / rows.v * 48 * math.sqrt(3) + (48 + 32j)
    assert rows.px.max() > 1
    assert list(rows.px) == pytest.approx(list(abs(drawn - (rows.x + 0.5) - 1j * (rows.y + 0.5))), abs=1e-9)
