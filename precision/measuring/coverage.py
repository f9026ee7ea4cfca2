"""Which pixels each triangle covers, in truth or as a raster draws it, and listing those."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from precision.measuring.fragments import Fragments, Points
from precision.measuring.reach import Reach
from precision.numbers.literal import floats
from precision.pipeline.raster import Raster
from precision.truth import Truth, counting, covered_columns, expanded

ROWS = 2**16  # at a time
WIDE = 32  # pixels; on a shorter row, testing them all is quicker than finding out which could be drawn
FAR = 2**16  # pixels. An empty range runs from here to 0, so that it widens no other

Range = tuple[np.ndarray, np.ndarray]  # first ≤ n < stop


class Coverage(ABC):
    """Of some triangles, with a pixel's samples at `offsets` from its centre."""

    offsets: np.ndarray

    @abstractmethod
    def rows(self) -> Range:
        """For each triangle, those that may hold its pixels."""

    @abstractmethod
    def columns(self, triangle: np.ndarray, y: np.ndarray) -> Range:
        """(samples, rows): those in which each triangle may cover its row, whose centres are at y."""

    @abstractmethod
    def _tested(self, samples: Points) -> Sequence[np.ndarray]:
        """`hits`, `piece` and `broken`. Like the points, they have a row for each sample."""

    def fragments(self, points: Points) -> Fragments:
        triangle, x, y, covered = points
        if covered.ndim == 1:
            tested = self._tested(Points(*(column[None] for column in points)))
            return Fragments.of([*points, *(column[0] for column in tested), covered])
        dx, dy = self.offsets.T[..., None]
        samples = Points(np.broadcast_to(triangle, covered.shape), x + dx, y + dy, covered)
        return Fragments.of_samples(x, y, Fragments.of([*samples, *self._tested(samples), covered]))


def rows_of(coverages: Sequence[Coverage]) -> Range:
    """For each triangle, those in which any of them may hold its pixels."""
    tops, bottoms = zip(*(each.rows() for each in coverages), strict=True)
    return np.min(tops, axis=0), np.max(bottoms, axis=0)


def scan(coverages: Sequence[Coverage], box: Sequence[int], size: int) -> Iterator[Points]:
    """The pixels that any of them may cover, about `size` at a time, in order of triangle, row and column.

    The box is a left, top, right and bottom. A point is `covered` if it is in the first one's `columns`.
    """
    left, top, right, bottom = box
    tops, bottoms = rows_of(coverages)
    for triangle, row in expanded(tops.clip(top), bottoms.clip(max=bottom), ROWS):
        y = row + 0.5
        firsts, stops = zip(*(_or_empty(*each.columns(triangle, y)) for each in coverages), strict=True)
        start, end = np.vstack(firsts).min(axis=0).clip(left), np.vstack(stops).max(axis=0).clip(max=right)
        for line, x in expanded(start, end, size):
            covered = [(a[line] <= x) & (x < b[line]) for a, b in zip(firsts[0], stops[0], strict=True)]
            yield Points(triangle[line], x + 0.5, y[line], by_sample(covered))


def _or_empty(first: np.ndarray, stop: np.ndarray) -> Range:
    return np.where(first < stop, first, FAR), np.where(first < stop, stop, 0)


def by_sample(covered: list[np.ndarray]) -> np.ndarray:
    return covered[0] if len(covered) == 1 else np.array(covered)


class TrueCoverage(Coverage):
    """Exact, with each sample tested a `hair` across and down from its place.

    A triangle is its own piece, unless a `split` of the same triangles tells which piece has each sample.
    """

    def __init__(
        self,
        truth: Truth,
        offsets: np.ndarray,
        hair: tuple[float, float] = (0, 0),
        split: "DrawnCoverage | None" = None,
    ) -> None:
        self.truth, self.offsets, self.hair, self.split = truth, offsets, hair, split

    def rows(self) -> Range:
        return _or_empty(*self.truth.rows())

    def columns(self, triangle: np.ndarray, y: np.ndarray) -> Range:
        spans = [covered_columns(self.truth, triangle, y + dy, dx) for dx, dy in self.offsets + self.hair]
        first, stop = np.stack(spans, axis=1)
        return first, stop

    def _tested(self, samples: Points) -> Sequence[np.ndarray]:
        covered, piece = samples.covered, samples.triangle
        if split := self.split:  # a sample that no piece draws goes to its triangle's first
            piece = split.first_piece[piece]
            if (split.piece_count[samples.triangle[0]] > 1).any():
                piece = np.maximum(piece, split._tested(samples)[1])
        return covered.astype(np.int8), np.where(covered, piece, -1), np.zeros_like(covered)


