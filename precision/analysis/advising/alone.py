"""Cures for a shader alone, over ranges of its inputs. See docs/reference/rewrites.md."""

import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from precision.analysis.advising.remedy import CURES, HELPS, NO_HELP, gains
from precision.analysis.advising.shader_cures import TIME
from precision.analysis.advising.shifts import common_period, periods_of
from precision.analysis.advising.source_advice import (
    PROOF_SECONDS,
    SourceAdvice,
    SourceRemedy,
    cost_of,
    needs,
    ranked,
    search_points,
    tried_by,
)
from precision.analysis.checking.guessed import assess_shader, sample_count
from precision.analysis.rewriting.blame import Sampled
from precision.analysis.rewriting.protecting import protected
from precision.analysis.rewriting.rewrite import Rewriter
from precision.analysis.rewriting.terms import Term, leaf, number
from precision.analysis.rewriting.variant import Variant
from precision.analysis.rewriting.widening import widened
from precision.analysis.score import Score
from precision.analysis.tuning.subjects import OverRanges
from precision.analysis.tuning.tuner import Tuner
from precision.bounds import prove_kernel
from precision.errors import InputError
from precision.graph.ranges import Ranges
from precision.graph.tracing import trace_kernel
from precision.languages.shader import Shader
from precision.languages.variables import told, variables_of, with_choice
from precision.measuring import samples_of
from precision.numbers.value import NumberType
from precision.verdict import CLEAN, VISIBLE_SLIDE_PX, Effort, Summary, Uses, assess_alone

KINDS = ("precise", "wrap-time", "rewrite", "widen", "highp")
MARGIN = 0.8  # of what shows, that `highp` aims for


