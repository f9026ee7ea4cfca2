"""Triangles as the pipeline holds them, and set-up's order of vertices, which decides what is rounded."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from precision.numbers.value import NumberType, Value, concatenate


class Triangles(NamedTuple):
    """Many triangles in clip space: as they were given, or the pieces that clipping leaves."""

    position: Value  # (triangles, 3, 4)
    weight: Value  # (triangles, 3)
    attribute: Value  # (triangles, 3, components)
    qualifiers: tuple[str, ...]  # one for each component
    source: np.ndarray  # (triangles,) the given triangle that each is a piece of, in rising order
    is_cut: np.ndarray  # (triangles, 3) whether the clipper made the vertex

    @classmethod
    def joined(cls, parts: Sequence["Triangles"]) -> "Triangles":
        if len(parts) == 1:
            return parts[0]
        *values, qualifiers, source, is_cut = zip(*parts, strict=True)
        position, weight, attribute = map(concatenate, values)
        return cls(position, weight, attribute, qualifiers[0], np.concatenate(source), np.concatenate(is_cut))

    def take(self, index: np.ndarray | slice) -> "Triangles":
        position, weight, attribute = self.position[index], self.weight[index], self.attribute[index]
        return Triangles(position, weight, attribute, self.qualifiers, self.source[index], self.is_cut[index])

    def as_type(self, number: NumberType) -> "Triangles":
        position, weight, attribute = (number.of(x) for x in (self.position, self.weight, self.attribute))
        return self._replace(position=position, weight=weight, attribute=attribute)

    def reordered(self, order: np.ndarray) -> "Triangles":
        """With each triangle's vertices in the order (triangles, 3)."""
        index = np.arange(len(order))[:, None], order
        position, weight, attribute = self.position[index], self.weight[index], self.attribute[index]
        return Triangles(position, weight, attribute, self.qualifiers, self.source, self.is_cut[index])


def by_row(y: Value) -> np.ndarray:
    """Vertex numbers, (pieces, 3), by rising y. Ties fall as these five comparisons leave them."""
    y0, y1, y2 = y[:, 0], y[:, 1], y[:, 2]
    orders = np.array([(0, 1, 2), (2, 0, 1), (0, 2, 1), (1, 0, 2), (2, 1, 0), (1, 2, 0)])
    return orders[np.where(y0 <= y1, _first(y1 <= y2, y2 <= y0), 3 + _first(y0 <= y2, y2 <= y1))]


def _first(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    return np.where(p, 0, np.where(q, 1, 2))


def by_winding(x: Value, y: Value, provoking: int) -> np.ndarray:
    """Vertex numbers, (pieces, 3), that give all pieces one winding and leave the provoking vertex put."""
    # Hardware finds the sign in integers. On snapped positions, float64 is as exact.
    (x0, x1, x2), (y0, y1, y2) = x.floats().T, y.floats().T
    with np.errstate(all="ignore"):
        backward = (x0 - x1) * (y2 - y0) < (x2 - x0) * (y0 - y1)
    return np.where(backward[:, None], (1, 0, 2) if provoking == 2 else (0, 2, 1), (0, 1, 2))
