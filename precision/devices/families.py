"""Seeded triangles, ordinary and hard, on which a profile is checked against a device."""

from collections.abc import Callable
from typing import Any

import numpy as np

from precision.scene.arrays import case_from_arrays
from precision.scene.case import Case

Random = np.random.Generator
Size = tuple[int, int]


def between(random: Random, low: float, high: float, *shape: int) -> np.ndarray:
    return low + (high - low) * random.random(shape)


def in_clip_space(device: np.ndarray, w: np.ndarray) -> np.ndarray:
    """Positions from x/w, y/w and z/w."""
    return np.dstack([device * w[..., None], w])


def at_pixels(xy: np.ndarray, size: Size) -> np.ndarray:
    """Positions with w = 1 at window points. They are exact if the viewport's sides are powers of two."""
    return np.dstack([2 * xy / size - 1, np.full(xy.shape[:2], 0.5), np.ones(xy.shape[:2])])


def inside(random: Random, n: int, size: Size) -> np.ndarray:
    device = np.dstack([between(random, -1, 1, n, 3, 2), between(random, 0, 1, n, 3)])
    return in_clip_space(device, between(random, 0.3, 8, n, 3))


def clipped(random: Random, n: int, size: Size) -> np.ndarray:
    return in_clip_space(between(random, -1.8, 1.8, n, 3, 3), between(random, 0.3, 8, n, 3))


def behind(random: Random, n: int, size: Size) -> np.ndarray:
    """One vertex has w < 0."""
    position = inside(random, n, size)
    position[np.arange(n), random.integers(3, size=n), 2:] = between(random, -3, -0.1, n, 1) - [0.2, 0]
    return position


def grazing(random: Random, n: int, size: Size) -> np.ndarray:
    """The same within an ulp of the far plane, which rounding can push a new vertex through."""
    position = behind(random, n, size).astype(np.float32).astype(np.float64)
    position[..., 2] = position[..., 3] - abs(position[..., 3]) * between(random, 0, 2.0**-23, n, 3)
    return position


def near_w0(random: Random, n: int, size: Size) -> np.ndarray:
    """One vertex has w down to 2⁻⁴⁰: in half of them it flies off screen, and in half it stays in place."""
    position, vertex = inside(random, n, size), random.integers(3, size=n)
    scale = np.ldexp(np.ones((n, 4)), -random.integers(4, 41, (n, 1)))
    scale[::2, :2] = 1
    position[np.arange(n), vertex] *= scale
    return position


def horizon(random: Random, n: int, size: Size) -> np.ndarray:
    """Ground under a level camera with no far plane: a point, at times behind the eye, and two directions."""
    ahead, aside = between(random, 0.05, 1, n, 3), between(random, -1, 1, n, 3)
    ahead[:, 0] = between(random, -2, 6, n)
    is_point = np.array([1, 0, 0])
    shift = between(random, 0, 0.8, n, 1)
    return np.dstack([1.5 * aside, shift * ahead - 2.4 * is_point, ahead - 0.2 * is_point, ahead])


def on_centres(random: Random, n: int, size: Size) -> np.ndarray:
    """Vertices on a coarse grid of pixel centres, so that many edges are level or run through centres."""
    return at_pixels(random.integers(0, 5, (n, 3, 2)) * (np.array(size) // 5) + 0.5, size)


def snap_ties(random: Random, n: int, size: Size) -> np.ndarray:
    """The same, moved half a step of 8 subpixel bits."""
    centres = random.integers(0, 5, (n, 3, 2)) * (np.array(size) // 5) + 0.5
    return at_pixels(centres + random.choice([-1, 1], (n, 3, 2)) / 512, size)


def slivers(random: Random, n: int, size: Size) -> np.ndarray:
    ends = between(random, 0.1, 0.9, n, 2, 2) * size
    apex = ends.mean(axis=1, keepdims=True) + between(random, -0.7, 0.7, n, 1, 2)
    return at_pixels(np.concatenate([ends, apex], axis=1), size) * between(random, 0.3, 8, n, 3, 1)


def denormals(random: Random, n: int, size: Size) -> np.ndarray:
    """So far away that a/w, or its gradient, is subnormal."""
    return np.ldexp(inside(random, n, size), random.integers(116, 124, (n, 1, 1)))


FAMILIES: dict[str, Callable[[Random, int, Size], np.ndarray]] = {
    family.__name__: family
    for family in (
        inside,
        clipped,
        behind,
        grazing,
        near_w0,
        horizon,
        on_centres,
        snap_ties,
        slivers,
        denormals,
    )
}


def sample_case(each: int, seed: int = 0, size: Size = (32, 32), **conventions: Any) -> Case:
    """`each` triangles of every family in turn, with a value of every qualifier, and depth."""
    random = np.random.default_rng(seed)
    positions = np.concatenate([family(random, each, size) for family in FAMILIES.values()])
    weights = np.where(np.repeat(list(FAMILIES), each)[:, None] == "horizon", [1, 0, 0], 1)
    values = between(random, -1, 3, 3, len(positions), 3).astype(np.float32)
    attributes = dict(zip(("smooth", "noperspective", "flat"), values, strict=True))
    qualifiers = {name: name for name in attributes}
    return case_from_arrays(
        positions.astype(np.float32),
        attributes,
        size,
        weights=weights,
        qualifiers=qualifiers,
        depth=True,
        **conventions,
    )
