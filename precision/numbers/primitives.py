"""Error-free transformations, and the machine operations that NumPy lacks. All run on arrays and wires."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from precision.numbers.literal import elementwise, nearest_float
from precision.numbers.wire import first_wire

EXPONENT_BITS = 0x7FF << 52


def two_sum(a: Any, b: Any) -> tuple[Any, Any]:
    """The rounded sum and exactly what its rounding lost (Knuth)."""
    s = a + b
    b_part = s - a
    return s, (a - (s - b_part)) + (b - b_part)


def two_difference(a: Any, b: Any) -> tuple[Any, Any]:
    """`two_sum(a, −b)`, in one operation fewer."""
    s = a - b
    b_part = s - a
    return s, (a - (s - b_part)) - (b + b_part)


def fast_two_sum(a: Any, b: Any) -> tuple[Any, Any]:
    """`two_sum` where a is a multiple of b's ulp, as it is when |a| ≥ |b| (Dekker)."""
    s = a + b
    return s, b - (s - a)


def two_product(a: Any, b: Any) -> tuple[Any, Any]:
    """The rounded float64 product and what its rounding lost, exact unless that underflows."""
    p = a * b
    if first_wire(a, b):
        return p, fma(a, b, -p)
    return p, _mend(_dekker(a, b, p), a, b, -p)


def fma(a: Any, b: Any, c: Any) -> Any:
    """a·b + c rounded once, in float32 or float64."""
    if wire := first_wire(a, b, c):
        return wire.record("fma", wire.dtype, a, b, c)
    if np.result_type(a, b, c) == np.float32:
        # The product is exact in float64. Rounding the sum to odd keeps the second rounding harmless.
        return round_to_odd(*two_sum(np.float64(a) * np.float64(b), np.float64(c))).astype(np.float32)
    p = a * b
    s, lost = two_sum(c, p)
    result = s + round_to_odd(*two_sum(lost, _dekker(a, b, p)))  # Boldo and Melquiond
    return _mend(np.where(result == 0, p + c, result), a, b, c)


def binade(x: Any) -> Any:
    """The power of two at or below a float64's magnitude: 0 for a subnormal, infinite for NaN."""
    if wire := first_wire(x):
        return wire.record("binade", np.float64, x)
    return (np.asarray(x).view(np.int64) & EXPONENT_BITS).view(np.float64)


def exponent(x: Any) -> Any:
    """The e with 2^e ≤ |x| < 2^(e + 1), for a normal float64."""
    if wire := first_wire(x):
        return wire.record("exponent", np.float64, x)
    return ((np.asarray(x).view(np.int64) & EXPONENT_BITS) >> 52) - 1023.0


def power_of_two(n: Any) -> Any:
    """2ⁿ, for a whole n from −1022 to 1023."""
    if wire := first_wire(n):
        return wire.record("power_of_two", np.float64, n)
    return np.asarray((np.asarray(n).astype(np.int64) + 1023) << 52).view(np.float64)


def common_bits(a: Any, b: Any) -> Any:
    """a & b, of whole float64s in two's complement."""
    are_whole = abs(a) + abs(b) < 2.0**53
    a, b = (np.where(are_whole, x, 0.0) for x in (a, b))
    wire = first_wire(a, b)
    bits: Any = (
        wire.record("common_bits", np.float64, a, b) if wire else a.astype(np.int64) & b.astype(np.int64)
    )
    return np.where(are_whole, bits, math.nan)


def mended(results: Sequence[Any], sure: Any, slowly: Callable[..., Any], *operands: Any) -> Sequence[Any]:
    """`results` where they are `sure`, and elsewhere `slowly(*operands)`, once for each distinct sample.

    A compiled loop cannot stop to do that. It marks the sample, which is then run again on arrays.
    """
    if wire := first_wire(sure):
        wire.record("sure", bool, sure)
    if wire or np.all(sure):
        return results
    redo, *columns = np.broadcast_arrays(~sure, *operands)
    bits = np.stack([x[redo].view(np.int64) for x in columns])
    distinct, places = np.unique(bits, axis=1, return_inverse=True)
    results = [np.broadcast_to(x, redo.shape).copy() for x in results]
    for result, better in zip(results, slowly(*distinct.view(np.float64)), strict=True):
        result[redo] = better[places.ravel()]
    return results


def finite(x: Any) -> Any:
    return abs(x) < math.inf


def round_to_odd(hi: Any, lo: Any) -> np.ndarray:
    """hi + lo as a float64 whose last bit is set if anything was lost. It can be rounded again safely."""
    lost = abs(lo) > 0
    toward_zero = np.asarray(hi).view(np.int64) - (lost & (np.signbit(hi) != np.signbit(lo)))
    return (toward_zero | lost).view(np.float64)


def _dekker(a: Any, b: Any, p: Any) -> Any:
    """a·b − p, from halves short enough to multiply exactly."""
    a_big, b_big = a * (2.0**27 + 1), b * (2.0**27 + 1)
    a_hi, b_hi = a_big - (a_big - a), b_big - (b_big - b)
    a_lo, b_lo = a - a_hi, b - b_hi
    return ((a_hi * b_hi - p) + a_hi * b_lo + a_lo * b_hi) + a_lo * b_lo


def _mend(result: Any, a: Any, b: Any, c: Any) -> np.ndarray:
    """Put the true fma in `result` wherever `_dekker` overflowed or may have underflowed."""
    a, b, c = np.broadcast_arrays(a, b, c)
    result = np.array(result)
    risky = ~finite(result) | ((abs(a * b) < 2.0**-900) & (a != 0) & (b != 0))
    if risky.any():
        numbers = finite(a) & finite(b)
        result[risky] = np.where(numbers, c, a * b + c)[risky]
        risky &= numbers & finite(c)
        result[risky] = elementwise(_exact_fma, a[risky], b[risky], c[risky])
    return result


def _exact_fma(a: float, b: float, c: float) -> float:
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    return nearest_float(exact) if exact else a * b + c