class DrawnCoverage(Coverage):
    """By a raster's own test. `culled` tells for each of its triangles whether it is left out."""

    def __init__(self, raster: Raster, offsets: np.ndarray, culled: np.ndarray) -> None:
        self.raster, self.offsets, self.boxes = raster, offsets, raster.boxes()
        self.boxes[:, culled[raster.pieces.source]] = -1
        self.piece_count = np.bincount(raster.pieces.source, minlength=len(culled))
        self.first_piece = np.cumsum(self.piece_count) - self.piece_count
        self.lost = np.bincount(raster.lost, minlength=len(culled)) > 0

    @cached_property
    def extents(self) -> np.ndarray:
        """The left, right, top and bottom pixel bounds of each triangle's pieces."""
        size = np.repeat([self.raster.frame.width, self.raster.frame.height], 2)[:, None]
        half = 0.5 + abs(self.offsets).max()
        edges = np.where([[1], [0], [1], [0]], np.ceil(self.boxes - half), np.floor(self.boxes + half))
        edges = np.clip(edges, 0, size).astype(np.int64)
        visible = (edges[0] < edges[1]) & (edges[2] < edges[3])
        extents = np.tile([[FAR], [0]], (2, len(self.lost)))
        for extent, edge, widen in zip(extents, edges, (np.minimum, np.maximum) * 2, strict=True):
            widen.at(extent, self.raster.pieces.source[visible], edge[visible])
        return extents

    @cached_property
    def _reach(self) -> Reach:
        return Reach(self.raster)

    def rows(self) -> Range:
        return self.extents[2], self.extents[3]

    def columns(self, triangle: np.ndarray, y: np.ndarray) -> Range:
        start, end = self.extents[0][triangle], self.extents[1][triangle]
        if (wide := end - start > WIDE).any():
            from_x, to_x = self._drawable(triangle[wide], y[wide])
            start[wide], end[wide] = np.maximum(start[wide], from_x), np.minimum(end[wide], to_x)
        shape = len(self.offsets), len(y)
        return np.broadcast_to(start, shape), np.broadcast_to(end, shape)

    def _drawable(self, triangle: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The first and stop of the columns in which some piece of each triangle might draw on its row."""
        counts = self.piece_count[triangle]
        line = np.repeat(np.arange(len(y)), counts)
        piece = self.first_piece[triangle][line] + counting(counts)
        ends = np.repeat([[FAR], [0]], len(y), axis=1)
        for dx, dy in self.offsets:
            columns = self._reach.columns(piece, y[line] + dy, dx)
            first, stop = np.clip(columns, 0, self.raster.frame.width).astype(np.int64)
            drawn = first < stop
            np.minimum.at(ends[0], line[drawn], first[drawn])
            np.maximum.at(ends[1], line[drawn], stop[drawn])
        return ends

    def _tested(self, samples: Points) -> Sequence[np.ndarray]:
        triangle, xs, ys = samples.triangle[0], samples.x, samples.y
        hits, drawn_by = np.zeros(xs.shape, np.int8), np.full(xs.shape, -1)
        columns, lines = floats(xs), floats(ys)
        # The tiles of a large frame mostly hold one triangle, whose numbers need not be copied to each pixel.
        triangle = triangle[:1] if (triangle == triangle[:1]).all() else triangle
        broken = np.broadcast_to(self.lost[triangle], xs.shape).copy()
        first, count = self.first_piece[triangle], self.piece_count[triangle]
        for nth in range(count.max(initial=0)):
            rows: Any = slice(None) if count.min() > nth else np.flatnonzero(count > nth)
            pieces = first[rows] + nth
            left, right, top, bottom = self.boxes.take(pieces, axis=1)
            for n, (x, y) in enumerate(zip(xs, ys, strict=True)):
                at_x, at_y = columns[n][rows], lines[n][rows]
                boxed = np.flatnonzero((left <= at_x) & (at_x <= right) & (top <= at_y) & (at_y <= bottom))
                tested = boxed if isinstance(rows, slice) else rows[boxed]
                piece = pieces[boxed] if len(pieces) > 1 else np.full(len(boxed), pieces[0])
                at = slice(None) if len(tested) == len(x) else tested
                inside, finite = self.raster.covers(piece, x[at], y[at])
                drawn = tested[inside]
                hits[n][drawn] += 1
                drawn_by[n][drawn] = piece[inside]
                broken[n][tested[~finite]] = True
        return hits, drawn_by, broken
