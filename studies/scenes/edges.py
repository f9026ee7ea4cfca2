"""Straight edges stepped linearly on screen, and the search for the worst point of each.

Points are in view space: x to the right, y down and z ahead, in metres. `edges` has the shape (edges, 2, 3).
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.study.exact import tan
from precision.study.sweeps import length
from precision.study.tallies import fault_counts

NUMBERS = ("float32", "float64", "mp128")
NEAR = Fraction(1, 2**20)  # metres: too near to cut any of these scenes
STEPS, ROUNDS = 10, 4  # of the search. Steps of a power of two would round too kindly in the controls


@dataclass(frozen=True)
class Lens:
    """A frame and its projection. Arrays of Fractions stay exact, and arrays of floats stay floats."""

    width: int
    height: int
    field_deg: Any = 60  # horizontal
    shift_px: Any = 0  # of the principal point, downward
    orthographic: bool = False  # then everything is drawn as large as it would be at 1 m

    @cached_property
    def focal(self) -> Fraction:
        return Fraction(self.width, 2) / tan(Fraction(self.field_deg) / 2)

    @property
    def viewport(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def centre(self) -> tuple[Fraction, Fraction]:
        return Fraction(self.width, 2), Fraction(self.height, 2) + self.shift_px

    def scale(self, points: np.ndarray) -> np.ndarray:
        """Pixels per metre at each point."""
        return np.array([self.focal], points.dtype) / (1 if self.orthographic else points[..., 2:])

    def project(self, points: np.ndarray) -> np.ndarray:
        return np.array(self.centre, points.dtype) + points[..., :2] * self.scale(points)

    def rays(self, offsets: np.ndarray) -> np.ndarray:
        """The points at depth 1 that lie these (x, y) pixels from the principal point."""
        sideways = offsets / np.array([self.focal], offsets.dtype)
        return np.concatenate([sideways, np.ones_like(sideways[..., :1])], axis=-1)

    def case(self, triangles: np.ndarray, attributes: Mapping[str, Any]) -> pr.Case:
        """View-space triangles with their camera."""
        if self.orthographic:
            camera = pr.Camera.from_matrix(
                np.diag([2 * self.focal / size for size in self.viewport] + [0, 1])
            )
        else:
            camera = pr.Camera.from_pinhole(self.viewport, self.focal, self.centre, near=NEAR)
        return pr.case_from_arrays(triangles, attributes, self.viewport, camera=camera, y_axis="down")


def carriers(lens: Lens, edges: np.ndarray, **attributes: np.ndarray) -> pr.Case:
    """A triangle for each edge, with the edge as a median. An attribute has a value at each end.

    The two far corners share the end's depth and value. So `affine` along the median is linear stepping along
    the edge, and no sample has to lie on a border, where rounding would decide whether it is drawn.
    """
    start, end = edges[:, 0], edges[:, 1]
    dx, dy = ((lens.project(end) - lens.project(start)) / lens.scale(end) / 2).T
    side = np.stack([-dy, dx, 0 * dx], axis=1)
    triangles = np.stack([start, end + side, end - side], axis=1)
    return lens.case(triangles, {name: ends[:, [0, 1, 1]] for name, ends in attributes.items()})


class Edges:
    """Edges on which an attribute runs from 0 to 1, or between the given `values`."""

    def __init__(self, lens: Lens, edges: Any, values: Any = (0, 1)) -> None:
        edges = np.array(edges, object)
        if (edges[..., 2] <= 0).any():
            raise pr.InputError("with these parameters an edge reaches behind the eye")
        self.window = lens.project(edges).astype(float)
        if (self.window < 0).any() or (self.window > lens.viewport).any():
            raise pr.InputError(
                f"with these parameters an edge leaves the {lens.width} × {lens.height} frame"
            )
        self.case = carriers(lens, edges, t=np.broadcast_to(np.array(values, object), (len(edges), 2)))
        self.truth = pr.Truth(self.case)

    def sampler(self, number: str, method: str = "affine") -> Callable[[np.ndarray], pd.DataFrame]:
        """A function from fractions s of the drawn edges, a row of them for each, to their error table."""
        measurement = pr.Drawing(self.case, truth=self.truth, number=number, method=method, planes=())
        start, end = self.window[:, :1], self.window[:, 1:]

        def sample(s: np.ndarray) -> pd.DataFrame:
            points = start + s[..., None] * (end - start)
            return measurement.at(points[..., 0], points[..., 1], np.arange(len(start))[:, None])

        return sample

    def worst(self, numbers: Sequence[str], method: str = "affine", **labels: Any) -> pd.DataFrame:
        """A row for each number type and edge: the largest `error` found, where it is `at`, and the faults.

        One sample without a value makes the error NaN. A label has one value, or one for each edge.
        """
        drawn_px, frames = length(*(self.window[:, 1] - self.window[:, 0]).T), []
        for number in numbers:
            at, error, faults = _peak(self.sampler(number, method), len(drawn_px))
            found = {"at": at, "error": error, "length_px": drawn_px, "error_px": error * drawn_px}
            frames.append(pd.DataFrame({"number": number, **labels, **found, **faults}))
        return pd.concat(frames, ignore_index=True)


def _peak(
    sample: Callable[[np.ndarray], pd.DataFrame], count: int
) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """Zoom in on the largest error. That of linear stepping is concave, so the search cannot lose it."""
    at, step, worst = np.full((count, 1), 0.5), 1 / STEPS, np.zeros(count)
    faults: Any = 0
    for _ in range(ROUNDS):
        s = at + step * np.arange(1 - STEPS // 2, STEPS // 2)
        table = sample(s)
        errors = table["error"].abs().to_numpy().reshape(s.shape)
        faults += fault_counts(table).groupby(table["triangle"].to_numpy()).sum()
        at = np.take_along_axis(s, errors.argmax(axis=1, keepdims=True), axis=1)
        step, worst = step * 2 / STEPS, np.maximum(worst, errors.max(axis=1))
    return np.where(np.isnan(worst), np.nan, at[:, 0]), worst, faults


def closed_form(ratio: pd.Series) -> pd.Series:
    """(√k − 1)/(√k + 1), to draw beside what was measured."""
    return (np.sqrt(ratio) - 1) / (np.sqrt(ratio) + 1)
