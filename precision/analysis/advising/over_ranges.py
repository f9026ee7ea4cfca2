"""A shader alone over ranges of its inputs, and any variant of it: sampled, judged, proven and written."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from precision.analysis.advising.source_advice import PROOF_SECONDS, search_points
from precision.analysis.checking.guessed import UNDER_GUESSES, assess_shader, sample_count, with_notes
from precision.analysis.rewriting.sampled import Sampled
from precision.analysis.rewriting.variant import Variant
from precision.bounds import prove_kernel
from precision.errors import InputError
from precision.graph.ranges import Ranges
from precision.graph.tracing import trace_kernel
from precision.measuring import samples_of
from precision.numbers.value import NumberType
from precision.verdict import Effort, Summary, Uses, assess_alone, family


@dataclass(frozen=True, eq=False)
class ShaderOverRanges:
    """The search has other `points` than the judge, whose samples are those of `measure`."""

    start: Variant
    highp: NumberType
    ranges: Ranges
    uses: Uses
    threshold_px: float

    @cached_property
    def summary(self) -> Summary:
        return self.judged(self.start, Effort.BRIEF)

    @cached_property
    def points(self) -> dict[str, Any]:
        return search_points(self.ranges, lambda points: self._sampled(self.start, points))

    def sample(self, variant: Variant) -> Sampled:
        return self._sampled(variant, self.points)

    def _sampled(self, variant: Variant, points: Mapping[str, Any]) -> Sampled:
        shader, inputs = variant.shader, variant.given(points)
        shapes = {name: shader.shapes[name] for name in inputs}
        graph = trace_kernel(shader.sampled(inputs), self.highp, shapes)
        columns = [inputs[node.words["input"]][..., *node.index] for node in graph.inputs]
        uniforms = [name for name, port in shader.inputs.items() if port.storage == "uniform"]
        return Sampled(graph, columns, self._least, uniforms)

    def _least(self, truths: np.ndarray) -> np.ndarray:
        pairs = zip(self.summary.attributes, truths, strict=True)
        return np.array([np.broadcast_to(a.purpose.floor_at(truth), truth.shape) for a, truth in pairs])

    def judged(self, variant: Variant, effort: Effort = Effort.VERDICT) -> Summary:
        shader, how = variant.shader, (self.uses, self.threshold_px, effort)
        if not variant.uniforms:
            return assess_shader(shader, self.highp, self.ranges, *how, goes_further=False).summary
        # Other guesses would leave the new uniforms behind, so what was let off before still is.
        samples = self.ranges.named(samples_of(shader, self.highp, self.ranges, sample_count(self.ranges)))
        summary = assess_alone(shader, self.highp, variant.given(samples), *how, guesses_sizes=True)
        let_off = {self.summary.name_of(s) for s in self.summary.symptoms if s.text.endswith(UNDER_GUESSES)}
        return with_notes(summary, {family(a.name) for a in summary.attributes} - set(map(family, let_off)))

    def ranges_of(self, variant: Variant) -> Ranges:
        """A new uniform goes as far as it does at the samples, and one that is wrapped to its period."""
        ends, values = _by_input(self.ranges), variant.given(self.points)
        for name, term in variant.uniforms.items():
            components = values[name].reshape(len(values[name]), -1).T
            if name in self.ranges.shapes:
                ends[name] = [(Fraction(0), term.args[1].detail)]
            else:
                ends[name] = [(Fraction(x.min()), Fraction(x.max())) for x in components]
        shapes = {name: variant.shader.shapes[name] for name in ends}
        return replace(self.ranges, shapes=shapes, ends=tuple(pair for own in ends.values() for pair in own))

    def text_of(self, variant: Variant) -> str | None:
        """With comments that give `measure` the range of each uniform that the CPU computes."""
        if not variant.is_written or (text := variant.shader.text) is None:
            return None
        ends = _by_input(self.ranges_of(variant))
        comments = [line for each in variant.history if each.kind == "wrap-time" for line in each.lines]
        for name in variant.uniforms:
            ranges = (":".join(dict.fromkeys(repr(float(x)) for x in pair)) for pair in ends[name])
            comments.append(f"precision: {name} = {', '.join(ranges)}")
        newline = "\r\n" if "\r\n" in text else "\n"
        ended = text if text.endswith("\n") else text + newline
        return ended + "".join(f"// {comment}{newline}" for comment in comments)

    def proven(self, variant: Variant) -> float | None:
        """The limit of every output's error, if `bound` proves each under its threshold."""
        ranges, shader = self.ranges_of(variant), replace(variant.shader, accuracy=None)
        if any(ranges.owners[i] not in self.ranges.shapes for i in ranges.varying):
            return None  # the range of a new uniform is only sampled
        try:
            proof = prove_kernel(shader, self.highp, ranges, variant.shader.accuracy, PROOF_SECONDS)
        except InputError:
            return None
        pairs = zip(list(proof.outputs.values()) or [proof], self.summary.attributes, strict=True)
        return proof.error if all(own.error < a.floor for own, a in pairs) else None


def _by_input(ranges: Ranges) -> dict[str, list[tuple[Fraction, Fraction]]]:
    ends = iter(ranges.ends)
    return {name: [next(ends) for _ in np.ndindex(shape)] for name, shape in ranges.shapes.items()}
