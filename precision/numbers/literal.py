"""Exact numbers on their way in: typed text, Python scalars and NumPy arrays.

An *exact array* is float64, each element meaning its own binary value, or an object array of ints,
Fractions and floats.
"""

import math
import re
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np

from precision.errors import InputError

Real = Fraction | float  # a float is NaN or infinite

MAX_EXPONENT = 400  # decimal; past float64's range at both ends
MAX_BINARY_EXPONENT = 1400
MAX_LENGTH = 2000  # room for any float64 written out in full

_DECIMAL = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e(?P<exponent>[+-]?\d+))?")
_RATIO = re.compile(r"(?P<top>[+-]?\d+)\s*/\s*(?P<bottom>0*[1-9]\d*)")
_HEX = re.compile(
    r"(?P<whole>[+-]?0x(?=\.?[\da-f])[\da-f]*)\.?(?P<part>[\da-f]*)(?:p(?P<exponent>[+-]?\d+))?"
)


def parse_literal(text: str) -> Fraction:
    """The exact value of a decimal (`0.1`), a fraction (`1/3`) or a hex float (`0x1.8p-3`)."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"a number of {len(text)} characters is past the limit of {MAX_LENGTH}")
    word = text.strip().lower()
    if match := _DECIMAL.fullmatch(word):
        _exponent(text, match, MAX_EXPONENT)
        return Fraction(word)
    if match := _RATIO.fullmatch(word):
        return Fraction(int(match["top"]), int(match["bottom"]))
    if match := _HEX.fullmatch(word):
        exponent = _exponent(text, match, MAX_BINARY_EXPONENT) - 4 * len(match["part"])
        return int(match["whole"] + match["part"], 16) * Fraction(2) ** exponent
    raise InputError(f"{text!r} is not a finite number such as 0.1, 1/3 or 0x1.8p-3")


def _exponent(text: str, match: re.Match[str], limit: int) -> int:
    exponent = int(match["exponent"] or 0)
    if abs(exponent) > limit:
        raise InputError(f"the exponent of {text.strip()} is past the limit of ±{limit}")
    return exponent


def exact_scalar(x: Any) -> Real:
    """`x` as a Fraction, or as a float if it is NaN or infinite."""
    if isinstance(x, Fraction):
        return x
    if isinstance(x, Rational | np.bool_):
        top, bottom = (x.numerator, x.denominator) if isinstance(x, Rational) else (x, 1)
        return Fraction(int(top), int(bottom))
    if isinstance(x, float | np.floating):
        return Fraction(*x.as_integer_ratio()) if np.isfinite(x) else float(x)
    if isinstance(x, str | Decimal):
        return parse_literal(str(x))
    if hasattr(x, "_mpf_"):  # mpmath's
        sign, digits, exponent, _ = x._mpf_
        return (-1) ** sign * int(digits) * Fraction(2) ** exponent if digits else exact_scalar(float(x))
    raise InputError(f"{x!r} is not a real number")


def exact_array(x: Any) -> np.ndarray:
    """`x` as an exact array, with no digit lost."""
    if isinstance(x, np.ma.MaskedArray):
        return exact_array(np.ma.filled(x.astype(object), math.nan))
    # NumPy would round the large ints of a mixed list to float64.
    array = np.asarray(x, dtype=object if isinstance(x, list | tuple) else None)
    kind = array.dtype.kind
    if kind == "b" or (kind == "f" and array.itemsize <= 8):
        return array.astype(np.float64, copy=False)
    if kind in "iu" and (array.size == 0 or -(2**53) <= array.min() <= array.max() <= 2**53):
        return array.astype(np.float64)
    array = array.astype(object, copy=False)
    kinds = set(map(type, array.flat))
    if kinds <= {float, np.float64}:
        return array.astype(np.float64)
    if kinds <= {int, float, Fraction}:
        return array
    return elementwise(
        lambda element: element if isinstance(element, float) else exact_scalar(element), array
    )


def fractions(exact: np.ndarray) -> np.ndarray:
    """An exact array as Fractions; NaN and infinities stay floats."""
    return elementwise(exact_scalar, exact)


def nearest_float(x: Fraction | float) -> float:
    """The float64 nearest to `x`, infinite past the largest."""
    try:
        return float(x)
    except OverflowError:
        return math.inf if x > 0 else -math.inf


def floats(exact: np.ndarray) -> np.ndarray:
    """The nearest float64 to each element of an exact array."""
    try:
        return exact.astype(np.float64, copy=False)
    except OverflowError:
        return elementwise(nearest_float, exact).astype(np.float64)


def pairs(exact: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nearest float64 to each element, and what that left out, with its sign even if it underflows."""

    def remainder(x: Fraction | float, hi: float) -> float:
        if isinstance(x, float):
            return 0.0
        if math.isinf(hi):
            return -hi
        (p, q), (top, bottom) = x.as_integer_ratio(), hi.as_integer_ratio()
        gap = p * bottom - top * q
        return gap / (q * bottom) or ((gap > 0) - (gap < 0)) * math.ulp(0)

    objects, places = distinct(exact)
    hi = floats(objects)
    return hi[places], elementwise(remainder, objects, hi).astype(np.float64)[places]


def distinct(objects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each object of an array once, and where they go. A mesh's corners share their vertices' numbers."""
    identities = np.fromiter(map(id, objects.flat), np.uint64, objects.size)
    _, first, places = np.unique(identities, return_index=True, return_inverse=True)
    return objects.ravel()[first], places.reshape(objects.shape)


def exponent_of(x: Fraction) -> int:
    """The e with 2^e ≤ |x| < 2^(e + 1), for x ≠ 0."""
    top, bottom = abs(x.numerator), x.denominator
    e = top.bit_length() - bottom.bit_length()
    return e - ((top << max(-e, 0)) < (bottom << max(e, 0)))


def shortened(x: Fraction, bits: int) -> Fraction:
    """`x` rounded to so many bits after its first. Along a chain a rational grows at each step."""
    unit = Fraction(2) ** (exponent_of(x) - bits)
    return round(x / unit) * unit


def elementwise(function: Any, *arrays: Any) -> np.ndarray:
    """`function` of each element, as an object array even when there is just one."""
    result = np.empty(np.broadcast_shapes(*map(np.shape, arrays)), dtype=object)
    with np.errstate(all="ignore"):
        return np.frompyfunc(function, len(arrays), 1)(*arrays, out=result)
