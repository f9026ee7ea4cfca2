"""Gives a frame's symptoms their causes. One that is found is tried on all the other symptoms at once."""

from dataclasses import dataclass, field, replace

import numpy as np

from precision.measuring import NONFINITE, Rendered, Renderer
from precision.scene.frames.frame import has_shaders
from precision.verdict.frames.causes import Finding, fight_in, formula_cause, rounding_cause
from precision.verdict.frames.picture import SLIDE
from precision.verdict.frames.redraws import Redraws, Rewrites, Stage
from precision.verdict.frames.screen import Screen
from precision.verdict.symptom import Cause, Spot, Symptom

LEFT = 1 / 4  # of a symptom's error, without a cause that it shares. Any change mends half of a fight by luck
NO_NUMBER = ("nonfinite", "undefined")


@dataclass(frozen=True, eq=False)
class Explainer:
    renderer: Renderer
    rewrites: Rewrites
    suspects: list[Stage]
    screen: Screen
    drawn: Rendered
    true: Rendered
    findings: list[Finding] = field(default_factory=list)  # so far

    def redraws(self, spot: Spot, pixels: np.ndarray) -> Redraws:
        """Those that test why some pixels are wrong."""
        is_nan = bool(self.screen.status[spot.y, spot.x] == NONFINITE)
        rewrites = {} if is_nan else self.rewrites  # a hash may be what overflows
        return Redraws(self.renderer, rewrites, self.screen, spot, pixels, is_nan)

    def finding(self, redraws: Redraws) -> Finding | None:
        if np.isnan(self.screen.true[redraws.spot.y, redraws.spot.x]).any():
            return formula_cause(redraws)
        return rounding_cause(redraws, self.suspects, self.true)

    def explained(self, symptoms: list[Symptom], searches: int) -> list[Symptom]:
        told = list(symptoms)
        waiting = {n: s.spot for n, s in enumerate(told) if s.weight == "shows" and s.spot and not s.cause}
        while waiting and searches:
            spot, searches = waiting.pop(lead := min(waiting)), searches - 1
            redraws = self.redraws(
                spot, self._pixels(told[lead].reason) & (self.screen.draw == spot.triangle)
            )
            if not (found := self.finding(redraws)):
                continue
            self.findings.append(found)
            alike = [n for n in waiting if (told[n].reason == "nonfinite") == redraws.is_nan]
            mended = self._mended(redraws, found) if alike and found.guilty else ()
            for n in (n for n in alike if waiting[n].triangle in mended):
                text = f"as for draw {told[lead].draw}: {found.cause.text}"
                told[n] = _with_cause(told[n], replace(found.cause, text=text))
                del waiting[n]
            told[lead] = _with_cause(told[lead], found.cause)
            if not redraws.is_nan and (fight := fight_in(self.drawn, self.true, redraws.wrong, found)):
                told[lead] = replace(told[lead], reason="depth", text=fight[0], cause=fight[1])
        return told

    def _pixels(self, reason: str) -> np.ndarray:
        return self.screen.status == NONFINITE if reason in NO_NUMBER else self.screen.wrong

    def _mended(self, redraws: Redraws, found: Finding) -> set[int]:
        """The draws that are right without the guilty stages, in all the draws that share their shaders."""
        frame, screen, exact = self.renderer.frame, self.screen, set(found.guilty)
        for kind, name in (each for each in found.guilty if each[0] in ("vertex", "fragment")):
            shader = getattr(frame.draw[frame.index(name)], kind)
            exact |= {(kind, x.name) for x in frame.draw if has_shaders(x) and getattr(x, kind) == shader}
        pixels = screen.status == NONFINITE if redraws.is_nan else screen.wrong
        exact |= set(self.renderer.stages()).difference(self.suspects)
        again = self.renderer.render(frozenset(exact), pixels=pixels, rewrite=redraws.rewrites)
        before, after = np.ones(pixels.sum()), again.nan()[pixels]
        if not redraws.is_nan:
            before, after = screen.size[pixels], abs(again.picture - screen.true)[pixels].max(axis=1)
        before, after = (np.bincount(screen.draw[pixels] + 1, each) for each in (before, after))
        return {*(np.flatnonzero(after < LEFT * before) - 1).tolist()}


def _with_cause(symptom: Symptom, cause: Cause) -> Symptom:
    if symptom.reason == "slide" and cause.stage in ("color", "blend"):  # those move nothing
        symptom = replace(symptom, reason="color", text=symptom.text.rpartition(SLIDE)[0])
    file, line = (cause.culprit.file, cause.culprit.line) if cause.culprit else ("", 0)
    return replace(symptom, cause=cause, file=file, line=line)
