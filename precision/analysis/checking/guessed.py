"""The verdict on a shader some of whose inputs are guessed, and how far those can go.

A guess may be wrong, so it never fails the gate. An error shows only if it stays in every trial, each of
which keeps what the user stated and puts other plausible numbers for the rest.
See docs/reference/shaders.md.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

from precision.analysis.checking.other_guesses import Dial, OtherGuesses, Samples, Settings
from precision.graph.ranges import Ranges
from precision.graph.reference.certified import BUDGET
from precision.languages.shader import Shader
from precision.measuring import Kernel, bind, samples_of
from precision.numbers.value import NumberType
from precision.verdict import (
    CLEAN,
    SHOWS,
    SMALLEST_TEXTURE,
    UNSURE,
    VISIBLE_SLIDE_PX,
    Effort,
    Summary,
    Symptom,
    Uses,
    assess_traced,
    family,
)

FEW_SAMPLES = 2000  # where only guesses vary: their corners and small numbers are not looked into
SAMPLE_STEPS, FEWEST_SAMPLES = 4_000_000, 200  # a long shader gets fewer, so that it takes seconds
MOST_STEPS = 8000  # of a shader whose limits are sought, which takes a dozen more runs
GUESS_BUDGET, TRIAL_BUDGET = BUDGET / 20, BUDGET / 200  # for truths in rationals, of which a guess needs few
USUAL_TEXTURE, LARGEST_TEXTURE = 2048, 16384  # texels a side
TEXTURE_ROOM = 4  # by which the widest texture may shrink, so that a dial can go further
UNDER_GUESSES = ", but only for some of the guessed inputs"


@dataclass(frozen=True)
class Limit:
    """How far some guessed inputs can go. It is sampled, in powers of two."""

    what: str  # "time", "position", "screen" or "texture"
    inputs: list[str]
    holds_to: int
    is_reached: bool  # if not, nothing larger was tried


class ShaderVerdict(NamedTuple):
    summary: Summary
    limits: list[Limit]


def assess_shader(
    shader: Shader,
    number: NumberType,
    ranges: Ranges,
    uses: Uses,
    threshold_px: float = VISIBLE_SLIDE_PX,
    effort: Effort = Effort.FULL,
    count: int | None = None,
    goes_further: bool = True,
) -> ShaderVerdict:
    """Unless it `goes_further`, no limit is sought beyond the guesses."""
    samples = ranges.named(
        samples_of(shader, number, ranges, sample_count(ranges) if count is None else count)
    )
    kernel = bind(shader, number, samples)
    steps, is_all_guessed = len(kernel.graph.nodes), sample_count(ranges) is not None
    if is_all_guessed and count is None:
        samples = {name: x[: max(SAMPLE_STEPS // steps, FEWEST_SAMPLES)] for name, x in samples.items()}

    def judged(kernel: Kernel, effort: Effort = Effort.SCREEN, budget: float = TRIAL_BUDGET) -> Summary:
        return assess_traced(shader, kernel, uses, threshold_px, effort, guesses_sizes=True, budget=budget)

    summary = judged(kernel.at(samples), effort, GUESS_BUDGET if is_all_guessed else BUDGET)
    others, weights = OtherGuesses(shader, samples), ("shows",) if is_all_guessed else ("shows", "doubt")
    trials = chain(
        map(kernel.at, others.trials()), (bind(x, number, samples) for x in others.simpler_shaders())
    )
    broken = _faulty(summary, weights)
    while broken and (trial := next(trials, None)):
        broken &= _faulty(judged(trial), weights)
    if broken:
        return ShaderVerdict(_with_notes(summary, broken), [])
    search = _Search(others, summary, lambda samples: judged(kernel.at(samples)))
    is_cheap = steps <= MOST_STEPS or not (_faulty(summary) or goes_further)
    return ShaderVerdict(_with_notes(summary, ()), search.limits(goes_further) if is_cheap else [])


def sample_count(ranges: Ranges) -> int | None:
    varying = set(map(ranges.owners.__getitem__, ranges.varying))
    return FEW_SAMPLES if varying and varying <= ranges.guessed else None


def _faulty(summary: Summary, weights: Collection[str] = ("shows",)) -> set[str]:
    """The results, each with all its components, that have a symptom of such a weight."""
    return {family(summary.name_of(s)) for s in summary.symptoms if s.weight in weights}


class _Search:
    """For the limits of the dials. `summary` is the verdict with each at its guess."""

    def __init__(self, others: OtherGuesses, summary: Summary, judged: Callable[[Samples], Summary]) -> None:
        self.others, self.judged, self.faulty = others, judged, _faulty(summary)
        self.guesses = {dial: dial.guess for dial in others.dials}
        self.least = {dial: dial.stops[0] for dial in others.dials}
        self._known = {tuple(self.guesses.values()): summary}

    def _at(self, settings: Settings) -> Summary:
        if (key := tuple(settings.values())) not in self._known:
            self._known[key] = self.judged(self.others.turned(settings))
        return self._known[key]

    def limits(self, goes_further: bool) -> list[Limit]:
        """They hold all together. There are none if something is wrong however the dials are set."""
        start = self.least if self.faulty else self.guesses
        if _faulty(self._at(start)):
            return []
        wanted = min(USUAL_TEXTURE, min(_widths(self._at(start)).values(), default=0) / TEXTURE_ROOM)

        def holds(settings: Settings) -> bool:
            summary = self._at(settings)
            return not _faulty(summary) and all(width >= wanted for width in _widths(summary).values())

        def farthest(dial: Dial, others: Settings) -> int:
            stops = sorted(x for x in {*dial.stops, dial.guess} if start[dial] <= x <= ends[dial])
            return _last(stops, lambda stop: holds({**others, dial: stop}))

        ends = {dial: dial.stops[-1] if goes_further and not self.faulty else dial.guess for dial in start}
        # A dial that does no harm keeps its guess while the others are turned.
        harmless = {dial: dial.guess for dial in start if holds({**start, dial: dial.guess})}
        settings = {dial: farthest(dial, start | harmless) for dial in start}
        while settings != start and not holds(settings):
            settings = {dial: max(stop // 2, start[dial]) for dial, stop in settings.items()}
        limits = [Limit(d.what, self.others.inputs(d), stop, stop < ends[d]) for d, stop in settings.items()]
        return limits + _texture_limit(_widths(self._at(settings)))


def _last(stops: list[int], holds: Callable[[int], bool]) -> int:
    """The last stop at which it holds, given that it does at the first."""
    if holds(stops[-1]):
        return stops[-1]
    return stops[bisect_left(stops, True, 1, len(stops) - 1, key=lambda stop: not holds(stop)) - 1]


def _widths(summary: Summary) -> dict[str, float]:
    """For each coordinate whose texture's size is not known, the width at which its error would show."""
    widths: dict[str, float] = {}
    for a in summary.attributes:
        if a.purpose.size_is_guessed and a.error:
            width = SMALLEST_TEXTURE * a.floor / a.error.worst if a.error.worst else math.inf
            widths[family(a.name)] = min(width, widths.get(family(a.name), LARGEST_TEXTURE))
    return widths


