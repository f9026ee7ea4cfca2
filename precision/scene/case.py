"""A case: the triangles to draw and the conventions to draw them by.

Numbers here are exact. An array is either float64, each element meaning its own binary value, or an
object array of ints, Fractions and floats. Only attribute values may be NaN or infinite.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

from precision.errors import InputError
from precision.numbers.literal import floats, fractions
from precision.scene.values import exact_array, is_finite

if TYPE_CHECKING:
    from precision.scene.camera import Camera

Qualifier = Literal["smooth", "noperspective", "flat", "depth"]
DepthRange = Literal["minus-one-to-one", "zero-to-one"]
YAxis = Literal["up", "down"]
Provoking = Literal["first", "last"]

QUALIFIERS = ("smooth", "noperspective", "flat")  # those that a user's attribute can have
DEPTH_RANGES, Y_AXES, PROVOKING = get_args(DepthRange), get_args(YAxis), get_args(Provoking)
APIS: dict[str, dict[str, Any]] = {
    "gl": {"depth_range": "minus-one-to-one", "y_axis": "up", "provoking": "last"},
    "d3d": {"depth_range": "zero-to-one", "y_axis": "up", "provoking": "first"},
    "vulkan": {"depth_range": "zero-to-one", "y_axis": "down", "provoking": "first"},
}


@dataclass(frozen=True, eq=False)
class Component:
    """One scalar that is interpolated: `u`, or `uv.x` of a vector."""

    name: str
    values: np.ndarray  # (triangles, 3); ignored for "depth", which comes from the positions
    qualifier: Qualifier = "smooth"
    texture_size: int | None = None
    present: np.ndarray | None = None  # (triangles,) bool, where only some triangles have it
    slack: np.ndarray | None = None  # like `values`: how far off each can be, where a file dropped digits

    @property
    def attribute(self) -> str:
        """The name of the attribute that this is, or is part of: `uv` for `uv.x`."""
        stem, _, axis = self.name.rpartition(".")
        return stem if stem and axis in tuple("xyzw") else self.name

    @property
    def given(self) -> np.ndarray:
        """(triangles,) bool: which triangles have this component."""
        return np.ones(len(self.values), bool) if self.present is None else self.present


@dataclass(frozen=True, eq=False)
class Case:
    """Triangles with their attributes, in clip space or, with a camera, in world space."""

    viewport: tuple[int, int]
    positions: np.ndarray  # (triangles, 3, 4)
    weights: np.ndarray  # (triangles, 3): 1 for a point, 0 for a direction
    components: tuple[Component, ...]
    camera: Camera | None = None  # its `matrix`, 4 × 4 Fractions, takes positions to clip space
    depth_range: DepthRange = "minus-one-to-one"
    y_axis: YAxis = "up"
    provoking: Provoking = "last"
    notes: tuple[str, ...] = ()  # what the reader wants the user to know about the file
    position_slack: np.ndarray | None = None  # like `positions`; see `Component.slack`

    def __len__(self) -> int:
        return len(self.positions)

    def point_weights(self) -> np.ndarray:
        """The weights to interpolate with. Three directions are defined up to scale, and count as points."""
        return np.where((self.weights == 0).all(axis=1, keepdims=True), 1, self.weights)

    def far_depth(self) -> int | None:
        """Clip z/w at the far plane: 1, or the low end of the range if depth is reversed.

        A perspective projection makes z = slope·w + shift, and the slope, which is the depth at infinity, is
        at or beyond the far plane's. None if the camera, or else the positions, fit no such projection.
        """
        lowest = -1 if self.depth_range == "minus-one-to-one" else 0
        with np.errstate(all="ignore"):
            if self.camera:
                z, w = floats(self.camera.matrix[2:, :3])
            else:  # differences between vertices, in which the shift cancels
                k, zw = floats(self.point_weights())[..., None], floats(self.positions[..., 2:])
                z, w = (zw * np.roll(k, 1, axis=1) - np.roll(zw, 1, axis=1) * k).reshape(-1, 2).T
            slope = (z * w).sum() / (w * w).sum()
        return 1 if slope > 0.99 else lowest if slope < lowest + 0.01 else None

    def with_depth(self) -> Case:
        """This case with window depth, from 0 to 1, as one more attribute."""
        if any(c.qualifier == "depth" for c in self.components):
            return self
        if any(c.name == "depth" for c in self.components):
            raise InputError("an attribute is already named 'depth'; rename it to measure window depth too")
        depth = Component("depth", np.zeros((len(self), 3)), "depth")
        return replace(self, components=(*self.components, depth))

    def take(self, indices: Any) -> Case:
        """The triangles at `indices`: an index, a list of them, a slice or a mask."""
        rows = np.atleast_1d(np.arange(len(self))[indices])

        def pick(array: np.ndarray | None) -> Any:
            return None if array is None else array[rows]

        components = (
            replace(c, values=c.values[rows], present=pick(c.present), slack=pick(c.slack))
            for c in self.components
        )
        return replace(
            self,
            positions=self.positions[rows],
            weights=self.weights[rows],
            components=tuple(c for c in components if c.present is None or c.present.any()),
            position_slack=pick(self.position_slack),
        )

    def finite_part(self) -> Case:
        """This case, with each component taken off the triangles that give it a NaN or an infinity."""

        def part(c: Component) -> Component:
            finite = is_finite(c.values).all(axis=1)
            return c if finite.all() else replace(c, present=c.given & finite)

        return replace(self, components=tuple(map(part, self.components)))

    def camera_relative(self) -> Case:
        """The same picture, with the camera and the scene moved exactly so that the eye is at the origin."""
        if self.camera is None or (eye := self.camera.eye) is None:
            raise InputError("only a case with a perspective camera can be made relative to its eye")
        positions = fractions(self.positions)
        positions[..., :3] -= positions[..., 3:] * np.array(eye, dtype=object)  # directions stay
        camera = self.camera.moved([-e for e in eye])
        return replace(self, positions=exact_array(positions, "positions"), camera=camera)
