"""A case: the triangles to draw and the conventions to draw them by.

Numbers here are exact. An array is either float64, each element meaning its own binary value, or an
object array of ints, Fractions and floats. Only attribute values may be NaN or infinite.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import starmap
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.numbers.literal import floats, fractions
from precision.scene.camera import Camera
from precision.scene.matrices import IDENTITY, product, translation
from precision.scene.objects import DepthTest, Object
from precision.scene.outputs import Component, Output, Result
from precision.scene.schema import Conventions
from precision.scene.shading import Shading
from precision.scene.values import checked_array, is_finite


@dataclass(frozen=True, eq=False)
class Case(Conventions):
    """Triangles with their attributes, in clip space or, with a camera, in world space.

    The positions of an object that has a model matrix are in that object's own space.
    """

    positions: np.ndarray  # (triangles, 3, 4)
    weights: np.ndarray  # (triangles, 3): 1 for a point, 0 for a direction
    components: tuple[Component, ...]
    camera: Camera | None = None  # its `matrix`, 4 × 4 Fractions, takes world space to clip space
    notes: tuple[str, ...] = ()  # what the reader wants the user to know about the file
    position_slack: np.ndarray | None = None  # like `positions`; see `Component.slack`
    declared_reversed: bool = False  # that depth is reversed, where no camera tells; see `reversed_depth`
    objects: tuple[Object, ...] = ()
    owner: np.ndarray | None = None  # (triangles,) indices into `objects`, if there are any
    shading: Shading | None = None  # the fragment stage
    results: tuple[Result, ...] = ()  # what that gives

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def outputs(self) -> tuple[Output, ...]:
        """All that is measured, stage by stage. An index into these is also one into `components`."""
        return *self.components, *self.results

    def with_outputs(self, outputs: Iterable[Output]) -> Case:
        every = list(outputs)
        components = tuple(each for each in every if isinstance(each, Component))
        return replace(self, components=components, results=tuple(r for r in every if isinstance(r, Result)))

    @property
    def window_depth(self) -> int | None:
        """The index of the component that is window depth, if that is measured."""
        return next((i for i, c in enumerate(self.components) if c.qualifier == "depth"), None)

    @property
    def reversed_depth(self) -> bool:
        """Whether a nearer surface has the greater depth."""
        by_camera = self.camera.reversed_depth if self.camera else None
        return self.declared_reversed if by_camera is None else by_camera

    @property
    def depth_test(self) -> DepthTest:
        """The depth buffer's test, which by default lets the nearer surface win."""
        return (self.depth_buffer and self.depth_buffer.test) or (
            "greater" if self.reversed_depth else "less"
        )

    @property
    def clamps_depth(self) -> bool:
        return bool(self.depth_buffer and self.depth_buffer.clamp)

    @property
    def has_bias(self) -> bool:
        return any(each.bias.constant or each.bias.slope for each in self.objects)

    def require_camera(self) -> Camera:
        """The camera, for something that is given in world space."""
        if self.camera is None:
            raise InputError("is in world space, so the case needs a [camera]")
        return self.camera

    def per_triangle(self, field: str) -> np.ndarray:
        """(triangles,) the `name`, `bias`, `blend` or `cull` of each triangle's object."""
        values = np.array([getattr(each, field) for each in self.objects or [Object()]])
        return values[np.zeros(len(self), np.intp) if self.owner is None else self.owner]

    def models(self) -> np.ndarray | None:
        """(objects, 4, 4) exact model matrices, or None if all positions are in world or clip space."""
        if self.camera is None or all(each.model is None for each in self.objects):
            return None
        return np.stack([IDENTITY if each.model is None else each.model for each in self.objects])

    def as_an_engine(self) -> Case:
        """This case, with a look-at camera's view and projection kept apart if it has a model matrix."""
        return self if self.models() is None else replace(self, camera=self.camera and self.camera.factored())

    def world_positions(self) -> np.ndarray:
        """`positions` with each model matrix applied exactly."""
        if (models := self.models()) is None:
            return self.positions
        return fractions(self.positions) @ fractions(models)[self.owner].transpose(0, 2, 1)

    def point_weights(self) -> np.ndarray:
        """The weights to interpolate with. Three directions are defined up to scale, and count as points."""
        return np.where((self.weights == 0).all(axis=1, keepdims=True), 1, self.weights)

    def far_depth(self) -> int | None:
        """Clip z/w at the far plane: 1, or the low end of the range if depth is reversed.

        A perspective projection makes z = slope·w + shift, and the slope, which is the depth at infinity, is
        at or beyond the far plane's. None if the camera, or else the positions, fit no such projection.
        """
        lowest = -1 if self.depth_range == "minus-one-to-one" else 0
        if self.reversed_depth:
            return lowest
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
        if self.window_depth is not None:
            return self
        if any(c.name == "depth" for c in self.components):
            raise InputError("an attribute is already named 'depth'; rename it to measure window depth too")
        depth = Component("depth", np.zeros((len(self), 3)), "depth")
        return replace(self, components=(*self.components, depth))

    def without_shader(self) -> Case:
        return replace(self, shading=None, results=())

    def with_inputs(self, indices: Iterable[int]) -> list[int]:
        """These outputs' indices and those of the components that they are computed from, in order."""
        wanted = set(indices)
        if self.shading and max(wanted, default=0) >= len(self.components):
            wanted |= {i for i, c in enumerate(self.components) if c.name in self.shading.reads}
        return sorted(wanted)

    def take(self, indices: Any) -> Case:
        """The triangles at `indices`: an index, a list of them, a slice or a mask."""
        rows = np.atleast_1d(np.arange(len(self))[indices])

        outputs = (each.take(rows) for each in self.outputs)
        used, owner = ((), None) if self.owner is None else np.unique(self.owner[rows], return_inverse=True)
        return replace(
            self.with_outputs(each for each in outputs if each.present is None or each.present.any()),
            objects=tuple(self.objects[index] for index in used),
            owner=owner,
            positions=self.positions[rows],
            weights=self.weights[rows],
            position_slack=None if self.position_slack is None else self.position_slack[rows],
        )

    def finite_part(self) -> Case:
        """This case, with each output taken off the triangles that feed it a NaN or an infinity."""

        def part(index: int, output: Output) -> Output:
            inputs = [self.components[i] for i in self.with_inputs([index]) if i < len(self.components)]
            finite = np.all([is_finite(c.values).all(axis=1) for c in inputs], axis=0)
            return (
                output if finite.all() else replace(output, present=output.on(np.arange(len(self))) & finite)
            )

        return self.with_outputs(starmap(part, enumerate(self.outputs)))

    def camera_relative(self) -> Case:
        """The same picture, with the camera and the scene moved exactly so that the eye is at the origin."""
        if self.camera is None or (eye := self.camera.eye) is None:
            raise InputError("only a case with a perspective camera can be made relative to its eye")
        offset = [-e for e in eye]
        return replace(self.translated(offset), camera=self.camera.moved(offset))

    def translated(self, offset: Any) -> Case:
        """The scene moved exactly along `offset` in world space. The camera stays."""
        self.require_camera()
        step = translation(offset)
        objects = tuple(
            each if each.model is None else replace(each, model=product(step, each.model))
            for each in self.objects
        )
        positions, in_world = fractions(self.positions), self.without_model()
        positions[in_world, :, :3] += positions[in_world, :, 3:] * step[:3, 3]  # directions stay
        return replace(self, positions=checked_array(positions, "positions"), objects=objects)

    def remapped(self, matrix: Any) -> Case:
        """This case with a 4 × 4 `matrix` applied exactly to clip space."""
        matrix = np.array(matrix, object)
        if self.camera:
            return replace(self, camera=self.camera.before(matrix))
        return replace(self, positions=fractions(self.positions) @ matrix.T)

    def scaled(self, scale: Fraction) -> Case:
        """The same picture, with every clip position multiplied by `scale`."""
        if self.camera:
            return self.remapped(np.diag([scale] * 4))
        return replace(self, positions=fractions(self.positions) * scale)

    def without_model(self) -> np.ndarray:
        """(triangles,) bool: which have no model matrix."""
        if self.owner is None:
            return np.ones(len(self), bool)
        return np.array([each.model is None for each in self.objects], bool)[self.owner]
