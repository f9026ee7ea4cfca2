"""Why a symptom shows in a frame: the stage without which it does not, and what makes that one's error large.

See docs/reference/diagnosis.md.
"""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from precision.measuring import NONFINITE, Rendered, Renderer
from precision.numbers import names
from precision.numbers.targets import CHANNELS
from precision.scene.frames.frame import DEPTH, has_shaders
from precision.scene.frames.schema import SCREEN
from precision.verdict.blame import Blame, blame, together
from precision.verdict.frames.picture import SLIDE
from precision.verdict.frames.redraws import Redraws, Rewrites, Stage
from precision.verdict.frames.screen import Screen
from precision.verdict.frames.shader_causes import BlamedRun, worst_fragment, worst_vertex
from precision.verdict.policy import CANNOT_HOLD, CROWDED_DEPTH, FEW_STEPS, LEFT, MOST
from precision.verdict.symptom import NO_NUMBER, Cause, Spot, Symptom, count, figure

NAMED = 3  # stages; more are counted
FRAME_STAGES = {
    "vertex": "the vertex shader of draw {}",
    "raster": "clipping, snapping and interpolating draw {}",
    "fragment": "the fragment shader of draw {}",
    "blend": "the blending of draw {}",
    "color": "the store to target {}",
    "depth": "the depth buffer of target {}",
    "texture": "the format of texture {}",
}


class StageBlame(NamedTuple):
    cause: Cause
    guilty: list[Stage]  # the largest first
    run: BlamedRun | None = None  # where the cause is in a shader


@dataclass(frozen=True, eq=False)
class Explainer:
    """Gives symptoms their causes. One that is found is tried on all the other symptoms at once."""

    renderer: Renderer
    rewrites: Rewrites
    suspects: list[Stage]
    screen: Screen
    drawn: Rendered
    true: Rendered
    findings: list[StageBlame] = field(default_factory=list)  # so far

    def redraws(self, spot: Spot, pixels: np.ndarray) -> Redraws:
        """Those that test why some pixels are wrong."""
        is_nan = bool(self.screen.status[spot.y, spot.x] == NONFINITE)
        rewrites = {} if is_nan else self.rewrites  # a hash may be what overflows
        return Redraws(self.renderer, rewrites, self.screen, spot, pixels, is_nan)

    def finding(self, redraws: Redraws) -> StageBlame | None:
        if np.isnan(self.screen.true[redraws.spot.y, redraws.spot.x]).any():
            return _formula_cause(redraws)
        return _rounding_cause(redraws, self.suspects, self.true)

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
            if not redraws.is_nan and (fight := _fight_in(self.drawn, self.true, redraws.wrong, found)):
                told[lead] = replace(told[lead], reason="depth", text=fight[0], cause=fight[1])
        return told

    def _pixels(self, reason: str) -> np.ndarray:
        return self.screen.status == NONFINITE if reason in NO_NUMBER else self.screen.wrong

    def _mended(self, redraws: Redraws, found: StageBlame) -> set[int]:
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


def stage_text(stage: Stage) -> str:
    return FRAME_STAGES[stage[0]].format(stage[1])


def _rounding_cause(redraws: Redraws, suspects: list[Stage], true: Rendered) -> StageBlame | None:
    found: Blame[Stage] = blame(suspects, redraws.error_with)
    if not found.guilty:
        return None
    (kind, name), *others = guilty = found.guilty
    frame, run = redraws.renderer.frame, None
    # If the first needs the others' errors to do any harm, it is looked at with them.
    rounding = (
        guilty[:1] if redraws.error_with(guilty[:1]) else guilty if redraws.error_with(guilty) else suspects
    )
    if kind == "vertex":
        run = worst_vertex(redraws, rounding, frame.index(name))
    elif kind == "fragment" and (fragment := worst_fragment(redraws, rounding, frame.index(name))):
        run = fragment[1]
    plain = Cause(kind, True, stage_text(guilty[0]) + _details(redraws, true, kind, name))
    lead, named = (run and run.cause(kind)) or plain, list(map(stage_text, others))
    text = together(lead.text, named, "stage")
    most = MOST * redraws.error_with(suspects)
    if others and len(guilty) <= 2 * NAMED and all(redraws.error_with([each]) > most for each in guilty):
        some = "; and ".join([lead.text, *named[: NAMED - 1]])
        text = f"each of {len(guilty)} stages alone{', among them:' if named[NAMED - 1 :] else ':'} {some}"
    elif len(guilty) > NAMED:
        text = f"no single stage, but {len(guilty):,} together; the largest is {lead.text}"
    cause = replace(lead, text=text, others=(*lead.others, *named), removed=found.removed, within=name)
    return StageBlame(cause, guilty, run)


