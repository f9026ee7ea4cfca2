"""The tracing number type: run a function on it, and get the function's graph."""

from __future__ import annotations

import os
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import count
from typing import Any, NoReturn, TypeVar

import numpy as np

from precision.errors import InputError
from precision.graph.nodes import Graph, Node
from precision.graph.source import calls_within
from precision.numbers.operations import OPERATIONS
from precision.numbers.scalar import EXACT
from precision.numbers.scope import WORDS, scope
from precision.numbers.value import NO_BRANCHING, TRACING, Data, NumberType, Value, where

T = TypeVar("T")
Shape = tuple[int, ...]

MAX_OPERATIONS = 500_000  # in one graph; a long shader has about 10,000
LARGEST_CONSTANT = 16  # numbers; a 4 × 4 matrix


class TooLong(InputError):
    """A trace passed a limit on its length."""


class Tracer(NumberType):
    """Stands in for a number type, and records operations. Its data are arrays of nodes."""

    def __init__(self, number: NumberType, family: dict[NumberType, Tracer] | None = None) -> None:
        self.number, self.name, self.fused, self.compiles = number, number.name, number.fused, number.compiles
        self._family = {} if family is None else family
        self._family[number] = self
        self._count: Iterator[int] = next(iter(self._family.values()))._count if family else count()

    def like(self, number: NumberType) -> Tracer:
        """The tracer for another type in the same graph."""
        number = number.number if isinstance(number, Tracer) else number
        return self._family.get(number) or Tracer(number, self._family)

    def count_afresh(self) -> None:
        """What was traced so far is dropped, and no longer counts towards the limit."""
        fresh = count()
        for tracer in self._family.values():
            tracer._count = fresh

    def of(self, x: Any) -> Value:
        if isinstance(x, Test):
            return where(x, self.of(1), 0)
        if isinstance(x, tuple | list) and any(isinstance(part, Value | Test | tuple | list) for part in x):
            return Value(self, np.stack([self.of(part).data for part in x]))
        return super().of(x)

    def convert(self, x: Value, to: NumberType) -> Value:
        to = to if isinstance(to, Tracer) else self.like(to)
        return Value(to, x.data if to.number is self.number else to.nodes("cast", x.data))

    def holds(self, other: Tracer) -> bool:
        """Whether every number of the other type is a number of this one."""
        return all(p <= q for p, q in zip(_coarseness(self.number), _coarseness(other.number), strict=True))

    def meet(self, other: NumberType) -> NumberType:
        """As in C and GLSL, the narrower operand is cast to the wider type."""
        other = self.like(other)
        if other.number is self.number:
            return self
        mine, theirs = self.holds(other), other.holds(self)
        if mine == theirs:
            raise InputError(f"neither {self.name} nor {other.name} is the wider; convert one with pr.cast")
        return self if mine else other

    def apply(self, operation: str, *operands: Data) -> Data:
        return self.round(*operands) if operation == "round" else self.by_meaning(operation, *operands)

    def by_meaning(self, operation: str, *operands: Data) -> Data:
        if operation == "where":
            operands = (self.test(operands[0]).data, *operands[1:])
        nodes = self.nodes(operation, *operands)
        return Test(self, nodes) if OPERATIONS[operation].decides else nodes

    def round(self, exact: np.ndarray) -> Data:
        if exact.size > LARGEST_CONSTANT:
            raise InputError(
                "a kernel's constants are numbers, vectors or matrices; pass an array as an argument"
            )
        return self.nodes("constant", exact)

    def nodes(self, operation: str, *arrays: Any) -> np.ndarray:
        """A node for each element of the operands, or of the constant."""
        calls = () if "site" in WORDS.get() else calls_within(call.__code__)
        if any(x.ndim for x in arrays):
            arrays = np.broadcast_arrays(*arrays)
        nodes = np.empty(arrays[0].shape, object)
        for index in np.ndindex(nodes.shape) if nodes.ndim else [()]:
            if next(self._count) > MAX_OPERATIONS:
                raise TooLong(f"the function has more operations than the limit of {MAX_OPERATIONS:,}")
            if operation == "constant":
                nodes[index] = Node(operation, self.number, (), arrays[0][*index, ...], calls, index)
            else:
                nodes[index] = Node(
                    operation, self.number, tuple([x.item(index) for x in arrays]), None, calls, index
                )
        return nodes

    def test(self, condition: Any) -> Test:
        return condition if isinstance(condition, Test) else self.of(condition) != 0

    def exact(self, data: Data) -> np.ndarray:
        raise InputError("a traced value has no digits yet; use operators and pr.* functions on it")

    def spacing(self, x: Fraction) -> Fraction:
        return self.number.spacing(x)


def _coarseness(number: NumberType) -> tuple[Fraction | int, ...]:
    """A wider type has no more of any of these: its spacing at 0 and at 1, and the inverse of its range."""
    format = number.format
    return number.spacing(Fraction(0)), number.spacing(Fraction(1)), 1 / format.largest if format else 0


def _as_number(operator: str) -> Callable[..., Value]:
    def method(test: Test, *others: Any) -> Value:
        number = others[0].type if others and isinstance(others[0], Value) else test.type
        return getattr(number.of(test), f"__{operator}__")(*others)

    return method


