"""Gives each symptom its place in the source, and its cause. See docs/reference/diagnosis.md.

For a value of a case, that is the stage to blame at its worst pixel, and what makes that stage's error large.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from precision.graph.derived import fed
from precision.graph.nodes import Graph, Node, behind
from precision.measuring import (
    CAUSES,
    Budget,
    Columns,
    Fragments,
    Judged,
    Measurement,
    budget_at,
    load_triangles,
    more_columns,
    textures,
)
from precision.numbers.literal import exact_array, exact_scalar, floats, nearest_float
from precision.numbers.scalar import EXACT
from precision.numbers.value import NumberType
from precision.scene.kinds import kind_of
from precision.scene.outputs import Result
from precision.verdict.blame import NO_ROUNDING, STAGES, plain_cause, stage_cause
from precision.verdict.check import Effort, Findings, Inquiry
from precision.verdict.coverage_causes import coverage_cause
from precision.verdict.culprits import Inquest, site_of
from precision.verdict.policy import FEW_STEPS, MOST
from precision.verdict.symptom import Cause, Coarse, Spot, Symptom, figure, stories

STORIES = 6  # the most that a short answer tells
ON_EDGES = "pixel centres sit on texel edges, where any error decides. This one is from "
VERTEX = Cause("vertex", False, "the vertices themselves hold a NaN or an infinity")
EXTRAPOLATION = Cause(
    "extrapolation", False, "it is evaluated at a pixel's centre that lies outside its triangle" + NO_ROUNDING
)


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
    if index is None or not (inquiry.purposes[index].is_result and (graph := inquiry.graph)):
        return None
    return graph.outputs[graph.names.index(inquiry.purposes[index].name)]


def _placed(inquiry: Inquiry, symptom: Symptom) -> Symptom:
    if symptom.line or not (node := _node(inquiry, symptom.output)):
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
    cause = cause_at(alone, len(alone.case.outputs) - 1, _worst_fragment(alone, spot), has_truth, dice)
    return replace(cause, text=ON_EDGES + cause.text) if cause and symptom.reason == "texels" else cause


def cause_at(
    alone: Measurement, index: int, fragment: Fragments, has_truth: bool = True, dice: Sequence[Node] = ()
) -> Cause | None:
    """Why one output of a lone triangle is wrong at a lone fragment that it drew."""
    if isinstance(alone.case.outputs[index], Result):
        return _in_shader(alone, index, fragment, has_truth, dice)
    judged = alone.output(index, fragment)
    if np.isnan(judged.columns["truth"][0]):  # with finite vertices, only a point on the horizon has none
        return EXTRAPOLATION if alone.truth.field(index).defined[0] else VERTEX
    budget = budget_at(Budget(alone).split(index, fragment, judged).columns, 0)
    return stage_cause(
        budget, lambda stage: _in_stage(alone.part([0], [index]), fragment, stage, budget[stage], judged)
    )


def _in_shader(
    alone: Measurement, index: int, fragment: Fragments, has_truth: bool, dice: Sequence[Node]
) -> Cause | None:
    """The stages before the shader are suspects beside its own roundings, as shifts of its varyings."""
    shader, budget = alone.shader, Budget(alone, every_digit=True)
    fragment = fragment.placed(alone.case, index)

    def varying(i: int, at: Fragments) -> Node:
        name = alone.case.components[i].name
        truth, *levels = (exact_scalar(each.hi[0]) for each in budget.levels(i, at, alone.delivered(i, at)))
        node, last = _constant(truth, name=name), truth
        for n, (stage, level) in enumerate(zip(CAUSES, levels, strict=True)):
            # A level with no value is passed over if a later one has one, as in the budget.
            is_passed_over = isinstance(level, float) and any(isinstance(x, Fraction) for x in levels[n:])
            if level != last and isinstance(last, Fraction) and not is_passed_over:
                words = {"stage": stage, "name": name, "shift": level - last, "component": i}
                node, last = Node("cast", EXACT, (node,), words=words), level
        return Node("cast", shader.traced.type_of(name), (node,), words={"name": name})

    def of_shift(node: Node) -> Cause:
        i, stage, shift = (node.words[word] for word in ("component", "stage", "shift"))
        cause = _in_stage(alone.part([0], [i]), fragment, stage, float(shift), alone.output(i, fragment))
        if cause.coarse:
            return replace(cause, coarse=replace(cause.coarse, name=node.name))
        return replace(cause, text=f"{cause.text} (for {node.name})")

    sources = shader.each_input(varying, fragment, lambda x, name: _constant(x[0], name=name))
    output = shader.graph.outputs[shader.graph.names.index(alone.case.outputs[index].name)]
    output, *dice = fed(Graph.of(shader.graph.inputs, [output, *dice]), sources).outputs
    cause = Inquest(output, {}, dice, of_shift).cause(has_truth)
    return VERTEX if cause and cause.culprit and cause.culprit.type == EXACT.name else cause


def _constant(x: Any, **words: str) -> Node:
    return Node("constant", EXACT, constant=exact_array(x), words=words)


def _in_stage(alone: Measurement, fragment: Fragments, stage: str, error: float, judged: Judged) -> Cause:
    """What makes one stage's error in a lone varying, such as "uv is near 3,000, where the step is …"."""
    if stage in ("snapping", "method"):
        return plain_cause(stage)
    if stage == "clipping" and _clipped_exactly(alone, fragment) >= abs(error) * MOST:
        return Cause(stage, False, "the way that the clipper mixes it" + NO_ROUNDING)
    if not (coarse := _coarse(alone, stage, abs(error), abs(judged.columns["truth"][0]))):
        return plain_cause(stage)
    (component,), size = alone.case.components, figure(float(f"{coarse.size:.3g}"))
    subject = {
        "value": f"{component.name} is near {size}",
        "vertex value": f"{component.name} reaches {size} at a vertex",
    }.get(coarse.what, f"a {coarse.what} reaches {size}")
    texels = coarse.what.endswith("value") and kind_of(component) == "texture" and component.texture_size
    step = f"{coarse.step * texels:.3g} texel" if texels else figure(coarse.step)
    limit = f"where {coarse.type}'s step is {step}"
    if coarse.step == np.inf:
        limit = f"which overflows {coarse.type}"
    return Cause(stage, True, f"{STAGES[stage]}: {subject}, {limit}", coarse)


