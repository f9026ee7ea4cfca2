"""One graph run on the results of another."""

from collections.abc import Sequence

from precision.graph.nodes import Graph, Node, behind


def fed(graph: Graph, sources: Sequence[Node], inputs: Sequence[Node] = ()) -> Graph:
    """A copy of `graph` with `sources` in place of its inputs. The copy's own inputs are `inputs`."""
    new = dict(zip(graph.inputs, sources, strict=True))
    for node in graph.nodes:
        if node not in new:
            operands = tuple(new[operand] for operand in node.operands)
            new[node] = Node(
                node.operation, node.type, operands, node.constant, node.calls, node.index, node.words
            )
    outputs = tuple(new[output] for output in graph.outputs)
    return Graph(tuple(inputs), outputs, tuple(behind(outputs)), graph.names)
