"""Seeded families of random triangles, and pixels that they cover.

Each triangle is built in view space, in metres, around a point `p` that is seen at a pixel's centre. So even
the thinnest covers a pixel. Vectors are arrays of shape (3, triangles).
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Literal

import numpy as np

import precision as pr
from precision.studies.scenes.sampled import ahead, project
from precision.study import uniform
from precision.study.exact import atan2
from precision.study.sweeps import dot, length

Family = Literal["game", "slivers", "huge", "near_eye", "horizon"]
Random = Callable[[str, int], np.ndarray]  # a purpose and a count → that many numbers in [0, 1) per triangle
Shape = tuple[np.ndarray, list[np.ndarray], tuple[int, int, int]]  # p, the vertices and their weights

WIDTH, HEIGHT, FOCAL_PX, NEAR_M = 1920, 1080, 960, 1 / 1024
FOV_Y = 2 * atan2(HEIGHT, 2 * FOCAL_PX)
CAMERA = ahead(FOV_Y, NEAR_M, aspect=Fraction(WIDTH, HEIGHT), depth_range="zero-to-one", reversed_depth=True)


def between(random: Random, purpose: str, low: float, high: float) -> np.ndarray:
    """Numbers between two powers of two, with as many in each octave."""
    octave, within = random(purpose, 2)
    octaves = np.frexp(high / low)[1] - 1
    return np.ldexp(low * (1 + within), (octave * octaves).astype(int))


def vector(random: Random, purpose: str) -> np.ndarray:
    return unit(2 * random(purpose, 3) - 1)


def unit(a: np.ndarray) -> np.ndarray:
    return a / length(*a)


def window_point(random: Random, purpose: str) -> np.ndarray:
    return random(purpose, 2) * [[WIDTH], [HEIGHT]]


def pixel_of_p(random: Random) -> np.ndarray:
    return np.floor(window_point(random, "p")) + 0.5


def ray(point: np.ndarray) -> np.ndarray:
    """What a window point sees at depth 1."""
    x, y = point
    return np.stack([(x - WIDTH / 2) / FOCAL_PX, (HEIGHT / 2 - y) / FOCAL_PX, np.ones(len(x))])


def seen(random: Random, nearest: float, farthest: float) -> np.ndarray:
    return ray(pixel_of_p(random)) * between(random, "depth", nearest, farthest)


def around(random: Random, p: np.ndarray, a: np.ndarray, b: np.ndarray) -> Shape:
    """Two vertices at p + a and p + b, and a third that puts p inside."""
    s, t = 0.25 + random("third", 2)
    return p, [p + a, p + b, p - s * a - t * b], (1, 1, 1)


def game(random: Random) -> Shape:
    p = seen(random, 1, 128)
    size = between(random, "size", 4, 256) * p[2] / FOCAL_PX
    return around(random, p, size * vector(random, "a"), size * vector(random, "b"))


def slivers(random: Random) -> Shape:
    p = seen(random, 1, 128)
    size = between(random, "size", 32, 512) * p[2] / FOCAL_PX
    along, across = size * vector(random, "a"), size * vector(random, "b")
    return around(random, p, along, across / between(random, "thinness", 64, 4096) - along)


def huge(random: Random) -> Shape:
    p, size = seen(random, 1, 16), between(random, "size", 64, 16384)
    return around(random, p, size * vector(random, "a"), size * vector(random, "b"))


def near_eye(random: Random) -> Shape:
    p = seen(random, 0.5, 4)
    close = vector(random, "a") * between(random, "distance", 2**-12, 2**-2)
    return around(random, p, close - p, p[2] * vector(random, "b"))


def horizon(random: Random) -> Shape:
    p = seen(random, 1, 16)
    a, b = unit(ray(window_point(random, "a"))), unit(ray(window_point(random, "b")))
    s, t = p[2] * (0.125 + random("back", 2))
    return p, [p - s * a - t * b, a, b], (1, 0, 0)


FAMILIES: dict[Family, Callable[[Random], Shape]] = {
    "game": game, "slivers": slivers, "huge": huge, "near_eye": near_eye, "horizon": horizon,
}  # fmt: skip


def seeded(family: Family, indices: range, seed: int) -> Random:
    return lambda purpose, count: uniform(seed, indices, count, f"{family}/{purpose}")


def random_case(family: Family, indices: range, seed: int = 0, texture_size: int = 2048) -> pr.Case:
    """A family's triangles in clip space, as float32 values, with depth reversed and no far plane."""
    random = seeded(family, indices, seed)
    p, vertices, weights = FAMILIES[family](random)
    # The texture repeats once a metre, along a line in the triangle's plane.
    axis, at_p = unit(vertices[1] - weights[1] * p), 4 * random("u", 1)[0]
    u = [k * at_p + dot(v - k * p, axis) for v, k in zip(vertices, weights, strict=True)]
    clip = [project(CAMERA, *v, weight=k) for v, k in zip(vertices, weights, strict=True)]
    return pr.case_from_arrays(
        np.array(clip, np.float32).transpose(1, 0, 2),
        {"u": np.array(u, np.float32).T},
        (WIDTH, HEIGHT),
        weights=weights,
        texture_size={"u": texture_size},
        api="d3d",
    )


def covered_pixels(truth: pr.Truth, random: Random, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Centres x, y of shape (triangles, 3·rows): the first, last and one more pixel of random rows.

    A row in which the triangle covers nothing gives way to the row of p.
    """
    triangle = np.repeat(np.arange(len(truth.case)), rows)
    top, bottom = (limit[triangle] for limit in truth.rows())
    down, across = (random(purpose, rows).T.ravel() for purpose in ("rows", "columns"))

    def spans(y: np.ndarray) -> np.ndarray:
        return np.clip(truth.spans(triangle, np.full(len(y), 0.5), y), 0, WIDTH)

    y = np.floor(top + down * (bottom - top)) + 0.5
    first, stop = spans(y)
    y = np.where(first < stop, y, pixel_of_p(random)[1, triangle])
    first, stop = spans(y)
    columns = np.stack([first, np.floor(first + across * (stop - first)), stop - 1], axis=1)
    x = columns.clip(0, WIDTH - 1) + 0.5
    return x.reshape(-1, 3 * rows), np.repeat(y, 3).reshape(-1, 3 * rows)
