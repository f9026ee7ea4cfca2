"""Runs of pixels: listing them, and cutting the lists into batches that fit in memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from precision.pipeline.samples import sample_offsets
from precision.truth.outlines import Outlines


def counting(lengths: np.ndarray) -> np.ndarray:
    """0 … n − 1 for each length n, end to end."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def batches(lengths: np.ndarray, size: int) -> list[np.ndarray]:
    """The indices of the lengths above zero, in runs that add up to about `size`."""
    index = np.flatnonzero(lengths > 0)
    starts = np.cumsum(lengths[index]) - lengths[index]
    return np.split(index, np.flatnonzero(np.diff(starts // size)) + 1) if len(index) else []


def expanded(first: np.ndarray, stop: np.ndarray, size: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Every pair (i, n) with first[i] ≤ n < stop[i], about `size` at a time."""
    lengths = stop - first
    for batch in batches(lengths, size):
        i = np.repeat(batch, lengths[batch])
        yield i, first[i] + counting(lengths[batch])


def covered_columns(truth: Outlines, triangle: np.ndarray, y: np.ndarray, dx: float) -> np.ndarray:
    """The first and stop of each triangle's true span on the line at y, tested `dx` from pixel centres."""
    return np.clip(truth.spans(triangle, np.full(len(y), 0.5 + dx), y), 0, truth.width)


def covered_rows(
    truth: Outlines, top: np.ndarray, bottom: np.ndarray, offset: Any = (0, 0)
) -> Iterator[tuple[np.ndarray, ...]]:
    """Each triangle's rows from `top` to `bottom`: the triangle, y, and its true span's first and stop.

    A pixel is tested at `offset` from its centre.
    """
    for triangle, row in expanded(top, bottom, 2**16):
        y = row + (0.5 + offset[1])
        yield triangle, y, *covered_columns(truth, triangle, y, offset[0])


def covered_pixels(truth: Outlines) -> int:
    """How many pixels the triangles truly cover, each counted on its own."""
    return sum(
        int(np.maximum(stop - first, 0).sum()) for _, _, first, stop in covered_rows(truth, *truth.rows())
    )


def scatter(truth: Outlines, count: int, rng: np.random.Generator) -> np.ndarray:
    """Rows of triangle, x and y that are truly covered: `count` at random, and some on the outlines."""
    offsets = sample_offsets(truth.case.samples)
    rows = [batch for offset in offsets for batch in covered_rows(truth, *truth.rows(), offset)]
    triangle, y, first, stop = map(np.concatenate, zip(*rows, strict=True)) if rows else np.empty((4, 0))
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
