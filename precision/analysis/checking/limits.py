"""How far a shader's guessed inputs can go before an error shows."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

from precision.analysis.checking.other_guesses import Dial, OtherGuesses, Samples, Settings
from precision.analysis.checking.trials import faulty_results
from precision.verdict import (
    SMALLEST_TEXTURE,
    Summary,
    family,
)

USUAL_TEXTURE, LARGEST_TEXTURE = 2048, 16384  # texels a side
TEXTURE_ROOM = 4  # by which the widest texture may shrink, so that a dial can go further


@dataclass(frozen=True)
class Limit:
    """How far some guessed inputs can go. It is sampled, in powers of two."""

    what: str  # "time", "position", "screen" or "texture"
    inputs: list[str]
    holds_to: int
    is_reached: bool  # if not, nothing larger was tried


class LimitSearch:
    """For the limits of the dials. `summary` is the verdict with each at its guess."""

    def __init__(self, others: OtherGuesses, summary: Summary, judged: Callable[[Samples], Summary]) -> None:
        self.others, self.judged, self.faulty = others, judged, faulty_results(summary)
        self.guesses = {dial: dial.guess for dial in others.dials}
        self._known = {tuple(self.guesses.values()): summary}

    def _at(self, settings: Settings) -> Summary:
        if (key := tuple(settings.values())) not in self._known:
            self._known[key] = self.judged(self.others.turned(settings))
        return self._known[key]

    def limits(self, goes_further: bool) -> list[Limit]:
        """They hold all together. There are none if something is wrong however the dials are set."""
        start = self.others.least if self.faulty else self.guesses
        if faulty_results(self._at(start)):
            return []
        wanted = min(USUAL_TEXTURE, min(_widths(self._at(start)).values(), default=0) / TEXTURE_ROOM)

        def holds(settings: Settings) -> bool:
            summary = self._at(settings)
            return not faulty_results(summary) and all(width >= wanted for width in _widths(summary).values())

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
