"""The search for a case's cures: each alone, then in pairs, then all together.

Cures are screened on a sample of the pixels, and those that matter are verified on every pixel.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain, groupby, islice

import numpy as np

from precision.analysis.advising.cure import COSTS, GEOMETRY, RASTERIZER, TRIANGLES, Cure
from precision.analysis.advising.kinds import FOR_A_SHADER, KINDS
from precision.analysis.advising.remedy import HARMS, NOISE, PictureRemedy, gains, until_cured
from precision.analysis.advising.trial import Trial, judged
from precision.analysis.sample import sample_of
from precision.errors import InputError
from precision.progress import counted
from precision.verdict import Summary

SAMPLE = 4096  # pixels that cures are screened on
CHEAP = COSTS[: COSTS.index(TRIANGLES) + 1]  # once such a change to the scene cures, no pair is tried
LEADERS = 3  # so many useful remedies are verified even if they do not cure
MANY_TRIANGLES = 256  # added; from here on, a cure that has stopped gaining is not made stronger


class CureSearch:
    """`kinds` are those that the user asked for. Without any, all are tried that the user could apply."""

    def __init__(self, whole: Trial, kinds: list[str] | None) -> None:
        self.whole, self.screen, self.asked = whole, _sampled(whole), kinds is not None
        kinds = list(FOR_A_SHADER) if kinds is None and _lies_in_the_shader(whole.summary) else kinds
        self.kinds = [kind for kind in KINDS if kinds is None or kind in kinds]
        self._offered = cache(
            lambda start, kind: [replace(x, kind=kind) for x in KINDS[kind](start.situation)]
        )

    def remedies(self) -> list[PictureRemedy]:
        """The best first. One is said to cure only if the verdict on the whole cured case is clean."""
        kinds = counted(self.kinds, "kinds of cure", len(self.kinds))
        found = [self.confirmed(r) for kind in kinds for r in self.on_top_of(self.screen, kind)]
        if not any(r.is_cure and r.cost in CHEAP and not r.options for r in found):
            found += self.pairs(found)
        if not any(r.is_cure for r in found) and len((combination := self.combined()).cures) > 1:
            found.append(self.confirmed(combination))
        while True:
            found.sort(key=lambda r: r.rank)
            useful = [r for r in found if r.useful]
            leaders = useful[:LEADERS] + [r for r in useful if not r.options][:1]
            if not (waiting := [r for r in leaders if not r.verified]):
                return [replace(r, cures=(), stronger=()) for r in found]  # the search is over
            found = [self.verified(r) if r is waiting[0] else r for r in found]

    def on_top_of(self, start: Trial, kind: str, but: Iterable[str] = ()) -> Iterator[PictureRemedy]:
        """For each thing that a kind can change, its best strength when added to the cures of `start`."""
        taken = {*but, *(cure.target for cure in start.cures if cure.target)}
        offered = self._offered(start, kind)
        usable = (c for c in offered if c.target not in taken and (self.asked or c.cost != RASTERIZER))
        for _, strengths in groupby(usable, lambda cure: cure.target):
            # Try the strengths in order. Take the first that cures, or else the mildest that ties the best.
            tried: list[PictureRemedy] = []
            for remedy in until_cured(self.screened(start.cures, tuple(strengths))):
                tried.append(remedy)
                if _has_stalled(tried):
                    break
            if tried:
                best = min(tried, key=lambda remedy: (remedy.grade, remedy.excess))
                yield next(r for r in tried if r.as_good_as(best))

    def pairs(self, singles: list[PictureRemedy]) -> list[PictureRemedy]:
        """The pairs that cure. Once there are some, no more are sought with new triangles, which is slow."""
        found: list[PictureRemedy] = []
        enough = {r.cures[0].kind for r in singles if r.is_cure}
        firsts = [r for r in singles if r.harmless and not r.is_cure]
        for first in sorted(firsts, key=lambda r: (bool(r.options), r.rank)):
            start, later = self.trial(first.cures), self.kinds[self.kinds.index(first.cures[0].kind) :]
            kinds = later if first.cures[0].target else later[1:]  # a kind may have other targets left
            but = [GEOMETRY] if found else []
            tried = (r for kind in kinds if kind not in enough for r in self.on_top_of(start, kind, but))
            found += (r for r in map(self.confirmed, tried) if r.is_cure)
        return found

    def combined(self) -> PictureRemedy:
        """Every cure that does no harm, since one cause can mask another, less those that prove needless."""
        start = self.screen
        combination = judged(start, start, None, start.under_other_roundings)
        for kind in self.kinds:
            while not combination.is_cure:
                added = (r for r in self.on_top_of(start, kind) if r.harmless)
                most = combination.excess + NOISE
                if not (more := next((r for r in added if r.excess <= most), None)):
                    break
                combination, start = more, self.trial(more.cures)
                if not more.cures[-1].target:
                    break
        lean = combination
        # Start again after each removal: a cure may have been needed only to mend the one that went.
        while lighter := next((r for r in self.with_one_less(lean) if r.as_good_as(combination)), None):
            lean = lighter
        return lean

    def with_one_less(self, combination: PictureRemedy) -> Iterator[PictureRemedy]:
        """The combination without each of its cures in turn, the dearest first."""
        for cure in sorted(combination.cures, key=lambda cure: COSTS.index(cure.cost))[::-1]:
            rest = tuple(other for other in combination.cures if other is not cure)
            stronger = () if cure is combination.cures[-1] else combination.stronger
            # The last cure one step stronger is simpler than a whole cure more.
            yield from islice(self.screened(rest[:-1], (*rest[-1:], *stronger)), 2)

    def trial(self, cures: tuple[Cure, ...]) -> Trial:
        return Trial(self.screen.subject, cures)

    def screened(self, start: tuple[Cure, ...], strengths: tuple[Cure, ...]) -> Iterator[PictureRemedy]:
        """Each strength that fits the case, measured on the sample after the cures `start`."""
        has_fitted = False
        for i, cure in enumerate(strengths):
            try:
                trial, has_fitted = self.trial((*start, cure)), True
            except InputError:
                if has_fitted:  # a stronger one will not either
                    return
                continue
            has_gained = gains(trial.against_original, self.screen.remaining_error)
            unlucky = trial.under_other_roundings if has_gained else None
            remedy = judged(trial, self.screen, unlucky, self.screen.under_other_roundings)
            yield replace(remedy, stronger=strengths[i + 1 :])

    def confirmed(self, remedy: PictureRemedy) -> PictureRemedy:
        """Verify a remedy that cures the sample. If it fails on every pixel, try it stronger."""
        if not remedy.is_cure or remedy.verified:
            return remedy
        stronger = (r for r in islice(self.screened(remedy.cures[:-1], remedy.stronger), 4) if r.is_cure)
        return min(until_cured(map(self.verified, chain([remedy], stronger))), key=lambda r: r.grade)

    def verified(self, remedy: PictureRemedy) -> PictureRemedy:
        try:
            trial = Trial(self.whole.subject, remedy.cures)
            found = judged(trial, self.whole, remedy.rerolled, self.screen.under_other_roundings)
        except InputError as error:  # it fits the sampled triangles, but not all
            return replace(remedy, verdict=HARMS, caveats=[str(error)])
        return replace(found, stronger=remedy.stronger)


def _lies_in_the_shader(summary: Summary) -> bool:
    """Whether every symptom that shows has its whole cause there."""
    causes = [s.cause for s in summary.showing]
    return all(c and c.stage == "shader" and not any(isinstance(x, str) for x in c.others) for c in causes)


def _sampled(whole: Trial) -> Trial:
    """The uncured case on a sample of pixels; or `whole`, if that is small or the sample misses a fault."""
    case, pixels = whole.subject.case, whole.subject.pixels
    if np.count_nonzero(whole.covered) <= 2 * SAMPLE:
        return whole
    rng = np.random.default_rng(0)
    if pixels is None:
        triangles, sample = sample_of(whole.truth, whole.summary, SAMPLE, rng)
        anywhere = rng.integers(case.viewport, size=(SAMPLE // 16, 2))  # to notice added pixels
        case, parts = case.take(triangles), [sample, anywhere]
    else:
        parts = [rng.choice(pixels, SAMPLE)]
    sample = np.unique(np.concatenate(parts), axis=0)
    screen = Trial(replace(whole.subject, case=case, pixels=sample, is_sample=True))
    seen = {*screen.remaining_error.shows, *screen.under_other_roundings.shows}
    return screen if seen.issuperset(whole.remaining_error.shows) else whole


def _has_stalled(tried: list[PictureRemedy]) -> bool:
    """Whether the last two strengths cost many triangles and gained nothing."""
    costly = len(tried) >= 3 and tried[-1].triangles_added > MANY_TRIANGLES
    return costly and tried[-1].excess > tried[-3].excess - NOISE
