"""What one rounding can do to a value that is known to lie in an interval."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from precision.bounds.intervals import UFUNCS, Interval, around, between, choose, float_below
from precision.bounds.outward import DOWN, EITHER, LARGEST, NEAREST, TINY, TOWARD_ZERO, UP
from precision.bounds.rules import Bounded
from precision.errors import InputError
from precision.numbers.formats import FixedFormat, FloatFormat, Format
from precision.numbers.scalar import EXACT, Mp
from precision.numbers.value import NumberType
from precision.numbers.wide import round_scalar

MODES = {"nearest": NEAREST, "rtz": TOWARD_ZERO, "rup": UP, "rdn": DOWN}
MP_EXPONENT_BITS = 17  # as far as an `mp` type may go


class Rounded(NamedTuple):
    value: Interval
    error: Interval  # the rounded value minus the unrounded one
    grid: Any  # a power of two that divides the rounded value; 0 if none is known


@dataclass(frozen=True)
class Rounding:
    """Rounding to a format in its own mode, or to `either` neighbour."""

    format: Format
    either: bool = False

    @property
    def digits(self) -> int:
        """The most significant bits that a result can have."""
        format = self.format
        return format.fraction_bits + (format.integer_bits if isinstance(format, FixedFormat) else 1)

    def digits_after(self, digits: float) -> float:
        """Rounding adds no bits, unless it saturates at the largest number, which has them all."""
        return self.digits if self.either or self.format.mode != "nearest" else min(digits, self.digits)

    @property
    def holds_every_floor(self) -> bool:
        """Whether the floor of each of its numbers is one too, as it is once the largest is whole."""
        return isinstance(self.format, FixedFormat) or self.format.emax >= self.format.fraction_bits

    @property
    def normal(self) -> float:
        """The smallest normal number, or a float64 above it."""
        return max(math.ldexp(1, self.format.emin), TINY) if isinstance(self.format, FloatFormat) else 0.0

    def spacings(self) -> tuple[float, float]:
        """An ulp is the first times the binade, and at least the second. Both may underflow to 0."""
        format = self.format
        if isinstance(format, FixedFormat):
            return 0.0, math.ldexp(1, -format.fraction_bits)
        relative = math.ldexp(1, -min(format.fraction_bits, 1000))
        return relative, math.ldexp(1, format.emin - format.fraction_bits)

    def of_constant(self, x: Fraction | float) -> Rounded:
        """A single number's rounding error is known, with its sign."""
        formats = (
            [replace(self.format, mode=mode) for mode in ("rdn", "rup")] if self.either else [self.format]
        )
        results = [round_scalar(x, format) for format in formats]
        low, high = results[0], results[-1]
        if any(isinstance(y, float) and y != 0 for y in (low, high)):
            with np.errstate(all="ignore"):
                return self(around(x), 0.0, math.inf)
        low, high = Fraction(low), Fraction(high)
        grid = min(
            Fraction(y.numerator & -y.numerator, y.denominator) if y else math.inf for y in (low, high)
        )
        return Rounded(around(low, high), around(low - x, high - x), _power_below(grid))

    def __call__(self, exact: Interval, grid: Any, digits: float, *operands: Bounded) -> Rounded:
        """Round a value in `exact` that is a multiple of `grid` and has at most `digits` significant bits."""
        format, (relative, finest) = self.format, self.spacings()
        mode = EITHER if self.either else MODES[format.mode]
        flushed = self.normal if isinstance(format, FloatFormat) and format.flush else 0.0
        fits = digits <= self.digits
        ends, error, grid = UFUNCS.rounded(exact.ends, grid, relative, finest, flushed, mode, fits)
        if isinstance(format, FloatFormat) and format.fraction_bits > 1000:
            grid = 0.0  # the true grid is finer than the one that stood in for it
        return self.overflow(exact, Rounded(Interval(ends), Interval(error), grid))

    def overflow(self, exact: Interval, rounded: Rounded) -> Rounded:
        """Apply the ends of the format's range. Fixed point gives NaN there; a float, ∞ or its largest."""
        format, value = self.format, rounded.value
        if isinstance(format, FixedFormat):
            inside = (value.low >= -float(format.limit)) & (value.high < float(format.limit))
            return rounded._replace(value=choose(inside, value, math.nan))
        largest = around(format.largest) if format.exponent_bits <= 11 else around(LARGEST)
        over = value.most > largest.low
        if not over.any():
            return rounded
        # A directed mode stops at the largest number, but an operand's infinity passes through.
        saturates = exact.finite & (not self.either and format.exponent_bits <= 11)
        top = np.where(saturates & (format.mode in ("rtz", "rdn")), largest.high, math.inf)
        bottom = np.where(saturates & (format.mode in ("rtz", "rup")), largest.high, math.inf)
        low = np.where(value.low < -largest.low, -bottom, np.minimum(value.low, largest.low))
        high = np.where(value.high > largest.low, top, np.maximum(value.high, -largest.low))
        value = between(low, high)
        return Rounded(value, choose(over, value - exact, rounded.error), np.where(over, 0.0, rounded.grid))


def _power_below(x: Fraction | float) -> float:
    return x if isinstance(x, float) else float_below(min(x, Fraction(2**1023)))


def rounding_of(number: NumberType) -> Rounding | None:
    """How a number type rounds; None if it does not."""
    if number is EXACT:
        return None
    if isinstance(number, Mp):
        return Rounding(FloatFormat(MP_EXPONENT_BITS, number.bits - 1))
    if not isinstance(number.format, FloatFormat | FixedFormat):
        raise InputError(
            f"{number.name} is not a binary float or fixed-point format, so nothing is proven of it"
        )
    return Rounding(number.format)
