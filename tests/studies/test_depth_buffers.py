import numpy as np
from stored import stored

from precision.study.tallies import rows_of

TABLES, FOUND = stored("depth_buffers")
APART, BIASES = TABLES["separations"], TABLES["biases"]


def test_with_wide_arithmetic_one_step_of_the_buffer_is_enough_and_much_less_is_not():
    rows = rows_of(APART, number="float64")
    rows = rows[
        np.isfinite(rows.separation_m) & ((rows.format != "float32") | (rows.direction == "standard"))
    ]
    bits = np.where(rows.format == "unorm16", 16, 24)
    steps = rows.separation_m * rows.near_m / rows.distance_m**2 * 2.0**bits
    assert len(rows) > 30 and steps.between(0.7, 1.3).all()


def test_reversed_float32_holds_at_a_few_roundings_of_the_distance():
    assert 2**-24 < FOUND["reversed_share"] < 2**-21
    assert FOUND["reversed_float32_m"] < FOUND["standard_float32_m"] / 1000
    assert FOUND["faults"] == 0


def test_snapping_needs_the_depth_of_a_part_of_a_subpixel_in_any_type():
    # Depth changes by near · tilt / (distance · focal length) from one row to the next.
    units_per_subpixel = 0.1 * 3 / (10 * 540 * 3**0.5) / 16 * 2**24
    rows = rows_of(BIASES, format="unorm24", snapping="4 bits", slope=0)
    assert rows.constant.between(units_per_subpixel / 8, 2 * units_per_subpixel).all()
    assert FOUND["bias_with_slope"] < FOUND["bias_unsnapped"] < FOUND["bias_snapped"]
