"""Where in a pixel coverage is tested and values are evaluated, and which pixels are shaded together."""

import numpy as np

# The standard positions of Direct3D and Vulkan: x and y in sixteenths of a pixel from its centre, y down.
STANDARD = {
    1: [(0, 0)],
    2: [(4, 4), (-4, -4)],
    4: [(-2, -6), (6, -2), (-6, 2), (2, 6)],
    8: [(1, -3), (-1, 3), (5, 1), (-3, -5), (-5, 5), (-7, -1), (3, 7), (7, -7)],
    16: [
        *[(1, 1), (-1, -3), (-3, 2), (4, -1), (-5, -2), (2, 5), (5, 3), (3, -5)],
        *[(-2, 6), (0, -7), (-4, -6), (-6, 4), (-8, 0), (7, -4), (6, 7), (-7, -8)],
    ],
}


def sample_offsets(count: int, upward: bool = False) -> np.ndarray:
    """(count, 2): each sample's place in the picture, from its pixel's centre.

    Where window rows run `upward`, the pattern is upside down. A sample on the border stays on the top one.
    """
    sixteenths = np.array(STANDARD[count]) * [1, -1 if upward else 1]
    return ((sixteenths + 8) % 16 - 8) / 16


def sample_number(x: np.ndarray, count: int) -> np.ndarray:
    """Which of its pixel's samples is at each window x. No two of a pattern share a column."""
    numbers = np.zeros(16, np.int64)
    numbers[np.array(STANDARD[count])[:, 0] + 8] = np.arange(count)
    return numbers[(16 * x).astype(np.int64) % 16]


def slots(x: np.ndarray, y: np.ndarray, viewport: tuple[int, int], count: int) -> np.ndarray:
    """The place of each sample in a buffer that is ordered by row, column and sample."""
    pixel = y.astype(np.int64) * viewport[0] + x.astype(np.int64)
    return pixel if count == 1 else pixel * count + sample_number(x, count)


def centroid(centre: np.ndarray, samples: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """One coordinate of where `centroid` evaluates, from those of the samples, (count, pixels).

    By Direct3D's rule it is the first sample that is drawn, or the centre if all are drawn, or none.
    """
    partly, at = np.flatnonzero(drawn.any(axis=0) & ~drawn.all(axis=0)), centre.copy()
    at[partly] = samples[drawn[:, partly].argmax(axis=0), partly]
    return at


def quad_steps(x: np.ndarray, y: np.ndarray, upward_from: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The steps of ±1 from each point to the other column and row of its quad, of 2 × 2 pixels.

    Quads start at the window's origin: the top row, or else the bottom of a frame so many pixels high.
    """
    column, row = x.astype(np.int64), y.astype(np.int64) + (upward_from or 0)
    return 1 - 2 * (column & 1), 1 - 2 * (row & 1)
