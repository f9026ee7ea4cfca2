"""`pr.advise`: try the known cures on a case, measure each, and rank them. docs/advice.md gives the rules."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from precision.analysis.advising.cures import COSTS, KINDS, MAX_NEW_TRIANGLES, RASTERIZER, TRIANGLES, Cure
from precision.analysis.advising.remedy import CURES, HARMS, NOISE, Remedy, gains, judged
from precision.analysis.advising.trial import Bench, Trial
from precision.analysis.advising.visible import Visible
from precision.analysis.sample import sample_of
from precision.errors import InputError, unknown
from precision.measuring.fragments import covered_pixels
from precision.measuring.measurement import CaseLike, Measurement, Pixels, as_case, checked
from precision.measuring.summary import Summary, summarize
from precision.scene.values import is_finite

SAMPLE = 4096  # pixels that cures are screened on
CHEAP = COSTS[: COSTS.index(TRIANGLES) + 1]  # once one of these cures, no combination is tried
WINNERS = 3  # the best so many are measured on every pixel


@dataclass(frozen=True)
class Advice:
    summary: Summary  # of the case as given
    incurable: list[str]  # components that show a NaN or an infinity from their own vertices
    before: Visible  # like every figure of the remedies, it leaves out those pixels
    holes: int
    remedies: list[Remedy]  # the best first; empty if nothing needs fixing
    sample_pixels: int | None  # None if nothing was sampled

    @property
    def best(self) -> Remedy | None:
        """The first remedy, if it cures or helps."""
        return next((r for r in self.remedies if r.useful), None)

    @property
    def best_for_scene(self) -> Remedy | None:
        """The first remedy that cures or helps, and changes only the scene."""
        return next((r for r in self.remedies if r.useful and not r.options), None)


def advise(
    case: CaseLike,
    number: Any = None,
    method: Any = None,
    *,
    pixels: Pixels | None = None,
    cures: Iterable[str] | None = None,
    **options: Any,
) -> Advice:
    """Try the known cures on a case, and rank them by the visible error left and by their cost.

    Parameters
    ----------
    case, number, method, pixels, options : as for `pr.measure`.
    cures : the kinds to try, such as "subdivide"; all by default.

    Example
    -------
    ``pr.advise("examples/floor.toml").best.actions``
    """
    wanted = list(KINDS) if cures is None else [cures] if isinstance(cures, str) else list(cures)
    for kind in wanted:
        if kind not in KINDS:
            raise unknown("cure", kind, KINDS)
    case = as_case(case)
    chosen = None if pixels is None else np.stack(checked(pixels, case), axis=1)
    whole = Trial(Bench(case, {"number": number, "method": method, **options}, chosen, len(case)))
    summary = whole.summary
    if not all(is_finite(c.values).all() for c in case.components):
        given = Measurement(case, whole.config)
        summary = summarize(given.truth, given.tiles(chosen), whole_frame=chosen is None)
    pairs = zip(summary.attributes, whole.summary.attributes, strict=True)
    incurable = [a.name for a, rest in pairs if a.statuses["nonfinite"] > rest.statuses["nonfinite"]]
    if not whole.left.shows:
        return Advice(summary, incurable, whole.left, whole.holes, [], None)

    clinic = _Clinic(whole, [kind for kind in KINDS if kind in wanted])
    return Advice(summary, incurable, whole.left, whole.holes, clinic.remedies(), clinic.sample_pixels)


class _Entry(NamedTuple):
    """A remedy, its cures, and the further rungs that its last ladder has."""

    remedy: Remedy
    cures: tuple[Cure, ...]
    stronger: tuple[Cure, ...] = ()


class _Clinic:
    """Screens cures on a sample, combines them where one is not enough, and verifies the winners."""

    def __init__(self, whole: Trial, kinds: list[str]) -> None:
        self.whole, self.screen, self.kinds = whole, whole, kinds
        self.sample_pixels: int | None = None
        case, pixels = whole.bench.case, whole.bench.pixels
        if (covered_pixels(whole.truth) if pixels is None else len(pixels)) <= 2 * SAMPLE:
            return
        rng, hot = np.random.default_rng(0), whole.hot.spots()
        if pixels is None:
            triangles, sample = sample_of(whole.truth, hot, SAMPLE, rng)
            anywhere = rng.integers(case.viewport, size=(SAMPLE // 16, 2))  # to notice added pixels
            case, parts = case.take(triangles), [sample, anywhere]
        else:
            parts = [hot[:, 1:], rng.choice(pixels, SAMPLE)]
        sample = np.unique(np.concatenate(parts), axis=0)
        self.screen, self.sample_pixels = Trial(replace(whole.bench, case=case, pixels=sample)), len(sample)

    def remedies(self) -> list[Remedy]:
        alone = {kind: self.climb(self.screen, kind) for kind in self.kinds}
        entries, combined = [entry for entry in alone.values() if entry], False
        while True:
            entries.sort(key=lambda entry: entry.remedy.rank)
            useful = [e for e in entries if e.remedy.useful]
            winners = useful[:WINNERS] + [e for e in useful if not e.remedy.options][:1]
            cheap = any(e.remedy.verdict == CURES and e.remedy.cost in CHEAP for e in entries)
            if not (cheap or combined):
                entries, combined = [*entries, *self.combinations(alone)], True
            elif waiting := next((e for e in winners if not e.remedy.verified), None):
                entries = [self.verified(e) if e is waiting else e for e in entries]
            else:
                return [entry.remedy for entry in entries]

    def climb(self, start: Trial, kind: str) -> _Entry | None:
        """On top of `start`, a ladder's first rung that cures, or else the mildest that is as good as any."""
        ladder = tuple(replace(cure, kind=kind) for cure in KINDS[kind](start.symptom()))
        entries: list[_Entry] = []
        for entry in self.rungs(start.cures, ladder):
            entries.append(entry)
            if entry.remedy.verdict == CURES or _exhausted(kind, [e.remedy for e in entries]):
                break
        if not entries:
            return None
        best = min((e.remedy for e in entries), key=lambda remedy: (remedy.grade, remedy.excess))
        return next(e for e in entries if e.remedy.as_good_as(best))

    def combinations(self, alone: dict[str, _Entry | None]) -> Iterator[_Entry]:
        """Cures piled up until nothing shows: first those that any GPU allows, then the rest."""
        pile, start, found = _Entry(self.judged(self.screen, self.screen, None), ()), self.screen, set()
        for kind in [*self.kinds, None]:
            # One cause can mask another, so keep whatever does no harm, and weed the pile afterwards.
            entry = None
            if kind and pile.remedy.verdict != CURES:
                entry = self.climb(start, kind) if pile.cures else alone[kind]
            if kind is None or (entry and entry.cures[-1].cost == RASTERIZER):
                lean = self.weeded(pile)
                if len(lean.cures) > 1 and tuple(lean.remedy.actions) not in found:
                    found.add(tuple(lean.remedy.actions))
                    yield lean
            if entry and entry.remedy.harmless and entry.remedy.excess <= pile.remedy.excess + NOISE:
                pile, start = entry, Trial(self.screen.bench, entry.cures)

    def weeded(self, pile: _Entry) -> _Entry:
        """The pile without each cure that it is as good without, the dearest first."""
        lean = pile
        # Start again after each, since a cure may have been needed only to mend the one that went.
        while lighter := next((e for e in self.lighter(lean) if e.remedy.as_good_as(pile.remedy)), None):
            lean = lighter
        return lean

    def lighter(self, pile: _Entry) -> Iterator[_Entry]:
        for cure in sorted(pile.cures, key=lambda cure: COSTS.index(cure.cost))[::-1]:
            rest = tuple(other for other in pile.cures if other is not cure)
            stronger = () if cure is pile.cures[-1] else pile.stronger
            # One more rung of the last ladder is simpler than a whole cure more.
            yield from self.rungs(rest[:-1], (*rest[-1:], *stronger), 2)

    def rungs(
        self, start: tuple[Cure, ...], ladder: tuple[Cure, ...], most: int | None = None
    ) -> Iterator[_Entry]:
        """The rungs that fit the case, each screened on top of `start`."""
        for i, cure in enumerate(ladder[:most]):
            try:
                remedy = self.screened((*start, cure))
            except InputError:
                continue
            yield _Entry(remedy, (*start, cure), ladder[i + 1 :])

    def screened(self, cures: tuple[Cure, ...]) -> Remedy:
        trial = Trial(self.screen.bench, cures)
        promising = gains(trial.against_original, self.screen.left)
        return self.judged(trial, self.screen, trial.rerolled if promising else None)

    def verified(self, entry: _Entry) -> _Entry:
        """The entry on every pixel. If the sample flattered it, the next rungs get their turn."""
        rungs = chain([entry], self.rungs(entry.cures[:-1], entry.stronger, 4))
        found = []
        for rung in (rung for rung in rungs if rung is entry or rung.remedy.verdict == CURES):
            try:
                remedy = self.judged(Trial(self.whole.bench, rung.cures), self.whole, rung.remedy.rerolled)
            except InputError as error:  # it fits the sampled triangles, but not all
                remedy = replace(rung.remedy, verdict=HARMS, caveats=[str(error)])
            found.append(rung._replace(remedy=remedy))
            if remedy.verdict == CURES or entry.remedy.verdict != CURES:
                break
        return min(found, key=lambda e: e.remedy.grade)

    def judged(self, trial: Trial, before: Trial, rerolled: Visible | None) -> Remedy:
        return judged(trial, before, rerolled, self.screen.rerolled, verified=before is self.whole)


def _exhausted(kind: str, remedies: list[Remedy]) -> bool:
    """Whether more subdivision is pointless: no edge is too long, or two costly rounds gained nothing."""
    if not kind.startswith("subdivide") or len(remedies) < 2:
        return False
    added = remedies[-1].triangles_added
    stalled = len(remedies) >= 3 and remedies[-1].excess > remedies[-3].excess - NOISE
    costly = kind == "subdivide-evenly" or added > MAX_NEW_TRIANGLES // 8
    return added == remedies[-2].triangles_added or added > MAX_NEW_TRIANGLES or (stalled and costly)
