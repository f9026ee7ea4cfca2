"""A graph as one function of C, GLSL or HLSL."""

import math
import re
import textwrap
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from precision.errors import InputError
from precision.graph.export.dialects import CodeType, Dialect
from precision.graph.export.identifiers import Identifiers
from precision.graph.export.statements import assigned
from precision.graph.following import Run
from precision.graph.nodes import Graph, Node, behind
from precision.graph.tracing import Shape, named_results
from precision.numbers.binary import INT32, Integer
from precision.numbers.formats import FLOAT16, FLOAT32, FLOAT64
from precision.numbers.integers import wrapped
from precision.numbers.operations import OPERATIONS

TEXTS = {"both": "{} && {}", "either": "{} || {}", "invert": "!{}", "where": "{} ? {} : {}"}
SUMS, PRODUCTS = ("add", "subtract"), ("multiply", "divide")
EXACT = ("cast", "negate", "absolute", "floor", "where")
WIDTH = 110


def as_code(graph: Graph, name: str, dialect: Dialect) -> str:
    function = _Function(graph, name, dialect)
    opening = dialect.opening
    if dialect.opening_with_doubles and function.has_doubles:
        opening = dialect.opening_with_doubles
    notes = [f"// {note}\n" for note in _differences(function.nodes, dialect)]
    body = "".join(f"    {line}\n" for line in function.body())
    return "\n".join(
        filter(None, [opening, f"{''.join(notes)}{function.head()}\n{{\n{body}}}\n", dialect.closing])
    )


def _is_elementary(operation: str) -> bool:
    return OPERATIONS[operation].kind == "elementary"


def _differences(nodes: list[Node], dialect: Dialect) -> Iterator[str]:
    """Where the language does not promise the bits that were measured."""
    used = {node.operation for node in nodes if node.operands}
    loose = {name for name in used if _is_elementary(name)}
    loose |= used & {"divide", "sqrt", "mul_add"} if dialect.local else set()
    if loose:
        yield f"{dialect.name} does not promise a correctly rounded {', '.join(sorted(loose))}."
    if dialect.local and any(node.type.format == FLOAT16 for node in nodes):
        yield f"A device may give {dialect.types[FLOAT16].name} more than the 16 bits that were measured."


