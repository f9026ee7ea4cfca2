"""Plain float64 with a running bound on its error: the cheapest enclosure. It screens, and decides signs.

No step is a fused multiply-add, which NumPy is slow to make.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from precision.numbers.enclosures.ball import TINY, Ball, Decision, Enclosing, U, choose, is_zero, only_if
from precision.numbers.enclosures.elementary import (
    ARCTANGENT,
    BALLS,
    EXP2,
    LOG2,
    PI,
    SINE,
    ElementaryFunctions,
    within_1000,
)
from precision.numbers.enclosures.series import Series
from precision.numbers.primitives import exponent, finite, power_of_two


class Rough(NamedTuple):
    """The true value is within `radius` of `value`. After an overflow, no test of `low` or `high` holds."""

    value: Any
    spread: Any = np.float64(0)

    @classmethod
    def of(cls, ball: Ball) -> "Rough":
        return cls(ball.hi, abs(ball.lo) + ball.spread)

    @property
    def centre(self) -> Any:
        return self.value

    @property
    def radius(self) -> Any:
        """Twice `spread`, which covers the roundings in that, and those in `low` and `high`."""
        return 2 * self.spread

    @property
    def low(self) -> Any:
        return self.value - self.radius

    @property
    def high(self) -> Any:
        return self.value + self.radius

    @property
    def has_sign(self) -> Any:
        return abs(self.value) > self.radius


ZERO, HALF_TURN = Rough(np.float64(0)), Rough.of(BALLS.of(PI).data)


def _odd(series: Series, x: Rough, slope: float) -> Rough:
    """x·series(x²), for a function that is nowhere steeper than `slope`."""
    total, error = series.plainly(x.value * x.value)
    value = x.value * total
    return Rough(value, abs(x.value) * error + U * abs(value) + TINY + slope * x.spread)


class Roughs(ElementaryFunctions, Enclosing):
    """Where it cannot tell, as at the edge of a domain or after an overflow, its radius is not finite."""

    name = "rough"
    compiles = True

    def round(self, exact: np.ndarray) -> Rough:
        if exact.dtype == object:
            return Rough.of(BALLS.round(exact))
        return Rough(exact, 0 * abs(exact))  # an infinite input has no true value

    def enclose(self, operation: str, *operands: Rough) -> Rough:
        return Rough(operands[0].value, np.float64(np.inf))

    def as_ball(self, a: Rough) -> Ball:
        return Ball(a.value, spread=a.spread)

    def exact_if(self, sure: Any, x: Any) -> Rough:
        return only_if(sure, self.round(x))

    def add(self, a: Rough, b: Rough) -> Rough:
        total = a.value + b.value
        return Rough(total, a.spread + b.spread + U * abs(total))

    def subtract(self, a: Rough, b: Rough) -> Rough:
        return self.add(a, self.negate(b))

    def multiply(self, a: Rough, b: Rough) -> Rough:
        product = a.value * b.value
        inherited = abs(a.value) * b.spread + (abs(b.value) + b.spread) * a.spread
        return Rough(product, inherited + (U * abs(product) + TINY))

    def divide(self, a: Rough, b: Rough) -> Rough:
        q = a.value / b.value
        inherited = (a.spread + (abs(q) + TINY) * b.spread + TINY) / np.fmax(abs(b.value) - b.radius, 0.0)
        return Rough(q, inherited + (U * abs(q) + TINY))

    def negate(self, a: Rough) -> Rough:
        return Rough(-a.value, a.spread)

    def absolute(self, a: Rough) -> Rough:
        return Rough(abs(a.value), a.spread)

    def less(self, a: Rough, b: Rough) -> Decision:
        gap = self.subtract(b, a)
        return Decision.positive(gap.value, gap.radius)

    def where(self, condition: Decision, a: Rough, b: Rough) -> Rough:
        chosen = choose(condition.holds, a, b)
        either = np.where(condition.sound, abs(a.value - b.value) + a.spread + b.spread, math.inf)
        return Rough(chosen.value, np.where(condition.decided, chosen.spread, either))

    def minimum(self, a: Rough, b: Rough) -> Rough:
        order, chosen = self.less(a, b), choose(a.value < b.value, a, b)
        either = np.where(order.sound, np.fmax(a.spread, b.spread), math.inf)
        return Rough(chosen.value, np.where(order.decided, chosen.spread, either))

    def provided(self, a: Rough, b: Rough) -> Rough:
        return only_if(finite(b.value + b.spread), a)

    def floor(self, a: Rough) -> Rough:
        whole = np.floor(a.value)
        # A distance to a whole number is rounded only when it is over a half, and the radius allows for that.
        decided = (a.value - whole >= a.radius) & (whole + 1 - a.value > a.radius)
        return Rough(whole, np.where(decided, 0.0, 1 + a.radius))

    def sqrt(self, a: Rough) -> Rough:
        r = np.sqrt(a.value)
        # √x − r = (x − r²)/(√x + r), and √x > r/2 where the spread is under half of the value.
        spread = np.where(a.value > a.radius, a.spread / (1.5 * r) + (U * r + TINY), math.inf)
        return Rough(r, np.where(is_zero(a), 0.0, spread))

    def root(self, a: Rough) -> Rough:
        return self._from_zero(self.sqrt, a)

    def _from_zero(self, rising: Callable[[Rough], Rough], a: Rough) -> Rough:
        """A function that rises from 0 at 0, of a number that is not negative, though `low` may be."""
        reaches_zero = a.value <= 4 * a.radius
        result = rising(choose(reaches_zero, Rough(abs(a.value) + 2 * a.radius + TINY), a))
        return choose(reaches_zero, Rough(ZERO.value, result.value + result.spread), result)

    def _sine_past(self, a: Rough, n: Any) -> Rough:
        """sin(a − n·π)."""
        sine = _odd(SINE, self.subtract(a, self.multiply(Rough(n), HALF_TURN)), slope=1)
        return only_if(abs(n) < 2.0**50, sine)

    def _arctangent(self, z: Rough) -> Rough:
        return _odd(ARCTANGENT, z, slope=1)

    def exp2(self, a: Rough) -> Rough:
        n = np.rint(a.value)
        total, error = EXP2.plainly(a.value - n)
        scale = power_of_two(within_1000(n))
        spread = (error + (total + error) * a.spread) * scale + TINY  # 2^d − 1 ≤ d, up to d = 1
        power = only_if((abs(n) <= 1000) & (a.radius < 1), Rough(total * scale, spread))
        return choose(a.high < -950, Rough(ZERO.value, np.float64(TINY)), power)

    def log2(self, a: Rough) -> Rough:
        n = within_1000(exponent(a.value * math.sqrt(2)))
        m = a.value * power_of_two(-n)  # from √½ to √2
        z = (m - 1) / (m + 1)  # two roundings
        total = self.add(Rough(n), _odd(LOG2, Rough(z, 2 * U * abs(z)), slope=3))
        spread = total.spread + 1.5 * a.spread / (a.value - a.radius)  # its slope is 1.44/a
        return only_if((a.low > TINY / 2) & (n < 1000), Rough(total.value, spread))

    def power(self, a: Rough, b: Rough) -> Rough:
        rises = b.low > 0
        return only_if(rises | (a.value > 4 * a.radius), self._from_zero(lambda base: self.pow(base, b), a))


ROUGHS = Roughs()
