"""Quantiles of a stream of magnitudes, in bounded memory."""

import numpy as np

DROPPED = 41  # of a float64's 52 fraction bits, once the values no longer fit


class Quantiles:
    """Exact for the first `limit` values. Past that it counts them in bins, right to 1 part in 4096."""

    def __init__(self, limit: int) -> None:
        self.limit, self.count = limit, 0
        self.values: list[np.ndarray] = []
        self.bins = np.zeros(0, np.int64)

    def add(self, magnitudes: np.ndarray) -> None:
        self.values.append(magnitudes)
        self.count += len(magnitudes)
        if self.count <= self.limit:
            return
        if not len(self.bins):
            self.bins = np.zeros(2 ** (63 - DROPPED), np.int64)
        while self.values:
            # Floats that are not negative sort as their bits do.
            np.add.at(self.bins, (self.values.pop().view(np.int64) + 2 ** (DROPPED - 1)) >> DROPPED, 1)

    def at(self, *percents: int) -> list[float]:
        """For each percentage, the smallest value that so many of the values do not exceed."""
        ranks = [-(-percent * self.count // 100) - 1 for percent in percents]
        if self.count <= self.limit:
            return np.partition(np.concatenate(self.values), ranks)[ranks].tolist()
        used = np.flatnonzero(self.bins)
        found = used[np.searchsorted(np.cumsum(self.bins[used]), ranks, side="right")]
        return (found << DROPPED).view(np.float64).tolist()
