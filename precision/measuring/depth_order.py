"""Where drawn depths let the wrong surface win. As in the truth, the later one wins a tie."""

import numpy as np

from precision.measuring.truth import Truth

HIDDEN, BLENDED = 1, -1  # the rivals of a pixel's true front: what should lose to it, and what should win


class DepthOrder:
    """Sets each pixel's true front against its closest rivals, by the depths that were drawn."""

    def __init__(self, truth: Truth, away: int) -> None:
        self.truth, self.away, pixels = truth, away, truth.width * truth.height
        # Row 0 is of the front. Triangles count from 1, since untouched zeros take no memory.
        self._depth, self._triangle = np.zeros((3, pixels)), np.zeros((3, pixels), np.int32)

    def add(
        self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray, visible: np.ndarray, depth: np.ndarray
    ) -> None:
        """Fragments that are truly covered and were drawn, in the order of their triangles."""
        pixels = y.astype(np.int64) * self.truth.width + x.astype(np.int64)
        roles = np.where(visible, np.where(self.truth.visibility.opaque[triangle], 0, BLENDED), HIDDEN)
        for role in 0, HIDDEN, BLENDED:
            mine, best, holder = roles == role, self._depth[role], self._triangle[role]
            pixel, nearness = pixels[mine], depth[mine] * self.away * (role or 1)
            best[pixel[holder[pixel] == 0]] = np.inf
            np.minimum.at(best, pixel, nearness)
            leads = nearness == best[pixel]
            np.maximum.at(holder, pixel[leads], triangle[mine][leads].astype(np.int32) + 1)

    def wrong(self) -> np.ndarray:
        """Rows of the true front, x and y, where it and a rival are drawn in the wrong order."""
        found = []
        for role in HIDDEN, BLENDED:
            pixel = np.flatnonzero(self._triangle[role])
            pixel = pixel[self._triangle[0, pixel] > 0]
            front, rival = self._triangle[0, pixel] - 1, self._triangle[role, pixel] - 1
            lead = role * self._depth[0, pixel] - self._depth[role, pixel]
            swapped = (lead > 0) | ((lead == 0) & (role * (rival - front) > 0))
            y, x = np.divmod(pixel[swapped], self.truth.width)
            rows = np.stack([front[swapped], x, y], axis=1)
            found.append(rows[~self._meet(front[swapped], rival[swapped], x, y)])
        return np.unique(np.concatenate(found), axis=0)

    def _meet(self, front: np.ndarray, rival: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Whether two planes truly cross within a pixel of here, where either may win."""
        gaps, pair = self.truth.visibility.gaps(front, rival)
        a, b, c = gaps[pair].T
        twice = a * (2 * x + 1).astype(object) + b * (2 * y + 1).astype(object) + 2 * c
        return np.asarray(abs(twice) < 2 * (abs(a) + abs(b)), bool)
