"""Searching on some samples, checking on fresh ones, and proving."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from precision.analysis.tuning.samples import Break, OverCase, OverRanges, Samples
from precision.analysis.tuning.search import fewest, pruned, repaired
from precision.bounds import Proof, prove as proof_of
from precision.errors import InputError
from precision.graph.tracing import trace_kernel
from precision.languages.shader import Shader
from precision.languages.variables import Choices, Variable, text_with, variables_of
from precision.progress import Task
from precision.verdict.purposes import Purpose

SEARCHED, FRESH = 2000, 20_000  # samples
KEPT = 64  # of the fresh samples that break a choice, the worst so many join those that are searched
WORK = 100_000  # operations, over all the choices that are enumerated
FEW = 14  # variables, for which a failed check starts the whole search again
MARGIN = 0.95  # of each limit, after each check that fails
PROOFS = 12  # that are tried, at most

High = frozenset[Variable]


@dataclass(frozen=True)
class Kept:
    """A variable that stays highp."""

    name: str
    line: int
    broken: Break | None  # by making it mediump; None if only the proof needs it, or a loop never ends


@dataclass(frozen=True)
class Tuning:
    """Unless it has a `proof`, this rests on samples, and an input between them may break it."""

    text: str = field(repr=False)  # the source, with only its qualifiers changed
    shader: Shader = field(repr=False)  # compiled from that
    mediump: list[str]
    highp: list[Kept]
    passes: bool  # if not, even highp throughout misses the tolerance, and `worst` shows where
    worst: Break  # the closest call among the fresh samples
    samples: int  # how many of those
    proof: Proof | None = None
    proven: bool = False  # that no input in the ranges takes a result past its limit


class Tuner:
    """Chooses among `variables`, which by default are all; the others stay as they are written."""

    def __init__(
        self, shader: Shader, source: OverRanges | OverCase, variables: list[Variable] | None = None
    ) -> None:
        self.shader, self.source = shader, source
        self.variables = variables_of(shader) if variables is None else variables
        self.choices, self.points = Choices(shader, self.variables), source.points(SEARCHED, 0)
        self.samples: Samples = source.samples(self.points)
        self.budget = WORK // (100 + len(self.samples.graph_of(shader).nodes))
        self._excesses: dict[High, float] = {}
        self._checks, self.task = 0, Task("choices")

    def excess(self, high: High) -> float:
        if high not in self._excesses:
            self.task.done += 1
            try:
                self._excesses[high] = float(
                    self.samples.excesses(self.choices.shader(high), roughly=True).max()
                )
            except InputError:  # a counter that is too narrow makes a loop endless
                self._excesses[high] = np.inf
        return self._excesses[high]

    def searched(self, margin: float = 1, near: High | None = None) -> High:
        """The best choice whose errors stay within a share of their limits; or else all in highp."""
        if self.excess(everything := frozenset(self.variables)) > margin:
            return everything

        def excess(high: High) -> float:
            return self.excess(high) / margin

        if near is not None and len(self.variables) > FEW:
            return repaired(near, self.variables, excess)
        return fewest(self.variables, excess, self.budget)

    def checked(self) -> High:
        """`searched`, until a choice passes on fresh samples. A margin hastens that, and is given back."""
        high, margin = None, 1.0
        while True:
            high = self.searched(margin, high)
            if self._passes_fresh(high):
                high = pruned(high, self.variables, self._checked_excess) if self.excess(high) <= 1 else high
                if self.excess(high) <= 1 or len(high) == len(self.variables):
                    return high
            if self._checks > 2 or len(self.variables) > FEW:
                margin *= MARGIN

    def _checked_excess(self, high: High) -> float:
        return self.excess(high) if self.excess(high) > 1 or self._passes_fresh(high) else np.inf

    def _passes_fresh(self, high: High) -> bool:
        """Really compile a choice, and run it on new samples. Those that break it join the search."""
        self._checks += 1
        fresh = self.source.samples(self.source.points(FRESH, self._checks))
        times = fresh.excesses(self.compiled(high))
        if times.max() <= 1 or len(high) == len(self.variables):
            self.fresh: Samples = fresh
            return True
        more = self.source.at(fresh, np.argsort(-times)[:KEPT])
        self.points = [np.concatenate(pair) for pair in zip(self.points, more, strict=True)]
        self.samples, self._excesses = self.source.samples(self.points), {}
        return False

    def compiled(self, high: High) -> Shader:
        return self.shader.with_text(text_with(self.shader, self.variables, high))

    def tuning(self, high: High) -> Tuning:
        shader = self.compiled(high)
        passes = max(self.excess(high), self.fresh.excesses(shader).max()) <= 1
        kept = [
            Kept(v.name, v.line, self._broken(high - {v}) if passes else None)
            for v in self.variables
            if v in high
        ]
        mediump = [v.name for v in self.variables if v not in high]
        worst = (self.fresh if self.excess(high) <= 1 else self.samples).worst(shader)
        unfixed = replace(shader, fixed=None)
        return Tuning(shader.text or "", unfixed, mediump, kept, bool(passes), worst, len(self.fresh))

    def _broken(self, high: High) -> Break | None:
        try:
            shader = self.compiled(high) if self.excess(high) <= 1 else self.choices.shader(high)
            return self.samples.worst(shader) if self.samples.excesses(shader).max() > 1 else None
        except InputError:
            return None

    def proven(self, accuracy: str | None, time_limit: float) -> Tuning:
        """Tighten the search until its choice can be proven, then lower what the proof can do without."""
        source, proofs = self.source, dict[High, tuple[float, Proof]]()
        assert isinstance(source, OverRanges)

        def attempt(high: High) -> float:
            """How many times its limit the worst bound is."""
            if high not in proofs:
                graph = trace_kernel(self.compiled(high), source.number, source.ranges.shapes)
                proof = proof_of(graph, source.ranges, accuracy, time_limit)
                limits = {name: _plain_limit(each.purpose) for name, each in self.samples.results.items()}
                each = proof.outputs or {graph.names[0]: proof}
                proofs[high] = max(p.error / limits[name] for name, p in each.items()), proof
            return proofs[high][0]

        high = self.checked()
        while (times := attempt(high)) > 1 and len(high) < len(self.variables):
            margin = self.excess(high) * max(min(1 / times, 0.8), 1 / 16)
            high = (
                self.searched(margin) if margin and len(proofs) < PROOFS // 2 else frozenset(self.variables)
            )
        for v in sorted(self.variables, key=lambda v: self.excess(high - {v})) if attempt(high) <= 1 else ():
            if (
                v in high
                and len(proofs) < PROOFS
                and self.excess(high - {v}) <= 1
                and attempt(high - {v}) <= 1
            ):
                high -= {v}
        return replace(self.tuning(high), proof=proofs[high][1], proven=attempt(high) <= 1)


def _plain_limit(purpose: Purpose) -> float:
    """On one component. For a direction, that which keeps a unit vector's turn within the floor."""
    return purpose.floor / 2 if purpose.kind == "direction" and not purpose.tolerance else purpose.floor
