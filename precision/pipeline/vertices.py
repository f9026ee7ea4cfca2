"""Triangles as the pipeline holds them."""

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
