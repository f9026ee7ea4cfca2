"""The stages in order: clip, split, project and snap once, then cover and interpolate at any point."""

from collections.abc import Callable, Hashable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, lru_cache, partial, reduce
from typing import Any, NamedTuple

import numpy as np

from precision.errors import InputError
from precision.graph.nodes import Graph
from precision.graph.program import Program
from precision.graph.reference.certified import Reference
from precision.graph.tracing import trace
from precision.numbers import names
from precision.numbers.value import Value, where
from precision.pipeline.clip import distance
from precision.pipeline.cover import covers, covers_bottom_left, covers_scanlines, covers_unclipped
from precision.pipeline.geometry import device_point
from precision.pipeline.methods import SLIVER, Corners, chosen_method, is_unclipped, with_weight_varying
from precision.pipeline.project import Window, project_pieces, rows_run_up, snapped
from precision.pipeline.settings import Framebuffer, Settings
from precision.pipeline.vertices import Triangles, by_row, by_winding


class Formula(NamedTuple):
    """`function(*triples, x, y)`, and its triples for every piece, each of shape (pieces, 3)."""

    function: Callable[..., Any]
    triples: Sequence[Value]
    key: Hashable = None  # if given, the same for all that have the same graph

    def shared(self) -> list[Value]:
        return [triple[:, i] for triple in self.triples for i in range(3)]

    def flat(self, *values: Value) -> Any:
        """`function` of `shared`'s values, then x and y."""
        return self.function(*(values[i : i + 3] for i in range(0, len(values) - 2, 3)), *values[-2:])

    def graph(self) -> Graph:
        return trace(self.flat, 3 * len(self.triples) + 2, self.triples[0].type)

    def program(self) -> Program:
        traced = [] if self.key is None else _traced(self.key)
        if not traced:
            traced.append(self.graph())
        return Program(traced[0], self.shared())


@lru_cache(256)
def _traced(key: Hashable) -> list[Graph]:
    """A place for one graph. Tracing takes longer than drawing a few thousand pixels."""
    return []


