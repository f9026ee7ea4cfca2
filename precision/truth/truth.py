"""The exact answer: what each attribute is where a triangle covers, and which triangle is seen."""

import weakref
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from precision.scene.case import Case
from precision.scene.outputs import Component
from precision.scene.values import is_finite
from precision.threads import MAX_TILES, threads
from precision.truth.enclosed import Enclosed
from precision.truth.enclosed_field import EnclosedField, enclosed_shares
from precision.truth.field import Field
from precision.truth.integers import integers
from precision.truth.outlines import Outlines
from precision.truth.parts import FieldInParts, Parts
from precision.truth.shaded import Shaded, ShadedField
from precision.truth.shares import top_and_bottom
from precision.truth.solve import Solve
from precision.truth.true_results import At
from precision.truth.visibility import Visibility

FEW = 2**10  # triangles; up to so many, ints are as quick as balls


class Truth(Outlines):
    """A case with no rounding. Points are exact arrays of window coordinates."""

    def __init__(self, case: Case) -> None:
        super().__init__(case)
        self.front = self.orientation * self.up == (1 if case.front_face == "counterclockwise" else -1)
        self._pixels = self._boxed_pixels() if case.shading else 0
        self._fields = Fields(case, self.front, self._pixels, self.whole) if self.is_small else None
        build = partial(_part, case, self.front, self._pixels, self.orientation)
        self._parts = Parts(build, keep=min(threads(), MAX_TILES) + 2, few=FEW)

    def _boxed_pixels(self) -> int:
        left, right, top, bottom = self.boxes
        return int(((right - left) * (bottom - top)).sum())

    @cached_property
    def visibility(self) -> Visibility:
        """Which triangle is seen where."""
        return Visibility(weakref.proxy(self))  # so that its buffers go when this does

    def field(self, index: int) -> Field:
        """The true value of one of the case's outputs."""
        if self._fields:
            return self._fields.field(index)
        return FieldInParts(self._parts, index, len(self.case))  # type: ignore[return-value]

    def shaded_at(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[Shaded, At]:
        """Those of at least these triangles, and the same points as it numbers them."""
        fields, row = (self._fields, triangle) if self._fields else self._parts.holding(triangle)
        return fields.shaded, (row, x, y)


class Fields:
    """Of all of a case's triangles: exact, given its `solve`, or else enclosed, given its `orientation`."""

    def __init__(
        self, case: Case, front: np.ndarray, pixels: int, solve: Solve | None = None, orientation: Any = None
    ) -> None:
        self.case, self._front, self._solve, self._orientation = case, front, solve, orientation
        self._pixels = pixels  # of the whole frame, about
        self._made: dict[int, Any] = {}
        self._shares: dict[bool, Any] = {}

    def field(self, index: int) -> Field:
        if index not in self._made:
            c, place = self.case.outputs[index], index - len(self.case.components)
            self._made[index] = (
                self._field(c) if isinstance(c, Component) else ShadedField(self.shaded, place)
            )
        return self._made[index]

    @cached_property
    def shaded(self) -> Shaded:
        reads = self.case.shading.reads if self.case.shading else ()
        read = {c.name: self.field(i) for i, c in enumerate(self.case.components) if c.name in reads}
        return Shaded(self.case, read, self._front, self._pixels)

    def _field(self, component: Component) -> Field:
        case, qualifier, values = self.case, component.qualifier, component.values
        if qualifier == "flat":
            values = values[:, [0 if case.provoking == "first" else 2] * 3]
        weights = case.point_weights() if qualifier == "smooth" else np.ones(values.shape)
        if self._solve:
            return _exact_field(self._solve, qualifier, values, weights)

        def exact(rows: np.ndarray) -> Field:
            solve = Solve(case.with_outputs(()).take(rows))
            return _exact_field(solve, qualifier, values[rows], weights[rows])

        if (corners := qualifier != "smooth") not in self._shares:
            self._shares[corners] = enclosed_shares(Enclosed(case), self._orientation, corners)
        unusual = None if (weights == 1).all() else weights
        return EnclosedField(self._shares[corners], qualifier, values, unusual, max(case.viewport), exact)


def _part(case: Case, front: np.ndarray, pixels: int, orientation: np.ndarray, rows: np.ndarray) -> Fields:
    part = case.with_outputs(replace(c, present=None) for c in case.outputs).take(rows)
    return Fields(part, front[rows], pixels, Solve(part) if len(rows) <= FEW else None, orientation[rows])


def _exact_field(solve: Solve, qualifier: str, values: np.ndarray, weights: np.ndarray) -> Field:
    defined = np.asarray(is_finite(values).all(axis=1))
    a, k = np.moveaxis(integers(np.stack([np.where(defined[:, None], values, 0), weights], axis=1)), 0, -1)
    top, bottom = map(solve.mixed, top_and_bottom(qualifier, a, k, solve.corners))
    return Field(top, bottom, defined)
