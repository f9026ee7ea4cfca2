import math
from fractions import Fraction

import numpy as np
import pytest
from stored import stored

import precision as pr
from precision.studies import horizon_rows
from precision.studies.scenes import ground
from precision.studies.scenes.ground_views import picture

TABLES, FOUND = stored("horizon_rows")
FOCAL, PITCH = 345 / math.tan(math.radians(25)), math.atan(0.147)


def metres_ahead(below, eye=1.62):
    """Where the ray through a row meets the ground."""
    return eye / np.tan(PITCH + np.arctan(below / FOCAL - 0.147))


def test_the_truth_is_where_each_ray_meets_the_ground():
    rows = TABLES["rows"]
    assert rows["truth"].to_numpy() == pytest.approx(
        metres_ahead(rows["below_px"].to_numpy()) - 5.755, rel=1e-11
    )


def test_exact_arithmetic_leaves_no_error_but_the_stand_ins():
    rows = TABLES["rows"].query("number == 'exact' and status == 'ok'")
    assert ((rows["error"] != 0) == (rows["corners"] == "stand-ins")).all()
    assert FOUND["slide_exact"] == FOUND["faults"] == 0


def test_the_last_row_is_as_good_as_expected():
    assert 0 < FOUND["last_row_float32"] < 1e-4
    assert 0 < FOUND["last_row_float64"] < 1e-11


def test_the_causes_add_up_to_the_measured_error():
    for number, parts in TABLES["causes"].groupby("number"):
        row = TABLES["rows"].query("number == @number and below_px == 0.5").iloc[0]
        centre = parts.query("x == 345")[["vertices", "sample", "arithmetic"]].iloc[0]
        assert centre.sum() == pytest.approx(row["relative_error"], rel=1e-9, abs=0), number


@pytest.mark.parametrize("km", [1, 10, 100])
def test_a_gap_ends_at_the_far_edge_and_its_rows_are_missed(km):
    far_edge = 5.755 + 1000 * km / (math.cos(math.radians(26.28)) + math.sin(math.radians(26.28)))
    assert metres_ahead(FOUND[f"gap_{km}km"]) == pytest.approx(far_edge, rel=1e-3)
    rows = TABLES["rows"].query(f"corners == 'vertices at {km} km'")
    assert ((rows["status"] == "missed") == (rows["below_px"] < FOUND[f"gap_{km}km"])).all()


def test_the_picture_is_the_ray_traced_ground():
    drawn = picture(ground.clipped(), 1)
    below = drawn["y"].to_numpy() + 0.5 - (200 - 0.147 * FOCAL)
    ahead = metres_ahead(below)
    across = (drawn["x"].to_numpy() + 0.5 - 345) / FOCAL * (ahead * math.cos(PITCH) + 1.62 * math.sin(PITCH))
    dark = (np.floor(ahead - 5.755) + np.floor(across)) % 2
    assert len(drawn) == 690 * 309
    assert (drawn["dark_percent"] != 100 * dark).mean() < 1e-3  # rounding, in the last rows


@pytest.mark.parametrize("api", ["d3d", "vulkan"])
def test_every_api_sees_the_same_ground(api):
    gl, other = (
        pr.measure_points(ground.clipped(api=a), *ground.column([9]), number="exact") for a in ("gl", api)
    )
    assert gl.equals(other)


def test_the_eye_height_moves_the_results():
    rows = horizon_rows.study(["float64"], Fraction(2), [1], row_points=1, samples=1)["rows"]
    assert rows["truth"].to_numpy() == pytest.approx(metres_ahead(rows["below_px"].to_numpy(), 2) - 5.755)
