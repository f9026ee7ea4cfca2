"""Which points to measure, a tile at a time, and which piece drew each."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from precision.graph.compiling.schedule import expect
from precision.measuring.culling import Reach
from precision.measuring.fragments import Fragments, Points
from precision.numbers import literal
from precision.pipeline.project import rows_run_up
from precision.pipeline.raster import Raster
from precision.pipeline.samples import sample_offsets
from precision.truth import Truth, counting, covered_rows, expanded

STEPS = 1000  # about, to judge one value
WIDE = 32  # pixels; on a shorter row, testing them all is quicker than finding out which could be drawn


class Scanner:
    """Lists every pixel that a triangle truly covers or that the raster might draw for it."""

    def __init__(self, truth: Truth, raster: Raster) -> None:
        self.truth, self.raster = truth, raster
        self.offsets = sample_offsets(truth.case.samples, rows_run_up(raster.frame, raster.settings))
        self.boxes = raster.boxes()
        culled = ~truth.drawable & (truth.culled_winding != 0)
        self.boxes[:, culled[raster.pieces.source]] = -1
        self.piece_count = np.bincount(raster.pieces.source, minlength=len(truth.case))
        self.first_piece = np.cumsum(self.piece_count) - self.piece_count
        self.lost = np.bincount(raster.lost, minlength=len(truth.case)) > 0

    def _extents(self) -> tuple[np.ndarray, ...]:
        """The left, right, top and bottom pixel bounds of each triangle. Only the rows count the truth in."""
        size = np.repeat(self.truth.case.viewport, 2)[:, None]
        half = 0.5 + abs(self.offsets).max()
        edges = np.where([[1], [0], [1], [0]], np.ceil(self.boxes - half), np.floor(self.boxes + half))
        edges = np.clip(edges, 0, size).astype(np.int64)
        visible = (edges[0] < edges[1]) & (edges[2] < edges[3])
        first, stop = self.truth.rows()
        left, right = np.full(len(first), self.truth.width), np.zeros(len(first), np.int64)
        top, bottom = np.where(first < stop, first, self.truth.height), np.where(first < stop, stop, 0)
        extents = left, right, top, bottom
        for extent, edge, widen in zip(extents, edges, (np.minimum, np.maximum) * 2, strict=True):
            widen.at(extent, self.raster.pieces.source[visible], edge[visible])
        return extents

    @cached_property
    def _reach(self) -> Reach:
        return Reach(self.raster)

    def _drawable(self, triangle: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The first and stop of the columns in which some piece of each triangle might draw on its row."""
        counts = self.piece_count[triangle]
        line = np.repeat(np.arange(len(y)), counts)
        piece = self.first_piece[triangle][line] + counting(counts)
        ends = np.repeat([[self.truth.width], [0]], len(y), axis=1)
        for dx, dy in self.offsets:
            columns = self._reach.columns(piece, y[line] + dy, dx)
            first, stop = np.clip(columns, 0, self.truth.width).astype(np.int64)
            drawn = first < stop
            np.minimum.at(ends[0], line[drawn], first[drawn])
            np.maximum.at(ends[1], line[drawn], stop[drawn])
        return ends

    def frame(self, size: int, whole_boxes: bool = True) -> Iterator[Points]:
        """Tiles of about `size` pixels, in order of triangle, row and column.

        Without `whole_boxes`, pixels that this raster is sure not to draw may be left out unless covered.
        """
        left, right, top, bottom = self._extents()
        pixels = (np.maximum(right - left, 0) * np.maximum(bottom - top, 0)).sum() / 2
        expect(pixels * len(self.truth.case.outputs) * STEPS)
        for rows in zip(*(covered_rows(self.truth, top, bottom, at) for at in self.offsets), strict=True):
            triangle, y = rows[0][0], rows[0][1] - self.offsets[0, 1]
            first, stop = np.stack([row[2:] for row in rows], axis=1)  # of each sample
            start, end = left[triangle], right[triangle]
            if not whole_boxes and (wide := end - start > WIDE).any():
                from_x, to_x = self._drawable(triangle[wide], y[wide])
                start[wide], end[wide] = np.maximum(start[wide], from_x), np.minimum(end[wide], to_x)
            start = np.minimum(start, np.where(first < stop, first, self.truth.width).min(axis=0))
            end = np.maximum(end, np.where(first < stop, stop, 0).max(axis=0))
            for line, x in expanded(start, end, size):
                covered = [(a[line] <= x) & (x < b[line]) for a, b in zip(first, stop, strict=True)]
                yield Points(triangle[line], x + 0.5, y[line], _by_sample(covered))

    def pixels(self, x: np.ndarray, y: np.ndarray, size: int) -> Iterator[Points]:
        """As `frame`, for the given pixels only."""
        _, _, top, bottom = self._extents()
        y, x = np.unique(np.stack([y, x]), axis=1)
        for triangle, pixel in expanded(np.searchsorted(y, top), np.searchsorted(y, bottom), size):
            yield self.centred(triangle, x[pixel] + 0.5, y[pixel] + 0.5)

    def centred(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> Points:
        """The pixels that have these centres, with all their samples."""
        covered = [self.truth.covers(triangle, x + dx, y + dy) for dx, dy in self.offsets]
        return Points(triangle, x, y, _by_sample(covered))

    def points(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> Points:
        return Points(triangle, x, y, self.truth.covers(triangle, x, y))

    def fragments(self, points: Points) -> Fragments:
        """Run the coverage test of every piece on its triangle's points. Only `seen` hides any."""
        triangle, x, y, covered = points
        if covered.ndim == 1:
            return Fragments.of([*points, *(v[0] for v in self._tested(triangle, x[None], y[None])), covered])
        dx, dy = self.offsets.T[..., None]
        samples = Points(np.broadcast_to(triangle, covered.shape), x + dx, y + dy, covered)
        tested = self._tested(triangle, samples.x, samples.y)
        return Fragments.of_samples(x, y, Fragments.of([*samples, *tested, covered]))

    def _tested(self, triangle: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> tuple[np.ndarray, ...]:
        """`hits`, `piece` and `broken`. Like the positions, they have a row for each sample."""
        hits, drawn_by = np.zeros(xs.shape, np.int8), np.full(xs.shape, -1)
        columns, lines = literal.floats(xs), literal.floats(ys)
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


def _by_sample(covered: list[np.ndarray]) -> np.ndarray:
    return covered[0] if len(covered) == 1 else np.array(covered)
