"""Points that rounding takes across a shader's `step`, `floor` or `discard`.

Any rounding moves an edge a little, and a few points land in between. It is a fault when they are many.
"""

import numpy as np

from precision.graph.ranges import typical_count
from precision.measuring import Fragments
from precision.verdict.check import Evidence, Findings, Inquiry, OutputCheck, Totals
from precision.verdict.policy import (
    ACROSS_EDGE,
    CORNERS,
    RAGGED_LINES,
    SUBPIXEL,
    WRONG_BRANCHES,
    WRONG_TEXELS,
)
from precision.verdict.results import STEP_PX, given_noise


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
            even = (sample >= int(CORNERS * count)) & (sample < typical_count(count))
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
        return bool(inquiry.drawing) and inquiry.purposes[index].is_result

    def read(self, evidence: Evidence) -> Totals:
        seen, totals = evidence.seen[self.index], Totals()
        error, slide = abs(seen.columns["error"]), seen.columns["slide_px"]
        is_off = error >= 1 if self.purpose.kind == "integer" else seen.over >= 1
        # Across an edge, the slide is about the step that the slope was taken over, however short that is.
        if (is_across := is_off & (slide > ACROSS_EDGE * STEP_PX) & (slide < STEP_PX)).any():
            placed = evidence.tile.fragments.placed(self.truth.case, self.index).take(seen.rows)
            totals.keep("fragments", placed.take(np.flatnonzero(is_across)))
            totals.keep("errors", error[is_across])
        return totals

    def conclude(self, findings: Findings) -> None:
        kept, drawing = self.totals.kept, self.inquiry.drawing
        if not (drawing and kept) or findings.showing(self.index):
            return
        across, errors = Fragments.joined(kept["fragments"]), np.concatenate(kept["errors"])
        if not self._are_many(across.triangle):
            return
        shader = given_noise(drawing.shader_at(across), self.inquiry.noise)
        slope = shader.slopes(SUBPIXEL)[self.index - len(drawing.case.components)]
        is_on_edge = errors < 2 * SUBPIXEL * slope  # the jump is within even that step
        if self._are_many(across.triangle[is_on_edge]):
            self.totals.fault("branch", is_on_edge, across.at, errors)
            text = "has edges that run through pixel centres, and falls on their wrong side on {pixels}"
            self.fault(findings, "branch", text)

    def _are_many(self, triangle: np.ndarray) -> bool:
        """Given the triangle of each wrong pixel: for one of those, or for all together."""
        if not len(triangle):
            return False
        triangles, wrong = np.unique(triangle, return_counts=True)
        left, right, top, bottom = (side[triangles] for side in self.truth.boxes)
        wrong = np.append(wrong, wrong.sum())
        width = np.append(right - left, right.max() - left.min())
        height = np.append(bottom - top, bottom.max() - top.min())
        is_much_of_it = wrong >= WRONG_TEXELS.of(width * height / 2)  # a triangle fills half of its box
        return bool((is_much_of_it & (wrong > RAGGED_LINES * np.maximum(width, height))).any())
