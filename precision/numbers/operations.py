"""The table of operations: what each one means, said once.

A number type may have a rule of its own for an operation, a method of the same name. For all the others it
has one rule, `by_meaning`, which works from this table.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any, Literal, TypeVar

import numpy as np
from mpmath.libmp import libmpi

from precision.numbers import integers, irrational as real
from precision.numbers.formats import FloatFormat
from precision.numbers.literal import exponent_of

T = TypeVar("T")
BITS = (128, 512, 2048, 2**13, 2**15, 2**17)  # tried in turn, until an irrational result's rounding is sure


@dataclass(frozen=True)
class Operation:
    """One step of a formula. Its result is rounded once."""

    kind: Literal["arithmetic", "formula", "function", "elementary", "comparison", "logic", "integer", "bits"]
    text: str  # how it is written, with {} for each operand
    exact: Callable[..., Any]  # on rationals; None for an irrational result, ArithmeticError for none
    machine: Any = None  # on floats. Of an elementary function, only its zeros, infinities and NaN are used
    outward: Any = None  # on intervals, to so many bits
    slopes: Any = None  # from the result and the operands, the derivative with respect to each operand

    @property
    def arity(self) -> int:
        return self.text.count("{}")

    @property
    def decides(self) -> bool:
        """Whether it gives a condition."""
        return self.kind in ("comparison", "logic")

    @property
    def is_on_bits(self) -> bool:
        """Whether it takes integers, or else gives a float's "bits". Only a shader has such operations."""
        return self.kind in ("integer", "bits")

    def between(self, *operands: Fraction, bits: int) -> tuple[Fraction, Fraction]:
        """Rationals on either side of the result, or the result itself twice."""
        if (x := self.exact(*operands)) is not None:
            return x, x
        for more in (0, *BITS):  # next to a pole or the end of a domain, the operands need more
            ends = self.outward(*(real.interval(x, bits + more) for x in operands), bits + more)
            if real.bounded(ends):
                return real.rationals(ends, bits + more)
        raise OverflowError

    def rounded(self, nearest: Callable[[Fraction], T], *operands: Fraction) -> T:
        """The result rounded by `nearest`. An irrational number is never a tie, so enough bits settle it."""
        for bits in BITS:
            low, high = self.between(*operands, bits=bits)
            if (result := nearest(low)) == nearest(high):
                break
        return result


def _of(operation: str, a: Any) -> Any:
    """A function that a slope calls: of a value in its own type, and of a rational to 128 bits."""
    return OPERATIONS[operation].between(a, bits=128)[0] if isinstance(a, Fraction) else a.apply(operation, a)


def _arithmetic(text: str, exact: Any, machine: Any, outward: Any, slopes: Any) -> Operation:
    return Operation("arithmetic", text, exact, machine, outward, slopes)


def _elementary(text: str, machine: Any, rational: Any, outward: Any, slopes: Any) -> Operation:
    return Operation("elementary", text, rational, machine, real.widened(outward), slopes)


def _only(argument: int, result: int) -> Callable[[Fraction], Fraction | None]:
    """The meaning of a function whose result is rational at just one rational (Lindemann)."""
    return lambda a: Fraction(result) if a == argument else None


def _whole_log2(a: Fraction) -> Fraction | None:
    return Fraction(e) if a > 0 and a == Fraction(2) ** (e := exponent_of(a)) else None


def _ln2(like: Any) -> Any:
    return _of("log", 0 * like + 2)


def _gpu_pow(a: Any, b: Any) -> Any:
    return np.exp2(b * np.log2(a))


def _on_integers(text: str, exact: Any, machine: Any) -> Operation:
    return Operation("integer", text, exact, machine, lambda *_: real.WHOLE_LINE, lambda r, *x: (0,) * len(x))


def _in_32_bits(formula: str, signed: bool) -> Operation:
    wrapping = partial(integers.in_32_bits, formula, signed)
    text = integers.FORMULAS[formula].text
    return _on_integers(text, lambda *x: Fraction(wrapping(*map(int, x))), lambda *x: wrapping(*x) + 0.0)


def _of_bits(format: FloatFormat) -> Operation:
    exact, machine = partial(integers.exact_float_of, format), partial(integers.float_of, format)
    return _on_integers("of_bits({})", exact, machine)


def _bits_of(format: FloatFormat) -> Operation:
    exact, machine = partial(integers.exact_bits_of, format), partial(integers.bits_of, format)

    def outward(ends: real.Ends, bits: int) -> real.Ends:
        low, high = map(exact, real.rationals(ends, bits))
        return real.interval(low, bits) if low == high else real.WHOLE_LINE

    return Operation("bits", "bits_of({})", exact, machine, outward, lambda r, a: (0,))


