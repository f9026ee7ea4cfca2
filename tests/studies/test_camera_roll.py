import math

import numpy as np
import pytest
from stored import stored

import precision as pr
from precision.studies import camera_roll
from precision.studies.scenes.edges import Edges, Lens
from precision.studies.scenes.planes import WHOLE_ROW, Surface

TABLES, FOUND = stored("camera_roll")


def closed_form(roll, width=690, eye=1.5, far=30):
    below = width / 2 / math.tan(math.radians(30)) * eye / far
    root = np.sqrt(1 + width * np.sin(np.radians(roll)) / below)
    return width * (root - 1) / (root + 1)


def test_every_scanline_has_the_closed_form():
    rows = TABLES["scanlines"].query("number != 'float32'")
    assert rows["error_px"].to_numpy() == pytest.approx(closed_form(rows["roll_deg"].to_numpy()), rel=1e-5)


def test_every_tolerance_puts_the_closed_form_one_pixel_out():
    for row in TABLES["tolerance"].itertuples():
        error = closed_form(row.tolerance_deg, row.width_px, row.eye_height_m, row.far_limit_m)
        assert error == pytest.approx(1, rel=3e-4)  # half the bisection's last step
        assert row.pixel_rows_deg >= row.tolerance_deg


def test_no_other_row_is_worse():
    assert TABLES["rows"]["error_px"].max() == pytest.approx(FOUND["scanline_1deg"])


def test_a_whole_frame_of_real_scanlines_agrees():
    lens = Lens(690, 120)
    table = pr.measure(Surface.floor(1.5, 0.1).case(lens, 30), "float64", WHOLE_ROW, planes=())
    worst = Edges(lens, camera_roll.pixel_rows(lens, 0.1, 1.5, 30)).worst(["float64"])["error_px"].max()
    # v is depth, whose gradient is nearly all down the column: along the row it is sin(roll) of that.
    slide = table.query("attribute == 'v'")["slide_px"].max() / math.sin(math.radians(0.1))
    assert slide == pytest.approx(worst, rel=0.01)


def test_without_roll_only_rounding_is_left():
    assert FOUND["control_float32"] < 1e-3
    assert FOUND["control_float64"] < 1e-12
    assert FOUND["control_mp128"] < 1e-34


def test_the_scene_follows_its_parameters():
    tables = camera_roll.study(["float64"], 800, 2, rolls=[1], far_limits=[50], eye_heights=[1], widths=[320])
    assert tables["scanlines"]["error_px"][0] == pytest.approx(closed_form(1, 800, 2), rel=1e-5)
    assert closed_form(tables["tolerance"]["tolerance_deg"].iloc[0], 800, 2, 50) == pytest.approx(1, rel=3e-4)
