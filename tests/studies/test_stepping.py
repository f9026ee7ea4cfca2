import numpy as np
import pytest
from stored import stored

import precision as pr
from precision.studies.scenes.half_squares import COLUMNS, ROWS, half_squares
from precision.studies.scenes.sampled import sweep
from precision.study.tallies import rows_of

TABLES, FOUND = stored("stepping")
ERRORS = TABLES["errors"]


@pytest.mark.parametrize(
    ("method", "span", "position"),
    [("barycentric", 0, 0), ("plane", 0, 0), ("origin", 0, 1), ("incremental", 1, 0)],
)
def test_what_each_method_depends_on(method, span, position):
    for name, exponent in ("span", span), ("position", position), ("offset", 1):
        assert FOUND[f"{method}_{name}_exponent"] == pytest.approx(exponent, abs=0.1)


def test_exact_arithmetic_makes_no_error_and_no_sample_is_lost():
    assert rows_of(ERRORS, number="exact")["worst_texels"].max() == FOUND["faults"] == 0
    assert (rows_of(ERRORS, number="float32")["samples"] == 200 * ROWS * COLUMNS).all()


def test_no_method_beats_the_spacing_of_its_result():
    rows = rows_of(ERRORS, number="float32", sweep="offset")
    assert (rows["worst_texels"] >= 0.99 * 2048 * np.spacing(np.float32(rows["offset"])) / 2).all()


def test_float32_holds_and_projects_the_grid_exactly():
    labels = sweep(20, sweep=["span"], span=[16, 16384], position=[0, 16320], offset=[4096])
    members = half_squares(labels, seed=1)
    narrow, exact = (members.measurement(number=number).raster for number in ("float32", "exact"))
    for got, wanted in zip(narrow.corners(0), exact.corners(0), strict=True):
        assert (got.exact() == wanted.exact()).all()


def test_operations_leave_out_what_does_not_change_along_a_row():
    case = pr.case_from_arrays([[-1, -1, 0, 1], [1, -1, 0, 1], [0, 2, 0, 2]], {"u": [0, 1, 2]}, (8, 8))
    cost = pr.cost_per_pixel(case, lambda t, x, y: pr.mul_add(t.a[0] / t.w[0], x, t.a[1] * y) / x)
    assert cost._asdict() == {"adds": 1, "multiplies": 1, "divides": 1, "total": 3}


def test_the_counts_are_those_of_the_textbook_loops():
    assert FOUND["incremental_operations"] == 2 + 1  # two sums, and their quotient
    assert FOUND["plane_operations"] == 1 + 2 * 4 + 1  # x − x₀, two planes, and their quotient
