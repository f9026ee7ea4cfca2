"""A shot's values as colours: its own if it has any, or else checks, in a colour for each object."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from PIL.ImageColor import getrgb

from precision.analysis.picturing.shot import MARKS, WHITE, Shot, Side
from precision.verdict import figure

# All cool, so that warm colours mean a fault. Neighbours in the list differ in lightness too.
OBJECTS = np.array([getrgb(c) for c in ("#b4c3d4", "#1f8f84", "#9c8ce0", "#2f66c2", "#8fd3a8", "#5d5494")])
NOTHING = getrgb("#11161c")
FAULTS = {  # the words and the colour of each mark
    "doubles": ("drawn twice", "#8ee0ff"),
    "level": ("wrong mip level", "#ffb02e"),
    "texels": ("wrong texel", "#ffb02e"),
    "integer": ("wrong integer", "#ffb02e"),
    "overshoot": ("outside its range", "#ffb02e"),
    "depth": ("wrong surface", "#ff8a1f"),
    "strays": ("stray", "#ffe14d"),
    "holes": ("hole", "#ff4545"),
    "nonfinite": ("NaN or infinite", "#ff3df2"),
}
# The error map has a colour for each halving: first the errors too small to show, then those that do.
COOL = ["#222c38", "#243444", "#264056", "#294d6a", "#2c5c80", "#326e97", "#3d84b0"]
HOT = ["#c8402f", "#e0582b", "#ef7528", "#f8952b", "#fdb53b", "#ffd45e", "#fff0a0"]
HEAT = ["#11161c", *COOL, *HOT, *(FAULTS[mark][1] for mark in MARKS[1:])]
CHANNELS = {1: np.ones((1, 3)), 2: np.eye(2, 3)}  # one component is grey, and two are red and green
DARK = 1 / 16  # of white: beside less, black cannot be told
CHECK_PX, FINEST_PX = 28, 4  # how wide a typical check is, and the least that any is
COARSER = 4  # the factor by which checks grow where they would be finer than that
SLIDES = 3  # that fit in one check, so that the eye can tell which way it moved
CLOSE_UP = 512  # dots across a small picture: each pixel then shows its own piece of the checks


class Paint(NamedTuple):
    drawn: np.ndarray  # (rows, columns, 3) bytes, with `detail` dots to a pixel each way
    true: np.ndarray
    detail: int
    caption: str


def heat(shot: Shot) -> np.ndarray:
    """The error map, as indices into `HEAT`. Nothing is hot in an attribute that does not show."""
    with np.errstate(divide="ignore"):
        halvings = np.floor(np.log2(shot.excess)).clip(-len(COOL), len(HOT) - 1 if shot.shows else -1)
    sizes = np.where((shot.true.surface < 0) & (shot.excess == 0), 0, 1 + len(COOL) + halvings)
    return _bytes(np.where(shot.marks > 0, len(COOL) + len(HOT) + shot.marks, sizes))


@dataclass(frozen=True)
class Colors:
    """An attribute that is a colour, as a screen would show it."""

    white: float
    black: np.ndarray  # the value that each channel starts from
    span: float  # and how much more fills it: less than `white`, where contrast is raised
    hides_nans: bool  # a screen draws them black, which cannot be seen where the truth is dark too

    @classmethod
    def fitting(cls, shot: Shot) -> "Colors":
        """What is mostly above 1 is no screen's colour yet, and would be all white."""
        true = np.nan_to_num(shot.true.values[:3], posinf=0)
        if shot.kind == "direction":
            return cls(2, np.full(len(true), -1), 2, hides_nans=True)
        span = float(true.max()) if shot.kind == "color" and 2 * (true > 1).sum() > (true > 0).sum() else 1
        span = WHITE if shot.kind == "screen" else span
        under_nans = true[:, shot.marks == MARKS.index("nonfinite")].max(axis=0) / span
        return cls(span, np.zeros(len(true)), span, bool((under_nans < DARK).sum() > 0.9 * len(under_nans)))

    def contrasted(self, shot: Shot) -> "Colors":
        """With just the range that a close-up has, so that a step or two can be seen."""
        sides = np.hstack([side.values[:3, side.has_value] for side in (shot.drawn, shot.true)])
        sides = np.nan_to_num(sides).clip(self.black[0], self.black[0] + self.span)
        span = np.ptp(sides, axis=1).max() if sides.size else 0
        return replace(self, black=sides.min(axis=1), span=float(span)) if 0 < span < self.span / 2 else self

    def paint(self, shot: Shot) -> Paint:
        has_alpha = bool(shot.shows) and shot.worst == 3

        def colors(side: Side) -> np.ndarray:
            rgb = np.moveaxis(side.values[:3], 0, -1) - self.black
            rgb = np.nan_to_num(rgb * (255 / self.span), copy=False).clip(0, 255)
            rgb = rgb @ CHANNELS[len(self.black)] if len(self.black) < 3 else rgb
            rgb = _bytes(rgb * np.nan_to_num(side.values[3, ..., None]).clip(0, 1) if has_alpha else rgb)
            if self.hides_nans:
                rgb[np.isnan(side.values).any(axis=0)] = getrgb(FAULTS["nonfinite"][1])
            return np.where(side.has_value[..., None], rgb, _bare(side))

        nans = "Magenta is NaN." if self.hides_nans else "A NaN is black, as on most screens."
        words = [
            "Grey is its value." * (len(shot.components) == 1),
            "Its axes are red, green and blue." * (shot.kind == "direction"),
            f"White is {figure(self.white)}." * (shot.kind == "color" and self.span == self.white != 1),
            f"Contrast is raised {figure(self.white / self.span)} times." * bool(self.span < self.white),
            "It is multiplied by its alpha." * has_alpha,
            nans * bool(np.isnan(shot.drawn.values[:, shot.drawn.has_value]).any()),
        ]
        return Paint(colors(shot.drawn), colors(shot.true), 1, " ".join(filter(None, words)))


