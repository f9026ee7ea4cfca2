"""The interface of a number type, and the values that arithmetic is written on."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from fractions import Fraction
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from precision.errors import InputError
from precision.numbers import literal

Data = Any  # a type's own form for an array of its numbers
Condition = Any  # what a comparison gives: a bool array, or something else with &, | and ~

MAX_POWER = 1024
TRACING: ContextVar[NumberType] = ContextVar("tracing")  # the tracer, while it calls a function


class NumberType(ABC):
    """A way to do arithmetic. Each operation takes whole arrays and rounds once."""

    name: str
    compiles = False  # whether its operations use only what `wire.Wire` records
    fused = False  # whether `mul_add` rounds once

    def of(self, x: Any) -> Value:
        """`x` rounded once to this type. It may be a number, an array, or a value of any type."""
        if isinstance(x, Value):
            return x if x.type is self else self.of(x.exact())
        return Value(self, self.apply("round", literal.exact_array(x)))

    def apply(self, operation: str, *operands: Data) -> Data:
        """Every operation comes through here. NaN and overflow are results, so NumPy must not warn."""
        with np.errstate(all="ignore"):
            return getattr(self, operation)(*operands)

    @abstractmethod
    def round(self, exact: np.ndarray) -> Data:
        """The numbers of this type that stand for an exact array."""

    @abstractmethod
    def exact(self, data: Data) -> np.ndarray:
        """The exact array that `data` stands for."""

    @abstractmethod
    def spacing(self, x: Fraction) -> Fraction:
        """The distance between the neighbouring numbers around `x`: one ulp."""

    def add(self, a: Data, b: Data) -> Data:
        return a + b

    def subtract(self, a: Data, b: Data) -> Data:
        return a - b

    def multiply(self, a: Data, b: Data) -> Data:
        return a * b

    def divide(self, a: Data, b: Data) -> Data:
        return a / b

    def negate(self, a: Data) -> Data:
        return -a

    def absolute(self, a: Data) -> Data:
        return abs(a)

    def sqrt(self, a: Data) -> Data:
        return np.sqrt(a)

    def floor(self, a: Data) -> Data:
        return np.floor(a)

    def mul_add(self, a: Data, b: Data, c: Data) -> Data:
        return self.add(self.multiply(a, b), c)

    def less(self, a: Data, b: Data) -> Condition:
        return a < b

    def less_equal(self, a: Data, b: Data) -> Condition:
        return a <= b

    def equal(self, a: Data, b: Data) -> Condition:
        return a == b

    def both(self, p: Condition, q: Condition) -> Condition:
        return p & q

    def either(self, p: Condition, q: Condition) -> Condition:
        return p | q

    def invert(self, p: Condition) -> Condition:
        return ~p

    def where(self, condition: Condition, a: Data, b: Data) -> Data:
        return np.where(condition, a, b)

    def running_sums(self, terms: Data) -> Data:
        """Partial sums down the first axis, added strictly in order."""
        sums = terms.copy()
        for row in range(1, len(sums)):
            sums[row] = self.apply("add", sums[row - 1], sums[row])
        return sums

    def repeat_add(self, start: Data, step: Data, count: Data) -> Data:
        """`start` after `step` has been added to it `count` times."""
        start, step, count = np.broadcast_arrays(*map(np.atleast_1d, (start, step, count)))
        count = literal.floats(self.exact(count))
        result: Data = np.where(np.isfinite(count), start, self.round(np.asarray(np.nan)))
        count = np.nan_to_num(count, posinf=0, neginf=0).astype(np.int64)
        # Neighbours with one start and step are on one walk, and share its partial sums.
        leads = np.ones(len(start), bool)
        leads[1:] = _changes(start) | _changes(step)
        walk, first = np.cumsum(leads) - 1, np.flatnonzero(leads)
        length = np.maximum.reduceat(count, first)
        waiting = np.argsort(-length, kind="stable")[: np.count_nonzero(length > 0)]
        while len(waiting):
            longest = length[waiting[0]]
            alike = np.count_nonzero(length[waiting] * 2 > longest)
            batch, waiting = np.split(waiting, [min(alike, 1 + 2**22 // longest)])
            terms = np.repeat(step[None, first[batch]], longest + 1, axis=0)
            terms[0] = start[first[batch]]
            column = np.full(len(first), -1)
            column[batch] = np.arange(len(batch))
            mine = (column[walk] >= 0) & (count > 0)
            result[mine] = self.running_sums(terms)[count[mine], column[walk[mine]]]
        return result

    def __repr__(self) -> str:
        return f"<number type {self.name}>"


def _changes(a: np.ndarray) -> np.ndarray:
    is_number = a == a
    return (a[1:] != a[:-1]) & (is_number[1:] | is_number[:-1])


class Value:
    """An array of numbers of one type. A plain operand is rounded to that type and never changes it."""

    __slots__ = ("data", "type")
    __array_ufunc__ = None  # so that `np.float64(2) * value` comes here too

    def __init__(self, type: NumberType, data: Data) -> None:
        self.type, self.data = type, data

    def exact(self) -> np.ndarray:
        """These numbers as an exact array."""
        return np.asarray(self.type.exact(self.data))

    def floats(self) -> np.ndarray:
        """The nearest float64 to each number."""
        return literal.floats(self.exact())

    def finite(self) -> Condition:
        """Where these numbers are neither NaN nor infinite."""
        return self * 0 == 0

    def operand(self, other: Any) -> Data:
        """`other` as data of this value's type."""
        if isinstance(other, Value) and other.type is not self.type:
            raise TypeError(f"cannot mix {self.type.name} with {other.type.name}; convert one with .of()")
        return self.type.of(other).data

    def apply(self, operation: str, *operands: Any) -> Value:
        return Value(self.type, self.type.apply(operation, *map(self.operand, operands)))

    def __add__(self, other: Any) -> Value:
        return self.apply("add", self, other)

    def __radd__(self, other: Any) -> Value:
        return self.apply("add", other, self)

    def __sub__(self, other: Any) -> Value:
        return self.apply("subtract", self, other)

    def __rsub__(self, other: Any) -> Value:
        return self.apply("subtract", other, self)

    def __mul__(self, other: Any) -> Value:
        return self.apply("multiply", self, other)

    def __rmul__(self, other: Any) -> Value:
        return self.apply("multiply", other, self)

    def __truediv__(self, other: Any) -> Value:
        return self.apply("divide", self, other)

    def __rtruediv__(self, other: Any) -> Value:
        return self.apply("divide", other, self)

    def __neg__(self) -> Value:
        return self.apply("negate", self)

    def __pos__(self) -> Value:
        return self

    def __abs__(self) -> Value:
        return self.apply("absolute", self)

    def __pow__(self, n: Any) -> Value:
        """An integer power by squaring, each product rounded."""
        if not isinstance(n, Real) or n not in range(-MAX_POWER, MAX_POWER + 1):
            raise InputError(
                f"** takes a fixed whole number up to ±{MAX_POWER}; for a root, write pr.sqrt(x)"
            )
        n = round(n)
        if n < 0:
            return 1 / self**-n
        if n < 2:
            return self if n else self.type.of(1)
        half = self ** (n // 2)
        return half * half * self if n % 2 else half * half

    def __lt__(self, other: Any) -> Condition:
        return self.apply("less", self, other).data

    def __le__(self, other: Any) -> Condition:
        return self.apply("less_equal", self, other).data

    def __gt__(self, other: Any) -> Condition:
        return self.apply("less", other, self).data

    def __ge__(self, other: Any) -> Condition:
        return self.apply("less_equal", other, self).data

    def __eq__(self, other: Any) -> Condition:
        return self.apply("equal", self, other).data

    def __ne__(self, other: Any) -> Condition:
        return ~(self == other)

    def __bool__(self) -> NoReturn:
        raise InputError(NO_BRANCHING)

    def __float__(self) -> NoReturn:
        raise InputError("float() and math.* would leave the number type; write pr.sqrt(x) or pr.floor(x)")

    def __getitem__(self, index: Any) -> Value:
        return Value(self.type, np.asarray(self.data[index], self.data.dtype))

    def __len__(self) -> int:
        return len(self.data)

    def __iter__(self) -> Iterator[Value]:
        return (self[i] for i in range(len(self)))

    def __repr__(self) -> str:
        return f"Value({self.type.name}, {self.data!r})"


NO_BRANCHING = (
    "`if`, `and`, `or`, `min` and `max` cannot follow each sample's own branch; "
    "write pr.where(a < b, x, y), and join conditions with &, | and ~"
)


def _first_value(*operands: Any) -> Value | None:
    return next((x for x in operands if isinstance(x, Value)), None)


def mul_add(a: Any, b: Any, c: Any) -> Any:
    """a·b + c: one rounding in a type with the suffix `:fma`, two in any other."""
    value = _first_value(a, b, c)
    return value.apply("mul_add", a, b, c) if value is not None and value.type.fused else a * b + c


def sqrt(x: Any) -> Any:
    """The square root, rounded once. In a kernel, that of a constant is also taken in the number type."""
    if not isinstance(x, Value) and (tracer := TRACING.get(None)):
        x = tracer.of(x)
    return x.apply("sqrt", x) if isinstance(x, Value) else np.sqrt(x)


def floor(x: Any) -> Any:
    """The largest whole number that is not above `x`."""
    return x.apply("floor", x) if isinstance(x, Value) else np.floor(x)


def where(condition: Condition, a: Any, b: Any) -> Any:
    """`a` where the condition holds and `b` elsewhere: the `if` of a kernel.

    >>> where(np.array([True, False]), 1, 2)
    array([1, 2])
    """
    if isinstance(condition, Value):
        condition = condition != 0
    if isinstance(condition, bool):
        return a if condition else b
    value = _first_value(a, b)
    if value is None and isinstance(condition, np.ndarray | np.bool_):
        return np.where(condition, a, b)
    if value is None:
        value = condition.as_value()
    return Value(value.type, value.type.apply("where", condition, value.operand(a), value.operand(b)))


def repeat_add(start: Value, step: Value, count: Value) -> Value:
    """start + step + step + …, with `count` additions, each rounded."""
    return start.apply("repeat_add", start, step, count)


def concatenate(values: Sequence[Value], axis: int = 0) -> Value:
    """Values of one type joined along an axis."""
    return Value(values[0].type, np.concatenate([values[0].operand(v) for v in values], axis))


def stack(values: Sequence[Value], axis: int = 0) -> Value:
    """Values of one type and shape joined along a new axis."""
    return Value(values[0].type, np.stack([values[0].operand(v) for v in values], axis))
