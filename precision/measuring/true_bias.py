"""Depth bias with no rounding. It is part of what was asked for, so it decides which surface should win."""

from fractions import Fraction

import numpy as np

from precision.measuring.integers import ratios
from precision.measuring.outlines import Outlines
from precision.numbers.literal import elementwise
from precision.pipeline.depth import bias_unit
from precision.scene.objects import Bias, DepthBuffer


def true_biases(truth: Outlines, away: int) -> np.ndarray:
    """Each triangle's bias as a Fraction. `away` is −1 if depth is reversed."""
    case, given = truth.case, truth.case.per_triangle("bias")
    biased, biases = np.flatnonzero(given != Bias()), np.zeros(len(case), object)
    rows = truth.exactly(lambda solve: np.hstack([solve.near, solve.far, solve.depth_planes]), biased)
    near, size, planes = rows[:, :3], rows[:, :3] + rows[:, 3:6], rows[:, 6:]
    # A vertex behind the eye is cut off at the near plane.
    depths = np.where(size > 0, ratios(near, np.where(size > 0, size, 1)), away < 0)
    units = bias_unit((case.depth_buffer or DepthBuffer()).format, depths.clip(0, 1).max(axis=1))
    slopes = elementwise(Fraction, abs(planes[:, :2]).max(axis=1), planes[:, 3])
    biases[biased] = elementwise(_bias, given[biased], units, slopes)
    return biases


def _bias(given: Bias, unit: Fraction, slope: Fraction) -> Fraction:
    bias = given.constant * unit + given.slope * slope
    return min(bias, given.clamp) if given.clamp > 0 else max(bias, given.clamp) if given.clamp else bias
