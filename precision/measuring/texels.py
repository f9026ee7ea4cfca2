"""Which pixels fetch the wrong texel. A lookup takes ⌊size · coordinate⌋, decided here exactly."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from precision.measuring.field import Field
from precision.measuring.kinds import SAMPLER_STEP
from precision.numbers.literal import elementwise
from precision.numbers.primitives import two_product
from precision.numbers.value import Value

FULL_SIZE = 2.1  # texels to the pixel, past which a smaller mip level is read
CROWDED = 0.23  # of a triangle's centres near an edge: every fourth counts, and every fifth does not
MOST_EDGES = 0.75  # of those that a triangle spans: enlarged by a whole number, each has its centres
SMALL = 32  # pixels: such triangles are too small to tell, and are judged together
ODDS = 2**16  # against chance
WRONG_SHARE, FEW = 0.01, 4  # the least share of a triangle's pixels, and the least number, that are noticed


def wrong_texels(
    field: Field, size: int, value: Value, truth: np.ndarray, *at: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where a finite value and its truth fetch different texels, and where the truth is on a texel's edge."""
    with np.errstate(all="ignore"):
        drawn, true = value.floats() * size, truth * size
        wrong, tie = np.floor(drawn) != np.floor(true), np.zeros(len(truth), bool)
        doubtful = _near_whole(true)
        if value.exact().dtype == object:
            doubtful |= _near_whole(drawn)
        else:  # in a float64 value, only a product that was rounded can be on the wrong side
            whole = np.flatnonzero(drawn == np.floor(drawn))
            doubtful[whole] |= two_product(value.floats()[whole], float(size))[1] != 0
    close = np.flatnonzero(doubtful)
    if len(close):
        texel, tie[close] = field.texels(size, *(column[close] for column in at))
        wrong[close] = texel != elementwise(lambda x: _floor_of_product(x, size), value[close].exact())
    return wrong, tie


def _near_whole(x: np.ndarray) -> np.ndarray:
    """Whether the two roundings behind x could have carried it across a whole number."""
    return ~(abs(x - np.rint(x)) > 2.0**-50 * abs(x))


def _floor_of_product(x: float, size: int) -> int:
    top, bottom = x.as_integer_ratio()
    return top * size // bottom


class TexelEdges:
    """Finds the triangles whose pixel centres sit on texel edges, and fall on the wrong side in numbers.

    Any error sends some pixels across an edge, and that is only its slide. What shows at any size is a
    triangle whose centres crowd the edges far more than chance would have them.
    """

    def __init__(self, triangles: int) -> None:
        self._pixels, self._chance, self._near, self._wrong = np.zeros((4, triangles))
        self._low, self._high = np.full(triangles, np.inf), np.full(triangles, -np.inf)  # in texels
        self._edges: list[np.ndarray] = []  # triangle + i·edge, for each texel edge that has centres near it
        self._spots = np.zeros((triangles, 2), np.int64)

    def add(self, at: Sequence[np.ndarray], true: np.ndarray, error: np.ndarray, wrong: np.ndarray) -> None:
        """Fragments that read the texture at full size, with their truths and errors in texels."""
        triangle, x, y = at
        edge, reach = np.rint(true), np.clip(abs(error), SAMPLER_STEP, 0.5)
        near = abs(true - edge) <= reach
        runs = np.flatnonzero(np.diff(triangle, prepend=-1))  # of one triangle, which reduce quickly
        for total, gather, amount in (
            (self._pixels, np.add, np.ones(len(near))),
            (self._chance, np.add, 2 * reach),
            (self._near, np.add, near),
            (self._wrong, np.add, wrong),
            (self._low, np.fmin, true),
            (self._high, np.fmax, true),
        ):
            gather.at(total, triangle[runs], gather.reduceat(amount, runs, dtype=float))
        self._edges.append(np.unique(triangle[near] + 1j * edge[near]))
        self._spots[triangle[wrong]] = np.stack([x[wrong], y[wrong]], axis=1)

    def faults(self, constant: np.ndarray) -> tuple[int, tuple[int, ...]]:
        """How many pixels are wrong on such triangles, and the triangle, x and y of one."""
        pairs = np.unique(np.concatenate([np.empty(0, complex), *self._edges]))
        with_edge, small = pairs.real.astype(np.int64), self._pixels < SMALL
        totals = np.array([self._pixels, self._chance, self._near, self._wrong])
        some = np.flatnonzero(self._wrong)
        edges, span = np.bincount(with_edge, minlength=len(small))[some], (self._high - self._low)[some]
        faulty = _are_faulty(totals[:, some], edges, span, constant[some])
        if _are_faulty(totals[:, small].sum(axis=1), len(np.unique(pairs.imag[small[with_edge]]))):
            faulty |= small[some]
        found = some[faulty]
        worst = int(found[self._wrong[found].argmax()]) if len(found) else 0
        return int(self._wrong[found].sum()), (worst, *self._spots[worst].tolist())


def _are_faulty(totals: np.ndarray, edges: Any, span: Any = np.inf, constant: Any = False) -> np.ndarray:
    """Of surfaces that `span` so many texels, and have centres near so many `edges`."""
    pixels, chance, near, wrong = totals
    with np.errstate(all="ignore"):
        # A whole column of centres can share one edge, so it is edges that count as separate chances.
        unlikely = (near / chance / 3) ** np.minimum(edges, 64) >= ODDS
    crowded = (near >= CROWDED * pixels) | (edges >= MOST_EDGES * span)
    return (wrong >= np.fmax(FEW, WRONG_SHARE * pixels)) & crowded & (unlikely | constant)
