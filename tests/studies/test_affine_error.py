import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from stored import stored

import precision as pr
from precision.studies import affine_error
from precision.studies.scenes.edges import Edges, Lens

TABLES, FOUND = stored("affine_error")


@settings(max_examples=25)
@given(
    near=st.floats(0.01, 100),
    ratio=st.floats(1.001, 1000),
    field=st.integers(10, 150),
    x=st.integers(-500, 500),
)
def test_any_edge_has_the_closed_form(near, ratio, field, x):
    lens, root = Lens(1024, 768, field), math.sqrt(ratio)
    ends = lens.rays(np.array([(x, -300), (17, 211)], object)) * [[Fraction(near)], [Fraction(near * ratio)]]
    worst = Edges(lens, [ends]).worst(["float64"]).iloc[0]
    # The search ends within 1/2500 of the peak, where the curvature is under 2(√k + 1).
    assert worst["error"] == pytest.approx((root - 1) / (root + 1), abs=(root + 1) / 2500**2)
    assert worst["at"] == pytest.approx(root / (root + 1), abs=1 / 1250)


def test_no_view_or_number_type_changes_the_error():
    views = TABLES["views"]
    assert views["length_px"].max() > 500 * views["length_px"].min()
    assert views["error"].to_numpy() == pytest.approx(0.519494, rel=1e-4)


def test_a_triangle_is_as_bad_as_its_worst_edge_and_no_worse():
    root = np.sqrt(TABLES["triangles"]["ratio"])
    assert (TABLES["triangles"]["error"] * (root + 1) / (root - 1)).between(0.95, 1 + 1e-9).all()


@pytest.mark.parametrize(("number", "ulp"), [("float32", 2**-23), ("float64", 2**-52), ("mp128", 2**-127)])
def test_controls_and_identities_leave_only_rounding(number, ulp):
    assert 0 < FOUND[f"control_{number}"] < 16 * ulp
    assert FOUND[f"form_gap_{number}"] < 4 * ulp
    assert FOUND[f"level_segment_{number}"] <= 1


def test_in_rationals_the_identities_are_exact():
    found = affine_error.identities("exact", Fraction(3), Fraction(7))
    assert found["form_gap"] == found["level_segment"] == found["level_pipeline"] == 0
    assert found["midpoint_depth_m"] == 2 * 3 * 7 / (3 + 7)


def test_an_overflow_is_not_dropped():
    worst = Edges(affine_error.LENS, [affine_error.edge(2, 20)]).worst(["q4.4"])
    assert worst["error"].isna().all()


def test_the_depths_are_parameters():
    views = affine_error.study(["float64"], near_depth=1, far_depth=9, ratios=[2])["views"]
    assert views["error"].to_numpy() == pytest.approx(0.5, rel=1e-5)
    with pytest.raises(pr.InputError, match="near_depth"):
        affine_error.study(near_depth=0)