class _Function:
    def __init__(self, graph: Graph, name: str, dialect: Dialect) -> None:
        self.dialect, identifiers = dialect, Identifiers(dialect.name)
        self.name = identifiers.of_function(name)
        # A compiler may work out constant expressions in a wider type, so they are written as their values.
        varying, self.run = graph.after(graph.inputs), Run()
        for node in varying if dialect.local else ():  # GPU compilers honour only the built-in tests for NaN
            if "asks" in node.words:
                node.operands = (node.words["asks"][1][node.index],)
        for node in (node for node in varying if "whole_input" in node.words):
            given = node.words["whole_input"].data.item()
            node.operands, given.type = (given,), node.type
        self.nodes = [node for node in behind(graph.outputs, set(graph.nodes) - varying) if node.operands]
        self._computed, self._varying = set(self.nodes), varying
        if lines := [node.site.line for node in self.nodes if node.operation == "fetch"]:
            raise InputError(f"line {lines[0]}: a lookup in a texture or a table cannot be exported")
        doubles = [node for node in {*self.nodes, *graph.inputs, *graph.outputs} if _format(node) == FLOAT64]
        self.has_doubles = not all(map(self._fits_float32, doubles))
        self._narrows = bool(dialect.opening_with_doubles) and not self.has_doubles

        self.words: dict[Node, str] = {}
        self.parameters: list[str] = []
        inputs: dict[str, list[Node]] = {}
        for node in graph.inputs:
            inputs.setdefault(node.words["input"], []).append(node)
        for given, nodes in inputs.items():
            self.words |= zip(
                nodes, self._parameter(identifiers.new(given), nodes, _shape(nodes)), strict=True
            )
        self.returned = graph.outputs[0] if graph.names == ("",) else None
        self.results: list[tuple[str, Node]] = []
        for given, array in () if self.returned else named_results(graph.results):
            word = identifiers.new(given if re.match(r"\D", given) else f"result{given}")
            nodes = list(array.flat)
            self.results += zip(self._parameter(word, nodes, array.shape, True), nodes, strict=True)
        variables = assigned(self.nodes, graph.outputs) | {
            node for node in self.nodes if self._needs_variable(node)
        }
        if dialect.local:  # `precise` does not reach the arithmetic within a condition
            variables |= {x for node in self.nodes if node.decides for x in node.operands if not x.decides}
        self.words |= {node: identifiers.new(node.name) for node in self.nodes if node in variables}
        self.result, self.counter = identifiers.new("result"), identifiers.new("i")

    def _needs_variable(self, node: Node) -> bool:
        """In GLSL only a variable has a precision of its own."""
        is_float_cast = node.operation == "cast" and not isinstance(node.type, Integer)
        return is_float_cast and "{name}" not in self._type(node).cast

    def _fits_float32(self, node: Node) -> bool:
        """Whether a float64 is a float32 too, given that those before it are."""
        from_integer = any(isinstance(x.type, Integer) for x in node.operands)
        if (
            node.operation == "input"
            or from_integer
            or (node in self._computed and node.operation not in EXACT and not node.decides)
        ):
            return False
        fixed = [x for x in node.operands if x not in self._varying] if node in self._computed else [node]
        numbers = np.array([float(self.run.result(x)) for x in fixed if not x.decides])
        with np.errstate(over="ignore"):
            return bool((numbers.astype(np.float32) == numbers).all())

    def _format(self, node: Node) -> Any:
        return FLOAT32 if _format(node) == FLOAT64 and self._narrows else _format(node)

    def _type(self, node: Node) -> CodeType:
        format = self._format(node)
        if format not in self.dialect.types:
            place = f" (line {node.site.line})" if node.site.line else ""
            raise InputError(
                f"{self.dialect.name} has no type for {node.type.name}{place}; "
                "use float16, float32 or float64"
            )
        return self.dialect.types[format]

    def _parameter(self, word: str, nodes: list[Node], shape: Shape, is_result: bool = False) -> list[str]:
        """Declare it, and give the text of each component."""
        type = self._type(min(nodes, key=lambda node: node.type.spacing(Fraction(1))))
        way = (
            self.dialect.local * (not isinstance(nodes[0].type, Integer)) + self.dialect.result
        ) * is_result
        if type.vector and shape in ((2,), (3,), (4,)):
            self.parameters.append(f"{way}{type.vector.format(*shape)} {word}")
            return [f"{word}.{letter}" for letter in "xyzw"[: shape[0]]]
        word = f"*{word}" if is_result and not (shape or way) else word
        way = way or "const " * (len(shape) == 1 and not is_result)
        self.parameters.append(f"{way}{type.name} {word}{_brackets(shape)}")
        return [word + _brackets(index) for index in np.ndindex(shape)]

    def head(self) -> str:
        start = f"{self._type(self.returned).name if self.returned else 'void'} {self.name}("
        listed = ", ".join(parameter.replace(" ", "\0") for parameter in self.parameters) or "void"
        return textwrap.fill(f"{start}{listed})", WIDTH, subsequent_indent="    ").replace("\0", " ")

    def body(self) -> Iterator[str]:
        for node in (node for node in self.nodes if node in self.words):
            word = self.words[node]
            if node.operation == "repeat_add":
                i, (start, step, count) = self.counter, map(self._operand, node.operands)
                yield f"{self._declared(node)} {word} = {start};"
                yield f"for (float {i} = 0.0; {i} < {count}; {i}++) {word} += {step};"
            else:
                yield f"{self._declared(node)} {word} = {self._expression(node)};"
        yield from (f"{place} = {self._text(node)};" for place, node in self.results)
        if self.returned and self.dialect.local and self.returned not in self.words:
            yield f"{self._declared(self.returned)} {self.result} = {self._text(self.returned)};"
            yield f"return {self.result};"
        elif self.returned:
            yield f"return {self._text(self.returned)};"

    def _declared(self, node: Node) -> str:
        guard = "" if isinstance(node.type, Integer) else self.dialect.local
        return "bool" if node.decides else guard + self._type(node).name

    def _is_written_out(self, node: Node) -> bool:
        return node in self._computed and node not in self.words

    def _text(self, node: Node) -> str:
        return (
            self._expression(node)
            if self._is_written_out(node)
            else self.words.get(node) or self._literal(node)
        )

    def _operand(self, node: Node, bare: tuple[str, ...] = ()) -> str:
        """In brackets, unless it is a name, a call or one of the `bare` operations."""
        text = self._text(node)
        template = self._template(node) if self._is_written_out(node) else ""
        is_call = template[:1].isalpha() or template == "{}"
        is_simple = (is_call or node.operation in bare) if self._is_written_out(node) else text[0] != "-"
        return text if is_simple else f"({text})"

    def _template(self, node: Node) -> str:
        type = self._type(node)
        if node.operation.startswith(("cast", "wrap")):
            if isinstance(node.type, Integer) and node.operands[0].type is node.type:
                return "{}"
            return type.cast.replace("{name}", type.name)
        if "asks" in node.words and self.dialect.local:
            return node.words["asks"][0] + "({})"
        if self.dialect.local and self._format(node) == FLOAT64 and _is_elementary(node.operation):
            raise InputError(f"line {node.site.line}: {self.dialect.name} has no {node.operation} in float64")
        meaning = OPERATIONS[node.operation]
        text = {**TEXTS, **self.dialect.texts}.get(node.operation, meaning.text)
        return text if meaning.is_on_bits else text.replace("(", f"{type.function_suffix}(")

    def _expression(self, node: Node) -> str:
        template, type = self._template(node), self._type(node)
        if template[0].isalpha():
            text = template.format(*map(self._text, node.operands))
        else:  # a + b + c needs no brackets, and a + (b + c) keeps its own
            tighter = PRODUCTS if node.operation in SUMS else SUMS + PRODUCTS if node.decides else ()
            alike = next((group for group in (SUMS, PRODUCTS) if node.operation in group), ())
            first, *others = node.operands
            text = template.format(
                self._operand(first, tighter + alike), *(self._operand(x, tighter) for x in others)
            )
        rounds = type.every_step_cast and node.operation != "cast" and not node.decides
        return f"({type.name})({text})" if rounds else text

    def _literal(self, node: Node) -> str:
        if node.decides:
            return "true" if self.run.data(node) else "false"
        x = float(self.run.result(node))
        if not math.isfinite(x):
            return self.dialect.nan if math.isnan(x) else "-" * (x < 0) + self.dialect.infinity
        if isinstance(node.type, Integer):
            whole = wrapped(int(x), signed=node.type is INT32)
            return "-2147483647 - 1" if whole == -(2**31) else self._type(node).literal.format(whole)
        return self._type(node).literal.format(x if self._format(node) == FLOAT64 else str(np.float32(x)))


def _format(node: Node) -> Any:
    if isinstance(node.type, Integer):
        return node.type.name
    return None if node.type.reciprocal else node.type.format


def _shape(inputs: list[Node]) -> Shape:
    return tuple(i + 1 for i in inputs[-1].index)


def _brackets(numbers: Shape) -> str:
    return "".join(f"[{n}]" for n in numbers)
