"""A shader's graph run in one of three ways: as it is drawn, in float64, or in truth."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from precision.graph.derived import HUGE, compared, off_the_ends, risky_fetches, without_poles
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
ENDLESS = 2.0**64  # a result so large, from a huge input, agrees with an infinite one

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
        return Program(risky_fetches(self.graph), self.uniforms, FLOAT64)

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
        values = self._plainly(streams)
        is_given_nan, is_given_infinity = self._given_no_number(streams, values.shape[1])
        unsettled = ~(is_given_nan & np.isnan(values).any(axis=0))  # what has no value passes that on
        tried = np.flatnonzero(unsettled)[: MOST_REFINED // len(self.graph.nodes)]
        if len(rows := tried[~is_given_infinity[tried]]):
            truths, settled = self._truths(self._reference, streams, values, rows)
            values[:, rows], unsettled[rows] = (
                np.where(settled, truths, values[:, rows]),
                ~settled.all(axis=0),
            )
        if len(rows := tried[unsettled[tried]]):
            truths, settled = self._truths(self._off_the_ends, streams, values, rows)
            ours, theirs = (x.clip(-ENDLESS, ENDLESS) for x in (values[:, rows], truths))
            agrees = (settled & (abs(ours - theirs) <= self._allowed(theirs))).all(axis=0)
            # A comparison such as ∞/∞ > 2 is a guess, whatever agrees with it.
            is_guess = np.isnan(_outputs(self._compared, [x[rows] for x in streams], len(rows))).any(axis=0)
            unsettled[rows] = ~agrees | is_guess
        return values, unsettled

    def _given_no_number(self, streams: Sequence[np.ndarray], size: int) -> tuple[np.ndarray, np.ndarray]:
        """The samples that have a NaN among their inputs and texels, and those that have an infinity."""
        indices, texels = np.split(_outputs(self._fetches, streams, size), 2)
        is_nan, is_infinite = (
            (np.isnan(texels) & ~np.isnan(indices)).any(axis=0),
            np.isinf(texels).any(axis=0),
        )
        for x in map(floats, streams):
            is_nan |= np.isnan(x)
        return is_nan, is_infinite | any(np.isinf(floats(x)) for x in self.uniforms)

    def _truths(
        self, reference: Reference, streams: Sequence[np.ndarray], plain: np.ndarray, rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        found = reference.truths(*(x[rows] for x in streams), tolerances=list(self._allowed(plain[:, rows])))
        return np.array([each.hi for each in found]), np.array([each.settled for each in found])


def _outputs(program: Program, streams: Sequence[np.ndarray], size: int) -> np.ndarray:
    """(outputs, size), even if it has none."""
    return np.reshape(program.floats(*streams) if program.graph.outputs else [], (-1, size))
