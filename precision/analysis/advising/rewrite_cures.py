"""Cures that change the text of a case's fragment shader."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from precision.analysis.advising.cure import BANDWIDTH, SHADER, Cure, Situation
from precision.analysis.advising.shader_cures import showing_shader
from precision.analysis.rewriting.protecting import protected
from precision.analysis.rewriting.rewrite import Rewriter
from precision.analysis.rewriting.sampled import Sampled
from precision.analysis.rewriting.variant import Variant
from precision.analysis.rewriting.widening import widened
from precision.analysis.sample import worst_pixels
from precision.analysis.tuning.subjects import OverCase
from precision.errors import InputError
from precision.measuring import Measurement
from precision.scene.case import Case
from precision.scene.shaders import reshaded


def rewrite(s: Situation) -> Iterator[Cure]:
    """Each strength rewrites one statement more. The search takes the varyings as they are drawn."""
    if not (shading := showing_shader(s)):
        return
    try:
        subject = OverCase(Measurement(s.case, s.config))
    except InputError:  # the shader is seen nowhere
        return
    worst = subject.at(np.array(worst_pixels(s.summary, s.case.viewport), int).reshape(-1, 2))
    samples = worst.then(subject.samples) if worst else subject.samples
    columns = dict(zip(subject.inputs, samples.inputs, strict=True))

    def least(truths: np.ndarray) -> np.ndarray:
        pairs = zip(subject.purposes, truths, strict=True)
        floors = [np.broadcast_to(purpose.floor_at(truth), truth.shape) for purpose, truth in pairs]
        return np.fmax(floors, s.summary.threshold_px * samples.slopes)

    def sample(variant: Variant) -> Sampled:
        graph = replace(shading, shader=variant.shader, uniforms=variant.given(shading.uniforms)).graph
        return Sampled(graph, [columns[node.name] for node in graph.inputs], least)

    for variant in Rewriter(Variant(shading.shader), sample):
        yield _cure(variant, SHADER)


def precise(s: Situation) -> Iterator[Cure]:
    if (shading := s.case.shading) and "fragile" in s.summary.shows:
        variants = protected(Variant(shading.shader), lambda each: replace(shading, shader=each.shader).graph)
        yield from (_cure(variant, SHADER) for variant in variants)


def widen(s: Situation) -> Iterator[Cure]:
    if shading := showing_shader(s):
        lines = [a.cause.culprit.line for a in s.summary.attributes if a.cause and a.cause.culprit]
        yield from (_cure(variant, BANDWIDTH) for variant in widened(Variant(shading.shader), lines))


def _cure(variant: Variant, cost: str) -> Cure:
    return Cure(
        variant.action, cost, variant.code, change=partial(_with, variant), caveat=" ".join(variant.caveats)
    )


def _with(variant: Variant, case: Case) -> Case:
    """A change that is in no text cannot be in the case's `[shader]` either."""
    assert case.shading
    if case.shading.shader.text != variant.history[0].shader.text:
        raise InputError("the shader has been changed since this cure was found")
    old, uniforms = case.shading.uniforms, variant.given(case.shading.uniforms)
    if variant.shader.text is None:
        return replace(case, shading=replace(case.shading, shader=variant.shader, uniforms=uniforms))
    new = {name: x.tolist() for name, x in uniforms.items() if name not in old}
    return reshaded(
        case, text=variant.shader.text, highp=[], uniforms={**case.shading.table.get("uniforms", {}), **new}
    )
