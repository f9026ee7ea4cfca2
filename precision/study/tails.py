"""Errors boiled down to what adds up across shards and stays small: histograms, and the worst few."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

STATUSES = ["ok", "outside", "extra", "missed", "double", "nonfinite"]  # a triangle has its samples' last


def _decimals(digits: Iterable[int]) -> np.ndarray:
    return np.unique([0, *(float(f"{d}e{power}") for d in digits for power in range(-324, 309)), np.nan])


TWO_DIGITS = _decimals(range(10, 100))
TEN_A_DECADE = _decimals([10, 13, 16, 20, 25, 32, 40, 50, 63, 80])


def _steps(errors: Any, levels: np.ndarray) -> np.ndarray:
    # Sizes sort as their bits do, which are quicker to compare. Any NaN comes last.
    bits = [abs(np.asarray(sizes, np.float64)).view(np.int64) for sizes in (levels, errors)]
    return np.minimum(np.searchsorted(bits[0], bits[1]), len(levels) - 1)


def rounded_up(errors: Any, levels: np.ndarray) -> np.ndarray:
    """The first level that is not below each error. Zero, infinity and NaN stay as they are."""
    return levels[_steps(errors, levels)]


def histogram_of(errors: Any, groups: pd.Series | None = None) -> pd.DataFrame:
    """How many errors lie in each step, which ends at `up_to`; in each of some `groups`, numbered from 0."""
    first = 0 if groups is None else groups.to_numpy() * len(TEN_A_DECADE)
    counts = np.bincount(first + _steps(errors, TEN_A_DECADE))
    group, step = np.divmod(used := np.flatnonzero(counts), len(TEN_A_DECADE))
    named = {} if groups is None else {groups.name: group}
    return pd.DataFrame({"up_to": TEN_A_DECADE[step], "count": counts[used], **named})


def share_above(histogram: pd.DataFrame, level: float) -> float:
    """The share of errors above `level`, which is the end of a step. NaN counts as above."""
    return histogram["count"][~(histogram["up_to"] <= level)].sum() / histogram["count"].sum()


def quantile(histogram: pd.DataFrame, percent: int) -> float:
    """The end of the first step at which `percent` of the errors have been counted. NaN comes last."""
    steps = histogram.sort_values("up_to")
    counted = steps["count"].cumsum()
    return steps["up_to"][100 * counted >= percent * counted.max()].iloc[0]


def by_triangle(samples: pd.DataFrame, count: int, texture_size: int) -> pd.DataFrame:
    """Each triangle's worst slide with its pixel, its worst error and its worst status."""
    status = samples["status"].cat.set_categories(STATUSES).array.codes.reshape(count, -1)
    slide, error = (abs(samples[c].to_numpy().reshape(count, -1)) for c in ("slide_px", "error"))
    broken = np.nonzero(status == STATUSES.index("nonfinite"))
    slide[broken] = error[broken] = np.inf
    at = np.arange(count) * slide.shape[1] + np.fmax(slide, -1).argmax(axis=1)
    worst = {column: samples[column].to_numpy()[at].astype(np.int64) for column in ("triangle", "x", "y")}
    return pd.DataFrame(worst).assign(
        slide_px=slide.ravel()[at],
        error_texels=reduce(np.fmax, error.T) * texture_size,
        status=pd.Categorical.from_codes(reduce(np.maximum, status.T), STATUSES),
    )


def highest(triangles: pd.DataFrame, top: int, by: list[str]) -> pd.DataFrame:
    """In each group, the `top` worst finite slides, and the first `top` that are not finite."""
    ranked = triangles.dropna().sort_values("slide_px", ascending=False, kind="stable")
    return ranked.groupby([*by, np.isinf(ranked["slide_px"]).to_numpy()]).head(top)
