"""Carries out calls (../frames/calls.py) through OpenGL. Import it only once a context is open."""

import os
from collections.abc import Callable
from ctypes import c_float, c_uint, c_void_p
from typing import Any

import numpy as np

from precision.devices.frames.calls import DTYPES, Calls, FrameScript
from precision.devices.opengl.context import call, has_clip_control
from precision.errors import InputError

os.environ["PYOPENGL_ERROR_CHECKING"] = "0"  # it is done here, on every platform

try:
    from OpenGL import GL  # which reads that when it is imported
    from OpenGL.error import NullFunctionError
    from OpenGL.raw.GL.VERSION import GL_1_0, GL_1_5  # its wrappers take longer than a small draw does
except ImportError:
    raise InputError("drawing through OpenGL needs the gpu extra: pip install PyOpenGL") from None

ALWAYS_IN_WEBGL = ("FRAMEBUFFER_SRGB", "TEXTURE_CUBE_MAP_SEAMLESS", "PROGRAM_POINT_SIZE")
BLOCK_LAYOUT = ("BLOCK_INDEX", "OFFSET", "ARRAY_STRIDE", "MATRIX_STRIDE", "IS_ROW_MAJOR")


class Player(Calls):
    """`gl.viewport(0, 0, 8, 8)` is carried out at once, and gives the driver's answer if it has one."""

    def __init__(self, context: Any) -> None:
        super().__init__()
        self.context = context
        self.objects: dict[str, int] = {}  # and the constants that have been used
        self.blocks: dict[str, list[tuple[int, int]]] = {}  # of each program: their buffers and sizes
        self.draw, self._query = "", GL.glGenQueries(1).item()

    def screen(self, script: FrameScript) -> np.ndarray:
        """The screen as (height, width, 4), in a context that is new."""
        for each in ALWAYS_IN_WEBGL:
            self.enable(each)
        for calls in script.setup, *[script.frame] * script.frames, script.finish:
            for name, *arguments in calls:
                named = arguments.pop() if hasattr(Player, name) else {}
                try:
                    getattr(self, name)(*arguments, **named)
                except NullFunctionError:
                    raise InputError(f"{self.draw}the OpenGL driver lacks {name}") from None
                self.check(f"{arguments[1]} samples" if name == "renderbufferStorageMultisample" else name)
        pixels = self.pixels((0, 0, *script.size), "RGBA", script.read_as)
        self.check("readPixels")
        return pixels

    def check(self, what: str) -> None:
        """Raise any error of the calls since the last check."""
        if code := GL.glGetError():
            raise InputError(f"{self.draw}the OpenGL driver refuses {what}, with error {code:#x}")

    def pixels(self, box: tuple[int, ...], format: str = "RGBA", type: str = "FLOAT") -> np.ndarray:
        """(height, width, channels), of the framebuffer that is read from."""
        pixels = np.empty((box[3], box[2], 4 if format == "RGBA" else 1), DTYPES[type])
        GL_1_0.glReadPixels(*box, self._value(format), self._value(type), c_void_p(pixels.ctypes.data))
        return pixels

    def counted_triangles(self, first: int, stop: int) -> int:
        """Draw a run of triangles, and count their fragments."""
        GL_1_5.glBeginQuery(GL.GL_SAMPLES_PASSED, self._query)
        GL.glDrawArrays(GL.GL_TRIANGLES, 3 * first, 3 * (stop - first))
        GL_1_5.glEndQuery(GL.GL_SAMPLES_PASSED)
        GL_1_5.glGetQueryObjectuiv(self._query, GL.GL_QUERY_RESULT, fragments := (c_uint * 1)())
        return fragments[0]

    def __getattr__(self, name: str) -> Callable[..., Any]:
        function = getattr(GL, f"gl{name[0].upper()}{name[1:]}")
        vars(self)[name] = lambda *arguments: function(*map(self._value, arguments))
        return vars(self)[name]

    def _value(self, argument: Any) -> Any:
        if isinstance(argument, str):
            if argument not in self.objects:
                self.objects[argument] = int(getattr(GL, f"GL_{argument}"))
            return self.objects[argument]
        return list(map(self._value, argument)) if isinstance(argument, list) else argument

    def place(self, draw: str) -> None:
        self.draw = f"draw {draw!r}: "

    def need(self, extension: str) -> None:
        """What WebGL has as an extension is part of OpenGL."""

    def conventions(self, flipped: bool, zero_to_one: bool) -> None:
        if not has_clip_control(self.context):
            raise InputError("the OpenGL driver lacks the clip control that this API's conventions need")
        origin = GL.GL_UPPER_LEFT if flipped else GL.GL_LOWER_LEFT
        depths = GL.GL_ZERO_TO_ONE if zero_to_one else GL.GL_NEGATIVE_ONE_TO_ONE
        call(self.context, "glClipControl", [c_uint] * 2, origin, depths)

    def bias(self, slope: float, units: float, clamp: float) -> None:
        if not clamp:
            self.polygonOffset(slope, units)
        elif self.context.version_code >= 460 or "GL_ARB_polygon_offset_clamp" in self.context.extensions:
            call(self.context, "glPolygonOffsetClamp", [c_float] * 3, slope, units, clamp)
        else:
            raise InputError("a bias with a clamp needs OpenGL 4.6, which this driver does not have")

    def create(self, kind: str, name: str) -> None:
        made = GL.glCreateProgram() if kind == "Program" else getattr(GL, f"glGen{kind}s")(1)
        self.objects[name] = int(made)

    def link(self, program: str, vertex: str, fragment: str) -> None:
        id = self.objects[program]
        for stage, source in (GL.GL_VERTEX_SHADER, vertex), (GL.GL_FRAGMENT_SHADER, fragment):
            GL.glShaderSource(shader := GL.glCreateShader(stage), source)
            GL.glCompileShader(shader)
            if not GL.glGetShaderiv(shader, GL.GL_COMPILE_STATUS):
                self._refuse(GL.glGetShaderInfoLog(shader))
            GL.glAttachShader(id, shader)
        GL.glLinkProgram(id)
        if not GL.glGetProgramiv(id, GL.GL_LINK_STATUS):
            self._refuse(GL.glGetProgramInfoLog(id))
        self.blocks[program], size = [], np.zeros(1, np.int32)
        for block in range(GL.glGetProgramiv(id, GL.GL_ACTIVE_UNIFORM_BLOCKS)):
            GL.glUniformBlockBinding(id, block, block)
            GL.glGetActiveUniformBlockiv(id, block, GL.GL_UNIFORM_BLOCK_DATA_SIZE, size)
            self.blocks[program].append((GL.glGenBuffers(1), size.item()))

    def _refuse(self, log: bytes) -> None:
        first = log.decode(errors="replace").strip().partition("\n")[0]
        raise InputError(f"{self.draw}the OpenGL driver refuses its shaders: {first}")

    def attribute(self, program: str, name: str, type: str, columns: int, divisor: int) -> None:
        first = GL.glGetAttribLocation(self.objects[program], name)
        for column in range(columns if first >= 0 else 0):
            layout = 16 * columns, GL.GLvoidp(16 * column)
            GL.glEnableVertexAttribArray(first + column)
            GL.glVertexAttribDivisor(first + column, divisor)
            if type == "FLOAT":
                GL.glVertexAttribPointer(first + column, 4, GL.GL_FLOAT, False, *layout)
            else:
                GL.glVertexAttribIPointer(first + column, 4, self._value(type), *layout)

    def uniforms(self, program: str, uniforms: list[dict[str, Any]]) -> None:
        GL.glUseProgram(id := self.objects[program])
        words = [np.zeros(size // 4, np.uint32) for _, size in self.blocks[program]]
        for each in uniforms:
            values = each["values"]
            if (location := GL.glGetUniformLocation(id, each["name"])) >= 0:
                getattr(self, each["call"])(location, len(values), *[False] * (values.shape[1] > 1), values)
            elif words and (layout := _layout(id, each["name"])):
                block, offset, array_stride, matrix_stride, by_rows = layout
                strides = array_stride, *((4, matrix_stride) if by_rows else (matrix_stride, 4))
                places = offset + np.tensordot(strides, np.indices(values.shape), 1)
                words[block][places // 4] = values.view(np.uint32)
        for block, ((buffer, _), data) in enumerate(zip(self.blocks[program], words, strict=True)):
            GL.glBindBufferBase(GL.GL_UNIFORM_BUFFER, block, buffer)
            GL.glBufferData(GL.GL_UNIFORM_BUFFER, data, GL.GL_DYNAMIC_DRAW)


def _layout(program: int, name: str) -> list[int] | None:
    """Where a member lies in its block, if the program has it."""
    index, answers = np.zeros(1, np.uint32), np.zeros((len(BLOCK_LAYOUT), 1), np.int32)
    GL.glGetUniformIndices(program, 1, [name], index)
    if index[0] == GL.GL_INVALID_INDEX:
        return None
    for key, answer in zip(BLOCK_LAYOUT, answers, strict=True):
        GL.glGetActiveUniformsiv(program, 1, index, getattr(GL, f"GL_UNIFORM_{key}"), answer)
    return answers[:, 0].tolist()
