"""A lookup, by section 3.8 of OpenGL ES 3.0, in float64. docs/reference/samplers.md lists its choices."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product
from typing import Any, NamedTuple

from precision.languages.sampling.cubes import Face, Vector, seamless_index
from precision.languages.sampling.formats import BLACK
from precision.languages.sampling.texels import (
    Colour,
    Texels,
    TextureLevel,
    at_least,
    clamped,
    floored,
    traced,
)
from precision.languages.sampling.texture import SamplerState
from precision.numbers.functions import log2
from precision.numbers.value import where

# In texels or levels. A full-screen pass hits the centre or the edge of every texel, where the truth's floor
# would take exact arithmetic to decide. So a number this near to a whole one counts as on it.
NEAR = 2.0**-30
EQUAL_DEPTHS = 2.0**-44  # relative, for the same reason
TINY = 2.0**-200


class Between(NamedTuple):
    """One or two texels along an axis, or levels, and the second one's weight."""

    places: list[Any]
    weight: Any = 0


def _around(x: Any, is_linear: Any = True) -> Between:
    """The whole numbers on either side of x; or else the nearest, with a tie going up."""
    if is_linear is False:
        return Between([floored(x + (0.5 + NEAR))])
    below = floored(x + where(is_linear, NEAR, 0.5 + NEAR))
    above = floored(x + where(is_linear, 1 - NEAR, 0.5 + NEAR))
    return Between([below] if isinstance(below, int) and below == above else [below, above], x - below)


def _wrapped(mode: str, x: Any, size: Any) -> Any:
    if mode == "clamp":
        return clamped(x, 0, size - 1)
    period = size if mode == "repeat" else 2 * size
    x = x - floored((x + 0.5) / period) * period
    return x if mode == "repeat" else where(x < size, x, period - 1 - x)


def _blend(colours: Sequence[Colour], weight: Any) -> Colour:
    if len(colours) == 1:
        return colours[0]
    return tuple(a + (b - a) * weight for a, b in zip(*colours, strict=True))


def _total(colours: Sequence[Colour]) -> Colour:
    return tuple(reduce(operator.add, channel) for channel in zip(*colours, strict=True))


def with_all_channels(colour: Colour) -> Colour:
    return (*colour, *BLACK[len(colour) :])


def fetched_texel(texels: Texels, place: Vector, lod: Any) -> Colour:
    """texelFetch. Outside the texture it gives zero, as in WebGL."""
    if texels.texture.is_one_colour:
        return texels.colour(0)
    level = texels.nearest_level(lod)
    limits = zip((*place, lod), (*level.size, len(texels.levels)), strict=True)
    outside = ((traced(x) < 0) | (traced(x) > size - 1) for x, size in limits if not _is_within(x, size))
    is_outside = reduce(operator.or_, list(outside) or [False])
    return tuple(where(is_outside, 0.0, x) for x in texels.colour(level.texel(tuple(place))))


def _is_within(x: Any, size: Any) -> bool:
    """Whether that is known while tracing."""
    return isinstance(x, int) and isinstance(size, int) and 0 <= x < size