def _formula_cause(redraws: Redraws) -> StageBlame | None:
    """Why pixels have no value even with no rounding."""
    if not (fragment := worst_fragment(redraws, [], None)):
        return None
    index, run = fragment
    cause, name = run.cause("fragment", has_truth=False), redraws.renderer.frame.draw[index].name
    return StageBlame(replace(cause, within=name), [], run) if cause else None


def _details(redraws: Redraws, true: Rendered, kind: str, name: str) -> str:
    """To follow the name of a stage that is no shader."""
    frame, bits = redraws.renderer.frame, redraws.renderer.config.settings.subpixel_bits
    if kind == "color":
        return _of_a_store(redraws, name, true.color(name)[..., :3])
    if kind == "depth":
        return f", which is {frame.target[name].depth}"
    if kind == "texture":
        return f", which is {frame.texture[name].format}"
    snaps = f", with {bits} subpixel bits" * (kind == "raster" and bits is not None)
    return f", in {redraws.renderer.config.number.name}{snaps}" if kind in ("raster", "blend") else ""


def _of_a_store(redraws: Redraws, name: str, true: np.ndarray) -> str:
    """From the colours that a target truly ends with."""
    frame = redraws.renderer.frame
    format = frame.target[name].color
    true = true[redraws.pixels] if name == SCREEN else true
    type, sizes = names.number(CHANNELS[format][0]), abs(true[np.isfinite(true)])
    largest = float(sizes.max(initial=0))
    if not abs(type.of(largest).floats() - largest) <= CANNOT_HOLD * largest and largest > 1:
        return f", whose format {format} cannot hold {figure(largest)}"
    if format == "r11g11b10" and (true < 0).any():
        return f", whose format {format} holds no negative number"
    step = figure(type.spacing(Fraction(largest))) if "float" in type.name else f"1/{type.top:,}"  # type: ignore[attr-defined]
    near = f" near {figure(largest)}" * ("float" in type.name)
    text = f", whose format {format} has steps of {step}{near}"
    if frame.frames > 1 and frame.target[name].keep:
        return f"{text}: in each of {count(frame.frames, 'frame')}, a change of under half a step is lost"
    return text


def _fight_in(
    drawn: Rendered, true: Rendered, wrong: np.ndarray, found: StageBlame
) -> tuple[str, Cause] | None:
    """A symptom's words and cause, if another surface wins most of its pixels, at nearly the same depth."""
    frame, cause = drawn.frame, found.cause
    read = {buffer for draw in frame.draw for buffer in frame.reads(draw)}
    if cause.stage not in ("vertex", "raster", "depth"):
        return None
    for name, target in frame.target.items():
        if not target.depth or target.color == "none" or frame.size(name) != frame.viewport:
            continue
        # Each array has a row for each pixel, and a column for each sample.
        ours, truth = (each.buffers[name] for each in (drawn, true))
        won, should, depth = ours.writer[wrong], truth.writer[wrong], truth.depth[wrong]
        step = 2.0 ** (-16 if target.depth == "unorm16" else -24)  # float32 has that too, near 1
        is_close = abs(ours.depth[wrong] - depth) <= FEW_STEPS * step
        # A guilty depth buffer that nothing reads has chosen the wrong surface, if only within one draw.
        has_chosen = ("depth", name) in found.guilty and name + DEPTH not in read
        fights = is_close & ((won != should) | has_chosen) & (np.minimum(won, should) >= 0)
        if fights.any(axis=1).mean() > MOST:
            behind, nearer = (frame.draw[each[fights][0]].name for each in (won, should))
            rival = "itself" if nearer == behind else f"the nearer {nearer}"
            text = f"draw {behind} fights with {rival} on {count(int(wrong.sum()), 'pixel')}"
            if 1 - (at := depth[fights][0]) < 1 / CROWDED_DEPTH**2:
                crowded = f"depths crowd at {at:.7g}, as under a close near plane"
                cause = replace(cause, text=f"{crowded}, so a few roundings of {step:.2g} decide who wins")
            return text, cause
    return None
