"""Values that multisampling extrapolates outside the range of their vertices. See docs/reference/samples.md.

Every edge of a mesh has them, and there they only carry on what the next triangle holds. What shows is a
value that *strays*: far outside the range of its whole surface, the triangles joined to its own by vertices.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from precision.measuring import MISSED, NONFINITE, vertex_range
from precision.scene.case import Case
from precision.scene.surfaces import connected_parts
from precision.verdict.causes import EXTRAPOLATION
from precision.verdict.check import Evidence, Findings, Inquiry, OutputCheck, Totals
from precision.verdict.policy import FAR_OUTSIDE, STRAY_FLOORS, STRAYS, USUAL_SAMPLES
from precision.verdict.symptom import Spot, Symptom, count


@dataclass(frozen=True)
class Overshoot:
    """The multisampled pixels at which a value is extrapolated outside its vertices' range."""

    pixels: int
    worst: Spot  # how far outside
    texels: float | None  # that, at the texture's size
    vertex_range: tuple[float, float]  # of that spot's triangle
    strays: int  # pixels on which it shows, being far outside the range of a whole surface
    worst_stray: Spot | None


class Surfaces:
    """Which surface each triangle belongs to. Most cases never need to know."""

    def __init__(self, case: Case) -> None:
        self.case = case

    @cached_property
    def of(self) -> np.ndarray:
        return np.unique(connected_parts(self.case), return_inverse=True)[1]


class OvershootCheck(OutputCheck):
    def __init__(self, inquiry: Inquiry, index: int, surfaces: Surfaces) -> None:
        super().__init__(inquiry, index)
        self.surfaces, self.given = surfaces, surfaces.case.components[index].given
        is_colour = self.purpose.kind == "color" and not self.purpose.tolerance
        self.least = self.purpose.floor * (STRAY_FLOORS if is_colour else 1)
        self._pixels, self._strays = np.zeros((2, len(self.given)), np.int64)  # of each triangle

    @classmethod
    def each(cls, inquiry: Inquiry) -> list[Self]:
        if not inquiry.truth or inquiry.truth.case.samples == 1:
            return []
        surfaces = Surfaces(inquiry.truth.case)
        return [cls(inquiry, index, surfaces) for index in range(len(surfaces.case.components))]

    def read(self, evidence: Evidence) -> tuple[Totals, np.ndarray, np.ndarray]:
        """The totals, with each surface's worst stray by its number; each pixel's triangle; each stray's."""
        fragments, (_, columns, status) = evidence.tile.fragments, evidence.tile.outputs[self.index][:3]
        counted = evidence.counted & evidence.given(self.index) & (status != MISSED) & (status != NONFINITE)
        rows, totals = np.flatnonzero(counted & (abs(columns["overshoot"]) > 0)), Totals()
        at, size = [column[rows] for column in fragments.at], abs(columns["overshoot"][rows])
        totals.fault("overshoot", size > 0, at, size)
        strays = size >= self.least
        if strays.any():
            surface, value = self.surfaces.of[at[0]], columns["value"][rows]
            low, high = self._ranges[:, surface]
            strays = np.fmax(low - value, value - high) >= np.fmax(FAR_OUTSIDE * (high - low), self.least)
            for row in np.flatnonzero(strays):
                totals.keep_worst(int(surface[row]), size[[row]], [column[[row]] for column in at])
        return totals, fragments.triangle[counted], at[0][strays]

    def add(self, reading: tuple[Totals, np.ndarray, np.ndarray]) -> None:
        totals, pixels, strays = reading
        self.totals.add(totals)
        np.add.at(self._pixels, pixels, 1)
        np.add.at(self._strays, strays, 1)

    @cached_property
    def _ranges(self) -> np.ndarray:
        """The least and the greatest value at each surface's vertices."""
        low, high = vertex_range(self.surfaces.case, self.index, self.given)
        ranges = np.full((2, self.surfaces.of.max() + 1), np.nan)
        np.fmin.at(ranges[0], self.surfaces.of[self.given], low)
        np.fmax.at(ranges[1], self.surfaces.of[self.given], high)
        return ranges

    def _shown(self) -> tuple[int, Spot | None]:
        """How many strays there are on the surfaces that have enough, and the worst."""
        if not self._strays.any():
            return 0, None
        pixels, strays = (np.bincount(self.surfaces.of, each) for each in (self._pixels, self._strays))
        # A line in a texture is at its last mip level, and is not seen.
        line = (
            np.inf
            if self.purpose.kind == "texture"
            else STRAYS.most * max(1, self.truth.case.samples / USUAL_SAMPLES)
        )
        shown = np.flatnonzero(strays >= STRAYS._replace(most=line).of(pixels))
        spots = (self.totals.worst[surface] for surface in shown.tolist())
        return int(strays[shown].sum()), max(spots, key=lambda spot: spot.worst, default=None)

    def conclude(self, findings: Findings) -> None:
        if not (pixels := self.totals.counts["overshoot"]):
            return
        worst, size = self.totals.worst["overshoot"], self.purpose.texture_size
        strays, stray = self._shown()
        low, high = (float(end[0]) for end in vertex_range(self.truth.case, self.index, [worst.triangle]))
        found = Overshoot(pixels, worst, worst.worst * size if size else None, (low, high), strays, stray)
        findings.of_output[self.index]["overshoot"] = found
        if stray:
            by = f"{stray.worst * size:.3g} texels" if size else f"{stray.worst:.3g}"
            text = f"is extrapolated {by} outside its vertices' range, on {count(strays, 'pixel')}"
            findings.symptoms.append(
                Symptom("overshoot", text, strays, stray, self.index, cause=EXTRAPOLATION)
            )
