"""A graph run at one point, and followed along the branches that it takes there."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from precision.graph.nodes import Node, behind, reached, replay
from precision.graph.reference.certified import BITS
from precision.graph.reference.interval import Intervals
from precision.graph.tracing import Test, Tracer
from precision.numbers import literal
from precision.numbers.value import Data, NumberType, Value


class Run:
    """The results of nodes, each computed when it is first asked for."""

    def __init__(self, given: dict[Node, np.ndarray] | None = None) -> None:
        self.given = given or {}  # the inputs, before they are rounded
        self.known: dict[Node, Data] = {node: node.type.apply("round", x) for node, x in self.given.items()}

    def data(self, node: Node) -> Data:
        if node not in self.known:
            replay(behind([node], self.known), self.known)
        return self.known[node]

    def result(self, node: Node) -> Fraction | float:
        return Value(node.type, self.data(node)).exact().item()

    def finite(self, node: Node) -> bool:
        return -math.inf < self.result(node) < math.inf

    def chosen(self, node: Node) -> Node:
        """The node itself or, for a `where`, what it chooses."""
        while node.operation == "where":
            node = node.operands[1 if self.data(node.operands[0]) else 2]
        return node

    def operands(self, node: Node) -> list[Node]:
        return [self.chosen(operand) for operand in node.operands]

    def path(self, output: Node) -> list[Node]:
        """The numbers that an output was computed from, each after its operands."""
        return reached([self.chosen(output)], self.operands)


def faults_on(last: Node, run: Run) -> list[Node]:
    """The first node that is not finite, and the first NaN, on the way to `last` if that is spoiled."""
    *_, last = path = run.path(last)
    spoiled = [node for node in path if not run.finite(node)]
    if not run.finite(last):
        reaching = {last}
        for node in reversed(spoiled):
            reaching.update(run.operands(node) if node in reaching else ())
        spoiled = [node for node in spoiled if node in reaching]
    nans = [node for node in spoiled if math.isnan(run.result(node))]
    return list(dict.fromkeys(spoiled[:1] + nans[:1]))


def wrong_turn(last: Node, run: Run) -> Node | None:
    """The first comparison that rounding has turned, of those behind a branch that `last` took wrongly."""
    exact = Intervals(BITS[0], BITS[-1])
    nodes = [last, *(x for node in run.path(last) for x in node.operands)]
    true = {node: exact.apply("round", x) for node, x in run.given.items()}

    def is_wrong(condition: Node) -> bool:
        known = replay(behind([condition], true), true, exact)[condition]
        return bool(known.fails if run.data(condition) else known.holds)

    conditions = []
    for node in nodes:
        while node.operation == "where":
            conditions.append(node.operands[0])
            node = node.operands[1 if run.data(node.operands[0]) else 2]
    wrong = min(filter(is_wrong, conditions), key=lambda node: node.order, default=None)
    while wrong and wrong.operands[0].decides:
        wrong = next(filter(is_wrong, wrong.operands), None)
    return wrong


class Follower(Tracer):
    """Traces code that branches on its numbers, as a clipper does, by running each condition at once."""

    def __init__(self, number: NumberType, run: Run, made: list[Node], family: dict | None = None) -> None:
        super().__init__(number, family)
        self.run, self.made = run, made

    def like(self, number: NumberType) -> Tracer:
        number = number.number if isinstance(number, Tracer) else number
        return self._family.get(number) or Follower(number, self.run, self.made, self._family)

    def nodes(self, operation: str, *arrays: np.ndarray) -> np.ndarray:
        nodes = super().nodes(operation, *arrays)
        self.made.extend(nodes.flat)
        return nodes

    def round(self, exact: np.ndarray) -> Data:
        return self.nodes("constant", exact)

    def by_meaning(self, operation: str, *operands: Data) -> Data:
        if operation == "where":
            return np.where(*operands)
        result = super().by_meaning(operation, *operands)
        return (
            literal.elementwise(self.run.data, result.data).astype(bool)
            if isinstance(result, Test)
            else result
        )

    def exact(self, data: Data) -> np.ndarray:
        return literal.exact_array(literal.elementwise(self.run.result, data))
