"""The roundings of a device. Each encloses every result that `graph/accuracy.py` allows."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from precision.bounds import functions
from precision.bounds.intervals import (
    UNKNOWN,
    ZERO,
    Interval,
    around,
    between,
    choose,
    either_way,
    hull,
    maximum,
    minimum,
)
from precision.bounds.rounding import Rounded, Rounding
from precision.bounds.rules import Bounded
from precision.graph.accuracy import Allowance, Allowances, Proviso
from precision.numbers.formats import FloatFormat

NOT_NEGATIVE = between(0.0, math.inf)


@dataclass(frozen=True)
class OnDevice(Rounding):
    format: FloatFormat
    either: bool = True
    nearest: bool = False  # whether + − × give the nearest number, with ties going either way

    def digits_after(self, digits: float) -> float:
        """A result in mediump, whose format leaves binades unused, may be kept in a wider one."""
        return math.inf if self.format.unused_binades else self.digits

    def overflow(self, exact: Interval, rounded: Rounded) -> Rounded:
        """It need not give an infinity that a later step could undo: in WGSL it gives any value at all."""
        rounded = super().overflow(exact, rounded)
        return rounded._replace(value=choose(rounded.value.finite, rounded.value, UNKNOWN))

    def off_by(self, exact: Interval, slack: Interval, not_negative: Any = False) -> Rounded:
        """Any number within `slack` of the exact result."""
        error = either_way(slack.most)
        value = choose(not_negative, (exact + error).within(NOT_NEGATIVE), exact + error)
        return self.overflow(exact, Rounded(value, error, 0.0))

    def ulp(self, z: Interval) -> Interval:
        return between(0.0, self.format.spacings(z.most, 0.0))


@dataclass(frozen=True)
class Neighbour(OnDevice):
    """Either neighbour of the exact result, or anything between if it `may_be_finer`, as when fused."""

    may_be_finer: bool = False

    def digits_after(self, digits: float) -> float:
        return math.inf if self.may_be_finer else self.digits

    def __call__(self, exact: Interval, grid: Any, digits: float, *operands: Bounded) -> Rounded:
        value, error, new_grid = super().__call__(exact, grid, digits)
        if self.nearest:
            error = error.within(Rounding(self.format)(exact, grid, digits).error)
        if self.may_be_finer:
            return Rounded(hull(value, exact), hull(error, ZERO), np.minimum(grid, new_grid))
        return Rounded(value, error, new_grid)


@dataclass(frozen=True)
class Relaxed(OnDevice):
    """A mediump result, which must be in range. It is rounded where it is read, since each use may differ."""

    def digits_after(self, digits: float) -> float:
        return digits

    def of_constant(self, x: Fraction | float) -> Rounded:
        fits = (rounded := super().of_constant(x)).error.zero
        with np.errstate(all="ignore"):
            return rounded if fits else self(around(x), 0.0, math.inf)

    def __call__(self, exact: Interval, grid: Any, digits: float, *operands: Bounded) -> Rounded:
        return self.overflow(exact, Rounded(exact, ZERO, grid))


@dataclass(frozen=True)
class Read(Rounding):
    """An operand as one operation reads it: a subnormal may be flushed to zero there, and kept elsewhere.

    A `relaxed` one may also be rounded to any precision from the format's up.
    """

    relaxed: Neighbour | None = None

    def digits_after(self, digits: float) -> float:
        return digits

    def __call__(self, exact: Interval, grid: Any, digits: float, *operands: Bounded) -> Rounded:
        value, error, _ = self.relaxed(exact, grid, digits) if self.relaxed else (exact, ZERO, grid)
        flushes = (exact.least < self.normal) & ~(np.asarray(grid) >= self.normal)
        error = choose(flushes, hull(hull(-exact.within(either_way(self.normal)), ZERO), error), error)
        return Rounded(choose(flushes, hull(value, ZERO), value), error, grid)


@dataclass(frozen=True)
class Approximation(OnDevice):
    """An operation that has `Allowance`s, or `pow`."""

    operation: str = ""
    allowances: Any = None
    api: str = ""

    @property
    def out_of_range(self) -> str:
        """In words, why nothing may be promised."""
        own = self.allowances["log2" if self.operation == "pow" else self.operation]
        low, high = own[0].x[0], own[-1].x[1]
        where = f"for sizes from {low:.4g} to {high:.4g}" if high < math.inf else "for finite numbers"
        return f"on {self.api}, {self.operation}'s accuracy is specified only {where}, and it may get others"

    def __call__(self, exact: Interval, grid: Any, digits: float, *operands: Bounded) -> Rounded:
        computed = [x.computed for x in operands]
        if self.operation == "pow":
            slack = self._pow(exact, *computed)
        else:
            slack = self._slack(self.operation, exact, *computed)
        # The formulas for sqrt and pow pass through ∞ at zero, and come back to 0.
        return self.off_by(exact, slack, self.operation in ("sqrt", "pow"))

    def _slack(self, operation: str, z: Interval, *operands: Interval) -> Interval:
        """Unknown where nothing is promised."""
        allowances: Allowances = self.allowances
        *others, x = operands
        first, last = allowances[operation][0], allowances[operation][-1]
        promised = (x.least >= first.x[0]) & (x.most <= last.x[1])
        for other in others:
            promised = promised & (other.least >= first.others[0]) & (other.most <= first.others[1])
        slacks = (
            choose((x.most >= each.x[0]) & (x.least <= each.x[1]), self._allowed(each, z, x), 0.0)
            for each in allowances[operation]
        )
        return choose(promised, reduce(maximum, slacks), UNKNOWN)

    def _allowed(self, allowance: Allowance, z: Interval, x: Interval) -> Interval:
        first = abs(z) * allowance.relative + allowance.absolute
        ulps = abs(x) * allowance.ulps_per_x + allowance.ulps if allowance.ulps_per_x else allowance.ulps
        return first + ulps * self.ulp(abs(z) + first)

    def _pow(self, z: Interval, x: Interval, y: Interval) -> Interval:
        """As exp2(y·log2 x). The logarithm and the product may be flushed too."""
        x = maximum(x, around(self.format.spacing(Fraction(0))))
        logarithm = functions.log2(x)
        first = abs(y) * (self._slack("log2", logarithm, x) + self.normal)
        product = abs(y * logarithm) + first
        shift = first + self.ulp(product) + self.normal
        spread = abs(z) * (functions.exp2(shift) - 1)
        return spread + self._slack("exp2", abs(z) + spread, product + shift)


@dataclass(frozen=True)
class AnyOrder(OnDevice):
    """A sum or a product of n operands, as n − 1 operations in any order. Each may be fused, or flushed."""

    operation: str = "sum"

    def __call__(self, exact: Interval, grid: Any, digits: float, *operands: Bounded) -> Rounded:
        parts, (epsilon, finest) = [x.computed for x in operands], self.spacings()
        count, of_an_ulp = len(parts) - 1, 0.5 if self.nearest else 1.0
        growth = around(1 + 2 * count * epsilon)  # at least (1 + ε)^count
        if self.operation == "sum":
            # No partial sum is larger than all the positive terms together, or all the negative ones.
            above, below = (sum((maximum(x * sign, ZERO) for x in parts), ZERO) for sign in (1, -1))
            partial = maximum(above, below)
            partial = choose(partial.zero, 0.0, partial * growth + count * finest)
            each = maximum(self.ulp(partial) * of_an_ulp, minimum(partial, around(self.normal)))
            slack, not_negative = choose(partial.zero, 0.0, each * count), below.zero
        else:
            # What a partial product loses by underflow is scaled by the other factors.
            partial = math.prod((maximum(abs(x), around(1)) for x in parts), start=growth)
            smallest = math.prod((minimum(abs(x), around(1)) for x in parts), start=1 / growth)
            lost = minimum(abs(exact), partial * self.normal) + partial * (count * finest)
            slack = abs(exact) * growth * (count * epsilon * of_an_ulp)
            slack = slack + choose((smallest.low < self.normal) & ~exact.zero, lost, 0.0)
            not_negative = exact.low >= 0
        in_range = partial.high <= float(self.format.largest)
        return self.off_by(exact, choose(in_range, slack, UNKNOWN), not_negative)


@dataclass(frozen=True)
class Inherited(OnDevice):
    """A built-in may be off, either way, by as much as the worst of its formulas, or by `absolute`.

    The operands are its exact result, each formula's result, and last the condition of any `proviso`.
    """

    absolute: float = 0.0
    proviso: Proviso | None = None

    def __call__(self, exact: Interval, grid: Any, digits: float, *operands: Bounded) -> Rounded:
        formulas = operands[1 : -1 if self.proviso else None]
        errors = (choose(x.computed.finite, abs(x.error), UNKNOWN) for x in formulas)
        slack = reduce(maximum, errors, around(self.absolute))
        not_negative = (reduce(minimum, (x.computed for x in formulas)).low >= 0) & (not self.absolute)
        if self.proviso:
            holds = operands[-1].computed.low == 1
            slack, not_negative = slack + choose(holds, 0.0, self.proviso.otherwise), not_negative & holds
        return self.off_by(exact, slack, not_negative)._replace(grid=np.where(slack.zero, grid, 0.0))


@dataclass(frozen=True)
class Unpromised(OnDevice):
    """Any result at all."""

    reason: str = ""

    def __call__(self, exact: Interval, grid: Any, digits: float, *operands: Bounded) -> Rounded:
        return Rounded(exact + UNKNOWN, exact + UNKNOWN, 0.0)
