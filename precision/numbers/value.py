"""The interface of a number type, and the values that arithmetic is written on."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from fractions import Fraction
from functools import reduce
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from precision.errors import InputError
from precision.numbers import literal
from precision.numbers.formats import Format
from precision.numbers.operations import OPERATIONS
from precision.numbers.running_sums import stepped
from precision.numbers.scope import scope

Data = Any  # a type's own form for an array of its numbers
Condition = Any  # what a comparison gives: a bool array, or something else with &, | and ~

MAX_POWER = 1024
TRACING: ContextVar[NumberType] = ContextVar("tracing")  # the tracer, while it calls a function


class NumberType(ABC):
    """A way to do arithmetic. Each operation takes whole arrays and rounds once."""

    name: str
    compiles = False  # whether its operations use only what `wire.Wire` records
    fused = False  # whether `mul_add` rounds once
    format: Format | None = None  # if it is a binary one
    reciprocal: Format | None = None  # of 1/b, if a/b is taken as a·(1/b)

    def of(self, x: Any) -> Value:
        """`x` rounded once to this type. It may be a number, an array, or a value of any type."""
        if isinstance(x, Value):
            return x if x.type is self else x.type.convert(x, self)
        return Value(self, self.apply("round", literal.exact_array(x)))

    def convert(self, x: Value, to: NumberType) -> Value:
        """A value of this type, rounded to another."""
        return to.of(x.exact())

    def meet(self, other: NumberType) -> NumberType:
        """The type of an operation between this type and another."""
        raise TypeError(f"cannot mix {self.name} with {other.name}; convert one with pr.cast")

    def apply(self, operation: str, *operands: Data) -> Data:
        """Every operation comes through here. NaN and overflow are results, so NumPy must not warn."""
        with np.errstate(all="ignore"):
            if rule := getattr(type(self), operation, None):
                return rule(self, *operands)
            meaning = OPERATIONS[operation]
            return (
                meaning.machine(*operands)
                if meaning.kind == "logic"
                else self.by_meaning(operation, *operands)
            )

    def can_compile(self, operation: str) -> bool:
        """Whether its rule for an operation can be part of a compiled loop."""
        return self.compiles

    @abstractmethod
    def by_meaning(self, operation: str, *operands: Data) -> Data:
        """The rule for every operation of the table that has no method of its own name."""

    @abstractmethod
    def round(self, exact: np.ndarray) -> Data:
        """The numbers of this type that stand for an exact array."""

    @abstractmethod
    def exact(self, data: Data) -> np.ndarray:
        """The exact array that `data` stands for."""

    @abstractmethod
    def spacing(self, x: Fraction) -> Fraction:
        """The distance between the neighbouring numbers around `x`: one ulp."""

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
        return stepped(self, start, step, count)

    def __repr__(self) -> str:
        return f"<number type {self.name}>"


class NotAVector(InputError, TypeError):
    """A single number was taken apart."""

    def __init__(self, value: Value) -> None:
        super().__init__(
            "a single number has no components; give a vector as an array whose last axis is them"
        )
        self.value = value


class Value:
    """An array of numbers of one type. A plain operand is rounded to that type and never changes it.

    A vector is a value whose last axis is its components: `v.x` and `v.zyx` are as in GLSL.
    """

    __slots__ = ("data", "type")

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
        with scope(name="finite"):
            zero = self * 0
        return zero == 0

    def apply(self, operation: str, *operands: Any) -> Value:
        number = _common_type(self, *operands)
        return Value(number, number.apply(operation, *(number.of(x).data for x in operands)))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        """So that `np.sin(value)` and `np.float64(2) * value` come here too."""
        if ufunc in (np.greater, np.greater_equal):
            ufunc, operands = np.less if ufunc is np.greater else np.less_equal, operands[::-1]
        if ufunc is np.not_equal:
            return ~np.equal(*operands)
        if ufunc not in _UFUNCS or method != "__call__" or options:
            raise _not_numpy(ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}")
        result = self.apply(_UFUNCS[ufunc], *operands)
        return result.data if OPERATIONS[_UFUNCS[ufunc]].decides else result

    def __array_function__(self, function: Any, *_: Any) -> NoReturn:
        """`np.dot(v, v)` or `np.mean(x)` would take a value for one number, and quietly be wrong."""
        raise _not_numpy(function.__name__)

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
        """A fixed whole power by squaring, each product rounded. Any other is `pr.pow`."""
        if not isinstance(n, Real) or n % 1:
            return self.apply("pow", self, n)
        if n not in range(-MAX_POWER, MAX_POWER + 1):
            raise InputError(f"** multiplies out whole powers up to ±{MAX_POWER}; write pr.pow(x, {n})")
        n = round(n)
        if n < 0:
            return 1 / self**-n
        if n < 2:
            return self if n else self.type.of(1)
        half = self ** (n // 2)
        return half * half * self if n % 2 else half * half

    def __rpow__(self, base: Any) -> Value:
        return self.apply("pow", base, self)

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
        raise InputError(
            "float() and math.* would leave the number type; write pr.sqrt(x), pr.sin(x) and so on"
        )

    def __getitem__(self, index: Any) -> Value:
        if isinstance(index, np.ndarray) and index.dtype == np.intp and index.ndim and self.data.ndim:
            return Value(self.type, self.data.take(index, axis=0))  # the same, and several times as quick
        try:
            return Value(self.type, np.asarray(self.data[index], self.data.dtype))
        except IndexError:
            if self.data.ndim:
                raise
            raise NotAVector(self) from None

    def __getattr__(self, swizzle: str) -> Value:
        if not re.fullmatch("[xyzw]{1,4}|[rgba]{1,4}", swizzle):
            raise AttributeError(f"a value has no attribute {swizzle!r}")
        parts = components(self)
        places = ["xyzwrgba".index(letter) % 4 for letter in swizzle]
        if max(places) >= len(parts):
            raise InputError(f"a vector of {len(parts)} components has no .{swizzle}")
        return stack([parts[i] for i in places], -1) if places[1:] else parts[places[0]]

    def __len__(self) -> int:
        if not self.data.ndim:
            raise NotAVector(self)
        return len(self.data)

    def __iter__(self) -> Iterator[Value]:
        return (self[i] for i in range(len(self)))

    def __repr__(self) -> str:
        return f"Value({self.type.name}, {self.data!r})"


NO_BRANCHING = (
    "`if`, `and`, `or`, `min` and `max` cannot follow each sample's own branch; "
    "write pr.where(a < b, x, y), pr.min or pr.max, and join conditions with &, | and ~"
)


_UFUNCS = {meaning.machine: name for name, meaning in OPERATIONS.items()} | {np.power: "pow"}


def _not_numpy(name: str) -> InputError:
    return InputError(
        f"NumPy's {name} does not work in a number type; "
        "use operators, and pr's functions such as pr.sqrt, pr.dot, pr.max and pr.where"
    )


def _common_type(*operands: Any) -> NumberType:
    return reduce(lambda p, q: p if p is q else p.meet(q), (x.type for x in operands if isinstance(x, Value)))


def first_value(*operands: Any) -> Value | None:
    return next((x for x in operands if isinstance(x, Value)), None)


def function(operation: str, *operands: Any, plain: Callable[..., Any] | None = None) -> Any:
    """An operation of the table, on values. In a kernel, it takes constants in the number type too."""
    if (value := first_value(*operands)) is None and (tracer := TRACING.get(None)):
        value = tracer.of(operands[0])
    if value is None:
        return (plain or OPERATIONS[operation].machine)(*operands)
    return value.apply(operation, *operands)


def mul_add(a: Any, b: Any, c: Any) -> Any:
    """a·b + c: one rounding in a type with the suffix `:fma`, two in any other."""
    if (value := first_value(a, b, c)) is None:
        return a * b + c
    number = _common_type(a, b, c)
    return value.apply("mul_add", a, b, c) if number.fused else multiply_then_add(number.of(a), b, c)


@scope(unfused=True)
def multiply_then_add(a: Any, b: Any, c: Any) -> Value:
    """`mul_add` in two roundings, whatever the type."""
    return a * b + c


def sqrt(x: Any) -> Any:
    """The square root, rounded once."""
    return function("sqrt", x)


def floor(x: Any) -> Any:
    """The largest whole number that is not above `x`."""
    return function("floor", x)


def where(condition: Condition, a: Any, b: Any) -> Any:
    """`a` where the condition holds and `b` elsewhere: the `if` of a kernel.

    >>> where(np.array([True, False]), 1, 2)
    array([1, 2])
    """
    if isinstance(condition, Value):
        condition = condition != 0
    if isinstance(condition, bool):
        return a if condition else b
    if first_value(a, b) is None:
        if isinstance(condition, np.ndarray | np.bool_):
            return np.where(condition, a, b)
        a = condition.type.of(a)
    number = _common_type(a, b)
    return Value(number, number.apply("where", condition, number.of(a).data, number.of(b).data))


def repeat_add(start: Value, step: Value, count: Value) -> Value:
    """start + step + step + …, with `count` additions, each rounded."""
    return start.apply("repeat_add", start, step, count)


def concatenate(values: Sequence[Value], axis: int = 0) -> Value:
    """Values joined along an axis."""
    number = _common_type(*values)
    return Value(number, np.concatenate([number.of(v).data for v in values], axis))


def stack(values: Sequence[Value], axis: int = 0) -> Value:
    """Values joined along a new axis."""
    number = _common_type(*values)
    return Value(number, np.stack(np.broadcast_arrays(*(number.of(v).data for v in values)), axis))


def components(vector: Any) -> list[Any]:
    """What lies along the last axis of a value or an array, or in a tuple."""
    if isinstance(vector, tuple | list):
        return list(vector)
    if isinstance(vector, Value) and not vector.data.ndim:
        raise NotAVector(vector)
    size = np.shape(vector.data if isinstance(vector, Value) else vector)[-1]
    return [vector[..., i] for i in range(size)]
