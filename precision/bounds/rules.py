"""One rule for each operation: its range, and how it passes on the errors of its operands.

With x true and x̃ computed, f(ã, b̃) − f(a, b) = slope_a·(ã − a) + slope_b·(b̃ − b) + jump, exactly. The slopes
are secants, not tangents, so no higher-order term is left over. A condition is the number 1 or 0.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from precision.bounds import functions
from precision.bounds.functions import LN2, UNIT
from precision.bounds.intervals import (
    UNKNOWN,
    Interval,
    between,
    choose,
    either_way,
    floor,
    hull,
    maximum,
    minimum,
    sqrt,
    square,
)
from precision.graph.tables import Table

Slope = Interval | int
FRACTION = between(0.0, 1.0)


class Bounded(NamedTuple):
    """What is known of one step, for every input in each of many boxes."""

    true: Interval
    computed: Interval
    error: Interval  # computed − true, which is far narrower than the difference of the two intervals
    grid: Any  # a power of two that divides the computed value; 0 if none is known

    @property
    def span(self) -> Interval:
        """Every number between the true value and the computed one."""
        return hull(self.true, self.computed)

    def within(self, error: Interval) -> "Bounded":
        """Narrowed by a second enclosure of the error."""
        return self._replace(error=self.error.within(error), computed=self.computed.within(self.true + error))


class Rule(NamedTuple):
    value: Callable[..., Interval]  # of intervals
    slopes: Callable[..., Sequence[Slope]]  # of the true result, then the operands' enclosures; the rest too
    jump: Callable[..., Interval] | None = None
    cap: Callable[..., Interval] | None = None  # on the error passed on, where a slope has no limit
    grid: Callable[..., Any] = lambda *operands: 0.0
    digits: Callable[..., float] = lambda *digits: math.inf  # significant bits, from the operands'
    chooses: bool = False  # the result is one of the operands


def _finest(*operands: Bounded) -> Any:
    return np.minimum(operands[0].grid, operands[-1].grid)


def _product_digits(a: float, b: float) -> float:
    return max(a, b) if 1 in (a, b) else a + b


def _smooth(value: Callable[..., Interval], derivative: Callable[..., Interval], **more: Any) -> Rule:
    """By the mean value theorem, the secant is the derivative at some point on the way."""
    return Rule(value, lambda z, a: [derivative(a.span)], **more)


def _sign(x: Interval) -> Interval:
    return choose(x.low >= 0, 1.0, choose(x.high <= 0, -1.0, UNIT))


def _root_cap(a: Bounded) -> Interval:
    """|√ã − √a| ≤ √|ã − a|."""
    return either_way(sqrt(abs(a.error)).high)


def _arc_cap(a: Bounded) -> Interval:
    """asin and acos are steepest at ±1, where a step of e moves them by at most π·√(e/2)."""
    return _root_cap(a) * 2.2215


def _exponent_slope(a: Interval, b: Interval) -> Interval:
    """a^b·log a. For a in 0…1 that is at least −1/(e·b), though the logarithm has no limit."""
    past_one = between(1.0, np.maximum(a.high, 1))
    from_zero = hull(-0.368 / b, functions.power(past_one, b) * functions.log(past_one))
    return choose((a.low == 0) & (b.low > 0), from_zero, functions.power(a, b) * functions.log(a))


def _power_slopes(z: Interval, a: Bounded, b: Bounded) -> list[Slope]:
    base, exponent = a.span, b.span
    # Under an exponent of 1 or more, the slope at zero is finite too.
    flat = hull(FRACTION, functions.power(between(1.0, np.maximum(base.high, 1)), exponent - 1))
    falling = functions.power(base, exponent - 1).otherwise(choose(exponent.low >= 1, flat, UNKNOWN))
    return [exponent * falling, _exponent_slope(base, exponent)]


def _power_cap(a: Bounded, b: Bounded) -> Interval:
    """|ã^b − a^b| ≤ |ã − a|^b for 0 < b ≤ 1, and b·|ã − a| for b above 1 and a within 0…1."""
    base, exponent, moved = a.span, b.span, abs(a.error)
    concave = functions.power(moved, exponent.within(FRACTION))
    convex = choose(exponent.high <= 1, 0.0, choose(base.high <= 1, moved * exponent, UNKNOWN))
    cap = either_way(maximum(concave, convex).high) + _exponent_slope(base, exponent) * b.error
    return choose(exponent.low > 0, cap, UNKNOWN)


def _angle_slopes(z: Interval, y: Bounded, x: Bounded) -> list[Slope]:
    radius2 = square(x.span) + square(y.span)
    return [x.span / radius2, -y.span / radius2]


def _angle_jump(y: Bounded, x: Bounded) -> Interval:
    """Even with no error in y: its zero may be computed as −0, whose angle is −π where the truth is π."""
    return choose(functions.crosses_cut(y.span, x.span), UNKNOWN, 0.0)


def _floor_jump(a: Bounded) -> Interval:
    return between(np.floor(a.error.low), np.ceil(a.error.high))


def _decided(holds: Any, fails: Any, a: Interval, b: Interval) -> Interval:
    return choose(a.unknown | b.unknown, UNKNOWN, between(holds * 1.0, ~fails * 1.0))


def _less(a: Interval, b: Interval) -> Interval:
    return _decided(a.high < b.low, a.low >= b.high, a, b)


def _equal(a: Interval, b: Interval) -> Interval:
    return _decided((a.high <= b.low) & (a.low >= b.high), (a.high < b.low) | (a.low > b.high), a, b)


def _both(p: Interval, q: Interval) -> Interval:
    return choose(p.zero | q.zero, 0.0, minimum(p, q))


def _comparison(value: Callable[..., Interval]) -> Rule:
    def flip(a: Bounded, b: Bounded) -> Interval:
        moved = a.error - b.error
        return choose(moved.zero | ((a.true - b.true).least > moved.most), 0.0, UNIT)

    return Rule(value, lambda *_: [], flip)


def _logic(value: Callable[..., Interval]) -> Rule:
    def flip(*conditions: Bounded) -> Interval:
        return choose(conditions[0].error.zero & conditions[-1].error.zero, 0.0, UNIT)

    return Rule(value, lambda *_: [], flip)


def _where(condition: Interval, a: Interval, b: Interval) -> Interval:
    either = choose(condition.unknown, UNKNOWN, hull(a, b))
    return choose(condition.low == 1, a, choose(condition.zero, b, either))


def _shares(first: Interval) -> list[Slope]:
    return [first, 1 - first]


def _lower(a: Bounded, b: Bounded) -> Interval:
    """1 if a is the lower, both truly and as computed; 0 if b is; else anything between."""
    surely, never = (
        (p.true.high <= q.true.low) & (p.computed.high <= q.computed.low) for p, q in ((a, b), (b, a))
    )
    return choose(surely, 1.0, choose(never, 0.0, FRACTION))


def fetch_rule(table: Table) -> Rule:
    """Of an entry in a table, such as a texel. Where the index is not known, it may be any entry."""
    codes = between(*table.extremes)

    def entry(index: Interval) -> Interval:
        inside = (index.low >= 0) & (index.high < len(table))
        known = table.codes(np.where(inside, index.low, 0))
        code = choose(inside, choose(index.low == index.high, between(known, known), codes), UNKNOWN)
        return code / table.white if table.white > 1 else code

    return Rule(entry, lambda *_: [], lambda index: choose(index.error.zero, 0.0, UNKNOWN))


def _product_slopes(z: Interval, *factors: Bounded) -> list[Slope]:
    """The factors change from true to computed one at a time."""
    return [
        math.prod([*(x.computed for x in factors[:i]), *(x.true for x in factors[i + 1 :])])
        for i in range(len(factors))
    ]


def _same(a: Bounded, *_: Bounded) -> Any:
    return a.grid


RULES = {
    "add": Rule(lambda a, b: a + b, lambda z, a, b: [1, 1], grid=_finest),
    "subtract": Rule(lambda a, b: a - b, lambda z, a, b: [1, -1], grid=_finest),
    "multiply": Rule(
        lambda a, b: a * b,
        lambda z, a, b: [b.computed, a.true],
        grid=lambda a, b: a.grid * b.grid,
        digits=_product_digits,
    ),
    "square": Rule(
        square,
        lambda z, a: [a.true + a.computed],
        grid=lambda a: a.grid * a.grid,
        digits=lambda a: _product_digits(a, a),
    ),
    "mul_add": Rule(
        lambda a, b, c: a * b + c,
        lambda z, a, b, c: [b.true, a.computed, 1],
        grid=lambda a, b, c: np.minimum(a.grid * b.grid, c.grid),
    ),
    "divide": Rule(
        lambda a, b: a / b,
        lambda z, a, b: [1 / b.computed, -z / b.computed],
        grid=lambda a, b: np.where(b.computed.most == b.grid, np.divide(a.grid, b.grid), 0.0),
        digits=lambda a, b: a if b == 1 else math.inf,  # both say something only of a power of two
    ),
    "cast": Rule(lambda a: a, lambda z, a: [1], grid=_same, digits=lambda a: a),
    "negate": Rule(lambda a: -a, lambda z, a: [-1], grid=_same, digits=lambda a: a),
    "absolute": _smooth(abs, _sign, grid=_same, digits=lambda a: a),
    "floor": Rule(floor, lambda z, a: [], _floor_jump, grid=lambda a: np.fmax(a.grid, 1), digits=lambda a: a),
    "sqrt": Rule(sqrt, lambda z, a: [1 / (z + sqrt(a.computed))], cap=_root_cap),
    "exp": _smooth(functions.exp, functions.exp),
    "exp2": _smooth(functions.exp2, lambda x: functions.exp2(x) * LN2),
    "log": _smooth(functions.log, lambda x: 1 / x),
    "log2": _smooth(functions.log2, lambda x: 1 / (x * LN2)),
    "sin": _smooth(functions.sin, functions.cos),
    "cos": _smooth(functions.cos, lambda x: -functions.sin(x)),
    "tan": _smooth(functions.tan, lambda x: 1 / square(functions.cos(x))),
    "asin": _smooth(functions.asin, lambda x: 1 / sqrt(1 - square(x)), cap=_arc_cap),
    "acos": _smooth(functions.acos, lambda x: -1 / sqrt(1 - square(x)), cap=_arc_cap),
    "atan": _smooth(functions.atan, lambda x: 1 / (1 + square(x))),
    "atan2": Rule(functions.atan2, _angle_slopes, _angle_jump),
    "pow": Rule(functions.power, _power_slopes, cap=_power_cap),
    "less": _comparison(_less),
    "less_equal": _comparison(lambda a, b: 1 - _less(b, a)),
    "equal": _comparison(_equal),
    "both": _logic(_both),
    "either": _logic(lambda p, q: 1 - _both(1 - p, 1 - q)),
    "invert": _logic(lambda p: 1 - p),
    # The jump of a flipped branch needs more than the operands: see `errors.py`.
    "where": Rule(
        _where,
        lambda z, condition, a, b: [0, *_shares(condition.computed)],
        grid=lambda condition, a, b: _finest(a, b),
        digits=lambda condition, a, b: max(a, b),
        chooses=True,
    ),
    # The rest are patterns that `steps.py` finds in a graph.
    "minimum": Rule(minimum, lambda z, a, b: _shares(_lower(a, b)), grid=_finest, digits=max, chooses=True),
    "maximum": Rule(maximum, lambda z, a, b: _shares(_lower(b, a)), grid=_finest, digits=max, chooses=True),
    "fract": Rule(
        lambda a, whole: choose(whole.finite, (a - whole).within(FRACTION), a - whole),
        lambda z, a, whole: [1, -1],
        grid=_finest,
    ),
}
RULES["loose_fract"] = RULES["subtract"]  # on a device, whose two reads of the operand may differ
# And these are the parts of a built-in on a device: see `on_device.py`.
RULES["sum"] = Rule(lambda first, *rest: sum(rest, first), lambda z, *terms: [1] * len(terms))
RULES["product"] = Rule(lambda first, *rest: math.prod(rest, start=first), _product_slopes)
RULES["afresh"] = RULES["cast"]
RULES["inherited"] = Rule(lambda exact, *formulas: exact, lambda *_: [1], grid=_same)
