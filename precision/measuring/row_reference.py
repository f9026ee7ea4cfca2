"""A method's value with no rounding, at many pixels. It computes each row's start once."""

import numpy as np

from precision.graph.nodes import Graph, Node
from precision.graph.reference.certified import Reference
from precision.pipeline.raster import Formula


class RowReference:
    """The `Reference` of a formula, with each floor that holds for a whole row taken once for that row.

    Where an edge runs through pixel centres, only rationals can say at which pixel a row starts. Asked at
    every pixel, that would take a hundred times as long as all the rest.
    """

    def __init__(self, formula: Formula) -> None:
        graph, shared = formula.graph(), formula.shared()
        self.whole = Reference(graph, shared)
        self._finite = np.all([triple.finite() for triple in formula.triples], axis=(0, 2))
        x = graph.inputs[-2]
        along_row = {x}
        for node in graph.nodes:
            if along_row.intersection(node.operands) and not _is_phase(node, x):
                along_row.add(node)
        floors = [node for node in graph.nodes if node.operation == "floor" and node not in along_row]
        self._floors = [Reference(graph.only(node), shared) for node in floors]
        self._rest = Reference(Graph.of([*graph.inputs, *floors], graph.outputs), shared)

    def pairs(self, piece: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `Reference.pairs`. A piece with a NaN among its numbers has no value, and is not asked."""
        asked = self._finite[piece]
        if asked.all():
            return self._pairs(piece, x, y)
        hi, lo = np.full((2, len(x)), np.nan)
        if asked.any():
            hi[asked], lo[asked] = self._pairs(piece[asked], x[asked], y[asked])
        return hi, lo

    def _pairs(self, piece: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not self._floors:
            return self.whole.pairs(x, y, group=piece)
        leads = np.ones(len(x), bool)
        leads[1:] = (np.diff(piece) != 0) | (np.diff(y) != 0) | (np.diff(x % 1) != 0)
        floors = [floor.pairs(x[leads], y[leads], group=piece[leads]) for floor in self._floors]
        if any(lo.any() for _, lo in floors):  # too large for a float64 to hold
            return self.whole.pairs(x, y, group=piece)
        row = np.cumsum(leads) - 1
        return self._rest.pairs(x, y, *(hi[row] for hi, _ in floors), group=piece)


def _is_phase(node: Node, x: Node) -> bool:
    """Whether this is x − ⌊x⌋, which is the same at every pixel centre."""
    if node.operation != "subtract":
        return False
    a, b = node.operands
    return a is x and b.operation == "floor" and b.operands[0] is x
