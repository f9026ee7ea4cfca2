"""Triangles that each bring one stage of a rasterizer into play, and keep the later ones out of it.

They are fixed in advance, so that a page can draw them all with no one to ask what comes next.
Their y runs down, so that the window's rows are the picture's whichever way a device counts them.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from precision.devices import families
from precision.devices.families import Size, at_pixels, between
from precision.scene.arrays import case_from_arrays
from precision.scene.case import Case

SQUARE, OBLONG, SMALL = (16, 16), (23, 19), (7, 5)  # the viewport map is exact only in the first
MAX_BITS = 16  # the finest subpixel grid that is looked for
MAX_REACH = 2**16  # the widest guard band that is looked for, in half viewports
ROUND_REACHES = {tenths * 10**power / 10 for tenths in (10, 11, 15, 20, 25, 30, 50) for power in range(5)}
REACHES = sorted(
    ROUND_REACHES | {halves * 2**power / 2 for halves in (2, 3) for power in range(16)} | {MAX_REACH}
)
SPREADS = tuple(4**power for power in range(9))  # of `every_plane`, up to the widest guard band
THREE, FOUR, FIVE = (-2, -2, 0), (-2, 0, 0), (-2, 0, 2)  # depths of `depth_cut` that leave so many vertices


def _random() -> np.random.Generator:
    return np.random.default_rng(1)


def probe(
    positions: np.ndarray, size: Size, qualifier: str = "smooth", values: Any = None, **frame: Any
) -> Case:
    values = between(_random(), 1, 2, len(positions), 3) if values is None else values
    attributes = {"a": np.broadcast_to(np.float32(values), (len(positions), 3))}
    frame = {"y_axis": "down", **frame}
    return case_from_arrays(np.float32(positions), attributes, size, qualifiers={"a": qualifier}, **frame)


def edge_ties() -> Case:
    """A left, a right, a low and a high edge, each through the centre of pixel (8, 8)."""
    left = np.array([[0, -3], [0, 3], [3, 0]])
    return probe(at_pixels(8.5 + np.array([left, -left, left[:, ::-1], -left[:, ::-1]]), SQUARE), SQUARE)


def snapping() -> Case:
    """For coverage only: edges through pixel centres, their ends moved by quarter steps of each grid."""
    random, each = _random(), 24
    quarter = np.ldexp(0.25, -np.repeat(np.arange(1, MAX_BITS + 2), each))[:, None, None]
    shape = (len(quarter), 3, 2)
    centres = 2 * random.integers(0, 3, shape) + 0.5
    moved = centres + quarter * random.choice([-2, -2, -1, 0, 1, 2, 2, 3], shape)
    return probe(at_pixels(np.maximum(moved, 0), (8, 8)), (8, 8), "flat", 1)


def subnormal() -> Case:
    return probe(at_pixels(np.array([[[0, 0], [8, 0], [0, 8]]]), SQUARE), SQUARE, values=2.0**-130)


def off_grid() -> Case:
    """Small triangles near the origin, in which snapping moves a value far more than rounding does."""
    return probe(at_pixels(between(_random(), 0, 3, 60, 3, 2), (4, 4)), (4, 4))


def any_order() -> Case:
    """w = 1 and an exact projection."""
    return probe(at_pixels(_random().integers(0, 2**16, (16, 3, 2)) / 2**12, SQUARE), SQUARE)


def in_order() -> Case:
    """The same with their vertices as any set-up wants them: by rising y, and in its winding."""
    positions = any_order().positions
    positions = np.take_along_axis(positions, np.argsort(positions[..., 1:2], axis=1), axis=1)
    (x0, x1, x2), (y0, y1, y2) = positions[..., 0].T, positions[..., 1].T
    positions[(x0 - x1) * (y2 - y0) < (x2 - x0) * (y0 - y1), :, 0] *= -1
    return probe(positions, SQUARE)


def in_perspective(**frame: Any) -> Case:
    return probe(families.inside(_random(), 16, OBLONG), OBLONG, **frame)


def depth_cut(*depths: tuple[int, int, int], qualifier: str = "smooth") -> Case:
    """On screen, with z/w near each triple of `depths` in any order: only the near and the far plane cut."""
    random, count = _random(), 48
    positions = families.inside(random, count, OBLONG)
    depth = random.permuted(np.resize(depths, (count, 3)), axis=1) + between(random, -0.4, 0.4, count, 3)
    positions[..., 2] = depth * positions[..., 3]
    return probe(positions, OBLONG, qualifier)


def every_plane(spread: int) -> Case:
    """Cut by several planes, opposite ones among them, of a guard band up to `spread`."""
    random = _random()
    positions = np.concatenate([family(random, 120, SMALL) for family in (families.clipped, families.behind)])
    positions[..., :2] *= 2 * spread
    return probe(positions, SMALL)


def grazing() -> Case:
    """Many, since fewer than one in a hundred has a vertex pushed through the far plane."""
    return probe(families.grazing(_random(), 2000, SMALL), SMALL)


def reaching(reach: float, scale: float) -> Case:
    """Triangles with one vertex just beyond `reach`·w, its clip position multiplied by `scale`.

    A power of two changes no bit of window depth, unless the triangle is clipped.
    """
    random, trial = _random(), np.arange(24)
    positions = at_pixels(between(random, 0, 8, len(trial), 3, 2), (8, 8))
    positions[..., 2] = between(random, -0.99, 0.2, len(trial), 3)
    positions[trial, 2, trial % 2] = np.where(trial % 4 < 2, reach, -reach) * (1 + 2**-7)
    positions[:, 2] *= scale
    case = probe(positions, (8, 8)).with_depth()
    return replace(case, components=case.components[1:])


def reaching_pair(reach: float) -> tuple[Case, Case]:
    return reaching(reach, 1), reaching(reach, 2**20)


def assorted() -> Case:
    return families.sample_case(40, seed=1, size=OBLONG)


def held_out() -> Case:
    """These take no part in the fit, so that they can test it."""
    return families.sample_case(40, seed=2)


def every_probe() -> list[Case]:
    """All that `identify` can ask a device to draw."""
    return [
        *(each() for each in (edge_ties, snapping, subnormal, off_grid, any_order, in_order, in_perspective)),
        in_perspective(y_axis="up"),
        *(depth_cut(THREE, qualifier=qualifier) for qualifier in ("smooth", "noperspective")),
        *(depth_cut(FOUR, FIVE, qualifier=qualifier) for qualifier in ("smooth", "flat")),
        *map(every_plane, SPREADS),
        *(case for reach in REACHES for case in reaching_pair(reach)),
        *(each() for each in (grazing, assorted, held_out)),
    ]
