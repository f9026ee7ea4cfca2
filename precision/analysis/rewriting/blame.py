"""Which statements an error comes from, and what an error in each would do to the outputs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from precision.analysis.rewriting.bench import AMPLE, FATAL, Bench, DrawnValues, TrueValues, rows
from precision.analysis.rewriting.quick import DOUBLE, quick
from precision.analysis.rewriting.sampled import SampledGraph
from precision.analysis.rewriting.terms import Term
from precision.graph.derived import jumps
from precision.graph.nodes import Node, reached, replay
from precision.graph.source import Site
from precision.languages.spirv.values import each, scalars
from precision.numbers.operations import OPERATIONS
from precision.numbers.value import Value
from precision.verdict import WRONG_BRANCHES

WORST, OTHERS = 128, 384  # samples that a search runs on
OUTPUTS, RUNS = 4, 8  # the worst so many outputs are followed, and so many runs of a statement in a loop
BESIDE = 2.0**-30  # of the way to the middle of the samples, where a limit is looked for


class Statement(NamedTuple):
    """An expression of the source, with the definitions of its variables written in."""

    term: Term
    names: Mapping[Term, str]  # of the parts that are in variables
    runs: list[dict[Term, Any]]  # for each time it runs: the nodes of itself, its leaves and those parts
    is_own: Callable[[Node], bool]  # whether it is this statement that does an operation
    site: Site
    handle: Any  # by which its source finds it again
    is_last_resort: bool = False  # it has functions written in, which are better changed themselves


class StatementBlame:
    """Follows the worst outputs back through the graph, at the worst points and some others."""

    def __init__(self, sampled: SampledGraph) -> None:
        self.graph, worst = sampled.graph, sampled.excess.max(axis=0)
        order = np.argsort(-worst, kind="stable")
        others = np.random.default_rng(0).permutation(order[WORST:])[:OTHERS]
        points = np.append(order[:WORST], others)
        outputs = np.argsort(-np.log2(1 + sampled.excess).sum(axis=1), kind="stable")[:OUTPUTS]
        self.inputs, self.size = [x[points] for x in sampled.inputs], len(points)
        self.excess = sampled.excess[outputs][:, points].max(axis=0)
        self.drawn = sampled.run(points)
        self.sampled, self.points, dice = sampled, points, {node: self.drawn[node] for node in sampled.dice}
        steps = [node for node in self.graph.nodes if node not in dice]
        self.true = replay(steps, dict(zip(self.graph.inputs, self.inputs, strict=True)) | dice, DOUBLE)
        self.slopes: dict[Node, np.ndarray] = {}  # of each of those outputs, in units of what shows
        self.is_read: dict[Node, np.ndarray] = {}  # whether the branches that are taken lead to the node
        for row, i in enumerate(outputs):
            start = np.zeros((len(outputs), self.size))
            start[row] = 1 / sampled.floors[i, points]
            self._pass(self.graph.outputs[i], start, start[row] > 0)
        self._jumps = set(jumps(self.graph))
        for node in reversed(steps):
            if node in self.slopes and node.operands:
                self._pass_back(node)

    def _pass(self, node: Node, slope: np.ndarray, is_read: np.ndarray) -> None:
        self.slopes[node] = self.slopes.get(node, 0) + np.where(np.isfinite(slope), slope, 0)
        self.is_read[node] = self.is_read.get(node, False) | is_read

    def _pass_back(self, node: Node) -> None:
        slope, is_read, meaning = self.slopes[node], self.is_read[node], OPERATIONS.get(node.operation)
        if node.operation == "where":
            test, a, b = node.operands
            self._pass(test, abs(slope * (self.true[a] - self.true[b])), is_read)
            self._pass(a, slope * self.true[test], is_read & self.drawn[test])
            self._pass(b, slope * ~self.true[test], is_read & ~self.drawn[test])
            return
        if node.decides or node.operation == "floor":
            self._pass_decision(node, slope, is_read)
            return
        values = (Value(DOUBLE, self.true[x]) for x in (node, *node.operands))
        own = meaning.slopes(*values) if meaning and meaning.slopes else [0] * len(node.operands)
        for operand, x in zip(node.operands, own, strict=True):
            self._pass(operand, slope * (x.data if isinstance(x, Value) else x), is_read)

    def _pass_decision(self, node: Node, jump: np.ndarray, is_read: np.ndarray) -> None:
        """It has no slope. But an error turns it on a share of the points, and enough of those show."""
        if OPERATIONS[node.operation].kind == "logic":
            slopes = [jump] * len(node.operands)
        elif node not in self._jumps:
            slopes = [0 * jump] * len(node.operands)
        else:
            first, *second = (self.true[x] for x in node.operands)
            reach = np.ptp(np.nan_to_num(first - second[0])) if second else 1
            slope = np.fmin(abs(jump), 1) / (WRONG_BRANCHES.share * reach)
            slopes = [slope, -slope]
        for operand, slope in zip(node.operands, slopes, strict=False):
            self._pass(operand, slope, is_read)

    @cached_property
    def _effects(self) -> dict[Node, np.ndarray]:
        """What each node's rounding can do where things go wrong. Leaving the finite numbers is worst."""
        effects, is_bad = {}, self.excess > AMPLE
        for node, slope in self.slopes.items():
            if not node.decides:
                type, was_finite = quick(node.type), True
                for x in node.operands:
                    was_finite = was_finite & np.isfinite(self.drawn[x])
                step = np.fmax(abs(self.true[node]), type.least_normal) * type.epsilon / 2
                effect = np.nan_to_num(abs(slope).max(axis=0) * step, posinf=0)
                breaks = was_finite & ~np.isfinite(self.drawn[node]) & self.is_read[node]
                effects[node] = np.where(breaks, self.excess, np.fmin(effect, self.excess))[is_bad]
        return effects

    @cached_property
    def _stores(self) -> dict[Node, Node]:
        """For each node that nothing reads but one cast, that cast."""
        uses = Counter(x for node in self.graph.nodes for x in node.operands)
        return {
            x: node
            for node in self.graph.nodes
            if node.operation == "cast"
            for x in node.operands
            if uses[x] == 1
        }

    @cached_property
    def _coordinates(self) -> set[Node]:
        """The nodes that a repeating texture is looked up at."""

        def passed_on(node: Node) -> Sequence[Node]:
            return node.operands[-2:] if node.operation == "cast" or "masks" in node.words else ()

        return set(reached((x for x in self.graph.outputs if "repeats" in x.words), passed_on))

    def ranked(self, statements: Sequence[Statement]) -> list[Statement]:
        """The most to blame first. A cancellation is exact itself, so the roundings of operands count too.

        Then come those that read the first: a value that its type cannot hold must go where it is used.
        """

        def share(statement: Statement) -> float:
            own = _within(statement)
            own |= {self._stores[x] for x in own if x in self._stores}
            operands = (x for node in own for x in node.operands)
            nodes = own.union(reached(operands, lambda x: x.operands if x.operation == "cast" else ()))
            total = sum((self._effects[x] for x in nodes if x in self._effects), np.zeros(1))
            return float(np.log2(1 + total / AMPLE).sum())

        shares = [share(each) for each in statements]
        order = sorted(range(len(shares)), key=lambda i: -shares[i])
        blamed = [i for i in order if shares[i] > max(shares) / 16]
        readers = [
            each
            for i, each in enumerate(statements)
            if blamed and i not in blamed and statements[blamed[0]].term in each.names
        ]
        return [*(statements[i] for i in blamed), *readers[::-1]]

    def bench(self, statement: Statement) -> Bench:
        """Each run of the statement has its own columns."""
        term = statement.term
        runs = sorted(statement.runs, key=lambda run: -self._weight(run[term]))[:RUNS]
        roots = [list(scalars(run[term])) for run in runs]
        kept = np.random.default_rng(0).permutation(len(runs) * self.size)[: 2 * (WORST + OTHERS)]

        def joined(table: Mapping[Node, Any], nodes: Sequence[Any], missing: Any) -> np.ndarray:
            shape = np.broadcast_shapes(np.shape(missing), (self.size,))
            parts = [table.get(x, missing) if isinstance(x, Node) else x for x in nodes]
            return np.concatenate([np.broadcast_to(x, shape) for x in parts], axis=-1)[..., kept]

        def values(table: Mapping[Node, Any], type: Any = None) -> dict[Term, Any]:
            def value(*nodes: Any) -> Value:
                own = next((quick(x.type) for x in nodes if isinstance(x, Node)), plain)
                return Value(type or own, joined(table, nodes, 1.0))

            return {x: each(value, *(run[x] for run in runs)) for x in runs[0]}

        plain = quick(next(x.type for x in roots[0] if isinstance(x, Node)))
        drawn = DrawnValues(values(self.drawn), plain, TrueValues(values(self.true, DOUBLE)))
        components = list(zip(*roots, strict=True))
        certified = self._limits([x for root in roots for x in root if x in self.slopes])
        truth = np.array([joined(certified, nodes, np.nan) for nodes in components])
        zero = 0 * next(iter(self.slopes.values()))
        weights = np.stack([joined(self.slopes, _only_nodes(x), zero) for x in components], axis=1)
        counts = np.array([joined(self.is_read, _only_nodes(x), False) for x in components])
        stores = (quick(self._stores[x].type) for x in roots[0] if x in self._stores)
        stored = max([plain, *stores], key=lambda type: type.epsilon)
        truth[abs(truth) > stored.largest] = np.nan
        counts &= np.tile(self.excess > AMPLE, len(runs))[kept] | np.isfinite(rows(drawn[term], len(kept)))
        wraps = self._coordinates.issuperset(roots[0])
        return Bench(term, stored, drawn, truth, weights * len(statement.runs) ** 0.5, counts, wraps)

    def _weight(self, root: Any) -> float:
        """How much one run of a statement goes wrong."""
        nodes = [x for x in scalars(root) if x in self.slopes]
        errors = (abs(self.slopes[x] * (self.drawn[x] - self.true[x])).max(axis=0) for x in nodes)
        return sum(
            float(np.log2(1 + np.fmin(x, FATAL)) @ self.is_read[y])
            for x, y in zip(errors, nodes, strict=True)
        )

    def _limits(self, nodes: list[Node]) -> dict[Node, np.ndarray]:
        """Their truths; and where one has none, as sin(x)/x at 0, the limit that it has there."""
        truths = self.sampled.truths_of(nodes, self.inputs, self.points)
        if len(gaps := np.flatnonzero(np.isnan(truths).any(axis=0))[:WORST]):
            near, nearer = (
                self.sampled.truths_of(
                    nodes, [(x + share * (x.mean() - x))[gaps] for x in self.inputs], self.points[gaps]
                )
                for share in (BESIDE, BESIDE / 16)
            )
            limits = np.where(abs(near - nearer) <= 1e-6 * np.fmax(abs(near), 1), nearer, np.nan)
            truths[:, gaps] = np.where(np.isnan(truths[:, gaps]), limits, truths[:, gaps])
        return dict(zip(nodes, truths, strict=True))


def _only_nodes(parts: Sequence[Any]) -> list[Node]:
    """A literal among a statement's components is no node of the graph, and nothing rests on it."""
    return [x if isinstance(x, Node) else Node("constant", DOUBLE) for x in parts]


def _within(statement: Statement) -> set[Node]:
    """The operations that it does itself."""

    def own(nodes: Iterable[Any]) -> list[Node]:
        return [x for x in nodes if isinstance(x, Node) and statement.is_own(x)]

    roots = own(x for run in statement.runs for x in scalars(run[statement.term]))
    return set(reached(roots, lambda node: own(node.operands)))
