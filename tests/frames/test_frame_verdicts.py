"""Frames judged by their pictures, with the causes and the figures that NumPy and mpmath give."""

from dataclasses import replace
from pathlib import Path

import pytest

import precision as pr

CASES = Path(__file__).parents[2] / "examples" / "frames"


def lead(summary):
    return next(each for each in summary.symptoms if each.weight == "shows")


def with_uniforms(frame, **uniforms):
    return replace(frame, draw=[replace(each, uniforms=each.uniforms | uniforms) for each in frame.draw])


def test_trails_stick_in_the_targets_format():
    frame = pr.read_case(CASES / "trails.toml")
    symptom = lead(pr.summary(frame))
    assert (symptom.draw, symptom.cause.stage, symptom.cause.within) == ("fade", "color", "screen")
    assert 255 * symptom.spot.worst == pytest.approx(16 - 255 * 0.97**300, abs=1e-3)
    assert pr.summary(frame.with_target("screen", color="float16")).verdict == "clean"


def test_packed_depth_is_blamed_on_the_earlier_pass():
    frame = pr.read_case(CASES / "packed_depth.toml")
    symptom = lead(pr.summary(frame))
    assert (symptom.draw, symptom.cause.stage, symptom.cause.within) == ("unpack", "color", "packed")
    assert round(255 * symptom.spot.worst) == 25
    assert pr.summary(with_uniforms(frame, u_base=255)).verdict == "clean"


def test_a_sway_is_blamed_on_the_time_in_the_vertex_shader():
    frame = pr.read_case(CASES / "sway.toml")
    cause = lead(pr.summary(frame)).cause
    assert (cause.stage, cause.within, cause.culprit.line) == ("vertex", "grass", 5)
    assert "moves 2.31 px" in cause.text and "u_time" in cause.text
    assert pr.summary(with_uniforms(frame, u_time=4.0167)).verdict == "clean"
