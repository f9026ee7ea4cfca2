"""Run a user's own formula in a number type, and measure it against its true value."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from precision.errors import InputError
from precision.graph.derived import cut_short
from precision.graph.nodes import Graph, Node
from precision.graph.program import Program
from precision.graph.reference.around import comparisons_around
from precision.graph.reference.certified import Reference
from precision.graph.reference.results import Comparison
from precision.graph.tracing import each_result
from precision.graph.wraps import period_of
from precision.measuring.inputs import fixing, traced_on
from precision.numbers import names
from precision.numbers.literal import exact_array
from precision.numbers.value import NumberType, Value


class KernelStatus(IntEnum):
    """Of one sample of a kernel. A table has these names in lower case."""

    OK, NONFINITE, UNDEFINED, UNSETTLED = range(4)


class Kernel(NamedTuple):
    """A traced function with its inputs: the single numbers first, then the arrays, flattened."""

    graph: Graph
    constants: list[np.ndarray]
    samples: list[np.ndarray]
    shape: tuple[int, ...]

    def run(self) -> list[Value]:
        """Each output at every sample."""
        return Program(self.graph, self.constants)(*self.samples)

    def at(self, arrays: Mapping[str, Any]) -> Kernel:
        """With other samples of the same inputs, as many of each. Nothing is traced again."""
        nodes = self.graph.inputs[len(self.constants) :]
        samples = [np.ascontiguousarray(arrays[x.words["input"]][..., *x.index]) for x in nodes]
        return self._replace(samples=samples, shape=samples[0].shape) if samples else self

    def given_at(self, sample: int) -> dict[Node, np.ndarray]:
        """Each input's exact number."""
        numbers = [*self.constants, *(column[sample, ...] for column in self.samples)]
        return dict(zip(self.graph.inputs, numbers, strict=True))

    def columns(self, values: Sequence[Value]) -> list[dict[str, np.ndarray]]:
        """The table's columns for each output."""
        reference, periods = Reference(self.graph, self.constants), list(map(period_of, self.graph.outputs))
        comparisons, is_cut = comparisons_around(reference, values, periods, *self.samples), np.False_
        if (flag := cut_short(self.graph)) and not all(np.isfinite(each.error).all() for each in comparisons):
            (drawn,) = self._replace(graph=flag).run()
            is_cut = np.fmax(drawn.floats(), reference.of(flag).pairs(*self.samples).hi) == 1
        return [_columns(value, found, is_cut) for value, found in zip(values, comparisons, strict=True)]


def _columns(value: Value, found: Comparison, is_cut: Any) -> dict[str, np.ndarray]:
    """Where a loop `is_cut` short, the NaN is ours."""
    # A finite number of a wide type may still be past float64, so only the type itself can tell.
    overflowed = ~np.isfinite(found.value)
    overflowed[overflowed] = ~value[overflowed].finite()
    causes = [overflowed & ~is_cut, ~found.settled | is_cut, np.isnan(found.truth)]
    status = np.select(causes, [KernelStatus.NONFINITE, KernelStatus.UNSETTLED, KernelStatus.UNDEFINED])
    return {name: getattr(found, name) for name in ("value", "truth", "error", "ulps")} | {"status": status}


def bind(function: Callable[..., Any], number: str | NumberType, inputs: Mapping[str, Any]) -> Kernel:
    function, inputs = fixing(function, inputs)
    arrays: dict[str, Any] = {}
    for name, x in inputs.items():
        try:
            arrays[name] = exact_array(x)
        except InputError as error:
            raise InputError(f"input {name}: {error}") from None
    graph, shape = traced_on(function, names.number(number), arrays)
    columns = {node: arrays[node.words["input"]][..., *node.index] for node in graph.inputs}
    constants = {node: x for node, x in columns.items() if x.ndim == 0}
    samples = {node: np.broadcast_to(x, shape).ravel() for node, x in columns.items() if x.ndim}
    return Kernel(
        replace(graph, inputs=(*constants, *samples)), [*constants.values()], [*samples.values()], shape
    )


def evaluate(function: Callable[..., Any], number: str | NumberType, /, **inputs: Any) -> Any:
    """Run `function` with every input, constant and operation rounded to a number type.

    Inputs go to its parameters by name and broadcast together. The result is the nearest float64:
    an array, with a vector's components along its last axis, or a tuple or dict of such arrays.

    >>> evaluate(lambda a, b: a + b, "float16", a=[2048, 4096], b=3)
    array([2052., 4100.])
    """
    kernel = bind(function, number, inputs)
    values = dict(zip(kernel.graph.outputs, kernel.run(), strict=True))

    def array(nodes: np.ndarray) -> np.ndarray:
        columns = [values[node].floats() for node in nodes.flat]
        return (np.stack(columns, axis=-1) if nodes.ndim else columns[0]).reshape(kernel.shape + nodes.shape)

    return each_result(array, kernel.graph.results)
