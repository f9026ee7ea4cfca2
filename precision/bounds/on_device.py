"""A graph's steps on any device of an API.

A call of a built-in becomes its exact result, plus an error that is `Inherited` from its formulas. Those
are steps too. They start `afresh` from the arguments as computed, so that their errors are their own.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from numbers import Real
from typing import Any

import numpy as np

from precision.bounds.allowed import (
    AnyOrder,
    Approximation,
    Inherited,
    Neighbour,
    OnDevice,
    Read,
    Relaxed,
    Unpromised,
)
from precision.bounds.rounding import Rounding
from precision.bounds.steps import Builder, Step
from precision.errors import InputError
from precision.graph import tracing
from precision.graph.accuracy import PROVISOS, Api
from precision.graph.nodes import Graph, Node, behind, reached
from precision.graph.ranges import Range
from precision.languages.shader import Shader
from precision.numbers import names
from precision.numbers.calls import Call
from precision.numbers.formats import FLOAT16, FLOAT64, FloatFormat
from precision.numbers.operations import OPERATIONS
from precision.numbers.scope import scope
from precision.numbers.value import Value, function

MEDIUMP: Any = names.number("mediump")
_SUMS = ("add", "subtract", "fract")
_ROUNDED = ("input", "constant", "cast", "floor", "multiply", "square", *_SUMS)
# These pass an operand on, so it is enough that the result is flushed or rounded where that is read.
_PICKS = ("where", "negate", "absolute", "minimum", "maximum")
_UNREAD = (*_PICKS, "both", "either", "invert", "afresh", "inherited")


def as_least_promised(kernel: Any, api: Api) -> Any:
    """The kernel; but a shader's mediump, if that is float16, gets the smaller range that the API allows."""
    is_relaxed = api.has_mediump and isinstance(kernel, Shader) and kernel.mediump is names.number("float16")
    return replace(kernel, mediump=MEDIUMP) if is_relaxed else kernel


def refuse_exact_parts(shader: Shader, graph: Graph, api: Api) -> None:
    """A shader's integers and its textures' filtering are traced in float64, unlike any device's."""
    if any(x.width == 64 for x in shader.module.types.values()):
        return
    exact = [x for x in graph.nodes if any(y.type.format == FLOAT64 for y in (x, *x.operands))]
    if exact:
        is_lookup = any(node.operation == "fetch" for node in exact)
        what = "a texture's filtering; give it one colour" if is_lookup else "an integer that varies"
        lines = [f"{shader.name}:{node.site.line}: " for node in exact if "instruction" in node.words]
        raise InputError(f"{''.join(lines[:1])}on any {api.name} device, nothing is proven through {what}")


def not_covered(graph: Graph) -> tuple[str, ...]:
    """What a device may do to this graph that its steps do not allow for."""
    operations = {node.operation for node in graph.nodes}
    calls = {node.words["call"].name for node in graph.nodes if "call" in node.words}
    caveats = ["a compiler that reassociates or otherwise rewrites your own operations"]
    if calls & {"length", "reflect", "refract", "atanh"}:
        caveats.append("a built-in that is multiplied out, such as distance to √(x·x − 2x·y + y·y)")
    if "where" in operations:
        caveats.append("a value that is flushed or rounded in a comparison, but not in its branch")
    if operations & {"sqrt", "pow"}:
        caveats.append("a sqrt(0) or pow(0, y) that is not 0")
    if calls or operations & {"sqrt", "pow"}:
        caveats.append("a built-in that is negative where none of its formulas is")
    if any(node.type is MEDIUMP for node in graph.nodes):
        caveats.append("a mediump operation that is less accurate than in float16")
    return tuple(caveats)


