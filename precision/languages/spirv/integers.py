"""The instructions on integers and bools. Integers are exact, have 32 bits at most, and wrap around.

Each is a Python int or a traced whole number, and the same formula serves for both.
"""

import operator
import re
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from precision.languages.spirv.module import Type
from precision.languages.spirv.values import WHOLE, both, choose, either, element, invert
from precision.numbers.functions import cast, trunc
from precision.numbers.value import Value, floor

BITS = 32


def _quotient(a: Any, b: Any) -> Any:
    """⌊a / b⌋. In float64, no quotient of such small numbers rounds up to a whole one."""
    return floor(a / b) if isinstance(a, Value) or isinstance(b, Value) else a // b


def _modulo(a: Any, b: Any) -> Any:
    return a + _quotient(a, b) * -b


def wrapped(x: Any, width: int = BITS, signed: bool = False) -> Any:
    half = 2 ** (width - 1) if signed else 0
    return x - _quotient(x + half, 2**width) * 2**width


def _multiply(a: Any, b: Any) -> Any:
    """The low bits of the product, by halves whose products float64 holds."""
    high = _quotient(b, 2**16)
    return wrapped(a * high, 16) * 2**16 + a * (b - high * 2**16)


def _toward_zero(a: Any, b: Any) -> Any:
    size = _quotient(abs(a), abs(b))
    return choose(_differ(a < 0, b < 0), -size, size)


def _and(a: Any, b: Any) -> Any:
    if isinstance(a, int) and isinstance(b, int):
        return a & b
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


def _power_of_two(n: Any) -> Any:
    """Of a shift's count, devices take the low five bits."""
    return element(tuple(2**i for i in range(BITS)), wrapped(n, 5))


def _differ(p: Any, q: Any) -> Any:
    return choose(p, invert(q), q)


def _least(a: Any, b: Any) -> Any:
    return choose(b < a, b, a)


def _most(a: Any, b: Any) -> Any:
    return choose(a < b, b, a)


_EITHER_SIGN: dict[str, Callable[..., Any]] = {
    **{"LessThan": operator.lt, "LessThanEqual": operator.le, "GreaterThan": operator.gt},
    **{"GreaterThanEqual": operator.ge, "Min": _least, "Max": _most, "Mod": _modulo, "Convert": operator.pos},
    "Clamp": lambda x, low, high: _least(_most(x, low), high),
}
INTEGERS: dict[str, Callable[..., Any]] = {
    **{sign + name: function for sign in "SU" for name, function in _EITHER_SIGN.items()},
    **{"IAdd": operator.add, "ISub": operator.sub, "IMul": _multiply},
    "SNegate": operator.neg,
    "SAbs": abs,
    **{"IEqual": operator.eq, "INotEqual": operator.ne, "UDiv": _quotient, "SDiv": _toward_zero},
    "SRem": lambda a, b: a - _toward_zero(a, b) * b,
    "SSign": lambda x: _least(_most(x, -1), 1),
    "Not": lambda x: -1 - x,
    "BitwiseAnd": _and,
    "BitwiseOr": lambda a, b: a + b - _and(a, b),
    "BitwiseXor": lambda a, b: a + b - 2 * _and(a, b),
    "ShiftLeftLogical": lambda x, n: _multiply(x, _power_of_two(n)),
    "ShiftRightLogical": lambda x, n: _quotient(x, _power_of_two(n)),
    "ShiftRightArithmetic": lambda x, n: _quotient(x, _power_of_two(n)),
    **dict.fromkeys(
        ("ConvertFToS", "ConvertFToU"), lambda x: int(x) if isinstance(x, float) else cast(trunc(x), WHOLE)
    ),
    "Bitcast": lambda x: x,
}
LOGIC: dict[str, Callable[..., Any]] = {
    "LogicalAnd": both,
    "LogicalOr": either,
    "LogicalNot": invert,
    "LogicalNotEqual": _differ,
    "LogicalEqual": lambda p, q: invert(_differ(p, q)),
}
# Whether an instruction reads its operands' bits as signed, whatever their types say. Others do not care.
SIGNED = {sign + name: sign == "S" for sign in "SU" for name in [*_EITHER_SIGN, "Div", "Rem", "Abs", "Sign"]}
SIGNED |= {
    "ShiftRightArithmetic": True,
    "ShiftRightLogical": False,
    "ConvertSToF": True,
    "ConvertUToF": False,
}
_IN_RANGE = ("Min", "Max", "Clamp", "Mod", "UDiv", "Rem", "Sign", "ShiftRightLogical", "ShiftRightArithmetic")


def with_sign(signed: bool, type: Type, x: Any) -> Any:
    """The number that an integer's bits are, if read as signed or as unsigned."""
    return x if type.scalar.signed == signed else wrapped(x, type.scalar.width, signed)


def on_integers(op: str, result: Type) -> Callable[..., Any]:
    """An instruction on scalars, with its result brought into the range of its type."""
    if result.width > BITS:
        raise NotImplementedError("an integer of 64 bits")
    if (
        result.kind == "bool"
        or op == "ConvertFToS"
        or (op.endswith(_IN_RANGE) and SIGNED[op] == result.signed)
    ):
        return INTEGERS[op]
    return partial(_wrapping, INTEGERS[op], result)


def _wrapping(function: Callable[..., Any], result: Type, *operands: Any) -> Any:
    return wrapped(function(*operands), result.width, result.signed)
