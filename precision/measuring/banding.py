"""Banding: a result that takes far fewer distinct values than its type could give it."""

from dataclasses import dataclass

import numpy as np

from precision.numbers.value import NumberType

MOST = 2**16  # distinct values that are counted
COLLAPSE = 4  # times fewer


@dataclass(frozen=True)
class Banding:
    distinct: int
    possible: int  # distinct true values, once they are rounded to the result's type; counted up to `MOST`


class Distinct:
    """Counts the distinct values of a result and of its truth, a batch at a time."""

    def __init__(self) -> None:
        self._found = [np.empty(0), np.empty(0)]

    def add(self, value: np.ndarray, truth: np.ndarray, number: NumberType) -> None:
        known = np.isfinite(value) & np.isfinite(truth)
        for i, new in enumerate((value[known], number.of(truth[known]).floats())):
            if len(self._found[i]) < MOST:
                self._found[i] = np.union1d(self._found[i], new)

    def banding(self) -> Banding | None:
        distinct, possible = (min(len(found), MOST) for found in self._found)
        return Banding(distinct, possible) if 0 < COLLAPSE * distinct <= possible else None
