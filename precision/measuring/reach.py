"""How far along a row a rounded coverage test could possibly draw.

A long thin triangle fills almost none of its bounding box. These bounds only spare the pipeline the pixels
that it is sure to reject; they never decide one.
"""

import numpy as np

from precision.numbers.formats import FloatFormat
from precision.numbers.scalar import EXACT, Mp
from precision.numbers.value import NumberType
from precision.pipeline.clip import distance
from precision.pipeline.geometry import inverse_rows
from precision.pipeline.project import rows_run_up
from precision.pipeline.raster import Raster, UnclippedRaster

DOUBT = 2.0**-18  # 32 roundings of float32, in any mode
RANGE = 2.0**100  # magnitudes within this neither overflow nor lose more than that to underflow


class Reach:
    """For each piece, planes A·x + B·y + C that are not negative at any point that it draws."""

    def __init__(self, raster: Raster) -> None:
        self.planes = np.zeros((3, len(raster.pieces.source), 1))
        unclipped = isinstance(raster, UnclippedRaster)
        by_edges = raster.settings.coverage != "scanlines" and raster.settings.method != "unsplit"
        if _as_good_as_float32(raster.number) and (unclipped or by_edges):
            with np.errstate(all="ignore"):
                a, b, c, size = _shares(raster) if isinstance(raster, UnclippedRaster) else _edges(raster)
                self.planes = np.where(size < RANGE, [a, b, c + DOUBT * size], 0)

    def columns(self, piece: np.ndarray, y: np.ndarray, dx: float = 0) -> tuple[np.ndarray, np.ndarray]:
        """Each piece draws no point (x + ½ + dx, y) outside first ≤ x < stop. They may be infinite."""
        a, b, c = self.planes[:, piece]
        at_zero = b * y[:, None] + c
        with np.errstate(all="ignore"):
            crossing = -at_zero / a - (0.5 + dx)
        first = np.where(a > 0, np.ceil(crossing), -np.inf).max(axis=1)
        stop = np.where(a < 0, np.floor(crossing) + 1, np.inf).min(axis=1)
        return first, np.where(((a == 0) & (at_zero < 0)).any(axis=1), -np.inf, stop)


def _as_good_as_float32(number: NumberType) -> bool:
    format = getattr(number, "format", None)
    if isinstance(format, FloatFormat) and not getattr(number, "reciprocal", None):
        return format.exponent_bits >= 8 and format.fraction_bits >= 23
    return number is EXACT or (isinstance(number, Mp) and number.bits >= 24)


def _edges(raster: Raster) -> tuple[np.ndarray, ...]:
    # Within a box of w × h, an edge function is out by at most e = 8 roundings of w·h. The three add up to
    # the area, so where they seem to agree in sign, in either winding, none is below −2e.
    x, y = raster.x.floats(), raster.y.floats()
    if rows_run_up(raster.frame, raster.settings):
        y = raster.frame.height - y
    j, k = [1, 2, 0], [2, 0, 1]
    a, b = y[:, j] - y[:, k], x[:, k] - x[:, j]
    winding = np.where(a[:, :1] * b[:, 1:2] < b[:, :1] * a[:, 1:2], -1, 1)
    size = (np.ptp(x, axis=1, keepdims=True) + 1) * (np.ptp(y, axis=1, keepdims=True) + 1)
    return winding * a, winding * b, -winding * (a * x[:, j] + b * y[:, j]), size


def _shares(raster: UnclippedRaster) -> tuple[np.ndarray, ...]:
    # The planes are those that the pipeline has set up, roundings and all. At a device point, which lies
    # within ±1, each is out by a few roundings of its coefficients' size.
    x, y, w = ((v[:, 0], v[:, 1], v[:, 2]) for v in (raster.x, raster.y, raster.w))
    shares = np.array([[part.floats() for part in row] for row in inverse_rows(x, y, w)]).T
    planes, sizes = [shares], [abs(shares).sum(axis=1) + 1 / RANGE]
    for limit in "near", "far":
        d = distance(limit, raster.pieces.position, raster.frame, raster.settings).floats()
        planes.append((shares * d[:, None]).sum(axis=2, keepdims=True))
        size = (sizes[0] * abs(d)).sum(axis=1) + 1 / RANGE
        sizes.append(np.where(sizes[0].max(axis=1) < RANGE, size, np.inf)[:, None])
    a, b, c = np.moveaxis(np.concatenate(planes, axis=2), 1, 0)
    window = 2 * a / raster.frame.width, 2 * b / raster.frame.height, c - a - b, np.concatenate(sizes, axis=1)
    never = np.isnan(shares).any(axis=(1, 2))[:, None]  # as when two vertices are the same
    return tuple(np.where(never, nothing, part) for nothing, part in zip((0, 0, -1, 0), window, strict=True))
