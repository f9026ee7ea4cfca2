"""The fewest variables that must be highp. Errors can cancel, so only trying every choice is sure of it."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, combinations, compress
from math import comb

import numpy as np

from precision.analysis.tuning.estimate import Choice

ENUMERATED = 2048  # choices, at most
SUDDEN = 2  # an excess that one more variable brings about is that variable's fault, and not a slow sum

Screening = Callable[[Sequence[Choice]], np.ndarray]


class Descent:
    """A search from all in highp, which must pass, down to a choice in which no variable can be lowered.

    `excess` says how many times too large a choice's error is, and passes below 1. It is asked about
    `trials` choices in each descent, however many variables there are. `screen` gives at most that for many
    choices, in about the time of one. A variable's `neighbours` are those that it meets in some operation.
    """

    def __init__(
        self,
        screen: Screening,
        excess: Callable[[Choice], float],
        trials: int,
        neighbours: Mapping[int, Choice],
    ) -> None:
        self.screen, self._excess, self.trials, self.neighbours = screen, excess, trials, neighbours
        self._known, self._trials = dict[Choice, float](), trials

    def passes(self, high: Choice) -> bool:
        if high not in self._known:
            self._known[high], self._trials = self._excess(high), self._trials - 1
        return self._known[high] < 1

    def fewest(self, everything: Choice, near: Choice = frozenset()) -> Choice:
        """If a choice with many variables has just failed, it is only repaired: `near` stays highp."""
        if self.passes(frozenset()):
            return frozenset()
        variables = sorted(everything)
        alone = dict(zip(variables, self.screen([everything - {v} for v in variables]), strict=True))
        needed = frozenset(v for v in variables if alone[v] >= 1)
        order = sorted(variables, key=alone.__getitem__)
        if len(near) > 2 * self.trials:
            return self._lowered(everything, [v for v in order if v not in near])
        best = self._lowered(everything, order)
        if best - needed:  # the other way round: first those that gain least by being raised
            remaining = dict(zip(variables, self.screen([needed | {v} for v in variables]), strict=True))
            best = min(best, self._lowered(everything, sorted(order, key=lambda v: -remaining[v])), key=len)
        best = self._enumerated(best, needed if 2 ** len(order) > ENUMERATED else frozenset(), order)
        return self.pruned(best, order)

    def pruned(self, high: Choice, order: Sequence[int]) -> Choice:
        """If few variables are highp, go on until no one can be lowered, however many trials that takes."""
        while len(high) <= 2 * self.trials and (fewer := self._lowered(high, order)) != high:
            high = fewer
        return high

    def _lowered(self, high: Choice, order: Sequence[int]) -> Choice:
        """Lower as many as pass, in order."""
        self._trials = self.trials
        while self._trials > 0 and (steps := self._promising(high, order)):
            if not self.passes(steps[-1]):
                steps = steps[: bisect_left(steps, True, hi=len(steps) - 1, key=lambda s: not self.passes(s))]
            high = steps[-1] if steps else high
        return high

    def _promising(self, high: Choice, order: Sequence[int]) -> list[Choice]:
        """Choices that pass the screen, each with one more variable lowered than the last."""
        steps, waiting, has_clashed = [high], [v for v in order if v in high], False
        while waiting := list(compress(waiting, self._at_least([steps[-1] - {v} for v in waiting]) < 1)):
            # Two variables that meet in an operation may each be harmless, since the other keeps it highp.
            turn = self._apart(waiting) if has_clashed else waiting
            further = list(accumulate(turn, lambda high, v: high - {v}, initial=steps[-1]))[1:]
            excesses = np.append(self._at_least(further), np.inf)
            passing = int(np.argmax(excesses >= 1))
            steps, has_clashed = steps + further[:passing], passing < len(turn)
            waiting = [v for v in waiting if v not in turn[: passing + 1]]
            if excesses[passing] < SUDDEN:  # the limit is used up, and only all the samples can tell where
                self._trials -= 1
                if steps[1:] or self._trials <= 0:
                    break
        return steps[1:]

    def _apart(self, variables: Sequence[int]) -> list[int]:
        """Those that meet no earlier one of them."""
        apart, met = [], set[int]()
        for v in variables:
            if v not in met:
                apart.append(v)
                met |= self.neighbours.get(v, frozenset())
        return apart

    def _at_least(self, choices: Sequence[Choice]) -> np.ndarray:
        return np.fmax(self.screen(choices), [self._known.get(each, 0) for each in choices])

    def _enumerated(self, best: Choice, needed: Choice, order: Sequence[int]) -> Choice:
        """One fewer than `best`, again and again; or if there are too many such choices, two fewer."""
        free, allowed, self._trials = [v for v in order[::-1] if v not in needed], ENUMERATED, self.trials
        for size in range(len(best) - len(needed) - 1, -1, -1):
            if comb(len(free), size) <= allowed:
                allowed -= comb(len(free), size)
                if (fewer := self._passing(list(map(needed.union, combinations(free, size))))) is None:
                    break
                best = fewer
        return best

    def _passing(self, choices: list[Choice]) -> Choice | None:
        """One that passes. The likeliest is tried, and what breaks it screens out more of the others."""
        while choices and self._trials > 0:
            excesses = self._at_least(choices)
            if excesses.min() < 1 and self.passes(likeliest := choices[excesses.argmin()]):
                return likeliest
            choices = list(compress(choices, excesses < 1))
        return None
