"""A shader's graph run in one of three ways: as it is drawn, in float64, or in truth."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from precision.graph.derived import HUGE, compared, fetches, off_the_ends, without_poles
from precision.graph.nodes import Graph
from precision.graph.program import Program
from precision.graph.reference.certified import Reference
from precision.graph.reference.simplifying import simplified
from precision.numbers import names
from precision.numbers.enclosures.rough import ROUGHS
from precision.numbers.literal import floats
from precision.numbers.value import Value

FLOAT64 = names.number("float64")
MOST_REFINED = 2**29  # operations × samples of one batch that may go on from the screen: a few seconds
SLOW_BUDGET = 10**5  # of a `Reference`, for each batch: a tenth of a second

Way = Literal["drawn", "float64", "true"]


class ShaderRunner:
    """A true value is within `tolerance` × its size, or × 1 if that is more. It is rounded to float64.

    The screen runs the graph `simplified`, which may be at hand from another draw.
    """

    def __init__(
        self,
        graph: Graph,
        uniforms: Sequence[np.ndarray],
        way: Way,
        tolerance: float,
        simple: Graph | None = None,
    ) -> None:
        self._simple = simple
        self.graph, self.uniforms, self.way, self.tolerance = graph, uniforms, way, tolerance

    @cached_property
    def _plain(self) -> Program:
        return Program(self.graph, self.uniforms, None if self.way == "drawn" else FLOAT64)

    @cached_property
    def _screen(self) -> Program:
        return Program(self._simple or simplified(self.graph, {}), self.uniforms, ROUGHS)

    @cached_property
    def _reference(self) -> Reference:
        """A division by zero is infinite on a GPU, so it is huge in truth."""
        return Reference(without_poles(self.graph), self.uniforms, budget=SLOW_BUDGET)

    @cached_property
    def _off_the_ends(self) -> Reference:
        uniforms = [np.copysign(HUGE, floats(x)) if np.isinf(floats(x)) else x for x in self.uniforms]
        return Reference(off_the_ends(without_poles(self.graph)), uniforms, budget=0)

    @cached_property
    def _compared(self) -> Program:
        return Program(compared(self.graph), self.uniforms, FLOAT64)

    @cached_property
    def _fetches(self) -> Program:
        return Program(fetches(self.graph), self.uniforms, FLOAT64)

    def __call__(self, streams: Sequence[np.ndarray], size: int) -> tuple[np.ndarray, np.ndarray]:
        """(outputs, size) float64s, and the samples whose truth is not settled. Those have float64's."""
        if not streams and size > 1:
            values, unsettled = self([], 1)
            return np.broadcast_to(values, (len(values), size)), np.broadcast_to(unsettled, size)
        if self.way != "true":
            return self._plainly(streams), np.zeros(size, bool)
        values, radii = np.stack([(x.value, x.radius) for x in self._screen.data(streams, None)], axis=1)
        with np.errstate(invalid="ignore"):
            unsettled = ~(radii <= self._allowed(values)).all(axis=0)
        if len(rows := np.flatnonzero(unsettled)):
            values[:, rows], unsettled[rows] = self._refined([x[rows] for x in streams])
        return values, unsettled

    def _plainly(self, streams: Sequence[np.ndarray]) -> np.ndarray:
        return np.array([x.floats() if isinstance(x, Value) else x for x in self._plain(*streams)], float)

    def _allowed(self, values: np.ndarray) -> np.ndarray:
        return self.tolerance * np.where(np.isfinite(values), np.fmax(abs(values), 1), 1)

    def _refined(self, streams: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """What is left open is tried `off_the_ends`, and is settled if that agrees with float64."""
        plain = self._plainly(streams)
        values, unsettled = plain.copy(), ~self._passes_on_nan(streams, plain)
        rows = np.flatnonzero(unsettled)[: MOST_REFINED // len(self.graph.nodes)]
        if len(rows) and not any(np.isinf(floats(x)) for x in self.uniforms):  # which is no real number
            truths, settled = self._truths(self._reference, streams, plain, rows)
            values[:, rows], unsettled[rows] = np.where(settled, truths, plain[:, rows]), ~settled.all(axis=0)
        if len(rows := rows[unsettled[rows]]):
            truths, settled = self._truths(self._off_the_ends, streams, plain, rows)
            with np.errstate(invalid="ignore"):
                agrees = abs(truths - values[:, rows]) <= self._allowed(truths)
            unsettled[rows] = ~(settled & agrees).all(axis=0) | self._compares_nan(streams, rows)
        return values, unsettled

    def _compares_nan(self, streams: Sequence[np.ndarray], rows: np.ndarray) -> np.ndarray:
        """Where float64 does, as with ∞/∞ > 2. Its result is then a guess, whatever agrees with it."""
        return _nans(self._compared, streams, rows).any(axis=0)

    def _passes_on_nan(self, streams: Sequence[np.ndarray], plain: np.ndarray) -> np.ndarray:
        """Where a result has no value, and nor has a varying or a texel that an earlier stage gave."""
        passes = np.isnan(plain).any(axis=0)
        if len(rows := np.flatnonzero(passes)):
            in_index, in_texel = np.split(_nans(self._fetches, streams, rows), 2)
            in_inputs = np.isnan([floats(x[rows]) for x in streams]).any(axis=0)
            passes[rows] = in_inputs | (in_texel & ~in_index).any(axis=0)
        return passes

    def _truths(
        self, reference: Reference, streams: Sequence[np.ndarray], plain: np.ndarray, rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        found = reference.truths(*(x[rows] for x in streams), tolerances=list(self._allowed(plain[:, rows])))
        return np.array([each.hi for each in found]), np.array([each.settled for each in found])


def _nans(program: Program, streams: Sequence[np.ndarray], rows: np.ndarray) -> np.ndarray:
    """(outputs, rows): where it gives a NaN."""
    outputs = program.floats(*(x[rows] for x in streams)) if program.graph.outputs else []
    return np.isnan(outputs).reshape(-1, len(rows))
