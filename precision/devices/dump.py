"""A picture of values that a rasterizer of one's own drew, as a device.

It holds one value for each pixel, and does not say which triangle gave it. So each pixel is taken to be that
of the triangle that is truly seen there, unless an edge runs close by and its value is the other side's.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from precision.devices.device import Device, require_one_sample
from precision.devices.drawing import DevicePixels, keys
from precision.devices.dump_file import read_image
from precision.devices.submission import FLOAT32
from precision.errors import InputError, unknown
from precision.measuring import TILE, draw, vertex_range
from precision.numbers import literal
from precision.scene.case import Case
from precision.scene.outputs import Component
from precision.truth import Truth, expanded
from precision.verdict import AROUND, BETTER_FIT, EDGE_REACH, FLOORS

AT_ONCE = 2**15  # pixels that are looked into, from those that fit their own triangle worst
SAMPLES = 2**16  # pixels, to tell which way up the picture is


def _refuse_if_scaled(image: np.ndarray, components: Sequence[Component]) -> None:
    """An 8-bit picture or a 24-bit depth buffer holds fractions as whole numbers, on a scale of its own."""
    are_fractions = all(
        c.qualifier != "flat" and (abs(literal.floats(c.values)) <= 1).all() for c in components
    )
    if are_fractions and image.dtype.kind in "iu" and image.max() > 1:
        raise InputError(
            f"these are whole numbers up to {image.max()} ({image.dtype}), and the case's values are at most "
            "1; divide them by their scale, such as 255, and put NaN where nothing was drawn"
        )


def _edges_near(
    case: Case, x: np.ndarray, y: np.ndarray, reach: float
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of a triangle and a point's index, for each triangle with an edge within `reach` of a point.

    Snapping could have brought it onto that pixel, however thin it is.
    """
    raster, order = draw(case, FLOAT32), np.argsort(y)
    left, right, top, bottom = raster.boxes() + np.array([[-reach], [reach], [-reach], [reach]])
    xs, ys = raster.x.floats(), raster.y.floats()
    first, stop = np.searchsorted(y[order], [top, bottom])
    for piece, nth in expanded(first, stop, TILE):
        point = order[nth]
        boxed = (left[piece] <= x[point]) & (x[point] <= right[piece])
        piece, point = piece[boxed], point[boxed]
        from_x, from_y = x[point, None] - xs[piece], y[point, None] - ys[piece]
        along_x, along_y = (np.roll(v[piece], -1, axis=1) - v[piece] for v in (xs, ys))
        with np.errstate(all="ignore"):
            share = ((from_x * along_x + from_y * along_y) / (along_x**2 + along_y**2)).clip(0, 1)
            squared_distance = (from_x - share * along_x) ** 2 + (from_y - share * along_y) ** 2
        close = (squared_distance <= reach**2).any(axis=1)
        yield raster.pieces.source[piece[close]], point[close]


