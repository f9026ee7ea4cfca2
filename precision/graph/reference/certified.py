"""The true values of a graph. Each pass takes the samples that the one before could not vouch for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from precision.graph.nodes import Graph
from precision.graph.reference.quick import QuickPasses, Tolerances, open_rows
from precision.graph.reference.rationals import BITS, Answers, SlowPass
from precision.graph.reference.results import Comparison, Digits, Enclosure, compared
from precision.graph.reference.samples import Group, InputColumns
from precision.graph.reference.simplifying import simplified
from precision.graph.reference.zeros import settle_zeros
from precision.numbers.binary import Binary
from precision.numbers.enclosures.ball import Ball
from precision.numbers.formats import FloatFormat
from precision.numbers.scalar import EXACT
from precision.numbers.value import NumberType, Value

TOLERANCE = 2.0**-74  # relative; under half a millionth of an ulp in any format within float64
BUDGET = 10**7  # units of work in rationals: about ten seconds
LEAST_SHARE = 0.01  # of the budget, for any call: enough to settle a few samples of a long shader
NO_TOLERANCE = -1.0


@dataclass(frozen=True, eq=False)
class Reference:
    """A graph on exact inputs. `shared` and `group` are as in `Program`.

    `enclosures` may give the shared inputs as balls, where the caller has a quicker way to make them. Only
    the rows of `shared` that need rationals are then looked at.

    The slow pass stops at its `budget`. A caller that asks tile by tile gives the `total` number of its
    samples, and each call then has its own share of that budget, whatever the order of the calls.
    """

    graph: Graph
    shared: Sequence[Any] = ()
    enclosures: Sequence[Ball] = ()
    total: int | None = None
    budget: float = BUDGET

    def of(self, graph: Graph) -> "Reference":
        """The reference of another graph that has the same shared inputs."""
        return replace(self, graph=graph)

    def screen(self, *samples: np.ndarray, group: Group = None) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each output, a float64 centre and a radius that holds the true value, or is infinite."""
        return self._quick.screen(InputColumns(samples, group))

    def truths(
        self, *samples: np.ndarray, group: Group = None, tolerances: Tolerances = None
    ) -> list[Enclosure]:
        """Each output's true values: the nearest float64, and right to a millionth of an ulp of its own type.

        With `tolerances` the samples are screened, and only those whose radius is larger are refined.
        """
        return self._settle(InputColumns(samples, group), tolerances, [None] * len(self.graph.outputs))[0]

    def comparisons(
        self,
        values: Sequence[Value],
        *samples: np.ndarray,
        group: Group = None,
        tolerances: Tolerances = None,
        numbers: Sequence[NumberType] | None = None,
    ) -> list[Comparison]:
        """How far each output's value is from `truths`, in ulps of `numbers`, or else of its own type."""
        numbers = numbers or [value.type for value in values]
        in_float64 = all(isinstance(x, Binary) for x in (*numbers, *(value.type for value in values)))
        truths, rows, answers = self._settle(
            InputColumns(samples, group), tolerances, numbers, quickly=in_float64
        )
        each_output = zip(values, numbers, truths, answers, strict=True)
        return [compared(value, number, true, rows, exact) for value, number, true, exact in each_output]

    def pairs(self, *samples: np.ndarray, group: Group = None) -> Digits:
        """`truths`, for a graph with one output."""
        ((hi, lo, _, settled),), _, _ = self._settle(InputColumns(samples, group), None, [None], radii=False)
        if not settled.all():
            hi[~settled] = lo[~settled] = math.nan
        return Digits(hi, lo)

    def exactly(self, *samples: np.ndarray, group: Group = None, like: NumberType | None = None) -> Any:
        """The one output's true values as Fractions, NaN where there is none, or None where none was settled.

        Past an irrational result the Fraction is only near enough for float64 and the type `like`. If that
        type rounds, the same goes for a Fraction that would grow very long.
        """
        asked = InputColumns(samples, group)
        size, (like,) = asked.size, self._likes([like])
        answers = Answers.asked(np.ones(size, bool), np.full(size, NO_TOLERANCE), like)
        self._slowly(asked, [answers], self._share(size))
        answers.point[answers.waiting] = None
        return answers.point

    @cached_property
    def _exact_shared(self) -> Sequence[Any]:
        if self.enclosures:
            return self.shared
        return [x.exact() if isinstance(x, Value) else np.asarray(x) for x in self.shared]

    @cached_property
    def _simplified(self) -> Graph:
        """A formula traced in `exact`, as the pipeline's own are, is run as it is written."""
        if all(output.type is EXACT for output in self.graph.outputs):
            return self.graph
        given = () if self.enclosures else zip(self.graph.inputs, self._exact_shared, strict=False)
        return simplified(self.graph, {node: x for node, x in given if x.size == 1})

    @cached_property
    def _quick(self) -> QuickPasses:
        return QuickPasses(self._simplified, self._exact_shared, self.enclosures)

    def _settle(
        self,
        samples: InputColumns,
        tolerances: Tolerances,
        numbers: Sequence[NumberType | None],
        quickly: bool = True,
        radii: bool = True,
    ) -> tuple[list[Enclosure], np.ndarray, list[Answers]]:
        """The true values, the rows that were left to the slow pass, and what it made of them."""
        size, own = samples.size, [output.type for output in self.graph.outputs]
        budget = self._share(size)
        allowed = [
            np.broadcast_to(x, size)
            for x in ([NO_TOLERANCE] * len(own) if tolerances is None else tolerances)
        ]
        if quickly:
            relative = tuple(min(_relative(a), _relative(b or a)) for a, b in zip(own, numbers, strict=True))
            if any(x.dtype == object for x in samples.columns):  # rationals are slow, so keep every digit
                relative = (TOLERANCE,) * len(own)
            found = self._quick.run(samples, None if tolerances is None else allowed, relative, radii)
            budget -= settle_zeros(self._simplified, self._exact_shared, samples, found, budget)
        else:
            found = [Enclosure.unknown(size) for _ in own]

        rows = open_rows(found)
        answers = [
            Answers.asked(~each.settled[rows], tolerance[rows], like)
            for each, tolerance, like in zip(found, allowed, self._likes(numbers), strict=True)
        ]
        if len(rows):
            self._slowly(samples.at(rows), answers, budget)
            for each, exact in zip(found, answers, strict=True):
                each.improve(rows, Enclosure.of(exact))
        return found, rows, answers

    def _likes(self, numbers: Sequence[NumberType | None]) -> list[NumberType | None]:
        own = (None if output.type is EXACT else output.type for output in self.graph.outputs)
        return [number or mine for mine, number in zip(own, numbers, strict=True)]

    def _share(self, size: int) -> float:
        """Of the budget, for so many samples."""
        return self.budget * (max(min(size / self.total, 1), LEAST_SHARE) if self.total else 1)

    def _slowly(self, samples: InputColumns, answers: Sequence[Answers], budget: float) -> None:
        types = [output.type for output in self.graph.outputs] + [each.like for each in answers if each.like]
        slow = SlowPass(self._simplified, self._exact_shared, samples, answers)
        slow.run(budget, max(map(_free_bits, types)))


def _relative(number: NumberType) -> float:
    """The relative radius that is under half a millionth of an ulp."""
    if isinstance(number, Binary) and isinstance(number.format, FloatFormat):
        return TOLERANCE * 2.0 ** (52 - number.format.fraction_bits)
    return TOLERANCE


def _free_bits(number: NumberType) -> int:
    """A type on Python objects is as slow as the intervals that judge it, so those cost no budget."""
    if number.compiles:
        return 0
    ulp = number.spacing(Fraction(1))
    return next((bits for bits in BITS if not 0 < ulp < Fraction(2) ** (128 - bits)), BITS[-1])
