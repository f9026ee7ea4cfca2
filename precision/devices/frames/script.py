"""A frame's draws as calls."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from precision.devices.frames.calls import BITS, Calls, FrameScript, constant
from precision.devices.frames.programs import program_of, uniform, uniforms, vertex_array
from precision.devices.frames.targets import DeviceTargets
from precision.devices.frames.textures import KINDS, sampler, uploaded
from precision.languages import SHADER_STAGES
from precision.languages.sampling.formats import as_rgba
from precision.languages.sampling.texture import SamplerState, Texture
from precision.languages.spirv.module import Type
from precision.measuring import Buffers, Linked, ShaderLibrary, given_texture, state_in
from precision.scene.frames.build import in_draw
from precision.scene.frames.frame import DEPTH, Frame, depth_target, has_shaders
from precision.scene.frames.primitives import instance_count, primitives
from precision.scene.frames.schema import SCREEN, Binding, Blit, Clear, Draw, Pixels, Stencil

PRIMITIVES = {1: "POINTS", 2: "LINES", 3: "TRIANGLES"}
FILL_VERTEX = """#version 300 es
void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0.5, 1); }"""
PUT_FRAGMENT = """#version 300 es
uniform highp sampler2D colors, depths_and_mask;
out highp vec4 color;
void main() {
    color = texelFetch(colors, ivec2(gl_FragCoord.xy), 0);
    highp vec2 other = texelFetch(depths_and_mask, ivec2(gl_FragCoord.xy), 0).rg;
    if (other.y == 0.0) discard;
    gl_FragDepth = other.x;
}"""


def script_of(frame: Frame) -> FrameScript:
    writer = ScriptWriter(frame)
    setup, first = writer.setup, Calls(writer.setup.numbers)
    each, finish = Calls(setup.numbers), Calls(setup.numbers)
    for name, target in frame.target.items():
        start = Clear(target.clear, target.clear_depth, target.clear_stencil)
        writer.write(first if target.keep else each, Draw(target=(name,), clear=start))
        if target.file is not None or target.depth_file is not None:
            given = Draw(target=(name,), pixels=Pixels(target.file, target.depth_file))
            writer.write(first if target.keep else each, given)
    for draw in frame.draw:
        with in_draw(draw):
            each.place(draw=draw.name)
            setup.place(draw=draw.name)
            writer.write(each, draw)
    screen = writer.targets.resolved(finish, SCREEN)
    finish.bindFramebuffer("READ_FRAMEBUFFER", writer.targets.framebuffer(screen))
    calls, is_float = (setup.written + first.written, each.written), "F" in screen.internal
    return FrameScript(
        *calls, frame.frames, finish.written, frame.viewport, "FLOAT" if is_float else "UNSIGNED_BYTE"
    )


class ScriptWriter:
    """What is made once goes to `setup`, and what a draw does to the `gl` that is given."""

    def __init__(self, frame: Frame) -> None:
        self.frame, self.setup, self.library = frame, Calls(), ShaderLibrary()
        self.targets = DeviceTargets(frame, self.setup)
        self._sampler, self._texture = cache(partial(sampler, self.setup)), cache(self._new_texture)
        self.setup.disable("DITHER")
        is_flipped = (frame.y_axis == "up") != frame.rows_run_up
        if is_flipped or frame.depth_range == "zero-to-one":
            self.setup.conventions(flipped=is_flipped, zero_to_one=frame.depth_range == "zero-to-one")

    def write(self, gl: Calls, draw: Draw) -> None:
        if has_shaders(draw):
            self._shaded(gl, draw)
        elif draw.clear:
            self._clear(gl, draw, draw.clear)
        elif draw.blit:
            self._blit(gl, draw, draw.blit)
        elif draw.pixels:
            self._put(gl, draw, draw.pixels)

    def _aim(self, gl: Calls, draw: Draw) -> None:
        """Where a draw may write."""
        images = [self.targets.image(name) if name else None for name in draw.target]
        depth = self.targets.image(depth_target(draw) + DEPTH)
        gl.bindFramebuffer("DRAW_FRAMEBUFFER", self.targets.framebuffer(*images, depth))
        gl.switch("SCISSOR_TEST", draw.scissor)
        if draw.scissor:
            gl.scissor(*draw.scissor)
        gl.colorMask(*(channel in draw.color_mask for channel in "rgba"))
        gl.depthMask(draw.depth_write)
        gl.stencilMask((draw.stencil or Stencil()).write_mask)

    def _channels(self, draw: Draw) -> int:
        """How many its targets have. A device's format may have more, which must keep 0, 0, 0, 1."""
        return max((self.frame.target[name].channels for name in draw.target if name), default=0)

    def _clear(self, gl: Calls, draw: Draw, clear: Clear) -> None:
        self._aim(gl, draw)
        if clear.color:
            gl.clearColor(*as_rgba(clear.color[: self._channels(draw)]).tolist())
        gl.clearDepth(float(clear.depth or 0))
        gl.clearStencil(clear.stencil or 0)
        gl.clear(sum(bit for name, bit in BITS.items() if getattr(clear, name) is not None))

    def _blit(self, gl: Calls, draw: Draw, blit: Blit) -> None:
        for kind in blit.buffers or ["color"]:
            source = self.targets.resolved(gl, blit.source + DEPTH * (kind != "color"))
            self._aim(gl, draw)
            gl.bindFramebuffer("READ_FRAMEBUFFER", self.targets.framebuffer(source))
            corners = []
            for rectangle, name in (blit.rectangle, blit.source), (draw.viewport, depth_target(draw)):
                x, y, width, height = rectangle or (0, 0, *self.frame.size(name))
                corners += [x, y, x + width, y + height]
            gl.blitFramebuffer(*corners, BITS[kind], constant(blit.filter) if kind == "color" else "NEAREST")

    def _put(self, gl: Calls, draw: Draw, pixels: Pixels) -> None:
        """By a draw of our own, which a multisampled target takes too."""
        buffers = Buffers(self.frame, depth_target(draw), False, False, "")
        blank, rows = np.zeros(buffers.shape[:2]), slice(None, None, -1 if self.frame.rows_run_up else 1)
        colors = blank[..., None] if pixels.color is None else buffers.colors_in(pixels.color)
        depths = blank if pixels.depth is None else buffers.depths_in(pixels.depth)
        mask = blank + 1 if pixels.where is None else buffers.pixels_in(pixels.where)[..., 0] != 0
        given = {"colors": colors, "depths_and_mask": np.dstack([depths, mask])}
        program = self.setup.program(FILL_VERTEX, PUT_FRAGMENT)
        for unit, texels in enumerate(given.values()):
            gl.activeTexture(f"TEXTURE{unit}")
            gl.bindTexture("TEXTURE_2D", uploaded(self.setup, Texture((texels[rows],), "float32")))
            gl.bindSampler(unit, self._sampler(SamplerState("nearest", "nearest"), False))
        gl.uniforms(program=program, uniforms=_units(given))
        plain = Draw(target=draw.target[:1], depth_target=draw.depth_target, depth_test="always")
        mask_of_colors = "" if pixels.color is None else "rgba"
        self._state(gl, replace(plain, color_mask=mask_of_colors, depth_write=pixels.depth is not None))
        gl.bindVertexArray(self.setup.new("VertexArray"))
        gl.drawArrays("TRIANGLES", 0, 3)

    def _shaded(self, gl: Calls, draw: Draw) -> None:
        corners = primitives(draw, self.frame.provoking)
        if not corners.size * instance_count(draw):
            return
        linked = Linked(draw, self.library, self.frame.mediump)
        program = program_of(self.setup, linked)
        types = {
            name: linked.loaded[s].ports[name].type for s in SHADER_STAGES for name in linked.samplers(s)
        }
        for unit, (name, type) in enumerate(types.items()):
            self._bind(gl, unit, draw.textures[name], type)
        gl.uniforms(program=program, uniforms=[*uniforms(linked), *_units(types)])
        self._state(gl, draw)
        gl.bindVertexArray(vertex_array(self.setup, program, linked))
        corners = np.roll(corners, -1, 1) if self.frame.provoking == "first" else corners  # GL's is the last
        self.setup.bindBuffer("ELEMENT_ARRAY_BUFFER", self.setup.new("Buffer"))
        self.setup.bufferData("ELEMENT_ARRAY_BUFFER", corners.astype(np.uint32), "STATIC_DRAW")
        mode = PRIMITIVES[corners.shape[1]]
        gl.drawElementsInstanced(mode, corners.size, "UNSIGNED_INT", None, instance_count(draw))

    def _bind(self, gl: Calls, unit: int, binding: Binding, type: Type) -> None:
        state, first, kind = state_in(self.frame, binding), binding.texture[0], KINDS[type.image]
        gl.activeTexture(f"TEXTURE{unit}")
        if is_target := first not in self.frame.texture:
            gl.bindTexture(kind, self.targets.as_texture(gl, binding.texture, type.image))
        else:
            gl.bindTexture(kind, self._texture(first, state.mip_filter, type.image, type.shadow))
        gl.texParameteri(kind, "TEXTURE_BASE_LEVEL", state.levels[0])
        gl.texParameteri(kind, "TEXTURE_MAX_LEVEL", state.levels[1])
        if type.whole or (first.endswith(DEPTH) and not type.shadow):  # WebGL filters neither
            between_levels = "none" if state.mip_filter == "none" or is_target else "nearest"
            state = replace(state, min_filter="nearest", mag_filter="nearest", mip_filter=between_levels)
        elif is_target and state.mip_filter != "none":
            gl.generateMipmap(kind)
        gl.bindSampler(unit, self._sampler(state, type.shadow))

    def _new_texture(self, name: str, mip_filter: str, kind: str, is_shadow: bool) -> str:
        texture = given_texture(self.frame.texture[name], SamplerState(mip_filter=mip_filter), False)
        return uploaded(self.setup, texture, kind, is_shadow)

    def _state(self, gl: Calls, draw: Draw) -> None:
        held = "rgba"[: self._channels(draw)]
        self._aim(gl, replace(draw, color_mask="".join(each for each in held if each in draw.color_mask)))
        tested = self.frame.target[depth_target(draw)]
        gl.viewport(*draw.viewport or (0, 0, *self.frame.size(depth_target(draw))))
        gl.depthRange(*map(float, draw.depth_range))
        gl.lineWidth(float(draw.line_width))
        gl.switch("SAMPLE_ALPHA_TO_COVERAGE", draw.alpha_to_coverage)

        front_face = draw.front_face or self.frame.front_face
        gl.frontFace("CCW" if (front_face == "counterclockwise") == (self.frame.y_axis == "up") else "CW")
        gl.switch("CULL_FACE", draw.cull != "none")
        gl.cullFace(constant("back" if draw.cull == "none" else draw.cull))

        gl.switch("DEPTH_TEST", tested.depth and draw.depth_test != "off")
        gl.depthFunc(constant("always" if draw.depth_test == "off" else draw.depth_test))
        gl.switch("POLYGON_OFFSET_FILL", draw.bias.slope or draw.bias.constant)
        gl.polygonOffset(float(draw.bias.slope), float(draw.bias.constant))

        gl.switch("STENCIL_TEST", draw.stencil or draw.stencil_back)
        front = draw.stencil or Stencil()
        for face, stencil in ("FRONT", front), ("BACK", draw.stencil_back or front):
            gl.stencilFuncSeparate(face, constant(stencil.test), stencil.reference, stencil.read_mask)
            gl.stencilOpSeparate(
                face, *map(constant, (stencil.on_fail, stencil.on_depth_fail, stencil.on_pass))
            )
            gl.stencilMaskSeparate(face, stencil.write_mask)

        gl.switch("BLEND", draw.blend or draw.blend_equation != ("add",))
        gl.blendFuncSeparate(*map(constant, ((draw.blend or ("one", "zero")) * 2)[:4]))
        gl.blendEquationSeparate(*map(constant, (draw.blend_equation * 2)[:2]))
        gl.blendColor(*map(float, draw.blend_color))


def _units(samplers: Iterable[str]) -> list[dict[str, Any]]:
    """The uniforms that give each sampler its place as its texture unit."""
    return [uniform(name, np.full((1, 1, 1), unit, np.int32)) for unit, name in enumerate(samplers)]
