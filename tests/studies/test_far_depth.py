from fractions import Fraction

import numpy as np
import pytest
from stored import stored

from precision.studies import far_depth
from precision.studies.scenes.sampled import sweep
from precision.study.tallies import rows_of

TABLES, FOUND = stored("far_depth")
ERRORS = TABLES["errors"]


def shares(convention, near=Fraction(1, 10)):
    members = far_depth.family(sweep(40, surface=["wall"], distance_m=[1000]), convention, near, seed=1)
    return far_depth.with_share(members.errors(), convention)


def test_attributes_follow_depth_on_floors_only():
    for name in ("floor_attribute", "floor_depth", "floor_reversed", "wall_depth", "wall_reversed_gl"):
        assert FOUND[f"{name}_exponent"] == pytest.approx(1, abs=0.1)
    for name in ("wall_attribute", "wall_reversed"):
        assert FOUND[f"{name}_exponent"] == pytest.approx(0, abs=0.05)


def test_no_convention_changes_an_attribute():
    assert FOUND["attribute_samples"] > 10_000
    assert FOUND["attribute_changed"] == FOUND["faults"] == 0


def test_exact_arithmetic_makes_no_error():
    assert rows_of(ERRORS, number="exact")["worst_share"].max() == 0


def test_depth_error_is_a_few_float_spacings_below_one():
    rows = rows_of(ERRORS, number="float32", quantity="depth", convention="0 to 1")
    spacings = rows["worst_share"] / (2.0**-24 * rows["distance_m"] / 0.1)
    assert spacings.between(0.5, 4).all()


@pytest.mark.parametrize("convention", far_depth.CONVENTIONS)
def test_the_share_is_the_error_in_the_distance_that_depth_stands_for(convention):
    depth = rows_of(shares(convention), quantity="depth")
    drawn, true = (0.1 / (depth[c] if convention[:2] == "1 " else 1 - depth[c]) for c in ("value", "truth"))
    assert true.between(500, 1000).all()
    np.testing.assert_allclose(depth["share"], drawn / true - 1, rtol=0.01, atol=1e-11)


def test_the_near_plane_moves_depth_and_leaves_attributes():
    before, after = shares("0 to 1"), shares("0 to 1", near=Fraction(10))
    attribute = before["quantity"] == "attribute"
    assert before["share"][attribute].equals(after["share"][attribute])
    assert after["share"][~attribute].abs().median() < before["share"][~attribute].abs().median() / 30
