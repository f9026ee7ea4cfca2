"""The truth's set-up in enclosures, compiled. Each result says where it is sure; `Solve` does the rest."""

from collections.abc import Callable, Sequence
from functools import cache, reduce
from operator import and_, or_
from typing import Any, NamedTuple

import numpy as np

from precision.graph.compiling.schedule import mapped
from precision.graph.nodes import Graph
from precision.graph.program import Program
from precision.graph.tracing import trace
from precision.numbers.enclosures.ball import Ball, scaled_integers
from precision.numbers.enclosures.elementary import BALLS
from precision.numbers.enclosures.rough import ROUGHS, Rough
from precision.numbers.literal import elementwise
from precision.numbers.value import NumberType, Value
from precision.scene.case import Case
from precision.truth import shares
from precision.truth.integers import integers, ratios
from precision.truth.shares import Corner, Numbers, Viewport
from precision.truth.solve import BEYOND


class Triangle(NamedTuple):
    """What a formula is given."""

    window: Viewport
    corners: list[Corner]
    steps: list[Corner]  # `from_first` of the corners
    shares: list[Numbers]  # of the steps


@cache
def _graph(formula: Callable[..., Any], more: int, has_matrix: bool, zero_to_one: bool) -> Graph:
    """Its inputs are the window, any eye and matrix, the positions, and the formula's own."""

    def flat(*inputs: Value) -> Any:
        given = iter(inputs)
        window = Viewport(next(given), next(given), next(given))
        eye = [next(given) for _ in range(3 * has_matrix)]
        rows = [[next(given) for _ in range(4)] for _ in range(4 * has_matrix + 3)]
        matrix, positions = rows[:-3], rows[-3:]

        def clip(p: Numbers) -> Numbers:
            from_eye = [v - origin * p[3] for v, origin in zip(p, eye, strict=False)]
            return shares.transformed(matrix, [*from_eye, p[3]]) if matrix else p

        apart = zip(*map(shares.from_first, zip(*positions, strict=True)), strict=True)
        corners, steps = ([Corner.of(clip(p), zero_to_one) for p in points] for points in (positions, apart))
        return formula(Triangle(window, corners, steps, shares.shares(steps, window)), *given)

    return trace(flat, 3 + 19 * has_matrix + 12 + more)


