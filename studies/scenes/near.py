"""Triangles with one vertex, the tip, near w = 0 in each of three senses."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

import precision as pr
from precision.study import uniform
from precision.study.exact import floats

SIZE = 1024
VIEWPORT = SIZE, SIZE
MEANINGS = {
    "off_screen": "flying off screen",  # clip x and y stay
    "at_eye": "nearing the eye",  # the place on screen stays
    "at_infinity": "receding",  # the position stays, and u there is a rate
}
START = [["0.3", "-1.1", "1", "1"], ["4.3", "2.2", "5.1", "2"], ["-6.1", "4.4", "7.3", "3"]]  # x, y, w, u
IN_VIEW = Fraction(4, 5)  # brings a tip that keeps its place on screen inside the frame


def near(meaning: str, ws: Sequence[Any], triangles: int = 1, seed: int = 0, api: str = "gl") -> pr.Case:
    """For each of `ws` in turn, a family of `triangles` whose vertex 0 has that w, or that weight.

    Depth is z = w/2 throughout, so that under every API the near plane takes nothing in front of the eye.
    """
    if meaning not in MEANINGS:
        raise pr.InputError(f"meaning must be one of {', '.join(MEANINGS)}, not {meaning!r}")
    x, y, w, u = np.moveaxis(np.tile(family(triangles, seed), (len(ws), 1, 1)), -1, 0)
    small, weight = np.repeat([Fraction(w) for w in ws], triangles), np.ones(w.shape, object)
    scale = {"off_screen": 1, "at_eye": IN_VIEW * small, "at_infinity": IN_VIEW}[meaning]
    x[:, 0] *= scale
    y[:, 0] *= scale
    (weight if meaning == "at_infinity" else w)[:, 0] = small
    positions = np.stack([x, y, w / 2, w], axis=-1)
    return pr.case_from_arrays(positions, {"u": u}, VIEWPORT, weights=weight, api=api)


def family(triangles: int, seed: int) -> np.ndarray:
    """The starting triangle, then others with its x, y, w and u scaled at random, as Fractions."""
    draws = uniform(seed, triangles, 12, "family").T.reshape(triangles, 3, 4)
    least, most = np.array([[300, 300, 1000, 1000], [1100, 1100, 2000, 2000]])
    thousandths = np.floor(least + draws * (most - least)).astype(int).astype(object)
    thousandths[0] = thousandths[:, 0, 2] = 1000
    return np.array([[Fraction(text) for text in vertex] for vertex in START]) * thousandths / 1000


def sight_lines(case: pr.Case, along_base: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Window points at the ends of lines from the tip, or from where it leaves the frame, to the far edge.

    `along_base` is (triangles, lines), from 0 to 1. Each result is (triangles, lines, 2).
    """
    clip = floats(case.positions)
    tip, left, right = np.moveaxis(clip[:, :, None, :2] / clip[:, :, None, 3:], 1, 0)
    base = left + along_base[..., None] * (right - left)
    with np.errstate(divide="ignore"):
        in_frame = ((np.copysign(1, tip - base) - base) / (tip - base)).min(axis=-1, keepdims=True)
    start = base + np.minimum(in_frame, 1) * (tip - base)
    return (1 + start * [1, -1]) * SIZE / 2, (1 + base * [1, -1]) * SIZE / 2


def pixels(case: pr.Case, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The x, y and triangle of pixel centres, crowded towards the tip and the far edge.

    `draws` is (2, triangles, samples), from 0 to 1.
    """
    tip, base = sight_lines(case, draws[0])
    s = draws[1][..., None]
    x, y = np.moveaxis(np.floor(tip + s * s * (3 - 2 * s) * (base - tip)).clip(0, SIZE - 1) + 0.5, -1, 0)
    return x.ravel(), y.ravel(), np.repeat(np.arange(len(case)), x.shape[1])
