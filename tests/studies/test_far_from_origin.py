import numpy as np
from stored import stored

from precision.studies import far_from_origin
from precision.study.tallies import rows_of

TABLES, FOUND = stored("far_from_origin")
LIMITS = TABLES["limits"].set_index(["number", "way"]).holds_to_m


def test_the_two_scenes_are_one_picture_at_the_stated_distance():
    with_model, in_world = far_from_origin.scenes(10**6, 0.3, 0.8)
    assert (with_model.world_positions() == in_world.positions).all()
    assert (with_model.objects[0].model[:3, 3] ** 2).sum() == 10**12


def test_the_limits_are_where_one_rounding_of_the_distance_is_a_tenth_of_a_pixel():
    metres_per_px = 2 / (540 * 3**0.5)  # at the nearest road
    for number, bits in ("float32", 24), ("float64", 53):
        estimate = 0.1 * metres_per_px * 2**bits
        for way in "world", "chain", "premultiplied":
            assert estimate / 5 < LIMITS[number, way] < estimate


def test_the_cures_are_limited_only_by_the_wide_type():
    assert 1 / 5 < LIMITS["float32", "premultiplied64"] / LIMITS["float64", "premultiplied"] < 5
    assert np.isinf(LIMITS[:, "camera-relative"]).all()
    assert rows_of(TABLES["slides"], number="mp256", way="chain").worst_slide_px.max() < 1e-50
    assert FOUND["faults"] == 0
