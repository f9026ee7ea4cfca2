"""A graph with the same true values, in which enclosures meet fewer ties.

docs/reference/truth.md lists the rules.

No rule changes where there is a value at all: 0·x becomes 0 only `provided` that x has one.
"""

from collections.abc import Mapping
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from precision.graph.nodes import Graph, Node
from precision.graph.reference.facts import NOT_NEGATIVE, Facts, common_step, facts_of, of_quotient, of_square
from precision.graph.tables import Table
from precision.numbers import literal
from precision.numbers.operations import OPERATIONS
from precision.numbers.scalar import EXACT

LONGEST_CONSTANT = 1024  # bits
SHORT_CHAIN = 8  # steps that feed a number back into itself; so few widen an enclosure by only a few bits
REACH = 4  # operations, that a number is looked for behind

Term = Node | bool  # a condition on constants is a bool


def simplified(graph: Graph, fixed: Mapping[Node, np.ndarray]) -> Graph:
    """`fixed` has the exact numbers of any inputs that are the same at every sample."""
    algebra = Algebra()
    new: dict[Node, Any] = {x: algebra.constant(fixed[x].item()) if x in fixed else x for x in graph.inputs}
    for node in graph.nodes:
        if node.operation == "constant":
            new.setdefault(node, algebra.constant(node.constant.item()))
        elif node.operation == "fetch":
            new.setdefault(node, algebra.entry(node.constant.true, new[node.operands[0]]))
        elif node not in new:
            new[node] = algebra.apply(node.operation, *(new[x] for x in node.operands))
    return Graph.of(graph.inputs, [new[output] for output in graph.outputs])


