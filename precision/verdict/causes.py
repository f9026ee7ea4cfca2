"""Gives each symptom its place in the source, and its cause. See docs/reference/diagnosis.md."""

from dataclasses import replace

from precision.graph.nodes import Node, behind
from precision.numbers.literal import nearest_float
from precision.verdict.check import Findings
from precision.verdict.coverage_causes import coverage_cause
from precision.verdict.culprits import Inquest, site_of
from precision.verdict.evidence import Effort, Inquiry
from precision.verdict.symptom import Cause, Spot, Symptom, stories
from precision.verdict.value_causes import cause_at, worst_fragment

STORIES = 6  # the most that a short answer tells
ON_EDGES = "pixel centres sit on texel edges, where any error decides. This one is from "


def explained(inquiry: Inquiry, findings: Findings) -> list[Symptom]:
    """The symptoms, with a cause for each that shows, or for those that lead a short answer's stories."""
    symptoms = [_placed(inquiry, symptom) for symptom in findings.symptoms]
    wanted = [s for s in symptoms if s.weight == "shows"]
    if inquiry.effort < Effort.FULL:
        wanted = [lead for lead, *_ in stories(wanted, [p.name for p in inquiry.purposes])[:STORIES]]
    causes = {id(s): _cause(inquiry, s, s.spot) for s in wanted if s.spot and not s.cause}
    return [replace(s, cause=causes.get(id(s), s.cause)) for s in symptoms]


def _node(inquiry: Inquiry, index: int | None) -> Node | None:
    """The last step of an output that a shader makes."""
    if index is None or not inquiry.purposes[index].is_result:
        return None
    shader = inquiry.alone.kernel if inquiry.alone else inquiry.truth and inquiry.truth.case.shading
    return shader.graph.outputs[shader.graph.names.index(inquiry.purposes[index].name)] if shader else None


def _placed(inquiry: Inquiry, symptom: Symptom) -> Symptom:
    if not (node := _node(inquiry, symptom.output)):
        return symptom
    site, inputs = site_of(node), None
    if inquiry.alone and symptom.spot:
        given, read = inquiry.alone.kernel.given_at(symptom.spot.x), set(behind([node]))
        inputs = {each.name: nearest_float(x.item()) for each, x in given.items() if each in read}
    return replace(symptom, file=site.file, line=site.line, inputs=inputs)


def _cause(inquiry: Inquiry, symptom: Symptom, spot: Spot) -> Cause | None:
    """Only our own pipeline and a lone shader can be run again."""
    index, has_truth = symptom.output, symptom.reason != "undefined"
    dice = inquiry.noise.dice.outputs if inquiry.noise else ()
    if inquiry.alone and (node := _node(inquiry, index)):
        return Inquest(node, inquiry.alone.kernel.given_at(spot.x), dice).cause(has_truth)
    if not inquiry.drawing:
        return None
    if index is None:
        return coverage_cause(inquiry.drawing, spot, symptom.reason)
    alone = inquiry.drawing.part([spot.triangle], [index])
    cause = cause_at(alone, len(alone.case.outputs) - 1, worst_fragment(alone, spot), has_truth, dice)
    return replace(cause, text=ON_EDGES + cause.text) if cause and symptom.reason == "texels" else cause
