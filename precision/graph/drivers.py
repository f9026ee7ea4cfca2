"""A shader's graph as a driver's compiler simplifies it.

Each rule is an identity of real numbers, so the truth stays as it is, and only roundings come and go. These
are the rules of Mesa's that can undo a careful order of sums; the tests check each against llvmpipe.
"""

import ast
from collections import Counter
from collections.abc import Container, Hashable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from precision.graph.nodes import Graph, Node, behind, constant

# J and K are literals. + and * match with their operands either way round.
CANCELLING = {
    "(a + b) - b": "a",
    "(a - b) + b": "a",
    "(a - b) - a": "-b",
    "(a + J) + K": "a + (J + K)",
    "(a + J) - K": "a + (J - K)",
    "(a - J) + K": "a + (K - J)",
    "(a - J) - K": "a - (J + K)",
    "(J - a) + K": "(J + K) - a",
    "(J - a) - K": "(J - K) - a",
    "K - (a + J)": "(K - J) - a",
    "K - (a - J)": "(K + J) - a",
    "K - (J - a)": "a + (K - J)",
}
# Only where nothing else uses the inner sum, as the shader is written. Once a term is cancelled Mesa may move
# a literal in more places, but whether that mends the harm hangs on the order of a sum's operands.
MOVING = {
    "(a + b) + K": "(a + K) + b",
    "(a + b) - K": "(a - K) + b",
    "(a - b) + K": "(a + K) - b",
    "(a - b) - K": "(a - K) - b",
}
INEXACT = CANCELLING | MOVING
# These change no finite result, but bring together what the others then cancel.
TIDYING = {"a - a": "0", "a + 0": "a", "a - 0": "a", "0 - a": "-a", "a * 1": "a"}
TIDYING |= {"--a": "a", "a + -b": "a - b", "a - -b": "a + b"}

OPERATORS = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.USub: "negate"}
COMMUTING = ("add", "multiply")

Pattern = Any  # a letter, a number, or a tuple of an operation and the patterns of its operands
Bound = dict[str, Node]  # by letter


def _pattern(x: Any) -> Pattern:
    match x:
        case str():
            return _pattern(ast.parse(x, mode="eval").body)
        case ast.BinOp():
            return OPERATORS[type(x.op)], _pattern(x.left), _pattern(x.right)
        case ast.UnaryOp():
            return OPERATORS[type(x.op)], _pattern(x.operand)
    return x.id if isinstance(x, ast.Name) else x.value


RULES: dict[str, list[tuple[str, Pattern, Pattern]]] = {operation: [] for operation in OPERATORS.values()}
for _old, _new in (TIDYING | INEXACT).items():
    RULES[_pattern(_old)[0]].append((_old, _pattern(_old), _pattern(_new)))


class Rewrite(NamedTuple):
    node: Node  # of the graph as it is written
    rule: str  # a key of `INEXACT`


def simplified(graph: Graph, instructions: Container[int]) -> tuple[Graph, list[Rewrite]]:
    """The graph with the same inputs, and what was rewritten; if nothing was, the graph itself.

    Only the nodes that those `instructions` of the shader made are rewritten.
    """
    compiler, new, rewrites = _Compiler(graph, instructions), dict[Node, Node](), list[Rewrite]()
    for node in graph.nodes:
        operands = tuple([new.get(x, x) for x in node.operands])
        made = node if operands == node.operands else with_operands(node, operands)
        new[node] = compiler.rewritten(made, node)
        rewrites += (Rewrite(node, rule) for rule in compiler.applied if rule in INEXACT)
        compiler.applied.clear()
    return (with_outputs(graph, [new[x] for x in graph.outputs]) if rewrites else graph), rewrites


def with_operands(node: Node, operands: tuple[Node, ...]) -> Node:
    return Node(node.operation, node.type, operands, node.constant, node.calls, node.index, node.words)


def with_outputs(graph: Graph, outputs: list[Node]) -> Graph:
    return replace(
        graph, outputs=tuple(outputs), nodes=tuple(behind(outputs, set(graph.inputs))), results=None
    )


class _Compiler:
    def __init__(self, graph: Graph, instructions: Container[int]) -> None:
        self.instructions, self.applied = instructions, list[str]()
        self._numbers: dict[Node, int] = {}  # the same for nodes that compute the same thing
        self._keys: dict[Hashable, int] = {}
        self._literals: set[Node] = set()  # and what is made of those alone
        distinct = {self._numbers[self._note(node)]: node for node in graph.nodes}.values()
        used = [*graph.outputs, *(x for node in distinct for x in node.operands)]
        self._uses = Counter(map(self._numbers.get, used))
        self._shared: set[Node] = set()  # the nodes that stand for one with several uses

    def rewritten(self, node: Node, written: Node | None = None) -> Node:
        """After every rule that matches, each in its turn. It stands for a node that was `written`."""
        if node not in self._numbers:
            self._note(node)
        if node.operation in RULES and node not in self._literals and self._is_open(node):
            node = next(self._results(node), node)
        if written and self._uses[self._numbers[written]] > 1:
            self._shared.add(node)
        return node

    def _results(self, node: Node) -> Iterator[Node]:
        for rule, old, new in RULES[node.operation]:
            if rule not in MOVING or self._shared.isdisjoint(set(node.operands) - self._literals):
                for bound in self._matches(old, node, {}):
                    self.applied.append(rule)
                    yield self._built(new, bound, node)

    def _is_open(self, node: Node) -> bool:
        return node.words.get("instruction") in self.instructions

    def _note(self, node: Node) -> Node:
        """A uniform may be a constant of the graph, but it has a name, and a driver does not know it."""
        key: Hashable = node
        if node.operation == "constant" and "name" not in node.words:
            key = node.type, node.constant.item()
            self._literals.add(node)
        elif node.operands:
            numbers = [self._numbers.get(x, id(x)) for x in node.operands]
            numbers = sorted(numbers) if node.operation in COMMUTING else numbers
            key = node.operation, node.type, id(node.constant), *numbers
            if node.operation in RULES and self._literals.issuperset(node.operands):
                self._literals.add(node)
        self._numbers[node] = self._keys.setdefault(key, len(self._keys))
        return node

    def _matches(self, pattern: Pattern, node: Node, bound: Bound) -> Iterator[Bound]:
        if isinstance(pattern, str):
            is_same = pattern not in bound or self._numbers.get(bound[pattern]) == self._numbers.get(node)
            if is_same and (pattern.islower() or node in self._literals):
                yield {pattern: node} | bound
        elif not isinstance(pattern, tuple):
            if node in self._literals and not node.operands and node.constant.item() == pattern:
                yield bound
        elif node.operation == pattern[0] and self._is_open(node) and node not in self._literals:
            for first, *second in (node.operands, node.operands[::-1])[: 1 + (node.operation in COMMUTING)]:
                for each in self._matches(pattern[1], first, bound):
                    yield from self._matches(pattern[2], second[0], each) if second else [each]

    def _built(self, pattern: Pattern, bound: Bound, like: Node) -> Node:
        if isinstance(pattern, str):
            return bound[pattern]
        if not isinstance(pattern, tuple):
            return self._note(replace(constant(pattern, like.type), words=like.words))
        operands = tuple(self._built(part, bound, like) for part in pattern[1:])
        return self.rewritten(Node(pattern[0], like.type, operands, words=like.words))
