"""What an export's lost digits could change, against the same draw exported in full."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import precision as pr
from precision.analysis.lost_digits import slack_effect
from precision.measuring.config import Config
from precision.measuring.measurement import Measurement
from precision.report.terminal.outcome import slack_lines
from precision.verdict.judge import assess

CAPTURES = Path(__file__).parents[1] / "scene" / "captures"


def capture(name):
    return pr.read_case(CAPTURES / name, viewport=(160, 90), api="gl", topology="strip")


def effects(case):
    measurement = Measurement(case, Config.of())
    return slack_effect(measurement, assess(measurement))


def test_a_full_export_has_no_slack():
    assert effects(capture("gl_strip_13.csv")) == []
    assert list(slack_lines([])) == []


def test_the_full_export_lies_within_the_estimate():
    short, full = capture("gl_strip.csv"), capture("gl_strip_13.csv")
    found = effects(short)
    assert {"uv.x", "uv.y"} <= {effect.attribute for effect in found}
    for effect in found:
        for doubt in filter(None, (effect.at_worst_error, effect.at_worst_slide)):
            tables = (
                pr.measure_points(c, doubt.x + 0.5, doubt.y + 0.5, doubt.triangle) for c in (short, full)
            )
            before, after = (table.set_index("attribute").truth[effect.attribute] for table in tables)
            assert abs(after - before) <= doubt.truth_moves
    assert "estimates, not bounds" in next(slack_lines(found))


@pytest.mark.parametrize(("u", "slope"), [([0, 3, 0], 3 / 20), ([18, 18, 18], None)])
def test_slack_in_the_attribute_alone_moves_the_truth_by_just_that(u, slope):
    case = pr.case_from_arrays([[[-1, -1, 0, 1], [1, -1, 0, 1], [-1, 1, 0, 1]]], {"u": [u]}, (20, 20))
    (effect,) = effects(
        replace(case, components=(replace(case.components[0], slack=np.full((1, 3), 2.0**-17)),))
    )
    assert effect.at_worst_error.truth_moves == pytest.approx(2.0**-17)
    if slope is None:
        assert effect.at_worst_slide is effect.worst_slide is None
    else:
        assert effect.at_worst_slide.truth_moves_px == pytest.approx(2.0**-17 / slope)
        assert 0 < effect.worst_slide.least_px < effect.worst_slide.most_px < 8 * 2.0**-24 * 3 / slope
