"""A textured ground plane, from its size and how often its texture repeats."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.numbers.literal import fractions
from precision.scene.arrays import with_triangles
from precision.scene.case import Case
from precision.scene.values import (
    choice,
    exact_array,
    finite_number,
    place,
    whole_number,
    wrong_shape,
)

MAX_SUBDIVISIONS = 256


def with_ground(
    case: Case,
    size: Any,
    repeats: Any,
    height: Any = 0,
    centre: Any = (0, 0),
    subdivisions: Any = 1,
    normal: str | None = None,
) -> Case:
    """`case` holding a level rectangle of `subdivisions`² quads, whose `uv` runs from 0 to `repeats`."""
    if case.camera is None:
        raise InputError("is in world space, so the case needs a [camera]")
    look = case.camera.look
    if normal is None and look and not (look.up[0] or look.up[1]):
        # Either a world with z up, or a view straight down on one with y up.
        raise InputError(
            'the camera\'s up is along z, so say which way the ground faces: normal = "z" or "y"'
        )
    upward = "xyz".index(choice("normal", "y" if normal is None else normal, ("y", "z")))
    with place("subdivisions"):
        n = whole_number(subdivisions, MAX_SUBDIVISIONS)
    with place("height"):
        height = finite_number(height)
    size, repeats, centre = _pair(size, "size"), _pair(repeats, "repeats"), _pair(centre, "centre")
    if min(size) <= 0:
        raise InputError("size: must be greater than 0")

    steps = np.array([[Fraction(i, n)] for i in range(n + 1)])
    lines = exact_array(centre + (steps - Fraction(1, 2)) * size, "size")
    texture = exact_array(steps * repeats, "repeats")
    i, j = np.indices((n + 1, n + 1)).reshape(2, -1)
    columns = [lines[i, 0], lines[j, 1]]
    columns.insert(upward, exact_array([height], "height").repeat(len(i)))
    a = np.flatnonzero((i < n) & (j < n))
    b, c, d = a + 1, a + n + 2, a + n + 1
    faces = np.stack([a, b, c, a, c, d], axis=1).reshape(-1, 3)
    uv = np.stack([texture[i, 0], texture[j, 1]], axis=1)
    return with_triangles(case, np.stack(columns, axis=1), {"uv": uv}, faces=faces)


def _pair(values: Any, name: str) -> np.ndarray:
    array = exact_array(values, name)
    if array.shape not in ((), (2,)):
        raise wrong_shape(name, "a number, or one for each of the ground's two axes", array)
    return fractions(np.broadcast_to(array, 2))
