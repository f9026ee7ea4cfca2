"""Swim: how far the error at one point of a surface moves from a frame to the next.

A slide that stays put is a texture slightly out of place, which nobody sees. Its change is what shimmers.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from precision.measuring.config import Config
from precision.measuring.integers import ratios
from precision.measuring.judge import DOUBLE, NONFINITE, OK
from precision.measuring.measurement import Measurement
from precision.measuring.truth import Truth
from precision.scene.case import Case


@dataclass(frozen=True)
class Swim:
    """One component's change of signed slide, in pixels, over every point and pair of frames in a row."""

    name: str
    worst_px: float
    triangle: int
    x: int  # the point's pixel in the first frame
    y: int
    frame: int  # the later one of the pair
    median_px: float
    steps: int  # pairs of frames in which a point had a slide in both
    nonfinite: int  # times that a point had no finite value


def swim(frames: Iterable[Case], config: Config, spots: np.ndarray, numbering: np.ndarray) -> list[Swim]:
    """Follow the surface points that the first frame shows at `spots`, rows of triangle, x and y.

    Every frame has the same triangles, and `numbering` gives the numbers to report them by.
    """
    triangle, x, y = spots.T
    shares, slides = None, []
    for case in frames:
        measurement = Measurement(case, config)
        if shares is None:
            centre = np.stack([2 * x + 1, 2 * y + 1, np.full(len(x), 2)], axis=1).astype(object)
            shares = (measurement.truth.shares[triangle] * centre[:, None]).sum(axis=2)
        slides.append(_signed_slides(measurement, triangle, *_window(measurement.truth, triangle, shares)))

    found = []
    for component, slide in zip(case.components, np.stack(slides, axis=1), strict=True):
        slide[:, ~component.given[triangle]] = np.nan
        change = abs(np.diff(np.where(np.isinf(slide), np.nan, slide), axis=0))
        if steps := int(np.count_nonzero(~np.isnan(change))):
            frame, i = np.unravel_index(np.nanargmax(change), change.shape)
            place = int(numbering[triangle[i]]), int(x[i]), int(y[i]), int(frame) + 1
            spread = float(np.nanmedian(change)), steps, int(np.isinf(slide).sum())
            found.append(Swim(component.name, float(change[frame, i]), *place, *spread))
    return found


def _window(truth: Truth, triangle: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the points with these shares of their triangles' vertices appear; at −1 if behind the eye."""
    x, y, _, w = (truth.clip[triangle] * shares[..., None]).sum(axis=1).T
    twice_w = np.where(w > 0, 2 * w, 1)
    window = (w + x) * truth.width, (w - truth.up * y) * truth.height
    x, y = (np.where(w > 0, ratios(top, twice_w), -1.0) for top in window)
    return x, y


def _signed_slides(
    measurement: Measurement, triangle: np.ndarray, x: np.ndarray, y: np.ndarray
) -> np.ndarray:
    """(components, points): NaN where a point has no slide or is out of sight, ∞ where it is not finite."""
    # A pixel centre enters the arithmetic unrounded, so these points must too: judge where they round to.
    x, y = (np.where(np.isfinite(r := measurement.config.number.of(v).floats()), r, v) for v in (x, y))
    width, height = measurement.case.viewport
    seen = np.flatnonzero((x >= 0) & (x <= width) & (y >= 0) & (y <= height))
    scanner, slides = measurement.scanner, np.full((len(measurement.case.components), len(x)), np.nan)
    tile = measurement.tile(scanner.fragments(scanner.points(triangle[seen], x[seen], y[seen])))
    for row, (_, columns, status) in zip(slides, tile.components, strict=True):
        slide = np.copysign(columns["slide_px"], columns["error"])
        row[seen] = np.select(
            [(status == OK) | (status == DOUBLE), status == NONFINITE], [slide, np.inf], np.nan
        )
    return slides
