"""Fractions for scenes. Irrational ones get the same bits on every machine, unlike libm's."""

from fractions import Fraction
from typing import Any

from precision.numbers.literal import exact_scalar, floats as floats, fractions as fractions
from precision.numbers.scalar import Mp

_MP = Mp(128)


def _call(function: str, *arguments: Any) -> Fraction:
    numbers = (_MP.nearest(Fraction(exact_scalar(x))) for x in arguments)
    return _MP.rational(getattr(_MP.context, function)(*numbers))


PI = _call("acos", -1)


def sin(degrees: Any) -> Fraction:
    return _call("sinpi", exact_scalar(degrees) / 180)


def cos(degrees: Any) -> Fraction:
    return _call("cospi", exact_scalar(degrees) / 180)


def tan(degrees: Any) -> Fraction:
    return sin(degrees) / cos(degrees)


def atan2(y: Any, x: Any) -> Fraction:
    """In degrees."""
    return _call("atan2", y, x) * 180 / PI


def sqrt(x: Any) -> Fraction:
    return _call("sqrt", x)


def power(x: Any, exponent: Any) -> Fraction:
    return _call("power", x, exponent)


def log(x: Any) -> Fraction:
    return _call("log", x)


def geometric(first: Any, last: Any, count: int) -> list[Fraction]:
    """`count` numbers from `first` to `last`, each the same multiple of the one before."""
    start, ratio = Fraction(first), Fraction(last) / Fraction(first)
    return [start * power(ratio, Fraction(i, count - 1)) for i in range(count - 1)] + [Fraction(last)]
