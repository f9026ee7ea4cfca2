"""Which rounding spoils a hash: that which merges its seeds, or takes a pixel into another cell."""

from dataclasses import replace
from fractions import Fraction
from pathlib import PurePath

import numpy as np

from precision.graph.nodes import Graph, Node, behind
from precision.measuring import ShaderAt
from precision.verdict.culprits import Inquest
from precision.verdict.symptom import Cause

VARYINGS = "the error that the varyings come with"


def place_of(node: Node) -> str:
    return f"{PurePath(node.site.file).name}:{node.site.line}"


def merging_rounding(patch: ShaderAt, operand: Node) -> str:
    """The step at which most seeds become alike, of those that truly differ and are drawn alike."""
    steps = [node for node in behind([operand]) if not node.decides]
    graph = Graph.of(patch.graph.inputs, steps)
    drawn, true = (dict(zip(steps, run(graph), strict=True)) for run in (patch.drawn, patch.beside))
    order = np.argsort(drawn[operand], kind="stable")
    merged = {x: (np.diff(drawn[x][order]) == 0) & (abs(np.diff(true[x][order])) > 0) for x in steps}

    def first_merged(node: Node) -> np.ndarray:
        earlier = np.any([merged[x] for x in node.operands if x in merged], axis=0)
        return merged[operand] & merged[node] & ~earlier

    node = max(steps, key=lambda each: first_merged(each).sum())
    inquest = _inquest(patch, node, int(order[first_merged(node).argmax()]))
    return inquest.rounding_of(node) if isinstance(inquest.true[node], Fraction) else VARYINGS


def wrong_cell(shader: ShaderAt, floor: Node, point: int) -> Cause:
    """Why a floor is not its truth at one point."""
    cause = _inquest(shader, floor, point).cause() or Cause("shader", True, VARYINGS)
    return replace(cause, text=f"{cause.text}. That changes the floor in {place_of(floor)}")


def _inquest(shader: ShaderAt, node: Node, point: int) -> Inquest:
    """At the true inputs of one point."""
    inputs = [each for each in behind([node]) if each.operation == "input"]
    numbers = shader.take(np.array([point])).true(Graph.of(shader.graph.inputs, inputs)) if inputs else []
    return Inquest(node, {each: x[0, ...] for each, x in zip(inputs, numbers, strict=True)})
