from fractions import Fraction

import numpy as np
import pytest
from stored import stored

import precision as pr
from precision.studies import proven_bounds
from precision.study.tallies import rows_of

TABLES, FOUND = stored("proven_bounds")
ROWS = TABLES["rows"]


@pytest.mark.parametrize("method", ["barycentric", "difference", "plane", "homogeneous"])
def test_the_kernel_has_the_truth_of_its_scene_and_keeps_to_the_stored_limit(method):
    ground = proven_bounds.ground
    for sweep, at, case, y in (
        ("depth_ratio", 100, proven_bounds.receding(100), proven_bounds.TIP_ROW),
        ("w", 0.01, proven_bounds.flying(Fraction(1, 100)), proven_bounds.MIDDLE_ROW),
        ("below_px", 5, ground.horizon(), ground.HORIZON_Y + 5),
    ):
        inputs = proven_bounds.row_inputs(case, y, method)
        x = np.linspace(*inputs["x"], 200)
        table = pr.measure_kernel(pr.method_kernel(method, slivers="plain"), "float32", **inputs | {"x": x})
        truth = pr.Truth(case).field(len(case.components) - 1).exactly(np.zeros(200, int), x, np.full(200, y))
        assert table.truth.to_numpy() == pytest.approx(truth.astype(float), rel=1e-14)
        (limit,) = rows_of(ROWS, number="float32", method=method, sweep=sweep, at=at).limit
        assert (table.status == "ok").all() and 0 < abs(table.error).max() <= limit


def test_every_limit_is_above_what_was_found():
    assert (ROWS.found <= ROWS.limit).all()
    assert FOUND["triangle_found"] < FOUND["triangle_limit"] < 16 * FOUND["triangle_found"]
    assert FOUND["edge_found"] < FOUND["edge_limit"] < 16 * 2.0**-24  # half an ulp of 1 is 2⁻²⁴


def test_only_float16_lacks_a_limit():
    assert set(ROWS.number[ROWS.outcome != proven_bounds.PROVEN]) == {"float16"}
    # An edge function multiplies two distances of hundreds of pixels, which passes 65504.
    assert set(rows_of(ROWS, number="float16", method="barycentric").outcome) == {proven_bounds.NONE}


def test_a_limit_is_rounded_up_and_a_found_error_down():
    assert proven_bounds.figures(1.2301, 1.2299) == {"limit": 1.24, "found": 1.22, "outcome": "proven"}


def test_a_row_off_the_ground_is_refused():
    with pytest.raises(pr.InputError, match="no pixel"):
        proven_bounds.row_inputs(proven_bounds.ground.horizon(), Fraction(1000), "plane")
