"""How large each output's errors are: the worst, the median and the 99th percentile. Figures, not symptoms.

They are taken where a triangle is seen and was drawn with a finite value. A worst is a maximum over those
samples, not a bound.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from precision.measuring import budget_at, largest_cause
from precision.verdict.check import Findings, OutputCheck, Totals
from precision.verdict.evidence import Evidence, Inquiry
from precision.verdict.quantiles import Quantiles
from precision.verdict.symptom import Spot

EXACT_QUANTILES = 2**24  # values held in memory, over all outputs
QUANTITIES = ("slide_px", "error", "ulps")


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
