"""One attribute's true value over the window: a plane over a plane, with integer coefficients."""

from fractions import Fraction
from functools import cache, cached_property
from typing import Any

import numpy as np

from precision.graph.compiling.schedule import fused
from precision.graph.nodes import Graph
from precision.graph.reference.certified import Comparison, Reference
from precision.graph.tracing import trace
from precision.numbers import literal
from precision.numbers.enclosures.ball import scaled_integers
from precision.numbers.value import NumberType, Value
from precision.truth.integers import ratios


def quotient(a: Any, b: Any, c: Any, d: Any, e: Any, f: Any, x: Any, y: Any) -> Any:
    return (a * x + b * y + c) / (d * x + e * y + f)


@cache
def quotient_graph() -> Graph:
    return trace(quotient, 8)


def _slope(shared: Any, point: Any) -> tuple[Any, Any]:
    """The length of the quotient's gradient, and whether its denominator kept 30 bits."""
    (p, q, r, d, e, f), (x, y) = shared, point
    bottom = d * x + e * y + f
    sound = abs(bottom) > 2.0**-22 * (abs(d * x) + abs(e * y) + abs(f))
    return _length(p * y + q, r - p * x) / bottom / bottom, sound


def _length(x: Any, y: Any) -> Any:
    """hypot, in operations that give the same bits on every machine."""
    scale = np.fmax(np.fmax(abs(x), abs(y)), 2.0**-1022)
    x, y = x / scale, y / scale
    return scale * np.sqrt(x * x + y * y)


def _at_samples(planes: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """16 times each plane of ints, exactly, on the grid that holds every sample and pixel centre."""
    (a, b, c), (x, y) = planes.T, ((16 * v).astype(np.int64).astype(object) for v in (x, y))
    return a * x + b * y + 16 * c


class Field:
    """`top` and `bottom` hold (A, B, C) for each triangle. One with a NaN value is not `defined`."""

    def __init__(self, top: np.ndarray, bottom: np.ndarray, defined: np.ndarray) -> None:
        # Stand in 0/1 where there is no value at all, so that no sample takes the exact path to learn that.
        self.defined = defined & (bottom != 0).any(axis=1)
        self.top = np.where(self.defined[:, None], top, 0)
        self.bottom = np.where(self.defined[:, None], bottom, [0, 0, 1])
        self._size = abs(self.bottom).max(axis=1)
        # The quotient rule's numerators, with everything that cancels cancelled exactly.
        (a, b, c), (d, e, f) = self.top.T, self.bottom.T
        self._turning = np.stack([a * e - b * d, a * f - c * d, b * f - c * e], axis=1)
        self.constant = self.defined & (self._turning == 0).all(axis=1)

    @cached_property
    def constants(self) -> np.ndarray:
        """Each triangle's exact value where it is `constant`."""
        at = np.arange(len(self.top)), abs(self.bottom).argmax(axis=1)
        return literal.elementwise(Fraction, self.top[at], self.bottom[at])

    @cached_property
    def reference(self) -> Reference:
        coefficients = [*self.top.T, *self.bottom.T]
        exponent = -literal.elementwise(int.bit_length, self._size).astype(np.int64)
        return Reference(quotient_graph(), coefficients, [scaled_integers(c, exponent) for c in coefficients])

    def _blank(self, triangle: np.ndarray, *columns: np.ndarray) -> None:
        if not self.defined.all():
            for column in columns:
                column[~self.defined[triangle]] = np.nan

    def pairs(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The true values as hi + lo."""
        hi, lo = self.reference.pairs(x, y, group=triangle)
        self._blank(triangle, hi, lo)
        return hi, lo

    def exactly(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The true values as Fractions, or NaN."""
        exact = self.reference.exactly(x, y, group=triangle)
        self._blank(triangle, exact)
        return exact

    def compare(
        self, value: Value, number: NumberType, triangle: np.ndarray, x: np.ndarray, y: np.ndarray
    ) -> Comparison:
        (found,) = self.reference.comparisons([value], x, y, group=triangle, numbers=[number])
        self._blank(triangle, found.truth, found.error, found.ulps)
        return found

    def periods(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray | None:
        """Where the value wraps around. Only a shader's result does."""
        return None

    @cached_property
    def _slopes(self) -> list[np.ndarray]:
        size = self._size[:, None]
        return [*ratios(self._turning, size * size).T, *ratios(self.bottom, size).T]

    def slope(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The length of the gradient per pixel, to nine digits; NaN for a constant."""
        slope, sound = fused(
            _slope, self._slopes, [literal.floats(x), literal.floats(y)], triangle, len(triangle), name=_slope
        )
        if not sound.all():
            redo = np.flatnonzero(~sound)
            (p, q, r), (d, e, f) = self._turning[triangle[redo]].T, self.bottom[triangle[redo]].T
            x, y = literal.fractions(x[redo]), literal.fractions(y[redo])
            square = (d * x + e * y + f) ** 2
            finite = square != 0
            gradient = (literal.floats(part[finite] / square[finite]) for part in (p * y + q, r - p * x))
            slope[redo] = np.nan
            with np.errstate(all="ignore"):
                slope[redo[finite]] = _length(*gradient)
        slope[slope == 0] = np.nan
        return slope

    def gradient(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """d/dx and d/dy, to nine digits of their length."""
        p, q, r = (each[triangle] for each in self._slopes[:3])
        direction = np.array([p * y + q, r - p * x])
        return np.where(direction == 0, 0, direction / _length(*direction) * self.slope(triangle, x, y))

    def past_horizon(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Whether each sample lies on or beyond the line where its triangle's 1/w reaches 0."""
        d, e, f = (each[triangle] for each in self._slopes[3:])
        bottom = d * x + e * y + f
        close = np.flatnonzero(abs(bottom) <= 2.0**-50 * (abs(d * x) + abs(e * y) + abs(f)))
        bottom[close] = _at_samples(self.bottom[triangle[close]], x[close], y[close]) > 0
        return bottom <= 0

    def near_horizon(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Whether that line may be within two pixels of each point, across and down."""
        d, e, f = (each[triangle] for each in self._slopes[3:])
        return np.asarray(d * x + e * y + f <= 2 * (abs(d) + abs(e)))

    def texels(
        self, size: int, triangle: np.ndarray, x: np.ndarray, y: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """⌊size · truth⌋ at samples with a true value, and whether that is on a texel's edge."""
        top, bottom = (_at_samples(plane[triangle], x, y) for plane in (self.top, self.bottom))
        return top * size // bottom, top * size % bottom == 0
