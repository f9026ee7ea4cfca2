"""A picture of lookups in one texture, drawn here and by llvmpipe. Run it to print how many pixels match."""

import ctypes
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple
from unittest import mock

import numpy as np
from shader_runs import written

import precision as pr
from precision.devices.opengl.context import call, open_context
from precision.languages.sampling.formats import FORMATS, nearest_texels
from precision.languages.sampling.texture import SamplerState, Texture

SIZE = 48
SHAPES = {"2d": (12, 20), "cube": (6, 8, 8), "3d": (4, 6, 8), "array": (3, 8, 16)}
TARGETS = {"2d": 0x0DE1, "cube": 0x8513, "3d": 0x806F, "array": 0x8C1A}
TYPES = {
    "int8": 0x1400,
    "uint8": 0x1401,
    "int16": 0x1402,
    "uint16": 0x1403,
    "int32": 0x1404,
    "uint32": 0x1405,
}
TYPES |= {"float32": 0x1406, "float16": 0x140B}
INTERNAL = {  # by format and channels
    **{("unorm8", 1): 0x8229, ("unorm8", 2): 0x822B, ("unorm8", 3): 0x8051, ("unorm8", 4): 0x8058},
    **{("unorm16", 4): 0x805B, ("snorm8", 4): 0x8F97, ("snorm16", 4): 0x8F9B, ("srgb8", 4): 0x8C43},
    **{("float16", 4): 0x881A, ("float32", 4): 0x8814, ("uint8", 1): 0x8232, ("int16", 4): 0x8D88},
    **{("uint32", 4): 0x8D70, ("unorm16", 1): 0x81A5, ("unorm24", 1): 0x81A6, ("float32", 1): 0x8CAC},
}
DEPTHS = (0x81A5, 0x81A6, 0x8CAC)
WRAPS = {"repeat": 0x2901, "clamp": 0x812F, "mirror": 0x8370}
COMPARISONS = ["never", "less", "equal", "lequal", "greater", "notequal", "gequal", "always"]
SHADER = """#version 400
uniform {type} t;
out vec4 o;
void main() {{
    vec2 p = gl_FragCoord.xy / {size}.0;
    vec2 uv = mat2(1.93, 0.41, -0.37, 1.71) * p - 0.613;  // beyond every edge, and turned
    vec2 far = (uv + 0.2) / (1.213 - 1.13 * p.y);  // a floor, from magnified to the last level
    vec2 a = p * vec2(6.283, 3.1);
    vec3 round = vec3(sin(a.y) * cos(a.x), cos(a.y), sin(a.y) * sin(a.x)), uvw = vec3(uv, 1.37 * p.x - p.y);
    ivec2 at = ivec2(gl_FragCoord.xy);
    float lod = 5.71 * p.x + 1.13 * p.y - 1.0, z = 0.713 * p.x + 0.571 * p.y - 0.1;
    o = vec4({lookup});
}}"""
NEAREST = {"min_filter": "nearest", "mag_filter": "nearest"}
TRILINEAR = {"mip_filter": "linear"}


class Feature(NamedTuple):
    lookup: str
    state: Mapping = MappingProxyType({})
    kind: str = "2d"
    format: str = "float32"
    channels: int = 4

    def texture(self):
        """Each level is noise of its own, so that no wrong texel, face or level goes unseen."""
        random, signed = np.random.default_rng(0), self.format.startswith(("snorm", "int"))
        chain = Texture((np.zeros((*SHAPES[self.kind], self.channels)),), kind=self.kind).with_mips()
        scale = 200 if "int" in self.format else 1
        values = (random.uniform(-signed, 1, level.shape) * scale for level in chain.levels)
        levels = tuple(nearest_texels(level, self.format) for level in values)
        return Texture(levels, self.format, self.kind, SamplerState(**self.state))

    def text(self):
        sign = self.format[0] if "int" in self.format else ""
        shape = {"2d": "2D", "cube": "Cube", "3d": "3D", "array": "2DArray"}[self.kind]
        type = f"{sign}sampler{shape}{'Shadow' * ('compare' in self.state)}"
        return SHADER.format(type=type, size=SIZE, lookup=self.lookup)


def shadow(lookup, compare="lequal", kind="2d", format="unorm24", **state):
    return Feature(lookup, {"compare": compare, **state}, kind, format, 1)


