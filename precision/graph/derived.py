"""Graphs that are made from another: with other inputs, with some steps taken as given, or with no poles."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from precision.graph.nodes import Graph, Node, behind, constant
from precision.graph.tables import Table

NEARLY_ZERO = 2.0**-300  # a divisor. The product of three quotients by it is still a float64
SMALL_BASE, LARGE_EXPONENT = 2.0**-80, 200  # more than a ball's doubt of 1 − 1; and far past float32's range
HUGE, OVERFLOW = 2.0**200, 2.0**128  # what stands for an infinite input; and float32's first infinite number

Rule = Callable[[Node, tuple[Node, ...]], tuple[Node, ...]]  # a node's operands, from the copies of its own


def fed(graph: Graph, sources: Sequence[Node], inputs: Sequence[Node] = ()) -> Graph:
    """A copy of `graph` with `sources` in place of its inputs. The copy's own inputs are `inputs`."""
    return _copied(graph, sources, inputs, lambda node, operands: operands)


def _copied(graph: Graph, sources: Sequence[Node], inputs: Sequence[Node], rule: Rule) -> Graph:
    new = dict(zip(graph.inputs, sources, strict=True))
    for node in graph.nodes:
        if node not in new:
            operands = rule(node, tuple(new[operand] for operand in node.operands))
            new[node] = Node(
                node.operation, node.type, operands, node.constant, node.calls, node.index, node.words
            )
    outputs = tuple(new[output] for output in graph.outputs)
    return Graph(tuple(inputs), outputs, tuple(behind(outputs)), graph.names)


def reading(graph: Graph, textures: Mapping[str, Any]) -> Graph:
    """A copy whose samplers, by name, read other textures of the same layouts. It has the same inputs."""

    @cache
    def other(table: Table) -> Table:
        texture = textures.get(table.name)
        return replace(table, rows=texture.rows, true_rows=texture.true_rows) if texture else table

    new: dict[Node, Node] = {}
    for node in graph.nodes:
        operands = tuple([new.get(operand, operand) for operand in node.operands])
        if node.operation == "fetch" or operands != node.operands:
            table = other(node.constant) if node.operation == "fetch" else None
            new[node] = Node(
                node.operation, node.type, operands, table, node.calls, node.index, node.words, node.order
            )
    outputs, nodes = (tuple([new.get(node, node) for node in each]) for each in (graph.outputs, graph.nodes))
    return Graph(graph.inputs, outputs, nodes, graph.names)


def fetching(graph: Graph, marks: Mapping[str, np.ndarray]) -> Graph:
    """A graph with the same inputs. It gives the mark of each texel that the samplers with `marks` fetch."""
    tables = {name: Table(rows) for name, rows in marks.items()}
    fetches = (node for node in graph.nodes if node.operation == "fetch" and node.constant.name in marks)
    texels = dict.fromkeys((node.constant.name, node.operands[0]) for node in fetches)
    return Graph.of(graph.inputs, [Node("fetch", at.type, (at,), tables[name]) for name, at in texels])


def jumps(graph: Graph) -> list[Node]:
    """Each `floor`, and each condition that is chosen by, but for that of a `min` or a `max`."""
    choices = (node.operands for node in graph.nodes if node.operation == "where")
    conditions = {condition for condition, *sides in choices if set(condition.operands) != set(sides)}
    return [node for node in graph.nodes if node.operation == "floor" or node in conditions]


def pinned(graph: Graph, nodes: Sequence[Node]) -> Graph:
    """A copy with a further input in place of each of `nodes`. That of a condition is 1 or 0."""
    given = [Node("input", node.type, words=node.words) for node in nodes]
    sources = [
        Node("less", x.type, (constant(0.5, x.type), x)) if node.decides else x
        for node, x in zip(nodes, given, strict=True)
    ]
    cut = Graph.of([*graph.inputs, *nodes], graph.outputs)
    return fed(cut, [*graph.inputs, *sources], [*graph.inputs, *given])


@lru_cache(16)  # since a `Reference` is kept for each graph
def without_poles(graph: Graph) -> Graph:
    """A copy in which a/0 is huge, as it is infinite on a GPU. 0/0 still has no value."""

    def off_zero(node: Node, operands: tuple[Node, ...]) -> tuple[Node, ...]:
        if node.operation != "divide":
            return operands
        (a, b), type = operands, node.type
        nudge = Node("multiply", type, (Node("absolute", type, (a,)), constant(NEARLY_ZERO, type)))
        # Any other divisor stays as it is, or floor(x / 2) of an even x would fall by one.
        return a, Node("where", type, (_is_within(b, NEARLY_ZERO), Node("add", type, (b, nudge)), b))

    return _copied(graph, graph.inputs, graph.inputs, off_zero)


def off_the_ends(graph: Graph) -> Graph:
    """A copy that enclosures can follow: no exponential overflows float64, and no base is nearly zero.

    An infinite texel is `HUGE`, which is not finite to it. It is the same formula only where all that makes
    no difference, which the caller must check.
    """

    def held(node: Node, operands: tuple[Node, ...]) -> tuple[Node, ...]:
        if node.operation not in ("exp", "exp2", "sqrt", "pow") and not _tests_finite(node):
            return operands
        (x, *others), type = operands, node.type
        if _tests_finite(node):
            return x, Node("where", type, (_is_within(x, OVERFLOW), *others, constant(1, type)))
        if node.operation in ("exp", "exp2"):
            most = constant(LARGE_EXPONENT, type)
            return (Node("where", type, (Node("less", type, (x, most)), x, most)),)
        return Node("where", type, (_is_within(x, SMALL_BASE), constant(NEARLY_ZERO, type), x)), *others

    copy, huge = _copied(graph, graph.inputs, graph.inputs, held), cache(_with_huge_entries)
    for node in (node for node in copy.nodes if node.operation == "fetch"):
        node.constant = huge(node.constant)
    return copy


def _with_huge_entries(table: Table) -> Table:
    if table.true.is_finite:
        return table
    entries = table.true.entries(np.arange(len(table)))
    return Table(entries.clip(-HUGE, HUGE)[:, None], name=table.name)


def compared(graph: Graph) -> Graph:
    """A graph that gives each number on which this one decides something, but for tests such as x = x."""
    decisions = (node for node in graph.nodes if node.decides and len(set(node.operands)) > 1)
    operands = (x for node in decisions for x in node.operands if x.operands)
    return Graph.of(graph.inputs, [x for x in dict.fromkeys(operands) if not (x.decides or _tests_finite(x))])


def risky_fetches(graph: Graph) -> Graph:
    """A graph that gives the index of each fetch that may find no finite number, and then each entry."""
    nodes = [node for node in graph.nodes if node.operation == "fetch" and not node.constant.true.is_finite]
    return Graph.of(graph.inputs, [*(node.operands[0] for node in nodes), *nodes])


def _tests_finite(node: Node) -> bool:
    """Whether it is the product in x · 0 = 0."""
    return node.operation == "multiply" and node.words.get("name") == "finite"


def _is_within(x: Node, size: float) -> Node:
    return Node("less", x.type, (Node("absolute", x.type, (x,)), constant(size, x.type)))


def cut_short(graph: Graph) -> Graph | None:
    """A graph that gives 1 where a shader's loop was not followed to its end, and else 0; if one may be."""
    for node in graph.nodes:
        if node.operation == "where" and "cut_short" in node.words:
            sides = constant(1, node.type), constant(0, node.type)
            return graph.only(Node("where", node.type, (node.operands[0], *sides)))
    return None
