"""One attribute over a part of the screen, as it was drawn and as it should be."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from precision.verdict import AttributeSummary, Summary

# What may be wrong with a pixel, whatever the size of its error. It keeps the last of these that holds.
MARKS = ("", "doubles", "level", "texels", "integer", "overshoot", "depth", "strays", "holes", "nonfinite")
WHITE = 255  # of a screen, whose colours are told in 8-bit steps, as its verdict tells them
MOST_SHOTS = 3  # attributes on one page
NEAREST, FARTHEST, SLIDES_ACROSS = 24, 256, 10  # pixels across a close-up, and slides
COLOR_SLIDE_PX = 6  # a close-up of colours is as wide as for this slide, so that it holds a few bands
LARGEST = 2048, 1200  # pixels; of a larger frame, the part around the fault is pictured, and an overview
OVERVIEW_PX = 960  # the most on its longer side


class Crop(NamedTuple):
    """A rectangle of pixels."""

    left: int
    top: int
    columns: int
    rows: int

    @classmethod
    def around(cls, pixel: Sequence[int], size: Sequence[int], viewport: Sequence[int]) -> Crop:
        """As near to that size and that centre as the viewport allows."""
        fitting = np.minimum(size, viewport)
        return cls(*np.clip(pixel - fitting // 2, 0, viewport - fitting).tolist(), *fitting.tolist())

    def pixels(self, viewport: Sequence[int]) -> np.ndarray:
        """Rows of x and y: those that are inside the viewport."""
        every = np.indices((self.columns, self.rows)).reshape(2, -1).T + self[:2]
        return every[((every >= 0) & (every < viewport)).all(axis=1)]

    def holds(self, x: int, y: int) -> bool:
        return 0 <= x - self.left < self.columns and 0 <= y - self.top < self.rows

    def places(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Where each point is in a flat array of the window's pixels, or −1 outside it."""
        column, row = x.astype(int) - self.left, y.astype(int) - self.top
        inside = (column >= 0) & (column < self.columns) & (row >= 0) & (row < self.rows)
        return np.where(inside, row * self.columns + column, -1)


class Side(NamedTuple):
    """What is seen at each pixel, either as drawn or in truth."""

    values: np.ndarray  # (components, rows, columns)
    has_value: np.ndarray  # (rows, columns)
    surface: np.ndarray  # the number of the object, or −1 where there is none


class Axis(NamedTuple):
    """The input that a column or a row stands for, in a picture that is no screen."""

    name: str
    values: np.ndarray


