"""A case: the triangles to draw and the conventions to draw them by.

Numbers here are exact. An array is either float64, each element meaning its own binary value, or an
object array of ints, Fractions and floats. Only attribute values may be NaN or infinite.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

if TYPE_CHECKING:
    from precision.scene.camera import Camera

Qualifier = Literal["smooth", "noperspective", "flat", "depth"]


@dataclass(frozen=True, eq=False)
class Component:
    """One scalar that is interpolated: `u`, or `uv.x` of a vector."""

    name: str
    values: np.ndarray  # (triangles, 3); ignored for "depth", which comes from the positions
    qualifier: Qualifier = "smooth"
    texture_size: int | None = None
    present: np.ndarray | None = None  # (triangles,) bool, where only some triangles have it


@dataclass(frozen=True, eq=False)
class Case:
    """Triangles with their attributes, in clip space or, with a camera, in world space."""

    viewport: tuple[int, int]
    positions: np.ndarray  # (triangles, 3, 4)
    weights: np.ndarray  # (triangles, 3): 1 for a point, 0 for a direction
    components: tuple[Component, ...]
    camera: Camera | None = None  # its `matrix`, 4 × 4 Fractions, takes positions to clip space
    depth_range: Literal["minus-one-to-one", "zero-to-one"] = "minus-one-to-one"
    y_axis: Literal["up", "down"] = "up"
    provoking: Literal["first", "last"] = "last"
    notes: tuple[str, ...] = ()  # what the reader wants the user to know about the file

    def __len__(self) -> int:
        return len(self.positions)

    def with_depth(self) -> Case:
        """This case with window depth, from 0 to 1, as one more attribute."""
        depth = Component("depth", np.zeros((len(self), 3)), "depth")
        return replace(self, components=(*self.components, depth))
