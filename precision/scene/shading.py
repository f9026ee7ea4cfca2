"""A case's fragment shader: what it is given, and what it reads from the rasterizer."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from precision.graph.nodes import Graph, Node
from precision.graph.tracing import Shape
from precision.languages.feeds import BUILT_IN, Feed, Pixel, Traced, traced
from precision.languages.sampling.texture import Texture
from precision.languages.shader import Shader
from precision.languages.spirv.flow import Foresight
from precision.languages.spirv.interface import Port

POINTS = 3000  # at which a loop with no fixed bound is asked whether it is over


@dataclass(frozen=True, eq=False)
class Shading:
    """`table` is the case file's `[shader]`, with absolute paths; the rest is what that came to."""

    table: Mapping[str, Any]
    shader: Shader
    uniforms: Mapping[str, np.ndarray]  # exact
    varyings: Mapping[str, np.ndarray]  # the components that it may read, at some points of the triangles
    viewport: tuple[int, int]
    gl_height: int | None  # the viewport's, where window y runs up

    @cached_property
    def trace(self) -> Traced:
        """Its uniforms are constants, and each of its varyings has the name of a component."""
        return self._trace(())

    @property
    def graph(self) -> Graph:
        return self.trace.graph

    @property
    def reads(self) -> list[str]:
        """The components that its results depend on."""
        return self.trace.varyings

    def traced(self, *free: str) -> Graph:
        """The graph with some numbers of its uniforms as inputs too."""
        return self._trace(free).graph

    def texture_at(self, name: str) -> Texture | None:
        """The 2D texture that a result is a coordinate in, if it is one."""
        output = dict(zip(self.graph.names, self.graph.outputs, strict=True)).get(name)
        sampler = output and output.words.get("looks_up")
        return sampler.texture if sampler and sampler.flat else None

    def _trace(self, free: Collection[str]) -> Traced:
        return traced(self.shader, partial(self._feed, free), self._foresight, self.uniforms)

    def _feed(self, free: Collection[str], port: Port, index: Shape) -> Feed | None:
        for name in port.spellings(index):
            name = "depth" if name == "gl_FragCoord.z" else name
            if name in free or name in BUILT_IN or (port.storage == "in" and name in self.varyings):
                return Feed(name, name, is_uniform=name in free)
        return None

    def _foresight(self, feeds: Mapping[Node, Feed]) -> Foresight:
        random = np.random.default_rng(0)
        x, y = (random.integers(size, size=POINTS) for size in self.viewport)
        pixel = Pixel(x + 0.5, y + 0.5, 1.0 - x % 2 * 2, 1.0 - y % 2 * 2, np.ones(POINTS))

        def at_points(feed: Feed) -> np.ndarray:
            is_built_in = feed.name in BUILT_IN
            return (
                pixel.built_in(feed, self.shader, self.gl_height) if is_built_in else self.varyings[feed.name]
            )

        return Foresight({node: at_points(x) for node, x in feeds.items() if not x.is_uniform}, are_all=False)
