"""The reference of last resort: exact rationals, widened to an interval when irrational or too long."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from mpmath.libmp import libmpf

from precision.numbers import irrational
from precision.numbers.enclosures.ball import Enclosing
from precision.numbers.irrational import WHOLE_LINE, Ends
from precision.numbers.literal import elementwise
from precision.numbers.operations import OPERATIONS
from precision.numbers.scalar import NAN, ScalarType
from precision.numbers.value import Data


@dataclass(slots=True)
class Interval:
    """Some number between two ends."""

    ends: Ends


ANYTHING = Interval(WHOLE_LINE)  # until there are more bits, it may even have no value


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


class Intervals(Enclosing, ScalarType):
    """Each number is a Fraction, an `Interval` of so many `bits`, or NaN where there is no true value.

    Each step of an iteration may double the length of a Fraction. One past `longest` bits is widened.
    """

    name = "interval"
    anything = ANYTHING

    def __init__(self, bits: int, longest: float) -> None:
        self.bits, self.longest = bits, longest

    def nearest(self, x: Fraction) -> Fraction:
        return x

    def _ends(self, x: Fraction | Interval) -> Ends:
        return x.ends if isinstance(x, Interval) else irrational.interval(x, self.bits)

    def _between(self, low: Any, high: Any) -> Fraction | Interval:
        if not irrational.bounded((low, high)):
            return ANYTHING
        is_known = low == high and abs(low[2]) <= self.bits  # and its exponent lets it be written out
        return Fraction(*map(int, libmpf.to_rational(low))) if is_known else Interval((low, high))

    def enclose(self, operation: str, *operands: Data) -> Data:
        meaning = OPERATIONS[operation]

        def result(*numbers: Any) -> Any:
            if Interval not in map(type, numbers) and (x := meaning.exact(*numbers)) is not None:
                length = x.numerator.bit_length() + x.denominator.bit_length()
                return Interval(self._ends(x)) if length > self.longest else x
            if any(x is ANYTHING for x in numbers):
                return NAN if operation == "divide" and numbers[1] == 0 else ANYTHING
            return self._between(*meaning.outward(*map(self._ends, numbers), self.bits))

        return self._each(result, *operands)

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
            return self._between(low, other_high if libmpf.mpf_lt(high, other_high) else high)

        return elementwise(choose, *condition, a, b)
