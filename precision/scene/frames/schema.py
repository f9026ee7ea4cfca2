"""Every key of a case with `[[draw]]`. See ../schema.py; docs/reference/frames.md describes each.

An array is `Any` here: a list, or the name of a .npy file.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from precision.errors import InputError
from precision.scene.keys import choice, finite_number, key, numbers, whole_number
from precision.scene.objects import Bias
from precision.scene.schema import MAX_VIEWPORT, Conventions, DeviceKeys, Samples, ShaderKeys, Viewport
from precision.scene.textures.keys import SamplerKeys, TextureTable

SCREEN = "screen"
MAX_FRAMES = 100_000
MAX_INSTANCES = 2**24
MAX_OUTPUTS = 8
FACTORS = (
    *("zero", "one", "src_alpha_saturate"),
    *(
        f"{inverse}{side}_{part}"
        for side in ("src", "dst", "constant")
        for part in ("color", "alpha")
        for inverse in ("", "one_minus_")
    ),
)
EQUATIONS = ("add", "subtract", "reverse_subtract", "min", "max")
TESTS = ("never", "less", "equal", "less-equal", "greater", "not-equal", "greater-equal", "always")
TOPOLOGIES = ("list", "strip", "fan", "lines", "line_strip", "line_loop", "points")
COLOR_FORMATS = ("unorm8", "srgb8", "rgb10a2", "r11g11b10", "float16", "float32", "none")
AS_IN_GL = {"lequal": "less-equal", "gequal": "greater-equal", "notequal": "not-equal", "false": "off"}
AS_IN_GL |= {"triangles": "list", "triangle_strip": "strip", "triangle_fan": "fan"}
AS_IN_GL |= {"rgba8": "unorm8", "srgb8_alpha8": "srgb8", "rgba16f": "float16", "rgba32f": "float32"}
AS_IN_GL |= {"rgb10_a2": "rgb10a2", "r11f_g11f_b10f": "r11g11b10"}


def _several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _between(least: int, most: int, given: Any) -> int:
    number = finite_number(given)
    if number.denominator != 1 or not least <= number <= most:
        raise InputError(f"must be a whole number from {least} to {most}, not {given}")
    return int(number)


def _single(given: Any) -> Fraction:
    if abs(number := finite_number(given)) >= 2**128:
        raise InputError(f"must be within float32's range, not {given}")
    return number


def _one_of(kind: str, known: tuple[str, ...], given: Any) -> str:
    """By our name or by OpenGL's."""
    return choice(kind, AS_IN_GL.get(str(given).lower(), given), known)


def _rectangle(given: Any) -> tuple[int, ...]:
    side = partial(_between, -2 * MAX_VIEWPORT, 2 * MAX_VIEWPORT)
    return numbers(given, 4, "x, y, a width and a height, in pixels", side)


def _factors(given: Any) -> tuple[str, ...]:
    if len(factors := _several(given)) not in (2, 4):
        raise InputError('expected 2 factors, or 4 with those of alpha, such as ["one", "one"]')
    return tuple(choice("blend factor", each, FACTORS) for each in factors)


def _equations(given: Any) -> tuple[str, ...]:
    if len(equations := _several(given)) not in (1, 2):
        raise InputError("expected one equation, or one for colour and one for alpha")
    return tuple(choice("blend equation", each, EQUATIONS) for each in equations)


def _channels(given: Any) -> str:
    if not isinstance(given, str) or set(given.lower()) - set("rgba"):
        raise InputError('expected the channels that are written, such as "rgb", or "" for none')
    return given.lower()


def _names(given: Any) -> tuple[str, ...]:
    if not (names := _several(given)) or not all(isinstance(each, str) for each in names):
        raise InputError("expected a name in quotes, or a list of names")
    return tuple(names)


