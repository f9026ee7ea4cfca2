"""The reference's first pass: double-double arithmetic whose error radius costs one operation a step.

Beside hi + lo runs `size`, the same formula on magnitudes. Roundings are counted once for the whole graph,
not for each sample, as multiples of it. docs/reference/truth.md lists the counts, which come from this:

- Sum. The lost part is exact and at most u·M. Forming lo rounds twice, each time at most j·u·M. The sum of
  two plain float64s is exact as a pair.
- Product. An operand's own error is multiplied by the other's magnitude, at most growth·M. The product of the
  low parts is dropped: at most jₐ·j_b·u²·M. Forming lo rounds at most three times.
- Quotient. b is normalised, and is then within 2u of its hi. The reciprocal is within 4u, even if subnormal,
  so |hₐ − q·h_b| ≤ 5u·Mₐ and the whole remainder is at most j·u·Mₐ. It rounds three times (3j), is scaled by
  a rounded reciprocal (5j), and that is of h_b and not of b (2j). Operands' errors add (δₐ + |q|·δ_b)/|b|.
- Choice. Either side is within the radius of a − b, plus that difference, of the side that is taken.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from precision.numbers.enclosures.ball import Ball, Balls, Decision, Enclosing, U
from precision.numbers.primitives import fast_two_sum, finite, fma, two_difference, two_product, two_sum

FLOOR = 2.0**-400  # the least size of an inexact number; even its square is far from underflow
SERIES, MOST = 2.0**17, 2.0**19  # the count that a series needs, and the most that a ball is given
SLACK = 1 + 2.0**-40  # covers the factors of 1 + u that the counts leave out


class Pair(NamedTuple):
    """|hi| ≤ size and |lo| ≤ j·u·size, and the true value is within k·u²·size of hi + lo."""

    hi: Any
    lo: Any
    size: Any
    j: float  # 0 for a plain float64, whose `lo` need not be looked at
    k: float  # 0 if hi + lo is exact, and then size = |hi|; otherwise size ≥ FLOOR, which covers underflow

    @property
    def growth(self) -> float:
        """A bound on the true value's magnitude, over `size`."""
        return 1 + self.j * U + self.k * U * U

    def plus_lo(self, x: Any) -> Any:
        return x + self.lo if self.j else x

    def tidied(self) -> "Pair":
        """Fold a large `lo` into `hi`, so that k grows as a chain's length and not as its square."""
        if self.j < 64:
            return self
        return Pair(*two_sum(self.hi, self.lo), self.size * SLACK, SLACK, self.k)

    def ball(self) -> Ball:
        hi, lo = two_sum(self.hi, self.lo) if self.j else (self.hi, self.lo)
        return Ball(hi, lo, self.k * U * U * self.size) if self.k else Ball(hi, lo, 0 * abs(hi))


def from_ball(a: Ball, k: float = 1) -> Pair:
    """`k` is the count that the radius is expected to need. What it lacks, the size makes up."""
    k = min(k, MOST)
    return Pair(a.hi, a.lo, abs(a.hi) + a.radius * (1 / (k * U * U)) + FLOOR, 1, k * SLACK)


