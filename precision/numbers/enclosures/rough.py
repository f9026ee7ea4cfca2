"""Plain float64 with a running bound on its error: the cheapest enclosure, for deciding signs."""

from typing import Any, NamedTuple

import numpy as np

from precision.numbers.enclosures.ball import TINY, Ball, Enclosing, U, Verdict
from precision.numbers.enclosures.elementary import BALLS


class Rough(NamedTuple):
    """The true value is within `radius` of `value`. After an overflow, no test of `low` or `high` holds."""

    value: Any
    spread: Any = np.float64(0)

    @classmethod
    def of(cls, ball: Ball) -> "Rough":
        return cls(ball.hi, abs(ball.lo) + ball.spread)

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


class Roughs(Enclosing):
    """+ − × ÷ only."""

    name = "rough"
    compiles = True

    def round(self, exact: np.ndarray) -> Rough:
        return Rough.of(BALLS.round(exact))

    def enclose(self, operation: str, *operands: Rough) -> Rough:
        return Rough(operands[0].value, np.float64(np.inf))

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

    def less(self, a: Rough, b: Rough) -> Verdict:
        gap = self.subtract(b, a)
        return Verdict(gap.low > 0, gap.high <= 0)


ROUGHS = Roughs()
