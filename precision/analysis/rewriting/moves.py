"""All that one step can make of a statement: by a rule, by algebra, by a series, or by a branch."""

import math
from collections.abc import Collection, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from precision.analysis.rewriting import algebra
from precision.analysis.rewriting.algebra import PRODUCTS, SUMS, Algebra, addends, summed, written
from precision.analysis.rewriting.bench import FATAL, Bench
from precision.analysis.rewriting.rules import RULES, applications
from precision.analysis.rewriting.series import FUNCTIONS, Expansion, Series
from precision.analysis.rewriting.terms import CONDITIONS, Misfit, Term, differing, number

COLLECT, DIVIDE_EARLY, DIVIDE_THROUGH, ON_CPU, SERIES, BRANCH = ALGEBRA = (
    "collect like terms",
    "divide before multiplying",
    "divide top and bottom by a common factor",
    "compute on the CPU what depends only on uniforms",
    "use a series near the point where it cancels",
    "choose the better form by a branch",
)
PLACES = 24  # of a long statement, only so many operations are rewritten: those nearest to the trouble
LONGEST = 150  # operations in a term that algebra is tried on
LENGTHS = (1, 2, 3, 4, 6, 8, 11, 15)  # of a series
TRUNCATION = 0.05  # of the error that shows: by so much may a series differ from what it stands for


class Move(NamedTuple):
    term: Term  # the whole statement
    steps: tuple[str, ...] = ()  # how it came about, in words
    assumed: tuple[Term, ...] = ()  # conditions that hold at the samples, and that it rests on


