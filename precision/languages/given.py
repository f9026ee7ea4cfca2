"""What a user gives a shader's inputs, in the forms that the shader needs."""

import math
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.graph.tracing import Shape
from precision.languages.spirv.interface import Port
from precision.languages.spirv.module import Module
from precision.numbers.literal import exact_array, floats


def nested(x: Any, shape: Shape) -> Any:
    """A flat list of a matrix's or an array's components, as the command line gives it, in its shape."""
    if not (shape[1:] and isinstance(x, list) and len(x) == math.prod(shape)):
        return x
    size = len(x) // shape[0]
    return [nested(x[i : i + size], shape[1:]) for i in range(0, len(x), size)]


def collapsed(x: Any) -> Any:
    """With each range whose ends are the same as that one number."""
    if isinstance(x, tuple) and len(x) == 2 and np.isscalar(x[0]) and x[0] == x[1]:
        return {"true": 1, "false": 0}.get(x[0].lower(), x[0]) if isinstance(x[0], str) else x[0]
    return list(map(collapsed, x)) if isinstance(x, list) else x


def has_range(x: Any) -> bool:
    return isinstance(x, tuple) or (isinstance(x, list) and any(map(has_range, x)))


def whole_numbers(x: Any, port: Port) -> np.ndarray:
    numbers = floats(exact_array(x))
    if not (np.isfinite(numbers) & (numbers == np.floor(numbers))).all():
        what = "a bool" if port.kind == "bool" else "an integer"
        raise InputError(f"it is {what}, and takes whole numbers")
    if numbers.ndim > len(port.shape) and abs(numbers).max(initial=0) > 2**24:
        raise InputError("an integer that differs between samples must be within ±2²⁴")
    return numbers


def rounded_literals(module: Module) -> np.ndarray:
    """The sizes of the literals that the compiler had to round to float32, such as 0.1 but not 0.5."""
    sizes = {abs(x) for x in module.constants.values() if type(x) is float and math.isfinite(x)}
    return np.array([x for x in sizes if Fraction(str(np.float32(x))) != x], np.float32)


def as_literals(x: Any, literals: np.ndarray, ranges: bool = False) -> Any:
    """`x`, with each number that float32 cannot tell from one of the `rounded_literals` made that literal.

    The truth has only the rounded literal. Beside it an input typed as the same 0.1 would be less than 0.1.
    """
    if ranges and isinstance(x, tuple | list):
        return type(x)(as_literals(part, literals, ranges) for part in x)
    with suppress(InputError), np.errstate(over="ignore"):  # what is no number is refused where it is used
        rounded = floats(exact := exact_array(x)).astype(np.float32)
        if (same := np.isin(abs(rounded), literals)).any():
            return np.where(same, rounded.astype(np.float64), exact)[()]
    return x
