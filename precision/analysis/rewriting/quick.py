"""A number type for ranking thousands of formulas: float64's result, rounded again. It decides nothing."""

from __future__ import annotations

from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from precision.graph.inexact import APPROXIMATED, Inexact
from precision.numbers import names
from precision.numbers.formats import FloatFormat
from precision.numbers.literal import nearest_float
from precision.numbers.operations import OPERATIONS
from precision.numbers.value import Data, NumberType, Value

MACHINE = {"float16": np.float16, "float32": np.float32, "float64": np.float64}


class Quick(NumberType):
    """Stands in for another type, and now and then is an ulp from it. NumPy's warnings must be off."""

    def __init__(self, number: NumberType) -> None:
        self.number, self.name, self.fused = number, number.name, number.fused
        format, self._machine = number.format, MACHINE.get(number.name)
        self.epsilon = float(number.spacing(Fraction(1)))
        self.largest = nearest_float(format.largest) if format else np.inf
        self.least_normal = 2.0**format.emin if isinstance(format, FloatFormat) else self.epsilon

    def like(self, number: NumberType) -> Quick:
        return quick(number)

    def of(self, x: Any) -> Value:
        if isinstance(x, Value):
            return x if x.type is self else Value(self, self.round(x.data))
        plain = nearest_float(x) if isinstance(x, Fraction) else x
        return Value(self, self.round(np.asarray(plain, np.float64)))

    def meet(self, other: Any) -> NumberType:
        return self if self.epsilon <= other.epsilon else other

    def apply(self, operation: str, *operands: Data) -> Data:
        return self.round(*operands) if operation == "round" else self.by_meaning(operation, *operands)

    def by_meaning(self, operation: str, *operands: Data) -> Data:
        if isinstance(self.number, Inexact) and operation in APPROXIMATED:
            return self.number.of(operands[0]).apply(operation, *operands).floats()
        meaning = OPERATIONS[operation]
        result = (meaning.machine or meaning.exact)(*operands)
        if operation == "pow":  # the table's has only the right zeros, infinities and NaN
            result = np.where(operands[0] > 0, np.power(*operands), result)
        return result if meaning.decides else self.round(np.asarray(result))

    def round(self, exact: np.ndarray) -> Data:
        if self._machine:
            return exact.astype(self._machine, copy=False).astype(np.float64, copy=False)
        return self.number.of(exact).floats()

    def exact(self, data: Data) -> np.ndarray:
        return data

    def spacing(self, x: Fraction) -> Fraction:
        return self.number.spacing(x)


@cache
def quick(number: NumberType) -> Quick:
    return number if isinstance(number, Quick) else Quick(number)


DOUBLE = quick(names.number("float64"))
