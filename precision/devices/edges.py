"""The triangles that snapping could have brought onto a pixel, however thin they are."""

from collections.abc import Iterator

import numpy as np

from precision.devices.submission import FLOAT32
from precision.measuring import TILE, draw
from precision.scene.case import Case
from precision.truth import expanded


def edges_near(
    case: Case, x: np.ndarray, y: np.ndarray, reach: float
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of a triangle and a point's index, for each triangle with an edge within `reach` of a point."""
    raster, order = draw(case, FLOAT32), np.argsort(y)
    left, right, top, bottom = raster.boxes() + np.array([[-reach], [reach], [-reach], [reach]])
    xs, ys = raster.x.floats(), raster.y.floats()
    first, stop = np.searchsorted(y[order], [top, bottom])
    for piece, nth in expanded(first, stop, TILE):
        point = order[nth]
        boxed = (left[piece] <= x[point]) & (x[point] <= right[piece])
        piece, point = piece[boxed], point[boxed]
        from_x, from_y = x[point, None] - xs[piece], y[point, None] - ys[piece]
        along_x, along_y = (np.roll(v[piece], -1, axis=1) - v[piece] for v in (xs, ys))
        with np.errstate(all="ignore"):
            share = ((from_x * along_x + from_y * along_y) / (along_x**2 + along_y**2)).clip(0, 1)
            close = ((from_x - share * along_x) ** 2 + (from_y - share * along_y) ** 2 <= reach**2).any(
                axis=1
            )
        yield raster.pieces.source[piece[close]], point[close]
