"""Reading single texels in a graph. Numbers here are traced float64s, or Python's where they are fixed."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from precision.graph.tables import Table, fetch
from precision.languages.sampling.formats import FORMATS, meanings_of, values_of
from precision.languages.sampling.texture import Texture
from precision.numbers.functions import cast
from precision.numbers.value import Value, floor, where

Colour = tuple[Any, ...]  # the channels that a texture has


def floored(x: Any) -> Any:
    return floor(x) if isinstance(x, Value) else math.floor(x)


def at_least(x: Any, least: Any) -> Any:
    return where(x < least, least, x)


def clamped(x: Any, least: Any, most: Any) -> Any:
    """A NaN stays one."""
    x = at_least(x, least)
    return where(most < x, most, x)


def traced(x: Any) -> Value:
    return cast(x, "float64")


class TextureLevel(NamedTuple):
    """One level of a texture, which may differ from pixel to pixel."""

    number: Any  # counted from the base level
    start: Any  # the number of its first texel
    size: tuple[Any, ...]  # width, height, and any depth, layers or faces

    def texel(self, place: tuple[Any, ...]) -> Any:
        """The number of the texel at x, y and any z."""
        index = place[-1]
        for x, size in zip(place[-2::-1], self.size[-2::-1], strict=True):
            index = index * size + x
        return index if isinstance(self.start, int) and not self.start else index + self.start


@dataclass(frozen=True, eq=False)
class Texels:
    """A texture, as the sampler of this `name` reads it."""

    name: str
    texture: Texture

    @cached_property
    def levels(self) -> list[TextureLevel]:
        """From the base level to the last that may be read."""
        base, last = self.texture.state.levels
        sizes = [level.shape[-2::-1] for level in self.texture.levels]
        starts = [sum(map(math.prod, sizes[:n])) for n in range(len(sizes))]
        return [TextureLevel(n - base, starts[n], sizes[n]) for n in range(len(sizes))][base : last + 1]

    def level(self, number: Any) -> TextureLevel:
        """By a whole number that is in range."""
        if not isinstance(number, Value):
            return self.levels[int(number)]
        start, *size = (fetch(column, number) for column in self._level_columns)
        return TextureLevel(number, start, tuple(size))

    def nearest_level(self, number: Any) -> TextureLevel:
        """By any whole number."""
        return self.level(clamped(number, 0, len(self.levels) - 1) if self.levels[1:] else 0)

    @cached_property
    def _level_columns(self) -> list[Table]:
        rows = np.array([(level.start, *level.size) for level in self.levels], np.uint32)
        return [Table(rows, column) for column in range(rows.shape[1])]

    def colour(self, index: Any, filtered: bool = False) -> Colour:
        """Of the texel with this number.

        A code k of a normalized format is truly k/white. If it is to be `filtered` it is the nearest float64,
        since enclosures can then show that a blend of equal texels is exactly that texel.
        """
        if self.texture.is_one_colour:
            return tuple(values_of(self.texture.rows[0], self.texture.format).tolist())
        return tuple(fetch(table, traced(index)) for table in self._tables[filtered])

    @cached_property
    def _tables(self) -> dict[bool, list[Table]]:
        texture, channels = self.texture, range(self.texture.rows.shape[1])

        def table(channel: int, filtered: bool) -> Table:
            white = 1 if texture.rows.dtype.kind == "f" else FORMATS[texture.format].white
            format = "unorm8" if texture.format == "srgb8" and channel == 3 else texture.format
            is_plain_fraction = format == "unorm24" or (format.startswith("unorm") and not filtered)
            if texture.rows.dtype == np.float16 or (white > 1 and not is_plain_fraction):
                meanings = meanings_of(format if white > 1 else "float16")
                return Table(texture.rows, channel, meanings, 1, texture.true_rows, self.name)
            return Table(texture.rows, channel, None, white, texture.true_rows, self.name)

        return {filtered: [table(channel, filtered) for channel in channels] for filtered in (False, True)}
