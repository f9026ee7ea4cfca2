"""A Python kernel or an FPCore formula as terms, which can be rewritten and are a kernel again."""

from __future__ import annotations

import keyword
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from precision.analysis.rewriting.blame import Statement
from precision.analysis.rewriting.moves import Move
from precision.analysis.rewriting.sampled import SampledGraph
from precision.analysis.rewriting.spelling import Spelling, Text
from precision.analysis.rewriting.terms import AXES, CONDITIONS, INSTRUCTIONS, Term, Values, leaf, number
from precision.errors import InputError
from precision.graph.nodes import Graph, Node
from precision.graph.source import Site
from precision.graph.tracing import Shape, component_name, each_result, named_results
from precision.languages.spirv.values import scalars
from precision.numbers.scope import scope
from precision.numbers.value import TRACING, NumberType, Value, components, stack

RENAMED = {"absolute": "abs", "mul_add": "fma"}
OF_VECTORS = ("dot", "cross", "length", "normalize")
BY_COMPONENT = ("add", "subtract", "multiply", "divide", "negate")
DEEPEST = 100  # operations, one within another


@dataclass(frozen=True, eq=False)
class TermKernel:
    """A kernel. It has a term for each number or short vector among its results."""

    name: str
    shapes: Mapping[str, Shape]
    results: Any  # arrays of nodes as the first kernel returned them, which give the results their form
    terms: tuple[Term, ...]
    steps: tuple[str, ...] = ()
    assumed: tuple[Term, ...] = ()

    has_cpu = False

    @classmethod
    def of(cls, name: str, graph: Graph, shapes: Mapping[str, Shape], plain: NumberType) -> TermKernel:
        depths, terms = dict[Node, int](), dict[Node, Term]()
        for node in graph.nodes:
            depths[node] = max((depths[x] + 1 for x in node.operands), default=0)
            if depths[node] > DEEPEST:
                raise InputError(f"{name} has operations over {DEEPEST} deep, past the limit for rewriting")
            terms[node] = _term_of(node, terms, shapes, plain)
        groups = (group for _, nodes in named_results(graph.results) for group in _groups(nodes))
        return cls(
            name, shapes, graph.results, tuple(_gathered([terms[x] for x in group]) for group in groups)
        )

    def __call__(self, /, **inputs: Value) -> Any:
        known: dict[Term, Any] = {}
        for name, shape in self.shapes.items():
            if _is_vector(shape):
                known[leaf(name, shape)] = tuple(components(inputs[name]))
            else:
                known |= {leaf(component_name(name, i, shape)): inputs[name][i] for i in np.ndindex(shape)}
        tracer = TRACING.get()
        with scope(site=Site(self.name, 0, variable="t")):
            values = Values(known, tracer)
            parts = (
                x if isinstance(x, Value) else tracer.of(x)
                for term in self.terms
                for x in scalars(values[term])
            )

            def result(nodes: np.ndarray) -> Value:
                joined = stack([next(parts) for _ in nodes.flat])
                return Value(joined.type, joined.data.reshape(nodes.shape))

            return each_result(result, self.results)

    def statements(
        self, sample: Callable[[TermKernel], SampledGraph]
    ) -> tuple[SampledGraph, list[Statement]]:
        sampled = sample(self)
        inputs, outputs = {node.name: node for node in sampled.graph.inputs}, iter(sampled.graph.outputs)

        def given(x: Term) -> Any:
            return (
                tuple(inputs[f"{x.detail.text}.{axis}"] for axis in AXES[: x.shape[0]])
                if x.shape
                else inputs[x.detail.text]
            )

        statements = []
        for i, term in enumerate(self.terms):
            run = {x: given(x) for x in term.parts() if x.op == "leaf"}
            run[term] = tuple(next(outputs) for _ in range(term.shape[0])) if term.shape else next(outputs)
            statements.append(Statement(term, {}, [run], lambda _: True, Site(self.name, 0), i))
        return sampled, [each for each in statements if not each.term.is_constant]

    def rewritten(self, statement: Statement, move: Move) -> TermKernel:
        terms = tuple(move.term if i == statement.handle else x for i, x in enumerate(self.terms))
        return replace(
            self, terms=terms, steps=(*self.steps, *move.steps), assumed=(*self.assumed, *move.assumed)
        )

    @property
    def python(self) -> str:
        """As a function. What is used twice goes in a variable."""
        whole = Term("vec", *self.terms)
        uses = Counter(x for part in whole.parts() for x in part.args if x.args and x.op != "swizzle")
        names = (name for n in count(1) if (name := f"t{n}") not in self.shapes)
        known, lines = dict[Term, Text](), []
        for term in sorted((x for x in uses if uses[x] > 1), key=lambda x: x.order):
            lines.append(f"{(name := next(names))} = {Spelling('Python', known)(term).text}")
            known[term] = Text(name)
        texts = (Spelling("Python", known)(term).text for term in self.terms)

        def returned(results: Any) -> str:
            if isinstance(results, dict):
                return f"{{{', '.join(f'{key!r}: {returned(x)}' for key, x in results.items())}}}"
            if isinstance(results, tuple):
                return f"({', '.join(map(returned, results))}{',' * (len(results) == 1)})"
            parts = [next(texts) for _ in _groups(results)]
            return f"[{', '.join(parts)}]" if parts[1:] else parts[0]

        name = self.name if re.fullmatch(r"\w+", self.name) and not keyword.iskeyword(self.name) else "cured"
        lines.append(f"return {returned(self.results)}")
        return "\n    ".join([f"def {name}({', '.join(self.shapes)}):", *lines])


