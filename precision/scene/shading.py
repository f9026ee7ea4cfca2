"""A case's fragment shader: what it is given, and what it reads from the rasterizer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from precision.graph.nodes import Graph
from precision.graph.tracing import Shape, component_name, trace_kernel
from precision.languages.sampling.texture import Texture
from precision.languages.shader import Shader
from precision.languages.spirv.derivatives import Quad
from precision.languages.spirv.flow import Foresight
from precision.languages.spirv.interface import Port
from precision.numbers import names
from precision.numbers.scope import scope
from precision.numbers.value import TRACING, Value, stack

HIGHP = names.number("float32")
POINTS = 3000  # at which a loop with no fixed bound is asked whether it is over
# Beside its varyings, a pixel gives the shader its window position, the steps of ±1 to its neighbours in the
# quad, and 1 on a front face. Here y runs down.
PIXEL = ("pixel x", "pixel y", "step across", "step down", "front face")


@dataclass(frozen=True, eq=False)
class Shading:
    """`table` is the case file's `[shader]`, with absolute paths; the rest is what that came to."""

    table: Mapping[str, Any]
    shader: Shader
    uniforms: Mapping[str, np.ndarray]  # exact
    varyings: Mapping[str, np.ndarray]  # the components that it may read, at some points of the triangles
    viewport: tuple[int, int]
    gl_height: int | None  # the viewport's, where window y runs up

    @property
    def lanes(self) -> Shape:
        """Of a varying: one number, or one at each pixel of the quad."""
        return (4,) if self.shader.takes_derivatives else ()

    @cached_property
    def graph(self) -> Graph:
        return self.traced()

    def traced(self, *free: str) -> Graph:
        """Its inputs are `PIXEL`, the varyings that are read, and the `free` uniforms. Others are fixed."""
        shapes = dict.fromkeys(PIXEL, ()) | dict.fromkeys(self.varyings, self.lanes) | dict.fromkeys(free, ())
        with scope(stage="shader"):
            graph = trace_kernel(self._outputs, HIGHP, shapes)
        used = {*graph.nodes, *graph.inputs[: len(PIXEL)]}
        return replace(graph, inputs=tuple(node for node in graph.inputs if node in used))

    @cached_property
    def reads(self) -> list[str]:
        """The components that its results depend on."""
        return list(dict.fromkeys(node.words["input"] for node in self.graph.inputs[len(PIXEL) :]))

    def giving(self, results: Iterable[str]) -> Graph:
        """The graph of some results alone, by their names."""
        outputs = dict(zip(self.graph.names, self.graph.outputs, strict=True))
        return Graph.of(self.graph.inputs, [outputs[name] for name in results])

    def texture_at(self, name: str) -> Texture | None:
        """The 2D texture that a result is a coordinate in, if it is one."""
        output = dict(zip(self.graph.names, self.graph.outputs, strict=True)).get(name)
        sampler = output and output.words.get("looks_up")
        return sampler.texture if sampler and sampler.flat else None

    def _outputs(self, /, **inputs: Value) -> dict[str, Value]:
        x, y, across, down, front = (inputs[name] for name in PIXEL)
        quad = Quad(across > 0, down < 0 if self.gl_height else down > 0)
        if self.lanes:
            x, y = stack([x, x + across] * 2), stack([y, y, y + down, y + down])
        if self.gl_height and not self.shader.module.origin_upper_left:
            y = self.gl_height - y
        if self.shader.module.whole_pixel_centres:
            x, y = x - 0.5, y - 0.5
        built_in = {"gl_FragCoord.x": x, "gl_FragCoord.y": y}
        built_in |= {"gl_FragCoord.z": inputs["depth"], "gl_FrontFacing": front}
        samples = {node: at for name, at in self.varyings.items() for node in inputs[name].data.flat}
        samples |= {inputs[name].data.item(): at for name, at in self._some_pixels().items()}
        source = partial(self._input, inputs | built_in)
        return self.shader.run(source, quad, Foresight(samples, are_all=False))

    def _some_pixels(self) -> dict[str, np.ndarray]:
        """`PIXEL`, at as many places as the varyings are known at."""
        random = np.random.default_rng(0)
        x, y = (random.integers(size, size=POINTS) for size in self.viewport)
        at = (x + 0.5, y + 0.5, 1.0 - x % 2 * 2, 1.0 - y % 2 * 2, np.ones(POINTS))
        return dict(zip(PIXEL, at, strict=True))

    def _input(self, given: Mapping[str, Value], port: Port, index: Shape) -> Value | None:
        for name in port.spellings(index):
            if name in given and (port.storage == "in" or name not in self.varyings):
                return given[name]
        if port.name not in self.uniforms:
            return None
        with scope(name=component_name(port.name, index, port.shape)):
            return TRACING.get().of(self.uniforms[port.name][index])
