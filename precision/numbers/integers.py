"""Integers of 32 bits, which wrap around, and the bits of floats.

An integer is held in a float64. Each formula serves for Python's ints, for arrays and wires, and for traced
float64s. A NaN, which stands for an integer that has no value, stays one.
"""

import math
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from precision.numbers.formats import FLOAT16, FLOAT32, FloatFormat
from precision.numbers.primitives import common_bits, exponent, power_of_two
from precision.numbers.wire import Wire

BITS = 32


def _quotient(a: Any, b: Any) -> Any:
    """⌊a / b⌋. In float64, no quotient of such small numbers rounds up to a whole one."""
    return a // b if isinstance(a, int) and isinstance(b, int) else np.floor(a / b)


def wrapped(x: Any, width: int = BITS, signed: bool = False) -> Any:
    return x - _quotient(x + 2 ** (width - 1) if signed else x, 2**width) * 2**width


def _multiply(a: Any, b: Any) -> Any:
    """The low bits of the product, by halves whose products float64 holds."""
    high = _quotient(b, 2**16)
    return wrapped(a * high, 16) * 2**16 + a * (b - high * 2**16)


def _toward_zero(a: Any, b: Any) -> Any:
    sign = 1 + 2 * _quotient(a * b, 4**BITS)
    return _quotient(abs(a), abs(b)) * sign


def _is_machine(x: Any) -> bool:
    return isinstance(x, np.ndarray | np.generic | Wire)


def _and(a: Any, b: Any) -> Any:
    if isinstance(a, int) and isinstance(b, int):
        return a & b
    if _is_machine(a):
        return common_bits(a, b)
    a, b = (b, a) if isinstance(a, int) else (a, b)
    if isinstance(b, int):  # each run of ones in the mask keeps one field
        runs = (run.span() for run in re.finditer("1+", f"{wrapped(b):b}"[::-1]))
        fields = [wrapped(a, end) - wrapped(a, start) if start else wrapped(a, end) for start, end in runs]
        return reduce(operator.add, fields or [0])
    total: Any = 0
    for bit in range(BITS):
        a_rest, b_rest = _quotient(a, 2), _quotient(b, 2)
        total += (a - 2 * a_rest) * (b - 2 * b_rest) * 2**bit
        a, b = a_rest, b_rest
    return total


def _shift_factor(count: Any) -> Any:
    """Of a shift's count, devices take the low five bits."""
    count = wrapped(count, 5)
    if isinstance(count, int):
        return 2**count
    return power_of_two(np.fmax(count, 0.0)) + 0 * count if _is_machine(count) else np.exp2(count)


class IntegerFormula(NamedTuple):
    text: str
    unwrapped: Callable[..., Any]  # whose low bits are right


FORMULAS = {
    "wrap": IntegerFormula("wrap({})", lambda a: a),
    "add": IntegerFormula("{} + {}", operator.add),
    "subtract": IntegerFormula("{} - {}", operator.sub),
    "multiply": IntegerFormula("{} * {}", _multiply),
    "divide": IntegerFormula("{} / {}", _toward_zero),
    "modulo": IntegerFormula("{} % {}", lambda a, b: a - _quotient(a, b) * b),
    "and": IntegerFormula("{} & {}", _and),
    "or": IntegerFormula("{} | {}", lambda a, b: a + b - _and(a, b)),
    "xor": IntegerFormula("{} ^ {}", lambda a, b: a + b - 2 * _and(a, b)),
    "shift_left": IntegerFormula("{} << {}", lambda a, count: a * _shift_factor(count)),
    "shift_right": IntegerFormula("{} >> {}", lambda a, count: _quotient(a, _shift_factor(count))),
}
PACKED = {"float32": FLOAT32, "float16": FLOAT16}  # the formats whose bits can be taken


def in_32_bits(formula: str, signed: bool, *operands: Any) -> Any:
    return wrapped(FORMULAS[formula].unwrapped(*operands), BITS, signed)


def _fields(format: FloatFormat) -> tuple[int, int, int]:
    """The exponent's lowest bit, the bits of infinity, and the sign's bit."""
    unit = 2**format.fraction_bits
    return unit, (2**format.exponent_bits - 1) * unit, 2**format.exponent_bits * unit


def bits_of(format: FloatFormat, x: Any) -> Any:
    """Of float64s rounded to the nearest number of a format."""
    unit, infinity, sign = _fields(format)
    binade = np.fmin(np.fmax(exponent(x), format.emin), format.emax + 1)
    # The hidden bit adds one to the exponent's field, unless the number is subnormal.
    bits = (binade - format.emin) * unit + np.rint(abs(x) * power_of_two(format.fraction_bits - binade))
    signed = np.fmin(bits, infinity) + (1 - np.copysign(1.0, x)) * (sign / 2)
    return np.where(x == x, signed, infinity + unit / 2)


def exact_bits_of(format: FloatFormat, x: Fraction) -> Fraction:
    step = format.spacing(x)
    size = min(round(abs(x) / step) * step, 2 * format.largest)
    return Fraction(float(bits_of(format, np.float64(math.copysign(size, -1 if x < 0 else 1)))))


def float_of(format: FloatFormat, bits: Any) -> Any:
    """The float64s that have these bits in a format."""
    unit, infinity, sign = _fields(format)
    is_negative = np.floor(bits / sign)
    rest = bits - is_negative * sign
    binades = np.fmax(np.floor(rest / unit) - 1, 0.0)  # above the least
    size = (rest - binades * unit) * power_of_two(binades + (format.emin - format.fraction_bits))
    return np.where(rest < infinity, size, np.where(rest == infinity, math.inf, math.nan)) * (
        1 - 2 * is_negative
    )


def exact_float_of(format: FloatFormat, bits: Fraction) -> Fraction:
    if not math.isfinite(x := float(float_of(format, np.float64(bits)))):
        raise OverflowError
    return Fraction(x)
