"""Number types that hold one Python object per number: rationals, mpmath, and users' own."""

import math
from abc import abstractmethod
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import mpmath
import numpy as np

from precision.errors import InputError
from precision.numbers.irrational import FARTHEST
from precision.numbers.literal import elementwise, exact_scalar, exponent_of
from precision.numbers.operations import OPERATIONS
from precision.numbers.value import Condition, Data, NumberType

NAN = math.nan  # stands for every non-finite result, and is recognised by identity


class ScalarType(NumberType):
    """A number type defined by how it rounds one exact rational.

    A subclass gives `name`, `nearest` and `spacing`. Each operation is done exactly and handed to
    `nearest`; an ArithmeticError, such as x/0 or an overflow, makes that one sample non-finite.
    """

    @abstractmethod
    def nearest(self, x: Fraction) -> Any:
        """The number of this type that stands for `x`."""

    def rational(self, number: Any) -> Fraction:
        """The exact value of one of this type's numbers."""
        return Fraction(number)

    def operate(self, operation: Callable[..., Any], *numbers: Any) -> Any:
        """One rounded operation on single numbers."""
        return self.nearest(operation(*map(self.rational, numbers)))

    def function_of(self, operation: str, *numbers: Any) -> Any:
        """A function such as the square root of single numbers, rounded once."""
        result = OPERATIONS[operation].rounded(self.nearest, *map(self.rational, numbers))
        if x := self.rational(result):  # past the limit, a function's result was scaled back to it
            self._check_range(exponent_of(x) + 1)
        return result

    def _check_range(self, exponent: int) -> None:
        if abs(exponent) >= FARTHEST:
            raise InputError(f"a result in {self.name} has run away, past the limit of 2^±{FARTHEST}")

    def _each(self, function: Callable[..., Any], *operands: Data, otherwise: Any = NAN) -> np.ndarray:
        def guarded(*numbers: Any) -> Any:
            for number in numbers:
                if number is NAN:
                    return otherwise
            try:
                return function(*numbers)
            except ArithmeticError:
                return otherwise

        return elementwise(guarded, *operands)

    def _operate(self, operation: Callable[..., Any], *operands: Data) -> Data:
        return self._each(lambda *numbers: self.operate(operation, *numbers), *operands)

    def _compare(self, relation: Callable[[Any, Any], bool], a: Data, b: Data) -> Condition:
        return self._each(relation, a, b, otherwise=False).astype(bool)

    def round(self, exact: np.ndarray) -> Data:
        def rounded(x: Any) -> Any:
            x = exact_scalar(x)
            return NAN if isinstance(x, float) else self.nearest(x)

        return self._each(rounded, exact)

    def exact(self, data: Data) -> np.ndarray:
        return self._each(self.rational, data)

    def by_meaning(self, operation: str, *operands: Data) -> Data:
        meaning = OPERATIONS[operation]
        if meaning.kind == "comparison":
            return self._compare(meaning.exact, *operands)
        if meaning.kind in ("arithmetic", "formula"):
            return self._operate(meaning.exact, *operands)
        return self._each(lambda *numbers: self.function_of(operation, *numbers), *operands)


class _SelfRounding(ScalarType):
    """A type whose objects round their own operators."""

    def _operate(self, operation: Callable[..., Any], *operands: Data) -> Data:
        return self._each(operation, *operands)


class Exact(_SelfRounding):
    """Rationals: no rounding at all."""

    name = "exact"

    def nearest(self, x: Fraction) -> Fraction:
        return x

    def exact(self, data: Data) -> np.ndarray:
        return data

    def spacing(self, x: Fraction) -> Fraction:
        return Fraction(0)

    def function_of(self, operation: str, *numbers: Fraction) -> Fraction:
        low, high = OPERATIONS[operation].between(*numbers, bits=8)
        if low != high:
            raise InputError(f"pr.{operation} has an irrational result, which `exact` cannot hold; use mp256")
        return low

    def repeat_add(self, start: Data, step: Data, count: Data) -> Data:
        return self.by_meaning("repeat_add", start, step, count)


class Mp(_SelfRounding):
    """mpmath at a fixed precision, in a context that no one else can change."""

    def __init__(self, bits: int) -> None:
        self.name, self.bits = f"mp{bits}", bits
        self.context = mpmath.MPContext()
        self.context.prec = bits

    def nearest(self, x: Fraction) -> Any:
        return self.context.make_mpf(mpmath.libmp.from_rational(x.numerator, x.denominator, self.bits, "n"))

    def rational(self, number: Any) -> Fraction:
        _, _, exponent, length = number._mpf_
        self._check_range(exponent + length)
        return Fraction(*map(int, mpmath.libmp.to_rational(number._mpf_)))

    def spacing(self, x: Fraction) -> Fraction:
        return Fraction(2) ** (exponent_of(x) + 1 - self.bits) if x else Fraction(0)


EXACT = Exact()
