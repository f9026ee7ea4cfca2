"""A shader's results judged by their kinds with no picture, and so no slide. See docs/shaders.md."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from precision.graph.nodes import Graph
from precision.graph.ranges import Ranges
from precision.languages.shader import Shader
from precision.measuring.banding import Banding, Distinct
from precision.measuring.kernel import bind
from precision.measuring.kinds import CONSTANT_SHARE, FLOORS, SAMPLER_STEP, Purpose, over_floor, purposes
from precision.measuring.summary import CLEAN, NOTHING, SHOWS
from precision.numbers.value import NumberType
from precision.scene.arrays import with_texture_size, with_uses
from precision.scene.case import Case
from precision.scene.shaders import result_components

POSITION_SHARE = 2.0**-14  # of gl_Position's range: about a tenth of a pixel, if that range fills the screen

Uses = Mapping[str, Any]  # "kinds", "tolerance" and "texture_size", each by name as in a case file


@dataclass(frozen=True)
class Judgement:
    """Of one component of a result."""

    purpose: Purpose  # with the error at which it shows as its floor
    shows: list[str]  # "nonfinite" and "error"
    excess: float  # how many times its floor the worst finite error is
    error: float  # the size of that one; of a direction, its turn
    banding: Banding | None


def purposes_alone(
    shader: Shader, graph: Graph, truths: Sequence[np.ndarray], uses: Uses, threshold_px: float
) -> list[Purpose]:
    """The purpose of each result of a traced shader. A texture counts as drawn at a texel to the pixel."""
    results = Case((1, 1), np.zeros((1, 3, 4)), np.ones((1, 3)), tuple(result_components(shader, graph)))
    results = with_texture_size(results, uses.get("texture_size"))
    results = with_uses(results, kinds=uses.get("kinds"), tolerance=uses.get("tolerance"))

    def floor(p: Purpose, truth: np.ndarray) -> float:
        if p.tolerance or p.kind in ("color", "direction"):
            return p.floor
        if p.kind in ("texture", "integer"):
            return p.floor * max(threshold_px / SAMPLER_STEP, 1) if p.kind == "texture" else 0.5
        low, high = np.percentile(truth, (1, 99)) if len(truth) else (0, 0)
        share = POSITION_SHARE if p.attribute == "gl_Position" else FLOORS["color"]
        return float(max(FLOORS["value"], (high - low) * share, max(-low, high) * CONSTANT_SHARE))

    pairs = zip(purposes(results), truths, strict=True)
    return [replace(p, floor=floor(p, truth[np.isfinite(truth)])) for p, truth in pairs]


def judged_alone(
    shader: Shader, number: NumberType, ranges: Ranges, table: pd.DataFrame, uses: Uses, threshold_px: float
) -> tuple[str, list[Judgement]]:
    """The verdict on a shader's table from `measure_ranges`, and each result's part in it."""
    rows = table[table.output == table.output[0]]
    graph = bind(
        shader, number, ranges.named([rows[f"input.{name}"].to_numpy() for name in ranges.names])
    ).graph
    values, truths, errors, faults = (
        column.to_numpy().reshape(len(graph.names), -1)
        for column in (table.value, table.truth, table.error, table.status == "nonfinite")
    )
    judged_as, found = purposes_alone(shader, graph, list(truths), uses, threshold_px), []
    for i, over in enumerate(over_floor(judged_as, list(errors), list(truths))):
        over, distinct = np.where(np.isfinite(over), over, 0), Distinct()
        excess, floor = float(over.max()), float(judged_as[i].floor_at(truths[i][over.argmax()]))
        distinct.add(values[i], truths[i], graph.outputs[i].type)
        shows = ["nonfinite"] * bool(faults[i].any()) + ["error"] * (excess >= 1)
        banding = distinct.banding() if excess >= 1 else None
        found.append(Judgement(judged_as[i], shows, excess, excess * floor, banding))
    clean = CLEAN if (table.status == "ok").any() else NOTHING
    return SHOWS if any(each.shows for each in found) else clean, found
