"""WebGL's formats and texels, as a frame's."""

import re
from typing import NamedTuple

import numpy as np

from precision.devices.capturing.recording import Image, Recording, SamplerUniform
from precision.devices.frames.calls import DEPTH_FORMATS
from precision.languages.sampling.texture import SamplerState, Texture

DEPTHS = {name.lower(): format for format, name in DEPTH_FORMATS.items()}
DEPTHS |= {"depth24_stencil8": "unorm24", "depth32f_stencil8": "float32"}
SUFFIXES = {
    "8": "unorm8", "8_snorm": "snorm8", "16f": "float16", "32f": "float32",
    "8ui": "uint8", "16ui": "uint16", "32ui": "uint32", "8i": "int8", "16i": "int16", "32i": "int32",
}  # fmt: skip
CODES = {"unorm16": ("uint16", 2**16 - 1), "unorm24": ("uint32", 2**24 - 1), "snorm8": ("int8", 127)}


class Layout(NamedTuple):
    format: str
    channels: int


PACKED = {"rgb10_a2": Layout("rgb10a2", 4), "r11f_g11f_b10f": Layout("r11g11b10", 3)}


def layout_of(format: str) -> Layout | None:
    """None for a format that is packed or compressed."""
    if format in DEPTHS:
        return Layout(DEPTHS[format], 1)
    if format in ("srgb8", "srgb8_alpha8"):
        return Layout("srgb8", 3 if format == "srgb8" else 4)
    plain = re.fullmatch(r"(r|rg|rgb|rgba)(\d.*)", format)
    return Layout(SUFFIXES[plain[2]], len(plain[1])) if plain and plain[2] in SUFFIXES else None


def target_layout(format: str) -> Layout | None:
    """None for a format that no target can have."""
    layout = layout_of(format) or PACKED.get(format)
    return None if layout is None or "int" in layout.format else layout


def stored(recording: Recording, image: Image, format: str) -> np.ndarray:
    """(layers, height, width, channels) in the narrowest type that holds the format's codes or values."""
    texels = recording.texels(image)
    if (layout := layout_of(format)) is None:
        return texels
    texels = texels[..., : layout.channels]
    if layout.format in CODES:
        type, largest = CODES[layout.format]
        return np.rint(texels.astype(np.float64) * largest).astype(type)
    return texels.astype(np.uint8 if layout.format in ("unorm8", "srgb8") else layout.format)


def texture_of(recording: Recording, sampler: SamplerUniform, state: SamplerState) -> Texture:
    levels = [stored(recording, image, sampler.format) for image in sampler.levels]
    decoded = "srgb8" if "srgb" in sampler.format else levels[0].dtype.name
    if sampler.levels[0].type == "uint8" and decoded == "uint8":
        decoded = "unorm8"
    format = layout.format if (layout := layout_of(sampler.format)) else decoded
    return Texture(
        tuple(each[0] if sampler.kind == "2d" else each for each in levels), format, sampler.kind, state
    )
