"""What each recorded operation did to a result: its own rounding, times the result's sensitivity to it.

Everything is in rationals. Derivatives are taken at the computed values, along the branches that were taken.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from precision.graph.tape import Entry
from precision.numbers.literal import exact_scalar, exponent_of, root_bounds

Real = Fraction | float  # a float is NaN or infinite


class Effect(NamedTuple):
    rounding: Real  # the result less the exact result on the same operands
    sensitivity: Real  # of the final result to this one
    inherited: Real  # the error that the operands bring in, as it reaches the final result
    cancelled_bits: float  # how far below its largest term a sum is; infinite if it is zero

    @property
    def share(self) -> Real:
        return self.sensitivity if isinstance(self.sensitivity, float) else self.rounding * self.sensitivity


class _Local(NamedTuple):
    exact: Fraction
    slopes: tuple[Fraction | int, ...]  # with respect to each operand
    terms: tuple[Fraction, ...] = ()  # of a sum


def _local(operation: str, result: Fraction, operands: Sequence[Fraction]) -> _Local:
    step: tuple[Any, ...] = operation, *operands
    match step:
        case "add", a, b:
            return _Local(a + b, (1, 1), (a, b))
        case "subtract", a, b:
            return _Local(a - b, (1, -1), (a, b))
        case "multiply", a, b:
            return _Local(a * b, (b, a))
        case "divide", a, b:
            return _Local(a / b, (1 / b, -a / b / b))
        case "mul_add", a, b, c:
            return _Local(a * b + c, (b, a, 1), (a * b, c))
        case "repeat_add", start, step, count:
            return _Local(start + count * step, (1, count, step), (start, count * step))
        case "negate", a:
            return _Local(-a, (-1,))
        case "absolute", a:
            return _Local(abs(a), (-1 if a < 0 else 1,))
        case "floor", a:
            return _Local(Fraction(math.floor(a)), (0,))
        case "sqrt", a:
            # r − √a = (r² − a)/(r + √a), which needs few digits of the root however many r has.
            root = root_bounds(a, 128)[0]
            return (
                _Local(result - (result**2 - a) / (result + root), (1 / (2 * root),))
                if a
                else _Local(a, (0,))
            )
        case "round" | "convert" | "absorb" | "snap", a:
            return _Local(a, (1,))
    raise NotImplementedError(f"no rule for {operation}")


def _local_of(entry: Entry) -> _Local | None:
    inputs = [operand.result for operand in entry.operands] or [entry.given]
    result, *operands = numbers = [exact_scalar(x) for x in (entry.result, *inputs)]
    if any(isinstance(x, float) for x in numbers) or (entry.operation == "divide" and not operands[1]):
        return None
    return _local(entry.operation, result, operands)  # type: ignore[arg-type]


def _cancelled_bits(local: _Local) -> float:
    largest = max(map(abs, local.terms), default=0)
    if not largest:
        return 0
    return max(exponent_of(largest / local.exact), 0) if local.exact else math.inf


def sweep(entries: Sequence[Entry]) -> dict[Entry, Effect]:
    """The effect of each entry on the last. If any is not finite, there are no sensitivities."""
    rules = {entry: local for entry in entries if (local := _local_of(entry))}
    rounding = {entry: Fraction(exact_scalar(entry.result)) - local.exact for entry, local in rules.items()}
    cancelled = {entry: _cancelled_bits(local) for entry, local in rules.items()}
    if len(rules) < len(entries):
        return {
            e: Effect(rounding.get(e, math.nan), math.nan, math.nan, cancelled.get(e, 0)) for e in entries
        }

    brought: dict[Entry, Fraction] = {}
    for entry in entries:
        pairs = zip(entry.operands, rules[entry].slopes, strict=False)
        brought[entry] = sum((slope * (brought[x] + rounding[x]) for x, slope in pairs), Fraction(0))

    sensitivity = dict.fromkeys(entries, Fraction(0)) | {entries[-1]: Fraction(1)}
    for entry in reversed(entries):
        for operand, slope in zip(entry.operands, rules[entry].slopes, strict=False):
            sensitivity[operand] += sensitivity[entry] * slope
    return {
        e: Effect(rounding[e], sensitivity[e], sensitivity[e] * brought[e], cancelled[e]) for e in entries
    }
