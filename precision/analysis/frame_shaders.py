"""One shader in all the draws of a frame that have it."""

import re
from collections.abc import Iterator

import numpy as np

from precision.languages.shader import Shader
from precision.measuring import Renderer
from precision.numbers.literal import exact_array, floats
from precision.scene.frames.frame import Frame, array_of, has_shaders

TIME = re.compile(r"time|second|clock|frame|(^|_)t$", re.IGNORECASE)
LATER = 2.0**-12  # of a number of float16: a quarter to a half of the way to the next


def sharing(renderer: Renderer, shader: Shader) -> Iterator[int]:
    """The draws that have its text and its macros."""
    for index in (i for i, draw in enumerate(renderer.frame.draw) if has_shaders(draw)):
        own = renderer.shader(index, shader.stage)
        if (own.text or own.path, own.defines) == (shader.text or shader.path, shader.defines):
            yield index


def with_shader(renderer: Renderer, old: Shader, new: Shader) -> Frame:
    frame = renderer.frame
    for index in sharing(renderer, old):
        frame = frame.with_draw(index, **{old.stage: new})
    return frame


def a_moment_later(renderer: Renderer, shader: Shader) -> Frame | None:
    """The frame, if a shader's clock reads a round number, which mediump holds only by luck."""
    frame = renderer.frame
    members = {name.rpartition(".")[2] for name, port in shader.inputs.items() if port.kind == "float"}

    def is_round(time: np.ndarray) -> bool:
        return bool(
            time.any() and (abs(shader.mediump.of(time).floats() - time) <= abs(time) * LATER / 4).all()
        )

    for index in sharing(renderer, shader):
        old = frame.draw[index].uniforms
        clocks = (name for name in old if (own := name.rpartition(".")[2]) in members and TIME.search(own))
        times = {name: floats(exact_array(array_of(old[name]))) for name in clocks}
        if later := {name: time * (1 + LATER) for name, time in times.items() if is_round(time)}:
            frame = frame.with_draw(index, uniforms=old | later)
    return None if frame is renderer.frame else frame
