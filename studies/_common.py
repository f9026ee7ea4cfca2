"""Small steps that most studies take. Sums here run in a fixed order, so every machine gets the same bits."""

from collections.abc import Callable
from functools import reduce
from operator import add
from typing import Any

import numpy as np

import precision as pr
from precision.measuring.config import Config
from precision.measuring.measurement import Measurement
from precision.measuring.summary import VISIBLE_SLIDE_PX
from precision.measuring.truth import Truth

VISIBLE = {f"visible: {VISIBLE_SLIDE_PX:g} px": VISIBLE_SLIDE_PX}  # a line for a plot of slides


def require_positive(**parameters: Any) -> None:
    for name, values in parameters.items():
        for value in np.ravel(values):
            if not 0 < value < np.inf:
                raise pr.InputError(f"{name} must be finite and greater than 0, not {value}")


def measuring(case: pr.Case, truth: Truth | None = None, **options: Any) -> Measurement:
    """A case drawn with `pr.measure`'s options, and judged against its own truth or another's."""
    return Measurement(case, Config.of(**options), truth)


def lattice(viewport: tuple[int, int], step: int, start: int = 0) -> np.ndarray:
    """The (x, y) of every `step`-th pixel of every `step`-th row."""
    return np.mgrid[start : viewport[0] : step, start : viewport[1] : step].reshape(2, -1).T


def dot(a: Any, b: Any) -> Any:
    """Of vectors whose coordinates run along the first axis."""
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
