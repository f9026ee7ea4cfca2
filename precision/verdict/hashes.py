"""Noise by design: the hashes in a graph, such as fract(sin(x) * 43758.5). See docs/reference/verdict.md.

A hash keeps only the last digits of a number, so each device gives it other values, and any will do. It is
told from a repeating pattern by what is wrapped: a sine or an earlier fraction that is greatly amplified, or
a polynomial in a lattice's cell. An amplified number that barely moves between pixels makes only stripes.
"""

from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from precision.graph.derived import pinned
from precision.graph.nodes import Graph, Node, behind
from precision.languages.stated import allows
from precision.measuring import LoneShader
from precision.numbers import names
from precision.numbers.formats import FLOAT64
from precision.numbers.literal import nearest_float
from precision.truth import At, Shaded, Truth, roughly, scatter
from precision.verdict.policy import HASH_GAIN, ODD_FACTOR, SCRAMBLED
from precision.verdict.symptom import Symptom

Beside = Callable[[Graph, float, float], list[np.ndarray]]  # true outputs at some points, moved by dx and dy

PROBES = 256  # points at which a hash is told from stripes
BITS_PERIOD = 2.0**-16  # a hash of a float's bits wraps nothing, but any step this small scrambles it
LINEAR = ("cast", "negate", "absolute", "add", "subtract", "multiply", "divide", "mul_add")


class Hash(NamedTuple):
    """result = mod(operand, period)."""

    result: Node
    operand: Node
    period: float


@dataclass(frozen=True, eq=False)
class Noise:
    graph: Graph
    hashes: list[Hash]
    allowed: frozenset[Node] = frozenset()  # on lines with `precision: allow`, where any value will do

    @classmethod
    def of(cls, graph: Graph, beside: Beside) -> "Noise | None":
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
        return cls.of(shading.giving(each.name for each in results), beside) if shading and results else None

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


def _stripes(graph: Graph, hashes: list[Hash], beside: Beside) -> set[Node]:
    """Those whose true operand mostly moves by little to the next pixel or cell, where it moves at all."""
    operands, found = Graph.of(graph.inputs, [each.operand for each in hashes]), set()
    here, *near = (np.array(beside(operands, *step)) for step in ((0, 0), (1, 0), (0, 1)))
    for each, steps, doubt in zip(hashes, np.fmax(*abs(near - here)), 2 * roughly(here), strict=True):
        if len(moves := steps[steps > doubt]) and np.median(moves) < SCRAMBLED * each.period:
            found.add(each.result)
    return found


class Stir(NamedTuple):
    """What a number holds of a sine or a fraction."""

    gain: float = 0  # how far it moves as that goes through its range
    offset: float = 0  # the size of what is known to be added
    is_curved: bool = False  # a fraction times a whole number is only a finer grid, or a packed byte
    is_odd: bool = False  # by `ODD_FACTOR`

    @property
    def size(self) -> float:
        return self.gain + self.offset

    @property
    def is_unknown(self) -> bool:
        return not self.size

    def plus(self, other: "Stir") -> "Stir":
        gain, offset = self.gain + other.gain, self.offset + other.offset
        if (self.is_unknown or other.is_unknown) and gain < HASH_GAIN:  # a coordinate that sways or scrolls
            return Stir(offset=offset)
        return Stir(gain, offset, self.is_curved or other.is_curved, self.is_odd or other.is_odd)

    def times(self, other: "Stir") -> "Stir":
        gain = self.gain * other.size + self.offset * other.gain
        if not gain:
            return Stir(offset=self.offset * other.offset)
        is_curved = self.is_curved or other.is_curved or bool(self.gain and other.gain)
        has_odd_factor = any(not x.gain and x.offset >= ODD_FACTOR and x.offset % 1 for x in (self, other))
        return Stir(
            gain, self.offset * other.offset, is_curved, self.is_odd or other.is_odd or has_odd_factor
        )


