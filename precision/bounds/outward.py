"""The compiled core of interval arithmetic. Each result is rounded outward only if it is inexact.

An interval is packed into one complex number, low + i·high, so that each operation is a NumPy ufunc.
NaN stands for "may have no value", and so does (−∞, ∞), since ∞ − ∞ or 0 × ∞ may lie within it.
"""

import math
import sys
from typing import Any

import numba
from numba.extending import intrinsic

LARGEST, TINY = sys.float_info.max, math.ulp(0.0)
STEP = 2.0**-53 + 2.0**-105  # |x|·STEP + TINY reaches x's neighbour (Rump, Zimmermann, Boldo, Melquiond)
SMALL = 2.0**-900  # below this, what a rounding lost may itself underflow
UNKNOWN = complex(math.nan, math.nan)

_inline = numba.njit(error_model="numpy")
_binary = numba.vectorize(["complex128(complex128, complex128)"], cache=True)


def _emit_fma(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    return numba.float64(a, b, c), lambda context, builder, signature, operands: builder.fma(*operands)


_fma: Any = intrinsic(_emit_fma)


@_inline
def _down(x: float, lost: float) -> float:
    """A float at or below x + lost. Only the sign of `lost` counts, and NaN is either sign."""
    return x if lost >= 0 else LARGEST if x == math.inf else x - (abs(x) * STEP + TINY)


@_inline
def _around(x: float, lost: float, underflows: bool) -> tuple[float, float]:
    if underflows:
        lost = math.copysign(1.0, x) if x == 0 else math.nan
    return _down(x, lost), -_down(-x, -lost)


@_inline
def _sum(a: float, b: float) -> tuple[float, float]:
    s = a + b
    return _around(s, (a - (s - (s - a))) + (b - (s - a)), False)


@_inline
def _product(a: float, b: float) -> tuple[float, float]:
    p = a * b
    return _around(p, _fma(a, b, -p), (abs(p) < SMALL) & (a != 0) & (b != 0))


@_inline
def _quotient(a: float, b: float) -> tuple[float, float]:
    q = a / b
    return _around(q, _fma(-q, b, a) * math.copysign(1.0, b), (min(abs(a), abs(q)) < SMALL) & (a != 0))


@_inline
def _root(a: float) -> tuple[float, float]:
    r = math.sqrt(a)
    return _around(r, _fma(-r, r, a), (a < SMALL) & (a != 0))


@_inline
def _pack(low: float, high: float) -> complex:
    return complex(low, high) if (low <= high) & ((low > -math.inf) | (high < math.inf)) else UNKNOWN


@_inline
def _span(p: Any, q: Any, r: Any, s: Any) -> complex:
    if (p[0] != p[0]) | (q[0] != q[0]) | (r[0] != r[0]) | (s[0] != s[0]):
        return UNKNOWN
    return _pack(min(p[0], q[0], r[0], s[0]), max(p[1], q[1], r[1], s[1]))


@numba.vectorize(["complex128(float64, float64)"], cache=True)
def between(low: float, high: float) -> complex:
    return _pack(low, high)


@_binary
def add(a: complex, b: complex) -> complex:
    return _pack(_sum(a.real, b.real)[0], _sum(a.imag, b.imag)[1])


@_binary
def multiply(a: complex, b: complex) -> complex:
    p, q, r, s = a.real, a.imag, b.real, b.imag
    return _span(_product(p, r), _product(p, s), _product(q, r), _product(q, s))


@_binary
def divide(a: complex, b: complex) -> complex:
    p, q, r, s = a.real, a.imag, b.real, b.imag
    if r <= 0 <= s:
        return UNKNOWN
    return _span(_quotient(p, r), _quotient(p, s), _quotient(q, r), _quotient(q, s))


@numba.vectorize(["complex128(complex128)"], cache=True)
def sqrt(a: complex) -> complex:
    return _pack(_root(a.real)[0], _root(a.imag)[1]) if a.real >= 0 else UNKNOWN


@_binary
def within(a: complex, b: complex) -> complex:
    if (a.real != a.real) | (b.real != b.real):
        return a
    return _pack(min(max(a.real, b.real), b.imag), min(max(a.imag, b.real), b.imag))
