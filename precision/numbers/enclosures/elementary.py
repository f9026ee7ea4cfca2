"""The elementary functions on balls: reduce the argument, sum a series, and carry the operand's radius.

Where a ball cannot tell, as after an overflow or at the edge of a domain, its radius is infinite.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from precision.numbers.enclosures.ball import (
    ONE,
    TINY,
    ZERO,
    Ball,
    Balls,
    choose,
    is_zero,
    only_if,
    scaled_integers,
)
from precision.numbers.enclosures.pair import Pairs
from precision.numbers.enclosures.series import ARITHMETIC, Series, exactly
from precision.numbers.operations import OPERATIONS
from precision.numbers.primitives import exponent, finite, mended, power_of_two, two_product, two_sum
from precision.numbers.value import Data

# To 256 bits, far past the doubt that rounding to a ball adds.
PI, LN2 = (OPERATIONS[f].between(Fraction(x), bits=256)[0] for f, x in (("acos", -1), ("log", 2)))
HUGE_ANGLE = 2.0**40  # past this, π as two float64s leaves too few digits of what is over a whole turn
TURN_BITS = 1200  # of 2π, after the point: all the turns in the largest float64 are then right to 2⁻¹⁷⁰
TURN = round(OPERATIONS["acos"].between(Fraction(-1), bits=2 * TURN_BITS)[0] * 2 ** (TURN_BITS + 1))
NEARLY_ZERO = ZERO._replace(spread=np.float64(TINY))

SINE = Series(lambda i: Fraction((-1) ** i, math.factorial(2 * i + 1)), reach=1.58**2)
EXP2 = Series(lambda i: LN2**i / math.factorial(i), reach=0.51)
LOG2 = Series(lambda i: 2 / LN2 / (2 * i + 1), reach=0.172**2)  # of (1 + z)/(1 − z)
ARCTANGENT = Series(lambda i: Fraction((-1) ** i, 2 * i + 1), reach=0.415**2)


def _signed(a: Any, sign: Any) -> Any:
    """A ball or a `Rough` times ±1."""
    return type(a)(*(part * sign for part in a[:-1]), a.spread)


def _scaled(a: Ball, n: Any) -> Ball:
    """a·2ⁿ."""
    factor = power_of_two(n)
    return Ball(*(part * factor for part in a))


def _sign_of_power(n: Any) -> Any:
    """(−1)ⁿ."""
    return 1 - 2 * (n - 2 * np.floor(n * 0.5))


def _less_whole_turns(hi: np.ndarray, lo: np.ndarray) -> Ball:
    """hi + lo modulo 2π, in Python's integers. The spread is left to the caller."""

    def in_units(x: np.ndarray) -> np.ndarray:
        fraction, binade = np.frexp(x)
        return (fraction * 2**53).astype(np.int64).astype(object) << (binade + TURN_BITS - 53).astype(object)

    return scaled_integers((in_units(hi) + in_units(lo)) % TURN, np.array(-TURN_BITS))


def _not_huge(a: Ball) -> Ball:
    """An angle with the same sine and cosine. What is under 2π as a ball is right to 2⁻¹⁰⁰."""
    huge = (abs(a.hi) > HUGE_ANGLE) & finite(a.hi + a.lo) & (a.spread < 1)
    hi, lo = mended(a[:2], ~huge, lambda *parts: _less_whole_turns(*parts)[:2], a.hi, a.lo)
    return Ball(hi, lo, np.where(huge, a.spread + 2.0**-100, a.spread))


def within_1000(n: Any) -> Any:
    return np.fmin(np.fmax(n, -1000.0), 1000.0)


