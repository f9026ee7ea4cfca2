"""The exact answer: which points a triangle covers.

Σ bᵢ (xᵢ, yᵢ, wᵢ) = (X, Y, 1) is solved in integers, with no clipping, no split and no divide by w, and
with none of the pipeline's code. Each bᵢ comes out as a plane A·x + B·y + C over the window.
"""

from functools import cached_property
from typing import Any

import numpy as np

from precision.measuring.integers import integers, ratios
from precision.numbers import literal
from precision.scene.case import Case

BEYOND = 2**20  # pixels; farther than any viewport reaches


class Outlines:
    """The solve for every triangle of a case. Points are exact arrays of window coordinates."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.width, self.height = width, height = case.viewport
        clip = integers(case.positions)  # scaling a triangle changes nothing
        if (models := case.models()) is not None:
            clip = clip @ integers(models)[case.owner].transpose(0, 2, 1)
        if case.camera is not None:
            clip = clip @ integers(case.camera.matrix[None])[0].T
        self.clip, self.up = clip, 1 if case.y_axis == "up" else -1

        x, y, z, w = np.moveaxis(clip, -1, 0)
        j, k = [1, 2, 0], [2, 0, 1]
        per_x, per_y, constant = (p[:, j] * q[:, k] - q[:, j] * p[:, k] for p, q in ((y, w), (w, x), (x, y)))
        self.orientation = np.sign((constant * w).sum(axis=1))  # 0 if the triangle is seen edge-on
        # X = 2x/W − 1 and Y = ±(1 − 2y/H), multiplied through by W·H.
        planes = (
            2 * height * per_x,
            -2 * self.up * width * per_y,
            width * height * (constant - per_x + self.up * per_y),
        )
        self.shares = np.stack(planes, axis=-1) * self.orientation[:, None, None]  # (triangles, 3, 3)
        self.near, self.far = z if case.depth_range == "zero-to-one" else w + z, w - z
        self.culled_winding = _culled_winding(case)
        self.drawable = (self.orientation != 0) & (self.orientation * self.up != self.culled_winding)

    def mixed(self, values: np.ndarray) -> np.ndarray:
        """The plane of Σ bᵢ·valuesᵢ."""
        return (self.shares * values[:, :, None]).sum(axis=1)

    @cached_property
    def _bounds(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The five planes that are not negative inside, the coefficient that leads each, and their ratios."""
        # A depth limit with every vertex inside it cuts nothing. Zero stands in, and is quicker to work with.
        limits = [np.where((d > 0).all(axis=1, keepdims=True), 0, d) for d in (self.near, self.far)]
        planes = np.concatenate([self.shares, *(self.mixed(d)[:, None] for d in limits)], axis=1)
        planes[~self.drawable] = 0
        # A level plane holds everywhere or nowhere: move it beyond the top or the bottom of the frame.
        level = (planes[..., 0] == 0) & (planes[..., 1] == 0)
        holds = (planes[..., 2] >= 0) & self.drawable[:, None]
        planes[level] = np.where(holds[level, None], [0, 1, BEYOND], [0, 1, -BEYOND])
        lead = np.where(planes[..., 0] != 0, planes[..., 0], planes[..., 1])
        return planes, lead, ratios(planes, lead[..., None])

    def spans(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The covered points (x + n, y) are those with first ≤ n < stop."""
        planes, lead, slopes = self._bounds
        a, b, c = np.moveaxis(slopes[triangle], -1, 0)
        with np.errstate(all="ignore"):
            ax, by = a * literal.floats(x)[:, None], b * literal.floats(y)[:, None]
            zero = -(ax + by + c)  # how far along the plane's leading axis it changes sign
            doubt = 2.0**-50 * (abs(ax) + abs(by) + abs(c)) + 2.0**-1000
            turn, latest = (np.ceil(np.clip(zero + side, -BEYOND, BEYOND)) for side in (-doubt, doubt))
        i, edge = np.nonzero(turn != latest)
        at = triangle[i], edge
        turn[i, edge] = literal.elementwise(_turn, *planes[at].T, lead[at], x[i], y[i])
        # Rounding up on both sides is the top-left rule: a point on a plane is inside if that grows.
        turn = np.where(a != 0, turn, np.where(turn > 0, BEYOND, -BEYOND)).astype(np.int64)
        grows = self._grows[triangle]
        return np.where(grows, turn, -BEYOND).max(axis=1), np.where(grows, BEYOND, turn).min(axis=1)

    @cached_property
    def _grows(self) -> np.ndarray:
        return self._bounds[1] > 0

    def covers(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        first, stop = self.spans(triangle, x, y)
        return (first <= 0) & (stop > 0)

    def rows(self) -> tuple[np.ndarray, np.ndarray]:
        """For each triangle, rows first ≤ y < stop that hold all of its pixels."""
        return self._extent(-self.up * self.clip[..., 1], self.height)

    @cached_property
    def boxes(self) -> tuple[np.ndarray, ...]:
        """For each triangle, the left, right, top and bottom of whole pixels that hold all of it."""
        return *self._extent(self.clip[..., 0], self.width), *self.rows()

    def _extent(self, v: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
        w = self.clip[..., 3]
        in_front = (w > 0).all(axis=1)
        window = np.clip(ratios((w + v) * size, np.where(w > 0, 2 * w, 1)), 0, size)
        first = np.where(in_front, np.floor(window.min(axis=1)), 0).astype(np.int64)
        stop = np.where(in_front, np.ceil(window.max(axis=1)), size).astype(np.int64)
        return first, np.where(self._out_of_sight, first, stop)

    @cached_property
    def _out_of_sight(self) -> np.ndarray:
        x, y, _, w = np.moveaxis(self.clip, -1, 0)
        outside = [self.near < 0, self.far < 0, x > w, x < -w, y > w, y < -w]
        return np.any(np.all(outside, axis=2), axis=0) | ~self.drawable

    def why_empty(self, triangles: np.ndarray) -> list[str]:
        """For triangles that cover no pixel: "degenerate", "edge-on", "culled" or "hidden"."""
        edge_on = self.orientation[triangles] == 0
        clip, degenerate = self.clip[triangles[edge_on]], edge_on.copy()
        minors = [_determinants(np.delete(clip, column, axis=2)) != 0 for column in range(4)]
        degenerate[edge_on] = ~np.any(minors, axis=0)
        tests = [degenerate, edge_on, ~self.drawable[triangles]]
        return np.select(tests, ["degenerate", "edge-on", "culled"], "hidden").tolist()


def _culled_winding(case: Case) -> np.ndarray:
    """The winding in the picture that drops each triangle: 1 counterclockwise, −1 clockwise, or 0."""
    cull, front = case.per_triangle("cull"), 1 if case.front_face == "counterclockwise" else -1
    return np.select([cull == "front", cull == "back"], [front, -front], 0)


def _determinants(m: np.ndarray) -> np.ndarray:
    j, k = [1, 2, 0], [2, 0, 1]
    return (m[:, 0] * (m[:, 1, j] * m[:, 2, k] - m[:, 1, k] * m[:, 2, j])).sum(axis=1)


def _turn(a: int, b: int, c: int, lead: int, x: Any, y: Any) -> int:
    """⌈−(a·x + b·y + c) / lead⌉, exactly."""
    (x_top, x_bottom), (y_top, y_bottom) = x.as_integer_ratio(), y.as_integer_ratio()
    top = a * x_top * y_bottom + (b * y_top + c * y_bottom) * x_bottom
    return max(-BEYOND, min(BEYOND, -(top // (lead * x_bottom * y_bottom))))
