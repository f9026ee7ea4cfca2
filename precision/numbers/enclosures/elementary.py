"""The elementary functions on balls: reduce the argument, sum a series, and carry the operand's radius.

Where a ball cannot tell, as for a huge angle or at the edge of a domain, its radius is infinite.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from precision.numbers.enclosures.ball import ONE, TINY, ZERO, Ball, Balls, choose
from precision.numbers.enclosures.pair import Pairs
from precision.numbers.enclosures.series import ARITHMETIC, Series, exactly
from precision.numbers.operations import OPERATIONS
from precision.numbers.primitives import exponent, power_of_two, two_product, two_sum
from precision.numbers.value import Data

# To 256 bits, far past the doubt that rounding to a ball adds.
PI, LN2 = (OPERATIONS[f].between(Fraction(x), bits=256)[0] for f, x in (("acos", -1), ("log", 2)))
NEARLY_ZERO = ZERO._replace(spread=np.float64(TINY))

SINE = Series(lambda i: Fraction((-1) ** i, math.factorial(2 * i + 1)), reach=1.58**2)
EXP2 = Series(lambda i: LN2**i / math.factorial(i), reach=0.51)
LOG2 = Series(lambda i: 2 / LN2 / (2 * i + 1), reach=0.172**2)  # of (1 + z)/(1 − z)
ARCTANGENT = Series(lambda i: Fraction((-1) ** i, 2 * i + 1), reach=0.415**2)


def _times(a: Ball, factor: Any) -> Ball:
    """For ±1, or a power of two."""
    return Ball(a.hi * factor, a.lo * factor, a.spread * abs(factor))


def _only_if(sound: Any, a: Ball) -> Ball:
    return a._replace(spread=np.where(sound, a.spread, math.inf))


def _is_zero(a: Ball) -> Any:
    return (a.hi == 0) & (a.spread == 0)


def sign_of_power(n: Any) -> Any:
    """(−1)ⁿ."""
    return 1 - 2 * (n - 2 * np.floor(n * 0.5))


def within_1000(n: Any) -> Any:
    return np.fmin(np.fmax(n, -1000.0), 1000.0)


class DerivedFunctions:
    """For an enclosure that has sin, cos, atan2, exp2 and log2: the functions that are formulas of those."""

    def __init__(self: Any) -> None:
        self._one = self.of(1.0).data
        self._quarter_pi, self._ln2, self._log2_e = (self.of(x).data for x in (PI / 4, LN2, 1 / LN2))

    def tan(self: Any, a: Data) -> Data:
        return self.divide(self.sin(a), self.cos(a))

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


class BallsWithFunctions(DerivedFunctions, Balls):
    def __init__(self) -> None:
        super().__init__()
        self._rest_of_pi = ARITHMETIC.of(PI - Fraction(math.pi))

    def _sine_past(self, a: Ball, n: Any) -> Ball:
        """sin(a − n·π). Most of n·π is taken away exactly, so a zero of the sine keeps its digits."""
        turns, lost = two_product(n, np.float64(math.pi))
        rest = exactly(a.hi) - exactly(turns) + (exactly(a.lo) - exactly(lost))
        hi, lo, spread = (rest - exactly(n) * self._rest_of_pi).data.ball()
        sine = SINE.odd(Ball(hi, lo, np.where(_is_zero(a) & (n == 0), 0.0, spread + a.spread)), slope=1)
        return _only_if(abs(n) < 2.0**50, sine)

    def sin(self, a: Ball) -> Ball:
        n = np.rint(a.hi * (1 / math.pi))
        return _times(self._sine_past(a, n), sign_of_power(n))

    def cos(self, a: Ball) -> Ball:
        n = np.floor(a.hi * (1 / math.pi))
        return choose(_is_zero(a), ONE, _times(self._sine_past(a, n + 0.5), -sign_of_power(n)))

    def atan2(self, y: Ball, x: Ball) -> Ball:
        # Mirror the point into the first eighth of the circle, and turn the upper half of that back by π/4.
        up, right = np.where(y.hi < 0, -1.0, 1.0), np.where(x.hi < 0, -1.0, 1.0)
        height, width, steep = _times(y, up), _times(x, right), abs(y.hi) > abs(x.hi)
        p, q = choose(steep, width, height), choose(steep, height, width)
        turned = p.hi > 0.4142 * q.hi
        z = self.divide(choose(turned, self.subtract(p, q), p), choose(turned, self.add(p, q), q))
        eighths = np.where(turned, 1.0, np.where(steep, 2.0, 0.0))
        whole = self.multiply(Ball(np.where(right < 0, 4 - eighths, eighths)), self._quarter_pi)
        angle = self.add(whole, _times(ARCTANGENT.odd(z, slope=1), np.where(steep, -right, right)))
        off_the_cut = (x.hi > x.radius) | (abs(y.hi) > y.radius) | _is_zero(y)
        return _only_if(off_the_cut, _times(angle, up))

    def exp2(self, a: Ball) -> Ball:
        n = np.rint(a.hi)
        rest, rest_lo = two_sum(a.hi - n, a.lo)
        hi, lo, spread = EXP2(exactly(rest, rest_lo)).data.ball()
        spread = spread + hi * a.spread  # 2^d − 1 ≤ d, up to d = 1
        hi, lo, spread = _times(Ball(hi, lo, spread), power_of_two(within_1000(n)))
        power = Ball(hi, lo, np.where((rest == 0) & (a.spread == 0), 0.0, spread + TINY))
        power = _only_if((abs(n) <= 1000) & (a.radius < 1), power)
        overflows = (a.hi - a.radius > 1100) & (a.hi < math.inf)
        power = power._replace(hi=np.where(overflows, math.inf, hi + 0 * hi))  # it is infinite only then
        return choose(a.hi + a.radius < -950, NEARLY_ZERO, power)

    def log2(self, a: Ball) -> Ball:
        n = within_1000(exponent(a.hi * math.sqrt(2)))
        m = _times(a, power_of_two(-n))  # from √½ to √2
        z = ((exactly(m.hi - 1) + exactly(m.lo)) / (exactly(m.hi, m.lo) + exactly(ONE.hi))).data.ball()
        is_whole = (m.hi == 1) & (a.lo == 0) & (a.spread == 0)
        z = z._replace(spread=np.where(is_whole, 0.0, z.spread + m.spread))  # z is less steep than m
        return _only_if((a.hi > TINY) & (n < 1000), self.add(Ball(n), LOG2.odd(z, slope=3)))

    def pow(self, a: Ball, b: Ball) -> Ball:
        return choose(_is_zero(a) & (b.hi > b.radius), ZERO, self.exp2(self.multiply(b, self.log2(a))))

    def power(self, a: Ball, b: Ball) -> Ball:
        rises = b.hi > b.radius
        return _only_if(rises | (a.hi > 2 * a.radius), self._from_zero(lambda base: self.pow(base, b), a))


BALLS = BallsWithFunctions()
PAIRS = Pairs(BALLS)
