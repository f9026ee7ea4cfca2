"""Triangles with the pixels to measure them at, and summaries that count every failure."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.measure.config import Config
from precision.measure.measurement import Measurement
from precision.measure.truth import Truth
from precision.scene.case import Case
from precision.studies._exact import fitted_exponent

FAULTS = ["nonfinite", "missed", "extra", "double"]


def sweep(triangles: int, **levels: Sequence[Any]) -> pd.DataFrame:
    """A row for each combination of the levels and each `member` of the family."""
    names = [*levels, "member"]
    return pd.MultiIndex.from_product([*levels.values(), range(triangles)], names=names).to_frame(index=False)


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


def clip_space(x: np.ndarray, y: np.ndarray, w: np.ndarray, viewport: Sequence[int]) -> np.ndarray:
    """Clip positions of vertices at window (x, y) and depth w, in the middle of OpenGL's depth range."""
    return np.stack([(2 * x / viewport[0] - 1) * w, (1 - 2 * y / viewport[1]) * w, 0 * w, w], axis=-1)


@dataclass(frozen=True, eq=False)
class Family:
    """A case, a row of `labels` for each triangle, and its sample points, of shape (triangles, points)."""

    case: Case
    labels: pd.DataFrame
    x: np.ndarray
    y: np.ndarray

    @cached_property
    def truth(self) -> Truth:
        return Truth(self.case)

    def take(self, chosen: Any) -> "Family":
        rows = np.flatnonzero(chosen)
        return Family(self.case.take(rows), self.labels.iloc[rows], self.x[rows], self.y[rows])

    def sized_for(self, number: str, slow_triangles: int) -> "Family":
        """The whole family for a type that runs on arrays, and its first members for one that does not."""
        return self if pr.number(number).compiles else self.take(self.labels["member"] < slow_triangles)

    def measurement(self, **options: Any) -> Measurement:
        return Measurement(self.case, Config.of(**options), self.truth)

    def table(self, run: Measurement) -> pd.DataFrame:
        """The error table at every sample point."""
        return run.at(self.x, self.y, np.arange(len(self.case))[:, None])

    def errors(self, **options: Any) -> pd.DataFrame:
        """The error table, with each triangle's labels and whether it was `clipped`."""
        run = self.measurement(**options)
        table, pieces = self.table(run), run.raster.pieces
        labels = {name: column.to_numpy()[table["triangle"]] for name, column in self.labels.items()}
        clipped = table["triangle"].isin(pieces.source[pieces.is_cut.any(axis=1)])
        return table.astype({"number": str, "method": str}).assign(**labels, clipped=clipped)


def summary(table: pd.DataFrame, by: list[str], **measures: Any) -> pd.DataFrame:
    """For each group: its counts of samples and faults, and each measure's `worst_` and `median_` size."""
    columns = {name: abs(values) for name, values in measures.items()}
    columns |= {fault: table["status"] == fault for fault in FAULTS}
    groups = table[by].assign(samples=table["status"] != "outside", **columns).groupby(by, sort=False)
    counts, sizes = groups[["samples", *FAULTS]].sum(), groups[list(measures)]
    parts = counts, sizes.max().add_prefix("worst_"), sizes.median().add_prefix("median_")
    return pd.concat(parts, axis=1).reset_index()


def rows_of(table: pd.DataFrame, **values: Any) -> pd.DataFrame:
    """The rows in which each named column has the given value."""
    return table[np.all([table[name] == value for name, value in values.items()], axis=0)]


def ratio(top: float, bottom: float) -> float:
    """A quotient that is infinite or NaN, and no exception, where a type makes no error to divide by."""
    with np.errstate(all="ignore"):
        return float(np.divide(top, bottom))


def growth(table: pd.DataFrame, x: str, y: str) -> float:
    """The exponent of the power law that fits y against x, or NaN unless they are all positive and finite."""
    points = table[[x, y]].to_numpy(float)
    fits = table[x].nunique() > 1 and bool(((points > 0) & np.isfinite(points)).all())
    return fitted_exponent(*points.T.tolist()) if fits else np.nan


def picture(table: pd.DataFrame, value: str, **labels: Any) -> pd.DataFrame:
    """What a heat map needs of an error table, with `value` cut to four bits so that it stores small."""
    size = pr.number("e11m3").of(table[value].abs().to_numpy()).floats()
    pixels = table[["x", "y"]].astype(np.int16).assign(**labels, status=table["status"].astype(str))
    return pixels.assign(**{value: size})