class ElementaryFunctions:
    """What balls and `Roughs` share. Each has its own `_sine_past`, `_arctangent`, `exp2` and `log2`."""

    def __init__(self: Any) -> None:
        self._zero, self._one = self.of(0.0).data, self.of(1.0).data
        self._quarter_pi, self._ln2, self._log2_e = (self.of(x).data for x in (PI / 4, LN2, 1 / LN2))

    def sin(self: Any, a: Data) -> Data:
        n = np.rint(a.centre * (1 / math.pi))
        return _signed(self._sine_past(a, n), _sign_of_power(n))

    def cos(self: Any, a: Data) -> Data:
        n = np.floor(a.centre * (1 / math.pi))
        return _signed(self._sine_past(a, n + 0.5), -_sign_of_power(n))

    def tan(self: Any, a: Data) -> Data:
        return self.divide(self.sin(a), self.cos(a))

    def atan2(self: Any, y: Data, x: Data) -> Data:
        # Mirror the point into the first eighth of the circle, and turn the upper half of that back by π/4.
        up, right = np.where(y.centre < 0, -1.0, 1.0), np.where(x.centre < 0, -1.0, 1.0)
        height, width, steep = _signed(y, up), _signed(x, right), abs(y.centre) > abs(x.centre)
        p, q = choose(steep, width, height), choose(steep, height, width)
        turned = p.centre > 0.4142 * q.centre
        z = self.divide(choose(turned, self.subtract(p, q), p), choose(turned, self.add(p, q), q))
        eighths = np.where(turned, 1.0, np.where(steep, 2.0, 0.0))
        whole = self.multiply(type(z)(np.where(right < 0, 4 - eighths, eighths)), self._quarter_pi)
        angle = self.add(whole, _signed(self._arctangent(z), np.where(steep, -right, right)))
        off_the_cut = (x.centre > x.radius) | (abs(y.centre) > y.radius) | is_zero(y)
        return only_if(off_the_cut, _signed(angle, up))

    def atan(self: Any, a: Data) -> Data:
        return self.atan2(a, self._one)

    def _other_side(self: Any, a: Data) -> Data:
        return self.sqrt(self.multiply(self.subtract(self._one, a), self.add(self._one, a)))

    def asin(self: Any, a: Data) -> Data:
        return self.atan2(a, self._other_side(a))

    def acos(self: Any, a: Data) -> Data:
        return self.atan2(self._other_side(a), a)

    def exp(self: Any, a: Data) -> Data:
        return self.exp2(self.multiply(a, self._log2_e))

    def log(self: Any, a: Data) -> Data:
        return self.multiply(self.log2(a), self._ln2)

    def pow(self: Any, a: Data, b: Data) -> Data:
        vanishes = is_zero(a) & (b.centre > b.radius) & finite(b.centre)
        return choose(vanishes, self._zero, self.exp2(self.multiply(b, self.log2(a))))


class BallsWithFunctions(ElementaryFunctions, Balls):
    def __init__(self) -> None:
        super().__init__()
        self._rest_of_pi = ARITHMETIC.of(PI - Fraction(math.pi))

    def _sine_past(self, a: Ball, n: Any) -> Ball:
        """sin(a − n·π). Most of n·π is taken away exactly, so a zero of the sine keeps its digits."""
        turns, lost = two_product(n, np.float64(math.pi))
        rest = exactly(a.hi) - exactly(turns) + (exactly(a.lo) - exactly(lost))
        hi, lo, spread = (rest - exactly(n) * self._rest_of_pi).data.ball()
        sine = SINE.odd(Ball(hi, lo, np.where(is_zero(a) & (n == 0), 0.0, spread + a.spread)), slope=1)
        return only_if(abs(n) < 2.0**50, sine)

    def sin(self, a: Ball) -> Ball:
        return super().sin(_not_huge(a))

    def cos(self, a: Ball) -> Ball:
        return choose(is_zero(a), ONE, super().cos(_not_huge(a)))

    def _arctangent(self, z: Ball) -> Ball:
        return ARCTANGENT.odd(z, slope=1)

    def exp2(self, a: Ball) -> Ball:
        n = np.rint(a.hi)
        rest, rest_lo = two_sum(a.hi - n, a.lo)
        hi, lo, spread = EXP2(exactly(rest, rest_lo)).data.ball()
        spread = spread + hi * a.spread  # 2^d − 1 ≤ d, up to d = 1
        hi, lo, spread = _scaled(Ball(hi, lo, spread), within_1000(n))
        power = Ball(hi, lo, np.where((rest == 0) & (a.spread == 0), 0.0, spread + TINY))
        power = only_if((abs(n) <= 1000) & (a.radius < 1), power)
        return choose(a.hi + a.radius < -950, NEARLY_ZERO, power)

    def log2(self, a: Ball) -> Ball:
        n = within_1000(exponent(a.hi * math.sqrt(2)))
        m = _scaled(a, -n)  # from √½ to √2
        z = ((exactly(m.hi - 1) + exactly(m.lo)) / (exactly(m.hi, m.lo) + exactly(ONE.hi))).data.ball()
        is_whole = (m.hi == 1) & (a.lo == 0) & (a.spread == 0)
        z = z._replace(spread=np.where(is_whole, 0.0, z.spread + m.spread))  # z is less steep than m
        return only_if((a.hi > TINY) & (n < 1000), self.add(Ball(n), LOG2.odd(z, slope=3)))

    def power(self, a: Ball, b: Ball) -> Ball:
        rises = b.hi > b.radius
        return only_if(rises | (a.hi > 2 * a.radius), self._from_zero(lambda base: self.pow(base, b), a))


BALLS = BallsWithFunctions()
PAIRS = Pairs(BALLS)
