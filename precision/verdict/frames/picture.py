"""The check of a finished picture: which draws are wrong in it, where, and by how much."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from precision.measuring import NONFINITE, STATUSES, UNSETTLED
from precision.verdict.check import Check, Effort, Evidence, Findings, Inquiry, Totals
from precision.verdict.checks.coverage import Picture
from precision.verdict.checks.sizes import SizeCheck
from precision.verdict.frames.screen import Screen
from precision.verdict.judge import summarize
from precision.verdict.policy import FAR_SLIDE, PICTURE_FLOOR, SLIDE_PERCENTILE, WRONG_PIXELS
from precision.verdict.purposes import Purpose
from precision.verdict.summary import Summary
from precision.verdict.symptom import FATAL, Spot, Symptom, count, halvings_of

STEPS = 255  # from black to white
SLIDE = ", a slide of about "
CHANNELS = [
    Purpose(name, "screen", "color", PICTURE_FLOOR, guessed=False, is_displayed=True)
    for name in ("red", "green", "blue")
]


class PictureCheck(Check):
    """The other checks look at one triangle's values. This one has a whole `Screen`, and no triangles."""

    def __init__(self, inquiry: Inquiry, screen: Screen) -> None:
        super().__init__(inquiry)
        self.screen = screen

    def read(self, evidence: Evidence) -> Totals:
        totals = Totals()
        totals.counts.update(dict(enumerate(np.bincount(evidence.tile.outputs[0].status).tolist())))
        return totals

    def conclude(self, findings: Findings) -> None:
        screen, pixels = self.screen, self.screen.status.size
        statuses = {name: self.totals.counts[code] for code, name in enumerate(STATUSES[:-1])}
        for figures in findings.of_output:
            figures.update(statuses=statuses, pixels=pixels, excess=None, seen_slide=None)
        is_spoiled, is_undefined = screen.status == NONFINITE, np.isnan(screen.true).any(axis=2)
        found = self._by_draw(is_spoiled & ~is_undefined, self._nans)
        found += self._by_draw(is_spoiled & is_undefined, self._no_value)
        enough = min(WRONG_PIXELS.of(pixels), pixels)
        if (wrong := screen.wrong.sum()) >= enough:
            errors = self._by_draw(screen.wrong, self._errors)
            found += errors[:1] + [each for each in errors[1:] if each.pixels >= WRONG_PIXELS.least]
        else:
            found += self._by_draw(screen.holes, self._holes)
        if unsettled := statuses["unsettled"]:
            is_doubt = wrong + unsettled >= enough
            text = f"the truth could not be settled on {count(unsettled, 'pixel')}"
            text += "" if is_doubt else ", too few to show"
            spot = self._spot(np.flatnonzero(screen.status == UNSETTLED)[0], 1)
            found += [Symptom("unsettled", text, unsettled, spot, weight="doubt" if is_doubt else "note")]
        holes = sum(each.pixels for each in found if each.reason == "holes")
        findings.of_picture["picture"] = Picture(pixels, holes=holes)
        findings.symptoms += found

    def _by_draw(self, mask: np.ndarray, symptom: Callable[[np.ndarray], Symptom]) -> list[Symptom]:
        """A symptom for each draw that has pixels in a mask, the worst first."""
        pixels, found = np.flatnonzero(mask), []
        draws = self.screen.draw.flat[pixels]
        for draw in np.unique(draws).tolist():
            name = self.screen.names[draw] if 0 <= draw < len(self.screen.names) else ""
            own = symptom(pixels[draws == draw])
            subject = f"draw {name}" if name else "the background" if self.screen.names else "the picture"
            found.append(replace(own, text=f"{subject} {own.text}", draw=name))
        return sorted(found, key=lambda each: -each.halvings)

    def _spot(self, pixel: int, worst: float) -> Spot:
        y, x = divmod(int(pixel), self.screen.status.shape[1])
        return Spot(float(worst), int(self.screen.draw[y, x]), x, y)

    def _fatal(self, reason: str, text: str, pixels: np.ndarray) -> Symptom:
        spot, size = self._spot(pixels[len(pixels) // 2], 1), FATAL + math.log2(1 + len(pixels))
        return Symptom(reason, text.format(count(len(pixels), "pixel")), len(pixels), spot, size=size)

    def _nans(self, pixels: np.ndarray) -> Symptom:
        return self._fatal("nonfinite", "is NaN on {}", pixels)

    def _no_value(self, pixels: np.ndarray) -> Symptom:
        return self._fatal("undefined", "has no value on {}, even with no rounding", pixels)

    def _holes(self, pixels: np.ndarray) -> Symptom:
        return replace(self._fatal("holes", "has holes on {}", pixels), size=None)

    def _errors(self, pixels: np.ndarray) -> Symptom:
        sizes, slides = self.screen.size.flat[pixels], self.screen.slide_px.flat[pixels]
        spot = self._spot(pixels[np.lexsort([slides, sizes.round(6)])[-1]], sizes.max())
        text = f"is off by up to {spot.worst * STEPS:.0f} of {STEPS} on {count(len(pixels), 'pixel')}"
        size = halvings_of(sizes.sum() / PICTURE_FLOOR)
        if (
            self.inquiry.threshold_px
            <= (slide := np.sort(slides)[len(slides) * SLIDE_PERCENTILE // 100])
            < FAR_SLIDE
        ):
            return Symptom("slide", f"{text}{SLIDE}{slide:.2g} px", len(pixels), spot, size=size)
        return Symptom("color", text, len(pixels), spot, size=size)


def assess_picture(screen: Screen, *further: Callable[[Inquiry], Check]) -> Summary:
    """The verdict on a picture, whatever drew it. It has no causes, unless a `further` check finds them."""
    inquiry = Inquiry(CHANNELS, screen.threshold_px, Effort.VERDICT)
    checks = [*SizeCheck.each(inquiry), PictureCheck(inquiry, screen), *(each(inquiry) for each in further)]
    return summarize(inquiry, screen.tiles(), checks)
