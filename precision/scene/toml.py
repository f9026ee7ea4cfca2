"""Plain data as TOML that reads back to exactly the same numbers."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from decimal import Context
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from precision.numbers.literal import parse_literal
from precision.scene.keys import changed, exact_number, place
from precision.scene.objects import Bias
from precision.scene.values import is_float64

SEQUENCES = list, tuple, np.ndarray
_READABLE = Context(prec=24)  # a longer decimal is no easier to read than its hex float


def from_folder(folder: Path, path: Path) -> str:
    """An absolute path, as a file in `folder` names it."""
    here = folder.resolve()
    return Path(os.path.relpath(path, here) if path.drive == here.drive else path).as_posix()


def section(header: str, table: Mapping[str, Any]) -> list[str]:
    return [f"\n{header}", *assignments(table)]


def assignments(table: Mapping[str, Any]) -> Iterator[str]:
    """A table of plain data as TOML, one `key = value` at a time."""
    return (f"{quoted_key(key)} = {literal(value)}" for key, value in table.items())


def quoted_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _quoted(name)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")


def literal(value: Any) -> str:
    if isinstance(value, str) and "\n" in value:
        return '"""\n' + "\n".join(_quoted(line)[1:-1] for line in value.split("\n")) + '"""'
    if isinstance(value, str | bool):
        return _quoted(value) if isinstance(value, str) else json.dumps(value)
    if isinstance(value, Mapping):
        return f"{{ {', '.join(assignments(value))} }}"
    if isinstance(value, SEQUENCES):
        if len(value) == 4 and all(isinstance(row, SEQUENCES) and len(row) == 4 for row in value):  # a matrix
            return "[\n" + "".join(f"    {literal(row)},\n" for row in value) + "]"
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, Bias):
        return literal(changed(value))
    number = exact_number(value)
    if isinstance(number, float):
        return str(number)  # nan, inf or -inf
    text = _finite(number)
    with place("cannot write a case that would not read back"):
        parse_literal(text.strip('"'))
    return text


def _finite(number: Fraction) -> str:
    decimal = _READABLE.divide(number.numerator, number.denominator)
    if decimal == number:
        return f"{decimal:g}" if abs(number) < 2**63 else f"{decimal.normalize(_READABLE):e}"
    if is_float64(number):
        return '"' + re.sub(r"\.?0*p", "p", float(number).hex()) + '"'
    if number.denominator.bit_count() == 1:
        return f'"{number.numerator:#x}p-{number.denominator.bit_length() - 1}"'
    return f'"{number}"'
