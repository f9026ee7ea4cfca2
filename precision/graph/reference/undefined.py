"""Where a graph surely has no true value. An enclosure alone cannot tell that from an overflow or a doubt."""

from functools import reduce
from typing import Any

from precision.graph.nodes import Graph, Node
from precision.graph.reference.simplifying import Algebra, Term
from precision.numbers.literal import exact_scalar


def undefined(graph: Graph) -> Graph:
    """For each output a condition. Where that holds, the output has no true value."""
    algebra = Algebra()
    both, either = algebra.both, algebra.either
    lacks: dict[Node, Term] = dict.fromkeys(graph.inputs, False)
    for node in graph.nodes:
        if node in lacks:
            continue
        inherited = [lacks[x] for x in node.operands]
        if node.operation == "where":
            condition, (unknown, first, second) = node.operands[0], inherited
            taken = either(both(condition, first), both(algebra.invert(condition), second))
            lacks[node] = either(unknown, taken)
        elif node.operation in ("both", "either"):  # one side may decide it alone
            p, q = node.operands if node.operation == "both" else map(algebra.invert, node.operands)
            lacks[node] = both(either(*inherited), both(either(inherited[0], p), either(inherited[1], q)))
        else:
            lacks[node] = reduce(either, inherited, _out_of_domain(algebra, node))
    always = algebra.less(algebra.zero, algebra.one)
    conditions: dict[Any, Any] = {True: always, False: algebra.invert(always)}
    return Graph.of(graph.inputs, [conditions.get(lacks[x], lacks[x]) for x in graph.outputs])


def _out_of_domain(algebra: Algebra, node: Node) -> Term:
    zero = algebra.zero
    match node.operation, node.operands:
        case "constant", _:
            return isinstance(exact_scalar(node.constant.item()), float)
        case "divide" | "divide_int32" | "divide_uint32" | "modulo_int32" | "modulo_uint32", (_, b):
            return algebra.equal(b, zero)
        case "sqrt", (a,):
            return algebra.less(a, zero)
        case "log" | "log2", (a,):
            return algebra.less_equal(a, zero)
        case "asin" | "acos", (a,):
            return algebra.less(algebra.one, algebra.apply("absolute", a))
        case "atan2", (y, x):
            return algebra.both(algebra.equal(y, zero), algebra.equal(x, zero))
        case "pow" | "power", (a, b):
            at_zero = algebra.both(algebra.less_equal(a, zero), algebra.less_equal(b, zero))
            return algebra.either(algebra.less(a, zero), at_zero)
    return False
