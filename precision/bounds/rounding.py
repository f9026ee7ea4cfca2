"""What one rounding can do to a value that is known to lie in an interval."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numba
import numpy as np

from precision.bounds.intervals import Interval, around, between, choose, float_below
from precision.bounds.outward import LARGEST, TINY
from precision.errors import InputError
from precision.numbers.formats import FixedFormat, FloatFormat, Format
from precision.numbers.scalar import EXACT, Mp
from precision.numbers.value import NumberType
from precision.numbers.wide import round_scalar

NORMAL = 2.0**-1022
NEAREST, TOWARD_ZERO, UP, DOWN, EITHER = range(5)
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

    def __call__(self, exact: Interval, grid: Any, digits: float, *operands: Interval) -> Rounded:
        """Round a value in `exact` that is a multiple of `grid` and has at most `digits` significant bits."""
        format, (relative, finest) = self.format, self.spacings()
        mode = EITHER if self.either else MODES[format.mode]
        flushed = self.normal if isinstance(format, FloatFormat) and format.flush else 0.0
        fits = digits <= self.digits
        ends, error, grid = _round(exact.ends, grid, relative, finest, flushed, mode, fits)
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
    format = getattr(number, "format", None)
    if not isinstance(format, FloatFormat | FixedFormat):
        raise InputError(
            f"{number.name} is not a binary float or fixed-point format, so nothing is proven of it"
        )
    return Rounding(format)


@numba.njit
def _binade(x: float) -> float:
    return np.int64(np.float64(x).view(np.int64) & (0x7FF << 52)).view(np.float64)


@numba.njit(error_model="numpy")
def _to_grid(x: float, relative: float, finest: float, flushed: float, mode: int) -> float:
    """`x` rounded, as if the format had no largest number."""
    spacing = max(_binade(x) * relative, finest)
    if spacing > max(_binade(x) * 2.0**-52, TINY):  # otherwise x is on the grid
        steps = x / spacing
        if steps == 0 and x != 0:
            steps = math.copysign(TINY, x)
        if mode == NEAREST:
            x = np.rint(steps) * spacing
        else:
            x = (
                np.ceil(steps) if mode == UP or (mode == TOWARD_ZERO and x < 0) else np.floor(steps)
            ) * spacing
    return 0.0 if abs(x) < flushed else x


@numba.guvectorize(
    ["void(c16, f8, f8, f8, f8, i8, b1, c16[:], c16[:], f8[:])"], "(),(),(),(),(),(),()->(),(),()", cache=True
)
def _round(
    exact: complex,
    grid: float,
    relative: float,
    finest: float,
    flushed: float,
    mode: int,
    fits: bool,
    value: Any,
    error: Any,
    new_grid: Any,
) -> None:
    low, high = exact.real, exact.imag
    most, least = max(-low, high), max(low, -high, 0.0)
    if not low <= high:
        value[0], error[0], new_grid[0] = exact, exact, 0.0
        return
    # Rounding keeps order, so the rounded ends enclose every rounded value.
    below = _to_grid(low, relative, finest, flushed, DOWN if mode == EITHER else mode)
    above = _to_grid(high, relative, finest, flushed, UP if mode == EITHER else mode)
    if finest == 0:  # the format goes on below float64's normal numbers, whose binades are not told apart
        below = below if abs(low) >= NORMAL else 0.0 if low >= 0 else -NORMAL
        above = above if abs(high) >= NORMAL else 0.0 if high <= 0 else NORMAL
    value[0] = complex(below, above)
    new_grid[0] = max(grid if grid > 0 else 0.0, _binade(least) * relative, finest)

    binade = max(_binade(most), NORMAL)
    if binade == most:
        binade *= 0.5  # a power of two is itself exact, and the rest lie under it
    ulp = max(0.0 if fits else binade * relative, finest, TINY)
    size = 0.0 if grid >= ulp or most == 0 else max(ulp * 0.5, TINY) if mode == NEAREST else ulp
    down = 0.0 if mode == UP or (mode == TOWARD_ZERO and high <= 0) else size
    up = 0.0 if mode == DOWN or (mode == TOWARD_ZERO and low >= 0) else size
    if mode == NEAREST:
        down, up = min(down, most), min(up, most)  # zero is never farther than the nearest number
    if least < flushed and not grid >= flushed:
        down, up = max(down, min(high, flushed)), max(up, min(-low, flushed))
    error[0] = complex(-down, up)
