"""Arrays of float64 intervals, with ordinary operators that round outward."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

import numpy as np

from precision.bounds import outward
from precision.numbers.literal import nearest_float

UFUNCS = outward.ufuncs()


class Interval:
    """Each element holds every value that some quantity may take. NaN ends: it may have no value at all."""

    __slots__ = ("ends",)
    __array_ufunc__ = None

    def __init__(self, ends: Any) -> None:
        self.ends = ends

    @property
    def low(self) -> np.ndarray:
        return self.ends.real

    @property
    def high(self) -> np.ndarray:
        return self.ends.imag

    @property
    def most(self) -> np.ndarray:
        """The largest magnitude."""
        return np.maximum(-self.low, self.high)

    @property
    def least(self) -> np.ndarray:
        """The smallest magnitude."""
        return np.maximum(np.maximum(self.low, -self.high), 0.0)

    @property
    def limit(self) -> np.ndarray:
        """The high end, which is infinite where nothing is known."""
        return np.where(np.isnan(self.high), math.inf, self.high)

    @property
    def finite(self) -> np.ndarray:
        return np.isfinite(self.ends)

    @property
    def unknown(self) -> np.ndarray:
        return np.isnan(self.ends)

    @property
    def zero(self) -> np.ndarray:
        return self.ends == 0

    def within(self, other: Interval) -> Interval:
        """Narrowed by a second enclosure of the same quantity. What may have no value stays so."""
        return Interval(UFUNCS.within(self.ends, other.ends))

    def otherwise(self, other: Operand) -> Interval:
        """`other` wherever this is unknown."""
        return choose(self.unknown, other, self)

    def __add__(self, other: Operand) -> Interval:
        return Interval(UFUNCS.add(self.ends, _ends(other)))

    def __sub__(self, other: Operand) -> Interval:
        return self + -other

    def __rsub__(self, other: Operand) -> Interval:
        return -self + other

    def __mul__(self, other: Operand) -> Interval:
        if isinstance(other, int) and abs(other) == 1:
            return self if other == 1 else -self
        return Interval(UFUNCS.multiply(self.ends, _ends(other)))

    def __truediv__(self, other: Operand) -> Interval:
        return Interval(UFUNCS.divide(self.ends, _ends(other)))

    def __rtruediv__(self, other: Operand) -> Interval:
        return Interval(UFUNCS.divide(_ends(other), self.ends))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Interval:
        return between(-self.high, -self.low)

    def __abs__(self) -> Interval:
        return between(self.least, self.most)

    def __repr__(self) -> str:
        return f"Interval({self.low}, {self.high})"


Operand = Interval | float
UNKNOWN = Interval(np.complex128(outward.UNKNOWN))
ZERO = Interval(np.complex128(0))


def _ends(x: Operand) -> Any:
    return x.ends if isinstance(x, Interval) else complex(x, x)


def between(low: Any, high: Any) -> Interval:
    with np.errstate(invalid="ignore"):
        return Interval(UFUNCS.between(low, high))


def either_way(size: Any) -> Interval:
    return between(-size, size)


def float_below(x: Fraction | float) -> float:
    near = nearest_float(x)
    return math.nextafter(near, -math.inf) if near > x else near


def around(low: Fraction | float, high: Fraction | float | None = None) -> Interval:
    """The narrowest interval that holds an exact number, or an exact range."""
    return between(float_below(low), -float_below(-(low if high is None else high)))


def choose(condition: Any, a: Operand, b: Operand) -> Interval:
    return Interval(np.where(condition, _ends(a), _ends(b)))


def hull(a: Interval, b: Interval) -> Interval:
    return between(np.minimum(a.low, b.low), np.maximum(a.high, b.high))


def minimum(a: Interval, b: Interval) -> Interval:
    return between(np.minimum(a.low, b.low), np.minimum(a.high, b.high))


def maximum(a: Interval, b: Interval) -> Interval:
    return between(np.maximum(a.low, b.low), np.maximum(a.high, b.high))


def square(x: Interval) -> Interval:
    size = abs(x)
    return size * size


def sqrt(x: Interval) -> Interval:
    return Interval(UFUNCS.sqrt(x.ends))


def floor(x: Interval) -> Interval:
    return between(np.floor(x.low), np.floor(x.high))
