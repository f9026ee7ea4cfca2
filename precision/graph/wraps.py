"""Results that wrap around: after `fract`, 0.99 is 0.02 from 0.01, and a repeating texture agrees."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from precision.graph.nodes import Graph, Node
from precision.graph.reference.certified import Comparison, Reference
from precision.numbers.literal import fractions
from precision.numbers.scope import scope
from precision.numbers.value import Value

MOST_TURNS = 2**40  # more are counted in rationals, since float64 would miscount them


def repeating(coordinate: Value) -> Value:
    """The same traced numbers, marked as a coordinate in a texture that repeats."""
    with scope(repeats=True):
        return Value(coordinate.type, coordinate.type.nodes("cast", coordinate.data))  # type: ignore[attr-defined]


def period_of(output: Node) -> Node | None:
    """What a result wraps at, if it ends in x − floor(x) or x − y·floor(x/y), or is `repeating`."""
    one = Node("constant", output.type, constant=np.ones(()))
    while output.operation == "cast" or (output.operation == "where" and "masks" in output.words):
        if "repeats" in output.words:
            return one
        output = max(output.operands[-2:], key=lambda node: len(node.operands))
    match output:
        case Node("subtract", _, (x, Node("floor", _, (same,)))) if x is same:
            return one
        case Node(
            "subtract", _, (x, Node("multiply", _, (y, Node("floor", _, (Node("divide", _, parts),)))))
        ):
            return y if parts[0] is x and _same(parts[1], y) else None
    return None


def _same(a: Node, b: Node) -> bool:
    return a is b or (a.operation == b.operation == "constant" and a.constant == b.constant)


def compare_around(
    reference: Reference, value: Value, *samples: np.ndarray, group: np.ndarray | None = None
) -> Comparison:
    """`reference.compare` in the value's own type, with each error taken the short way round any wrap."""
    graph, found = reference.graph, reference.compare(value, value.type, *samples, group=group)
    (output,) = graph.outputs
    if (period := period_of(output)) is None:
        return found

    def of(inputs: Sequence[Node], result: Node) -> Any:
        return Reference(Graph.of(inputs, [result]), reference.shared, reference.enclosures)

    lengths = of(graph.inputs, period)
    with np.errstate(all="ignore"):
        turns = np.rint(found.error / lengths.pairs(*samples, group=group)[0])
    if len(rows := np.flatnonzero((abs(turns) > MOST_TURNS) & np.isfinite(found.error))):
        truths, periods = (
            each.exactly(*(x[rows] for x in samples), group=None if group is None else group[rows])
            for each in (reference, lengths)
        )
        for row, x, truth, length in zip(rows, fractions(value[rows].exact()), truths, periods, strict=True):
            if isinstance(truth, Fraction) and isinstance(length, Fraction):
                error = x - truth - length * round((x - truth) / length)
                found.error[row], found.ulps[row] = error, abs(error) / (value.type.spacing(x) or math.inf)
    if len(rows := np.flatnonzero((abs(turns) <= MOST_TURNS) & (turns != 0))):
        count = Node("input", output.type)
        moved = Node("add", output.type, (output, Node("multiply", output.type, (count, period))))
        there = [*(x[rows] for x in samples), turns[rows]]
        near = of([*graph.inputs, count], moved).compare(
            value[rows], value.type, *there, group=None if group is None else group[rows]
        )
        found.error[rows], found.ulps[rows] = near.error, near.ulps
    return found
