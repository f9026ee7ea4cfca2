"""Names for a graph's operations, from the words of their scopes and from the source text."""

import ast
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from precision.graph.following import Run
from precision.graph.nodes import Node
from precision.graph.source import Site
from precision.numbers.operations import OPERATIONS


class Names:
    """Names an operation for the variable that it goes to."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self._routes: dict[tuple[str, str], set[tuple[Site, ...]]] = defaultdict(set)
        for node in nodes:
            *outer, site = node.sites
            self._routes[site.file, site.function].add(tuple(outer))

    def cause(self, node: Node) -> str:
        """The column of the budget that an operation's rounding belongs to."""
        return node.words.get("stage", "input" if node.operation == "input" else "arithmetic")

    def name(self, node: Node) -> str:
        """Such as `t`, or `dot(q, t.a) > weighted_sum`."""
        if "name" in node.words:
            return node.name
        if not node.operands:
            return "stored" if self.cause(node) == "input" else "constant"
        if node.operation == "cast" and self.cause(node) == "input":
            return "loaded"
        # A function that is called from several places is told apart by the calls that lead to it.
        *outer, site = node.sites
        routes = self._routes[site.file, site.function]
        calls = [
            call.variable if call.whole else ast.unparse(call.expression)
            for call in outer
            if call.expression and any(call not in route for route in routes)
        ]
        return " > ".join([*calls[-2:], site.variable])

    def expression(self, node: Node) -> str:
        """The source text of just this operation, or its symbol where there is no source."""
        if not node.operands or node.operation == "cast":
            return node.words.get("expression", f"round to {node.type.name}")
        text = node.site.expression
        if text is None:
            meaning, within = OPERATIONS.get(node.operation), node.words.get("within")
            symbol = meaning.text.replace("{}", "").strip(" (),") if meaning else node.operation
            return f"{symbol} in {within}" if within and within != symbol else symbol
        if isinstance(text, ast.Call) and len(text.args) == 3 and "unfused" in node.words:
            a, b, c = text.args
            product = ast.BinOp(a, ast.Mult(), b)
            rest = ast.Constant(...) if isinstance(c, ast.Call) else c
            text = {"multiply": product, "add": ast.BinOp(product, ast.Add(), rest)}.get(node.operation, text)
        return ast.unparse(text)


class Carried(NamedTuple):
    """What a number is about."""

    vertices: frozenset[int] = frozenset()  # 0 to 2 are the triangle's own, and the clipper's follow
    carries: tuple[int, str] = (0, "")  # the weight (1) or an attribute (2), which its results carry on
    field: str = ""


class Cut(NamedTuple):
    plane: str
    ends: frozenset[int]


class PipelineNames(Names):
    """Follows the data through the graph of one triangle, and adds the field, vertex and clip plane."""

    def __init__(self, nodes: Iterable[Node], run: Run) -> None:
        nodes = sorted(set(nodes), key=lambda node: node.order)
        super().__init__(nodes)
        self.cuts: list[Cut] = []
        self.subjects: dict[Node, Carried] = {}
        for node in nodes:
            sources = [self.subjects.get(x, Carried()) for x in run.operands(node)]
            self.subjects[node] = self._derived(node, sources) if sources else self._given(node)

    def _given(self, node: Node) -> Carried:
        """Arrays of the case are (triangles, vertices) or (triangles, vertices, fields)."""
        if matrix := node.words.get("matrix"):
            return Carried(field="row {}, column {} of {}".format(*node.index[-2:], matrix))
        vertex = frozenset(node.index[1:2] if self.cause(node) == "input" else ())
        if not (carried := node.words.get("carries")):
            return Carried(vertex, field=_field(node))
        carries = (1, carried) if isinstance(carried, str) else (2, carried[node.index[-1]])
        return Carried(vertex, carries, carries[1])

    def _derived(self, node: Node, sources: list[Carried]) -> Carried:
        if node.operation == "cast":
            return sources[0]
        vertices = frozenset().union(*(source.vertices for source in sources))
        carries = max(source.carries for source in sources)
        if self.cause(node) == "clipping" and len(vertices) > 1:
            vertices = frozenset([self._joined(vertices, node.words.get("plane", ""))])
        return Carried(vertices, carries, _field(node) or carries[1])

    def _joined(self, vertices: frozenset[int], plane: str) -> int:
        """The vertex that the clipper is making, when it mixes numbers from two."""
        newest = max(vertices)
        if not plane or (newest >= 3 and self.cuts[newest - 3].plane == plane):
            return newest
        if Cut(plane, vertices) not in self.cuts:
            self.cuts.append(Cut(plane, vertices))
        return 3 + self.cuts.index(Cut(plane, vertices))

    def name(self, node: Node) -> str:
        """Such as `u of cut 2, near plane: cut`, or `u: dot(q, t.a) > weighted_sum`."""
        if self.cause(node) == "shader":
            return super().name(node)
        vertices, _, field = self.subjects[node]
        place = " and ".join(map(vertex_name, sorted(vertices))) if len(vertices) < 3 else ""
        subject = " of ".join(filter(None, [field, place]))
        if plane := node.words.get("plane"):
            subject = ", ".join(filter(None, [subject, f"{plane} plane"]))
        return ": ".join(filter(None, [subject, super().name(node)]))

    def legend(self, nodes: Iterable[Node]) -> dict[str, str]:
        """How each of the clipper's vertices among `nodes` came about."""
        made = sorted({v for node in nodes for v in self.subjects[node].vertices if v >= 3})
        return {
            vertex_name(vertex): "where the {} plane meets the edge from {} to {}".format(
                self.cuts[vertex - 3].plane, *map(vertex_name, sorted(self.cuts[vertex - 3].ends))
            )
            for vertex in made
        }


def _field(node: Node) -> str:
    return "".join(node.words.get("fields", "")[i : i + 1] for i in node.index[-1:])


def vertex_name(number: int) -> str:
    return f"vertex {number}" if number < 3 else f"cut {number - 2}"
