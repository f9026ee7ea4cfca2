"""The slow pass: rationals and intervals of more and more bits, for as long as its budget lasts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from precision.graph.nodes import Graph
from precision.graph.reference.interval import ANYTHING, Intervals, MpInterval, OutOfWork
from precision.graph.reference.samples import InputColumns, scattered
from precision.numbers import literal
from precision.numbers.formats import FLOAT64
from precision.numbers.irrational import rationals
from precision.numbers.value import NumberType
from precision.progress import Share, progress

BITS = (256, 1536, 8192)  # of an interval, tried in turn
LONGEST = 32  # times those bits: the length at which a rational gives way to an interval
NODE_WORK = 30  # to start a node on a batch of samples
LARGEST_BATCH = 2**12


@dataclass
class Answers:
    """One output at some samples. A `point` is a Fraction within `radius` of the truth, or NaN for none."""

    point: np.ndarray  # None where nothing is known
    radius: np.ndarray
    waiting: np.ndarray  # for an answer that is good enough
    tolerance: np.ndarray  # a radius that is, whatever the digits; negative if there is none
    like: NumberType | None  # the type whose digits are otherwise wanted, beside float64's

    @classmethod
    def asked(cls, wanted: np.ndarray, tolerance: np.ndarray, like: NumberType | None) -> "Answers":
        return cls(np.full(len(wanted), None), np.full(len(wanted), math.inf), wanted.copy(), tolerance, like)

    def take(self, rows: np.ndarray, results: np.ndarray, bits: int) -> None:
        for row, x in zip(rows.tolist(), results.tolist(), strict=True):
            if x is not ANYTHING:
                self.point[row], radius, settled = _settle(x, self.like, bits)
                self.radius[row], self.waiting[row] = radius, not (settled or radius <= self.tolerance[row])


@dataclass(frozen=True)
class SlowPass:
    graph: Graph
    shared: Sequence[Any]
    samples: InputColumns
    answers: Sequence[Answers]  # for each output, filled in by `run`

    def run(self, budget: float, free_bits: int) -> None:
        """Intervals of up to `free_bits` cost nothing. The rest stops after `budget` units of work.

        The samples that it gets to are scattered over them all, and are the same on every machine.
        """
        for ladder in BITS[:-1], BITS[-1:]:  # the most bits are so slow that they get only what is left
            rows = self._waiting(scattered(self.samples.size))
            batch = LARGEST_BATCH if ladder[0] <= free_bits else 2
            with progress(Share("the exact pass", len(rows))) as task:
                while task.done < len(rows) and (budget > 0 or ladder[0] <= free_bits):
                    part, before = rows[task.done :][:batch], budget
                    for bits in ladder:
                        if bits <= free_bits:
                            self._try(part, bits, math.inf)
                        elif budget > 0:
                            budget -= self._try(part, bits, budget)
                    task.done += len(part)
                    if 0 < budget < before:
                        fits = batch * budget / (before - budget)
                        # Take half of that, since a batch that runs out settles nothing.
                        batch = int(min(1 + fits / 2, 16 * batch, LARGEST_BATCH))

    def _waiting(self, rows: np.ndarray) -> np.ndarray:
        return rows[np.any([each.waiting[rows] for each in self.answers], axis=0)]

    def _try(self, rows: np.ndarray, bits: int, allowed: float) -> float:
        """The work that it took."""
        outputs = {i: each for i, each in enumerate(self.answers) if each.waiting[rows].any()}
        if not outputs:
            return 0
        rows = self._waiting(rows)
        graph = Graph.of(self.graph.inputs, [self.graph.outputs[i] for i in outputs])
        rounds = all(each.like and each.like.spacing(Fraction(1)) for each in outputs.values())
        number = Intervals(bits, LONGEST * bits if rounds else math.inf, allowed)
        try:
            number.spend(len(graph.nodes) * (NODE_WORK + 2 * len(rows)))
            found = self.samples.at(rows).slowly(graph, self.shared, number)
            literal.elementwise(number.spend_on_result, np.concatenate(found))
        except OutOfWork:
            return number.work
        for each, results in zip(outputs.values(), found, strict=True):
            each.take(rows[each.waiting[rows]], results[each.waiting[rows]], bits)
        return number.work


def _settle(x: Any, like: NumberType | None, bits: int) -> tuple[Any, float, bool]:
    """A rational near `x`, how near, and whether it may stand for `x`."""
    if not isinstance(x, MpInterval):
        return x, 0.0, True
    low, high = rationals(x.ends, bits)
    below, above = literal.nearest_float(low), literal.nearest_float(high)
    # A float64 in the interval, such as zero, is most likely the true value itself.
    point = Fraction(below) if math.isfinite(below) and low <= below <= high else (low + high) / 2
    spacing = spacing_of(like, point) if like else FLOAT64.spacing(point)
    # An exact tie, or a zero with no spacing, is accepted only when there are no more bits.
    wait = bits < BITS[-1] and (below != above or not (spacing or point))
    narrow = (high - low) * 2**64 <= min(FLOAT64.spacing(point), spacing or math.inf)
    radius = math.nextafter(literal.nearest_float(high - low), math.inf)
    return point, radius if math.isfinite(below + above) else math.inf, narrow and not wait


def spacing_of(number: NumberType, x: Fraction) -> Fraction:
    """Zero where a user's type has none, since `x` overflows it."""
    try:
        return number.spacing(x)
    except ArithmeticError:
        return Fraction(0)
