"""Balls that keep a radius of zero for as long as every operation is exact.

Ordinary balls widen at each step, so they can never show that a result is exactly zero, a whole number or
a tie. Such results are common, and these dearer balls settle them without leaving arrays for Fractions.
"""

from typing import Any

import numpy as np

from precision.numbers.ball import TINY, Ball, Balls, underflow
from precision.numbers.primitives import fast_two_sum, finite, two_product, two_sum


class TightBalls(Balls):
    """Measures what each rounding lost, where `Balls` bounds it."""

    name = "tight ball"

    def add(self, a: Ball, b: Ball) -> Ball:
        a, b = a.filled(), b.filled()
        (s, lost), (low, low_lost) = two_sum(a.hi, b.hi), two_sum(a.lo, b.lo)
        tail, tail_lost = two_sum(lost, low)
        return Ball(*fast_two_sum(s, tail), a.spread + b.spread + abs(low_lost) + abs(tail_lost))

    def multiply(self, a: Ball, b: Ball) -> Ball:
        a, b = a.filled(), b.filled()
        p, lost = two_product(a.hi, b.hi)
        (left, left_lost), (right, right_lost) = two_product(a.hi, b.lo), two_product(a.lo, b.hi)
        cross, cross_lost = two_sum(left, right)
        tail, tail_lost = two_sum(lost, cross)
        own = abs(left_lost) + abs(right_lost) + abs(cross_lost) + abs(tail_lost) + abs(a.lo * b.lo)
        a_size, b_size = abs(a.hi) + a.spread, abs(b.hi) + b.spread
        may_underflow = (_last_part(a) * _last_part(b) < TINY) | (a.spread + b.spread > 0)
        own = own + np.where(may_underflow, underflow(np.fmin(a_size, b_size)), 0.0)
        return Ball(*fast_two_sum(p, tail), a_size * b.spread + b_size * a.spread + own)

    def divide(self, a: Ball, b: Ball) -> Ball:
        q = super().divide(a, b)
        return self._exact_if(q, self.multiply(Ball(q.hi, q.lo), b), a)

    def sqrt(self, a: Ball) -> Ball:
        root = super().sqrt(a)
        return self._exact_if(root, self.multiply(Ball(root.hi, root.lo), Ball(root.hi, root.lo)), a)

    def _exact_if(self, result: Ball, undone: Ball, operand: Ball) -> Ball:
        """A result is exact if undoing the operation gives exactly its operand."""
        exact = self.equal(undone, operand).holds & finite(result.spread)
        return result._replace(spread=np.where(exact, 0.0, result.spread))


def _last_part(a: Ball) -> Any:
    return abs(np.where(a.lo == 0, a.hi, a.lo))


TIGHT_BALLS = TightBalls()