def _about_the_eye(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each matrix of ints a float64 point at its eye, and the same matrix for positions taken from there.

    Far from the origin, that keeps the digits which would cancel. Any point would be right, and 0 stands in
    where there is no eye.
    """
    columns = matrices[:, [0, 1, 3]].T  # of the rows that are zero at the eye
    *top, bottom = (shares.volume(*np.delete(columns, i, axis=0)) * (-1) ** i for i in range(4))
    eyes = ratios(np.stack(top, axis=1), np.where(bottom == 0, 1, bottom)[:, None])
    eyes[(bottom == 0) | ~(abs(eyes) < 2.0**100).all(axis=1)] = 0
    whole = integers(np.column_stack([eyes, np.ones(len(eyes))]))[..., None]
    return eyes, np.concatenate([matrices[..., :3] * whole[:, 3:], matrices @ whole], axis=2)


class Enclosed:
    """Runs formulas on the triangles of a case."""

    def __init__(self, case: Case) -> None:
        self.case, self.owner, self._matrix = case, np.zeros(len(case), np.intp), list[Ball]()
        if found := shares.matrices(case):
            (eyes, matrices), self.owner = _about_the_eye(found[0]), found[1]
            exponent = -elementwise(int.bit_length, abs(matrices).max(axis=(1, 2))).astype(np.int64)
            entries = (scaled_integers(entry, exponent) for entry in matrices.reshape(-1, 16).T)
            self._matrix = [*map(Ball, np.ascontiguousarray(eyes.T)), *entries]
        self._positions = BALLS.round(case.positions) if case.positions.dtype == object else None

    def run(
        self, number: NumberType, formula: Any, then: Any, triangle: np.ndarray | slice, *more: np.ndarray
    ) -> Any:
        """`then` of the enclosures that `formula(Triangle, *more)` gives, for each of some triangles."""

        def value(ball: Ball) -> Value:
            return Value(number, ball if number is BALLS else Rough.of(ball))

        def columns(positions: np.ndarray) -> np.ndarray:
            return np.ascontiguousarray(positions[triangle].reshape(-1, 12).T)

        positions = (
            columns(self.case.positions)
            if self._positions is None
            else [value(Ball(*parts)) for parts in zip(*mapped(columns, self._positions), strict=True)]
        )
        graph = _graph(formula, len(more), bool(self._matrix), self.case.depth_range == "zero-to-one")
        program = Program(graph, [*Viewport.of(self.case), *map(value, self._matrix)], number)
        return program.data([*positions, *more], self.owner[triangle], then)

    def extents(self, triangle: slice) -> "Extents":
        return self.run(ROUGHS, _extents, _decided_extents, triangle)

    def spans(self, triangle: np.ndarray, orientation: np.ndarray, x: np.ndarray, y: np.ndarray) -> Any:
        """First, stop and whether they are sure, for triangles that no depth limit cuts."""
        return self.run(ROUGHS, _edges, _decided_spans, triangle, orientation.astype(np.float64), x, y)

    def depths(self, triangle: slice) -> Sequence[Rough]:
        """A, B and C of window depth, A·x + B·y + C."""
        return self.run(ROUGHS, _depth, None, triangle)


class Extents(NamedTuple):
    sure: Any
    orientation: Any
    uncut: Any  # surely within both depth limits
    out_of_sight: Any  # surely
    boxes: Any


def _extents(t: Triangle) -> list[Any]:
    (width, height, up), numbers = t.window, [shares.determinant(t.steps), t.window.width, t.window.height]
    for x, y, w, near, far in t.corners:
        left, top = w + x, w - up * y
        in_window = left / w * (width / 2), top / w * (height / 2)
        inside_planes = near, far, left, top, w - x, w + up * y
        numbers += [w, *in_window, *inside_planes]
    return numbers


def _decided_extents(determinant: Rough, width: Rough, height: Rough, *numbers: Rough) -> Extents:
    w, x, y, *distances = (numbers[i::9] for i in range(9))
    in_front, boxes = _all(v.value > 0 for v in w), []
    for places, size in (x, width.value), (y, height.value):
        low, high = reduce(np.fmin, (v.low for v in places)), reduce(np.fmax, (v.high for v in places))
        first, stop = np.floor(_clipped(low, 0.0, size)), -np.floor(-_clipped(high, 0.0, size))
        boxes += [np.where(in_front, first, 0.0), np.where(in_front, stop, size)]
    return Extents(
        determinant.has_sign & _all(v.has_sign for v in w) & _all(v.radius < np.inf for v in (*x, *y)),
        np.where(determinant.value > 0, 1.0, -1.0),
        _all(d.low >= 0 for d in (*distances[0], *distances[1])),
        reduce(or_, (_all(d.high < 0 for d in plane) for plane in distances)),
        boxes,
    )


def _edges(t: Triangle, orientation: Value, x: Value, y: Value) -> list[Any]:
    """For each corner's share: its slope along the row, its value at the point, and where it is zero."""
    along, here = zip(*((a, a * x + b * y + c) for a, b, c in t.shares), strict=True)
    numbers = []
    for slope, value in zip(*((v[0] - v[1] - v[2], *v[1:]) for v in (along, here)), strict=True):
        numbers += [slope * orientation, value * orientation, -value / slope]
    return numbers


def _decided_spans(*numbers: Rough) -> tuple[Any, Any, Any]:
    firsts, stops, sure = [], [], []
    for slope, value, zero in zip(*(numbers[i::3] for i in range(3)), strict=True):
        level = abs(value.value) - value.radius > 2 * BEYOND * (abs(slope.value) + slope.radius)
        turn, latest = (-np.floor(-_clipped(end, -BEYOND, BEYOND)) for end in (zero.low, zero.high))
        # A level edge has one sign within reach. That is a growing one that turns before, or after, it all.
        turn = np.where(level, np.where(value.value > 0, -BEYOND, BEYOND), turn)
        grows = level | (slope.value > 0)
        firsts.append(np.where(grows, turn, -BEYOND))
        stops.append(np.where(grows, BEYOND, turn))
        sure.append(level | ((turn == latest) & (zero.radius < np.inf)))
    return reduce(np.fmax, firsts), reduce(np.fmin, stops), _all(sure)


def _depth(t: Triangle) -> list[Any]:
    *top, bottom = shares.depth_plane(t.shares, [c.near for c in t.steps], [c.far for c in t.steps])
    return [coefficient / bottom for coefficient in top]


def _clipped(x: Any, low: Any, high: Any) -> Any:
    return np.fmin(np.fmax(x, low), high)


def _all(conditions: Any) -> Any:
    return reduce(and_, conditions)
