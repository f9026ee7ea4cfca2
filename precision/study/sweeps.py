"""Small steps that many sweeps take. Sums run in a fixed order, so every machine gets the same bits."""

from collections.abc import Callable
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from precision.errors import InputError


def require_positive(**parameters: Any) -> None:
    """Refuse, by name, a parameter that is or holds anything but finite numbers above zero."""
    for name, values in parameters.items():
        for value in np.ravel(values):
            if not 0 < value < np.inf:
                raise InputError(f"{name} must be finite and greater than 0, not {value}")


def lattice(viewport: tuple[int, int], step: int, start: int = 0) -> np.ndarray:
    """The (x, y) of every `step`-th pixel of every `step`-th row."""
    return np.mgrid[start : viewport[0] : step, start : viewport[1] : step].reshape(2, -1).T


def dot(a: Any, b: Any) -> Any:
    """The dot product of vectors whose coordinates run along the first axis."""
    return reduce(add, (p * q for p, q in zip(a, b, strict=True)))


def length(*coordinates: Any) -> Any:
    return np.sqrt(dot(coordinates, coordinates))


def bisect(is_past: Callable[[Any], Any], low: Any, high: Any, steps: int) -> Any:
    """For many searches at once, the point between `low` and `high` from which `is_past` holds."""
    for _ in range(steps):
        middle = (low + high) / 2
        past = np.asarray(is_past(middle))
        low, high = np.where(past, low, middle), np.where(past, middle, high)
    return (low + high) / 2
