"""What a `Reference` answers with."""

import math
from typing import Any, NamedTuple

import numpy as np

from precision.graph.compiling.schedule import fused
from precision.graph.reference.rationals import Answers, spacing_of
from precision.numbers import literal
from precision.numbers.binary import Binary
from precision.numbers.enclosures.ball import U
from precision.numbers.scalar import NAN
from precision.numbers.value import NumberType, Value


class Enclosure(NamedTuple):
    """True values, each within `radius` of hi + lo.

    One that is `settled` is as narrow as was asked, or else has no value, and then `hi` is NaN. One that is
    not has the best enclosure that was found; if there is none, its radius is infinite.
    """

    hi: np.ndarray
    lo: np.ndarray
    radius: np.ndarray
    settled: np.ndarray

    @classmethod
    def unknown(cls, size: int) -> "Enclosure":
        return cls(np.full(size, math.nan), np.zeros(size), np.full(size, math.inf), np.zeros(size, bool))

    @classmethod
    def of(cls, answers: Answers) -> "Enclosure":
        hi, lo = literal.pairs(np.where(np.equal(answers.point, np.array(None)), NAN, answers.point))
        left_out = np.where(lo == 0, 0, 2 * U * abs(lo) + math.ulp(0))
        return cls(hi, lo, answers.radius + left_out, ~answers.waiting)

    def improve(self, rows: np.ndarray, other: "Enclosure") -> None:
        """At these rows, take what is better in another. What is settled stays as it is."""
        better = ~self.settled[rows] & (other.settled | (other.radius < self.radius[rows]))
        taken = slice(None) if better.all() else better
        for ours, theirs in zip(self, other, strict=True):
            ours[rows[taken]] = theirs[taken]


class Digits(NamedTuple):
    """True values as hi + lo. Where there is none `hi` is NaN, and where none was settled both are."""

    hi: np.ndarray
    lo: np.ndarray


class Comparison(NamedTuple):
    """Values beside their truths, as float64. Truth, error and ulps are NaN where there is no true value.

    They are NaN too where none was `settled`, which is no finding. The `enclosure` then says what is known.
    """

    value: np.ndarray
    truth: np.ndarray
    error: np.ndarray
    ulps: np.ndarray
    enclosure: Enclosure

    @property
    def settled(self) -> np.ndarray:
        return self.enclosure.settled

    @property
    def undefined(self) -> np.ndarray:
        """Where there surely is no true value."""
        return self.settled & np.isnan(self.truth)

    def error_range(self) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most that each |error| can be, settled or not: 0 and ∞ if nothing is known."""
        hi, lo, radius, settled = self.enclosure
        with np.errstate(all="ignore"):
            size = np.where(settled, abs(self.error), abs(self.value - hi - lo))
            doubt = 2 * radius + 4 * U * size  # an error within the radius is reported as 0
            return np.fmax(size - doubt, 0), np.fmin(size + doubt, math.inf)


def compared(
    value: Value, number: NumberType, true: Enclosure, rows: np.ndarray, exact: Answers
) -> Comparison:
    """With ulps of `number`. At some `rows` the truth was worked out in rationals, and so is the error."""
    computed, size = value.floats(), len(value)
    if isinstance(number, Binary) and isinstance(value.type, Binary):
        streams = [computed, *true[:3]]
        error, ulps = fused(
            lambda _, x: _difference(number, *x), [], streams, None, size, name=(_difference, number)
        )
    else:
        error, ulps = np.empty(size), np.empty(size)
    if len(found := np.flatnonzero(np.not_equal(exact.point, np.array(None)) & ~exact.waiting)):
        pairs = zip(value[rows[found]].exact(), exact.point[found], strict=True)
        error[rows[found]], ulps[rows[found]] = np.array([_exact_difference(number, *x) for x in pairs]).T
    if true.settled.all():
        return Comparison(computed, true.hi, error, ulps, true)
    truth, error, ulps = (np.where(true.settled, x, math.nan) for x in (true.hi, error, ulps))
    return Comparison(computed, truth, error, ulps, true)


def _difference(number: Binary, value: Any, hi: Any, lo: Any, radius: Any) -> tuple[Any, Any]:
    error = (value - hi) - lo
    error = np.where(abs(error) <= radius, 0.0, error)  # as near to exact as can be told
    return error, abs(error) / number.format.spacings(abs(hi), lo * np.copysign(1.0, hi) + radius)


def _exact_difference(number: NumberType, value: Any, truth: Any) -> tuple[float, float]:
    if truth is NAN:
        return math.nan, math.nan
    value = literal.exact_scalar(value)
    if isinstance(value, float):
        return value, abs(value)
    error, spacing = value - truth, spacing_of(number, truth)
    ulps = abs(error) / spacing if spacing else math.inf if error else 0.0
    return literal.nearest_float(error), literal.nearest_float(ulps)
