"""A draw's shader as a graph. Its uniforms are inputs, so all the draws that share a shader share a trace."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from precision.graph.derived import cut_short
from precision.graph.nodes import Graph, Node
from precision.graph.reference.simplifying import simplified
from precision.graph.tracing import Shape, component_name, trace_kernel
from precision.languages.shader import NoOutput, Shader
from precision.languages.spirv.derivatives import Quad
from precision.languages.spirv.flow import Foresight, Turn
from precision.languages.spirv.interface import Port
from precision.measuring.frames.running import FLOAT64
from precision.numbers.scope import scope
from precision.numbers.value import TRACING, NumberType, Value
from precision.scene.shading import HIGHP

# Each is 1 at a pixel in the first column or row of its quad, and 0 at one in the second.
FIRST_COLUMN, FIRST_ROW = "first column", "first row"
SHORT_TRACE = 10_000  # operations
NOTHING = "nothing"  # the result of a shader that writes none


class Feed(NamedTuple):
    """What one input of a graph is given: a number of a uniform, an attribute or a varying."""

    name: str
    part: Shape = ()  # its index in a vector, a matrix or an array
    lane: int = 0  # 0 at the pixel itself; in its quad, 1 across the row, 2 across the column, 3 across both


@dataclass(frozen=True, eq=False)
class Traced:
    """The graph's inputs are the `uniforms` and then the `streams`, which differ between its runs."""

    shader: Shader
    graph: Graph
    uniforms: tuple[Feed, ...]
    streams: tuple[Feed, ...]

    @cached_property
    def results(self) -> list[str]:
        """The names of the graph's outputs, but for the coordinates of lookups."""
        return [name for name in self.graph.names if not name.startswith("texture(")]

    def without_lookups(self, graph: Graph) -> Graph:
        """What gives the `results`, of its graph or of one that is made from that."""
        outputs = dict(zip(graph.names, graph.outputs, strict=True))
        return Graph.of(graph.inputs, [outputs[name] for name in self.results])

    @cached_property
    def simple(self) -> Graph:
        """For the truth of the `results`, whatever the uniforms."""
        return simplified(self.without_lookups(self.graph), {})

    @cached_property
    def is_cut(self) -> bool:
        """Whether a loop may go on for longer than it was followed."""
        return cut_short(self.graph) is not None

    def result_of(self, port: Port, index: Shape) -> str | None:
        """The name of one number of an output, if the shader writes that."""
        names = [component_name(port.name, index, port.shape), *port.spellings(index)[:1]]
        return next((name for name in names if name in self.results), None)


class UpTo(Foresight):
    """Once a trace is long, it follows a loop that pixels leave one by one for only so many turns."""

    def __init__(self, turns: int) -> None:
        super().__init__({})
        self.turns, self._start = turns, _nodes_made()

    def may_end(self, loop: int, turns: int) -> bool:
        return turns >= self.turns and _nodes_made() - self._start > SHORT_TRACE

    def holds_nowhere(self, conditions: Sequence[Turn]) -> bool:
        return True  # until a run shows otherwise


def _nodes_made() -> float:
    return Node("constant", HIGHP).order


def traced(shader: Shader, uniforms: Collection[str], streams: Collection[str], turns: int) -> Traced:
    """`uniforms` and `streams` name the inputs that are given. `turns` is as in `UpTo`."""
    feeds: dict[Node, Feed] = {}
    values: dict[tuple[str, Shape], Value] = {}
    lanes = 4 if shader.stage == "fragment" and shader.takes_derivatives else 1

    def new_input(name: str, index: Shape, shape: Shape, lanes: int, number: NumberType = HIGHP) -> Value:
        tracer: Any = TRACING.get()
        with scope(name=component_name(name, index, shape), input=name):
            nodes = [Node("input", number, index=index) for _ in range(lanes)]
        feeds.update({node: Feed(name, index, lane) for lane, node in enumerate(nodes)})
        return Value(tracer.like(number), np.array(nodes if lanes > 1 else nodes[0], object))

    def outputs() -> Mapping[str, Any]:
        for port in shader.inputs.values():
            if port.name in uniforms or port.name in streams:
                varies = port.name in streams and port.kind == "float"
                is_wide = port.kind == "int" or port.type.scalar.width == 64  # float32 would round those
                for index in np.ndindex(port.shape):
                    values[port.name, index] = new_input(
                        port.name, index, port.shape, lanes if varies else 1, FLOAT64 if is_wide else HIGHP
                    )
        quad = Quad(*(new_input(name, (), (), 1) > 0 for name in (FIRST_COLUMN, FIRST_ROW)))
        try:
            return shader.run(lambda port, index: values.get((port.name, index)), quad, UpTo(turns))
        except NoOutput:
            return {NOTHING: 0}

    with scope(stage="shader" if shader.stage == "fragment" else "vertex"):
        graph = trace_kernel(outputs, HIGHP, {})
    used = [node for node in graph.nodes if node in feeds]
    shared = [node for node in used if feeds[node].name in uniforms]
    others = [node for node in used if feeds[node].name not in uniforms]
    graph = replace(graph, inputs=(*shared, *others))
    return Traced(shader, graph, tuple(map(feeds.__getitem__, shared)), tuple(map(feeds.__getitem__, others)))
