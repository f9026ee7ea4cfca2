"""Which of a shader's faults are its own, and do not come of a guess."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from precision.analysis.checking.other_guesses import OtherGuesses, Samples
from precision.graph.reference.certified import BUDGET
from precision.languages.shader import Shader
from precision.measuring import Kernel, bind
from precision.numbers.value import NumberType
from precision.verdict import (
    STATED_GROWTH,
    WIDESPREAD,
    Effort,
    Summary,
    Uses,
    assess_alone,
    family,
)

TRIAL_BUDGET = BUDGET / 50  # for truths in rationals
ANY_FAULT = ("shows", "doubt")


@dataclass(frozen=True)
class Trials:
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

    def with_thresholds_of(self, summary: Summary) -> "Trials":
        """That of a plain value is a share of its range, which a trial has less of."""
        floors = {a.name: a.floor for a in summary.attributes if a.kind == "value"}
        return replace(
            self, uses={**self.uses, "tolerance": {**(self.uses.get("tolerance") or {}), **floors}}
        )


def _for(results: Collection[str], table: Mapping[str, Any]) -> dict[str, Any]:
    """A loop that is shorter makes fewer lookups."""
    return {name: x for name, x in table.items() if any(each.startswith(name) for each in results)}


def broken_results(summary: Summary, trials: Trials, others: OtherGuesses, is_all_guessed: bool) -> set[str]:
    """Those that fail the gate. If it `is_all_guessed`, whatever was stated is a single value."""
    if not (faulty := faulty_results(summary, ANY_FAULT)) or not trials.shader.guessed:
        return faulty
    trials = trials.with_thresholds_of(summary)
    sure = faulty & _by_what_is_stated(summary, trials, others)
    suspects = _widespread(summary) if is_all_guessed else faulty
    return sure | _under_every_guess(trials, others, suspects - sure, is_all_guessed)


def collapsed_results(summary: Summary, trials: Trials, others: OtherGuesses, broken: set[str]) -> set[str]:
    """Further ones, whose noise collapses even beside mild guesses. No single point can show that."""
    collapsed = _collapsed(summary) - broken
    return collapsed and collapsed & _collapsed(trials.judged(others.mild()))


def _by_what_is_stated(summary: Summary, trials: Trials, others: OtherGuesses) -> set[str]:
    """The results that go wrong even beside mild guesses, and far less once what was stated is tame too.

    A coordinate counts at once if the size of its texture was stated.
    """
    coordinates = (a.purpose for a in summary.attributes if a.purpose.kind == "texture")
    sized = {family(p.name) for p in coordinates if p.texture_size and not p.size_is_guessed}
    if not (sized or others.stated):
        return set()
    mild, simpler = others.mild(), others.simpler(is_plain=False)
    faults = _faulty_samples(trials.judged(mild, simpler))
    tame = _faulty_samples(trials.judged(others.tamed(mild), simpler)) if faults and others.stated else faults
    return {
        name
        for (name, is_lost), count in faults.items()
        if name in sized or count > STATED_GROWTH * tame[name, is_lost]
    }


def _faulty_samples(summary: Summary) -> Counter[tuple[str, bool]]:
    """How many show, by the result and by whether its value is lost altogether."""
    counts = Counter[tuple[str, bool]]()
    for s in summary.showing:
        counts[family(summary.name_of(s)), s.reason == "nonfinite"] += max(s.pixels, 1)
    return counts


def _under_every_guess(
    trials: Trials, others: OtherGuesses, faulty: set[str], is_all_guessed: bool
) -> set[str]:
    """Those of the `faulty` results that stay so whichever one value each guess has."""
    plain = others.simpler(is_plain=True)
    for trial, samples in enumerate(others.single()):
        if not faulty:
            break
        samples = first_samples(1, samples) if is_all_guessed else samples
        faulty = faulty & faulty_results(trials.judged(samples, plain if trial == 1 else None), ANY_FAULT)
    return faulty


def _collapsed(summary: Summary) -> set[str]:
    return {family(summary.name_of(s)) for s in summary.showing if s.reason == "collapsed"}


def _widespread(summary: Summary) -> set[str]:
    """The results that are faulty at so many samples that every trial may hit one."""
    counts = Counter[str]()
    for s in summary.symptoms:
        counts[family(summary.name_of(s))] += s.pixels * (s.weight in ANY_FAULT)
    return {name for name, count in counts.items() if count >= WIDESPREAD * summary.attributes[0].pixels}


def faulty_results(summary: Summary, weights: Collection[str] = ("shows",)) -> set[str]:
    """The results, each with all its components, that have a symptom of such a weight."""
    return {family(summary.name_of(s)) for s in summary.symptoms if s.weight in weights}


def first_samples(count: int, samples: Samples) -> Samples:
    return {name: x[:count] for name, x in samples.items()}
