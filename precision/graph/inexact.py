"""A graph whose built-ins are as wrong as an API allows. Its truth stays as it is."""

import zlib
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from typing import Any

import numpy as np

from precision.graph.accuracy import Allowance, Api
from precision.graph.drivers import with_operands, with_outputs
from precision.graph.nodes import Graph, Node, behind
from precision.graph.tracing import call
from precision.numbers.calls import Call
from precision.numbers.formats import FloatFormat
from precision.numbers.operations import OPERATIONS
from precision.numbers.scope import scope
from precision.numbers.value import Data, NumberType, Value, function

DEVICES = 4  # that are tried: each has other signs for its errors, and the next formula for each built-in
APPROXIMATED = {"divide", "sqrt", *(name for name, x in OPERATIONS.items() if x.kind == "elementary")}
ODD = np.uint64(0x9E3779B97F4A7C15)  # a product with it has every bit of a number in its top bit


class Inexact(NumberType):
    """Another type, on the nth device: each approximated result is at one end of its allowance.

    Which end is a hash of the operands, so that samples meet every mix of signs, and f(x) − f(x) is still 0.
    Where an API gives an allowance for only some operands, as for sin within ±π, it is taken for all.
    """

    format: FloatFormat

    def __init__(self, base: NumberType, api: Api, device: int) -> None:
        assert isinstance(base.format, FloatFormat)
        self.base, self.api, self.device = base, api, device
        self.name, self.format, self.fused = base.name, base.format, base.fused
        self.allowances = api.allowances.get(replace(self.format, flush=False, mode="nearest"), {})

    def promises(self, operation: str) -> bool:
        return bool(self.allowances) and operation in (*self.allowances, *self.api.formulas, "pow")

    def round(self, exact: np.ndarray) -> Data:
        return self.base.round(exact)

    def exact(self, data: Data) -> np.ndarray:
        return self.base.exact(data)

    def spacing(self, x: Fraction) -> Fraction:
        return self.base.spacing(x)

    def by_meaning(self, operation: str, *operands: Data) -> Data:
        if operation not in APPROXIMATED or not self.promises(operation):
            return self.base.apply(operation, *operands)
        values = [Value(self, np.asarray(x)) for x in operands]
        if operation == "pow":
            return function("exp2", values[1] * function("log2", values[0])).data
        if formulas := self.api.formulas.get(operation):
            return next(formulas(*values)).data
        numbers = np.broadcast_arrays(*(x.floats() for x in values))
        true = np.asarray(OPERATIONS[operation].machine(*numbers))
        error = self._allowed(self.allowances[operation], true, abs(numbers[-1]))
        if operation == "divide":  # by a power of two, no device errs
            error = np.where(abs(np.frexp(numbers[1])[0]) == 0.5, 0, error)
        return self.round(np.where(np.isfinite(true), true + self._signs(operation, numbers) * error, true))

    def _allowed(self, allowances: tuple[Allowance, ...], true: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Less the half ulp that the rounding of the result may add."""
        ulp = np.where(true == 0, 0, self.format.spacings(abs(true), 0.0))
        errors = [a.absolute + a.relative * abs(true) + (a.ulps + a.ulps_per_x * x) * ulp for a in allowances]
        error = np.select([x <= each.x[1] for each in allowances], errors, errors[-1])
        return np.where(np.isfinite(error), np.maximum(error - ulp / 2, 0), 0)

    def _signs(self, operation: str, operands: Any) -> np.ndarray:
        bits: Any = np.uint64(zlib.crc32(f"{operation} {self.device}".encode()))
        for x in operands:
            bits = (bits ^ np.array(x, np.float64).view(np.uint64)) * ODD
            bits = (bits ^ bits >> np.uint64(32)) * ODD
        return np.where(bits >> np.uint64(63), -1.0, 1.0)


_inexact = cache(Inexact)


def on_device(graph: Graph, api: Api, device: int = 0) -> Graph:
    """With the same inputs. What the API promises nothing of is unchanged, but has the word `unpromised`."""
    new: dict[Node, Node] = {}

    def copied(node: Node) -> Node:
        made = with_operands(node, tuple(new.get(x, x) for x in node.operands)) if node.operands else node
        name = node.words["call"].name if "call" in node.words else node.operation
        if not node.operands or not _is_a_shaders_float(node):
            return made
        inexact = _inexact(node.type, api, device)
        if node.operation in APPROXIMATED and inexact.promises(node.operation):
            made.type = inexact
        elif node.operation in APPROXIMATED or ("call" in node.words and name not in api.formulas):
            made.words = {**node.words, "unpromised": f"{api.name} promises no accuracy in {node.type.name}"}
        return made

    other_formula = cache(partial(_by_formula, api, device))
    for node in graph.nodes:
        own = node.words.get("call")
        if own and api.formulas.get(own.name) and (other := other_formula(own).get(node)):
            for each in behind([other], new):
                new[each] = new.get(each) or copied(each)
            new[node] = new[other]
        else:
            new[node] = copied(node)
    return with_outputs(graph, [new[x] for x in graph.outputs])


def on_worst_device(graph: Graph, api: Api, drawn: Callable[[Graph], np.ndarray | None]) -> Graph:
    """That whose results move farthest. `drawn` gives a row of samples for each output, if there are any."""
    if (written := drawn(graph)) is None:
        return on_device(graph, api)
    graphs = [on_device(graph, api, device) for device in range(DEVICES)]
    with np.errstate(invalid="ignore"):
        moves = np.nan_to_num(abs(np.array([drawn(each) for each in graphs]) - written), posinf=0).max(axis=2)
        shares = np.nan_to_num(moves / moves.max(axis=0))
    return graphs[shares.sum(axis=1).argmax()]


def _is_a_shaders_float(node: Node) -> bool:
    """Integers and the filtering of textures are traced in float64."""
    return "place" in node.words and isinstance(node.type.format, FloatFormat) and node.type.name != "float64"


def _by_formula(api: Api, device: int, own: Call) -> dict[Node, Node]:
    """For each result of a call, that of the device's formula for it."""
    tracer, results, listed = own.result.type, own.result.data, api.formulas[own.name]
    assert listed
    with scope(**{**results.flat[0].words, "call": replace(own)}):
        every: list[Any] = call(tracer, lambda: list(listed(*own.arguments)))
    chosen = np.broadcast_to(every[device % len(every)].data, results.shape)
    return dict(zip(results.flat, chosen.flat, strict=True))
