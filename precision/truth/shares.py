"""The truth's set-up, for any kind of number: Python ints, or enclosures of them.

Σ bᵢ (xᵢ, yᵢ, wᵢ) = (X, Y, 1) is solved with no clipping, no split and no divide by w, and with none of the
pipeline's code. Each *share* bᵢ comes out as a plane A·x + B·y + C over the window.
"""

from collections.abc import Sequence
from functools import reduce
from operator import add, mul
from typing import Any, NamedTuple

import numpy as np

from precision.scene.case import Case
from precision.truth.integers import integers

Numbers = Sequence[Any] | np.ndarray


class Corner(NamedTuple):
    """A vertex in clip space, with its distances inside the two depth limits."""

    x: Any
    y: Any
    w: Any
    near: Any
    far: Any

    @classmethod
    def of(cls, clip: Numbers, zero_to_one: bool) -> "Corner":
        x, y, z, w = clip
        return cls(x, y, w, z if zero_to_one else w + z, w - z)


class Viewport(NamedTuple):
    width: Any
    height: Any
    up: Any  # 1 if clip y grows towards the top, and −1 if not

    @classmethod
    def of(cls, case: Case) -> "Viewport":
        return cls(*case.viewport, 1 if case.y_axis == "up" else -1)


def matrices(case: Case) -> tuple[np.ndarray, np.ndarray] | None:
    """Matrices of ints that take positions to clip space, to scale, and which one each triangle has."""
    if case.camera is None:
        return None
    camera = integers(case.camera.matrix[None])
    if (models := case.models()) is None or case.owner is None:
        return camera, np.zeros(len(case), np.intp)
    return camera @ integers(models), case.owner


def dot(p: Numbers, q: Numbers) -> Any:
    return reduce(add, map(mul, p, q))


def cross(p: Numbers, q: Numbers) -> list[Any]:
    return [p[j] * q[k] - p[k] * q[j] for j, k in ((1, 2), (2, 0), (0, 1))]


def volume(p: Numbers, q: Numbers, r: Numbers) -> Any:
    return dot(p, cross(q, r))


def transformed(matrix: Numbers, position: Numbers) -> list[Any]:
    return [dot(row, position) for row in matrix]


def determinant(corners: Sequence[Corner]) -> Any:
    """Positive if the corners run counterclockwise in clip space, and 0 if they are seen edge-on."""
    return volume(*(corner[:3] for corner in corners))


def shares(corners: Sequence[Corner], window: Viewport) -> list[Numbers]:
    """Each corner's share, times the determinant and the window's area."""
    width, height, up = window
    planes: list[Numbers] = []
    for j, k in (1, 2), (2, 0), (0, 1):
        per_x, per_y, constant = cross(corners[j][:3], corners[k][:3])
        # X = 2x/W − 1 and Y = ±(1 − 2y/H), multiplied through by W·H.
        at_origin = width * height * (constant - per_x + up * per_y)
        planes.append((2 * height * per_x, -2 * up * width * per_y, at_origin))
    return planes


def mixed(planes: Numbers, values: Numbers) -> list[Any]:
    """The plane of Σ bᵢ·valuesᵢ."""
    return [dot(coefficients, values) for coefficients in zip(*planes, strict=True)]


def from_first(triple: Numbers) -> tuple[Any, Any, Any]:
    """The first of three, and the steps from it to the others.

    Done to the corners and the values alike, this changes no `mixed` plane. But a small triangle's shares
    then cancel far less, which is what an enclosure needs.
    """
    return triple[0], triple[1] - triple[0], triple[2] - triple[0]


def top_and_bottom(
    qualifier: str, a: Numbers, k: Numbers, corners: Sequence[Corner]
) -> tuple[Numbers, Numbers]:
    """What to mix above and below the bar, for an attribute's values `a` and weights `k`."""
    if qualifier == "smooth":
        return a, k
    if qualifier == "depth":
        return [c.near for c in corners], [c.near + c.far for c in corners]
    w = [corner.w for corner in corners]  # linear on screen, since Σ bᵢwᵢ = 1
    return [*map(mul, a, w)], [*map(mul, k, w)]


def depth_plane(planes: Numbers, near: Numbers, far: Numbers) -> list[Any]:
    """A, B, C and D, where window depth is (A·x + B·y + C) / D."""
    return [*mixed(planes, near), dot([plane[2] for plane in planes], [*map(add, near, far)])]
