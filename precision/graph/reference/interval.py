"""The reference of last resort: exact rationals, widened to an interval by a root or by growing too long."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from mpmath.libmp import libmpf, libmpi

from precision.graph.reference.ball import Enclosing
from precision.numbers.literal import elementwise, root_bounds
from precision.numbers.scalar import FARTHEST, NAN, ScalarType
from precision.numbers.value import Data

OUTWARD = {
    operator.add: libmpi.mpi_add,
    operator.sub: libmpi.mpi_sub,
    operator.mul: libmpi.mpi_mul,
    operator.truediv: libmpi.mpi_div,
    operator.neg: libmpi.mpi_neg,
    operator.abs: libmpi.mpi_abs,
}


@dataclass(slots=True)
class Interval:
    """Some number between two of mpmath's raw floats, whose exponents have no limit."""

    ends: tuple[Any, Any]

    def rationals(self, bits: int) -> tuple[Fraction, Fraction]:
        """The ends, rounded outward. Far past the range of any format, both are scaled back to FARTHEST."""
        top = max(exponent + length for _, digits, exponent, length in self.ends if digits)
        unit = Fraction(2) ** (max(-FARTHEST, min(top, FARTHEST)) - bits)
        low, high = (libmpf.mpf_shift(end, bits - top) for end in self.ends)
        return int(libmpf.to_int(low, "f")) * unit, int(libmpf.to_int(high, "c")) * unit


ANYTHING = Interval((libmpf.fninf, libmpf.finf))  # until there are more bits, it may even have no value


class Decision(NamedTuple):
    """A condition that may neither hold nor fail, and why."""

    holds: Any
    fails: Any
    close: Any  # two intervals overlap, so more bits may decide it
    sound: Any  # all that is compared surely has a value

    def __and__(self, other: Decision) -> Decision:
        close, sound = self.close | other.close, self.sound & other.sound
        return Decision(self.holds & other.holds, self.fails | other.fails, close, sound)

    def __or__(self, other: Decision) -> Decision:
        return ~(~self & ~other)

    def __invert__(self) -> Decision:
        return self._replace(holds=self.fails, fails=self.holds)


def _between(low: Any, high: Any) -> Fraction | Interval:
    return Fraction(0) if low == high == libmpf.fzero else Interval((low, high))


class Intervals(Enclosing, ScalarType):
    """Each number is a Fraction, an `Interval` of so many `bits`, or NaN where there is no true value.

    Each step of an iteration may double the length of a Fraction. One past `longest` bits is widened.
    """

    name = "interval"

    def __init__(self, bits: int, longest: float) -> None:
        self.bits, self.longest = bits, longest

    def nearest(self, x: Fraction) -> Fraction:
        return x

    def _ends(self, x: Fraction | Interval) -> tuple[Any, ...]:
        if isinstance(x, Interval):
            return x.ends
        return tuple(libmpf.from_rational(x.numerator, x.denominator, self.bits, side) for side in "fc")

    def operate(self, operation: Callable[..., Any], *numbers: Any) -> Any:
        if Interval not in map(type, numbers):
            x = operation(*numbers)
            length = x.numerator.bit_length() + x.denominator.bit_length()
            return Interval(self._ends(x)) if length > self.longest else x
        if operation is operator.truediv and numbers[1] == 0:
            return NAN
        if any(x is ANYTHING for x in numbers):
            return ANYTHING
        low, high = OUTWARD[operation](*map(self._ends, numbers), self.bits)
        return ANYTHING if low == libmpf.fninf or high == libmpf.finf else _between(low, high)

    def mul_add(self, a: Data, b: Data, c: Data) -> Data:
        return self.add(self.multiply(a, b), c)

    def sqrt(self, a: Data) -> Data:
        def root(x: Any) -> Any:
            low, high = self._ends(x)
            if libmpf.mpf_sign(low) < 0:
                return NAN if libmpf.mpf_sign(high) < 0 else ANYTHING
            if isinstance(x, Fraction):
                below, above = root_bounds(x, 0)
                if below == above:
                    return below
            return Interval(libmpi.mpi_sqrt((low, high), self.bits))

        return self._each(root, a)

    def floor(self, a: Data) -> Data:
        def whole(x: Any) -> Any:
            if isinstance(x, Fraction):
                return Fraction(math.floor(x))
            if x is ANYTHING:
                return x
            low, high = map(libmpf.mpf_floor, x.ends)
            is_known = low == high and low[2] <= self.bits  # and its exponent lets it be written out
            return Fraction(int(libmpf.to_int(low))) if is_known else Interval((low, high))

        return self._each(whole, a)

    def less(self, a: Data, b: Data) -> Decision:
        def below(a: Any, b: Any) -> bool | None:
            if isinstance(a, Fraction) and isinstance(b, Fraction):
                return a < b
            (low, high), (other_low, other_high) = self._ends(a), self._ends(b)
            surely, possibly = libmpf.mpf_lt(high, other_low), libmpf.mpf_lt(low, other_high)
            return surely if surely == possibly else None

        answer = self._each(below, a, b)
        sound = self._compare(lambda a, b: a is not ANYTHING and b is not ANYTHING, a, b)
        holds, fails, close = (np.equal(answer, np.array(x, object)) for x in (True, False, None))
        return Decision(holds, fails, close, sound)

    def where(self, condition: Decision, a: Data, b: Data) -> Data:
        def choose(holds: bool, fails: bool, close: bool, sound: bool, a: Any, b: Any) -> Any:
            if holds or fails:
                return a if holds else b
            if not close:
                return NAN
            if not sound or any(x is NAN or x is ANYTHING for x in (a, b)):
                return ANYTHING
            # It is one or the other, and at the corner of a clamp the two agree.
            (low, high), (other_low, other_high) = self._ends(a), self._ends(b)
            low = low if libmpf.mpf_lt(low, other_low) else other_low
            return _between(low, other_high if libmpf.mpf_lt(high, other_high) else high)

        return elementwise(choose, *condition, a, b)
