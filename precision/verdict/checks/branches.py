"""Points that rounding takes across a shader's `step`, `floor` or `discard`. `results` tells which they are.

Any rounding moves an edge a little, and a few points land in between. It is a fault when they are many.
"""

import numpy as np

from precision.graph.ranges import typical_count
from precision.verdict.check import Findings, OutputCheck, Totals
from precision.verdict.evidence import Evidence, Inquiry
from precision.verdict.policy import RAGGED_LINES, WRONG_BRANCHES, WRONG_TEXELS


class BranchCheck(OutputCheck):
    """With no picture, how many samples are wrong tells how far the edges have moved."""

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


class RaggedEdgeCheck(OutputCheck):
    """In a picture, edges that run through pixel centres all over a triangle, or all over the surface."""

    @staticmethod
    def applies(inquiry: Inquiry, index: int) -> bool:
        return bool(inquiry.truth) and inquiry.purposes[index].is_result

    def read(self, evidence: Evidence) -> Totals:
        seen, totals = evidence.seen[self.index], Totals()
        if (jump := seen.columns.get("jump")) is not None:
            totals.fault("branch", jump != 0, seen.at, abs(jump))
            totals.keep("wrong", seen.at[0][jump != 0])
        return totals

    def conclude(self, findings: Findings) -> None:
        if not (total := self.totals.counts["branch"]) or findings.showing(self.index):
            return
        triangles, wrong = np.unique(np.concatenate(self.totals.kept["wrong"]), return_counts=True)
        left, right, top, bottom = (side[triangles] for side in self.truth.boxes)
        on_one = _are_many(wrong, right - left, bottom - top).any()
        if on_one or _are_many(total, right.max() - left.min(), bottom.max() - top.min()):
            text = "has edges that run through pixel centres, and falls on their wrong side on {pixels}"
            self.fault(findings, "branch", text)


def _are_many(wrong: np.ndarray | int, width: np.ndarray, height: np.ndarray) -> np.ndarray:
    """For a surface within a box of that size, of which a triangle fills half."""
    return (wrong >= WRONG_TEXELS.of(width * height / 2)) & (wrong > RAGGED_LINES * np.maximum(width, height))
