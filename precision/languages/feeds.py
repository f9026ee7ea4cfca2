"""A shader as a stage of a draw: its graph, and what feeds each input of that."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from precision.graph.derived import cut_short
from precision.graph.nodes import Graph, Node
from precision.graph.reference.simplifying import simplified
from precision.graph.tracing import Shape, component_name, trace_kernel
from precision.languages.shader import Shader
from precision.languages.spirv.derivatives import Quad
from precision.languages.spirv.flow import Foresight
from precision.languages.spirv.interface import Port
from precision.numbers import names
from precision.numbers.scope import scope
from precision.numbers.value import TRACING, NumberType, Value

HIGHP, WIDE = names.number("float32"), names.number("float64")
# Each is 1 at a pixel in the first column or row of its quad, and 0 at one in the second.
FIRST_COLUMN, FIRST_ROW = "first column", "first row"
BUILT_IN = (FIRST_COLUMN, FIRST_ROW, "gl_FragCoord.x", "gl_FragCoord.y", "gl_FrontFacing")  # of a `Pixel`
LANES = ("", " in the next column", " in the next row", " on the diagonal")  # of a quad, after a name


class Feed(NamedTuple):
    """What one input of a graph is given: a number of a uniform, an attribute or a varying."""

    name: str  # such as "v_uv.x"
    input: str  # what is given as a whole, such as "v_uv"
    part: Shape = ()  # its index in that
    is_uniform: bool = False
    lane: int = 0  # which pixel of the quad it is taken at; see `LANES`


class Pixel(NamedTuple):
    """Where a fragment shader runs, in any kind of number. Here y runs down the target."""

    x: Any
    y: Any
    across: Any  # the steps of ±1 to the other column and row of its quad
    down: Any
    front: Any  # 1 on a front face

    def at(self, lane: int) -> tuple[Any, Any]:
        """One of the four pixels of its quad."""
        row, column = divmod(lane, 2)
        return self.x + self.across if column else self.x, self.y + self.down if row else self.y

    def built_in(self, feed: Feed, shader: Shader, gl_height: int | None) -> Any:
        """One of `BUILT_IN`. Where window y runs up, as in OpenGL, it is given the target's height."""
        if feed.name == FIRST_COLUMN:
            return (1 + self.across) / 2
        if feed.name == FIRST_ROW:
            return (1 - self.down if gl_height else 1 + self.down) / 2
        if feed.name == "gl_FrontFacing":
            return self.front
        x, y = self.at(feed.lane)
        y = gl_height - y if gl_height and not shader.module.origin_upper_left else y
        place = x if feed.name == "gl_FragCoord.x" else y
        return (2 * place - 1) / 2 if shader.module.whole_pixel_centres else place


@dataclass(frozen=True, eq=False)
class Traced:
    """The graph's inputs are the `uniforms` and then the `streams`, which differ between its runs."""

    shader: Shader
    graph: Graph
    uniforms: tuple[Feed, ...] = ()
    streams: tuple[Feed, ...] = ()

    @cached_property
    def varyings(self) -> list[str]:
        """The names of the streams that the rasterizer interpolates, in a fragment shader."""
        return list(dict.fromkeys(feed.name for feed in self.streams if feed.name not in BUILT_IN))

    @cached_property
    def results(self) -> list[str]:
        """The names of the graph's outputs, but for the coordinates of lookups."""
        return [name for name in self.graph.names if not name.startswith("texture(")]

    @cached_property
    def simple(self) -> Graph:
        """For the truth of the `results`, whatever the uniforms."""
        return simplified(self.graph.giving(self.results), {})

    @cached_property
    def is_cut(self) -> bool:
        """Whether a loop may go on for longer than it was followed."""
        return cut_short(self.graph) is not None

    def type_of(self, varying: str) -> NumberType:
        """That in which the shader receives one of its `varyings`."""
        streams = zip(self.streams, self.graph.inputs[len(self.uniforms) :], strict=True)
        return next(node.type for feed, node in streams if feed.name == varying)

    def result_of(self, port: Port, index: Shape) -> str | None:
        """The name of one number of an output, if the shader writes that."""
        spellings = [component_name(port.name, index, port.shape), *port.spellings(index)[:1]]
        return next((name for name in spellings if name in self.results), None)


def traced(
    shader: Shader,
    feed_of: Callable[[Port, Shape], Feed | None],
    foresight: Callable[[Mapping[Node, Feed]], Foresight],
    constants: Mapping[str, np.ndarray] = {},
) -> Traced:
    """`feed_of` tells what each number of a port is given, unless that is one of the exact `constants`."""
    feeds: dict[Node, Feed] = {}
    values: dict[tuple[str, Shape], Value] = {}
    in_quads = shader.stage == "fragment" and shader.takes_derivatives

    def new_input(feed: Feed, number: NumberType = HIGHP, lanes: int = 1) -> Value:
        tracer: Any = TRACING.get()
        nodes = []
        for lane in range(lanes):
            with scope(name=feed.name + LANES[lane], input=feed.input):
                nodes.append(Node("input", number, index=feed.part))
            feeds[nodes[-1]] = feed._replace(lane=lane)
        return Value(tracer.like(number), np.array(nodes if lanes > 1 else nodes[0], object))

    def source(port: Port, index: Shape) -> Value | None:
        if (port.name, index) in values or port.name not in constants:
            return values.get((port.name, index))
        with scope(name=component_name(port.name, index, port.shape)):
            return TRACING.get().of(constants[port.name][index])

    def outputs() -> Mapping[str, Any]:
        for port in shader.inputs.values():
            is_wide = port.kind == "int" or port.type.scalar.width == 64  # float32 would round those
            for index in np.ndindex(port.shape):
                if feed := feed_of(port, index):
                    lanes = 4 if in_quads and port.kind == "float" and not feed.is_uniform else 1
                    values[port.name, index] = new_input(feed, WIDE if is_wide else HIGHP, lanes)
        quad = Quad(*(new_input(Feed(name, name)) > 0 for name in (FIRST_COLUMN, FIRST_ROW)))
        return shader.run(source, quad, foresight(feeds))

    with scope(stage="shader" if shader.stage == "fragment" else "vertex"):
        graph = trace_kernel(outputs, HIGHP, {})
    needed = set(graph.nodes)
    # A fragment shader that reads nothing still runs once for each pixel, so it keeps one stream.
    kept = (FIRST_COLUMN,) if shader.stage == "fragment" else ()
    used = [node for node, feed in feeds.items() if node in needed or feed.name in kept]
    uniforms, streams = ([node for node in used if feeds[node].is_uniform == x] for x in (True, False))
    graph = replace(graph, inputs=(*uniforms, *streams))
    return Traced(shader, graph, tuple(feeds[x] for x in uniforms), tuple(feeds[x] for x in streams))
