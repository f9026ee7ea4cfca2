"""A whole frame through the driver's own depth test: each sample's winner, and the depth that is stored."""

from collections.abc import Sequence
from ctypes import c_float, c_int, c_uint, c_void_p
from typing import Any

import numpy as np

from precision.devices.device import DepthImage
from precision.devices.opengl.context import call, set_conventions
from precision.devices.opengl.painter import FRAGMENT_SHADER, VERTEX_SHADER
from precision.devices.opengl.samples import SampleReader, read
from precision.errors import InputError
from precision.pipeline.depth import CODES
from precision.pipeline.settings import Framebuffer

FORMATS = {"unorm16": 0x81A5, "unorm24": 0x81A6, "float32": 0x8CAC}
TESTS = {"less": "<", "less-equal": "<=", "greater": ">", "greater-equal": ">="}
POLYGON_OFFSET_FILL, DEPTH_COMPONENT, UNSIGNED_INT, FLOAT = 0x8037, 0x1902, 0x1405, 0x1406
RENDERBUFFER = 0x8D41
WORDS = {"version": 330, "qualifier": "flat", "colour": "varied"}

Draw = tuple[int, int, float, float, float]  # first and stop triangle, and the bias: constant, slope, clamp


def paint_depth(
    context: Any, frame: Framebuffer, format: str, test: str, position: np.ndarray, draws: Sequence[Draw]
) -> DepthImage:
    """In OpenGL's rows. `position` is (triangles, 3, 4), in float32."""
    size, samples = (frame.width, frame.height), frame.samples if frame.samples > 1 else 0
    reader, before = SampleReader(context, size, samples) if samples else None, context.fbo
    depths = context.depth_renderbuffer(size, samples=samples)  # of 24 bits, so it is given new storage
    call(context, "glBindRenderbuffer", [c_uint] * 2, RENDERBUFFER, depths.glo)
    call(
        context,
        "glRenderbufferStorageMultisample",
        [c_uint] * 5,
        RENDERBUFFER,
        samples,
        FORMATS[format],
        *size,
    )
    target = context.framebuffer(reader.texture if reader else context.texture(size, 4, dtype="f4"), depths)
    target.use()
    target.clear(depth=float(test.startswith("less")))

    numbers = np.broadcast_to(
        np.arange(1, len(position) + 1, dtype=np.float32)[:, None, None], position.shape
    )
    content = [
        (context.buffer(v.tobytes()), "4f", name) for v, name in ((position, "position"), (numbers, "given"))
    ]
    program = context.program(VERTEX_SHADER.format(**WORDS), FRAGMENT_SHADER.format(**WORDS))
    vertices = context.vertex_array(program, content)
    set_conventions(context, frame)
    context.depth_func = TESTS[test]
    context.enable(context.DEPTH_TEST)
    context.enable_direct(POLYGON_OFFSET_FILL)
    try:
        for first, stop, constant, slope, clamp in draws:
            if not clamp:
                call(context, "glPolygonOffset", [c_float] * 2, slope, constant)
            elif context.version_code >= 460 or "GL_ARB_polygon_offset_clamp" in context.extensions:
                call(context, "glPolygonOffsetClamp", [c_float] * 3, slope, constant, clamp)
            else:
                raise InputError("a bias with a clamp needs OpenGL 4.6, which this driver does not have")
            vertices.render(first=3 * first, vertices=3 * (stop - first))
    finally:
        context.disable(context.DEPTH_TEST)
        context.disable_direct(POLYGON_OFFSET_FILL)

    box, shape = (0, 0, *size), (frame.height, frame.width, frame.samples)
    winner = (reader.read(box, then=target) if reader else read(target, box))[:, 0].astype(np.int32) - 1
    stored = None
    if not reader:  # OpenGL cannot read a multisampled buffer's own bits
        bits = np.empty(shape, np.uint32 if format in CODES else np.float32)
        type = UNSIGNED_INT if format in CODES else FLOAT
        call(context, "glReadPixels", [c_int] * 6 + [c_void_p], *box, DEPTH_COMPONENT, type, bits.ctypes.data)
        codes = CODES.get(format)
        stored = np.rint(bits / (2**32 - 1) * codes) / codes if codes else bits.astype(np.float64)
    if before:
        before.use()
    if (error := context.error) != "GL_NO_ERROR":
        raise InputError(f"the OpenGL driver reported {error}")
    return DepthImage(winner.reshape(shape), stored)
