"""A frame: draws into targets, as plain data with every number still exact."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from precision.errors import InputError, unknown
from precision.limits import ARRAY_BYTES, no_larger
from precision.scene.frames.schema import SCREEN, Draw, FrameFile, Target

DEPTH = ".depth"  # after a target's name: its depth buffer, as a texture


@dataclass(frozen=True, eq=False, kw_only=True)
class Frame(FrameFile):
    """A checked `FrameFile`. Paths are absolute, and an array is exact or else a path; see `array_of`.

    Every draw has a name of its own, and each of its textures is a `Binding`.
    """

    @property
    def screen(self) -> Target:
        return self.target[SCREEN]

    @property
    def left_out(self) -> dict[str, str]:
        """The draws that are not modelled, and why."""
        return {each.name: each.not_modelled for each in self.draw if each.not_modelled}

    @property
    def rows_run_up(self) -> bool:
        """Whether a target's first row, which is at v = 0 and at window y = 0, is the picture's lowest."""
        return self.api == "gl"

    def size(self, target: str) -> tuple[int, int]:
        return self.target[target].size or self.viewport

    def samples_in(self, target: str) -> int:
        return self.target[target].samples or (self.samples if target == SCREEN else 1)

    def index(self, name: str) -> int:
        """The place of the draw with this name."""
        names = [each.name for each in self.draw]
        if name not in names:
            raise unknown("draw", name, names)
        return names.index(name)

    def with_draw(self, index: int, **changes: Any) -> Frame:
        draws = list(self.draw)
        draws[index] = replace(draws[index], **changes)
        return replace(self, draw=draws)

    def with_target(self, name: str, **changes: Any) -> Frame:
        return replace(self, target=self.target | {name: replace(self.target[name], **changes)})

    def reads(self, draw: Draw) -> Iterator[str]:
        """The buffers that a draw takes as textures or copies: a target's name, with `DEPTH` or without."""
        if draw.blit:
            buffers = draw.blit.buffers or ["color"]
            yield from {draw.blit.source + DEPTH * (each != "color") for each in buffers}
        elif has_shaders(draw):
            names = (name for binding in draw.textures.values() for name in binding.texture)
            yield from (name for name in names if name not in self.texture)


class Box(NamedTuple):
    """Pixels of a target, with y downward. The right and the bottom are outside it."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of(cls, rectangle: Sequence[int] | None, frame: Frame, target: str) -> Box:
        """From the API's x, y, width and height; or else all of the target."""
        x, y, width, height = rectangle or (0, 0, *frame.size(target))
        top = frame.size(target)[1] - y - height if frame.rows_run_up else y
        return cls(x, top, x + width, top + height)

    def within(self, other: Box) -> Box:
        left, top = max(self.left, other.left), max(self.top, other.top)
        return Box(
            left, top, max(min(self.right, other.right), left), max(min(self.bottom, other.bottom), top)
        )

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)


def has_shaders(draw: Draw) -> bool:
    """Whether it is drawn with its shaders, and is no clear, blit or stand-in."""
    return not (draw.clear or draw.blit or draw.pixels or draw.not_modelled)


def depth_target(draw: Draw) -> str:
    """The target whose depth and stencil a draw uses, if that has any."""
    return draw.depth_target or next(name for name in draw.target if name)


def array_of(given: np.ndarray | Path) -> np.ndarray:
    """An array of a frame. One from a file keeps the file's type, and must not be written to."""
    if not isinstance(given, Path):
        return given
    try:
        state = no_larger(given, ARRAY_BYTES).stat()
        return _loaded(given, state.st_mtime_ns, state.st_size)
    except InputError:
        raise
    except (OSError, ValueError, EOFError) as error:
        cause = getattr(error, "strerror", None) or "it is cut short, or no .npy array of numbers"
        raise InputError(f"cannot read {given}: {cause}") from None


@lru_cache(64)
def _loaded(path: Path, *_: int) -> np.ndarray:
    array = np.load(path)
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "fiub":
        raise ValueError
    array.flags.writeable = False
    return array
