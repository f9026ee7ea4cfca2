"""The passes on arrays: the screen or pairs for every sample, and balls for those that are left."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from precision.graph.nodes import Graph
from precision.graph.program import Program
from precision.graph.reference.results import Enclosure
from precision.graph.reference.samples import InputColumns
from precision.graph.reference.undefined import undefined
from precision.numbers.enclosures.ball import ZERO, Ball, U
from precision.numbers.enclosures.elementary import BALLS, PAIRS
from precision.numbers.enclosures.pair import Pair, from_ball
from precision.numbers.enclosures.rough import ROUGHS, Rough
from precision.numbers.primitives import finite
from precision.numbers.value import NumberType, Value

MANY_UNKNOWN = 64  # samples; for fewer, rationals are the quicker way to learn that there is no value
FROM_BALL: dict[NumberType, Callable[[Ball], Any]] = {ROUGHS: Rough.of, PAIRS: from_ball, BALLS: Ball._make}

Tolerances = Sequence[Any] | None  # for each output a radius, or an array of one for each sample


class QuickPasses:
    """The arguments are those of a `Reference`."""

    def __init__(self, graph: Graph, shared: Sequence[Any], enclosures: Sequence[Ball]) -> None:
        self.graph, self.shared, self.enclosures = graph, shared, enclosures
        self._programs: dict[NumberType, Program] = {}

    def _made(self, graph: Graph, number: NumberType) -> Program:
        with np.errstate(all="ignore"):
            shared = [Value(number, FROM_BALL[number](x)) for x in self.enclosures] or self.shared
        return Program(graph, shared, number)

    def _program(self, number: NumberType) -> Program:
        if number not in self._programs:
            self._programs[number] = self._made(self.graph, number)
        return self._programs[number]

    def screen(self, samples: InputColumns) -> list[tuple[np.ndarray, np.ndarray]]:
        return self._program(ROUGHS).data(*samples, _screened)

    def run(
        self, samples: InputColumns, tolerances: Tolerances, relative: tuple[float, ...], radii: bool
    ) -> list[Enclosure]:
        """An output is settled if it is within its tolerance, or is narrow by its `relative` one.

        Without `radii`, those of the first pass are left 0, which saves a tenth of a short formula's time.
        """

        def judged(number: NumberType, rows: Any, radii: bool = True) -> list[Enclosure]:
            results = self._program(number).data(*samples.at(rows), _judging(relative, radii))
            for each, tolerance in zip(results, tolerances or (), strict=False):
                each.settled[:] |= (each.radius <= tolerance[rows]) & (each.radius < math.inf)
            return results if radii else [each._replace(radius=np.zeros(len(each.hi))) for each in results]

        found = judged(ROUGHS if tolerances else PAIRS, slice(None), radii)
        if not len(rows := open_rows(found)):
            return found
        for each, better in zip(found, judged(BALLS, rows), strict=True):
            each.radius[~each.settled] = math.inf
            each.improve(rows, better)

        rows = open_rows(found)
        rows = rows[np.any([each.radius[rows] == math.inf for each in found], axis=0)]
        if len(rows) >= MANY_UNKNOWN:
            lacking = self._made(undefined(self.graph), BALLS).data(*samples.at(rows))
            for each, lacks in zip(found, lacking, strict=True):
                each.improve(rows, Enclosure.unknown(len(rows))._replace(settled=lacks.holds))
        return found


def open_rows(found: Sequence[Enclosure]) -> np.ndarray:
    """The samples where any output is not settled."""
    return np.flatnonzero(np.any([~each.settled for each in found if not each.settled.all()], axis=0))


def _bounded(centre: Any, radius: Any) -> Any:
    return np.where(finite(centre + radius), radius, math.inf)


def _screened(*outputs: Rough) -> list[tuple[Any, Any]]:
    return [(x.value, _bounded(x.value, x.radius)) for x in outputs]


@cache
def _judging(relative: tuple[float, ...], radii: bool) -> Callable[..., list[Enclosure]]:
    """Always the same function for the same arguments, since a compiled loop is known by it."""

    def judge(*outputs: Any) -> list[Any]:
        found: list[Any] = list(map(_judged, outputs, relative))
        return found if radii else [each._replace(radius=None) for each in found]

    return judge


def _judged(x: Rough | Pair | Ball, relative: float) -> Enclosure:
    """Settled if it is within the tolerance, and has `hi` as the nearest float64 throughout."""
    if isinstance(x, Rough):
        radius = _bounded(x.value, x.radius)
        return Enclosure(x.value, ZERO.lo, radius, radius == 0)
    hi, lo, _ = ball = x.ball() if isinstance(x, Pair) else x
    if isinstance(x, Pair) and x.k:  # it is not exact, and an overflow has left a NaN in `lo`
        radius = 2 * x.k * U * U * x.size
        return Enclosure(hi, lo, radius, _is_narrow(hi, lo, radius, relative))
    radius = _bounded(hi + lo, ball.radius)
    return Enclosure(hi, lo, radius, _is_narrow(hi, lo, radius, relative) | (radius == 0))


def _is_narrow(hi: Any, lo: Any, radius: Any, relative: float) -> Any:
    reach = (abs(lo) + radius) * (1 + 2.0**-50)
    return (radius <= relative * abs(hi)) & (abs(hi) - reach == abs(hi))
