"""Seeded triangles, with the pixels to measure them at."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.study import uniform
from precision.study.sweeps import dot, require_positive


def sweep(triangles: int, **levels: Sequence[Any]) -> pd.DataFrame:
    """A row for each combination of the levels and each `member` of the family."""
    require_positive(triangles=triangles)
    names = [*levels, "member"]
    return pd.MultiIndex.from_product([*levels.values(), range(triangles)], names=names).to_frame(index=False)


def draws(labels: pd.DataFrame, seed: int, count: int) -> np.ndarray:
    """`count` numbers in [0, 1) for each row of a sweep. A member has the same ones at every level."""
    return uniform(seed, labels["member"].max() + 1, count).T[labels["member"]]


def weights(s: np.ndarray, t: np.ndarray) -> np.ndarray:
    """Barycentric weights along a new last axis, spread evenly over a triangle if s and t are over [0, 1)."""
    low, high = np.minimum(s, t), np.maximum(s, t)
    return np.stack([low, high - low, 1 - high], axis=-1)


def mixed(shares: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean of three values along the last axis, weighted by shares that need not add up to 1."""
    p, s = np.moveaxis(shares * values, -1, 0), np.moveaxis(shares, -1, 0)
    return (p[0] + p[1] + p[2]) / (s[0] + s[1] + s[2])


def centre(coordinate: np.ndarray) -> np.ndarray:
    """The centre of the pixel that holds a window coordinate."""
    return np.floor(coordinate) + 0.5


def ahead(fov_y_degrees: Any, near: Any, **options: Any) -> pr.Camera:
    """A camera at the origin that looks along +z, with x to the right, y up and no far plane."""
    return pr.Camera.look_at(
        [0, 0, 0], [0, 0, 1], [0, 1, 0], fov_y_degrees, near, handedness="left", **options
    )


def project(camera: pr.Camera, x: np.ndarray, y: np.ndarray, z: np.ndarray, weight: Any = 1) -> np.ndarray:
    """Clip positions along a new last axis, in float64: for a family that is made in clip space."""
    return np.stack([dot(row, (x, y, z, weight)) for row in camera.matrix.astype(float)], axis=-1)


def clip_space(x: np.ndarray, y: np.ndarray, w: np.ndarray, viewport: Sequence[int]) -> np.ndarray:
    """Clip positions of vertices at window (x, y) and depth w, in the middle of OpenGL's depth range."""
    return np.stack([(2 * x / viewport[0] - 1) * w, (1 - 2 * y / viewport[1]) * w, 0 * w, w], axis=-1)


@dataclass(frozen=True, eq=False)
class Family:
    """A case, a row of `labels` for each triangle, and its sample points, of shape (triangles, points)."""

    case: pr.Case
    labels: pd.DataFrame
    x: np.ndarray
    y: np.ndarray

    @cached_property
    def truth(self) -> pr.Truth:
        return pr.Truth(self.case)

    def take(self, chosen: Any) -> "Family":
        rows = np.flatnonzero(chosen)
        return Family(self.case.take(rows), self.labels.iloc[rows], self.x[rows], self.y[rows])

    def sized_for(self, number: str, slow_triangles: int) -> "Family":
        """The whole family for a type that runs on arrays, and its first members for one that does not."""
        require_positive(slow_triangles=slow_triangles)
        return self if pr.number(number).compiles else self.take(self.labels["member"] < slow_triangles)

    def measurement(self, **options: Any) -> pr.Drawing:
        return pr.Drawing(self.case, truth=self.truth, **options)

    def table(self, run: pr.Drawing) -> pd.DataFrame:
        """The error table at every sample point."""
        return run.at(self.x, self.y, np.arange(len(self.case))[:, None])

    def errors(self, **options: Any) -> pd.DataFrame:
        """The error table, with each triangle's labels and whether it was `clipped`."""
        run = self.measurement(**options)
        table, corners = self.table(run), run.corners()
        labels = {name: column.to_numpy()[table["triangle"]] for name, column in self.labels.items()}
        clipped = table["triangle"].isin(corners["triangle"][corners["is_cut"]])
        return table.astype({"number": str, "method": str}).assign(**labels, clipped=clipped)
