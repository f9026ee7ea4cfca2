import math

import numpy as np
import pytest
from stored import stored

from precision.studies import constant_depth

TABLES, FOUND = stored("constant_depth")


def closed_form(length, below, degrees):
    rise = length / 2 * np.sin(np.radians(degrees))
    root = np.sqrt((below + rise) / (below - rise))
    return length * (root - 1) / (root + 1)


def test_every_turned_span_has_the_closed_form():
    spans = TABLES["turned"].query("number != 'float32'")
    expected = closed_form(120, spans["below_px"], spans["angle_deg"])
    assert spans["error_px"].to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-5)


def test_each_plane_has_one_exact_direction_along_its_vanishing_line():
    exact = TABLES["exact"].query("number == 'mp128'").set_index("surface")
    ramp = -math.degrees(math.atan(math.tan(math.radians(15)) * math.sin(math.radians(45))))
    expected = {"level floor": 0, "banked floor": 20, "wall": 90, "ramp": ramp, "ceiling": 0}
    assert exact["found_deg"].to_dict() == pytest.approx(expected, abs=1e-6)
    assert (exact["zeros"] == 1).all()
    assert (exact["error_px"] < 1e-34).all()


def test_the_law_fails_upward_near_the_horizon_and_downward_far_from_it():
    spans = TABLES["turned"].query("number == 'float64'").set_index(["below_px", "angle_deg"])
    share = spans["error_px"] / spans["law_px"]
    assert share[:, 0.1].to_numpy() == pytest.approx(1, abs=1e-4)
    assert share[20, 15] > 1.2
    assert share[320, 90] == pytest.approx(2 / math.pi, rel=0.01)


def test_the_scene_follows_its_parameters():
    tables = constant_depth.study(
        ["float64"], eye_height=2, span_length=240, bank=30, below_px=[80], angles=[10, 90]
    )
    (span,) = tables["turned"].itertuples()  # the upright one would cross the horizon
    assert span.error_px == pytest.approx(closed_form(240, 80, 10), rel=1e-5)
    assert span.depth_m == pytest.approx(597.56 * 2 / 80, rel=1e-5)
    assert tables["exact"].set_index("surface")["found_deg"]["banked floor"] == pytest.approx(30)