@dataclass(frozen=True)
class Shot:
    name: str
    components: list[str]
    kind: str  # of the attribute; or "screen", for colours that are already as a display gets them
    window: Crop
    drawn: Side
    true: Side
    error: np.ndarray  # like the values; NaN where the two sides show different triangles
    excess: np.ndarray  # (rows, columns): how many times too large the error is; from 1 up, it shows
    marks: np.ndarray  # (rows, columns): indices into `MARKS`
    found: AttributeSummary | None = None  # of its worst component
    surfaces: Sequence[str] = ()  # their names, if they have any
    pins: Mapping[int, tuple[int, int]] = field(default_factory=dict)  # each story's pixel, by its number
    axes: Sequence[Axis] = ()
    note: str = ""
    is_part: bool = False  # of the screen
    overview: Shot | None = None  # of the whole, where it is a part for want of room

    @property
    def shows(self) -> list[str]:
        return self.found.shows if self.found else []

    @property
    def is_color(self) -> bool:
        """A shader's direction counts as one, as in a normal map."""
        is_normal = self.kind == "direction" and bool(self.found and self.found.purpose.is_result)
        return is_normal or self.kind in ("color", "screen")

    @property
    def worst(self) -> int:
        """The index of the worst component."""
        return self.components.index(self.found.name) if self.found else 0

    @property
    def slide_px(self) -> float:
        return self.found.seen_slide.worst if self.found and self.found.seen_slide else 0

    def close_up(self) -> Shot | None:
        """Of a first fault that is too slight to see from afar."""
        reason, spot = next(iter(self.found.spots.items())) if self.found and self.found.spots else ("", None)
        pins = {story: pixel for story, pixel in self.pins.items() if spot and pixel == (spot.x, spot.y)}
        size = close_up_size(COLOR_SLIDE_PX if self.is_color else self.slide_px)
        if reason not in ("slide", "color") or not pins:
            return None
        return replace(self, name=f"{self.name}, close up", pins=pins).cropped(size)

    def cropped(self, size: Sequence[int]) -> Shot:
        """The part of that size around its first pin."""
        corner, whole = np.array(self.window[:2]), self.window[2:]
        centre = next((pixel - corner for pixel in self.pins.values()), np.array(whole) // 2)
        left, top, columns, rows = Crop.around(centre, size, whole)
        window = Crop(self.window.left + left, self.window.top + top, columns, rows)
        part = self._taken(np.s_[..., top : top + rows, left : left + columns], window)
        return self if (columns, rows) == whole else replace(part, is_part=True)

    def cut_down(self, size: Sequence[int]) -> Shot:
        """Cropped, but with an overview of what it was."""
        if (part := self.cropped(size)) is self or self.overview:
            return part
        window, step = overview_of(self.window[2:])
        return replace(part, overview=self._taken(np.s_[..., ::step, ::step], window).as_overview(step))

    def as_overview(self, step: int) -> Shot:
        """Of a shot that holds every `step`th pixel each way, but whose pins are still on the screen."""
        return replace(
            self,
            name="The whole screen",
            pins={story: (x // step, y // step) for story, (x, y) in self.pins.items()},
            axes=[Axis(name, step * np.arange(n)) for name, n in zip("xy", self.window[2:], strict=True)],
            note=f"It has one pixel in {step} each way. {self.note}".strip(),
        )

    def _taken(self, part: tuple, window: Crop) -> Shot:
        return replace(
            self,
            window=window,
            drawn=Side(*(each[part] for each in self.drawn)),
            true=Side(*(each[part] for each in self.true)),
            error=self.error[part],
            excess=self.excess[part],
            marks=self.marks[part],
        )


def overview_of(viewport: Sequence[int]) -> tuple[Crop, int]:
    """Its window, and how many pixels of the screen lie from one of its own to the next."""
    step = max(2, math.ceil(max(viewport) / OVERVIEW_PX))
    return Crop(0, 0, math.ceil(viewport[0] / step), math.ceil(viewport[1] / step)), step


def close_up_size(slide_px: float) -> tuple[int, int]:
    """In which a slide is plain to see, and does not fill it."""
    columns = int(np.clip(SLIDES_ACROSS * slide_px, NEAREST, FARTHEST))
    return columns, columns * 5 // 8


def pins_of(summary: Summary) -> dict[int, tuple[int, int]]:
    return {n: (lead.spot.x, lead.spot.y) for n, (lead, *_) in enumerate(summary.stories) if lead.spot}


def worst_components(summary: Summary) -> dict[str, int]:
    """The attributes to picture, each with the index of its worst component: the worst, and a colour."""
    worst: dict[str, int] = {}
    for index in summary.ranking:
        if summary.attributes[index].pixels:
            worst.setdefault(summary.attributes[index].purpose.attribute, index)
    found = {name: summary.attributes[index] for name, index in worst.items()}
    colors = [name for name, a in found.items() if a.kind == "color"]
    color = sorted(colors, key=lambda name: not found[name].purpose.is_result)[:1]
    noted = [summary.attributes[s.output] for s in summary.symptoms if s.cause and s.output is not None]
    blamed = [a.purpose.attribute for a in noted if a.purpose.attribute in found]
    faulty = [name for name, a in found.items() if a.shows] or [*blamed, *color, *found][:1]
    return {name: worst[name] for name in [*faulty[: MOST_SHOTS - 1], *color, *faulty[:MOST_SHOTS]]}
