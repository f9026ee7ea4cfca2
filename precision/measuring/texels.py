"""Which pixels fetch the wrong texel. A lookup takes ⌊size · coordinate⌋, decided here exactly."""

import numpy as np

from precision.measuring.field import Field
from precision.numbers.literal import elementwise
from precision.numbers.primitives import two_product
from precision.numbers.value import Value


def wrong_texels(
    field: Field, size: int, value: Value, truth: np.ndarray, *at: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where a finite value and its truth fetch different texels, and where the truth is on a texel's edge."""
    with np.errstate(all="ignore"):
        drawn, true = value.floats() * size, truth * size
        wrong, tie = np.floor(drawn) != np.floor(true), np.zeros(len(truth), bool)
        doubtful = _near_whole(true)
        if value.exact().dtype == object:
            doubtful |= _near_whole(drawn)
        else:  # in a float64 value, only a product that was rounded can be on the wrong side
            whole = np.flatnonzero(drawn == np.floor(drawn))
            doubtful[whole] |= two_product(value.floats()[whole], float(size))[1] != 0
    close = np.flatnonzero(doubtful)
    if len(close):
        texel, tie[close] = field.texels(size, *(column[close] for column in at))
        wrong[close] = texel != elementwise(lambda x: _floor_of_product(x, size), value[close].exact())
    return wrong, tie


def _near_whole(x: np.ndarray) -> np.ndarray:
    """Whether the two roundings behind x could have carried it across a whole number."""
    return ~(abs(x - np.rint(x)) > 2.0**-50 * abs(x))


def _floor_of_product(x: float, size: int) -> int:
    top, bottom = x.as_integer_ratio()
    return top * size // bottom
