"""The true value of a graph: pairs for nearly every sample, balls for most others, rationals for the rest."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from precision.graph.compiling.schedule import fused
from precision.graph.nodes import Graph
from precision.graph.program import Program
from precision.graph.reference.interval import ANYTHING, Interval, Intervals
from precision.numbers import literal
from precision.numbers.binary import Binary
from precision.numbers.enclosures.ball import Ball, U
from precision.numbers.enclosures.elementary import BALLS, PAIRS
from precision.numbers.enclosures.pair import Pair, from_ball
from precision.numbers.formats import FLOAT64
from precision.numbers.irrational import rationals
from precision.numbers.primitives import finite
from precision.numbers.scalar import NAN
from precision.numbers.value import NumberType, Value

TOLERANCE = 2.0**-74  # relative; under half a millionth of an ulp in any format within float64
BITS = (256, 1536, 8192)  # of an interval, tried in turn
LONGEST = 32  # times those bits: the length at which a rational gives way to an interval


class Comparison(NamedTuple):
    """Values beside their truths, as float64. A truth is NaN where there is none, or none was `settled`."""

    value: np.ndarray
    truth: np.ndarray
    error: np.ndarray
    ulps: np.ndarray
    settled: np.ndarray


class Reference:
    """A graph with one output, on exact inputs. `shared` and `group` are as in `Program`.

    `enclosures` may give the shared inputs as balls, where the caller has a quicker way to make them. Only
    the rows of `shared` that need rationals are then looked at.
    """

    def __init__(self, graph: Graph, shared: Sequence[Any] = (), enclosures: Sequence[Ball] = ()) -> None:
        self.graph, self.enclosures = graph, enclosures
        self.shared = (
            shared if enclosures else [x.exact() if isinstance(x, Value) else np.asarray(x) for x in shared]
        )

    @cached_property
    def _quick(self) -> Program:
        with np.errstate(all="ignore"):
            shared = [Value(PAIRS, from_ball(x)) for x in self.enclosures] or self.shared
            return Program(self.graph, shared, PAIRS)

    @cached_property
    def _careful(self) -> Program:
        return Program(self.graph, [Value(BALLS, x) for x in self.enclosures] or self.shared, BALLS)

    def balls(self, *samples: np.ndarray, group: np.ndarray | None = None) -> tuple[Ball, np.ndarray]:
        """An enclosure of each true value, and where it is narrow enough to use."""
        return self._narrowest(samples, group, _judged_pair)

    def _narrowest(self, samples: Sequence[np.ndarray], group: np.ndarray | None, then: Any) -> Any:
        ball, narrow = self._quick.data(samples, group, then)
        if not narrow.all():
            redo = np.flatnonzero(~narrow)
            again = [x[redo] for x in samples], None if group is None else group[redo]
            better, narrow[redo] = self._careful.data(*again, _judged)
            for part, better_part in zip(ball, better, strict=False):
                part[redo] = better_part
        return ball, narrow

    def exactly(
        self, *samples: np.ndarray, group: np.ndarray | None = None, like: NumberType | None = None
    ) -> Any:
        """Each true value as a Fraction, NaN where there is none, or None where none could be settled.

        Past an irrational result the Fraction is only near enough for float64 and the type `like`. If that
        type rounds, the same goes for a Fraction that would grow very long.
        """
        size = len(group) if group is not None else len(samples[0]) if samples else 1
        results, waiting = np.full(size, None), np.arange(size)
        longest = LONGEST if like and like.spacing(Fraction(1)) else math.inf
        for bits in BITS:
            if not len(waiting):
                break
            groups, regrouped = np.unique(
                waiting * 0 if group is None else group[waiting], return_inverse=True
            )
            shared = [x[groups] if x.size > 1 else x for x in self.shared]
            program = Program(self.graph, shared, Intervals(bits, longest * bits))
            (found,) = program.data([x[waiting] for x in samples], regrouped)
            results[waiting] = literal.elementwise(partial(_settle, like=like, bits=bits), found)
            waiting = waiting[[x is None for x in results[waiting]]]
        return results

    def pairs(self, *samples: np.ndarray, group: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Each true value as hi + lo, to a relative 2⁻⁷⁴; NaN where there is none."""
        (hi, lo), narrow = self._narrowest(samples, group, _centre_of_pair)
        if not narrow.all():
            redo = np.flatnonzero(~narrow)
            exact = self.exactly(*(x[redo] for x in samples), group=None if group is None else group[redo])
            exact[[x is None for x in exact]] = NAN
            hi[redo], lo[redo] = literal.pairs(exact)
        return hi, lo

    def compare(
        self, value: Value, number: NumberType, *samples: np.ndarray, group: np.ndarray | None = None
    ) -> Comparison:
        """How far `value` is from the truth, right to a millionth of an ulp of `number`."""
        size = len(value)
        if isinstance(number, Binary) and isinstance(value.type, Binary):
            ball, settled = self.balls(*samples, group=group)
            computed = value.floats()
            error, ulps = fused(
                lambda _, x: _difference(number, *x),
                [],
                [computed, ball],
                None,
                size,
                name=(_difference, number),
            )
            result = Comparison(computed, ball.hi, error, ulps, settled)
        else:
            result = Comparison(
                value.floats(), np.empty(size), np.empty(size), np.empty(size), np.zeros(size, bool)
            )
        if not result.settled.all():
            redo = np.flatnonzero(~result.settled)
            groups = None if group is None else group[redo]
            truths = self.exactly(*(x[redo] for x in samples), group=groups, like=number)
            rows = [
                _exact_difference(number, *pair) for pair in zip(value[redo].exact(), truths, strict=True)
            ]
            result.truth[redo], result.error[redo], result.ulps[redo] = np.array(rows).T
            result.settled[redo] = [x is not None for x in truths]
        return result


