"""Which triangle is truly seen at a window point: the depth test, with no rounding.

The nearest opaque triangle that covers a point is its *front*. At equal depth the later one is in front.
An object's depth bias counts, exactly.
Points need not be pixel centres, so the same test serves any sample of a pixel.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from precision.numbers.literal import elementwise
from precision.pipeline.depth import bias_unit
from precision.pipeline.samples import sample_offsets
from precision.scene.objects import Bias, DepthBuffer
from precision.truth.integers import integers, ratios
from precision.truth.outlines import AT_ONCE, Outlines, runs
from precision.truth.spans import covered_rows, expanded

BATCH = 2**17  # fragments at a time
POINT_COST = 4  # testing a triangle at a lone point costs as much as this many pixels of a whole frame

Covered = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # a slot to fill, a triangle, x and y


class Stack(NamedTuple):
    """The triangles that truly cover each of some points."""

    front: np.ndarray  # the nearest opaque one, or −1
    layers: np.ndarray  # how many there are, blended ones included


class Visibility:
    """The true picture of a case. Points are float64 window coordinates within the viewport."""

    def __init__(self, truth: Outlines) -> None:
        self.truth, case = truth, truth.case
        self.opaque = ~case.per_triangle("blend")
        self._frames: dict[tuple[float, float], Stack] = {}  # by the offset from the pixels' centres
        self._point_tests = 0

    @cached_property
    def away(self) -> int:
        """1 if window depth grows with distance, and −1 if it is reversed."""
        return 1 if self.truth.case.far_depth() in (1, None) else -1

    def sees(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray, covered: np.ndarray) -> np.ndarray:
        """Whether each triangle is seen at its point, given whether it truly covers it."""
        if len(self.opaque) == 1 or not self.opaque.any():
            return covered
        front = self.at(x, y).front
        seen = front == triangle
        blended = np.flatnonzero(covered & ~self.opaque[triangle])
        seen[blended] = self._unhidden(*(v[blended] for v in (triangle, front, x, y)))
        return seen

    def unhidden(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Whether nothing lies in front of each triangle's plane, at a point that it need not cover."""
        return self._unhidden(triangle, self.at(x, y).front, x, y)

    def _unhidden(self, triangle: np.ndarray, front: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        result = (front < 0) | (front == triangle)
        if len(rest := np.flatnonzero(~result)):
            result[rest] = self.in_front(*(v[rest] for v in (triangle, front, x, y)))
        return result

    def at(self, x: np.ndarray, y: np.ndarray) -> Stack:
        """What covers each point. Once enough pixels are asked for, the whole frame is resolved."""
        column, row = x.astype(np.int64), y.astype(np.int64)
        if not len(x):
            return Stack(column, row)
        dx, dy = offset = x[0] % 1 - 0.5, y[0] % 1 - 0.5
        in_frame = column.max() < self.truth.width and row.max() < self.truth.height
        if in_frame and (x == column + (0.5 + dx)).all() and (y == row + (0.5 + dy)).all():
            if offset not in self._frames and self._is_sampled(offset) and self._frame_pays(y):
                pixels = self.truth.width * self.truth.height
                self._frames[offset] = self._resolve(self._covered_pixels(offset), pixels)
            if frame := self._frames.get(offset):
                pixel = row * self.truth.width + column
                return Stack(frame.front[pixel] - 1, frame.layers[pixel])
        found = self._resolve(self._covered_points(x, y), len(x))
        return Stack(found.front - 1, found.layers)

    def _is_sampled(self, offset: tuple[float, float]) -> bool:
        patterns = (sample_offsets(self.truth.case.samples, upward) for upward in (False, True))
        return any(list(offset) in pattern.tolist() for pattern in patterns)

    def _frame_pays(self, y: np.ndarray) -> bool:
        left, right, top, bottom = self.truth.boxes
        above = np.cumsum(np.bincount(y.astype(np.int64) + 1, minlength=self.truth.height + 1))
        self._point_tests += int((above[bottom] - above[top]).sum())
        return bool(POINT_COST * self._point_tests > ((right - left) * (bottom - top)).sum())

    def _covered_pixels(self, offset: tuple[float, float]) -> Iterator[Covered]:
        for triangle, y, first, stop in covered_rows(self.truth, *self.truth.rows(), offset):
            start = y.astype(np.int64) * self.truth.width
            for line, column in expanded(first, stop, BATCH):
                yield start[line] + column, triangle[line], column + (0.5 + offset[0]), y[line]

    def _covered_points(self, x: np.ndarray, y: np.ndarray) -> Iterator[Covered]:
        left, right, top, bottom = self.truth.boxes
        order = np.argsort(y)
        first, stop = np.searchsorted(y[order], [top, bottom])
        for triangle, nth in expanded(first, stop, BATCH):
            point = order[nth]
            boxed = (left[triangle] <= x[point]) & (x[point] <= right[triangle])
            triangle, point = triangle[boxed], point[boxed]
            inside = self.truth.covers(triangle, x[point], y[point])
            triangle, point = triangle[inside], point[inside]
            yield point, triangle, x[point], y[point]

    def _resolve(self, batches: Iterator[Covered], slots: int) -> Stack:
        """The z-buffer. Its `front` counts from 1, since untouched zeros take no memory."""
        front, layers = np.zeros((2, slots), np.int32)
        for batch in batches:
            np.add.at(layers, batch[0], np.int32(1))
            slot, triangle, x, y = (v[self.opaque[batch[1]]] for v in batch)
            # Where several beat a slot's holder, one of them takes it and the others try again.
            while len(won := np.flatnonzero(self._unhidden(triangle, front[slot] - 1, x, y))):
                front[slot[won]] = triangle[won] + 1
                if len(again := won[front[slot[won]] != triangle[won] + 1]):
                    # Nearest last, so that the next round usually settles it.
                    again = again[np.argsort(-self.depth(triangle[again], x[again], y[again]), kind="stable")]
                slot, triangle, x, y = slot[again], triangle[again], x[again], y[again]
        return Stack(front, layers)

    def in_front(self, triangle: np.ndarray, other: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Whether a triangle's plane is nearer than another's at each point, or as near and later."""
        with np.errstate(all="ignore"):
            behind = self.depth(triangle, x, y) - self.depth(other, x, y)
            doubt = self._rounded[3]
            close = np.flatnonzero(~(abs(behind) > doubt[triangle] + doubt[other]))
        if len(close):
            behind[close] = self.side(triangle[close], other[close], x[close], y[close])
        return (behind < 0) | ((behind == 0) & (triangle > other))

    def side(self, triangle: np.ndarray, other: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The exact sign of a triangle's distance less another's, at each point."""
        gaps, pair = self.gaps(triangle, other)
        side = np.zeros(len(x))
        if len(apart := np.flatnonzero((gaps != 0).any(axis=1)[pair])):
            point = integers(np.stack([x[apart], y[apart], np.ones(len(apart))], axis=1))
            side[apart] = np.sign((gaps[pair[apart]] * point).sum(axis=1))
        return side

    def gaps(self, triangle: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each distinct pair, the plane of their distances' difference, to scale; and each one's pair."""
        count = len(self.opaque)
        pairs, pair = np.unique(triangle.astype(np.int64) * count + other, return_inverse=True)
        p, q = (self._planes(each) for each in np.divmod(pairs, count))
        return p[:, :3] * q[:, 3:] - q[:, :3] * p[:, 3:], pair

    @cached_property
    def _sign(self) -> int:
        return 0 if self.truth.case.depth_test == "off" else self.away

    @cached_property
    def biases(self) -> np.ndarray:
        """What is added to each triangle's depth, exactly."""
        case = self.truth.case
        return true_biases(self.truth, self.away) if case.has_bias else np.zeros(len(case), np.int8)

    def _planes(self, triangle: np.ndarray) -> np.ndarray:
        """Some triangles' A, B, C and D > 0, in ints, where (A·x + B·y + C) / D grows with distance."""
        planes = self.truth.exactly(lambda solve: solve.depth_planes, triangle)
        if self.truth.case.has_bias and len(triangle):
            top, bottom = np.array([bias.as_integer_ratio() for bias in self.biases[triangle]], object).T
            shift, planes = top * planes[:, 3], planes * bottom[:, None]
            planes[:, 2] += shift
        planes[:, :3] *= self._sign
        return planes

    @cached_property
    def _rounded(self) -> np.ndarray:
        """Every triangle's A/D, B/D and C/D, and a bound on the error of `depth` anywhere in the frame."""
        truth, count = self.truth, len(self.opaque)
        rounded, frame = np.zeros((4, count)), np.array([[truth.width], [truth.height], [1]])
        with np.errstate(all="ignore"):
            if truth.is_small:
                planes = self._planes(np.arange(count))
                rounded[:3] = ratios(planes[:, :3], planes[:, 3:]).T
            else:
                for run in runs(count, AT_ONCE):
                    depths = truth.enclosed.depths(run)
                    rounded[:3, run] = [each.value * self._sign for each in depths]
                    rounded[3, run] = (frame * [each.radius for each in depths]).sum(axis=0)
                biases = self.biases.astype(float) * self._sign
                rounded[2:] += [biases, 2.0**-50 * abs(biases)]
            rounded[3] += 2.0**-50 * (frame * abs(rounded[:3])).sum(axis=0) + 2.0**-1000
        return rounded

    def depth(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Each triangle's depth with its bias, times `away`, rounded to float64."""
        a, b, c, _ = self._rounded
        with np.errstate(all="ignore"):
            return a[triangle] * x + b[triangle] * y + c[triangle]


def true_biases(truth: Outlines, away: int) -> np.ndarray:
    """Each triangle's depth bias as a Fraction. `away` is −1 if depth is reversed."""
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
