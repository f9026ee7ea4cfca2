"""Z-fighting: pixels on which the depth test lets the wrong surface win. See docs/reference/depth.md."""

from precision.measuring import tested_depth
from precision.verdict.check import Evidence, Findings, Inquiry, OutputCheck
from precision.verdict.depth_order import DepthOrder, Depths
from precision.verdict.fight_causes import with_causes
from precision.verdict.symptom import Spot, Symptom, count


class DepthCheck(OutputCheck):
    def __init__(self, inquiry: Inquiry, index: int) -> None:
        super().__init__(inquiry, index)
        self.test = DepthOrder(self.truth, index)

    @staticmethod
    def applies(inquiry: Inquiry, index: int) -> bool:
        if not inquiry.truth:
            return False
        case = inquiry.truth.case
        if index == case.window_depth:
            return tested_depth(case) == index
        return inquiry.purposes[index].kind == "depth" and len(case) > 1

    def read(self, evidence: Evidence) -> Depths:
        return self.test.read(evidence.tile)

    def add(self, reading: Depths) -> None:
        self.test.add(reading)

    def conclude(self, findings: Findings) -> None:
        order = with_causes(self.test.order(), self.truth, self.index, self.inquiry.drawing)
        findings.of_output[self.index]["order"] = order
        for first in order.fights[:1]:
            pixels, spot = len(order.wrong_pixels), Spot(1.0, first.triangle, first.x, first.y)
            text = f"lets the wrong surface win on {count(pixels, 'pixel')}"
            findings.symptoms.append(Symptom("depth", text, pixels, spot, self.index, cause=first.cause))
