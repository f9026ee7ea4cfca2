"""A large mesh's fields, set up for only the triangles that are asked about."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from precision.graph.program import distinct_groups

T = TypeVar("T")

EXACT = "defined", "constant", "constants", "exactly", "texels", "past_horizon"  # of a field's answers


class OnDemand:
    """Stands for an array whose rows are computed when they are asked for."""

    def __init__(self, size: int, rows: Callable[[np.ndarray], np.ndarray]) -> None:
        self.size, self._rows = size, rows

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        return self._rows(rows)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return self._rows(np.arange(self.size))

    def __len__(self) -> int:
        return self.size


class Parts(Generic[T]):
    """What `build` makes of some distinct triangles. The last few are kept, to answer for any of theirs.

    A part of up to `few` triangles is of another kind than a larger one, and may differ in an answer's last
    bits. So that none depends on what was asked before, a question gets a part of its own kind.
    """

    def __init__(self, build: Callable[[np.ndarray], T], keep: int, few: int = 0) -> None:
        self._build, self._keep, self._few = build, keep, few
        self._kept: list[tuple[np.ndarray, T]] = []
        self._asked: list[tuple[np.ndarray, T, np.ndarray]] = []

    def holding(self, triangle: np.ndarray, any_kind: bool = False) -> tuple[T, np.ndarray]:
        """A part, and each triangle's row in it. For an exact answer, `any_kind` will do."""
        for asked, part, row in self._asked:
            if asked is triangle:
                return part, row
        distinct, nth = distinct_groups(triangle)
        part, place = self._holding(distinct, any_kind)
        row = place[nth]
        if not any_kind:
            self._asked = [(triangle, part, row), *self._asked[: self._keep - 1]]
        return part, row

    def _holding(self, distinct: np.ndarray, any_kind: bool) -> tuple[T, np.ndarray]:
        for held, part in self._kept:
            if len(held) and (any_kind or (len(held) > self._few) == (len(distinct) > self._few)):
                place = np.searchsorted(held, distinct).clip(max=len(held) - 1)
                if (held[place] == distinct).all():
                    return part, place
        part = self._build(distinct)
        self._kept = [(distinct, part), *self._kept[: self._keep - 1]]
        return part, np.arange(len(distinct))


class FieldInParts:
    """Passes each question on to the field of a part. A field's methods all end in `triangle, x, y`."""

    def __init__(self, parts: Parts[Any], index: int, triangles: int) -> None:
        def found(name: str, triangle: np.ndarray) -> tuple[Any, np.ndarray]:
            part, row = parts.holding(triangle, any_kind=name in EXACT)
            return getattr(part.field(index), name), row

        def column(name: str) -> OnDemand:
            def rows(triangle: np.ndarray) -> np.ndarray:
                array, row = found(name, triangle)
                return array[row]

            return OnDemand(triangles, rows)

        self._found = found
        self.defined, self.constant, self.constants = map(column, ("defined", "constant", "constants"))

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def asked(*arguments: Any) -> Any:
            *others, triangle, x, y = arguments
            answer, row = self._found(method, triangle)
            return answer(*others, row, x, y)

        return asked
