"""One draw's two shaders made ready to run, on its textures and as one drawing has chosen."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from precision.graph.derived import cut_short, fetching, reading
from precision.graph.nodes import Graph
from precision.graph.program import Program
from precision.languages.feeds import Traced
from precision.languages.sampling.texture import Texture
from precision.measuring.frames.choices import Rewrite
from precision.measuring.frames.linking import Linked
from precision.measuring.frames.running import FLOAT64, ShaderRunner, Way
from precision.scene.frames.schema import SCREEN

# How well the truth of each stage is known, relative to its size or to 1. A vertex is then placed to a
# billionth of a pixel, what a later pass may read is known to a quarter of float32's step, and what is
# displayed to a thousandth of an 8-bit step.
TOLERANCES = {"vertex": 2.0**-42, "fragment": 2.0**-26, "displayed": 2.0**-18}
BYTES_PER_NODE = 1000  # of a graph with its programs


@dataclass(frozen=True, eq=False)
class Batch:
    """Some runs of one shader, for whoever watches a frame being drawn."""

    draw: int
    stage: str  # "vertex" or "fragment"
    graph: Graph
    inputs: list[np.ndarray]  # for each of the graph's: an exact number, or an array with one for each run
    outputs: Mapping[str, np.ndarray]  # by name, but for the coordinates of lookups
    instance: np.ndarray
    unsettled: np.ndarray
    # Of a vertex shader:
    vertex: Any = None
    # Of a fragment shader:
    x: Any = None  # the pixel in its target, with y downward
    y: Any = None
    primitive: Any = None  # within its instance
    corners: Any = None  # (runs, 1 to 3) the numbers of the primitive's vertices
    passed: Any = None  # whether it passed the tests at any sample
    varyings: Any = None  # by name, the place among the inputs of each that is read, at the pixel itself
    moved: Any = None  # gives the inputs that are no uniforms, so many pixels to the right and down


Watch = Callable[[Batch], None]


@dataclass(frozen=True, eq=False)
class ReadyShader:
    """Its loops are followed for so many `turns`; see `UpTo`."""

    linked: Linked
    stage: str
    textures: Mapping[str, Texture]
    unsettled: Mapping[str, np.ndarray]  # by sampler, like its rows: above 0 at a texel with no settled truth
    way: Way
    rewrite: Rewrite | None
    turns: int
    key: Hashable = None  # the same for all that give the same results

    @cached_property
    def traced(self) -> Traced:
        return self.linked.trace(self.stage, self.textures, self.turns)

    @cached_property
    def graph(self) -> Graph:
        graph = reading(self.traced.graph, self.textures) if self.textures else self.traced.graph
        return self.rewrite(graph) if self.rewrite else graph

    @cached_property
    def uniforms(self) -> list[np.ndarray]:
        values = self.linked.uniforms[self.stage]
        return [np.asarray(values[feed.input][feed.part]) for feed in self.traced.uniforms]

    @cached_property
    def _runner(self) -> ShaderRunner:
        traced, is_on_screen = self.traced, self.stage == "fragment" and self.linked.draw.target == (SCREEN,)
        use = "displayed" if is_on_screen and "gl_FragDepth" not in traced.results else self.stage
        simple = reading(traced.simple, self.textures) if self.way == "true" and not self.rewrite else None
        return ShaderRunner(
            self.graph.giving(traced.results), self.uniforms, self.way, TOLERANCES[use], simple
        )

    @cached_property
    def _marks_read(self) -> ShaderRunner | None:
        graph = self.unsettled and fetching(self._runner.graph, self.unsettled)
        return ShaderRunner(graph, self.uniforms, "float64", 0) if graph and graph.outputs else None

    def run(self, streams: list[np.ndarray], size: int) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The results by name, and the runs whose truth is not settled, or that read such a texel."""
        values, unsettled = self._runner(streams, size)
        if self._marks_read:
            unsettled = unsettled | (self._marks_read(streams, size)[0] > 0).any(axis=0)
        return dict(zip(self.traced.results, values, strict=True)), unsettled

    def is_cut_short(self, batches: Iterable[list[np.ndarray]]) -> bool:
        """Whether a loop needs more turns for any of some streams."""
        if not (graph := self.traced.is_cut and cut_short(self.graph)):
            return False
        program = Program(graph, self.uniforms, None if self.way == "drawn" else FLOAT64)
        return any(program.floats(*streams)[0].any() for streams in batches)

    @property
    def bytes(self) -> int:
        """With the float64s of the targets that it reads, which it keeps alive."""
        levels = [x for texture in self.textures.values() for x in texture.levels if x.dtype == np.float64]
        return BYTES_PER_NODE * len(self.traced.graph.nodes) + sum(level.nbytes for level in levels)
