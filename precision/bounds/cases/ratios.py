"""Exact ratios of polynomials in x and y: the true value of each step that interpolates a triangle."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from precision.bounds.intervals import UNKNOWN, Interval, around, between, choose
from precision.bounds.steps import Step
from precision.numbers.operations import OPERATIONS

Polynomial = dict[tuple[int, int], Fraction]  # by the powers of x and y; no coefficient is zero

ONE: Polynomial = {(0, 0): Fraction(1)}
PLANE = (1, 0), (0, 1), (0, 0)
MOST_TERMS = 30
_ARITHMETIC = ("add", "subtract", "multiply", "divide", "negate", "cast", "mul_add")


def _sum(*terms: tuple[tuple[int, int], Fraction]) -> Polynomial:
    total: Polynomial = defaultdict(Fraction)
    for powers, k in terms:
        total[powers] += k
    return {powers: k for powers, k in total.items() if k}


def _product(p: Polynomial, q: Polynomial) -> Polynomial:
    if ONE in (p, q):
        return q if p == ONE else p
    return _sum(*(((i + m, j + n), a * b) for (i, j), a in p.items() for (m, n), b in q.items()))


@dataclass(frozen=True)
class Ratio:
    top: Polynomial
    bottom: Polynomial

    @classmethod
    def of(cls, top: Polynomial, bottom: Polynomial) -> Ratio:
        """Scaled so that the largest coefficient below is 1."""
        if not bottom:
            raise ZeroDivisionError
        scale = max(bottom.values(), key=abs)
        return cls(
            *(p if scale == 1 else {powers: k / scale for powers, k in p.items()} for p in (top, bottom))
        )

    @classmethod
    def of_planes(cls, top: Sequence[Any], bottom: Sequence[Any] = (0, 0, 1)) -> Ratio:
        """Each is the A, B and C of A·x + B·y + C."""
        return cls.of(*(_sum(*zip(PLANE, map(Fraction, plane), strict=True)) for plane in (top, bottom)))

    @property
    def constant(self) -> Fraction | None:
        return self.top.get((0, 0), Fraction(0)) if self.bottom == ONE and set(self.top) <= {(0, 0)} else None

    def same(self, other: Ratio) -> bool:
        return _product(self.top, other.bottom) == _product(other.top, self.bottom)

    def __add__(self, other: Ratio) -> Ratio:
        if self.bottom == other.bottom:
            return Ratio(_sum(*self.top.items(), *other.top.items()), self.bottom)
        top = _sum(*_product(self.top, other.bottom).items(), *_product(other.top, self.bottom).items())
        return Ratio.of(top, _product(self.bottom, other.bottom))

    def __neg__(self) -> Ratio:
        return Ratio({powers: -k for powers, k in self.top.items()}, self.bottom)

    def __sub__(self, other: Ratio) -> Ratio:
        return self + -other

    def __mul__(self, other: Ratio) -> Ratio:
        return Ratio.of(_product(self.top, other.top), _product(self.bottom, other.bottom))

    def __truediv__(self, other: Ratio) -> Ratio:
        if self.bottom == other.bottom:
            return Ratio.of(self.top, other.top)
        return self * Ratio(other.bottom, other.top)

    @property
    def is_of_planes(self) -> bool:
        return {*self.top, *self.bottom} <= set(PLANE)

    @cached_property
    def _planes(self) -> list[list[Interval]]:
        return [[around(p.get(powers, 0)) for powers in PLANE] for p in (self.top, self.bottom)]

    def over(self, low: np.ndarray, high: np.ndarray) -> Interval:
        """The range on each box of a plane over a plane. Short of a pole, its ends are at corners."""
        if self.bottom == ONE:
            a, b, c = self._planes[0]
            return a * between(low[0], high[0]) + b * between(low[1], high[1]) + c
        x, y = np.stack([low[0], high[0]] * 2), np.stack([low[1], low[1], high[1], high[1]])
        top, bottom = (a * between(x, x) + b * between(y, y) + c for a, b, c in self._planes)
        corners, one_side = top / bottom, (bottom.low > 0).all(0) | (bottom.high < 0).all(0)
        return choose(one_side, between(corners.low.min(0), corners.high.max(0)), UNKNOWN)


def ratio_of(step: Step, operands: Sequence[Any]) -> Ratio | None:
    """A step's true value from its operands', where it is such a ratio and not a long one."""
    if step.operation in ("input", "constant"):
        return Ratio.of_planes(
            np.eye(3, dtype=int)[step.constant].tolist()
            if step.operation == "input"
            else (0, 0, step.constant)
        )
    if step.operation == "where" and operands[0] and operands[0].constant is not None:
        return operands[1 if operands[0].constant else 2]
    if not all(operands):
        return None
    try:
        if step.operation in _ARITHMETIC:
            ratio: Any = step.rule.value(*operands)
        elif step.operation == "square":
            ratio = operands[0] * operands[0]
        else:
            ratio = _of_constants(step.operation, [x.constant for x in operands])
    except ArithmeticError:
        return None
    return ratio if ratio and len(ratio.top) + len(ratio.bottom) <= MOST_TERMS else None


def _of_constants(operation: str, numbers: list[Any]) -> Ratio | None:
    meaning = (
        OPERATIONS[operation].exact
        if operation in OPERATIONS
        else {"minimum": min, "maximum": max}.get(operation)
    )
    if meaning is None or None in numbers:
        return None
    is_logic = operation in ("both", "either", "invert")
    result = meaning(*map(bool, numbers)) if is_logic else meaning(*numbers)
    return None if result is None else Ratio.of_planes((0, 0, result))
