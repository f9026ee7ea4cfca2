"""A case's shader run on what the pipeline drew, and on each level of its budget."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from precision.graph.derived import fed
from precision.graph.nodes import Graph, Node
from precision.graph.program import Program
from precision.graph.reference.certified import Reference
from precision.measuring.fragments import Fragments
from precision.measuring.quads import moved
from precision.numbers.value import Value
from precision.pipeline.raster import Raster
from precision.scene.case import Case
from precision.scene.shading import HIGHP, PIXEL
from precision.truth import Recent, Shaded

T = TypeVar("T")


class ShaderRun:
    """`varying` gives one of the case's components, by its index, as the shader receives it."""

    def __init__(
        self, case: Case, raster: Raster, shaded: Shaded, varying: Callable[[int, Fragments], Value]
    ) -> None:
        assert case.shading
        self.graph, self.shaded, self._varying = case.shading.graph, shaded, varying
        self._raster = raster
        self._indices = {c.name: i for i, c in enumerate(case.components)}
        self._program, self._results = Program(self.graph), Recent(self._run)

    def each_input(self, function: Callable[[int, Fragments], T], fragments: Fragments) -> Iterator[T]:
        """`function` of each varying that the graph reads, at the pixel of the quad where it does."""
        _, _, across, down, _ = self.shaded.pixel(*fragments.at)
        for node in self.graph.inputs[len(PIXEL) :]:
            row, column = divmod(node.index[0] if node.index else 0, 2)
            steps = column * across.astype(int), row * down.astype(int)
            at = moved(self._raster, fragments, *steps) if row or column else fragments
            yield function(self._indices[node.words["input"]], at)

    def inputs(self, fragments: Fragments) -> list[Any]:
        """For each input of the graph."""
        return [*self.shaded.pixel(*fragments.at), *self.each_input(self._varying, fragments)]

    def _run(self, *columns: np.ndarray) -> dict[str, Value]:
        return dict(zip(self.graph.names, self._program(*self.inputs(Fragments.of(columns))), strict=True))

    def result(self, name: str, fragments: Fragments) -> Value:
        return self._results(*fragments)[name]

    def numbers(self, graph: Graph, fragments: Fragments, *further: np.ndarray) -> list[np.ndarray]:
        """As float64, the outputs of a part of the graph, which may have `further` inputs."""
        return Program(graph).floats(*self.inputs(fragments), *further)

    @cached_property
    def _on_pairs(self) -> Graph:
        """The graph with each varying given as hi + lo."""
        pixel, varyings = self.graph.inputs[: len(PIXEL)], self.graph.inputs[len(PIXEL) :]
        parts = [(Node("input", HIGHP), Node("input", HIGHP)) for _ in varyings]
        sums = [Node("add", HIGHP, pair) for pair in parts]
        return fed(self.graph, [*pixel, *sums], [*pixel, *(node for pair in parts for node in pair)])

    def unrounded(
        self, name: str, fragments: Fragments, varyings: Sequence[Any]
    ) -> tuple[np.ndarray, np.ndarray]:
        """A result as hi + lo, from a shader that does not round, on varyings that are given so."""
        graph = self._on_pairs.only(self._on_pairs.outputs[self.graph.names.index(name)])
        parts = (part for hi, lo in varyings for part in (hi, lo + np.zeros(len(hi))))
        return Reference(graph).pairs(*self.shaded.pixel(*fragments.at), *parts)
