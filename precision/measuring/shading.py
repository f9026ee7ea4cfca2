"""The fragment stage: what a rasterizer gives a shader, and a case's shader run on that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, TypeVar

import numpy as np

from precision.graph.derived import fed
from precision.graph.nodes import Graph, Node
from precision.graph.program import Program
from precision.graph.reference.certified import Reference
from precision.languages.feeds import BUILT_IN, HIGHP, Feed, Pixel, Traced
from precision.measuring.fragments import Fragments
from precision.measuring.rasterizer import Rasterizer
from precision.numbers.literal import floats
from precision.numbers.value import Value
from precision.pipeline.samples import quad_steps
from precision.scene.outputs import Sampling
from precision.truth import Recent

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class ShaderInputs:
    """The streams of a fragment shader, whose varyings are components of the rasterizer's case."""

    traced: Traced
    rasterizer: Rasterizer
    front: np.ndarray  # whether each triangle is a front face
    gl_height: int | None  # the target's, where window y runs up
    corner: tuple[int, int] = (0, 0)  # of the viewport in its target
    shift: tuple[float, float] = (0, 0)  # by which the triangles were moved; gl_FragCoord goes with them

    def inputs(self, fragments: Fragments) -> list[Any]:
        return self.each_input(self.rasterizer.delivered, fragments)

    def each_input(
        self,
        varying: Callable[[int, Fragments], T],
        fragments: Fragments,
        built_in: Callable[[np.ndarray, str], T] = lambda numbers, _: numbers,  # type: ignore[assignment,return-value]
    ) -> list[T]:
        """`varying` of each component that is read, at the pixel of the quad where it is; or `built_in`."""
        case, pixel = self.rasterizer.case, self._pixel(fragments)
        indices = {c.name: i for i, c in enumerate(case.components)}
        alike = {c.sampling: i for i, c in enumerate(case.components)}
        placed = {sampling: fragments.placed(case, index) for sampling, index in alike.items()}

        @cache
        def points(sampling: Sampling, lane: int) -> Fragments:
            row, column = divmod(lane, 2)
            own = placed[sampling]
            return self.rasterizer.helpers(own, column * pixel.across, row * pixel.down) if lane else own

        def stream(feed: Feed) -> T:
            if feed.name in BUILT_IN:
                return built_in(pixel.built_in(feed, self.traced.shader, self.gl_height), feed.name)
            index = indices[feed.name]
            return varying(index, points(case.components[index].sampling, feed.lane))

        return list(map(stream, self.traced.streams))

    def _pixel(self, fragments: Fragments) -> Pixel:
        x, y = fragments.x + self.corner[0], fragments.y + self.corner[1]
        steps = quad_steps(floats(x), floats(y), self.gl_height)
        return Pixel(
            x - self.shift[0], y - self.shift[1], *steps, self.front[fragments.triangle].astype(float)
        )


class CaseShader(ShaderInputs):
    """A case's shader run on what the pipeline drew, and on each level of its budget."""

    @property
    def graph(self) -> Graph:
        return self.traced.graph

    @cached_property
    def _results(self) -> Recent[dict[str, Value]]:
        program = Program(self.graph)

        def run(*columns: np.ndarray) -> dict[str, Value]:
            return dict(zip(self.graph.names, program(*self.inputs(Fragments.of(columns))), strict=True))

        return Recent(run)

    def result(self, name: str, fragments: Fragments) -> Value:
        return self._results(*fragments)[name]

    def numbers(self, graph: Graph, fragments: Fragments, *further: np.ndarray) -> list[np.ndarray]:
        """As float64, the outputs of a part of the graph, which may have `further` inputs."""
        return Program(graph).floats(*self.inputs(fragments), *further)

    @cached_property
    def _on_pairs(self) -> Graph:
        """The graph with each input given as hi + lo."""
        parts = [(Node("input", HIGHP), Node("input", HIGHP)) for _ in self.graph.inputs]
        sums = [Node("add", HIGHP, pair) for pair in parts]
        return fed(self.graph, sums, [node for pair in parts for node in pair])

    def unrounded(self, name: str, inputs: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
        """A result as hi + lo, from a shader that does not round, on inputs that are given so."""
        graph = self._on_pairs.only(self._on_pairs.outputs[self.graph.names.index(name)])
        return Reference(graph).pairs(*(part for hi, lo in inputs for part in (hi, lo + np.zeros(len(hi)))))
