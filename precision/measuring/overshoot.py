"""Values that multisampling extrapolates outside the range of their vertices. See docs/samples.md.

Every edge of a mesh has them, and there they only carry on what the next triangle holds. What shows is a
value that *strays*: far outside the range of its whole surface, the triangles joined to its own by vertices.
"""

from functools import cached_property

import numpy as np

from precision.measuring.extents import vertex_range
from precision.measuring.judge import MISSED, NONFINITE, Tile
from precision.measuring.kinds import Purpose
from precision.measuring.tally import Overshoot, Spot, keep_worst
from precision.scene.case import Case
from precision.scene.surfaces import connected_parts

FAR = 1 / 4  # of a surface's range; it takes a surface under 2 pixels wide, or its horizon, to stray so far
FLOORS = 4  # of a colour, two steps of 8 bits: a few pixels that are off by less are not seen
NOTICED_SHARE, FEW = 0.2, 8  # of a surface's pixels, and the least number, on which that shows
LINE = 128  # pixels, which show on any surface; but not in a texture, which is at its last mip level there


class Surfaces:
    """Which surface each triangle belongs to. Most cases never need to know."""

    def __init__(self, case: Case) -> None:
        self.case = case

    @cached_property
    def of(self) -> np.ndarray:
        return np.unique(connected_parts(self.case), return_inverse=True)[1]


class OvershootTally:
    """One component's running totals."""

    def __init__(self, surfaces: Surfaces, index: int, purpose: Purpose) -> None:
        self.surfaces, self.index, self.purpose = surfaces, index, purpose
        self.given, self.count, self.worst = surfaces.case.components[index].given, 0, dict[str, Spot]()
        self.least = purpose.floor * (FLOORS if purpose.kind == "color" and not purpose.tolerance else 1)
        self._pixels, self._strays = np.zeros((2, len(self.given)), np.int64)  # of each triangle
        self._spots: dict[int, Spot] = {}  # the worst stray of each surface

    def add(self, tile: Tile, counted: np.ndarray) -> None:
        _, columns, status = tile.components[self.index]
        triangle = tile.fragments.triangle
        counted = counted & self.given[triangle] & (status != MISSED) & (status != NONFINITE)
        np.add.at(self._pixels, triangle[counted], 1)
        if not len(rows := np.flatnonzero(counted & (abs(columns["overshoot"]) > 0))):
            return
        at, size = [column[rows] for column in tile.fragments[:3]], abs(columns["overshoot"][rows])
        self.count += len(rows)
        keep_worst(self.worst, "overshoot", size, at)
        if size.max() < self.least:
            return
        surface, value = self.surfaces.of[at[0]], columns["value"][rows]
        low, high = self._ranges[:, surface]
        strays = np.fmax(low - value, value - high) >= np.fmax(FAR * (high - low), self.least)
        np.add.at(self._strays, at[0][strays], 1)
        for row in np.flatnonzero(strays):
            keep_worst(self._spots, int(surface[row]), size[[row]], [column[[row]] for column in at])

    @cached_property
    def _ranges(self) -> np.ndarray:
        """The least and the greatest value at each surface's vertices."""
        low, high = vertex_range(self.surfaces.case, self.index, self.given)
        ranges = np.full((2, self.surfaces.of.max() + 1), np.nan)
        np.fmin.at(ranges[0], self.surfaces.of[self.given], low)
        np.fmax.at(ranges[1], self.surfaces.of[self.given], high)
        return ranges

    def summary(self) -> Overshoot | None:
        if not self.count:
            return None
        worst, showing, stray = self.worst["overshoot"], 0, None
        if self._spots:
            pixels, strays = (np.bincount(self.surfaces.of, each) for each in (self._pixels, self._strays))
            line = LINE * max(1, self.surfaces.case.samples / 4)  # with more samples, each weighs less
            enough = np.clip(NOTICED_SHARE * pixels, FEW, np.inf if self.purpose.kind == "texture" else line)
            shown = np.flatnonzero(strays >= enough)
            showing = int(strays[shown].sum())
            stray = max((self._spots[s] for s in shown.tolist()), key=lambda spot: spot.worst, default=None)
        size = self.purpose.texture_size
        low, high = vertex_range(self.surfaces.case, self.index, [worst.triangle])
        texels = worst.worst * size if size else None
        return Overshoot(self.count, worst, texels, (float(low[0]), float(high[0])), showing, stray)
