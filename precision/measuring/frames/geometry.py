"""A draw's fragments and what is interpolated at them: by the pipeline, or in truth, as for any case."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from precision.measuring.config import Config, frame_of
from precision.measuring.coverage import Coverage, DrawnCoverage, TrueCoverage, scan
from precision.measuring.depth_buffer import DepthWriter
from precision.measuring.fragments import Fragments
from precision.measuring.frames.assembling import PER_W, WINDOW_DEPTH, Assembled
from precision.measuring.frames.running import FLOAT64
from precision.measuring.rasterizer import Pipeline
from precision.numbers.value import Value, where
from precision.pipeline.project import rows_run_up
from precision.pipeline.samples import sample_offsets
from precision.truth import Truth, counting

BATCH = 2**16  # pixels that are tested at a time
BYTES_PER_NUMBER = 400  # of a triangle's component, with its set-up
# Pixels, across and down. A true vertex is rounded to float64, which can take an edge off the sample that it
# runs through. Tested this far away, the sample still falls on the side that the rule for ties gives it.
HAIR = 2.0**-22, 2.0**-34


class Covered(NamedTuple):
    """Fragments in order of drawing. A pixel that two pieces of a triangle draw comes twice."""

    fragments: Fragments
    x: np.ndarray  # the pixel in its target
    y: np.ndarray
    samples: np.ndarray  # (pixels, samples) which are drawn

    def take(self, rows: np.ndarray) -> Covered:
        if len(rows) == len(self.x):
            return self
        return Covered(self.fragments.take(rows), *(each.take(rows, axis=0) for each in self[1:]))


class Geometry(ABC):
    """A `Rasterizer` of some assembled triangles, of which `lost` primitives have no finite position."""

    coverage: Coverage
    lost: int

    def __init__(self, assembled: Assembled) -> None:
        self.assembled, self.case = assembled, assembled.case
        self.offsets = sample_offsets(self.case.samples, assembled.frame.rows_run_up)

    @abstractmethod
    def _varying(self, index: int, fragments: Fragments) -> Value: ...

    @abstractmethod
    def depth(self, points: Fragments) -> Value:
        """Window depth, in the draw's range and with its bias."""

    @abstractmethod
    def helpers(self, fragments: Fragments, dx: np.ndarray, dy: np.ndarray) -> Fragments: ...

    def delivered(self, index: int, fragments: Fragments) -> Value:
        name = self.case.components[index].name
        if name == WINDOW_DEPTH:
            return self.depth(fragments)
        value = self._varying(index, fragments)
        return 1 / FLOAT64.of(value) if name == PER_W else value

    def covered(self, mask: np.ndarray | None) -> Iterator[Covered]:
        """Batches of the pixels that are drawn within the box, and where any `mask` is true."""
        left, top = corner = self.assembled.viewport[:2]
        for points in scan([self.coverage], np.subtract(self.assembled.box, corner * 2).tolist(), BATCH):
            x, y = points.x.astype(np.int64) + left, points.y.astype(np.int64) + top
            if mask is not None:
                rows = np.flatnonzero(mask[y, x])
                points, x, y = points.take(rows), x[rows], y[rows]
            fragments = self.coverage.fragments(points)
            if len(rows := np.repeat(np.arange(len(x)), fragments.hits)):
                hits = np.atleast_2d((fragments.samples or fragments).hits).T[rows]
                is_drawn = hits > counting(fragments.hits.astype(np.intp))[:, None]
                yield Covered(fragments.take(rows), x[rows], y[rows], is_drawn)

    @property
    def bytes(self) -> int:
        return (len(self.case) + 10) * (len(self.case.components) + 2) * BYTES_PER_NUMBER


class DrawnGeometry(Geometry):
    coverage: DrawnCoverage

    def __init__(self, assembled: Assembled, config: Config | None = None) -> None:
        super().__init__(assembled)
        case, config, span = self.case, config or assembled.config, assembled.draw.depth_range
        config = replace(config, settings=replace(config.settings, depth_as_varying=False))
        self._pipeline = Pipeline(case, config)
        raster = self._pipeline.raster
        self.coverage = DrawnCoverage(raster, self.offsets, culled=np.zeros(len(case), bool))
        self.lost = len(np.unique(assembled.primitive[raster.lost]))
        self.depths = LayeredDepthWriter(case, config, raster, len(case.components) - 1, span)

    def _varying(self, index: int, fragments: Fragments) -> Value:
        return self._pipeline.delivered(index, fragments)

    def depth(self, points: Fragments) -> Value:
        return self.depths.biased(points.piece, points.x, points.y)

    def helpers(self, fragments: Fragments, dx: np.ndarray, dy: np.ndarray) -> Fragments:
        return self._pipeline.helpers(fragments, dx, dy)


class LayeredDepthWriter(DepthWriter):
    """Hardware steps depth along a plane, so layers that face the eye tie, whatever the method."""

    def interpolated(self, piece: np.ndarray, x: np.ndarray, y: np.ndarray) -> Value:
        depth, corners = super().interpolated(piece, x, y), self.raster.window.depth
        is_level = (corners[:, 0] == corners[:, 1]) & (corners[:, 0] == corners[:, 2])
        if is_level.any() and self.raster.settings.method == "barycentric":
            return where(is_level[piece], corners[:, 0][piece], depth)
        return depth


class TrueGeometry(Geometry):
    """Its coverage is exact, with the pipeline's rule for ties, and its values are the nearest float64s.

    A centroid and a depth bias belong to a clipped piece, by no fault of rounding. So where the draw has
    either, the pipeline splits its triangles too, in float64.
    """

    def __init__(self, assembled: Assembled) -> None:
        super().__init__(assembled)
        case, settings = self.case, assembled.config.settings
        is_sound = np.isfinite(case.positions).all(axis=(1, 2))
        self.lost = len(np.unique(assembled.primitive[~is_sound]))
        self._truth = Truth(replace(case, positions=np.where(is_sound[:, None, None], case.positions, 0)))
        split, self._biases = None, None
        if case.has_bias or (case.samples > 1 and any(c.sampling == "centroid" for c in case.components)):
            unsnapped = replace(settings, subpixel_bits=None)
            pieces = DrawnGeometry(assembled, Config(FLOAT64, FLOAT64, FLOAT64, unsnapped))
            split, bias = pieces.coverage, pieces.depths.bias
            if bias is not None:
                self._biases = np.append(bias.floats(), 0)  # a last one may have no piece
        draws_bottom_edges = (settings.coverage == "bottom_left") != rows_run_up(frame_of(case), settings)
        hair = HAIR[0], -HAIR[1] if draws_bottom_edges else HAIR[1]
        self.coverage = TrueCoverage(self._truth, self.offsets, hair, split)

    def _varying(self, index: int, fragments: Fragments) -> Value:
        if (component := self.case.components[index]).qualifier == "flat":  # which may be infinite
            return FLOAT64.of(component.values[fragments.triangle, frame_of(self.case).provoking])
        return FLOAT64.of(self._truth.field(index).pairs(*fragments.at)[0])

    def depth(self, points: Fragments) -> Value:
        near, far = map(float, self.assembled.draw.depth_range)
        depth = near + self._varying(len(self.case.components) - 1, points).floats() * (far - near)
        return FLOAT64.of(depth if self._biases is None else depth + self._biases[points.piece])

    def helpers(self, fragments: Fragments, dx: np.ndarray, dy: np.ndarray) -> Fragments:
        return fragments._replace(x=fragments.x + dx, y=fragments.y + dy)
