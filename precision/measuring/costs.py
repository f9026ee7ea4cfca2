"""What a kernel or an interpolation method costs, in operations as they are written."""

from collections.abc import Callable, Iterable
from inspect import signature
from typing import Any, NamedTuple

from precision.graph.nodes import Node
from precision.graph.tracing import trace_kernel
from precision.measuring.config import Config, draw
from precision.measuring.measurement import CaseLike, as_case
from precision.numbers.names import number

AS_WRITTEN = "float32:fma"  # a type in which a multiply-add stays one node


class Cost(NamedTuple):
    """A multiply-add counts as a multiply and an add. Whatever is not a multiply or a divide is an add."""

    adds: int
    multiplies: int
    divides: int
    total: int


def cost(kernel: Callable[..., Any], /, **lengths: int) -> Cost:
    """The operations of a kernel. Each argument is one number, or a vector of the length given for its name.

    >>> cost(lambda ends, t: ends[0] + t * (ends[1] - ends[0]), ends=2)
    Cost(adds=2, multiplies=1, divides=0, total=3)
    """
    shapes = {name: (lengths[name],) if name in lengths else () for name in signature(kernel).parameters}
    return _count(trace_kernel(kernel, number(AS_WRITTEN), shapes).nodes)


def cost_per_pixel(case: CaseLike, method: Any = None, **options: Any) -> Cost:
    """The operations that a method repeats along a row, for the case's first component.

    `options` are those of `pr.measure`. A running sum costs one add, since its start belongs to the row.
    """
    config = Config.of(**{"number": AS_WRITTEN, "method": method} | options)
    graph = draw(as_case(case), config).interpolation(0).graph()
    *_, x, _ = graph.inputs
    along_row, waiting = graph.after([x]), list(graph.outputs)
    per_pixel: set[Node] = set()
    while waiting:
        if (node := waiting.pop()) in along_row and node not in per_pixel:
            per_pixel.add(node)
            waiting += () if node.operation == "repeat_add" else node.operands
    return _count(per_pixel)


def _count(nodes: Iterable[Node]) -> Cost:
    done = [node.operation for node in nodes if node.operands]
    divides, multiplies = done.count("divide"), done.count("multiply") + done.count("mul_add")
    adds = len(done) - divides - done.count("multiply")
    return Cost(adds, multiplies, divides, adds + multiplies + divides)
