"""An integer that was interpolated as a float, and truncates to another number."""

import numpy as np

from precision.truth import roughly
from precision.verdict.check import Evidence, Findings, Inquiry, OutputCheck, Totals


class IntegerCheck(OutputCheck):
    @staticmethod
    def applies(inquiry: Inquiry, index: int) -> bool:
        return inquiry.has_picture and inquiry.purposes[index].kind == "integer"

    def read(self, evidence: Evidence) -> Totals:
        seen, totals = evidence.seen[self.index], Totals()
        value, truth, error = (seen.columns[name] for name in ("value", "truth", "error"))
        matters = self.purpose.matters(seen.over)
        if self.purpose.is_result:  # its truth is known only roughly, and it may have edges
            truth = np.where(abs(truth - np.rint(truth)) <= roughly(truth), np.rint(truth), truth)
            matters &= ~(seen.columns["slide_px"] < self.inquiry.threshold_px)
        # Beside a whole truth the error decides, since it has digits that a float64 value may have lost.
        beside_whole = (np.sign(error) * np.sign(truth) < 0) | (abs(error) >= 1)
        wrong = np.where(truth == np.trunc(truth), beside_whole, np.trunc(value) != np.trunc(truth))
        totals.fault("integer", wrong & matters, seen.at)
        return totals

    def conclude(self, findings: Findings) -> None:
        self.fault(findings, "integer", "truncates to another integer on {pixels}")
