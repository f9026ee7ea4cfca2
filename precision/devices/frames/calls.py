"""Calls of WebGL 2: the one way in which a frame is drawn on a device, and anything is drawn through OpenGL.

An argument in capitals is a constant of GL, and one that starts with @ is an object. Beside WebGL's own calls
there are a few, such as `link` and `uniforms`, that need the driver's answers. Those take named arguments,
and are methods of the `Player` in browser/player.js and in opengl/player.py.
"""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, NamedTuple

Call = list[Any]  # its name, and its arguments; named ones are one dict

BITS = {"color": 0x4000, "depth": 0x100, "stencil": 0x400}  # of clear and blitFramebuffer
DTYPES = {"FLOAT": "<f4", "UNSIGNED_BYTE": "u1", "UNSIGNED_INT": "<u4"}  # of what is read back
DEPTH_FORMATS = {
    "unorm16": "DEPTH_COMPONENT16",
    "unorm24": "DEPTH_COMPONENT24",
    "float32": "DEPTH_COMPONENT32F",
}


class FrameScript(NamedTuple):
    """A whole frame. After it, the screen is the framebuffer that is read from."""

    setup: list[Call]
    frame: list[Call]
    frames: int  # how often `frame` is carried out
    finish: list[Call]
    size: tuple[int, int]
    read_as: str  # FLOAT or UNSIGNED_BYTE


class Calls:
    """`gl.viewport(0, 0, 8, 8)` only adds to `gl.written`."""

    def __init__(self, numbers: Iterator[int] | None = None) -> None:
        self.written: list[Call] = []
        self.numbers = numbers or count()
        self._programs: dict[tuple[str, str], str] = {}

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return lambda *arguments, **named: self.written.append([name, *([named] if named else arguments)])

    def new(self, kind: str) -> str:
        """Make a Buffer, a Texture or the like, and return what stands for it."""
        name = f"@{next(self.numbers)}"
        self.create(kind=kind, name=name)
        return name

    def program(self, vertex: str, fragment: str) -> str:
        """Each pair of shaders is linked once."""
        if (vertex, fragment) not in self._programs:
            self.link(program=(name := self.new("Program")), vertex=vertex, fragment=fragment)
            self._programs[vertex, fragment] = name
        return self._programs[vertex, fragment]

    def switch(self, capability: str, is_on: Any) -> None:
        (self.enable if is_on else self.disable)(capability)


def constant(word: str) -> str:
    """GL's name for a frame's word: a blend factor, a test, a stencil step, a filter or a wrap mode."""
    return OTHERWISE_NAMED.get(word, word.upper())


OTHERWISE_NAMED = {
    "less-equal": "LEQUAL", "greater-equal": "GEQUAL", "not-equal": "NOTEQUAL",
    "add": "FUNC_ADD", "subtract": "FUNC_SUBTRACT", "reverse_subtract": "FUNC_REVERSE_SUBTRACT",
    "increment": "INCR", "decrement": "DECR", "increment_wrap": "INCR_WRAP", "decrement_wrap": "DECR_WRAP",
    "clamp": "CLAMP_TO_EDGE", "mirror": "MIRRORED_REPEAT", "both": "FRONT_AND_BACK",
}  # fmt: skip
