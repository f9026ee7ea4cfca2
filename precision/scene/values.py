"""Users' numbers, in whatever form they come, as the exact arrays that a case holds."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.numbers import literal
from precision.scene.keys import exact_number


def checked_array(values: Any, name: str, *, finite: bool = True) -> np.ndarray:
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


def is_float64(number: Fraction | float) -> bool:
    """Whether a float64 holds `number` exactly."""
    return isinstance(number, float) or literal.nearest_float(number) == number
