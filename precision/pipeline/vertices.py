"""Triangles as the pipeline holds them, and the vertex transform."""

from typing import NamedTuple

import numpy as np

from precision.numbers.value import Value, mul_add
from precision.pipeline.geometry import multiply_then_add


class Triangles(NamedTuple):
    """Many triangles in clip space: as they were given, or the pieces that clipping leaves."""

    position: Value  # (triangles, 3, 4)
    weight: Value  # (triangles, 3)
    attribute: Value  # (triangles, 3, components)
    qualifiers: tuple[str, ...]  # one for each component
    source: np.ndarray  # (triangles,) the given triangle that each is a piece of, in rising order
    is_cut: np.ndarray  # (triangles, 3) whether the clipper made the vertex

    def reordered(self, order: np.ndarray) -> "Triangles":
        """With each triangle's vertices in the order (triangles, 3)."""
        index = np.arange(len(order))[:, None], order
        position, weight, attribute = self.position[index], self.weight[index], self.attribute[index]
        return Triangles(position, weight, attribute, self.qualifiers, self.source, self.is_cut[index])


def transform(matrix: Value, position: Value, fuse: bool = True) -> Value:
    """A 4 × 4 matrix times each position, summed in the order of its columns."""
    x, y, z, w = (position[..., i, None] for i in range(4))
    added = mul_add if fuse else multiply_then_add
    from_x = matrix[:, 0] * x
    from_xy = added(matrix[:, 1], y, from_x)
    from_xyz = added(matrix[:, 2], z, from_xy)
    clip_position = added(matrix[:, 3], w, from_xyz)
    return clip_position
