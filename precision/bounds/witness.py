"""The search for inputs with a large error, which shows how tight a proof is."""

import math
import time
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from precision.bounds.domain import Domain
from precision.graph.nodes import Graph, Node
from precision.graph.program import Program
from precision.graph.ranges import Ranges, inner_floats, spread
from precision.graph.reference.around import comparisons_around
from precision.graph.reference.certified import Reference
from precision.numbers.literal import elementwise, floats, nearest_float

ROUNDS = 8
SAMPLES, SLOW_SAMPLES = 2000, 160  # a round; too few for a loop to be worth compiling
KEPT = 24
# Samples are run in growing parts, each of which tells how long the next will take.
FIRST_PART, GROWTH = 32, 8
EXACT_WORK = 1e5  # for the truths of a part that need rationals: about a tenth of a second
NEARLY = 2.0**-10  # of an ulp: how far an input is put from a tie, or from a number that it rounds to


class Witness(NamedTuple):
    error: float  # infinite where the value is not finite or has no truth; NaN if no input could be tried
    components: list[Any]
    truths: tuple[float, float]  # the least and the greatest that were seen


NO_WITNESS = Witness(math.nan, [], (math.nan, math.nan))


class WitnessSearch:
    """Samples the domain, then tries variations of the worst samples. `graph` has one output.

    A sample is a point, and for each axis a share of an ulp: the input is put that far from the nearest
    number of the type, so that its own rounding is as bad as can be. A share of NaN leaves it alone.
    """

    def __init__(self, graph: Graph, ranges: Ranges, domain: Domain, period: Node | None) -> None:
        self.graph, self.ranges, self.domain, self.period = graph, ranges, domain, period
        self.random = np.random.default_rng(0)
        ends = np.array([inner_floats(*each) for each in domain.ranges]).reshape(-1, 2)
        self.low, self.high = ends[:, :1], ends[:, 1:]
        self.number = graph.inputs[0].type if graph.inputs else graph.outputs[0].type
        self.format: Any = self.number.format
        self.in_float64 = self.number.compiles and self.number.spacing(Fraction(1)) > 2.0**-42
        self.count = SAMPLES if self.in_float64 and graph.compiles else SLOW_SAMPLES
        self.program, self.reference = Program(graph), Reference(graph, budget=EXACT_WORK)
        self.part, self.seconds_each = FIRST_PART, 0.0
        self.cut_short = False  # by the deadline

    def run(self, hot: np.ndarray, deadline: float) -> Witness:
        """`hot` are points near which the proof is at its worst."""
        best, least, most = NO_WITNESS, math.inf, -math.inf
        points, shares = self._first(hot)
        kept, kept_shares, kept_errors = points[:, :0], shares[:, :0], np.zeros(0)
        for _ in range(ROUNDS if len(points) else 1):
            inputs, allowed = self._inputs(points, shares)
            if allowed.any():
                errors, truths = self._errors_in_time(inputs, int(allowed.sum()), deadline)
                least, most = np.fmin.reduce(truths, initial=least), np.fmax.reduce(truths, initial=most)
                if not errors[i := errors.argmax()] <= best.error:
                    best = best._replace(error=float(errors[i]), components=[x.item(i) for x in inputs])
                errors = np.append(errors, kept_errors)
                order = np.argsort(-errors, kind="stable")[:KEPT]
                kept = np.hstack([points[:, allowed], kept])[:, order]
                kept_shares = np.hstack([shares[:, allowed], kept_shares])[:, order]
                kept_errors = errors[order]
            if best.error == math.inf or self.cut_short:
                break
            points, shares = self._varied(kept, kept_shares, hot) if kept.size else self._first(hot)
        return best._replace(truths=(float(least), float(most)))

    def _shares(self, count: int) -> np.ndarray:
        nearest = getattr(self.format, "mode", "nearest") == "nearest"
        shape = len(self.low), count
        shares = np.where(nearest & (self.random.random(shape) < 0.9), 0.5 - NEARLY, NEARLY)
        shares *= self.random.choice([-1, 1], shape)
        return np.where(self.random.random(count) < 0.15, math.nan, shares)

    def _first(self, hot: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        count = self.count if len(self.low) else 1
        ends = zip(self.low[:, 0], self.high[:, 0], strict=True)
        points = np.array([spread(low, high, count, self.random) for low, high in ends]).reshape(-1, count)
        corners = np.where(self.random.uniform(size=(len(points), count // 8)) < 0.5, self.low, self.high)
        # A branch may flip where an input meets one of the kernel's constants.
        constants = [
            0.0,
            *(nearest_float(x.constant.item()) for x in self.graph.nodes if x.operation == "constant"),
        ]
        marks = np.where(
            self.random.random(corners.shape) < 0.3, corners, self.random.choice(constants, corners.shape)
        )
        special = np.hstack([hot, np.tile(hot[:, :2], 16), corners, marks])
        points = np.hstack([special, points])
        return np.hstack([special, points]), np.hstack([special * math.nan, self._shares(points.shape[1])])

    def _varied(self, kept: np.ndarray, shares: np.ndarray, hot: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Move some axes of each parent, by anything from an ulp to a good part of the range."""
        random, count = self.random, self.count
        parents = np.hstack([kept, hot[:, :KEPT]])
        shares = np.hstack([shares, self._shares(parents.shape[1] - kept.shape[1])])
        chosen = random.integers(parents.shape[1], size=count)
        points, shares = parents[:, chosen], shares[:, chosen]
        moves = random.random(points.shape) < random.choice([0.2, 0.5, 1], count)
        size = np.where(
            random.random(count) < 0.8, abs(points), np.fmin(self.high / 2 - self.low / 2, 2.0**30)
        )
        step = np.ldexp(random.uniform(-1, 1, points.shape) * size, -random.integers(1, 20, count))
        with np.errstate(over="ignore"):
            points = np.where(moves, points + step, points)
        return points, np.where(moves & (random.random(points.shape) < 0.4), self._shares(count), shares)

    def _inputs(self, points: np.ndarray, shares: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """An exact array for each of the graph's inputs, at those points that surely meet the condition."""
        points = np.clip(
            self.domain.onto_equalities(np.clip(points, self.low, self.high)), self.low, self.high
        )
        with np.errstate(all="ignore"):
            ulp = self.format.spacings(abs(points), 0.0) if self.format else 0 * points
            nearest = np.rint(points / ulp) * ulp
            beyond = nearest + np.copysign(np.fmax(ulp, np.spacing(abs(nearest))), shares)
            moved = (self.low <= np.minimum(nearest, beyond)) & (np.maximum(nearest, beyond) <= self.high)
            moved &= abs(shares) > 0
            start, past = np.where(moved, nearest, points), np.where(moved, shares * ulp, 0.0)
        for axis, component in enumerate(self.ranges.varying):
            if component in self.ranges.offsets:
                start[axis], past[axis] = self.ranges.nearest(component, points[axis]), 0
        free = iter(start + past if self.in_float64 else elementwise(_exact_sum, start, past))
        count = points.shape[1]
        inputs = [next(free) if low != high else _repeated(low, count) for low, high in self.ranges.ends]
        allowed = np.broadcast_to(self.ranges.meet_conditions(inputs), count)
        return [x[allowed] for x in inputs], allowed

    def _errors_in_time(self, inputs: list[np.ndarray], count: int, deadline: float) -> np.ndarray:
        """The errors and the truths. A sample that there is no time for has an error of 0."""
        found, done = np.array([np.zeros(count), np.full(count, math.nan)]), 0
        while done < count and found[0].max() < math.inf:
            start = time.monotonic()
            affordable = (deadline - start) / self.seconds_each if self.seconds_each else self.part
            if (size := int(min(self.part, count - done, affordable))) < 1:
                self.cut_short = True
                break
            found[:, done : done + size] = self._errors([x[done : done + size] for x in inputs])
            self.seconds_each = (time.monotonic() - start) / size
            done, self.part = done + size, min(self.part * GROWTH, SAMPLES)
        return found

    def _errors(self, inputs: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        (value,) = self.program(*inputs)
        if not (finite := value.finite()).all():  # a witness whatever the truth, which may be very slow
            return np.where(finite, 0.0, math.inf), np.full(len(finite), math.nan)
        (found,) = comparisons_around(self.reference, [value], [self.period], *inputs)
        errors = abs(found.error)
        return np.where(found.settled, np.where(np.isnan(errors), math.inf, errors), 0.0), floats(found.truth)


def _exact_sum(a: float, b: float) -> Fraction | float:
    return Fraction(a) + Fraction(b) if b else a


def _repeated(x: Fraction, count: int) -> np.ndarray:
    return np.full(count, float(x) if float(x) == x else x)
