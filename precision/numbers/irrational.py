"""Functions with irrational results, on intervals of any precision.

An interval is a pair of mpmath's raw floats, whose exponents have no limit. A function raises
ArithmeticError where it surely has no value, and gives `WHOLE_LINE` where it may have none.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from mpmath import libmp
from mpmath.libmp import finf, fninf, fnone, fone, fzero, libmpi, mpf_lt, mpf_sign

Ends = tuple[Any, Any]

FARTHEST = 2**16  # the largest binary exponent that is ever written out as a rational
GUARD_BITS = 32
WHOLE_LINE = fninf, finf


def interval(x: Fraction, bits: int) -> Ends:
    top, bottom = x.as_integer_ratio()
    twos = (bottom & -bottom).bit_length() - 1  # mpmath would take them out a few at a time
    low, high = (
        libmp.mpf_shift(libmp.from_rational(top, bottom >> twos, bits, side), -twos) for side in "fc"
    )
    return low, high


def bounded(ends: Ends) -> bool:
    return all(digits or end == fzero for end in ends for digits in end[1:2])


def largest_exponent(ends: Ends) -> int:
    return max((exponent + length for _, digits, exponent, length in ends if digits), default=0)


def rationals(ends: Ends, bits: int) -> tuple[Fraction, Fraction]:
    """The ends, rounded outward. Far past the range of any format, both are scaled back to FARTHEST."""
    top = largest_exponent(ends)
    unit = Fraction(2) ** (max(-FARTHEST - 1, min(top, FARTHEST)) - bits)
    low, high = (libmp.mpf_shift(end, bits - top) for end in ends)
    return int(libmp.to_int(low, "f")) * unit, int(libmp.to_int(high, "c")) * unit


def widened(function: Callable[..., Ends]) -> Callable[..., Ends]:
    """mpmath aims at the last bit of a function but does not promise it, so trust all but GUARD_BITS."""

    def outward(*arguments: Any) -> Ends:
        *operands, bits = arguments
        if max(map(largest_exponent, operands)) > FARTHEST + 1:
            return WHOLE_LINE
        doubt = libmp.from_man_exp(1, -bits)
        around_one = libmp.mpf_sub(fone, doubt), libmp.mpf_add(fone, doubt)
        return libmpi.mpi_mul(function(*operands, bits + GUARD_BITS), around_one, bits)

    return outward


def rational_power(base: Fraction, exponent: Fraction) -> Fraction | None:
    """base^exponent, or None if that is irrational or too long to write. A negative base has no power."""
    if base < 0 or (base == 0 and exponent <= 0):
        raise ArithmeticError
    if base in (0, 1):
        return base
    top, bottom = (_whole_root(n, exponent.denominator) for n in base.as_integer_ratio())
    if not (top and bottom):
        return None
    is_short = (
        abs(exponent.numerator) == 1 or abs(exponent.numerator) * max(top, bottom).bit_length() <= 2**17
    )
    return Fraction(top, bottom) ** exponent.numerator if is_short else None


def _whole_root(n: int, degree: int) -> int | None:
    """By Newton's method, from above."""
    if degree >= n.bit_length():
        return 1 if n == 1 else None
    root = 1 << -(-n.bit_length() // degree)
    while (better := ((degree - 1) * root + n // root ** (degree - 1)) // degree) < root:
        root = better
    return root if root**degree == n else None


def _within(a: Ends, least: Any, most: Any = finf) -> bool:
    if mpf_lt(a[1], least) or mpf_lt(most, a[0]):
        raise ArithmeticError
    return not (mpf_lt(a[0], least) or mpf_lt(most, a[1]))


def divide(a: Ends, b: Ends, bits: int) -> Ends:
    if b == (fzero, fzero):
        raise ZeroDivisionError
    return libmpi.mpi_div(a, b, bits)


def floor(a: Ends, bits: int) -> Ends:
    return libmp.mpf_floor(a[0]), libmp.mpf_floor(a[1])


def sqrt(a: Ends, bits: int) -> Ends:
    return libmpi.mpi_sqrt(a, bits) if _within(a, fzero) else WHOLE_LINE


def asin(a: Ends, bits: int) -> Ends:
    if not _within(a, fnone, fone):
        return WHOLE_LINE
    return libmp.mpf_asin(a[0], bits), libmp.mpf_asin(a[1], bits)


def acos(a: Ends, bits: int) -> Ends:
    if not _within(a, fnone, fone):
        return WHOLE_LINE
    return libmp.mpf_acos(a[1], bits), libmp.mpf_acos(a[0], bits)


def atan2(y: Ends, x: Ends, bits: int) -> Ends:
    if y == x == (fzero, fzero):
        raise ArithmeticError
    if mpf_sign(y[0]) <= 0 <= mpf_sign(y[1]) and mpf_sign(x[0]) <= 0:
        on_the_cut = mpf_sign(x[1]) < 0 and y[0] == fzero  # where it is π; from below, it jumps to −π
        if not on_the_cut:
            return WHOLE_LINE
    # Away from the origin and the cut, the angle's extremes over a box are at its corners.
    angles = [libmp.mpf_atan2(p, q, bits) for p in y for q in x]
    return libmpi.mpf_min_max(angles)


def log(a: Ends, bits: int) -> Ends:
    if mpf_sign(a[1]) <= 0:
        raise ArithmeticError
    return libmpi.mpi_log(a, bits) if mpf_sign(a[0]) > 0 else WHOLE_LINE


def log2(a: Ends, bits: int) -> Ends:
    return libmpi.mpi_div(log(a, bits), log(interval(Fraction(2), bits), bits), bits)


def exp(a: Ends, bits: int) -> Ends:
    if largest_exponent(a) > 32:  # mpmath takes a whole exponent by squaring, which is slow for a huge one
        nudge = libmp.from_man_exp(1, -bits)
        a = libmp.mpf_sub(a[0], nudge), libmp.mpf_add(a[1], nudge)
    return libmpi.mpi_exp(a, bits)


def exp2(a: Ends, bits: int) -> Ends:
    return power(interval(Fraction(2), bits), a, bits)


def power(a: Ends, b: Ends, bits: int) -> Ends:
    if not _within(a, fzero):
        return WHOLE_LINE
    if a[0] == fzero:
        if mpf_sign(b[0]) <= 0:
            return WHOLE_LINE
        return a if a[1] == fzero else (fzero, power((a[1], a[1]), b, bits)[1])
    more = bits + max(largest_exponent(b), 0) + 32  # exp turns an absolute error into a relative one
    return exp(libmpi.mpi_mul(b, libmpi.mpi_log(a, more), more), bits)
