"""The search for the cures of a shader alone or a formula, which have ranges and no picture."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Generic

import numpy as np

from precision.analysis.advising.remedy import SourceAdvice, SourceRemedy
from precision.analysis.rewriting.bench import FATAL
from precision.analysis.rewriting.quick import quick
from precision.analysis.rewriting.rewrite import Rewriter, S
from precision.analysis.rewriting.sampled import SampledGraph
from precision.analysis.score import Score
from precision.graph.nodes import Graph, Node
from precision.graph.ranges import Ranges
from precision.numbers.literal import floats
from precision.numbers.value import NumberType
from precision.verdict import Summary, count, figure, place_of, some_of

POINTS, ZEROS = 3072, 128  # that the search has: as `measure` samples, and with some inputs just 0
PROOF_SECONDS = 2.0


class SourceSearch(ABC, Generic[S]):
    """Its sources are the variants of one shader, or of one formula."""

    name: str
    summary: Summary | None = None
    before: Score

    def __init__(self) -> None:
        self.remedies: dict[S, SourceRemedy] = {}
        self.rewriter: Rewriter[S] | None = None

    @abstractmethod
    def search(self) -> None:
        """Fill in `remedies`, and `rewriter` if one is run."""

    @abstractmethod
    def proven(self, source: S) -> float | None:
        """The limit of its error, if `bound` proves that to be under what shows."""

    @abstractmethod
    def lacking(self, best: S | None) -> str:
        """What it `needs`, beyond the best cure if any helps."""

    def advice(self) -> SourceAdvice:
        if not self.before.shows:
            return SourceAdvice(self.summary, self.before, [], self.name)
        self.search()
        order = self._ranked()
        remedies, lack = [self.remedies[each] for each in order], ""
        if remedies and remedies[0].is_cure:
            remedies[0] = replace(remedies[0], proven=self.proven(order[0]))
        else:
            lack = self.lacking(order[0] if remedies and remedies[0].useful else None)
        return SourceAdvice(self.summary, self.before, remedies, self.name, self._tried(), lack)

    def _ranked(self) -> list[S]:
        """The best first. One is left out if a better one has only some of its kinds, or just those."""
        kept, remedies = list[S](), self.remedies
        for key in sorted(remedies, key=lambda key: remedies[key].rank):
            if not any(remedies[x].useful and {*remedies[x].kinds} <= {*remedies[key].kinds} for x in kept):
                kept.append(key)
        return kept

    def _tried(self) -> str:
        if not (self.rewriter and self.rewriter.formulas):
            return ""
        sites = [each.site for each in self.rewriter.searched if each.site.line]
        places = list(dict.fromkeys(f"{x.variable} ({place_of(x)})" for x in sites))
        return count(self.rewriter.formulas, "other formula") + f" for {some_of(places)}" * bool(places)


def search_points(ranges: Ranges, sample: Callable[[dict[str, Any]], SampledGraph]) -> dict[str, Any]:
    """Inputs by name. Some are just 0, where a new formula may well be 0/0 though the old one has a value."""
    columns = np.array([floats(x) for x in ranges.sample(POINTS if ranges.varying else 1, seed=1)])
    pairs = zip(ranges.owners, ranges.ends, strict=True)
    has_zero = [[low < 0 < high and name not in ranges.units] for name, (low, high) in pairs]
    if np.any(has_zero) and not ranges.conditions:
        some, random = columns[:, -ZEROS * 4 :: 4], np.random.default_rng(0)
        is_zero = has_zero & (random.random(some.shape) < random.random(some.shape[1]))
        zeros = np.where(is_zero, 0, some)
        with np.errstate(all="ignore"):
            has_value = np.isfinite(sample(ranges.named(list(zeros))).drawn).all(axis=0)
        columns = np.hstack([columns, zeros[:, has_value]])
    return ranges.named(list(columns))


def cost_of(before: Graph, after: Graph) -> tuple[str, int]:
    """In words, and as a price."""
    (narrow, wide), (old_narrow, old_wide) = _operations(after), _operations(before)
    added, raised = narrow + wide - old_narrow - old_wide, min(wide - old_wide, old_narrow - narrow)
    size = count(abs(added), "operation") if added else "no operation"
    words = f"{size} {'less' if added < 0 else 'more'}"
    return words + f", and {raised:,} move to 32 bits" * (raised > 0), added + wide - old_wide


def _operations(graph: Graph) -> tuple[int, int]:
    """Those in fewer than 32 bits, and the others. A compiler does the same operation only once."""
    numbers, kinds = dict[Node, int](), dict[tuple[Any, ...], int]()
    for node in graph.nodes:
        own = node.constant.item() if node.operation == "constant" else node if not node.operands else None
        numbers[node] = kinds.setdefault(
            (node.operation, node.type, own, *map(numbers.get, node.operands)), len(kinds)
        )
    types = [type for operation, type, _, *operands in kinds if operands and operation != "cast"]
    narrow = sum(quick(type).epsilon > 2.0**-23 for type in types)
    return narrow, len(types) - narrow


@np.errstate(all="ignore")
def needs(sampled: SampledGraph, types: Mapping[str, NumberType]) -> str:
    """What no cure that was found gives. `types` are those that the inputs are held in."""
    graph, worst = sampled.graph, sampled.excess.max()
    for name in dict.fromkeys(node.words["input"] for node in graph.inputs):
        type = quick(types[name])
        held = [
            type.round(x) if node.words["input"] == name else x
            for node, x in zip(graph.inputs, sampled.inputs, strict=True)
        ]
        if any((a != b).any() for a, b in zip(held, sampled.inputs, strict=True)):
            alone = np.nan_to_num(sampled.apart(sampled.truths_of(graph.outputs, held))).max()
            if alone >= min(1, worst / 2) and (alone > worst / 4 or worst >= FATAL):
                return (
                    f"Rounding {name} to {type.name} alone makes {figure(alone)} times the error that shows. "
                    f"It needs {_bits(alone)}, or a nearby origin taken off it."
                )
    if sampled.has_gaps():
        return "The formula itself has no value at some inputs. It needs one there, or narrower ranges."
    at_worst = sampled.run([sampled.excess.max(axis=0).argmax()])
    if any(np.isinf(x).any() for node, x in at_worst.items() if node.operation != "divide"):
        return "It needs a type with a wider range, or inputs that are scaled to lie nearer to 1."
    if worst >= FATAL:
        return "Rounding leaves it with no value at some inputs. It needs more bits, or a guard there."
    return f"As it stands it needs {_bits(worst)}, or an identity that is not known here."


def _bits(excess: float) -> str:
    return f"about {count(math.ceil(math.log2(max(excess, 1))) + 1, 'more bit')}"
