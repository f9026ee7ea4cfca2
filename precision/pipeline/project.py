"""From clip space to the window: divide by w, map to the viewport, snap to subpixels."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from precision.numbers.literal import elementwise
from precision.numbers.value import Value, mul_add
from precision.pipeline.settings import Frame


class Window(NamedTuple):
    """Positions in pixels, with y growing downward, and depth from 0 to 1."""

    x: Value
    y: Value
    depth: Value


def project(position: Value, frame: Frame) -> Window:
    x, y, z, w = (position[..., i] for i in range(4))
    half_width, half_height = frame.width / 2, frame.height / 2
    window_x = mul_add(x / w, half_width, half_width)
    window_y = mul_add(y / w, -half_height if frame.y_up else half_height, half_height)
    depth = z / w if frame.zero_to_one else mul_add(z / w, 0.5, 0.5)
    return Window(window_x, window_y, depth)


def snap(coordinate: Value, bits: int) -> Value:
    """The nearest multiple of 2^−bits, ties to even. Hardware converts to fixed point, with no other rounding."""

    def nearest(x: Fraction | float) -> Fraction | float:
        return x if isinstance(x, float) else Fraction(round(x * 2**bits), 2**bits)

    exact = coordinate.exact()
    with np.errstate(over="ignore"):
        snapped = elementwise(nearest, exact) if exact.dtype == object else np.rint(exact * 2**bits) / 2**bits
    return coordinate.type.of(snapped)
