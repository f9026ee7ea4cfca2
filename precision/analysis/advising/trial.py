"""Cures put to the test: what error they leave, and what else they do to the picture."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from precision.analysis.advising.cures import Cure, Symptom
from precision.analysis.advising.visible import Visible
from precision.analysis.sample import HotSpots
from precision.measuring.config import Config
from precision.measuring.judge import Tile
from precision.measuring.measurement import Measurement
from precision.measuring.summary import summarize
from precision.measuring.truth import Truth
from precision.numbers.literal import fractions
from precision.scene.camera import Camera
from precision.scene.case import Case

# Scaling all of clip space changes no pixel's truth, and nearly every rounding. With 12 bits, these
# leave exact what was built to be, such as a full-screen triangle whose edge meets the frame's corner.
SCALES = Fraction(3809, 4096), Fraction(4383, 4096), Fraction(3317, 4096)


@dataclass(frozen=True)
class Bench:
    """What cures are tried on: a case, and those of its pixels that are measured."""

    case: Case
    options: Mapping[str, Any]  # as for `pr.measure`
    pixels: np.ndarray | None
    triangles: int  # in the whole scene


class Trial:
    """Some cures, applied in order and measured. Raises `InputError` if one of them does not fit the case."""

    def __init__(self, bench: Bench, cures: tuple[Cure, ...] = ()) -> None:
        self.bench, self.cures = bench, cures
        self.options = {name: value for cure in cures for name, value in cure.options.items()}
        self.case, self.config = _edited(bench.case, cures), Config.of(**{**bench.options, **self.options})
        # No cure can mend a NaN that the vertices hold, and it would outweigh all that one can.
        self.truth, self.hot = Truth(self.case.finite_part()), HotSpots(self.case)
        # How many triangles cover and draw each pixel. Only differences are used, so the counts may wrap.
        self.covered, self.drawn = np.zeros((2, self.case.viewport[0] * self.case.viewport[1]), np.int8)
        self._typical: dict[str, list[np.ndarray]] = {}
        tiles = self._counted(Measurement(self.case, self.config, self.truth).tiles(bench.pixels))
        self.summary = summarize(self.truth, tiles if cures else self.hot.watch(tiles), bench.pixels is None)
        self.left = Visible.of(self.summary)
        self.holes = int(np.count_nonzero(self.drawn - self.covered < 0))

    def _counted(self, tiles: Iterable[Tile]) -> Iterator[Tile]:
        for tile in tiles:
            triangle, x, y, covered, hits, *_ = tile.fragments
            pixel = y.astype(np.int64) * self.case.viewport[0] + x.astype(np.int64)
            np.add.at(self.covered, pixel, covered.astype(np.int8))
            np.add.at(self.drawn, pixel, (hits > 0).astype(np.int8))
            for component, judged in zip(self.case.components, tile.components, strict=True):
                truth = judged.columns["truth"][::16][component.given[triangle[::16]]]
                self._typical.setdefault(component.name, []).append(truth[np.isfinite(truth)])
            yield tile

    def symptom(self) -> Symptom:
        values = {name: np.concatenate(parts) for name, parts in self._typical.items()}
        typical = {name: float(np.median(v)) for name, v in values.items() if len(v)}
        triangles = self.bench.triangles + len(self.case) - len(self.bench.case)
        return Symptom(self.case, self.config, self.summary, typical, triangles)

    @cached_property
    def _intended(self) -> Truth:
        """The truth of the cured triangles with the values that were asked for: before any bias or `flat`."""
        if not any(cure.changes_values for cure in self.cures):
            return self.truth
        return Truth(_edited(self.bench.case, (c for c in self.cures if not c.changes_values)).finite_part())

    @cached_property
    def against_original(self) -> Visible:
        """What shows when the drawn values are judged against those that were asked for."""
        return self.left if self._intended is self.truth else self._visible(self.case, self._intended)

    @cached_property
    def rerolled(self) -> Visible:
        """The worst of `against_original` over the same picture with other roundings, which exposes luck."""
        rolls = (self._visible(_scaled(self.case, scale), self._intended) for scale in SCALES)
        return max(rolls, key=lambda visible: (bool(visible.shows), visible.excess, visible.slide_px or 0))

    def _visible(self, case: Case, truth: Truth) -> Visible:
        tiles = Measurement(case, self.config, truth).tiles(self.bench.pixels)
        return Visible.of(summarize(truth, tiles, whole_frame=False))


def _edited(case: Case, cures: Iterable[Cure]) -> Case:
    with np.errstate(invalid="ignore"):  # attributes may be infinite
        for cure in cures:
            case = cure.edit(case) if cure.edit else case
    return case


def _scaled(case: Case, scale: Fraction) -> Case:
    if case.camera:
        return replace(case, camera=Camera.from_matrix(case.camera.matrix * scale))
    return replace(case, positions=fractions(case.positions) * scale)
