"""Walking a surface along parallel staircases of pixels, and the inner loops of that walk and its rival."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import precision as pr

ONE = np.float32(1)  # a plain 1 would widen a compiled float32 loop to float64


def coverage(case: pr.Case) -> np.ndarray:
    """Which pixels a case's first triangle truly covers, by row and column."""
    width, height = case.viewport
    first, stop = pr.Truth(case).spans(np.zeros(height, int), np.full(height, 0.5), np.arange(height) + 0.5)
    return (first[:, None] <= np.arange(width)) & (np.arange(width) < stop[:, None])


@dataclass(frozen=True)
class Walk:
    """Spans that all share one staircase, so that neighbours can neither overlap nor leave a gap.

    Step i of a span is the pixel (i, line + stairs[i]), with x and y swapped if the walk is `steep`. It
    stands for the point (i, line + ideal[i]) of a straight line. A span has the steps first ≤ i < stop.
    """

    steep: bool
    slope: float
    ideal: np.ndarray
    stairs: np.ndarray
    line: np.ndarray
    first: np.ndarray
    stop: np.ndarray

    @classmethod
    def over(cls, covered: np.ndarray, direction: Any) -> "Walk":
        """The spans in this screen direction that draw the `covered` pixels."""
        dx, dy = direction
        steep = bool(abs(dy) > abs(dx))
        grid, slope = (covered.T, float(dx / dy)) if steep else (covered, float(dy / dx))
        steps = np.arange(grid.shape[1])
        ideal = (steps - len(steps) // 2) * slope
        stairs = np.floor(ideal + 0.5).astype(int)
        lines = np.arange(-stairs.max(), len(grid) - stairs.min())
        across = lines[:, None] + stairs
        drawn = (across >= 0) & (across < len(grid)) & grid[across % len(grid), steps]
        # An edge that runs nearly along the spans, such as the far limit, may cut one line into many.
        line, turn = np.nonzero(np.diff(drawn, axis=1, prepend=False, append=False))
        walk = cls(steep, slope, ideal, stairs, lines[line[::2]], turn[::2], turn[1::2])
        assert (walk.hits(covered.shape) == covered).all(), "every covered pixel must be drawn exactly once"
        return walk

    def on_screen(self, along: Any, across: Any) -> tuple[Any, Any]:
        return (across, along) if self.steep else (along, across)

    def steps(self) -> tuple[np.ndarray, np.ndarray]:
        """The span and the i of every pixel, in the order drawn."""
        lengths = self.stop - self.first
        span = np.repeat(np.arange(len(lengths)), lengths)
        return span, np.arange(len(span)) - (np.cumsum(lengths) - self.stop)[span]

    def pixels(self, span: np.ndarray, i: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.on_screen(i, self.line[span] + self.stairs[i])

    def hits(self, shape: tuple[int, ...]) -> np.ndarray:
        """How many times each pixel of a frame is drawn."""
        x, y = self.pixels(*self.steps())
        return np.bincount(np.ravel_multi_index((y, x), shape), minlength=shape[0] * shape[1]).reshape(shape)


# The inner loops: the study counts their operations, and benchmarks/tilted_spans.py times them.
# `planes` is the (d/dx, d/dy, value at the origin) of u/w, of v/w and of 1/w, end to end.


def start_row(planes: Any, x: Any, y: Any) -> tuple[Any, Any, Any]:
    ux, uy, u0, vx, vy, v0, qx, qy, q0 = planes
    return ux * x + uy * y + u0, vx * x + vy * y + v0, qx * x + qy * y + q0


def step_row(uq: Any, vq: Any, q: Any, duq: Any, dvq: Any, dq: Any) -> tuple[Any, Any, Any, Any, Any]:
    """This pixel's u and v, and the next one's u/w, v/w and 1/w."""
    w = ONE / q
    return uq * w, vq * w, uq + duq, vq + dvq, q + dq


def start_staircase(planes: Any, x: Any, y: Any, duq: Any, dvq: Any) -> tuple[Any, Any, Any, Any]:
    """The first u and v and their steps, given those of u/w and v/w. One divide serves the whole span."""
    uq, vq, q = start_row(planes, x, y)
    w = ONE / q
    return uq * w, vq * w, duq * w, dvq * w


def step_staircase(u: Any, v: Any, du: Any, dv: Any) -> tuple[Any, Any]:
    return u + du, v + dv
