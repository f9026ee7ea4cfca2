"""A graph made ready to run: set-up once a group, the rest once a sample."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from precision.graph.compiling.schedule import fused, plain
from precision.graph.nodes import Graph, Node, replay
from precision.graph.tables import Table
from precision.numbers.literal import exact_array
from precision.numbers.value import NumberType, Value

MANY_GROUPS = 2**13


class Program:
    """The graph's first inputs are `shared`: a single number, or one for each group (each triangle, say).

    Whatever depends on those alone is computed here, once. So a kernel can be written as one formula,
    set-up included, and still pay for only its last steps at each sample. With very many groups, the
    set-up is done at each call, for just those that the samples have.

    Each node runs in its own type, unless `number` takes the place of them all.
    """

    def __init__(self, graph: Graph, shared: Sequence[Any] = (), number: NumberType | None = None) -> None:
        self.graph, self.number = graph, number
        self.inputs = graph.inputs[len(shared) :]
        varying = graph.after(self.inputs)
        self.nodes = [node for node in graph.nodes if node in varying]
        self._fixed = [node for node in graph.nodes if node not in varying]
        wanted = [*(operand for node in self.nodes for operand in node.operands), *graph.outputs]
        self._wanted = list(dict.fromkeys(node for node in wanted if node not in varying))
        self._given = [self._type(node).of(x).data for node, x in zip(graph.inputs, shared, strict=False)]
        # Enclosures, which are tuples, come set up already.
        many = all(isinstance(x, np.ndarray) for x in self._given) and any(
            x.size > MANY_GROUPS for x in self._given
        )
        self._setup = None if many else self._set_up(self._given)

    def _set_up(self, given: list[Any]) -> list[Any]:
        known = dict(zip(self.graph.inputs, given, strict=False))
        replay(self._fixed, known, self.number, keep=set(self._wanted))
        return [known[node] for node in self._wanted]

    def _type(self, node: Node) -> NumberType:
        return self.number or node.type

    def __call__(self, *samples: Any, group: np.ndarray | None = None) -> list[Any]:
        """Each output, as a value or a condition. `group` says which shared inputs each sample takes."""
        pairs = zip(self.graph.outputs, self.data(samples, group), strict=True)
        return [data if node.decides else Value(self._type(node), data) for node, data in pairs]

    def floats(self, *samples: Any) -> list[np.ndarray]:
        """Each output as the nearest float64s, with conditions as 1 or 0."""
        return [x.floats() if isinstance(x, Value) else x.astype(float) for x in self(*samples)]

    def data(
        self, samples: Sequence[Any], group: np.ndarray | None, then: Callable[..., Any] | None = None
    ) -> Any:
        """The outputs' data, or `then` of them, computed in the same loop."""
        arrays = [x if isinstance(x, Value) else exact_array(x) for x in samples]
        size = len(group) if group is not None else len(arrays[0]) if arrays else 1
        # Float64 samples are rounded inside the loop, where it costs no pass over memory.
        raw = [isinstance(x, np.ndarray) and x.dtype == np.float64 for x in arrays]
        streams = [
            x if is_raw else self._type(node).of(x).data
            for node, x, is_raw in zip(self.inputs, arrays, raw, strict=True)
        ]

        if (setup := self._setup) is None:
            groups, group = distinct_groups(np.zeros(size, np.intp) if group is None else group)
            setup = self._set_up([x[groups] if x.size > 1 else x for x in self._given])
        unrounded = set(compress(self.inputs, raw))

        def body(shared: list[Any], streams: list[Any]) -> Any:
            found = dict(zip(self._wanted, shared[0], strict=True))
            for node, x in zip(self.inputs, streams, strict=True):
                found[node] = self._type(node).apply("round", x) if node in unrounded else x
            addresses = dict(zip(self._tables, shared[1], strict=True))
            replay(self.nodes, found, self.number, set(self.graph.outputs), addresses)
            results = [found[node] for node in self.graph.outputs]
            return then(*results) if then else results

        shared = [setup, [table.addresses for table in self._tables.values()]]
        if not self._compiles:
            return plain(body, shared, streams, group, size)
        return fused(body, shared, streams, group, size, name=(self._shape, then, *raw))

    @cached_property
    def _tables(self) -> dict[Table, Table]:
        """Those that are fetched from at each sample, and what is read of each."""
        fetches = (node for node in self.nodes if node.operation == "fetch")
        return {node.constant: node.constant.read_by(self._type(node)) for node in fetches}

    @cached_property
    def _compiles(self) -> bool:
        steps = (self._type(node).can_compile(node.operation) for node in self.nodes if node.operands)
        return all(self._type(node).compiles for node in (*self._wanted, *self.inputs)) and all(steps)

    @cached_property
    def _shape(self) -> str:
        """What is done at each sample. Programs that differ only in their shared numbers have the same."""
        # An input that is used is among the nodes too, and must keep its place among the inputs.
        place = {node: i for i, node in enumerate(dict.fromkeys([*self._wanted, *self.inputs, *self.nodes]))}
        steps = [(node.operation, *map(place.get, node.operands)) for node in self.nodes if node.operands]
        tables = {table: (i, read.layout) for i, (table, read) in enumerate(self._tables.items())}
        return repr(
            [
                [tables[node.constant] for node in self.nodes if node.operation == "fetch"],
                len(self.inputs),
                steps,
                [place[node] for node in self.graph.outputs],
                [self._type(node).name for node in place],
            ]
        )


def distinct_groups(group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique` with its inverse, with no sort where the groups lie close together, as a tile's do."""
    if not len(group) or np.ptp(group) > 16 * len(group):
        return np.unique(group, return_inverse=True)
    offset = group - (first := group.min())
    used = np.bincount(offset) > 0
    return first + np.flatnonzero(used), (np.cumsum(used) - 1)[offset]
