"""The public drawing and summary agree with the error table."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import precision as pr

FLOOR = Path(__file__).parents[2] / "examples/floor.toml"
POSITIONS = [["-0.9", "-0.7", 0, 1], ["6.1", "-2.3", 0, 3], ["0.3", "6.1", 0, 7]]  # the second is off screen
CASE = pr.case_from_arrays(POSITIONS, {"u": ["0.1", 1, 3]}, (24, 16))


@pytest.mark.parametrize("number", ["float16", "float32", "mp128"])
def test_stages_and_values_are_the_tables_numbers_with_every_digit(number):
    drawing = pr.Drawing(CASE, number, truth=pr.Truth(CASE))
    table = drawing.errors(budget=True)
    pd.testing.assert_frame_equal(table, pr.measure(CASE, number, budget=True))
    table = table[table["status"] == "ok"]
    x, y = table["x"].to_numpy() + 0.5, table["y"].to_numpy() + 0.5
    stages = drawing.stages(x, y)
    assert all(isinstance(value, Fraction) for value in stages["output"])
    assert (drawing.values(x, y)[0] == stages["output"]).all() and (drawing.hits(x, y) == 1).all()
    for cause, step in zip(list(stages)[1:], np.diff(list(stages.values()), axis=0), strict=True):
        np.testing.assert_allclose(step.astype(float), table[f"error_{cause}"], rtol=1e-9, atol=0)


def test_a_point_that_is_not_drawn_has_no_value():
    drawing = pr.Drawing(CASE)
    assert drawing.hits(0.5, 0.5) == 0
    assert np.isnan([float(drawing.values(0.5, 0.5)[0]), float(drawing.stages(0.5, 0.5)["output"])]).all()


@pytest.mark.parametrize("method", ["at", "values", "stages", "hits"])
@pytest.mark.parametrize("point", [(0.5, 0.5, 1), (0.5, 0.5, -1), (np.nan, 0.5, 0), ([1, 2], [1, 2, 3], 0)])
def test_a_senseless_point_is_refused(method, point):
    with pytest.raises(pr.InputError):
        getattr(pr.Drawing(CASE), method)(*point)


def test_the_picture_and_the_corners_are_what_was_drawn():
    drawing = pr.Drawing(CASE)
    ((x, y, u),) = drawing.picture()
    np.testing.assert_array_equal(np.transpose([x, y, u]), drawing.errors()[["x", "y", "value"]])
    corners = drawing.corners()
    assert corners["piece"].nunique() == 2 and set(corners["x"][corners["is_cut"]]) == {24}


def test_the_summary_is_the_commands(precision_command):
    assert pr.summary(CASE, "float16").worst_slide_px == pr.measure(CASE, "float16")["slide_px"].max()
    _, out, _ = precision_command("measure", FLOOR, "--number", "bfloat16", "--pixel", "640,400", "--json")
    assert pr.summary(FLOOR, "bfloat16", pixels=[(640, 400)]).verdict == json.loads(out)["verdict"]
