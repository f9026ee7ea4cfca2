"""Multiplying out, collecting like terms, and taking common factors out again.

A *polynomial* maps each product of powers to its rational coefficient. What is raised to those powers is any
term that algebra cannot take apart. Powers may be negative, so a quotient is a product too.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import zip_longest
from operator import mul

from precision.analysis.rewriting.terms import AXES, Term, number
from precision.numbers.operations import OPERATIONS

Powers = frozenset[tuple[Term, int]]
Polynomial = dict[Powers, Fraction]

NO_POWERS: Powers = frozenset()
MOST_PRODUCTS = 48  # more are not multiplied out
SUMS, PRODUCTS = ("add", "subtract", "negate"), ("multiply", "divide")


def constant(x: Fraction | int) -> Polynomial:
    return {NO_POWERS: Fraction(x)} if x else {}


def power(term: Term, exponent: int = 1) -> Polynomial:
    return {frozenset([(term, exponent)]): Fraction(1)}


def plus(*polynomials: Polynomial) -> Polynomial:
    total: Polynomial = {}
    for polynomial in polynomials:
        for powers, x in polynomial.items():
            total[powers] = total[powers] + x if powers in total else x
    return {powers: x for powers, x in total.items() if x}


def scaled(p: Polynomial, factor: Fraction | int) -> Polynomial:
    return {powers: x * factor for powers, x in p.items() if factor}


def times(p: Polynomial, q: Polynomial) -> Polynomial:
    return plus(*({_joined(a, b): x * y for b, y in q.items()} for a, x in p.items()))


def _joined(a: Powers, b: Powers) -> Powers:
    if not (a and b):
        return a or b
    exponents = dict(a)
    for term, n in b:
        exponents[term] = exponents.get(term, 0) + n
    return frozenset(pair for pair in exponents.items() if pair[1])


def inverse(p: Polynomial) -> Polynomial:
    """Raises `ZeroDivisionError` if that is 1/0."""
    if len(p) > 1:
        return power(written(p), -1)
    ((powers, x),) = p.items() or [(NO_POWERS, Fraction(0))]
    return {frozenset((term, -n) for term, n in powers): 1 / x}


def substituted(p: Polynomial, term: Term, q: Polynomial) -> Polynomial:
    """With `q` for a term that has no negative power."""
    products = []
    for powers, x in p.items():
        n = dict(powers).get(term, 0)
        products.append(reduce(times, [q] * n, {powers - {(term, n)}: x}))
    return plus(*products)


def factors_of(p: Polynomial) -> list[Term]:
    return sorted({term for powers in p for term, _ in powers}, key=lambda term: term.order)


def written(p: Polynomial) -> Term:
    """As a term, nested as in Horner's scheme. What depends only on uniforms is added up first."""
    if len(p) < 2:
        return _product(*next(iter(p.items()), (NO_POWERS, Fraction(0))))
    steady = {powers: x for powers, x in p.items() if all(term.is_uniform for term, _ in powers)}
    if 1 < len(steady) < len(p):
        return written(plus(p, scaled(steady, -1))) + written(steady)
    uses = Counter((term, 1 if n > 0 else -1) for powers in p for term, n in powers)
    (term, sign), count = max(uses.items(), key=lambda use: (use[1], use[0][0].order, use[0][1]))
    if count < 2:
        return summed((x > 0, _product(powers, abs(x))) for powers, x in p.items())
    inside = {powers: x for powers, x in p.items() if dict(powers).get(term, 0) * sign > 0}
    least = sign * min(abs(dict(powers)[term]) for powers in inside)
    factored = written(times(power(written(times(inside, power(term, -least)))), power(term, least)))
    rest = {powers: x for powers, x in p.items() if powers not in inside}
    return written(rest) + factored if rest else factored


def summed(signed: Iterable[tuple[bool, Term]]) -> Term:
    """Terms that are added, or else subtracted."""
    (is_added, total), *rest = sorted(signed, key=lambda pair: not pair[0])
    total = total if is_added else -total
    for is_added, term in rest:
        total = total + term if is_added else total - term
    return total


def addends(term: Term, is_added: bool = True) -> Iterator[tuple[bool, Term]]:
    """The opposite of `summed`."""
    if term.op not in SUMS:
        yield is_added, term
        return
    yield from addends(term.args[0], is_added != (term.op == "negate"))
    for x in term.args[1:]:
        yield from addends(x, is_added == (term.op == "add"))


def _above_and_below(powers: Powers) -> tuple[list[Term], list[Term]]:
    ordered = sorted(powers, key=lambda pair: (-abs(pair[1]), pair[0].order))
    return [x for x, n in ordered for _ in range(n)], [x for x, n in ordered for _ in range(-n)]


def _product(powers: Powers, x: Fraction) -> Term:
    above, below = _above_and_below(powers)
    if x == -1 and above:
        above[0] = -above[0]
    top = reduce(mul, [number(x)] * (abs(x) != 1 or not above) + above)
    return top / reduce(mul, below) if below else top


def in_ratios(powers: Powers, x: Fraction) -> Term:
    """A product with each divide done early, so that x²/σ² is (x/σ)·(x/σ), which does not overflow."""
    above, below = _above_and_below(powers)
    ratios = [a / b if b else a for a, b in zip_longest(above, below[: len(above)])]
    total = reduce(mul, [number(x)] * (x != 1 or not above) + ratios)
    return reduce(Term.__truediv__, below[len(above) :], total)


