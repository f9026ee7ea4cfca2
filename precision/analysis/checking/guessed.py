"""The verdict on a shader some of whose inputs are guessed, and how far those can go.

A guess may be wrong, so it never fails the gate. See docs/reference/inputs.md.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from precision.analysis.checking.trials import (
    Dial,
    DialStops,
    Inputs,
    OtherGuesses,
    Trials,
    broken_results,
    collapsed_results,
    faulty_results,
    first_samples,
)
from precision.graph.ranges import Ranges
from precision.graph.reference.certified import BUDGET
from precision.languages.shader import Shader
from precision.measuring import bind, samples_of
from precision.numbers.value import NumberType
from precision.verdict import (
    SMALLEST_TEXTURE,
    VISIBLE_SLIDE_PX,
    Effort,
    Summary,
    Symptom,
    Uses,
    family,
)

USUAL_TEXTURE, LARGEST_TEXTURE = 2048, 16384  # texels a side
TEXTURE_ROOM = 4  # by which the widest texture may shrink, so that a dial can go further
FEW_SAMPLES = 2000  # where only guesses vary: their corners and small numbers are not looked into
SAMPLE_STEPS, FEWEST_SAMPLES = 2_000_000, 64  # a long shader on guesses gets fewer, to save time
GUESS_BUDGET = BUDGET / 20  # for truths in rationals, of which guesses need few
MOST_STEPS = 8000  # of a shader whose limits are sought, which takes a dozen more runs
NOISE_COST = 8  # times as many samples are drawn to look at a hash
NOISE = ("noise", "collapsed", "blocks")  # the reasons that a hash gives
# These show by a count of samples, which near its threshold is luck. So a limit must hold so many times as
# far. A branch needs twice that again, since one time's rounding can be twice the mean of many.
ROOM = dict.fromkeys(NOISE, 2) | {"branch": 4}
UNDER_GUESSES = ", but only for some of the guessed inputs"


@dataclass(frozen=True)
class GuessLimit:
    """How far some guessed inputs can go. It is sampled, in powers of two."""

    what: str  # "time", "position", "screen" or "texture"
    inputs: list[str]
    holds_to: int
    is_reached: bool  # if not, nothing larger was tried


class LimitSearch:
    """For the limits of the dials. `summary` is the verdict with each at its guess."""

    def __init__(self, others: OtherGuesses, summary: Summary, judged: Callable[[Inputs], Summary]) -> None:
        self.others, self.judged, self.faulty = others, judged, faulty_results(summary)
        self.guesses = {dial: dial.guess for dial in others.dials}
        self._known = {tuple(self.guesses.values()): summary}

    def _at(self, settings: DialStops) -> Summary:
        if (key := tuple(settings.values())) not in self._known:
            self._known[key] = self.judged(self.others.at_limits(settings))
        return self._known[key]

    def _has_room(self, dial: Dial, settings: DialStops) -> bool:
        room = max((ROOM.get(s.reason, 1) for s in self._at(settings).symptoms), default=1)
        return not any(s.reason in ROOM for s in self._at({**settings, dial: room * settings[dial]}).showing)

    def _is_a_guess_too_far(self) -> bool:
        """For a frame at the far end of it, though it is clean over its whole range."""
        if not (far := self.others.far):
            return False
        self._known.clear()
        is_faulty = bool(faulty_results(self._at(self.guesses)))
        return is_faulty or not all(self._has_room(dial, self.guesses) for dial in set(far.values()))

    def limits(self, goes_further: bool) -> list[GuessLimit]:
        """They hold all together. There are none if something is wrong however the dials are set."""
        is_too_far = bool(self.faulty) or (goes_further and self._is_a_guess_too_far())
        start = self.others.least if is_too_far else self.guesses
        if faulty_results(self._at(start)):
            return []
        wanted = min(USUAL_TEXTURE, min(_widths(self._at(start)).values(), default=0) / TEXTURE_ROOM)

        def holds(settings: DialStops) -> bool:
            summary = self._at(settings)
            return not faulty_results(summary) and all(width >= wanted for width in _widths(summary).values())

        def farthest(dial: Dial, others: DialStops) -> int:
            stops = sorted(x for x in {*dial.stops, dial.guess} if start[dial] <= x <= ends[dial])
            last = _last(stops, lambda stop: holds({**others, dial: stop}))
            downward = stops[stops.index(last) : 0 : -1]
            return next((stop for stop in downward if self._has_room(dial, {**others, dial: stop})), stops[0])

        ends = {dial: dial.stops[-1] if goes_further and not is_too_far else dial.guess for dial in start}
        # A dial that does no harm keeps its guess while the others are turned.
        harmless = {dial: dial.guess for dial in start if holds({**start, dial: dial.guess})}
        settings = {dial: farthest(dial, start | harmless) for dial in start}
        while settings != start and not holds(settings):
            settings = {dial: max(stop // 2, start[dial]) for dial, stop in settings.items()}
        limits = [
            GuessLimit(d.what, self.others.inputs(d), stop, stop < ends[d]) for d, stop in settings.items()
        ]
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


def _texture_limit(widths: dict[str, float]) -> list[GuessLimit]:
    if not widths:
        return []
    width = 2 ** math.floor(math.log2(min(widths.values())))
    names = [name for name, own in widths.items() if own < 2 * width]
    return [GuessLimit("texture", names, width, width < LARGEST_TEXTURE)]


class ShaderVerdict(NamedTuple):
    summary: Summary
    limits: list[GuessLimit]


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
    samples = ranges.named(samples_of(shader, number, ranges, few if count is None else count))
    if few and count is None:
        kernel = bind(shader, number, first_samples(FEWEST_SAMPLES, samples))
        samples = first_samples(max(SAMPLE_STEPS // len(kernel.graph.nodes), FEWEST_SAMPLES), samples)
    else:
        kernel = bind(shader, number, samples)

    trials, others = Trials(shader, number, kernel, uses, threshold_px), OtherGuesses(shader, samples)
    # Causes take a long shader a minute, which is not spent on a note.
    first_effort = Effort.SCREEN if few and count is None and len(kernel.graph.nodes) > MOST_STEPS else effort
    judge = trials.judge(samples, first_effort, GUESS_BUDGET if few else BUDGET)
    summary = judge.summary()
    broken, limits = broken_results(summary, trials, others, is_all_guessed=bool(few)), []
    collapsed = collapsed_results(summary, trials, others, broken)
    if (broken or collapsed) and first_effort < effort:
        judge = trials.judge(samples, effort, GUESS_BUDGET)
    if not (broken or collapsed) and _is_worth_a_search(summary, len(kernel.graph.nodes), goes_further):
        limits = LimitSearch(others, summary, trials.judged).limits(goes_further)
    return ShaderVerdict(judge.summary(partial(weighed, broken, collapsed)), limits)


def sample_count(ranges: Ranges) -> int | None:
    """None, for the usual number, unless just guesses vary."""
    varying = set(map(ranges.owners.__getitem__, ranges.varying))
    return FEW_SAMPLES if varying and varying <= ranges.guessed else None


def _is_worth_a_search(summary: Summary, steps: int, goes_further: bool) -> bool:
    if faulty_results(summary, ("doubt",)):
        return False
    has_noise = any(s.reason in NOISE for s in summary.symptoms)
    needs_runs = goes_further or faulty_results(summary)
    return not needs_runs or steps * (NOISE_COST if has_noise else 1) <= MOST_STEPS


def weighed(broken: Collection[str], collapsed: Collection[str], s: Symptom, name: str) -> Symptom:
    """A note, unless its result is among the `broken`, or it is the noise of one of the `collapsed`."""
    whole = family(name)
    stays = s.weight == "note" or whole in broken or (whole in collapsed and s.reason == "collapsed")
    return s if stays else replace(s, weight="note", text=s.text + UNDER_GUESSES)
