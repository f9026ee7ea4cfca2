"""Double-double numbers with a rigorous error radius. docs/reference/truth.md derives each bound.

A ball measures what each rounding lost, so its radius stays zero for as long as every operation is exact.
That lets it show that a result is exactly zero, a whole number or a tie.
"""

from __future__ import annotations

import math
import operator
from abc import abstractmethod
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple, NoReturn, TypeVar

import numpy as np

from precision.numbers import literal
from precision.numbers.operations import OPERATIONS
from precision.numbers.primitives import fast_two_sum, finite, two_product, two_sum
from precision.numbers.value import Condition, Data, NumberType, Value

U = 2.0**-53  # float64's unit roundoff
TINY = 2.0**-900  # far more than one operation can lose to underflow


class Ball(NamedTuple):
    """hi + lo, with |lo| ≤ u·|hi|, and a true value within `radius` of that."""

    hi: Any
    lo: Any = np.float64(0)
    spread: Any = np.float64(0)

    @property
    def centre(self) -> Any:
        return self.hi

    @property
    def radius(self) -> Any:
        """`spread` is itself computed with rounding, which doubling it more than covers."""
        return 2 * self.spread


ZERO, ONE = Ball(np.float64(0)), Ball(np.float64(1))
Parts = TypeVar("Parts", bound=tuple)


def choose(condition: Any, a: Parts, b: Parts) -> Parts:
    """One enclosure or the other, by a plain condition."""
    return type(a)(*(np.where(condition, p, q) for p, q in zip(a, b, strict=True)))


def only_if(sound: Any, a: Any) -> Any:
    """A ball or a `Rough` that holds anything, wherever it is not `sound`."""
    return a._replace(spread=np.where(sound, a.spread, math.inf))


def is_zero(a: Any) -> Any:
    return (a.centre == 0) & (a.spread == 0)


class Decision(NamedTuple):
    """A condition that may be undecided: then it neither holds nor fails."""

    holds: Any
    fails: Any
    sound: Any  # all that is compared surely has a value, so the truth is one or the other

    def __and__(self, other: Decision) -> Decision:
        return Decision(self.holds & other.holds, self.fails | other.fails, self.sound & other.sound)

    def __or__(self, other: Decision) -> Decision:
        return Decision(self.holds | other.holds, self.fails & other.fails, self.sound & other.sound)

    def __invert__(self) -> Decision:
        return Decision(self.fails, self.holds, self.sound)

    @classmethod
    def positive(cls, centre: Any, radius: Any) -> Decision:
        """Whether a number is above zero. After an overflow its centre or its radius is NaN."""
        return cls(centre > radius, centre + radius <= 0, finite(centre + radius))

    @property
    def decided(self) -> Any:
        return self.holds | self.fails


