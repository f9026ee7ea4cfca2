"""The error of one result over many boxes at once: a pass forward for ranges, and one back for weights."""

import math
from collections.abc import Sequence
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np

from precision.bounds.domain import Domain, true_value
from precision.bounds.intervals import UNKNOWN, ZERO, Interval, around, between, choose, either_way
from precision.bounds.rounding import Rounded
from precision.bounds.rules import RULES, Bounded, Slope
from precision.bounds.search import in_time
from precision.bounds.steps import Step
from precision.graph.nodes import Node, behind
from precision.graph.wraps import period_of
from precision.numbers.scalar import ScalarType

ONE = around(1)


class Link(NamedTuple):
    """A step's error is Σ slope × its operand's error, plus an error of its `own`."""

    slopes: Sequence[Slope]
    own: Interval


class Wrap(NamedTuple):
    """Of a result that wraps. In x − y·floor(x/y), an error of the floor is a whole number of turns."""

    period: Step | float | None = None
    turns: Step | None = None  # the floor, whose error does not count
    path: tuple[Step, ...] = ()  # the steps after it


NO_WRAP = Wrap()


class RoundingSteps:
    """Encloses steps one by one. `facts` are limits on some of their true values."""

    def __init__(self, steps: list[Step], facts: dict[Step, Interval]) -> None:
        self.steps, self.facts = steps, facts
        self._downstream = cache(self._downstream_of)

    def enclose(
        self, step: Step, known: dict[Step, Bounded], low: np.ndarray, high: np.ndarray, typical: Any
    ) -> tuple[Bounded, Link]:
        if step.operation == "constant":
            return Bounded(step.true, *step.rounded), Link([], step.rounded.error)
        if step.operation == "input":
            true = self._narrowed(step, between(low[step.constant], high[step.constant]))
            rounded = _round(step, true, step.grid, [])
            return Bounded(true, *rounded), Link([], rounded.error)
        if step.operation == "afresh":  # what was computed is the truth from here on
            _, computed, _, grid = known[step.operands[0]]
            return Bounded(computed, computed, ZERO, grid), Link([], ZERO)
        return self._operate(step, known, typical)

    def _narrowed(self, step: Step, true: Interval) -> Interval:
        return true.within(self.facts[step]) if step in self.facts else true

    def _operate(self, step: Step, known: dict[Step, Bounded], typical: Any) -> tuple[Bounded, Link]:
        rule, operands = step.rule, [known[x] for x in step.operands]
        true = self._narrowed(step, true_value(step, [x.true for x in operands]))
        true = true.within(_as_share(step, known)) if step.operation == "divide" else true
        unrounded = rule.value(*(x.computed for x in operands))
        apart = unrounded - true

        slopes = rule.slopes(true, *operands)
        jump = None
        if rule.jump:
            jump = rule.jump(*operands)
            jump = jump if slopes else jump.otherwise(apart).within(apart)  # it is then all of the error
        elif step.operation == "where":
            jump = self.flipped(step, known)
        if rule.chooses:
            passed = RULES["where"].value(slopes[-2], operands[-2].error, operands[-1].error)
        else:
            slopes = [_used(slope, x) for slope, x in zip(slopes, operands, strict=False)]
            passed = _total([x.error * slope for slope, x in zip(slopes, operands, strict=False)])
        passed = passed if jump is None else passed + jump

        # Where slopes overstate the error, as at √0 or after an overflow, the step takes it all as its own.
        whole = choose(typical & passed.finite, UNKNOWN, apart)
        if rule.cap:
            cap = choose(apart.finite, rule.cap(*operands), UNKNOWN)
            whole = whole.otherwise(cap).within(cap)
        cut = ~passed.finite | (whole.most < passed.most) | ~apart.finite
        if cut.any():
            passed = choose(cut, choose(apart.finite, whole, apart), passed)
            jump = choose(cut, passed, ZERO if jump is None else jump)
            slopes = [choose(cut, 0.0, slope) for slope in slopes]

        rounded = _round(step, unrounded.within(true + passed), rule.grid(*operands), operands)
        own = rounded.error if jump is None else rounded.error + jump
        return Bounded(true, rounded.value, passed + rounded.error, rounded.grid), Link(slopes, own)

    def flipped(self, step: Step, known: dict[Step, Bounded]) -> Interval | None:
        """The gap between the two branches of a `where`, over the inputs at which rounding may flip it."""
        condition, a, b = step.operands
        flips = ~known[condition].error.zero
        if not flips.any():
            return None
        gap = np.zeros(())
        for comparison in _comparisons(condition):
            # It flips only where its two sides are truly within their errors of each other.
            left, right = (known[x] for x in comparison.operands)
            near = either_way((left.error - right.error).most)
            sides = left.true.within(right.true + near), right.true.within(left.true + near)
            values = dict(zip(comparison.operands, sides, strict=True))
            for later in self._downstream(comparison, step):
                operands = [values[x] if x in values else known[x].true for x in later.operands]
                values[later] = true_value(later, operands).within(values.get(later, known[later].true))
            here = values.get(a, known[a].true) - values.get(b, known[b].true)
            gap = np.maximum(gap, np.where(known[comparison].error.zero, 0.0, here.most))
        return either_way(np.where(flips, gap, 0.0))

    def _downstream_of(self, comparison: Step, where: Step) -> list[Step]:
        """The steps between the sides of a comparison and the branches of a `where`."""
        reached, steps = {x for x in comparison.operands if x.operation != "constant"}, []
        for step in behind(where.operands[1:]):
            if reached.intersection(step.operands):
                reached.add(step)
                steps.append(step)
        return steps


