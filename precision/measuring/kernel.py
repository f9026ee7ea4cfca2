"""Run a user's own formula in a number type, and measure it against its true value."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from precision.errors import InputError
from precision.graph.program import Program
from precision.graph.reference.certified import Reference
from precision.graph.tracing import TRACER, Graph, trace
from precision.numbers import names
from precision.numbers.literal import exact_array
from precision.numbers.value import NumberType, Value

STATUSES = ("ok", "nonfinite", "undefined", "unsettled")


class Kernel(NamedTuple):
    """A traced function with its inputs: the single numbers first, then the arrays, flattened."""

    graph: Graph
    constants: list[np.ndarray]
    samples: list[np.ndarray]
    shape: tuple[int, ...]

    def run(self, number: str | NumberType) -> Value:
        return Program(self.graph, names.number(number), self.constants)(*self.samples)[0]


def bind(function: Callable[..., Any], inputs: dict[str, Any]) -> Kernel:
    arrays = {}
    for name, x in inputs.items():
        try:
            arrays[name] = exact_array(x)
        except InputError as error:
            raise InputError(f"input {name}: {error}") from None
    try:
        shape = np.broadcast_shapes(*(x.shape for x in arrays.values()))
    except ValueError:
        shapes = ", ".join(f"{name} {x.shape}" for name, x in arrays.items())
        raise InputError(f"the inputs' shapes do not broadcast: {shapes}") from None
    constants = {name: x for name, x in arrays.items() if x.ndim == 0}
    samples = {name: np.broadcast_to(x, shape).ravel() for name, x in arrays.items() if x.ndim}

    def by_position(*values: Value) -> Value:
        result = function(**dict(zip([*constants, *samples], values, strict=True)))
        if result is None or isinstance(result, tuple | list | dict):
            raise InputError(f"a kernel returns one number per sample, not {type(result).__name__}")
        return TRACER.of(result)

    return Kernel(trace(by_position, len(arrays)), list(constants.values()), list(samples.values()), shape)


def evaluate(function: Callable[..., Any], number: str | NumberType, /, **inputs: Any) -> np.ndarray:
    """Run `function` with every input, constant and operation rounded to a number type.

    Inputs go to its parameters by name and broadcast together. The result is the nearest float64.

    >>> evaluate(lambda a, b: a + b, "float16", a=[2048, 4096], b=3)
    array([2052., 4100.])
    """
    kernel = bind(function, inputs)
    return kernel.run(number).floats().reshape(kernel.shape)


def measure_kernel(function: Callable[..., Any], number: str | NumberType, /, **inputs: Any) -> pd.DataFrame:
    """`evaluate` beside the certified truth: one row per sample, with value, truth, error, ulps and status.

    The truth takes inputs and constants as given, before they are rounded to the type.

    >>> measure_kernel(lambda a, b: a + b, "float16", a=[2048], b=3)
        value   truth  error  ulps status
    0  2052.0  2051.0    1.0   0.5     ok
    """
    kernel = bind(function, inputs)
    value = kernel.run(number)
    found = Reference(kernel.graph, kernel.constants).compare(value, value.type, *kernel.samples)
    # A finite number of a wide type may still be past float64, so only the type itself can tell.
    overflowed = ~np.isfinite(found.value)
    overflowed[overflowed] = ~value[overflowed].finite()
    status = np.select(
        [overflowed, ~found.settled, np.isnan(found.truth)], [np.int8(1), np.int8(3), np.int8(2)]
    )
    columns = {name: getattr(found, name) for name in ("value", "truth", "error", "ulps")}
    return pd.DataFrame({**columns, "status": pd.Categorical.from_codes(status, STATUSES)}, copy=False)
