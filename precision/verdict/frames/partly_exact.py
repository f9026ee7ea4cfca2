"""A shader's graph with only a part of it rounding. The rest runs in float64, from the inputs as typed."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from precision.graph.nodes import Graph, Node, behind, constant
from precision.languages.stated import allows
from precision.numbers import names
from precision.numbers.value import NumberType
from precision.verdict.hashes import Hash, steady_nodes

WIDE = names.number("float64")


def rounding_only(graph: Graph, outputs: Collection[Node]) -> Graph:
    """Its other outputs are exact."""
    inputs, rounded = _wide_inputs(graph)
    exact = _copies(graph.nodes, dict(inputs), widens=True)
    rounded = _copies(graph.nodes, rounded, widens=False)
    return _graph(graph, inputs, [(rounded if x in outputs else exact)[x] for x in graph.outputs])


def tamed(graph: Graph, hashes: list[Hash], uniforms: Collection[Node], unrounded: Collection[Node]) -> Graph:
    """With hashes that no rounding changes.

    One of a lattice's cell, or of inputs that arrive `unrounded`, is exact from there on. Any other has no
    value that two pictures would share, and is a half.
    """
    periods = {each.result: each.period for each in hashes}
    steady, (inputs, drawn) = steady_nodes(graph, {*periods, *uniforms}), _wide_inputs(graph)
    exact, wraps = {x: inputs[x] for x in unrounded}, _own_floors(hashes)
    for node in (x for x in graph.nodes if x not in drawn):
        _copies([node], drawn, widens=False)
        if node.operation == "floor" and node.operands[0] not in steady and node not in wraps:
            exact[node] = _cast(drawn[node], WIDE)
        elif all(x in exact for x in node.operands):
            _copies([node], exact, widens=True)
        elif node.decides:
            exact[node] = drawn[node]
        if node in periods:
            drawn[node] = _cast(exact.setdefault(node, constant(periods[node] / 2, WIDE)), node.type)
    return _graph(graph, inputs, [drawn[x] for x in graph.outputs])


def forgiven(graph: Graph) -> Graph:
    """With no rounding within the lines that have `precision: allow`."""
    (inputs, drawn), exact = _wide_inputs(graph), dict[Node, Node]()
    for node in (x for x in graph.nodes if x not in drawn):
        if allows(node.site):
            own = {x: exact.get(x) or inputs.get(x) or _cast(drawn[x], _wide(x.type)) for x in node.operands}
            exact[node] = _copies([node], own, widens=True)[node]
            drawn[node] = _cast(exact[node], node.type)
        _copies([node], drawn, widens=False)
    return _graph(graph, inputs, [drawn[x] for x in graph.outputs])


def _own_floors(hashes: list[Hash]) -> set[Node]:
    """The floors that the hashes themselves wrap by."""
    wholes = [each.result.operands[1] for each in hashes]
    return {x for whole in wholes for x in ([whole] if whole.operation == "floor" else whole.operands)}


def _wide(type: NumberType) -> NumberType:
    return WIDE if type.format else type  # an integer stays one


def _cast(node: Node, type: NumberType) -> Node:
    return node if node.type is type or node.decides else Node("cast", type, (node,), words=node.words)


def _wide_inputs(graph: Graph) -> tuple[dict[Node, Node], dict[Node, Node]]:
    """For each input a new one that does not round, and that rounded as the old one was."""
    inputs = {x: Node("input", _wide(x.type), index=x.index, words=x.words) for x in graph.inputs}
    return inputs, {x: _cast(new, x.type) for x, new in inputs.items()}


def _copies(nodes: Iterable[Node], known: dict[Node, Node], widens: bool) -> dict[Node, Node]:
    for x in (x for x in nodes if x not in known):
        type, operands = _wide(x.type) if widens else x.type, tuple(known[each] for each in x.operands)
        known[x] = Node(x.operation, type, operands, x.constant, x.calls, x.index, x.words)
    return known


def _graph(graph: Graph, inputs: dict[Node, Node], outputs: list[Node]) -> Graph:
    return replace(graph, inputs=tuple(inputs.values()), outputs=tuple(outputs), nodes=tuple(behind(outputs)))
