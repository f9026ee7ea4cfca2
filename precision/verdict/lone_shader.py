"""A shader's results judged by their kinds with no picture, and so no slide.

See docs/reference/shaders.md.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import product, repeat
from typing import Any

import numpy as np

from precision.graph.nodes import Graph, Node
from precision.graph.ranges import typical_count
from precision.graph.reference.certified import BUDGET
from precision.languages.shader import Shader
from precision.measuring import Judged, Kernel, LoneShader, ShaderAt, Tile, bind
from precision.numbers.value import NumberType
from precision.scene.case import Case
from precision.scene.shaders import results_of
from precision.scene.uses import with_uses
from precision.verdict.check import Effort, Inquiry
from precision.verdict.fragile import FragileCheck
from precision.verdict.judge import Judge, checks_for
from precision.verdict.noise import Noise
from precision.verdict.policy import (
    CONSTANT_SHARE,
    DEPTH_STEP,
    FLOORS,
    HALF_AN_INTEGER,
    POSITION_SHARE,
    RANGE_PERCENTILES,
    RANGE_SHARE,
    SAMPLER_STEP,
    SMALLEST_TEXTURE,
    VISIBLE_SLIDE_PX,
)
from precision.verdict.purposes import Purpose, can_be_seen, purposes_of
from precision.verdict.results import branches_apart, given_noise, seen_results
from precision.verdict.summary import Summary

Uses = Mapping[str, Any]  # "kinds", "tolerance" and "texture_size", each by name as in a case file


def result_purposes(shader: Shader, graph: Graph, uses: Uses) -> list[Purpose]:
    """The purpose of each result of a traced shader, as it would be in a case."""
    results = tuple(results_of(shader, graph))
    case = Case(np.zeros((1, 3, 4)), np.ones((1, 3)), (), viewport=(1, 1), results=results)
    return purposes_of(with_uses(case, **uses))


def without_picture(p: Purpose, truth: np.ndarray, threshold_px: float = VISIBLE_SLIDE_PX) -> Purpose:
    """Its floor is the error that shows by its size alone. A texture is taken at a texel to the pixel."""
    if p.tolerance or p.kind in ("color", "direction"):
        return p
    if p.kind == "texture":
        return replace(p, floor=p.floor * max(threshold_px / SAMPLER_STEP, 1))
    if p.kind == "integer":
        return replace(p, floor=HALF_AN_INTEGER)
    if p.attribute == "gl_FragDepth":
        return replace(p, floor=DEPTH_STEP)
    typical = truth[: typical_count(len(truth))]
    low, high = (
        np.percentile(known, RANGE_PERCENTILES) if len(known := typical[np.isfinite(typical)]) else (0, 0)
    )
    share = POSITION_SHARE if p.attribute == "gl_Position" else RANGE_SHARE
    floor = max(FLOORS["value"], (high - low) * share, max(-low, high) * CONSTANT_SHARE)
    return replace(p, floor=float(floor))


def _on_smallest_texture(shader: Shader, uses: Uses, p: Purpose, output: Node) -> Purpose:
    sampler, sizes = output.words.get("looks_up"), uses.get("texture_size") or ()
    is_made_up = (
        sampler and sampler.name in shader.guessed and p.name not in sizes and p.attribute not in sizes
    )
    if p.kind != "texture" or p.tolerance or (p.texture_size and not is_made_up):
        return p
    floor = SAMPLER_STEP / SMALLEST_TEXTURE
    return replace(p, floor=floor, texture_size=SMALLEST_TEXTURE, size_is_guessed=True)


def _without_small_slides(
    alone: LoneShader, seen: ShaderAt, results: list[Judged], purposes: list[Purpose], threshold_px: float
) -> list[Judged]:
    """A guessed screen is a picture after all, so an error that barely slides it is let off."""
    errors, truths = (np.array([each.columns[name] for each in results]) for name in ("error", "truth"))
    is_left = can_be_seen(purposes, errors, truths) & [[p.kind != "texture"] for p in purposes]
    is_seen, kernel = is_left.copy(), alone.kernel
    for axis, step in product(("gl_FragCoord.x", "gl_FragCoord.y"), (threshold_px, -threshold_px)):
        if not len(rows := np.flatnonzero(is_left.any(axis=0))):
            break
        inputs = zip(kernel.graph.inputs[len(kernel.constants) :], kernel.samples, strict=True)
        moved = kernel._replace(samples=[x + step if node.name == axis else x for node, x in inputs])
        there = replace(seen, truth=replace(alone, kernel=moved)).take(rows).true(seen.graph)
        is_left[:, rows] &= ~(abs(errors[:, rows]) < abs(there - truths[:, rows]))
    errors = np.where(is_seen & ~is_left, 0, errors)
    return [each.with_columns({"error": error}) for each, error in zip(results, errors, strict=True)]


def assess_alone(
    shader: Shader, number: NumberType, samples: Mapping[str, Any], uses: Uses, effort: Effort = Effort.FULL
) -> Summary:
    return judge_alone(shader, number, samples, uses, effort=effort).summary()


def judge_alone(
    shader: Shader,
    number: NumberType,
    samples: Mapping[str, Any],
    uses: Uses,
    threshold_px: float = VISIBLE_SLIDE_PX,
    effort: Effort = Effort.FULL,
    *,
    guesses_sizes: bool = False,
    budget: float = BUDGET,
    traced: Kernel | None = None,
) -> Judge:
    """A judge that has read a shader at some samples of its inputs, with a `budget` for truths in rationals.

    A texture whose size is not known is taken to be large, or with `guesses_sizes` as small as it may be.
    It may have been `traced` already, on other samples.
    """
    kernel = traced.at(samples) if traced else bind(shader, number, samples)
    purposes = result_purposes(shader, kernel.graph, uses)
    if guesses_sizes:
        purposes = list(map(partial(_on_smallest_texture, shader, uses), purposes, kernel.graph.outputs))
    uniforms = [name for name, port in shader.inputs.items() if port.storage == "uniform"]
    alone = LoneShader(kernel, [purpose.kind for purpose in purposes], uniforms, budget)
    noise = Noise.alone(alone)

    seen = given_noise(alone.everywhere(), noise)
    results = seen_results(seen, kernel.run(), purposes, threshold_px)
    truths = (each.columns["truth"] for each in results)
    purposes = list(map(without_picture, purposes, truths, repeat(threshold_px)))
    if "gl_FragCoord" in shader.guessed:
        results = _without_small_slides(alone, seen, results, purposes, threshold_px)
    tile = Tile(seen.fragments, branches_apart(seen, results, purposes))
    inquiry = Inquiry(purposes, threshold_px, effort, alone=alone, noise=noise)

    def again(other: Shader) -> Summary:
        return judge_alone(
            other, number, samples, uses, threshold_px, effort, guesses_sizes=guesses_sizes, budget=budget
        ).summary()

    judge = Judge(inquiry, [*checks_for(inquiry), FragileCheck(inquiry, shader, again)])
    judge.add(judge.read(tile))
    return judge
