"""A shader at some points, as it is drawn and in truth: at a case's fragments, or alone at samples."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from precision.graph.derived import cut_short
from precision.graph.nodes import Graph
from precision.graph.program import Program
from precision.graph.reference.certified import BUDGET, Reference, Tolerances
from precision.graph.reference.results import Comparison
from precision.measuring.fragments import Fragments
from precision.measuring.kernel import Kernel
from precision.measuring.tiles import NONFINITE, UNSETTLED, Judged, judged
from precision.numbers.literal import floats
from precision.numbers.value import Value
from precision.truth import At, Shaded, TrueResults

PICTURE = 1024  # pixels a side: where a lone shader needs a picture, its varyings' ranges fill such a one
BESIDE = 2.0**-30  # of the way from a sample to the middle of the ranges

_cut_short = lru_cache(8)(cut_short)  # every tile asks, and the same graph is quicker the second time


@dataclass(frozen=True)
class ShaderAt:
    """Its methods that take a graph run any part of its own."""

    graph: Graph
    fragments: Fragments
    run: Callable[..., list[np.ndarray]]  # a graph as it is drawn at some fragments, with any further inputs
    truth: TrueResults
    at: At  # the fragments as `truth` numbers them, and those further inputs

    def take(self, rows: np.ndarray) -> ShaderAt:
        return replace(self, fragments=self.fragments.take(rows), at=tuple(each[rows] for each in self.at))

    def given(self, graph: Graph, further: Sequence[np.ndarray]) -> ShaderAt:
        """With a graph that takes further inputs. A NaN among those must not spoil the truth, and is 0."""
        return replace(self, graph=graph, at=(*self.at, *(np.where(np.isfinite(x), x, 0) for x in further)))

    def drawn(self, graph: Graph | None = None) -> list[np.ndarray]:
        return self.run(graph or self.graph, self.fragments, *self.at[3:])

    def true(self, graph: Graph) -> list[np.ndarray]:
        """See `TrueResults.quickly`."""
        return self.truth.quickly(graph, self.at)

    def beside(self, graph: Graph, dx: float = 0, dy: float = 0) -> list[np.ndarray]:
        """See `TrueResults.beside`."""
        return self.truth.beside(graph, self.at, dx, dy)

    def compare(self, values: Sequence[Value], tolerances: Tolerances = None) -> list[Comparison]:
        return self.truth.compare(self.graph, values, self.at, tolerances)

    def periods(self) -> np.ndarray:
        """A row for each result: what it truly wraps at, or NaN."""
        never = np.full(len(self.fragments.x), np.nan)
        return np.array([never if each is None else each for each in self.truth.lengths(self.graph, self.at)])

    def slopes(self, *how: float) -> list[np.ndarray]:
        """As `Shaded.slopes`. With no picture they are NaN."""
        if isinstance(self.truth, Shaded):
            return self.truth.slopes(self.graph, self.at, *how)
        return [np.full(len(self.fragments.x), np.nan)] * len(self.graph.outputs)

    def judged(self, values: list[Value], found: list[Comparison], slopes: list[np.ndarray]) -> list[Judged]:
        """A loop that was not followed to its end leaves a NaN that is ours, so there nothing is settled."""
        results = [judged(self.fragments, *each) for each in zip(values, found, slopes, strict=True)]
        is_broken = np.any([each.status == NONFINITE for each in results], axis=0) & (self.fragments.hits > 0)
        if len(rows := np.flatnonzero(is_broken)) and (is_cut := _cut_short(self.graph)):
            broken = self.take(rows)
            rows = rows[np.fmax(*broken.drawn(is_cut), *broken.beside(is_cut)) == 1]
            for result, comparison in zip(results, found, strict=True):
                result.status[rows], comparison.settled[rows] = UNSETTLED, False
        return results

    def in_full(self, values: list[Value]) -> list[Judged]:
        """With the digits of a table."""
        return self.judged(values, self.compare(values), self.slopes())


@dataclass(frozen=True, eq=False)
class LoneShader(TrueResults):
    """A shader that has samples of its inputs, and no picture. A point's x is the number of its sample."""

    kernel: Kernel
    kinds: Sequence[str]
    uniforms: Collection[str] = ()  # the inputs that would be the same all over a picture
    budget: float = BUDGET  # the most that any of its references may have

    @property
    def varies(self) -> list[bool]:
        """For each of the kernel's arrays of samples, whether it is a varying's."""
        inputs = self.kernel.graph.inputs[len(self.kernel.constants) :]
        return [node.words["input"] not in self.uniforms for node in inputs]

    def everywhere(self) -> ShaderAt:
        sample = np.arange(math.prod(self.kernel.shape))
        fragments = Fragments.seen_once(0 * sample, sample, 0 * sample)
        return ShaderAt(self.kernel.graph, fragments, self._run, self, fragments.at)

    def _run(self, graph: Graph, fragments: Fragments, *further: np.ndarray) -> list[np.ndarray]:
        outputs = Program(graph, self.kernel.constants).floats(*self.columns(fragments.at), *further)
        return [np.broadcast_to(x, fragments.x.shape) for x in outputs]  # there may be only constants

    def reference(self, graph: Graph, at: At, budget: float = BUDGET) -> Reference:
        return Reference(graph, self.kernel.constants, budget=min(budget, self.budget))

    def columns(self, at: At) -> list[np.ndarray]:
        return [*(x[at[1]] for x in self.kernel.samples), *at[3:]]

    def moved(self, at: At, dx: float, dy: float) -> list[np.ndarray]:
        """The varyings' components run across and down by turns."""
        columns = []
        for n, (x, varies) in enumerate(zip(map(floats, self.kernel.samples), self.varies, strict=True)):
            step = (dy if n % 2 else dx) * np.ptp(x) / PICTURE if varies else 0
            columns.append((x + BESIDE * (x.mean() - x) + step)[at[1]])
        return [*columns, *at[3:]]

    def blank(self, triangle: np.ndarray, *columns: np.ndarray) -> None:
        """Every sample has a value."""
