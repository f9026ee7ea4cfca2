"""Quantiles of a stream of magnitudes, in bounded memory."""

from collections.abc import Iterator

import numpy as np

DROPPED = 41  # of a float64's 52 fraction bits, once the values no longer fit
KEPT = 52 - DROPPED


class Quantiles:
    """Exact for the first `limit` values. Past that it counts them in bins, right to 1 part in 4096."""

    def __init__(self, limit: int) -> None:
        self.limit, self.count = limit, 0
        self.values: list[np.ndarray] = []
        self.bins = np.zeros(0, np.int64)  # for just the binades that have come up
        self.starts = np.full(2**11, -1)  # of each binade's bins

    def add(self, magnitudes: np.ndarray) -> None:
        self.values.append(magnitudes)
        self.count += len(magnitudes)
        while self.count > self.limit and self.values:
            # Floats that are not negative sort as their bits do.
            bits = (self.values.pop().view(np.int64) + 2 ** (DROPPED - 1)) >> DROPPED
            binade = bits >> KEPT
            if len(new := np.unique(binade[self.starts[binade] < 0])):
                self.starts[new] = len(self.bins) + (np.arange(len(new)) << KEPT)
                self.bins = np.concatenate([self.bins, np.zeros(len(new) << KEPT, np.int64)])
            np.add.at(self.bins, self.starts[binade] + (bits & (2**KEPT - 1)), 1)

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
