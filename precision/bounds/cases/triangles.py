"""Proven limits on the error and the slide of each attribute, over all of one triangle."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from precision.bounds.cases.any_rounding import PipelineBuilder
from precision.bounds.cases.ratios import Ratio
from precision.bounds.cases.region import Corners, Region
from precision.bounds.cases.set_up import PointErrors, SetUp
from precision.bounds.intervals import Interval, between, either_way, sqrt, square
from precision.bounds.search import BoxSearch, SearchOutcome, in_time
from precision.bounds.steps import Step
from precision.graph.naming import PipelineNames, vertex_name
from precision.graph.nodes import Graph, Node
from precision.graph.tracing import Tracer
from precision.measuring import Followed, Measurement
from precision.numbers.value import Value
from precision.pipeline.project import rows_run_up
from precision.pipeline.raster import UnclippedRaster
from precision.truth import Field

TOLERANCE, PATIENCE = 0.1, 1500  # see `BoxSearch.run`


class ComponentLimit(NamedTuple):
    """Of one component, on one triangle."""

    error: float
    slide_px: float  # NaN for a constant, which cannot slide
    centres_only: bool  # there is no limit at every point, as at a horizon, so this is that at pixel centres
    hot: np.ndarray  # points near which they are reached
    # Where the only pieces with no limit are so thin that rounding could flatten them: the others' limits.
    error_off_slivers: float = math.nan
    slide_off_slivers_px: float = math.nan


class ClipDecision(NamedTuple):
    """A test of the clipper's that rounding could change."""

    triangle: int
    plane: str
    vertex: str  # "vertex 0" is the triangle's own, and "cut 1" the clipper's first
    distance: float  # from the plane, truly, in clip space
    error: float  # how far rounding may move that


class TriangleProver:
    """`measurement` has one triangle. Its set-up is followed as drawn, and so are the clipper's decisions."""

    def __init__(self, measurement: Measurement, deadline: float) -> None:
        """Past the `deadline`, this and `limit` give up with a TimeoutError."""
        self.measurement, self.followed = measurement, Followed(measurement)
        raster, settings = self.followed.raster, measurement.config.settings
        self.names = PipelineNames(self.followed.nodes, self.followed.run)
        if settings.subpixel_bits is not None and not isinstance(raster, UnclippedRaster):
            # A snap is one more rounding, not a part of the truth.
            for window, snapped in (raster.window.x, raster.x), (raster.window.y, raster.y):
                for before, after in zip(window.data.flat, snapped.data.flat, strict=True):
                    after.operation, after.operands, after.words = "cast", (before,), {"stage": "snapping"}
        point = [Node("input", measurement.config.number) for _ in "xy"]
        self.pieces = [int(piece) for piece in np.flatnonzero(raster.drawable)]
        self.formulas = [raster.interpolation(index) for index in range(len(measurement.case.components))]
        values = {
            (index, piece): self._value(index, piece, point)
            for index in range(len(measurement.case.components))
            if not measurement.whole[index] and measurement.truth.field(index).defined[0]
            for piece in in_time(self.pieces, deadline)
        }
        corners = [*raster.x.data[self.pieces].flat, *raster.y.data[self.pieces].flat]
        tests = [
            node
            for node in self.followed.nodes
            if node.operation.startswith("less") and "plane" in node.words
        ]
        self.tests = [] if len(raster.lost) else tests
        handed = [node for index, piece in values for node in self._handed(index, piece)]
        nodes = [*values.values(), *handed, *corners, *self.tests]
        ranges = dict.fromkeys(point, (Fraction(0), Fraction(1)))  # which only make them axes
        self.steps = dict(
            zip(nodes, PipelineBuilder(settings).outputs(Graph.of(point, nodes), ranges), strict=True)
        )
        self.values = {key: self.steps[node] for key, node in values.items()}
        self.set_up = SetUp([self.steps[node] for node in (*handed, *corners, *self.tests)], deadline)

    def _handed(self, index: int, piece: int) -> list[Node]:
        """The numbers of the piece's corners. A method's own set-up counts with the point's steps."""
        return [value[piece].data.item() for value in self.formulas[index].shared()]

    def _value(self, index: int, piece: int, point: list[Node]) -> Node:
        config = self.measurement.config
        x, y = (Value(Tracer(config.number), np.array(node)) for node in point)
        (value,) = self.followed.traced(self.formulas[index], piece, x, y)
        return config.varying_of(self.measurement.case.components[index]).of(value).data.item()

    def decisions(self, triangle: int) -> Iterator[ClipDecision]:
        for node in self.tests:
            if not self.set_up.known[step := self.steps[node]].error.zero.all():
                low, high = (self.set_up.known[x] for x in step.operands)
                with np.errstate(all="ignore"):
                    distance, error = (high.true - low.true).low.item(), (high.error - low.error).most.item()
                yield ClipDecision(triangle, node.words["plane"], self._vertices(node), distance, error)

    def _vertices(self, test: Node) -> str:
        numbers = sorted(frozenset().union(*(self.names.subjects[x].vertices for x in test.operands)))
        return " and ".join(map(vertex_name, numbers))

    def limit(self, index: int, deadline: float) -> ComponentLimit | None:
        """None if the triangle has no point in the viewport."""
        limit = self._limit(index, self.pieces, deadline)
        if limit and limit.error == math.inf:
            solid = [piece for piece in self.pieces if not self._region(index, piece, False).may_be_flat]
            if (
                solid != self.pieces
                and (rest := self._limit(index, solid, deadline))
                and rest.error < math.inf
            ):
                return limit._replace(error_off_slivers=rest.error, slide_off_slivers_px=rest.slide_px)
        return limit

    def _limit(self, index: int, pieces: list[int], deadline: float) -> ComponentLimit | None:
        field = self.measurement.truth.field(index)
        no_slide = math.nan if field.constant[0] else math.inf
        if self.measurement.whole[index]:
            return ComponentLimit(0.0, math.nan, False, np.zeros((2, 0)))
        if len(self.followed.raster.lost) or not field.defined[0]:
            return ComponentLimit(math.inf, no_slide, False, np.zeros((2, 0)))
        values = [_PieceValue(self.values[index, piece], self.set_up, field) for piece in pieces]
        for centres in (False, True) if self._reach(index) < 1 else (False,):
            regions = [self._region(index, piece, centres) for piece in pieces]
            error = _worst(values, regions, _PieceValue.error, deadline)
            if error.limit < math.inf:
                break
        if error.limit == -math.inf:
            return None
        if field.constant[0] or error.limit == math.inf:
            return ComponentLimit(error.limit, no_slide, centres and error.limit < math.inf, error.hot)
        slide = _worst(values, regions, _PieceValue.slide, deadline)
        return ComponentLimit(error.limit, slide.limit, centres, np.hstack([error.hot, slide.hot]))

    def _reach(self, index: int) -> float:
        """How far from a covered sample a component may be evaluated: at the centre, or at another sample."""
        case = self.measurement.case
        return 0.0 if case.samples == 1 else 0.5 if case.components[index].sampling == "centre" else 1.0

    def _region(self, index: int, piece: int, centres: bool) -> Region:
        raster, config = self.followed.raster, self.measurement.config
        unit = max(float(config.number.spacing(Fraction(1))), 2.0**-1000)
        corners: Corners | None = None
        if not isinstance(raster, UnclippedRaster):
            drift = either_way(1.0 if config.settings.coverage == "scanlines" else 0.0)  # of a walked edge
            xs, ys = (
                [self.set_up.known[self.steps[node]].computed for node in v.data[piece]]
                for v in (raster.x, raster.y)
            )
            if rows_run_up(raster.frame, config.settings):  # the point's own y is turned too, and rounded
                ys = [raster.frame.height - y + either_way(2 * unit * raster.frame.height) for y in ys]
            width, height = (either_way(unit * size) for size in self.measurement.case.viewport)
            corners = [x + width + drift for x in xs], [y + height for y in ys]
        return Region(self.measurement.truth, corners, unit, centres, self._reach(index))


