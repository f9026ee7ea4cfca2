"""Names for recorded operations: the stage, the vertex and field worked on, and the variable assigned."""

import ast
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from precision.graph.source import Site
from precision.graph.tape import Entry
from precision.measuring.config import load_triangles
from precision.pipeline.clip import ATTRIBUTES, clip
from precision.pipeline.geometry import multiply_then_add

SYMBOLS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}


class Subject(NamedTuple):
    """What a number is about."""

    vertices: frozenset[int] = frozenset()  # 0 to 2 are the triangle's own, and the clipper's follow
    carries: tuple[int, str] = (0, "")  # the weight (1) or an attribute (2), which its results carry on
    field: str = ""


class Cut(NamedTuple):
    plane: str
    ends: frozenset[int]


def _lies_in(site: Site, function: Callable[..., Any]) -> bool:
    return site.function == function.__name__ and site.file == function.__code__.co_filename


def sites_of(entry: Entry) -> list[Site]:
    """The calls that led to an operation, outermost first. A two-step `mul_add` counts as an operator."""
    return [site for site in entry.stack.sites if not _lies_in(site, multiply_then_add)]


def cause_of(entry: Entry) -> str:
    """The column of the budget that an operation's rounding belongs to."""
    for function, cause in ((load_triangles, "input"), (clip, "clipping")):
        if any(_lies_in(site, function) for site in entry.stack.sites):
            return cause
    return {"snap": "snapping", "convert": "output"}.get(entry.operation, "arithmetic")


class Names:
    """Follows the data through a tape of one triangle, whose components have these `attributes` as names."""

    def __init__(self, entries: Sequence[Entry], attributes: Sequence[str]) -> None:
        self.attributes = attributes
        self.cuts: list[Cut] = []
        self.subjects: dict[Entry, Subject] = {}
        self._routes: dict[tuple[str, str], set[tuple[Site, ...]]] = defaultdict(set)
        for entry in entries:
            self.subjects[entry] = self._derived(entry) if entry.operands else self._given(entry)
            *outer, site = sites_of(entry)
            self._routes[site.file, site.function].add(tuple(outer))

    def _given(self, entry: Entry) -> Subject:
        if cause_of(entry) != "input":
            return Subject()
        if entry.shape == (4, 4):
            return Subject(field="row {}, column {} of the camera's matrix".format(*entry.index))
        vertex = frozenset(entry.index[1:2])
        if any(site.variable == "position" for site in entry.stack.sites):
            return Subject(vertex, field="xyzw"[entry.index[2]])
        carries = (2, self.attributes[entry.index[2]]) if len(entry.shape) == 3 else (1, "weight")
        return Subject(vertex, carries, carries[1])

    def _derived(self, entry: Entry) -> Subject:
        sources = [self.subjects[operand] for operand in entry.operands]
        if entry.operation == "convert":
            return sources[0]
        vertices = frozenset().union(*(source.vertices for source in sources))
        carries, cause = max(source.carries for source in sources), cause_of(entry)
        field = carries[1]
        whole_vertex = len(entry.shape) == 2 and entry.shape[1] == ATTRIBUTES.start + len(self.attributes)
        if (cause == "input" or (cause == "clipping" and whole_vertex)) and entry.index[-1] < 4:
            field = "xyzw"[entry.index[-1]]
        if cause == "clipping" and len(vertices) > 1:
            vertices = frozenset([self._joined(vertices, _plane(entry))])
        return Subject(vertices, carries, field)

    def _joined(self, vertices: frozenset[int], plane: str) -> int:
        """The vertex that the clipper is making, when it mixes numbers from two."""
        newest = max(vertices)
        if not plane or (newest >= 3 and self.cuts[newest - 3].plane == plane):
            return newest
        if Cut(plane, vertices) not in self.cuts:
            self.cuts.append(Cut(plane, vertices))
        return 3 + self.cuts.index(Cut(plane, vertices))

    def name(self, entry: Entry) -> str:
        """Such as `u of cut 2, near plane: cut`, or `u: dot(q, t.a) > weighted_sum`."""
        vertices, _, field = self.subjects[entry]
        place = " and ".join(map(_vertex, sorted(vertices))) if len(vertices) < 3 else ""
        subject = " of ".join(filter(None, [field, place]))
        if plane := _plane(entry):
            subject = ", ".join(filter(None, [subject, f"{plane} plane"]))
        return ": ".join(filter(None, [subject, self._variable(entry)]))

    def _variable(self, entry: Entry) -> str:
        *outer, site = sites_of(entry)
        if entry.operation == "round":
            return "stored" if cause_of(entry) == "input" else "constant" if outer else site.variable
        if entry.operation == "convert" and cause_of(entry) == "input":
            return "loaded"
        if entry.operation == "absorb":
            return f"{self._variable(entry.operands[0])}, less the error that snapping hides"
        if entry.operation == "snap":
            return f"{self._variable(entry.operands[0].operands[0])}, snapped"
        # A function that is called from several places is told apart by the calls that lead to it.
        routes = self._routes[site.file, site.function]
        calls = [
            call.variable if call.whole else ast.unparse(call.expression)
            for call in outer[1:]
            if call.expression and any(call not in route for route in routes)
        ]
        return " > ".join([*calls[-2:], site.variable])

    def legend(self, entries: Sequence[Entry]) -> dict[str, str]:
        """How each of the clipper's vertices among `entries` came about."""
        made = sorted({v for entry in entries for v in self.subjects[entry].vertices if v >= 3})
        return {
            _vertex(vertex): "where the {} plane meets the edge from {} to {}".format(
                self.cuts[vertex - 3].plane, *map(_vertex, sorted(self.cuts[vertex - 3].ends))
            )
            for vertex in made
        }


def expression(entry: Entry) -> str:
    """The source text of just this operation, or its symbol where there is no source."""
    node = sites_of(entry)[-1].expression
    if entry.operation in ("round", "convert"):
        return f"round to {entry.number}"
    if entry.operation in ("absorb", "snap") or node is None:
        return SYMBOLS.get(entry.operation, entry.operation)
    if isinstance(node, ast.Call) and len(node.args) == 3:
        a, b, c = node.args
        product = ast.BinOp(a, ast.Mult(), b)
        rest = ast.Constant(...) if isinstance(c, ast.Call) else c
        node = {"multiply": product, "add": ast.BinOp(product, ast.Add(), rest)}.get(entry.operation, node)
    return ast.unparse(node)


def _vertex(number: int) -> str:
    return f"vertex {number}" if number < 3 else f"cut {number - 2}"


def _plane(entry: Entry) -> str:
    """The clip plane being worked on. The clipper's own variable still names the last once it is done."""
    in_loop = cause_of(entry) == "clipping" and not _lies_in(entry.stack.sites[-1], clip)
    return entry.stack.words.get("plane", "") if in_loop else ""
