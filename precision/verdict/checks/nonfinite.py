"""Values that are no number: a NaN or an infinity, a formula with no value, and a truth that is not known."""

import numpy as np

from precision.measuring.tiles import EXTRA, NONFINITE, STATUSES, UNSETTLED
from precision.verdict.check import Findings, OutputCheck, Totals
from precision.verdict.evidence import Evidence


class NonfiniteCheck(OutputCheck):
    def read(self, evidence: Evidence) -> Totals:
        fragments, (value, columns, status) = evidence.tile.fragments, evidence.tile.outputs[self.index]
        counted, totals = evidence.counted & evidence.given(self.index), Totals()
        if len(odd := np.flatnonzero(counted & ((status == NONFINITE) | (status == UNSETTLED)))):
            at, finite = [column[odd] for column in evidence.places(self.index)], value[odd].finite()
            # Beyond its triangle a finite value may have no truth, and that is no fault.
            status = status.copy()
            status[odd[~fragments.covered[odd] & finite]] = EXTRA
            broken = (status[odd] == NONFINITE) & (fragments.hits[odd] > 0)
            undefined = broken & finite & self.purpose.is_result
            totals.fault("nonfinite", broken & ~undefined, at)
            totals.fault("undefined", undefined, at)
            totals.fault("unsettled", status[odd] == UNSETTLED, at)
            totals.count(with_truth=broken & ~np.isnan(columns["truth"][odd]))
        totals.counts.update(dict(enumerate(np.bincount(status[counted]).tolist())))
        return totals

    def conclude(self, findings: Findings) -> None:
        counts = self.totals.counts
        statuses = {name: counts[code] for code, name in enumerate(STATUSES[:-1])}
        findings.of_output[self.index].update(statuses=statuses, pixels=sum(statuses.values()))
        by_rounding = counts["with_truth"] or not self.purpose.is_result
        no_value = "has no value on {pixels}, even with no rounding"
        self.fault(findings, "nonfinite", "is NaN or infinite on {pixels}" if by_rounding else no_value)
        self.fault(findings, "undefined", no_value)
        self.fault(findings, "unsettled", "has a truth that could not be settled on {pixels}", weight="doubt")
