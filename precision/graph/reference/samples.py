"""The samples that a `Reference` is asked about. Each pass hands some of them on to the next."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from precision.graph.nodes import Graph
from precision.graph.program import Program
from precision.numbers.value import NumberType

Group = np.ndarray | None
GOLDEN = np.uint32(0x9E3779B9)  # 2³² over the golden ratio, whose multiples spread evenly


class InputColumns(NamedTuple):
    """What a `Program` takes: a column for each input that is not shared, and each sample's group."""

    columns: Sequence[np.ndarray]
    group: Group

    @property
    def size(self) -> int:
        return len(self.group) if self.group is not None else len(self.columns[0]) if self.columns else 1

    def at(self, rows: Any) -> "InputColumns":
        return InputColumns([x[rows] for x in self.columns], None if self.group is None else self.group[rows])

    def slowly(self, graph: Graph, shared: Sequence[Any], number: NumberType) -> list[Any]:
        """The graph in a type that is too slow to set up any group but these samples' own."""
        group = np.zeros(self.size, np.intp) if self.group is None else self.group
        groups, group = np.unique(group, return_inverse=True)
        program = Program(graph, [x[groups] if x.size > 1 else x for x in shared], number)
        return program.data(self.columns, group)


def scattered(count: int) -> np.ndarray:
    """The numbers up to `count`, in an order of which any start is spread over them all."""
    return np.argsort(np.arange(count, dtype=np.uint32) * GOLDEN)
