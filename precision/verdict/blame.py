"""The test of a cause: the fewest suspects without which most of an error is gone.

See docs/reference/diagnosis.md.
"""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

from precision.verdict.policy import APART, MOST
from precision.verdict.symptom import Cause

T = TypeVar("T", bound=Hashable)
ErrorWith = Callable[[Sequence[T]], float]  # the size of the error if only those act; infinite for a NaN

SINGLED_OUT = 12  # suspects, after which the rest are taken in whole groups
NO_ROUNDING = "; rounding is not the cause"
STAGES = {
    "input": "storing and transforming the vertices",
    "clipping": "the vertices that the clipper makes",
    "snapping": "snapping to subpixels",
    "method": "the method of interpolation itself",
    "arithmetic": "the rounding in the interpolation",
    "output": "rounding to the varying's type",
    "shader": "the shader's own arithmetic",
}


class Blame(NamedTuple, Generic[T]):
    guilty: list[T]  # the largest first; none if there is no error
    removed: float  # the part of the error that is gone without them
    singled_out: bool  # if not, some of them are only the neighbours of a guilty one


class _Group(NamedTuple, Generic[T]):
    error: float  # that it makes alone, or else `beside` those others
    suspects: list[T]
    beside: list[T]


def blame(
    suspects: list[T], error_with: ErrorWith[T], may_go_on: Callable[[], bool] = lambda: True
) -> Blame[T]:
    """Halve the group that makes the largest error alone, until enough single suspects are found.

    Any suspect that makes most of the error alone is among the guilty. In a hash each one does, and taking
    one away only throws the dice again.
    """
    if not (error := error_with(suspects)):
        return Blame([], 0.0, True)

    def remaining(without: list[_Group[T]]) -> float:
        gone = {suspect for group in without for suspect in group.suspects}
        return error_with([suspect for suspect in suspects if suspect not in gone])

    def parts(group: _Group[T]) -> list[_Group[T]]:
        may_split = group.suspects[1:] and len(found) < SINGLED_OUT and may_go_on()
        return _halves(group, error_with) if may_split else [group]

    small, is_enough, has_looked_again = MOST * error, False, False
    waiting, found = [_Group(error, suspects, [])], list[_Group[T]]()
    while waiting:
        group = max(waiting, key=lambda each: each.error)
        if is_enough and group.error < small:
            if has_looked_again:
                break
            # Large errors may cancel within a group, so each is opened once more.
            waiting, has_looked_again = [part for each in waiting for part in parts(each)], True
        elif len(halves := parts(group)) > 1:
            place = waiting.index(group)
            waiting[place : place + 1] = halves
        else:
            waiting.remove(group)
            found.append(group)
            is_enough = remaining(found) < small
    for group in found[::-1]:
        others = [each for each in found if each is not group]
        if others and group.error < small and may_go_on() and remaining(others) < small:
            found = others
    found.sort(key=lambda group: -group.error)
    guilty = [suspect for group in found for suspect in group.suspects]
    return Blame(guilty, 1 - remaining(found) / error, len(guilty) == len(found))


def _halves(group: _Group[T], error_with: ErrorWith[T]) -> list[_Group[T]]:
    middle = len(group.suspects) // 2
    first, second = group.suspects[:middle], group.suspects[middle:]
    halves = [_Group(error_with([*half, *group.beside]), half, group.beside) for half in (first, second)]
    if sum(half.error for half in halves) < APART * group.error:
        halves[0] = _Group(group.error, first, [*second, *group.beside])
    return halves


def blame_stages(budget: Mapping[str, float], size: Callable[[float], float] = abs) -> Blame[str]:
    """Among the signed errors of a budget, which come from exact reruns already, and add up."""

    def error_with(stages: Sequence[str]) -> float:
        total = sum(budget[stage] for stage in stages)
        return size(total) if math.isfinite(total) else math.inf

    return blame([stage for stage, error in budget.items() if error], error_with)


def plain_cause(stage: str) -> Cause:
    is_rounding = stage not in ("snapping", "method")
    return Cause(stage, is_rounding, STAGES[stage] + NO_ROUNDING * (stage == "method"))


def stage_cause(budget: Mapping[str, float], in_full: Callable[[str], Cause] = plain_cause) -> Cause | None:
    """The cause of a budget's error, with its largest stage told `in_full`."""
    if not (found := blame_stages(budget)).guilty:
        return None
    lead, others = in_full(found.guilty[0]), tuple(found.guilty[1:])
    text = together(lead.text, [STAGES[stage] for stage in others], "stage")
    return replace(lead, text=text, others=others, removed=found.removed)


def in_turn(items: Sequence[object]) -> str:
    """Such as "4, 5 and 9"."""
    return " and ".join(filter(None, [", ".join(map(str, items[:-1])), str(items[-1])]))


def together(lead: str, others: Sequence[str], thing: str) -> str:
    """The largest cause in full, and any others that it takes."""
    if not others:
        return lead
    return f"no single {thing}, but {len(others) + 1} together: {'; and '.join([lead, *others])}"
