"""The exact answer: which points a triangle covers.

A small case is solved whole, in Python ints. In a large one, enclosures decide nearly everything, and ints
are made for just the triangles that they leave in doubt.
"""

from collections.abc import Callable
from functools import cached_property
from operator import attrgetter

import numpy as np

from precision.graph.compiling.schedule import expect
from precision.scene.case import Case
from precision.truth.enclosed import Enclosed
from precision.truth.shares import Viewport
from precision.truth.solve import BEYOND, Solve, culled_winding, degenerate

SMALL = 2**15  # triangles × components, counted as at least four
STEPS = 20_000  # about, to set up one triangle in enclosures
AT_ONCE, EXACT_AT_ONCE = 2**16, 2**13  # triangles, in enclosures and in ints


def runs(count: int, size: int) -> list[slice]:
    """There is at least one."""
    return [slice(start, start + size) for start in range(0, count or 1, size)]


class Outlines:
    """The triangles of a case. Points are exact arrays of window coordinates."""

    def __init__(self, case: Case) -> None:
        self.case, self._bare = case, case.with_outputs(())
        self.width, self.height, self.up = Viewport.of(case)
        self.is_small = len(case) * max(4, len(case.outputs)) <= SMALL
        self.culled_winding = culled_winding(case)
        if self.is_small:
            self.orientation = self.whole.orientation.astype(np.int8)  # 0 if the triangle is seen edge-on
        else:
            self.enclosed = Enclosed(case)
            self._sift()
        self.drawable = (self.orientation != 0) & (self.orientation * self.up != self.culled_winding)

    def _sift(self) -> None:
        count = len(self.case)
        expect(count * STEPS)
        self.orientation, self._boxes = np.empty(count, np.int8), np.empty((4, count), np.int64)
        sure, self._uncut, empty = np.empty((3, count), bool)
        for run in runs(count, AT_ONCE):
            found = self.enclosed.extents(run)
            sure[run], self.orientation[run], self._uncut[run], empty[run], self._boxes[:, run] = found
        empty |= self.orientation * self.up == self.culled_winding
        np.copyto(self._boxes[1::2], self._boxes[::2], where=empty)
        redo = np.flatnonzero(~(sure & self._uncut if self.case.clamps_depth else sure))
        exact = self.exactly(
            lambda solve: np.stack([solve.orientation, *solve.columns, *solve.rows], axis=1), redo
        ).T
        self.orientation[redo], self._boxes[:, redo] = exact[0], exact[1:]

    @cached_property
    def whole(self) -> Solve:
        """All triangles in ints. On a large case, `exactly` is the way."""
        return Solve(self.case)

    clip, shares, near, far = (
        property(attrgetter(f"whole.{name}")) for name in ("clip", "shares", "near", "far")
    )

    def solved(self, triangle: np.ndarray) -> tuple[Solve, np.ndarray]:
        """A solve that holds some triangles, and each one's row in it."""
        if self.is_small:
            return self.whole, triangle
        distinct, row = np.unique(triangle, return_inverse=True)
        return Solve(self._bare.take(distinct)), row

    def exactly(self, read: Callable[[Solve], np.ndarray], triangle: np.ndarray) -> np.ndarray:
        """Some triangles' rows of an array that is read from a solve."""
        if self.is_small:
            return read(self.whole)[triangle]
        distinct, row = np.unique(triangle, return_inverse=True)
        parts = (self._bare.take(distinct[run]) for run in runs(len(distinct), EXACT_AT_ONCE))
        return np.concatenate([read(Solve(part)) for part in parts])[row]

    def spans(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The covered points (x + n, y) are those with first ≤ n < stop."""
        if self.is_small:
            return self.whole.spans(triangle, x, y)
        first, stop, sure = self.enclosed.spans(triangle, self.orientation[triangle], x, y)
        drawable = self.drawable[triangle]
        first, stop = np.where(drawable, first, BEYOND).astype(np.int64), stop.astype(np.int64)
        redo = np.flatnonzero(drawable & ~(sure & self._uncut[triangle]))
        for some in np.split(redo, np.flatnonzero(np.diff(triangle[redo]))[EXACT_AT_ONCE::EXACT_AT_ONCE]):
            if len(some):
                solve, row = self.solved(triangle[some])
                first[some], stop[some] = solve.spans(row, x[some], y[some])
        return first, stop

    def covers(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        first, stop = self.spans(triangle, x, y)
        return (first <= 0) & (stop > 0)

    def inside_by(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """How many pixels each point is inside its triangle and the frame. Outside, minus at least that."""
        solve, row = self.solved(triangle)
        return np.min([solve.inside_by(row, x, y), x, y, self.width - x, self.height - y], axis=0)

    @property
    def boxes(self) -> tuple[np.ndarray, ...]:
        """For each triangle, the left, right, top and bottom of whole pixels that hold all of it."""
        return (*self.whole.columns, *self.whole.rows) if self.is_small else tuple(self._boxes)

    def rows(self) -> tuple[np.ndarray, np.ndarray]:
        """For each triangle, rows first ≤ y < stop that hold all of its pixels."""
        return self.whole.rows if self.is_small else (self._boxes[2], self._boxes[3])

    def why_empty(self, triangles: np.ndarray) -> dict[str, list[int]]:
        """Triangles that cover no pixel, by reason: "degenerate", "edge-on", "culled" or "hidden"."""
        edge_on = self.orientation[triangles] == 0
        on_a_line = edge_on.copy()
        if edge_on.any():
            on_a_line[edge_on] = degenerate(self.exactly(lambda solve: solve.clip, triangles[edge_on]))
        reason = np.select([on_a_line, edge_on, ~self.drawable[triangles]], [0, 1, 2], 3)
        names = "degenerate", "edge-on", "culled", "hidden"
        return {names[i]: triangles[reason == i].tolist() for i in dict.fromkeys(reason.tolist())}
