"""The power series of a term in one of its parts, for where it is 0/0 or cancels."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from precision.analysis.rewriting.algebra import (
    NO_POWERS,
    Polynomial,
    TermAlgebra,
    constant,
    inverse,
    plus,
    power,
    scaled,
    times,
    written,
)
from precision.analysis.rewriting.terms import Term, number

MOST_PRODUCTS = 12  # in one coefficient: the series ends before any that has more
LN2 = number(math.log(2))

DEFINITIONS: dict[str, Callable[..., Term]] = {
    "tan": lambda a: Term("sin", a) / Term("cos", a),
    "sinh": lambda a: (Term("exp", a) - Term("exp", -a)) / number(2),
    "cosh": lambda a: (Term("exp", a) + Term("exp", -a)) / number(2),
    "tanh": lambda a: Term("sinh", a) / Term("cosh", a),
    "exp2": lambda a: Term("exp", a * LN2),
    "log2": lambda a: Term("log", a) / LN2,
    "pow": lambda a, b: Term("exp", b * Term("log", a)),
    "inversesqrt": lambda a: number(1) / Term("sqrt", a),
    "mix": lambda a, b, t: a + (b - a) * t,
}
ODD_SERIES: dict[str, Callable[[int], Fraction]] = {  # about 0, the coefficient of x²ⁿ⁺¹
    "atan": lambda n: Fraction((-1) ** n, 2 * n + 1),
    "asin": lambda n: Fraction(math.comb(2 * n, n), 4**n * (2 * n + 1)),
}
FUNCTIONS = {*DEFINITIONS, *ODD_SERIES, "exp", "log", "sin", "cos", "sqrt"} - {"mix"}


class NoSeries(ArithmeticError):
    """The term has none there, or none that is known."""


class PowerSeries(NamedTuple):
    coefficients: dict[int, Polynomial]  # by exponent, which may be negative; none is 0
    end: int  # the first exponent that is not known

    @classmethod
    def of(cls, coefficients: dict[int, Polynomial], end: int) -> "PowerSeries":
        end = min([end, *(n for n, p in coefficients.items() if len(p) > MOST_PRODUCTS)])
        return cls({n: p for n, p in sorted(coefficients.items()) if p and n < end}, end)

    @property
    def start(self) -> int:
        return min(self.coefficients, default=self.end)

    def plus(self, other: "PowerSeries") -> "PowerSeries":
        a, b = self.coefficients, other.coefficients
        return PowerSeries.of({n: plus(a.get(n, {}), b.get(n, {})) for n in a | b}, min(self.end, other.end))

    def times(self, other: "PowerSeries", most: int) -> "PowerSeries":
        end, found = min(self.end + other.start, other.end + self.start, most), dict[int, list[Polynomial]]()
        for i, p in self.coefficients.items():
            for j, q in other.coefficients.items():
                if i + j < end:
                    found.setdefault(i + j, []).append(times(p, q))
        return PowerSeries.of({n: plus(*parts) for n, parts in found.items()}, end)

    def scaled(self, factor: Polynomial, shift: int = 0) -> "PowerSeries":
        return PowerSeries.of(
            {n + shift: times(p, factor) for n, p in self.coefficients.items()}, self.end + shift
        )

    @property
    def rest(self) -> "PowerSeries":
        """Without its constant."""
        return PowerSeries({n: p for n, p in self.coefficients.items() if n}, self.end)

    def written(self, step: Term, count: int) -> Term:
        """Its first `count` terms by Horner's scheme."""
        (last, p), *earlier = list(self.coefficients.items())[:count][::-1]
        total = written(p)
        for n, p in earlier:
            total, last = written(p) + written(power(step, last - n)) * total, n
        return written(times(power(total) if total.args else p, power(step, last))) if last else total


class Expansion:
    """Series in `part` − `centre`, up to an `order`. Any other part of a term counts as a constant."""

    def __init__(self, part: Term, centre: int, order: int, algebra: TermAlgebra) -> None:
        self.part, self.order, self.algebra = part, order, algebra
        self._known = {part: PowerSeries.of({0: constant(centre), 1: constant(1)}, order)}

    def of(self, term: Term) -> PowerSeries:
        """Raises `ArithmeticError` if there is none."""
        if term not in self._known:
            self._known[term] = self._series(term)
        return self._known[term]

    def _series(self, term: Term) -> PowerSeries:
        if self.part not in term.parts():
            return PowerSeries.of({0: self.algebra.polynomial(term)}, self.order)
        if term.op in DEFINITIONS:
            return self.of(DEFINITIONS[term.op](*term.args))
        match term.op, [self.of(x) for x in term.args]:
            case "add", [a, b]:
                return a.plus(b)
            case "subtract", [a, b]:
                return a.plus(b.scaled(constant(-1)))
            case "negate", [a]:
                return a.scaled(constant(-1))
            case "multiply", [a, b]:
                return a.times(b, self.order)
            case "divide", [a, b] if b.coefficients:
                lead = inverse(b.coefficients[b.start])
                unit = self._summed(lambda k: constant((-1) ** k), b.scaled(lead, -b.start).rest)
                return a.times(unit, self.order).scaled(lead, -b.start)
            case op, [a] if op in FUNCTIONS and a.start >= 0:
                return self._summed(lambda k: self._taylor(op, a.coefficients.get(0, {}), k), a.rest)
        raise NoSeries

    def _summed(self, coefficient: Callable[[int], Polynomial], small: PowerSeries) -> PowerSeries:
        """Σ coefficient(k)·smallᵏ."""
        if small.start < 1:
            raise NoSeries
        total, raised = PowerSeries.of({0: coefficient(0)}, self.order), small
        for k in range(1, self.order):
            total, raised = total.plus(raised.scaled(coefficient(k))), raised.times(small, self.order)
            if raised.start >= total.end:
                break
        return total

    def _taylor(self, op: str, at: Polynomial, k: int) -> Polynomial:
        """A function's kth derivative over k!."""

        def value(function: str) -> Polynomial:
            return self.algebra.polynomial(Term(function, written(at)))

        if op == "exp":
            return scaled(value("exp"), Fraction(1, math.factorial(k)))
        if op in ("sin", "cos"):
            turns = k + (op == "cos")
            return scaled(
                value("cos" if turns % 2 else "sin"), Fraction((-1) ** (turns // 2), math.factorial(k))
            )
        if op in ODD_SERIES and not at:
            return constant(ODD_SERIES[op](k // 2) * (k % 2))
        if op in ODD_SERIES or at.get(NO_POWERS, 1) < 0:
            raise NoSeries
        ((powers, x),) = inverse(at).items()
        over = {frozenset((term, n * k) for term, n in powers if k): x**k}
        if op == "log":
            return scaled(over, Fraction((-1) ** (k + 1), k)) if k else value("log")
        binomial = math.prod((Fraction(1, 2) - i) / (i + 1) for i in range(k))
        return scaled(times(value("sqrt"), over), binomial)
