"""The truth's set-up in Python ints, which decide everything and take tens of microseconds a triangle."""

from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from precision.numbers import literal
from precision.scene.case import Case
from precision.truth import shares
from precision.truth.integers import integers, ratios
from precision.truth.shares import Corner, Numbers, Viewport

BEYOND = 2**16  # pixels; farther than any viewport reaches


class Solve:
    """Every triangle of a case, each to a scale of its own. `Outlines` says what the methods give."""

    def __init__(self, case: Case) -> None:
        self.width, self.height, self.up = window = Viewport.of(case)
        clip = integers(case.positions).T  # scaling a triangle changes nothing
        if found := shares.matrices(case):
            matrices, owner = found
            clip = np.array(shares.transformed(matrices[owner].transpose(1, 2, 0), clip))
        whole = Corner.of(clip, case.depth_range == "zero-to-one")
        self.corners = [Corner(*(column[i] for column in whole)) for i in range(3)]
        self.clip, self.near, self.far = clip.T, whole.near.T, whole.far.T
        self._limits = () if case.clamps_depth else (self.near, self.far)  # those that clip
        self.orientation = np.sign(shares.determinant(self.corners))
        self.shares = (np.array(shares.shares(self.corners, window)) * self.orientation).transpose(2, 0, 1)
        self.drawable = (self.orientation != 0) & (self.orientation * self.up != culled_winding(case))

    def mixed(self, values: Numbers) -> np.ndarray:
        """The plane of Σ bᵢ·valuesᵢ, given an array of values for each corner."""
        return np.stack(shares.mixed(self.shares.transpose(1, 2, 0), values), axis=1)

    @cached_property
    def depth_planes(self) -> np.ndarray:
        """Each triangle's A, B, C and D > 0, where window depth is (A·x + B·y + C) / D."""
        *top, bottom = shares.depth_plane(self.shares.transpose(1, 2, 0), self.near.T, self.far.T)
        return np.stack([*top, np.where(bottom == 0, 1, bottom)], axis=1)

    @cached_property
    def _bounds(self) -> tuple[np.ndarray, ...]:
        """The planes that are not negative inside, as (3, planes, triangles).

        Then the coefficient that leads each, the ratios to it, and whether it is positive.
        """
        # A depth limit with every vertex inside it cuts nothing. Zero stands in, and is quicker to work with.
        limits = [np.where(cuts, d.T, 0) for d in self._limits if (cuts := (d < 0).any(axis=1)).any()]
        planes = np.concatenate([self.shares, *(self.mixed(d)[:, None] for d in limits)], axis=1)
        planes[~self.drawable] = 0
        # A level plane holds everywhere or nowhere: move it beyond the top or the bottom of the frame.
        level = (planes[..., 0] == 0) & (planes[..., 1] == 0)
        holds = (planes[..., 2] >= 0) & self.drawable[:, None]
        planes[level] = np.where(holds[level, None], [0, 1, BEYOND], [0, 1, -BEYOND])
        planes = np.ascontiguousarray(planes.T)
        lead = np.where(sloped := planes[0] != 0, planes[0], planes[1])
        return planes, lead, np.array([sloped, *ratios(planes[1:], lead)]), lead > 0

    def spans(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        planes, lead, slopes, grows = self._bounds
        (a, b, c), grows = slopes.take(triangle, axis=-1), grows.take(triangle, axis=-1)
        with np.errstate(all="ignore"):
            ax, by = a * literal.floats(x), b * literal.floats(y)
            zero = -(ax + by + c)  # how far along the plane's leading axis it changes sign
            doubt = 2.0**-50 * (abs(ax) + abs(by) + abs(c)) + 2.0**-1000
            turn, latest = (np.ceil(np.clip(zero + side, -BEYOND, BEYOND)) for side in (-doubt, doubt))
        edge, i = np.nonzero(turn != latest)
        at = edge, triangle[i]
        turn[edge, i] = literal.elementwise(_turn, *planes[:, *at], lead[at], x[i], y[i])
        # Rounding up on both sides is the top-left rule: a point on a plane is inside if that grows.
        turn = np.where(a != 0, turn, np.where(turn > 0, BEYOND, -BEYOND))
        first, stop = np.where(grows, turn, -BEYOND).max(axis=0), np.where(grows, BEYOND, turn).min(axis=0)
        return first.astype(np.int64), stop.astype(np.int64)

    def inside_by(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        _, _, slopes, grows = self._bounds
        a, b, c = slopes.take(triangle, axis=-1)
        with np.errstate(all="ignore"):
            distances = (a * x + b * y + c) / np.hypot(a, b)
        return np.fmin.reduce(np.where(grows.take(triangle, axis=-1), distances, -distances))

    @cached_property
    def columns(self) -> tuple[np.ndarray, np.ndarray]:
        return self._extent(self.clip[..., 0], self.width)

    @cached_property
    def rows(self) -> tuple[np.ndarray, np.ndarray]:
        return self._extent(-self.up * self.clip[..., 1], self.height)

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
        outside = [*(d < 0 for d in self._limits), x > w, x < -w, y > w, y < -w]
        return np.any(np.all(outside, axis=2), axis=0) | ~self.drawable


def culled_winding(case: Case) -> np.ndarray:
    """The winding in the picture that drops each triangle: 1 counterclockwise, −1 clockwise, or 0."""
    cull, front = case.per_triangle("cull"), 1 if case.front_face == "counterclockwise" else -1
    return np.select([cull == "front", cull == "back"], [front, -front], 0)


def degenerate(clip: np.ndarray) -> np.ndarray:
    """Whether each triangle's vertices lie on a line."""
    return ~np.any([shares.volume(*columns) != 0 for columns in combinations(clip.T, 3)], axis=0)


def _turn(a: int, b: int, c: int, lead: int, x: Any, y: Any) -> int:
    """⌈−(a·x + b·y + c) / lead⌉, exactly."""
    (x_top, x_bottom), (y_top, y_bottom) = x.as_integer_ratio(), y.as_integer_ratio()
    top = a * x_top * y_bottom + (b * y_top + c * y_bottom) * x_bottom
    return max(-BEYOND, min(BEYOND, -(top // (lead * x_bottom * y_bottom))))
