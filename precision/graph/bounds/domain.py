"""The inputs that a proof covers: a box of ranges, less whatever a given condition rules out."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from precision.graph.bounds.intervals import UNKNOWN, Interval, around, between, choose
from precision.graph.bounds.rules import RULES
from precision.graph.bounds.steps import Step, implied, needed_by
from precision.graph.ranges import Range

# A linear form: coefficients by term. Term 0 is the number 1, term i + 1 is axis i, and the rest are results
# of operations that are not linear.
Form = dict[int, Fraction]
Direction = tuple[tuple[int, Fraction], ...]  # a form without its constant, scaled to start with 1


def true_value(step: Step, operands: Sequence[Interval]) -> Interval:
    """A truth is a real number: one that may be infinite may not exist."""
    value = RULES[step.operation].value(*operands)
    return value if value.finite.all() else choose(value.finite, value, UNKNOWN)


class Domain:
    """A box is a pair of arrays, `low` and `high`, with a row for each axis and a column for each box."""

    def __init__(self, ranges: Sequence[Range], given: Step | None = None, holds: bool = True) -> None:
        if given and not holds:
            given = Step("invert", (given,), None, given.node)
        self.ranges = [(low, high) for low, high in ranges if low != high]
        self.low = np.array([around(*ends).low for ends in self.ranges]).reshape(-1, 1)
        self.high = np.array([around(*ends).high for ends in self.ranges]).reshape(-1, 1)
        self.given = needed_by(given) if given else []
        self._terms: dict[Any, int] = {}
        self._limits: dict[Direction, tuple[Any, Any]] = {}
        forms = self._forms(self.given)
        for comparison, is_met in implied(given, True) if given else ():
            if is_met or comparison.operation != "equal":
                lower, upper = (forms[x] for x in comparison.operands[:: 1 if is_met else -1])
                self._limit(_sum(upper, lower, -1))
                if comparison.operation == "equal":
                    self._limit(_sum(lower, upper, -1))

    def condition(self, low: np.ndarray, high: np.ndarray) -> Interval:
        """The given condition on each box, as 1, 0 or either."""
        values: dict[Step, Interval] = {}
        for step in self.given:
            if step.operation == "input":
                values[step] = between(low[step.constant], high[step.constant])
            elif step.operation == "constant":
                values[step] = around(step.constant)
            else:
                values[step] = true_value(step, [values[x] for x in step.operands])
        return between(*np.zeros((2, low.shape[1]))) + (values[self.given[-1]] if self.given else 1.0)

    def facts(self, steps: Sequence[Step]) -> Mapping[Step, Interval]:
        """Limits on true values that follow from the condition: s + t ≤ 1 gives 1 − s − t ≥ 0.

        No box, however small, would show this where it straddles the boundary.
        """
        facts = {}
        for step, form in self._forms(steps if self._limits else []).items():
            direction, scale = _direction(form)
            if direction in self._limits:
                ends = (form.get(0, 0) + scale * end for end in self._limits[direction])
                facts[step] = around(*sorted(ends))
        return facts

    def onto_equalities(self, points: np.ndarray) -> np.ndarray:
        """Move points onto each linear equality, such as a + b + c = 1, which no random point meets."""
        for direction, (low, high) in self._limits.items():
            if low == high and direction[-1][0] <= len(points):
                *others, (last, coefficient) = direction
                grid = np.spacing(abs(points).max()) * 2**8  # room for the sum to be exact
                points = np.rint(points / grid) * grid
                rest = sum(float(k) * points[term - 1] for term, k in others)
                points[last - 1] = (float(low) - rest) / float(coefficient)
        return np.clip(points, self.low, self.high)

    def _limit(self, form: Form) -> None:
        """Note that the form is at least 0."""
        direction, scale = _direction(form)
        if direction:
            low, high = self._limits.get(direction, (-math.inf, math.inf))
            end = -form.get(0, 0) / scale
            self._limits[direction] = (max(low, end), high) if scale > 0 else (low, min(high, end))

    def _forms(self, steps: Sequence[Step]) -> dict[Step, Form]:
        forms: dict[Step, Form] = {}
        for step in steps:
            forms[step] = self._form(step, [forms[x] for x in step.operands])
        return forms

    def _form(self, step: Step, operands: list[Form]) -> Form:
        match step.operation, operands:
            case "constant", _:
                return _sum({}, {0: step.constant}, 1)
            case "input", _:
                return {step.constant + 1: Fraction(1)}
            case "cast", [a]:
                return a
            case "negate", [a]:
                return _sum({}, a, -1)
            case "add" | "subtract", [a, b]:
                return _sum(a, b, 1 if step.operation == "add" else -1)
            case "multiply", [a, b] if set(a) == {0} or set(b) == {0}:
                return _sum({}, b, a[0]) if set(a) == {0} else _sum({}, a, b[0])
            case "divide", [a, b] if set(b) == {0}:
                return _sum({}, a, 1 / b[0])
        parts = [tuple(sorted(form.items())) for form in operands]
        key = step.operation, *(sorted(parts) if step.operation == "multiply" else parts)
        return {self._terms.setdefault(key, len(self.ranges) + 1 + len(self._terms)): Fraction(1)}


def _sum(a: Form, b: Form, factor: Fraction | int) -> Form:
    """a + factor·b."""
    return {term: k for term in a | b if (k := a.get(term, 0) + factor * b.get(term, Fraction(0)))}


def _direction(form: Form) -> tuple[Direction, Fraction]:
    terms = sorted(item for item in form.items() if item[0])
    scale = terms[0][1] if terms else Fraction(1)
    return tuple((term, k / scale) for term, k in terms), scale
