"""A fragile shader: one whose error shows once a driver has simplified it. See docs/reference/drivers.md."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from precision.graph.drivers import INEXACT, Rewrite, simplified
from precision.graph.nodes import Graph, behind
from precision.languages.shader import Shader
from precision.measuring import ShaderAt
from precision.truth import scatter
from precision.verdict.check import Check, Findings, Inquiry
from precision.verdict.culprits import NOUNS
from precision.verdict.policy import FRAGILE_GROWTH, FRAGILE_SCREEN, HALF_AN_INTEGER, MOST
from precision.verdict.results import where_seen
from precision.verdict.summary import AttributeSummary, Summary
from precision.verdict.symptom import Cause, Culprit, Symptom, place_of

PIXELS = 2048  # or samples, at which the two graphs are first compared
TRIED = 16  # of the instructions that were rewritten, each kept in turn to find the one to blame
GUARDS = {
    "": "`precise` forbids that (GLSL 4.00, ES 3.20), and within main so does an `invariant` output",
    "hlsl": "`precise` forbids that",
    "wgsl": "WGSL has no `precise`: multiply the inner sum by a uniform that is 1",
}

simplified_once = lru_cache(32)(simplified)


class FragileCheck(Check):
    """What shows when the shader is judged `again`, as a driver has it. Whoever can do that adds this check.

    It is done only if a rule matches the shader, and changes a result. The figures stay those as written.
    """

    def __init__(self, inquiry: Inquiry, shader: Shader, again: Callable[[Shader], Summary]) -> None:
        super().__init__(inquiry)
        self.shader, self.again = shader, again

    def conclude(self, findings: Findings) -> None:
        shader, graph = self.shader, self.inquiry.graph
        if shader.simplified or not (graph and simplified_once(graph, shader.open_to_drivers)[1]):
            return
        if not (at := self._points()):
            return
        written, floors = at.drawn(), {p.name: min(p.floor, HALF_AN_INTEGER) for p in self.inquiry.purposes}
        rewritten, rewrites = simplified_once(at.graph, shader.open_to_drivers)

        def changes(graph: Graph) -> np.ndarray:
            return np.array(list(map(_largest_change, written, at.drawn(graph))))

        def is_cured_without(result: int, instruction: int) -> bool:
            graph, _ = simplified(at.graph, shader.open_to_drivers - {instruction})
            return bool(changes(graph)[result] <= MOST * changed[result])

        if not ((changed := changes(rewritten)) >= [FRAGILE_SCREEN * floors[x] for x in graph.names]).any():
            return
        again, found = self.again(replace(shader, simplified=True)), dict[int, Symptom]()
        for s in (s for s in again.showing if again.name_of(s) in graph.names):
            assert s.output is not None
            after = again.attributes[s.output]
            needed = set(behind([at.graph.outputs[result := graph.names.index(after.name)]]))
            own = [each for each in rewrites if each.node in needed]
            if own and s.output not in found and _is_far_worse(findings, s.output, s.reason, after):
                left = (
                    f", with {b.distinct:,} distinct values of {b.possible:,} left"
                    if (b := after.banding)
                    else ""
                )
                cause = cause_among(own, partial(is_cured_without, result), shader)
                found[s.output] = fragile(s, s.text + left, cause)
        findings.symptoms += found.values()

    def _points(self) -> ShaderAt | None:
        """The shader at some of its samples, or of the pixels where its results are seen."""
        at, drawing = self.inquiry.alone and self.inquiry.alone.everywhere(), self.inquiry.drawing
        if drawing and (
            seen := where_seen(drawing, scatter(drawing.truth, PIXELS, np.random.default_rng(0))[:, 1:])
        ):
            at = drawing.shader_at(seen)
        return at.take(np.arange(0, count := len(at.fragments.x), -(-count // PIXELS))) if at else None


def _is_far_worse(before: Findings, output: int, reason: str, after: AttributeSummary) -> bool:
    if reason == "nonfinite":
        return all(each.reason != reason for each in before.showing(output))
    error = before.of_output[output].get("error")
    return bool(error and after.error and after.error.worst > FRAGILE_GROWTH * error.worst)


def _largest_change(before: np.ndarray, after: np.ndarray) -> float:
    with np.errstate(invalid="ignore"):
        change = np.where(np.isfinite(after), abs(after - before), np.inf)
    return float(np.max(change, where=np.isfinite(before), initial=0))


def cause_among(
    rewrites: Sequence[Rewrite], is_cured_without: Callable[[int], bool], shader: Shader
) -> Cause:
    """The first rewrite without which most of the change is gone; or else the first, as one of several."""
    firsts = {each.node.words["instruction"]: each for each in reversed(rewrites)}
    tried = sorted(firsts, key=lambda instruction: firsts[instruction].node.order)
    guilty = next(filter(is_cured_without, tried[:TRIED]), None)
    node, rule = firsts[guilty or tried[0]]
    site, what = node.site, f"{NOUNS[node.operation]} for {node.name} ({place_of(node.site)})"
    others = "" if guilty or not tried[1:] else f", and simplifies {len(tried) - 1} more"
    literals = ", where J and K are literals" if "J" in rule else ", where K is a literal" * ("K" in rule)
    text = f"in {what}, Mesa turns {rule} into {INEXACT[rule]}{literals}{others}"
    culprit = Culprit(node.name, site.file, site.line, node.operation, node.type.name, 0.0, what)
    return Cause("shader", True, f"{text}. {GUARDS[shader.module.language]}", culprit=culprit)


def fragile(s: Symptom, text: str, cause: Cause) -> Symptom:
    """A symptom of the simplified shader, as one of that which was written."""
    assert cause.culprit
    text = f"is fragile: once a driver simplifies the shader, it {text}"
    return replace(
        s, reason="fragile", text=text, cause=cause, file=cause.culprit.file, line=cause.culprit.line
    )
