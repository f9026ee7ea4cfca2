"""Where a graph's result jumps, and the graph with some of its steps taken as given."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from precision.graph.feeding import fed
from precision.graph.nodes import Graph, Node
from precision.numbers.value import Value


def jumps(graph: Graph) -> list[Node]:
    """Each `floor`, and each condition that is chosen by, but for that of a `min` or a `max`."""
    choices = (node.operands for node in graph.nodes if node.operation == "where")
    conditions = {condition for condition, *sides in choices if set(condition.operands) != set(sides)}
    return [node for node in graph.nodes if node.operation == "floor" or node in conditions]


def pinned(graph: Graph, nodes: Sequence[Node]) -> Graph:
    """A copy with a further input in place of each of `nodes`. That of a condition is 1 or 0."""
    given = [Node("input", node.type, words=node.words) for node in nodes]
    sources = [
        Node("less", x.type, (_constant(0.5, x), x)) if node.decides else x
        for node, x in zip(nodes, given, strict=True)
    ]
    cut = Graph.of([*graph.inputs, *nodes], graph.outputs)
    return fed(cut, [*graph.inputs, *sources], [*graph.inputs, *given])


def as_floats(outputs: Sequence[Any]) -> list[np.ndarray]:
    """What a `Program` gave, with conditions as 1 or 0."""
    return [x.floats() if isinstance(x, Value) else x.astype(float) for x in outputs]


def cut_short(graph: Graph) -> Graph | None:
    """A graph that gives 1 where a shader's loop was not followed to its end, and else 0; if one may be."""
    for node in graph.nodes:
        if node.operation == "where" and "cut_short" in node.words:
            flag = Node("where", node.type, (node.operands[0], _constant(1, node), _constant(0, node)))
            return graph.only(flag)
    return None


def _constant(x: float, like: Node) -> Node:
    return Node("constant", like.type, constant=np.array(float(x)))
