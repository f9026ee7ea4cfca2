"""The same picture with other roundings, which tells a sound frame from a lucky one."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from precision.measuring.findings import OtherRoundings
from precision.measuring.judge import DOUBLE, OK, Tile
from precision.measuring.kinds import over_floor
from precision.measuring.measurement import Measurement
from precision.measuring.tally import AttributeSummary
from precision.numbers.literal import fractions
from precision.scene.case import Case

# Scaling all of clip space changes no pixel's truth, and nearly every rounding. With 12 bits, these
# leave exact what was built to be, such as a full-screen triangle whose edge meets the frame's corner.
SCALES = Fraction(3809, 4096), Fraction(4383, 4096), Fraction(3317, 4096)
PIXELS, SLOW_PIXELS = 2**13, 2**7  # in a sample, for types on arrays and for types on Python objects
TRIANGLES = 256


def scaled(case: Case, scale: Fraction) -> Case:
    """The same picture, with every clip position multiplied by `scale`."""
    if case.camera:
        return replace(case, camera=case.camera.before(np.diag([scale] * 4)))
    return replace(case, positions=fractions(case.positions) * scale)


class Resample:
    """Keeps an even sample of the visible fragments that go by, to draw them again."""

    def __init__(self, measurement: Measurement) -> None:
        self.measurement, self._stride = measurement, 1
        self._most = PIXELS if measurement.config.number.compiles else SLOW_PIXELS
        self._rows = np.empty((0, 3))  # triangle, x and y

    def watch(self, tiles: Iterable[Tile]) -> Iterator[Tile]:
        for tile in tiles:
            # An odd stride does not keep to the same columns of a frame.
            rows = np.flatnonzero(tile.fragments.visible)[:: self._stride | 1]
            self._rows = np.concatenate([self._rows, np.stack([v[rows] for v in tile.fragments[:3]], axis=1)])
            while len(self._rows) > self._most:
                self._rows, self._stride = self._rows[::2], 2 * self._stride
            yield tile

    def other_roundings(self, attributes: list[AttributeSummary]) -> list[OtherRoundings | None]:
        """For each attribute with a slide that reaches its floor, the range of that slide."""
        spots = [(s.triangle, s.x + 0.5, s.y + 0.5) for a in attributes if (s := a.seen_slide)]
        rows = np.concatenate([spots, self._rows])
        triangle, x, y = rows[:, 0].astype(np.int64), rows[:, 1], rows[:, 2]
        common = np.argsort(-np.bincount(triangle), kind="stable")[:TRIANGLES]
        chosen = np.union1d(np.intersect1d(common, triangle), triangle[: len(spots)])
        kept = np.isin(triangle, chosen)
        at = np.searchsorted(chosen, triangle[kept]), x[kept], y[kept]
        given = [c.given[triangle[kept]] for c in self.measurement.truth.case.components]

        part, slides = self.measurement.part(chosen), []
        for scale in SCALES:
            again = Measurement(scaled(part.case, scale), part.config, part.truth)
            components = again.tile(again.scanner.fragments(again.scanner.points(*at))).components
            errors, truths = ([c.columns[name] for c in components] for name in ("error", "truth"))
            overs = over_floor([a.purpose for a in attributes], errors, truths, part.truth.slopes_at(*at))
            slides.append(
                [
                    np.fmax.reduce(
                        c.columns["slide_px"][has & (over >= 1) & np.isin(c.status, (OK, DOUBLE))], initial=0
                    )
                    for c, over, has in zip(components, overs, given, strict=True)
                ]
            )
        return [
            OtherRoundings(float(min(*found, s.worst)), float(max(*found, s.worst)), len(SCALES))
            if (s := a.seen_slide)
            else None
            for a, found in zip(attributes, np.transpose(slides), strict=True)
        ]
