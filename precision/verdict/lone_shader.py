"""A shader's results judged by their kinds with no picture, and so no slide.

See docs/reference/shaders.md.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from precision.graph.nodes import Graph
from precision.graph.ranges import Ranges, typical_count
from precision.languages.shader import Shader
from precision.measuring import Fragments, Tile, bind
from precision.numbers.value import NumberType
from precision.scene.case import Case
from precision.scene.shaders import results_of
from precision.scene.uses import with_uses
from precision.verdict.checks.banding import Banding
from precision.verdict.evidence import Inquiry
from precision.verdict.judge import summarize
from precision.verdict.lone_results import as_seen, given_noise, judged_columns
from precision.verdict.policy import (
    CONSTANT_SHARE,
    FLOORS,
    HALF_AN_INTEGER,
    POSITION_SHARE,
    RANGE_SHARE,
    SAMPLER_STEP,
)
from precision.verdict.purposes import Purpose, purposes_of
from precision.verdict.summary import AttributeSummary, Summary
from precision.verdict.symptom import Spot

Uses = Mapping[str, Any]  # "kinds", "tolerance" and "texture_size", each by name as in a case file


@dataclass(frozen=True)
class Judgement:
    """Of one component of a result."""

    purpose: Purpose  # with the error at which it shows as its floor
    shows: list[str]  # "nonfinite", "undefined" and "error"
    excess: float  # how many times its floor the worst finite error is
    error: float  # the size of that one; of a direction, its turn
    banding: Banding | None


def purposes_alone(
    shader: Shader, graph: Graph, truths: Sequence[np.ndarray], uses: Uses, threshold_px: float
) -> list[Purpose]:
    """The purpose of each result of a traced shader. A texture counts as drawn at a texel to the pixel."""
    results = Case(
        np.zeros((1, 3, 4)), np.ones((1, 3)), (), viewport=(1, 1), results=tuple(results_of(shader, graph))
    )
    results = with_uses(results, **uses)

    def floor(p: Purpose, truth: np.ndarray) -> float:
        if p.tolerance or p.kind in ("color", "direction"):
            return p.floor
        if p.kind in ("texture", "integer"):
            return p.floor * max(threshold_px / SAMPLER_STEP, 1) if p.kind == "texture" else HALF_AN_INTEGER
        low, high = np.percentile(truth, (1, 99)) if len(truth) else (0, 0)
        share = POSITION_SHARE if p.attribute == "gl_Position" else RANGE_SHARE
        return float(max(FLOORS["value"], (high - low) * share, max(-low, high) * CONSTANT_SHARE))

    pairs = zip(purposes_of(results), (truth[: typical_count(len(truth))] for truth in truths), strict=True)
    return [replace(p, floor=floor(p, truth[np.isfinite(truth)])) for p, truth in pairs]


def judged_alone(
    shader: Shader,
    number: NumberType,
    ranges: Ranges,
    table: pd.DataFrame,
    uses: Uses,
    threshold_px: float,
    most: int | None = None,
) -> Summary:
    """The verdict on a shader's table from `measure_ranges`."""
    results = [rows for _, rows in table.groupby("output", observed=True, sort=False)]
    samples = ranges.named([results[0][f"input.{name}"].to_numpy() for name in ranges.names])
    kernel, outputs = bind(shader, number, samples), []
    for node, rows in zip(kernel.graph.outputs, results, strict=True):
        columns = {name: rows[name].to_numpy() for name in ("value", "truth", "error", "ulps")}
        columns["status"] = rows.status.cat.codes.to_numpy()
        outputs.append(judged_columns(node.type.of(columns["value"]), columns))
    truths = [each.columns["truth"] for each in outputs]
    judged_as = purposes_alone(shader, kernel.graph, truths, uses, threshold_px)
    uniforms = [name for name, port in shader.inputs.items() if port.storage == "uniform"]
    inquiry = Inquiry(judged_as, threshold_px, kernel=kernel, uniforms=uniforms, has_picture=False)
    kernel, outputs = given_noise(kernel, outputs)
    sample = np.arange(len(results[0]))
    tile = Tile(Fragments.seen_once(0 * sample, sample, 0 * sample), as_seen(kernel, outputs, judged_as))
    return summarize(inquiry, [tile], most)


def judgements(summary: Summary, table: pd.DataFrame) -> list[Judgement]:
    """Each result's part in the verdict on that table."""

    def of(a: AttributeSummary, truths: np.ndarray) -> Judgement:
        worst = a.excess or Spot(0.0, 0, 0, 0)
        error = worst.worst * float(a.purpose.floor_at(truths[worst.x]))
        return Judgement(a.purpose, a.shows, worst.worst, error, a.banding)

    return list(map(of, summary.attributes, table.truth.to_numpy().reshape(len(summary.attributes), -1)))
