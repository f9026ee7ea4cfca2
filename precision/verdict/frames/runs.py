"""Some runs of one draw's shader, kept from a render so that they can be run again."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from precision.graph.derived import reading
from precision.graph.nodes import Graph, Node
from precision.graph.program import Program
from precision.languages import SHADER_STAGES
from precision.measuring import Batch, Rendered
from precision.numbers import names
from precision.numbers.literal import exact_array, floats
from precision.numbers.value import NumberType
from precision.scene.frames.frame import Frame, has_shaders

ShaderKey = tuple[int, str]  # a draw's index, and "vertex" or "fragment"


@dataclass(frozen=True)
class Runs:
    graph: Graph
    inputs: Sequence[Any]  # for each of the graph's: an array, or one number as it was typed
    places: np.ndarray  # a row for each run: a fragment's x and y in its target, or a vertex and its instance

    @classmethod
    def of(cls, batch: Batch) -> Self:
        places = (batch.vertex, batch.instance) if batch.stage == "vertex" else (batch.x, batch.y)
        return cls(batch.graph, batch.inputs, np.stack(np.broadcast_arrays(*places), axis=1).astype(int))

    def __len__(self) -> int:
        return len(self.places)

    def take(self, rows: Any) -> Self:
        inputs = [x[rows] if np.ndim(x) else x for x in self.inputs]
        return replace(self, inputs=inputs, places=self.places[rows])

    def then(self, more: Self) -> Self:
        pairs = zip(self.inputs, more.inputs, strict=True)
        inputs = [np.concatenate(pair) if np.ndim(pair[0]) else pair[0] for pair in pairs]
        return replace(self, inputs=inputs, places=np.concatenate([self.places, more.places]))

    @property
    def columns(self) -> list[np.ndarray]:
        """The inputs as float64 arrays."""
        return [np.broadcast_to(floats(exact_array(x)), len(self)).copy() for x in self.inputs]

    def drawn(self, nodes: Sequence[Node], number: NumberType | None = None) -> np.ndarray:
        """A row for each node."""
        shared = [x for x in self.inputs if not np.ndim(x)]  # the uniforms, which come first
        program = Program(Graph.of(self.graph.inputs, nodes), shared, number)
        return np.array([np.broadcast_to(x, len(self)) for x in program.floats(*self.inputs[len(shared) :])])

    def true(self, nodes: Sequence[Node]) -> np.ndarray:
        """In float64, which is enough to choose the run that is then looked into exactly."""
        return self.drawn(nodes, names.number("float64"))

    def with_textures(self, graph: Graph) -> Graph:
        """Another trace of the shader, reading what these runs read."""
        tables = (x.constant for x in self.graph.nodes if x.operation == "fetch")
        # Tables of mip levels and of a cube's borders belong to no sampler, and have no name.
        return reading(graph, {table.name: table for table in tables if table.name})

    def given(self, row: int) -> dict[Node, np.ndarray]:
        """One run's inputs, exactly."""
        numbers = (exact_array(x[row] if np.ndim(x) else x) for x in self.inputs)
        return dict(zip(self.graph.inputs, numbers, strict=True))


class Keeper:
    """Watches a render. Of each shader it keeps the runs in the rows that `wanted` picks from a batch."""

    def __init__(self, wanted: Callable[[Batch], Any]) -> None:
        self.wanted, self.runs = wanted, dict[ShaderKey, Runs]()

    def __call__(self, batch: Batch) -> None:
        if (rows := self.wanted(batch)) is not None and len(runs := Runs.of(batch).take(rows)):
            key = batch.draw, batch.stage
            self.runs[key] = self.runs[key].then(runs) if key in self.runs else runs


def shaders_in(frame: Frame) -> list[ShaderKey]:
    return [(i, stage) for i, draw in enumerate(frame.draw) if has_shaders(draw) for stage in SHADER_STAGES]


def outputs_of(graph: Graph) -> dict[str, Node]:
    """What a shader writes, by name."""
    pairs = zip(graph.names, graph.outputs, strict=True)
    return {name: node for name, node in pairs if not name.startswith("texture(")}


def areas_in(drawn: Rendered) -> Counter[int]:
    """By the index of each draw, the pixels of all targets that it was last to write."""
    areas = Counter[int]()
    for name in (name for name, each in drawn.frame.target.items() if each.color != "none"):
        areas.update(dict(enumerate(np.bincount(drawn.writer(name).ravel() + 1).tolist(), start=-1)))
    return areas


def evenly(rows: np.ndarray, most: int) -> np.ndarray:
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]
