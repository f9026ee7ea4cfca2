"""Cures in the text of a frame's shaders."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from precision.analysis.advising.cure import BANDWIDTH, SHADER
from precision.analysis.advising.frames.cure import Fault, FrameCure
from precision.analysis.frame_shaders import a_moment_later, input_names, sharing, with_shader
from precision.analysis.rewriting.protecting import protected
from precision.analysis.rewriting.rewrite import Rewriter
from precision.analysis.rewriting.sampled import Sampled
from precision.analysis.rewriting.variant import Variant, diff_of
from precision.analysis.rewriting.widening import widened
from precision.analysis.tuning.frames import OverFrames
from precision.analysis.tuning.tuner import Tuner
from precision.errors import InputError
from precision.graph.nodes import Graph
from precision.languages.shader import Shader
from precision.languages.variables import text_with, variables_of
from precision.numbers.literal import floats
from precision.scene.frames.frame import Frame, array_of, has_shaders
from precision.verdict import PICTURE_FLOOR, VISIBLE_SLIDE_PX, outputs_of, some_of

NO_NUMBER = ("nonfinite", "undefined")
BRIGHTEST = (65_000, 1000)  # just within float16 and float11; and with room for sums
MARGIN = 0.8  # of the error that shows, which the fewest variables must keep within


def _shader(fault: Fault) -> Shader | None:
    """That which is to blame, if it has a text."""
    shader = None if fault.shader_of is None else fault.renderer.shader(fault.shader_of, fault.kind)
    return replace(shader, fixed=None) if shader and shader.text else None


def highp(fault: Fault) -> Iterator[FrameCure]:
    """The fewest variables that do on a sample of the pixels, then all of them."""
    if not (shader := _shader(fault)) or not shader.relaxed:
        return
    choices = [narrow := tuple(v for v in variables_of(shader) if not v.is_highp)]
    if narrow and fault.kind == "fragment":
        fewest = Tuner(OverFrames([fault.inquiry], fault.frame.index(fault.name)), narrow).searched(MARGIN)
        choices.insert(0, tuple(narrow[i] for i in sorted(fewest)))
    for chosen in filter(None, dict.fromkeys(choices)):
        text = text_with(shader, chosen, chosen)
        action = f"make {some_of([v.name for v in chosen])} highp, in {shader.name}"
        cured = with_shader(fault.renderer, shader, shader.with_text(text))
        yield FrameCure(
            action, BANDWIDTH, diff_of(shader.text or "", text, shader.name), cured, "", _later(fault, cured)
        )


def widen(fault: Fault) -> Iterator[FrameCure]:
    if shader := _shader(fault):
        yield from (_cure(fault, each, BANDWIDTH) for each in widened(Variant(shader), [fault.symptom.line]))


def precise(fault: Fault) -> Iterator[FrameCure]:
    def graph_of(variant: Variant) -> Graph:
        return fault.renderer.graph(fault.frame.index(fault.name), fault.kind, variant.shader)

    if fault.symptom.reason == "fragile" and (shader := _shader(fault)):
        yield from (_cure(fault, each, SHADER) for each in protected(Variant(shader), graph_of))


def rewrite(fault: Fault) -> Iterator[FrameCure]:
    """Each strength rewrites one statement more."""
    if not (shader := _shader(fault)) or not (runs := fault.runs.get(fault.kind)):
        return
    index, columns = (
        fault.frame.index(fault.name),
        dict(zip(input_names(runs.graph), runs.columns, strict=True)),
    )
    names = list(outputs_of(runs.graph))

    def least(truths: np.ndarray) -> np.ndarray:
        """Of a colour, or of a varying that may be one; and of a position, where w tells a pixel's size."""
        floors = PICTURE_FLOOR / 2 * np.fmax(abs(truths), 1)
        if "gl_Position.w" in names:
            pixel = 2 * abs(truths[names.index("gl_Position.w")]) / max(fault.frame.viewport)
            floors[[name.startswith("gl_Position") for name in names]] = VISIBLE_SLIDE_PX * pixel
        return floors

    def sample(variant: Variant) -> Sampled:
        frame = _with_variant(fault, variant)
        graph = runs.with_textures(fault.renderer.of(frame).graph(index, fault.kind))
        uniforms = frame.draw[index].uniforms
        pairs = zip(input_names(graph), graph.inputs, strict=True)
        given = [
            columns[name] if name in columns else floats(uniforms[x.words["input"]])[x.index]
            for name, x in pairs
        ]
        return Sampled(Graph.of(graph.inputs, [outputs_of(graph)[name] for name in names]), given, least)

    for variant in Rewriter(Variant(shader), sample):
        yield _cure(fault, variant, SHADER)


def _cure(fault: Fault, variant: Variant, cost: str) -> FrameCure:
    cured, caveat = _with_variant(fault, variant), " ".join(variant.caveats)
    return FrameCure(variant.action, cost, variant.code, cured, caveat, _later(fault, cured))


def _later(fault: Fault, cured: Frame) -> Frame | None:
    renderer = fault.renderer.of(cured)
    return a_moment_later(renderer, renderer.shader(cured.index(fault.name), fault.kind))


def _with_variant(fault: Fault, variant: Variant) -> Frame:
    """With the uniforms that the CPU now computes."""
    frame = fault.frame
    for index in sharing(fault.renderer, variant.history[0].shader):
        old = frame.draw[index].uniforms
        new = variant.given({name: array_of(x) for name, x in old.items()})
        frame = frame.with_draw(index, uniforms=new | old, **{fault.kind: variant.shader})
    return frame


def clamp_output(fault: Fault) -> Iterator[FrameCure]:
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
            yield FrameCure(
                action, SHADER, "\n".join(diffs), renderer.frame, "A wider bloom would be dimmer."
            )


def clamp_pow(fault: Fault) -> Iterator[FrameCure]:
    culprit = fault.symptom.cause and fault.symptom.cause.culprit
    if (
        fault.kind == "fragment"
        and culprit
        and culprit.operation == "pow"
        and fault.symptom.reason in NO_NUMBER
    ):
        frame = fault.frame
        for index in sharing(fault.renderer, fault.renderer.shader(frame.index(fault.name), fault.kind)):
            frame = frame.with_draw(index, clamp_pow=[*frame.draw[index].clamp_pow, culprit.line])
        code = "pow(max(x, 0.0), y)  // pow of a negative number is NaN"
        caveat = "That gives 0 wherever the base is negative. For a square or a cube, write x * x instead."
        yield FrameCure(f"clamp the base of pow, on line {culprit.line}", SHADER, code, frame, caveat)