class TermAlgebra:
    """It remembers what it has worked out. `named` terms cost nothing, being in variables already."""

    def __init__(self, named: Iterable[Term] = ()) -> None:
        self._sizes = dict.fromkeys(named, 0)
        self._named = set(self._sizes)
        self._polynomials: dict[tuple[Term, bool], Polynomial] = {}
        self._tidied: dict[Term, Term] = {}
        self._sums: dict[frozenset[tuple[Powers, Fraction]], Term] = {}

    def size(self, term: Term) -> int:
        if term not in self._sizes:
            self._sizes[term] = sum(map(self.size, term.args)) + bool(term.args)
        return self._sizes[term]

    def _least_size(self, p: Polynomial) -> int:
        """However it is written. That is far quicker to tell than to write it."""
        factors = {term for powers in p for term, _ in powers}
        numbers = sum(not powers or abs(x) != 1 for powers, x in p.items())
        return max(len(p), len(factors) + numbers) - 1 + sum(map(self.size, factors))

    def tidied(self, term: Term) -> Term:
        """With all cancelled that cancels. Any part that would be no shorter stays as it is written."""
        if term not in self._tidied:
            forms = [term]
            if term.args and term not in self._named and term.op not in ("cpu", "cast"):
                forms = [term.with_args(*map(self.tidied, term.args))]
                for multiplies_out in (False, True):
                    with suppress(ArithmeticError):
                        p = self.polynomial(forms[0], multiplies_out)
                        forms += [written(p)] if self._least_size(p) < self.size(forms[0]) else []
            self._tidied[term] = min((x for x in forms if x.shape == term.shape), key=self.size)
        return self._tidied[term]

    def polynomial(self, term: Term, multiplies_out: bool = True) -> Polynomial:
        """Unless it `multiplies_out`, a sum within a product stays whole, and may cancel as a factor."""
        if (key := (term, multiplies_out)) not in self._polynomials:
            self._polynomials[key] = self._polynomial(term, multiplies_out)
        return self._polynomials[key]

    def _polynomial(self, term: Term, out: bool) -> Polynomial:
        match term.op, term.args:
            case "number", _:
                return constant(term.detail)
            case "add" | "subtract" | "negate", _:
                return plus(*(scaled(self.polynomial(x, out), 1 if up else -1) for up, x in addends(term)))
            case "multiply" | "divide", (a, b):
                second = self._factor(b, out) if term.op == "multiply" else inverse(self._factor(b, False))
                first = self._factor(a, out)
                is_long = len(first) * len(second) > MOST_PRODUCTS
                return self.polynomial(term, False) if is_long else self._unrooted(times(first, second), out)
            case "dot", (a, b) if out and (product := self._dot(a, b)) is not None:
                return product
        numbers = [x.detail for x in term.args if x.op == "number"]
        if term.op in OPERATIONS and OPERATIONS[term.op].outward and len(numbers) == len(term.args):
            with suppress(ArithmeticError):
                if max(map(abs, numbers)) < 2**10 and (x := OPERATIONS[term.op].exact(*numbers)) is not None:
                    return constant(x)
        return power(term)

    def _factor(self, term: Term, out: bool) -> Polynomial:
        if len(p := self.polynomial(term, out)) < 2 or out:
            return p
        opposite = self._sums.get(frozenset(scaled(p, -1).items()))
        return (
            scaled(power(opposite), -1)
            if opposite
            else power(self._sums.setdefault(frozenset(p.items()), term))
        )

    def _unrooted(self, p: Polynomial, out: bool) -> Polynomial:
        """With the square of each root and of each length written without it."""
        for powers, x in p.items():
            for term, n in sorted(powers, key=lambda pair: pair[0].order):
                if abs(n) > 1 and term.op in ("sqrt", "length", "distance"):
                    inner = term.args[0] - term.args[1] if term.op == "distance" else term.args[0]
                    square = self._factor(
                        inner if term.op == "sqrt" else Term("dot", inner, inner), out and n > 0
                    )
                    rest = times({powers: x}, power(term, -2 if n > 0 else 2))
                    product = times(rest, square if n > 0 else inverse(square))
                    return self._unrooted(plus(p, {powers: -x}, product), out)
        return p

    def _dot(self, a: Term, b: Term) -> Polynomial | None:
        """Multiplied out, if each side is a sum of multiples of vectors."""
        left, right = ([_split(*each) for each in self.polynomial(x).items()] for x in (a, b))
        if not all(vector for _, vector in left + right) or len(left) * len(right) > MOST_PRODUCTS:
            return None
        return plus(*(times(times(s, t), _dot_of(u, v)) for s, u in left for t, v in right))


def _split(powers: Powers, x: Fraction) -> tuple[Polynomial, Powers]:
    """A product as its single numbers, and its vectors."""
    vectors = frozenset(pair for pair in powers if pair[0].shape)
    return {powers - vectors: x}, vectors


def _component(vector: Term, i: int) -> Polynomial:
    if vector.op == "vec" and all(x.op == "number" for x in vector.args):
        return constant(vector.args[i].detail)
    return power(Term("swizzle", vector, detail=AXES[i]))


def _dot_of(u: Powers, v: Powers) -> Polynomial:
    a, b = sorted((_product(each, Fraction(1)) for each in (u, v)), key=lambda term: term.order)
    for literal, other in (a, b), (b, a):
        if literal.op == "vec" and all(x.op == "number" for x in literal.args):
            return plus(*(scaled(_component(other, i), x.detail) for i, x in enumerate(literal.args)))
    return constant(1) if a is b and a.op == "normalize" else power(Term("dot", a, b))