class Enclosing(NumberType):
    """A type whose numbers enclose a true value, and whose comparisons may be undecided.

    A finite enclosure also vouches that there is a true value. Beside the table's operations there are four
    that only a simplified graph has: `minimum`, `provided`, and `root` and `power`, which are `sqrt` and
    `pow` of a number that is known not to be negative.
    """

    def exact(self, data: Data) -> NoReturn:
        raise TypeError("an enclosure is not one exact number")

    def spacing(self, x: Fraction) -> NoReturn:
        raise TypeError("an enclosure has no spacing")

    @abstractmethod
    def less(self, a: Data, b: Data) -> Condition: ...

    @abstractmethod
    def enclose(self, operation: str, *operands: Data) -> Data:
        """The rule for an operation that has no method here, and is no formula of others."""

    @abstractmethod
    def provided(self, a: Data, b: Data) -> Data:
        """`a`, provided that `b` has a value."""

    @abstractmethod
    def minimum(self, a: Data, b: Data) -> Data:
        """The lesser. It is known as well as they are, even where nothing tells which of them it is."""

    def by_meaning(self, operation: str, *operands: Data) -> Data:
        if (meaning := OPERATIONS[operation]).kind == "formula":
            return meaning.exact(*(Value(self, x) for x in operands)).data
        if meaning.is_on_bits:
            return self.on_bits(operation, *operands)
        return self.enclose(operation, *operands)

    def on_bits(self, operation: str, *operands: Data) -> Data:
        meaning = OPERATIONS[operation]
        if meaning.kind == "integer":
            return self.of_whole_numbers(meaning.machine, *operands)
        hi, lo, _ = ball = self.as_ball(*operands)
        reach = abs(lo) + ball.radius
        reach = np.where(reach == 0, 0.0, 2 * reach + 4 * U * abs(hi))
        centre = hi + 0.0  # no true value is −0
        low, high = meaning.machine(centre - reach), meaning.machine(centre + reach)
        return self.exact_if((low == high) & finite(hi + reach), meaning.machine(centre))

    def as_ball(self, a: Data) -> Ball:
        """Only the enclosures on arrays have this and `exact_if`."""
        raise NotImplementedError

    def exact_if(self, sure: Any, x: Any) -> Data:
        """A float64 that is the true value where that is `sure`. Elsewhere nothing is known."""
        raise NotImplementedError

    def of_whole_numbers(self, function: Callable[..., Any], *operands: Data) -> Data:
        """A function on float64s that rounds nothing, of numbers that are truly whole."""
        with np.errstate(all="ignore"):
            balls = [self.as_ball(x) for x in operands]
            known = reduce(
                operator.and_, ((abs(x.lo) + x.radius < 0.25) & (abs(x.hi) < 2.0**33) for x in balls)
            )
            return self.exact_if(known, function(*(np.rint(x.hi) for x in balls)))

    def less_equal(self, a: Data, b: Data) -> Condition:
        return ~self.less(b, a)

    def equal(self, a: Data, b: Data) -> Condition:
        return ~(self.less(a, b) | self.less(b, a))

    def repeat_add(self, start: Data, step: Data, count: Data) -> Data:
        return self.by_meaning("repeat_add", start, step, count)


def _underflow(size: Any) -> Any:
    """TINY, or zero if `size` is: a product with an exact zero stays exact."""
    return np.fmin(size * 2.0**200, TINY)


def _last_part(a: Ball) -> Any:
    return abs(np.where(a.lo == 0, a.hi, a.lo))


