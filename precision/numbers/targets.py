"""The channels of render targets, as number types. They only store: an operation is float64's, stored."""

import math
from abc import abstractmethod
from fractions import Fraction
from functools import cached_property

import numpy as np

from precision.numbers import literal
from precision.numbers.binary import Emulated, Native
from precision.numbers.formats import FLOAT64, FloatFormat
from precision.numbers.operations import OPERATIONS
from precision.numbers.primitives import round_to_odd
from precision.numbers.value import Data, NumberType

# The number type of each channel of a colour format.
CHANNELS = {
    "unorm8": ("unorm8",) * 4,
    "srgb8": ("srgb8", "srgb8", "srgb8", "unorm8"),
    "rgb10a2": ("unorm10", "unorm10", "unorm10", "unorm2"),
    "r11g11b10": ("float11", "float11", "float10"),
    "float16": ("float16",) * 4,
    "float32": ("float32",) * 4,
}
_DOUBLE = Native("float64", FLOAT64)


class Channel(NumberType):
    """A type whose numbers are float64s, defined by what it stores for one."""

    @abstractmethod
    def stored(self, x: np.ndarray) -> np.ndarray:
        """What is read back after each float64 is written."""

    def round(self, exact: np.ndarray) -> Data:
        return self.stored(round_to_odd(*literal.pairs(exact)) if exact.dtype == object else exact)

    def exact(self, data: Data) -> np.ndarray:
        return data

    def by_meaning(self, operation: str, *operands: Data) -> Data:
        result = _DOUBLE.apply(operation, *operands)
        return result if OPERATIONS[operation].decides else self.stored(result)


class Normalized(Channel):
    """Even steps from 0 to 1. A code stands for the float32 that a shader reads for it."""

    def __init__(self, name: str, bits: int) -> None:
        self.name, self.top = name, 2**bits - 1

    def decoded(self, codes: np.ndarray) -> np.ndarray:
        """What a code means, whole or not."""
        return codes / self.top

    @cached_property
    def levels(self) -> np.ndarray:
        """The number for each code."""
        return self.decoded(np.arange(self.top + 1.0)).astype(np.float32).astype(np.float64)

    def codes(self, x: np.ndarray) -> np.ndarray:
        """The nearest code, and the higher of two. NaN is stored as 0."""
        return np.floor(_saturated(x) * self.top + 0.5).astype(np.intp)

    def stored(self, x: np.ndarray) -> np.ndarray:
        return self.levels[self.codes(x)]

    def spacing(self, x: Fraction) -> Fraction:
        return Fraction(1, self.top)


class Srgb(Normalized):
    """Linear light, in even steps of its sRGB encoding."""

    def decoded(self, codes: np.ndarray) -> np.ndarray:
        return np.array([srgb_decoded(Fraction(code) / self.top) for code in codes])

    @cached_property
    def _halfway(self) -> np.ndarray:
        return self.decoded(np.arange(self.top) + 0.5)

    def codes(self, x: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._halfway, _saturated(x), side="right")

    def spacing(self, x: Fraction) -> Fraction:
        above = np.searchsorted(self.levels, literal.nearest_float(x), side="right").clip(1, self.top)
        return Fraction(self.levels[above] - self.levels[above - 1])


class UnsignedFloat(Channel):
    """float16's range with fewer digits and no sign. A finite number is held to 0 and the largest."""

    def __init__(self, name: str, format: FloatFormat) -> None:
        self.name, self.signed = name, Emulated(name, format)

    def stored(self, x: np.ndarray) -> np.ndarray:
        within = np.clip(x, 0, float(self.signed.format.largest), dtype=np.float64) + 0.0  # there is no −0
        return np.where(x == math.inf, x, self.signed.round(within))

    def spacing(self, x: Fraction) -> Fraction:
        return self.signed.spacing(x)


def _saturated(x: np.ndarray) -> np.ndarray:
    return np.fmin(np.fmax(x, 0.0, dtype=np.float64), 1.0)


def srgb_decoded(x: Fraction) -> float:
    """The nearest float64 to the light that x encodes. libm's power would differ between machines."""
    if x <= Fraction("0.04045"):
        return float(x / Fraction("12.92"))
    return OPERATIONS["pow"].rounded(float, (x + Fraction("0.055")) / Fraction("1.055"), Fraction("2.4"))
