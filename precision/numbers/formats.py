"""Binary formats as data: a few fields, and the rest derived."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from precision.numbers.literal import exponent_of
from precision.numbers.primitives import binade

Mode = Literal["nearest", "rtz", "rup", "rdn"]


@dataclass(frozen=True)
class FloatFormat:
    """An IEEE-style format, with subnormals, infinities and NaN."""

    exponent_bits: int
    fraction_bits: int
    mode: Mode = "nearest"
    flush: bool = False  # a result that rounds to a subnormal becomes zero
    unused_binades: int = 0  # at the top of the range, which then overflows that much sooner

    @property
    def emax(self) -> int:
        return 1 - self.emin - self.unused_binades

    @property
    def emin(self) -> int:
        return 2 - 2 ** (self.exponent_bits - 1)

    @property
    def largest(self) -> Fraction:
        return (2 - Fraction(1, 2**self.fraction_bits)) * 2**self.emax

    @property
    def fits_float64(self) -> bool:
        return self.exponent_bits <= 11 and self.fraction_bits <= 52

    def spacing(self, x: Fraction) -> Fraction:
        return Fraction(2) ** (max(exponent_of(x) if x else self.emin, self.emin) - self.fraction_bits)

    def spacings(self, size: Any, beyond: Any) -> Any:
        """`spacing` at a float64 `size` ≥ 0 plus a remainder `beyond`, which may fall short of its binade."""
        power = binade(size)
        power = np.where((size == power) & (beyond < 0), power * 0.5, power)
        return np.fmax(power, 2.0**self.emin) * 2.0**-self.fraction_bits


@dataclass(frozen=True)
class FixedFormat:
    """Two's-complement fixed point. The sign is one of the integer bits."""

    integer_bits: int
    fraction_bits: int
    mode: Mode = "nearest"

    @property
    def limit(self) -> int:
        """The numbers lie in [−limit, limit)."""
        return 2 ** (self.integer_bits - 1)

    @property
    def largest(self) -> Fraction:
        return self.limit - self.spacing(Fraction(0))

    @property
    def fits_float64(self) -> bool:
        return self.integer_bits + self.fraction_bits <= 53

    def spacing(self, x: Fraction) -> Fraction:
        return Fraction(1, 2**self.fraction_bits)

    def spacings(self, size: Any, beyond: Any) -> Any:
        return 2.0**-self.fraction_bits


Format = FloatFormat | FixedFormat
FLOAT16 = FloatFormat(5, 10)
FLOAT32, FLOAT64 = FloatFormat(8, 23), FloatFormat(11, 52)