Color = Annotated[tuple[Fraction, ...], partial(numbers, count=4, expected="4 channels", check=_single)]
Range = Annotated[tuple[Fraction, ...], partial(numbers, count=2, expected="[near, far]", check=_single)]
Rectangle = Annotated[tuple[int, ...], _rectangle]
Byte = Annotated[int, partial(_between, 0, 255)]
Count = Annotated[int, partial(_between, 0, 2**31)]
Names = Annotated[tuple[str, ...], _names]
StencilStep = Literal[
    "keep", "zero", "replace", "increment", "decrement", "invert", "increment_wrap", "decrement_wrap"
]
ColorFormat = Annotated[str, partial(_one_of, "format", COLOR_FORMATS)]
Topology = Annotated[str, partial(_one_of, "topology", TOPOLOGIES)]
StencilTest = Annotated[str, partial(_one_of, "test", TESTS)]
DepthTest = Annotated[str, partial(_one_of, "test", (*TESTS, "off"))]


@dataclass(frozen=True, eq=False, kw_only=True)
class Target(SamplerKeys):
    """`[target.NAME]`: what draws write to, and later ones read."""

    size: Viewport | None = key("The width and height, if not the viewport's.", None)
    color: ColorFormat = key("The format of its colours.", "unorm8")
    channels: Annotated[int, partial(whole_number, most=4)] = key("Those it lacks read as 0, 0, 0, 1.", 4)
    depth: Literal["unorm16", "unorm24", "float32"] | None = key("The format of its depth buffer.", None)
    stencil: bool = key("Whether it has 8 bits of stencil.", False)
    samples: Samples | None = key("Samples in a pixel. The screen's default is the frame's.", None)
    clear: Color = key("The colour that it starts with.", (0, 0, 0, 1))
    clear_depth: Fraction = key("The depth that it starts with.", Fraction(1))
    clear_stencil: Byte = key("The stencil that it starts with.", 0)
    file: Any = key("The colours that it starts with, in place of `clear`.", None)
    depth_file: Any = key("The depths that it starts with, in place of `clear_depth`.", None)
    keep: bool = key("Whether it starts afresh only before the first frame.", False)


@dataclass(frozen=True, eq=False, kw_only=True)
class Binding(SamplerKeys):
    """What a draw gives one sampler. If it has any key of a sampler, it takes none from the texture."""

    filter: Literal["nearest", "linear", "trilinear"] = key("Sets the three filters.", None)
    texture: Names = key("A texture, a target, or a target's `.depth`; or a target for each face or layer.")


@dataclass(frozen=True)
class Stencil:
    """The stencil test, and what becomes of the stencil."""

    test: StencilTest = key("How the reference must compare with the stencil.", "always")
    reference: Byte = key("What is compared, and what `replace` writes.", 0)
    read_mask: Byte = key("The bits that are compared.", 255)
    write_mask: Byte = key("The bits that are written.", 255)
    on_fail: StencilStep = key("If the stencil test fails.", "keep")
    on_depth_fail: StencilStep = key("If it passes, and the depth test fails.", "keep")
    on_pass: StencilStep = key("If both pass.", "keep")


@dataclass(frozen=True)
class Clear:
    """What a clear writes. It leaves a buffer that it does not name."""

    color: Color | None = key("For every colour target.", None)
    depth: Fraction | None = key("From 0 to 1.", None)
    stencil: Byte | None = key("Under the `write_mask` of the draw's `stencil`.", None)


@dataclass(frozen=True)
class Blit:
    """A copy from another target into the draw's `viewport`. A negative width or height mirrors it."""

    source: str = key("The target that is copied. Its samples are resolved.")
    rectangle: Rectangle | None = key("The part of it, if not all.", None)
    filter: Literal["nearest", "linear"] = key("For colours that are scaled.", "nearest")
    buffers: list[Literal["color", "depth", "stencil"]] | None = key("By default, colour.", None)


@dataclass(frozen=True, eq=False)
class Pixels:
    """Arrays or images of the target's size, which are put in it."""

    color: Any = key("The colours.", None)
    depth: Any = key("The depths.", None)
    where: Any = key("Not 0 at the pixels that change. By default all do.", None)


