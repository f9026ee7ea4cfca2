"""What each operation did to a result: its own rounding, times the result's sensitivity to it.

Everything is in rationals. Derivatives are taken at the computed values, along the branches that were taken.
"""

import math
from fractions import Fraction
from typing import NamedTuple

from precision.graph.following import Run
from precision.graph.nodes import Node
from precision.numbers.literal import Real, exact_scalar, exponent_of, shortened
from precision.numbers.operations import OPERATIONS

SUMS = ("add", "subtract", "mul_add", "repeat_add")
KEPT_BITS = 1024  # of a sensitivity that has grown twice as long


class Effect(NamedTuple):
    rounding: Real  # the result less the exact result on the same operands
    sensitivity: Real  # of the final result to this one
    inherited: Real  # the error that the operands bring in, as it reaches the final result
    cancelled_bits: float  # how far below its largest term a sum is; infinite if it is zero

    @property
    def share(self) -> Real:
        return self.sensitivity if isinstance(self.sensitivity, float) else self.rounding * self.sensitivity


class _Local(NamedTuple):
    rounding: Fraction
    slopes: tuple[Fraction | int, ...]  # with respect to each operand
    cancelled_bits: float


def inputs_of(node: Node, run: Run) -> list[Real]:
    """The numbers that a node worked on. For an input or a constant, that is the number as it was given."""
    return [run.result(operand) for operand in run.operands(node)] or [
        run.given.get(node, node.constant).item()
    ]


def _local(node: Node, run: Run) -> _Local | None:
    """None if a number is not finite, or the operation has no true result."""
    numbers = [exact_scalar(x) for x in (run.result(node), *inputs_of(node, run))]
    result, *operands = rationals = [x for x in numbers if isinstance(x, Fraction)] or [Fraction(0)]
    if len(rationals) < len(numbers):
        return None
    if node.operation == "fetch":
        return _Local(Fraction(0), (0,), 0)
    meaning = OPERATIONS[node.operation if node.operands else "cast"]
    held = exponent_of(abs(result) / step) if result and (step := node.type.spacing(result)) else 0
    try:
        exact = meaning.between(*operands, bits=128 + max(held, 0))[0]
    except ArithmeticError:
        return None
    try:
        slopes = meaning.slopes(exact, *operands)
    except ArithmeticError:  # as for the root of zero, where only the remainder can tell what an error does
        slopes = (0,) * len(operands)
    largest = max(abs(s * x) for s, x in zip(slopes, operands, strict=True)) if node.operation in SUMS else 0
    cancelled = 0 if not largest else max(exponent_of(largest / exact), 0) if exact else math.inf
    return _Local(result - exact, slopes, cancelled)


def _shortened(x: Fraction) -> Fraction:
    is_long = min(x.numerator.bit_length(), x.denominator.bit_length()) > 2 * KEPT_BITS
    return shortened(x, KEPT_BITS) if is_long else x


def effects_on(output: Node, run: Run) -> dict[Node, Effect]:
    """The effect of each node on the way to an output. If any is not finite, there are no sensitivities."""
    path = run.path(output)
    local = {node: found for node in path if (found := _local(node, run))}
    if len(local) < len(path):
        unknown = Effect(math.nan, math.nan, math.nan, 0)
        return dict.fromkeys(path, unknown) | {
            node: unknown._replace(rounding=own.rounding, cancelled_bits=own.cancelled_bits)
            for node, own in local.items()
        }
    slopes = {node: list(zip(run.operands(node), local[node].slopes, strict=False)) for node in path}

    brought: dict[Node, Fraction] = {}
    for node in path:
        parts = (slope * (brought[x] + local[x].rounding) for x, slope in slopes[node])
        brought[node] = _shortened(sum(parts, Fraction(0)))

    sensitivity = dict.fromkeys(path, Fraction(0)) | {path[-1]: Fraction(1)}
    for node in reversed(path):
        for operand, slope in slopes[node]:
            sensitivity[operand] = _shortened(sensitivity[operand] + sensitivity[node] * slope)
    return {
        node: Effect(own.rounding, sensitivity[node], sensitivity[node] * brought[node], own.cancelled_bits)
        for node, own in local.items()
    }
