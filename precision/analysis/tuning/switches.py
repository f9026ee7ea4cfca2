"""A shader traced once, and run under many choices of precision at a time."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from precision.graph.derived import jumps
from precision.graph.nodes import Graph, Node
from precision.graph.tables import fetched
from precision.languages.spirv.raising import Raisers
from precision.numbers import names
from precision.numbers.literal import floats
from precision.numbers.operations import OPERATIONS
from precision.numbers.value import NumberType, Value

Choice = frozenset[int]  # the variables that are highp, by their indices
FLOAT64 = names.number("float64")
BY_THE_TYPE = ("divide", "mul_add")  # which a type may do in two roundings


class Switches:
    """The graph of a shader whose variables are all mediump. Any of a node's `raisers` makes it highp.

    An operation is done in float64 and then rounded. That nearly always gives the bits of the shader
    compiled with a choice, which is enough for a search whose answer is judged.
    """

    def __init__(self, graph: Graph, raisers: Raisers, mediump: NumberType, highp: NumberType) -> None:
        self.graph, self.highp, self.raisers = graph, highp, dict[Node, Choice]()
        for node in graph.nodes:
            if node.type is not mediump:  # such as an integer
                self.raisers[node] = frozenset()
            elif "place" in node.words:
                self.raisers[node] = raisers.get(node.words["place"], frozenset())
            else:  # a comparison or a selection has its operands' precision, and so has a literal among them
                numbers = (x for x in node.operands if not x.decides)
                self.raisers[node] = frozenset().union(*map(self.raisers.__getitem__, numbers))
                literals = (x for x in node.operands if x.operation == "constant" and "place" not in x.words)
                self.raisers |= dict.fromkeys(literals, self.raisers[node])
        self.neighbours = dict[int, Choice]()  # for each variable, all that share an operation with it
        for group in set(self.raisers.values()):
            self.neighbours |= {v: group.union(self.neighbours.get(v, ())) for v in group}
        self.used = frozenset(self.neighbours)  # the others change no result
        self._jumps = jumps(graph)
        kept = {*graph.outputs, *self._jumps}
        self._last_use = {x: node for node in graph.nodes for x in node.operands if x not in kept}

    def run(
        self, choices: Sequence[Choice], inputs: Mapping[str, np.ndarray], rounds: bool = True
    ) -> tuple[dict[str, np.ndarray], list[np.ndarray]]:
        """Each result by name, and each branch or `floor`: arrays that broadcast to (choices, samples)."""

        @cache
        def rows(raisers: Choice) -> tuple[np.ndarray, np.ndarray]:
            """The choices that leave a node as it is, and those that raise it."""
            is_low = np.array([raisers.isdisjoint(choice) for choice in choices], bool)
            return np.flatnonzero(is_low), np.flatnonzero(~is_low)

        known = {node: inputs.get(node.name, np.zeros(1))[None] for node in self.graph.inputs}
        with np.errstate(all="ignore"):
            for node in self.graph.nodes:
                operands = [known[x] for x in node.operands or [node] * (node.operation == "input")]
                low, high = rows(self.raisers[node])
                if not rounds or self._is_exact(node):
                    known[node] = _unrounded(node, operands)
                elif not (len(low) and len(high)):
                    known[node] = _result(node, self.highp if len(high) else node.type, operands)
                else:
                    known[node] = np.empty((len(choices), max((x.shape[1] for x in operands), default=1)))
                    for some, type in (low, node.type), (high, self.highp):
                        theirs = [x[some] if len(x) > 1 else x for x in operands]
                        known[node][some] = _result(node, type, theirs)
                for x in node.operands:
                    if self._last_use.get(x) is node:
                        known.pop(x, None)
        results = {name: known[node] for name, node in zip(self.graph.names, self.graph.outputs, strict=True)}
        return results, [known[node] for node in self._jumps]

    def _is_exact(self, node: Node) -> bool:
        """Whether it rounds nothing under any choice."""
        if node.operation != "cast":
            return node.decides or node.operation == "where"
        (source,) = node.operands
        return source.type is node.type and self.raisers[source] <= self.raisers[node]


def _result(node: Node, type: NumberType, operands: list[np.ndarray]) -> np.ndarray:
    if node.operation in BY_THE_TYPE:
        return Value(type, type.apply(node.operation, *(type.of(x).data for x in operands))).floats()
    return floats(type.exact(type.round(_unrounded(node, operands))))


def _unrounded(node: Node, operands: list[np.ndarray]) -> np.ndarray:
    if node.operation in ("input", "cast"):
        return operands[0]
    if node.operation == "constant":
        return floats(node.constant).reshape(1, 1)
    if node.operation == "fetch":
        return fetched(FLOAT64, node.constant, operands[0])
    return OPERATIONS[node.operation].machine(*operands)
