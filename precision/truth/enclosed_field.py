"""Fields that are set up in balls, with ints for only the triangles and the samples that need them."""

from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import Any

import numpy as np

from precision.graph.nodes import Graph
from precision.graph.program import Program
from precision.graph.reference.certified import Reference
from precision.graph.tracing import trace
from precision.numbers import functions
from precision.numbers.enclosures.ball import Ball
from precision.numbers.enclosures.elementary import BALLS
from precision.numbers.value import Value
from precision.truth import shares
from precision.truth.enclosed import Enclosed, Triangle
from precision.truth.field import Field, quotient_graph
from precision.truth.parts import OnDemand, Parts
from precision.truth.shares import Corner

NARROW = 2.0**-80  # of a plane's size over the window. Nearly every sample is then settled without ints
LAST_BIT = 2.0**-56  # less than rounding to float64 would do


def enclosed_shares(enclosed: Enclosed, orientation: np.ndarray, corners: bool) -> list[Value]:
    """What all fields have in common: the shares and then, if asked for, the corners' w, near and far."""
    formula = _shares_and_corners if corners else _shares
    balls = enclosed.run(BALLS, formula, None, slice(None), orientation.astype(np.float64))
    return [Value(BALLS, ball) for ball in balls]


def _shares(t: Triangle, orientation: Value) -> list[Any]:
    return [coefficient * orientation for plane in t.shares for coefficient in plane]


def _shares_and_corners(t: Triangle, orientation: Value) -> list[Any]:
    return [*_shares(t, orientation), *(number for corner in t.corners for number in corner[2:])]


@cache
def _graph(qualifier: str, weighted: bool, common: int) -> Graph:
    """Its inputs are the window's longer side, `enclosed_shares`, the three values, and any weights."""

    def field(side: Value, *inputs: Value) -> list[Any]:
        planes = [inputs[i : i + 3] for i in range(0, 9, 3)]
        corners = [Corner(None, None, *inputs[i : i + 3]) for i in range(9, common, 3)]
        a, k = inputs[common : common + 3], inputs[common + 3 :] if weighted else (1, 1, 1)
        top, bottom = (
            shares.mixed(planes, shares.from_first(values))
            for values in shares.top_and_bottom(qualifier, a, k, corners)
        )
        if qualifier == "smooth" and not weighted:  # the weights' steps are 0, which balls would multiply by
            bottom = [*planes[0]]
        r, minus_q, p = shares.cross(top, bottom)
        # From the constant, which is nearly always the largest: the other two may be too alike to order.
        per_size = 1 / reduce(functions.max, map(abs, bottom[::-1]))
        slopes = [v * (per_size * per_size) for v in (p, -minus_q, r)] + [v * per_size for v in bottom]
        return [side, *top, *bottom, *slopes]

    return trace(field, 1 + common + 3 + 3 * weighted)


def _judged(side: Ball, *balls: Ball) -> tuple[Sequence[Ball], list[Any], Any, Any]:
    """The coefficients, the slopes, whether the coefficients are narrow enough, and whether `_turning` is."""
    top, bottom, (p, q, r), scaled = (balls[i : i + 3] for i in range(0, 12, 3))

    def over_window(a: Any, b: Any, c: Any) -> Any:
        return (abs(a) + abs(b)) * side.hi + abs(c)

    def within(plane: Sequence[Ball], most: Any) -> Any:
        return over_window(*(v.radius for v in plane)) - most <= 0  # false after an overflow

    top_narrow, bottom_narrow = (
        within(plane, NARROW * over_window(*(v.hi for v in plane))) for plane in (top, bottom)
    )
    sure = top_narrow & bottom_narrow & within(scaled, LAST_BIT * abs(scaled[2].hi))
    turning_sure = p.radius * side.hi + q.radius + r.radius - LAST_BIT * (abs(q.hi) + abs(r.hi)) <= 0
    return balls[:6], [v.hi for v in balls[6:]], sure, turning_sure


class EnclosedField(Field):
    """`exact` gives the field of some distinct triangles. `weights` are None where all are 1."""

    def __init__(
        self,
        common: list[Value],
        qualifier: str,
        values: np.ndarray,
        weights: np.ndarray | None,
        side: int,
        exact: Callable[[np.ndarray], Field],
    ) -> None:
        count, parts = len(values), Parts(exact, keep=1)
        inputs = [*common, *values.T, *(() if weights is None else weights.T)]
        program = Program(_graph(qualifier, weights is not None, len(common)), [side], BALLS)
        enclosures, self._slopes, sure, turning_sure = program.data(inputs, np.zeros(count, np.intp), _judged)

        # Balls cannot tell that all of a constant's gradient cancels.
        plain = np.zeros(count, bool) if qualifier == "depth" else (values == values[:, :1]).all(axis=1)
        plain &= sure & (True if weights is None else (weights == 1).all(axis=1))
        for slope in self._slopes[:3]:
            slope[plain] = 0
        self.defined, self.constant = np.ones(count, bool), ~np.any(self._slopes[:3], axis=0)
        if len(redo := np.flatnonzero(~(plain | (sure & turning_sure)))):
            field = exact(redo)
            ours = [self.defined, self.constant, *self._slopes, *(v for ball in enclosures for v in ball)]
            better = [field.defined, field.constant, *field._slopes]
            better += [v for ball in field.reference.enclosures for v in ball]
            for column, rows in zip(ours, better, strict=True):
                column[redo] = rows

        def constants(triangle: np.ndarray) -> np.ndarray:
            known = plain[triangle].all()
            return values[triangle, 0] if known else _on_demand(count, parts, "constants")[triangle]

        self.constants: Any = OnDemand(count, constants)
        self.top, self.bottom, self._turning = (
            _on_demand(count, parts, name) for name in ("top", "bottom", "_turning")
        )
        shared = [_on_demand(count, parts, name, i) for name in ("top", "bottom") for i in range(3)]
        self.reference = Reference(quotient_graph(), shared, enclosures)


def _on_demand(count: int, parts: Parts[Field], name: str, *column: int) -> Any:
    """One of the exact field's arrays, or a column of it."""

    def rows(triangle: np.ndarray) -> np.ndarray:
        field, row = parts.holding(triangle)
        return getattr(field, name)[row, *column]

    return OnDemand(count, rows)
