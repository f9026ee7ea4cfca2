"""How far the digits that a capture left out could move a measurement."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from precision.measuring import Measurement
from precision.numbers import literal
from precision.scene.case import Case
from precision.truth import Truth
from precision.verdict import Spread, Summary

TRIALS = 16
REACH, SLOW_REACH = 24, 2  # pixels to each side of the worst slide that are measured again


@dataclass(frozen=True)
class Doubt:
    """How far the truth at one pixel could be from the GPU's: an estimate, to first order in the slack."""

    triangle: int
    x: int
    y: int
    error: float  # the size of the error that was measured there
    slide_px: float
    truth_moves: float
    truth_moves_px: float  # as a slide; NaN where the attribute is constant


@dataclass(frozen=True)
class SlideRange:
    """The worst slide near the worst pixel, over inputs that would print the same. A sample, not a bound."""

    least_px: float
    most_px: float
    trials: int
    reach_px: int


@dataclass(frozen=True)
class SlackEffect:
    attribute: str
    at_worst_slide: Doubt | None
    at_worst_error: Doubt
    worst_slide: SlideRange | None


def slack_effect(measurement: Measurement, summary: Summary) -> list[SlackEffect]:
    """The effect on each measured attribute that rests on a number with lost digits; empty if none does."""
    case, effects = measurement.case, []
    for component, found in zip(case.components, summary.attributes, strict=False):
        if found.error and (case.position_slack is not None or component.slack is not None):
            alone, slide = replace(case.without_shader(), components=(component,)), found.slide_px
            effect = SlackEffect(
                component.name,
                _doubt(alone, slide, measurement) if slide else None,
                _doubt(alone, found.error, measurement),
                _slide_range(alone, slide, measurement) if slide else None,
            )
            effects.append(effect)
    return effects


def _moved(case: Case, triangle: int, steps: np.ndarray) -> Case:
    """Copies of a triangle, its positions and attribute moved by `steps` (copies, 3, 5) times their slack."""
    copies = case.take([triangle] * len(steps))
    (component,) = copies.components

    def moved(values: np.ndarray, slack: np.ndarray | None, by: np.ndarray) -> np.ndarray:
        return values if slack is None else literal.floats(values) + slack * by

    component = replace(component, values=moved(component.values, component.slack, steps[..., 4]))
    positions = moved(copies.positions, copies.position_slack, steps[..., :4])
    return replace(copies, positions=positions, components=(component,))


def _doubt(case: Case, at: Spread, measurement: Measurement) -> Doubt:
    """Move each of the 15 numbers to both ends of its range, and add up the larger changes."""
    each = np.eye(15).reshape(15, 3, 5)
    field = Truth(_moved(case, at.triangle, np.concatenate([each[:1] * 0, each, -each]))).field(0)
    points = np.arange(31), np.full(31, at.x + 0.5), np.full(31, at.y + 0.5)
    truths = field.exactly(*points)
    moves = float(abs(literal.floats(truths[1:] - truths[0])).reshape(2, 15).max(axis=0).sum())
    row = Measurement(case.take(at.triangle), measurement.config).at(at.x + 0.5, at.y + 0.5).iloc[0]
    moves_px = moves / float(field.slope(*points)[0])
    return Doubt(at.triangle, at.x, at.y, abs(float(row.error)), float(row.slide_px), moves, moves_px)


def _slide_range(case: Case, at: Spread, measurement: Measurement) -> SlideRange | None:
    """Other inputs round differently all the way down, so only drawing them again can tell what they give."""
    config = measurement.config
    reach = REACH if config.number.compiles else SLOW_REACH
    columns, rows = (
        range(max(v - reach, 0), min(v + reach + 1, size))
        for v, size in zip((at.x, at.y), case.viewport, strict=True)
    )
    trials = _moved(case, at.triangle, np.random.default_rng(0).uniform(-1, 1, (TRIALS, 3, 5)))
    component = replace(trials.components[0], values=_as_float32(trials.components[0].values))
    trials = replace(trials, positions=_as_float32(trials.positions), components=(component,))
    worst = np.full(TRIALS, np.nan)
    for fragments, (judged,), *_ in Measurement(trials, config).tiles(product(columns, rows)):
        np.fmax.at(worst, fragments.triangle[judged.has_error], judged.columns["slide_px"][judged.has_error])
    worst = worst[~np.isnan(worst)]
    return SlideRange(float(worst.min()), float(worst.max()), len(worst), reach) if len(worst) else None


def _as_float32(values: np.ndarray) -> np.ndarray:
    """The GPU's own numbers were finite float32s."""
    largest = float(np.finfo(np.float32).max)
    return np.clip(literal.floats(values), -largest, largest).astype(np.float32).astype(np.float64)
