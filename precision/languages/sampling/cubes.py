"""A cube map's faces: which one a direction meets, and what lies beyond each edge."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from precision.graph.tables import Table, fetch
from precision.languages.sampling.texels import TextureLevel, clamped, traced
from precision.numbers.value import where

Vector = Sequence[Any]
FAVOUR = 1 + 2.0**-30  # on an edge z wins over y, and y over x; this lets an enclosure see that
LAST = 1 - 2.0**-28  # the greatest coordinate on a face, so that its nearest texel is on that face
# For +X, −X, +Y, −Y, +Z and −Z: the directions of s, of t, and of the face itself.
AXES = np.array(
    [
        [[0, 0, -1], [0, -1, 0], [1, 0, 0]],
        [[0, 0, 1], [0, -1, 0], [-1, 0, 0]],
        [[1, 0, 0], [0, 0, 1], [0, 1, 0]],
        [[1, 0, 0], [0, 0, -1], [0, -1, 0]],
        [[1, 0, 0], [0, -1, 0], [0, 0, 1]],
        [[-1, 0, 0], [0, -1, 0], [0, 0, -1]],
    ]
)


class Face:
    """The face that a direction meets."""

    def __init__(self, direction: Vector) -> None:
        x, y, z = direction = [traced(part) for part in direction]
        self._is_z = (abs(z) * FAVOUR > abs(x)) & (abs(z) * FAVOUR > abs(y))
        self._is_y = abs(y) * FAVOUR > abs(x)
        is_negative = self._by_axis(x, y, z) < 0
        self._sign = where(is_negative, -1, 1)
        self.number = self._by_axis(0, 2, 4) + where(is_negative, 1, 0)
        s, t, self._distance = self._turned(direction)
        self._at = s / self._distance, t / self._distance  # from −1 to 1

    def _by_axis(self, x: Any, y: Any, z: Any) -> Any:
        return where(self._is_z, z, where(self._is_y, y, x))

    def _turned(self, vector: Vector) -> Vector:
        """Along the face's `AXES`."""
        (x, y, z), sign = vector, self._sign
        s, t = self._by_axis(-z * sign, x, x * sign), self._by_axis(-y, z * sign, -y)
        return s, t, self._by_axis(x, y, z) * sign

    @property
    def coordinate(self) -> Vector:
        return [clamped(x * 0.5 + 0.5, 0, LAST) for x in self._at]

    def step(self, of_direction: Vector) -> Vector:
        """The derivative of the coordinate, from that of the direction."""
        *along, outward = self._turned(of_direction)
        return [(step - x * outward) / self._distance * 0.5 for step, x in zip(along, self._at, strict=True)]


def seamless_index(levels: Sequence[TextureLevel], level: TextureLevel, x: Any, y: Any, face: Any) -> Any:
    """The number of a texel that may be one step off its face. Past a corner, it is the face's own corner."""
    size, longest = level.size[0], levels[0].size[0] + 2
    off_across, off_down = (x < 0) | (x > size - 1), (y < 0) | (y > size - 1)
    side = where(off_down, where(y < 0, 0, 1), where(x < 0, 2, 3))
    place = ((level.number * 6 + face) * 4 + side) * longest + (where(off_down, x, y) + 1)
    return where(off_across | off_down, fetch(_borders(tuple(levels)), place), level.texel((x, y, face)))


@lru_cache(16)
def _borders(levels: tuple[TextureLevel, ...]) -> Table:
    """The texels around each face: by level, face, side, and place along that side from −1."""
    numbers = np.zeros((len(levels), 6, 4, levels[0].size[0] + 2), np.uint32)
    for level in levels:
        size = level.size[0]
        along = np.arange(-1, size + 1)
        before, after = np.full_like(along, -1), np.full_like(along, size)
        places = np.stack([[along, along, before, after], [before, after, along, along]], axis=-1)
        places[:, [0, -1]] = places[:, [0, -1]].clip(0, size - 1)
        # In half texels from the cube's centre. One step off a face is folded over the edge.
        on_face = 2 * places + 1 - size
        height = size - (abs(on_face) > size).any(axis=-1, keepdims=True)
        points = np.einsum("spk,fkd->fspd", np.append(on_face.clip(-size, size), height, axis=-1), AXES)
        face = (points @ AXES[:, 2].T).argmax(axis=-1)
        x, y, _ = (np.einsum("fspkd,fspd->kfsp", AXES[face], points) + size - 1) // 2
        numbers[level.number, ..., : size + 2] = level.texel((x, y, face))
    return Table(numbers.reshape(-1, 1))
