"""A few pixels and triangles that stand for a frame, so that a search can afford many trials."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from precision.measuring.fragments import covered_rows
from precision.measuring.judge import NONFINITE, Tile
from precision.measuring.truth import Truth
from precision.scene.case import Case

MAX_TRIANGLES = 128
HOT = 16  # spots kept for each component and kind of fault


class Sample(NamedTuple):
    triangles: np.ndarray
    pixels: np.ndarray  # (n, 2)


class HotSpots:
    """Remembers where passing tiles are worst: by slide, with new NaNs first, and by a constant's ulps."""

    def __init__(self, case: Case) -> None:
        self._watched = [c.given for c in case.finite_part().components]
        self._best: dict[tuple[int, int], np.ndarray] = {}  # rows of score, triangle, x, y

    def watch(self, tiles: Iterable[Tile]) -> Iterator[Tile]:
        for tile in tiles:
            for index, (_, columns, status) in enumerate(tile.components):
                slide = columns["slide_px"]
                scores = (
                    np.where(status == NONFINITE, np.inf, slide),
                    np.where(np.isnan(slide), columns["ulps"], 0),
                )
                for kind, score in enumerate(scores):
                    top = _largest(np.where(self._watched[index][tile.fragments.triangle], score, 0))
                    rows = np.stack([score[top], *(column[top] for column in tile.fragments[:3])], axis=1)
                    rows = np.concatenate([self._best.get((index, kind), rows[:0]), rows])
                    self._best[index, kind] = rows[_largest(rows[:, 0])]
            yield tile

    def spots(self) -> np.ndarray:
        """Rows of triangle, x and y."""
        return np.concatenate(list(self._best.values()))[:, 1:].astype(np.int64)


def _largest(score: np.ndarray) -> np.ndarray:
    """The indices of the `HOT` largest scores above zero. Ties go to the first, on every machine."""
    index = np.flatnonzero(score > 0)
    if len(index) > HOT:
        index = index[score[index] >= np.partition(score[index], -HOT)[-HOT]]
    return index[np.argsort(-score[index], kind="stable")[:HOT]]


def scatter(truth: Truth, count: int, rng: np.random.Generator) -> np.ndarray:
    """Rows of triangle, x and y that are truly covered: `count` at random, and some on the outlines."""
    rows = list(covered_rows(truth, *truth.rows()))
    triangle, y, first, stop = (
        (np.concatenate(c) for c in zip(*rows, strict=True)) if rows else np.empty((4, 0))
    )
    full = first < stop
    if not full.any():
        return np.empty((0, 3), np.int64)
    triangle, y, first, stop = triangle[full], y[full].astype(np.int64), first[full], stop[full]
    ends = np.cumsum(stop - first)
    nth = rng.integers(ends[-1], size=count)
    line = np.searchsorted(ends, nth, side="right")
    # A slide tends to peak at an edge or in a corner, where uniform samples seldom fall.
    rim = np.concatenate([rng.integers(len(y), size=count // 64), [y.argmin(), y.argmax()]])
    x = np.concatenate([stop[line] - (ends[line] - nth), first[rim], stop[rim] - 1])
    line = np.concatenate([line, rim, rim])
    return np.stack([triangle[line], x, y[line]], axis=1)


def sample_of(truth: Truth, hot: np.ndarray, count: int, rng: np.random.Generator) -> Sample:
    """The hot spots and about `count` pixels more. Of a large mesh, only the triangles that come up first."""
    spots = np.concatenate([hot, scatter(truth, count, rng)])
    triangles = np.arange(len(truth.case))
    if len(triangles) > MAX_TRIANGLES and len(spots):
        triangles = np.sort(list(dict.fromkeys(spots[:, 0]))[:MAX_TRIANGLES])
        spots = np.concatenate([hot, scatter(Truth(truth.case.take(triangles)), count, rng)])
    return Sample(triangles, np.unique(spots[:, 1:], axis=0))
