"""The order in which set-up takes a piece's vertices. It decides which differences are rounded."""

import numpy as np

from precision.numbers.value import Value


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