class Errors(RoundingSteps):
    """The error of the `output` step, taken around any `wrap`."""

    def __init__(
        self, output: Step, steps: list[Step], facts: dict[Step, Interval], wrap: Wrap = NO_WRAP
    ) -> None:
        super().__init__(steps, facts)
        self.output, self.wrap = output, wrap
        self.start: dict[Step, Bounded] = {}  # steps before `steps`, which a subclass has dealt with
        self.deadline = math.inf  # for every pass; see `in_time`

    @classmethod
    def of(cls, node: Node, output: Step, domain: Domain, wraps: bool = True) -> "Errors":
        """For the step that stands for an output of a graph, which may be one that never `wraps`."""
        steps = behind([output])
        return cls(output, steps, domain.facts(steps), _wrap_of(node, output) if wraps else NO_WRAP)

    def __call__(
        self, low: np.ndarray, high: np.ndarray, typical: Any = False
    ) -> tuple[np.ndarray, Interval]:
        """For each box, a limit on |error|, infinite if there is none, and the range of the true result.

        A `typical` box takes each rounding at its worst, even if the box is so small that it tells how the
        rounding falls. The limit is as sound, and a single point then speaks for its neighbours.
        """
        with np.errstate(all="ignore"):
            known, links = self.forward(low, high, typical)
            result = known[self.output]
            size = np.fmin(result.error.most, self.backward(self.output, known, links).most)
            size = np.where(typical, size, np.fmin(size, (result.computed - result.true).most))
            if (period := self.wrap.period) is not None:
                size = np.fmin(
                    size, ((known[period].true if isinstance(period, Step) else around(period)) / 2).most
                )
        size = np.where(result.true.finite & result.computed.finite & (size == size), size, np.inf)
        return np.broadcast_to(size, low.shape[1]) + 0.0, result.true

    def forward(
        self, low: np.ndarray, high: np.ndarray, typical: Any = False
    ) -> tuple[dict[Step, Bounded], dict[Step, Link]]:
        known, links = dict(self.start), {}
        for step in in_time(self.steps, self.deadline):
            known[step], links[step] = self.enclose(
                step, known, low, high, typical | (step in self.wrap.path)
            )
            known[step] = self.refined(step, known, links)
        return known, links

    def refined(self, step: Step, known: dict[Step, Bounded], links: dict[Step, Link]) -> Bounded:
        """A step's enclosure, which a subclass may narrow."""
        return known[step]

    def backward(self, output: Step, known: dict[Step, Bounded], links: dict[Step, Link]) -> Interval:
        """Σ weight × own error, where a weight sums the products of slopes on each path to the result."""
        weights, terms, total, scale = {output: ONE}, [], ZERO, ONE
        for step in in_time(reversed(self.steps), self.deadline):
            if step not in weights or step is self.wrap.turns:
                continue
            weight, (slopes, own) = weights.pop(step), links[step]
            terms.append(_weighed(weight, own))
            if step.operation == "divide" and not weights:
                # All the rest passes through this quotient: (e_a − z·e_b)/b̃. With 1/b̃ taken outside the sum,
                # the width of its interval cannot spoil what cancels between e_a and z·e_b.
                total, terms = total + _weighed(scale, _total(terms)), []
                passes_none = (ONE * slopes[0]).zero & (ONE * slopes[1]).zero
                factor = choose(passes_none, 0.0, 1 / known[step.operands[1]].computed)
                scale = _weighed(scale, _weighed(weight, factor))
                weight, slopes = ONE, [1, -known[step].true]
            for operand, slope in zip(step.operands, slopes, strict=False):
                if slope != 0:
                    share = weight * slope if isinstance(slope, int) else _weighed(weight, slope)
                    weights[operand] = weights[operand] + share if operand in weights else share
        return total + _weighed(scale, _total(terms) + self.inherited(weights))

    def inherited(self, weights: dict[Step, Interval]) -> Interval:
        """The error that comes from the steps in `start`, given their weights."""
        return ZERO


