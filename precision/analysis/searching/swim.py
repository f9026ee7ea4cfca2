"""Swim: how far the error at one point of a surface moves from a frame to the next.

A slide that stays put is a texture slightly out of place, which nobody sees. Its change is what shimmers.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain
from operator import attrgetter

import numpy as np

from precision.measuring import NONFINITE, OK, OUTSIDE, Fragments, Judged, Measurement, Tile
from precision.truth import Truth, ratios
from precision.verdict import Inquiry, Noise, Spot, for_the_verdict, purposes_of, summarize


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
        planes = truth.exactly(attrgetter("shares"), self.triangle)
        self._shares = (planes * centre[:, None]).sum(axis=2)  # of the three vertices

    def window(self, truth: Truth) -> tuple[np.ndarray, np.ndarray]:
        """Where they appear in another frame of the same triangles; NaN if outside the viewport."""
        corners = truth.exactly(attrgetter("clip"), self.triangle)
        x, y, _, w = (corners * self._shares[..., None]).sum(axis=1).T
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
    first = next(frames := iter(frames))
    points, noise = SurfacePoints(first.truth, spots), Noise.in_picture(first.truth)
    measured = [
        _measured(for_the_verdict(each, noise, threshold_px), points) for each in chain([first], frames)
    ]
    frames_of = np.stack(measured, axis=2)  # (4, outputs, frames, points)
    step, point = (index.ravel() for index in np.indices(frames_of[0, 0, 1:].shape))
    changes = [_changes(*each) for each in frames_of.swapaxes(0, 1)]
    # The judge takes each step for a triangle, and each point for a pixel of it.
    judged_as = [replace(purpose, texture_size=None) for purpose in purposes_of(first.case)]
    tile = Tile(Fragments.seen_once(step, point, 0 * point), changes)
    summary, found = summarize(Inquiry(judged_as, threshold_px), [tile]), []
    for a, change, slides in zip(summary.attributes, changes, frames_of[0], strict=True):
        known, nonfinite = change.columns["slide_px"][change.status == OK], int(np.isinf(slides).sum())
        if len(known) or nonfinite:
            worst = a.seen_slide or a.slide_px or Spot(np.nan, 0, 0, 0)
            triangle, x, y = spots[worst.x].tolist()
            found.append(
                Swim(
                    name=a.name,
                    shows="slide" in a.shows or "nonfinite" in a.shows,
                    worst_px=worst.worst,
                    reaches_floor=bool(a.seen_slide),
                    triangle=int(numbering[triangle]),
                    x=x,
                    y=y,
                    frame=worst.triangle + 1,
                    median_px=float(np.median(known)) if len(known) else np.nan,
                    steps=len(known),
                    nonfinite=nonfinite,
                )
            )
    return found


def _changes(slide: np.ndarray, error: np.ndarray, truth: np.ndarray, slope: np.ndarray) -> Judged:
    """One output's steps from each frame to the next, as errors. Each array is (frames, points)."""
    broken = np.isinf(slide)
    moved = abs(np.diff(np.where(broken, np.nan, slide), axis=0))
    status = np.select([broken[1:] | broken[:-1], np.isnan(moved)], [NONFINITE, OUTSIDE], OK)
    columns = {"truth": truth[1:], "error": np.diff(error, axis=0), "slide_px": moved, "slope": slope[1:]}
    return Judged.of(status.ravel(), **{name: column.ravel() for name, column in columns.items()})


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

    found = np.full((4, len(tile.outputs), len(points.triangle)), np.nan)
    for i, output in enumerate(tile.outputs):
        columns, counts = output.columns, seen & truth.case.outputs[i].on(triangle)
        slide = np.copysign(columns["slide_px"], columns["error"])
        figures = [slide, columns["error"], columns["truth"], tile.slope(i)]
        found[:, i, inside] = np.where(counts & output.has_error, figures, np.nan)
        found[0, i, inside[counts & (output.status == NONFINITE)]] = np.inf
    return found
