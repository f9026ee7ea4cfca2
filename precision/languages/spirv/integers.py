"""The instructions on integers and bools. Integers are exact, have 32 bits at most, and wrap around.

Each is a Python int while it is the same at every pixel, and otherwise a traced int32 or uint32.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from precision.languages.spirv.module import Type
from precision.languages.spirv.values import alike, both, choose, either, invert
from precision.numbers.binary import INT32, UINT32
from precision.numbers.functions import cast, trunc
from precision.numbers.integers import BITS, in_32_bits, wrapped
from precision.numbers.scope import WORDS
from precision.numbers.value import Value


def as_integer(x: Any, signed: bool) -> Any:
    """A whole number, as one of the shader's."""
    return cast(x, INT32 if signed else UINT32) if isinstance(x, Value) else int(x)


def integer(formula: str, signed: bool, *operands: Any) -> Any:
    """One of the `FORMULAS` of numbers/integers.py."""
    operands = tuple(as_integer(x, signed) for x in operands)
    traced = next((x for x in operands if isinstance(x, Value)), None)
    if traced is None or WORDS.get().get("integers_as_floats"):
        return in_32_bits(formula, signed, *operands)
    return traced.apply(f"{formula}_{traced.type.name}", *operands)


def _shifted(formula: str, signed: bool, x: Any, count: Any) -> Any:
    """The count is masked here too, since exported code may not do that."""
    return integer(formula, signed, x, integer("and", signed, count, BITS - 1))


def _remainder(signed: bool, a: Any, b: Any) -> Any:
    return integer("subtract", signed, a, integer("multiply", signed, integer("divide", signed, a, b), b))


def _compared(relation: Callable[[Any, Any], Any], *operands: Any) -> Any:
    return relation(*(alike(*operands) if any(isinstance(x, Value) for x in operands) else operands))


def _differ(p: Any, q: Any) -> Any:
    return choose(p, invert(q), q)


def _least(a: Any, b: Any) -> Any:
    return choose(_compared(operator.lt, b, a), b, a)


def _most(a: Any, b: Any) -> Any:
    return choose(_compared(operator.lt, a, b), b, a)


_RELATIONS = {"LessThan": operator.lt, "LessThanEqual": operator.le}
_RELATIONS |= {"GreaterThan": operator.gt, "GreaterThanEqual": operator.ge}
_EITHER_SIGN: dict[str, Callable[..., Any]] = {
    **{name: partial(_compared, relation) for name, relation in _RELATIONS.items()},
    **{"Min": _least, "Max": _most, "Clamp": lambda x, low, high: _least(_most(x, low), high)},
}
_CHOICES: dict[str, Callable[..., Any]] = {  # which give a bool, or one of their operands
    **{sign + name: function for sign in "SU" for name, function in _EITHER_SIGN.items()},
    **{"IEqual": partial(_compared, operator.eq), "INotEqual": partial(_compared, operator.ne)},
    "SSign": lambda x: _least(_most(x, -1), 1),
}
_FORMULAS = {
    **{"IAdd": "add", "ISub": "subtract", "IMul": "multiply", "SDiv": "divide", "UDiv": "divide"},
    **{"SMod": "modulo", "UMod": "modulo", "BitwiseAnd": "and", "BitwiseOr": "or", "BitwiseXor": "xor"},
    **dict.fromkeys(("Bitcast", "SConvert", "UConvert"), "wrap"),
}
_ARITHMETIC: dict[str, Callable[..., Any]] = {  # each takes first whether it is signed
    **{op: partial(integer, formula) for op, formula in _FORMULAS.items()},
    "SRem": _remainder,
    "SNegate": lambda signed, x: integer("subtract", signed, 0, x),
    "SAbs": lambda signed, x: choose(x < 0, integer("subtract", signed, 0, x), x),
    "Not": lambda signed, x: integer("xor", signed, x, wrapped(-1, BITS, signed)),
    "ShiftLeftLogical": partial(_shifted, "shift_left"),
    **dict.fromkeys(("ShiftRightLogical", "ShiftRightArithmetic"), partial(_shifted, "shift_right")),
    "ConvertFToS": lambda signed, x: as_integer(trunc(x) if isinstance(x, Value) else x, signed),
    "ConvertFToU": lambda signed, x: integer("wrap", signed, trunc(x) if isinstance(x, Value) else x),
}
INTEGERS = {*_CHOICES, *_ARITHMETIC}
LOGIC: dict[str, Callable[..., Any]] = {
    "LogicalAnd": both,
    "LogicalOr": either,
    "LogicalNot": invert,
    "LogicalNotEqual": _differ,
    "LogicalEqual": lambda p, q: invert(_differ(p, q)),
}
# Whether an instruction reads its operands' bits as signed, whatever their types say. Others do not care.
_WITH_A_SIGN = [*_EITHER_SIGN, "Div", "Rem", "Mod", "Abs", "Sign", "Convert"]
SIGNED = {sign + name: sign == "S" for sign in "SU" for name in _WITH_A_SIGN}
SIGNED |= {
    "ShiftRightArithmetic": True,
    "ShiftRightLogical": False,
    "ConvertSToF": True,
    "ConvertUToF": False,
}


def _narrowed(x: Any, width: int, signed: bool) -> Any:
    """The number that the low bits of an integer are."""
    if width == BITS:
        return integer("wrap", signed, x)
    return integer("shift_right", signed, integer("shift_left", signed, x, BITS - width), BITS - width)


def with_sign(signed: bool, type: Type, x: Any) -> Any:
    """The number that an integer's bits are, if read as signed or as unsigned."""
    return x if type.scalar.signed == signed else _narrowed(x, type.scalar.width, signed)


def on_integers(op: str, result: Type, *operands: Any) -> Any:
    """An instruction on scalars, with its result brought into the range of its type."""
    if result.width > BITS:
        raise NotImplementedError("an integer of 64 bits")
    signed = SIGNED.get(op, result.signed)
    x = _CHOICES[op](*operands) if op in _CHOICES else _ARITHMETIC[op](signed, *operands)
    fits = result.kind == "bool" or (result.width, result.signed) == (BITS, signed)
    return x if fits else _narrowed(x, result.width, result.signed)
