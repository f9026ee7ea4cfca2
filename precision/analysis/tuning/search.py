"""The fewest variables that must be highp. Errors can cancel, so only trying every choice is sure of it.

`excess` says how many times too large the error is with some variables in highp, and passes up to 1. With all
in highp it must pass. It is asked the same many times, so it should remember.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import combinations
from math import comb
from typing import TypeVar

V = TypeVar("V", bound=Hashable)
Excess = Callable[[frozenset[V]], float]


def fewest(variables: Sequence[V], excess: Excess[V], budget: int) -> frozenset[V]:
    """About `budget` choices are tried, beyond a few for each variable."""
    everything = frozenset(variables)
    if excess(frozenset()) <= 1 or len(variables) > budget:
        return pruned(_lowered(everything, variables, excess), variables, excess)
    alone = {v: excess(everything - {v}) for v in variables}
    needed = frozenset(v for v in variables if alone[v] > 1)
    free = sorted((v for v in variables if v not in needed), key=alone.__getitem__)
    best = needed
    if excess(needed) > 1:
        by_gain = sorted(free, key=lambda v: -excess(needed | {v}))
        best = min((_lowered(everything, order, excess) for order in (free, by_gain)), key=len)
    if 2 ** len(variables) <= budget:
        needed, free = frozenset(), list(variables)
    # One fewer than the best so far; or if there are too many such choices, two fewer, and so on.
    for size in range(len(best) - len(needed) - 1, -1, -1):
        if comb(len(free), size) <= budget:
            budget -= comb(len(free), size)
            choices = map(needed.union, combinations(free[::-1], size))
            if (fewer := next((high for high in choices if excess(high) <= 1), None)) is None:
                break
            best = fewer
    return pruned(best, variables, excess)


def repaired(high: frozenset[V], variables: Sequence[V], excess: Excess[V]) -> frozenset[V]:
    """A choice that passes, near one that has just failed."""
    rest = [v for v in variables if v not in high]
    return pruned(_lowered(frozenset(variables), rest, excess), variables, excess)


def _lowered(high: frozenset[V], order: Sequence[V], excess: Excess[V]) -> frozenset[V]:
    """Lower each variable in turn if that passes: all at once, or else by halves."""
    if excess(lower := high.difference(order)) <= 1:
        return lower
    half = len(order) // 2
    return _lowered(_lowered(high, order[:half], excess), order[half:], excess) if half else high


def pruned(high: frozenset[V], variables: Iterable[V], excess: Excess[V]) -> frozenset[V]:
    """Until no one variable can be lowered."""
    before = None
    while high != before:
        before = high
        for v in variables:
            high = high - {v} if v in high and excess(high - {v}) <= 1 else high
    return high
