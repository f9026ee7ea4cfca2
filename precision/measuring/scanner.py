"""Which points to measure, a tile at a time: all that are drawn or truly covered."""

from collections.abc import Iterator

import numpy as np

from precision.graph.compiling.schedule import expect
from precision.measuring.coverage import DrawnCoverage, TrueCoverage, by_sample, rows_of, scan
from precision.measuring.fragments import Fragments, Points
from precision.pipeline.project import rows_run_up
from precision.pipeline.raster import Raster
from precision.pipeline.samples import sample_offsets
from precision.truth import Truth, expanded

STEPS = 1000  # about, to judge one value


class Scanner:
    """Lists every pixel that a triangle truly covers or that the raster might draw for it."""

    def __init__(self, truth: Truth, raster: Raster) -> None:
        self.truth, self.raster = truth, raster
        self.offsets = sample_offsets(truth.case.samples, rows_run_up(raster.frame, raster.settings))
        culled = ~truth.drawable & (truth.culled_winding != 0)
        self.true, self.drawn = TrueCoverage(truth, self.offsets), DrawnCoverage(raster, self.offsets, culled)

    def frame(self, size: int) -> Iterator[Points]:
        """Tiles of about `size` pixels, in order of triangle, row and column."""
        left, right, top, bottom = self.drawn.extents
        pixels = (np.maximum(right - left, 0) * np.maximum(bottom - top, 0)).sum() / 2
        expect(pixels * len(self.truth.case.outputs) * STEPS)
        return scan([self.true, self.drawn], (0, 0, *self.truth.case.viewport), size)

    def pixels(self, x: np.ndarray, y: np.ndarray, size: int) -> Iterator[Points]:
        """As `frame`, for the given pixels only."""
        y, x = np.unique(np.stack([y, x]), axis=1)
        first, stop = np.searchsorted(y, rows_of([self.true, self.drawn]))
        for triangle, pixel in expanded(first, stop, size):
            yield self.centred(triangle, x[pixel] + 0.5, y[pixel] + 0.5)

    def centred(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> Points:
        """The pixels that have these centres, with all their samples."""
        covered = [self.truth.covers(triangle, x + dx, y + dy) for dx, dy in self.offsets]
        return Points(triangle, x, y, by_sample(covered))

    def points(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> Points:
        return Points(triangle, x, y, self.truth.covers(triangle, x, y))

    def fragments(self, points: Points) -> Fragments:
        """Run the coverage test of every piece on its triangle's points. Only `seen` hides any."""
        return self.drawn.fragments(points)