def _judged(ball: Ball) -> tuple[Ball, Any]:
    """The ball, and whether it is within the tolerance and has `hi` as the nearest float64 throughout."""
    return ball, (_is_narrow(ball.hi, ball.lo, ball.radius) | (ball.radius == 0)) & finite(ball.hi + ball.lo)


def _is_narrow(hi: Any, lo: Any, radius: Any) -> Any:
    reach = (abs(lo) + radius) * (1 + 2.0**-50)
    return (radius <= TOLERANCE * abs(hi)) & (abs(hi) - reach == abs(hi))


def _judged_pair(pair: Pair) -> tuple[Ball, Any]:
    ball = pair.ball()
    if not pair.k:
        return _judged(ball)
    # It is not exact, and an overflow has left a NaN in `lo`, so the one test is enough.
    return ball, _is_narrow(ball.hi, ball.lo, 2 * pair.k * U * U * pair.size)


def _centre_of_pair(pair: Pair) -> tuple[Any, Any]:
    ball, narrow = _judged_pair(pair)
    return ball[:2], narrow


def _settle(x: Any, like: NumberType | None, bits: int) -> Any:
    """A rational that may stand for `x`, or None."""
    if not isinstance(x, Interval):
        return x
    if x is ANYTHING:
        return None
    low, high = rationals(x.ends, bits)
    below, above = literal.nearest_float(low), literal.nearest_float(high)
    # A float64 in the interval, such as zero, is most likely the true value itself.
    point = Fraction(below) if math.isfinite(below) and low <= below <= high else (low + high) / 2
    spacing = _spacing(like, point) if like else FLOAT64.spacing(point)
    if bits < BITS[-1] and (below != above or not (spacing or point)):
        return None  # an exact tie, or a zero with no spacing, is accepted only when there are no more bits
    return point if (high - low) * 2**64 <= min(FLOAT64.spacing(point), spacing or math.inf) else None


def _spacing(number: NumberType, x: Fraction) -> Fraction:
    """Zero where a user's type has none, since `x` overflows it."""
    try:
        return number.spacing(x)
    except ArithmeticError:
        return Fraction(0)


def _difference(number: Binary, value: Any, truth: Ball) -> tuple[Any, Any]:
    error = (value - truth.hi) - truth.lo
    error = np.where(abs(error) <= truth.radius, 0.0, error)  # as near to exact as can be told
    spacing = number.format.spacings(abs(truth.hi), truth.lo * np.copysign(1.0, truth.hi) + truth.radius)
    return error, abs(error) / spacing


def _exact_difference(number: NumberType, value: Any, truth: Any) -> tuple[float, float, float]:
    if truth is None or truth is NAN:
        return math.nan, math.nan, math.nan
    value = literal.exact_scalar(value)
    if isinstance(value, float):
        return literal.nearest_float(truth), value, abs(value)
    error, spacing = value - truth, _spacing(number, truth)
    ulps = abs(error) / spacing if spacing else math.inf if error else 0.0
    return literal.nearest_float(truth), literal.nearest_float(error), literal.nearest_float(ulps)
