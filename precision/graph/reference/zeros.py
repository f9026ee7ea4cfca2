"""The pass for truths that cancel to exactly zero, which no enclosure can show once a step has rounded.

Where a formula has only + − × ÷, its numerator tells. Whole arrays of integers that are never reduced give
that many times faster than Fractions do.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from precision.graph.nodes import Graph
from precision.graph.reference.interval import OutOfWork
from precision.graph.reference.results import Enclosure
from precision.graph.reference.samples import InputColumns, scattered
from precision.numbers import literal
from precision.numbers.value import NumberType

RATIONAL = {"input", "constant", "add", "subtract", "multiply", "divide", "negate", "absolute", "provided"}
MANY = 256  # samples; fewer cost the slow pass little
BATCH = 2**12
LONGEST = 2**12  # bits. Past this, Fractions gain more by reducing than it costs


class Quotient(NamedTuple):
    """Two arrays of Python's integers."""

    top: Any
    bottom: Any


class Quotients(NumberType):
    """It counts its work as `Intervals` does. A number with no value is taken as 0, and must not matter."""

    name = "quotient"

    def __init__(self, allowed: float) -> None:
        self.allowed, self.work = allowed, 0.0

    def round(self, exact: np.ndarray) -> Quotient:
        return self._counted(*np.frompyfunc(_ratio, 1, 2)(exact))

    def by_meaning(self, operation: str, *operands: Quotient) -> Quotient:
        (a, b), (c, d) = operands[0], operands[-1]
        match operation:
            case "add":
                return self._counted(a * d + c * b, b * d)
            case "subtract":
                return self._counted(a * d - c * b, b * d)
            case "multiply":
                return self._counted(a * c, b * d)
            case "divide":
                return self._counted(a * d, b * c)
            case "negate":
                return self._counted(-a, b)
            case "absolute":
                return self._counted(abs(a), abs(b))
        return operands[0]  # provided that the other has a value, as it has

    def _counted(self, *parts: Any) -> Quotient:
        top, bottom = (np.asarray(x, object) for x in parts)
        bits = max(max(map(int.bit_length, x.flat)) for x in (top, bottom))
        self.work += top.size * (0.5 + (bits / 1024) ** 2)
        if self.work > self.allowed or bits > LONGEST:
            raise OutOfWork
        return Quotient(top, bottom)

    def exact(self, data: Quotient) -> np.ndarray:
        return literal.elementwise(Fraction, *data)

    def spacing(self, x: Fraction) -> Fraction:
        return Fraction(0)


def _ratio(x: Any) -> tuple[int, int]:
    return x.as_integer_ratio() if abs(x) < math.inf else (0, 1)


def _maybe_zero(found: Enclosure) -> np.ndarray:
    """The open rows around zero. A finite radius vouches that there is a value, so no divisor is zero."""
    rows = np.flatnonzero(~found.settled)
    return rows[np.isfinite(found.radius[rows]) & (abs(found.hi[rows]) <= 2 * found.radius[rows])]


def settle_zeros(
    graph: Graph, shared: Sequence[Any], samples: InputColumns, found: Sequence[Enclosure], budget: float
) -> float:
    """Settle in `found` the zeros that this pass can show within the budget. Returns its work."""
    number = Quotients(budget)
    for output, each in zip(graph.outputs, found, strict=True):
        rows = _maybe_zero(each)
        if len(rows) < MANY or any(node.operation not in RATIONAL for node in graph.only(output).nodes):
            continue
        with suppress(OutOfWork):
            for batch in np.array_split(rows[scattered(len(rows))], 1 + len(rows) // BATCH):
                ((top, _),) = samples.at(batch).slowly(graph.only(output), shared, number)
                zeros = batch[top == 0]
                each.hi[zeros] = each.lo[zeros] = each.radius[zeros] = 0
                each.settled[zeros] = True
    return number.work
