"""Gives each symptom its place in the source, and its cause. See docs/reference/diagnosis.md."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from precision.graph.derived import fed
from precision.graph.following import Run
from precision.graph.nodes import Graph, Node
from precision.measuring import (
    CAUSES,
    Budget,
    Columns,
    Fragments,
    Judged,
    Kernel,
    Measurement,
    budget_at,
    budgeting,
    load_triangles,
    more_columns,
    textures,
)
from precision.numbers.literal import exact_array, exact_scalar, floats
from precision.numbers.scalar import EXACT
from precision.numbers.value import NumberType
from precision.scene.kinds import kind_of
from precision.scene.outputs import Result
from precision.scene.shading import HIGHP
from precision.verdict.blame import MOST, NO_ROUNDING, STAGES, plain_cause, stage_cause
from precision.verdict.check import Findings
from precision.verdict.coverage_causes import coverage_cause
from precision.verdict.culprits import Inquest, site_of
from precision.verdict.evidence import Inquiry
from precision.verdict.hashes import Noise
from precision.verdict.policy import FEW_STEPS
from precision.verdict.symptom import Cause, Coarse, Culprit, Spot, Symptom, figure, stories

VERTEX = Cause("vertex", False, "the vertices themselves hold a NaN or an infinity")
EXTRAPOLATION = Cause(
    "extrapolation", False, "it is evaluated at a pixel's centre that lies outside its triangle" + NO_ROUNDING
)
ON_EDGES = "pixel centres sit on texel edges, where any error decides. This one is from "


class Causes:
    """Looks in our own pipeline's drawing, or in the kernel of a shader that is judged alone.

    An answer that tells only the first few stories says how many, as `most`. Otherwise every symptom that
    shows gets its cause.
    """

    def __init__(self, inquiry: Inquiry, most: int | None) -> None:
        self.inquiry, self.most, kernel = inquiry, most, inquiry.kernel
        shading = inquiry.truth and inquiry.truth.case.shading
        graph = kernel.graph if kernel else shading.graph if shading else None
        self.names = [purpose.name for purpose in inquiry.purposes]
        self.outputs = dict(zip(graph.names, graph.outputs, strict=True)) if graph else {}
        self._graph = graph

    @cached_property
    def _dice(self) -> Sequence[Node]:
        noise = self._graph and Noise.of(self._graph)
        return noise.dice.outputs if noise else ()

    def given_to(self, symptoms: list[Symptom], findings: Findings) -> list[Symptom]:
        if not self.inquiry.explains:
            return symptoms
        symptoms = list(map(self._placed, symptoms))
        wanted = [s for s in symptoms if s.weight == "shows"]
        if self.most is not None:
            wanted = [lead for lead, *_ in stories(wanted, self.names)[: self.most]]
        causes = {id(s): self._cause(s, s.spot, findings) for s in wanted if s.spot and not s.cause}
        return [replace(s, cause=causes.get(id(s), s.cause)) for s in symptoms]

    def _placed(self, symptom: Symptom) -> Symptom:
        if (
            symptom.output is None
            or symptom.line
            or not (node := self.outputs.get(self.names[symptom.output]))
        ):
            return symptom
        site = site_of(node)
        return replace(symptom, file=site.file, line=site.line)

    def _cause(self, symptom: Symptom, spot: Spot, findings: Findings) -> Cause | None:
        index, drawing, has_truth = symptom.output, self.inquiry.drawing, symptom.reason != "undefined"
        if index is None:
            return coverage_cause(drawing, spot, symptom.reason) if drawing else None
        if self.inquiry.kernel:
            output = self.outputs[self.names[index]]
            return Inquest(output, given_at(self.inquiry.kernel, spot.x), self._dice).cause(has_truth)
        figures = findings.of_output[index]
        match symptom.reason:
            case "overshoot":
                return EXTRAPOLATION
            case "depth" if cause := figures["order"].fights[0].cause:
                return cause
            case "level":
                return stage_cause(figures["level"].budget or {})
        if not drawing:
            return None
        alone = drawing.part([spot.triangle], [index])
        cause = cause_at(
            alone, len(alone.case.outputs) - 1, _worst_fragment(alone, spot), has_truth, self._dice
        )
        return replace(cause, text=ON_EDGES + cause.text) if cause and symptom.reason == "texels" else cause


def given_at(kernel: Kernel, sample: int) -> dict[Node, np.ndarray]:
    numbers = [*kernel.constants, *(column[sample, ...] for column in kernel.samples)]
    return dict(zip(kernel.graph.inputs, numbers, strict=True))


def culprit_of(output: Node, run: Run) -> Culprit | None:
    """The largest culprit in an output's error, with the whole cause as its text."""
    cause = Inquest(output, run.given).cause()
    return replace(cause.culprit, text=cause.text) if cause and cause.culprit else None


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
        return Node("cast", HIGHP, (node,), words={"name": name})

    def of_shift(node: Node) -> Cause:
        i, stage, shift = (node.words[word] for word in ("component", "stage", "shift"))
        cause = _in_stage(alone.part([0], [i]), fragment, stage, float(shift), alone.output(i, fragment))
        if cause.coarse:
            return replace(cause, coarse=replace(cause.coarse, name=node.name))
        return replace(cause, text=f"{cause.text} (for {node.name})")

    pixel = (_constant(x[0]) for x in shader.shaded.pixel(*fragment[:3]))
    sources = [*pixel, *shader.each_input(varying, fragment)]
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
    texels = (
        component.texture_size if coarse.what.endswith("value") and kind_of(component) == "texture" else None
    )
    step = f"{coarse.step * texels:.3g} texel" if texels else figure(coarse.step)
    limit = (
        f"where {coarse.type}'s step is {step}" if coarse.step < np.inf else f"which overflows {coarse.type}"
    )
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
        if not abs(storage.of(component.values).floats() - values).max() < error / 2:
            return coarse("vertex value", values, storage)
        return coarse("position", floats(case.world_positions())[..., :3], config.storage)
    found = coarse("value", truth, config.varying_of(component) if stage == "output" else config.number)
    return found if found and error <= FEW_STEPS * found.step else None


def _worst_fragment(alone: Measurement, spot: Spot) -> Fragments:
    """Of a pixel whose samples are each shaded, the worst."""
    points = alone.scanner.centred(np.array([0]), *np.add([[spot.x], [spot.y]], 0.5))
    fragments = alone.scanner.fragments(points).as_shaded(alone.case)
    if len(fragments.x) == 1:
        return fragments
    errors = alone.output(len(alone.case.outputs) - 1, fragments).columns["error"]
    return fragments.take(np.argmax(abs(errors), keepdims=True))


def budget_of(measurement: Measurement, index: int, spot: Spot) -> dict[str, float]:
    """Each stage's signed part in one output's error at a pixel."""
    alone = measurement.part([spot.triangle], [index])
    return budget_at(budgeting(alone)(alone.tile(_worst_fragment(alone, spot))).outputs[-1].columns, 0)


def levels_at(measurement: Measurement, attribute: str, triangle: int, pixel: tuple[int, int]) -> Columns:
    """The columns of a texture coordinate's mip level at one pixel, with their budget."""
    alone = measurement.part([triangle], textures(measurement.case)[attribute])
    (tile,) = alone.map_tiles(more_columns(alone, budget=True, levels=True), [pixel])
    return tile.outputs[0].columns


def level_budget(measurement: Measurement, attribute: str, spot: Spot) -> dict[str, float]:
    columns = levels_at(measurement, attribute, spot.triangle, (spot.x, spot.y))
    return budget_at(columns, int(np.argmax(abs(columns["level_error"]))), "level_error_")
