"""The error of a value that is set up once, as for a triangle, and then evaluated at any point (x, y).

Set-up is long and the same at every point. So its errors are worked out once, each as a sum Σ cᵢ·εᵢ over
set-up's own roundings, with every |εᵢ| ≤ 1. A box then needs only the weights of the values that set-up hands
over, and errors that cancel between those values still do.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from precision.bounds.cases.ratios import Ratio, ratio_of
from precision.bounds.errors import Errors, Link, RoundingSteps
from precision.bounds.intervals import ZERO, Interval, around, between, either_way
from precision.bounds.rules import Bounded
from precision.bounds.search import in_time
from precision.bounds.steps import Step
from precision.graph.nodes import behind

SLACK = 2.0**-32  # covers the float64 sums and products below, for up to a million terms
FLOOR = 2.0**-1000  # and their underflow
SHAKY = 1 / 16  # of itself
NO_BOX = np.zeros((2, 1))


class SetUp(RoundingSteps):
    """What is known of every step behind `outputs`, none of which depends on the point."""

    def __init__(self, outputs: Iterable[Step], deadline: float) -> None:
        self.deadline = deadline  # for the passes that follow too
        self.ratios: dict[Step, Ratio | None] = {}
        steps = behind(outputs)
        super().__init__(steps, self.constants(steps))
        self.known: dict[Step, Bounded] = {}
        self.sums: dict[Step, Interval] = {}
        with np.errstate(all="ignore"):
            for place, step in in_time(enumerate(self.steps), deadline):
                self._follow(place, step, *self.enclose(step, self.known, NO_BOX, NO_BOX, True))

    def constants(self, steps: list[Step]) -> dict[Step, Interval]:
        """Add these steps to `ratios`, and give the true values of those that are the same at every point."""
        for step in in_time(steps, self.deadline):
            if step not in self.ratios:
                self.ratios[step] = ratio_of(step, [self.ratios[x] for x in step.operands])
        ratios = ((step, self.ratios[step]) for step in steps)
        return {step: around(x) for step, ratio in ratios if ratio and (x := ratio.constant) is not None}

    def _follow(self, place: int, step: Step, known: Bounded, link: Link) -> None:
        own = np.zeros(len(self.steps))
        own[place] = link.own.most.item()
        total = between(own, own)
        for operand, slope in zip(step.operands, link.slopes, strict=False):
            if slope != 0 and not (isinstance(slope, Interval) and slope.zero.all()):
                total = total + self.sums[operand] * slope
        self.sums[step], self.known[step] = total, known.within(either_way(_raised(total.most.sum())))


class PointErrors(Errors):
    """`Errors` over boxes of (x, y), for an output whose set-up is done."""

    def __init__(self, output: Step, set_up: SetUp) -> None:
        steps = [step for step in behind([output]) if step not in set_up.known]
        super().__init__(output, steps, {})
        self.deadline = set_up.deadline
        self.constants = set_up.constants(steps)
        self.start, self.ratio = set_up.known, set_up.ratios[output]
        same = {*set_up.known, *self.constants}
        # Intervals overstate a step that uses the point twice. Most are planes, with exact ranges.
        twice = [step for step in steps if sum(x not in same for x in step.operands) > 1 and step not in same]
        self.planes = {step: ratio for step in twice if (ratio := set_up.ratios[step]) and ratio.is_of_planes}
        self.divisors = {step.operands[1] for step in steps if step.operation == "divide"}
        used = [output, *(x for step in steps for x in step.operands)]
        handed = {step: set_up.sums[step] for step in used if step in set_up.known}
        needed = np.flatnonzero(np.any([~c.zero for c in handed.values()], axis=0))
        self.handed = {step: _middle_and_radius(Interval(c.ends[needed])) for step, c in handed.items()}

    def forward(self, low: np.ndarray, high: np.ndarray, typical: Any = True) -> Any:
        self.facts = self.constants | {step: ratio.over(low, high) for step, ratio in self.planes.items()}
        return super().forward(low, high, typical)

    def refined(self, step: Step, known: dict[Step, Bounded], links: dict[Step, Link]) -> Bounded:
        """Going forward, no errors cancel. Where a divisor looks shaky, go back from it and its quotient."""
        divisor = known[step.operands[1] if step.operation == "divide" else step]
        matters = step.operation == "divide" or step in self.divisors
        if matters and (divisor.error.most > SHAKY * divisor.true.least).any():
            return known[step].within(self.backward(step, known, links))
        return known[step]

    def inherited(self, weights: dict[Step, Interval]) -> Interval:
        """Σᵢ |Σₛ weightₛ·cₛᵢ| over set-up's roundings i and the values s that it hands over."""
        middle: Any = 0.0
        rest: Any = 0.0
        for step, weight in weights.items():
            (w, w_radius), (c, c_radius) = _middle_and_radius(weight), self.handed[step]
            size = abs(c).sum() + c_radius.sum()
            if size != 0 and not weight.zero.all():
                middle = middle + np.multiply.outer(w, c)
                rest = rest + w_radius * size + abs(w) * (c_radius.sum() + SLACK * size) + FLOOR
        return either_way(_raised(np.abs(middle).sum(-1) + rest)) if np.ndim(middle) else ZERO


def _raised(x: Any) -> Any:
    return x * (1 + SLACK)


def _middle_and_radius(x: Interval) -> tuple[np.ndarray, np.ndarray]:
    middle = x.low / 2 + x.high / 2
    return middle, np.maximum(x.high - middle, middle - x.low)
