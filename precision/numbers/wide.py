"""Binary formats too wide to emulate in float64, done one number at a time in rationals."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import starmap
from typing import Any

import numpy as np

from precision.numbers.formats import FixedFormat, Format
from precision.numbers.irrational import FARTHEST
from precision.numbers.literal import elementwise, exact_scalar, nearest_float
from precision.numbers.operations import OPERATIONS, Operation
from precision.numbers.value import Data, NumberType

Scalar = Fraction | float  # zeros, infinities and NaN are floats, which keeps their signs


def round_scalar(x: Scalar, format: Format) -> Scalar:
    """The definition of rounding to a format: scale, round to a whole number, scale back."""
    fixed = isinstance(format, FixedFormat)
    if isinstance(x, float):
        return (0.0 if x == 0 else math.nan) if fixed else x
    rounders: dict[str, Any] = {"nearest": round, "rtz": math.trunc, "rup": math.ceil, "rdn": math.floor}
    spacing, sign = format.spacing(x), -1 if x < 0 else 1
    rounded = rounders[format.mode](x / spacing) * spacing
    if isinstance(format, FixedFormat):
        return (rounded or 0.0) if -format.limit <= rounded < format.limit else math.nan
    if abs(rounded) > format.largest:
        outward = format.mode in ("nearest", "rup" if sign > 0 else "rdn")
        return sign * (math.inf if outward else format.largest)
    if not rounded or (format.flush and abs(rounded) < Fraction(2) ** format.emin):
        return sign * 0.0
    return rounded


def _sign(x: Scalar) -> float:
    """A float that behaves like `x` beside a zero, an infinity or NaN."""
    return x if isinstance(x, float) else -1.0 if x < 0 else 1.0


def _scale(operation: Callable[[Any, Any], Any], a: Scalar, b: Scalar) -> Scalar:
    if isinstance(a, float) or isinstance(b, float):
        return float(operation(np.float64(_sign(a)), _sign(b)))
    return operation(a, b)


def round_function(meaning: Operation, format: Format, *numbers: Scalar) -> Scalar:
    """A function rounded to a format. The machine's own says what becomes of zeros, infinities and NaN."""
    limit = float(meaning.machine(*(np.float64(_near(x)) for x in numbers)))
    if any(isinstance(x, float) for x in numbers) and not 0 < limit % 1 < 1:
        return round_scalar(Fraction(limit) if limit and math.isfinite(limit) else limit, format)
    try:  # a limit that is left is a multiple of π/4, so a very large or small number rounds to the same
        return meaning.rounded(
            lambda x: round_scalar(x or 0.0, format), *starmap(_finite, enumerate(numbers))
        )
    except ArithmeticError:
        return math.nan


def _near(x: Scalar) -> float:
    """The nearest float, but never zero or infinite unless `x` is."""
    return (
        x if isinstance(x, float) else _sign(x) * float(np.clip(abs(nearest_float(x)), 2.0**-1000, 2.0**1000))
    )


def _finite(place: int, x: Scalar) -> Fraction:
    """A zero that comes later is the larger, since atan2(0, −0) is the angle of a point on the x axis."""
    if isinstance(x, Fraction):
        return x
    return int(math.copysign(1, x)) * Fraction(2) ** (FARTHEST // 2 if x else 1024 * place - FARTHEST // 2)


class Wide(NumberType):
    """Any format at all, slowly."""

    format: Format

    def __init__(self, name: str, format: Format, fused: bool, reciprocal: Format | None) -> None:
        self.name, self.format, self.fused, self.reciprocal = name, format, fused, reciprocal

    def _rounded(self, operation: Callable[..., Scalar], *operands: Data) -> Data:
        return elementwise(lambda *numbers: round_scalar(operation(*numbers), self.format), *operands)

    def _sum(self, a: Scalar, b: Scalar) -> Scalar:
        downward = self.format.mode == "rdn"  # where x − x is −0
        if isinstance(a, Fraction) and isinstance(b, Fraction):
            return a + b or (-0.0 if downward else 0.0)
        if (a == 0) != (b == 0):
            return a or b
        return -(-_sign(a) - _sign(b)) if downward else _sign(a) + _sign(b)

    def round(self, exact: np.ndarray) -> Data:
        return self._rounded(lambda x: exact_scalar(x) or float(x), exact)

    def exact(self, data: Data) -> np.ndarray:
        return data

    def spacing(self, x: Fraction) -> Fraction:
        return self.format.spacing(x)

    def add(self, a: Data, b: Data) -> Data:
        return self._rounded(self._sum, a, b)

    def subtract(self, a: Data, b: Data) -> Data:
        return self._rounded(lambda a, b: self._sum(a, -b), a, b)

    def multiply(self, a: Data, b: Data) -> Data:
        return self._rounded(lambda a, b: _scale(operator.mul, a, b), a, b)

    def divide(self, a: Data, b: Data) -> Data:
        if format := self.reciprocal:
            inverse = elementwise(lambda b: round_scalar(_scale(operator.truediv, Fraction(1), b), format), b)
            return self.multiply(a, inverse)
        return self._rounded(lambda a, b: _scale(operator.truediv, a, b), a, b)

    def mul_add(self, a: Data, b: Data, c: Data) -> Data:
        return self._rounded(lambda a, b, c: self._sum(_scale(operator.mul, a, b), c), a, b, c)

    def by_meaning(self, operation: str, *operands: Data) -> Data:
        meaning = OPERATIONS[operation]
        if meaning.decides:
            return meaning.machine(*operands)
        if meaning.kind in ("arithmetic", "formula"):
            return self._rounded(meaning.exact, *operands)
        return elementwise(partial(round_function, meaning, self.format), *operands)
