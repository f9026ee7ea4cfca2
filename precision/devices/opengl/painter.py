"""Triangles in clip space go in. Out comes every fragment of each, or what the driver's depth test keeps."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from precision.devices.frames.calls import BITS, DEPTH_FORMATS, constant
from precision.devices.layers import Box, Layer, Painted
from precision.devices.opengl.context import has_clip_control
from precision.devices.opengl.player import Player
from precision.errors import InputError
from precision.pipeline.samples import sample_offsets
from precision.pipeline.settings import Framebuffer

VERTEX_SHADER = """#version {version} core
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 given;
{qualifier} out vec4 varied;
void main() {{ gl_Position = position; varied = given; }}
"""
FRAGMENT_SHADER = """#version {version} core
{qualifier} in vec4 varied;
out vec4 colour;
void main() {{ colour = {colour}; }}
"""
BUILT_IN = {"depth": "gl_FragCoord.z", "coverage": "gl_SampleMaskIn[0]"}
# Of GLSL, where 330 lacks a word.
VERSIONS = {"sample": 400, "coverage": 400, "dFdxFine": 450, "dFdyFine": 450}

# Samples are copied out one at a time, since a resolve takes their mean.
WHOLE_TARGET = """#version 330 core
void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }
"""
ONE_SAMPLE = """#version 330 core
uniform sampler2DMS image;
uniform int number;
out vec4 colour;
void main() { colour = texelFetch(image, ivec2(gl_FragCoord.xy), number); }
"""

BiasedRun = tuple[int, int, float, float, float]  # first and stop triangle; the bias's constant, slope, clamp


class PaintPass(NamedTuple):
    """Up to four components with one qualifier, drawn at once."""

    program: str
    vertex_array: str
    components: Sequence[int] | np.ndarray


class Painter:
    """Draws into one float32 target, through shaders that only pass values on. Rows are OpenGL's."""

    def __init__(self, context: Any) -> None:
        self.context, self.gl = context, Player(context)
        self._object = cache(lambda kind, purpose: self.gl.new(kind))  # each is made once, and refilled
        self._target: tuple[Any, ...] = ()  # what it was last made for
        self.gl.blendFunc("ONE", "ONE")
        self.gl.blendEquationSeparate("FUNC_ADD", "MAX")

    def paint(
        self,
        frame: Framebuffer,
        position: np.ndarray,
        attribute: np.ndarray,
        qualifiers: Sequence[str],
        layers: Sequence[Layer],
    ) -> Painted:
        """`position` is (triangles, 3, 4) and `attribute` (triangles, 3, components), both float32."""
        census, passes = self._begin(frame, position), list[PaintPass]()
        for qualifier in dict.fromkeys(qualifiers):
            alike = np.flatnonzero(np.array(qualifiers) == qualifier)
            for four in np.split(alike, range(4, len(alike), 4)):
                vertices = self._vertex_array(len(passes), attribute[..., np.resize(four, 4)])
                passes.append(PaintPass(self._program(qualifier), vertices, four))
        parts = [part for layer in layers for part in self._layer(layer, census, passes, len(qualifiers))]
        self.gl.check("to draw these triangles")
        return Painted(*map(np.concatenate, zip(*parts, strict=True)))

    def depth(
        self, frame: Framebuffer, position: np.ndarray, format: str, test: str, runs: Sequence[BiasedRun]
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Each sample's winner or −1, and its stored depth: a float32, or a unorm widened to 32 bits."""
        gl, census = self.gl, self._begin(frame, position, format)
        gl.clearDepth(float(test.startswith("less")))
        gl.clear(BITS["color"] | BITS["depth"])
        gl.depthFunc(constant(test))
        for first, stop, units, slope, clamp in runs:
            gl.bias(slope, units, clamp)
            self._draw(census, first, stop)
        count, triangle, _, _ = self._read(self.whole).T
        winner = np.where(count, triangle, -1).astype(np.int32)
        type = "FLOAT" if format == "float32" else "UNSIGNED_INT"
        # OpenGL cannot read a multisampled buffer's own bits.
        stored = gl.pixels(self.whole, "DEPTH_COMPONENT", type) if frame.samples == 1 else None
        gl.check("to test these triangles' depth")
        return winner, stored

    def _begin(self, frame: Framebuffer, position: np.ndarray, depth: str | None = None) -> PaintPass:
        """Set all up for these triangles. Gives the pass that draws 1 and the triangle's number, twice."""
        gl, self.whole, self.samples = self.gl, (0, 0, frame.width, frame.height), frame.samples
        if self._target != (wanted := (self.whole, self.samples, depth)):
            self._target = ()
            self._make_target((frame.width, frame.height), depth)
            self._target = wanted
        if has_clip_control(self.context):
            gl.conventions(flipped=False, zero_to_one=frame.zero_to_one)
        gl.provokingVertex("FIRST_VERTEX_CONVENTION" if frame.provoking == 0 else "LAST_VERTEX_CONVENTION")
        gl.switch("DEPTH_CLAMP", frame.depth_clamp)
        gl.switch("DEPTH_TEST", depth)
        gl.switch("POLYGON_OFFSET_FILL", depth)
        self._fill("position", position)
        tags = np.ones(position.shape, np.float32)
        tags[..., 1] = tags[..., 3] = np.arange(len(position))[:, None]
        return PaintPass(self._program("flat"), self._vertex_array("tags", tags), ())

    def _make_target(self, size: tuple[int, int], depth: str | None) -> None:
        """A clear one to draw into. Under multisampling there is also a plain one, to copy samples to."""
        gl, limits, count = self.gl, self.context.info, self.samples
        if max(size) > (limit := min(limits["GL_MAX_TEXTURE_SIZE"], *limits["GL_MAX_VIEWPORT_DIMS"])):
            raise InputError(f"the viewport is {size[0]} × {size[1]}, and this driver's limit is {limit}")
        gl.bindTexture("TEXTURE_2D", texture := self._object("Texture", "plain"))
        gl.texImage2D("TEXTURE_2D", 0, "RGBA32F", *size, 0, "RGBA", "FLOAT", None)
        if count > 1:
            self._attach("copy", texture)
            if count <= (given := self.context.max_samples):
                gl.bindTexture("TEXTURE_2D_MULTISAMPLE", texture := self._object("Texture", "samples"))
                gl.texImage2DMultisample("TEXTURE_2D_MULTISAMPLE", count, "RGBA32F", *size, True)
                # A driver may give more samples than it is asked for.
                given = int(gl.getTexLevelParameteriv("TEXTURE_2D_MULTISAMPLE", 0, "TEXTURE_SAMPLES"))
            if count != given:
                raise InputError(
                    f"this driver has no float32 target with {count} samples; the nearest has {given}"
                )
        self._attach("target", texture)
        if depths := depth and self._object("Renderbuffer", "depth"):
            gl.bindRenderbuffer("RENDERBUFFER", depths)
            gl.renderbufferStorageMultisample(
                "RENDERBUFFER", count * (count > 1), DEPTH_FORMATS[depth], *size
            )
        gl.framebufferRenderbuffer("FRAMEBUFFER", "DEPTH_ATTACHMENT", "RENDERBUFFER", depths or 0)
        gl.viewport(*self.whole)
        self._clear(self.whole)
        gl.check(f"a float32 target of {size[0]} × {size[1]}")

    def _attach(self, purpose: str, texture: str) -> None:
        self.gl.bindFramebuffer("FRAMEBUFFER", self._object("Framebuffer", purpose))
        self.gl.framebufferTexture("FRAMEBUFFER", "COLOR_ATTACHMENT0", texture, 0)

    def _fill(self, purpose: str | int, vertices: np.ndarray) -> None:
        self.gl.bindBuffer("ARRAY_BUFFER", self._object("Buffer", purpose))
        self.gl.bufferData("ARRAY_BUFFER", np.ascontiguousarray(vertices), "STATIC_DRAW")

    def _vertex_array(self, purpose: str | int, given: np.ndarray) -> str:
        """The positions, and four values beside each."""
        self._fill(purpose, given)
        self.gl.bindVertexArray(name := self._object("VertexArray", purpose))
        for location, buffer in enumerate(["position", purpose]):
            self.gl.bindBuffer("ARRAY_BUFFER", self._object("Buffer", buffer))
            self.gl.enableVertexAttribArray(location)
            self.gl.vertexAttribPointer(location, 4, "FLOAT", False, 0, None)
        return name

    def _program(self, qualifier: str) -> str:
        first, *rest = qualifier.split()
        version = max(VERSIONS.get(word, 330) for word in (first, *rest))
        if version > self.context.version_code:
            raise InputError(f"{qualifier} needs OpenGL {version / 100}, which this driver does not have")
        words = {"version": version, "qualifier": qualifier, "colour": "varied"}
        if first in BUILT_IN:
            words |= {"qualifier": "flat", "colour": f"vec4({BUILT_IN[first]}, varied.yzw)"}
        elif first.startswith("dFd"):
            words |= {"qualifier": " ".join(rest), "colour": f"{first}(varied)"}
        return self.gl.program(VERTEX_SHADER.format(**words), FRAGMENT_SHADER.format(**words))

    def _draw(self, each: PaintPass, first: int, stop: int) -> int:
        self.gl.useProgram(each.program)
        self.gl.bindVertexArray(each.vertex_array)
        return self.gl.counted_triangles(first, stop)

    def _clear(self, box: Box) -> None:
        self.gl.enable("SCISSOR_TEST")
        self.gl.scissor(*box)
        self.gl.clear(BITS["color"])
        self.gl.disable("SCISSOR_TEST")

    def _read(self, box: Box) -> np.ndarray:
        """A row for each sample of each pixel."""
        if self.samples == 1:
            return self.gl.pixels(box).reshape(-1, 4)
        gl, samples = self.gl, []
        gl.bindFramebuffer("FRAMEBUFFER", self._object("Framebuffer", "copy"))
        gl.viewport(*box)
        gl.useProgram(program := gl.program(WHOLE_TARGET, ONE_SAMPLE))
        for number in range(self.samples):
            gl.uniform1i(gl.getUniformLocation(program, b"number"), number)
            gl.drawArrays("TRIANGLES", 0, 3)
            samples.append(gl.pixels(box))
        gl.bindFramebuffer("FRAMEBUFFER", self._object("Framebuffer", "target"))
        gl.viewport(*self.whole)
        return np.stack(samples, axis=2).reshape(-1, 4)

    def _layer(
        self, layer: Layer, census: PaintPass, passes: list[PaintPass], components: int
    ) -> Iterator[Painted]:
        """The layer's fragments. What is expected of it is checked, so no pixel is lost or misplaced."""
        first, stop, box = layer
        # Blended, the census adds up to a count and a sum of triangle numbers, beside the largest number.
        self.gl.enable("BLEND")
        fragments = self._draw(census, first, stop)
        self.gl.disable("BLEND")
        tags = self._read(box)
        if tags[:, 0].sum(dtype=np.float64) != fragments:
            tags = self._read(box := self.whole)
        drawn = np.flatnonzero(tags[:, 0])
        hits, total, _, triangle = tags[drawn].T
        apart = (total == hits * triangle).all()

        # llvmpipe can mistake triangles of one call for a rectangle, and then drops what the census drew.
        values, steady = np.empty((len(drawn), components), np.float32), True
        for each in passes if fragments else ():
            steady &= self._draw(each, first, stop) == fragments
            values[:, each.components] = self._read(box)[drawn, : len(each.components)]
        self._clear(box if steady else self.whole)

        if apart and steady:
            pixel, sample = np.divmod(drawn, self.samples)
            row, x = np.divmod(pixel, box[2])
            if self.samples > 1:
                x = x + 0.5 + sample_offsets(self.samples)[sample, 0]
            yield Painted(triangle.astype(np.int64), x + box[0], row + box[1], hits.astype(np.int8), values)
        elif stop - first == 1:
            raise InputError("the OpenGL driver covers different pixels each time that it draws one triangle")
        else:
            for half in Layer(first, (first + stop) // 2, box), Layer((first + stop) // 2, stop, box):
                yield from self._layer(half, census, passes, components)
