"""Binary formats on whole arrays: the machine's own two, and every other one emulated in float64.

An emulated operation finds `hi`, the result rounded to float64, and `lo`, which has the sign of what
that rounding lost. Every number of the format, and every tie that matters, is a float64, so the pair
decides the one true rounding. Rounding `hi` alone would round twice.
"""

import math
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import starmap
from typing import Any

import numpy as np

from precision.numbers import literal
from precision.numbers.enclosures.ball import Ball
from precision.numbers.enclosures.elementary import BALLS
from precision.numbers.extremes import extreme
from precision.numbers.formats import FLOAT32, FLOAT64, FixedFormat, FloatFormat, Format
from precision.numbers.operations import OPERATIONS
from precision.numbers.primitives import (
    binade,
    fast_two_sum,
    finite,
    fma,
    mended,
    round_to_odd,
    two_product,
    two_sum,
)
from precision.numbers.value import Data, NumberType
from precision.numbers.wide import Wide

SMALL = 2.0**-800  # below this a residual could underflow, so its operands are scaled up first


class Binary(NumberType):
    """A format whose numbers are all float64s."""

    compiles = True
    format: Format

    def __init__(
        self, name: str, format: Format, fused: bool = False, reciprocal: Format | None = None
    ) -> None:
        self.name, self.format, self.fused, self.reciprocal = name, format, fused, reciprocal

    def exact(self, data: Data) -> np.ndarray:
        return data.astype(np.float64, copy=False)

    def spacing(self, x: Fraction) -> Fraction:
        return self.format.spacing(x)

    def can_compile(self, operation: str) -> bool:
        # A running sum ties each sample to the one before, which a loop over independent samples cannot do.
        return operation != "repeat_add" and super().can_compile(operation)

    def by_meaning(self, operation: str, *operands: Data) -> Data:
        meaning = OPERATIONS[operation]
        if meaning.is_on_bits:
            return self.round(meaning.machine(*map(self.exact, operands)))
        if meaning.kind != "elementary":
            return meaning.machine(*operands)
        operands = tuple(map(self.exact, operands))
        # If both ends of a ball around the true value round alike, so does the true value.
        low, high = starmap(Emulated(self.name, self.format).round_pair, _ends(operation, *operands))
        sure = low == high
        for x in operands:  # a ball knows no −0
            sure = sure & ((x != 0) | (np.copysign(1.0, x) > 0))
        (result,) = mended([high], sure, lambda *x: [self._in_rationals(operation, *x)], *operands)
        return self.round(result)

    def _in_rationals(self, operation: str, *operands: np.ndarray) -> np.ndarray:
        results = OPERATIONS[operation].machine(*operands)
        slow, asked = Wide(self.name, self.format, self.fused, None), ~np.isnan(results)
        results[asked] = literal.floats(slow.apply(operation, *(slow.of(x[asked]).data for x in operands)))
        return results

    def cast(self, a: Data) -> Data:
        return self.round(self.exact(a))


def _ends(operation: str, *operands: Any) -> list[tuple[Any, Any]]:
    """Two pairs that round as numbers on either side of an elementary function's true value do."""
    if known := extreme(operation, *operands):  # there a ball would only be slow
        operands = tuple(np.where(known.holds, 0.5, x) for x in operands)
    hi, lo, _ = ball = BALLS.apply(operation, *map(Ball, operands))
    ends = [fast_two_sum(hi, lo + side) for side in (-ball.radius, ball.radius)]
    return list(map(known.instead_of, ends)) if known else ends


class Native(Binary):
    """float32 or float64, rounded by the machine."""

    def round(self, exact: np.ndarray) -> Data:
        narrow = self.format == FLOAT32
        if exact.dtype == object:
            exact = round_to_odd(*literal.pairs(exact)) if narrow else literal.floats(exact)
        return exact.astype(np.float32) if narrow else exact

    def mul_add(self, a: Data, b: Data, c: Data) -> Data:
        return fma(a, b, c)

    def running_sums(self, terms: Data) -> Data:
        return np.add.accumulate(terms)


class Integer(Native):
    """A shader's integers. They are held in float64s, and wrap only in the operations named after them."""

    def __init__(self, name: str) -> None:
        super().__init__(name, FLOAT64)


INT32, UINT32 = Integer("int32"), Integer("uint32")