class Dump(Device):
    """`values` gives an array, a table or a file for some of a case's attributes or components, by name.

    `case` is that case with those components alone.
    """

    renderer, version, is_picture = "values", "", True

    def __init__(self, case: Case, values: Mapping[str, Any]) -> None:
        if not isinstance(values, Mapping) or not values:
            raise InputError("values takes a name for each dump, as in values={'uv': array}")
        require_one_sample(case, "a dump")
        case = case.without_shader()
        components, images = list[Component](), []
        for name, given in values.items():
            if not (named := [c for c in case.components if name in (c.name, c.attribute)]):
                raise unknown("attribute", name, dict.fromkeys(c.attribute for c in case.components))
            if set(named) & set(components):
                raise InputError(f"values are given twice for {name!r}")
            try:
                images.append(read_image(given, [c.name for c in named], case.viewport))
                _refuse_if_scaled(images[-1], named)
            except InputError as error:
                raise InputError(f"values of {name!r}: {error}") from None
            components += named
        self.image = np.dstack(images).astype(np.float64)
        with np.errstate(over="ignore"):
            fits = np.array_equal(self.image.astype(np.float32), self.image, equal_nan=True)
        is_half = all(image.dtype == np.float16 for image in images)
        self.number = "float16" if is_half else "float32" if fits else "float64"
        opaque = tuple(replace(each, blend=False) for each in case.objects)  # one value hides all others
        self.case = replace(case, components=tuple(components), objects=opaque)
        self.truth = Truth(self.case)
        y, x = np.indices(self.image.shape[:2]) + 0.5
        self._front = self.truth.visibility.at(x.ravel(), y.ravel()).front.reshape(x.shape)
        self._was_cleared = self._erase_background()

    def _erase_background(self) -> bool:
        """Put NaN for the number that a picture was cleared to, if it was, but where that is the truth."""
        beyond = self.image[self._front < 0]
        if not len(beyond) or np.isnan(self.image).all(axis=2).any():
            return False
        background = np.median(beyond, axis=0)
        if 2 * np.count_nonzero((beyond == background).all(axis=1)) <= len(beyond):
            return False
        y, x = np.nonzero((self.image == background).all(axis=2))
        undrawn = self._misfit(self._front[y, x], x, y, self.image[y, x]) > FLOORS["color"]
        self.image[y[undrawn], x[undrawn]] = np.nan
        return True

    def drawings(self, case: Case, derivatives: Sequence[int] = ()) -> Iterator[DevicePixels]:
        triangle, x, y = self._owners
        key = keys(case, triangle.clip(0), x, y)  # a stray pixel must be listed under some triangle
        yield DevicePixels(key, np.ones(len(key), np.int8), self.image[y, x]).take(np.argsort(key))

    def notes(self, case: Case) -> list[str]:
        if self._is_upside_down():
            return [
                "The values fit better upside down. Row 0 must be the top: flip them, as with array[::-1]."
            ]
        if strays := np.count_nonzero(self._strays):
            return [
                f"Pixels with a value but no triangle near them: {strays:,}. They are listed as extra pixels "
                "of triangle 0. Where nothing was drawn, the value must be NaN."
            ]
        if self._was_cleared:
            return [
                "The background's number is taken to mean that nothing was drawn. To be sure, it must be NaN."
            ]
        return []

    def strays(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self._strays[y.astype(np.int64), x.astype(np.int64)]

    @cached_property
    def _strays(self) -> np.ndarray:
        triangle, x, y = self._owners
        strays = np.zeros_like(self._front, bool)
        strays[y, x] = triangle < 0
        return strays

    def _misfit(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The largest error of each pixel's values, were they `triangle`'s. Triangle −1 draws nothing."""
        misfit, some = np.zeros(len(x)), np.flatnonzero(triangle >= 0)
        for index, component in enumerate(self.case.components):
            at = some[component.given[triangle[some]]]
            truth = self.truth.field(index).pairs(triangle[at], x[at] + 0.5, y[at] + 0.5)[0]
            with np.errstate(all="ignore"):
                misfit[at] = np.fmax(misfit[at], abs(values[at, index] - truth))
        return np.where((triangle < 0) == np.isnan(values).all(axis=1), misfit, np.inf)

    @cached_property
    def _owners(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The triangle, x and y of each drawn pixel."""
        y, x = np.nonzero(~np.isnan(self.image).all(axis=2))
        triangle = self._front[y, x].astype(np.int64)
        misfit = self._misfit(triangle, x, y, self.image[y, x])
        worst = np.argsort(-misfit, kind="stable")[: np.count_nonzero(misfit)]
        for near in np.split(worst, range(AT_ONCE, len(worst), AT_ONCE)):
            own = triangle[near]
            triangle[near] = self._best_fits(own, x[near], y[near], misfit[near])
            if 2 * np.count_nonzero(triangle[near] != own) < len(near):  # the rest are errors of value
                break
        # Any other pixel just outside a silhouette is that of a triangle beside it, whose edge has moved.
        beside = np.pad(self._front, 1, constant_values=-1)
        for dx, dy in sorted(AROUND, key=np.count_nonzero):
            lone = np.flatnonzero(triangle < 0)
            triangle[lone] = beside[y[lone] + 1 + dy, x[lone] + 1 + dx]
        outside = np.flatnonzero((self._front[y, x] < 0) & (triangle >= 0))
        triangle[outside[self._is_garbage(triangle[outside], self.image[y[outside], x[outside]])]] = -1
        return triangle, x, y

    def _best_fits(self, own: np.ndarray, x: np.ndarray, y: np.ndarray, misfit: np.ndarray) -> np.ndarray:
        """Each pixel's own triangle, or one nearby that fits its values far better."""
        best, to_beat = own.copy(), misfit / BETTER_FIT
        for other, i in self._rivals(x + 0.5, y + 0.5):
            misfit = self._misfit(other, x[i], y[i], self.image[y[i], x[i]])
            np.minimum.at(to_beat, i[won := misfit < to_beat[i]], misfit[won])
            won &= misfit == to_beat[i]
            best[i[won]] = other[won]
        return best

    def _is_garbage(self, triangle: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Whether a value is far outside all that its triangle holds, which no moved edge would explain."""
        garbage = np.zeros(len(triangle), bool)
        for index, component in enumerate(self.case.components):
            is_depth = component.qualifier == "depth"
            low, high = np.array([0, 1]) if is_depth else vertex_range(self.case, index, triangle)
            outside = np.fmax(low - values[:, index], values[:, index] - high)
            margin = np.fmax(np.fmax(abs(low), abs(high)), FLOORS["color"])
            garbage |= component.given[triangle] & (outside > margin)
        return garbage

    def _rivals(self, x: np.ndarray, y: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Triangles that a moved edge could show at these points, each with its point's index."""
        width, height = self.case.viewport
        for dx, dy in np.multiply(AROUND, EDGE_REACH):
            seen = self.truth.visibility.at((x + dx).clip(0, width), (y + dy).clip(0, height)).front
            yield seen, np.arange(len(x))
        for triangle, i in _edges_near(self.case, x, y, EDGE_REACH):
            drawable = self.truth.drawable[triangle]
            yield triangle[drawable], i[drawable]

    def _is_upside_down(self) -> bool:
        wanted = np.flatnonzero(self._front >= 0)
        y, x = np.divmod(wanted[:: 1 + len(wanted) // SAMPLES], self._front.shape[1])
        given, flipped, blank = (
            self._misfit(self._front[y, x], x, y, values)
            for values in (self.image[y, x], self.image[::-1][y, x], np.zeros_like(self.image[y, x]))
        )
        # Against values on a wrong scale, even a background of zeros fits better.
        better = np.count_nonzero((BETTER_FIT * flipped < given) & (2 * flipped <= blank))
        worse = np.count_nonzero(BETTER_FIT * given < flipped)
        return bool(better > BETTER_FIT * worse + len(x) / 20)
