"""A fragile shader: one whose error shows once a driver has simplified it. See docs/reference/drivers.md."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePath

import numpy as np

from precision.graph.drivers import INEXACT, Rewrite, simplified
from precision.graph.nodes import Graph, behind
from precision.languages.shader import Shader
from precision.measuring import Measurement, ShaderAt
from precision.scene.case import Case
from precision.truth import Truth, scatter
from precision.verdict.checks.banding import Banding
from precision.verdict.culprits import NOUNS
from precision.verdict.policy import FRAGILE_GROWTH, FRAGILE_SCREEN, HALF_AN_INTEGER
from precision.verdict.summary import SHOWS, AttributeSummary, Summary
from precision.verdict.symptom import Cause, Culprit, Symptom

PIXELS = 2048  # or samples, at which the two graphs are first compared
TRIED = 16  # of the instructions that were rewritten, each kept in turn to find the one to blame
GUARDS = {
    "": "`precise` forbids that (GLSL 4.00, ES 3.20), and within main so does an `invariant` output",
    "hlsl": "`precise` forbids that",
    "wgsl": "WGSL has no `precise`: multiply the inner sum by a uniform that is 1",
}

simplified_once = lru_cache(32)(simplified)


def with_fragility(
    summary: Summary,
    shader: Shader,
    graph: Graph,
    points: Callable[[], ShaderAt | None],
    judged: Callable[[Shader], Summary],
) -> Summary:
    """`summary`, and what shows when the shader is `judged` as a driver has it.

    That is done only if a rule matches its `graph`, and changes a result at the `points`.
    """
    if shader.simplified or not simplified_once(graph, shader.open_to_drivers)[1] or not (at := points()):
        return summary
    at = at.take(np.arange(0, len(at.fragments.x), -(-len(at.fragments.x) // PIXELS)))
    written, results = at.drawn(), {a.name: a for a in summary.attributes}
    rewritten, rewrites = simplified_once(at.graph, shader.open_to_drivers)

    def changes(graph: Graph) -> np.ndarray:
        return np.array(list(map(_largest_change, written, at.drawn(graph))))

    floors = [min(results[name].floor, HALF_AN_INTEGER) for name in graph.names]
    if not ((changed := changes(rewritten)) >= FRAGILE_SCREEN * np.array(floors)).any():
        return summary
    again, found = judged(replace(shader, simplified=True)), dict[int, Symptom]()
    for s in (s for s in again.symptoms if s.weight == "shows" and again.name_of(s) in graph.names):
        assert s.output is not None
        before, after = summary.attributes[s.output], again.attributes[s.output]
        if s.output not in found and _is_far_worse(before, after, s):
            index = graph.names.index(after.name)
            needed = set(behind([at.graph.outputs[index]]))

            def is_cured_without(instruction: int, index: int = index) -> bool:
                graph, _ = simplified(at.graph, shader.open_to_drivers - {instruction})
                return bool(changes(graph)[index] <= changed[index] / 2)

            if own := [each for each in rewrites if each.node in needed]:
                cause = cause_among(own, is_cured_without, shader)
                found[s.output] = fragile(s, s.text + _bands(after.banding), cause)
    return _with_symptoms(summary, found) if found else summary


def _largest_change(before: np.ndarray, after: np.ndarray) -> float:
    with np.errstate(invalid="ignore"):
        change = np.where(np.isfinite(after), abs(after - before), np.inf)
    return float(np.max(change, where=np.isfinite(before), initial=0))


def _is_far_worse(before: AttributeSummary, after: AttributeSummary, symptom: Symptom) -> bool:
    if symptom.reason == "nonfinite":
        return "nonfinite" not in before.shows
    return bool(before.error and after.error and after.error.worst > FRAGILE_GROWTH * before.error.worst)


def cause_among(
    rewrites: Sequence[Rewrite], is_cured_without: Callable[[int], bool], shader: Shader
) -> Cause:
    """The first rewrite without which most of the change is gone; or else the first, as one of several."""
    firsts = {each.node.words["instruction"]: each for each in reversed(rewrites)}
    tried = sorted(firsts, key=lambda instruction: firsts[instruction].node.order)
    guilty = next(filter(is_cured_without, tried[:TRIED]), None)
    node, rule = firsts[guilty or tried[0]]
    site = node.site
    what = f"{NOUNS[node.operation]} for {node.name} ({PurePath(site.file).name}:{site.line})"
    others = "" if guilty or not tried[1:] else f", and simplifies {len(tried) - 1} more"
    literals = ", where J and K are literals" if "J" in rule else ", where K is a literal" * ("K" in rule)
    text = f"in {what}, Mesa turns {rule} into {INEXACT[rule]}{literals}{others}"
    culprit = Culprit(node.name, site.file, site.line, node.operation, node.type.name, 0.0, what)
    return Cause("shader", True, f"{text}. {GUARDS[shader.module.language]}", culprit=culprit)


def _bands(bands: Banding | None) -> str:
    return f", with {bands.distinct:,} distinct values of {bands.possible:,} left" if bands else ""


def fragile(s: Symptom, text: str, cause: Cause) -> Symptom:
    """A symptom of the simplified shader, as one of that which was written."""
    assert cause.culprit
    text = f"is fragile: once a driver simplifies the shader, it {text}"
    return replace(
        s, reason="fragile", text=text, cause=cause, file=cause.culprit.file, line=cause.culprit.line
    )


def _with_symptoms(summary: Summary, found: dict[int, Symptom]) -> Summary:
    """The figures stay those of the shader as it is written."""
    attributes = [
        replace(a, shows=[*a.shows, "fragile"], cause=a.cause or found[i].cause) if i in found else a
        for i, a in enumerate(summary.attributes)
    ]
    ranking = sorted(summary.ranking, key=lambda index: not attributes[index].shows)
    symptoms = sorted([*summary.symptoms, *found.values()], key=lambda s: s.weight != "shows")
    shows = [*summary.shows, "fragile"]
    return replace(
        summary, verdict=SHOWS, shows=shows, symptoms=symptoms, attributes=attributes, ranking=ranking
    )


def some_pixels(drawing: Measurement) -> ShaderAt | None:
    """A case's shader, at some of the pixels where its results are seen."""
    case, pixels = drawing.case, scatter(drawing.truth, PIXELS, np.random.default_rng(0))
    if not (points := next(drawing.scanner.pixels(pixels[:, 1], pixels[:, 2], 2**30), None)):
        return None
    fragments = drawing.scanner.fragments(points).seen(drawing.truth).as_shaded(case)
    is_seen = fragments.visible & (fragments.hits > 0) & case.results[0].on(fragments.triangle)
    seen = fragments.take(np.flatnonzero(is_seen)).placed(case, len(case.components))
    return drawing.shader_at(seen) if is_seen.any() else None


def with_shader(drawing: Measurement, shader: Shader) -> Measurement:
    """The same drawing, whose shader has other roundings."""

    def reshaded(case: Case) -> Case:
        assert case.shading
        return replace(case, shading=replace(case.shading, shader=shader))

    return Measurement(reshaded(drawing.case), drawing.config, Truth(reshaded(drawing.truth.case)))
