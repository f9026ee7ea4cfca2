"""The true results of a case's shader: its graph, fed with the exact quotient of each varying."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from precision.graph.derived import fed
from precision.graph.nodes import Graph
from precision.graph.reference.certified import BUDGET, Reference
from precision.graph.tracing import trace_kernel
from precision.languages.feeds import BUILT_IN, HIGHP, Feed, Pixel
from precision.numbers import literal
from precision.numbers.enclosures.ball import Ball
from precision.numbers.enclosures.elementary import BALLS
from precision.numbers.scalar import NAN
from precision.numbers.value import Value
from precision.pipeline.samples import quad_steps
from precision.scene.case import Case
from precision.scene.kinds import kind_of
from precision.truth.field import Field, quotient
from precision.truth.true_results import ROUGHLY, At, TrueResults, short_way

T = TypeVar("T")

PIXEL = [f"pixel {name}" for name in Pixel._fields]  # no attribute has such a name

# These two define a table's `slide_px`. The verdict asks for slopes by its own policy.
SLOPE_STEP_PX = 3 / 32  # half the width of the difference that gives a true slope
FLAT = 2.0**-16 / 0.1  # of a value, per pixel: a flatter result has no slide
OFF_CENTRE = 2.0**-14  # px. A quick evaluation cannot decide an edge that runs right through a centre
STEP_DIGITS = 2.0**-16  # the share of a difference that may be in doubt; a slide is printed to three digits
FEW = 64  # points. So few are being looked into, and are not held to their part of the frame's budget


class Recent(Generic[T]):
    """A function that remembers its last few results, for the very same arguments."""

    def __init__(self, function: Callable[..., T]) -> None:
        self._function, self._known = function, list[tuple[Sequence[Any], T]]()

    def __call__(self, *arrays: Any) -> T:
        for given, result in self._known:
            if all(a is b for a, b in zip(given, arrays, strict=True)):
                return result
        result = self._function(*arrays)
        self._known = [(arrays, result), *self._known[:3]]
        return result


class Shaded(TrueResults):
    """All of a case's results, in one pass.

    `fields` are those of the components that its shader reads, by name. The frame has about `pixels`
    fragments, which share one budget of slow arithmetic.
    """

    def __init__(self, case: Case, fields: Mapping[str, Field], front: np.ndarray, pixels: int) -> None:
        assert case.shading
        self.shading, self.front, self._pixels = case.shading, front.astype(float), pixels
        self.kinds, self._fields = list(map(kind_of, case.results)), fields.values()
        shapes = dict.fromkeys(fields, (6,)) | dict.fromkeys(PIXEL, ())
        self._feeder = trace_kernel(self._inputs, HIGHP, shapes)
        self._references: dict[Any, Reference] = {}
        self._slopes = Recent(self._slopes_anew)
        self.graph = self.shading.graph.giving(each.name for each in case.results)

    def _inputs(self, /, **given: Value) -> tuple[Value, ...]:
        shading, pixel = self.shading, Pixel(*(given[name] for name in PIXEL))

        def stream(feed: Feed) -> Value:
            if feed.name in BUILT_IN:
                return pixel.built_in(feed, shading.shader, shading.gl_height)
            return quotient(*[*given[feed.name], *pixel.at(feed.lane)])

        return tuple(map(stream, shading.trace.streams))

    @cached_property
    def _planes(self) -> tuple[list[Any], list[Ball]]:
        """The coefficients of each varying's quotient: exact, and enclosed."""
        exact = [x for field in self._fields for x in field.reference.shared]
        return exact, [ball for field in self._fields for ball in _enclosed_planes(field)]

    def reference(self, graph: Graph, at: At, budget: float = BUDGET) -> Reference:
        total = self._pixels if len(at[0]) > FEW else None
        if (key := (graph, total, budget)) not in self._references:
            feeder, further = self._feeder, graph.inputs[len(self._feeder.outputs) :]
            whole = fed(graph, [*feeder.outputs, *further], [*feeder.inputs, *further])
            self._references[key] = Reference(whole, *self._planes, total, budget)
        return self._references[key]

    def columns(self, at: At) -> list[np.ndarray]:
        triangle, x, y = at[:3]
        across, down = quad_steps(literal.floats(x), literal.floats(y), self.shading.gl_height)
        return [*Pixel(x, y, across.astype(float), down.astype(float), self.front[triangle]), *at[3:]]

    def moved(self, at: At, dx: float, dy: float) -> list[np.ndarray]:
        x, y, *rest = self.columns(at)
        return [literal.floats(x) + OFF_CENTRE + dx, literal.floats(y) + OFF_CENTRE / 3 + dy, *rest]

    def blank(self, triangle: np.ndarray, *columns: np.ndarray) -> None:
        for field in self._fields:
            if not (defined := field.defined[triangle]).all():
                for column in columns:
                    column[~defined] = np.nan

    def slopes(
        self, graph: Graph, at: At, step_px: float = SLOPE_STEP_PX, flat: float = FLAT
    ) -> list[np.ndarray]:
        """The length of each result's gradient; NaN where it is as good as constant."""
        return self._slopes(graph, step_px, flat, *at)

    def _slopes_anew(self, graph: Graph, step_px: float, flat: float, *at: np.ndarray) -> list[np.ndarray]:
        around = (0, 0), (step_px, 0), (-step_px, 0), (0, step_px), (0, -step_px)
        lengths, shape, slopes = self.lengths(graph, at), (len(around), len(at[0])), []

        def enough(centres: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
            for each, length in zip(centres, lengths, strict=True):
                yield np.tile(_step_doubt(each.reshape(shape), length), len(around))

        # All five in one pass, since a long graph costs much the same for a few points as for many.
        columns = list(map(np.concatenate, zip(*(self.moved(at, *by) for by in around), strict=True)))
        found = self._screened(graph, at, np.tile(at[0], len(around)), columns, enough)
        for kind, length, (centre, *near) in zip(
            self.kinds, lengths, (x.reshape(shape) for x in found), strict=True
        ):
            with np.errstate(all="ignore"):
                steps = abs(short_way(np.array(near) - centre, length))
                across, down = np.fmax(*steps[:2]), np.fmax(*steps[2:])  # a crease has two slopes
                slope = np.sqrt(across * across + down * down) / step_px
                least = (ROUGHLY if kind == "texture" else flat) * abs(centre)
                slopes.append(np.where(slope > least, slope, np.nan))
        return slopes


def _step_doubt(centres: np.ndarray, length: np.ndarray | None) -> np.ndarray:
    """The radius that leaves a slope's printed digits right, given the values at a point and around it."""
    with np.errstate(all="ignore"):
        return STEP_DIGITS * abs(short_way(centres[1:] - centres[0], length)).max(axis=0)


def _enclosed_planes(field: Field) -> Sequence[Ball]:
    """A constant is c/1, so that it comes out exact and a tie with it needs no rationals."""
    balls = field.reference.enclosures
    if not len(rows := np.flatnonzero(field.constant)):
        return balls
    balls = [Ball(*(np.broadcast_to(x, field.constant.shape).copy() for x in ball)) for ball in balls]
    for ball, coefficient in zip(balls, (0, 0, field.constants[rows], 0, 0, 1), strict=True):
        for ours, exact in zip(ball, BALLS.of(coefficient).data, strict=True):
            ours[rows] = exact
    return balls


class ShadedField:
    """One result's true value over the window, with those methods of a `Field` that it has a use for."""

    def __init__(self, shaded: Shaded, place: int) -> None:
        self.shaded, self.place, self.constant = shaded, place, np.zeros(len(shaded.front), bool)
        self._graph = shaded.graph.only(shaded.graph.outputs[place])

    def pairs(self, *at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        hi, lo = self.shaded.reference(self._graph, at).pairs(*self.shaded.columns(at), group=at[0])
        self.shaded.blank(at[0], hi, lo)
        return hi, lo

    def exactly(self, *at: np.ndarray) -> np.ndarray:
        """As `Field.exactly`, and NaN too where no value was settled."""
        exact = self.shaded.reference(self._graph, at).exactly(*self.shaded.columns(at), group=at[0])
        exact[[each is None for each in exact]] = NAN
        self.shaded.blank(at[0], exact)
        return exact

    def periods(self, *at: np.ndarray) -> np.ndarray | None:
        return self.shaded.lengths(self.shaded.graph, at)[self.place]
