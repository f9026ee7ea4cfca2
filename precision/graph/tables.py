"""The operation `fetch`: one entry of a table of float64s, such as a texture. It rounds nothing."""

import math
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from precision.numbers import literal
from precision.numbers.enclosures.ball import Ball, Enclosing
from precision.numbers.enclosures.pair import Pair, from_ball
from precision.numbers.enclosures.rough import Rough
from precision.numbers.scalar import NAN
from precision.numbers.value import Data, NumberType, Value


def fetch(table: np.ndarray, index: Any) -> Value:
    """table[index], for a traced index that is whole and in range, or else NaN."""
    nodes = index.type.nodes("fetch", index.data)
    for node in nodes.flat:
        node.constant = table
    return Value(index.type, nodes)


def fetched(number: NumberType, table: np.ndarray, index: Data) -> Data:
    """`fetch` in any number type."""
    if isinstance(index, Rough):
        return Rough.of(fetched(number, table, Ball(index.value, spread=index.spread)))
    if isinstance(index, Pair):
        return from_ball(fetched(number, table, index.ball()))
    if isinstance(index, Ball):  # a whole number is known once its radius is under a half
        entry = _entries(table, np.rint(index.hi))
        return Ball(entry, 0 * entry, np.where(index.radius < 0.25, 0.0, math.inf))
    if isinstance(number, Enclosing):
        return literal.elementwise(partial(_true_entry, number, table), index)
    return number.apply("round", _entries(table, Value(number, index).floats()))


def _entries(table: np.ndarray, index: np.ndarray) -> np.ndarray:
    inside = (index >= 0) & (index < len(table))
    return np.where(inside, table[np.where(inside, index, 0).astype(np.intp)], math.nan)


def _true_entry(intervals: Any, table: np.ndarray, index: Any) -> Any:
    if not isinstance(index, Fraction) and index is not NAN:
        return intervals.anything
    entry = math.nan if index is NAN else float(_entries(table, np.array(float(index))))
    return Fraction(entry) if math.isfinite(entry) else NAN
