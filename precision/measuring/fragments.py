"""Which points to judge, a tile at a time, and which piece drew each."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from precision.measuring.culling import Reach
from precision.measuring.spans import counting, covered_rows, expanded
from precision.measuring.truth import Truth
from precision.numbers import literal
from precision.pipeline.raster import Raster

WIDE = 32  # pixels; on a shorter row, testing them all is quicker than finding out which could be drawn


class Points(NamedTuple):
    """Window points, each to be judged for one triangle. A pixel's point is its centre."""

    triangle: np.ndarray
    x: np.ndarray
    y: np.ndarray
    covered: np.ndarray  # truly


class Fragments(NamedTuple):
    """Points, and what a rasterizer did at each."""

    triangle: np.ndarray
    x: np.ndarray
    y: np.ndarray
    covered: np.ndarray
    hits: np.ndarray  # how many pieces drew it
    piece: np.ndarray  # the last of those, which is the one that shows, or −1
    broken: np.ndarray  # a NaN or an overflow came before the coverage test's answer
    visible: np.ndarray  # truly covered, with nothing opaque in front

    def take(self, index: np.ndarray) -> "Fragments":
        return Fragments(*(column[index] for column in self))

    def seen(self, truth: Truth) -> "Fragments":
        """These fragments, with those that another triangle truly hides no longer `visible`."""
        return self._replace(visible=truth.visibility.sees(self.triangle, self.x, self.y, self.covered))


class Scanner:
    """Lists every pixel that a triangle truly covers or that the raster might draw for it."""

    def __init__(self, truth: Truth, raster: Raster) -> None:
        self.truth, self.raster = truth, raster
        self.boxes = raster.boxes()
        culled = ~truth.drawable & (truth.culled_winding != 0)
        self.boxes[:, culled[raster.pieces.source]] = -1
        triangles = np.arange(len(truth.case))
        self.first_piece = np.searchsorted(raster.pieces.source, triangles)
        self.piece_count = np.searchsorted(raster.pieces.source, triangles, side="right") - self.first_piece
        self.lost = np.isin(triangles, raster.lost)

    def _extents(self) -> tuple[np.ndarray, ...]:
        """The left, right, top and bottom pixel bounds of each triangle. Only the rows count the truth in."""
        size = np.repeat(self.truth.case.viewport, 2)[:, None]
        edges = np.where([[1], [0], [1], [0]], np.ceil(self.boxes - 0.5), np.floor(self.boxes + 0.5))
        edges = np.clip(edges, 0, size).astype(np.int64)
        visible = (edges[0] < edges[1]) & (edges[2] < edges[3])
        first, stop = self.truth.rows()
        left, right = np.full(len(first), self.truth.width), np.zeros(len(first), np.int64)
        extents = (
            left,
            right,
            np.where(first < stop, first, self.truth.height),
            np.where(first < stop, stop, 0),
        )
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
        first, stop = np.clip(self._reach.columns(piece, y[line]), 0, self.truth.width).astype(np.int64)
        drawn = first < stop
        ends = np.repeat([[self.truth.width], [0]], len(y), axis=1)
        np.minimum.at(ends[0], line[drawn], first[drawn])
        np.maximum.at(ends[1], line[drawn], stop[drawn])
        return ends

    def frame(self, size: int, whole_boxes: bool = True) -> Iterator[Points]:
        """Tiles of about `size` pixels, in order of triangle, row and column.

        Without `whole_boxes`, pixels that this raster is sure not to draw may be left out unless covered.
        """
        left, right, top, bottom = self._extents()
        for triangle, y, first, stop in covered_rows(self.truth, top, bottom):
            start, end = left[triangle], right[triangle]
            if not whole_boxes and (wide := end - start > WIDE).any():
                from_x, to_x = self._drawable(triangle[wide], y[wide])
                start[wide], end[wide] = np.maximum(start[wide], from_x), np.minimum(end[wide], to_x)
            start = np.minimum(start, np.where(first < stop, first, self.truth.width))
            end = np.maximum(end, np.where(first < stop, stop, 0))
            for line, x in expanded(start, end, size):
                yield Points(triangle[line], x + 0.5, y[line], (first[line] <= x) & (x < stop[line]))

    def pixels(self, x: np.ndarray, y: np.ndarray, size: int) -> Iterator[Points]:
        """As `frame`, for the given pixels only."""
        _, _, top, bottom = self._extents()
        y, x = np.unique(np.stack([y, x]), axis=1)
        for triangle, pixel in expanded(np.searchsorted(y, top), np.searchsorted(y, bottom), size):
            yield self.points(triangle, x[pixel] + 0.5, y[pixel] + 0.5)

    def points(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> Points:
        return Points(triangle, x, y, self.truth.covers(triangle, x, y))

    def fragments(self, points: Points) -> Fragments:
        """Run the coverage test of every piece on its triangle's points. Only `seen` hides any."""
        triangle, x, y, _ = points
        hits, drawn_by, broken = np.zeros(len(x), np.int8), np.full(len(x), -1), self.lost[triangle]
        column, row = literal.floats(x), literal.floats(y)
        first, count = self.first_piece[triangle], self.piece_count[triangle]
        left, right, top, bottom = self.boxes
        for nth in range(count.max(initial=0)):
            piece = np.minimum(first + nth, len(left) - 1)
            boxed = (
                (left[piece] <= column)
                & (column <= right[piece])
                & (top[piece] <= row)
                & (row <= bottom[piece])
            )
            tested = np.flatnonzero(boxed & (count > nth))
            inside, finite = self.raster.covers(piece[tested], x[tested], y[tested])
            drawn = tested[inside]
            hits[drawn] += 1
            drawn_by[drawn] = piece[drawn]
            broken[tested[~finite]] = True
        return Fragments(*points, hits, drawn_by, broken, points.covered)
