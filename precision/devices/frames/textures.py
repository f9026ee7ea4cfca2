"""A frame's textures and samplers, on a device."""

import numpy as np

from precision.devices.frames.calls import Calls, constant
from precision.languages.sampling.formats import as_rgba, nearest_texels, values_of
from precision.languages.sampling.texture import SamplerState, Texture

KINDS = {"2d": "TEXTURE_2D", "cube": "TEXTURE_CUBE_MAP", "3d": "TEXTURE_3D", "array": "TEXTURE_2D_ARRAY"}
FACES = [f"TEXTURE_CUBE_MAP_{side}_{axis}" for axis in "XYZ" for side in ("POSITIVE", "NEGATIVE")]
# The internal format, and the format and type of its texels. Any other is sent as float32.
FORMATS = {
    "unorm8": ("RGBA8", "RGBA", "UNSIGNED_BYTE"),
    "snorm8": ("RGBA8_SNORM", "RGBA", "BYTE"),
    "srgb8": ("SRGB8_ALPHA8", "RGBA", "UNSIGNED_BYTE"),
    "float16": ("RGBA16F", "RGBA", "HALF_FLOAT"),
    "float32": ("RGBA32F", "RGBA", "FLOAT"),
    "int32": ("RGBA32I", "RGBA_INTEGER", "INT"),
    "uint32": ("RGBA32UI", "RGBA_INTEGER", "UNSIGNED_INT"),
}
DEPTHS = ("DEPTH_COMPONENT32F", "DEPTH_COMPONENT", "FLOAT")
MAX_ANISOTROPY = 0x84FE  # an extension's constant, which WebGL's context lacks


def allocated(gl: Calls, kind: str, internal: str, size: tuple[int, ...], levels: int) -> str:
    name = gl.new("Texture")
    gl.bindTexture(KINDS[kind], name)
    if kind in ("2d", "cube"):
        gl.texStorage2D(KINDS[kind], levels, internal, *size[:2])
    else:
        gl.texStorage3D(KINDS[kind], levels, internal, *size)
    return name


def uploaded(gl: Calls, texture: Texture, kind: str = "2d", is_shadow: bool = False) -> str:
    """For a sampler of this `kind`, which one texel serves whatever it is."""
    own = texture.format
    format = own.rstrip("0123456789") + "32" if "int" in own else own if own in FORMATS else "float32"
    internal, *layout = DEPTHS if is_shadow else FORMATS[format]
    levels = [values_of(level, own) for level in texture.levels]
    if kind != texture.kind:
        levels = [np.stack([level] * (6 if kind == "cube" else 1)) for level in levels]
    name = allocated(gl, kind, internal, levels[0].shape[-2::-1], len(levels))
    for n, level in enumerate(levels):
        texels = level[..., :1].astype(np.float32) if is_shadow else nearest_texels(as_rgba(level), format)
        size = texels.shape[-2::-1]
        if kind in ("3d", "array"):
            gl.texSubImage3D(KINDS[kind], n, 0, 0, 0, *size, *layout, texels)
        else:
            for face, image in zip(FACES, texels, strict=True) if kind == "cube" else [(KINDS[kind], texels)]:
                gl.texSubImage2D(face, n, 0, 0, *size[:2], *layout, image)
    return name


def sampler(gl: Calls, state: SamplerState, is_shadow: bool = False) -> str:
    name = gl.new("Sampler")
    between_levels = "" if state.mip_filter == "none" else f"_mipmap_{state.mip_filter}"
    settings = {
        "MIN_FILTER": state.min_filter + between_levels,
        "MAG_FILTER": state.mag_filter,
        **{f"WRAP_{axis}": wrap for axis, wrap in zip("STR", state.wrap, strict=True)},
    }
    if is_shadow:
        settings |= {"COMPARE_MODE": "compare_ref_to_texture", "COMPARE_FUNC": state.compare or "lequal"}
    for key, word in settings.items():
        gl.samplerParameteri(name, f"TEXTURE_{key}", constant(word))
    gl.samplerParameterf(name, "TEXTURE_MIN_LOD", state.lod[0])
    gl.samplerParameterf(name, "TEXTURE_MAX_LOD", state.lod[1])
    if state.anisotropy > 1:
        gl.need(extension="EXT_texture_filter_anisotropic")
        gl.samplerParameterf(name, MAX_ANISOTROPY, state.anisotropy)
    return name
