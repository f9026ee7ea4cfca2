"""Users' numbers, in whatever form they come, as the exact numbers and arrays that a case holds."""

from __future__ import annotations

import math
import re
import reprlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np

from precision.errors import InputError, unknown
from precision.numbers import literal

Exact = Fraction | float  # a float only for NaN and the infinities


@contextmanager
def place(name: object) -> Iterator[None]:
    """Put `name` in front of any input error raised inside, so that nested places read as a path."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def choice(kind: str, name: object, known: Iterable[str]) -> Any:
    """`name` as it is spelled in `known`, whatever its letter case."""
    spelled = str(name).strip().lower()
    if spelled not in known:
        raise unknown(kind, name, known)
    return spelled


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name}: expected true or false")
    return bool(value)


def exact_number(value: Any) -> Exact:
    """What `value` means: text as typed, a float as its own binary value."""
    if isinstance(value, str | Decimal) and re.fullmatch(r"[+-]?(nan|inf|infinity)", str(value).lower()):
        return float(value)
    if isinstance(value, bool) or not isinstance(value, Rational | float | np.floating | str | Decimal):
        raise InputError(f"expected a number, not {reprlib.repr(value)}")
    return literal.exact_scalar(value)


def finite_number(value: Any) -> Fraction:
    """An exact number that is neither NaN nor infinite."""
    number = exact_number(value)
    if not isinstance(number, Fraction):
        raise InputError(f"must be finite, not {number}")
    return number


def whole_number(value: Any, most: int) -> int:
    """A whole number from 1 to `most`."""
    number = finite_number(value)
    if number.denominator != 1 or not 1 <= number <= most:
        shown = reprlib.repr(value) if isinstance(value, int) else value
        raise InputError(f"must be a whole number from 1 to {most}, not {shown}")
    return int(number)


def exact_array(values: Any, name: str, *, finite: bool = True) -> np.ndarray:
    """A copy of `values`: float64 where that loses nothing, otherwise an object array of Fractions."""
    if not isinstance(values, list | tuple) and np.asarray(values).dtype.kind in "fiu":
        array = literal.exact_array(values).copy()
    else:
        array = _by_element(values, name)
    if finite and not (good := is_finite(array)).all():
        index = tuple(np.argwhere(~good)[0])
        raise InputError(f"{name}{subscript(index)}: must be finite, not {array[index]}")
    return array


def is_finite(array: np.ndarray) -> np.ndarray:
    """`np.isfinite` for exact arrays."""
    if array.dtype != object:
        return np.isfinite(array)
    flags = [not isinstance(x, float) or math.isfinite(x) for x in array.flat]
    return np.array(flags, dtype=bool).reshape(array.shape)


def subscript(index: tuple[int, ...]) -> str:
    """(1, 2) as `[1][2]`."""
    return "".join(f"[{i}]" for i in index)


def wrong_shape(name: str, expected: str, array: np.ndarray) -> InputError:
    """The error for an array that should have been as `expected` describes."""
    found = " × ".join(map(str, array.shape)) if array.ndim else "a single number"
    return InputError(f"{name}: expected {expected}, but got {found}")


def _by_element(values: Any, name: str) -> np.ndarray:
    ragged = InputError(f"{name}: its rows differ in length")
    try:
        # As objects, since NumPy would round an integer that shares a list with a float.
        cells = np.array(values, dtype=object)
    except ValueError:
        raise ragged from None
    if cells.ndim > 4:
        raise InputError(f"{name}: its lists are nested too deeply")
    numbers = []
    for cell in cells.flat:
        if isinstance(cell, list | tuple | np.ndarray):
            raise ragged
        try:
            numbers.append(cell if type(cell) is float else exact_number(cell))
        except InputError as error:
            index = np.unravel_index(len(numbers), cells.shape) if cells.ndim else ()
            raise InputError(f"{name}{subscript(tuple(map(int, index)))}: {error}") from None
    dtype = np.float64 if all(map(is_float64, numbers)) else object
    return np.array(numbers, dtype=dtype).reshape(cells.shape)


def is_float64(number: Exact) -> bool:
    """Whether a float64 holds `number` exactly."""
    return isinstance(number, float) or literal.nearest_float(number) == number
