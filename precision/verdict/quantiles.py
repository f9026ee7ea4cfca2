"""Quantiles of a stream of magnitudes, in bounded memory."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

DROPPED = 41  # of a float64's 52 fraction bits, once the values no longer fit
KEPT = 52 - DROPPED


class Binned(NamedTuple):
    bits: np.ndarray  # the leading ones, of each bin that is not empty
    counts: np.ndarray


def _binned(magnitudes: np.ndarray) -> Binned:
    # Floats that are not negative sort as their bits do. Zeros lie so far off that they are counted apart.
    bits = (magnitudes.view(np.int64) + 2 ** (DROPPED - 1)) >> DROPPED
    others = bits[bits > 0]
    least = others.min(initial=2 ** (63 - DROPPED))
    counts = np.bincount(others - least)
    filled = np.flatnonzero(counts)
    return Binned(np.append(filled + least, 0), np.append(counts[filled], len(bits) - len(others)))


class Quantiles:
    """Exact for the first `limit` values. Past that it counts them in bins, right to 1 part in 4096."""

    def __init__(self, limit: int) -> None:
        self.limit, self.count = limit, 0
        self.values: list[np.ndarray] = []
        self.bins = np.zeros(0, np.int64)  # for just the binades that have come up
        self.starts = np.full(2**11, -1)  # of each binade's bins

    def read(self, magnitudes: np.ndarray) -> np.ndarray | Binned:
        """The values in the form that is quickest to `add`. Any thread may call this."""
        return magnitudes if self.count <= self.limit else _binned(magnitudes)

    def add(self, reading: np.ndarray | Binned) -> None:
        if isinstance(reading, Binned):
            self.count += int(reading.counts.sum())
            return self._add_bins(*reading)
        self.values.append(reading)
        self.count += len(reading)
        while self.count > self.limit and self.values:
            self._add_bins(*_binned(self.values.pop()))

    def _add_bins(self, bits: np.ndarray, counts: np.ndarray) -> None:
        binade = bits >> KEPT
        if len(new := np.unique(binade[self.starts[binade] < 0])):
            self.starts[new] = len(self.bins) + (np.arange(len(new)) << KEPT)
            self.bins = np.concatenate([self.bins, np.zeros(len(new) << KEPT, np.int64)])
        self.bins[self.starts[binade] + (bits & (2**KEPT - 1))] += counts

    def at(self, *percents: int) -> list[float]:
        """For each percentage, the smallest value that so many of the values do not exceed."""
        ranks = [-(-percent * self.count // 100) - 1 for percent in percents]
        if self.count <= self.limit:
            return [*_ranked(np.concatenate(self.values), ranks)]
        binades, within = np.flatnonzero(self.starts >= 0)[:, None], np.arange(2**KEPT)
        below = np.cumsum(self.bins[self.starts[binades] + within])
        found = ((binades << KEPT) + within).ravel()[np.searchsorted(below, ranks, side="right")]
        return (found << DROPPED).view(np.float64).tolist()


def _ranked(magnitudes: np.ndarray, ranks: list[int]) -> Iterator[float]:
    """The value of each rank. Only those that share its leading bits need ordering."""
    leading = magnitudes.view(np.int64) >> 47
    below = np.cumsum(np.bincount(leading - (least := leading.min())))
    for rank in ranks:
        nth = np.searchsorted(below, rank, side="right")
        from_end = rank - below[nth]
        yield float(np.partition(magnitudes[leading == least + nth], from_end)[from_end])
