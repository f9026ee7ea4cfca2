"""Finding the hashes in a graph, such as fract(sin(x) * 43758.5). See docs/reference/verdict.md.

A hash keeps only the last digits of a number, so each device gives it other values, and any will do. It is
told from a repeating pattern by what is wrapped: a sine or an earlier fraction that is greatly amplified, or
a polynomial in a lattice's cell. An amplified number that barely moves between pixels makes only stripes.
"""

from collections.abc import Collection
from typing import NamedTuple

from precision.graph.nodes import Graph, Node
from precision.numbers import names
from precision.numbers.formats import FLOAT64
from precision.numbers.literal import nearest_float
from precision.verdict.policy import BITS_PERIOD, HASH_GAIN, ODD_FACTOR

LINEAR = ("cast", "negate", "absolute", "add", "subtract", "multiply", "divide", "mul_add")


class Hash(NamedTuple):
    """result = mod(operand, period)."""

    result: Node
    operand: Node
    period: float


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
