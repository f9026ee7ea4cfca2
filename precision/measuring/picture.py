"""Faults of the picture as a whole: holes, pixels drawn twice, strays and lost triangles.

A pixel that passes from one triangle to its neighbour is no fault, and neither is a silhouette that moves.
Under multisampling each sample is judged, and a pixel has any fault that one of its samples has.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from precision.measuring.fragments import Fragments
from precision.pipeline.samples import slots

AROUND = [(dx, dy) for dx, dy in product((-1, 0, 1), repeat=2) if dx or dy]
# Two silhouettes can leave a true gap thinner than a pixel, which snapping moves onto a centre.
CLOSER = (1 / 4, 1 / 16, 1 / 64)
MOST_LOOKED_AT = 2**12  # past this many suspects, such gaps do not account for them


@dataclass(frozen=True)
class Picture:
    pixels: int  # visible fragments
    hidden: int  # fragments behind another triangle
    holes: int  # left undrawn inside a surface
    doubles: int  # drawn twice by one surface
    strays: int  # drawn far from every triangle
    lost: list[int]  # visible triangles that a NaN or an overflow kept off screen, or that left only holes
    hole_pixels: np.ndarray = field(repr=False, compare=False)  # (holes, 2): x and y
    double_pixels: np.ndarray = field(repr=False, compare=False)
    stray_pixels: np.ndarray = field(repr=False, compare=False)


class Canvas:
    """Gathers a `Picture` from fragments, keeping only those that were not drawn exactly once.

    `layers_at(x, y)` says how many triangles truly cover each of some points.
    """

    def __init__(
        self, triangles: int, viewport: tuple[int, int], samples: int, layers_at: Callable[..., np.ndarray]
    ) -> None:
        self.viewport, self.samples, self.layers_at = viewport, samples, layers_at
        self.pixels = self.hidden = 0
        self._drawn = np.zeros(triangles, bool)
        self._odd: list[Fragments] = []
        self._strays = [np.empty((0, 2), np.int64)]

    def add(self, fragments: Fragments, strays: np.ndarray | None = None) -> None:
        if strays is not None:
            self._strays.append(np.stack([fragments.x[strays], fragments.y[strays]], axis=1).astype(np.int64))
        visible = int(np.count_nonzero(fragments.visible))
        self.pixels += visible
        self.hidden += int(np.count_nonzero(fragments.covered)) - visible
        self._drawn[fragments.triangle[fragments.hits > 0]] = True
        if samples := fragments.samples:
            fragments = fragments.take(np.flatnonzero((samples.hits != samples.covered).any(axis=0)))
            fragments = fragments.each_sample()
        self._odd.append(fragments.take(np.flatnonzero(fragments.hits != fragments.covered)))

    def picture(self) -> Picture:
        odd = Fragments.of(map(np.concatenate, zip(*(each[:-1] for each in self._odd), strict=True)))
        key = slots(odd.x, odd.y, self.viewport, self.samples)
        keys, first, pixel = np.unique(key, return_index=True, return_inverse=True)
        x, y = odd.x[first], odd.y[first]

        def total(amounts: np.ndarray) -> np.ndarray:
            return np.bincount(pixel, amounts, len(keys)).astype(np.int64)

        undrawn, surplus = odd.visible & (odd.hits == 0), total(odd.hits - odd.covered)
        taken = total(~odd.covered) > 0  # by a triangle that does not cover it
        layers = self.layers_at(x, y)

        # Whatever lies behind shows through a crack. What tells it from a silhouette is that no layer ends.
        # The frame's border is a silhouette too, and of 16 samples, two lie on it.
        holes = np.flatnonzero((total(undrawn & ~odd.broken) > 0) & ~taken & (x > 0) & (y > 0))
        holes = self._enclosed(holes, x, y, np.where(layers + surplus > 0, layers, 1), 1)
        doubles = np.flatnonzero(taken & (surplus > 0) & (layers + surplus > 1))
        doubles = self._enclosed(doubles, x, y, layers + surplus - 1, -1)
        doubles = np.union1d(doubles, pixel[odd.visible & (odd.hits > 1)])

        vanished = np.isin(pixel, holes) & ~self._drawn[odd.triangle]
        lost = np.unique(odd.triangle[undrawn & (odd.broken | vanished)]).tolist()
        holes, doubles = (
            np.unique(np.array([y[i], x[i]], np.int64), axis=1)[::-1].T for i in (holes, doubles)
        )
        strays = np.concatenate(self._strays)
        return Picture(
            self.pixels, self.hidden, len(holes), len(doubles), len(strays), lost, holes, doubles, strays
        )

    def _enclosed(
        self, index: np.ndarray, x: np.ndarray, y: np.ndarray, layers: np.ndarray, sign: int
    ) -> np.ndarray:
        """The pixels of `index` that have at least so many true `layers` all round; at most, for sign −1."""
        width, height = self.viewport

        def kept(index: np.ndarray, offsets: np.ndarray, border: float) -> np.ndarray:
            around_x = np.clip(x[index, None] + offsets[:, 0], border, width - border)
            around_y = np.clip(y[index, None] + offsets[:, 1], border, height - border)
            found = self.layers_at(around_x.ravel(), around_y.ravel())
            return index[(sign * (found.reshape(around_x.shape) - layers[index, None]) >= 0).all(axis=1)]

        for offset in AROUND:
            index = kept(index, np.array([offset]), border=0.5)
        if len(index) <= MOST_LOOKED_AT:  # a silhouette may lie in the frame's outermost half pixel, too
            index = kept(index, np.concatenate([np.multiply(AROUND, reach) for reach in CLOSER]), border=0)
        return index
