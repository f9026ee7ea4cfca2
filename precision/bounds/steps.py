"""A graph rewritten into the steps that a proof follows. No rewrite changes a true or computed result."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import count
from typing import Any

from precision.bounds.intervals import Interval, around
from precision.bounds.rounding import Rounded, Rounding, rounding_of
from precision.bounds.rules import RULES, Rule, fetch_rule
from precision.errors import InputError
from precision.graph.nodes import Graph, Node, behind
from precision.graph.ranges import Range
from precision.numbers.formats import FloatFormat
from precision.numbers.literal import exact_scalar

Guard = tuple["Step", bool]  # a comparison, and whether it holds


@dataclass(eq=False)
class Step:
    """An operation of `RULES`, an "input" or a "constant", and the rounding that follows it."""

    operation: str
    operands: tuple[Step, ...]
    rounding: Rounding | None
    node: Node
    constant: Any = None  # the number; of an input, its axis
    grid: float = 0.0  # of an input: a power of two that divides it, if one is known
    order: int = field(default_factory=count().__next__)

    def __post_init__(self) -> None:
        # How many significant bits the result may have, before its rounding and after.
        digits = [operand.digits for operand in self.operands]
        self.exact_digits: float = self.rule.digits(*digits) if digits else math.inf
        self.digits: float = (
            self.rounding.digits_after(self.exact_digits) if self.rounding else self.exact_digits
        )
        if (
            self.operation == "constant"
            and self.rounded.error.zero
            and self.constant.denominator.bit_count() == 1
        ):
            top = abs(self.constant.numerator) or 1
            self.digits = (top // (top & -top)).bit_length()

    @cached_property
    def rule(self) -> Rule:
        return fetch_rule(self.node.constant) if self.operation == "fetch" else RULES[self.operation]

    @property
    def may_fuse(self) -> bool:
        """Whether it is a product, which a device may leave unrounded inside a sum."""
        return (
            self.operands[0].may_fuse
            if self.operation == "negate"
            else self.operation in ("multiply", "square")
        )

    @cached_property
    def true(self) -> Interval:
        """Of a constant."""
        return around(self.constant)

    @cached_property
    def rounded(self) -> Rounded:
        """Of a constant."""
        if self.rounding:
            return self.rounding.of_constant(self.constant)
        return Rounded(around(self.constant), around(0), 0.0)


class Builder:
    """Makes steps. The same operation on the same operands is made once, as it has the same error."""

    def __init__(self, repeatable: bool = True) -> None:
        self.repeatable = repeatable  # not so on a device, which may round the same operation in two ways
        self.made: dict[tuple[Any, ...], Step] = {}
        self.steps: dict[Node, Step] = {}

    def rounding(self, node: Node) -> Rounding | None:
        return rounding_of(node.type)

    def make(
        self,
        operation: str,
        operands: Iterable[Step],
        rounding: Rounding | None,
        node: Node,
        constant: Any = None,
    ) -> Step:
        operation, operands = _recognized(operation, tuple(operands))
        unique = operation == "fetch" or (operands and not self.repeatable)
        key = operation, operands, rounding, constant, node if unique else None
        if key not in self.made:
            self.made[key] = Step(operation, operands, rounding, node, constant)
        return self.made[key]

    def constant(self, node: Node, x: Any) -> Step:
        if isinstance(x := exact_scalar(x), float):
            raise InputError(f"no bound can be proven with the constant {x}, which has no true value")
        return self.make("constant", [], self.rounding(node), node, x)

    def operation(self, node: Node, operands: list[Step]) -> Step:
        """The steps of one node that is neither an input nor a constant."""
        operation, rounding = node.operation, self.rounding(node)
        if operation not in (*RULES, "fetch"):
            raise InputError(f"no bound can be proven through the operation {operation}")
        if operation == "divide" and (reciprocal := node.type.reciprocal):
            one = self.make("constant", [], None, node, Fraction(1))
            coarse = rounding and replace(rounding, format=reciprocal)
            inverse = self.make("divide", [one, operands[1]], coarse, node)
            return self.make("multiply", [operands[0], inverse], rounding, node)
        floating = rounding and isinstance(rounding.format, FloatFormat)
        exact = node.decides or operation == "where" or (floating and operation in ("negate", "absolute"))
        return self.make(operation, operands, None if exact else rounding, node)

    def outputs(
        self, graph: Graph, ranges: Mapping[Node, Range], grids: Mapping[Node, float] = {}
    ) -> list[Step]:
        """The step of each output. An input's axis is its place among those that are not single numbers."""
        axes = {node: i for i, node in enumerate(node for node, (low, high) in ranges.items() if low != high)}
        steps = self.steps
        for node in graph.nodes:
            if node in axes:
                steps[node] = Step("input", (), self.rounding(node), node, axes[node], grids.get(node, 0.0))
            elif node.operation in ("input", "constant"):
                x = ranges[node][0] if node.constant is None else node.constant.item()
                steps[node] = self.constant(node, x)
            else:
                steps[node] = self.operation(node, [steps[operand] for operand in node.operands])
        return [self.guarded(steps[node]) for node in graph.outputs]

    def guarded(self, output: Step) -> Step:
        """Tell each branch what its condition says: where(x > 0, sqrt(x), 0) gets sqrt(max(x, 0))."""
        steps = behind([output])
        if not any(step.operation == "where" for step in steps):
            return output
        guards = _guards(steps)
        new: dict[Step, Step] = {}
        for step in steps:
            operands = [self._clamped(new[x], x, guards[step]) for x in step.operands]
            same = tuple(operands) == step.operands
            new[step] = step if same else self.make(step.operation, operands, step.rounding, step.node)
        return new[output]

    def _clamped(self, new: Step, old: Step, guards: frozenset[Guard]) -> Step:
        if old.operation == "constant" or (old.may_fuse and not self.repeatable):
            return new
        for comparison, holds in sorted(guards, key=lambda guard: (guard[0].order, guard[1])):
            lower, upper = comparison.operands if holds else comparison.operands[::-1]
            if old is lower and upper.operation == "constant":
                new = self.make("minimum", [new, upper], None, old.node)
            elif old is upper and lower.operation == "constant":
                new = self.make("maximum", [new, lower], None, old.node)
        return new


