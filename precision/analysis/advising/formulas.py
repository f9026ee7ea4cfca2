"""Cures for a Python kernel or an FPCore formula, over ranges of its inputs."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from precision.analysis.advising.remedy import CURES, HELPS, NO_HELP, SourceRemedy, gains
from precision.analysis.advising.source_advice import (
    PROOF_SECONDS,
    SourceSearch,
    cost_of,
    needs,
    search_points,
)
from precision.analysis.rewriting.bench import FATAL, LARGE, badness
from precision.analysis.rewriting.formula import TermKernel
from precision.analysis.rewriting.moves import Move
from precision.analysis.rewriting.quick import quick
from precision.analysis.rewriting.rewrite import Rewriter
from precision.analysis.rewriting.sampled import SampledGraph
from precision.analysis.rewriting.spelling import Spelling
from precision.analysis.score import Score
from precision.bounds import prove_kernel
from precision.errors import InputError
from precision.graph.export.fpcore import as_fpcore
from precision.graph.ranges import Ranges
from precision.graph.tracing import trace_kernel
from precision.languages.fpcore import FpcoreFormula
from precision.measuring import measure_kernel
from precision.numbers.literal import floats
from precision.numbers.value import NumberType
from precision.verdict import count, figure

ULPS = 16  # from which a formula's error counts: four bits are gone, more than a few roundings would take
SAMPLES = 4000


class FormulaAlone(SourceSearch[TermKernel]):
    """Its inputs are numbers of the type, since no formula can undo their rounding.

    An error counts from `tolerance`, or else from `ULPS`. No result past the type's range counts.
    """

    def __init__(
        self, kernel: Any, number: NumberType, ranges: Ranges, tolerance: float | None = None
    ) -> None:
        super().__init__()
        self.kernel, self.number, self.ranges, self.tolerance = kernel, number, ranges, tolerance
        self.name = getattr(kernel, "__name__", "formula")
        self.graph = trace_kernel(kernel, number, ranges.shapes)
        self._samples = self._held(
            ranges.named([floats(x) for x in ranges.sample(SAMPLES if ranges.varying else 1)])
        )
        self.before, self.error = self.judged(kernel)

    def _held(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.number.of(x).floats() for name, x in inputs.items()}

    def search(self) -> None:
        """Every rewrite is judged, and only the best is kept."""
        self.rewriter = Rewriter(
            TermKernel.of(self.name, self.graph, self.ranges.shapes, self.number), self.sample
        )
        found = sorted(map(self._remedy, self.rewriter), key=lambda remedy: remedy.rank)
        self.remedies = {remedy.kernel: remedy for remedy in found[:1]}

    def lacking(self, best: TermKernel | None) -> str:
        assert self.rewriter
        return needs(self.rewriter.sampled, dict.fromkeys(self.ranges.shapes, self.number))

    @cached_property
    def _points(self) -> dict[str, Any]:
        return self._held(search_points(self.ranges, lambda points: self._sampled(self.kernel, points)))

    def sample(self, formula: TermKernel) -> SampledGraph:
        return self._sampled(formula, self._points)

    def _sampled(self, kernel: Any, points: Mapping[str, Any]) -> SampledGraph:
        graph = trace_kernel(kernel, self.number, self.ranges.shapes)
        return SampledGraph.at(graph, points, self._least, list(points))

    def _least(self, truths: np.ndarray) -> np.ndarray:
        type = quick(self.number)
        ulp = np.exp2(np.floor(np.log2(np.fmax(abs(truths), type.least_normal)))) * type.epsilon
        return np.where(abs(truths) > type.largest, np.inf, self.tolerance or ULPS * ulp)

    def judged(self, kernel: Any) -> tuple[Score, float]:
        """What shows, and the worst error."""

        def shaped(**inputs: Any) -> Any:
            return kernel(**inputs)

        shaped.shapes = self.ranges.shapes  # type: ignore[attr-defined]
        table = measure_kernel(shaped, self.number, **self._samples)
        table = table[~(table.truth.abs() > quick(self.number).largest)]
        is_broken = (table.status == "nonfinite").to_numpy()
        errors = np.nan_to_num(table["error" if self.tolerance else "ulps"].abs().to_numpy(), posinf=FATAL)
        excess = np.where(is_broken, FATAL, np.fmin(errors / (self.tolerance or ULPS), LARGE))
        broken, worst = int(is_broken.sum()), float(errors[~is_broken].max(initial=0))
        faults = {"nonfinite": f"is NaN or infinite on {count(broken, 'sample')}"} if broken else {}
        if worst >= (self.tolerance or ULPS):
            faults["error"] = f"is off by {figure(worst)}{'' if self.tolerance else ' ulps'}"
        shows = list(faults)
        if unsettled := int((table.status == "unsettled").sum()):
            faults["unsettled"] = f"has a truth that could not be settled on {count(unsettled, 'sample')}"
        size = badness(excess) + math.log2(1 + np.count_nonzero(excess >= 1)) if shows else 0
        score = Score(shows, None, None, None, nonfinite=broken, excess=size, faults=faults)
        return score, math.inf if broken else worst

    def _remedy(self, formula: TermKernel) -> SourceRemedy:
        (left, error), graph = self.judged(formula), trace_kernel(formula, self.number, self.ranges.shapes)
        text = formula.python
        if isinstance(self.kernel, FpcoreFormula):
            text = self.kernel.with_body_of(as_fpcore(graph, "cured", self.number))
        caveat = Move(formula.terms[0], formula.steps, formula.assumed).caveat(Spelling("Python"))
        helps = gains(left, self.before) and (
            error < self.error / 2 or left.nonfinite < self.before.nonfinite
        )
        cost, price = cost_of(self.graph, graph)
        return SourceRemedy(
            kinds=["rewrite"],
            actions=[", ".join(dict.fromkeys(formula.steps))],
            code=[text.rstrip()],
            verdict=CURES if not left.faults else HELPS if helps else NO_HELP,
            cost=cost,
            price=(price,),
            caveats=[caveat] * bool(caveat),
            left=left,
            error=error,
            samples=len(next(iter(self._samples.values()), [0])),
            kernel=formula,
            text=text,
        )

    def proven(self, formula: TermKernel) -> float | None:
        """For all real inputs, and so with their rounding too."""
        try:
            proof = prove_kernel(formula, self.number, self.ranges, time_limit=PROOF_SECONDS)
        except InputError:
            return None
        limit = proof.error if self.tolerance else proof.ulps
        return limit if limit is not None and limit < (self.tolerance or ULPS) else None
