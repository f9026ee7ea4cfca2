"""The OpenGL calls: triangles in clip space go in, and every fragment of every triangle comes out."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from precision.devices.layers import Box, Layer
from precision.devices.opengl.context import set_conventions
from precision.devices.opengl.samples import SampleReader, read
from precision.devices.submission import Painted
from precision.errors import InputError
from precision.pipeline.samples import sample_offsets
from precision.pipeline.settings import Framebuffer

VERTEX_SHADER = """#version {version} core
in vec4 position;
in vec4 given;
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


class PaintPass(NamedTuple):
    """Up to four components with one qualifier, drawn at once."""

    vertices: Any
    components: np.ndarray


class Painter:
    """Draws into one float32 target, through shaders that only pass values on."""

    def __init__(self, context: Any) -> None:
        self.context, self.query = context, context.query(samples=True)
        context.gc_mode = "auto"
        self.programs: dict[str, Any] = {}
        self.target: Any = None
        self.samples: SampleReader | None = None

    def paint(
        self,
        frame: Framebuffer,
        position: np.ndarray,
        attribute: np.ndarray,
        qualifiers: Sequence[str],
        layers: Sequence[Layer],
    ) -> Painted:
        """`position` is (triangles, 3, 4) and `attribute` (triangles, 3, components), both float32."""
        self._aim(frame)
        positions = self.context.buffer(position.tobytes())
        # Blended, these add up to a count and a sum of triangle numbers, beside the largest number.
        tags = np.ones(position.shape, np.float32)
        tags[..., 1] = tags[..., 3] = np.arange(len(position))[:, None]
        census, passes = self._vertices("flat", positions, tags), []
        for qualifier in dict.fromkeys(qualifiers):
            alike = np.flatnonzero(np.array(qualifiers) == qualifier)
            for four in np.split(alike, range(4, len(alike), 4)):
                passes.append(
                    PaintPass(self._vertices(qualifier, positions, attribute[..., np.resize(four, 4)]), four)
                )
        parts = [part for layer in layers for part in self._layer(layer, census, passes, len(qualifiers))]
        if (error := self.context.error) != "GL_NO_ERROR":
            raise InputError(f"the OpenGL driver reported {error}")
        return Painted(*map(np.concatenate, zip(*parts, strict=True)))

    def _aim(self, frame: Framebuffer) -> None:
        context, size = self.context, (frame.width, frame.height)
        samples = frame.samples if frame.samples > 1 else 0  # as OpenGL counts them
        if self.target is None or (self.target.size, self.target.samples) != (size, samples):
            limit = min(context.info["GL_MAX_TEXTURE_SIZE"], *context.info["GL_MAX_VIEWPORT_DIMS"])
            if max(size) > limit:
                raise InputError(f"the viewport is {size[0]} × {size[1]}, and this driver's limit is {limit}")
            self.samples = SampleReader(context, size, samples) if samples else None
            texture = self.samples.texture if self.samples else context.texture(size, 4, dtype="f4")
            self.target = context.framebuffer(texture)
            self.target.use()
            self.target.clear()
        set_conventions(context, frame)
        context.blend_func = context.ONE, context.ONE
        context.blend_equation = context.FUNC_ADD, context.MAX

    def _vertices(self, qualifier: str, positions: Any, values: np.ndarray) -> Any:
        if qualifier not in self.programs:
            first, *rest = qualifier.split()
            version = max(VERSIONS.get(word, 330) for word in (first, *rest))
            if version > self.context.version_code:
                raise InputError(f"{qualifier} needs OpenGL {version / 100}, which this driver does not have")
            words = {"version": version, "qualifier": qualifier, "colour": "varied"}
            if first in BUILT_IN:
                words |= {"qualifier": "flat", "colour": f"vec4({BUILT_IN[first]}, varied.yzw)"}
            elif first.startswith("dFd"):
                words |= {"qualifier": " ".join(rest), "colour": f"{first}(varied)"}
            self.programs[qualifier] = self.context.program(
                VERTEX_SHADER.format(**words), FRAGMENT_SHADER.format(**words)
            )
        content = [(positions, "4f", "position"), (self.context.buffer(values.tobytes()), "4f", "given")]
        return self.context.vertex_array(self.programs[qualifier], content)

    def _read(self, box: Box) -> np.ndarray:
        """A row for each sample of each pixel."""
        if self.samples:
            return self.samples.read(box, then=self.target)
        return read(self.target, box)

    def _render(self, vertices: Any, layer: Layer) -> int:
        """Draw, and count the fragments."""
        with self.query:
            vertices.render(first=3 * layer.first, vertices=3 * (layer.stop - layer.first))
        return int(self.query.samples)

    def _layer(
        self, layer: Layer, census: Any, passes: list[PaintPass], components: int
    ) -> Iterator[Painted]:
        """The layer's fragments. What is expected of it is checked, so no pixel is lost or misplaced."""
        first, stop, box = layer
        self.context.enable(self.context.BLEND)
        fragments = self._render(census, layer)
        self.context.disable(self.context.BLEND)
        tags = self._read(box)
        if tags[:, 0].sum(dtype=np.float64) != fragments:
            box = self.target.viewport
            tags = self._read(box)
        drawn = np.flatnonzero(tags[:, 0])
        hits, total, _, triangle = tags[drawn].T
        apart = (total == hits * triangle).all()

        # llvmpipe can mistake triangles of one call for a rectangle, and then drops what the census drew.
        values, steady = np.empty((len(drawn), components), np.float32), True
        for vertices, four in passes if fragments else ():
            steady &= self._render(vertices, layer) == fragments
            values[:, four] = self._read(box)[drawn, : len(four)]
        self.target.clear(viewport=box if steady else self.target.viewport)

        if apart and steady:
            pixel, sample = np.divmod(drawn, self.target.samples or 1)
            row, x = np.divmod(pixel, box[2])
            if self.samples:
                x = x + 0.5 + sample_offsets(self.target.samples)[sample, 0]
            yield Painted(triangle.astype(np.int64), x + box[0], row + box[1], hits.astype(np.int8), values)
        elif stop - first == 1:
            raise InputError("the OpenGL driver covers different pixels each time that it draws one triangle")
        else:
            for half in Layer(first, (first + stop) // 2, box), Layer((first + stop) // 2, stop, box):
                yield from self._layer(half, census, passes, components)