def _recognized(operation: str, operands: tuple[Step, ...]) -> tuple[str, tuple[Step, ...]]:
    """Name the patterns of which more is known than of their parts."""
    match operation, operands:
        case "multiply", (a, b) if a is b:
            return "square", (a,)
        case "add" | "multiply", _:
            return operation, tuple(sorted(operands, key=lambda step: step.order))
        case "subtract", (a, Step("floor", (b,), rounding)) if a is b and _floors_exactly(a, rounding):
            return "fract", operands
        case "fract", (a, whole) if whole.operands != (a,):
            return "subtract", operands
        case "where", (Step("invert", (condition,)), a, b):
            return _recognized("where", (condition, b, a))
        case "where", (Step("less_equal", (Step("constant", constant=-1), Step("absolute", (x,)))), a, _) if (
            a is x
        ):
            return "cast", (x,)  # x, unless it is NaN, and then nothing is claimed
        case "where", (Step("less" | "less_equal", (low, high)), a, b) if {a, b} == {low, high}:
            return "minimum" if a is low else "maximum", (a, b)
    return operation, operands


def _floors_exactly(a: Step, rounding: Rounding | None) -> bool:
    """Not so if the floor is taken in another type, or may saturate."""
    return rounding is None or (a.digits <= rounding.digits and rounding.holds_every_floor)


def implied(condition: Step, holds: bool) -> Iterator[Guard]:
    """The comparisons whose outcome follows from that of a condition."""
    if condition.operation == "invert":
        yield from implied(condition.operands[0], not holds)
    elif condition.operation == ("both" if holds else "either"):
        for part in condition.operands:
            yield from implied(part, holds)
    elif condition.operation in ("less", "less_equal", "equal"):
        yield condition, holds


def _guards(steps: list[Step]) -> dict[Step, frozenset[Guard]]:
    """For each step, the inequalities that are known whenever its result is used."""
    guards: dict[Step, frozenset[Guard]] = {steps[-1]: frozenset()}
    for step in reversed(steps):
        for place, operand in enumerate(step.operands):
            known = guards[step]
            if step.operation == "where" and place:
                known |= {
                    guard for guard in implied(step.operands[0], place == 1) if guard[0].operation != "equal"
                }
            guards[operand] = guards.get(operand, known) & known
    return guards
