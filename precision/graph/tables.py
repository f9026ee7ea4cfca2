"""The operation `fetch`: one entry of a table, such as a channel of a texture. It rounds nothing."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from precision.numbers import literal
from precision.numbers.enclosures.ball import Enclosing
from precision.numbers.scalar import NAN, ScalarType
from precision.numbers.value import Data, NumberType, Value
from precision.numbers.wire import first_wire


class Addresses(NamedTuple):
    """Where a table is in memory. A compiled loop is given these, so it serves any table of one layout."""

    rows: Any
    count: Any
    meanings: Any


@dataclass(frozen=True, eq=False)
class Table:
    """One column of `rows`, a contiguous array. An entry stands for meanings[code], or else code / white."""

    rows: np.ndarray
    channel: int = 0
    meanings: np.ndarray | None = None  # of float64s; the rows' bits are then read as unsigned
    white: int = 1
    true_rows: np.ndarray | None = None  # of float64s, which the truth reads instead
    name: str = ""  # of the sampler

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def true(self) -> Table:
        return self if self.true_rows is None else self._of_true_rows

    @cached_property
    def _of_true_rows(self) -> Table:
        assert self.true_rows is not None
        return Table(self.true_rows, self.channel, name=self.name)

    def read_by(self, number: NumberType) -> Table:
        return self.true if isinstance(number, Enclosing) else self

    @property
    def layout(self) -> Hashable:
        return self.rows.dtype.name, self.rows.shape[1], self.channel, self.meanings is None, self.white

    @property
    def addresses(self) -> Addresses:
        meanings = 0 if self.meanings is None else self.meanings.ctypes.data
        return Addresses(*np.array([[self.rows.ctypes.data], [len(self)], [meanings]], np.float64))

    def codes(self, index: Any, at: Addresses | None = None) -> Any:
        """`white` times the entries at whole float64s, and NaN where there is none."""
        rows = self.rows if self.meanings is None else self.rows.view(f"u{self.rows.itemsize}")
        if at and first_wire(at.rows):
            index = at.rows.wire(index, at.rows.dtype)
            inside = (index >= 0) & (index < at.count)
            address = at.rows + np.where(inside, index, 0.0) * (rows.shape[1] * rows.itemsize)
            found = address.record(f"read_{rows.dtype}", np.float64, address + self.channel * rows.itemsize)
            if self.meanings is not None:
                found = found.record("read_float64", np.float64, at.meanings + found * 8)
        else:
            inside = (index >= 0) & (index < len(self))
            found = rows[:, self.channel][np.where(inside, index, 0).astype(np.intp)]
            found = found.astype(np.float64) if self.meanings is None else self.meanings[found]
        return np.where(inside, found, math.nan)

    @cached_property
    def extremes(self) -> tuple[float, float]:
        """The least and the greatest of `codes`."""
        codes = self.codes(np.arange(len(self)))
        return codes.min(), codes.max()

    @cached_property
    def is_finite(self) -> bool:
        return self.rows.dtype.kind != "f" or bool(np.isfinite(self.rows[:, self.channel]).all())

    def entries(self, index: Any, at: Addresses | None = None) -> Any:
        """The nearest float64s."""
        return self.codes(index, at) / self.white if self.white > 1 else self.codes(index, at)


def fetch(table: Table, index: Any) -> Value:
    """The entry at a traced index that is whole and in range, or else NaN."""
    nodes = index.type.nodes("fetch", index.data)
    for node in nodes.flat:
        node.constant = table
    return Value(index.type, nodes)


def fetched(number: NumberType, table: Table, index: Data, at: Addresses | None = None) -> Data:
    """`fetch` in any number type."""
    table = table.read_by(number)
    if not isinstance(number, Enclosing):
        floats = number.exact(index) if first_wire(index) else Value(number, index).floats()
        return number.apply("round", table.entries(floats, at))
    if isinstance(number, ScalarType):
        return literal.elementwise(partial(_true_entry, number, table), index)
    code = number.of_whole_numbers(partial(table.codes, at=at), index)
    return number.apply("divide", code, number.of(table.white).data) if table.white > 1 else code


def _true_entry(intervals: Any, table: Table, index: Any) -> Any:
    if not isinstance(index, Fraction) and index is not NAN:
        return intervals.anything
    code = math.nan if index is NAN else float(table.codes(np.array(float(index))))
    return Fraction(code) / table.white if math.isfinite(code) else NAN
