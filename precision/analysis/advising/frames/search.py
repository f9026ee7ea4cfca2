"""The search for a frame's cures: each alone, and then the best with those for what it leaves."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import takewhile

from precision.analysis.advising.cure import CONSTANT, Cure, check_kinds
from precision.analysis.advising.frames import formats, shaders, uniforms
from precision.analysis.advising.frames.fault import Fault
from precision.analysis.advising.remedy import (
    ALTERS,
    CURES,
    HARMS,
    HELPS,
    LUCK,
    NO_HELP,
    PictureAdvice,
    PictureRemedy,
    gains,
    until_cured,
)
from precision.analysis.score import Score
from precision.errors import InputError
from precision.progress import counted
from precision.scene.frames.frame import Frame
from precision.verdict import Effort, FrameInquiry, Summary

# By the names that `--cure` takes. The last is slow, and is left out once a cheaper cure is found.
KINDS: dict[str, Callable[[Fault], Iterator[Cure]]] = {
    "format": formats.color_format,
    "depth-format": formats.depth_format,
    "near-plane": uniforms.near_plane,
    "camera-relative": uniforms.move_origin,
    "wrap-time": uniforms.wrap_time,
    "clamp-pow": shaders.clamp_pow,
    "clamp-output": shaders.clamp_output,
    **{kind: partial(shaders.in_text, kind) for kind in ("precise", "highp", "widen", "rewrite")},
}
ROUNDS = 4  # cures that are combined, at most
STAGES = 3  # of one cause, that cures are tried on


@dataclass(frozen=True)
class FrameTrial:
    """A frame after some cures. It is judged against the true picture of the frame as it was given."""

    inquiry: FrameInquiry
    cures: tuple[Cure, ...] = ()

    def then(self, cure: Cure) -> "FrameTrial":
        assert cure.frame
        return FrameTrial(self.inquiry.of(cure.frame), (*self.cures, cure))

    @cached_property
    def summary(self) -> Summary:
        return self.inquiry.summary(Effort.BRIEF)

    @cached_property
    def verdict(self) -> Summary:
        """The same with no causes, which is much quicker."""
        return self.inquiry.summary(Effort.VERDICT)

    @property
    def score(self) -> Score:
        return Score.of(self.verdict)

    @cached_property
    def faults(self) -> dict[tuple[str, str], Fault]:
        found: dict[tuple[str, str], Fault] = {}
        for symptom in self.summary.showing:
            if cause := symptom.cause:
                findings = self.inquiry.explainer.findings
                guilty = next((each.guilty for each in findings if each.cause.key == cause.key), [])
                for stage in guilty[:STAGES] or [(cause.stage, cause.within)]:
                    found.setdefault(stage, Fault(self.inquiry, symptom, *stage))
        return found


def _score(like: FrameInquiry, frame: Frame) -> Score:
    """Of a frame against its own truth."""
    return Score.of(FrameInquiry(like.renderer.of(frame), like.threshold_px).summary(Effort.VERDICT))


def advise_on_frame(inquiry: FrameInquiry, kinds: list[str] | None) -> PictureAdvice:
    check_kinds(kinds, KINDS)
    start = given = FrameTrial(inquiry)
    remedies: list[PictureRemedy] = []
    for _ in range(ROUNDS):
        tried = sorted(_on_top_of(start, given, kinds), key=lambda remedy: remedy.rank)
        remedies += [remedy for remedy in tried if start is given or remedy.useful]
        if any(remedy.is_cure for remedy in remedies):
            break
        # Two causes may each be enough, so a cure that removes one goes on even if the picture is no better.
        # It is drawn again for that, since the pictures of every trial would fill the memory.
        harmless = (start.then(remedy.cures[-1]) for remedy in tried if remedy.harmless)
        onward = (t for t in harmless if gains(t.score, start.score) or start.faults.keys() - t.faults.keys())
        if not (better := next(onward, None)):
            break
        start = better
    remedies.sort(key=lambda remedy: remedy.rank)
    return PictureAdvice(given.summary, Score.of(given.summary), remedies, given.summary.picture.holes)


def _on_top_of(start: FrameTrial, given: FrameTrial, kinds: list[str] | None) -> Iterator[PictureRemedy]:
    """For each kind and fault, the first strength that cures, or else the strongest of the best."""
    seen, is_cured_cheaply = set[str](), False

    def strengths(kind: str, fault: Fault) -> Iterator[PictureRemedy]:
        for cure in takewhile(lambda each: each.action not in seen, KINDS[kind](fault)):
            seen.add(cure.action)
            with suppress(InputError):  # such as a loop that no longer ends
                yield _judged(start.then(replace(cure, kind=kind)), given)

    wanted = [kind for kind in KINDS if kind in (kinds or KINDS)]
    for kind in counted(wanted, "kinds of cure", len(wanted)):
        if kind == "rewrite" and is_cured_cheaply and not kinds:
            return
        for fault in start.faults.values():
            if tried := list(until_cured(strengths(kind, fault))):
                is_cured_cheaply |= tried[-1].is_cure and tried[-1].cost == CONSTANT
                yield min(reversed(tried), key=lambda remedy: (remedy.grade, round(remedy.excess)))


def _judged(trial: FrameTrial, given: FrameTrial) -> PictureRemedy:
    cures, before, left, against_original = trial.cures, given.score, trial.score, None
    unlucky = _score(trial.inquiry, frame) if (frame := cures[-1].unlucky) and not left.shows else None
    if any(cure.alters for cure in cures) and gains(left, before):
        verdict = ALTERS
    elif not left.faults:
        verdict = CURES if not (unlucky and unlucky.shows) else HELPS if gains(unlucky, before) else LUCK
    elif gains(left, before):
        verdict = HELPS
    elif gains(alone := _score(trial.inquiry, trial.inquiry.renderer.frame), before):
        verdict, left, against_original = ALTERS, alone, left
    else:
        verdict = HARMS if left.nonfinite > before.nonfinite else NO_HELP
    return PictureRemedy.of(
        cures,
        left,
        verdict=verdict,
        against_original=against_original,
        rerolled=unlucky,
        holes=trial.verdict.picture.holes,
        diff="\n".join(cure.code for cure in cures if cure.code.startswith("---")),
        frame=cures[-1].frame,
    )
