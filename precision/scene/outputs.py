"""The numbers that a draw gives each fragment: interpolated components, and a shader's results."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from fractions import Fraction
from typing import Literal, Self

import numpy as np

Qualifier = Literal["smooth", "noperspective", "flat", "depth"]
Sampling = Literal["centre", "centroid", "sample"]


@dataclass(frozen=True, eq=False)
class Output:
    """One scalar that is measured: `u`, or `uv.x` of a vector."""

    name: str
    _: KW_ONLY
    kind: str | None = None  # what it is for, among `KINDS`; if None, that is guessed
    tolerance: Fraction | None = None  # the least error that matters, in place of its kind's
    texture_size: int | None = None
    present: np.ndarray | None = None  # (triangles,) bool, where only some triangles have it

    @property
    def attribute(self) -> str:
        """The name of the vector that this is part of, or its own: `uv` for `uv.x`."""
        stem, _, axis = self.name.rpartition(".")
        return stem if stem and axis in tuple("xyzw") else self.name

    def on(self, triangle: np.ndarray) -> np.ndarray:
        """Whether each of some triangles has it."""
        return np.ones(len(triangle), bool) if self.present is None else self.present[triangle]

    def take(self, rows: np.ndarray) -> Self:
        return self if self.present is None else replace(self, present=self.present[rows])


@dataclass(frozen=True, eq=False)
class Component(Output):
    """An output that the rasterizer interpolates."""

    values: np.ndarray  # (triangles, 3); ignored for "depth", which comes from the positions
    qualifier: Qualifier = "smooth"
    sampling: Sampling = "centre"  # where in a multisampled pixel it is evaluated
    slack: np.ndarray | None = None  # like `values`: how far off each can be, where a file dropped digits
    storage: str | None = None  # its own number types, by name
    varying: str | None = None

    @property
    def given(self) -> np.ndarray:
        """(triangles,) bool: which triangles have this component."""
        return np.ones(len(self.values), bool) if self.present is None else self.present

    def take(self, rows: np.ndarray) -> Self:
        slack = None if self.slack is None else self.slack[rows]
        return replace(super().take(rows), values=self.values[rows], slack=slack)


@dataclass(frozen=True, eq=False)
class Result(Output):
    """An output that a shader computes: a value that it writes, or a coordinate that it looks up."""

    usual_kind: str = "value"  # the guess, where its name gives none
