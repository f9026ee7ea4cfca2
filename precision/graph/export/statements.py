"""Which nodes get a variable. The rest are written inside the expression that uses them."""

from collections import Counter
from collections.abc import Sequence

from precision.graph.nodes import Node

LONGEST = 8  # operations in one statement


def assigned(nodes: Sequence[Node], outputs: Sequence[Node]) -> set[Node]:
    """What is used twice, or is used in another statement than the source made it in."""
    uses = Counter([*outputs, *(operand for node in nodes for operand in node.operands)])
    variables, size = set(), Counter[Node]()
    for node in (node for node in nodes if node.operands):
        for operand in (x for x in node.operands if size[x]):
            elsewhere = (operand.name, operand.site.line) != (node.name, node.site.line)
            if elsewhere or size[node] + size[operand] >= LONGEST:
                variables.add(operand)
            else:
                size[node] += size[operand]
        size[node] += 1
        if uses[node] > 1 or node.operation == "repeat_add":
            variables.add(node)
            size[node] = 0
    return variables
