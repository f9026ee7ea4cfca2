"""What a rasterizer drew, real or modelled, and how far two drawings agree."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from precision.measuring.config import Config
from precision.measuring.fragments import Fragments
from precision.measuring.measurement import TILE, Measurement
from precision.measuring.truth import Truth
from precision.scene.case import Case


class Drawing(NamedTuple):
    """The pixels that each triangle drew, in order of triangle, row and column."""

    key: np.ndarray  # see `keys`
    hits: np.ndarray  # how many times
    values: np.ndarray  # (pixels, components) float32

    def take(self, index: np.ndarray | slice) -> "Drawing":
        return Drawing(*(column[index] for column in self))


def joined(parts: Iterable[Drawing]) -> Drawing:
    return Drawing(*map(np.concatenate, zip(*parts, strict=True)))


def keys(case: Case, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """One rising number for each triangle and pixel."""
    width, height = case.viewport
    return (triangle * height + y.astype(np.int64)) * width + x.astype(np.int64)


def places(case: Case, key: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The triangle and the pixel centre of each key."""
    width, height = case.viewport
    return key // (width * height), key % width + 0.5, key // width % height + 0.5


def predict(case: Case, config: Config, truth: Truth | None = None) -> Drawing:
    """What our own pipeline draws."""
    measurement, count = Measurement(case, config, truth), len(case.components)

    def shaded(fragments: Fragments) -> Drawing:
        drawn = fragments.take(np.flatnonzero(fragments.hits))
        types = map(config.varying_of, case.components)
        values = [type.of(measurement.shade(i, drawn)).floats() for i, type in enumerate(types)]
        with np.errstate(over="ignore"):
            return Drawing(keys(case, *drawn[:3]), drawn.hits, np.stack(values, axis=1).astype(np.float32))

    nothing = Drawing(np.empty(0, np.int64), np.empty(0, np.int8), np.empty((0, count), np.float32))
    scanner = measurement.scanner
    return joined([nothing, *(shaded(scanner.fragments(points)) for points in scanner.frame(TILE))])


@dataclass(frozen=True)
class Match:
    """Two drawings compared, over the pixels that either drew."""

    pixels: int
    same_coverage: int  # drawn by both, equally often
    identical: int  # and with every bit of every value the same; any NaN equals any NaN
    wrong_bits: float  # the mean of log₂(1 + ulps apart) over all values, which is 32 where coverage differs

    @property
    def rate(self) -> float:
        return self.identical / self.pixels if self.pixels else 1.0


def match(a: Drawing, b: Drawing) -> Match:
    _, i, j = np.intersect1d(a.key, b.key, assume_unique=True, return_indices=True)
    pixels, same = len(a.key) + len(b.key) - len(i), a.hits[i] == b.hits[j]
    apart = abs(_ranks(a.values[i[same]]) - _ranks(b.values[j[same]]))
    wrong_bits = np.log2(1 + apart).mean(axis=1).sum() + 32 * (pixels - len(apart))
    return Match(pixels, len(apart), int((apart == 0).all(axis=1).sum()), float(wrong_bits / max(pixels, 1)))


def _ranks(values: np.ndarray) -> np.ndarray:
    """The place of each float32 in their order, with −0 just below 0 and NaN last."""
    bits = values.view(np.int32).astype(np.int64)
    return np.where(np.isnan(values), 2**31, np.where(bits < 0, -(2**31) - 1 - bits, bits))
