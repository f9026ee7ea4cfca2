"""A frame judged: its picture beside the true one, with each symptom's cause."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from precision.languages.images import read_texels
from precision.measuring import EVERYTHING, NONFINITE, Config, Rendered, Renderer
from precision.scene.frames.frame import depth_target, has_shaders
from precision.verdict.blame import MOST
from precision.verdict.checks.noise import COLLAPSES, DIFFERS
from precision.verdict.checks.unpromised import unpromised
from precision.verdict.evidence import Effort
from precision.verdict.frames.causes import Finding, formula_cause, rounding_cause
from precision.verdict.frames.fragile import fragile_draws
from precision.verdict.frames.noise import STAGES, FrameNoise
from precision.verdict.frames.picture import STEPS, assess_picture
from precision.verdict.frames.redraws import Redraws, Stage
from precision.verdict.frames.screen import Screen, around
from precision.verdict.policy import LIKE_BROWSER, PICTURE_FLOOR, VISIBLE_SLIDE_PX, WRONG_PIXELS
from precision.verdict.summary import Summary
from precision.verdict.symptom import Spot, Symptom

UNLIKE_BROWSER = (
    "with mediump as float32, only {:g}% of our pixels are within 2 of 255 of {}. Unless the case was "
    "edited, something in this frame is not modelled, and the verdict may not be the app's"
)
SEARCHES = {Effort.BRIEF: 3, Effort.FULL: 12}  # for causes. One that is found is tried on other symptoms too


@dataclass(frozen=True, eq=False)
class FrameInquiry:
    renderer: Renderer
    threshold_px: float = VISIBLE_SLIDE_PX
    picture: np.ndarray | None = None  # a device's, to judge in place of ours
    only: str | None = None  # a draw: nothing else rounds, but the targets and textures that it uses
    findings: list[Finding] = field(default_factory=list)  # so far

    @cached_property
    def noise(self) -> FrameNoise:
        return FrameNoise(self.renderer)

    @cached_property
    def suspects(self) -> list[Stage]:
        """The stages that round."""
        stages, frame = self.renderer.stages(), self.renderer.frame
        if self.only is None:
            return list(stages)
        draw = frame.draw[frame.index(self.only)]
        own = {(kind, draw.name) for kind in ("vertex", "raster", "fragment", "blend")}
        own |= {("depth", depth_target(draw)), *(("color", name) for name in draw.target)}
        own |= {("texture", name) for each in draw.textures.values() for name in each.texture}
        return [stage for stage in stages if stage in own]

    @property
    def drawn(self) -> np.ndarray:
        """The picture that a user would see."""
        return self._as_drawn.picture if self.picture is None else self.picture

    @cached_property
    def _exact(self) -> frozenset[Stage]:
        return frozenset(self.renderer.stages()).difference(self.suspects)

    @cached_property
    def _as_drawn(self) -> Rendered:
        return self.renderer.render(self._exact) if self._exact else self.renderer.drawn

    @cached_property
    def _tamed(self) -> Rendered:
        rewrites = self.noise.rewrites
        return self.renderer.render(self._exact, rewrite=rewrites) if rewrites else self._as_drawn

    @cached_property
    def _is_noisy(self) -> np.ndarray:
        """The pixels whose colour hangs on a hash's values."""
        return (abs(self._as_drawn.picture - self._tamed.picture) >= PICTURE_FLOOR).any(axis=2)

    @cached_property
    def screen(self) -> Screen:
        renderer, rewrites, everything = self.renderer, self.noise.rewrites, frozenset(self.renderer.stages())
        true = renderer.render(EVERYTHING, rewrite=rewrites) if rewrites else renderer.true

        def beside(dx: float, dy: float, pixels: np.ndarray) -> np.ndarray:
            return renderer.render(everything, pixels=pixels, rewrite=rewrites, shift=(dx, dy)).picture

        ours, names = self._tamed, [draw.name for draw in renderer.frame.draw]
        known = true.writer(), names, ours.nan() | self._as_drawn.nan(), true.unsettled()
        screen = Screen(ours.picture, true.picture, ours.writer(), *known, beside, self.threshold_px)
        if self.picture is None:
            return screen
        is_noise = around(self._is_noisy) > 0 if rewrites else np.zeros_like(true.writer(), bool)
        return replace(
            screen, drawn=np.where(is_noise[..., None], true.picture, self.picture), writer=None, nan=None
        )

    def summary(self, effort: Effort = Effort.FULL) -> Summary:
        summary = assess_picture(
            self.screen, [*self._of_noise(), *self._of_devices(), *self._of_the_record(effort)]
        )
        if self.picture is not None or effort < Effort.BRIEF:
            return summary
        symptoms = [self._explained(each, SEARCHES[effort]) for each in summary.symptoms]
        shows = list(dict.fromkeys(each.reason for each in symptoms if each.weight == "shows"))
        return replace(summary, symptoms=symptoms, shows=shows)

    def redraws(self, spot: Spot, pixels: np.ndarray) -> Redraws:
        """Those that test why some pixels are wrong."""
        is_nan = bool(self.screen.status[spot.y, spot.x] == NONFINITE)
        rewrites = {} if is_nan else self.noise.rewrites  # a hash may be what overflows
        return Redraws(self.renderer, rewrites, self.screen, spot, pixels, is_nan)

    def finding(self, redraws: Redraws, may_search: bool = True) -> Finding | None:
        if np.isnan(self.screen.true[redraws.spot.y, redraws.spot.x]).any():
            return formula_cause(redraws) if may_search else None
        for known in (each for each in self.findings if each.guilty):
            rest = [stage for stage in self.suspects if stage not in known.guilty]
            if redraws.error_with(rest) < (1 - MOST) * redraws.error_with(self.suspects):
                return known
        return rounding_cause(redraws, self.suspects) if may_search else None

    def _explained(self, symptom: Symptom, searches: int) -> Symptom:
        if symptom.weight != "shows" or symptom.cause or not symptom.spot:
            return symptom
        screen, spot = self.screen, symptom.spot
        is_own = screen.status == NONFINITE if symptom.reason in ("nonfinite", "undefined") else screen.wrong
        redraws = self.redraws(spot, is_own & (screen.draw == spot.triangle))
        if not (found := self.finding(redraws, len(self.findings) < searches)):
            return symptom
        if not any(found is each for each in self.findings):
            self.findings.append(found)
        reason = "depth" if found.cause.stage == "depth" and symptom.reason != "nonfinite" else symptom.reason
        place = {"file": c.file, "line": c.line} if (c := found.cause.culprit) else {}
        return replace(symptom, reason=reason, cause=found.cause, **place)  # type: ignore[arg-type]

    def _of_noise(self) -> Iterator[Symptom]:
        if not self.noise.hashes or (noisy := self._is_noisy).sum() < WRONG_PIXELS.of(noisy.size):
            return
        y, x = np.argwhere(noisy)[noisy.sum() // 2].tolist()
        spot, draws = Spot(1.0, int(self.screen.draw[y, x]), x, y), self.renderer.frame.draw
        for key in (key for key in self.noise.hashes if (key[1], draws[key[0]].name) in self.suspects):
            name = draws[key[0]].name
            if self.picture is None and (cause := self.noise.collapse(key)):
                yield Symptom(
                    "collapsed", f"draw {name} {COLLAPSES}", int(noisy.sum()), spot, cause=cause, draw=name
                )
            else:
                yield Symptom("noise", f"draw {name} {DIFFERS}", 0, weight="note", draw=name)

    def _of_devices(self) -> Iterator[Symptom]:
        """Where a device does not compute what is written. Its own picture has that in it already."""
        if self.picture is None and self.only is None:
            yield from fragile_draws(self.renderer, self.screen, self.noise.rewrites)
        if self.renderer.frame.accuracy:
            draws = (i for i, draw in enumerate(self.renderer.frame.draw) if has_shaders(draw))
            yield from unpromised(self.renderer.graph(i, stage) for i in draws for stage in STAGES)

    def _of_the_record(self, effort: Effort) -> Iterator[Symptom]:
        """Where the frame is not all that the app drew."""
        frame = self.renderer.frame
        for name, why in frame.left_out.items():
            yield Symptom("left_out", f"draw {name} is not judged: {why}", 0, weight="note", draw=name)
        if effort >= Effort.BRIEF and self.picture is None and (share := self.like_browser) < LIKE_BROWSER:
            text = UNLIKE_BROWSER.format(math.floor(1000 * share) / 10, frame.browser and frame.browser.name)
            yield Symptom("unlike_browser", text, 0, weight="note")

    @cached_property
    def like_browser(self) -> float:
        """The share of the pixels, noise apart, on which we draw what the browser did; or at least enough."""
        if not (path := (frame := self.renderer.frame).browser):
            return 1
        if (browser := read_texels(path).texels[..., :3]).shape != self.drawn.shape:
            return 0
        is_plain = around(self._is_noisy) == 0

        def share(picture: np.ndarray) -> float:
            steps = abs(np.rint(STEPS * picture) - browser)[is_plain]
            return 1 - np.count_nonzero((steps > STEPS * PICTURE_FLOOR + 0.5).any(axis=1)) / max(
                len(steps), 1
            )

        if (found := max(share(self.drawn), share(self.screen.true))) >= LIKE_BROWSER:
            return found
        return share(Renderer(replace(frame, mediump="float32"), Config.of("swiftshader")).drawn.picture)