plain = partial(Feature, "texture(t, uv)")
FEATURES = {
    **{f"nearest, {wrap}": plain({**NEAREST, "wrap": (wrap,) * 3}) for wrap in WRAPS},
    **{f"linear, {wrap}": plain({"wrap": (wrap,) * 3}) for wrap in WRAPS},
    "a wrap for each axis": Feature("texture(t, uvw)", {"wrap": ("mirror", "clamp", "repeat")}, "3d"),
    **{name: plain(format=name) for name in ("unorm8", "unorm16", "snorm8", "snorm16", "srgb8", "float16")},
    **{f"{n} channels": plain(NEAREST, format="unorm8", channels=n) for n in (1, 2, 3)},
    "depth": plain(format="unorm24", channels=1),
    "uint8": plain(NEAREST, format="uint8", channels=1),
    **{name: plain(NEAREST, format=name) for name in ("int16", "uint32")},
    **{
        f"lod, {within} and {between}": Feature(
            "textureLod(t, uv, lod)", {"min_filter": within, "mip_filter": between}
        )
        for within in ("nearest", "linear")
        for between in ("nearest", "linear")
    },
    "lod, nearest when magnified": Feature("textureLod(t, uv, lod)", {"mag_filter": "nearest"}),
    "fixed lod": Feature("textureLod(t, uv, 1.25) + textureLod(t, uv, 2.0)", TRILINEAR),
    "lod range": Feature("textureLod(t, uv, lod)", {**TRILINEAR, "lod": (0.5, 2.25)}),
    "level range": Feature("textureLod(t, uv, lod)", {**TRILINEAR, "levels": (1, 2)}),
    "implicit lod": Feature("texture(t, 4.3 * uv)", TRILINEAR),
    "implicit lod, in perspective": Feature("texture(t, far)", TRILINEAR),
    "bias": Feature("texture(t, uv, lod)", TRILINEAR),
    "grad": Feature("textureGrad(t, uv, p * 0.31, p.yx * vec2(-0.2, 0.4))", TRILINEAR),
    "anisotropy 4": Feature("texture(t, uv * vec2(9, 2))", {**TRILINEAR, "anisotropy": 4}),
    "offset": Feature("textureOffset(t, uv, ivec2(3, -2))"),
    "lod and offset": Feature("textureLodOffset(t, uv, lod, ivec2(-1, 2))", TRILINEAR),
    "proj": Feature("textureProj(t, vec3(uv, 1.1 + p.x)) + textureProj(t, vec4(uv, 7, 1.3 - p.y))"),
    "texelFetch": Feature("texelFetch(t, at % ivec2(5, 3), at.x % 3)", TRILINEAR),
    "texelFetch, offset and outside": Feature("texelFetchOffset(t, at - 9, 0, ivec2(1, 2))"),
    "textureSize": Feature("textureSize(t, at.x / 16), textureSize(t, at.y / 12)", TRILINEAR),
    "gather": Feature("textureGather(t, uv, 2)"),
    "gather and offset": Feature(
        "textureGatherOffset(t, uv, at % 3)", {"wrap": ("mirror", "clamp", "clamp")}
    ),
    "cube, nearest": Feature("texture(t, round)", NEAREST, "cube"),
    "cube, seamless": Feature("texture(t, round)", {}, "cube"),
    "cube, lod": Feature("textureLod(t, round, lod)", TRILINEAR, "cube"),
    "cube, grad": Feature("textureGrad(t, round, round.yzx * p.x, round.zxy * p.y)", TRILINEAR, "cube"),
    "cube, implicit lod": Feature("texture(t, vec3(uv, 0.7), 2.0)", TRILINEAR, "cube"),
    "cube, gather": Feature("textureGather(t, round, 1)", {}, "cube"),
    "3D, lod": Feature("textureLod(t, uvw, lod)", TRILINEAR, "3d"),
    "3D, implicit lod": Feature("texture(t, 7.3 * uvw)", TRILINEAR, "3d"),
    "3D, texelFetch": Feature("texelFetch(t, ivec3(at % 6, at.x / 12), 0)", {}, "3d"),
    "array, lod": Feature("textureLod(t, vec3(uv, lod), 3.0 * z)", TRILINEAR, "array"),
    "array, textureSize": Feature("textureSize(t, at.x / 16), 0", TRILINEAR, "array"),
    **{f"shadow, {test}": shadow("texture(t, vec3(uv, z))", test) for test in COMPARISONS},
    "shadow, nearest": shadow("texture(t, vec3(uv, z))", format="unorm16", **NEAREST),
    "shadow, proj": shadow("textureProj(t, vec4(uv, z, 1.1 + p.x))", format="float32"),
    "shadow, gather": shadow("textureGather(t, uv, z)"),
    "shadow, cube": shadow("texture(t, vec4(round, z))", kind="cube"),
    "shadow, array": shadow("texture(t, vec4(uv, lod, z))", kind="array"),
}


def gl(context, name, *arguments):
    types = {float: ctypes.c_float, bytes: ctypes.c_char_p, int: ctypes.c_int}
    call(context, f"gl{name}", [types[type(x)] for x in arguments], *arguments)


