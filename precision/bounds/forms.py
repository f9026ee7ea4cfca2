"""True values as exact linear forms, which show limits that no interval could: see `Domain.facts`."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from precision.bounds.steps import Step

Form = dict[int, Fraction]  # coefficients, by term
Frozen = tuple[tuple[int, Fraction], ...]


class Forms:
    """Term 0 is the number 1, term i + 1 is axis i, and each later one is an operation that is not linear."""

    def __init__(self, axes: int) -> None:
        self.terms: list[tuple[Any, ...]] = [("one",), *(("axis", i) for i in range(axes))]
        self._numbers: dict[tuple[Any, ...], int] = {}

    def of(self, steps: Sequence[Step]) -> dict[Step, Form]:
        forms: dict[Step, Form] = {}
        for step in steps:
            forms[step] = self._form(step, [forms[x] for x in step.operands])
        return forms

    def _form(self, step: Step, operands: list[Form]) -> Form:
        match step.operation, operands:
            case "constant", _:
                return combined({}, {0: step.constant}, 1)
            case "input", _:
                return {step.constant + 1: Fraction(1)}
            case "fetch", _:
                return self._term("fetch", step.node)
            case "afresh", _:
                return self._term("afresh", step)
            case "cast" | "inherited", [a, *_]:
                return a
            case "negate", [a]:
                return combined({}, a, -1)
            case "add" | "subtract", [a, b]:
                return combined(a, b, 1 if step.operation == "add" else -1)
            case "multiply", [a, b]:
                return self._product(a, b)
            case "square", [a]:
                return self._product(a, a)
            case "mul_add", [a, b, c]:
                return combined(self._product(a, b), c, 1)
            case "divide", [a, b] if set(b) == {0}:
                return combined({}, a, 1 / b[0])
        return self._term(step.operation, *map(frozen, operands))

    def _term(self, *key: Any) -> Form:
        if key not in self._numbers:
            self._numbers[key] = len(self.terms)
            self.terms.append(key)
        return {self._numbers[key]: Fraction(1)}

    def _product(self, a: Form, b: Form) -> Form:
        for x, y in (a, b), (b, a):
            if set(x) <= {0}:
                return combined({}, y, x.get(0, 0))
        for x, y in (a, b), (b, a):
            match self._lone(frozen(y)):
                case "divide", ((0, 1),), divisor:  # x·(1/y) is x/y
                    return self._term("divide", frozen(x), divisor)
        return self._term("multiply", *sorted([frozen(a), frozen(b)]))

    def _lone(self, form: Frozen) -> tuple[Any, ...]:
        """The operation and operands of a form that is just one term."""
        return self.terms[form[0][0]] if len(form) == 1 and form[0][1] == 1 else ()

    def _unit(self, form: Frozen) -> tuple[Frozen, int] | None:
        """Of ± a component of a normalized vector: that vector's squared length, and its own term there."""
        match self._lone(tuple((term, abs(k)) for term, k in form)):
            case "divide", x, divisor if (root := self._lone(divisor))[:1] == ("sqrt",):
                squares, own = dict(root[1]), self._numbers.get(("multiply", x, x))
                if own is not None and squares.get(own, 0) >= 1 and all(map(self._never_negative, root[1])):
                    return root[1], own
        return None

    def _never_negative(self, part: tuple[int, Fraction]) -> bool:
        term = self.terms[part[0]]
        return part[1] > 0 and (term == ("one",) or (term[0] == "multiply" and term[1] == term[2]))

    def squared_reach(self, form: Form) -> Fraction | None:
        """If the form, less its constant, is a dot product with a unit vector: a limit on its square.

        By Cauchy and Schwarz, |k·u| ≤ |k| for a constant vector k, and |u·v| ≤ 1.
        """
        parts = [(term, k) for term, k in form.items() if term]
        if _one_vector([self._unit(((term, Fraction(1)),)) for term, _ in parts]):
            return sum((k * k for _, k in parts), Fraction(0))
        if not all(self.terms[term][0] == "multiply" for term, _ in parts):
            return None
        pairs: list[Any] = [list(map(self._unit, self.terms[term][1:])) for term, _ in parts]
        if any(None in pair for pair in pairs) or not parts:
            return None
        vectors = zip(*map(sorted, pairs), strict=True)
        return max(k * k for _, k in parts) if all(map(_one_vector, vectors)) else None


def _one_vector(units: Sequence[Any]) -> bool:
    """Whether these are different components of one vector."""
    return None not in units and len({vector for vector, _ in units}) == 1 and len(set(units)) == len(units)


def frozen(form: Form) -> Frozen:
    return tuple(sorted(form.items()))


def combined(a: Form, b: Form, factor: Fraction | int) -> Form:
    """a + factor·b."""
    return {term: k for term in a | b if (k := a.get(term, 0) + factor * b.get(term, Fraction(0)))}


def direction_of(form: Form) -> tuple[Frozen, Fraction]:
    """The form without its constant and scaled to start with 1, and the scale."""
    terms = [part for part in frozen(form) if part[0]]
    scale = terms[0][1] if terms else Fraction(1)
    return tuple((term, k / scale) for term, k in terms), scale