def _is_vector(shape: Shape) -> bool:
    return len(shape) == 1 and 2 <= shape[0] <= 4


def _groups(nodes: np.ndarray) -> list[list[Node]]:
    return [list(nodes)] if _is_vector(nodes.shape) else [[node] for node in nodes.flat]


def _term_of(node: Node, terms: Mapping[Node, Term], shapes: Mapping[str, Shape], plain: NumberType) -> Term:
    op = RENAMED.get(node.operation, node.operation)
    if op == "input":
        name = node.words["input"]
        return (
            _component(leaf(name, shapes[name]), node.index) if _is_vector(shapes[name]) else leaf(node.name)
        )
    if op == "constant":
        if not abs(x := node.constant.item()) < np.inf:
            raise InputError(f"line {node.site.line}: a formula with the constant {x} cannot be rewritten")
        return number(x) if node.type is plain else Term("cast", number(x), detail=node.type)
    if (call := node.words.get("call")) and call.name in OF_VECTORS and isinstance(call.result, Value):
        places = [i for i in np.ndindex(call.result.data.shape) if call.result.data[i] is node]
        vectors = [list(x.data) for x in call.arguments if isinstance(x, Value) and _is_vector(x.data.shape)]
        if places and len(vectors) == len(call.arguments) and all(x in terms for v in vectors for x in v):
            return _component(
                Term(call.name, *(_gathered([terms[x] for x in v]) for v in vectors)), places[0]
            )
    if op not in (*INSTRUCTIONS, *CONDITIONS, "where", "cast"):
        raise InputError(f"line {node.site.line}: a formula with {op} cannot be rewritten")
    return Term(op, *(terms[x] for x in node.operands), detail=node.type if op == "cast" else None)


def _component(vector: Term, index: Shape) -> Term:
    return Term("swizzle", vector, detail=AXES[index[0]]) if index else vector


def _gathered(parts: list[Term]) -> Term:
    """Components as one vector, with what is done to them all done once."""
    first, *rest = parts
    if rest and len(set(parts)) > 1 and all(x.op == first.op for x in rest):
        if first.op == "swizzle" and all(x.args == first.args for x in rest):
            axes, (vector,) = "".join(x.detail for x in parts), first.args
            return vector if axes == AXES[: vector.shape[0]] else Term("swizzle", vector, detail=axes)
        if first.op in BY_COMPONENT:
            columns = zip(*(x.args for x in parts), strict=True)
            return Term(first.op, *(_gathered(list(x)) if len(set(x)) > 1 else x[0] for x in columns))
    return Term("vec", *parts) if rest else first
