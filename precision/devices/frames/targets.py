"""A frame's targets on a device: their buffers, and the copies between them."""

from collections.abc import Sequence
from typing import NamedTuple

from precision.devices.frames.calls import BITS, DEPTH_FORMATS, Calls
from precision.devices.frames.textures import FACES, allocated
from precision.scene.frames.frame import DEPTH, Frame

COLORS = {
    "unorm8": "{}8", "srgb8": "SRGB8_ALPHA8", "rgb10a2": "RGB10_A2", "r11g11b10": "R11F_G11F_B10F",
    "float16": "{}16F", "float32": "{}32F",
}  # fmt: skip


class Attachment(NamedTuple):
    """What a framebuffer can hold."""

    name: str
    internal: str  # its format
    part: str | int = "TEXTURE_2D"  # or RENDERBUFFER, a cube's face, or a layer

    def attach(self, gl: Calls, place: int) -> None:
        point = f"COLOR_ATTACHMENT{place}"
        if "DEPTH" in self.internal:
            point = "DEPTH_STENCIL_ATTACHMENT" if "STENCIL" in self.internal else "DEPTH_ATTACHMENT"
        if isinstance(self.part, int):
            gl.framebufferTextureLayer("FRAMEBUFFER", point, self.name, 0, self.part)
        elif self.part == "RENDERBUFFER":
            gl.framebufferRenderbuffer("FRAMEBUFFER", point, self.part, self.name)
        else:
            gl.framebufferTexture2D("FRAMEBUFFER", point, self.part, self.name, 0)


class DeviceTargets:
    """Everything is made by `setup` when it is first asked for. A buffer is named as a texture names it."""

    def __init__(self, frame: Frame, setup: Calls) -> None:
        self.frame, self.setup = frame, setup
        self._images: dict[tuple[str, bool], Attachment] = {}
        self._framebuffers: dict[tuple[Attachment | None, ...], str] = {}

    def image(self, buffer: str, resolved: bool = False) -> Attachment | None:
        """What is drawn into, or the texture that its samples are `resolved` to. None if it has none."""
        name, gl = buffer.removesuffix(DEPTH), self.setup
        samples = 1 if resolved else self.frame.samples_in(name)
        if not (internal := self._internal(buffer)):
            return None
        if (buffer, samples > 1) not in self._images:
            if samples > 1:
                image = Attachment(gl.new("Renderbuffer"), internal, "RENDERBUFFER")
                gl.bindRenderbuffer("RENDERBUFFER", image.name)
                gl.renderbufferStorageMultisample("RENDERBUFFER", samples, internal, *self.frame.size(name))
            else:
                image = Attachment(self._texture("2d", internal, self.frame.size(name)), internal)
            self._images[buffer, samples > 1] = image
        return self._images[buffer, samples > 1]

    def _internal(self, buffer: str) -> str | None:
        target = self.frame.target[buffer.removesuffix(DEPTH)]
        if not buffer.endswith(DEPTH):
            if target.color in ("float16", "float32", "r11g11b10"):
                self.setup.need(extension="EXT_color_buffer_float")
            channels = {1: "R", 2: "RG"}.get(target.channels, "RGBA")
            return COLORS.get(target.color, "").format(channels)
        if target.stencil:
            return "DEPTH32F_STENCIL8" if target.depth == "float32" else "DEPTH24_STENCIL8"
        return target.depth and DEPTH_FORMATS[target.depth]

    def _texture(self, kind: str, internal: str, size: tuple[int, ...]) -> str:
        return allocated(self.setup, kind, internal, size, max(size[:2]).bit_length())

    def framebuffer(self, *images: Attachment | None) -> str:
        """Colours go to the outputs in their order."""
        if images not in self._framebuffers:
            gl = self.setup
            self._framebuffers[images] = name = gl.new("Framebuffer")
            gl.bindFramebuffer("FRAMEBUFFER", name)
            outputs = []
            for place, image in enumerate(images):
                if image:
                    image.attach(gl, place)
                if not (image and "DEPTH" in image.internal):
                    outputs.append(f"COLOR_ATTACHMENT{place}" if image else "NONE")
            gl.drawBuffers(outputs[:8] or ["NONE"])
        return self._framebuffers[images]

    def resolved(self, gl: Calls, buffer: str) -> Attachment:
        """A buffer with one sample for each pixel."""
        drawn, resolved = self.image(buffer), self.image(buffer, resolved=True)
        assert drawn and resolved
        if drawn != resolved:
            self._copy(gl, buffer, drawn, resolved)
        return resolved

    def as_texture(self, gl: Calls, buffers: Sequence[str], kind: str) -> str:
        """One buffer, or a copy of several as faces or layers."""
        images = [self.resolved(gl, buffer) for buffer in buffers]
        if kind == "2d":
            return images[0].name
        size = (*self.frame.size(buffers[0].removesuffix(DEPTH)), len(buffers))
        name = self._texture(kind, images[0].internal, size)
        for n, (buffer, image) in enumerate(zip(buffers, images, strict=True)):
            self._copy(gl, buffer, image, Attachment(name, image.internal, FACES[n] if kind == "cube" else n))
        return name

    def _copy(self, gl: Calls, buffer: str, source: Attachment, to: Attachment) -> None:
        whole = 0, 0, *self.frame.size(buffer.removesuffix(DEPTH))
        gl.disable("SCISSOR_TEST")
        gl.bindFramebuffer("READ_FRAMEBUFFER", self.framebuffer(source))
        gl.bindFramebuffer("DRAW_FRAMEBUFFER", self.framebuffer(to))
        bits = BITS["depth"] | BITS["stencil"] if buffer.endswith(DEPTH) else BITS["color"]
        gl.blitFramebuffer(*whole, *whole, bits, "NEAREST")
