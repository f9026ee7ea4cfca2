"""Elementary functions at arguments so large or so small that their size alone tells the rounded result.

No enclosure could: the result is out of float64's range, or a hair's breadth from a float64.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from precision.numbers.primitives import exponent, finite, power_of_two

HAIR = 2.0**-60  # of a float64: so small a step reaches neither its neighbour nor the tie between them
OUT_OF_RANGE = 1100  # binades from 1: past float64's largest number, and under half of its least
CUBIC_SIGNS = {"sin": -1, "atan": -1, "tan": 1, "asin": 1}  # of c, in f(x) = x + c·x³ + …


class Extreme(NamedTuple):
    """Where it `holds`, the result is the float64 `nearest`, or just to the `side` that has this sign."""

    holds: Any
    nearest: Any
    side: Any

    def instead_of(self, pair: tuple[Any, Any]) -> tuple[Any, Any]:
        return np.where(self.holds, self.nearest, pair[0]), np.where(self.holds, self.side, pair[1])


def extreme(operation: str, *operands: Any) -> Extreme | None:
    """None for a function that has no such arguments."""
    x = operands[-1]
    near_zero = (x * x < HAIR) & (x != 0)
    if operation in CUBIC_SIGNS:
        return Extreme(near_zero, x, x * CUBIC_SIGNS[operation])
    if operation == "cos":
        return Extreme(near_zero, 1.0, -1.0)
    if operation not in ("exp", "exp2", "pow"):
        return None
    binades = x * _log2(operands[0]) if operation == "pow" else x * (1.44 if operation == "exp" else 1)
    near_one, out_of_range = (abs(binades) < HAIR) & (binades != 0), abs(binades) > OUT_OF_RANGE
    nearest = np.where(near_one, 1.0, np.where(binades > 0, math.inf, 0.0))
    return Extreme(finite(x) & (near_one | out_of_range), nearest, np.where(near_one, binades, -binades))


def _log2(x: Any) -> Any:
    """To a hundredth, or too small in size for a subnormal. NaN unless x is positive and finite."""
    in_reach = np.fmin(np.fmax(x, 2.0**-1020), 2.0**1020)
    n = exponent(in_reach * math.sqrt(2))
    m = in_reach * power_of_two(-n)  # from √½ to √2
    return np.where((x > 0) & finite(x), n + 2.885 * (m - 1) / (m + 1), math.nan)
