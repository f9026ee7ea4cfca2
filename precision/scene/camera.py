"""Cameras: exact matrices from world space to clip space, with the same bits on every machine."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import mpmath
import numpy as np

from precision.errors import InputError
from precision.numbers.literal import fractions, nearest_float
from precision.scene.keys import among, checked, key
from precision.scene.matrices import (
    affine_matrix,
    invertible_matrix,
    product,
    rank,
    square_matrix,
    translation,
)
from precision.scene.schema import DepthRange, LookAtTable, Positive, Vector, YAxis
from precision.scene.values import checked_array

BITS = 100  # kept of each irrational number
_mp = mpmath.MPContext()
_mp.prec = 2 * BITS  # the spare bits make what is exact, such as tan 45°, come out exact


@dataclass(frozen=True, kw_only=True)
class LookAt(LookAtTable):
    """What a look-at camera was built from: the keys of `[camera]`, and three that its case gives."""

    aspect: Positive = key("Width over height.")
    depth_range: DepthRange = key("The range of clip z/w.")
    y_axis: YAxis = key("Where clip y points in the picture.")


@dataclass(frozen=True)
class Camera:
    """The transform from world space to clip space. Build one with `look_at` or a `from_` method."""

    rows: tuple[Vector, ...]
    look: LookAt | None = None
    view: tuple[Vector, ...] | None = None  # with these two, the pipeline forms their product `rows` itself
    projection: tuple[Vector, ...] | None = None

    @classmethod
    def from_matrix(cls, matrix: Any) -> "Camera":
        """The camera with these four rows, which act on column vectors."""
        array = square_matrix(matrix, "matrix")
        if rank(array[[0, 1, 3]]) < 3:  # depth may be constant, as a sky's is
            raise InputError("matrix: its x, y and w rows are singular, so it flattens the picture")
        return cls(_rows(array))

    @classmethod
    def from_view(cls, view: Any, projection: Any) -> "Camera":
        """The camera `projection` · `view`. The pipeline rounds each, and then multiplies them."""
        view, projection = affine_matrix(view, "view"), invertible_matrix(projection, "projection")
        return cls(_rows(product(projection, view)), view=_rows(view), projection=_rows(projection))

    @classmethod
    def from_pinhole(cls, viewport: Any, focal_px: Any, centre_px: Any, near: Any = "0.1") -> "Camera":
        """A camera at the origin that draws the point (x, y, z) at `centre_px` + `focal_px` · (x, y) / z.

        It has no far plane, and is for OpenGL's depth range with `y_axis="down"`.
        """
        (width, height), (x, y) = viewport, fractions(checked_array(centre_px, "centre_px"))
        focal, near = checked(Positive, focal_px, "focal_px"), checked(Positive, near, "near")
        across = (2 * focal / width, 0, 2 * x / width - 1, 0)
        down = (0, 2 * focal / height, 2 * y / height - 1, 0)
        return cls.from_matrix([across, down, (0, 0, 1, -2 * near), (0, 0, 1, 0)])

    @classmethod
    def look_at(
        cls,
        eye: Any,
        target: Any,
        up: Any = (0, 1, 0),
        fov_y_degrees: Any = 60,
        near: Any = "0.1",
        far: Any = math.inf,
        *,
        aspect: Any,
        depth_range: str = "minus-one-to-one",
        y_axis: str = "up",
        handedness: str = "right",
        reversed_depth: bool = False,
    ) -> "Camera":
        """A perspective camera at `eye` that faces `target`, and shows `up` upward under either `y_axis`.

        >>> Camera.look_at([0, 2, 0], [0, 0, -10], aspect="16/9").eye[1]
        Fraction(2, 1)
        """
        look = checked(LookAt, among(LookAt, locals()))
        if look.fov_y_degrees >= 180:
            raise InputError(
                f"fov_y_degrees: must be less than 180, not {nearest_float(look.fov_y_degrees):g}"
            )
        if not look.far > look.near:
            raise InputError(f"far: must be greater than near ({nearest_float(look.near):g}), or inf")
        return cls(_rows(product(_projection(look), _view(look))), look)

    @property
    def matrix(self) -> np.ndarray:
        """4 × 4 Fractions that act on column vectors."""
        return np.array(self.rows, dtype=object)

    @cached_property
    def eye(self) -> Vector | None:
        """The point at which clip x, y and w all vanish. An orthographic camera has none."""
        x, y, _, w = self.rows
        return _meet(x, y, w)

    @property
    def origin(self) -> Vector:
        """The point that camera-relative positions are measured from: the eye, if there is one.

        An orthographic camera has the origin of its view matrix, or else that of clip space.
        """
        x, y, z, _ = np.array(self.view or self.rows)
        return self.eye or _meet(x, y, z) or _meet(x, y, (*np.cross(x[:3], y[:3]), 0)) or (Fraction(0),) * 3

    @property
    def reversed_depth(self) -> bool | None:
        """Whether depth falls with distance. An orthographic matrix does not tell, and gives None."""
        if self.look:
            return self.look.reversed_depth
        # Along any ray z/w = slope + shift/w, where the shift is the eye's own z.
        shift = self.eye and self.matrix[2] @ (*self.eye, 1)
        return shift > 0 if shift else None

    def changed(self, **parameters: Any) -> "Camera":
        """This look-at camera with other values for some arguments of `look_at`, such as `near=1`."""
        if self.look is None:
            raise InputError(f"a camera given as a matrix has no {' or '.join(parameters)} to change")
        camera = Camera.look_at(**vars(self.look) | parameters)
        return camera.factored() if self.view else camera

    def factored(self) -> "Camera":
        """A look-at camera with its `view` and `projection` kept apart, as an engine has them."""
        if self.look is None:
            return self
        return replace(self, view=_rows(_view(self.look)), projection=_rows(_projection(self.look)))

    def moved(self, offset: Any) -> "Camera":
        """This camera, of any kind, carried along `offset` without turning."""
        step = np.array(checked(Vector, offset, "offset"))
        if self.look:
            return self.changed(eye=step + self.look.eye, target=step + self.look.target)
        return self.after(translation(-step))

    def after(self, matrix: np.ndarray) -> "Camera":
        """The camera that applies the affine `matrix` to the world first, and then this one."""
        if self.view and self.projection:
            return Camera.from_view(product(np.array(self.view), matrix), self.projection)
        return Camera(_rows(product(self.matrix, matrix)))

    def before(self, matrix: np.ndarray) -> "Camera":
        """The camera that applies this one first, and then `matrix` to clip space."""
        projection = self.projection and _rows(product(matrix, np.array(self.projection)))
        return Camera(_rows(product(matrix, self.matrix)), view=self.view, projection=projection)


def _rows(matrix: np.ndarray) -> tuple[Vector, ...]:
    return tuple(map(tuple, fractions(matrix)))


def _meet(*planes: Any) -> Vector | None:
    """The one point that lies on three planes, if there is one."""
    normals, offsets = np.array(planes)[:, :3], np.array(planes)[:, 3]
    across = np.cross(normals[[1, 2, 0]], normals[[2, 0, 1]])
    determinant = normals[0] @ across[0]
    return tuple(-(offsets @ across) / determinant) if determinant else None


def _view(look: LookAt) -> np.ndarray:
    """To the eye's own space: x to the right, y up, and z the distance ahead."""
    eye, target, up = np.array([look.eye, look.target, look.up])
    ahead = target - eye
    if not any(ahead):
        raise InputError("target: must differ from eye")
    right = np.cross(ahead, up)
    if not any(right):
        raise InputError("up: must not be zero or along the line from eye to target")
    axes = map(_unit, (right if look.handedness == "right" else -right, np.cross(right, ahead), ahead))
    # Exactly −axis·eye: moving the eye and the scene together then changes nothing in exact arithmetic.
    return np.array([*((*axis, -axis @ eye) for axis in axes), (0, 0, 0, 1)])


