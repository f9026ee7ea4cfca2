"""A shader or a formula at some points: its errors there, and whether another has the same truth."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from precision.analysis.rewriting.bench import FATAL, LARGE
from precision.analysis.rewriting.quick import quick
from precision.graph.derived import pinned
from precision.graph.nodes import Graph, Node, replay
from precision.graph.reference.certified import BUDGET, Reference
from precision.graph.wraps import period_of
from precision.measuring import Kernel, LoneShader
from precision.numbers.value import Value
from precision.truth import short_way
from precision.verdict import Noise

SAME = 0.1  # of the error that shows: by so much may a cure's truth differ from the original's


@dataclass(frozen=True, eq=False)
class SampledGraph:
    """A graph at some points. Its arrays have a row for each output, and a column for each point."""

    graph: Graph
    columns: Sequence[Any]  # for each input, a float64 at each point, or one for all
    least: Callable[[np.ndarray], Any]  # from the true outputs, the least errors that show
    uniforms: Collection[str] = ()  # the inputs that are the same all over a picture

    @classmethod
    def at(cls, graph: Graph, inputs: Mapping[str, Any], *rest: Any) -> SampledGraph:
        """With whole inputs by name, in place of `columns`."""
        return cls(graph, [inputs[node.words["input"]][..., *node.index] for node in graph.inputs], *rest)

    @cached_property
    def inputs(self) -> list[np.ndarray]:
        return [np.array(x, float) for x in np.broadcast_arrays(*self.columns, np.zeros(1))[:-1]]

    def run(self, points: Any = slice(None), keep: Collection[Node] | None = None) -> dict[Node, np.ndarray]:
        """Each node as it is drawn."""
        given = {
            node: node.type.of(x[points]).data for node, x in zip(self.graph.inputs, self.inputs, strict=True)
        }
        found = replay(self.graph.nodes, given, keep=keep)
        return {node: x if node.decides else Value(node.type, x).floats() for node, x in found.items()}

    @cached_property
    def dice(self) -> Sequence[Node]:
        """Hashes, and what a comment allows: the truth takes them as they are drawn, as the judge's does."""
        if not self.inputs:
            return ()
        kernel = Kernel(self.graph, [], self.inputs, self.inputs[0].shape)
        noise = Noise.alone(LoneShader(kernel, ["value"] * len(self.graph.outputs), self.uniforms))
        return noise.dice.outputs if noise else ()

    @cached_property
    def _kept(self) -> dict[Node, np.ndarray]:
        return self.run(keep={*self.graph.outputs, *self.dice})

    @cached_property
    def drawn(self) -> np.ndarray:
        return _rows([self._kept[node] for node in self.graph.outputs], self.inputs)

    def truths_of(
        self, nodes: Sequence[Node], inputs: Sequence[np.ndarray], points: Any = slice(None)
    ) -> np.ndarray:
        """At inputs for some of the `points`. NaN where there is none, or it would take long to settle."""
        graph = Graph.of(self.graph.inputs, nodes)
        if dice := [node for node in self.dice if node in graph.nodes]:
            drawn = _rows([self._kept[node] for node in dice], self.inputs)
            graph, inputs = pinned(graph, dice), [*inputs, *np.nan_to_num(drawn)[:, points]]
        reference = Reference(graph, budget=BUDGET / 20)
        rough = [
            abs(centre) * quick(node.type).epsilon / 256
            for node, (centre, _) in zip(nodes, reference.screen(*inputs), strict=True)
        ]
        found = reference.truths(*inputs, tolerances=[np.nan_to_num(x, posinf=0) for x in rough])
        return _rows([np.where(each.settled, each.hi, np.nan) for each in found], inputs)

    @cached_property
    def truths(self) -> np.ndarray:
        return self.truths_of(self.graph.outputs, self.inputs)

    @cached_property
    def floors(self) -> np.ndarray:
        return np.broadcast_to(self.least(self.truths), self.truths.shape)

    def apart(self, values: np.ndarray) -> np.ndarray:
        """How many times what shows some values are from the truths, the short way round any that wrap."""
        periods = [period_of(node) for node in self.graph.outputs]
        lengths = [[float(p.constant) if p and p.operation == "constant" else np.nan] for p in periods]
        return abs(short_way(values - self.truths, np.array(lengths))) / self.floors

    @cached_property
    def excess(self) -> np.ndarray:
        """How many times too large each error is."""
        is_broken = ~np.isfinite(self.drawn) & np.isfinite(self.floors)
        return np.where(is_broken, FATAL, np.fmin(np.nan_to_num(self.apart(self.drawn)), LARGE))

    def has_gaps(self) -> bool:
        """Whether some NaN is sure to be the formula's own, and no truth that is just slow to settle."""
        points = np.flatnonzero((np.isnan(self.truths) & ~np.isfinite(self.drawn)).any(axis=0))[:16]
        found = (
            Reference(self.graph, budget=BUDGET / 20).truths(*(x[points] for x in self.inputs))
            if len(points)
            else []
        )
        return any((each.settled & np.isnan(each.hi)).any() for each in found)

    def is_kept_by(self, other: SampledGraph) -> bool:
        """Whether another graph is truly the same wherever this one has a value, and makes no new NaN."""
        if other.graph.names != self.graph.names:
            return False
        has_value = abs(self.truths) <= [[quick(node.type).largest] for node in self.graph.outputs]
        is_lost = ~np.isfinite(other.drawn) & (self.excess < 1) & np.isfinite(self.floors)
        return not is_lost.any() and bool((self.apart(other.truths) <= SAME)[has_value].all())


def _rows(arrays: Sequence[Any], inputs: Sequence[np.ndarray]) -> np.ndarray:
    """Each with a number for every point of the inputs, though it may be constant."""
    return np.array(np.broadcast_arrays(*arrays, *inputs[:1], np.zeros(1))[: len(arrays)], float)