class Balls(Enclosing):
    """Overflow and x/0 leave a NaN or an infinite radius."""

    name = "ball"
    compiles = True

    def round(self, exact: np.ndarray) -> Ball:
        if exact.dtype != object:
            return Ball(exact)
        hi, lo = literal.pairs(exact)
        return Ball(*fast_two_sum(hi, lo), U * abs(lo) + _underflow(abs(lo)))

    def enclose(self, operation: str, *operands: Ball) -> Ball:
        """A ball that holds anything, which leaves the sample to the intervals."""
        return operands[0]._replace(spread=np.float64(math.inf))

    def as_ball(self, a: Ball) -> Ball:
        return a

    def exact_if(self, sure: Any, x: Any) -> Ball:
        return only_if(sure, Ball(x, 0 * x, 0 * abs(x)))

    def add(self, a: Ball, b: Ball) -> Ball:
        (s, lost), (low, low_lost) = two_sum(a.hi, b.hi), two_sum(a.lo, b.lo)
        tail, tail_lost = two_sum(lost, low)
        return Ball(*fast_two_sum(s, tail), a.spread + b.spread + abs(low_lost) + abs(tail_lost))

    def subtract(self, a: Ball, b: Ball) -> Ball:
        return self.add(a, self.negate(b))

    def multiply(self, a: Ball, b: Ball) -> Ball:
        p, lost = two_product(a.hi, b.hi)
        (left, left_lost), (right, right_lost) = two_product(a.hi, b.lo), two_product(a.lo, b.hi)
        cross, cross_lost = two_sum(left, right)
        tail, tail_lost = two_sum(lost, cross)
        own = abs(left_lost) + abs(right_lost) + abs(cross_lost) + abs(tail_lost) + abs(a.lo * b.lo)
        a_size, b_size = abs(a.hi) + a.spread, abs(b.hi) + b.spread
        may_underflow = (_last_part(a) * _last_part(b) < TINY) | (a.spread + b.spread > 0)
        own = own + np.where(may_underflow, _underflow(np.fmin(a_size, b_size)), 0.0)
        return Ball(*fast_two_sum(p, tail), a_size * b.spread + b_size * a.spread + own)

    def divide(self, a: Ball, b: Ball) -> Ball:
        q = a.hi / b.hi
        p, lost = two_product(q, b.hi)
        quotient = Ball(*fast_two_sum(q, (((a.hi - p) - lost) + a.lo - q * b.lo) / b.hi))
        # However the quotient was found, it is out by (a − quotient·b) / b.
        residual = self._size(self.subtract(a, self.multiply(quotient, b)))
        return quotient._replace(spread=residual / np.fmax(abs(b.hi) - b.radius, 0.0) + _underflow(residual))

    def sqrt(self, a: Ball) -> Ball:
        r = np.sqrt(a.hi)
        p, lost = two_product(r, r)
        root = Ball(*fast_two_sum(r, (((a.hi - p) - lost) + a.lo) / (2 * r)))
        # The root is out by (a − root²) / (√a + root).
        residual = self._size(self.subtract(a, self.multiply(root, root)))
        spread = np.where(a.hi > a.radius, residual / r + _underflow(residual), math.inf)
        return choose(is_zero(a), ZERO, root._replace(spread=spread))

    def root(self, a: Ball) -> Ball:
        return self._from_zero(self.sqrt, a)

    def _from_zero(self, rising: Callable[[Ball], Ball], a: Ball) -> Ball:
        """A function that rises from 0 at 0, of a number that is not negative, though its ball may be."""
        reaches_zero = (a.hi <= 2 * a.radius) & (a.spread > 0)
        result = rising(choose(reaches_zero, Ball(abs(a.hi) + 2 * a.radius), a))
        return choose(reaches_zero, ZERO._replace(spread=self._size(result)), result)

    def _size(self, a: Ball) -> Any:
        return abs(a.hi) + abs(a.lo) + a.spread

    def floor(self, a: Ball) -> Ball:
        whole = np.floor(a.hi)
        whole_lo = np.where(whole == a.hi, np.floor(a.lo), 0.0)
        fraction, margin = (a.hi - whole) + (a.lo - whole_lo), a.radius + 4 * U
        decided = (a.spread == 0) | ((fraction > margin) & (fraction < 1 - margin))
        return Ball(*fast_two_sum(whole, whole_lo), np.where(decided, 0.0, 1 + a.radius))

    def negate(self, a: Ball) -> Ball:
        return Ball(-a.hi, -a.lo, a.spread)

    def absolute(self, a: Ball) -> Ball:
        return Ball(abs(a.hi), a.lo * np.copysign(1.0, a.hi), a.spread)

    def less(self, a: Ball, b: Ball) -> Decision:
        gap = self.subtract(b, a)
        return Decision.positive(gap.hi, gap.radius)

    def where(self, condition: Decision, a: Ball, b: Ball) -> Ball:
        chosen = choose(condition.holds, a, b)
        apart = abs(a.hi - b.hi) + abs(a.lo - b.lo)
        either = np.where(condition.sound, apart + a.spread + b.spread, math.inf)
        return chosen._replace(spread=np.where(condition.decided, chosen.spread, either))

    def minimum(self, a: Ball, b: Ball) -> Ball:
        gap = self.subtract(Ball(b.hi, b.lo), Ball(a.hi, a.lo))
        order = Decision.positive(gap.hi, gap.radius + a.radius + b.radius)
        chosen = choose(gap.hi > 0, a, b)
        either = np.where(order.sound, np.fmax(a.spread, b.spread) + gap.spread, math.inf)
        return chosen._replace(spread=np.where(order.decided, chosen.spread, either))

    def provided(self, a: Ball, b: Ball) -> Ball:
        return only_if(finite(self._size(b)), a)


def scaled_integers(integers: np.ndarray, exponent: np.ndarray) -> Ball:
    """Python ints times 2^exponent, many times faster than as Fractions."""
    dropped = np.maximum(literal.elementwise(int.bit_length, integers).astype(np.int64) - 120, 0)
    top = integers >> dropped.astype(object)
    hi = top.astype(np.float64)
    lo = (top - literal.elementwise(int, hi)).astype(np.float64)
    exact = (hi == 0) | ((abs(hi) < 2.0**106) & (exponent > -1000))
    with np.errstate(all="ignore"):
        hi, lo = (np.ldexp(part, (dropped + exponent).astype(np.int32)) for part in (hi, lo))
        return Ball(*fast_two_sum(hi, lo), np.where(exact, 0, 2 * U * U * abs(hi) + TINY))
