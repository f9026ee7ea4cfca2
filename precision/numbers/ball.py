"""Double-double numbers with a rigorous error radius. docs/reference.md derives each bound."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any, NamedTuple, NoReturn

import numpy as np

from precision.numbers import literal
from precision.numbers.primitives import fast_two_sum, two_product, two_sum
from precision.numbers.value import NumberType, Value

U = 2.0**-53  # float64's unit roundoff
TINY = 2.0**-900  # more than one operation can lose to underflow


class _Zero:
    """A part known to be zero before any sample is seen. Terms that contain it cost nothing."""

    __array_ufunc__ = None

    def __add__(self, other: Any) -> Any:
        return other

    def __sub__(self, other: Any) -> Any:
        return -other

    def __mul__(self, other: Any = None) -> _Zero:
        return self

    __radd__ = __rsub__ = __add__
    __rmul__ = __neg__ = __abs__ = __mul__


ZERO = _Zero()


def _filled(part: Any) -> Any:
    return np.float64(0) if part is ZERO else part


class Ball(NamedTuple):
    """hi + lo, with |lo| ≤ u·|hi|, and a true value within `radius` of that."""

    hi: Any
    lo: Any = ZERO
    spread: Any = ZERO

    @property
    def radius(self) -> Any:
        """`spread` is itself computed with rounding. Doubling it covers that for 2⁴⁸ operations."""
        return _filled(2 * self.spread)

    def filled(self) -> Ball:
        return Ball(*map(_filled, self))


class Verdict(NamedTuple):
    """A condition that may be undecided: then it neither holds nor fails."""

    holds: Any
    fails: Any

    def __and__(self, other: Verdict) -> Verdict:
        return Verdict(self.holds & other.holds, self.fails | other.fails)

    def __or__(self, other: Verdict) -> Verdict:
        return Verdict(self.holds | other.holds, self.fails & other.fails)

    def __invert__(self) -> Verdict:
        return Verdict(self.fails, self.holds)


def underflow(size: Any) -> Any:
    """TINY, or zero if `size` is: a product with an exact zero stays exact."""
    return np.fmin(size * 2.0**200, TINY)


class Balls(NumberType):
    """Encloses the true result of every operation. Overflow and x/0 leave a NaN or an infinite radius."""

    name = "ball"
    compiles = True

    def round(self, exact: np.ndarray) -> Ball:
        if exact.dtype != object:
            return Ball(exact)
        hi = literal.floats(exact)
        lo = literal.remainders(exact, hi)
        return Ball(*fast_two_sum(hi, lo), U * abs(lo) + underflow(abs(lo)))

    def scaled(self, integers: np.ndarray, exponent: np.ndarray) -> Value:
        """Python ints times 2^exponent, many times faster than as Fractions."""
        dropped = np.maximum(literal.elementwise(int.bit_length, integers).astype(np.int64) - 120, 0)
        top = integers >> dropped.astype(object)
        hi = top.astype(np.float64)
        lo = (top - literal.elementwise(int, hi)).astype(np.float64)
        with np.errstate(all="ignore"):
            exact = (hi == 0) | ((abs(hi) < 2.0**106) & (exponent > -1000))
            hi, lo = (np.ldexp(part, (dropped + exponent).astype(np.int32)) for part in (hi, lo))
            return Value(self, Ball(*fast_two_sum(hi, lo), np.where(exact, 0, 2 * U * U * abs(hi) + TINY)))

    def exact(self, data: Ball) -> NoReturn:
        raise TypeError("a ball is not one exact number")

    def spacing(self, x: Fraction) -> NoReturn:
        raise TypeError("a ball has no spacing")

    def add(self, a: Ball, b: Ball) -> Ball:
        s, lost = two_sum(a.hi, b.hi)
        low = a.lo + b.lo
        if low is ZERO:
            return Ball(s, lost, a.spread + b.spread)
        tail = lost + low
        return Ball(*fast_two_sum(s, tail), a.spread + b.spread + 2 * U * (abs(low) + abs(tail)))

    def subtract(self, a: Ball, b: Ball) -> Ball:
        return self.add(a, self.negate(b))

    def multiply(self, a: Ball, b: Ball) -> Ball:
        p, lost = two_product(a.hi, b.hi)
        tail = lost + (a.hi * b.lo + a.lo * b.hi)
        a_size, b_size = abs(a.hi) + a.spread, abs(b.hi) + b.spread
        own = 8 * U * U * abs(p) + underflow(np.fmin(a_size, b_size))
        return Ball(*fast_two_sum(p, tail), a_size * b.spread + b_size * a.spread + own)

    def divide(self, a: Ball, b: Ball) -> Ball:
        q = a.hi / b.hi
        p, lost = two_product(q, b.hi)
        tail = (((a.hi - p) - lost) + a.lo - q * b.lo) / b.hi
        guard = underflow(abs(a.hi) + a.spread)
        room = np.fmax(abs(b.hi) - 2 * b.spread, 0.0)
        carried = (a.spread + abs(q) * b.spread + guard) / room
        return Ball(*fast_two_sum(q, tail), carried + 16 * U * U * abs(q) + guard)

    def sqrt(self, a: Ball) -> Ball:
        root = np.sqrt(a.hi)
        p, lost = two_product(root, root)
        tail = (((a.hi - p) - lost) + a.lo) / (2 * root)
        spread = np.where(a.hi > a.radius, (a.spread + TINY) / root + 8 * U * U * root, math.inf)
        is_zero = (a.hi == 0) & (a.radius == 0)
        return Ball(*(np.where(is_zero, 0.0, part) for part in (*fast_two_sum(root, tail), spread)))

    def floor(self, a: Ball) -> Ball:
        hi, lo, _ = a.filled()
        whole = np.floor(hi)
        whole_lo = np.where(whole == hi, np.floor(lo), 0.0)
        fraction, margin = (hi - whole) + (lo - whole_lo), a.radius + 4 * U
        decided = (a.radius == 0) | ((fraction > margin) & (fraction < 1 - margin))
        return Ball(*fast_two_sum(whole, whole_lo), np.where(decided, 0.0, math.inf))

    def negate(self, a: Ball) -> Ball:
        return Ball(-a.hi, -a.lo, a.spread)

    def absolute(self, a: Ball) -> Ball:
        return Ball(abs(a.hi), a.lo * np.copysign(1.0, a.hi), a.spread)

    def repeat_add(self, start: Ball, step: Ball, count: Ball) -> Ball:
        return self.mul_add(count, step, start)

    def less(self, a: Ball, b: Ball) -> Verdict:
        gap = self.subtract(b, a)
        middle = gap.hi + gap.lo  # NaN after an overflow
        return Verdict(middle > gap.radius, middle <= -gap.radius)

    def less_equal(self, a: Ball, b: Ball) -> Verdict:
        return ~self.less(b, a)

    def equal(self, a: Ball, b: Ball) -> Verdict:
        return ~(self.less(a, b) | self.less(b, a))

    def where(self, condition: Verdict, a: Ball, b: Ball) -> Ball:
        hi, lo, spread = (
            np.where(condition.holds, x, y) for x, y in zip(a.filled(), b.filled(), strict=True)
        )
        return Ball(hi, lo, np.where(condition.holds | condition.fails, spread, math.inf))


BALLS = Balls()
