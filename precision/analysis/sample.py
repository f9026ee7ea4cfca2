"""A few pixels and triangles that stand for a frame, so that a search can afford many trials."""

from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from precision.truth import Truth, scatter
from precision.verdict import Summary

MAX_TRIANGLES = 128
MAX_HOLES = 16
MAX_FOUGHT = 128  # pixels of each fight
PATCH = np.indices((5, 5)).reshape(2, -1).T - 2  # the pixels taken around each worst one


class FrameSample(NamedTuple):
    triangles: np.ndarray
    pixels: np.ndarray  # (n, 2)


def sample_of(truth: Truth, summary: Summary, count: int, rng: np.random.Generator) -> FrameSample:
    """The worst pixels and about `count` more. Of a large mesh, only the triangles that come up first."""
    faulty = [*_worst_spots(summary)[:, 0], *summary.picture.lost, *_fighting(summary)]
    faulty = list(dict.fromkeys(faulty))[:MAX_TRIANGLES]
    triangles = np.arange(len(truth.case))
    if len(triangles) > MAX_TRIANGLES:
        triangle, x, y = scatter(truth, count, rng).T
        seen = triangle[truth.visibility.sees(triangle, x + 0.5, y + 0.5, np.ones(len(x), bool))]
        seen = triangle if summary.order else seen  # a hidden one may win the depth test
        triangles = np.sort(list(dict.fromkeys([*faulty, *seen]))[:MAX_TRIANGLES])
    # Half go to the faulty triangles alone, so that a large clean surface does not crowd out a small one.
    spots = (
        scatter(Truth(truth.case.take(some)), count // 2, rng) for some in (triangles, faulty or triangles)
    )
    pixels = [worst_pixels(summary, truth.case.viewport), *(rows[:, 1:] for rows in spots)]
    return FrameSample(triangles, np.unique(np.concatenate(pixels), axis=0))


def worst_pixels(summary: Summary, viewport: tuple[int, int]) -> np.ndarray:
    """Rows of x and y: the pixels at and around each attribute's worst, and some holes."""
    patches = (_worst_spots(summary)[:, None, 1:] + PATCH).reshape(-1, 2).clip(0, np.subtract(viewport, 1))
    fought = (fight.samples.spread(MAX_FOUGHT).pixels() for fight in summary.fights)
    return np.concatenate([patches, summary.picture.hole_pixels[:MAX_HOLES], *fought])


def _fighting(summary: Summary) -> list[int]:
    """Triangles that fight, a pair at a time, and taking the fights in turn."""
    pairs = (np.stack(fight.samples.spread(MAX_TRIANGLES // 4)[:2], axis=1) for fight in summary.fights)
    return [int(t) for row in zip_longest(*pairs, fillvalue=()) for pair in row for t in pair if t >= 0]


def _worst_spots(summary: Summary) -> np.ndarray:
    """Rows of triangle, x and y."""
    spots = (spot for a in summary.attributes for spot in (*a.spots.values(), a.excess, a.slide_px))
    return np.array([(spot.triangle, spot.x, spot.y) for spot in spots if spot], np.int64).reshape(-1, 3)