@dataclass(frozen=True, eq=False)
class Lookup:
    """Its numbers are traced float64s, though the offset and the level of detail may be Python's."""

    texels: Texels
    coordinate: Vector  # with any layer last; of a cube, the direction
    offset: Vector = (0, 0, 0)  # in texels
    reference: Any = None  # the depth that a shadow sampler compares

    def filtered(self, lod: Any = 0, steps: Sequence[Vector] = ()) -> Colour:
        """With the coordinate's `steps` to the next pixel in x and in y, `lod` is a bias."""
        texture, state = self.texels.texture, self._state
        if texture.is_one_colour:
            return self._colour(0)
        taps, count = [self._within], 1
        if steps and texture.needs_lod:
            of_steps, taps, count = self._footprint([self._face.step(x) if self._face else x for x in steps])
            lod = of_steps + lod
        lod = lod if state.lod == SamplerState.lod else clamped(lod, *state.lod)
        is_linear: Any = state.mag_filter == "linear"
        if state.min_filter != state.mag_filter:
            is_linear = lod < NEAR if is_linear else lod > NEAR
        numbers, weight = self._levels(lod)
        levels = [self.texels.level(number) for number in numbers]
        colours, texels = [], []
        for tap in taps:
            on_levels = [self._on_level(level, tap, is_linear) for level in levels]
            colours.append(_blend([colour for colour, _ in on_levels], weight))
            texels += [texel for _, read in on_levels for texel in read]
        further = [tuple(where(count > n, x, 0.0) for x in colours[n]) for n in range(1, len(taps))]
        colour = tuple(x / count for x in _total([colours[0], *further])) if further else colours[0]
        if texture.format in ("float16", "float32") and self.reference is None and texels[1:]:
            # A blend with an infinite texel is infinite, though a + (b − a)·t makes it NaN.
            return tuple(where(x == x, x, total) for x, total in zip(colour, _total(texels), strict=True))
        return colour

    def gathered(self, channel: int) -> Colour:
        """One channel of the four texels that a linear filter would blend on the base level."""
        if self.texels.texture.is_one_colour:
            return (with_all_channels(self._colour(0))[channel],) * 4
        level = self.texels.levels[0]
        (left, _), (low, _) = self._axes(level, self._within, False, shift=-0.5)
        corners = [(left[0] + x, low[0] + y) for x, y in ((0, 1), (1, 1), (1, 0), (0, 0))]
        indices = (self._index(level, self._wrapped(level, corner), True) for corner in corners)
        four = [with_all_channels(self._colour(index))[channel] for index in indices]
        if not self._face or "int" in self.texels.texture.format:
            return tuple(four)
        total, last = reduce(operator.add, four), level.size[0] - 1
        are_past = (((x < 0) | (x > last)) & ((y < 0) | (y > last)) for x, y in corners)  # a cube's corner
        return tuple(where(is_past, (total - x) / 3, x) for is_past, x in zip(are_past, four, strict=True))

    @property
    def _state(self) -> SamplerState:
        return self.texels.texture.state

    @cached_property
    def _face(self) -> Face | None:
        return Face(self.coordinate) if self.texels.texture.kind == "cube" else None

    @cached_property
    def _within(self) -> Vector:
        """The coordinates that are filtered along."""
        axes = 3 if self.texels.texture.kind == "3d" else 2
        return self._face.coordinate if self._face else self.coordinate[:axes]

    @cached_property
    def _layer(self) -> tuple[Any, ...]:
        """The face or the layer, if there is one."""
        if self.texels.texture.kind != "array":
            return (self._face.number,) if self._face else ()
        (nearest,), _ = _around(self.coordinate[2], is_linear=False)
        return (clamped(nearest, 0, self.texels.levels[0].size[2] - 1),)

    def _footprint(self, steps: Sequence[Vector]) -> tuple[Any, list[Vector], Any]:
        """The level of detail, some coordinates, and how many of the first of them are averaged."""
        sizes, state = self.texels.levels[0].size[: len(self._within)], self._state
        in_texels = [[traced(x) * size for x, size in zip(step, sizes, strict=False)] for step in steps]
        across, down = (reduce(operator.add, (x * x for x in step)) + TINY for step in in_texels)
        major = at_least(across, down)  # squared
        is_flat = self.texels.texture.kind in ("2d", "array")
        if state.anisotropy == 1 or not is_flat or state.min_filter == "nearest":
            return log2(major) * 0.5, [self._within], 1
        (du_dx, dv_dx), (du_dy, dv_dy) = in_texels
        area = abs(du_dx * dv_dy - du_dy * dv_dx)
        ratio = major / at_least(area, major / state.anisotropy)  # of the footprint's length to its width
        count = floored(ratio + (0.5 + NEAR))
        axis = [where(across < down, traced(y), x) for x, y, _ in zip(*steps, sizes, strict=False)]
        places = ((tap + 0.5) / count - 0.5 for tap in range(state.anisotropy))
        taps = [[x + step * place for x, step in zip(self._within, axis, strict=True)] for place in places]
        return log2(major / (ratio * ratio)) * 0.5, list(taps), count

    def _levels(self, lod: Any) -> Between:
        last, mode = len(self.texels.levels) - 1, self._state.mip_filter
        if mode == "none" or not last:
            return Between([0])
        lod = clamped(lod, 0, last)
        return _around(lod) if mode == "linear" else Between([floored(lod + (0.5 - NEAR))])

    def _axes(self, level: TextureLevel, at: Vector, is_linear: Any, shift: float = 0) -> list[Between]:
        """The texels along each axis, before they are wrapped. A texel's centre is a whole number here."""
        axes = zip(at, level.size, self.offset, strict=False)
        return [_around(x * size + (offset + shift - 0.5), is_linear) for x, size, offset in axes]

    def _wrapped(self, level: TextureLevel, place: Vector) -> tuple[Any, ...]:
        return tuple(place if self._face else map(_wrapped, self._state.wrap, place, level.size))

    def _index(self, level: TextureLevel, place: Vector, may_leave: bool) -> Any:
        if self._face and may_leave:
            return seamless_index(self.texels.levels, level, place[0], place[1], self._face.number)
        return level.texel((*place, *self._layer))

    def _on_level(self, level: TextureLevel, at: Vector, is_linear: Any) -> tuple[Colour, list[Colour]]:
        """The colour, and the texels that it is made of."""
        axes, blends = self._axes(level, at, is_linear), is_linear is not False
        places = [
            axis.places if self._face else [_wrapped(mode, x, size) for x in axis.places]
            for axis, mode, size in zip(axes, self._state.wrap, level.size, strict=False)
        ]
        indices = [self._index(level, place[::-1], blends) for place in product(*places[::-1])]
        colours = texels = [self._colour(index, blends) for index in indices]
        for axis in axes if blends else ():
            colours = [_blend(colours[i : i + 2], axis.weight) for i in range(0, len(colours), 2)]
        colour = self._with_corner(colours[0], texels, level, axes) if self._face and blends else colours[0]
        return colour, texels

    def _with_corner(
        self, colour: Colour, texels: list[Colour], level: TextureLevel, axes: list[Between]
    ) -> Colour:
        """Only three texels meet at a cube's corner, and their mean stands for the fourth."""
        last = level.size[0] - 1
        across, down = (where(a < 0, 1 - t, where(b > last, t, 0)) for (a, b), t in axes)
        own = self._colour(self._index(level, [clamped(a, 0, last) for (a, _), _ in axes], False), True)
        third = across * down / 3
        channels = zip(colour, _total(texels), own, strict=True)
        return tuple(x + (total - 4 * corner) * third for x, total, corner in channels)

    def _colour(self, index: Any, filtered: bool = False) -> Colour:
        colour = self.texels.colour(index, filtered)
        return colour if self.reference is None else (self._passes(colour[0]),)

    @cached_property
    def _passes(self) -> Callable[[Any], Any]:
        """1 if the reference passes the comparison with a depth, and else 0."""
        is_float = self.texels.texture.format == "float32"
        reference = self.reference if is_float else clamped(self.reference, 0, 1)
        slack = abs(reference) * EQUAL_DEPTHS + TINY
        low, high = reference - slack, reference + slack
        test = {
            "less": lambda depth: high < depth,
            "lequal": lambda depth: low < depth,
            "greater": lambda depth: low > depth,
            "gequal": lambda depth: high > depth,
            "equal": lambda depth: (low < depth) & (high > depth),
            "notequal": lambda depth: (high < depth) | (low > depth),
            "always": lambda depth: True,
            "never": lambda depth: False,
        }[self._state.compare or "lequal"]
        return lambda depth: where(test(depth), 1.0, 0.0)
