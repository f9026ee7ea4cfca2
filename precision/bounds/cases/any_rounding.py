"""The pipeline's steps when no rounding may be lucky: each is as large as the type's precision allows.

Scaling clip space changes no pixel's truth, but moves every value within its binade, and makes exact numbers
inexact. A relative error covers all such scalings, where half of the present ulp would not.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from precision.bounds.intervals import Interval, around, between, choose, either_way
from precision.bounds.rounding import Rounded, Rounding, rounding_of
from precision.bounds.rules import Bounded
from precision.bounds.steps import Builder, Step
from precision.graph.nodes import Node, behind
from precision.numbers import names
from precision.numbers.formats import FloatFormat
from precision.pipeline.settings import Settings


@dataclass(frozen=True)
class AnyRounding(Rounding):
    """Equal numbers in the same `role`, such as two vertices' w, are still rounded alike."""

    role: str = ""

    @property
    def is_symmetric(self) -> bool:
        """Whether −x rounds to minus what x does."""
        return self.format.mode in ("nearest", "rtz") and isinstance(self.format, FloatFormat)

    def size(self, x: Interval) -> Interval:
        """The largest error of rounding a number in `x`."""
        relative, finest = self.spacings()
        ulp = abs(x) * max(relative, math.ulp(0)) + max(finest, math.ulp(0))
        flushed = self.normal if getattr(self.format, "flush", False) else 0.0
        return (ulp * 0.5 if self.format.mode == "nearest" else ulp) + flushed

    def of_constant(self, x: Fraction | float) -> Rounded:
        with np.errstate(all="ignore"):
            return self(around(x), 0.0, math.inf)

    def __call__(self, exact: Interval, grid: Any, digits: float, *operands: Bounded) -> Rounded:
        # What is exact under every rounding: zero, a sum with zero, and a product with a power of two.
        is_exact = exact.zero | (
            operands[0].computed.zero | operands[1].computed.zero if operands[1:] else False
        )
        size = self.size(around(0) if digits <= self.digits else exact)
        error = choose(is_exact, 0.0, either_way(size.high))
        return self.overflow(exact, Rounded(exact + error, error, 0.0))


@dataclass(frozen=True)
class Snap(AnyRounding):
    """To any nearby multiple of 2^−bits, with up to three of the type's own roundings on the way."""

    bits: int = 0
    floors: bool = False

    def digits_after(self, digits: float) -> float:
        return self.digits

    def __call__(self, exact: Interval, grid: Any, digits: float, *operands: Bounded) -> Rounded:
        step = 2.0**-self.bits
        error = between(-step, 0.0) if self.floors else either_way(step / 2)
        error = error + either_way((4 * self.size(abs(exact) + 2)).high)
        return self.overflow(exact, Rounded(exact + error, error, 0.0))


@dataclass(frozen=True)
class OfReciprocal(AnyRounding):
    """Of a·(1/b), taken as a/b: the error that rounding 1/b brings. The product is yet to be rounded."""

    def digits_after(self, digits: float) -> float:
        return math.inf

    def __call__(self, exact: Interval, grid: Any, digits: float, *operands: Bounded) -> Rounded:
        a, b = (x.computed for x in operands)
        reciprocal = super().__call__(1 / b, 0.0, math.inf)
        error = choose(reciprocal.value.finite, a * reciprocal.error, math.nan)
        return Rounded(exact + error, error, 0.0)


class PipelineBuilder(Builder):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings

    def make(
        self,
        operation: str,
        operands: Iterable[Step],
        rounding: Rounding | None,
        node: Node,
        constant: Any = None,
    ) -> Step:
        """Without zeros and ones, so that numbers which must agree, as z and w may, are the same step."""
        operands = list(operands)
        zero = [x.operation == "constant" and x.constant == 0 for x in operands]
        one = [x.operation == "constant" and x.constant == 1 and bool(x.rounded.error.zero) for x in operands]
        match operation, operands:
            case "constant", _ if (
                isinstance(rounding, AnyRounding) and constant < 0 and rounding.is_symmetric
            ):
                return self.make("negate", [self.make(operation, [], rounding, node, -constant)], None, node)
            case "multiply", _ if any(zero):
                return operands[zero[1]]
            case "multiply", _ if any(one) and node.operation == "multiply":  # not that of a/b under :rcp
                return operands[one[0]]
            case "multiply", [a, Step("divide", (Step(constant=1) as top, b), AnyRounding() as first)] if (
                top.operation == "constant" and top.rounded.error.zero and _varies(b)
            ):  # as one quotient, in which more is seen to cancel
                quotient = super().make("divide", [a, b], OfReciprocal(first.format), node)
                return super().make("cast", [quotient], rounding, node)
            case "add", _ if any(zero):
                return operands[zero[0]]
            case "mul_add", _ if any(zero):
                return operands[2] if any(zero[:2]) else self.make("multiply", operands[:2], rounding, node)
            case ("subtract", [a, b]) | ("add", [a, Step("negate", (b,))] | [Step("negate", (b,)), a]) if (
                a is b
            ):
                return self.make("constant", [], rounding_of(node.type), node, Fraction(0))
        return super().make(operation, operands, rounding, node, constant)

    def rounding(self, node: Node) -> Rounding | None:
        own, words = rounding_of(node.type), node.words
        if words.get("stage") == "snapping":
            format = (own or rounding_of(names.number("mp256"))).format  # type: ignore[union-attr]
            return Snap(
                format, bits=self.settings.subpixel_bits or 0, floors=self.settings.snap_rounding == "floor"
            )
        if own is None or node.operation != "constant":
            return own and AnyRounding(own.format)
        # The pipeline's own constants, such as half the width, are what they are. So is a weight of 1.
        if words.get("stage") != "input" or (words.get("carries") == "weight" and node.constant == 1):
            return own
        return AnyRounding(own.format, role=f"{words.get('matrix')} {words.get('carries')}")


def _varies(step: Step) -> bool:
    return any(x.operation == "input" for x in behind([step]))
