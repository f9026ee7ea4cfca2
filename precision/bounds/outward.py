"""The compiled core of interval arithmetic. Each result is rounded outward only if it is inexact.

An interval is packed into one complex number, low + i·high, so that each operation is a NumPy ufunc.
NaN stands for "may have no value", and so does (−∞, ∞), since ∞ − ∞ or 0 × ∞ may lie within it.
"""

import hashlib
import math
import sys
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from precision.graph.compiling.cache import loaded

LARGEST, TINY = sys.float_info.max, math.ulp(0.0)
STEP = 2.0**-53 + 2.0**-105  # |x|·STEP + TINY reaches x's neighbour (Rump, Zimmermann, Boldo, Melquiond)
SMALL = 2.0**-900  # below this, what a rounding lost may itself underflow
UNKNOWN = complex(math.nan, math.nan)
NORMAL = 2.0**-1022
NEAREST, TOWARD_ZERO, UP, DOWN, EITHER = range(5)

_compiled = numba.njit(error_model="numpy")

# numba caches by source file, so the ufuncs get one of their own, in the cache that every loop uses.
_UFUNCS = """\
from numba import guvectorize, vectorize
from precision.bounds import outward

@vectorize(["c16(f8, f8)"], cache=CACHED)
def between(low, high): return outward.between(low, high)

@vectorize(["c16(c16, c16)"], cache=CACHED)
def add(a, b): return outward.add(a, b)

@vectorize(["c16(c16, c16)"], cache=CACHED)
def multiply(a, b): return outward.multiply(a, b)

@vectorize(["c16(c16, c16)"], cache=CACHED)
def divide(a, b): return outward.divide(a, b)

@vectorize(["c16(c16)"], cache=CACHED)
def sqrt(a): return outward.sqrt(a)

@vectorize(["c16(c16, c16)"], cache=CACHED)
def within(a, b): return outward.within(a, b)

@guvectorize(["(c16,f8,f8,f8,f8,i8,b1, c16[:],c16[:],f8[:])"], "(),(),(),(),(),(),()->(),(),()", cache=CACHED)
def rounded(exact, grid, relative, finest, flushed, mode, fits, value, error, new_grid):
    value[0], error[0], new_grid[0] = outward.rounded(exact, grid, relative, finest, flushed, mode, fits)
"""


def ufuncs() -> Any:
    """This file's public functions, on arrays."""
    version = hashlib.sha256(Path(__file__).read_bytes() + numba.__version__.encode()).hexdigest()
    return loaded(f"precision_intervals_{version[:32]}", lambda: _UFUNCS)


def _emit_fma(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    return numba.float64(a, b, c), lambda context, builder, signature, operands: builder.fma(*operands)


_fma: Any = intrinsic(_emit_fma)


@_compiled
def _down(x: float, lost: float) -> float:
    """A float at or below x + lost. Only the sign of `lost` counts, and NaN is either sign."""
    return x if lost >= 0 else LARGEST if x == math.inf else x - (abs(x) * STEP + TINY)


@_compiled
def _around(x: float, lost: float, underflows: bool) -> tuple[float, float]:
    if underflows:
        lost = math.copysign(1.0, x) if x == 0 else math.nan
    return _down(x, lost), -_down(-x, -lost)


@_compiled
def _sum(a: float, b: float) -> tuple[float, float]:
    s = a + b
    return _around(s, (a - (s - (s - a))) + (b - (s - a)), False)


@_compiled
def _product(a: float, b: float) -> tuple[float, float]:
    p = a * b
    return _around(p, _fma(a, b, -p), (abs(p) < SMALL) & (a != 0) & (b != 0))


@_compiled
def _quotient(a: float, b: float) -> tuple[float, float]:
    q = a / b
    return _around(q, _fma(-q, b, a) * math.copysign(1.0, b), (min(abs(a), abs(q)) < SMALL) & (a != 0))


@_compiled
def _root(a: float) -> tuple[float, float]:
    r = math.sqrt(a)
    return _around(r, _fma(-r, r, a), (a < SMALL) & (a != 0))


@_compiled
def _pack(low: float, high: float) -> complex:
    return complex(low, high) if (low <= high) & ((low > -math.inf) | (high < math.inf)) else UNKNOWN


@_compiled
def _span(p: Any, q: Any, r: Any, s: Any) -> complex:
    if (p[0] != p[0]) | (q[0] != q[0]) | (r[0] != r[0]) | (s[0] != s[0]):
        return UNKNOWN
    return _pack(min(p[0], q[0], r[0], s[0]), max(p[1], q[1], r[1], s[1]))


@_compiled
def between(low: float, high: float) -> complex:
    return _pack(low, high)


@_compiled
def add(a: complex, b: complex) -> complex:
    return _pack(_sum(a.real, b.real)[0], _sum(a.imag, b.imag)[1])


@_compiled
def multiply(a: complex, b: complex) -> complex:
    p, q, r, s = a.real, a.imag, b.real, b.imag
    return _span(_product(p, r), _product(p, s), _product(q, r), _product(q, s))


@_compiled
def divide(a: complex, b: complex) -> complex:
    p, q, r, s = a.real, a.imag, b.real, b.imag
    if r <= 0 <= s:
        return UNKNOWN
    return _span(_quotient(p, r), _quotient(p, s), _quotient(q, r), _quotient(q, s))


@_compiled
def sqrt(a: complex) -> complex:
    return _pack(_root(a.real)[0], _root(a.imag)[1]) if a.real >= 0 else UNKNOWN


@_compiled
def within(a: complex, b: complex) -> complex:
    if (a.real != a.real) | (b.real != b.real):
        return a
    return _pack(min(max(a.real, b.real), b.imag), min(max(a.imag, b.real), b.imag))


@_compiled
def _binade(x: float) -> float:
    return np.int64(np.float64(x).view(np.int64) & (0x7FF << 52)).view(np.float64)


@_compiled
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


@_compiled
def rounded(
    exact: complex, grid: float, relative: float, finest: float, flushed: float, mode: int, fits: bool
) -> tuple[complex, complex, float]:
    """The value, error and grid of `Rounding.__call__`, as if the format had no largest number."""
    low, high = exact.real, exact.imag
    most, least = max(-low, high), max(low, -high, 0.0)
    if not low <= high:
        return exact, exact, 0.0
    # Rounding keeps order, so the rounded ends enclose every rounded value.
    below = _to_grid(low, relative, finest, flushed, DOWN if mode == EITHER else mode)
    above = _to_grid(high, relative, finest, flushed, UP if mode == EITHER else mode)
    if finest == 0:  # the format goes on below float64's normal numbers, whose binades are not told apart
        below = below if abs(low) >= NORMAL else 0.0 if low >= 0 else -NORMAL
        above = above if abs(high) >= NORMAL else 0.0 if high <= 0 else NORMAL
    new_grid = max(grid if grid > 0 else 0.0, _binade(least) * relative, finest)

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
    return complex(below, above), complex(-down, up), new_grid
