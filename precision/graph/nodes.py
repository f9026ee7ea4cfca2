"""A graph of typed, named operations on single numbers, and running one."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np

from precision.graph.source import Calls, Site, sites
from precision.graph.tables import Addresses, Table, fetched
from precision.numbers.operations import OPERATIONS
from precision.numbers.scope import WORDS
from precision.numbers.value import Data, NumberType

N = TypeVar("N")  # a node, or a step of a proof


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """One operation of the table, by name, or an "input", a "constant" or a "fetch"."""

    operation: str
    type: NumberType  # what it is rounded to; its operands have the same, unless it is a cast
    operands: tuple[Node, ...] = ()
    constant: Any = None  # as given, before it is rounded; of a fetch, the table
    calls: Calls = ()
    index: tuple[int, ...] = ()  # its place in the array that it was traced in
    words: Mapping[str, Any] = field(default_factory=WORDS.get)  # of the scopes around it
    order: float = field(default_factory=count().__next__)

    @property
    def decides(self) -> bool:
        """Whether it is a condition."""
        return self.operation in OPERATIONS and OPERATIONS[self.operation].decides

    @property
    def sites(self) -> list[Site]:
        """The calls that led to it, outermost first."""
        return [self.words["site"]] if "site" in self.words else sites(self.calls) or [Site("", 0)]

    @property
    def site(self) -> Site:
        return self.sites[-1]

    @property
    def name(self) -> str:
        return self.words.get("name") or self.site.variable

    def __repr__(self) -> str:
        return f"<{self.operation} in {self.type.name}: {self.name}, line {self.site.line}>"


@dataclass(frozen=True, eq=False)
class Graph:
    """A traced function. `nodes` holds what the outputs need, each after its operands."""

    inputs: tuple[Node, ...]
    outputs: tuple[Node, ...]
    nodes: tuple[Node, ...]
    names: tuple[str, ...] = ()  # of the outputs, such as "color.x"; a lone number's is empty
    results: Any = None  # the outputs as a kernel returned them: arrays of nodes, in tuples and dicts

    @classmethod
    def of(cls, inputs: Sequence[Node], outputs: Sequence[Node]) -> Graph:
        """What leads from `inputs`, which may be any nodes, to `outputs`."""
        return cls(tuple(inputs), tuple(outputs), tuple(behind(outputs, set(inputs))))

    @property
    def compiles(self) -> bool:
        """Whether it can run as one compiled loop, which is hundreds of times faster."""
        return all(
            node.type.can_compile(node.operation) if node.operands else node.type.compiles
            for node in self.nodes
        )

    @property
    def input_names(self) -> list[str]:
        return [node.name for node in self.inputs]

    def only(self, output: Node) -> Graph:
        return Graph.of(self.inputs, [output])

    def giving(self, names: Iterable[str]) -> Graph:
        """The graph of some outputs alone, by their names."""
        outputs = dict(zip(self.names, self.outputs, strict=True))
        return Graph.of(self.inputs, [outputs[name] for name in names])

    def after(self, sources: Iterable[Node]) -> set[Node]:
        """The `sources` and every node that depends on one."""
        reached = set(sources)
        for node in self.nodes:
            if not reached.isdisjoint(node.operands):
                reached.add(node)
        return reached


def constant(x: float, type: NumberType) -> Node:
    return Node("constant", type, constant=np.array(float(x)))


def reached(starts: Iterable[N], operands: Callable[[N], Iterable[N]]) -> list[N]:
    """The `starts` and all that `operands` leads to from them, in the order in which they were made."""
    found, waiting = set(), list(starts)
    while waiting:
        if (node := waiting.pop()) not in found:
            found.add(node)
            waiting.extend(operands(node))
    return sorted(found, key=attrgetter("order"))


def behind(outputs: Iterable[N], given: Collection[N] = ()) -> list[N]:
    """The `outputs` and all that they need, in order. What is `given` is left out, unless it is an input."""

    def wanted(nodes: Iterable[Any]) -> Iterable[N]:
        return [x for x in nodes if x not in given or x.operation == "input"] if given else nodes

    return reached(wanted(outputs), lambda node: wanted(node.operands))  # type: ignore[attr-defined]


def replay(
    nodes: Sequence[Node],
    known: dict[Node, Data],
    number: NumberType | None = None,
    keep: Collection[Node] | None = None,
    addresses: Mapping[Table, Addresses] = {},
) -> dict[Node, Data]:
    """`known`, extended by running `nodes`: each in its own type, or else all in `number`.

    Given what to `keep`, it lets go of every other result after its last use. A compiled loop needs the
    `addresses` of its tables.
    """
    last_use = {} if keep is None else {x: node for node in nodes for x in node.operands if x not in keep}
    for node in nodes:
        own, operands = number or node.type, [known[operand] for operand in node.operands]
        if node.operation == "constant":
            known[node] = own.apply("round", node.constant)
        elif node.operation == "cast" and number is None:
            exact = node.operands[0].type.exact(*operands)
            known[node] = own.apply("round", exact if hasattr(exact, "dtype") else np.array(exact, object))
        elif node.operation == "fetch":
            known[node] = fetched(own, node.constant, operands[0], addresses.get(node.constant))
        elif node.operation != "input":
            known[node] = own.apply(node.operation, *operands)
        for operand in node.operands:
            if last_use.get(operand) is node:
                known.pop(operand, None)
    return known