class _PieceValue:
    """One component as one piece computes it, beside its truth."""

    def __init__(self, step: Step, set_up: SetUp, field: Field) -> None:
        self.errors, self.truth = PointErrors(step, set_up), Ratio.of_planes(field.top[0], field.bottom[0])
        # Most methods give the truth itself when nothing is rounded, which exact algebra shows.
        self.method_is_exact = self.errors.ratio is not None and self.errors.ratio.same(self.truth)
        (a, b, c), (d, e, f) = field.top[0], field.bottom[0]
        size, turn = abs(field.bottom[0]).max(), a * e - b * d
        self.bottom = Ratio.of_planes((d, e, f), (0, 0, size))
        # The gradient is these two over the square of the bottom plane.
        planes = (0, turn, a * f - c * d), (-turn, 0, b * f - c * e)
        self.gradient = [Ratio.of_planes(plane, (0, 0, size * size)) for plane in planes]

    def error(self, low: np.ndarray, high: np.ndarray) -> Interval:
        size, true = self.errors(low, high, True)
        rounding = between(0.0, size)
        return rounding if self.method_is_exact else rounding + abs(true - self.truth.over(low, high))

    def slide(self, low: np.ndarray, high: np.ndarray) -> Interval:
        across, down = (square(part.over(low, high)) for part in self.gradient)
        return self.error(low, high) * square(self.bottom.over(low, high)) / sqrt(across + down)


Measure = Callable[[_PieceValue, np.ndarray, np.ndarray], Interval]


def _worst(
    values: list[_PieceValue], regions: list[Region], measure: Measure, deadline: float
) -> SearchOutcome:
    """The largest limit over the pieces. No piece is searched below what another has reached."""
    worst, reached = SearchOutcome(-math.inf, np.zeros(2), np.zeros(2), np.zeros((2, 0)), "converged"), 0.0
    for value, region in zip(values, regions, strict=True):
        search = BoxSearch(
            partial(_limits, measure, value, region), region, [0, 1], len(value.errors.steps) + 1
        )
        search.reached = reached
        outcome = search.run(TOLERANCE, PATIENCE, deadline, lambda limit: None)
        worst, reached = max(worst, outcome, key=lambda each: each.limit), search.reached
    return worst


def _limits(
    measure: Measure, value: _PieceValue, region: Region, low: Any, high: Any, typical: Any
) -> np.ndarray:
    low, high = region.shrunk(low, high)
    with np.errstate(all="ignore"):
        return measure(value, np.minimum(low, high), high).limit
