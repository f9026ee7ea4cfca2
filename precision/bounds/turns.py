"""Results that wrap around. In x − y·floor(x/y), an error of the floor is a whole number of turns."""

from typing import NamedTuple

from precision.bounds.steps import Step
from precision.graph.nodes import Node
from precision.graph.wraps import period_of


class Wrap(NamedTuple):
    period: Step | float | None = None
    turns: Step | None = None  # the floor, whose error does not count
    path: tuple[Step, ...] = ()  # the steps after it


NO_WRAP = Wrap()


def wrap_of(node: Node, step: Step) -> Wrap:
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
