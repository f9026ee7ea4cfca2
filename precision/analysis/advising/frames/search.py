"""The search for a frame's cures: each alone, and then the best with those for what it leaves."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from precision.analysis.advising.cure import COSTS
from precision.analysis.advising.frames import formats, shaders, uniforms
from precision.analysis.advising.frames.cure import Fault, FrameCure
from precision.analysis.advising.remedy import ALTERS, CURES, HARMS, HELPS, LUCK, NO_HELP, Remedy, gains
from precision.analysis.score import Score
from precision.errors import InputError, unknown
from precision.progress import counted
from precision.scene.frames.frame import Frame
from precision.verdict import Effort, FrameInquiry, Summary

# By the names that `--cure` takes. The last is slow, and is left out once a cheaper cure is found.
KINDS: dict[str, Callable[[Fault], Iterator[FrameCure]]] = {
    "format": formats.color_format,
    "depth-format": formats.depth_format,
    "near-plane": uniforms.near_plane,
    "camera-relative": uniforms.move_origin,
    "wrap-time": uniforms.wrap_time,
    "clamp-pow": shaders.clamp_pow,
    "clamp-output": shaders.clamp_output,
    "precise": shaders.precise,
    "highp": shaders.highp,
    "widen": shaders.widen,
    "rewrite": shaders.rewrite,
}
ROUNDS = 4  # cures that are combined, at most
STAGES = 3  # of one cause, that cures are tried on


@dataclass(frozen=True)
class FrameTrial:
    """A frame after some cures. It is judged against the true picture of the frame as it was given."""

    inquiry: FrameInquiry
    kinds: tuple[str, ...] = ()
    cures: tuple[FrameCure, ...] = ()

    def then(self, kind: str, cure: FrameCure) -> "FrameTrial":
        return FrameTrial(self.inquiry.of(cure.frame), (*self.kinds, kind), (*self.cures, cure))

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
        for symptom in (each for each in self.summary.symptoms if each.weight == "shows"):
            if cause := symptom.cause:
                findings = self.inquiry.explainer.findings
                guilty = next((each.guilty for each in findings if each.cause.key == cause.key), [])
                for stage in guilty[:STAGES] or [(cause.stage, cause.within)]:
                    found.setdefault(stage, Fault(self.inquiry, symptom, *stage))
        return found


def _score(like: FrameInquiry, frame: Frame) -> Score:
    """Of a frame against its own truth."""
    return Score.of(FrameInquiry(like.renderer.of(frame), like.threshold_px).summary(Effort.VERDICT))


def frame_remedies(inquiry: FrameInquiry, kinds: list[str] | None) -> tuple[Summary, list[Remedy]]:
    """The verdict on a frame as it is given, and what was tried on it, the best first."""
    for kind in set(kinds or ()) - KINDS.keys():
        raise unknown("cure", kind, KINDS)
    start = given = FrameTrial(inquiry)
    remedies: list[Remedy] = []
    for _ in range(ROUNDS):
        tried = sorted(_on_top_of(start, given, kinds), key=lambda each: each[0].rank)
        remedies += [remedy for remedy, _ in tried if start is given or remedy.useful]
        if any(remedy.verdict == CURES for remedy in remedies):
            break
        # Two causes may each be enough, so a cure that removes one goes on even if the picture is no better.
        # It is drawn again for that, since the pictures of every trial would fill the memory.
        harmless = (start.then(remedy.kinds[-1], cure) for remedy, cure in tried if remedy.harmless)
        onward = (t for t in harmless if gains(t.score, start.score) or start.faults.keys() - t.faults.keys())
        if not (better := next(onward, None)):
            break
        start = better
    return given.summary, sorted(remedies, key=lambda remedy: remedy.rank)


def _on_top_of(
    start: FrameTrial, given: FrameTrial, kinds: list[str] | None
) -> Iterator[tuple[Remedy, FrameCure]]:
    """For each kind and fault, the first strength that cures, or else the strongest of the best."""
    seen, costs = set[str](), list[str]()
    wanted = [kind for kind in KINDS if kind in (kinds or KINDS)]
    for kind in counted(wanted, "kinds of cure", len(wanted)):
        if kind == "rewrite" and COSTS[0] in costs and not kinds:
            return
        for fault in start.faults.values():
            tried = []
            for cure in takewhile(lambda each: each.action not in seen, KINDS[kind](fault)):
                seen.add(cure.action)
                try:
                    tried.append((_judged(start.then(kind, cure), given), cure))
                except InputError:  # such as a loop that no longer ends
                    continue
                if tried[-1][0].verdict == CURES:
                    costs.append(tried[-1][0].cost)
                    break
            if tried:
                yield min(reversed(tried), key=lambda each: (each[0].grade, round(each[0].excess)))


def _judged(trial: FrameTrial, given: FrameTrial) -> Remedy:
    cures, before, left, against_original = trial.cures, given.score, trial.score, None
    unlucky = _score(trial.inquiry, frame) if (frame := cures[-1].unlucky) and not left.shows else None
    if not left.faults:
        verdict = CURES if not (unlucky and unlucky.shows) else HELPS if gains(unlucky, before) else LUCK
    elif gains(left, before):
        verdict = HELPS
    elif gains(alone := _score(trial.inquiry, cures[-1].frame), before):
        verdict, left, against_original = ALTERS, alone, left
    else:
        verdict = HARMS if left.nonfinite > before.nonfinite else NO_HELP
    return Remedy(
        kinds=list(trial.kinds),
        actions=[cure.action for cure in cures],
        code=[cure.code for cure in cures],
        verdict=verdict,
        cost=max((cure.cost for cure in cures), key=COSTS.index),
        caveats=[cure.caveat for cure in cures if cure.caveat],
        verified=True,
        left=left,
        against_original=against_original,
        rerolled=unlucky,
        pixels_cut=0,
        pixels_added=0,
        holes=trial.verdict.picture.holes,
        triangles_added=0,
        options={},
        edits=[],
        case=None,
        keeps_the_picture=verdict != ALTERS,
        diff="\n".join(cure.code for cure in cures if cure.code.startswith("---")),
        frame=cures[-1].frame,
    )