@dataclass(frozen=True, eq=False, kw_only=True)
class Draw(ShaderKeys):
    """`[[draw]]`: shaders and vertices; or else a `clear`, a `blit` or `pixels`."""

    name: str = key("What reports call it. By default it is numbered.", "")
    target: Names = key('The target, or one for each colour output, with "" to skip one.', (SCREEN,))
    depth_target: str | None = key("Whose depth and stencil it uses, if not the first target's.", None)

    vertex: Path | None = key("The vertex shader's file. From Python, a `Shader` will do.", None)
    fragment: Path | None = key("The fragment shader's.", None)
    textures: dict[str, Any] = key("For each sampler, a name or a `Binding`.", {})

    topology: Topology = key("What the vertices make.", "list")
    vertices: dict[str, Any] = key("By name: an array with a row for each vertex.", {})
    indices: Any = key("The vertices in order of drawing. −1 starts a new strip, fan or loop.", None)
    first: Count = key("The first of the indices that is drawn, or else of the vertices.", 0)
    count: Count | None = key("How many are, if not all the rest.", None)
    per_instance: dict[str, Any] = key("By name: an array with a row for each instance.", {})
    instances: Annotated[int, partial(_between, 0, MAX_INSTANCES)] | None = key("If not one a row.", None)

    viewport: Rectangle | None = key("The part of the target that clip space fills.", None)
    scissor: Rectangle | None = key("The part of the target that may change.", None)
    depth_range: Range = key("The window depths of the near and far planes.", (0, 1))
    cull: Literal["none", "back", "front", "both"] = key("Which faces are not drawn.", "none")
    front_face: Literal["counterclockwise", "clockwise"] | None = key("If not as in the API.", None)
    bias: Bias = key("The polygon offset.", Bias())
    line_width: Annotated[Fraction, _single] = key("In pixels.", Fraction(1))
    alpha_to_coverage: bool = key("Whether alpha is the share of the samples that is drawn.", False)
    depth_test: DepthTest = key("When off, none is written.", "less")
    depth_write: bool = key("Whether a fragment that passes writes its depth.", True)
    stencil: Stencil | None = key("With none, the stencil is neither tested nor written.", None)
    stencil_back: Stencil | None = key("For back faces, if it differs.", None)
    blend: Annotated[tuple[str, ...], _factors] | None = key("The source's factor and the target's.", None)
    blend_equation: Annotated[tuple[str, ...], _equations] = key("For colour, and for alpha.", ("add",))
    blend_color: Color = key("The constant of the factors.", (0, 0, 0, 0))
    color_mask: Annotated[str, _channels] = key("The channels that are written.", "rgba")

    clear: Clear | None = key("A clear, within the scissor and the masks.", None)
    blit: Blit | None = key("A copy, within the scissor.", None)
    pixels: Pixels | None = key("Pixels to put in the target as they are.", None)
    not_modelled: str | None = key("Why it cannot be drawn. Any `pixels` stand in for it.", None)


@dataclass(frozen=True, eq=False, kw_only=True)
class FrameFile(DeviceKeys, Conventions):
    """The top of a case file with `[[draw]]`."""

    frames: Annotated[int, partial(whole_number, most=MAX_FRAMES)] = key("How often all is drawn.", 1)
    browser: Path | None = key("The picture that a browser drew, with its top row first.", None)
    notes: list[str] = key("What else the user should know of how it was recorded.", [])
    target: dict[str, Target] = key("By name. The screen is always there.", {})
    texture: dict[str, TextureTable] = key("By name.", {})
    draw: list[Draw] = key("In order.")

    HINTS: ClassVar = dict.fromkeys(
        ("triangle", "object", "ground", "mesh", "camera", "shader"),
        "a case with [[draw]] has its geometry, its camera and its shaders in the draws",
    )
