"""Results that wrap around: after `fract`, 0.99 is 0.02 from 0.01, and a repeating texture agrees."""

from precision.graph.nodes import Node, constant
from precision.numbers.scope import scope
from precision.numbers.value import Value


def repeating(coordinate: Value) -> Value:
    """The same traced numbers, marked as a coordinate in a texture that repeats."""
    with scope(repeats=True):
        return Value(coordinate.type, coordinate.type.nodes("cast", coordinate.data))  # type: ignore[attr-defined]


def period_of(output: Node) -> Node | None:
    """What a result wraps at, if it ends in x − floor(x) or x − y·floor(x/y), or is `repeating`."""
    one = constant(1, output.type)
    while output.operation == "cast" or (output.operation == "where" and "masks" in output.words):
        if "repeats" in output.words:
            return one
        output = max(output.operands[-2:], key=lambda node: len(node.operands))
    match output:
        case Node("subtract", _, (x, Node("floor", _, (same,)))) if x is same:
            return one
        case Node(
            "subtract", _, (x, Node("multiply", _, (y, Node("floor", _, (Node("divide", _, parts),)))))
        ):
            return y if parts[0] is x and _same(parts[1], y) else None
    return None


def _same(a: Node, b: Node) -> bool:
    return a is b or (a.operation == b.operation == "constant" and a.constant == b.constant)
