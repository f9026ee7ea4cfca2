"""Wider formats for targets, depth buffers and textures."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import product

from precision.analysis.advising.cure import BANDWIDTH, CONSTANT, Cure
from precision.analysis.advising.frames.fault import Fault
from precision.scene.frames.schema import SCREEN
from precision.verdict import some_of

COLORS = {"unorm8": "RGBA8", "srgb8": "SRGB8_ALPHA8", "rgb10a2": "RGB10_A2", "r11g11b10": "R11F_G11F_B10F"}
FLOATS = {"float16": "RGBA16F", "float32": "RGBA32F"}
DEPTHS = {"unorm16": "DEPTH_COMPONENT16", "unorm24": "DEPTH_COMPONENT24", "float32": "DEPTH_COMPONENT32F"}
NEEDS = {
    "float16": "WebGL 2 needs EXT_color_buffer_half_float or EXT_color_buffer_float for that.",
    "float32": "Many phones cannot filter or blend float32. If range is the trouble, scale the values down.",
}
OFF_SCREEN = " A canvas has 8 bits, so draw into a target of this format, and copy that to the canvas."


def _wider(formats: dict[str, str], own: str | None) -> list[str]:
    names = list(formats)
    return names[names.index(own) + 1 :] if own in formats else names


def color_format(fault: Fault) -> Iterator[Cure]:
    frame, name = fault.frame, fault.name
    if fault.kind == "color":  # what one target then holds, the next of its format may not
        own = frame.target[name].color
        alike = [each for each, target in frame.target.items() if target.color == own and each != SCREEN]
        groups = [[name], alike] if name in alike and alike[1:] else [[name]]
        for format, names in product(_wider(FLOATS, own), groups):
            cured = reduce(lambda frame, each: frame.with_target(each, color=format), names, frame)
            targets = f"target{'s' * (len(names) > 1)} {some_of(names)}"
            code = f"gl.{FLOATS[format]}  // for {targets}, in place of gl.{(COLORS | FLOATS)[own]}"
            caveat = NEEDS[format] + OFF_SCREEN * (name == SCREEN)
            yield Cure(f"make {targets} {format}", BANDWIDTH, code, cured, caveat=caveat)
    if fault.kind == "texture":
        for format in _wider(FLOATS, frame.texture[name].format):
            textures = frame.texture | {name: replace(frame.texture[name], format=format)}  # type: ignore[arg-type]
            code = f"gl.{FLOATS[format]}  // for texture {name}"
            yield Cure(f"store texture {name} as {format}", BANDWIDTH, code, replace(frame, texture=textures))


def depth_format(fault: Fault) -> Iterator[Cure]:
    frame, name = fault.frame, fault.name
    for format in _wider(DEPTHS, frame.target[name].depth) if fault.kind == "depth" else ():
        code, cost = (
            f"gl.{DEPTHS[format]}  // for target {name}",
            CONSTANT if format == "unorm24" else BANDWIDTH,
        )
        yield Cure(f"give target {name} {format} depth", cost, code, frame.with_target(name, depth=format))
