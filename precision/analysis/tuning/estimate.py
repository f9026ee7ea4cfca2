"""A quick estimate, by the policy's own functions, of how far a choice of precisions is from showing.

The shader is traced once, and run under many choices at a time.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np

from precision.graph.derived import jumps
from precision.graph.nodes import Graph, Node
from precision.graph.tables import fetched
from precision.languages.spirv.raising import Raisers
from precision.numbers import names
from precision.numbers.literal import floats
from precision.numbers.operations import OPERATIONS
from precision.numbers.value import NumberType, Value
from precision.verdict import VISIBLE_SLIDE_PX, WRONG_BRANCHES, Culprit, Purpose, excess, over_floor

Choice = frozenset[int]  # the variables that are highp, by their indices
FLOAT64 = names.number("float64")
BY_THE_TYPE = ("divide", "mul_add")  # which a type may do in two roundings
BATCH = 2**13  # choices × samples in one run, so that screening every variable costs little more than one
LEAST = 16  # samples for each choice, however many those are
PROMOTED = 2  # of the samples that break a choice, so many go to the front


class Switches:
    """The graph of a shader whose variables are all mediump. Any of a node's `raisers` makes it highp.

    An operation is done in float64 and then rounded. That nearly always gives the bits of the shader
    compiled with a choice, which is enough for a search whose answer is judged.
    """

    def __init__(self, graph: Graph, raisers: Raisers, mediump: NumberType, highp: NumberType) -> None:
        self.graph, self.highp, self.raisers = graph, highp, dict[Node, Choice]()
        for node in graph.nodes:
            if node.type is not mediump:  # such as an integer
                self.raisers[node] = frozenset()
            elif "place" in node.words:
                self.raisers[node] = raisers.get(node.words["place"], frozenset())
            else:  # a comparison or a selection has its operands' precision, and so has a literal among them
                numbers = (x for x in node.operands if not x.decides)
                self.raisers[node] = frozenset().union(*map(self.raisers.__getitem__, numbers))
                literals = (x for x in node.operands if x.operation == "constant" and "place" not in x.words)
                self.raisers |= dict.fromkeys(literals, self.raisers[node])
        self.neighbours = dict[int, Choice]()  # for each variable, all that share an operation with it
        for group in set(self.raisers.values()):
            self.neighbours |= {v: group.union(self.neighbours.get(v, ())) for v in group}
        self.used = frozenset(self.neighbours)  # the others change no result
        self._jumps = jumps(graph)
        kept = {*graph.outputs, *self._jumps}
        self._last_use = {x: node for node in graph.nodes for x in node.operands if x not in kept}

    def run(
        self, choices: Sequence[Choice], inputs: Mapping[str, np.ndarray], rounds: bool = True
    ) -> tuple[dict[str, np.ndarray], list[np.ndarray]]:
        """Each result by name, and each branch or `floor`: arrays that broadcast to (choices, samples)."""

        @cache
        def rows(raisers: Choice) -> tuple[np.ndarray, np.ndarray]:
            """The choices that leave a node as it is, and those that raise it."""
            is_low = np.array([raisers.isdisjoint(choice) for choice in choices], bool)
            return np.flatnonzero(is_low), np.flatnonzero(~is_low)

        known = {node: inputs.get(node.name, np.zeros(1))[None] for node in self.graph.inputs}
        with np.errstate(all="ignore"):
            for node in self.graph.nodes:
                operands = [known[x] for x in node.operands or [node] * (node.operation == "input")]
                low, high = rows(self.raisers[node])
                if not rounds or self._is_exact(node):
                    known[node] = _unrounded(node, operands)
                elif not (len(low) and len(high)):
                    known[node] = _result(node, self.highp if len(high) else node.type, operands)
                else:
                    known[node] = np.empty((len(choices), max((x.shape[1] for x in operands), default=1)))
                    for some, type in (low, node.type), (high, self.highp):
                        theirs = [x[some] if len(x) > 1 else x for x in operands]
                        known[node][some] = _result(node, type, theirs)
                for x in node.operands:
                    if self._last_use.get(x) is node:
                        known.pop(x, None)
        results = {name: known[node] for name, node in zip(self.graph.names, self.graph.outputs, strict=True)}
        return results, [known[node] for node in self._jumps]

    def _is_exact(self, node: Node) -> bool:
        """Whether it rounds nothing under any choice."""
        if node.operation != "cast":
            return node.decides or node.operation == "where"
        (source,) = node.operands
        return source.type is node.type and self.raisers[source] <= self.raisers[node]


def _result(node: Node, type: NumberType, operands: list[np.ndarray]) -> np.ndarray:
    if node.operation in BY_THE_TYPE:
        return Value(type, type.apply(node.operation, *(type.of(x).data for x in operands))).floats()
    return floats(type.exact(type.round(_unrounded(node, operands))))


def _unrounded(node: Node, operands: list[np.ndarray]) -> np.ndarray:
    if node.operation in ("input", "cast"):
        return operands[0]
    if node.operation == "constant":
        return floats(node.constant).reshape(1, 1)
    if node.operation == "fetch":
        return fetched(FLOAT64, node.constant, operands[0])
    return OPERATIONS[node.operation].machine(*operands)


class Samples(NamedTuple):
    """Inputs with their true results, which no choice changes. Every array has a column for each sample."""

    inputs: np.ndarray  # a row for each input of the graph
    truths: np.ndarray  # and for each result
    periods: np.ndarray  # at which a result wraps around, or NaN
    slopes: np.ndarray  # for each pixel; 0 where an error shows without sliding the picture
    places: np.ndarray  # a case's triangle, x and y; of ranges, no rows

    @property
    def size(self) -> int:
        return self.truths.shape[1]

    @property
    def has_picture(self) -> bool:
        return len(self.places) > 0

    def take(self, columns: Any) -> Samples:
        return Samples(*(each[:, columns] for each in self))

    def then(self, *more: Samples) -> Samples:
        return Samples(*map(np.hstack, zip(self, *more, strict=True)))

    def shuffled(self, random: np.random.Generator | None = None) -> Samples:
        return self.take((random or np.random.default_rng(0)).permutation(self.size))


@dataclass(frozen=True)
class Break:
    """The sample at which a result is furthest past its limit."""

    output: str
    value: float
    truth: float
    error: float
    limit: float  # the error that would have been allowed there
    inputs: dict[str, Any]  # by name; of a case, the triangle and pixel
    culprit: Culprit | None = None


class EstimatedErrors(NamedTuple):
    """Each array is (results, choices, samples)."""

    values: np.ndarray
    errors: np.ndarray
    excesses: np.ndarray  # how many times too large each error is; from 1 up, it shows


class Estimate:
    """Choices tried on kept samples, the hardest first. `inputs` names the rows of their inputs."""

    def __init__(
        self, switches: Switches, inputs: Sequence[str], purposes: Sequence[Purpose], samples: Samples
    ) -> None:
        self.switches, self.inputs, self.purposes, self.samples = switches, inputs, purposes, samples
        self.strictness = np.ones(len(purposes))  # what each result's excess is multiplied by

    def screen(self, choices: Sequence[Choice]) -> np.ndarray:
        """At least how large each choice's excess is. The more there are, the fewer samples each gets."""
        batches = (choices[i : i + BATCH // LEAST] for i in range(0, len(choices), BATCH // LEAST))
        found = [self._excesses(each, self.hardest(len(each))).max(axis=1) for each in batches]
        return np.concatenate([[], *found])

    def excess(self, choice: Choice) -> float:
        """On all the samples. Later screens start with those that break it."""
        (excesses,) = self._excesses([choice], self.samples)
        if excesses.max() >= 1:
            worst = np.argsort(-excesses, kind="stable")[:PROMOTED]
            self.samples = self.samples.take(np.append(worst, np.delete(np.arange(len(excesses)), worst)))
        return float(excesses.max())

    def hardest(self, choices: int) -> Samples:
        """The samples that so many choices are screened on."""
        return self.samples.take(slice(max(BATCH // max(choices, 1), LEAST)))

    def _excesses(self, choices: Sequence[Choice], samples: Samples) -> np.ndarray:
        return (self.errors(choices, samples).excesses * self.strictness[:, None, None]).max(axis=0)

    def errors(self, choices: Sequence[Choice], samples: Samples) -> EstimatedErrors:
        inputs = dict(zip(self.inputs, samples.inputs, strict=True))
        found, branches = self.switches.run(choices, inputs)
        values = np.zeros((len(self.purposes), len(choices), samples.size))
        for value, purpose in zip(values, self.purposes, strict=True):
            value[:] = found.get(purpose.name, 0)  # a lookup in a loop is missing if the loop ends sooner
        truths, periods, slopes = (np.broadcast_to(each[:, None], values.shape) for each in samples[1:4])
        with np.errstate(all="ignore"):
            errors = values - truths
            if samples.has_picture:  # there an integer is wrong if it truncates to another
                whole = [p.kind == "integer" and not p.tolerance for p in self.purposes]
                errors[whole] = np.trunc(values[whole]) - np.trunc(truths[whole])
            errors -= np.nan_to_num(periods * np.rint(errors / periods))
            overs = np.array(over_floor(self.purposes, list(errors), list(truths), slopes.__getitem__))
            excesses = excess(overs, errors, truths, abs(errors) / slopes, VISIBLE_SLIDE_PX)
        excesses = np.where(np.isfinite(values), np.nan_to_num(excesses, posinf=np.inf), np.inf)
        excesses[~np.isfinite(truths)] = 0
        if branches and not samples.has_picture and (shows := (excesses >= 1) & np.isfinite(values)).any():
            # A few samples always fall between where an edge is drawn and where it should be.
            pairs = zip(branches, self.switches.run([frozenset()], inputs, rounds=False)[1], strict=True)
            shows &= reduce(np.logical_or, (drawn != true for drawn, true in pairs))
            count = max(samples.size, self.samples.size)
            excesses[shows & (shows.sum(axis=2, keepdims=True) < min(WRONG_BRANCHES.of(count), count))] = 0
        return EstimatedErrors(values, errors, excesses)

    def attainable(self, samples: Samples) -> Samples:
        """The samples, with highp's values for the truths of a result that even highp leaves wrong.

        The judge may accept that, as it does noise by design. A tolerance of the user's stays as it is.
        """
        values, _, excesses = (each[:, 0] for each in self.errors([self.switches.used], samples))
        is_wrong = (excesses.max(axis=1) >= 1) & [not each.tolerance for each in self.purposes]
        return samples._replace(truths=np.where(is_wrong[:, None], values, samples.truths))