@dataclass(frozen=True)
class Checks:
    """Checks in one or two components. Their shades never repeat, so no jump can hide in their period."""

    axes: list[int]
    sizes: np.ndarray  # of a check, in each one's units
    origins: np.ndarray  # the values at a corner
    finest_px: float

    @classmethod
    def fitting(cls, shot: Shot, slide_px: float) -> "Checks":
        others = [i for i in range(len(shot.components)) if i != shot.worst]
        axes = [] if shot.kind in ("depth", "integer") else [shot.worst, *others[:1]]
        across = max(shot.window[2:])
        finest = min(max(FINEST_PX, SLIDES * slide_px), across / 4)
        width, sizes = max(finest, min(CHECK_PX, across / 8)), []
        for slopes in (np.hypot(*_gradient(shot.true.values[axis])) for axis in axes):
            typical = np.median(slopes[slopes > 0]) if slopes.any() else np.inf
            sizes.append(2.0 ** np.ceil(np.log2(typical * width)).clip(-1000, 1000))
        # A third of a check keeps their edges off round numbers, where an error of any size would flip them.
        return cls(axes, np.array(sizes), np.array(sizes) / 3, finest)

    def cornered_at(self, shot: Shot, point: tuple[float, float]) -> "Checks":
        """Of one size throughout, and with a corner on a point of the screen."""
        (x, dx), (y, dy) = (divmod(at - start, 1) for at, start in zip(point, shot.window, strict=False))
        here, origins = (int(y), int(x)), []
        for values in shot.true.values[self.axes]:
            across, down = _gradient(values)
            origins.append(values[here] + across[here] * (dx - 0.5) + down[here] * (dy - 0.5))
        return replace(self, origins=np.nan_to_num(origins), finest_px=0)

    def paint(self, shot: Shot) -> Paint:
        detail = max(1, min(16, CLOSE_UP // max(shot.window[2:]))) if self.axes else 1
        gradients = [_gradient(shot.true.values[axis]) for axis in self.axes]
        worst = np.nan_to_num(abs(shot.drawn.values - shot.true.values)[shot.worst], posinf=0)
        flaw = worst * (shot.drawn.surface == shot.true.surface)
        has_texels, is_raised = "texels" in shot.shows, bool({"constant", "overshoot"} & set(shot.shows))

        def colors(side: Side) -> np.ndarray:
            rgb, shade = _bare(side), np.ones(side.surface.shape)
            if shot.kind == "integer":
                number = np.nan_to_num(np.trunc(side.values).sum(axis=0) % len(OBJECTS)).astype(int)
                rgb = np.where(side.has_value[..., None], OBJECTS[number], rgb)
            if has_texels and shot.found:
                texels = np.floor(side.values[self.axes] * (shot.found.purpose.texture_size or 1))
                shade = 1 - 0.6 * np.nan_to_num(_scrambled(texels.sum(axis=0) + 100 * texels[0]))
            if is_raised and side is shot.drawn and flaw.any():
                shade = shade * (1 - 0.8 * flaw / flaw.max())
            shade = np.where(side.has_value & ~np.isfinite(side.values).all(axis=0), 0, shade)
            checks = self._shades(side.values, gradients, detail, 0.25 if has_texels else 1)
            return _bytes(_enlarged(rgb * shade[..., None], detail) * checks[..., None])

        names = " and ".join(shot.components[axis] for axis in self.axes)
        words = [
            f"{'Checks' if self.axes[1:] else 'Stripes'} stand for {names}." * bool(self.axes),
            "Each whole number has a colour." * (shot.kind == "integer"),
            "Each object has a colour." * (shot.kind != "integer" and bool(shot.true.surface.max() > 0)),
            "Each texel has a shade." * has_texels,
            f"The darkest pixels are off by {figure(flaw.max())}." * is_raised,
        ]
        with np.errstate(all="ignore"):
            return Paint(colors(shot.drawn), colors(shot.true), detail, " ".join(filter(None, words)))

    def _shades(self, values: np.ndarray, gradients: list, detail: int, contrast: float) -> np.ndarray:
        """Up to 1, at each dot. An edge is as soft as a dot is wide, so it can move by less than one."""
        rows, columns = values.shape[1:]
        within = (np.arange(detail) + 0.5) / detail - 0.5
        dx, dy = np.tile(within, columns), np.tile(within, rows)[:, None]
        light, check = np.ones((rows * detail, columns * detail)), 0
        for axis, size, origin, gradient in zip(self.axes, self.sizes, self.origins, gradients, strict=True):
            value, across, down = (_enlarged(each, detail) for each in (values[axis], *gradient))
            slope = np.hypot(across, down)
            sizes = size * COARSER ** np.ceil(np.log(slope * self.finest_px / size) / np.log(COARSER)).clip(0)
            t = (value - origin + across * dx + down * dy) / sizes
            from_edge = abs((t - 0.5) % 2 - 1) - 0.5  # in checks: positive in a light one
            light *= (2 * from_edge * sizes * detail / slope).clip(-1, 1)
            check = 100 * check + np.floor(t)
        return np.nan_to_num(1 - contrast * (1 - light) / 2 * (0.3 + 0.35 * _scrambled(check)), nan=1)


def painter(shot: Shot, slide_px: float | None = None) -> Colors | Checks:
    """One in which the shot's own slide, or another, can be seen."""
    with np.errstate(all="ignore"):
        return Colors.fitting(shot) if shot.is_color else Checks.fitting(shot, slide_px or shot.slide_px)


def _gradient(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Across and down. Of the steps to both sides it takes the smaller, which is not over an outline."""

    def along(axis: int) -> np.ndarray:
        steps = np.moveaxis(np.diff(values, axis=axis, prepend=np.nan, append=np.nan), axis, 0)
        before, after = steps[:-1], steps[1:]
        smaller = np.where((abs(before) < abs(after)) | np.isnan(after), before, after)
        return np.moveaxis(np.nan_to_num(smaller, posinf=0, neginf=0), 0, axis)

    with np.errstate(invalid="ignore"):
        return along(1), along(0)


def _scrambled(whole: np.ndarray | int) -> np.ndarray:
    """From 0 to 1, far from that of the next whole number, and with no period: steps of the golden ratio."""
    return np.asarray(whole * ((5**0.5 - 1) / 2) % 1)


def _bare(side: Side) -> np.ndarray:
    return np.vstack([OBJECTS, NOTHING]).astype(np.uint8)[
        np.where(side.surface < 0, -1, side.surface % len(OBJECTS))
    ]


def _enlarged(pixels: np.ndarray, detail: int) -> np.ndarray:
    return pixels.repeat(detail, 0).repeat(detail, 1) if detail > 1 else pixels


def _bytes(rgb: np.ndarray) -> np.ndarray:
    return np.rint(rgb).astype(np.uint8)
