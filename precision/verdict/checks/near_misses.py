"""The same picture with other roundings, which tells a sound frame from a lucky one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

import numpy as np

from precision.measuring import DOUBLE, OK, Fragments, Measurement
from precision.verdict.check import Check, Findings
from precision.verdict.even_sample import EvenSample
from precision.verdict.evidence import Evidence, Inquiry
from precision.verdict.policy import NEAR_MISS
from precision.verdict.purposes import over_floor
from precision.verdict.results import Results
from precision.verdict.symptom import Spot, Symptom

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


class NearMissCheck(Check):
    """Keeps an even sample of the visible fragments, and draws it again if a slide comes near to showing."""

    def __init__(self, inquiry: Inquiry, drawing: Measurement) -> None:
        super().__init__(inquiry)
        self.drawing = drawing
        self.sample = EvenSample(PIXELS if drawing.config.number.compiles else SLOW_PIXELS)

    @classmethod
    def each(cls, inquiry: Inquiry) -> list[Self]:
        return [cls(inquiry, inquiry.drawing)] if inquiry.drawing and inquiry.redraws else []

    def read(self, evidence: Evidence) -> tuple[Fragments, np.ndarray]:
        return evidence.tile.fragments, np.flatnonzero(evidence.tile.fragments.visible)

    def add(self, reading: tuple[Fragments, np.ndarray]) -> None:
        self.sample.add(*reading)

    def conclude(self, findings: Findings) -> None:
        limit = self.inquiry.threshold_px
        slides = {i: each["seen_slide"] for i, each in enumerate(findings.of_output) if each["seen_slide"]}
        close = {i: spot for i, spot in slides.items() if NEAR_MISS * spot.worst >= limit}
        sliding = {symptom.output for symptom in findings.symptoms if symptom.reason == "slide"}
        if not close or (sliding and not self.inquiry.explains):
            return
        again = self._drawn_again(slides.values())
        for index, spot in close.items():
            tried = [spot.worst, *again[:, index].tolist()]
            findings.of_output[index]["other_roundings"] = OtherRoundings(min(tried), max(tried), len(SCALES))
            if index not in sliding and max(tried) >= limit:
                most = self.inquiry.distance(max(tried))
                text = f"slides {spot.worst:.3g} px here, and {most} with other roundings"
                findings.symptoms.append(Symptom("slide", text, 0, spot, index))
                findings.of_output[index]["excess"] = replace(spot, worst=max(tried) / limit)

    def _drawn_again(self, worst: Iterable[Spot]) -> np.ndarray:
        """(scales, outputs): the worst slide that reaches the floor, on the sample and at some spots."""
        spots = [(spot.triangle, spot.x + 0.5, spot.y + 0.5) for spot in worst]
        rows = np.concatenate([spots, self.sample.rows])
        triangle, x, y = rows[:, 0].astype(np.int64), rows[:, 1], rows[:, 2]
        common = np.argsort(-np.bincount(triangle), kind="stable")[:TRIANGLES]
        chosen = np.union1d(np.intersect1d(common, triangle), triangle[: len(spots)])
        kept = np.isin(triangle, chosen)
        at = np.searchsorted(chosen, triangle[kept]), x[kept], y[kept]
        given = [each.on(triangle[kept]) for each in self.truth.case.outputs]

        part, slides = self.drawing.part(chosen), []
        for scale in SCALES:
            again = Measurement(part.case.scaled(scale), part.config, part.truth)
            fragments = again.scanner.fragments(again.scanner.points(*at))
            tile = again.tile(fragments, Results(again, self.inquiry.threshold_px))
            outputs = tile.outputs
            errors, truths = ([c.columns[name] for c in outputs] for name in ("error", "truth"))
            overs = over_floor(self.inquiry.purposes, errors, truths, tile.slope)
            slides.append(
                [
                    np.fmax.reduce(
                        c.columns["slide_px"][has & (over >= 1) & np.isin(c.status, (OK, DOUBLE))], initial=0
                    )
                    for c, over, has in zip(outputs, overs, given, strict=True)
                ]
            )
        return np.array(slides)
