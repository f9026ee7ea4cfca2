"""The elementary functions of intervals, from + − × ÷ √ alone: no libm is trusted.

Each end is a Taylor series of at most 16 terms on a reduced argument. The tail is under 2⁻⁵⁵ of the sum, and
the terms' magnitudes add up to at most 2.1 times the sum. So Horner's rule, with 3 roundings a term, is
within 101 roundings of the truth, and the reductions add under 20. SLACK allows for 512.
"""

import math
from fractions import Fraction

import numpy as np
from numpy.polynomial.polynomial import polyval

from precision.bounds.intervals import UNKNOWN, Interval, between, choose, either_way, hull, sqrt
from precision.bounds.outward import LARGEST, TINY

SLACK = 2.0**-44
PI = between(math.pi, math.nextafter(math.pi, 4))
LN2 = between(float.fromhex("0x1.62e42fefa39efp-1"), float.fromhex("0x1.62e42fefa39f0p-1"))
HALF_PI, UNIT = between(PI.low / 2, PI.high / 2), between(-1.0, 1.0)

_EXP = [float(Fraction(1, math.factorial(k))) for k in range(16)]
_SIN = [float(Fraction((-1) ** k, math.factorial(2 * k + 1))) for k in range(10)]
_COS = [float(Fraction((-1) ** k, math.factorial(2 * k))) for k in range(10)]
_ODD = [1 / (2 * k + 1) for k in range(13)]  # of atanh(s)/s in s², and of atan(s)/s in −s²


def _near(y: np.ndarray) -> Interval:
    return between(y, y) * between(1 - SLACK, 1 + SLACK)


def _pair(x: Interval) -> np.ndarray:
    return np.stack([x.low, x.high])


def _rising(at_ends: Interval) -> Interval:
    return between(at_ends.low[0], at_ends.high[1])


def exp2(x: Interval) -> Interval:
    ends = np.clip(_pair(x), -1100, 1100)
    whole = np.rint(ends)
    y = _near(polyval((ends - whole) * LN2.low, _EXP))
    binades = np.nan_to_num(whole).astype(np.int32)
    low, high = np.ldexp([y.low[0], y.high[1]], binades)  # inexact only among subnormals
    low, high = np.clip(low - TINY, np.where(x.low >= 0, 1, 0), LARGEST), high + TINY
    return between(low, np.where(x.high <= 0, np.minimum(high, 1), high))


def exp(x: Interval) -> Interval:
    return exp2(x / LN2)


def log(x: Interval) -> Interval:
    ends = _pair(x)
    fraction, exponent = np.frexp(ends)
    small = fraction < 0.7071
    fraction, exponent = np.where(small, 2 * fraction, fraction), exponent - small
    s = (fraction - 1) / (fraction + 1)
    y = exponent * LN2.low + 2 * s * polyval(s * s, _ODD)
    y = np.select([ends == 0, ends == math.inf, ends > 0], [-math.inf, math.inf, y], math.nan)
    return _rising(_near(y))


def log2(x: Interval) -> Interval:
    return log(x) / LN2


def power(a: Interval, b: Interval) -> Interval:
    """a^b for a > 0, and for a = 0 where b > 0."""
    positive = exp(b * log(between(np.maximum(a.low, TINY), np.maximum(a.high, TINY))))
    from_zero = between(0.0, np.where(a.high == 0, 0.0, positive.high))
    return choose(a.low > 0, positive, choose((a.low == 0) & (b.low > 0), from_zero, UNKNOWN))


def _wave(x: Interval, quarter_turns: int) -> Interval:
    """sin(x + quarter_turns·π/2)."""
    ends = _pair(x)
    k = np.rint(ends / HALF_PI.low)
    r = ends - k * HALF_PI.low  # within |k|·2⁻⁵⁰ of x − k·π/2, and the slope is at most 1
    quadrant = (k + quarter_turns) % 4
    y = np.where(quadrant % 2 == 0, r * polyval(r * r, _SIN), polyval(r * r, _COS))
    at_ends = _near(np.where(quadrant < 2, y, -y)) + either_way(abs(k) * 2.0**-50)
    turns = (x / HALF_PI + quarter_turns) * 0.25
    trough, crest = (np.floor((turns - at).high) >= (turns - at).low for at in (0.75, 0.25))
    wave = between(np.where(trough, -1, at_ends.low.min(0)), np.where(crest, 1, at_ends.high.max(0)))
    return choose(x.most < 2.0**40, wave.within(UNIT), choose(x.finite, UNIT, UNKNOWN))


def sin(x: Interval) -> Interval:
    return _wave(x, 0)


def cos(x: Interval) -> Interval:
    return _wave(x, 1)


def tan(x: Interval) -> Interval:
    return sin(x) / cos(x)


def atan(x: Interval) -> Interval:
    ends = _pair(x)
    steep = abs(ends) > 1
    t = np.where(steep, 1 / ends, ends)
    for _ in range(2):
        t = t / (1 + np.sqrt(1 + t * t))  # half the angle
    y = 4 * t * polyval(-t * t, _ODD)
    y = np.where(steep, np.copysign(HALF_PI.low, ends) - y, y)
    return _rising(choose(abs(ends) < 2.0**-500, _near(ends), _near(y)))  # there t could underflow


def asin(x: Interval) -> Interval:
    ends = between(_pair(x), _pair(x))
    return 2.0 * atan(_rising(ends / (1 + sqrt((1 - ends) * (1 + ends)))))


def acos(x: Interval) -> Interval:
    return choose(x.low > 0, 2.0 * atan(sqrt((1 - x) / (1 + x))), HALF_PI - asin(x))


def crosses_cut(y: Interval, x: Interval) -> np.ndarray:
    """Where atan2 may jump: the box meets the origin or the negative x axis."""
    return ~((x.low > 0) | (y.least > 0))


def atan2(y: Interval, x: Interval) -> Interval:
    upright = choose(y.low > 0, HALF_PI, -HALF_PI) - atan(x / y)
    angle = choose(x.low > 0, atan(y / x), upright)
    defined = x.finite & y.finite & ((x.least > 0) | (y.least > 0))
    return choose(defined, choose(crosses_cut(y, x), hull(-PI, PI), angle), UNKNOWN)