class HashSearch:
    """Goes through a graph once, and keeps the `hashes`. Some nodes are known to be only `stripes`."""

    def __init__(self, graph: Graph, stripes: Collection[Node]) -> None:
        self.stripes, self.varying = stripes, graph.after(graph.inputs)
        self.hashes: list[Hash] = []
        self.stirs: dict[Node, Stir] = {}
        self.fixed: set[Node] = set()  # arithmetic on constants
        self.bases: dict[Node, Node] = {}  # what each is a·x + b of
        self.polynomials: set[Node] = set()
        self.steady = steady_nodes(graph, set())
        for node in graph.nodes:
            if node.operation == "constant" or (
                node.operation in LINEAR and self.fixed.issuperset(node.operands)
            ):
                self.fixed.add(node)
            if self._is_polynomial(node):
                self.polynomials.add(node)
            self.stirs[node] = self._stir(node)
        for bits in _scrambled_bits(graph, self.steady):
            if bits not in stripes:  # its seed is the float, in a type that shows what rounding has merged
                seed = Node("cast", names.number("float64"), bits.operands, words=bits.words)
                self.hashes.append(Hash(bits, seed, BITS_PERIOD))

    def _stir(self, node: Node) -> Stir:
        if wrap := self._wrap(node):
            return self._wrapped(wrap)
        moving = [x for x in node.operands if x not in self.fixed]
        if node.operation in LINEAR and len(moving) == 1:
            self.bases[node] = self._base(moving[0])
        match node.operation, [self.stirs[x] for x in node.operands]:
            case "constant", _:
                return Stir(offset=abs(nearest_float(node.constant.item())) or 2.0**-1000)
            case "sin" | "cos" | "tan", _:
                return Stir(1, is_curved=True)
            case "cast" | "negate" | "absolute", [a]:
                return a
            case "add" | "subtract", [a, b]:
                return a.plus(b)
            case "multiply", [a, b] if any(map(self._is_tangent, node.operands)) and not (a.size and b.size):
                return Stir(HASH_GAIN, is_curved=True)  # a tangent has no limit, so any factor may do
            case "multiply", [a, b]:
                return a.times(b)
            case "mul_add", [a, b, c]:
                return a.times(b).plus(c)
            case "divide", [a, b] if node.operands[1] in self.fixed and b.offset:
                return a.times(Stir(offset=1 / b.offset))
        return Stir()

    def _base(self, node: Node) -> Node:
        return self.bases.get(node, node)

    def _is_tangent(self, node: Node) -> bool:
        return self._base(node).operation == "tan" and node in self.varying

    def _is_integer(self, node: Node) -> bool:
        """A shader's integers are held in float64. All devices agree on them, so they make no noise."""
        return node in self.steady and node.type.format == FLOAT64

    def _is_polynomial(self, node: Node) -> bool:
        """In a lattice's cell, as (34·i + 1)·i is."""
        if node not in self.steady or node.operation not in LINEAR or self._is_integer(node):
            return False
        is_product = node.operation == "multiply" and self.fixed.isdisjoint(node.operands)
        return is_product or not (self.polynomials.isdisjoint(node.operands) or self._wrap(node))

    def _wrap(self, node: Node) -> Hash | None:
        """x − floor(x), or x − period·floor(x / period) in any spelling."""
        if node.operation != "subtract":
            return None
        (x, whole), period = node.operands, 1.0
        if whole.operation == "multiply":
            whole, factor = sorted(whole.operands, key=self.fixed.__contains__)
            period = self.stirs[factor].offset if factor in self.fixed else 0
        is_wrap = whole.operation == "floor" and self._base(whole.operands[0]) is self._base(x)
        return Hash(node, x, period) if is_wrap and period else None

    def _wrapped(self, wrap: Hash) -> Stir:
        if self._is_integer(wrap.operand):
            return Stir()
        stir = self.stirs[wrap.operand]
        turns = stir.gain / wrap.period
        is_amplified = (stir.is_odd and turns >= ODD_FACTOR) or (stir.is_curved and turns >= HASH_GAIN)
        is_shuffled = wrap.operand in self.polynomials and not 1 < wrap.period < ODD_FACTOR  # no checkerboard
        if is_shuffled or (is_amplified and wrap.result not in self.stripes):
            self.hashes.append(wrap)
            return Stir()  # a random number, which a pattern may well be made of
        return Stir(wrap.period)


def _scrambled_bits(graph: Graph, steady: set[Node]) -> list[Node]:
    """The bits of smooth numbers that an integer hash multiplies, or mixes with themselves."""
    sources: dict[Node, set[Node]] = {}  # of each integer, the bits that it is made from
    scrambled: set[Node] = set()
    for node in graph.nodes:
        parts = [sources.get(x, set()) for x in node.operands]
        if node.operation == "bits_of_float32" and node not in steady:
            sources[node] = {node}
        elif node.type.name.endswith("int32") and not node.decides:
            sources[node] = set().union(*parts)
            if node.operation.startswith(("multiply", "xor")):
                scrambled |= parts[0] & parts[1] if node.operation.startswith("xor") else sources[node]
    return sorted(scrambled, key=lambda node: node.order)


def steady_nodes(graph: Graph, hashes: set[Node]) -> set[Node]:
    """The nodes that change only in jumps, if the `hashes` count as such."""
    steady = set(hashes)
    for node in graph.nodes:
        numbers = node.operands[node.operation == "where" :]
        if node.operation == "floor" or (node.operation != "input" and steady.issuperset(numbers)):
            steady.add(node)
    return steady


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
