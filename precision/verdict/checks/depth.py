"""Z-fighting: pixels on which the depth test lets the wrong surface win. See docs/reference/depth.md.

Its cause is found from the surfaces' true gap, beside the buffer's step and each stage's error in that gap.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from precision.measuring import CAUSES, Budget, Measurement, Pixels, tested_depth
from precision.numbers import names
from precision.numbers.literal import fractions
from precision.pipeline.depth import buffer_steps
from precision.truth import Truth
from precision.verdict.blame import STAGES, blame_stages, together
from precision.verdict.check import Evidence, Findings, Inquiry, OutputCheck
from precision.verdict.depth_order import DepthOrder, Depths, one_plane_gap
from precision.verdict.fights import Contests, Fight, Order
from precision.verdict.policy import CROWDED_DEPTH, FEW_STEPS
from precision.verdict.symptom import Cause, Spot, Symptom, count, figure

RENAMED = {"input": "transform", "clipping": "clipper"}  # the other causes keep the budget's names
WHY = {RENAMED.get(stage, stage): text for stage, text in STAGES.items()} | {
    "direction": "the test, which lets the farther surface win; it must turn round with reversed depth",
    "bias": "a bias that pushes it away from the eye; its sign is wrong",
    "clamp": "the clamp, which gives one depth to everything beyond the depth range",
    "tie": "the test, which turns down an equal depth",
    "buffer": "the depth buffer's step",
}


class DepthCheck(OutputCheck):
    def __init__(self, inquiry: Inquiry, index: int) -> None:
        super().__init__(inquiry, index)
        self.test = DepthOrder(self.truth, index)

    @staticmethod
    def applies(inquiry: Inquiry, index: int) -> bool:
        if not inquiry.truth:
            return False
        case = inquiry.truth.case
        if index == case.window_depth:
            return tested_depth(case) == index
        return inquiry.purposes[index].kind == "depth" and len(case) > 1

    def read(self, evidence: Evidence) -> Depths:
        return self.test.read(evidence.tile)

    def add(self, reading: Depths) -> None:
        self.test.add(reading)

    def conclude(self, findings: Findings) -> None:
        order = with_causes(self.test.order(), self.truth, self.index, self.inquiry.drawing)
        findings.of_output[self.index]["order"] = order
        for first in order.fights[:1]:
            pixels, spot = len(order.wrong_pixels), Spot(1.0, first.triangle, first.x, first.y)
            text = f"lets the wrong surface win on {count(pixels, 'pixel')}"
            findings.symptoms.append(Symptom("depth", text, pixels, spot, self.index, cause=first.cause))


def order_of(drawn: Measurement, index: int, pixels: Pixels | None) -> Order:
    """The depth test alone, without the rest of a verdict or any cause."""
    order = DepthOrder(drawn.truth, index)
    for tile in drawn.tiles(pixels):
        order.add(order.read(tile))
    return order.order()


def with_causes(order: Order, truth: Truth, index: int, drawn: Measurement | None) -> Order:
    """`order` with the figures and causes of its fights. Only our own pipeline has a budget."""
    if index != truth.case.window_depth:
        return order
    return replace(order, fights=[_with_cause(fight, order, truth, index, drawn) for fight in order.fights])


def _with_cause(fight: Fight, order: Order, truth: Truth, index: int, drawn: Measurement | None) -> Fight:
    far, away = truth.case.far_depth(), truth.visibility.away
    here = (fight.samples.x // 1 == fight.x) & (fight.samples.y // 1 == fight.y)
    triangle, other, x, y, _ = sample = fight.samples.take(np.flatnonzero(here)[:1])
    pair = np.concatenate([triangle, other[other >= 0]])
    depths = truth.field(index).exactly(pair, np.resize(x, len(pair)), np.resize(y, len(pair)))
    biased, depth = depths + truth.visibility.biases[pair].astype(object), float(depths[0])
    lead = away * ((biased[1] if fight.rival else int(away > 0)) - biased[0])
    distances = [_distance(truth, int(t), x[0], y[0]) for t in pair] if far is not None else []
    fight = replace(
        fight,
        coplanar=bool(fight.rival and abs(depths[1] - depths[0]) <= one_plane_gap(far, np.array(depth))),
        gap=float(lead),
        step=float(buffer_steps(order.format, np.array([depth]))[0]) if order.format else None,
        distance=float(distances[0]) if distances else None,
        apart=float(distances[1] - distances[0]) if distances[1:] else None,
        budget=_budget(drawn, index, sample) if drawn else None,
    )
    if order.test.startswith("less") != (away > 0):
        return _told(fight, ["direction"])
    if lead < 0 and fight.rival:
        return _told(fight, ["bias"])
    if all(biased < 0) or all(biased > 1):
        return _told(fight, ["clamp"])
    if fight.all_tied and (lead == 0 or (fight.coplanar and biased[0] - depths[0] == biased[1] - depths[1])):
        return _told(fight, ["tie"])
    number = drawn.config.number if drawn else names.number("float32")
    grain = max(fight.step or 0, float(number.spacing(Fraction(depth))))
    is_crowded = away > 0 and bool(distances) and depth > CROWDED_DEPTH * abs(1 - depth)
    return _told(fight, _rounding_causes(fight, float(lead), grain, is_crowded))


def _rounding_causes(fight: Fight, lead: float, grain: float, is_crowded: bool) -> list[str]:
    """`grain` is the step of the buffer or of the arithmetic, whichever is coarser."""
    budget = dict(fight.budget or {})
    if is_too_close := not fight.coplanar and lead < (fight.step or 0):
        budget.pop("buffer", None)
    stages = blame_stages(budget, size=lambda change: max(-change, 0)).guilty
    if is_too_close:  # then the stages are to blame only if they would lose it in a perfect buffer too
        stages = ["buffer", *(stages if -sum(budget.values()) >= lead else [])]
    is_crowded = is_crowded and not fight.coplanar and lead < FEW_STEPS * grain
    return ["coplanar"] * fight.coplanar + [RENAMED.get(s, s) for s in stages] + ["projection"] * is_crowded


def _told(fight: Fight, causes: list[str]) -> Fight:
    """The fight with its `causes`, and with those in one sentence as its `cause`."""
    named = [cause for cause in causes if cause not in ("coplanar", "projection")]
    lead, *others = [WHY[cause] for cause in named] or ["rounding"]
    if named[:1] == ["buffer"] and fight.step and fight.gap:
        lead += f", which is {figure(fight.step / fight.gap)} times the true lead"
    if "projection" in causes:
        lead += ", because the projection crowds distant depths together just under 1"
    text = together(lead, others, "rounding")
    if "coplanar" in causes:
        text = f"they lie in one plane, so the least rounding decides. Here that is {text}"
    stage = named[0] if named else "arithmetic"
    is_rounding = stage not in ("direction", "bias", "clamp", "tie", "snapping", "method")
    return replace(fight, causes=causes, cause=Cause(stage, is_rounding, text, others=tuple(named[1:])))


def _distance(truth: Truth, triangle: int, x: float, y: float) -> Fraction:
    """The clip w of a triangle's plane at a window point."""
    one = truth.case.take(triangle)
    corners = fractions(one.world_positions()[0])
    w = corners @ one.camera.matrix[3] if one.camera else corners[:, 3]
    (planes,) = truth.exactly(lambda solve: solve.shares, np.array([triangle]))
    shares = planes @ [Fraction(x), Fraction(y), 1]
    return Fraction(shares @ w / (shares @ fractions(one.point_weights()[0]) or 1))


def _budget(drawn: Measurement, index: int, sample: Contests) -> dict[str, float]:
    """What each stage adds to the front's lead at one sample. The cleared buffer has no error."""
    front, rival, x, y, _ = sample
    triangles, number = np.unique(np.concatenate([front, rival[rival >= 0]]), return_inverse=True)
    part = drawn.part(triangles, [index])
    fragments = part.fragments_at(x[0], y[0], number)
    judged = part.output(0, fragments)
    columns = Budget(part).split(0, fragments, judged).columns
    errors = {cause: columns[f"error_{cause}"] for cause in CAUSES}
    if part.depth_writer and (part.case.depth_buffer or part.case.has_bias):  # with the rounding of the bias
        asked = columns["value"] + drawn.truth.visibility.biases[triangles][number].astype(float)
        errors["buffer"] = part.depth_writer.stored(fragments, judged.value) - asked
    away = drawn.truth.visibility.away
    return {cause: away * float(e[1:].sum() - e[0]) + 0.0 for cause, e in errors.items()}