class Test:
    """A traced condition: an array of nodes that decide."""

    __array_ufunc__ = None

    def __init__(self, type: Tracer, data: np.ndarray) -> None:
        self.type, self.data = type, data

    def __and__(self, other: Any) -> Test:
        return self.type.apply("both", self.data, self.type.test(other).data)

    def __or__(self, other: Any) -> Test:
        return self.type.apply("either", self.data, self.type.test(other).data)

    def __xor__(self, other: Any) -> Test:
        return self != self.type.test(other)

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    # In arithmetic a condition is 1 or 0, as in Python: (x > 0) - (x < 0).
    __add__, __sub__, __mul__, __truediv__ = map(_as_number, ("add", "sub", "mul", "truediv"))
    __radd__, __rsub__, __rmul__, __rtruediv__ = map(_as_number, ("radd", "rsub", "rmul", "rtruediv"))
    __neg__ = _as_number("neg")

    def __invert__(self) -> Test:
        return self.type.apply("invert", self.data)

    def __eq__(self, other: object) -> Any:
        return (
            (self & other) | ~(self | other)
            if isinstance(other, Test | bool)
            else self.type.of(self) == other
        )

    def __ne__(self, other: object) -> Any:
        return ~(self == other)

    def __getitem__(self, index: Any) -> Test:
        return Test(self.type, np.asarray(self.data[index], object))

    def __bool__(self) -> NoReturn:
        raise InputError(NO_BRANCHING)


def _place_of(error: Exception) -> str:
    """The first line of the user's own code that an error passed through, as the start of a message."""
    for frame, line in traceback.walk_tb(error.__traceback__):
        if not frame.f_globals.get("__name__", "").startswith("precision."):
            return f"{os.path.basename(frame.f_code.co_filename)}, line {line}: "
    return ""


def call(tracer: Tracer, function: Callable[..., T], /, *arguments: Any, **named: Any) -> T:
    """Call a function of traced values. Nodes know the calls that were made from here on."""
    outer = TRACING.set(tracer)
    try:
        return function(*arguments, **named)
    except InputError:
        raise
    except (NameError, KeyError) as error:
        if not (place := _place_of(error)):
            raise
        raise InputError(f"{place}{type(error).__name__}: {error}") from error
    except (TypeError, AttributeError, ValueError, IndexError) as error:
        raise InputError(
            f"{_place_of(error)}the function cannot be traced ({error}); use + - * /, **, abs, comparisons, "
            "and pr's functions such as pr.sqrt, pr.sin and pr.where"
        ) from error
    finally:
        TRACING.reset(outer)


def trace(function: Callable[..., Any], arity: int, number: NumberType = EXACT) -> Graph:
    """The graph of a function of `arity` numbers that returns numbers or conditions, one or a tuple."""
    tracer = Tracer(number)
    inputs = [_input(tracer, f"x{i}", ()) for i in range(arity)]
    results = each_result(partial(_nodes_of, tracer), call(tracer, function, *inputs))
    outputs = [node for _, node in _named(results)]
    return Graph.of([x.data.item() for x in inputs], outputs)


def trace_kernel(function: Callable[..., Any], number: NumberType, shapes: Mapping[str, Shape]) -> Graph:
    """The graph of a function that takes numbers, vectors or matrices by name. Its conditions are 1 or 0.

    There is an input for each component, in the order of `shapes`, with a name such as "uv.x".
    """
    tracer = Tracer(number)
    inputs = {name: _input(tracer, name, shape) for name, shape in shapes.items()}
    returned = call(tracer, function, **inputs)
    results = each_result(lambda x: _nodes_of(tracer, x.type.of(x) if isinstance(x, Test) else x), returned)
    if not (named := dict(_named(results))):
        raise InputError("a kernel returns at least one number")
    graph = Graph.of([node for x in inputs.values() for node in x.data.flat], list(named.values()))
    return replace(graph, names=tuple(named), results=results)


def component_name(name: str, index: Shape, shape: Shape) -> str:
    """Such as `color.x`, or `m[1][2]` where the shape is not a vector's."""
    if len(shape) == 1 and shape[0] <= 4:
        return f"{name}.{'xyzw'[index[0]]}".lstrip(".")
    return name + "".join(f"[{i}]" for i in index)


def _input(tracer: Tracer, name: str, shape: Shape) -> Value:
    nodes = np.empty(shape, object)
    for index in np.ndindex(shape):
        with scope(name=component_name(name, index, shape), input=name):
            nodes[index] = Node("input", tracer.number, index=index)
    return Value(tracer, nodes)


def each_result(function: Callable[[Any], Any], results: Any) -> Any:
    """`function` of each number or vector among a kernel's results, in the same tuples and dicts."""
    if isinstance(results, Mapping):
        return {key: each_result(function, part) for key, part in results.items()}
    if isinstance(results, tuple | list):
        return getattr(results, "_make", tuple)(each_result(function, part) for part in results)
    return function(results)


def _nodes_of(tracer: Tracer, x: Any) -> np.ndarray:
    if x is None:
        raise InputError("the function returns nothing; it must return a number, a vector or several of them")
    return (x if isinstance(x, Value | Test) and isinstance(x.type, Tracer) else tracer.of(x)).data


def named_results(results: Any, name: str = "") -> Iterator[tuple[str, np.ndarray]]:
    """Each array of nodes among the results, named by the keys, fields and places that lead to it."""
    if isinstance(results, np.ndarray):
        yield name, results
        return
    if isinstance(results, tuple):
        results = dict(zip(getattr(results, "_fields", range(len(results))), results, strict=True))
    for key, part in results.items():
        yield from named_results(part, f"{name}.{key}" if name else str(key))


def _named(results: Any) -> Iterator[tuple[str, Node]]:
    for name, nodes in named_results(results):
        yield from ((component_name(name, i, nodes.shape), nodes.item(i)) for i in np.ndindex(nodes.shape))