class Emulated(Binary):
    """Any float or fixed-point format within float64, in any rounding mode."""

    @cached_property
    def rounds_twice_safely(self) -> bool:
        """With 2p + 2 ≤ 53 bits, a second rounding to nearest cannot change + − × ÷ or √ (Figueroa)."""
        format = self.format
        is_narrow = (
            isinstance(format, FloatFormat) and format.fraction_bits <= 24 and format.exponent_bits <= 9
        )
        return is_narrow and format.mode == "nearest"

    def round(self, exact: np.ndarray) -> Data:
        if exact.dtype == object:
            return self.round_pair(*literal.pairs(exact))
        return self._round_nearest(exact) if self.rounds_twice_safely else self.round_pair(exact, 0.0)

    def _round_nearest(self, x: Any) -> Data:
        """Add and take away a number so large that the machine's own rounding falls on this format's grid."""
        format = self.format
        assert isinstance(format, FloatFormat)
        power = np.fmin(np.fmax(binade(x), 2.0**format.emin), 2.0 ** (format.emax + 1))
        shift = power * (1.5 * 2.0 ** (52 - format.fraction_bits))
        headroom = 2.0 ** (FLOAT64.emax - format.emax)  # scaled by this, the format overflows as float64 does
        return self._flush(np.copysign(((x + shift) - shift) * headroom * (1 / headroom), x))

    def round_pair(self, hi: Any, lo: Any) -> Data:
        format, sign, size = self.format, np.copysign(1.0, hi), abs(hi)
        beyond = lo * sign
        spacing = format.spacings(size, beyond)
        steps = size / spacing
        whole = np.floor(steps)
        outward = {"nearest": np.True_, "rtz": np.False_, "rup": sign > 0, "rdn": sign < 0}[format.mode]
        if format.mode == "nearest":
            false_tie = (steps - whole == 0.5) & (abs(beyond) > 0)
            steps = np.where(false_tie, np.where(beyond > 0, whole + 1, whole), np.rint(steps))
        else:
            up = np.where((steps > whole) | (beyond > 0), whole + 1, whole)
            down = np.where((steps == whole) & (beyond < 0), whole - 1, whole)
            steps = np.where(outward, up, down)
        rounded = steps * spacing
        if isinstance(format, FixedFormat):
            signed = sign * rounded + 0.0  # there is no −0
            return np.where((-format.limit <= signed) & (signed < format.limit), signed, math.nan)
        largest = float(format.largest)
        overflows = (rounded > largest) | ((size == math.inf) & (beyond < 0))
        rounded = np.where(finite(size), rounded, size)
        return self._flush(sign * np.where(overflows, np.where(outward, math.inf, largest), rounded))

    def _flush(self, x: Any) -> Data:
        if isinstance(self.format, FloatFormat) and self.format.flush:
            return np.where(abs(x) < 2.0**self.format.emin, x * 0, x)
        return x

    def _result(self, hi: Any, lo: Any, bounded: Any) -> Data:
        """Round an operation. `bounded` says where its true result is finite, though `hi` may not be."""
        return self.round_pair(hi, np.where(bounded, np.where(finite(hi), lo, -hi), 0.0))

    def add(self, a: Data, b: Data) -> Data:
        if self.rounds_twice_safely:
            return self.round(a + b)
        ordered = abs(a) >= abs(b)
        hi, lo = fast_two_sum(np.where(ordered, a, b), np.where(ordered, b, a))
        if self.format.mode == "rdn":
            hi = -(-a - b)  # the same, but x − x is −0
        return self._result(hi, lo, finite(a) & finite(b))

    def subtract(self, a: Data, b: Data) -> Data:
        return self.add(a, -b)

    def multiply(self, a: Data, b: Data) -> Data:
        hi = a * b
        if self.rounds_twice_safely:
            return self.round(hi)
        scale = np.where((abs(hi) < SMALL) & (a != 0) & (b != 0), 2.0**600, 1.0)
        return self._result(hi, fma(a * scale, b * scale, -hi * scale * scale), finite(a) & finite(b))

    def divide(self, a: Data, b: Data) -> Data:
        if self.reciprocal:
            return self.multiply(a, Emulated(self.name, self.reciprocal).divide(1.0, b))
        hi = a / b
        if self.rounds_twice_safely:
            return self.round(hi)
        scale = np.where(abs(a) < SMALL, 2.0**400, 1.0)
        lo = fma(-hi * scale, b, a * scale) * np.copysign(1.0, b)
        return self._result(hi, lo, finite(a) & finite(b) & (b != 0))

    def sqrt(self, a: Data) -> Data:
        hi = np.sqrt(a)
        if self.rounds_twice_safely:
            return self.round(hi)
        scale = np.where(a < SMALL, 2.0**300, 1.0)
        return self._result(hi, fma(-hi * scale, hi * scale, a * scale * scale), finite(hi))

    def mul_add(self, a: Data, b: Data, c: Data) -> Data:
        hi = -fma(-a, b, -c) if self.format.mode == "rdn" else fma(a, b, c)
        # What an fma loses, after Boldo and Muller. It needs a·b well inside float64's range.
        product, product_lost = two_product(a, b)
        small, small_lost = two_sum(c, product_lost)
        large, large_lost = two_sum(product, small)
        return self._result(hi, ((large - hi) + large_lost) + small_lost, finite(hi))

    def negate(self, a: Data) -> Data:
        return self.round(-a) if isinstance(self.format, FixedFormat) else -a

    def absolute(self, a: Data) -> Data:
        return self.round(abs(a)) if isinstance(self.format, FixedFormat) else abs(a)

    def floor(self, a: Data) -> Data:
        return self.round(np.floor(a))


def reciprocal_format(format: Format, bits: int) -> FloatFormat:
    """The format of 1/x under `:rcp<bits>`: that many significant bits, rounded in the type's own mode."""
    if isinstance(format, FloatFormat):
        return replace(format, fraction_bits=bits - 1)
    return FloatFormat(9, bits - 1, format.mode)
