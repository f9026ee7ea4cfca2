"""Moves that treat some samples otherwise than the rest: a series, a choice of two forms, and a clamp."""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import numpy as np

from precision.analysis.rewriting.algebra import SUMS, TermAlgebra
from precision.analysis.rewriting.bench import FATAL, Bench
from precision.analysis.rewriting.series import FUNCTIONS, Expansion, PowerSeries
from precision.analysis.rewriting.terms import CONDITIONS, Term, differing, number

LONGEST = 40  # operations in a term whose series is taken
LENGTHS = (1, 2, 3, 4, 6, 8, 11, 15)  # of a series
ORDERS = {1e-5: 8, 1e-10: 14, 0: 20}  # of a series, for a type whose step at 1 is over so much
TRUNCATION = 0.05  # of the error that shows: by so much may a series or a clamp change the true result
PARTS = 6  # that a series, a branch or a clamp is tried on


class Branches:
    """Each method gives whole statements."""

    def __init__(self, bench: Bench, algebra: TermAlgebra) -> None:
        self.bench, self.algebra = bench, algebra
        self._order = next(order for step, order in ORDERS.items() if bench.type.epsilon > step)
        self._expansions: dict[tuple[Term, int], Expansion] = {}

    def series(self, whole: Term, place: Term) -> Iterator[Term]:
        """For a `place`, in each part of a function's argument that is near 0 or 1 where things go wrong."""
        if place.op not in ("add", "subtract", "divide", "log", "log2") or place.size > LONGEST:
            return
        if any(x.op == "where" for x in place.parts()):
            return
        arguments = [x.args[0] for x in place.parts() if x.op in FUNCTIONS]
        parts = [
            y for x in arguments for y in x.parts() if y.shape in ((), place.shape) and not y.is_constant
        ]
        for part in list(dict.fromkeys(parts))[:PARTS]:
            values = self.bench.where_bad(part)
            centre = int(np.median(abs(values - 1).min(axis=0)) < 1 / 4 and part.op not in SUMS)
            if centre or np.median(abs(values).min(axis=0)) < 1 / 2:
                with suppress(ArithmeticError):
                    yield from self._expanded(whole, place, part, centre)

    def _expanded(self, whole: Term, place: Term, part: Term, centre: int) -> Iterator[Term]:
        """At several lengths, each behind its best branch. That stays even if no sample is beyond it."""
        new_expansion = Expansion(part, centre, self._order, self.algebra)
        bench, expansion = self.bench, self._expansions.setdefault((part, centre), new_expansion)
        series = expansion.of(place)
        if len(series.coefficients) < 2:
            return
        step = part - number(centre) if centre else part
        # A branch on the function's own argument holds whatever its other factors come to be.
        first, *others = {x.args[0]: None for x in place.parts() if x.op in FUNCTIONS and part in x.parts()}
        is_small = not others and first.shape in ((), place.shape) and expansion.of(first).start > 0
        small = (first.args[0] if first.op == "negate" else first) if is_small else step
        distance, old = Term("abs", small), bench.excess(whole)

        def behind_branch(length: int, limit: Fraction | float) -> Term:
            is_near = Term("less", distance, number(limit))
            return whole.replaced({place: Term("where", is_near, series.written(step, length), place)})

        full = bench.array(behind_branch(self._order, FATAL), bench.true)
        for length in (n for n in LENGTHS if n < len(series.coefficients)):
            everywhere = behind_branch(length, FATAL)
            is_same = bench.seen(np.nan_to_num(bench.array(everywhere, bench.true) - full)) < TRUNCATION
            new = np.where(is_same, bench.excess(everywhere), FATAL**2)
            if (limit := _best_limit(bench.array(distance).max(axis=0), new, old)) is not None:
                least = _exact_within(series, length, bench.type.epsilon) if step in (first, small) else 0
                yield behind_branch(length, max(limit, least))

    def joined(self, a: Term, b: Term) -> Iterator[Term]:
        """Each of two forms where it is the better, by the sign or the size of some part."""
        old, new = a, b
        while (i := differing(old, new)) is not None:
            old, new = old.args[i], new.args[i]
        if old.op in CONDITIONS or old.shape != new.shape:
            return
        numbers = [x for x in old.parts() if not (x.shape or x.is_constant or x.op in CONDITIONS)]
        simplest = sorted(numbers, key=self.algebra.size)[:PARTS]
        excess = {old: self.bench.excess(a), new: self.bench.excess(b)}
        for x in [*simplest, *(Term("abs", x) for x in simplest)]:
            for below, above in (old, new), (new, old):
                if (limit := _best_limit(self.bench.array(x)[0], excess[below], excess[above])) is not None:
                    yield a.replaced({old: Term("where", Term("less", x, number(limit)), below, above)})

    def clamped(self, whole: Term) -> Iterator[Term]:
        """A variable held under the size that overflows, if the result has levelled off by then."""
        bench = self.bench
        parts = [x for x in whole.parts() if not (x.is_uniform or x.op in CONDITIONS or x.shape[1:])]
        is_fatal = bench.bad & np.any([np.isinf(bench.array(x)).any(axis=0) for x in parts], axis=0)
        if not is_fatal.any():
            return
        for part in [x for x in parts if not self.algebra.size(x)][:PARTS]:
            values = bench.array(part)
            least = min(abs(values[:, is_fatal]).max(axis=0).min(), bench.type.largest)
            if not 4 <= least < np.inf:
                continue
            just_under = _shortest_between(0.8 * least, 0.99 * least)
            for limit in number(just_under), number(2 ** math.floor(math.log2(least) - 1)):
                is_signed = (values < -float(limit.detail)).any()
                held = Term("clamp", part, -limit, limit) if is_signed else Term("min", part, limit)
                moved = bench.array(changed := whole.replaced({part: held}), bench.true) - bench.truth
                if (bench.seen(np.nan_to_num(moved)) < TRUNCATION).all():
                    yield changed


def _best_limit(at: np.ndarray, below: np.ndarray, above: np.ndarray) -> Fraction | None:
    """The number under which errors `below` are better taken than those `above`, if they ever are."""
    order = np.argsort(at := np.nan_to_num(at, nan=np.inf, posinf=np.inf, neginf=-np.inf))
    at, gains = at[order], np.cumsum((np.log2(1 + 16 * above) ** 2 - np.log2(1 + 16 * below) ** 2)[order])
    following = np.append(at[1:], at[-1] + abs(at[-1]) / 4 + (at[-1] == 0) * 1e-4)
    gains[(at == following) | ~np.isfinite(following - at)] = 0
    best = gains.argmax()
    return _shortest_between(at[best], following[best]) if gains[best] > 0 else None


def _shortest_between(low: float, high: float) -> Fraction:
    """A number of few digits that is above `low`, and not above `high`."""
    if low < 0 <= high:
        return Fraction(0)
    rounded = (Fraction(f"{low / 2 + high / 2:.{digits}e}") for digits in range(17))
    return next((x for x in rounded if low < x <= high), Fraction(high))


def _exact_within(series: PowerSeries, length: int, epsilon: float) -> Fraction:
    """How far the first terms of a series are as good as all of it, by the first that is left out."""
    (i, first), (j, omitted) = (list(series.coefficients.items())[k] for k in (0, length))
    if first.keys() != omitted.keys() or len(first) > 1:
        return Fraction(0)
    ((a,), (b,)) = first.values(), omitted.values()
    return Fraction(10) ** math.floor(math.log10(epsilon / 4 * abs(a / b)) / (j - i))
