"""A power series on pairs or float64, with what it leaves out counted."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from precision.numbers.enclosures.ball import Ball, Balls, U, is_zero
from precision.numbers.enclosures.pair import Pair, Pairs
from precision.numbers.value import Value

ARITHMETIC = Pairs(Balls())
LEFT_OUT = 2.0**-93  # half by stopping the series, and half by summing its later terms in float64


def exactly(hi: Any, lo: Any = None) -> Value:
    """A float64, or the centre of a ball, as a number with no error."""
    return Value(ARITHMETIC, Pair(hi, np.float64(0) if lo is None else lo, abs(hi), int(lo is not None), 0))


def _horner(terms: list[float], x: Any) -> Any:
    total = terms[-1]
    for term in reversed(terms[:-1]):
        total = total * x + term
    return total


class Series:
    """Σ term(i)·xⁱ for |x| ≤ reach, where each term is soon under half the one before."""

    def __init__(self, term: Callable[[int], Fraction], reach: float) -> None:
        self.term, self.reach = term, reach

    def _size(self, i: int) -> float:
        return abs(float(self.term(i))) * self.reach**i

    @cached_property
    def terms(self) -> tuple[list[Value], list[float]]:
        """The first as pairs, and the later ones, for which a float64 is enough.

        It stops where twice the next term is small enough. A step of Horner's rule in float64 rounds twice,
        and multiplies by a high part that is within 4u of the argument, so 8u a step covers it.
        """

        def rounding(first: int) -> float:
            return sum(8 * U * (i - first + 1) * self._size(i) for i in range(first, end))

        end = next(i for i in count() if 2 * self._size(i) < LEFT_OUT / 2)
        split = next(i for i in count() if rounding(i) < LEFT_OUT / 2)
        head = [ARITHMETIC.of(self.term(i)) for i in range(split)]
        return head, [float(self.term(i)) for i in range(split, end)]

    @cached_property
    def plain_terms(self) -> tuple[list[float], float]:
        """Enough for a float64, and how far their sum by Horner's rule can be out.

        Term i is rounded as it is stored, 2i + 1 times on its way, and i times by the rounding of x itself.
        """
        end = next(i for i in count() if 2 * self._size(i) < U)
        terms = [float(self.term(i)) for i in range(end)]
        return terms, U + sum((3 * i + 2) * U * self._size(i) for i in range(end))

    def plainly(self, x: Any) -> tuple[Any, Any]:
        """The sum in float64, and a bound on its error. `x` may have been rounded once."""
        terms, error = self.plain_terms
        return _horner(terms, x), np.where(abs(x) <= self.reach, error, np.inf)

    def __call__(self, x: Value) -> Value:
        """`x` is the centre of a ball, or the square of one."""
        head, tail = self.terms
        total = exactly(_horner(tail, x.data.hi))
        for pair in reversed(head):
            total = total * x + pair
        # Its size is at least the first term, so this many more roundings cover what was left out.
        k = total.data.k + 2 * LEFT_OUT / (U * U * abs(float(self.term(0))))
        size = np.where(abs(x.data.hi) <= self.reach, total.data.size, np.inf)
        return Value(ARITHMETIC, total.data._replace(size=size, k=k))

    def odd(self, x: Ball, slope: float) -> Ball:
        """x·series(x²), for a function that is nowhere steeper than `slope`. An exact zero stays one."""
        centre = exactly(x.hi, x.lo)
        hi, lo, spread = (centre * self(centre * centre)).data.ball()
        spread = np.where(x.radius < 2.0**-20, spread + slope * x.spread, np.inf)
        return Ball(hi, lo, np.where(is_zero(x), 0.0, spread))
