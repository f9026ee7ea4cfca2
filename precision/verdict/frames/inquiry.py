"""A frame judged: its picture beside the true one, with each symptom's cause."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from precision.measuring import EVERYTHING, Config, Rendered, Renderer
from precision.numbers import names
from precision.scene.frames.frame import Frame, depth_target
from precision.scene.frames.schema import SCREEN
from precision.verdict.check import Check, Effort, Findings, Inquiry
from precision.verdict.checks.coverage import Picture
from precision.verdict.checks.noise import COLLAPSES
from precision.verdict.checks.unpromised import unpromised
from precision.verdict.frames.browser import unlike_browser
from precision.verdict.frames.causes import Explainer
from precision.verdict.frames.fragile import fragile_draws
from precision.verdict.frames.noise import FrameNoise
from precision.verdict.frames.picture import assess_picture
from precision.verdict.frames.redraws import Rewrites, Stage
from precision.verdict.frames.runs import shaders_in
from precision.verdict.frames.screen import Screen, around, spread
from precision.verdict.policy import FAR_SLIDE, PICTURE_FLOOR, VISIBLE_SLIDE_PX, WRONG_PIXELS
from precision.verdict.summary import Summary
from precision.verdict.symptom import Spot, Symptom, count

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
    def is_noisy(self) -> np.ndarray:
        """The pixels whose colour hangs on a hash's values."""
        return self._differs(self._tamed) if self.noise.hashes else np.zeros(self.drawn.shape[:2], bool)

    def changed_by(self, rewrites: Rewrites) -> np.ndarray:
        """The pixels that look different once some shaders are rewritten."""
        return self._differs(self.renderer.render(self._exact, rewrite=rewrites))

    def _differs(self, other: Rendered) -> np.ndarray:
        drawn = self._as_drawn
        return (abs(drawn.picture - other.picture) >= PICTURE_FLOOR).any(axis=2) & ~drawn.nan()

    @cached_property
    def true(self) -> Rendered:
        if self.original:
            return self.original.true
        rewrites = self.noise.rewrites
        return self.renderer.render(EVERYTHING, rewrite=rewrites) if rewrites else self.renderer.true

    @cached_property
    def screen(self) -> Screen:
        """What is judged. In its two pictures, each hash has the same values."""
        ours, true, draws = self._tamed, self.true, [draw.name for draw in self.renderer.frame.draw]
        known = true.writer(), draws, ours.nan() | self._as_drawn.nan(), true.unsettled()
        beside = partial(_beside, (self.original or self).noise)
        screen = Screen(ours.picture, true.picture, ours.writer(), *known, beside, self.threshold_px)
        if self.picture is None:
            return replace(screen, crossed=_crossed(ours, true))
        drawn = np.where(around(self.is_noisy)[..., None] > 0, true.picture, self.picture)
        # Which draw wrote a device's pixel is not known. Beside a silhouette, it is likely the later one.
        return replace(screen, drawn=drawn, writer=spread(screen.draw, FAR_SLIDE), nan=None)

    def summary(self, effort: Effort = Effort.FULL) -> Summary:
        return assess_picture(self.screen, partial(DrawCheck, self, effort))

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(
            self.renderer, self.noise.rewrites, self.suspects, self.screen, self._tamed, self.true
        )


