"""Continuous errors: those that reach their floor, and slide the picture or change a constant."""

import numpy as np

from precision.verdict.check import Evidence, Findings, OutputCheck, Totals
from precision.verdict.purposes import excess
from precision.verdict.symptom import halvings_of


class SlideCheck(OutputCheck):
    def read(self, evidence: Evidence) -> Totals:
        _, at, _, columns, over = evidence.seen[self.index]
        totals = Totals()
        if not self.inquiry.has_picture:
            over = np.where(np.isfinite(over), over, 0)
            totals.keep_worst("excess", over, at)
            totals.fault("error", over >= 1, at, over * self.purpose.floor_at(columns["truth"]))
            return totals
        slide = columns["slide_px"]
        times = excess(over, columns["error"], columns["truth"], slide, self.inquiry.threshold_px)
        totals.keep_worst("excess", times, at)
        if over.max(initial=0) >= 1:
            totals.keep_worst("seen_slide", np.where(over >= 1, slide, np.nan), at)
            totals.fault("slide", (times >= 1) & ~np.isnan(slide), at, slide)
            totals.fault("constant", (times >= 1) & np.isnan(slide), at, abs(columns["error"]))
        return totals

    def conclude(self, findings: Findings) -> None:
        worst = self.totals.worst
        findings.of_output[self.index].update(excess=worst.get("excess"), seen_slide=worst.get("seen_slide"))
        size = halvings_of(worst["excess"].worst) if "excess" in worst else 0
        if "slide" in worst:
            self.fault(findings, "slide", f"slides {self.inquiry.distance(worst['slide'].worst)}", size=size)
            size = 0  # the excess is of both together
        # A shader's result also has no slide beside an edge, and where no slope could be found.
        text = ("" if self.purpose.is_result else "should be constant, but ") + "is off by {worst:.3g}"
        self.fault(findings, "constant", text, size=size)
        if "error" in worst:
            self.fault(findings, "error", f"is off by {self.purpose.in_units(worst['error'].worst)}")
