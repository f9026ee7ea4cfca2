"""The reference of last resort: exact rationals, widened to an interval when irrational or too long."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from mpmath.libmp import fzero, libmpf

from precision.numbers import irrational
from precision.numbers.enclosures.ball import Enclosing
from precision.numbers.irrational import WHOLE_LINE, Ends
from precision.numbers.literal import elementwise
from precision.numbers.operations import OPERATIONS
from precision.numbers.scalar import NAN, ScalarType
from precision.numbers.value import Data


@dataclass(slots=True)
class MpInterval:
    """Some number between two ends."""

    ends: Ends


ANYTHING = MpInterval(WHOLE_LINE)  # until there are more bits, it may even have no value


class IntervalDecision(NamedTuple):
    """A condition that may neither hold nor fail, and why."""

    holds: Any
    fails: Any
    close: Any  # two intervals overlap, so more bits may decide it
    sound: Any  # all that is compared surely has a value

    def __and__(self, other: IntervalDecision) -> IntervalDecision:
        close, sound = self.close | other.close, self.sound & other.sound
        return IntervalDecision(self.holds & other.holds, self.fails | other.fails, close, sound)

    def __or__(self, other: IntervalDecision) -> IntervalDecision:
        return ~(~self & ~other)

    def __invert__(self) -> IntervalDecision:
        return self._replace(holds=self.fails, fails=self.holds)


class OutOfWork(Exception):
    """The work that was allowed has been done."""


class Intervals(Enclosing, ScalarType):
    """Each number is a Fraction, an `MpInterval` of so many `bits`, or NaN where there is no true value.

    Each step of an iteration may double the length of a Fraction. One past `longest` bits is widened.
    It counts its work, in units of about a microsecond, and stops when that passes what is `allowed`.
    """

    name = "interval"
    anything = ANYTHING

    def __init__(self, bits: int, longest: float, allowed: float = math.inf) -> None:
        self.bits, self.longest, self.allowed, self.work = bits, longest, allowed, 0.0

    def spend(self, work: float) -> None:
        self.work += work
        if self.work > self.allowed:
            raise OutOfWork

    def spend_on_result(self, x: Any) -> None:
        """Writing an interval out as rationals takes as many bits as its exponent."""
        self.spend(8)
        if isinstance(x, MpInterval):
            exponent = min(abs(irrational.largest_exponent(x.ends)), irrational.FARTHEST)
            self.spend(20 + 2 * _arithmetic_work(exponent))

    def nearest(self, x: Fraction) -> Fraction:
        return x

    def _ends(self, x: Fraction | MpInterval) -> Ends:
        return x.ends if isinstance(x, MpInterval) else irrational.interval(x, self.bits)

    def _between(self, low: Any, high: Any) -> Fraction | MpInterval:
        if not irrational.bounded((low, high)):
            return ANYTHING
        is_known = low == high and abs(low[2]) <= self.bits  # and its exponent lets it be written out
        return Fraction(*map(int, libmpf.to_rational(low))) if is_known else MpInterval((low, high))

    def enclose(self, operation: str, *operands: Data) -> Data:
        meaning = OPERATIONS[operation]
        is_series = meaning.kind == "elementary"

        def result(*numbers: Any) -> Any:
            if MpInterval not in map(type, numbers) and (x := meaning.exact(*numbers)) is not None:
                length = x.numerator.bit_length() + x.denominator.bit_length()
                self.spend(_arithmetic_work(length))
                return MpInterval(self._ends(x)) if length > self.longest else x
            if any(x is ANYTHING for x in numbers):
                return NAN if operation == "divide" and numbers[1] == 0 else ANYTHING
            ends = [self._ends(x) for x in numbers]
            self.spend(_series_work(self.bits, ends) if is_series else 3 * _arithmetic_work(self.bits))
            return self._between(*meaning.outward(*ends, self.bits))

        return self._each(result, *operands)

    on_bits = enclose

    def root(self, a: Data) -> Data:
        return self.enclose("sqrt", self._each(_not_negative, a))

    def power(self, a: Data, b: Data) -> Data:
        return self.enclose("pow", self._each(_not_negative, a), b)

    def provided(self, a: Data, b: Data) -> Data:
        return self._each(lambda a, b: ANYTHING if b is ANYTHING else a, a, b)

    def minimum(self, a: Data, b: Data) -> Data:
        def lesser(a: Any, b: Any) -> Any:
            if a is ANYTHING or b is ANYTHING:
                return ANYTHING
            if (below := self._below(a, b)) is not None:
                return a if below else b
            return self._between(*map(_least, self._ends(a), self._ends(b)))

        return self._each(lesser, a, b)

    def _below(self, a: Any, b: Any) -> bool | None:
        if isinstance(a, Fraction) and isinstance(b, Fraction):
            return a < b
        (low, high), (other_low, other_high) = self._ends(a), self._ends(b)
        surely, possibly = libmpf.mpf_lt(high, other_low), libmpf.mpf_lt(low, other_high)
        return surely if surely == possibly else None

    def less(self, a: Data, b: Data) -> IntervalDecision:
        answer = self._each(self._below, a, b)
        sound = self._compare(lambda a, b: a is not ANYTHING and b is not ANYTHING, a, b)
        holds, fails, close = (np.equal(answer, np.array(x, object)) for x in (True, False, None))
        return IntervalDecision(holds, fails, close, sound)

    def where(self, condition: IntervalDecision, a: Data, b: Data) -> Data:
        def choose(holds: bool, fails: bool, close: bool, sound: bool, a: Any, b: Any) -> Any:
            if holds or fails:
                return a if holds else b
            if not close:
                return NAN
            if not sound or any(x is NAN or x is ANYTHING for x in (a, b)):
                return ANYTHING
            # It is one or the other, and at the corner of a clamp the two agree.
            (low, high), (other_low, other_high) = self._ends(a), self._ends(b)
            return self._between(
                _least(low, other_low), other_high if libmpf.mpf_lt(high, other_high) else high
            )

        return elementwise(choose, *condition, a, b)


def _least(a: Any, b: Any) -> Any:
    return a if libmpf.mpf_lt(a, b) else b


def _not_negative(x: Any) -> Any:
    if isinstance(x, MpInterval) and x is not ANYTHING and libmpf.mpf_lt(x.ends[0], fzero):
        return MpInterval((fzero, x.ends[1]))
    return x


def _arithmetic_work(bits: int) -> float:
    """Python's gcd and division take time as the square of the length."""
    return 3 + bits / 256 + (bits / 2048) ** 2


def _series_work(bits: int, operands: list[Ends]) -> float:
    """A large argument needs as many more bits as its exponent."""
    exponent = min(max(0, *map(irrational.largest_exponent, operands)), irrational.FARTHEST)
    return 150 + (bits / 32) ** 2 + (exponent / 256) ** 2
