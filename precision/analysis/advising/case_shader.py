"""Cures in a case's fragment shader, and in what it is given."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from precision.analysis.advising.cure import CONSTANT, Cure, Situation, variable
from precision.analysis.advising.shader_cures import (
    MARGIN,
    SHADER_KINDS,
    as_cure,
    clamping,
    floors_at,
    wrapping,
)
from precision.analysis.advising.shifts import AS_TYPED, common_period, period_in, periods_of
from precision.analysis.frame_shaders import TIME
from precision.analysis.rewriting.sampled import SampledGraph
from precision.analysis.rewriting.variant import Variant
from precision.analysis.sample import worst_pixels
from precision.analysis.tuning.estimate import Samples
from precision.analysis.tuning.subjects import OverCase
from precision.errors import InputError
from precision.graph.nodes import Graph
from precision.graph.tracing import component_name
from precision.measuring import Measurement
from precision.numbers.literal import fractions
from precision.scene.case import Case
from precision.scene.shaders import reshaded
from precision.scene.shading import Shading


def showing_shader(s: Situation) -> Shading | None:
    """The case's shader, if one of its results shows."""
    return s.case.shading if any(a.purpose.is_result and a.spots for a in s.summary.attributes) else None


def _changed(key: str, more: Any, case: Case) -> Case:
    """The case with more entries in a list or a table of its `[shader]`."""
    own = (case.shading.table if case.shading else {}).get(key, type(more)())
    return reshaded(case, **{key: {**own, **more} if isinstance(more, Mapping) else [*own, *more]})


class _CaseShader:
    """A `BlamedShader` that takes its varyings as they are drawn."""

    def __init__(self, s: Situation, shading: Shading) -> None:
        self.situation, self.shading = s, shading
        self.lines = [a.cause.culprit.line for a in s.summary.attributes if a.cause and a.cause.culprit]
        self.is_fragile, self.margins = (
            "fragile" in s.summary.shows,
            [MARGIN, 0] if shading.shader.text else [],
        )

    @cached_property
    def _pixels(self) -> OverCase:
        return OverCase(Measurement(self.situation.case, self.situation.config))

    @cached_property
    def _samples(self) -> Samples:
        s, pixels = self.situation, self._pixels
        worst = pixels.at(np.array(worst_pixels(s.summary, s.case.viewport), int).reshape(-1, 2))
        return worst.then(pixels.samples) if worst else pixels.samples

    def graph(self, variant: Variant) -> Graph:
        return replace(
            self.shading, shader=variant.shader, uniforms=variant.given(self.shading.uniforms)
        ).graph

    def sample(self, variant: Variant) -> SampledGraph:
        columns, graph = (
            dict(zip(self._pixels.inputs, self._samples.inputs, strict=True)),
            self.graph(variant),
        )
        slides = self.situation.summary.threshold_px * self._samples.slopes
        given = [columns[node.name] for node in graph.inputs]
        return SampledGraph(
            graph, given, lambda truths: np.fmax(floors_at(self._pixels.purposes, truths), slides)
        )

    def for_tuner(self, variant: Variant) -> OverCase:
        return self._pixels


def in_text(kind: str, s: Situation) -> Iterator[Cure]:
    """One of `SHADER_KINDS`."""
    if shading := s.case.shading if kind == "precise" else showing_shader(s):
        for variant in SHADER_KINDS[kind](Variant(shading.shader), _CaseShader(s, shading)):
            yield replace(as_cure(variant), change=partial(_with_variant, variant))


def _with_variant(variant: Variant, case: Case) -> Case:
    """A change that is in no text cannot be in the case's `[shader]` either."""
    assert case.shading
    if variant.highp:  # by name, so that it still holds on another text
        return _changed("highp", variant.highp, case)
    if case.shading.shader.text != variant.history[0].shader.text:
        raise InputError("the shader has been changed since this cure was found")
    old, uniforms = case.shading.uniforms, variant.given(case.shading.uniforms)
    if variant.shader.text is None:
        return replace(case, shading=replace(case.shading, shader=variant.shader, uniforms=uniforms))
    new = {name: x.tolist() for name, x in uniforms.items() if name not in old}
    return reshaded(
        case, text=variant.shader.text, highp=[], uniforms={**case.shading.table.get("uniforms", {}), **new}
    )


def clamp_pow(s: Situation) -> Iterator[Cure]:
    if not (shading := showing_shader(s)) or "nonfinite" not in s.summary.shows:
        return
    causes = [a.cause for a in s.summary.attributes if a.cause]
    blamed = {c.culprit.line: c for c in causes if c.culprit and c.culprit.operation == "pow"}
    every = {
        node.site.line for node in shading.graph.nodes if node.operation == "pow"
    } - shading.shader.clamped
    for lines in dict.fromkeys(
        tuple(sorted(each)) for each in (blamed, *({n} for n in every), every) if each
    ):
        cure = clamping(lines, shading.graph, blamed)
        yield replace(cure, change=partial(_changed, "clamp_pow", list(lines)))


