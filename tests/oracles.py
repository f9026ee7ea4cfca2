"""Independent implementations for the tests to check against."""

from fractions import Fraction

import gmpy2
import numpy as np

import precision as pr

MODES = {"": gmpy2.RoundToNearest, ":rtz": gmpy2.RoundToZero, ":rup": gmpy2.RoundUp, ":rdn": gmpy2.RoundDown}


def mpfr_context(exponent_bits, fraction_bits, mode=""):
    """MPFR set up as an IEEE-style format. Its exponents are one more than IEEE's."""
    emax = 2 ** (exponent_bits - 1)
    emin = 3 - emax - fraction_bits
    return gmpy2.context(
        precision=fraction_bits + 1, emax=emax, emin=emin, subnormalize=True, round=MODES[mode]
    )


class Mpfr32(pr.ScalarType):
    """float32 done by MPFR: a type that the pipeline has never seen."""

    name = "mpfr32"

    def nearest(self, x):
        with mpfr_context(8, 23):
            return gmpy2.mpfr(gmpy2.mpq(x.numerator, x.denominator))

    def rational(self, number):
        return Fraction(*map(int, number.as_integer_ratio()))

    def operate(self, operation, *numbers):
        with mpfr_context(8, 23):
            result = operation(*numbers)
        if not gmpy2.is_finite(result):
            raise OverflowError
        return result

    def spacing(self, x):
        return Fraction(float(np.spacing(np.float32(abs(x)))))


def same_bits(a, b):
    """Equal float64 arrays, with the sign of zero, where any NaN equals any NaN."""
    a, b = np.asarray(a, float), np.asarray(b, float)
    return a.shape == b.shape and bool(
        np.all((a.view(np.int64) == b.view(np.int64)) | (np.isnan(a) & np.isnan(b)))
    )


def solve(vertices, x, y, viewport, y_axis="up"):
    """The b of Σ bᵢ (xᵢ, yᵢ, wᵢ) = (X, Y, 1) at a window point, by Gaussian elimination; None if singular."""
    width, height = viewport
    target = 2 * Fraction(x) / width - 1, (1 - 2 * Fraction(y) / height) * (1 if y_axis == "up" else -1), 1
    rows = [
        [Fraction(v[i]) for v in vertices] + [Fraction(t)] for i, t in zip((0, 1, 3), target, strict=True)
    ]
    for i in range(3):
        pivot = next((r for r in range(i, 3) if rows[r][i]), None)
        if pivot is None:
            return None
        rows[i], rows[pivot] = rows[pivot], rows[i]
        rows[i] = [v / rows[i][i] for v in rows[i]]
        rows = [r if r is rows[i] else [v - r[i] * p for v, p in zip(r, rows[i], strict=True)] for r in rows]
    return [row[3] for row in rows]
