"""The verdict on cures that have been tried. They must lower the error, and not by hiding it or by luck."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from precision.analysis.advising.cure import COSTS
from precision.analysis.advising.trial import Trial
from precision.analysis.rewriting.variant import diff_of
from precision.analysis.score import Score
from precision.scene.case import Case
from precision.scene.edits import Edit
from precision.scene.frames.frame import Frame

VERDICTS = CURES, HELPS, ALTERS, LUCK, NO_HELP, HARMS = (
    "cures",
    "helps",
    "changes the picture",
    "only by luck",
    "little or no help",
    "does harm",
)
GAIN, NOISE = 1.0, 0.5  # in halvings of the visible error: what counts as help, and what as no difference
HOLE_SHARE = 0.001  # of the pixels: new holes in more are harm, even if the error falls


@dataclass(frozen=True)
class Remedy:
    """One cure, or several together, and what was measured with it."""

    kinds: list[str]
    actions: list[str]
    code: list[str]  # for each action, the lines of shader or CPU code that apply it
    verdict: str
    cost: str
    caveats: list[str]
    verified: bool  # on every pixel; otherwise these figures are those of the sample
    left: Score  # what `pr.measure(case, **options)` finds, but for NaNs that the vertices hold
    against_original: Score | None  # with a bias or `flat`: judged against the values that were asked for
    rerolled: Score | None  # on the sample, the worst of the same picture with other roundings
    pixels_cut: int  # no longer truly covered
    pixels_added: int  # newly covered
    holes: int
    triangles_added: int
    options: dict[str, Any]  # for the pipeline; empty if only the scene changes
    edits: list[Edit] = field(repr=False)  # of the vertices, as a case file holds them
    case: Case | None = field(repr=False)  # the cured case, once verified
    keeps_the_picture: bool = field(repr=False)  # whether or not it helps
    diff: str = ""  # unified, of the shader's text
    frame: Frame | None = field(default=None, repr=False)  # in place of `case`, the cured frame

    @property
    def useful(self) -> bool:
        return self.verdict in (CURES, HELPS)

    @property
    def harmless(self) -> bool:
        return self.verdict not in (ALTERS, HARMS) and self.keeps_the_picture

    @property
    def grade(self) -> int:
        return VERDICTS.index(self.verdict)

    @property
    def excess(self) -> float:
        return max(score.excess for score in (self.left, self.against_original, self.rerolled) if score)

    @property
    def rank(self) -> tuple[float, ...]:
        """By verdict, by the visible error left to the nearest halving, then by cost."""
        price = COSTS.index(self.cost), len(self.kinds), self.triangles_added
        return self.grade, round(self.excess), *price, self.left.slide_px or 0

    def as_good_as(self, other: "Remedy") -> bool:
        return self.grade <= other.grade and self.excess <= other.excess + NOISE


def judged(cured: Trial, uncured: Trial, unlucky: Score | None, uncured_unlucky: Score) -> Remedy:
    """Judge two trials of one subject. Each `unlucky` is that case's error under other roundings."""
    cures, remaining, against_original = cured.cures, cured.remaining_error, cured.against_original
    original = uncured.remaining_error
    cut = int(np.count_nonzero(uncured.covered & ~cured.covered))
    added = int(np.count_nonzero(cured.covered & ~uncured.covered))
    order, before = cured.summary.order, uncured.summary.order
    if order and before:  # what a bias pulls a surface through is hidden too
        cut += max(0, order.shown_through - before.shown_through)
    pixels, holes = np.count_nonzero(uncured.covered), cured.summary.picture.holes
    new_holes, worst = holes - uncured.summary.picture.holes, unlucky or against_original
    alters = cut or added or any(cure.alters for cure in cures)
    if cut > pixels / 2 or new_holes > HOLE_SHARE * pixels or _more_nonfinite(cured, uncured):
        verdict = HARMS
    elif not (gains(remaining, original) or gains(against_original, original)):
        verdict = NO_HELP
    elif alters or not gains(against_original, original) or _distorts(against_original, remaining):
        verdict = ALTERS
    elif (order and order.lucky and not remaining.shows) or (
        not gains(worst, uncured_unlucky) and gains(against_original, worst)
    ):
        verdict = LUCK
    else:
        verdict = HELPS if remaining.faults or against_original.shows or worst.shows else CURES
    verified = not cured.subject.is_sample
    return Remedy(
        kinds=[cure.kind for cure in cures],
        actions=[cure.action for cure in cures],
        code=[cure.code for cure in cures],
        verdict=verdict,
        cost=max((cure.cost for cure in cures), key=COSTS.index, default=COSTS[0]),
        caveats=[text for cure in cures for text in (cure.alters, cure.caveat) if text],
        verified=verified,
        left=remaining,
        against_original=None if against_original is remaining else against_original,
        rerolled=unlucky,
        pixels_cut=cut,
        pixels_added=added,
        holes=holes,
        triangles_added=len(cured.case) - len(uncured.case),
        options=cured.options,
        edits=[cure.edit for cure in cures if cure.edit],
        case=cured.case if verified else None,
        keeps_the_picture=not alters,
        diff=_diff(uncured.case, cured.case),
    )


def _diff(before: Case, after: Case) -> str:
    if not (before.shading and after.shading):
        return ""
    old, new = before.shading.shader, after.shading.shader
    return diff_of(old.text, new.text, old.name) if old.text and new.text else ""


def gains(after: Score, before: Score) -> bool:
    """Whether the error no longer shows, or clearly fell.

    Each symptom adds noise to `excess`, so unless one is gone, a larger excess must fall by more.
    """
    one_gone = set(before.shows) - set(after.shows)
    needed = GAIN if one_gone else min(max(before.excess / 5, GAIN), 6 * GAIN)
    # Under a long slide the texels were wrong already, though only the slide was counted.
    no_more_wrong = (after.wrong_texel_share or 0) <= (before.wrong_texel_share or 0)
    uncovered = after.texel_excess if no_more_wrong and not before.texel_excess else 0
    # Nor is an edge that moves looked for while anything else shows.
    uncovered += after.edge_excess if set(after.shows).isdisjoint(before.shows) else 0
    return not after.shows or before.excess - (after.excess - uncovered) >= needed


def _distorts(against_original: Score, remaining: Score) -> bool:
    """Whether a change of values can itself be seen."""
    new = set(against_original.shows) - set(remaining.shows)
    return bool(new) or against_original.excess > remaining.excess + GAIN


def _more_nonfinite(cured: Trial, uncured: Trial) -> bool:
    pairs = zip(cured.summary.attributes, uncured.summary.attributes, strict=True)
    return any(now.statuses["nonfinite"] > then.statuses["nonfinite"] for now, then in pairs)
