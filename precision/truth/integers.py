"""Exact arrays as Python ints, which are many times quicker than Fractions."""

import math
from operator import methodcaller

import numpy as np

from precision.numbers.literal import distinct, elementwise


def integers(exact: np.ndarray) -> np.ndarray:
    """Ints in proportion to finite numbers, with one positive scale for each index of the first axis."""
    within = tuple(range(1, exact.ndim))
    if exact.dtype == object:
        objects, places = distinct(exact)
        top, bottom = (
            part[places] for part in np.frompyfunc(methodcaller("as_integer_ratio"), 1, 2)(objects)
        )
        common = np.lcm.reduce(bottom.reshape(len(exact), math.prod(exact.shape[1:])), axis=1)
        return top * (np.expand_dims(common, within) // bottom)
    fraction, exponent = np.frexp(exact)
    digits = np.ldexp(fraction, 53).astype(np.int64)
    last_bit = np.where(digits == 0, 1, digits & -digits)
    exponent = exponent + np.frexp(last_bit)[1]
    least = exponent.min(axis=within, where=digits != 0, initial=2000, keepdims=True)
    return (digits // last_bit).astype(object) << np.maximum(exponent - least, 0).astype(object)


def ratios(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """The float64 nearest to each quotient of ints, infinite past the largest."""

    def ratio(p: int, q: int) -> float:
        try:
            return p / q
        except OverflowError:
            return math.inf if (p > 0) == (q > 0) else -math.inf

    try:
        return np.true_divide(top, bottom, dtype=object).astype(np.float64)
    except OverflowError:
        return elementwise(ratio, top, bottom).astype(np.float64)
