"""From an interpolated depth to what the depth buffer holds: bias, clamp and format.

See docs/reference/depth.md.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from precision.numbers import functions
from precision.numbers.literal import fractions
from precision.numbers.value import Value, floor, where
from precision.pipeline.geometry import Triple
from precision.pipeline.planes import plane_through
from precision.pipeline.project import project_pieces, snap, snapped
from precision.pipeline.raster import Raster

CODES = {"unorm16": 2**16 - 1, "unorm24": 2**24 - 1}  # what stands for a depth of 1


def depth_slope(xs: Triple, ys: Triple, depths: Triple) -> Value:
    """The larger of depth's changes per pixel, across and down."""
    plane = plane_through(xs, ys, depths, 0, "reciprocal")
    return functions.max(abs(plane.ddx), abs(plane.ddy))


def depth_bias(constant_term: Value, factor: Value, slope: Value, limit: Value) -> Value:
    """constant·r + factor·m. A positive limit caps it from above, and a negative one from below."""
    bias = constant_term + where(factor == 0, 0, factor * slope)  # an edge-on piece's slope is infinite
    return where(((limit > 0) & (bias > limit)) | ((limit < 0) & (bias < limit)), limit, bias)


def buffer_steps(format: str, depth: np.ndarray) -> np.ndarray:
    """From one depth that the buffer can hold to the next, near each `depth`."""
    if format in CODES:
        return np.full(len(depth), 1 / CODES[format])
    size = np.where(np.isfinite(depth), abs(depth), 1).clip(2.0**-126)
    return np.ldexp(1.0, np.frexp(size)[1] - 24)


def bias_unit(format: str, largest_depth: np.ndarray) -> np.ndarray:
    """r, as Fractions: one step of the buffer, which for float32 is taken at a primitive's largest depth."""
    if format in CODES:
        return np.full(len(largest_depth), Fraction(1, CODES[format]))
    return fractions(buffer_steps(format, largest_depth))


def piece_biases(raster: Raster, piece: np.ndarray, terms: Sequence[np.ndarray], format: str) -> Value:
    """The bias of some pieces, from the exact constant, slope factor and limit of each."""
    settings, number, (constant, factor, limit) = raster.settings, raster.number, terms
    x, y, z = project_pieces(raster.pieces.take(piece), raster.frame, settings)
    if settings.setup_from == "snapped":
        x, y = snapped(x, settings), snapped(y, settings)
    unit = bias_unit(format, abs(z.floats()).max(axis=1))
    if settings.depth_rules == "llvmpipe" and format in CODES:
        unit = 2 * unit
    slope = depth_slope(*((v[:, 0], v[:, 1], v[:, 2]) for v in (x, y, z)))
    return depth_bias(number.of(constant * unit), number.of(factor), slope, number.of(limit))


def stored_depth(depth: Value, format: str, rules: str = "api") -> np.ndarray:
    """What a buffer holds for each depth, from 0 to 1, as float64. NaN stays NaN."""
    depth = where(depth < 0, 0, where(depth > 1, 1, depth))
    if format not in CODES:
        return functions.cast(depth, "float32").floats()
    codes = CODES[format]
    if rules == "llvmpipe":  # it rounds the product to the type first
        return snap(depth * codes, 0).floats() / codes
    unrounded = functions.cast(depth, "float64" if depth.type.compiles else "exact")
    return floor(unrounded * codes + 0.5).floats() / codes