class DeviceBuilder(Builder):
    """Makes steps with every result that an API allows."""

    def __init__(self, api: Api) -> None:
        super().__init__(repeatable=False)
        self.api = api
        self.calls: dict[Node, Call] = {}  # by each of their results
        self.exact: set[Node] = set()  # the nodes within those calls
        self._formulas = cache(self._formulas_of)
        self._in_formulas: dict[tuple[Node, Call], Step] = {}

    def outputs(
        self, graph: Graph, ranges: Mapping[Node, Range], grids: Mapping[Node, float] = {}
    ) -> list[Step]:
        for call in dict.fromkeys(filter(None, map(self._call_of, graph.nodes))):
            results = list(_nodes(call.result))
            inside = set(results) if call.name in OPERATIONS else _within(call, results)
            self.calls |= {node: call for node in results if node in inside}
            self.exact |= inside
        return [self._on_device(step) for step in super().outputs(graph, ranges, grids)]

    def _call_of(self, node: Node) -> Call | None:
        """An operation that the API gives as a formula, such as tan, is a call too."""
        if node.words.get("call") or node.operation not in self.api.formulas:
            return node.words.get("call")
        tracer = tracing.Tracer(node.type)
        result, *arguments = (Value(tracer, np.array(x)) for x in (node, *node.operands))
        return Call(node.operation, partial(function, node.operation), tuple(arguments), result)

    def rounding(self, node: Node) -> Rounding | None:
        return None if node in self.exact else super().rounding(node)

    def operation(self, node: Node, operands: list[Step]) -> Step:
        exact = super().operation(node, operands)
        if (call := self.calls.get(node)) is None:
            return exact
        if call.name not in self.api.formulas:
            return Step("inherited", (exact,), self._unpromised(call.name, node), node)
        absolute = self.api.absolute.get((call.name, self._stored_as(node)), 0.0)
        rounding = Inherited(self._format(node), absolute=absolute, proviso=PROVISOS.get(call.name))
        formulas = [self._in_formula(x, x.words["call"]) for x in self._formulas(call)[node]]
        return Step("inherited", (exact, *formulas), rounding, node)

    def _formulas_of(self, call: Call) -> dict[Node, list[Node]]:
        """For each result of a call, the last node of each formula, and then of its proviso's condition."""
        tracer, results = call.result.type, call.result.data
        listed, proviso = self.api.formulas[call.name], PROVISOS.get(call.name)

        def formulas() -> Iterator[Any]:
            arguments = [tracer.of(x) if isinstance(x, Real) else x for x in call.arguments]
            yield from listed(*arguments) if listed else [call.formula(*arguments)]
            yield from [proviso.holds(*arguments)] if proviso else []

        first = results.flat[0]
        with scope(**{**first.words, "call": replace(call), "site": first.site}):
            traced: list[Any] = tracing.call(tracer, list, formulas())
        arrays = [np.broadcast_to(x.data, results.shape).flat for x in traced]
        return {result: nodes for result, *nodes in zip(results.flat, *arrays, strict=True)}

    def _in_formula(self, node: Node, call: Call) -> Step:
        if (node, call) in self._in_formulas:
            return self._in_formulas[node, call]
        if node.words.get("call") is not call:
            step = Step("afresh", (self.steps[node],), None, node)
        elif not node.operands:
            step = self.constant(node, node.constant.item())
        elif len(parts := _parts(node, call)) > 2:
            operands = [(self._in_formula(x, call), negated) for x, negated in parts]
            signed = [Step("negate", (x,), None, x.node) if negated else x for x, negated in operands]
            operation = "product" if node.operation == "multiply" else "sum"
            rounding = AnyOrder(self._format(node), nearest=self.api.nearest, operation=operation)
            step = Step(operation, tuple(signed), rounding, node)
        else:
            step = super().operation(node, [self._in_formula(x, call) for x in node.operands])
        self._in_formulas[node, call] = step
        return step

    def _on_device(self, output: Step) -> Step:
        """The same steps, each with the API's rounding, and with a read of each operand."""
        new: dict[Step, Step] = {}
        for step in behind([output]):
            operation, operands = step.operation, [new[x] for x in step.operands]
            if operation == "mul_add":
                operation, operands = "add", [self._remade(step, "multiply", operands[:2]), operands[2]]
            new[step] = self._remade(step, operation, operands)
        return self._read(new[output])

    def _remade(self, step: Step, operation: str, operands: list[Step]) -> Step:
        if step.node not in self.exact and operation not in _UNREAD:
            operands = [self._read(_again(x) if operation in _SUMS and x.may_fuse else x) for x in operands]
        rounding = step.rounding
        if rounding and not isinstance(rounding, OnDevice) and operation != "fetch":
            rounding = self._allowed(operation, step)
        name = "loose_fract" if operation == "fract" else operation
        return Step(name, tuple(operands), rounding, step.node, step.constant, step.grid)

    def _read(self, x: Step) -> Step:
        format = self._format(x.node)
        relaxed = Neighbour(format, may_be_finer=True) if x.node.type is MEDIUMP else None
        return Step("cast", (x,), Read(format, relaxed=relaxed), x.node)

    def _allowed(self, operation: str, step: Step) -> Rounding:
        format, allowances = self._format(step.node), self.api.allowances[self._stored_as(step.node)]
        if operation in _ROUNDED and step.node.type is MEDIUMP:
            return Relaxed(format)
        if operation in _ROUNDED:
            nearest = self.api.nearest and bool(step.operands)
            return Neighbour(format, nearest=nearest, may_be_finer=operation in ("multiply", "square"))
        if operation == "divide" and "reciprocal" in allowances and _is_one(step.operands[0]):
            operation = "reciprocal"
        if operation not in (*allowances, "pow"):
            return self._unpromised(operation, step.node)
        return Approximation(format, operation=operation, allowances=allowances, api=self.api.name)

    def _unpromised(self, name: str, node: Node) -> Rounding:
        return Unpromised(self._format(node), reason=f"{self.api.name} promises no accuracy for {name}")

    def _stored_as(self, node: Node) -> FloatFormat:
        return replace(self._format(node), unused_binades=0)

    def _format(self, node: Node) -> FloatFormat:
        """Of a node, which is refused unless its type's own rounding is one that the API allows."""
        api, number = self.api, node.type
        if isinstance(format := number.format, FloatFormat):
            format = replace(format, flush=False, mode=format.mode if api.nearest else "nearest")
            is_known = format in api.allowances or (number is MEDIUMP and api.has_mediump)
            if is_known and not number.reciprocal:
                return format
        covered = "float32 and float16" if FLOAT16 in api.allowances else "float32 only"
        place = f" (line {node.site.line})" if node.site.line else ""
        raise InputError(f"{api.name} gives the accuracy of {covered}, not of {number.name}{place}")


