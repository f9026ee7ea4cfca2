"""All that one step can make of a statement: by a rule, by algebra, by a series, or by a branch."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import combinations, islice, product
from operator import mul, truediv
from typing import NamedTuple

import numpy as np

from precision.analysis.rewriting import algebra
from precision.analysis.rewriting.algebra import PRODUCTS, SUMS, TermAlgebra, addends, summed, written
from precision.analysis.rewriting.bench import Bench
from precision.analysis.rewriting.branches import Branches
from precision.analysis.rewriting.rules import (
    FIT,
    FROM_ONE,
    GUARDS,
    REPEAT,
    RESCALE,
    RULES,
    SCALE,
    applications,
)
from precision.analysis.rewriting.spelling import Spelling
from precision.analysis.rewriting.terms import CONDITIONS, Misfit, Term, number

COLLECT = "collect like terms"
DIVIDE_EARLY = "divide before multiplying"
DIVIDE_THROUGH = "divide top and bottom by a common factor"
SHIFT = "take the difference of two near values first"
ON_CPU = "compute on the CPU what depends only on uniforms"
SERIES = "use a series near the point where it cancels"
BRANCH = "choose the better form by a branch"
CLAMP = "clamp where the result has levelled off"

PLACES = 24  # of a long statement, only so many operations are rewritten: those nearest to the trouble
LONGEST = 150  # operations in a term that algebra is tried on
VECTORS, DEGREES = 8, (0, 1, -1, 2, -2, 3, -3)  # so many of a part's are scaled, if it goes as such a power
FACTORS = 5  # of a sum, that are compared with each other
NEAR = 1 / 8  # relative: two values so close have several bits in common
NEAR_ONE = [rule for rule in RULES if rule.name == FROM_ONE]
RESCALING = [rule for rule in RULES if rule.name == RESCALE]
EXACT = ("leaf", "number", "negate", "swizzle", "vec", "abs", "cast")


class Move(NamedTuple):
    term: Term  # the whole statement
    steps: tuple[str, ...] = ()  # how it came about, in words
    assumed: tuple[Term, ...] = ()  # conditions that hold at the samples, and that it rests on

    def caveat(self, spelling: Spelling) -> str:
        conditions = " and ".join(dict.fromkeys(spelling(x).text for x in self.assumed))
        sentences = [
            f"It holds while {conditions}, as at every sample." * bool(conditions),
            "Where there was no value, the guard picks one." * any(step in GUARDS for step in self.steps),
            "The texture must repeat." * (REPEAT in self.steps),
            "Its limit was chosen for these inputs." * any(x in (SERIES, BRANCH, CLAMP) for x in self.steps),
        ]
        return " ".join(filter(None, sentences))


class Moves:
    """`named` terms are in variables. With `has_cpu`, new uniforms may be made."""

    def __init__(self, bench: Bench, named: Collection[Term], has_cpu: bool) -> None:
        self.bench, self.algebra, self.has_cpu = bench, TermAlgebra(named), has_cpu
        self._local: dict[Term, list[Move]] = {}
        self._named = named
        self.branches = Branches(bench, self.algebra)
        self._trouble: dict[Term, float] = {}

    def of(self, whole: Term) -> Iterator[Move]:
        """What another statement computes is rewritten here only if something then cancels."""
        own = set(whole.parts(stop=lambda x: x in self._named and x is not whole))
        for place in self._places(whole):
            is_own = place in own and (place is whole or place not in self._named)
            if place not in self._local:
                self._local[place] = [x for x in self._rewrites(place) if x.term.shape == place.shape]
            is_result = place is whole or (whole.op in ("vec", "cast") and place in whole.args)
            barred = {FIT, REPEAT} if not is_result else set() if self.bench.wraps else {REPEAT}
            for move in (x for x in self._local[place] if barred.isdisjoint(x.steps)):
                with suppress(Misfit):
                    changed = whole.replaced({place: move.term})
                    tidied = self.algebra.tidied(changed) if whole.size < LONGEST else changed
                    if is_own or tidied is not whole.replaced({place: self.algebra.tidied(move.term)}):
                        yield from (move._replace(term=x) for x in (changed, tidied))
            with suppress(Misfit):
                yield from (Move(term, (SERIES,)) for term in self.branches.series(whole, place))
        yield from (Move(term, (CLAMP,)) for term in self.branches.clamped(whole))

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
            if move.term.op != place.op and (apart := self._from_one(move)):
                yield from self._by_algebra(apart)
        if place.op in SUMS and (apart := self._from_one(Move(place))):
            yield from self._by_algebra(apart)
        yield from self._by_algebra(Move(place, (COLLECT,)))
        if self.bench.leaves_its_range(place):
            yield from self._rescaled(place)
        if place.op in (*PRODUCTS, *SUMS) and place.size < LONGEST:
            with suppress(ArithmeticError, Misfit):
                yield from (self._of_quotient if place.op in PRODUCTS else self._about_near_values)(place)

    def _by_rules(self, place: Term) -> Iterator[Move]:
        """In a longer sum, they are tried on each two addends too."""
        views: list[tuple[Term, bool, list[tuple[bool, Term]]]] = [(place, True, [])]
        signed = list(addends(place))
        for i, j in combinations(range(len(signed) if len(signed) <= 5 else 0), 2):
            is_added = signed[i][0] or signed[j][0]
            rest = [x for k, x in enumerate(signed) if k not in (i, j)]
            pair = summed((up or not is_added, x) for up, x in (signed[i], signed[j]))
            if pair is not place:
                views.append((pair, is_added, rest))
                yield Move(summed([(is_added, pair), *rest]), ("regroup",))
        is_broken = self.bench.is_broken(place)
        for view, is_added, rest in views:
            for rule in RULES:
                if rule.name == RESCALE or (rule.is_guard and not (is_broken and view is place)):
                    continue
                with suppress(Misfit):
                    for new, assumed in applications(rule, view, self.bench):
                        yield Move(summed([(is_added, new), *rest]), (rule.name,), assumed)

    def _from_one(self, move: Move) -> Move | None:
        """With each cosine of a small angle as 1 less a small part. The ones cancel only if all are so."""
        changes, assumed = dict[Term, Term](), list(move.assumed)
        for part, rule in product(move.term.parts(), NEAR_ONE):
            for new, conditions in applications(rule, part, self.bench):
                small = next(x for x in new.parts() if x.op in ("sin", "dot"))
                if np.median(abs(self.bench.where_bad(small))) < NEAR:
                    changes.setdefault(part, new)
                    assumed += conditions
        return Move(move.term.replaced(changes), (*move.steps, FROM_ONE), tuple(assumed)) if changes else None

    def _rescaled(self, place: Term) -> Iterator[Move]:
        """If doubling a vector multiplies the result by 2ⁿ, it may be scaled, and the result back."""
        bench, vectors = self.bench, (x for x in place.parts() if len(x.shape) == 1 and x is not place)
        for v in islice((x for x in vectors if not x.is_constant), VECTORS):
            doubled = place.replaced({v: v + v})
            n = next(
                (n for n in DEGREES if bench.holds(Term("equal", doubled, place * number(2.0**n)))), None
            )
            if n is None:
                continue
            scale = bench.scale(v)
            scaled = reduce(mul if n > 0 else truediv, [scale] * abs(n), place.replaced({v: v / scale}))
            yield Move(scaled, (SCALE,))
            for rule in RESCALING if n == 0 else ():
                yield from (Move(place.replaced({v: x}), (RESCALE,)) for x, _ in applications(rule, v, bench))

    def _by_algebra(self, move: Move) -> Iterator[Move]:
        """Tidied; multiplied out whether or not that is shorter; and each with the CPU's help."""
        forms = [move.term]
        if move.term.size < LONGEST:
            with suppress(ArithmeticError, Misfit):
                forms.append(self.algebra.tidied(move.term))
                forms += [written(self.algebra.polynomial(move.term, out)) for out in (False, True)]
        for form in dict.fromkeys(forms):
            yield move._replace(term=form)
            if self.has_cpu and (moved := self._with_cpu(form)) is not form:
                yield Move(moved, (*move.steps, ON_CPU), move.assumed)

    def _of_quotient(self, place: Term) -> Iterator[Move]:
        if len(whole := self.algebra.polynomial(place, False)) == 1:
            yield Move(algebra.in_ratios(*next(iter(whole.items()))), (DIVIDE_EARLY,))
        if place.op == "divide":
            top, bottom = map(self.algebra.polynomial, place.args)
            for factor in algebra.factors_of(top if len(top) < 4 else bottom)[:4]:
                a, b = (written(algebra.times(p, algebra.power(factor, -1))) for p in (top, bottom))
                yield Move(a / b, (DIVIDE_THROUGH,))

    def _about_near_values(self, place: Term) -> Iterator[Move]:
        """A sum in x as one in x − y, where y is another of its factors, or 1, and is near to x.

        Several factors that are near to one y are taken together too, as the taps of a variance must be.
        """
        p = self.algebra.polynomial(place)
        factors = [x for x in algebra.factors_of(p) if all(dict(powers).get(x, 0) >= 0 for powers in p)]
        pairs = [pair for pair in combinations([*factors[:FACTORS], number(1)], 2) if self._are_near(*pair)]
        together = p
        for x, y in pairs[::-1]:
            shifted = algebra.plus(self.algebra.polynomial(y), algebra.power(x - y))
            together = algebra.substituted(together, x, shifted)
            yield from (Move(written(q), (SHIFT,)) for q in (algebra.substituted(p, x, shifted), together))

    def _are_near(self, x: Term, y: Term) -> bool:
        return y.shape in ((), x.shape) and bool(np.median(abs(self.bench.where_bad(x / y) - 1)) < NEAR)

    def _with_cpu(self, term: Term) -> Term:
        """With each largest part that takes only uniforms left to the CPU."""
        if not term.is_uniform or term.op in CONDITIONS:
            return term if term in self._named else term.with_args(*map(self._with_cpu, term.args))
        plain = term.replaced({x: x.args[0] for x in term.parts() if x.op == "cpu"})
        if term.is_constant or all(x.op in EXACT for x in plain.parts()):
            return term
        return Term("cpu", plain.replaced({x: _as_compiled(x) for x in plain.parts() if x.op == "number"}))


def _as_compiled(literal: Term) -> Term:
    """The shader has 0.7 as a float32. After a week's seconds times that, the difference shows."""
    single = np.float32(float(literal.detail))
    return (
        number(float(single)) if np.isfinite(single) and Fraction(str(single)) == literal.detail else literal
    )