class DrawCheck(Check):
    """What only the frame's draws can tell, and not its two pictures. Then the causes of all that shows."""

    def __init__(self, asked: FrameInquiry, effort: Effort, inquiry: Inquiry) -> None:
        super().__init__(inquiry)
        self.asked, self.frame, self.is_ours = asked, asked.renderer.frame, asked.picture is None
        self.searches = SEARCHES.get(effort, 0) if self.is_ours else 0

    def conclude(self, findings: Findings) -> None:
        asked, symptoms = self.asked, findings.symptoms
        symptoms += [*self._of_noise(), *self._of_devices(), *self._notes()]
        if self.searches and not asked.original:
            pictures, is_plain = (asked.drawn, asked.screen.true), around(asked.is_noisy) == 0
            symptoms += unlike_browser(self.frame, pictures, is_plain)
        if self.searches:
            findings.symptoms = asked.explainer.explained(symptoms, self.searches)
        # A screen that has only clears and stand-ins is not clean: there is nothing on it to judge.
        painters = [i for i, draw in enumerate(self.frame.draw) if not (draw.clear or draw.not_modelled)]
        if all(s.weight == "note" for s in symptoms) and not np.isin(asked.screen.draw, painters).any():
            findings.of_picture.update(picture=Picture(0), is_measured=False)

    def _of_noise(self) -> Iterator[Symptom]:
        asked, noise, draws = self.asked, self.asked.noise, self.frame.draw
        if (spoilt := asked.is_noisy).sum() < (enough := WRONG_PIXELS.of(spoilt.size)):
            return
        keys = [key for key in noise.hashes if (key[1], draws[key[0]].name) in asked.suspects]
        causes = {key: cause for key in keys if self.is_ours and (cause := noise.collapse(key))}
        if causes and len(causes) < len(noise.hashes):  # what has collapsed may be too faint to see
            spoilt = asked.changed_by(
                {key: x for key, x in noise.rewrites.items() if x in map(noise.rewrites.get, causes)}
            )
        for key in keys:
            name = draws[key[0]].name
            if key in causes and (pixels := int(spoilt.sum())) >= enough:
                y, x = np.argwhere(spoilt)[pixels // 2].tolist()
                spot, text = Spot(1.0, int(asked.screen.draw[y, x]), x, y), f"draw {name} {COLLAPSES}"
                yield Symptom("collapsed", text, pixels, spot, cause=causes[key], draw=name)
            else:
                yield _note("noise", name, "uses noise by design, whose values will differ between devices")

    def _of_devices(self) -> Iterator[Symptom]:
        """Where a device does not compute what is written. Its own picture has that in it already."""
        asked, renderer = self.asked, self.asked.renderer
        if self.is_ours and asked.only is None:
            yield from fragile_draws(renderer, asked.screen, asked.noise.rewrites)
        if self.frame.accuracy:
            yield from unpromised(renderer.graph(*key) for key in shaders_in(self.frame))

    def _notes(self) -> Iterator[Symptom]:
        frame, true = self.frame, self.asked.true
        if (only := self.asked.only) is not None:
            yield _note("only", only, "is all that rounds here, with the targets that it writes")
        for name, why in frame.left_out.items():
            yield _note("left_out", name, f"is not judged: {why}")
        for index, lost in true.lost.items():
            text = f"loses {count(lost, 'primitive')} whose position has no value, even with no rounding"
            yield _note("lost", frame.draw[index].name, text)
        for index, fragments in true.unsettled_in.items():
            text = f"has {count(fragments, 'fragment')} for whose truth float64 stands in"
            if SCREEN not in frame.draw[index].target:
                yield _note("unsettled", frame.draw[index].name, text)


def _note(reason: str, draw: str, text: str) -> Symptom:
    return Symptom(reason, f"draw {draw} {text}", 0, weight="note", draw=draw)


def _crossed(drawn: Rendered, true: Rendered) -> np.ndarray:
    """The pixels with a sample that another draw wrote, in any target of the screen's size."""
    frame, crossed = drawn.frame, np.zeros(drawn.picture.shape[:2], bool)
    for name, target in frame.target.items():
        if target.color != "none" and frame.size(name) == frame.viewport:
            crossed |= (drawn.buffers[name].writer != true.buffers[name].writer).any(axis=2)
    return crossed


def _beside(noise: FrameNoise, dx: float, dy: float, pixels: np.ndarray) -> np.ndarray:
    exact = frozenset(noise.renderer.stages())
    return noise.renderer.render(exact, pixels=pixels, rewrite=noise.rewrites, shift=(dx, dy)).picture
