"""The true results of a case's shader: its graph, fed with the exact quotient of each varying."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, Generic, TypeVar

import numpy as np

from precision.graph.derived import fed
from precision.graph.nodes import Graph, Node
from precision.graph.reference.around import comparisons_around
from precision.graph.reference.certified import BUDGET, Reference, Tolerances
from precision.graph.reference.results import Comparison
from precision.graph.tracing import trace_kernel
from precision.graph.wraps import period_of
from precision.numbers import literal
from precision.numbers.enclosures.ball import Ball
from precision.numbers.enclosures.elementary import BALLS
from precision.numbers.scalar import NAN
from precision.numbers.value import Value
from precision.pipeline.samples import quad_steps
from precision.scene.case import Case
from precision.scene.kinds import kind_of
from precision.scene.shading import HIGHP, PIXEL
from precision.truth.field import Field, quotient

T = TypeVar("T")
At = tuple[np.ndarray, ...]  # triangle, x and y, and then any further inputs of the graph

# These two define a table's `slide_px`. The verdict asks for slopes by its own policy.
SLOPE_STEP_PX = 3 / 32  # half the width of the difference that gives a true slope
FLAT = 2.0**-16 / 0.1  # of a value, per pixel: a flatter result has no slide
OFF_CENTRE = 2.0**-14  # px. A quick evaluation cannot decide an edge that runs right through a centre
ROUGHLY = 2.0**-35  # of a value or of 1, whichever is larger: a four-thousandth of float32's step
STEP_DIGITS = 2.0**-16  # the share of a difference that may be in doubt; a slide is printed to three digits
FEW = 64  # points. So few are being looked into, and are not held to their part of the frame's budget


class Recent(Generic[T]):
    """A function of arrays that remembers its last few results. Each output asks for the same."""

    def __init__(self, function: Callable[..., T]) -> None:
        self._function, self._known = function, list[tuple[Sequence[Any], T]]()

    def __call__(self, *arrays: Any) -> T:
        for given, result in self._known:
            if all(a is b for a, b in zip(given, arrays, strict=True)):
                return result
        result = self._function(*arrays)
        self._known = [(arrays, result), *self._known[:3]]
        return result


class Shaded:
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
        self.slopes_at = Recent(lambda *at: self.slopes(self.graph, at))
        self.graph = self.shading.giving(each.name for each in case.results)

    def _inputs(self, /, **given: Value) -> tuple[Value, ...]:
        x, y, across, down, _ = pixel = [given[name] for name in PIXEL]
        varyings = []
        for node in self.shading.graph.inputs[len(PIXEL) :]:
            row, column = divmod(node.index[0] if node.index else 0, 2)
            at = x + across if column else x, y + down if row else y
            varyings.append(quotient(*(*given[node.words["input"]], *at)))
        return *pixel, *varyings

    def pixel(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
        """The columns of `PIXEL`. Quads start at the window's origin."""
        steps = quad_steps(literal.floats(x), literal.floats(y), self.shading.gl_height)
        return [x, y, *np.array(steps, float), self.front[triangle]]

    @cached_property
    def _planes(self) -> tuple[list[Any], list[Ball]]:
        """The coefficients of each varying's quotient: exact, and enclosed."""
        exact = [x for field in self._fields for x in field.reference.shared]
        return exact, [ball for field in self._fields for ball in _enclosed_planes(field)]

    def reference(self, graph: Graph, at: At, budget: float = BUDGET) -> Reference:
        """Of the shader's graph or a part of it, which may have further inputs after the shader's own."""
        total = self._pixels if len(at[0]) > FEW else None
        if (key := (graph, total, budget)) not in self._references:
            feeder, further = self._feeder, graph.inputs[len(self._feeder.outputs) :]
            whole = fed(graph, [*feeder.outputs, *further], [*feeder.inputs, *further])
            self._references[key] = Reference(whole, *self._planes, total, budget)
        return self._references[key]

    def columns(self, at: At) -> list[np.ndarray]:
        """What a `reference` takes."""
        return [*self.pixel(*at[:3]), *at[3:]]

    def blank(self, triangle: np.ndarray, *columns: np.ndarray) -> None:
        """Put NaN on the triangles where a varying has no value."""
        for field in self._fields:
            if not (defined := field.defined[triangle]).all():
                for column in columns:
                    column[~defined] = np.nan

    def periods(self, graph: Graph) -> list[Node | None]:
        """What each result wraps at. A colour never does: its 0 and its 1 are as far apart as can be."""
        pairs = zip(self.kinds, graph.outputs, strict=True)
        return [None if kind == "color" else period_of(output) for kind, output in pairs]

    def compare(
        self, graph: Graph, values: Sequence[Value], at: At, tolerances: Tolerances = None
    ) -> list[Comparison]:
        """Each result's values beside its truth, in ulps of its own type."""
        reference = self.reference(graph, at)
        periods, columns = self.periods(reference.graph), self.columns(at)
        found = comparisons_around(reference, values, periods, *columns, group=at[0], tolerances=tolerances)
        self.blank(at[0], *(column for each in found for column in (each.truth, each.error, each.ulps)))
        return found

    def beside(self, graph: Graph, at: At, dx: float = 0, dy: float = 0) -> list[np.ndarray]:
        """Each output's truth, `roughly`, just off these points moved by dx and dy; NaN if that is slow."""
        return self._refined(graph, at, *self._screened(graph, at, dx, dy), repeat(0))

    def _screened(self, graph: Graph, at: At, dx: float, dy: float) -> tuple[Any, Any, Any]:
        """The columns of the moved points, and each output's centres and radii."""
        x, y, *rest = self.columns(at)
        columns = [literal.floats(x) + OFF_CENTRE + dx, literal.floats(y) + OFF_CENTRE / 3 + dy, *rest]
        centres, radii = zip(*self.reference(graph, at).screen(*columns, group=at[0]), strict=True)
        return columns, centres, radii

    def _refined(
        self, graph: Graph, at: At, columns: Any, centres: Any, radii: Any, enough: Iterable[Any]
    ) -> list[np.ndarray]:
        """The centres, made better where they are known neither `roughly` nor well `enough`."""
        allowed, triangle = list(map(np.fmax, map(roughly, centres), enough)), at[0]
        if len(redo := np.flatnonzero(~np.all(np.less_equal(radii, allowed), axis=0))):
            again, allowed = [x[redo] for x in columns], [each[redo] for each in allowed]
            better = self.reference(graph, at, budget=0).truths(
                *again, group=triangle[redo], tolerances=allowed
            )
            for centre, truth in zip(centres, better, strict=True):
                centre[redo] = np.where(truth.settled, truth.hi, np.nan)
        self.blank(triangle, *centres)
        return list(centres)

    def lengths(self, graph: Graph, at: At) -> list[np.ndarray | None]:
        """The true values of the `periods`."""
        reference = self.reference(graph, at)

        def true(period: Node) -> np.ndarray:
            return reference.of(reference.graph.only(period)).pairs(*self.columns(at), group=at[0]).hi

        return [true(period) if period else None for period in self.periods(reference.graph)]

    def slopes(
        self, graph: Graph, at: At, step_px: float = SLOPE_STEP_PX, flat: float = FLAT
    ) -> list[np.ndarray]:
        """The length of each result's gradient; NaN where it is as good as constant."""
        around = (0, 0), (step_px, 0), (-step_px, 0), (0, step_px), (0, -step_px)
        screened, lengths = [self._screened(graph, at, *by) for by in around], self.lengths(graph, at)
        enough = list(map(_step_doubt, zip(*(centres for _, centres, _ in screened), strict=True), lengths))
        found, slopes = zip(*(self._refined(graph, at, *each, enough) for each in screened), strict=True), []
        for kind, length, (centre, *near) in zip(self.kinds, lengths, found, strict=True):
            with np.errstate(all="ignore"):
                steps = abs(short_way(np.array(near) - centre, length))
                across, down = np.fmax(*steps[:2]), np.fmax(*steps[2:])  # a crease has two slopes
                slope = np.sqrt(across * across + down * down) / step_px
                least = (ROUGHLY if kind == "texture" else flat) * abs(centre)
                slopes.append(np.where(slope > least, slope, np.nan))
        return slopes


def _step_doubt(centres: Sequence[np.ndarray], length: np.ndarray | None) -> np.ndarray:
    """The radius that leaves a slope's printed digits right, given the values at a point and around it."""
    with np.errstate(all="ignore"):
        return STEP_DIGITS * abs(short_way(np.array(centres[1:]) - centres[0], length)).max(axis=0)


def roughly(size: np.ndarray) -> np.ndarray:
    """The radius that leaves every printed digit of an error in float32 right."""
    return ROUGHLY * np.where(np.isfinite(size), np.fmax(abs(size), 1), 1)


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

    def slope(self, *at: np.ndarray) -> np.ndarray:
        return self.shaded.slopes_at(*at)[self.place]


def short_way(difference: np.ndarray, period: np.ndarray | None) -> np.ndarray:
    """A difference between two values that wrap around at `period`, if they do."""
    if period is None:
        return difference
    return np.where(np.isfinite(difference), difference - period * np.rint(difference / period), difference)
