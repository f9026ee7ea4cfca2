"""Triangles as the pipeline holds them, and the vertex transform."""

from typing import NamedTuple

import numpy as np

from precision.numbers.value import Value, mul_add


class Triangles(NamedTuple):
    """Many triangles in clip space: as they were given, or the pieces that clipping leaves."""

    position: Value  # (triangles, 3, 4)
    weight: Value  # (triangles, 3)
    attribute: Value  # (triangles, 3, components)
    qualifiers: tuple[str, ...]  # one for each component
    source: np.ndarray  # (triangles,) the given triangle that each is a piece of, in rising order
    is_cut: np.ndarray  # (triangles, 3) whether the clipper made the vertex


def transform(matrix: Value, position: Value) -> Value:
    """A 4 × 4 matrix times each position, summed in the order of its columns."""
    x, y, z, w = (position[..., i, None] for i in range(4))
    from_x = matrix[:, 0] * x
    from_xy = mul_add(matrix[:, 1], y, from_x)
    from_xyz = mul_add(matrix[:, 2], z, from_xy)
    clip_position = mul_add(matrix[:, 3], w, from_xyz)
    return clip_position
