"""The reference of last resort: exact rationals, widened to an interval only by an irrational root."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from precision.numbers.ball import Verdict
from precision.numbers.literal import root_bounds
from precision.numbers.scalar import NAN, ScalarType
from precision.numbers.value import Data


class Interval:
    """Some number from `low` to `high`."""

    def __init__(self, low: Any, high: Any) -> None:
        self.low, self.high = low, high


ANYTHING = Interval(-math.inf, math.inf)  # more bits are needed before anything can be said


class Ends(NamedTuple):
    low: Any
    high: Any


def ends(x: Fraction | Interval) -> Ends:
    return Ends(x.low, x.high) if isinstance(x, Interval) else Ends(x, x)


def _hull(*points: Fraction) -> Fraction | Interval:
    low, high = min(points), max(points)
    return low if low == high else Interval(low, high)


class Intervals(ScalarType):
    """Each number is a Fraction, an `Interval`, or NaN where there is no true value."""

    name = "interval"

    def __init__(self, root_bits: int) -> None:
        self.root_bits = root_bits

    def nearest(self, x: Fraction) -> Fraction:
        return x

    def spacing(self, x: Fraction) -> Fraction:
        return Fraction(0)

    def operate(self, operation: Callable[..., Any], *numbers: Any) -> Any:
        if Interval not in map(type, numbers):
            return operation(*numbers)
        last = ends(numbers[-1])
        through_zero = isinstance(numbers[-1], Interval) and last.low <= 0 <= last.high
        if any(x is ANYTHING for x in numbers) or (operation is operator.truediv and through_zero):
            return ANYTHING
        # Each operation is monotonic in each operand, but for abs at zero.
        corners = [operation(*corner) for corner in product(*map(ends, numbers))]
        return _hull(*corners, Fraction(0)) if operation is operator.abs and through_zero else _hull(*corners)

    def sqrt(self, a: Data) -> Data:
        def root(x: Any) -> Any:
            low, high = ends(x)
            if low < 0:
                return NAN if high < 0 else ANYTHING
            return _hull(*root_bounds(low, self.root_bits), *root_bounds(high, self.root_bits))

        return self._each(root, a)

    def floor(self, a: Data) -> Data:
        return self._operate(lambda x: Fraction(math.floor(x)), a)

    def less(self, a: Data, b: Data) -> Verdict:
        holds = self._compare(lambda a, b: ends(a).high < ends(b).low, a, b)
        return Verdict(holds, self._compare(lambda a, b: ends(a).low >= ends(b).high, a, b))

    def less_equal(self, a: Data, b: Data) -> Verdict:
        return ~self.less(b, a)

    def equal(self, a: Data, b: Data) -> Verdict:
        return ~(self.less(a, b) | self.less(b, a))

    def where(self, condition: Verdict, a: Data, b: Data) -> Data:
        # With no root in the graph, only an operand with no true value leaves a comparison undecided.
        undecided = np.array(ANYTHING if self.root_bits else NAN, object)
        return np.where(condition.holds, a, np.where(condition.fails, b, undecided))

    def repeat_add(self, start: Data, step: Data, count: Data) -> Data:
        return self.mul_add(count, step, start)
