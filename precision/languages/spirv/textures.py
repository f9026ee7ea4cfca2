"""The instructions on images: their operands, as a lookup."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from precision.languages.sampling.lookups import Lookup, fetched_texel, with_all_channels
from precision.languages.sampling.texels import Texels, traced
from precision.languages.sampling.texture import Texture
from precision.languages.spirv.derivatives import steps_of
from precision.languages.spirv.module import Instruction, Type
from precision.languages.spirv.values import alike, as_vector, each
from precision.numbers.value import Value

# The optional operands of a lookup, by their bits in its mask. The gradients are two operands.
OPTIONS = {1: ["lod"], 2: ["lod"], 4: ["across", "down"], 8: ["offset"], 16: ["offset"], 32: ["offsets"]}
NO_EFFECT = 0x7C00  # the bits that tell only of memory, or of how integers are extended


class Colour(NamedTuple):
    """What a lookup gave, and the coordinate that it was made at."""

    channels: tuple[Any, ...]
    coordinate: tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Sampler:
    """A shader's sampler, with a texture, or with an input that stands for whatever a lookup gives."""

    name: str
    type: Type
    texture: Texture | None
    colour: tuple[Any, ...] = ()

    @property
    def flat(self) -> bool:
        return self.type.flat

    @property
    def size(self) -> tuple[int, ...]:
        return self.texture.size if self.texture else (1, 1)

    @cached_property
    def _texels(self) -> Texels:
        assert self.texture
        if self.texture.kind != self.type.image and not self.texture.is_one_colour:
            if self.type.image == "other":
                raise NotImplementedError(f"anything but one colour in a sampler such as {self.name}")
            raise NotImplementedError(
                f"a {self.texture.kind} texture in {self.name}, which is a {self.type.image} sampler,"
            )
        return Texels(self.name, self.texture.as_integers() if self.type.whole else self.texture)

    def size_at(self, lod: Any = 0) -> tuple[Any, ...]:
        """textureSize, padded to three."""
        return (*self._texels.nearest_level(_number(lod)).size, 1)[:3] if self.texture else (1, 1, 1)

    def looked_up(self, instruction: Instruction, coordinate: Any, *rest: Any) -> Colour:
        op, coordinate = instruction.op, as_vector(coordinate)
        fixed = int("Dref" in op or "Gather" in op)  # a depth, or a channel
        options = _options(instruction.operands[2 + fixed :], rest[fixed:])
        depth = rest[:1] if "Dref" in op else ()
        if "Proj" in op:
            *parts, divisor = alike(*depth, *coordinate[: 4 if self.type.image == "3d" else 3])
            parts = [x / divisor for x in parts]
            depth, coordinate = tuple(parts[: len(depth)]), tuple(parts[len(depth) :])
        coordinate = coordinate[:2] if self.flat else coordinate[:3]
        channel = rest[0] if op == "ImageGather" else 0
        if not self.texture:
            return Colour((self.colour[channel],) * 4 if "Gather" in op else self.colour, coordinate)
        offset, lod = (*as_vector(options.get("offset", ())), 0, 0, 0), options.get("lod", 0)
        if op == "ImageFetch":
            place = [_number(x) + step for x, step in zip(coordinate, offset, strict=False)]
            return Colour(with_all_channels(fetched_texel(self._texels, place, lod)), coordinate)
        at, reference = each(traced, coordinate), traced(depth[0]) if depth else None
        if "Gather" in op:
            offsets = options.get("offsets") or [offset]
            four = [Lookup(self._texels, at, x, reference).gathered(channel) for x in offsets]
            return Colour(tuple(x[3] for x in four) if four[1:] else four[0], coordinate)
        steps = [as_vector(options[name]) for name in ("across", "down") if name in options]
        if "Implicit" in op and self.texture.needs_lod:
            steps = list(zip(*map(steps_of, at), strict=True))
        colour = Lookup(self._texels, at, offset, reference).filtered(lod, steps)
        return Colour(with_all_channels(colour), coordinate)


def _number(x: Any) -> Any:
    return traced(x) if isinstance(x, Value) else x


def _options(words: Sequence[int], operands: Sequence[Any]) -> dict[str, Any]:
    mask = words[0] if words else 0
    names = [name for bit, each_name in OPTIONS.items() if mask & bit for name in each_name]
    if mask & ~NO_EFFECT >= 128:
        raise NotImplementedError("a lookup with a least level of detail")
    return dict(zip(names, each(_number, tuple(operands)), strict=False))