class Pairs(Enclosing):
    """+ − × ÷ and choices are quick. Functions go through `Balls`."""

    name = "pair"
    compiles = True

    def __init__(self, balls: Balls) -> None:
        self.balls = balls

    def round(self, exact: np.ndarray) -> Pair:
        if exact.dtype == object:
            return from_ball(self.balls.round(exact))
        return Pair(exact, np.float64(0), abs(exact), 0, 0)

    def as_ball(self, a: Pair) -> Ball:
        return a.ball()

    def exact_if(self, sure: Any, x: Any) -> Pair:
        """It has no radius to widen, so it is NaN where it is not sure."""
        return self.round(np.where(sure, x, math.nan))

    def add(self, a: Pair, b: Pair) -> Pair:
        return self._sum(a, b, *two_sum(a.hi, b.hi))

    def subtract(self, a: Pair, b: Pair) -> Pair:
        return self._sum(a, self.negate(b), *two_difference(a.hi, b.hi))

    def _sum(self, a: Pair, b: Pair, s: Any, lost: Any) -> Pair:
        if not (a.j or b.j):
            return Pair(s, lost, abs(s), 1, 0)
        j, size = max(a.j, b.j) + 1, a.size + b.size
        size = size if a.k or b.k else size + FLOOR
        return Pair(s, b.plus_lo(a.plus_lo(lost)), size, j * SLACK, (max(a.k, b.k) + 2 * j) * SLACK).tidied()

    def multiply(self, a: Pair, b: Pair) -> Pair:
        p, lo = two_product(a.hi, b.hi)
        lo = fma(a.lo, b.hi, lo) if a.j else lo
        lo = fma(a.hi, b.lo, lo) if b.j else lo
        j = a.j + b.j + 1
        k = a.k * b.growth + b.k * a.growth + a.j * b.j + 3 * j
        k = math.inf if math.isnan(k) else k  # 0·∞, once a long iteration has overflowed the counts
        size = fma(a.size, b.size, FLOOR) if a.k or b.k else abs(p) + FLOOR
        return Pair(p, lo, size, j * SLACK, k * SLACK).tidied()

    def divide(self, a: Pair, b: Pair) -> Pair:
        b_hi, b_lo = fast_two_sum(b.hi, b.lo) if b.j else (b.hi, b.lo)
        inverse = 1 / b_hi
        q = a.hi * inverse
        remainder = a.plus_lo(fma(-q, b_hi, a.hi))
        remainder = fma(-q, b_lo, remainder) if b.j else remainder
        above, scale = a.size if a.k else a.size + FLOOR, abs(inverse)
        if b.k:  # the counts hold only while b.lo is small beside b.hi, and b is known to within an ulp
            sound = 2 * (b.j + b.k) * U * b.size < abs(b.hi)
            above, scale = fma(abs(q), b.size, above), np.where(sound, scale, math.inf)
        j = a.j + 6
        return Pair(
            q, remainder * inverse, fma(above, scale, FLOOR), j * SLACK, (max(a.k, b.k) + 10 * j) * SLACK
        ).tidied()

    def negate(self, a: Pair) -> Pair:
        return a._replace(hi=-a.hi, lo=-a.lo)

    def absolute(self, a: Pair) -> Pair:
        sign = np.copysign(1.0, a.plus_lo(a.hi))
        return a._replace(hi=a.hi * sign, lo=a.lo * sign)

    def floor(self, a: Pair) -> Pair:
        whole = self.balls.floor(a.ball())
        return self.exact_if((whole.spread == 0) & (whole.lo == 0), whole.hi)

    def enclose(self, operation: str, *operands: Pair) -> Pair:
        # Sizes multiply where counts only add, so keep in the count what the operands or a series bring.
        k = 4 * max(x.k for x in operands) + (1 if operation in ("sqrt", "root") else SERIES)
        return from_ball(self.balls.apply(operation, *(x.ball() for x in operands)), k)

    def root(self, a: Pair) -> Pair:
        return self.enclose("root", a)

    def power(self, a: Pair, b: Pair) -> Pair:
        return self.enclose("power", a, b)

    def less(self, a: Pair, b: Pair) -> Decision:
        gap = self.subtract(b, a).ball()
        return Decision.positive(gap.hi, gap.radius)

    def where(self, condition: Decision, a: Pair, b: Pair) -> Pair:
        """Where it is undecided, the two sides must agree. Balls may yet decide between two that do not."""
        if not (a.j or b.j):
            agree = condition.sound & (a.hi == b.hi)
            return self.exact_if(condition.decided | agree, np.where(condition.holds, a.hi, b.hi))
        gap = self.subtract(b, a)
        apart = abs(gap.hi + gap.lo)
        agree = condition.sound & (apart <= U * gap.size)
        either = np.where(agree, gap.size + apart * (2 / (gap.k * U * U)), math.inf)
        return _one_of(condition.holds, a, b, condition.decided, either, gap.k)

    def minimum(self, a: Pair, b: Pair) -> Pair:
        if not (a.j or b.j):
            return self.where(self.less(a, b), a, b)
        gap = self.subtract(b, a)
        ball = gap.ball()
        order = Decision.positive(ball.hi, ball.radius)
        return _one_of(ball.hi > 0, a, b, order.decided, np.where(order.sound, gap.size, math.inf), gap.k)

    def provided(self, a: Pair, b: Pair) -> Pair:
        return a._replace(hi=np.where(finite(b.plus_lo(b.hi) + b.k * b.size), a.hi, math.nan))


def _one_of(first: Any, a: Pair, b: Pair, decided: Any, either: Any, k: float) -> Pair:
    """`a` or `b`, with counts that hold for both. Where that was not `decided`, its size is `either`."""
    # The rest of the count goes into the size, so that a side that is not taken costs the other nothing.
    most = min(k, MOST)
    size = np.where(first, *(x.size * max(x.k / most, 1) if x.k else x.size + FLOOR for x in (a, b)))
    hi, lo = np.where(first, a.hi, b.hi), np.where(first, a.lo, b.lo)
    return Pair(hi, lo, np.where(decided, size, either * (k / most)), max(a.j, b.j), most * SLACK)