class Raster:
    """Pieces that are set up to draw. Points are exact arrays of the picture's coordinates, with y downward.

    `pieces`, `window`, `x`, `y` and `corners` are as set-up sees them: in its vertex order, with its own y.
    """

    def __init__(self, pieces: Triangles, lost: np.ndarray, frame: Framebuffer, settings: Settings) -> None:
        self.pieces, self.frame, self.settings = pieces, frame, settings
        self.number = pieces.position.type
        self._place()
        self._unordered = pieces.attribute  # a flat value is chosen before set-up reorders the vertices
        if settings.vertex_order == "winding":
            self._reorder(by_winding(self.x, self.y, frame.provoking))
        elif settings.vertex_order == "rows":
            self._reorder(by_row(self.y))
        self.drawable = (self.x.finite() & self.y.finite()).all(axis=1)
        self.lost = np.concatenate([lost, pieces.source[~self.drawable]])  # triangles with a non-finite part
        self._shaders: dict[int, Program] = {}

    def _place(self) -> None:
        self.window = project_pieces(self.pieces, self.frame, self.settings)
        self.x, self.y = snapped(self.window.x, self.settings), snapped(self.window.y, self.settings)

    def remade(self, pieces: Triangles, settings: Settings) -> "Raster":
        """The same kind of raster, from its own `pieces` in another type and under other settings."""
        return Raster(pieces, self.lost, self.frame, settings)

    def under(self, method: Any) -> "Raster":
        """The same pieces under another method that only interpolates."""
        other = copy(self)
        other.settings, other._shaders = replace(self.settings, method=method), {}
        return other

    def _keyed(self, formula: Formula, *choices: Hashable) -> Formula:
        """`choices` are all that its function depends on beside this raster's options."""
        if callable(self.settings.method):  # a user's function may do something else the next time
            return formula
        options = type(self).__name__, self.number, self.frame, repr(self.settings)
        return formula._replace(key=(*options, len(formula.triples), *choices))

    def _reorder(self, order: np.ndarray) -> None:
        index = np.arange(len(order))[:, None], order
        self.pieces, self.x, self.y = self.pieces.reordered(order), self.x[index], self.y[index]
        self.window = Window(*(coordinate[index] for coordinate in self.window))

    def _formula(self, function: Callable[..., Any], triples: Sequence[Value]) -> Formula:
        """A function of window points as a formula of the picture's points, whose y always grows downward."""
        if not rows_run_up(self.frame, self.settings):
            return Formula(function, triples)

        def from_the_bottom(*values: Any) -> Any:
            y_up = self.frame.height - values[-1]
            return function(*values[:-1], y_up)

        return Formula(from_the_bottom, triples)

    def boxes(self) -> np.ndarray:
        """The left, right, top and bottom of each piece. As in hardware, nothing outside these is tested."""
        x, y = self.x.floats(), self.y.floats()
        if rows_run_up(self.frame, self.settings):
            y = self.frame.height - y
        drift = int(self.settings.coverage == "scanlines")  # a walked edge can stray past its ends
        (left, right), (top, bottom) = _ends(x), _ends(y)
        return np.where(self.drawable, [left - drift, right + drift, top, bottom], -1.0)

    def coverage(self) -> Formula:
        if self.settings.coverage != "scanlines":
            rule = covers if self.settings.coverage == "top_left" else covers_bottom_left
            return self._formula(rule, (self.x, self.y))
        index = np.arange(len(self.y))[:, None], by_row(self.y)
        return self._formula(covers_scanlines, (self.x[index], self.y[index]))

    def covers(self, piece: np.ndarray, x: np.ndarray, y: np.ndarray) -> Sequence[np.ndarray]:
        """Whether each piece draws its point, and whether that test stayed finite."""
        bits = self.settings.subpixel_bits
        if bits is None or self.settings.coverage == "scanlines":
            return self._cover(x, y, group=piece)
        # Hardware tests snapped positions in integers wide enough never to round. Up to 2²⁵, so is float64.
        inside, wide = np.zeros(len(piece), bool), np.ones(len(piece), bool)
        if x.dtype == y.dtype == np.float64 and (point_bits := _fraction_bits(x, y)):
            inside = self._cover_in_float64(x, y, group=piece)[0]
            wide = (self._reach > 2.0 ** (25 - max(bits, point_bits)))[piece]
        if wide.any():
            inside[wide] = self._cover_exactly.pairs(x[wide], y[wide], group=piece[wide])[0] == 1
        return inside, np.ones(len(piece), bool)

    @cached_property
    def _reach(self) -> np.ndarray:
        farthest = abs(np.concatenate([self.x.floats(), self.y.floats()], axis=1)).max(axis=1)
        return np.fmax(farthest, max(self.frame.width, self.frame.height))

    @cached_property
    def _cover(self) -> Program:
        return self._keyed(self.coverage(), "coverage").program()

    @cached_property
    def _cover_in_float64(self) -> Program:
        return Program(self.coverage().graph(), self.coverage().shared(), names.number("float64"))

    @cached_property
    def _cover_exactly(self) -> Reference:
        test, triples, _ = self.coverage()
        formula = Formula(lambda *inputs: where(test(*inputs)[0], 1, 0), triples)
        return Reference(formula.graph(), formula.shared(), budget=np.inf)  # coverage is never unsettled

    @property
    def _set_up_from(self) -> tuple[Value, Value]:
        return (self.x, self.y) if self.settings.setup_from == "snapped" else self.window[:2]

    def corners(self, component: int) -> tuple[Value, ...]:
        """The x, y, w, a and k of `Corners`, for every piece."""
        pieces, qualifier = self.pieces, self.pieces.qualifiers[component]
        x, y = self._set_up_from
        a = self.window.depth if qualifier == "depth" else pieces.attribute[..., component]
        if qualifier == "smooth":
            return x, y, pieces.position[..., 3], a, pieces.weight
        ones = self.number.of(np.ones((len(pieces.source), 3)))
        return x, y, ones, a, ones

    @cached_property
    def _may_have_slivers(self) -> bool:
        """With room to spare for rounding. If not, refining changes no bit, and the formula can be short."""
        x, y = (v.floats() for v in self._set_up_from)
        with np.errstate(all="ignore"):
            area = (x[:, 1] - x[:, 0]) * (y[:, 2] - y[:, 0]) - (y[:, 1] - y[:, 0]) * (x[:, 2] - x[:, 0])
            length = np.maximum(*(high - low for low, high in map(_ends, (x, y))))
            return bool((abs(area) * SLIVER < 2 * length**2).any())

    def interpolation(self, component: int) -> Formula:
        qualifier = self.pieces.qualifiers[component]
        if qualifier == "flat":
            return Formula(lambda a, x, y: a[self.frame.provoking], [self._unordered[..., component]])
        refined = self.settings.slivers == "refined" and self._may_have_slivers
        method = chosen_method(self.frame, self.settings, refined)
        if qualifier == "smooth":
            divides = self.settings.weight_as == "varying" and bool((self.pieces.weight != 1).any())
        else:
            divides = is_unclipped(self.settings.method)
        method = partial(with_weight_varying, method) if divides else method
        formula = self._formula(
            lambda *values: method(Corners(*values[:5]), *values[5:]), self.corners(component)
        )
        return self._keyed(formula, refined, divides)

    def shade(self, component: int, piece: np.ndarray, x: np.ndarray, y: np.ndarray) -> Value:
        """One component's value in each piece at its point."""
        if component not in self._shaders:
            self._shaders[component] = self.interpolation(component).program()
        results = self._shaders[component](x, y, group=piece)
        if len(results) != 1 or not isinstance(results[0], Value):
            raise InputError("a method returns one number per pixel, not a tuple or a condition")
        return results[0]


