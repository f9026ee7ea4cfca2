"""A texture as plain data: its levels in their own format, and how it is sampled."""

from __future__ import annotations

import os
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.languages.images import read_texels
from precision.languages.sampling.formats import FORMATS, format_of, nearest_texels, values_of
from precision.numbers.literal import exact_array, floats

Levels = tuple[np.ndarray, ...]
SHAPES = {"2d": "", "cube": "6, ", "3d": "depth, ", "array": "layers, "}  # what comes before the height


@dataclass(frozen=True)
class SamplerState:
    """As OpenGL's texture parameters."""

    min_filter: str = "linear"  # or nearest
    mag_filter: str = "linear"
    mip_filter: str = "none"  # or nearest, or linear
    wrap: tuple[str, str, str] = ("repeat", "repeat", "repeat")  # or clamp, or mirror
    compare: str | None = None  # for a shadow sampler, which takes lequal if there is none
    anisotropy: int = 1
    lod: tuple[float, float] = (-1000, 1000)  # the least and the greatest level of detail
    levels: tuple[int, int] = (0, 1000)  # the base level and the last


@dataclass(frozen=True, eq=False)
class Texture:
    """Each level is (height, width, channels) from v = 0 up, after any faces, slices or layers.

    A target that is read as a texture has `true` levels too, of float64s, which the truth reads instead.
    """

    levels: Levels
    format: str = "float64"
    kind: str = "2d"
    state: SamplerState = SamplerState()
    true: Levels | None = None

    def __post_init__(self) -> None:
        shape = self.levels[0].shape
        is_cube = shape[:1] == (6,) and shape[1:2] == shape[2:3]
        fits = len(shape) == (3 if self.kind == "2d" else 4) and (is_cube or self.kind != "cube")
        if not fits or shape[-1] > 4 or 0 in shape:
            axes = SHAPES[self.kind] + ("size, size" if self.kind == "cube" else "height, width")
            raise InputError(f"a texture's shape is ({axes}) or ({axes}, 1 to 4), not {shape}")
        for n, level in enumerate(self.levels):
            if level.shape != self._shape_at(n):
                raise InputError(f"level {n} must have the shape {self._shape_at(n)}, not {level.shape}")
        if self.true and [level.shape for level in self.true] != [level.shape for level in self.levels]:
            raise InputError("the true levels must have the shapes of the drawn ones")
        if self.state.levels[0] >= len(self.levels):
            raise InputError(f"the base level is {self.state.levels[0]}, and there is no such level")

    @classmethod
    def of(cls, given: Any, whole: bool = False, kind: str = "2d") -> Texture:
        """From a number, a colour of up to four, a longer row, an array of rows, or a file.

        Integers of 8 or 16 bits stand for fractions of their largest, unless the sampler reads them `whole`.
        """
        if isinstance(given, cls):
            return given
        is_file = isinstance(given, os.PathLike) or (isinstance(given, str) and names_a_file(given))
        is_image = is_file and Path(given).suffix.lower() != ".npy"
        array, white = read_texels(Path(given)) if is_file else (given, None)
        if is_file and array.dtype.kind not in "biuf":
            raise InputError(f"{Path(given).name} holds no numbers that a texel can be, but {array.dtype}")
        array = np.asarray(array) if hasattr(array, "shape") else floats(exact_array(array))
        if white and not whole and not (array.dtype.kind == "u" and white == np.iinfo(array.dtype).max):
            array = array / white
        if array.dtype.name not in FORMATS:
            array = floats(exact_array(array))
        if array.ndim < 2 and array.size <= 4:
            array, kind = (array if array.ndim else array.repeat(3))[None, None], "2d"
        elif kind not in SHAPES or is_image or array.shape[:-1] == (1, 1):
            kind = "2d"
        texels = with_channels(array, kind).astype(array.dtype.name, copy=False)
        return cls((texels,), format_of(texels.dtype, whole), kind)

    @property
    def size(self) -> tuple[int, ...]:
        """Of the base level: its width, its height, and any depth or layers."""
        sizes = self.levels[self.state.levels[0]].shape[-2::-1]
        return sizes[:2] if self.kind == "cube" else sizes

    @property
    def layout(self) -> Hashable:
        """All but the texels. Textures of one layout give a shader the same graph."""
        first = self.levels[0]
        built_in = first.tobytes() if self.is_one_colour else None
        return self.kind, self.format, self.state, len(self.levels), first.shape, first.dtype, built_in

    @property
    def is_one_colour(self) -> bool:
        """Whether it is one texel, and no target. That is a constant of a graph, and suits any sampler."""
        return self.true is None and self.levels[0].size == self.levels[0].shape[-1]

    @property
    def needs_lod(self) -> bool:
        """Whether a lookup depends on the level of detail."""
        state, (base, last) = self.state, self.state.levels
        has_mips = state.mip_filter != "none" and len(self.levels[base : last + 1]) > 1
        return not self.is_one_colour and (has_mips or state.min_filter != state.mag_filter)

    @cached_property
    def rows(self) -> np.ndarray:
        """The texels of all levels, each a row of channels."""
        return _in_rows(self.levels)

    @cached_property
    def true_rows(self) -> np.ndarray | None:
        return _in_rows(self.true).astype(np.float64, copy=False) if self.true else None

    def values_at(self, x: Any, y: Any) -> np.ndarray:
        """What some texels of a 2D texture's base level stand for."""
        return values_of(self.levels[self.state.levels[0]][y, x], self.format)

    def _shape_at(self, level: int) -> tuple[int, ...]:
        shape = self.levels[0].shape
        return tuple(max(n >> level, 1) if axis in self._axes else n for axis, n in enumerate(shape))

    @property
    def _axes(self) -> tuple[int, ...]:
        """Those that halve from one level to the next."""
        return {"2d": (0, 1), "3d": (0, 1, 2)}.get(self.kind, (1, 2))

    def as_integers(self) -> Texture:
        """As a sampler of integers reads it: its codes, and never a blend."""
        mip_filter = "none" if self.state.mip_filter == "none" else "nearest"
        state = replace(self.state, min_filter="nearest", mag_filter="nearest", mip_filter=mip_filter)
        return replace(self, format=format_of(self.levels[0].dtype, whole=True), state=state)

    def with_mips(self) -> Texture:
        """With every smaller level made from the one before, as glGenerateMipmap does."""
        first = self.levels[0]
        levels, true = [first], list((self.true or ())[:1])
        for _ in range(max(first.shape[axis] for axis in self._axes).bit_length() - 1):
            smaller = nearest_texels(_halved(values_of(levels[-1], self.format), self._axes), self.format)
            as_first = values_of(smaller, self.format) if first.dtype.kind == "f" else smaller
            levels.append(as_first.astype(first.dtype))
            true += [_halved(level, self._axes) for level in true[-1:]]
        return replace(self, levels=tuple(levels), true=tuple(true) or None)


def with_channels(texels: np.ndarray, kind: str) -> np.ndarray:
    """A level whose axis of channels may be left out, with that axis."""
    if kind == "2d":
        return np.atleast_3d(texels)
    return texels[..., None] if texels.ndim == 3 else texels


def _in_rows(levels: Levels) -> np.ndarray:
    rows = [np.ascontiguousarray(level).reshape(-1, level.shape[-1]) for level in levels]
    return np.concatenate(rows) if rows[1:] else rows[0]


def _halved(values: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
    """A linear lookup at the centre of each smaller texel. For even sizes that is the mean."""
    for axis in axes:
        if (size := values.shape[axis]) > 1:
            place = (np.arange(size // 2) + 0.5) * size / (size // 2) - 0.5
            below = place.astype(int)
            weight = (place - below).reshape(-1, *[1] * (values.ndim - axis - 1))
            with np.errstate(invalid="ignore"):
                values = values.take(below, axis) * (1 - weight) + values.take(below + 1, axis) * weight
    return values


def names_a_file(text: str) -> bool:
    return Path(text).suffix[1:2].isalpha() and not text.lower().lstrip("+-").startswith("0x")
