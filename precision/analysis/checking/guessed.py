"""The verdict on a shader some of whose inputs are guessed, and how far those can go.

A guess may be wrong, so it never fails the gate. An error shows only if it comes of what the user stated, or
if it stays whatever is guessed.
See docs/reference/inputs.md.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from precision.analysis.checking.other_guesses import Dial, OtherGuesses, Samples, Settings
from precision.errors import InputError
from precision.graph.ranges import Ranges
from precision.graph.reference.certified import BUDGET
from precision.graph.tracing import TooManyOperations
from precision.languages.shader import Shader
from precision.measuring import Kernel, bind, samples_of
from precision.numbers.scope import scope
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
    assess_alone,
    family,
)

FEW_SAMPLES = 2000  # where only guesses vary: their corners and small numbers are not looked into
SAMPLE_STEPS, FEWEST_SAMPLES = 2_000_000, 200  # a long shader gets fewer, so that it takes seconds
MOST_STEPS = 8000  # of a shader whose limits are sought, which takes a dozen more runs
MOST_OPERATIONS = 60_000  # of one that is run on guesses alone, unless a count is given
NOISE_COST = 8  # times as many samples are drawn to look at a hash
GUESS_BUDGET, TRIAL_BUDGET = BUDGET / 20, BUDGET / 50  # for truths in rationals, of which a guess needs few
USUAL_TEXTURE, LARGEST_TEXTURE = 2048, 16384  # texels a side
TEXTURE_ROOM = 4  # by which the widest texture may shrink, so that a dial can go further
WIDESPREAD = 1 / 4  # of the samples: a rarer fault would be at all eight trials once in 65,536 times
ANY_FAULT = ("shows", "doubt")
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
    few = sample_count(ranges)
    samples, is_all_guessed = (
        ranges.named(samples_of(shader, number, ranges, few if count is None else count)),
        bool(few),
    )
    kernel = (
        _traced_briefly(shader, number, samples) if few and count is None else bind(shader, number, samples)
    )
    steps = len(kernel.graph.nodes)
    if is_all_guessed and count is None:
        samples = _first(max(SAMPLE_STEPS // steps, FEWEST_SAMPLES), samples)

    trials, others = _Trials(shader, number, kernel, uses, threshold_px), OtherGuesses(shader, samples)
    summary = trials.in_full(samples, effort, GUESS_BUDGET if is_all_guessed else BUDGET)
    broken = _faulty(summary, ANY_FAULT)
    if broken and shader.guessed:
        alike = trials.with_thresholds_of(summary)
        stated = broken & _by_what_is_stated(alike, others) if samples.keys() - ranges.guessed else set()
        suspects = _widespread(summary) if is_all_guessed else broken
        if collapsed := _collapsed(summary) - stated:  # which no single point can show
            collapsed &= _collapsed(alike.judged(others.mild()))
        sure = stated | collapsed
        broken = sure | _under_every_guess(alike, others, suspects - sure, is_all_guessed)
    has_noise = any(s.reason in ("noise", "collapsed", "blocks") for s in summary.symptoms)
    is_cheap = steps * (NOISE_COST if has_noise else 1) <= MOST_STEPS or not (
        _faulty(summary) or goes_further
    )
    has_limits = is_cheap and not broken and not _faulty(summary, ("doubt",))
    limits = _Search(others, summary, trials.judged).limits(goes_further) if has_limits else []
    return ShaderVerdict(with_notes(summary, broken), limits)


def _traced_briefly(shader: Shader, number: NumberType, samples: Samples) -> Kernel:
    try:
        with scope(most_operations=MOST_OPERATIONS):
            return bind(shader, number, _first(FEWEST_SAMPLES, samples))
    except TooManyOperations:
        raise InputError(
            f"{shader.name}: it runs over {MOST_OPERATIONS:,} operations, which would take minutes; "
            f"`measure --count {FEWEST_SAMPLES}` does that all the same"
        ) from None


def _first(count: int, samples: Samples) -> Samples:
    return {name: x[:count] for name, x in samples.items()}


def _collapsed(summary: Summary) -> set[str]:
    return {
        family(summary.name_of(s)) for s in summary.symptoms if (s.reason, s.weight) == ("collapsed", "shows")
    }


def _widespread(summary: Summary) -> set[str]:
    """The results that are faulty at so many samples that every trial may hit one."""
    counts = Counter[str]()
    for s in summary.symptoms:
        counts[family(summary.name_of(s))] += s.pixels * (s.weight in ANY_FAULT)
    return {name for name, count in counts.items() if count >= WIDESPREAD * summary.attributes[0].pixels}


@dataclass(frozen=True)
class _Trials:
    """Judges a shader at other samples, with no further tracing."""

    shader: Shader
    number: NumberType
    kernel: Kernel
    uses: Uses
    threshold_px: float

    def in_full(self, samples: Samples, effort: Effort, budget: float) -> Summary:
        given = self.shader, self.number, samples, self.uses, self.threshold_px, effort
        return assess_alone(*given, guesses_sizes=True, budget=budget, traced=self.kernel)

    def judged(self, samples: Samples, other: Shader | None = None) -> Summary:
        """Quickly, and perhaps with an `other` that has other textures or counts built in."""
        if not other:
            return self.in_full(samples, Effort.SCREEN, TRIAL_BUDGET)
        kernel = bind(other, self.number, samples)
        uses = {key: _for(kernel.graph.names, table) for key, table in self.uses.items() if table}
        return replace(self, shader=other, kernel=kernel, uses=uses).judged(samples)

    def with_thresholds_of(self, summary: Summary) -> "_Trials":
        """That of a plain value is a share of its range, which a trial has less of."""
        floors = {a.name: a.floor for a in summary.attributes if a.kind == "value"}
        return replace(
            self, uses={**self.uses, "tolerance": {**(self.uses.get("tolerance") or {}), **floors}}
        )


def _for(results: Collection[str], table: Mapping[str, Any]) -> dict[str, Any]:
    """A loop that is shorter makes fewer lookups."""
    return {name: x for name, x in table.items() if any(each.startswith(name) for each in results)}


def _by_what_is_stated(trials: _Trials, others: OtherGuesses) -> set[str]:
    """The results that go wrong even beside mild guesses, and no longer once what was stated is tame too."""
    mild, simpler = others.mild(), others.simpler(is_plain=False)
    faulty = _faulty(trials.judged(mild, simpler))
    return faulty and faulty - _faulty(trials.judged(others.tamed(mild), simpler))


def _under_every_guess(
    trials: _Trials, others: OtherGuesses, faulty: set[str], is_all_guessed: bool
) -> set[str]:
    """Those of the `faulty` results that stay so whichever one value each guess has."""
    plain = others.simpler(is_plain=True)
    for trial, samples in enumerate(others.single()):
        if not faulty:
            break
        samples = _first(1, samples) if is_all_guessed else samples
        faulty = faulty & _faulty(trials.judged(samples, plain if trial == 1 else None), ANY_FAULT)
    return faulty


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
        self._known = {tuple(self.guesses.values()): summary}

    def _at(self, settings: Settings) -> Summary:
        if (key := tuple(settings.values())) not in self._known:
            self._known[key] = self.judged(self.others.turned(settings))
        return self._known[key]

    def limits(self, goes_further: bool) -> list[Limit]:
        """They hold all together. There are none if something is wrong however the dials are set."""
        start = self.others.least if self.faulty else self.guesses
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


def with_notes(summary: Summary, broken: Collection[str]) -> Summary:
    """Every symptom becomes a note, but for those of the `broken` results."""

    def weighed(s: Symptom) -> Symptom:
        stays = s.weight == "note" or family(summary.name_of(s)) in broken
        return s if stays else replace(s, weight="note", text=s.text + UNDER_GUESSES)

    symptoms = list(map(weighed, summary.symptoms))
    if symptoms == summary.symptoms:
        return summary
    cleared: dict[str, Any] = {"shows": [], "banding": None}
    attributes = [a if family(a.name) in broken else replace(a, **cleared) for a in summary.attributes]
    weights = {s.weight for s in symptoms}
    verdict = SHOWS if "shows" in weights else UNSURE if "doubt" in weights else CLEAN
    shows = list(dict.fromkeys(reason for a in attributes for reason in a.shows))
    return replace(summary, verdict=verdict, shows=shows, symptoms=symptoms, attributes=attributes)
