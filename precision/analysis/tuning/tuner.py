"""Searching by a quick estimate, asking the judge, and proving."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np

from precision.analysis.tuning.estimate import Break, Choice, Estimate, EstimatedErrors, Samples, Switches
from precision.analysis.tuning.search import SUDDEN, Descent
from precision.analysis.tuning.subjects import OverRanges, Subject
from precision.bounds import Proof, prove_kernel
from precision.errors import InputError
from precision.languages.shader import Shader
from precision.languages.variables import Variable, is_written_back, lowest, variables_of, with_choice
from precision.numbers.operations import OPERATIONS
from precision.numbers.scope import scope
from precision.progress import Task
from precision.verdict import CLEAN, Culprit, Inquest, Purpose, family

SEARCHED = 2048  # samples that the search starts with
TRIALS = 12  # choices that a descent tries on all the kept samples
WORK = 10_000  # or in a short shader, as many as have so many operations together
KEPT = 64  # of the samples that break a choice, the worst so many join those
# After each choice that fails on other samples, the search keeps the next of these margins.
MARGINS = (1.001, 1.05, 1.1, 1.2, 1.5, 2, 4)
CLIMBS = 2  # times that a choice which passes is tried around its worst samples
BLAMED = 8  # of the variables that stay highp, so many get the operation to blame
BLAME_WORK = 16_000  # or fewer, that take so many operations together; an elementary function counts for 50
PROOFS = 12  # that are tried, at most


@dataclass(frozen=True)
class HighpVariable:
    """A variable that stays highp."""

    name: str
    line: int
    broken: Break | None  # by making it mediump; None if only a proof or a margin needs it, or a loop does
    endless: bool = False  # in mediump, a loop never ends


@dataclass(frozen=True)
class Tuning:
    """Unless it has a `proof`, this rests on samples, and an input between them may break it."""

    text: str = field(repr=False)  # the source, with only its precisions changed; empty for WGSL and SPIR-V
    shader: Shader = field(repr=False)  # compiled from that
    mediump: list[str]
    highp: list[HighpVariable]
    unused: list[str]  # no result depends on them here, so they stay as they are written
    uncompiled: list[str]  # and so do those that are named under an `#if` which was not taken
    passes: bool  # if not, even highp throughout fails: see `faults` and `worst`
    faults: list[str]  # what the judge finds then
    worst: Break  # the closest call
    samples: int  # or pixels, that the judge saw
    proof: Proof | None = None
    proven: bool = False  # that no input in the ranges takes a result past its limit
    lines: dict[str, int] = field(default_factory=dict)  # of the mediump ones, where there is no `text`


class Tuner:
    """Chooses among `variables`, which by default are all; the others stay as they are written."""

    def __init__(self, subject: Subject, variables: Sequence[Variable] | None = None) -> None:
        self.subject, self.task = subject, Task("choices")
        every = variables_of(subject.shader) if variables is None else []
        self.variables = variables or [v for v in every if not v.is_in_uncompiled_code]
        self._uncompiled = [v.name for v in every if v.is_in_uncompiled_code]
        self._lowest, self._raisers = lowest(subject.shader, self.variables)
        self._switches, self.compiled = cache(self._traced), cache(self._compile)
        self._judged = cache(lambda high: subject.judged(self.compiled(high)))
        self.counters = self._counters(frozenset(range(len(self.variables))), range(len(self.variables)))
        if not (switches := self._switches(self.counters)):
            raise InputError(f"{subject.shader.name}: a loop never ends once its variables are highp")
        self.everything = switches.used - self.counters  # those that there is a choice about
        self.estimate = Estimate(switches, subject.inputs, subject.purposes, subject.samples)
        self._attainable = self.estimate.attainable(subject.samples)
        self.estimate.samples = searched = self._attainable.take(slice(SEARCHED))
        self.estimate.samples = self.estimate.attainable(searched)  # fewer allow fewer wrong branches

    def _traced(self, high: Choice) -> Switches | None:
        """With some variables in highp for good. None if a loop then never ends."""
        raised = {place for place, variables in self._raisers.items() if variables & high}
        shader = replace(self._lowest, relaxed=self._lowest.relaxed - raised)
        try:
            with scope(every_store=True):
                graph = self.subject.traced(shader, self.subject.samples)
        except InputError:
            return None
        return Switches(graph, self._raisers, shader.mediump, self.subject.highp)

    def _counters(self, high: Choice, variables: Sequence[int]) -> Choice:
        """What must stay of `high` for loops to end. The `variables` are lowered at once, or by halves."""
        if self._switches(lower := high.difference(variables)):
            return lower
        half = len(variables) // 2
        return self._counters(self._counters(high, variables[:half]), variables[half:]) if half else high

    def _compile(self, high: Choice) -> Shader:
        tuned, highp = ([self.variables[i] for i in each | self.counters] for each in (self.everything, high))
        return with_choice(self.subject.shader, tuned, set(highp))

    def _descent(self, excess: Callable[[Choice], float], margin: float = 1) -> Descent:
        def screen(choices: Sequence[Choice]) -> np.ndarray:
            self.task.done += len(choices)
            return self.estimate.screen(choices) / margin

        switches = self.estimate.switches
        trials = max(TRIALS, WORK // (100 + len(switches.graph.nodes)))
        return Descent(screen, lambda high: excess(high) / margin, trials, switches.neighbours)

    def searched(self, margin: float = 1, near: Choice = frozenset()) -> Choice:
        """By the estimate, the best choice whose errors stay within a share of their limits; or else all."""
        descent = self._descent(self.estimate.excess, margin)
        return descent.fewest(self.everything, near) if descent.passes(self.everything) else self.everything

    def checked(self) -> Choice:
        """`searched`, until a choice passes on all the samples and the judge accepts it; or else all."""
        high, samples = frozenset[int](), self.subject.samples
        for margin in MARGINS:
            if self._failing(self.everything, samples) and self._faults(self.everything):
                break
            failing, samples = self._tried(high := self.searched(near=high))
            if not failing:
                return self._without_margin(high) if self.estimate.strictness.max() > 1 else high
            if not self._tighten(high, failing, margin):
                break
        return self.everything

    def _tried(self, high: Choice) -> tuple[list[str], Samples]:
        """The outputs that fail on all the samples, near their worst, or before the judge; and on which.

        The worst of those join the search.
        """
        estimate, samples = self.estimate, self._attainable
        if not (failing := self._failing(high, samples)):
            failing = self._failing(high, samples := self._climbed(high, samples))
        if not failing:
            failing, samples = list(self._faults(high)), self._judged(high)[1]
        if failing:
            estimate.samples = estimate.samples.then(self._worst(high, estimate.attainable(samples)))
            estimate.excess(high)  # which brings them to the front
        return failing, samples

    def _worst(self, high: Choice, samples: Samples) -> Samples:
        return samples.take(np.argsort(-self._excesses(high, samples).max(axis=0))[:KEPT])

    def _climbed(self, high: Choice, samples: Samples) -> Samples:
        """Samples around the worst, and around their worst: a narrow peak may lie between them."""
        for _ in range(CLIMBS):
            samples = self.estimate.attainable(self.subject.around(self._worst(high, samples)))
        return samples

    def _tighten(self, high: Choice, failing: Collection[str], margin: float) -> bool:
        """Make the estimate fail a choice by a margin. False if it sees no error in an output that failed."""
        estimate, names = self.estimate, [purpose.name for purpose in self.subject.purposes]
        seen = dict(zip(names, self._excesses(high, estimate.samples).max(axis=1), strict=True))
        failing = [name or max(seen, key=seen.__getitem__) for name in failing]  # a picture's has no name
        if not all(seen.get(name) for name in failing):
            return False
        # A gross error is left to its samples, but one that only just shows will do so at others too.
        for i, name in enumerate(names):
            if name in failing and seen[name] < SUDDEN:
                estimate.strictness[i] = max(estimate.strictness[i], margin / min(seen[name], 1))
        return True

    def _without_margin(self, high: Choice) -> Choice:
        """Of a few variables, those that only a margin has kept are lowered after all."""

        def excess(choice: Choice) -> float:
            found = self.estimate.excess(choice)
            return np.inf if found < 1 and self._tried(choice)[0] else found

        self.estimate.strictness[:] = 1
        return self._descent(excess).pruned(high, sorted(high))

    def _failing(self, high: Choice, samples: Samples) -> list[str]:
        worst = zip(self.subject.purposes, self._excesses(high, samples).max(axis=1), strict=True)
        return [purpose.name for purpose, times in worst if times >= 1]

    def _excesses(self, high: Choice, samples: Samples) -> np.ndarray:
        """A row for each result."""
        return self.estimate.errors([high], samples).excesses[:, 0]

    def _faults(self, high: Choice) -> dict[str, str]:
        """What keeps a choice from passing, by the name of the output. The picture's own has none."""
        summary, samples = self._judged(high)
        strict = {purpose.name for purpose in self.subject.purposes if purpose.tolerance}
        faults = {name: "misses its tolerance" for name in self._failing(high, samples) if name in strict}
        for symptom in (each for each in reversed(summary.symptoms) if each.weight != "note"):
            faults[summary.name_of(symptom)] = symptom.text
        return faults or ({} if summary.verdict == CLEAN else {"": "nothing is measured"})

    def tuning(self, high: Choice) -> Tuning:
        shader, faults, (summary, samples) = self.compiled(high), self._faults(high), self._judged(high)
        samples = samples if faults else self.estimate.attainable(samples)
        broken = {} if faults else self._breaks(high)
        kept, is_told = high | self.counters, bool(faults) or self._blamed == BLAMED
        lowered = [self.variables[i] for i in sorted(self.everything - high)]
        return Tuning(
            (shader.text or "") * is_written_back(shader),
            replace(shader, fixed=None),
            mediump=[v.name for v in lowered],
            highp=[
                HighpVariable(v.name, v.line, broken.get(i), i in self.counters)
                for i, v in enumerate(self.variables)
                if i in kept
            ],
            unused=[v.name for i, v in enumerate(self.variables) if i not in kept | self.everything],
            uncompiled=self._uncompiled,
            passes=not faults,
            faults=_each_once(faults),
            worst=self._break(self.estimate.errors([high], samples), 0, samples, high if is_told else None),
            samples=max(each.pixels for each in summary.attributes),
            lines={} if is_written_back(shader) else {v.name: v.line for v in lowered},
        )

    @cached_property
    def _blamed(self) -> int:
        operations = (OPERATIONS.get(node.operation) for node in self.estimate.switches.graph.nodes)
        work = sum(50 if each.kind == "elementary" else 1 for each in operations if each)
        return int(np.clip(BLAME_WORK // (work + 1), 1, BLAMED))

    def _breaks(self, high: Choice) -> dict[int, Break]:
        """For each variable that has one, a sample that breaks when that alone is lowered."""
        samples, found = self.estimate.hardest(len(high)), dict[int, Break]()
        errors = self.estimate.errors([high - {v} for v in sorted(high)], samples)
        for row, v in enumerate(sorted(high)):
            if errors.excesses[:, row].max() >= 1:
                blamed = high - {v} if len(found) < self._blamed else None
                found[v] = self._break(errors, row, samples, blamed)
        return found

    def _break(self, found: EstimatedErrors, row: int, samples: Samples, blamed: Choice | None) -> Break:
        """The worst sample of the choice in a `row`. Given that choice, it finds the operation to blame."""
        values, errors, excesses = (each[:, row] for each in found)
        at = result, column = np.unravel_index(excesses.argmax(), excesses.shape)
        purpose, sample = self.subject.purposes[int(result)], samples.take([column])
        culprit = None if blamed is None else self._culprit(blamed, purpose.name, sample)
        limit = abs(errors[at]) / excesses[at] if 0 < excesses[at] < np.inf else purpose.floor
        value, truth, error, limit = map(float, (values[at], samples.truths[at], errors[at], limit))
        return Break(purpose.name, value, truth, error, limit, self.subject.describe(sample), culprit)

    def _culprit(self, high: Choice, output: str, sample: Samples) -> Culprit | None:
        """None where a loop never ends, or ends before the lookup that is the `output`."""
        try:
            graph = self.subject.traced(self.compiled(high), sample)
        except InputError:
            return None
        inputs = dict(zip(self.subject.inputs, sample.inputs, strict=True))
        given = {node: inputs.get(node.name, np.zeros(1))[0, ...] for node in graph.inputs}
        cause = output in graph.names and Inquest(graph.outputs[graph.names.index(output)], given).cause()
        return replace(cause.culprit, text=cause.text) if cause and cause.culprit else None

    def proven(self, accuracy: str | None, time_limit: float) -> Tuning:
        """Tighten the search until its choice can be proven, then lower what the proof can do without."""
        subject, proofs, excess = self.subject, dict[Choice, tuple[float, Proof]](), self.estimate.excess
        assert isinstance(subject, OverRanges)
        colors = [purpose.name for purpose in subject.purposes if purpose.kind == "color"]
        limits = {purpose.name: _plain_limit(purpose) for purpose in subject.purposes}

        def attempt(high: Choice) -> float:
            """How many times its limit the worst bound is."""
            if high not in proofs:
                shader = self.compiled(high)
                proof = prove_kernel(shader, subject.highp, subject.ranges, accuracy, time_limit, colors)
                each = proof.outputs or {proof.output: proof}
                proofs[high] = max(p.error / limits[name] for name, p in each.items()), proof
            return proofs[high][0]

        high = self.checked()
        while (times := attempt(high)) > 1 and high != self.everything:
            margin = excess(high) * max(min(1 / times, 0.8), 1 / 16)
            high = self.searched(margin) if margin and len(proofs) < PROOFS // 2 else self.everything
        alone = dict(zip(high, self.estimate.screen([high - {v} for v in high]), strict=True))
        for v in sorted(high, key=alone.__getitem__) if attempt(high) <= 1 else ():
            if len(proofs) < PROOFS and alone[v] < 1 and excess(high - {v}) < 1 and attempt(high - {v}) <= 1:
                high -= {v}
        high = self.everything if self._faults(high) else high
        return replace(self.tuning(high), proven=attempt(high) <= 1, proof=proofs[high][1])


def _each_once(faults: dict[str, str]) -> list[str]:
    """In sentences. Components of one vector that have the same fault share one."""
    stories: dict[tuple[str, str], list[str]] = {}
    for name, text in faults.items():
        stories.setdefault((family(name), text), []).append(name)
    return [f"{whole if names[1:] else names[0]} {text}".strip() for (whole, text), names in stories.items()]


def _plain_limit(purpose: Purpose) -> float:
    """On one component. For a direction, that which keeps a unit vector's turn within the floor."""
    return purpose.floor / 2 if purpose.kind == "direction" and not purpose.tolerance else purpose.floor
