"""Textures, and an ideal sampler: level 0, bilinear, repeating, filtered in float64."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.graph.tables import fetch
from precision.languages.images import read_texels
from precision.languages.spirv.values import WHOLE
from precision.numbers import functions as fn
from precision.numbers.literal import exact_array, floats
from precision.numbers.value import Value, floor, where

# Texels. A full-screen pass hits every texel's centre, where the truth's floor would take exact arithmetic to
# decide. Either pair of texels gives the same colour there, so the change of pair is put just before.
BIAS = 2.0**-30
BLACK = (0.0, 0.0, 0.0, 1.0)  # the channels that a texture lacks


@dataclass(frozen=True, eq=False)
class Texture:
    """Rows of texels, from v = 0 up."""

    texels: np.ndarray  # (height, width, channels) float64

    @classmethod
    def of(cls, given: Any, whole: bool = False) -> Texture:
        """From a number, a colour of up to four, a longer row, an array of rows, or a file.

        Integers of 8 or 16 bits stand for fractions of their largest, unless the sampler reads them `whole`.
        """
        if isinstance(given, cls):
            return given
        is_file = isinstance(given, os.PathLike) or (isinstance(given, str) and names_a_file(given))
        array, white = read_texels(Path(given)) if is_file else (given, None)
        array = np.asarray(array) if hasattr(array, "shape") else array
        if isinstance(array, np.ndarray) and array.dtype.kind == "u" and array.itemsize <= 2:
            white = white or np.iinfo(array.dtype).max
        texels = floats(exact_array(array / white if white and not whole else array))
        if texels.ndim < 2 and texels.size <= 4:
            texels = (texels if texels.ndim else texels.repeat(3))[None, None]
        texels = np.atleast_3d(texels)
        if texels.ndim > 3 or texels.shape[2] > 4 or not texels.size:
            raise InputError(
                f"a texture's shape is (height, width) or (height, width, 1 to 4), not {texels.shape}"
            )
        return cls(texels)

    @property
    def size(self) -> tuple[int, int]:
        return self.texels.shape[1], self.texels.shape[0]

    def texel(self, x: Any, y: Any) -> tuple[Any, ...]:
        """The colour at whole coordinates that are in range."""
        if self.size == (1, 1):
            found = self.texels[0, 0].tolist()
        else:
            index = fn.cast(y * self.size[0] + x, WHOLE)
            found = [fetch(channel, index) for channel in self.texels.reshape(-1, self.texels.shape[2]).T]
        return (*found, *BLACK[len(found) :])

    def filtered(self, coordinate: Sequence[Any], offset: Sequence[Any]) -> tuple[Any, ...]:
        """The colour at a coordinate, moved by whole texels."""
        (columns, across), (rows, down) = map(_neighbours, coordinate, offset, self.size)
        return _blend([_blend([self.texel(x, y) for x in columns], across) for y in rows], down)


def names_a_file(text: str) -> bool:
    return Path(text).suffix[1:2].isalpha() and not text.lower().lstrip("+-").startswith("0x")


def _neighbours(coordinate: Any, offset: Any, size: int) -> tuple[list[Any], Any]:
    """The texels on either side along one axis, and the second one's weight."""
    if size == 1:
        return [0], 0
    place = fn.cast(coordinate, WHOLE) * size + (offset - 0.5)
    below = floor(place + BIAS)
    first = below - floor((below + 0.5) / size) * size
    return [first, where(first > size - 1.5, 0, first + 1)], place - below


def _blend(colours: Sequence[tuple[Any, ...]], weight: Any) -> tuple[Any, ...]:
    if len(colours) == 1:
        return colours[0]
    return tuple(a + (b - a) * weight if isinstance(a, Value) else a for a, b in zip(*colours, strict=True))


@dataclass(frozen=True, eq=False)
class Sampler:
    """A shader's sampler, with a texture or with one colour that is an input."""

    name: str
    flat: bool  # of two dimensions, with no layers
    texture: Texture | None
    colour: tuple[Any, ...] = ()

    @property
    def size(self) -> tuple[int, int]:
        return self.texture.size if self.texture else (1, 1)