def _ends(triples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest of each three, many times faster than along so short an axis."""
    return reduce(np.minimum, triples.T), reduce(np.maximum, triples.T)


def _fraction_bits(*coordinates: np.ndarray) -> int | None:
    """1 for pixel centres, 4 for samples, and None for any finer points."""
    scaled = ((bits, [2**bits * v for v in coordinates]) for bits in (1, 4))
    return next((bits for bits, steps in scaled if all((v == np.floor(v)).all() for v in steps)), None)


class UnclippedRaster(Raster):
    """The homogeneous method's raster: each triangle is its own piece, and stays in clip space."""

    def __init__(self, triangles: Triangles, frame: Framebuffer, settings: Settings) -> None:
        unprojected = replace(settings, window_y="down", vertex_order="given")
        super().__init__(triangles, triangles.source[:0], frame, unprojected)
        self.lost = triangles.source[:0]
        self.x, self.y, self.z, self.w = (triangles.position[..., i] for i in range(4))
        if frame.y_up:
            self.y = -self.y

    def remade(self, pieces: Triangles, settings: Settings) -> Raster:
        return UnclippedRaster(pieces, self.frame, settings)

    def boxes(self) -> np.ndarray:
        x, y, w = self.x.floats(), self.y.floats(), self.w.floats()
        sides = []
        for v, size in ((x, self.frame.width), (y, self.frame.height)):
            with np.errstate(all="ignore"):
                low, high = _ends((v / w + 1) * size / 2)
            bounded = (w > 0).all(1) & np.isfinite(low) & np.isfinite(high)
            beyond = (v < -w).all(1) | (v > w).all(1) | (w < 0).all(1)
            sides += [np.where(bounded, low - 1, -1), np.where(bounded, high + 1, size)]
            sides[-1] = np.where(beyond, -1, sides[-1])
        return np.array(sides)

    def coverage(self) -> Formula:
        def formula(*values: Any) -> Any:
            xs, ys, ws, near, far, x, y = values
            x, y = device_point(x, y, self.frame.width, self.frame.height)
            return covers_unclipped(xs, ys, ws, near, far, x, y)

        limits = [
            distance(plane, self.pieces.position, self.frame, self.settings) for plane in ("near", "far")
        ]
        return Formula(formula, (self.x, self.y, self.w, *limits))

    def corners(self, component: int) -> tuple[Value, ...]:
        a, k = self.pieces.attribute[..., component], self.pieces.weight
        match self.pieces.qualifiers[component]:
            case "noperspective":
                a, k = a * self.w, self.w
            case "depth":
                a, k = self.z if self.frame.zero_to_one else (self.z + self.w) / 2, self.w
        return self.x, self.y, self.w, a, k
