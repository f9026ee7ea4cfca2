"""Cures in the text of a frame's shaders."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from precision.analysis.advising.cure import SHADER, Cure
from precision.analysis.advising.frames.fault import Fault
from precision.analysis.advising.shader_cures import MARGIN, SHADER_KINDS, as_cure, clamping
from precision.analysis.frame_shaders import a_moment_later, sharing, with_shader
from precision.analysis.rewriting.sampled import SampledGraph
from precision.analysis.rewriting.variant import Variant, diff_of
from precision.analysis.tuning.frames import OverFrames
from precision.errors import InputError
from precision.graph.nodes import Graph
from precision.languages.shader import Shader
from precision.numbers.literal import floats
from precision.scene.frames.frame import Frame, array_of, has_shaders
from precision.verdict import NO_NUMBER, PICTURE_FLOOR, VISIBLE_SLIDE_PX, outputs_of, some_of

BRIGHTEST = (65_000, 1000)  # just within float16 and float11; and with room for sums


class _DrawShader:
    """A `BlamedShader` that is one stage of a draw."""

    def __init__(self, fault: Fault, index: int, shader: Shader) -> None:
        self.fault, self.index = fault, index
        self.lines, self.is_fragile = [fault.symptom.line], fault.symptom.reason == "fragile"
        # Only a fragment shader can be tuned.
        self.margins = [] if not shader.relaxed else [MARGIN, 0] if fault.kind == "fragment" else [0.0]

    def graph(self, variant: Variant) -> Graph:
        return self.fault.renderer.graph(self.index, self.fault.kind, variant.shader)

    def sample(self, variant: Variant) -> SampledGraph:
        fault, frame = self.fault, _with_variant(self.fault, variant)
        if not (runs := fault.runs.get(fault.kind)):
            raise InputError("the shader runs nowhere")
        columns = dict(zip(runs.graph.input_names, runs.columns, strict=True))
        names = list(outputs_of(runs.graph))
        graph = runs.with_textures(fault.renderer.of(frame).graph(self.index, fault.kind))
        uniforms = frame.draw[self.index].uniforms
        given = [
            columns[x.name] if x.name in columns else floats(uniforms[x.words["input"]])[x.index]
            for x in graph.inputs
        ]
        return SampledGraph(graph.giving(names), given, partial(self._least, names))

    def _least(self, names: list[str], truths: np.ndarray) -> np.ndarray:
        """Of a colour, or of a varying that may be one; and of a position, where w tells a pixel's size."""
        floors = PICTURE_FLOOR / 2 * np.fmax(abs(truths), 1)
        if "gl_Position.w" in names:
            pixel = 2 * abs(truths[names.index("gl_Position.w")]) / max(self.fault.frame.viewport)
            floors[[name.startswith("gl_Position") for name in names]] = VISIBLE_SLIDE_PX * pixel
        return floors

    def for_tuner(self, variant: Variant) -> OverFrames:
        return OverFrames([self.fault.inquiry], self.index)


def in_text(kind: str, fault: Fault) -> Iterator[Cure]:
    """One of `SHADER_KINDS`, in the shader that is to blame, if it has a text."""
    if (index := fault.shader_of) is None or not (shader := fault.renderer.shader(index, fault.kind)).text:
        return
    for variant in SHADER_KINDS[kind](
        Variant(replace(shader, fixed=None)), _DrawShader(fault, index, shader)
    ):
        cure, cured = as_cure(variant), fault.renderer.of(_with_variant(fault, variant))
        action = f"make {some_of(variant.highp)} highp, in {shader.name}" if variant.highp else cure.action
        later = a_moment_later(cured, cured.shader(index, fault.kind))
        yield replace(cure, action=action, frame=cured.frame, unlucky=later)


def _with_variant(fault: Fault, variant: Variant) -> Frame:
    """With the uniforms that the CPU now computes."""
    frame = fault.frame
    for index in sharing(fault.renderer, variant.history[0].shader):
        old = frame.draw[index].uniforms
        new = variant.given({name: array_of(x) for name, x in old.items()})
        frame = frame.with_draw(index, uniforms=new | old, **{fault.kind: variant.shader})
    return frame


def clamp_output(fault: Fault) -> Iterator[Cure]:
    """Keep what is written to a target within its range. Tone mapping makes such a pixel white anyway."""
    if fault.kind != "color" or fault.frame.target[fault.name].color not in ("float16", "r11g11b10"):
        return
    true, draws = fault.inquiry.true, fault.frame.draw
    is_too_bright = (true.color(fault.name) > BRIGHTEST[0]).any(axis=2)
    writers = [
        i for i in np.unique(true.writer(fault.name)[is_too_bright]) if i >= 0 and has_shaders(draws[i])
    ]
    shaders = {(each := fault.renderer.shader(i, "fragment")).text: each for i in writers}
    for limit in BRIGHTEST if shaders and None not in shaders else ():
        renderer, diffs = fault.renderer, []
        for text, shader in shaders.items():
            clamps = (
                f"{name} = min({name}, {limit:.1f});" for name in shader.outputs if name != "gl_FragDepth"
            )
            new = re.sub(r"\bvoid\s+main\b", "void unclamped_main", text or "").rstrip()
            new += f"\nvoid main() {{ unclamped_main(); {' '.join(clamps)} }}\n"
            with suppress(InputError):  # it is no GLSL, or its outputs are an array
                renderer = renderer.of(
                    with_shader(renderer, shader, replace(shader.with_text(new), fixed=None))
                )
                diffs.append(diff_of(text or "", new, shader.name))
        if diffs:
            action = f"write at most {limit:,} to target {fault.name}"
            yield Cure(
                action, SHADER, "\n".join(diffs), renderer.frame, caveat="A wider bloom would be dimmer."
            )


def clamp_pow(fault: Fault) -> Iterator[Cure]:
    cause, frame = fault.symptom.cause, fault.frame
    if fault.kind != "fragment" or fault.symptom.reason not in NO_NUMBER:
        return
    if cause and (culprit := cause.culprit) and culprit.operation == "pow":
        blamed = frame.index(fault.name)
        for index in sharing(fault.renderer, fault.renderer.shader(blamed, fault.kind)):
            frame = frame.with_draw(index, clamp_pow=[*frame.draw[index].clamp_pow, culprit.line])
        cure = clamping([culprit.line], fault.renderer.graph(blamed, fault.kind), {culprit.line: cause})
        yield replace(cure, frame=frame)
