import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from stored import stored

import precision as pr
from precision.studies import pitfalls
from precision.studies.scenes.mistakes import PITFALLS, Scene

TABLES, FOUND = stored("pitfalls")


def linear_error(ratio):
    """The worst error of a linear mix where the ends' depths have this ratio."""
    return (math.sqrt(ratio) - 1) / (math.sqrt(ratio) + 1)


def ndc_z(w, near=0.5, far=100):
    return (far + near - 2 * far * near / w) / (far - near)


def wrong(**parameters):
    errors = pitfalls.study(numbers=["float64"], width=96, **parameters)["errors"]
    return errors[errors["version"] == "wrong"].set_index("pitfall")["worst_error"]


@pytest.mark.parametrize("name", ["w_after_divide", "areas_3d", "depth_twice"])
def test_a_missing_or_doubled_correction_has_the_closed_form(name):
    assert FOUND[name] == pytest.approx(linear_error(10), rel=1e-4)


def test_ndc_z_corrects_by_its_own_ratio_only():
    assert FOUND["ndc_z_for_w"] == pytest.approx(linear_error(10 * ndc_z(2) / ndc_z(20)), rel=1e-4)


def test_the_shortest_normal_is_the_mean():
    assert FOUND["short_normals"] == pytest.approx(1 - math.cos(math.radians(45)), rel=1e-3)


def test_depth_corrected_twice_in_metres():
    s = np.linspace(0, 1, 100_001)
    t = 2 * s / (20 * (1 - s) + 2 * s)
    gap = 1 / ((1 - s) / 2 + s / 20) - 1 / ((1 - t) / 2 + t / 20)
    assert FOUND["depth_twice_m"] == pytest.approx(gap.max(), rel=1e-3)


def test_only_wrong_versions_are_wrong_and_in_every_type():
    errors = TABLES["errors"]
    assert (
        len(errors) == 3 * 3 * len(PITFALLS) and (errors["pixels"] > 50).all() and not errors["faults"].any()
    )
    is_wrong = errors["version"] == "wrong"
    assert (errors["worst_error"][is_wrong] > 0.25).all()
    roundings = errors["worst_error"] * errors["number"].map(
        {"float32": 2.0**24, "float64": 2.0**53, "mp128": 2.0**128}
    )
    in_space = (errors["pitfall"] == "areas_3d") & (errors["version"] == "right")  # its cross products cancel
    assert (roundings[~is_wrong & ~in_space] < 16).all() and (roundings[in_space] < 256).all()


def test_flat_goes_wrong_only_when_taken_from_the_pieces_of_a_clipped_triangle():
    flat = TABLES["flat"]
    late = flat["clipped"] & (flat["flat_from"] == "piece")
    assert (flat["wrong_share"][~late] == 0).all() and (flat["values"][~late] == 1).all()
    # A fan starts at the one corner that survives, so only "first" with that corner first is right.
    assert flat[late & (flat["wrong_share"] == 0)][["provoking", "start"]].values.tolist() == [["first", 0]]
    assert flat["values"][late].max() > 1


@settings(max_examples=5)
@given(near=st.integers(2, 9), far=st.integers(10, 90))
def test_3d_areas_are_exactly_right_in_view_space_and_exactly_affine_after_projection(near, far):
    scene = Scene(64, *map(Fraction, (near, far, 1, 100, 45)))
    right, mistaken = PITFALLS["areas_3d"].versions(scene)
    assert (pitfalls.measured(right, pr.Truth(right.case), "exact")["error"] == 0).all()
    table = pitfalls.measured(mistaken, pr.Truth(right.case), "exact")
    affine = pr.measure(right.case, "exact", "affine", pixels=table[["x", "y"]].to_numpy())
    assert len(table) and table["error"].tolist() == affine["error"].tolist()


def test_the_parameters_move_the_results():
    found = wrong(far_depth=Fraction(8), near_plane=Fraction(1, 100), spread_deg=Fraction(20))
    assert found["w_after_divide"] == pytest.approx(1 / 3, rel=1e-3)
    assert found["ndc_z_for_w"] == pytest.approx(linear_error(4 * ndc_z(2, 0.01) / ndc_z(8, 0.01)), rel=1e-3)
    assert found["short_normals"] == pytest.approx(1 - math.cos(math.radians(20)), rel=1e-2)


def test_a_triangle_outside_the_depth_range_is_refused():
    with pytest.raises(pr.InputError, match="far_plane"):
        wrong(far_depth=Fraction(200))
