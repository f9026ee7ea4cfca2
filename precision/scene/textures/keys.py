"""The keys of a `[texture.*]` table. A target has those of its sampler too."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from precision.errors import InputError
from precision.scene.keys import choice, finite_number, key, numbers, whole_number

MAX_ANISOTROPY = 16
WRAPS = ("repeat", "clamp", "mirror")


def _wraps(given: Any) -> tuple[str, ...]:
    """One for each of three axes. The last that is given serves for the rest."""
    words = list(given) if isinstance(given, list | tuple) else [given]
    if not 1 <= len(words) <= 3:
        raise InputError("expected one wrap mode, or a list with one for each axis")
    return tuple(choice("wrap", word, WRAPS) for word in (words + words[-1:] * 2)[:3])


def _range(given: Any) -> tuple[float, ...]:
    least, most = numbers(given, 2, "[least, greatest]", finite_number)
    if least > most:
        raise InputError("the least comes first")
    return float(least), float(most)


def _levels(given: Any) -> tuple[int, ...]:
    if any(level < 0 or level % 1 for level in _range(given)):
        raise InputError("a level is a whole number from 0 up")
    return tuple(map(int, _range(given)))


Filter = Literal["nearest", "linear"]
Comparison = Literal["less", "lequal", "greater", "gequal", "equal", "notequal", "always", "never"]
Format = Literal[
    "unorm8", "unorm16", "unorm24", "snorm8", "snorm16", "srgb8", "float16", "float32", "float64",
    "uint8", "uint16", "uint32", "int8", "int16", "int32",
]  # fmt: skip


@dataclass(frozen=True, eq=False, kw_only=True)
class SamplerKeys:
    """How a texture or a target is sampled."""

    filter: Literal["nearest", "linear", "trilinear"] = key("Sets the three filters.", "linear")
    min_filter: Filter | None = key("Within a level, where a pixel covers more than a texel.", None)
    mag_filter: Filter | None = key("Where it covers less.", None)
    mip_filter: Literal["none", "nearest", "linear"] | None = key("Between levels.", None)
    wrap: Annotated[Any, _wraps] | None = key("repeat, clamp or mirror, or one for each axis.", None)
    compare: Comparison | None = key("The test of a shadow sampler: lequal by default.", None)
    anisotropy: Annotated[int, partial(whole_number, most=MAX_ANISOTROPY)] = key("The most taps.", 1)
    lod: Annotated[Any, _range] | None = key("The least and the greatest level of detail.", None)
    levels: Annotated[Any, _levels] | None = key("The base level and the last.", None)


@dataclass(frozen=True, eq=False, kw_only=True)
class TextureTable(SamplerKeys):
    """A texture."""

    file: Path | None = key("An image, a .npy array, or a .npz with level0, level1 and so on.", None)
    texels: Any = key("In place of a file: a number, a colour, or rows of them.", None)
    kind: Literal["2d", "cube", "3d", "array"] = key("What it is.", "2d")
    format: Format | None = key("What its numbers stand for. By default, that of the file.", None)
