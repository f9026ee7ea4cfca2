"""A float's bits as an integer, and the packing functions. docs/reference/samplers.md defines their truth."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from precision.languages.nans import fclamp
from precision.languages.spirv.floats import round_even
from precision.languages.spirv.integers import as_integer, integer
from precision.languages.spirv.module import Type
from precision.numbers.binary import UINT32
from precision.numbers.functions import cast
from precision.numbers.integers import BITS, PACKED, bits_of, float_of
from precision.numbers.value import TRACING, Value


def _bits(format: str, x: Any) -> Any:
    if not isinstance(x, Value):
        return int(bits_of(PACKED[format], np.float64(x)))
    number: Any = cast(0, UINT32).type
    return Value(number, number.nodes(f"bits_of_{format}", cast(x, "float32").data))


def _float(format: str, bits: Any) -> Any:
    if not isinstance(bits, Value):
        return float(float_of(PACKED[format], np.float64(bits)))
    number: Any = cast(0, "float32").type
    return TRACING.get().of(Value(number, number.nodes(f"{format}_of_bits", as_integer(bits, False).data)))


def bit_cast(source: Type, result: Type, x: Any) -> Any:
    """Between scalars, of which one is a float."""
    if source.width > BITS:
        raise NotImplementedError("a cast of 64 bits")
    if source.kind == result.kind:
        return x
    if source.kind == "int":
        return _float(f"float{source.width}", _field(x, 0, source.width, False) if source.signed else x)
    bits = _bits(f"float{source.width}", x)
    return _field(bits, 0, source.width, True) if result.signed else bits


def _field(word: Any, start: int, width: int, signed: bool) -> Any:
    above = BITS - start - width
    word = integer("shift_left", signed, word, above) if above else integer("wrap", signed, word)
    return integer("shift_right", signed, word, BITS - width) if width < BITS else word


def _joined(fields: list[Any]) -> Any:
    """The first is in the lowest bits."""
    width = BITS // len(fields)
    moved = (integer("shift_left", False, x, i * width) if i else x for i, x in enumerate(fields))
    return reduce(partial(integer, "or", False), moved)


def _packed(signed: bool, vector: tuple[Any, ...]) -> Any:
    width, highp = BITS // len(vector), TRACING.get()
    white, least = 2 ** (width - signed) - 1, highp.of(-1 if signed else 0)
    codes = (round_even(fclamp(highp.of(x), least, highp.of(1)) * white) for x in vector)
    return _joined([integer("and", False, as_integer(code, True), 2**width - 1) for code in codes])


def _unpacked(signed: bool, width: int, word: Any) -> tuple[Value, ...]:
    white, highp = 2 ** (width - signed) - 1, TRACING.get()
    values = (highp.of(_field(word, start, width, signed)) / white for start in range(0, BITS, width))
    return tuple(fclamp(x, highp.of(-1), highp.of(1)) if signed else x for x in values)


_NORMALIZED = [(f"{'US'[signed]}norm{BITS // n}x{n}", signed, n) for signed in (False, True) for n in (8, 16)]
PACKING: dict[str, Callable[[Any], Any]] = {
    **{f"Pack{name}": partial(_packed, signed) for name, signed, _ in _NORMALIZED},
    **{f"Unpack{name}": partial(_unpacked, signed, width) for name, signed, width in _NORMALIZED},
    "PackHalf2x16": lambda vector: _joined([_bits("float16", x) for x in vector]),
    "UnpackHalf2x16": lambda word: tuple(
        _float("float16", _field(word, start, 16, False)) for start in (0, 16)
    ),
}