def wrap_time(s: Situation) -> Iterator[Cure]:
    """Take a uniform modulo a period that all of the shader's results have in it.

    In `sin(time * speed)` each has a period while the other stands still, so only the time is wrapped.
    """
    if not (shading := showing_shader(s)):
        return
    scalars = {name: x.item() for name, x in shading.uniforms.items() if not x.ndim}
    by_likeness = sorted(scalars, key=lambda name: (bool(TIME.search(name)), abs(scalars[name])))
    for name, now in scalars.items():
        period = period_in(shading.traced(name), name) if 1 < abs(now) < math.inf else None
        if not (period and period <= abs(now)):
            continue
        rates = [x for x in scalars if x != name and periods_of(shading.traced(name, x), [name]) is None]
        if any(by_likeness.index(rate) > by_likeness.index(name) for rate in rates):
            continue
        follows, formula = _per_rate(shading, name, period, rates)
        cure = wrapping(name, period, _assumed(shading, [name, follows]), formula)
        yield replace(
            cure, change=partial(_changed, "uniforms", {name: float(Fraction(now) % period)}), target=name
        )


def _per_rate(shading: Shading, name: str, period: Fraction, rates: list[str]) -> tuple[str, str]:
    """The uniform that a period is inversely proportional to, if any, and the period as a formula of it."""

    def period_at(rate: str, value: float) -> Fraction:
        changed = replace(shading, uniforms={**shading.uniforms, rate: np.array(value)})
        return period_in(changed.traced(name), name) or Fraction(0)

    for rate in rates:
        unit = period_at(rate, 1.0)
        values = {abs(shading.uniforms[rate].item()): period, 3: period_at(rate, 3.0)}
        if all(math.isclose(value * its, unit, rel_tol=AS_TYPED) for value, its in values.items()):
            return rate, f"{float(unit)!r} / {rate}"
    return "", ""


def relative_varying(s: Situation) -> Iterator[Cure]:
    """Take a large offset out of a varying, and out of any uniform that it is measured against."""
    if not (shading := s.case.shading):
        return
    shows = {c.attribute for c, _ in s.showing()}
    smooth = [c for c in s.case.components if c.qualifier in ("smooth", "noperspective")]
    for attribute in dict.fromkeys(c.attribute for c in smooth if c.name in shading.reads):
        middle = {c.name: s.typical.get(c.name, 0) for c in s.case.components if c.attribute == attribute}
        if not (showing_shader(s) or attribute in shows) or not any(map(round, middle.values())):
            continue
        alike = [name for name, x in shading.uniforms.items() if x.size == len(middle)]
        groups = dict.fromkeys([(), *((name,) for name in alike), tuple(alike)])
        best = max((_Origin.of(shading, middle, group) for group in groups), key=lambda each: each.distance)
        if best.distance:
            yield _relative(shading, attribute, best)


class _Origin(NamedTuple):
    """A point that may be taken from a varying and some uniforms."""

    uniforms: tuple[str, ...]
    point: dict[str, Fraction]  # for each of the varying's components
    steps: dict[str, Fraction | None]  # by which it may move: 0 for any amount, and None for not at all

    @classmethod
    def of(cls, shading: Shading, middle: Mapping[str, float], uniforms: tuple[str, ...]) -> Self:
        """The one that is nearest to `middle`."""
        shapes = {name: shading.uniforms[name].shape for name in uniforms}
        parts = [
            [component_name(name, i, shape) for i in np.ndindex(shape)] for name, shape in shapes.items()
        ]
        graph, point, steps = shading.traced(*chain(*parts)), {}, {}
        for name, *beside in zip(middle, *parts, strict=True):
            if periods := periods_of(graph, [name, *beside]):  # whole steps, if those will do
                whole = common_period([*periods, Fraction(1)])
                step = Fraction(round(whole)) if whole else common_period(periods)
            else:
                step = None if periods is None else Fraction(0)
            unit = step or Fraction(1)
            point[name], steps[name] = unit * round(middle[name] / unit) * (step is not None), step
        return cls(uniforms, point, steps)

    @property
    def distance(self) -> Fraction:
        return sum(map(abs, self.point.values()), Fraction(0))


def _relative(shading: Shading, attribute: str, origin: _Origin) -> Cure:
    offsets, names = list(origin.point.values()), [attribute, *origin.uniforms]
    point = ", ".join(f"{float(x):.17g}" for x in offsets)
    point = f"vec{len(offsets)}({point})" if offsets[1:] else point
    limits = [
        f"{variable(name)} in steps of {float(step):.17g}" if step else f"{variable(name)} not at all"
        for name, step in origin.steps.items()
        if step != 0
    ]
    comment = "// CPU, in double; let that point follow the camera"
    comment += f", but {', '.join(limits)}" if limits else ""
    moved = {
        name: (fractions(x) - np.array(offsets, object).reshape(x.shape)).tolist()
        for name, x in shading.uniforms.items()
        if name in origin.uniforms
    }
    return Cure(
        f"pass {' and '.join(names)} relative to a point near the camera",
        CONSTANT,
        "\n".join([comment, *(f"{variable(name)} -= {point};" for name in names)]),
        edit={"add": {name: -x for name, x in origin.point.items()}},
        change=partial(_changed, "uniforms", moved),
        caveat=_assumed(shading, names) if any(origin.steps.values()) else "",
        target=attribute,
    )


def _assumed(shading: Shading, changed: Collection[str]) -> str:
    """What a period rests on, beside the shader's text."""
    others = {*shading.uniforms, *(shading.shader.fixed or ())} - {*changed}
    repeats = any("repeats" in node.words for node in shading.graph.nodes)
    conditions = ["the other uniforms stay as they are"] * bool(others) + ["the textures repeat"] * repeats
    return f"That period holds while {' and '.join(conditions)}." if conditions else ""
