"""The exact answer: what each attribute is where a triangle covers, and which triangle is seen."""

import weakref
from functools import cached_property
from typing import Any

import numpy as np

from precision.measuring.field import Field
from precision.measuring.integers import integers
from precision.measuring.outlines import Outlines
from precision.measuring.shaded import Shaded, ShadedField
from precision.measuring.visibility import Visibility
from precision.scene.case import Case, Component
from precision.scene.values import is_finite


class Truth(Outlines):
    """A case with no rounding. Points are exact arrays of window coordinates."""

    def __init__(self, case: Case) -> None:
        super().__init__(case)
        self._fields: dict[int, Any] = {}

    @cached_property
    def visibility(self) -> Visibility:
        """Which triangle is seen where."""
        return Visibility(weakref.proxy(self))  # so that its buffers go when this does

    def field(self, index: int) -> Field:
        """The true value of one of the case's components."""
        if index not in self._fields:
            c = self.case.components[index]
            self._fields[index] = ShadedField(self.shaded, c) if c.qualifier == "shader" else self._solve(c)
        return self._fields[index]

    @cached_property
    def shaded(self) -> Shaded:
        """The true results of the case's shader."""
        reads = self.case.shading.reads if self.case.shading else ()
        fields = {c.name: self.field(i) for i, c in enumerate(self.case.components) if c.name in reads}
        front = 1 if self.case.front_face == "counterclockwise" else -1
        return Shaded(self.case, fields, self.orientation * self.up == front)

    def _solve(self, component: Component) -> Field:
        values, w = component.values, self.clip[..., 3]
        if component.qualifier == "flat":
            values = values[:, [0 if self.case.provoking == "first" else 2] * 3]
        defined = np.asarray(is_finite(values).all(axis=1))
        weights = self.case.point_weights() if component.qualifier == "smooth" else np.ones(values.shape)
        a, k = np.moveaxis(integers(np.stack([np.where(defined[:, None], values, 0), weights], axis=1)), 1, 0)
        if component.qualifier == "depth":
            a, k = self.near, self.near + self.far
        elif component.qualifier != "smooth":  # linear on screen, since Σ bᵢwᵢ = 1
            a, k = a * w, k * w
        return Field(self.mixed(a), self.mixed(k), defined)
