"""A textured ground plane, from its size and how often its texture repeats."""

from fractions import Fraction

import numpy as np

from precision.errors import InputError
from precision.scene.arrays import with_triangles
from precision.scene.case import Case
from precision.scene.schema import GroundTable
from precision.scene.values import checked_array


def with_ground(case: Case, ground: GroundTable) -> Case:
    """`case` holding a level rectangle of `subdivisions`² quads, whose `uv` runs from 0 to `repeats`."""
    look = case.require_camera().look
    if ground.normal is None and look and not (look.up[0] or look.up[1]):
        # Either a world with z up, or a view straight down on one with y up.
        raise InputError(
            'the camera\'s up is along z, so say which way the ground faces: normal = "z" or "y"'
        )
    if min(ground.size) <= 0:
        raise InputError("size: must be greater than 0")
    n, upward = ground.subdivisions, "xyz".index(ground.normal or "y")
    steps = np.array([[Fraction(i, n)] for i in range(n + 1)])
    lines = checked_array((steps - Fraction(1, 2)) * ground.size + ground.centre, "size")
    texture = checked_array(steps * ground.repeats, "repeats")
    i, j = np.indices((n + 1, n + 1)).reshape(2, -1)
    columns = [lines[i, 0], lines[j, 1]]
    columns.insert(upward, checked_array([ground.height], "height").repeat(len(i)))
    a = np.flatnonzero((i < n) & (j < n))
    b, c, d = a + 1, a + n + 2, a + n + 1
    faces = np.stack([a, b, c, a, c, d], axis=1).reshape(-1, 3)
    uv = np.stack([texture[i, 0], texture[j, 1]], axis=1)
    return with_triangles(case, np.stack(columns, axis=1), {"uv": uv}, faces=faces)
