"""How large each output's errors are: the worst, the median and the 99th percentile. Figures, not symptoms.

They are taken where a triangle is seen and was drawn with a finite value. A worst is a maximum over those
samples, not a bound.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from precision.measuring import budget_at, largest_cause
from precision.verdict.check import Evidence, Findings, Inquiry, OutputCheck, Totals
from precision.verdict.symptom import Spot

EXACT_QUANTILES = 2**24  # values held in memory, over all outputs
QUANTITIES = ("slide_px", "error", "ulps")
DROPPED = 41  # of a float64's 52 fraction bits, once the values no longer fit
KEPT = 52 - DROPPED
WORTH_BINNING = 2**14  # values at once; fewer are less work than their empty bins


@dataclass(frozen=True)
class Spread(Spot):
    """The magnitude of one column: its worst, and two quantiles."""

    median: float
    p99: float


class SizeCheck(OutputCheck):
    def __init__(self, inquiry: Inquiry, index: int) -> None:
        super().__init__(inquiry, index)
        limit = EXACT_QUANTILES // (len(QUANTITIES) * len(inquiry.purposes))
        pixels = inquiry.truth.width * inquiry.truth.height if inquiry.truth and inquiry.whole_frame else 0
        self.quantiles = {name: Quantiles(limit, pixels) for name in QUANTITIES}

    def read(self, evidence: Evidence) -> tuple[Totals, dict[str, Any]]:
        seen, totals, sizes = evidence.seen[self.index], Totals(), {}
        for name in seen.columns.keys() & QUANTITIES:
            size = abs(seen.columns[name])
            if (row := totals.keep_worst(name, size, seen.at)) is not None:
                totals.budgets[name], unknown = budget_at(seen.columns, row), np.isnan(size)
                sizes[name] = self.quantiles[name].read(size[~unknown] if unknown.any() else size)
        return totals, sizes

    def add(self, reading: tuple[Totals, dict[str, Any]]) -> None:
        self.totals.add(reading[0])
        for name, sizes in reading[1].items():
            self.quantiles[name].add(sizes)

    def conclude(self, findings: Findings) -> None:
        figures, worst = findings.of_output[self.index], self.totals.worst
        for name, spot in worst.items():
            figures[str(name)] = Spread(*vars(spot).values(), *self.quantiles[str(name)].at(50, 99))
        slides = "slide_px" in worst and worst["slide_px"].worst
        budget = self.totals.budgets.get("slide_px" if slides else "error", {})
        figures.update(budget=budget or None, largest_cause=largest_cause(budget))


class Binned(NamedTuple):
    binades: np.ndarray  # the exponent bits of those that are not empty
    counts: np.ndarray  # a row of bins for each
    zeros: int


def _binned(magnitudes: np.ndarray) -> Binned:
    # Floats that are not negative sort as their bits do.
    bits = magnitudes.view(np.int64) + 2 ** (DROPPED - 1)
    bits >>= DROPPED
    # Zeros lie so far below the rest that they would cost many empty bins, so they get a binade just below.
    has_zeros = not bits.all()
    first = (int((bits[bits > 0] if has_zeros else bits).min(initial=2 ** (63 - DROPPED))) >> KEPT) - 1
    bits -= first << KEPT
    counts = np.bincount(bits.clip(0) if has_zeros else bits, minlength=1)
    counts = np.pad(counts, (0, -len(counts) % 2**KEPT)).reshape(-1, 2**KEPT)
    filled = 1 + np.flatnonzero(counts[1:].any(axis=1))
    return Binned(first + filled, counts[filled], int(counts[0, 0]))


class Quantiles:
    """Exact for the first `limit` values. Past that it counts them in bins, right to 1 part in 4096."""

    def __init__(self, limit: int, expected: int = 0) -> None:
        """If more values are `expected`, they are binned from the start, and no backlog builds up."""
        self.limit, self.count, self._bins_early = limit, 0, expected > limit
        self.values: list[np.ndarray] = []
        self._backlog: list[np.ndarray] = []  # those of them that are in no bin yet
        self.bins = defaultdict[int, np.ndarray](lambda: np.zeros(2**KEPT, np.int64))  # by binade

    def read(self, magnitudes: np.ndarray) -> tuple[np.ndarray, Binned | None]:
        """The values in the form that is quickest to `add`. Any thread may call this."""
        needs_bins = self._bins_early or self.count > self.limit
        return magnitudes, _binned(magnitudes) if needs_bins and len(magnitudes) >= WORTH_BINNING else None

    def add(self, reading: tuple[np.ndarray, Binned | None]) -> None:
        magnitudes, binned = reading
        self.count += len(magnitudes)
        self.values.append(magnitudes)
        if binned:
            self._add_bins(*binned)
        else:
            self._backlog.append(magnitudes)
        if self.count > self.limit:
            self.values.clear()
            if sum(map(len, self._backlog)) >= WORTH_BINNING:
                self._bin_backlog()

    def _bin_backlog(self) -> None:
        if self._backlog:
            self._add_bins(*_binned(np.concatenate(self._backlog)))
            self._backlog.clear()

    def _add_bins(self, binades: np.ndarray, counts: np.ndarray, zeros: int) -> None:
        self.bins[0][0] += zeros
        for binade, row in zip(binades.tolist(), counts, strict=True):
            self.bins[binade] += row

    def at(self, *percents: int) -> list[float]:
        """For each percentage, the smallest value that so many of the values do not exceed."""
        ranks = [-(-percent * self.count // 100) - 1 for percent in percents]
        if self.count <= self.limit:
            return [*_ranked(np.concatenate(self.values), ranks)]
        self._bin_backlog()
        binades = sorted(self.bins)
        below = np.cumsum([self.bins[binade] for binade in binades])
        bits = (np.array(binades)[:, None] << KEPT) + np.arange(2**KEPT)
        found = bits.ravel()[np.searchsorted(below, ranks, side="right")]
        return (found << DROPPED).view(np.float64).tolist()


def _ranked(magnitudes: np.ndarray, ranks: list[int]) -> Iterator[float]:
    """The value of each rank. Only those that share its leading bits need ordering."""
    leading = magnitudes.view(np.int64) >> 47
    below = np.cumsum(np.bincount(leading - (least := leading.min())))
    for rank in ranks:
        nth = np.searchsorted(below, rank, side="right")
        from_end = rank - below[nth]
        yield float(np.partition(magnitudes[leading == least + nth], from_end)[from_end])


@dataclass(frozen=True)
class KeptConstant:
    pixels: int
    changed_share: float  # the value is not that constant; one that is not whole may be rounded to the type
    below_share: float  # it is less, so a whole number would truncate to the one before


class ConstantCheck(OutputCheck):
    """How well a value is kept on the triangles where it is truly constant."""

    @staticmethod
    def applies(inquiry: Inquiry, index: int) -> bool:
        return bool(inquiry.truth) and not inquiry.purposes[index].is_result

    def read(self, evidence: Evidence) -> Totals:
        _, (triangle, _, _), value, columns, _ = evidence.seen[self.index]
        field, totals = self.truth.field(self.index), Totals()
        if np.isnan(columns["slide_px"]).any() and (constant := field.constant[triangle]).any():
            triangles, each = np.unique(triangle[constant], return_inverse=True)
            drawn, expected = value[constant], value.type.of(field.constants[triangles])[each]
            # Rounding a tenth to the type changes nothing that shows; rounding an ID makes it another ID.
            truth = columns["truth"][constant]
            error = np.where(truth == np.floor(truth), columns["error"][constant], 0)
            changed, below = (drawn != expected) | (error != 0), (drawn < expected) | (error < 0)
            totals.count(constant=constant, changed=changed, below=below)
        return totals

    def conclude(self, findings: Findings) -> None:
        counts = self.totals.counts
        if total := counts["constant"]:
            found = KeptConstant(total, counts["changed"] / total, counts["below"] / total)
            findings.of_output[self.index]["constant"] = found
