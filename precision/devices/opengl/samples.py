"""Reading a target back. Samples are copied out one at a time, since a resolve takes their mean."""

from typing import Any

import numpy as np

from precision.devices.layers import Box
from precision.devices.opengl.context import samples_in_target
from precision.errors import InputError

WHOLE_TARGET = """#version 330 core
void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }
"""
ONE_SAMPLE = """#version 330 core
uniform sampler2DMS image;
uniform int number;
out vec4 colour;
void main() { colour = texelFetch(image, ivec2(gl_FragCoord.xy), number); }
"""


def read(target: Any, box: Box) -> np.ndarray:
    return np.frombuffer(target.read(box, components=4, dtype="f4"), np.float32).reshape(-1, 4)


class SampleReader:
    """A multisampled float32 `texture` to draw into, and the means to read it."""

    def __init__(self, context: Any, size: tuple[int, int], count: int) -> None:
        self.count, given = count, context.max_samples
        if count <= given:  # a driver may give more samples than it is asked for
            self.texture = context.texture(size, 4, samples=count, dtype="f4")
            with context.scope(context.framebuffer(self.texture)):
                given = samples_in_target(context)
        if count != given:
            raise InputError(
                f"this driver has no float32 target with {count} samples; the nearest has {given}"
            )
        self._copy = context.framebuffer(context.texture(size, 4, dtype="f4"))
        self._program = context.program(WHOLE_TARGET, ONE_SAMPLE)
        self._triangle = context.vertex_array(self._program, [])

    def read(self, box: Box, then: Any) -> np.ndarray:
        """A row for each sample of each pixel. The target `then` is drawn into afterwards."""
        self._copy.scissor = box
        self._copy.use()
        self.texture.use()
        samples = []
        for number in range(self.count):
            self._program["number"] = number
            self._triangle.render(vertices=3)
            samples.append(read(self._copy, box))
        then.use()
        return np.stack(samples, axis=1).reshape(-1, 4)
