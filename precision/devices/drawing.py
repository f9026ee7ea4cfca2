"""What a rasterizer drew, real or modelled, and how far two drawings agree."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from precision.measuring import TILE, Config, Fragments, Measurement, Points, Quads, shades_samples
from precision.numbers.value import concatenate
from precision.pipeline.samples import slots
from precision.scene.case import Case
from precision.truth import Truth


class DevicePixels(NamedTuple):
    """The samples that each triangle drew, in order of triangle, row, column and sample."""

    key: np.ndarray  # see `keys`
    hits: np.ndarray  # how many times
    values: np.ndarray  # (samples, components) float32; and then, if the case `has_masks`, the coverage mask

    def take(self, index: np.ndarray | slice) -> "DevicePixels":
        return DevicePixels(*(column[index] for column in self))


def joined(parts: Iterable[DevicePixels]) -> DevicePixels:
    return DevicePixels(*map(np.concatenate, zip(*parts, strict=True)))


def has_masks(case: Case) -> bool:
    """Whether a pixel is shaded once for several samples, so that it matters which its piece drew."""
    return case.samples > 1 and not shades_samples(case)


def keys(case: Case, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """One rising number for each triangle and sample."""
    width, height = case.viewport
    return triangle * (width * height * case.samples) + slots(x, y, case.viewport, case.samples)


def places(case: Case, key: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The triangle and the pixel centre of each key."""
    (width, height), pixel = case.viewport, key // case.samples
    return pixel // (width * height), pixel % width + 0.5, pixel // width % height + 0.5


def predict(
    case: Case, config: Config, truth: Truth | None = None, derivatives: Sequence[int] = ()
) -> DevicePixels:
    """What our own pipeline draws, and the `derivatives` of some components, as `Device.drawings`."""
    measurement = Measurement(case, config, truth)

    def shaded(points: Points) -> DevicePixels:
        key, drawn = _by_sample(case, measurement.scanner.fragments(points).as_shaded(case))
        values = [config.varying_of(c).of(measurement.shade(i, drawn)) for i, c in enumerate(case.components)]
        columns = [value.floats() for value in values]
        if drawn.samples and has_masks(case):
            columns.append((drawn.samples.piece == drawn.piece).T @ 2 ** np.arange(case.samples))
        if derivatives:
            quads = Quads(case, measurement.raster, drawn)
            whole = (concatenate([values[i], measurement.delivered(i, quads.helpers)]) for i in derivatives)
            for axis in zip(*(quads.derivatives(value, "fine") for value in whole), strict=True):
                columns += [slope.floats()[quads.places("fine")] for slope in axis]
        with np.errstate(over="ignore"):
            return DevicePixels(key, drawn.hits, np.stack(columns, axis=1).astype(np.float32))

    scanner = measurement.scanner
    nothing = scanner.centred(np.empty(0, np.int64), np.empty(0), np.empty(0))
    return joined(map(shaded, chain([nothing], scanner.frame(TILE))))


def _by_sample(case: Case, fragments: Fragments) -> tuple[np.ndarray, Fragments]:
    """The key of each sample that was drawn, and its pixel as the piece that drew it there has it."""
    samples = fragments.each_sample()
    drawn = np.flatnonzero(samples.hits)
    pixels = fragments.take(drawn // (len(fragments.samples.x) if fragments.samples else 1))
    samples = samples.take(drawn)
    return keys(case, *samples[:3]), pixels._replace(hits=samples.hits, piece=samples.piece)


@dataclass(frozen=True)
class PixelMatch:
    """Two drawings compared, over the pixels that either drew."""

    pixels: int
    same_coverage: int  # drawn by both, equally often
    identical: int  # and with every bit of every value the same; any NaN equals any NaN
    wrong_bits: float  # the mean of log₂(1 + ulps apart) over all values, which is 32 where coverage differs

    @property
    def rate(self) -> float:
        return self.identical / self.pixels if self.pixels else 1.0


def match(a: DevicePixels, b: DevicePixels) -> PixelMatch:
    _, i, j = np.intersect1d(a.key, b.key, assume_unique=True, return_indices=True)
    pixels, same = len(a.key) + len(b.key) - len(i), a.hits[i] == b.hits[j]
    apart = abs(_ranks(a.values[i[same]]) - _ranks(b.values[j[same]]))
    wrong_bits = np.log2(1 + apart).mean(axis=1).sum() + 32 * (pixels - len(apart))
    return PixelMatch(
        pixels, len(apart), int((apart == 0).all(axis=1).sum()), float(wrong_bits / max(pixels, 1))
    )


def _ranks(values: np.ndarray) -> np.ndarray:
    """The place of each float32 in their order, with −0 just below 0 and NaN last."""
    bits = values.view(np.int32).astype(np.int64)
    return np.where(np.isnan(values), 2**31, np.where(bits < 0, -(2**31) - 1 - bits, bits))
