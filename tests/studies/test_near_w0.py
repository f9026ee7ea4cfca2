from fractions import Fraction

import numpy as np
import pytest
from stored import stored

from precision.studies import near_w0
from precision.studies.scenes.near import MEANINGS, near

TABLES, FOUND = stored("near_w0")
FRAMES = TABLES["frames"].set_index(["method", "w"])
SOUND = "method not in ('affine', 'spans16')"


def test_the_three_meanings_hold_what_they_say_fixed():
    w = Fraction(1, 1000)
    flying, nearing, receding = (near(meaning, [1, w]) for meaning in MEANINGS)
    assert list(flying.positions[1, 0]) == [Fraction("0.3"), Fraction("-1.1"), w / 2, w]
    assert list(nearing.positions[1, 0]) == list(nearing.positions[0, 0] * w)
    assert (receding.positions[0] == receding.positions[1]).all()
    assert list(receding.weights[1]) == [w, 1, 1]


def test_the_sweep_passes_the_subnormals_with_every_sample_counted():
    sweep = TABLES["sweep"]
    assert (sweep.groupby(["number", "meaning", "method"])["w"].min() < 2.0**-149).all()
    assert (sweep["samples"] > 0).all()
    assert (sweep["broken"] >= sweep["nonfinite"] + sweep["missed"]).all()
    assert (sweep["worst_ulps"].isna() == (sweep["nonfinite"] + sweep["missed"] == sweep["samples"])).all()


def test_the_starting_triangle_matches_an_independent_float32_trial_in_order_of_magnitude():
    assert FRAMES["worst_ulps"]["barycentric"][[1e-2, 1e-4, 1e-12, 1e-20]].between(3, 5).all()
    assert FRAMES["worst_ulps"]["plane_other"].max() <= 16
    assert FRAMES["worst_ulps"]["homogeneous"].lt(10).all()
    assert np.log10(FRAMES["worst_ulps"]["plane_tip"][[1e-2, 1e-4]] / [3e3, 6e9]).abs().max() < 1
    for lost in (("barycentric", 1e-38), ("plane_tip", 1e-12)):
        assert FRAMES["nonfinite"][lost] == FRAMES["pixels"][lost]


def test_the_plane_from_the_tip_loses_two_digits_a_decade():
    assert FOUND["plane_tip_exponent"] == pytest.approx(-2, abs=0.1)
    for suffix, bits in (("", 24), ("_float64", 53), ("_mp256", 256)):
        predicted = np.sqrt(2.0**-bits / 0.001)  # where roundoff / w² meets the tolerance
        assert abs(np.log10(FOUND[f"break_off_screen_plane_tip{suffix}"] / predicted)) < 1


def test_the_other_breaks_are_overflows():
    largest = float(np.finfo("float32").max)
    assert 0.1 < FOUND["break_at_eye_barycentric"] * largest <= 1  # 1/w
    assert 0.1 < FOUND["break_off_screen_barycentric"] * largest / 512**2 < 10  # an edge function
    wide = TABLES["breaks"].query("number != 'float32' and method in ('barycentric', 'homogeneous')")
    assert not wide["breaks_at_w"].any()


def test_only_a_receding_tip_has_a_spike_and_it_does_not_show():
    tips = TABLES["profile"].query("number == 'float32' and end == 'tip'")
    error = tips.pivot(index=["meaning", "method"], columns="distance_px", values="worst_error")
    spike = error[1] / error[128]
    assert spike["at_infinity"].between(128**2 / 10, 128**2).all()  # the slope goes as 1/distance², at most
    assert (spike.drop("at_infinity") < 3).all()
    assert FOUND["spike_slide"] < 1e-3


def test_an_epsilon_under_the_ulp_of_the_other_vertices_makes_nan():
    cut = TABLES["clipping"].query("meaning == 'off_screen' and method == 'barycentric' and clip == 'w'")
    ulp_of_5 = cut["number"].map({"float32": 2.0**-21, "float64": 2.0**-50, "mp256": 2.0**-253})
    assert (cut["nonfinite"][cut["epsilon"] < ulp_of_5 / 2] > 0).all()
    assert not cut["nonfinite"][cut["epsilon"] > 2 * ulp_of_5].any()


@pytest.mark.parametrize("meaning", MEANINGS)
def test_exact_arithmetic_feels_no_w(meaning):
    sweep = near_w0.study("exact", meaning, False, 48, 24, [5], triangles=1, samples=2)["sweep"]
    assert (sweep.query(SOUND)[["worst_relative", "broken"]] == 0).all(axis=None)
