"""One statement with its values at some samples, on which other formulas for it are tried."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from precision.analysis.rewriting.quick import DOUBLE, Quick
from precision.analysis.rewriting.terms import AXES, CONDITIONS, Term, Values, number
from precision.languages.spirv.values import each, scalars
from precision.numbers.value import Value

FATAL = 2.0**40  # how many times too large a NaN counts as
LARGE = 2.0**24  # and the most that a finite one counts as
AMPLE = 1 / 4  # of the error that shows: so little is as good as none, and leaves room for other statements
EQUAL = 1e-6  # relative, for a condition: a unit vector that is typed in has no more digits
STRICT: dict[str, Callable[..., Value]] = {
    "min": lambda x, y: Value(x.type, np.minimum(x.data, y.data)),
    "max": lambda x, y: Value(x.type, np.maximum(x.data, y.data)),
    "clamp": lambda x, low, high: Value(x.type, np.clip(x.data, low.data, high.data)),
    "divide": lambda x, y: x / Value(y.type, np.where(y.data == 0, np.nan, y.data)),
}


def badness(excess: np.ndarray) -> float:
    """In halvings, of errors that are so many times what shows: their mean, and half of the worst."""
    halvings = np.log2(np.maximum(excess / AMPLE, 1))
    return float(halvings.mean() + halvings.max() / 2)


def rows(value: Any, size: int) -> np.ndarray:
    """A row of so many samples for each component."""
    parts = [*scalars(value)]
    found = np.empty((len(parts), size))
    for row, x in zip(found, parts, strict=True):
        row[:] = float(x) if isinstance(x, Fraction) else x.data
    return found


class QuickValues(Values):
    """Here `min` and `max` keep a NaN, and 1/0 is one. No cure may rest on a device doing better."""

    def result(self, term: Term) -> Any:
        if term.op not in STRICT:
            return super().result(term)
        type = self.type_of(operands := tuple(self[x] for x in term.args))
        return each(STRICT[term.op], *each(type.of, operands))


class TrueValues(QuickValues):
    """In float64 throughout, which is near enough to the truth for a search."""

    def __init__(self, known: Mapping[Term, Any]) -> None:
        super().__init__(known, DOUBLE)

    def result(self, term: Term) -> Any:
        return self[term.args[0]] if term.op == "cast" else super().result(term)


class DrawnValues(QuickValues):
    """What the CPU computes is rounded just once, from the true uniforms."""

    def __init__(self, known: Mapping[Term, Any], plain: Quick, true: Values) -> None:
        super().__init__(known, plain)
        self.true = true

    def result(self, term: Term) -> Any:
        if term.op != "cpu":
            return super().result(term)
        leaves = tuple(self[x] for x in term.parts() if x.op == "leaf")
        return each(self.type_of(leaves).of, self.true[term])


@dataclass(eq=False)
class Bench:
    """Arrays have a column for each sample, and a row for each component of the statement's value."""

    term: Term
    type: Quick  # that the result is stored in
    drawn: DrawnValues
    truth: np.ndarray  # NaN where there is none, and any number will do
    weights: np.ndarray  # for each output: how many times what shows it moves, for a unit of error
    counts: np.ndarray  # whether anything reads the value
    wraps: bool  # whether it is a coordinate in a texture that repeats

    def __post_init__(self) -> None:
        self.true = self.drawn.true
        self._has_truth, self._used = np.isfinite(self.truth), self.counts.any(axis=0)
        self._holds: dict[Term, bool] = {}
        excess = self.excess(self.term)
        self.bad = excess >= min(1, excess.max() / 2)  # the samples that are to be mended

    def array(self, term: Term, values: Values | None = None) -> np.ndarray:
        """A term as it is drawn, or in other `values`."""
        return rows((self.drawn if values is None else values)[term], self.truth.shape[1])

    def where_bad(self, term: Term) -> np.ndarray:
        """Its true values at the samples that are to be mended."""
        return self.array(term, self.true)[:, self.bad]

    def excess(self, term: Term) -> np.ndarray:
        """At each sample, how many times too large the outputs' error would be."""
        value = self.type.round(self.array(term))
        is_finite = np.isfinite(value)
        error = np.where(is_finite & self._has_truth, value - self.truth, 0)
        return np.where((self.counts & ~is_finite).any(axis=0), FATAL, self.seen(error))

    def seen(self, error: np.ndarray) -> np.ndarray:
        error = error - np.rint(error) if self.wraps else error
        return np.fmin(abs((self.weights * error).sum(axis=1)).max(axis=0), LARGE)

    def is_broken(self, term: Term) -> bool:
        """Whether it is NaN or infinite on a sample that is to be mended."""
        return not np.isfinite(self.type.round(self.array(term))[:, self.bad]).all()

    def holds(self, condition: Term) -> bool:
        if condition not in self._holds:
            self._holds[condition] = self._tested(condition)
        return self._holds[condition]

    def _tested(self, condition: Term) -> bool:
        if condition.op == "both":
            return all(map(self.holds, condition.args))
        a, b = (self.array(x, self.true)[:, self._used] for x in condition.args)
        fails = {"less": a >= b, "less_equal": a > b, "equal": abs(a - b) > EQUAL * abs(b)}
        return not fails[condition.op].any()

    def special(self, name: str, *of: Term) -> Term | None:
        match name, of:
            case "TINY", _:
                return number(Fraction(f"1e{math.ceil(math.log10(self.type.least_normal))}"))
            case "TAU", _:
                return number(math.tau)
            case "HUGE", _:
                return number(min(self.type.largest, DOUBLE.largest))
            case "highest" | "largest", (v,):
                parts = [Term("swizzle", v, detail=axis) for axis in AXES[: v.shape[0]]]
                sizes = parts if name == "highest" else [Term("abs", x) for x in parts]
                return reduce(lambda a, b: Term("max", a, b), sizes)
            case "scale", (v,):
                return self.scale(v)
        return None

    def scale(self, vector: Term) -> Term:
        """A power of two near its size, where things go wrong."""
        sizes = abs(self.where_bad(vector)).max(axis=0)
        sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
        return number(2.0 ** min(np.round(np.log2(np.median(sizes))), 1000) if len(sizes) else 1)

    def leaves_its_range(self, term: Term) -> bool:
        """Whether something within it may overflow or underflow, as a square of its parts would."""
        parts = (x for x in term.parts() if x.op not in CONDITIONS and not x.is_constant)
        sizes = np.array([abs(self.where_bad(x)).max(axis=0) for x in parts]) ** 2
        return bool(((sizes > self.type.largest) | ((sizes > 0) & (sizes < self.type.least_normal))).any())

    def trouble(self, term: Term) -> float:
        """The bits that an operation loses, by cancelling or by leaving its type's range."""
        value, operands = abs(self.array(term)[:, self.bad]), [self.array(x)[:, self.bad] for x in term.args]
        was_finite = np.all([np.isfinite(x).all(axis=0) for x in operands], axis=0)
        lost = np.where(was_finite & ~np.isfinite(value), 24.0, 0.0)
        if term.op in ("add", "subtract"):
            lost += np.clip(np.nan_to_num(np.log2(abs(operands[0]) / value)), 0, 24)
        return float(lost.max(axis=0).mean())
