"""Values that are no number: a NaN or an infinity, a formula with no value, and a truth that is not known."""

import math

import numpy as np

from precision.measuring import EXTRA, NONFINITE, OK, STATUSES, UNSETTLED, Judged
from precision.verdict.check import Evidence, Findings, OutputCheck, Totals
from precision.verdict.symptom import FATAL


class NonfiniteCheck(OutputCheck):
    def read(self, evidence: Evidence) -> Totals:
        fragments, output = evidence.tile.fragments, evidence.tile.outputs[self.index]
        status, counted, totals = output.status, evidence.counted & evidence.given(self.index), Totals()
        others = np.flatnonzero(counted & (status != OK))
        if len(odd := others[np.isin(status[others], (NONFINITE, UNSETTLED))]):
            at, finite = [column[odd] for column in evidence.places(self.index)], output.value[odd].finite()
            # Beyond its triangle a finite value may have no truth, and that is no fault.
            status = status.copy()
            status[odd[~fragments.covered[odd] & finite]] = EXTRA
            broken = (status[odd] == NONFINITE) & (fragments.hits[odd] > 0)
            unsettled = status[odd] == UNSETTLED
            undefined, harmless = broken & finite & self.purpose.is_result, self._cannot_show(output, odd)
            totals.fault("nonfinite", broken & ~undefined, at)
            totals.fault("undefined", undefined & ~harmless, at)
            totals.fault("unsettled", unsettled, at, 1.0 + ~harmless)
            has_no_value = np.isnan(output.columns["truth"][odd])
            has_no_value &= True if output.settled is None else output.settled[odd]
            totals.count(by_rounding=broken & ~has_no_value, in_doubt=unsettled & ~harmless)
        totals.counts.update(dict(enumerate(np.bincount(status[others]).tolist())))
        totals.counts[int(OK)] = int(np.count_nonzero(counted)) - len(others)
        return totals

    def _cannot_show(self, output: Judged, rows: np.ndarray) -> np.ndarray:
        """Whether what little is known of the truth at these rows leaves no room for an error that shows."""
        if output.at_most is None or self.purpose.floor == np.inf:  # a decision needs the truth itself
            return np.zeros(len(rows), bool)
        most, slope = output.at_most[rows], np.nan if output.slope is None else output.slope[rows]
        is_small = most < self.purpose.floor_at(output.columns["value"][rows])
        return is_small | (most < self.inquiry.threshold_px * slope)

    def conclude(self, findings: Findings) -> None:
        counts = self.totals.counts
        statuses = {name: counts[code] for code, name in enumerate(STATUSES[:-1])}
        findings.of_output[self.index].update(statuses=statuses, pixels=sum(statuses.values()))
        by_rounding = counts["by_rounding"] or not self.purpose.is_result
        no_value = "has no value on {pixels}, even with no rounding"
        text, size = (
            "is NaN or infinite on {pixels}" if by_rounding else no_value,
            math.log2(1 + counts["nonfinite"]),
        )
        self.fault(findings, "nonfinite", text, size=FATAL + size)
        self.fault(findings, "undefined", no_value)
        unsettled = "has a truth that could not be settled on {pixels}"
        if counts["in_doubt"]:
            self.fault(findings, "unsettled", unsettled, weight="doubt")
        else:
            self.fault(findings, "unsettled", f"{unsettled}, where no error could show", weight="note")
