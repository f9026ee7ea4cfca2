"""The same picture with other roundings, which tells a sound frame from a lucky one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

import numpy as np

from precision.measuring import Measurement
from precision.verdict.check import Effort, Findings, Inquiry, SamplingCheck
from precision.verdict.policy import NEAR_MISS
from precision.verdict.purposes import over_floor
from precision.verdict.results import for_the_verdict
from precision.verdict.symptom import Spot, Symptom, halvings_of

# Scaling all of clip space changes no pixel's truth, and nearly every rounding. With 12 bits, these
# leave exact what was built to be, such as a full-screen triangle whose edge meets the frame's corner.
SCALES = Fraction(3809, 4096), Fraction(4383, 4096), Fraction(3317, 4096)
PIXELS, SLOW_PIXELS = 2**13, 2**7  # in a sample, for types on arrays and for types on Python objects
TRIANGLES = 256


@dataclass(frozen=True)
class OtherRoundings:
    """The range of the worst slide that reaches the floor, over the same picture rounded in other ways."""

    least_px: float  # the picture as it was drawn is one of them
    most_px: float
    tries: int


class NearMissCheck(SamplingCheck):
    """Draws its sample again if a slide comes near to showing."""

    def __init__(self, inquiry: Inquiry, drawing: Measurement) -> None:
        super().__init__(inquiry, PIXELS if drawing.config.number.compiles else SLOW_PIXELS)
        self.drawing = drawing

    @classmethod
    def each(cls, inquiry: Inquiry) -> list[Self]:
        return [cls(inquiry, inquiry.drawing)] if inquiry.drawing and inquiry.effort > Effort.SCREEN else []

    def conclude(self, findings: Findings) -> None:
        limit = self.inquiry.threshold_px
        slides = {i: each["seen_slide"] for i, each in enumerate(findings.of_output) if each["seen_slide"]}
        close = {i: spot for i, spot in slides.items() if NEAR_MISS * spot.worst >= limit}
        sliding = {symptom.output for symptom in findings.symptoms if symptom.reason == "slide"}
        if not close or (sliding and self.inquiry.effort < Effort.FULL):  # then the verdict is sure already
            return
        again = self._drawn_again(slides.values())
        for index, spot in close.items():
            tried = [spot.worst, *again[:, index].tolist()]
            findings.of_output[index]["other_roundings"] = OtherRoundings(min(tried), max(tried), len(SCALES))
            if index not in sliding and max(tried) >= limit:
                most = self.inquiry.distance(max(tried))
                text = f"slides {spot.worst:.3g} px here, and {most} with other roundings"
                excess = findings.of_output[index]["excess"] = replace(spot, worst=max(tried) / limit)
                findings.symptoms.append(
                    Symptom("slide", text, 0, spot, index, size=halvings_of(excess.worst))
                )

    def _drawn_again(self, worst: Iterable[Spot]) -> np.ndarray:
        """(scales, outputs): the worst slide that reaches the floor, on the sample and at some spots."""
        spots = [(spot.triangle, spot.x + 0.5, spot.y + 0.5) for spot in worst]
        rows = np.concatenate([spots, self.sample])
        triangle, x, y = rows[:, 0].astype(np.int64), rows[:, 1], rows[:, 2]
        common = np.argsort(-np.bincount(triangle), kind="stable")[:TRIANGLES]
        chosen = np.union1d(np.intersect1d(common, triangle), triangle[: len(spots)])
        kept = np.isin(triangle, chosen)
        at = np.searchsorted(chosen, triangle[kept]), x[kept], y[kept]
        given = np.array([each.on(triangle[kept]) for each in self.truth.case.outputs])
        part = self.drawing.part(chosen)
        scaled = (Measurement(part.case.scaled(scale), part.config, part.truth) for scale in SCALES)
        return np.array([self._worst_slides(drawing, at, given) for drawing in scaled])

    def _worst_slides(
        self, drawing: Measurement, at: tuple[np.ndarray, ...], given: np.ndarray
    ) -> np.ndarray:
        """Of each output, at the points where it is `given`."""
        fragments = drawing.scanner.fragments(drawing.scanner.points(*at))
        tile = for_the_verdict(drawing, self.inquiry.noise, self.inquiry.threshold_px).tile(fragments)
        overs = over_floor(self.inquiry.purposes, tile.column("error"), tile.column("truth"), tile.slope)
        counts = given & (np.array(overs) >= 1) & [each.has_error for each in tile.outputs]
        return np.fmax.reduce(tile.column("slide_px"), axis=1, where=counts, initial=0)
