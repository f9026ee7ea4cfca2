"""A graph run again at one point, in rationals, with only some of its roundings."""

from collections.abc import Container, Mapping
from typing import Any

import numpy as np

from precision.graph.inexact import Inexact
from precision.graph.nodes import Node, behind, replay
from precision.numbers.literal import Real, exact_scalar, exponent_of, nearest_float, shortened
from precision.numbers.operations import OPERATIONS
from precision.numbers.value import Value
from precision.numbers.wide import round_scalar

BITS = 256  # kept of an irrational result, and of a rational that has grown several times as long
FARTHEST = 2**15  # binary exponent: past the range of any format, so an iteration that runs away ends here


class Reruns:
    """Of one output, at inputs that are `given` exactly. A step whose operands have not changed is kept.

    A node with the word `shift` stands for roundings outside the graph, and rounds by adding that much.
    """

    def __init__(self, output: Node, given: Mapping[Node, np.ndarray]) -> None:
        self.output, self.given = output, given
        self.pinned: dict[Node, Real] = {}  # results that are taken as they are, whatever rounds
        self._exact: dict[tuple[Any, ...], Any] = {}  # by a node and the identities of its operands
        self._rounded: dict[tuple[Any, ...], Real] = {}

    @property
    def steps(self) -> int:
        """How many have been worked out so far."""
        return len(self._exact) + len(self._rounded)

    def results(self, rounding: Container[Node]) -> dict[Node, Any]:
        """Each number and condition on the way to the output, if only the nodes in `rounding` round."""
        known: dict[Node, Any] = dict(self.pinned)
        waiting = [] if self.output in known else [self.output]
        while waiting:
            needed = (node := waiting[-1]).operands
            if node.operation == "where":  # the branch that is not taken is not run
                needed = (needed[1 if known[needed[0]] else 2],) if needed[0] in known else needed[:1]
            if missing := [operand for operand in needed if operand not in known]:
                waiting += reversed(missing)
            elif waiting.pop().operation == "where":
                known[node] = known[needed[0]]
            else:
                known[node] = self.step(node, known, node in rounding)
        return known

    def as_drawn(self) -> tuple[dict[Node, Any], list[Node]]:
        """The `results` with every rounding, and the nodes whose rounding changes something."""
        known = self.results({node for node in behind([self.output]) if not node.decides})
        steps = (node for node in known if node.operation != "where" and node not in self.pinned)
        return known, [node for node in steps if known[node] is not self.step(node, known, rounds=False)]

    def step(self, node: Node, known: Mapping[Node, Any], rounds: bool) -> Any:
        """One node's result on the `known` results of its operands."""
        operands = [known[operand] for operand in node.operands]
        if (key := (node, *map(id, operands))) not in self._exact:
            leaf = self.given.get(node, node.constant)
            self._exact[key] = _exactly(node, operands) if operands else exact_scalar(leaf.item())
        if rounds and key not in self._rounded:
            rounded = _rounded(node, operands, exact := self._exact[key])
            self._rounded[key] = exact if rounded == exact or exact != exact else rounded
        return (self._rounded if rounds else self._exact)[key]


def _exactly(node: Node, operands: list[Any]) -> Any:
    if node.decides or node.operation == "cast":
        return OPERATIONS[node.operation].exact(*operands)
    if node.operation == "fetch" or any(isinstance(x, float) for x in operands):
        return _in_its_type(node, operands)
    try:
        x = OPERATIONS[node.operation].between(*operands, bits=BITS)[0]
    except ArithmeticError:
        return _in_its_type(node, operands)
    if x.numerator.bit_length() + x.denominator.bit_length() < 8 * BITS:
        return x
    return exact_scalar(nearest_float(x)) if abs(exponent_of(x)) > FARTHEST else shortened(x, BITS)


def _rounded(node: Node, operands: list[Real], exact: Real) -> Real:
    if "shift" in node.words:
        return exact + node.words["shift"]
    if isinstance(node.type, Inexact) or (node.operation == "divide" and node.type.reciprocal):
        return _in_its_type(node, operands)
    if format := node.type.format:
        return exact_scalar(round_scalar(exact, format))
    return exact_scalar(node.type.of(exact).exact().item())


def _in_its_type(node: Node, operands: list[Real]) -> Real:
    """Only a type knows what becomes of an infinity, a NaN, or a division by zero."""
    known = {operand: operand.type.of(x).data for operand, x in zip(node.operands, operands, strict=True)}
    return exact_scalar(Value(node.type, replay([node], known)[node]).exact().item())
