"""A picture beside its truth, and the pixels on which the difference can be seen."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from precision.measuring import NONFINITE, OK, UNSETTLED, Fragments, Judged, Tile
from precision.verdict.policy import (
    EDGE_SLIDE,
    MOSTLY_RAGGED,
    PICTURE_FLOOR,
    RAGGED,
    VISIBLE_SLIDE_PX,
    WINDOW,
)

# The true picture moved by dx and dy pixels. It need be right only on the pixels of a mask.
Beside = Callable[[float, float, np.ndarray], np.ndarray]

TILE = 2**16  # pixels


@dataclass(frozen=True, eq=False)
class Screen:
    """Arrays of height × width, with the top row first. Colours are as displayed: RGB from 0 to 1."""

    drawn: np.ndarray
    true: np.ndarray  # NaN where the formula has no value
    writer: np.ndarray | None = None  # the index of the last draw that wrote each pixel, or −1
    true_writer: np.ndarray | None = None
    names: Sequence[str] = ()  # of the draws
    nan: np.ndarray | None = None  # where a NaN was drawn, whatever colour the target made of it
    unsettled: np.ndarray | None = None
    beside: Beside | None = None
    threshold_px: float = VISIBLE_SLIDE_PX
    crossed: np.ndarray | None = None  # where the edge of a draw is known to have crossed a sample

    @cached_property
    def draw(self) -> np.ndarray:
        """The draw that answers for each pixel: the later of that which wrote it, and that which should."""
        writers = [each for each in (self.writer, self.true_writer) if each is not None]
        return np.max(writers, axis=0) if writers else np.full(self.true.shape[:2], -1)

    @cached_property
    def status(self) -> np.ndarray:
        status = np.where(np.isnan(self.drawn + self.true).any(axis=2), NONFINITE, OK)
        for mask, code in (self.unsettled, UNSETTLED), (self.nan, NONFINITE):
            if mask is not None:
                status[mask] = code
        return status

    @cached_property
    def error(self) -> np.ndarray:
        """Of each channel; 0 where there is no number to compare."""
        return np.where((self.status == OK)[..., None], self.drawn - self.true, 0)

    @cached_property
    def size(self) -> np.ndarray:
        """That of each pixel's largest error."""
        return _largest(abs(self.error))

    @cached_property
    def slope(self) -> np.ndarray:
        """How much each true channel changes per pixel. Over an edge, this adds up to its contrast."""
        true = np.nan_to_num(self.true).astype(np.float32)
        left, right, above, below = (abs(each - true) for each in _neighbours(true))
        return np.hypot(left + right, above + below) / 2

    @cached_property
    def slide_px(self) -> np.ndarray:
        """How far the picture around each pixel has moved on average, if that is what its errors are.

        An edge that moves by 0.1 px flips one pixel in ten along it, and a gradient is off by a tenth of its
        slope. Either way, the slide is the sum of the errors over the sum of the slopes.
        """
        errors = abs(self.error).sum(axis=2) * (self.size >= PICTURE_FLOOR)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(errors > 0, around(errors) / around(self.slope.sum(axis=2)), 0)

    @cached_property
    def wrong(self) -> np.ndarray:
        """The pixels whose error can be seen."""
        if not (is_off := self.size >= PICTURE_FLOOR).any():
            return is_off
        errors = abs(self.error)
        slides = ((errors >= PICTURE_FLOOR) & (errors >= self.threshold_px * self.slope)).any(axis=2)
        # Any rounding flips a few pixels of an edge or a texture to a colour like their neighbours'.
        is_flip = self.size <= max(1, self.threshold_px) * self._contrast + PICTURE_FLOOR
        if self.beside and self.crossed is not None:  # a busy background must not hide an edge that moves
            is_flip &= ~self.crossed
        wrong = slides & ~(is_flip & (self.slide_px < self.threshold_px))
        # So does a whole line of them, where an edge runs through pixel centres. A whole area is a fault.
        is_ragged = around(wrong) >= RAGGED * around(np.ones_like(wrong))
        if self.beside and self.threshold_px and (wrong & is_ragged).sum() < MOSTLY_RAGGED * wrong.sum():
            wrong &= is_ragged | ~self._is_true_nearby(self.beside, wrong & ~is_ragged)
        return wrong

    @cached_property
    def holes(self) -> np.ndarray:
        """Lone wrong pixels inside a surface, on which what lies behind it is seen."""
        if self.writer is None or self.true_writer is None:
            return np.zeros_like(self.wrong)
        is_open = self.wrong & (self.writer < self.true_writer)
        is_inside = np.all([each == self.true_writer for each in _neighbours(self.true_writer)], axis=0)
        left, right, above, below = (each == self.true_writer for each in _neighbours(self.writer))
        return is_open & is_inside & ((left & right) | (above & below))

    @cached_property
    def _contrast(self) -> np.ndarray:
        """The range of the true colours in the 3 × 3 pixels around each."""
        true = np.nan_to_num(self.true).astype(np.float32)
        return _largest(spread(true, 1) + spread(-true, 1))

    def _is_true_nearby(self, beside: Beside, wanted: np.ndarray) -> np.ndarray:
        """Whether the truth takes each drawn colour somewhere within the threshold."""
        low, high, step = self.true, self.true, EDGE_SLIDE * self.threshold_px
        is_between = np.zeros_like(wanted)
        for dx, dy in (step, 0), (0, step), (-step, 0), (0, -step):
            if not (left := wanted & ~is_between).any():
                break
            moved = np.where(left[..., None], beside(dx, dy, left), np.nan)
            low, high = np.fmin(low, moved), np.fmax(high, moved)
            is_between = _largest(np.fmax(low - self.drawn, self.drawn - high)) < PICTURE_FLOOR
        return is_between

    def tiles(self) -> Iterator[Tile]:
        """Of red, green and blue. A fragment's triangle is its draw."""
        height, width = self.status.shape
        for top in range(0, height, rows := max(1, TILE // width)):
            band = slice(top, top + rows)
            y, x = np.divmod(top * width + np.arange(self.status[band].size), width)
            status = self.status[band].ravel()
            truth, error = (each[band].reshape(-1, 3).T for each in (self.true, self.error))
            outputs = [Judged.of(status, truth=t, error=e) for t, e in zip(truth, error, strict=True)]
            yield Tile(Fragments.seen_once(self.draw[band].ravel(), x, y), outputs)


def _largest(colors: np.ndarray) -> np.ndarray:
    """Each pixel's largest channel. NumPy's `max` is slow along so short an axis."""
    return np.maximum(np.maximum(colors[..., 0], colors[..., 1]), colors[..., 2])


def _neighbours(picture: np.ndarray) -> list[np.ndarray]:
    """Those to the left, right, above and below. At a border, the pixel itself."""
    padded = np.pad(picture, [(1, 1), (1, 1), *[(0, 0)] * (picture.ndim - 2)], "edge")
    return [padded[1:-1, :-2], padded[1:-1, 2:], padded[:-2, 1:-1], padded[2:, 1:-1]]


def spread(picture: np.ndarray, reach: int) -> np.ndarray:
    """The largest within so many pixels, across and down."""
    for axis in (slice(0, 2), slice(2, 4)) * reach:
        picture = np.maximum(picture, np.maximum(*_neighbours(picture)[axis]))
    return picture


def around(values: np.ndarray) -> np.ndarray:
    """The sum over the `WINDOW` around each pixel."""
    for _ in range(2):
        sums = np.pad(values, [(WINDOW // 2 + 1, WINDOW // 2), (0, 0)]).cumsum(axis=0, dtype=float)
        values = (sums[WINDOW:] - sums[:-WINDOW]).T
    return np.fmax(values, 0)
