"""Samples that rounding takes across a `step`, a `floor` or a `discard`, where there is no picture.

Any rounding moves an edge a little, and a sample can land in between. How many do tells how far it has moved.
"""

from precision.graph.ranges import typical_count
from precision.verdict.check import Findings, OutputCheck, Totals
from precision.verdict.evidence import Evidence, Inquiry
from precision.verdict.policy import WRONG_BRANCHES


class BranchCheck(OutputCheck):
    @staticmethod
    def applies(inquiry: Inquiry, index: int) -> bool:
        return not inquiry.has_picture

    def read(self, evidence: Evidence) -> Totals:
        seen, totals = evidence.seen[self.index], Totals()
        if (jump := seen.columns.get("jump")) is not None:
            totals.fault("branch", jump != 0, seen.at, abs(jump))
            # The ranges' corners come first and their small numbers last. Both sit on edges far too often.
            sample, count = seen.at[1], len(evidence.counted)
            even = (sample >= count // 8) & (sample < typical_count(count))
            totals.count(even=even, wrong=even & (jump != 0))
        return totals

    def conclude(self, findings: Findings) -> None:
        counts, samples = self.totals.counts, findings.of_output[self.index]["pixels"]
        text = f"is on the wrong side of an edge at {{pixels}} of {samples:,}"
        if counts["wrong"] >= min(WRONG_BRANCHES.of(counts["even"]), counts["even"]):
            self.fault(findings, "branch", f"{text}, and off by {{worst:.3g}}")
        else:
            self.fault(findings, "branch", f"{text}, too few to show", weight="note")