def _nodes(result: Any) -> Iterator[Node]:
    if isinstance(result, Value):
        yield from result.data.flat
    elif isinstance(result, tuple):
        for part in result:
            yield from _nodes(part)


def _within(call: Call, results: list[Node]) -> set[Node]:
    """The nodes that a call made on the way to its results."""

    def own(nodes: Iterable[Node]) -> list[Node]:
        return [node for node in nodes if node.words.get("call") is call]

    return set(reached(own(results), lambda node: own(node.operands)))


def _parts(node: Node, call: Call) -> list[tuple[Node, bool]]:
    """The terms of a chain of sums, each with whether it is subtracted; or a product's factors."""
    chain = ("multiply",) if node.operation == "multiply" else ("add", "subtract")

    def parts(x: Node, negated: bool) -> list[tuple[Node, bool]]:
        if x.operation not in chain or x.words.get("call") is not call:
            return [(x, negated)]
        return parts(x.operands[0], negated) + parts(x.operands[1], negated != (x.operation == "subtract"))

    return parts(node, False)


def _is_one(step: Step) -> bool:
    return step.operation == "constant" and abs(step.constant) == 1


def _again(product: Step) -> Step:
    """A product of its own for each sum, since one sum may fuse it while another takes it rounded."""
    operands = (_again(product.operands[0]),) if product.operation == "negate" else product.operands
    return Step(product.operation, operands, product.rounding, product.node)