def _projection(look: LookAt) -> np.ndarray:
    zoom = _dyadic(_mp.cot(_mp.pi * _mpf(look.fov_y_degrees / 360)))
    # z = slope·w + shift, so that z/w is `at_near` on the near plane and `at_far` on the far one.
    lowest = -1 if look.depth_range == "minus-one-to-one" else 0
    at_near, at_far = (1, lowest) if look.reversed_depth else (lowest, 1)
    far, near = look.far, look.near
    slope = (at_far * far - at_near * near) / (far - near) if isinstance(far, Fraction) else Fraction(at_far)
    x, y = (zoom / look.aspect, 0, 0, 0), (0, zoom if look.y_axis == "up" else -zoom, 0, 0)
    return np.array([x, y, (0, 0, slope, (at_near - slope) * near), (0, 0, 1, 0)])


def _unit(a: np.ndarray) -> np.ndarray:
    length = _mp.sqrt(_mpf(a @ a))
    return np.array([_dyadic(_mpf(p) / length) for p in a])


def _mpf(number: Fraction) -> Any:
    return _mp.mpf(number.numerator) / number.denominator


def _dyadic(number: Any) -> Fraction:
    mantissa, exponent = _mp.frexp(number)
    return int(_mp.nint(_mp.ldexp(mantissa, BITS))) * Fraction(2) ** int(exponent - BITS)
