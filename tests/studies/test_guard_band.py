import numpy as np
import pytest
from stored import stored

from precision.studies import guard_band
from precision.studies.scenes.sampled import sweep
from precision.study.tallies import rows_of

TABLES, FOUND = stored("guard_band")
ERRORS = TABLES["errors"]


@pytest.mark.parametrize("band", [1, 4, np.inf])
def test_a_visible_triangle_is_clipped_when_a_vertex_is_outside(band):
    members = guard_band.family(sweep(50, size_m=[0.25, 4, 64]), near=0.1, seed=1)
    x, y, z, w = np.moveaxis(members.case.positions.astype(float), -1, 0)
    outside = (z < -w) | ((band < np.inf) & (np.maximum(abs(x), abs(y)) > band * w))
    table = members.errors(number="float64", **guard_band.clipper(band))
    assert (table["status"] == "ok").all()
    assert 0 < outside.any(axis=1).mean() < 1
    np.testing.assert_array_equal(table["clipped"], outside.any(axis=1))


def test_a_wider_band_clips_fewer():
    assert rows_of(ERRORS, number="float32", method="plane")["clipped_percent"].is_monotonic_decreasing
    assert rows_of(ERRORS, method="homogeneous")["clipped_percent"].max() == 0


def test_a_wide_band_hurts_planes_through_their_anchor_and_spares_barycentric_weights():
    assert FOUND["plane_near_p99_px"] > 100 * FOUND["plane_tight_p99_px"]
    assert FOUND["best_anchor_p99_px"] < 2 * FOUND["plane_tight_p99_px"]
    assert FOUND["barycentric_near_p99_px"] == pytest.approx(FOUND["barycentric_tight_p99_px"], rel=0.2)


def test_the_controls():
    exact = rows_of(ERRORS, number="exact")
    assert exact["clipped_percent"].max() > 25
    assert exact["worst_texels"].max() == 0
    assert FOUND["whole"] > 1000
    assert FOUND["whole_changed"] == 0
