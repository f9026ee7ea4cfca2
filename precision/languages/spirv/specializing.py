"""Specialization constants made plain ones, as a driver does before it compiles."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from precision.errors import InputError, unknown
from precision.languages.spirv.integers import LOGIC, SIGNED, on_integers
from precision.languages.spirv.module import Type
from precision.languages.spirv.opcodes import OPCODES
from precision.numbers.integers import BITS, wrapped

CODES = {name: code for code, name in OPCODES.items()}
HEADER, SPEC_ID = 5, 1  # words; a decoration


def specialized(binary: bytes, values: Mapping[str, Any], path: str) -> bytes:
    """With `values` by a constant's name or number, and each integer or bool that follows from them."""
    if len(binary) % 4 or binary[:1] != b"\x03":
        if values:
            raise InputError(f"{path}: this is no little-endian SPIR-V module, and takes no constants")
        return binary
    words = np.frombuffer(binary, "<u4").tolist()
    constants, made, at = _Constants(values), words[:HEADER], HEADER
    while at < len(words) and 0 < (length := words[at] >> 16) <= len(words) - at:
        code, operands = words[at] & 0xFFFF, words[at + 1 : at + length]
        try:
            code, operands = constants.read(code, operands)
        except (LookupError, ArithmeticError, ValueError):
            if code == CODES["SpecConstant"] and operands[1:] and operands[1] in constants.given:
                raise InputError(
                    f"{path}: {constants.given[operands[1]]!r} is no value for its constant"
                ) from None
        made += [(len(operands) + 1) << 16 | code, *operands]
        at += length
    for name in values.keys() - constants.keys:
        if not constants.keys:
            raise InputError(f"{path}: a .spv file is compiled already, and takes no defines")
        raise InputError(f"{path}: {unknown('specialization constant', name, sorted(constants.keys))}")
    return np.array(made + words[at:], "<u4").tobytes()


class _Constants:
    """What it cannot work out, it leaves for `Module` to refuse."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.values, self.keys, self.given = values, set[str](), dict[int, Any]()
        self.names, self.known = dict[int, str](), dict[int, Any]()
        self.dtypes: dict[int, str] = {}

    def read(self, code: int, words: list[int]) -> tuple[int, list[int]]:
        match OPCODES.get(code), words:
            case "Name", (id, *text):
                self.names[id] = np.array(text, "<u4").tobytes().partition(b"\0")[0].decode(errors="replace")
            case "Decorate", (id, decoration, number) if decoration == SPEC_ID:
                self.keys |= (keys := {str(number), self.names.get(id, str(number))})
                for key in keys & self.values.keys():
                    self.given[id] = self.values[key]
            case "TypeBool", (id,):
                self.dtypes[id] = "?"
            case "TypeInt" | "TypeFloat", (id, width, *signed):
                self.dtypes[id] = f"<{'f' if code == CODES['TypeFloat'] else 'ui'[signed[0]]}{width // 8}"
            case op, (type, id, *_) if id in self.given and op and op.startswith("SpecConstant"):
                typed = str(self.given[id]).lower()
                return self._constant(type, id, float({"true": 1, "false": 0}.get(typed, typed)))
            case "Constant" | "SpecConstant", (type, id, *digits):
                self.known[id] = np.array(digits, "<u4").view(self.dtypes[type])[0].item()
            case "ConstantTrue" | "ConstantFalse" | "SpecConstantTrue" | "SpecConstantFalse" as op, (_, id):
                self.known[id] = op.endswith("True")
            case "SpecConstantOp", (type, id, operation, *ids):
                return self._constant(type, id, _result(OPCODES[operation], [self.known[x] for x in ids]))
        return code, words

    def _constant(self, type: int, id: int, x: Any) -> tuple[int, list[int]]:
        dtype = np.dtype(self.dtypes[type])
        if dtype.kind in "iu":
            if x != int(x):
                raise ValueError
            x = wrapped(int(x), 8 * dtype.itemsize, dtype.kind == "i")
        self.known[id] = (held := np.array(x, dtype)).item()
        if dtype.kind == "b":
            return CODES[f"Constant{bool(x)}"], [type, id]
        return CODES["Constant"], [type, id, *np.frombuffer(held.tobytes().ljust(4, b"\0"), "<u4").tolist()]


def _result(op: str, operands: list[Any]) -> Any:
    if op == "Select":
        return operands[1 if operands[0] else 2]
    if op in SIGNED:
        operands = [wrapped(x, signed=SIGNED[op]) for x in operands]
    result = Type("int", width=BITS, signed=SIGNED.get(op, True))
    return LOGIC[op](*operands) if op in LOGIC else on_integers(op, result, *operands)