def upload(context, texture):
    target, state, channels = TARGETS[texture.kind], texture.state, texture.levels[0].shape[-1]
    internal = INTERNAL[texture.format, channels]
    layouts = (0x8D94, 0, 0, 0x8D99) if "int" in texture.format else (0x1903, 0x8227, 0x1907, 0x1908)
    source = 0x1902 if internal in DEPTHS else layouts[channels - 1], TYPES[FORMATS[texture.format].dtype]
    name = ctypes.create_string_buffer(4)
    call(context, "glGenTextures", [ctypes.c_int, ctypes.c_void_p], 1, name)
    gl(context, "ActiveTexture", 0x84C0)
    gl(context, "BindTexture", target, int(np.frombuffer(name, "u4")[0]))
    gl(context, "PixelStorei", 0x0CF5, 1)
    gl(context, "Enable", 0x884F)  # seamless cube maps, as in OpenGL ES
    for n, level in enumerate(texture.levels):
        level = level << 8 | level >> 16 if texture.format == "unorm24" else level
        for to, image in enumerate(level, 0x8515) if texture.kind == "cube" else [(target, level)]:
            size = image.shape[-2::-1]
            gl(context, f"TexImage{len(size)}D", to, n, internal, *size, 0, *source, image.tobytes())
    mips = {"none": 0x2600, "nearest": 0x2700, "linear": 0x2702}[state.mip_filter]
    settings = {
        0x2800: 0x2600 + (state.mag_filter == "linear"),
        0x2801: mips + (state.min_filter == "linear"),
    }
    settings |= zip((0x2802, 0x2803, 0x8072), map(WRAPS.get, state.wrap), strict=True)
    settings |= zip((0x813A, 0x813B, 0x813C, 0x813D), (*state.lod, *state.levels), strict=True)
    settings |= {0x884C: 0x884E, 0x884D: 0x200 + COMPARISONS.index(state.compare)} if state.compare else {}
    settings |= {0x84FE: state.anisotropy} if state.anisotropy > 1 else {}
    for key, x in settings.items():
        gl(context, "TexParameterf", target, key, float(x))


def on_llvmpipe(context, text, texture):
    vertex = "#version 400\nvoid main() { gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); }"  # noqa: E501
    frame = context.framebuffer(context.renderbuffer((SIZE, SIZE), 4, dtype="f4"))
    frame.use()
    upload(context, texture)
    context.vertex_array(context.program(vertex, text), []).render(vertices=3)
    assert context.error == "GL_NO_ERROR"
    return np.frombuffer(frame.read(components=4, dtype="f4"), np.float32).reshape(-1, 4)


def inputs_for(texture):
    y, x = np.indices((SIZE, SIZE)).reshape(2, -1) + 0.5
    return {"t": texture, "gl_FragCoord": np.column_stack([x, y, 0 * x, 0 * x + 1])}


def here(folder, text, texture):
    shader, inputs = written(folder, text), inputs_for(texture)
    if shader.fixing(inputs)[0].takes_derivatives:
        inputs |= {"gl_FragCoord_dx": np.zeros(4), "gl_FragCoord_dy": np.zeros(4)}
    return pr.evaluate(shader, "float32", **inputs)["o"]


def differences(context, folder, feature):
    """At each pixel, in 8-bit steps."""
    text, texture = feature.text(), feature.texture()
    return 255 * abs(here(folder, text, texture) - on_llvmpipe(context, text, texture)).max(axis=1)


def straight_log2(x):
    """llvmpipe's, for a level of detail: a straight line from each power of two to the next."""
    whole = pr.floor(pr.log2(x))
    return whole + x / pr.exp2(whole) - 1


def with_llvmpipes_levels(context, folder, feature):
    """`differences` with its logarithm, at each quad's first pixel, whose level it gives to all four."""
    with mock.patch("precision.languages.sampling.lookups.log2", straight_log2):
        return differences(context, folder, feature).reshape(SIZE, SIZE)[::2, ::2].ravel()


if __name__ == "__main__":
    context = open_context("llvmpipe")
    print(f"{context.info['GL_VERSION']}: the pixels within 0.1 and 2.5 8-bit steps, and the worst")
    with tempfile.TemporaryDirectory() as folder:
        for name, feature in FEATURES.items():
            steps = differences(context, Path(folder), feature)
            line = (
                f"{name:32}{(steps <= 0.1).sum():6}{(steps <= 2.5).sum():6} of {len(steps)}{steps.max():8.2f}"
            )
            if steps.max() > 0.1 and feature.texture().needs_lod:
                steps = with_llvmpipes_levels(context, Path(folder), feature)
                line += f"; with its levels, {(steps <= 0.1).sum()} of {len(steps)}"
            print(line)