def _texture_limit(widths: dict[str, float]) -> list[Limit]:
    if not widths:
        return []
    width = 2 ** math.floor(math.log2(min(widths.values())))
    names = [name for name, own in widths.items() if own < 2 * width]
    return [Limit("texture", names, width, width < LARGEST_TEXTURE)]


def _with_notes(summary: Summary, broken: Collection[str]) -> Summary:
    """Every symptom becomes a note, but for those of the `broken` results."""

    def weighed(s: Symptom) -> Symptom:
        stays = s.weight == "note" or family(summary.name_of(s)) in broken
        return s if stays else replace(s, weight="note", text=s.text + UNDER_GUESSES * (s.weight == "shows"))

    symptoms = list(map(weighed, summary.symptoms))
    if symptoms == summary.symptoms:
        return summary
    cleared: dict[str, Any] = {"shows": [], "banding": None}
    attributes = [a if family(a.name) in broken else replace(a, **cleared) for a in summary.attributes]
    weights = {s.weight for s in symptoms}
    verdict = SHOWS if "shows" in weights else UNSURE if "doubt" in weights else CLEAN
    shows = list(dict.fromkeys(reason for a in attributes for reason in a.shows))
    return replace(summary, verdict=verdict, shows=shows, symptoms=symptoms, attributes=attributes)
