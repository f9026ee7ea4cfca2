"""The points at which one piece of a triangle is to be bounded."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from precision.bounds.cases.ratios import Ratio
from precision.bounds.intervals import Interval, between, either_way
from precision.pipeline.geometry import EDGES
from precision.truth import Truth

Corners = tuple[Sequence[Interval], Sequence[Interval]]  # the x and y of three, as they may be computed


class Region:
    """The points of a truth's only triangle that a piece might draw; or just the pixel `centres` among them.

    With no `corners` that is all of them. `unit` limits the relative error of each step of the coverage test.
    Under multisampling a value is also taken outside the triangle, up to `reach` from a covered sample.
    """

    def __init__(
        self, truth: Truth, corners: Corners | None, unit: float, centres: bool, reach: float
    ) -> None:
        self.corners, self.unit, self.centres = corners, unit, centres
        self.reach = either_way(reach)
        solve, buffer = truth.whole, truth.case.depth_buffer
        depth_limits = () if buffer and buffer.clamp else (solve.near, solve.far)
        planes = [*solve.shares[0], *(solve.mixed(distances.T)[0] for distances in depth_limits)]
        self.planes = [Ratio.of_planes(plane, (0, 0, Fraction(abs(plane).max() or 1))) for plane in planes]
        left, right, top, bottom = (float(side[0]) for side in truth.boxes)
        self.low, self.high = np.array([[left], [top]]), np.array([[right], [bottom]])
        if corners:  # fmax passes over a corner that has no value
            self.low = np.fmax(self.low, [[np.min([(v + self.reach).low for v in axis])] for axis in corners])
            self.high = np.fmin(
                self.high, [[np.max([(v + self.reach).high for v in axis])] for axis in corners]
            )

    @property
    @np.errstate(all="ignore")
    def may_be_flat(self) -> bool:
        """Whether rounding could leave the piece no area."""
        if not self.corners:
            return False
        xs, ys = self.corners
        return bool((self._edges(xs, ys, xs[0], ys[0])[0].least == 0).all())

    def shrunk(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Boxes cut down to the points that count. Where there are none, low is above high."""
        return (np.ceil(low - 0.5) + 0.5, np.floor(high - 0.5) + 0.5) if self.centres else (low, high)

    def onto_equalities(self, points: np.ndarray) -> np.ndarray:
        return np.floor(points) + 0.5 if self.centres else points

    @np.errstate(all="ignore")
    def condition(self, low: np.ndarray, high: np.ndarray) -> Interval:
        """0 for a box that surely has no such point, and otherwise 1."""
        low, high = self.shrunk(low, high)
        outside = (low > high).any(0) | (low > self.high).any(0) | (high < self.low).any(0)
        near = between(low, high) + self.reach
        low, high = near.low, near.high
        for plane in self.planes:
            outside |= plane.over(low, high).high < 0
        if self.corners:
            edges = self._edges(*self.corners, between(low[0], high[0]), between(low[1], high[1]))
            outside |= np.any([e.high < 0 for e in edges], 0) & np.any([e.low > 0 for e in edges], 0)
        return between(1.0 - outside, 1.0 - outside)

    def _edges(
        self, xs: Sequence[Interval], ys: Sequence[Interval], x: Interval, y: Interval
    ) -> list[Interval]:
        """The edge functions, as the coverage test may compute them. It draws where they share a sign."""
        edges = []
        for j, k in EDGES:
            exact = (xs[j] - x) * (ys[k] - ys[j]) - (ys[j] - y) * (xs[k] - xs[j])
            products = abs((xs[j] - x) * (ys[k] - y)) + abs((ys[j] - y) * (xs[k] - x))
            edges.append(exact + either_way(((products + 1) * (8 * self.unit)).high))
        return edges
