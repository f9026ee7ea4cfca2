"""The fewest variables that must be highp. Errors can cancel, so only trying every choice is sure of it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from itertools import combinations
from math import comb
from typing import TypeVar

V = TypeVar("V", bound=Hashable)


def fewest(variables: Sequence[V], excess: Callable[[frozenset[V]], float], budget: int) -> frozenset[V]:
    """`excess` is how many times too large the error is with some variables in highp, and passes up to 1.

    With all in highp it must pass. About `budget` choices are tried beyond a few for each variable.
    """
    excess, everything = cache(excess), frozenset(variables)

    def first_to_pass(choices: Iterable[Iterable[V]], fixed: frozenset[V]) -> frozenset[V] | None:
        return next((high for choice in choices if excess(high := fixed.union(choice)) <= 1), None)

    def lowered(high: frozenset[V], order: Iterable[V]) -> frozenset[V]:
        for variable in order:
            high = high - {variable} if excess(high - {variable}) <= 1 else high
        return high

    if excess(frozenset()) <= 1:
        return frozenset()
    alone = {v: excess(everything - {v}) for v in variables}
    needed = frozenset(v for v in variables if alone[v] > 1)
    free = sorted((v for v in variables if v not in needed), key=alone.__getitem__)
    best = needed
    if excess(needed) > 1:
        by_gain = sorted(free, key=lambda v: -excess(needed | {v}))
        best = min((lowered(everything, order) for order in (free, by_gain)), key=len)
    if 2 ** len(variables) <= budget:
        needed, free = frozenset(), list(variables)
    # One fewer than the best so far; or if there are too many such choices, two fewer, and so on.
    for size in range(len(best) - len(needed) - 1, -1, -1):
        if comb(len(free), size) <= budget and size + len(needed) < len(best):
            budget -= comb(len(free), size)
            best = first_to_pass(combinations(free[::-1], size), needed) or best
    while (fewer := lowered(best, (v for v in variables if v in best))) != best:
        best = fewer
    return best
