"""Why a box has no finite bound: the first step at which a value may be lost."""

from typing import NamedTuple

import numpy as np

from precision.bounds.allowed import Approximation, Inherited, Unpromised
from precision.bounds.errors import Errors
from precision.bounds.outward import LARGEST
from precision.bounds.rules import Bounded
from precision.bounds.steps import Step

OUTSIDE_DOMAIN = {
    "divide": "a divisor may be zero",
    "sqrt": "sqrt may be given a negative number",
    "log": "log may be given zero or less",
    "log2": "log2 may be given zero or less",
    "pow": "pow may be given a negative base, or zero with an exponent that is not positive",
    "asin": "asin may be given a number past ±1",
    "acos": "acos may be given a number past ±1",
    "tan": "tan may be at a pole",
    "atan2": "atan2 may be given two zeros",
}


class Obstacle(NamedTuple):
    text: str  # such as "after rounding, a divisor may be zero (w, line 12)"
    is_final: bool  # more time would not help, since the API promises nothing


def obstacle_in(errors: Errors, low: np.ndarray, high: np.ndarray) -> Obstacle:
    with np.errstate(all="ignore"):
        known, _ = errors.forward(low[:, None], high[:, None])
        step = errors.output
        while lost := [
            x for x in _taken(step, known) if not (known[x].true.finite & known[x].computed.finite).all()
        ]:
            step = lost[0]
        what = _what(step, known)
    name, line = step.node.name, step.node.site.line
    place = ", ".join([name] * (name[:1] not in ("", "<")) + [f"line {line}"] * (line > 0))
    is_final = isinstance(step.rounding, Unpromised) or _is_out_of_range(step, known)
    return Obstacle(f"{what} ({place})" if place else what, is_final)


def _is_out_of_range(step: Step, known: dict[Step, Bounded]) -> bool:
    """Whether an operation has a value, but the API does not say how near to it a device must be."""
    if not (isinstance(step.rounding, Approximation) and known[step].computed.unknown.any()):
        return False
    return bool(step.rule.value(*(known[x].computed for x in step.operands)).finite.all())


def _taken(step: Step, known: dict[Step, Bounded]) -> list[Step]:
    if step.operation != "where":
        return list(step.operands)
    condition, a, b = step.operands
    either = known[condition].span
    return [condition] + [a] * (not either.zero.all()) + [b] * (not (either.low == 1).all())


def _what(step: Step, known: dict[Step, Bounded]) -> str:
    outside = OUTSIDE_DOMAIN.get(step.operation)
    overflows = f"{'an input' if step.operation == 'input' else 'a value'} may overflow {step.node.type.name}"
    if not step.operands:
        return overflows
    if known[step].true.finite.all() and known[step].computed.finite.all():
        return "the error may be past the range of float64, in which the proof is done"
    if isinstance(step.rounding, Unpromised):
        return step.rounding.reason
    proviso = step.rounding.proviso if isinstance(step.rounding, Inherited) else None
    if proviso and not (known[step.operands[-1]].computed.low == 1).all():
        return proviso.fault
    operands, value = [known[x] for x in step.operands], step.rule.value
    unrounded = value(*(x.computed for x in operands))
    if outside and (
        value(*(x.true for x in operands)).unknown.any() or _log_of_zero(step, operands[0].true.low)
    ):
        return outside
    if outside and (unrounded.unknown.any() or _log_of_zero(step, operands[0].computed.low)):
        return f"after rounding, {outside}"
    if isinstance(step.rounding, Approximation) and _is_out_of_range(step, known):
        return step.rounding.out_of_range
    format = step.node.type.format
    is_narrow = format and format.largest <= LARGEST  # so that what is past float64 is past it too
    is_past_float64 = not (is_narrow or known[step].true.finite.all())
    return "a value may be past the range of float64" if is_past_float64 else overflows


def _log_of_zero(step: Step, low: np.ndarray) -> bool:
    return step.operation in ("log", "log2") and bool((low == 0).any())
