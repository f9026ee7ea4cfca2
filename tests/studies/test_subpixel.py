import numpy as np
import pytest
from stored import stored

from precision.studies import subpixel
from precision.studies.scenes.sampled import sweep
from precision.study.tallies import rows_of

TABLES, FOUND = stored("subpixel")
ERRORS = TABLES["errors"]


@pytest.mark.parametrize("bits", [4, 8, 12])
def test_the_picture_slides_no_farther_than_a_vertex(bits):
    slides = rows_of(ERRORS, number="float64", setup="snapped", bits=bits)["worst_slide_px"]
    assert (slides * 2**bits).between(0.4, 0.5**0.5).all()


def test_error_goes_as_one_over_the_height():
    assert FOUND["error_exponent"] == pytest.approx(-1, abs=0.03)
    assert FOUND["slide_exponent"] == pytest.approx(0, abs=0.03)


def test_exact_unsnapped_planes_make_no_error():
    assert rows_of(ERRORS, number="exact", setup="unsnapped")["worst_error"].max() == FOUND["nonfinite"] == 0


def test_only_unsnapped_planes_leave_the_range():
    assert rows_of(ERRORS, number="exact", setup="snapped")["worst_overshoot"].max() == 0
    unsnapped = rows_of(ERRORS, number="float64", setup="unsnapped")
    beyond_px = unsnapped["worst_overshoot"] * unsnapped["height_px"] * 2.0 ** unsnapped["bits"]
    assert 0.4 < beyond_px.max() < 0.5**0.5


def test_set_up_does_not_change_coverage():
    snapped, unsnapped = (rows_of(ERRORS, setup=setup)[["missed", "extra"]] for setup in subpixel.SETUPS)
    assert snapped.to_numpy().any()
    np.testing.assert_array_equal(snapped, unsnapped)


def test_samples_are_covered_in_proportion_to_area():
    members = subpixel.family(sweep(4000, size_px=[0.25], thinness=[4]), bits=4, seed=1)
    covered = (members.errors(number="float64")["status"] == "ok").mean()
    margins = 2 * 0.5**0.5 / 16
    share = (0.25 * 0.0625 / 2) / ((0.25 + margins) * (0.0625 + margins))
    assert covered == pytest.approx(share, abs=4 * (share * (1 - share) / 4000) ** 0.5)