def _wrap_of(node: Node, step: Step) -> Wrap:
    """What can be made of an output's wrap. To leave any of it out is sound: a wrap only lessens an error."""
    if (period := period_of(node)) is None:
        return NO_WRAP
    path: list[Step] = []

    def past_casts(step: Step) -> Step:
        while step.operation == "cast":
            path.append(step)
            (step,) = step.operands
        return step

    is_one = period.operation == "constant" and period.constant == 1
    plain = Wrap(1.0 if is_one else None)
    path.append(difference := past_casts(step))
    if difference.operation not in ("subtract", "fract", "loose_fract"):
        return plain
    inner = period_of(difference.node)
    if inner is not period and not (
        is_one and inner and inner.operation == "constant" and inner.constant == 1
    ):
        return plain
    turns, length = past_casts(difference.operands[1]), plain.period
    if turns.operation == "multiply":
        path.append(turns)
        length, turns = turns.operands[0], past_casts(turns.operands[1])
    is_whole = turns.operation == "floor" and (not turns.rounding or turns.rounding.holds_every_floor)
    return Wrap(length, turns, tuple(path)) if is_whole else plain


def _comparisons(condition: Step) -> list[Step]:
    if condition.operation in ("both", "either", "invert"):
        return list(dict.fromkeys(step for part in condition.operands for step in _comparisons(part)))
    return [condition]


def _as_share(step: Step, known: dict[Step, Bounded]) -> Interval:
    """a/(a ± b) as 1/(1 ± b/a). With each variable used once, the range is exact, and stays within 1."""
    part, whole = step.operands
    if whole.operation not in ("add", "subtract") or part not in whole.operands:
        return UNKNOWN
    ratios = [1.0 if x is part else known[x].true / known[part].true for x in whole.operands]
    return ONE / whole.rule.value(*ratios)


def _used(slope: Slope, operand: Bounded) -> Slope:
    """Any slope will do for an operand without error, so one that has no limit does no harm there."""
    return slope if isinstance(slope, int) or slope.finite.all() else choose(operand.error.zero, 0.0, slope)


def _weighed(weight: Interval, x: Interval) -> Interval:
    """A product in which a branch that is not taken counts for nothing, even if it has no value."""
    product = weight * x
    return product if product.finite.all() else choose(weight.zero | x.zero, 0.0, product)


def _total(terms: list[Interval]) -> Interval:
    return reduce(Interval.__add__, terms) if terms else ZERO


def _round(step: Step, exact: Interval, grid: Any, operands: list[Bounded]) -> Rounded:
    if isinstance(step.node.type, ScalarType):  # which has no infinity
        exact = choose(exact.finite, exact, UNKNOWN)
    if step.rounding is None:
        return Rounded(exact, ZERO, grid)
    value, error, grid = step.rounding(exact, grid, step.exact_digits, *operands)
    return Rounded(value, error if value.finite.all() else choose(value.finite, error, value - exact), grid)
