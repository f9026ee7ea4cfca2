"""The search for cures: each alone, then in pairs, then all together.

Cures are screened on a sample of the pixels, and those that matter are verified on every pixel.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain, groupby, islice
from typing import NamedTuple

import numpy as np

from precision.analysis.advising.cure import COSTS, GEOMETRY, RASTERIZER, TRIANGLES, Cure
from precision.analysis.advising.kinds import FOR_A_SHADER, KINDS
from precision.analysis.advising.remedy import CURES, HARMS, NOISE, Remedy, gains, judged
from precision.analysis.advising.trial import Trial
from precision.analysis.sample import sample_of
from precision.errors import InputError
from precision.progress import counted
from precision.verdict import Summary

SAMPLE = 4096  # pixels that cures are screened on
CHEAP = COSTS[: COSTS.index(TRIANGLES) + 1]  # once such a change to the scene cures, no pair is tried
LEADERS = 3  # so many useful remedies are verified even if they do not cure
MANY_TRIANGLES = 256  # added; from here on, a cure that has stopped gaining is not made stronger


class Candidate(NamedTuple):
    remedy: Remedy
    cures: tuple[Cure, ...]
    stronger: tuple[Cure, ...] = ()  # the strengths of its last cure that were not tried


class CureSearch:
    """`kinds` are those that the user asked for. Without any, all are tried that the user could apply."""

    def __init__(self, whole: Trial, kinds: list[str] | None) -> None:
        self.whole, self.screen, self.asked = whole, _sampled(whole), kinds is not None
        kinds = list(FOR_A_SHADER) if kinds is None and _lies_in_the_shader(whole.summary) else kinds
        self.kinds = [kind for kind in KINDS if kinds is None or kind in kinds]
        self._offered = cache(
            lambda start, kind: [replace(x, kind=kind) for x in KINDS[kind](start.situation)]
        )

    def remedies(self) -> list[Remedy]:
        """The best first. One is said to cure only if the verdict on the whole cured case is clean."""
        kinds = counted(self.kinds, "kinds of cure", len(self.kinds))
        found = [self.confirmed(c) for kind in kinds for c in self.on_top_of(self.screen, kind)]
        if not any(_cures(c) and c.remedy.cost in CHEAP and not c.remedy.options for c in found):
            found += self.pairs(found)
        if not any(map(_cures, found)) and len((combination := self.combined()).cures) > 1:
            found.append(self.confirmed(combination))
        while True:
            found.sort(key=lambda c: c.remedy.rank)
            useful = [c for c in found if c.remedy.useful]
            leaders = useful[:LEADERS] + [c for c in useful if not c.remedy.options][:1]
            if not (waiting := [c for c in leaders if not c.remedy.verified]):
                return [c.remedy for c in found]
            found = [self.verified(c) if c is waiting[0] else c for c in found]

    def on_top_of(self, start: Trial, kind: str, but: Iterable[str] = ()) -> Iterator[Candidate]:
        """For each thing that a kind can change, its best strength when added to the cures of `start`."""
        taken = {*but, *(cure.target for cure in start.cures if cure.target)}
        offered = self._offered(start, kind)
        usable = (c for c in offered if c.target not in taken and (self.asked or c.cost != RASTERIZER))
        for _, strengths in groupby(usable, lambda cure: cure.target):
            # Try the strengths in order. Take the first that cures, or else the mildest that ties the best.
            tried: list[Candidate] = []
            for candidate in self.screened(start.cures, tuple(strengths)):
                tried.append(candidate)
                if _cures(candidate) or _has_stalled([c.remedy for c in tried]):
                    break
            if tried:
                best = min((c.remedy for c in tried), key=lambda remedy: (remedy.grade, remedy.excess))
                yield next(c for c in tried if c.remedy.as_good_as(best))

    def pairs(self, singles: list[Candidate]) -> list[Candidate]:
        """The pairs that cure. Once there are some, no more are sought with new triangles, which is slow."""
        found: list[Candidate] = []
        enough = {c.cures[0].kind for c in singles if _cures(c)}
        firsts = [c for c in singles if c.remedy.harmless and not _cures(c)]
        for first in sorted(firsts, key=lambda c: (bool(c.remedy.options), c.remedy.rank)):
            start, later = self.trial(first.cures), self.kinds[self.kinds.index(first.cures[0].kind) :]
            kinds = later if first.cures[0].target else later[1:]  # a kind may have other targets left
            but = [GEOMETRY] if found else []
            tried = (c for kind in kinds if kind not in enough for c in self.on_top_of(start, kind, but))
            found += filter(_cures, map(self.confirmed, tried))
        return found

    def combined(self) -> Candidate:
        """Every cure that does no harm, since one cause can mask another, less those that prove needless."""
        start = self.screen
        combination = Candidate(judged(start, start, None, start.under_other_roundings), ())
        for kind in self.kinds:
            while not _cures(combination):
                added = (c for c in self.on_top_of(start, kind) if c.remedy.harmless)
                most = combination.remedy.excess + NOISE
                if not (more := next((c for c in added if c.remedy.excess <= most), None)):
                    break
                combination, start = more, self.trial(more.cures)
                if not more.cures[-1].target:
                    break
        lean = combination
        # Start again after each removal: a cure may have been needed only to mend the one that went.
        full = combination.remedy
        while lighter := next((c for c in self.with_one_less(lean) if c.remedy.as_good_as(full)), None):
            lean = lighter
        return lean

    def with_one_less(self, combination: Candidate) -> Iterator[Candidate]:
        """The combination without each of its cures in turn, the dearest first."""
        for cure in sorted(combination.cures, key=lambda cure: COSTS.index(cure.cost))[::-1]:
            rest = tuple(other for other in combination.cures if other is not cure)
            stronger = () if cure is combination.cures[-1] else combination.stronger
            # The last cure one step stronger is simpler than a whole cure more.
            yield from islice(self.screened(rest[:-1], (*rest[-1:], *stronger)), 2)

    def trial(self, cures: tuple[Cure, ...]) -> Trial:
        return Trial(self.screen.subject, cures)

    def screened(self, start: tuple[Cure, ...], strengths: tuple[Cure, ...]) -> Iterator[Candidate]:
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
            yield Candidate(remedy, trial.cures, strengths[i + 1 :])

    def confirmed(self, candidate: Candidate) -> Candidate:
        """Verify a candidate that cures the sample. If it fails on every pixel, try it stronger."""
        if not _cures(candidate) or candidate.remedy.verified:
            return candidate
        stronger = filter(_cures, islice(self.screened(candidate.cures[:-1], candidate.stronger), 4))
        return _first_cure(map(self.verified, chain([candidate], stronger)))

    def verified(self, candidate: Candidate) -> Candidate:
        try:
            trial = Trial(self.whole.subject, candidate.cures)
            remedy = judged(trial, self.whole, candidate.remedy.rerolled, self.screen.under_other_roundings)
        except InputError as error:  # it fits the sampled triangles, but not all
            remedy = replace(candidate.remedy, verdict=HARMS, caveats=[str(error)])
        return candidate._replace(remedy=remedy)


def _lies_in_the_shader(summary: Summary) -> bool:
    """Whether every symptom that shows has its whole cause there."""
    causes = [s.cause for s in summary.symptoms if s.weight == "shows"]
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


def _cures(candidate: Candidate) -> bool:
    return candidate.remedy.verdict == CURES


def _first_cure(candidates: Iterable[Candidate]) -> Candidate:
    """The first that cures, or else the first of the best verdict."""
    tried = []
    for candidate in candidates:
        if _cures(candidate):
            return candidate
        tried.append(candidate)
    return min(tried, key=lambda c: c.remedy.grade)


def _has_stalled(tried: list[Remedy]) -> bool:
    """Whether the last two strengths cost many triangles and gained nothing."""
    costly = len(tried) >= 3 and tried[-1].triangles_added > MANY_TRIANGLES
    return costly and tried[-1].excess > tried[-3].excess - NOISE
