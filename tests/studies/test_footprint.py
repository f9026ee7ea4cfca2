import math
from fractions import Fraction

import numpy as np
import pytest
from stored import stored

from precision.studies import footprint

TABLES, FOUND = stored("footprint")
FOCAL, SECANT = 345 / math.tan(math.radians(25)), math.hypot(1, 0.147)
ALONG, ACROSS = 1.62 * FOCAL * SECANT**2, 1.62 * SECANT
RATES = TABLES["rates"].query("number == 'mp256' and view == 'ground'")


def test_all_four_terms_and_the_elongation_have_their_closed_forms():
    for row in RATES.query("step == 'derivative'").itertuples():
        y = row.below_px
        matrix = [-ALONG / y**2, 0, -ACROSS * row.offset_px / y**2, ACROSS / y]
        measured = [row.ahead_per_y, row.ahead_per_x, row.across_per_y, row.across_per_x]
        assert measured == pytest.approx(matrix, rel=1e-6)  # a central difference is out by (1/2048)²
        assert row.elongation == pytest.approx(np.linalg.cond(np.reshape(matrix, (2, 2))), rel=1e-6)


def test_a_one_pixel_difference_falls_short_of_the_derivative():
    for row in RATES.query("step == 'pixel'").itertuples():
        assert row.ahead_per_y == pytest.approx(-ALONG / (row.below_px * (row.below_px + 1)), rel=1e-12)


def test_the_exponents():
    names = ["along_exponent", "across_exponent", "elongation_exponent", "shear_exponent", "control_exponent"]
    assert list(FOUND[names]) == pytest.approx([-2, -1, -1, -2, 0], abs=1e-9)
    assert FOUND["control_elongation"] == pytest.approx(1, abs=1e-12)


def test_the_parameters_move_the_rows_and_one_outside_the_frame_is_nan():
    limits = footprint.study(["float64"], Fraction("3.24"), [2, 0.001])["limits"]
    expected = [math.sqrt(2 * ALONG), math.nan, 2 * ACROSS, math.nan]
    assert list(limits["below_px"]) == pytest.approx(expected, rel=1e-4, nan_ok=True)
