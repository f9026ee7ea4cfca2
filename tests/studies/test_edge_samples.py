import math

import numpy as np
import pytest
from stored import stored

from precision.study.tallies import rows_of

TABLES, FOUND = stored("edge_samples")


@pytest.mark.parametrize(("count", "farthest"), [(2, (4, 4)), (4, (2, 6)), (8, (7, 7)), (16, (7, 8))])
def test_the_overshoot_is_the_farthest_sample_over_the_thickness(count, farthest):
    rows = rows_of(TABLES["overshoot"], number="float64", msaa=count)
    centre, reach = rows_of(rows, evaluated="centre"), math.hypot(*farthest) / 16
    assert 0.85 * reach < (centre.worst_overshoot * centre.thickness_px).max() <= reach
    assert not rows_of(rows, evaluated="centroid").worst_overshoot.any()


def test_centroid_moves_no_level_by_more_than_its_samples_allow():
    longest = math.hypot(1 + 12 / 16, 12 / 16)  # between any two of four samples, a pixel apart
    assert 0.5 < FOUND["centroid_shift"] <= math.log2(longest)


def test_a_quad_under_the_horizon_has_its_closed_form():
    rows = TABLES["horizon"]
    rows = rows[rows.below_px < 8]  # where the step down the picture is far longer than that across it
    # The distance is c / d at d pixels below the horizon, so the quad gives c / (d · d') for c / d².
    forms = [np.log2(rows.below_px / abs(rows.below_px + step)) for step in (1, -1)]
    assert np.min(abs(np.array(forms) - rows.by_quad.to_numpy()), axis=0).max() < 1e-5
    assert FOUND["wrong_rows"] == math.ceil(1 / (1 - 2**-0.25))


def test_rounding_follows_the_type():
    worst = TABLES["horizon"].by_rounding.abs().groupby(TABLES["horizon"].number).max()
    assert worst["mp256"] < 1e-70 < worst["float64"] < 1e-12 < worst["float32"] < 1e-4
    assert FOUND["faults"] == 0
