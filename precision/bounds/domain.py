"""The inputs that a proof covers: a box of ranges, less whatever a given condition rules out."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from precision.bounds.forms import Form, Forms, Frozen, combined, direction_of
from precision.bounds.intervals import UNKNOWN, Interval, around, between, choose, either_way, sqrt
from precision.bounds.steps import Step, implied
from precision.graph.nodes import behind
from precision.graph.ranges import Range


def true_value(step: Step, operands: Sequence[Interval]) -> Interval:
    """A truth is a real number: one that may be infinite may not exist."""
    value = step.rule.value(*operands)
    return value if value.finite.all() else choose(value.finite, value, UNKNOWN)


class Domain:
    """A box is a pair of arrays, `low` and `high`, with a row for each axis and a column for each box."""

    def __init__(self, ranges: Sequence[Range], given: Step | None = None, holds: bool = True) -> None:
        if given and not holds:
            given = Step("invert", (given,), None, given.node)
        self.ranges = [(low, high) for low, high in ranges if low != high]
        self.low = np.array([around(*ends).low for ends in self.ranges]).reshape(-1, 1)
        self.high = np.array([around(*ends).high for ends in self.ranges]).reshape(-1, 1)
        self.given = behind([given]) if given else []
        self._forms = Forms(len(self.ranges))
        self._limits: dict[Frozen, tuple[Any, Any]] = {}
        forms = self._forms.of(self.given)
        for comparison, is_met in implied(given, True) if given else ():
            if is_met or comparison.operation != "equal":
                lower, upper = (forms[x] for x in comparison.operands[:: 1 if is_met else -1])
                self._limit(combined(upper, lower, -1))
                if comparison.operation == "equal":
                    self._limit(combined(lower, upper, -1))

    @np.errstate(all="ignore")
    def condition(self, low: np.ndarray, high: np.ndarray) -> Interval:
        """The given condition on each box, as 1, 0 or either."""
        values: dict[Step, Interval] = {}
        for step in self.given:
            if step.operation == "input":
                values[step] = between(low[step.constant], high[step.constant])
            elif step.operation == "constant":
                values[step] = step.true
            else:
                values[step] = true_value(step, [values[x] for x in step.operands])
        return between(*np.zeros((2, low.shape[1]))) + (values[self.given[-1]] if self.given else 1.0)

    def facts(self, steps: Sequence[Step]) -> dict[Step, Interval]:
        """Limits on true values that no box, however small, would show where it straddles them.

        The condition s + t ≤ 1 gives 1 − s − t ≥ 0, and the dot product of two unit vectors is within ±1.
        """
        facts = {}
        for step, form in self._forms.of(steps).items():
            (direction, scale), constant = direction_of(form), form.get(0, Fraction(0))
            if direction in self._limits:
                facts[step] = around(*sorted(constant + scale * end for end in self._limits[direction]))
            elif (reach := self._forms.squared_reach(form)) is not None:
                facts[step] = around(constant) + either_way(sqrt(around(reach)).high)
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
        direction, scale = direction_of(form)
        if direction:
            low, high = self._limits.get(direction, (-math.inf, math.inf))
            end = -form.get(0, 0) / scale
            self._limits[direction] = (max(low, end), high) if scale > 0 else (low, min(high, end))
