"""Swim: how far the error at one point of a surface moves from a frame to the next.

A slide that stays put is a texture slightly out of place, which nobody sees. Its change is what shimmers.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from precision.measuring.integers import ratios
from precision.measuring.judge import DOUBLE, NONFINITE, OK
from precision.measuring.kinds import over_floor, purposes
from precision.measuring.measurement import Measurement
from precision.measuring.truth import Truth


@dataclass(frozen=True)
class Swim:
    """One component's change of signed slide, in pixels, over every point and pair of frames in a row."""

    name: str
    shows: bool
    worst_px: float  # of the changes that reach the kind's floor, if any does
    reaches_floor: bool
    triangle: int
    x: int  # the point's pixel in the first frame
    y: int
    frame: int  # the later one of the pair
    median_px: float
    steps: int  # pairs of frames in which a point had a slide in both
    nonfinite: int  # times that a point had no finite value


class SurfacePoints:
    """The points of some triangles that one frame shows at `spots`, rows of triangle, x and y."""

    def __init__(self, truth: Truth, spots: np.ndarray) -> None:
        self.triangle, x, y = spots.T
        centre = np.stack([2 * x + 1, 2 * y + 1, np.full(len(x), 2)], axis=1).astype(object)
        self._shares = (truth.exactly(attrgetter("shares"), self.triangle) * centre[:, None]).sum(
            axis=2
        )  # of the three vertices

    def window(self, truth: Truth) -> tuple[np.ndarray, np.ndarray]:
        """Where they appear in another frame of the same triangles; NaN if outside the viewport."""
        x, y, _, w = (
            (truth.exactly(attrgetter("clip"), self.triangle) * self._shares[..., None]).sum(axis=1).T
        )
        twice_w = np.where(w > 0, 2 * w, 1)
        x, y = ratios((w + x) * truth.width, twice_w), ratios((w - truth.up * y) * truth.height, twice_w)
        inside = (w > 0) & (x >= 0) & (x < truth.width) & (y >= 0) & (y < truth.height)
        return np.where(inside, x, np.nan), np.where(inside, y, np.nan)


def swim(
    frames: Iterable[Measurement], spots: np.ndarray, numbering: np.ndarray, threshold_px: float
) -> list[Swim]:
    """Follow the surface points that the first frame shows at `spots`, rows of triangle, x and y.

    Every frame has the same triangles, and `numbering` gives the numbers to report them by.
    """
    points, measured = None, []
    for measurement in frames:
        points = points or SurfacePoints(measurement.truth, spots)
        measured.append(_measured(measurement, points))
    slides, errors, truths, slopes = np.stack(measured, axis=2)  # each (components, frames, points)
    case, broken = measurement.case, np.isinf(slides)
    changes = abs(np.diff(np.where(broken, np.nan, slides), axis=1))
    steps = list(np.diff(errors, axis=1))
    floors = over_floor(purposes(case), steps, list(truths[:, 1:]), slopes[:, 1:].__getitem__)

    found = []
    for component, change, over, nonfinite in zip(case.components, changes, floors, broken, strict=True):
        known = ~np.isnan(change)
        if not (known.any() or nonfinite.any()):
            continue
        large = known & (over >= 1)
        ranked = np.where(large if large.any() else known, change, -1)
        step, i = np.unravel_index(np.argmax(ranked), ranked.shape)
        found.append(
            Swim(
                name=component.name,
                shows=bool(nonfinite.any() or (large.any() and change[step, i] >= threshold_px)),
                worst_px=float(change[step, i]),
                reaches_floor=bool(large.any()),
                triangle=int(numbering[spots[i, 0]]),
                x=int(spots[i, 1]),
                y=int(spots[i, 2]),
                frame=int(step) + 1,
                median_px=float(np.median(change[known])) if known.any() else np.nan,
                steps=int(known.sum()),
                nonfinite=int(nonfinite.sum()),
            )
        )
    return found


def _measured(measurement: Measurement, points: SurfacePoints) -> np.ndarray:
    """The signed slide, the error, the truth and the slope of each component at each point.

    All are NaN where a point is out of sight. The slide is infinite where the value is not finite.
    """
    truth, scanner = measurement.truth, measurement.scanner
    x, y = points.window(truth)
    inside = np.flatnonzero(~np.isnan(x))
    triangle, x, y = points.triangle[inside], x[inside], y[inside]
    pixels = scanner.fragments(scanner.points(triangle, np.floor(x) + 0.5, np.floor(y) + 0.5)).seen(truth)
    # A pixel centre enters the arithmetic unrounded, so these points must too: judge where they round to.
    x, y = (np.where(np.isfinite(r := measurement.config.number.of(v).floats()), r, v) for v in (x, y))
    tile = measurement.tile(scanner.fragments(scanner.points(triangle, x, y)))
    # Only pixel centres are drawn. A point on a sliver that passes between them is never seen.
    seen = pixels.visible & (pixels.piece == tile.fragments.piece)

    found = np.full((4, len(tile.components), len(points.triangle)), np.nan)
    for i, (component, (_, columns, status)) in enumerate(
        zip(truth.case.components, tile.components, strict=True)
    ):
        counts = seen & component.given[triangle]
        slide = np.copysign(columns["slide_px"], columns["error"])
        drawn = counts & ((status == OK) | (status == DOUBLE))
        slope = truth.field(i).slope(triangle, x, y)
        found[:, i, inside] = np.where(drawn, [slide, columns["error"], columns["truth"], slope], np.nan)
        found[0, i, inside[counts & (status == NONFINITE)]] = np.inf
    return found
