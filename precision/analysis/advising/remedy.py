"""The verdict on a cure that has been tried. It must lower the error, and not by hiding it or by luck."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from precision.analysis.advising.cures import COSTS
from precision.analysis.advising.trial import Trial
from precision.analysis.advising.visible import Visible
from precision.scene.case import Case

VERDICTS = CURES, HELPS, ALTERS, LUCK, NO_HELP, HARMS = (
    "cures",
    "helps",
    "changes the picture",
    "only by luck",
    "little or no help",
    "does harm",
)
GAIN, NOISE = 1.0, 0.5  # in halvings of the visible error: what counts as help, and what as no difference
HOLE_SHARE = 0.001  # of the pixels; a few on an outline go either way under any change


@dataclass(frozen=True)
class Remedy:
    """One cure, or several together, and what was measured with it."""

    kinds: list[str]
    actions: list[str]
    verdict: str
    cost: str
    caveats: list[str]
    verified: bool  # on every pixel; otherwise these figures are those of the sample
    left: Visible  # what `pr.measure(case, **options)` finds, but for NaNs that the vertices hold
    against_original: Visible | None  # with a bias or `flat`: judged against the values that were asked for
    rerolled: Visible | None  # on the sample, the worst of the same picture with other roundings
    pixels_cut: int  # no longer truly covered
    pixels_added: int  # newly covered
    holes: int  # truly covered, and drawn by no neighbour either
    triangles_added: int
    options: dict[str, Any]  # for the pipeline; empty if only the scene changes
    case: Case | None = field(repr=False)  # the cured case, once verified

    @property
    def useful(self) -> bool:
        return self.verdict in (CURES, HELPS)

    @property
    def harmless(self) -> bool:
        return self.verdict not in (ALTERS, HARMS) and not (self.pixels_cut or self.pixels_added)

    @property
    def grade(self) -> int:
        return VERDICTS.index(self.verdict)

    @property
    def excess(self) -> float:
        return max(v.excess for v in (self.left, self.against_original, self.rerolled) if v)

    @property
    def rank(self) -> tuple[float, ...]:
        """By verdict, by the visible error left to the nearest halving, then by cost."""
        left = 0 if self.verdict == CURES else round(self.excess)
        price = COSTS.index(self.cost), len(self.kinds), self.triangles_added
        return self.grade, left, *price, self.left.slide_px or 0

    def as_good_as(self, other: "Remedy") -> bool:
        return self.grade <= other.grade and self.excess <= other.excess + NOISE


def judged(trial: Trial, before: Trial, rerolled: Visible | None, luck: Visible, verified: bool) -> Remedy:
    """A trial beside the uncured one on the same bench. `luck` is to that one what `rerolled` is to this."""
    cures, left, honest = trial.cures, trial.left, trial.against_original
    change, pixels = trial.covered - before.covered, np.count_nonzero(before.covered)
    cut, added = int(np.count_nonzero(change < 0)), int(np.count_nonzero(change > 0))
    margin = rerolled or honest
    if cut > pixels / 2 or trial.holes - before.holes > HOLE_SHARE * pixels or _more_nonfinite(trial, before):
        verdict = HARMS
    elif not (gains(left, before.left) or gains(honest, before.left)):
        verdict = NO_HELP
    elif cut or added or not gains(honest, before.left) or _distorts(honest, left):
        verdict = ALTERS
    elif margin.shows and gains(honest, margin) and not gains(margin, luck):
        verdict = LUCK
    else:
        verdict = HELPS if left.shows or honest.shows or margin.excess > NOISE else CURES
    return Remedy(
        kinds=[cure.kind for cure in cures],
        actions=[cure.action for cure in cures],
        verdict=verdict,
        cost=max((cure.cost for cure in cures), key=COSTS.index, default=COSTS[0]),
        caveats=[cure.caveat for cure in cures if cure.caveat],
        verified=verified,
        left=left,
        against_original=None if honest is left else honest,
        rerolled=rerolled,
        pixels_cut=cut,
        pixels_added=added,
        holes=trial.holes,
        triangles_added=len(trial.case) - len(before.case),
        options=trial.options,
        case=trial.case if verified else None,
    )


def gains(after: Visible, before: Visible) -> bool:
    """Whether the error no longer shows, or fell by more than many symptoms' noise adds up to."""
    fall, one_gone = before.excess - after.excess, set(before.shows) - set(after.shows)
    return not after.shows or fall >= (GAIN if one_gone else min(max(before.excess / 5, GAIN), 6 * GAIN))


def _distorts(against_original: Visible, left: Visible) -> bool:
    """Whether a change of values can itself be seen."""
    new = set(against_original.shows) - set(left.shows)
    return bool(new) or against_original.excess > left.excess + GAIN


def _more_nonfinite(trial: Trial, before: Trial) -> bool:
    """Where a NaN stays one, new edges may draw a few of its pixels twice: allow those."""
    pairs = zip(trial.summary.attributes, before.summary.attributes, strict=True)
    return any(now.statuses["nonfinite"] > 1.1 * then.statuses["nonfinite"] for now, then in pairs)
