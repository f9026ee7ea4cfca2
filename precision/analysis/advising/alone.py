"""Cures for a shader alone. See docs/reference/rewrites.md."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from precision.analysis.advising.over_ranges import ShaderOverRanges
from precision.analysis.advising.remedy import CURES, HELPS, NO_HELP, gains
from precision.analysis.advising.shader_cures import TIME
from precision.analysis.advising.shifts import common_period, periods_of
from precision.analysis.advising.source_advice import (
    SourceAdvice,
    SourceRemedy,
    cost_of,
    needs,
    ranked,
    tried_by,
)
from precision.analysis.rewriting.protecting import protected
from precision.analysis.rewriting.rewrite import Rewriter
from precision.analysis.rewriting.terms import Term, leaf, number
from precision.analysis.rewriting.variant import Variant
from precision.analysis.rewriting.widening import widened
from precision.analysis.score import Score
from precision.analysis.tuning.subjects import OverRanges
from precision.analysis.tuning.tuner import Tuner
from precision.errors import InputError
from precision.graph.tracing import trace_kernel
from precision.languages.variables import told, variables_of, with_choice
from precision.verdict import CLEAN, Summary

KINDS = ("precise", "wrap-time", "rewrite", "widen", "highp")
MARGINS = (0.8, 0.5)  # of what shows, that `highp` aims for in turn


class ShaderCureSearch:
    """A time is wrapped first, and then statements are rewritten. More bits are tried with and without."""

    def __init__(self, subject: ShaderOverRanges, kinds: Collection[str] | None) -> None:
        self.subject, self.kinds, self.before = subject, kinds or KINDS, _score(subject.summary)
        self.remedies: dict[Variant, SourceRemedy] = {}

    def advice(self) -> SourceAdvice:
        subject = self.subject
        advice = SourceAdvice(subject.start.shader.name, subject.summary, self.before, [])
        if not self.before.shows:
            return advice
        tried, order = self._search(), ranked(self.remedies)
        remedies = [self.remedies[each] for each in order]
        if order and self._cures(order[0]):
            remedies[0] = replace(remedies[0], proven=subject.proven(order[0]))
            return replace(advice, remedies=remedies, tried=tried)
        best = order[0] if order and remedies[0].useful else subject.start
        types = dict.fromkeys(best.shader.shapes, subject.highp) | best.shader.input_types
        return replace(advice, remedies=remedies, tried=tried, needs=needs(subject.sample(best), types))

    def _search(self) -> str:
        """Fills in `remedies`, and says which formulas were tried."""
        subject, start = self.subject, self.subject.start
        if "fragile" in subject.summary.shows:
            self._until_cured("precise", protected(start, lambda variant: subject.sample(variant).graph))
        if (last := self._until_cured("wrap-time", wrapped(subject))) and self.remedies[last].useful:
            start = last
        if self._cures(start):
            return ""
        rewriter = Rewriter(start, subject.sample)
        rewritten = self._until_cured("rewrite", rewriter)
        lines = [s.cause.culprit.line for s in subject.summary.symptoms if s.cause and s.cause.culprit]
        for variant in [start, rewritten] if rewritten and not self._cures(rewritten) else [start]:
            self._until_cured("widen", widened(variant, lines))
            self._until_cured("highp", raised(subject, variant))
        return tried_by(rewriter)

    def _cures(self, variant: Variant) -> bool:
        return variant in self.remedies and self.remedies[variant].verdict == CURES

    def _until_cured(self, kind: str, strengths: Iterable[Variant]) -> Variant | None:
        """The last that was tried."""
        variant = None
        for variant in strengths if kind in self.kinds else ():
            self.remedies[variant] = self._judged(variant)
            if self._cures(variant):
                break
        return variant

    def _judged(self, variant: Variant) -> SourceRemedy:
        subject, changes = self.subject, variant.history[1:]
        left = _score(summary := subject.judged(variant))
        is_halved = {*left.shows} <= {*self.before.shows} and _excess(summary) < _excess(subject.summary) / 2
        helps = left.shows and (gains(left, self.before) or (is_halved and not left.nonfinite))
        cost, price = cost_of(subject.sample(subject.start).graph, subject.sample(variant).graph)
        return SourceRemedy(
            kinds=list(dict.fromkeys(each.kind for each in changes)),
            actions=[each.step for each in changes],
            code=[variant.code] * bool(variant.code),
            diff=variant.diff,
            verdict=CURES if summary.verdict == CLEAN else HELPS if helps else NO_HELP,
            cost=cost,
            price=price,
            caveats=variant.caveats,
            left=left,
            error=_worst_error(summary),
            samples=summary.attributes[0].pixels,
            kernel=variant.shader,
            text=subject.text_of(variant),
            given=variant.given,
            uniforms=list(variant.uniforms),
        )


def wrapped(subject: ShaderOverRanges) -> Iterator[Variant]:
    """One more uniform at a time, modulo a period that all results have in it; the likeliest time first."""
    variant, shader = subject.start, subject.start.shader
    ends = dict(zip(subject.ranges.names, subject.ranges.ends, strict=True))
    ports = (shader.inputs[name] for name in ends if name in shader.inputs)
    uniforms = [port.name for port in ports if (port.storage, port.kind) == ("uniform", "float")]
    for name in sorted(uniforms, key=lambda name: not TIME.search(name)):
        steady = {x: ends[x][0] for x in uniforms if x != name and ends[x][0] == ends[x][1]}
        reach, is_a_rate = max(map(abs, ends[name])), variant.uniforms.keys() & steady.keys()
        if reach > 1 and not is_a_rate and (period := _period(subject, name, steady)) and 2 * period <= reach:
            variant = variant.then(
                shader,
                "wrap-time",
                f"wrap {name} at {float(period):.9g} on the CPU",
                lines=(
                    f"{name} = fmod({name}, {float(period)});  // CPU, in double: the shader repeats then",
                ),
                caveat="That period holds while the other uniforms stay as they are." * bool(steady),
                cpu={name: Term("mod", leaf(name, uniform=(name, ())), number(float(period)))},
            )
            yield variant


def _period(subject: ShaderOverRanges, name: str, steady: Mapping[str, Any]) -> Fraction | None:
    shapes = {x: shape for x, shape in subject.ranges.shapes.items() if x not in steady}
    shader = subject.start.shader.sampled({x: subject.points[x] for x in shapes})
    graph = trace_kernel(lambda **inputs: shader(**inputs, **steady), subject.highp, shapes)
    return common_period(periods) if (periods := periods_of(graph, [name])) else None


def raised(subject: ShaderOverRanges, variant: Variant) -> Iterator[Variant]:
    """The fewest variables that do on a sample; the fewest that do with room to spare; and all of them."""
    shader, tried = variant.shader, set[frozenset[int]]()
    guessed = {a.name: a.floor for a in subject.summary.attributes if a.purpose.size_is_guessed}
    uses = {**subject.uses, "tolerance": guessed | dict(subject.uses.get("tolerance") or {})}
    with suppress(InputError):  # a loop never ends, or the file takes no qualifiers
        if shader.hook or not (narrow := [v for v in variables_of(shader) if not v.is_highp]):
            return
        tuner = Tuner(OverRanges(shader, subject.highp, subject.ranges_of(variant), None, uses), narrow)
        for margin in (*MARGINS, 0):
            choice = (margin and tuner.searched(margin)) or frozenset(range(len(narrow)))
            if choice not in tried:
                tried.add(choice)
                chosen = [narrow[i] for i in sorted(choice)]
                yield variant.then(
                    with_choice(shader, chosen, chosen), "highp", f"make {told(shader, chosen)}"
                )


def _score(summary: Summary) -> Score:
    """With no picture, a symptom's size is only how many samples have it. So the worst excess is added."""
    size = max((s.halvings for s in summary.symptoms if s.weight == "shows"), default=0)
    return replace(Score.of(summary), excess=size + math.log2(_excess(summary)))


def _excess(summary: Summary) -> float:
    """How many times what shows the worst error is, and at least 1."""
    return max([1, *(a.excess.worst for a in summary.attributes if a.shows and a.excess)])


def _worst_error(summary: Summary) -> float:
    if any(a.statuses["nonfinite"] for a in summary.attributes):
        return math.inf
    return max((a.error.worst for a in summary.attributes if a.error), default=0.0)
