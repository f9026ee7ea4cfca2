"""Noise by design: the parts of a shader for which any value will do. See docs/reference/verdict.md."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from precision.graph.derived import pinned
from precision.graph.nodes import Graph, Node, behind
from precision.languages.stated import allows
from precision.measuring import LoneShader
from precision.truth import At, Shaded, Truth, roughly, scatter
from precision.verdict.hashes import Hash, HashSearch, steady_nodes
from precision.verdict.policy import SCRAMBLED
from precision.verdict.symptom import Symptom

TrueBeside = Callable[[Graph, float, float], list[np.ndarray]]  # outputs at some points, moved by dx and dy
PROBES = 256  # points at which a hash is told from stripes


@dataclass(frozen=True, eq=False)
class Noise:
    graph: Graph
    hashes: list[Hash]
    allowed: frozenset[Node] = frozenset()  # on lines with `precision: allow`, where any value will do

    @classmethod
    def of(cls, graph: Graph, beside: TrueBeside) -> "Noise | None":
        stripes: set[Node] = set()
        while hashes := HashSearch(graph, stripes).hashes:
            if stripes.issuperset(found := _stripes(graph, hashes, beside)):
                break
            stripes |= found  # a hash may yet be made of those
        allowed = frozenset(x for x in graph.nodes if x.operands and "site" in x.words and allows(x.site))
        return cls(graph, hashes, allowed) if hashes or allowed else None

    @classmethod
    def in_picture(cls, truth: Truth) -> "Noise | None":
        @cache
        def probes() -> tuple[Shaded, At]:
            triangle, x, y = scatter(truth, PROBES, np.random.default_rng(0)).T
            is_shaded = truth.case.results[0].on(triangle)
            return truth.shaded_at(triangle[is_shaded], x[is_shaded] + 0.5, y[is_shaded] + 0.5)

        def beside(graph: Graph, dx: float, dy: float) -> list[np.ndarray]:
            shaded, at = probes()
            return shaded.beside(graph, at, dx, dy)

        shading, results = truth.case.shading, truth.case.results
        return (
            cls.of(shading.graph.giving(each.name for each in results), beside)
            if shading and results
            else None
        )

    @classmethod
    def alone(cls, shader: LoneShader) -> "Noise | None":
        samples = shader.everywhere()
        rows = np.arange(count := len(samples.fragments.x))[:: count // PROBES + 1]
        return cls.of(samples.graph, samples.take(rows).beside)

    @cached_property
    def dice(self) -> Graph:
        """Its outputs are what any value will do for: the hashes, and the decisions just before and after.

        Those before choose the cell of a lattice that is hashed, and those after choose by a hash alone.
        """
        results = {each.result for each in self.hashes}
        steady, random = steady_nodes(self.graph, results), self.graph.after(results)
        alike = _numbered(self.graph)
        seeds = {alike[node] for node in _seeds((each.operand for each in self.hashes), steady)}
        chosen = {
            node
            for node in self.graph.nodes
            if (node.decides or node.operation == "floor")
            and (alike[node] in seeds or (node in random and steady.issuperset(node.operands)))
        }
        chosen |= self.allowed - results
        needed = Graph.of([*self.graph.inputs, *results, *chosen], self.graph.outputs)
        read = {*needed.outputs, *(operand for node in needed.nodes for operand in node.operands)}
        return Graph.of(self.graph.inputs, sorted((results | chosen) & read, key=lambda node: node.order))

    @cached_property
    def rest(self) -> Graph:
        """The graph with the outputs of `dice` as further inputs."""
        return pinned(self.graph, self.dice.outputs)

    def letting_off(self, symptom: Symptom) -> Symptom:
        """A note, if it is the fault of an allowed line."""
        culprit = symptom.cause and symptom.cause.culprit
        is_allowed = culprit and any((culprit.file, culprit.line) == x.site[:2] for x in self.allowed)
        return (
            replace(symptom, weight="note", text=f"{symptom.text}, which is allowed")
            if is_allowed
            else symptom
        )

    def cells(self, hashes: Iterable[Hash]) -> list[Node]:
        """The floors that cut smooth numbers into the cells which some of the hashes are of."""
        graph, alike = self.graph, _numbered(self.graph)
        steady, random = steady_nodes(graph, set()), graph.after(each.result for each in self.hashes)
        floors = [
            x
            for x in graph.nodes
            if x.operation == "floor" and x not in random and x.operands[0] not in steady
        ]
        seeds = {alike[node] for node in behind(each.operand for each in hashes)}
        return [node for node in floors if alike[node] in seeds]


def _stripes(graph: Graph, hashes: list[Hash], beside: TrueBeside) -> set[Node]:
    """Those whose true operand mostly moves by little to the next pixel or cell, where it moves at all."""
    operands, found = Graph.of(graph.inputs, [each.operand for each in hashes]), set()
    here, *near = (np.array(beside(operands, *step)) for step in ((0, 0), (1, 0), (0, 1)))
    for each, steps, doubt in zip(hashes, np.fmax(*abs(near - here)), 2 * roughly(here), strict=True):
        if len(moves := steps[steps > doubt]) and np.median(moves) < SCRAMBLED * each.period:
            found.add(each.result)
    return found


def _seeds(operands: Iterable[Node], steady: set[Node]) -> set[Node]:
    """The nearest decisions behind these nodes that make a smooth number jump."""
    seeds, seen, waiting = set(), set(), list(operands)
    while waiting:
        if (node := waiting.pop()) in seen or node.operation == "fetch":
            continue
        seen.add(node)
        if node.operation == "floor":
            seeds.add(node)
        elif node.operation == "where":
            seeds.update(node.operands[:1] if node in steady else ())
            waiting += node.operands[1:]
        else:
            waiting += node.operands
    return seeds


def _numbered(graph: Graph) -> dict[Node, int]:
    """The same number for nodes that compute the same, as the floors of `floor(2·p)` and `fract(2·p)` do."""
    numbers: dict[Node, int] = {}
    known: dict[Hashable, int] = {}
    for node in graph.nodes:
        leaf = node.constant.item() if node.operation == "constant" else node
        is_leaf = node.operation in ("constant", "input", "fetch")
        key = node.type.name, node.operation, leaf if is_leaf else tuple(numbers[x] for x in node.operands)
        numbers[node] = known.setdefault(key, len(known))
    return numbers
