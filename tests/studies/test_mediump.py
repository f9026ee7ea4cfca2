"""Each range, against what the formats' own steps say of it."""

import pytest
from stored import stored


@pytest.fixture(scope="module")
def ranges():
    return stored("mediump")[0]["ranges"].set_index(["number", "use"])


@pytest.mark.parametrize(("number", "bits"), [("float16", 11), ("float32", 24), ("float64", 53)])
def test_a_coordinate_holds_while_half_a_step_is_half_a_texel(ranges, number, bits):
    # Below 2^e, rounding moves a number by 2^(e − bits − 1) at most, and half a texel is 2^−9.
    assert ranges.holds_to[number, "repeat"] == 2.0 ** (bits - 8)


def test_a_length_overflows_where_its_square_does(ranges):
    assert ranges.loc["float16", "length"].tolist() == [65536**0.5, "NaN or infinity"]
    assert ranges.ended_by["float32", "length"] == "nothing"


def test_every_use_is_run_and_mpmath_holds_throughout(ranges):
    assert ranges.groupby("number").size().tolist() == [12] * 4
    assert set(ranges.ended_by["mp256"]) == {"nothing"}
