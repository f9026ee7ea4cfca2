"""Cures for a shader alone, over ranges of its inputs. See docs/reference/rewrites.md."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np

from precision.analysis.advising.remedy import CURES, HELPS, NO_HELP, SourceRemedy, gains
from precision.analysis.advising.shader_cures import MARGIN, SHADER_KINDS, STEADY, floors_at, wrapping
from precision.analysis.advising.shifts import period_in
from precision.analysis.advising.source_advice import (
    PROOF_SECONDS,
    SourceSearch,
    cost_of,
    needs,
    search_points,
)
from precision.analysis.checking.guessed import UNDER_GUESSES, assess_shader, sample_count, weighed
from precision.analysis.frame_shaders import TIME
from precision.analysis.rewriting.rewrite import Rewriter
from precision.analysis.rewriting.sampled import SampledGraph
from precision.analysis.rewriting.terms import Term, leaf, number
from precision.analysis.rewriting.variant import Variant
from precision.analysis.score import Score
from precision.analysis.tuning.subjects import OverRanges
from precision.bounds import prove_kernel
from precision.errors import InputError
from precision.graph.nodes import Graph
from precision.graph.ranges import Ranges
from precision.graph.tracing import trace_kernel
from precision.languages.shader import Shader
from precision.measuring import samples_of
from precision.numbers.value import NumberType
from precision.verdict import CLEAN, Effort, Summary, Uses, family, judge_alone

KINDS = ("precise", "wrap-time", "rewrite", "widen", "highp")


class ShaderAlone(SourceSearch[Variant]):
    """A `BlamedShader` too. The search has other `points` than the judge, whose samples are `measure`'s."""

    summary: Summary

    def __init__(
        self,
        shader: Shader,
        highp: NumberType,
        ranges: Ranges,
        uses: Uses,
        threshold_px: float,
        kinds: Collection[str],
    ) -> None:
        super().__init__()
        self.name, self.start, self.highp, self.ranges = shader.name, Variant(shader), highp, ranges
        self.uses, self.threshold_px, self.kinds = uses, threshold_px, kinds
        self.summary = summary = self.judged(self.start, Effort.BRIEF)
        self.before, self.is_fragile = _score(summary), "fragile" in summary.shows
        self.margins = [MARGIN, 0.5, 0]
        self.lines = [s.cause.culprit.line for s in summary.symptoms if s.cause and s.cause.culprit]

    def search(self) -> None:
        """A time is wrapped first, then statements are rewritten. More bits are tried with and without."""
        start = self.start
        self._try("precise", SHADER_KINDS["precise"](start, self))
        if (last := self._try("wrap-time", self._wrapped())) and self.remedies[last].useful:
            start = last
        if last and self.remedies[last].is_cure:
            return
        self.rewriter = Rewriter(start, self.sample)
        rewritten = self._try("rewrite", self.rewriter)
        for variant in [start, rewritten] if rewritten and not self.remedies[rewritten].is_cure else [start]:
            for kind in "widen", "highp":
                self._try(kind, SHADER_KINDS[kind](variant, self))

    def _try(self, kind: str, strengths: Iterable[Variant]) -> Variant | None:
        """Until one cures. It gives the last that was tried."""
        variant = None
        for variant in strengths if kind in self.kinds else ():
            self.remedies[variant] = self._remedy(variant)
            if self.remedies[variant].is_cure:
                break
        return variant

    def _wrapped(self) -> Iterator[Variant]:
        """One more uniform at a time, modulo a period that all results have in it; the likeliest first."""
        variant, shader = self.start, self.start.shader
        ends = dict(zip(self.ranges.names, self.ranges.ends, strict=True))
        ports = (shader.inputs[name] for name in ends if name in shader.inputs)
        uniforms = [port.name for port in ports if (port.storage, port.kind) == ("uniform", "float")]
        for name in sorted(uniforms, key=lambda name: not TIME.search(name)):
            steady = {x: ends[x][0] for x in uniforms if x != name and ends[x][0] == ends[x][1]}
            reach, is_a_rate = max(map(abs, ends[name])), variant.uniforms.keys() & steady.keys()
            if reach > 1 and not is_a_rate and (period := self._period(name, steady)) and 2 * period <= reach:
                cure = wrapping(name, period, STEADY * bool(steady))
                cpu = {name: Term("mod", leaf(name, uniform=(name, ())), number(float(period)))}
                variant = variant.then(
                    shader, "wrap-time", cure.action, lines=(cure.code,), caveat=cure.caveat, cpu=cpu
                )
                yield variant

    def _period(self, name: str, steady: Mapping[str, Any]) -> Fraction | None:
        shapes = {x: shape for x, shape in self.ranges.shapes.items() if x not in steady}
        shader = self.start.shader.sampled({x: self.points[x] for x in shapes})
        return period_in(trace_kernel(lambda **inputs: shader(**inputs, **steady), self.highp, shapes), name)

    @cached_property
    def points(self) -> dict[str, Any]:
        return search_points(self.ranges, lambda points: self._sampled(self.start, points))

    def sample(self, variant: Variant) -> SampledGraph:
        return self._sampled(variant, self.points)

    def _sampled(self, variant: Variant, points: Mapping[str, Any]) -> SampledGraph:
        shader, inputs = variant.shader, variant.given(points)
        shapes = {name: shader.shapes[name] for name in inputs}
        graph = trace_kernel(shader.sampled(inputs), self.highp, shapes)
        uniforms = [name for name, port in shader.inputs.items() if port.storage == "uniform"]
        least = partial(floors_at, [a.purpose for a in self.summary.attributes])
        return SampledGraph.at(graph, inputs, least, uniforms)

    def graph(self, variant: Variant) -> Graph:
        return self.sample(variant).graph

    def for_tuner(self, variant: Variant) -> OverRanges:
        guessed = {a.name: a.floor for a in self.summary.attributes if a.purpose.size_is_guessed}
        uses = {**self.uses, "tolerance": guessed | dict(self.uses.get("tolerance") or {})}
        return OverRanges(variant.shader, self.highp, self.ranges_of(variant), None, uses)

    def judged(self, variant: Variant, effort: Effort = Effort.VERDICT) -> Summary:
        shader, how = variant.shader, (self.uses, self.threshold_px, effort)
        if not variant.uniforms:
            return assess_shader(shader, self.highp, self.ranges, *how, goes_further=False).summary
        # Other guesses would leave the new uniforms behind, so what was let off before still is.
        samples = self.ranges.named(samples_of(shader, self.highp, self.ranges, sample_count(self.ranges)))
        judge = judge_alone(shader, self.highp, variant.given(samples), *how, guesses_sizes=True)
        let_off = {self.summary.name_of(s) for s in self.summary.symptoms if s.text.endswith(UNDER_GUESSES)}
        broken = {family(p.name) for p in judge.inquiry.purposes} - set(map(family, let_off))
        return judge.summary(partial(weighed, broken, ()))

    def _remedy(self, variant: Variant) -> SourceRemedy:
        changes = variant.history[1:]
        left = _score(summary := self.judged(variant))
        is_halved = {*left.shows} <= {*self.before.shows} and _excess(summary) < _excess(self.summary) / 2
        helps = left.shows and (gains(left, self.before) or (is_halved and not left.nonfinite))
        cost, price = cost_of(self.graph(self.start), self.graph(variant))
        return SourceRemedy(
            kinds=list(dict.fromkeys(each.kind for each in changes)),
            actions=[each.step for each in changes],
            code=[variant.code] * bool(variant.code),
            diff=variant.diff,
            verdict=CURES if summary.verdict == CLEAN else HELPS if helps else NO_HELP,
            cost=cost,
            price=(price, len(changes)),
            caveats=variant.caveats,
            left=left,
            error=_worst_error(summary),
            samples=summary.attributes[0].pixels,
            kernel=variant.shader,
            text=self.text_of(variant),
            given=variant.given,
            uniforms=list(variant.uniforms),
        )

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

    def lacking(self, best: Variant | None) -> str:
        shader = (best := best or self.start).shader
        return needs(self.sample(best), dict.fromkeys(shader.shapes, self.highp) | shader.input_types)


def _by_input(ranges: Ranges) -> dict[str, list[tuple[Fraction, Fraction]]]:
    ends = iter(ranges.ends)
    return {name: [next(ends) for _ in np.ndindex(shape)] for name, shape in ranges.shapes.items()}


def _score(summary: Summary) -> Score:
    """With no picture, a symptom's size is only how many samples have it. So the worst excess is added."""
    size = max((s.halvings for s in summary.showing), default=0)
    return replace(Score.of(summary), excess=size + math.log2(_excess(summary)))


def _excess(summary: Summary) -> float:
    """How many times what shows the worst error is, and at least 1."""
    return max([1, *(a.excess.worst for a in summary.attributes if a.shows and a.excess)])


def _worst_error(summary: Summary) -> float:
    if any(a.statuses["nonfinite"] for a in summary.attributes):
        return math.inf
    return max((a.error.worst for a in summary.attributes if a.error), default=0.0)
