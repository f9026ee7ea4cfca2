"""A few of a frame's visible fragments, spread over all of it, for a check to draw again."""

import numpy as np

from precision.measuring import Fragments


class EvenSample:
    """Give it each tile's fragments with `add`. It keeps up to `most`."""

    def __init__(self, most: int) -> None:
        self.rows = np.empty((0, 3))  # triangle, x and y
        self._most, self._stride = most, 1

    def add(self, fragments: Fragments, visible: np.ndarray) -> None:
        rows = visible[:: self._stride | 1]  # an odd stride does not keep to the same columns of a frame
        self.rows = np.concatenate([self.rows, np.stack([v[rows] for v in fragments[:3]], axis=1)])
        while len(self.rows) > self._most:
            self.rows, self._stride = self.rows[::2], 2 * self._stride
