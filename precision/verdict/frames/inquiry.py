"""A frame judged: its picture beside the true one, with each symptom's cause."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from precision.languages.images import read_texels
from precision.measuring import EVERYTHING, Config, Rendered, Renderer
from precision.numbers import names
from precision.scene.frames.frame import Frame, depth_target, has_shaders
from precision.scene.frames.schema import SCREEN
from precision.verdict.checks.noise import COLLAPSES
from precision.verdict.checks.unpromised import unpromised
from precision.verdict.evidence import Effort
from precision.verdict.frames.explaining import Explainer
from precision.verdict.frames.fragile import fragile_draws
from precision.verdict.frames.noise import STAGES, FrameNoise
from precision.verdict.frames.picture import STEPS, assess_picture
from precision.verdict.frames.redraws import Stage
from precision.verdict.frames.screen import Screen, around, spread
from precision.verdict.policy import FAR_SLIDE, LIKE_BROWSER, PICTURE_FLOOR, VISIBLE_SLIDE_PX, WRONG_PIXELS
from precision.verdict.summary import Summary
from precision.verdict.symptom import Cause, Spot, Symptom, count

UNLIKE_BROWSER = "even with mediump as float32, only {:g}% of our pixels are within 2 of 255 of {}"
WHY_UNLIKE = Cause(
    "record", False, "the case was edited, a fault rounds otherwise there, or a feature is not modelled"
)
USES_NOISE = "uses noise by design, whose values will differ between devices"
SEARCHES = {Effort.BRIEF: 3, Effort.FULL: 12}  # for causes


@dataclass(frozen=True, eq=False)
class FrameInquiry:
    renderer: Renderer
    threshold_px: float = VISIBLE_SLIDE_PX
    picture: np.ndarray | None = None  # a device's, to judge in place of ours
    only: str | None = None  # a draw: nothing else rounds, but the targets and textures that it uses
    original: FrameInquiry | None = None  # of the frame whose true picture is meant, if not this one

    @classmethod
    def under(cls, frame: Frame, options: Mapping[str, Any], threshold_px: float = VISIBLE_SLIDE_PX) -> Self:
        """`options` are the keywords of `pr.measure`, with `mediump` and `draw`."""
        options = dict(options)
        if mediump := options.pop("mediump", None):
            frame = replace(frame, mediump=names.number(mediump).name)
        if (only := options.pop("draw", None)) is not None:
            frame.index(only)
        return cls(Renderer(frame, Config.of(**options)), threshold_px, only=only)

    def of(self, frame: Frame) -> FrameInquiry:
        """Into a changed frame. It should have this one's true picture, unless that lacks a value."""
        original = None if np.isnan(self.screen.true).any() else self.original or self
        return FrameInquiry(self.renderer.of(frame), self.threshold_px, original=original)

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
        if not self.noise.hashes:
            return np.zeros(self.drawn.shape[:2], bool)
        differs = (abs(self._as_drawn.picture - self._tamed.picture) >= PICTURE_FLOOR).any(axis=2)
        return differs & ~self._as_drawn.nan()

    @cached_property
    def true(self) -> Rendered:
        if self.original:
            return self.original.true
        rewrites = self.noise.rewrites
        return self.renderer.render(EVERYTHING, rewrite=rewrites) if rewrites else self.renderer.true

    def _beside(self, dx: float, dy: float, pixels: np.ndarray) -> np.ndarray:
        renderer, noise = (self.original or self).renderer, (self.original or self).noise
        exact = frozenset(renderer.stages())
        return renderer.render(exact, pixels=pixels, rewrite=noise.rewrites, shift=(dx, dy)).picture

    @cached_property
    def screen(self) -> Screen:
        """What is judged. In its two pictures, each hash has the same values."""
        ours, true, draws = self._tamed, self.true, [draw.name for draw in self.renderer.frame.draw]
        known = true.writer(), draws, ours.nan() | self._as_drawn.nan(), true.unsettled()
        screen = Screen(ours.picture, true.picture, ours.writer(), *known, self._beside, self.threshold_px)
        if self.picture is None:
            return screen
        drawn = np.where(around(self._is_noisy)[..., None] > 0, true.picture, self.picture)
        # Which draw wrote a device's pixel is not known. Beside a silhouette, it is likely the later one.
        return replace(screen, drawn=drawn, writer=spread(screen.draw, FAR_SLIDE), nan=None)

    def summary(self, effort: Effort = Effort.FULL) -> Summary:
        summary = assess_picture(
            self.screen, [*self._of_noise(), *self._of_devices(), *self._of_the_record(effort)]
        )
        if self.picture is not None or effort < Effort.BRIEF:
            return summary
        symptoms = self.explainer.explained(summary.symptoms, SEARCHES[effort])
        shows = list(dict.fromkeys(each.reason for each in symptoms if each.weight == "shows"))
        return replace(summary, symptoms=symptoms, shows=shows)

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(
            self.renderer, self.noise.rewrites, self.suspects, self.screen, self._tamed, self.true
        )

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
                yield Symptom("noise", f"draw {name} {USES_NOISE}", 0, weight="note", draw=name)

    def _of_devices(self) -> Iterator[Symptom]:
        """Where a device does not compute what is written. Its own picture has that in it already."""
        if self.picture is None and self.only is None:
            yield from fragile_draws(self.renderer, self.screen, self.noise.rewrites)
        if self.renderer.frame.accuracy:
            draws = (i for i, draw in enumerate(self.renderer.frame.draw) if has_shaders(draw))
            yield from unpromised(self.renderer.graph(i, stage) for i in draws for stage in STAGES)

    def _of_the_record(self, effort: Effort) -> Iterator[Symptom]:
        """Where the frame is not all that the app drew, or an earlier pass has no settled truth."""
        frame = self.renderer.frame
        for name, why in frame.left_out.items():
            yield Symptom("left_out", f"draw {name} is not judged: {why}", 0, weight="note", draw=name)
        for index, fragments in self.true.unsettled_in.items():
            if SCREEN not in (draw := frame.draw[index]).target:
                text = (
                    f"float64 stands in for the truth of {count(fragments, 'fragment')} of draw {draw.name}"
                )
                yield Symptom("unsettled", text, 0, weight="note", draw=draw.name)
        if effort >= Effort.BRIEF and self.picture is None and (share := self.like_browser) < LIKE_BROWSER:
            text = UNLIKE_BROWSER.format(math.floor(1000 * share) / 10, frame.browser and frame.browser.name)
            yield Symptom("unlike_browser", text, 0, weight="note", cause=WHY_UNLIKE)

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
