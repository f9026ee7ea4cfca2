"""Whether a shader's results stay the same when some of its inputs are shifted together.

It is read from the graph and not from samples, so it holds at every time and in every place.
"""

import math
from collections.abc import Collection, Sequence
from fractions import Fraction

from precision.graph.nodes import Graph, Node, replay
from precision.numbers import names

PERIODS = {
    "floor": Fraction(1),
    "sin": Fraction(math.tau),
    "cos": Fraction(math.tau),
    "tan": Fraction(math.pi),
}
MULTIPLES = 100  # of the longest period, in search of a common one
AS_TYPED = 2.0**-21  # relative: how far rounding a few literals to float32 takes two rates out of step


def periods_of(graph: Graph, shifted: Collection[str]) -> list[Fraction] | None:
    """No result changes under a shift that is a multiple of all of these. None if no such shift is known."""
    varying = graph.after(graph.inputs)
    fixed = replay([node for node in graph.nodes if node not in varying], {}, names.number("float64"))
    constants = {node: Fraction(float(x)) for node, x in fixed.items() if math.isfinite(x)}
    rates, periods = dict[Node, Fraction](), list[Fraction]()  # a node moves by its rate times the shift
    for node in graph.nodes:
        own = [rates[x] for x in node.operands]
        if not any(own):
            rates[node] = Fraction(node.operation == "input" and node.words["input"] in shifted)
        elif period := PERIODS.get("floor" if "repeats" in node.words else node.operation):
            periods.append(period / abs(own[0]))
            rates[node] = own[0] * (node.operation == "floor")
        elif (rate := _rate(node, own, [constants.get(x) for x in node.operands])) is not None:
            rates[node] = rate
        else:
            return None
    return None if any(rates[output] for output in graph.outputs) else periods


def _rate(node: Node, rates: list[Fraction], constants: list[Fraction | None]) -> Fraction | None:
    """Of an operation that has a moving operand. None unless it moves by the same amount everywhere."""
    match node.operation, rates, constants:
        case "cast", [a], _:
            return a
        case "negate", [a], _:
            return -a
        case "add", [a, b], _:
            return a + b
        case "subtract", [a, b], _:
            return a - b
        case "multiply", [a, _], [_, Fraction() as factor]:
            return a * factor
        case "multiply", [_, b], [Fraction() as factor, _]:
            return factor * b
        case "divide", [a, _], [_, Fraction() as divisor] if divisor:
            return a / divisor
        case "mul_add", [a, b, c], [x, y, _] if (not a or y is not None) and (not b or x is not None):
            return a * (y or 0) + b * (x or 0) + c
        case "less" | "less_equal" | "equal", [a, b], _ if a == b:
            return Fraction(0)
        case "where", [_, a, b], _ if a == b or "masks" in node.words:  # a mask's 0 is nothing that is seen
            return a or b
    return None


def common_period(periods: Sequence[Fraction]) -> Fraction | None:
    for period in (n * max(periods) for n in range(1, MULTIPLES + 1)):
        if all(math.isclose(period / each, round(period / each), rel_tol=AS_TYPED) for each in periods):
            return round(period / min(periods)) * min(periods)  # the quickest would drift the furthest
    return None


def period_in(graph: Graph, name: str) -> Fraction | None:
    """The least that all the results have in one input."""
    return common_period(periods) if (periods := periods_of(graph, [name])) else None