class Algebra:
    """Makes nodes, none twice. A method with an operation's name is that operation's rule."""

    def __init__(self) -> None:
        self._nodes: dict[Any, Node] = {}
        self._numbers: dict[Term, Fraction] = {}  # of the constants that are finite
        self._facts: dict[Node, Facts] = {}
        self._chain: dict[Node, int] = {}  # how many steps behind a node have fed a number back into itself
        self._certain: dict[Node, tuple[bool, Node, Node]] = {}  # comparisons that ranges decide, and of what
        self.zero, self.one = self.constant(0), self.constant(1)

    def constant(self, given: Any) -> Node:
        if (x := literal.exact_scalar(given)) not in self._nodes:
            exact = np.array(float(x)) if literal.nearest_float(x) == x else np.array(x, object)
            node = self._nodes[x] = Node("constant", EXACT, constant=exact)
            if isinstance(x, Fraction):
                self._numbers[node], self._facts[node] = x, Facts.of_number(x)
        return self._nodes[x]

    def facts(self, node: Node) -> Facts:
        return self._facts.get(node, Facts())

    def apply(self, operation: str, *operands: Any) -> Any:
        if all(x in self._numbers for x in operands) and (x := self._folded(operation, operands)) is not None:
            return x
        rule = getattr(self, operation, None)
        return rule(*operands) if rule else self._node(operation, *operands)

    def _folded(self, operation: str, operands: tuple[Node, ...]) -> Term | None:
        try:
            x = OPERATIONS[operation].exact(*(self._numbers[x] for x in operands))
        except ArithmeticError:
            return self.constant(np.nan)
        if x is None or isinstance(x, bool):
            return x
        return (
            self.constant(x) if max(map(int.bit_length, x.as_integer_ratio())) <= LONGEST_CONSTANT else None
        )

    def _node(self, operation: str, *operands: Node, facts: Facts | None = None) -> Node:
        if (key := (operation, *operands)) not in self._nodes:
            node = self._nodes[key] = Node(operation, EXACT, operands)
            self._chain[node] = max(self._chain.get(x, 0) for x in operands)
            if not node.decides:
                numbers = [self.facts(x) for x in operands if not x.decides]
                self._facts[node] = facts or facts_of(operation, *numbers)
        return self._nodes[key]

    def entry(self, table: Table, index: Node) -> Node:
        if (key := (table, index)) not in self._nodes:
            node = self._nodes[key] = Node("fetch", EXACT, (index,), table)
            if table.rows.dtype.kind != "f" and table.meanings is None:
                self._facts[node] = Facts(step=Fraction(1, table.white))
        return self._nodes[key]

    def cast(self, a: Node) -> Node:
        return a

    def mul_add(self, a: Node, b: Node, c: Node) -> Node:
        return self.apply("add", self.apply("multiply", a, b), c)

    def repeat_add(self, start: Node, step: Node, count: Node) -> Node:
        return self.mul_add(count, step, start)

    def provided(self, a: Node, b: Node) -> Node:
        while b in self._facts and b.operation in ("negate", "absolute"):
            (b,) = b.operands
        return a if a is b or b in self._numbers else self._node("provided", a, b)

    def negate(self, a: Node) -> Node:
        return a.operands[0] if a.operation == "negate" and a in self._facts else self._node("negate", a)

    def add(self, a: Node, b: Node) -> Node:
        return b if a is self.zero else a if b is self.zero else self._sum("add", a, b)

    def subtract(self, a: Node, b: Node) -> Node:
        if a is b:
            return self.provided(self.zero, a)
        if b.operation == "floor" and b.operands == (a,):
            return self._node(
                "subtract", a, b, facts=Facts(NOT_NEGATIVE, common_step(self.facts(a).step, Fraction(1)))
            )
        return a if b is self.zero else self._sum("subtract", a, b)

    def multiply(self, a: Node, b: Node) -> Node:
        for factor, other in (a, b), (b, a):
            if factor is self.zero:
                return self.provided(factor, other)
            if factor is self.one:
                return other
        return self._node("multiply", a, b, facts=of_square(self.facts(a)) if a is b else None)

    def divide(self, a: Node, b: Node) -> Node:
        if b.operation == "add" and b in self._facts:
            for power, rest in b.operands, b.operands[::-1]:
                if power.operation in ("exp", "exp2") and power in self._facts:
                    return self._logistic(a, power, rest)
        divisor = self._numbers.get(b)
        return self._node("divide", a, b, facts=of_quotient(self.facts(a), divisor) if divisor else None)

    def _logistic(self, a: Node, power: Node, rest: Node) -> Node:
        """a/(eˣ + rest), with no overflow: where x is positive, top and bottom are divided by eˣ."""
        (x,) = power.operands
        small = self.apply(power.operation, self.negate(self.apply("absolute", x)))
        is_large = self.less(self.zero, x)
        top = self.where(is_large, self.multiply(a, small), a)
        bottom = self.where(is_large, self.add(self.one, self.multiply(rest, small)), self.add(small, rest))
        return self._node("divide", top, bottom)

    def sqrt(self, a: Node) -> Node:
        return self._node("root" if self.facts(a).is_not_negative else "sqrt", a)

    def pow(self, a: Node, b: Node) -> Node:
        return self._node("power" if self.facts(a).is_not_negative else "pow", a, b)

    def asin(self, a: Node) -> Node:
        return self._node("atan2", a, side) if (side := self._other_side(a)) else self._node("asin", a)

    def acos(self, a: Node) -> Node:
        return self._node("atan2", side, a) if (side := self._other_side(a)) else self._node("acos", a)

    def _other_side(self, a: Node) -> Node | None:
        """√(1 − a²), if `a` is clamped so that it surely has a value."""
        square = self.multiply(self.subtract(self.one, a), self.add(self.one, a))
        return self.sqrt(square) if self.facts(square).is_not_negative else None

    def _half_a_step_above(self, a: Node, other: Fraction | None) -> Node:
        """Between multiples of one step, a jump can be moved half a step, to where no sample lies."""
        step = common_step(self.facts(a).step, other)
        return self.apply("add", a, self.constant(step / 2)) if step else a

    def floor(self, a: Node) -> Node:
        return self._node("floor", self._half_a_step_above(a, Fraction(1)))

    def less(self, a: Node, b: Node) -> Node:
        below = False if a is b else self.facts(a).is_below(self.facts(b))
        if below is None:
            return self._node("less", self._half_a_step_above(a, self.facts(b).step), b)
        node = self._node("less", self.provided(self.zero, a), self.provided(self.constant(int(below)), b))
        self._certain[node] = below, a, b
        return node

    def less_equal(self, a: Node, b: Node) -> Term:
        return self.invert(self.less(b, a))

    def equal(self, a: Node, b: Node) -> Term:
        return self.invert(self.either(self.less(a, b), self.less(b, a)))

    def invert(self, p: Term) -> Term:
        if isinstance(p, bool):
            return not p
        return p.operands[0] if p.operation == "invert" else self._node("invert", p)

    def either(self, p: Term, q: Term) -> Term:
        if isinstance(p, bool) or isinstance(q, bool):
            return True if p is True or q is True else q if p is False else p
        return p if p is q else self._node("either", p, q)

    def both(self, p: Term, q: Term) -> Term:
        return self.invert(self.either(self.invert(p), self.invert(q)))

    def where(self, condition: Term, a: Node, b: Node) -> Node:
        if isinstance(condition, bool):
            return a if condition else b
        if condition.operation == "invert":
            return self.where(condition.operands[0], b, a)
        if condition in self._certain:
            holds, *compared = self._certain[condition]
            return reduce(self.provided, compared, a if holds else b)
        if condition is self.less(a, b):
            return self.minimum(a, b)
        if condition is self.less(b, a):
            return self.apply("negate", self.minimum(self.apply("negate", a), self.apply("negate", b)))
        return self._node("where", condition, a, b)

    def minimum(self, a: Node, b: Node) -> Node:
        for least, other in (a, b), (b, a):
            if self.facts(other).is_below(self.facts(least)) is False:
                return self.provided(least, other)
        return self._node("minimum", a, b)

    def _sum(self, operation: str, a: Node, b: Node) -> Node:
        """In a + t·(b − a) an enclosure adds two errors of `a` that cancel, but not in a·(1 − t) + t·b."""
        node = self._node(operation, a, b)
        if fed_back := next((x for x, y in ((a, b), (b, a)) if self._is_term(x, y, REACH)), None):
            if (chain := self._chain.get(fed_back, 0) + 1) > SHORT_CHAIN:
                factor, rest = self._collected(fed_back, node, REACH + 1)
                node = self._node(
                    "add", self.apply("multiply", fed_back, factor), rest, facts=self.facts(node)
                )
            self._chain[node] = max(self._chain[node], chain)
        return node

    def _is_term(self, x: Node, formula: Node, reach: int) -> bool:
        """Whether `formula` is x·factor + rest, within so many operations."""
        if formula is x:
            return x not in self._numbers
        if not reach or formula not in self._facts:
            return False
        places = {"add": 2, "subtract": 2, "multiply": 2, "negate": 1, "divide": 1}.get(formula.operation, 0)
        return any(self._is_term(x, part, reach - 1) for part in formula.operands[:places])

    def _collected(self, x: Node, formula: Node, reach: int) -> tuple[Node, Node]:
        """The factor and the rest."""
        if formula is x:
            return self.one, self.zero
        if not self._is_term(x, formula, reach):
            return self.zero, formula
        operation, operands = formula.operation, formula.operands
        if operation in ("multiply", "divide"):
            term, scale = operands if self._is_term(x, operands[0], reach - 1) else operands[::-1]
            parts = [self._collected(x, term, reach - 1), (scale, scale)]
        else:
            parts = [self._collected(x, part, reach - 1) for part in operands]
        factor, rest = (self._plainly(operation, *each) for each in zip(*parts, strict=True))
        return factor, rest

    def _plainly(self, operation: str, *operands: Node) -> Node:
        """As `apply`, without collecting terms again."""
        is_sum = operation in ("add", "subtract") and not all(x in self._numbers for x in operands)
        return self._node(operation, *operands) if is_sum else self.apply(operation, *operands)