class Moves:
    """`named` terms are in variables. With `has_cpu`, new uniforms may be made."""

    def __init__(self, bench: Bench, named: Collection[Term], has_cpu: bool) -> None:
        self.bench, self.algebra, self.has_cpu = bench, Algebra(named), has_cpu
        self._local: dict[Term, list[Move]] = {}
        self._expansions: dict[tuple[Term, int], Expansion] = {}
        self._trouble: dict[Term, float] = {}

    def of(self, whole: Term) -> Iterator[Move]:
        for place in self._places(whole):
            if place not in self._local:
                self._local[place] = [x for x in self._rewrites(place) if x.term.shape == place.shape]
            for move in self._local[place]:
                yield move._replace(term=(changed := whole.replaced({place: move.term})))
                if whole.size < LONGEST:
                    with suppress(Misfit):
                        yield move._replace(term=self.algebra.tidied(changed))
            with suppress(Misfit):
                yield from self._series(whole, place)

    def _places(self, whole: Term) -> list[Term]:
        parts = whole.parts(stop=lambda x: x.op in ("cpu", "cast") and x is not whole)
        places = [x for x in islice(parts, 20 * PLACES) if x.args and not x.is_constant]
        places = [x for x in places if x.op not in (*CONDITIONS, "where", "cpu")]
        return sorted(places, key=lambda x: -self._near_trouble(x, 3))[:PLACES]

    def _near_trouble(self, term: Term, depth: int) -> float:
        if not term.args or term.op in (*CONDITIONS, "where", "cpu", "cast"):
            return 0
        if term not in self._trouble:
            self._trouble[term] = self.bench.trouble(term)
        return max(
            [self._trouble[term], *(0.9 * self._near_trouble(x, depth - 1) for x in term.args if depth)]
        )

    def _rewrites(self, place: Term) -> Iterator[Move]:
        """What may stand in the place of one part."""
        for move in self._by_rules(place):
            yield move
            yield from self._by_algebra(move)
        yield from self._by_algebra(Move(place, (COLLECT,)))
        if place.op in PRODUCTS and place.size < LONGEST:
            with suppress(ArithmeticError, Misfit):
                yield from self._of_quotient(place)

    def _by_rules(self, place: Term) -> Iterator[Move]:
        """In a longer sum, they are tried on each two addends too."""
        views: list[tuple[Term, bool, list[tuple[bool, Term]]]] = [(place, True, [])]
        signed = list(addends(place))
        for i, j in combinations(range(len(signed) if len(signed) <= 5 else 0), 2):
            is_added, rest = (
                signed[i][0] or signed[j][0],
                [x for k, x in enumerate(signed) if k not in (i, j)],
            )
            pair = summed((up or not is_added, x) for up, x in (signed[i], signed[j]))
            if pair is not place:
                views.append((pair, is_added, rest))
                yield Move(summed([(is_added, pair), *rest]), ("regroup",))
        is_broken = self.bench.is_broken(place)
        for view, is_added, rest in views:
            for rule in RULES:
                if rule.is_guard and not (is_broken and view is place):
                    continue
                with suppress(Misfit):
                    for new, assumed in applications(rule, view, self.bench):
                        yield Move(summed([(is_added, new), *rest]), (rule.name,), assumed)

    def _by_algebra(self, move: Move) -> Iterator[Move]:
        """Tidied; multiplied out whether or not that is shorter; and each with the CPU's help."""
        forms = [move.term]
        if move.term.size < LONGEST:
            with suppress(ArithmeticError, Misfit):
                forms.append(self.algebra.tidied(move.term))
                forms += [written(self.algebra.polynomial(move.term, out)) for out in (False, True)]
        for form in dict.fromkeys(forms):
            yield move._replace(term=form)
            if self.has_cpu and (moved := _with_cpu(form)) is not form:
                yield Move(moved, (*move.steps, ON_CPU), move.assumed)

    def _of_quotient(self, place: Term) -> Iterator[Move]:
        if len(whole := self.algebra.polynomial(place, False)) == 1:
            yield Move(algebra.in_ratios(*next(iter(whole.items()))), (DIVIDE_EARLY,))
        if place.op == "divide":
            top, bottom = map(self.algebra.polynomial, place.args)
            for factor in algebra.factors_of(top if len(top) < 4 else bottom)[:4]:
                a, b = (written(algebra.times(p, algebra.power(factor, -1))) for p in (top, bottom))
                yield Move(a / b, (DIVIDE_THROUGH,))

    def _series(self, whole: Term, place: Term) -> Iterator[Move]:
        if place.shape or place.size > LONGEST / 4 or any(x.op == "where" for x in place.parts()):
            return
        if place.op not in (*SUMS[:2], "divide", "log", "log2"):
            return
        inner = [x.args[0] for x in place.parts() if x.op in FUNCTIONS]
        parts = [y for x in inner for y in x.parts() if not (y.shape or y.is_constant)]
        for part in list(dict.fromkeys(parts))[:6]:
            typical = np.median(self.bench.array(part, self.bench.true)[0, self.bench.bad])
            if abs(typical) < 1 / 2 or (abs(typical - 1) < 1 / 4 and part.op not in SUMS):
                with suppress(ArithmeticError):
                    yield from self._expanded(whole, place, part, round(typical))

    def _expanded(self, whole: Term, place: Term, part: Term, centre: int) -> Iterator[Move]:
        """The series of a `place` in a `part`, at several lengths, each behind its best branch."""
        bench, order = self.bench, 8 if self.bench.type.epsilon > 1e-5 else 14
        expansion = self._expansions.setdefault((part, centre), Expansion(part, centre, order, self.algebra))
        series, step = expansion.of(place), part - number(centre) if centre else part
        if len(series.coefficients) < 2:
            return
        distance, old = Term("abs", step), bench.excess(whole)
        full = bench.array(whole.replaced({place: series.written(step, order)}), bench.true)
        for length in (n for n in LENGTHS if n < len(series.coefficients)):
            changed = whole.replaced({place: (short := series.written(step, length))})
            is_near = bench.seen(np.nan_to_num(bench.array(changed, bench.true) - full)) < TRUNCATION
            new = np.where(is_near, bench.excess(changed), FATAL**2)
            if (limit := _best_limit(bench.array(distance)[0], new, old)) is not None:
                limit = max(limit, _exact_within(series, length, bench.type.epsilon))
                branch = Term("where", Term("less", distance, number(limit)), short, place)
                yield Move(whole.replaced({place: branch}), (SERIES,))

    def branches(self, a: Term, b: Term) -> Iterator[Term]:
        """Each of two forms of a statement where it is the better, by the sign or the size of some part."""
        old, new = a, b
        while (i := differing(old, new)) is not None:
            old, new = old.args[i], new.args[i]
        if old.op in CONDITIONS or old.shape != new.shape:
            return
        numbers = [x for x in old.parts() if not (x.shape or x.is_constant or x.op in CONDITIONS)]
        simplest = sorted(numbers, key=self.algebra.size)[:6]
        excess_a, excess_b = self.bench.excess(a), self.bench.excess(b)
        for x in [*simplest, *(Term("abs", x) for x in simplest)]:
            at = self.bench.array(x)[0]
            for below, above, errors in (old, new, (excess_a, excess_b)), (new, old, (excess_b, excess_a)):
                if (limit := _best_limit(at, *errors)) is not None:
                    yield a.replaced({old: Term("where", Term("less", x, number(limit)), below, above)})


def _with_cpu(term: Term) -> Term:
    """With each largest part that takes only uniforms left to the CPU."""
    if term.is_uniform and term.op not in CONDITIONS:
        plain = term.replaced({x: x.args[0] for x in term.parts() if x.op == "cpu"})
        rounds = any(
            x.args and x.op not in ("negate", "swizzle", "vec", "abs", "cast") for x in plain.parts()
        )
        return Term("cpu", plain) if rounds and not term.is_constant else term
    return term.with_args(*map(_with_cpu, term.args))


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


def _exact_within(series: Series, length: int, epsilon: float) -> Fraction:
    """How far the first terms of a series are as good as all of it, by the first that is left out."""
    (i, first), (j, omitted) = (list(series.coefficients.items())[k] for k in (0, length))
    if first.keys() != omitted.keys() or len(first) > 1:
        return Fraction(0)
    ((a,), (b,)) = first.values(), omitted.values()
    return Fraction(10) ** math.floor(math.log10(epsilon / 4 * abs(a / b)) / (j - i))
