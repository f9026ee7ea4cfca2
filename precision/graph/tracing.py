"""The tracing number type: run a function on it, and get the function's graph."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count
from typing import Any, NoReturn

import numpy as np

from precision.errors import InputError
from precision.numbers.value import NO_BRANCHING, TRACING, Data, NumberType, Value, where

CONDITIONS = ("less", "less_equal", "equal", "both", "either", "invert")


def _as_number(operator: str) -> Callable[..., Value]:
    return lambda condition, *others: getattr(condition.as_value(), f"__{operator}__")(*others)


@dataclass(eq=False, repr=False)
class Node:
    """One operation of `NumberType`, by name, or an "input" or a "constant"."""

    operation: str
    operands: tuple[Node, ...] = ()
    constant: np.ndarray | None = None
    order: int = field(default_factory=count().__next__)

    # Kernels hold a bare node only as the result of a comparison.
    __array_ufunc__ = None

    def as_value(self) -> Value:
        """This condition as 1 or 0."""
        return where(self, TRACER.of(1), 0)

    def __and__(self, other: Node | bool) -> Node:
        return Node("both", (self, _condition(other)))

    def __or__(self, other: Node | bool) -> Node:
        return Node("either", (self, _condition(other)))

    def __xor__(self, other: Node | bool) -> Node:
        return self != _condition(other)

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    # In arithmetic a condition is 1 or 0, as in Python: (x > 0) - (x < 0).
    __add__, __sub__, __mul__, __truediv__ = map(_as_number, ("add", "sub", "mul", "truediv"))
    __radd__, __rsub__, __rmul__, __rtruediv__ = map(_as_number, ("radd", "rsub", "rmul", "rtruediv"))
    __neg__ = _as_number("neg")

    def __invert__(self) -> Node:
        return Node("invert", (self,))

    def __bool__(self) -> NoReturn:
        raise InputError(NO_BRANCHING)

    def __eq__(self, other: object) -> Any:
        return (
            (self & other) | ~(self | other) if isinstance(other, Node | bool) else self.as_value() == other
        )

    def __ne__(self, other: object) -> Any:
        return ~(self == other)

    def __hash__(self) -> int:
        return self.order


def _condition(x: Node | bool | np.bool_) -> Node:
    return x if isinstance(x, Node) else TRACER.of(x) != 0


class Tracer(NumberType):
    """Records operations in place of doing them."""

    name = "traced"
    fused = True  # `mul_add` stays one node, and the type that runs the graph decides

    def of(self, x: Any) -> Value:
        return x.as_value() if isinstance(x, Node) else super().of(x)

    def apply(self, operation: str, *operands: Data) -> Node:
        if operation == "where":
            operands = (_condition(operands[0]), *operands[1:])
        return self.round(*operands) if operation == "round" else Node(operation, operands)

    def round(self, exact: np.ndarray) -> Node:
        if exact.ndim:
            raise InputError("a kernel's constants are single numbers; pass an array as an argument")
        return Node("constant", constant=exact)

    def exact(self, data: Data) -> NoReturn:
        raise InputError("a traced value has no digits yet; use operators and pr.* functions on it")

    def spacing(self, x: Fraction) -> NoReturn:
        raise TypeError("a traced value has no spacing")


TRACER = Tracer()


@dataclass(frozen=True, eq=False)
class Graph:
    """A traced function. `nodes` holds what the outputs need, each after its operands."""

    inputs: tuple[Node, ...]
    outputs: tuple[Node, ...]
    nodes: tuple[Node, ...]

    def uses(self, operation: str) -> bool:
        return any(node.operation == operation for node in self.nodes)

    def after(self, sources: Iterable[Node]) -> set[Node]:
        """The `sources` and every node that depends on one."""
        reached = set(sources)
        for node in self.nodes:
            if reached.intersection(node.operands):
                reached.add(node)
        return reached


def trace(function: Callable[..., Any], arity: int) -> Graph:
    """The graph of a function of `arity` numbers that returns numbers or conditions, one or a tuple."""
    inputs = tuple(Node("input") for _ in range(arity))
    outer = TRACING.set(TRACER)
    try:
        result = function(*(Value(TRACER, node) for node in inputs))
    except InputError:
        raise
    except (TypeError, AttributeError, ValueError) as error:
        raise InputError(
            f"the function cannot be traced ({error}); use + - * /, **, abs, comparisons, "
            "pr.sqrt, pr.floor, pr.mul_add and pr.where"
        ) from error
    finally:
        TRACING.reset(outer)
    results = result if isinstance(result, tuple) else (result,)
    outputs = tuple(x if isinstance(x, Node) else TRACER.of(x).data for x in results)
    needed, waiting = set(), list(outputs)
    while waiting:
        if (node := waiting.pop()) not in needed:
            needed.add(node)
            waiting.extend(node.operands)
    return Graph(inputs, outputs, tuple(sorted(needed, key=lambda node: node.order)))


def replay(nodes: Iterable[Node], number: NumberType, known: dict[Node, Data]) -> dict[Node, Data]:
    """`known`, extended by running `nodes` in a number type."""
    for node in nodes:
        operands = [known[operand] for operand in node.operands]
        if node.operation == "constant":
            known[node] = number.apply("round", node.constant)
        elif node.operation == "mul_add" and not number.fused:
            known[node] = number.apply("add", number.apply("multiply", *operands[:2]), operands[2])
        elif node.operation != "input":
            known[node] = number.apply(node.operation, *operands)
    return known
