"""The ways to cut a clipped polygon into triangles. No arithmetic here, only vertex numbers."""

from functools import cache

import numpy as np

Split = tuple[tuple[int, int, int], ...]


@cache
def triangulations(size: int, first: int = 0) -> tuple[Split, ...]:
    """Every triangulation of a convex polygon whose `size` vertices are numbered from `first`."""
    if size < 3:
        return ((),)
    last = first + size - 1
    return tuple(
        (*before, (first, apex, last), *after)
        for apex in range(first + 1, last)
        for before in triangulations(apex - first + 1, first)
        for after in triangulations(last - apex + 1, apex)
    )


def triangulate(size: int, split: str) -> Split:
    """The triangles of one polygon. The k of `fan<k>` and `nth<k>` wraps around."""
    if size == 3:
        return ((0, 1, 2),)
    k = int(split[3:]) if split[3:].isdigit() else 0
    if split.startswith("fan"):
        return tuple((k % size, (k + i) % size, (k + i + 1) % size) for i in range(1, size - 1))
    if split == "strip":
        zigzag = [(i + 1) // 2 if i % 2 else -(i // 2) % size for i in range(size)]
        return tuple((zigzag[i + i % 2], zigzag[i + 1 - i % 2], zigzag[i + 2]) for i in range(size - 2))
    return triangulations(size)[k % len(triangulations(size))]


def split_polygons(owner: np.ndarray, split: str) -> np.ndarray:
    """Vertex numbers, (pieces, 3), for polygons stored one after another with an `owner` for each vertex."""
    _, starts, sizes = np.unique(owner, return_index=True, return_counts=True)
    batches = [np.empty((0, 3), np.int64)]
    for size in np.unique(sizes[sizes >= 3]):
        batches.append((starts[sizes == size, None, None] + triangulate(int(size), split)).reshape(-1, 3))
    corners = np.concatenate(batches)
    return corners[np.argsort(owner[corners[:, 0]], kind="stable")]