# fmt: off
OPERATIONS: dict[str, Operation] = {
    "add": _arithmetic("{} + {}", operator.add, np.add, libmpi.mpi_add, lambda r, a, b: (1, 1)),
    "subtract": _arithmetic("{} - {}", operator.sub, np.subtract, libmpi.mpi_sub, lambda r, a, b: (1, -1)),
    "multiply": _arithmetic("{} * {}", operator.mul, np.multiply, libmpi.mpi_mul, lambda r, a, b: (b, a)),
    "divide": _arithmetic("{} / {}", operator.truediv, np.divide, real.divide,
                          lambda r, a, b: (1 / b, -r / b)),
    "negate": _arithmetic("-{}", operator.neg, np.negative, libmpi.mpi_neg, lambda r, a: (-1,)),
    "absolute": _arithmetic("abs({})", abs, np.absolute, libmpi.mpi_abs, lambda r, a: (1 - 2 * (a < 0),)),

    "cast": Operation("formula", "cast({})", lambda a: a, slopes=lambda r, a: (1,)),
    "mul_add": Operation("formula", "mul_add({}, {}, {})", lambda a, b, c: a * b + c,
                         slopes=lambda r, a, b, c: (b, a, 1)),
    # The one exception: a type that rounds does so at each of the `count` additions.
    "repeat_add": Operation("formula", "repeat_add({}, {}, {})",
                            lambda start, step, count: count * step + start,
                            slopes=lambda r, start, step, count: (1, count, step)),

    "floor": Operation("function", "floor({})", lambda a: Fraction(math.floor(a)), np.floor, real.floor,
                       lambda r, a: (0,)),
    "sqrt": Operation("function", "sqrt({})", lambda a: real.rational_power(a, Fraction(1, 2)), np.sqrt,
                      real.sqrt, lambda r, a: (1 / (2 * r),)),

    "sin": _elementary("sin({})", np.sin, _only(0, 0), libmpi.mpi_sin, lambda r, a: (_of("cos", a),)),
    "cos": _elementary("cos({})", np.cos, _only(0, 1), libmpi.mpi_cos, lambda r, a: (-_of("sin", a),)),
    "tan": _elementary("tan({})", np.tan, _only(0, 0), libmpi.mpi_tan, lambda r, a: (1 + r * r,)),
    "asin": _elementary("asin({})", np.arcsin, _only(0, 0), real.asin,
                        lambda r, a: (1 / _of("sqrt", 1 - a * a),)),
    "acos": _elementary("acos({})", np.arccos, _only(1, 0), real.acos,
                        lambda r, a: (-1 / _of("sqrt", 1 - a * a),)),
    "atan": _elementary("atan({})", np.arctan, _only(0, 0), libmpi.mpi_atan, lambda r, a: (1 / (1 + a * a),)),
    "atan2": _elementary("atan2({}, {})", np.arctan2, lambda y, x: Fraction(0) if y == 0 < x else None,
                         real.atan2, lambda r, y, x: (x / (x * x + y * y), -y / (x * x + y * y))),
    "exp": _elementary("exp({})", np.exp, _only(0, 1), real.exp, lambda r, a: (r,)),
    "exp2": _elementary("exp2({})", np.exp2, lambda a: real.rational_power(Fraction(2), a), real.exp2,
                        lambda r, a: (r * _ln2(a),)),
    "log": _elementary("log({})", np.log, _only(1, 0), real.log, lambda r, a: (1 / a,)),
    "log2": _elementary("log2({})", np.log2, _whole_log2, real.log2, lambda r, a: (1 / (a * _ln2(a)),)),
    "pow": _elementary("pow({}, {})", _gpu_pow, real.rational_power, real.power,
                       lambda r, a, b: (r * b / a, r * _of("log", a))),

    "less": Operation("comparison", "{} < {}", operator.lt, np.less),
    "less_equal": Operation("comparison", "{} <= {}", operator.le, np.less_equal),
    "equal": Operation("comparison", "{} == {}", operator.eq, np.equal),
    "both": Operation("logic", "{} & {}", operator.and_, operator.and_),
    "either": Operation("logic", "{} | {}", operator.or_, operator.or_),
    "invert": Operation("logic", "~{}", operator.not_, operator.invert),
    "where": Operation("function", "where({}, {}, {})", lambda p, a, b: a if p else b, np.where),

    **{f"{name}_int32": _in_32_bits(name, signed=True) for name in integers.FORMULAS},
    **{f"{name}_uint32": _in_32_bits(name, signed=False) for name in integers.FORMULAS},
    **{f"bits_of_{name}": _bits_of(format) for name, format in integers.PACKED.items()},
    **{f"{name}_of_bits": _of_bits(format) for name, format in integers.PACKED.items()},
}
# fmt: on
