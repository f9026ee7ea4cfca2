"""Runs of pixels: listing them, and cutting the lists into batches that fit in memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np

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


def covered_rows(
    truth: Outlines, top: np.ndarray, bottom: np.ndarray, offset: Any = (0, 0)
) -> Iterator[tuple[np.ndarray, ...]]:
    """Each triangle's rows from `top` to `bottom`: the triangle, y, and its true span's first and stop.

    A pixel is tested at `offset` from its centre.
    """
    for triangle, row in expanded(top, bottom, 2**16):
        x, y = np.full(len(row), 0.5 + offset[0]), row + (0.5 + offset[1])
        yield triangle, y, *np.clip(truth.spans(triangle, x, y), 0, truth.width)


def covered_pixels(truth: Outlines) -> int:
    """How many pixels the triangles truly cover, each counted on its own."""
    return sum(
        int(np.maximum(stop - first, 0).sum()) for _, _, first, stop in covered_rows(truth, *truth.rows())
    )
