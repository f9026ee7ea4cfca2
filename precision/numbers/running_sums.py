"""A value stepped along a row of pixels, with every addition rounded."""

from typing import Any

import numpy as np

from precision.numbers import literal


def stepped(number: Any, start: np.ndarray, step: np.ndarray, count: np.ndarray) -> np.ndarray:
    """`start` after `step` has been added to it `count` times. All are data of the type `number`."""
    start, step, count = np.broadcast_arrays(*map(np.atleast_1d, (start, step, count)))
    count = literal.floats(number.exact(count))
    result: np.ndarray = np.where(np.isfinite(count), start, number.round(np.asarray(np.nan)))
    count = np.nan_to_num(count, posinf=0, neginf=0).astype(np.int64)
    # Neighbours with one start and step are on one walk, and share its partial sums.
    leads = np.ones(len(start), bool)
    leads[1:] = _changes(start) | _changes(step)
    walk, first = np.cumsum(leads) - 1, np.flatnonzero(leads)
    length = np.maximum.reduceat(count, first)
    waiting = np.argsort(-length, kind="stable")[: np.count_nonzero(length > 0)]
    while len(waiting):
        longest = length[waiting[0]]
        alike = np.count_nonzero(length[waiting] * 2 > longest)
        batch, waiting = np.split(waiting, [min(alike, 1 + 2**22 // longest)])
        terms = np.repeat(step[None, first[batch]], longest + 1, axis=0)
        terms[0] = start[first[batch]]
        column = np.full(len(first), -1)
        column[batch] = np.arange(len(batch))
        mine = (column[walk] >= 0) & (count > 0)
        result[mine] = number.running_sums(terms)[count[mine], column[walk[mine]]]
    return result


def _changes(a: np.ndarray) -> np.ndarray:
    is_number = a == a
    return (a[1:] != a[:-1]) & (is_number[1:] | is_number[:-1])
