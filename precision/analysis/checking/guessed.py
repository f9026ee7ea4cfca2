"""The verdict on a shader some of whose inputs are guessed, and how far those can go.

A guess may be wrong, so it never fails the gate. An error shows only if it stays in every trial, each of
which keeps what the user stated and puts other plausible numbers for the rest.
See docs/reference/shaders.md.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from precision.analysis.checking.other_guesses import Dial, OtherGuesses, Samples, Settings
from precision.graph.ranges import Ranges
from precision.languages.shader import Shader
from precision.measuring import samples_of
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
    samples = ranges.named(samples_of(shader, number, ranges, count or sample_count(ranges)))

    def judged(samples: Samples, effort: Effort = Effort.SCREEN) -> Summary:
        return assess_alone(shader, number, samples, uses, threshold_px, effort, guesses_sizes=True)

    summary, others = judged(samples, effort), OtherGuesses(shader, samples)
    search = _Search(others, summary, judged)
    if broken := search.always_faulty():
        return ShaderVerdict(_with_notes(summary, broken), [])
    return ShaderVerdict(_with_notes(summary, ()), search.limits(goes_further))


def sample_count(ranges: Ranges) -> int | None:
    varying = set(map(ranges.owners.__getitem__, ranges.varying))
    return FEW_SAMPLES if varying and varying <= ranges.guessed else None


def _faulty(summary: Summary) -> set[str]:
    """The results, each with all its components, whose errors show or may."""
    return {family(summary.name_of(s)) for s in summary.symptoms if s.weight != "note"}


class _Search:
    """Judges the shader again under other guesses. `summary` is that under the first."""

    def __init__(self, others: OtherGuesses, summary: Summary, judged: Callable[[Samples], Summary]) -> None:
        self.others, self.judged, self.faulty = others, judged, _faulty(summary)
        self.guesses = {dial: dial.guess for dial in others.dials}
        self.least = {dial: dial.stops[0] for dial in others.dials}
        self._known = {tuple(self.guesses.values()): summary}

    def _at(self, settings: Settings) -> Summary:
        if (key := tuple(settings.values())) not in self._known:
            self._known[key] = self.judged(self.others.turned(settings))
        return self._known[key]

    def always_faulty(self) -> set[str]:
        faulty = self.faulty and self.faulty & _faulty(self._at(self.least))
        for samples in self.others.trials():
            if not faulty:
                break
            faulty &= _faulty(self.judged(samples))
        return faulty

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