class ShaderAlone:
    """The search has other samples than the judge, whose samples are those of `measure`."""

    def __init__(
        self,
        shader: Shader,
        highp: NumberType,
        ranges: Ranges,
        uses: Uses,
        threshold_px: float = VISIBLE_SLIDE_PX,
    ) -> None:
        self.start, self.highp, self.ranges = Variant(shader), highp, ranges
        self.uses, self.threshold_px = uses, threshold_px
        self.summary = self.judged(self.start, Effort.BRIEF)
        self.before = _score(self.summary)

    def advice(self, kinds: Collection[str] | None = None) -> SourceAdvice:
        name, kinds = self.start.shader.name, kinds or KINDS
        if not self.before.shows:
            return SourceAdvice(name, self.summary, self.before, [])
        remedies: dict[Variant, SourceRemedy] = {}

        def until_cured(variants: Iterator[Variant]) -> list[Variant]:
            """The last that was tried, if any was."""
            last = []
            for variant in variants:
                remedies[variant], last = self._remedy(variant), [variant]
                if remedies[variant].verdict == CURES:
                    break
            return last

        if "precise" in kinds and "fragile" in self.summary.shows:
            until_cured(protected(self.start, lambda variant: self.sample(variant).graph))
        wrapped = until_cured(self._wrapped()) if "wrap-time" in kinds else []
        start = next((each for each in wrapped if remedies[each].useful), self.start)
        rewriter, rewritten = Rewriter(start, self.sample), []
        if "rewrite" in kinds and not (start in remedies and remedies[start].verdict == CURES):
            rewritten = until_cured(iter(rewriter))
        lines = [s.cause.culprit.line for s in self.summary.symptoms if s.cause and s.cause.culprit]
        for each in dict.fromkeys([start, *rewritten]):
            if each not in remedies or remedies[each].verdict != CURES:
                until_cured(widened(each, lines) if "widen" in kinds else iter(()))
                until_cured(self._raised(each) if "highp" in kinds else iter(()))
        best = ranked(remedies)
        if best and remedies[best[0]].verdict == CURES:
            remedies[best[0]] = replace(remedies[best[0]], proven=self._proven(best[0]))
        found = [remedies[each] for each in best]
        if found and found[0].verdict == CURES:
            return SourceAdvice(name, self.summary, self.before, found, tried_by(rewriter))
        last = best[0] if found and found[0].useful else self.start
        types = dict.fromkeys(last.shader.shapes, self.highp) | last.shader.input_types
        return SourceAdvice(
            name, self.summary, self.before, found, tried_by(rewriter), needs(self.sample(last), types)
        )

    @cached_property
    def _points(self) -> dict[str, Any]:
        return search_points(self.ranges, lambda points: self._sampled(self.start, points))

    def sample(self, variant: Variant) -> Sampled:
        return self._sampled(variant, self._points)

    def _sampled(self, variant: Variant, points: Mapping[str, Any]) -> Sampled:
        shader, inputs = variant.shader, variant.given(points)
        graph = trace_kernel(
            shader.sampled(inputs), self.highp, {name: shader.shapes[name] for name in inputs}
        )
        columns = [inputs[node.words["input"]][..., *node.index] for node in graph.inputs]
        uniforms = [name for name, port in shader.inputs.items() if port.storage == "uniform"]
        return Sampled(graph, columns, self._least, uniforms)

    def _least(self, truths: np.ndarray) -> np.ndarray:
        pairs = zip(self.summary.attributes, truths, strict=True)
        return np.array([np.broadcast_to(a.purpose.floor_at(truth), truth.shape) for a, truth in pairs])

    def judged(self, variant: Variant, effort: Effort = Effort.VERDICT) -> Summary:
        shader, how = variant.shader, (self.uses, self.threshold_px, effort)
        if not any(each.cpu for each in variant.history):
            return assess_shader(shader, self.highp, self.ranges, *how, goes_further=False).summary
        samples = self.ranges.named(samples_of(shader, self.highp, self.ranges, sample_count(self.ranges)))
        return assess_alone(shader, self.highp, variant.given(samples), *how, guesses_sizes=True)

    def _ranges_of(self, variant: Variant) -> Ranges:
        """A uniform that the CPU computes goes as far as it does at the samples, or to its period."""
        columns = iter(self.ranges.ends)
        ends = {
            name: [next(columns) for _ in np.ndindex(shape)] for name, shape in self.ranges.shapes.items()
        }
        for name, term in (pair for each in variant.history for pair in each.cpu.items()):
            values = variant.given(self._points)[name]
            rows = values.reshape(len(values), -1).T
            ends[name] = [(Fraction(x.min()), Fraction(x.max())) for x in rows]
            ends[name] = [(Fraction(0), term.args[1].detail)] if name in self.ranges.shapes else ends[name]
        shapes = {name: variant.shader.shapes[name] for name in ends}
        return replace(self.ranges, shapes=shapes, ends=tuple(pair for own in ends.values() for pair in own))

    def _remedy(self, variant: Variant) -> SourceRemedy:
        summary = self.judged(variant)
        left = _score(summary)
        verdict = (
            CURES
            if summary.verdict == CLEAN
            else HELPS
            if left.shows and gains(left, self.before)
            else NO_HELP
        )
        cost, price = cost_of(self._graph, self.sample(variant).graph)
        changes = variant.history[1:]
        return SourceRemedy(
            kinds=list(dict.fromkeys(each.kind for each in changes)),
            actions=[each.step for each in changes],
            code=[variant.code] * bool(variant.code),
            diff=variant.diff,
            verdict=verdict,
            cost=cost,
            price=price,
            caveats=variant.caveats,
            left=left,
            error=_worst_error(summary),
            samples=summary.attributes[0].pixels,
            kernel=variant.shader,
            text=self._text(variant),
            given=variant.given,
        )

    @cached_property
    def _graph(self) -> Any:
        return self.sample(self.start).graph

    def _text(self, variant: Variant) -> str | None:
        """With a comment that gives `measure` the range of each uniform that the CPU computes."""
        if (text := variant.shader.text) is None:
            return None
        ranges, newline = self._ranges_of(variant), "\r\n" if "\r\n" in text else "\n"
        for name in dict.fromkeys(name for each in variant.history for name in each.cpu):
            ends = (pair for owner, pair in zip(ranges.owners, ranges.ends, strict=True) if owner == name)
            given = ", ".join(":".join(dict.fromkeys(repr(float(x)) for x in pair)) for pair in ends)
            remarks = [line for each in variant.history if name in each.cpu for line in each.lines] * (
                name in self.ranges.shapes
            )
            text = newline.join(
                [
                    text.rstrip("\r\n"),
                    *(f"// {line}" for line in remarks),
                    f"// precision: {name} = {given}",
                    "",
                ]
            )
        return text

    def _proven(self, variant: Variant) -> float | None:
        """The limit of every output's error, if `bound` proves that none can show."""
        ranges = self._ranges_of(variant)
        if any(ranges.owners[i] not in self.ranges.shapes for i in ranges.varying):
            return None  # the range of a new uniform is only sampled
        try:
            proof = prove_kernel(variant.shader, self.highp, ranges, time_limit=PROOF_SECONDS)
        except InputError:
            return None
        pairs = zip(list(proof.outputs.values()) or [proof], self.summary.attributes, strict=True)
        return proof.error if all(own.error < a.floor for own, a in pairs) else None

    def _wrapped(self) -> Iterator[Variant]:
        """Each uniform modulo a period that all results have in it, the likeliest time first."""
        shader, variant = self.start.shader, self.start
        ends = dict(zip(self.ranges.names, self.ranges.ends, strict=True))
        uniforms = [
            name for name, port in shader.inputs.items() if (port.storage, port.kind) == ("uniform", "float")
        ]
        for name in sorted(set(uniforms) & ends.keys(), key=lambda name: (not TIME.search(name), name)):
            steady = {x: ends[x][0] for x in uniforms if x in ends and x != name and ends[x][0] == ends[x][1]}
            period = self._period(name, steady)
            if (
                period
                and max(map(abs, ends[name])) >= max(2 * period, 2)
                and not variant.cpu.keys() & steady.keys()
            ):
                term = Term("mod", leaf(name, uniform=(name, ())), number(float(period)))
                line = f"{name} = fmod({name}, {float(period)});  // CPU, in double: the shader repeats then"
                caveat = "That period holds while the other uniforms stay as they are." * bool(steady)
                step = f"wrap {name} at {float(period):.9g} on the CPU"
                yield (
                    variant := variant.then(
                        shader, "wrap-time", step, lines=(line,), caveat=caveat, cpu={name: term}
                    )
                )

    def _period(self, name: str, steady: Mapping[str, Fraction]) -> Fraction | None:
        shapes = {x: shape for x, shape in self.ranges.shapes.items() if x not in steady}
        shader = self.start.shader.sampled({x: self._points[x] for x in shapes})
        periods = periods_of(
            trace_kernel(lambda **inputs: shader(**inputs, **steady), self.highp, shapes), [name]
        )
        return common_period(periods) if periods else None

    def _raised(self, variant: Variant) -> Iterator[Variant]:
        """The fewest variables that do on a sample, then all of them."""
        with suppress(InputError):  # it has no text, or its loops need more
            shader = variant.shader
            if narrow := [v for v in variables_of(shader) if not v.is_highp]:
                uses = {
                    **self.uses,
                    "tolerance": {
                        a.name: a.floor for a in self.summary.attributes if a.purpose.size_is_guessed
                    }
                    | dict(self.uses.get("tolerance") or {}),
                }
                fewest = Tuner(
                    OverRanges(shader, self.highp, self._ranges_of(variant), None, uses), narrow
                ).searched(MARGIN)
                for chosen in dict.fromkeys(
                    [tuple(narrow[i] for i in sorted(fewest)) or tuple(narrow), tuple(narrow)]
                ):
                    step = f"make {told(shader, chosen)}"
                    yield variant.then(with_choice(shader, chosen, chosen), "highp", step)


def _score(summary: Summary) -> Score:
    """With no picture, a symptom's size is only how many samples have it. So the worst excess is added."""
    score, showing = Score.of(summary), [a.excess.worst for a in summary.attributes if a.shows and a.excess]
    return replace(
        score,
        excess=max([s.halvings for s in summary.symptoms if s.weight == "shows"], default=0)
        + math.log2(max([1, *showing])),
    )


def _worst_error(summary: Summary) -> float:
    if any(a.statuses["nonfinite"] for a in summary.attributes):
        return math.inf
    return max((a.error.worst for a in summary.attributes if a.error), default=0.0)
