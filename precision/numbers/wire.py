"""A stand-in for a NumPy array that records what is done to it, for the compiler.

Number types are written with NumPy's operators and a few of its functions. Run on wires, those same
lines leave a list of machine operations in place of a result.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

COMPARISONS = {"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">=", "equal": "=="}
DTYPES = {name: np.dtype(name) for name in ("float64", "float32", "bool")}
NAMES = {dtype: name for name, dtype in DTYPES.items()}  # `dtype.name` is slow


class MachineStep(NamedTuple):
    """One machine operation. Operands are earlier steps by position; a load names its array instead."""

    operation: str
    dtype: str
    operands: tuple[Any, ...]

    @property
    def uses(self) -> tuple[int, ...]:
        """The positions of the steps whose results it takes."""
        if self.operation in ("constant", "load", "gather", "broadcast"):
            return ()
        return self.operands[1:] if self.operation == "store" else self.operands


def needed(steps: list[MachineStep]) -> list[MachineStep]:
    """Only the steps that lead to a store, none twice, and each load put off until it is first used."""
    wanted = [step.operation == "store" for step in steps]
    for position in reversed(range(len(steps))):
        for x in steps[position].uses if wanted[position] else ():
            wanted[x] = True
    kept: dict[MachineStep, int] = {}
    places: dict[int, int] = {}

    def place(position: int) -> int:
        if position not in places:
            step = steps[position]
            operands = (*step.operands[: len(step.operands) - len(step.uses)], *map(place, step.uses))
            places[position] = kept.setdefault(MachineStep(step.operation, step.dtype, operands), len(kept))
        return places[position]

    for position, step in enumerate(steps):
        if wanted[position] and step.uses:
            place(position)
    return list(kept)


class Wire(NDArrayOperatorsMixin):
    """The result of the step just appended to `steps`."""

    def __init__(self, steps: list[MachineStep], step: MachineStep) -> None:
        self.steps, self.position, self.dtype = steps, len(steps), DTYPES[step.dtype]
        steps.append(step)

    def wire(self, x: Any, dtype: np.dtype) -> Wire:
        """`x` itself if it is a wire, or else a constant."""
        return x if isinstance(x, Wire) else constant(self.steps, x, dtype)

    def record(self, operation: str, dtype: Any, *operands: Any) -> Wire:
        """Append an operation on operands of this wire's dtype."""
        positions = tuple([self.wire(x, self.dtype).position for x in operands])
        return Wire(self.steps, MachineStep(operation, NAMES[np.dtype(dtype)], positions))

    def astype(self, dtype: Any, copy: bool = True) -> Wire:
        return self if self.dtype == dtype else self.record("cast", dtype, self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Wire:  # type: ignore[override]
        name = ufunc.__name__
        if name == "not_equal":
            return ~self.record("equal", bool, *operands)
        return self.record(name, bool if name in COMPARISONS else self.dtype, *operands)

    def __array_function__(self, function: Any, types: Any, operands: Any, options: Any) -> Wire:
        if function is not np.where:
            return NotImplemented
        condition, a, b = operands
        like = first_wire(a, b) or self.wire(a, np.dtype(np.float64))
        return like.record("where", like.dtype, self.wire(condition, np.dtype(bool)), a, b)


def constant(steps: list[MachineStep], x: Any, dtype: np.dtype) -> Wire:
    return Wire(steps, MachineStep("constant", NAMES[dtype], (float(x).hex(),)))


def first_wire(*operands: Any) -> Wire | None:
    return next((x for x in operands if isinstance(x, Wire)), None)