def _clipped_exactly(alone: Measurement, fragment: Fragments) -> float:
    """The size of the error that the clipper makes when it does not round; NaN if it draws nothing there."""
    settings = replace(alone.config.settings, method="barycentric", subpixel_bits=None)
    exact = Measurement(alone.case, replace(alone.config, number=EXACT, settings=settings), alone.truth)
    there = exact.fragments_at(*fragment.placed(alone.case, 0)[1:3], 0)
    return float(abs(Budget(exact).split(0, there, exact.output(0, there)).columns["error_clipping"][0]))


def _coarse(alone: Measurement, stage: str, error: float, truth: float) -> Coarse | None:
    """The number whose step is behind one stage's error."""
    case, config, (component,) = alone.case, alone.config, alone.case.components

    def coarse(what: str, numbers: np.ndarray | float, type: NumberType) -> Coarse | None:
        size = float(np.max(np.abs(numbers)))
        if not 0 < size < np.inf or not (step := float(type.spacing(Fraction(size)))):
            return None
        return Coarse(what, size, type.name, step if type.of(size).finite() else np.inf)

    if stage == "clipping":
        return coarse("clip position", load_triangles(case, config).position.floats(), config.number)
    if stage == "input":
        values, storage = floats(component.values), config.storage_of(component)
        if not abs(storage.of(component.values).floats() - values).max() < MOST * error:
            return coarse("vertex value", values, storage)
        return coarse("position", floats(case.world_positions())[..., :3], config.storage)
    found = coarse("value", truth, config.varying_of(component) if stage == "output" else config.number)
    return found if found and error <= FEW_STEPS * found.step else None


def _worst_fragment(alone: Measurement, spot: Spot) -> Fragments:
    """Of a pixel whose samples are each shaded, the worst."""
    fragments = alone.shaded_pixel(spot.x, spot.y)
    if len(fragments.x) == 1:
        return fragments
    errors = alone.output(len(alone.case.outputs) - 1, fragments).columns["error"]
    return fragments.take(np.argmax(abs(errors), keepdims=True))


def levels_at(measurement: Measurement, attribute: str, triangle: int, pixel: tuple[int, int]) -> Columns:
    """The columns of a texture coordinate's mip level at one pixel, with their budget."""
    alone = measurement.part([triangle], textures(measurement.case)[attribute])
    (tile,) = alone.map_tiles(more_columns(alone, budget=True, levels=True), [pixel])
    return tile.outputs[0].columns


def level_budget(measurement: Measurement, attribute: str, spot: Spot) -> dict[str, float]:
    columns = levels_at(measurement, attribute, spot.triangle, (spot.x, spot.y))
    return budget_at(columns, int(np.argmax(abs(columns["level_error"]))), "level_error_")
