"""The truth of a shader's results at some points, whether those are a picture's or samples of ranges."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import repeat
from typing import Any

import numpy as np

from precision.graph.nodes import Graph, Node
from precision.graph.reference.around import comparisons_around
from precision.graph.reference.certified import BUDGET, Reference, Tolerances
from precision.graph.reference.results import Comparison
from precision.graph.wraps import period_of
from precision.numbers.value import Value

At = tuple[np.ndarray, ...]  # triangle, x and y, and then any further inputs of the graph

ROUGHLY = 2.0**-35  # of a value or of 1, whichever is larger: a four-thousandth of float32's step


class TrueResults(ABC):
    """Each method takes the shader's graph or a part of it, which may have further inputs after its own."""

    kinds: Sequence[str]  # of the results

    @abstractmethod
    def reference(self, graph: Graph, at: At, budget: float = BUDGET) -> Reference: ...

    @abstractmethod
    def columns(self, at: At) -> list[np.ndarray]:
        """What a `reference` takes."""

    @abstractmethod
    def moved(self, at: At, dx: float, dy: float) -> list[np.ndarray]:
        """The `columns` so many pixels away, and a hair more, which takes them off any tie."""

    @abstractmethod
    def blank(self, triangle: np.ndarray, *columns: np.ndarray) -> None:
        """Put NaN on the triangles where a varying has no value."""

    def periods(self, graph: Graph) -> list[Node | None]:
        """What each result wraps at. A colour never does: its 0 and its 1 are as far apart as can be."""
        pairs = zip(self.kinds, graph.outputs, strict=True)
        return [None if kind == "color" else period_of(output) for kind, output in pairs]

    def lengths(self, graph: Graph, at: At) -> list[np.ndarray | None]:
        """The true values of the `periods`."""
        reference = self.reference(graph, at)

        def true(period: Node) -> np.ndarray:
            if period.operation == "constant":
                return np.full(len(at[0]), float(period.constant))
            return reference.of(reference.graph.only(period)).pairs(*self.columns(at), group=at[0]).hi

        return [true(period) if period else None for period in self.periods(reference.graph)]

    def compare(
        self,
        graph: Graph,
        values: Sequence[Value],
        at: At,
        tolerances: Tolerances = None,
        budget: float = BUDGET,
    ) -> list[Comparison]:
        """Each result's values beside its truth, in ulps of its own type."""
        reference = self.reference(graph, at, budget)
        periods, columns = self.periods(reference.graph), self.columns(at)
        found = comparisons_around(reference, values, periods, *columns, group=at[0], tolerances=tolerances)
        self.blank(at[0], *(column for each in found for column in (each.truth, each.error, each.ulps)))
        return found

    def quickly(self, graph: Graph, at: At) -> list[np.ndarray]:
        """Each output's truth, `roughly`; NaN where that would be slow."""
        return self._screened(graph, at, at[0], self.columns(at))

    def beside(self, graph: Graph, at: At, dx: float = 0, dy: float = 0) -> list[np.ndarray]:
        """The same just off these points, moved by dx and dy."""
        return self._screened(graph, at, at[0], self.moved(at, dx, dy))

    def _screened(
        self, graph: Graph, at: At, triangle: np.ndarray, columns: list[np.ndarray], enough: Any = None
    ) -> list[np.ndarray]:
        """A truth is made better only where it is known neither `roughly` nor within `enough(centres)`."""
        centres, radii = zip(*self.reference(graph, at).screen(*columns, group=triangle), strict=True)
        allowed = list(map(np.fmax, map(roughly, centres), enough(centres) if enough else repeat(0)))
        if len(redo := np.flatnonzero(~np.all(np.less_equal(radii, allowed), axis=0))):
            again, allowed = [x[redo] for x in columns], [each[redo] for each in allowed]
            reference = self.reference(graph, at, budget=0)
            better = reference.truths(*again, group=triangle[redo], tolerances=allowed)
            for centre, truth in zip(centres, better, strict=True):
                centre[redo] = np.where(truth.settled, truth.hi, np.nan)
        self.blank(triangle, *centres)
        return list(centres)


def roughly(size: np.ndarray) -> np.ndarray:
    """The radius that leaves every printed digit of an error in float32 right."""
    return ROUGHLY * np.where(np.isfinite(size), np.fmax(abs(size), 1), 1)


def short_way(difference: np.ndarray, period: np.ndarray | None) -> np.ndarray:
    """A difference between two values that wrap around at `period`, unless that is None or NaN."""
    if period is None:
        return difference
    return np.where(
        np.isfinite(difference + period), difference - period * np.rint(difference / period), difference
    )
