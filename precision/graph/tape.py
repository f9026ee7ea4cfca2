"""The recording number type: it computes as another type does, and writes down every single operation."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from precision.graph.source import Stack, stack_within
from precision.graph.tracing import CONDITIONS
from precision.numbers import literal
from precision.numbers.value import Data, NumberType, Value


@dataclass(eq=False)
class Entry:
    """One operation on single numbers, by its name in `NumberType`. It was one element of an array's."""

    operation: str  # also "round", of a number from outside, and "convert", from another type
    operands: tuple[Entry, ...]
    result: Fraction | float
    number: str
    stack: Stack
    shape: tuple[int, ...]
    index: tuple[int, ...]
    given: Fraction | float = 0.0  # what "round" was given

    @property
    def finite(self) -> bool:
        return -math.inf < self.result < math.inf


class Tape:
    """Entries in the order they were made. Their stacks start in `module`."""

    def __init__(self, module: str) -> None:
        self.module = module
        self.entries: list[Entry] = []
        self._types: dict[NumberType, Recorder] = {}

    def recorder(self, number: NumberType) -> Recorder:
        return self._types.setdefault(number, Recorder(number, self))

    def behind(self, entry: Entry) -> list[Entry]:
        """`entry` and all that it was computed from, each after its operands."""
        needed = {entry}
        for earlier in reversed(self.entries):
            if earlier in needed:
                needed.update(earlier.operands)
        return [earlier for earlier in self.entries if earlier in needed]


class Recorder(NumberType):
    """Its data are arrays of entries. Conditions are plain, so branches go as they do in `number`."""

    def __init__(self, number: NumberType, tape: Tape) -> None:
        self.number, self.tape = number, tape
        self.name, self.fused = number.name, number.fused

    def of(self, x: Any) -> Value:
        if isinstance(x, Value) and isinstance(x.type, Recorder) and x.type is not self:
            return Value(self, self._record("convert", [x.data], self.number.of(x)))
        return super().of(x)

    def round(self, exact: np.ndarray) -> Data:
        entries = self._record("round", [], self.number.of(exact))
        for entry, given in zip(entries.flat, exact.flat, strict=True):
            entry.given = given
        return entries

    def exact(self, data: Data) -> np.ndarray:
        return literal.exact_array(literal.elementwise(lambda entry: entry.result, data))

    def spacing(self, x: Fraction) -> Fraction:
        return self.number.spacing(x)

    def apply(self, operation: str, *operands: Data) -> Data:
        if operation in ("round", "where"):
            return super().apply(operation, *operands)
        result = self.number.apply(operation, *(self.number.of(self.exact(x)).data for x in operands))
        if operation in CONDITIONS:
            return result
        return self._record(operation, operands, Value(self.number, result))

    def _record(self, operation: str, operands: Sequence[np.ndarray], value: Value) -> np.ndarray:
        """An entry for each element of `value`."""
        stack, results = stack_within(self.tape.module), value.exact()
        operands = np.broadcast_arrays(*operands)
        shape = operands[0].shape if operands else results.shape
        entries, results = np.empty(shape, object), results.reshape(shape)
        for index in np.ndindex(shape):
            sources = tuple(operand.item(index) for operand in operands)
            entries[index] = Entry(operation, sources, results.item(index), self.name, stack, shape, index)
        self.tape.entries.extend(entries.flat)
        return entries
