"""Telling a NaN, and the `min` and `max` that drop one, as those of C and of Direct3D do.

The truth drops nothing: where an operand has no true value, the result has none.
"""

import math
from typing import Any

from precision.graph.nodes import Node
from precision.numbers import functions as fn
from precision.numbers.scope import scope
from precision.numbers.value import Condition, Value, where


def is_nan(x: Value) -> Condition:
    """Every number passes this comparison by a wide margin, so any enclosure can decide it."""
    is_number = abs(x) >= -1
    with scope(asks=("isnan", x.data)):
        return ~is_number


def is_infinite(x: Value) -> Condition:
    is_not_finite, is_number = ~x.finite(), ~is_nan(x)
    with scope(asks=("isinf", x.data)):
        return is_not_finite & is_number


def fmin(x: Value, y: Value) -> Value:
    return fn.min(*_number_first(x, y))


def fmax(x: Value, y: Value) -> Value:
    return fn.max(*_number_first(x, y))


def fclamp(x: Value, low: Value, high: Value) -> Value:
    return fmin(fmax(x, low), high)


def _number_first(x: Any, y: Any) -> tuple[Value, Value]:
    """`fn.min` and `fn.max` give their first operand if either is NaN."""
    if _is_literal_number(x):
        return x, y
    return (y, x) if _is_literal_number(y) else (where(is_nan(x), y, x), y)


def _is_literal_number(x: Value) -> bool:
    node = x.data.flat[0]
    return isinstance(node, Node) and node.operation == "constant" and abs(node.constant.item()) <= math.inf
