import math

import numpy as np
import pytest
from stored import stored

from precision.studies import camera_tilt

TABLES, FOUND = stored("camera_tilt")
SPOILED = "camera == 'tipped' and line == 'wall column'"


def closed_form(tilt, eye=1.5):
    below, c, s = np.array([eye, eye - 1.9]), math.cos(math.radians(tilt)), math.sin(math.radians(tilt))
    depth = 6.4 * c + below * s
    length = np.ptp(345 * math.sqrt(3) * (below * c - 6.4 * s) / depth)
    return length * np.ptp(np.sqrt(depth)) / np.sqrt(depth).sum()


def test_every_tipped_column_has_the_closed_form():
    for row in TABLES["lines"].query(SPOILED).itertuples():
        assert row.error_px == pytest.approx(closed_form(row.tilt_deg), abs=2e-4)


def test_the_other_three_leave_only_rounding():
    exact = TABLES["lines"].query(f"not ({SPOILED})")
    assert len(exact) == 3 * len(TABLES["lines"].query(SPOILED))
    assert (
        exact["error_px"] < exact["number"].map({"float32": 1e-3, "float64": 1e-12, "mp128": 1e-34})
    ).all()


def test_linear_columns_draw_a_shifted_wall_as_a_divide_per_pixel_does():
    for name, (lens, tilt) in camera_tilt.cameras(camera_tilt.PICTURE, 30).items():
        linear, right = (camera_tilt.wall_picture(lens, tilt, m, "")["check"] for m in ("affine", "plane"))
        wrong = (linear != right).mean()
        assert wrong < 0.001 if name == "shifted" else wrong > 0.2


def test_the_scene_follows_its_parameters():
    lines = camera_tilt.study(["float64"], eye_height=2, tilts=[-15])["lines"]
    assert lines.query(SPOILED)["error_px"].item() == pytest.approx(closed_form(-15, 2), rel=1e-5)
