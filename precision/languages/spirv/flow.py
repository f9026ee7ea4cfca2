"""Control flow. Where pixels part at a branch both ways are run, and where they meet `where` joins them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import takewhile
from operator import is_
from typing import Any

import numpy as np

from precision.graph.nodes import Graph, Node, behind, replay
from precision.graph.reference.certified import BITS
from precision.graph.reference.interval import Intervals
from precision.graph.tracing import Test
from precision.languages.spirv.values import both, choose, either, invert
from precision.numbers import names
from precision.numbers.value import Value

FLOAT64 = names.number("float64")
# An open loop is followed for many turns at least; or for few, if its body is too long for that.
MANY_TURNS, FEW_TURNS = 256, 4


@dataclass(frozen=True, eq=False)
class Turn:
    """One way out of a branch."""

    condition: Test
    holds: bool = True


@dataclass
class PixelGroup:
    """The pixels that took the same turns, and what their variables hold."""

    turns: tuple[Turn, ...]
    memory: dict[Any, Any]

    def split(self, condition: Any) -> tuple[PixelGroup | None, PixelGroup | None]:
        """Those for which the condition holds, and the others."""
        if isinstance(condition, bool):
            return (self, None) if condition else (None, self)
        taken, other = (
            PixelGroup((*self.turns, Turn(condition, way)), dict(self.memory)) for way in (True, False)
        )
        return taken, other

    def mask(self, since: int = 0) -> Any:
        """The condition that a pixel is among these, given its first turns."""
        return reduce(
            both, (t.condition if t.holds else invert(t.condition) for t in self.turns[since:]), True
        )


def joined(groups: Sequence[PixelGroup]) -> PixelGroup:
    """Several groups as one. Those that parted last are joined first, so that an `if` gives one `where`."""
    *waiting, whole = groups
    for group in sorted(waiting, key=partial(_shared, whole))[::-1]:
        whole = _join(group, whole)
    return whole


def _shared(a: PixelGroup, b: PixelGroup) -> int:
    return sum(takewhile(bool, map(is_, a.turns, b.turns)))


def _join(a: PixelGroup, b: PixelGroup) -> PixelGroup:
    shared = _shared(a, b)
    own, other = a.turns[shared:], b.turns[shared:]
    one_branch = bool(own and other) and own[0].condition is other[0].condition
    if one_branch and not own[0].holds:
        a, b = b, a
    in_a = own[0].condition if one_branch else a.mask(shared)
    memory = b.memory | a.memory
    for key in a.memory.keys() & b.memory.keys():
        if a.memory[key] is not b.memory[key]:
            memory[key] = choose(in_a, a.memory[key], b.memory[key])
    in_either: Any = (
        True if one_branch and len(own) == len(other) == 1 else either(a.mask(shared), b.mask(shared))
    )
    return PixelGroup(a.turns[:shared] + (() if in_either is True else (Turn(in_either),)), memory)


def _before_casts(node: Node) -> Node:
    return _before_casts(node.operands[0]) if node.operation == "cast" else node


class Foresight:
    """What can be told of a condition while tracing. `samples` are exact arrays, for some of the inputs.

    If they `are_all` that will be run, any loop is over once they have left it. If not, they are asked only
    about the `open_loops`, which are those found to have no end within the limits.
    """

    def __init__(self, samples: Mapping[Node, np.ndarray], are_all: bool = True) -> None:
        self.are_all, self.open_loops = are_all, set[int]()
        self._least_turns, self._most_turns = MANY_TURNS, 0  # of an open loop; and of any so far
        self._sampled = {node: node.type.apply("round", x) for node, x in samples.items()}
        self._in_float64 = {node: FLOAT64.apply("round", x) for node, x in samples.items()}
        self._varies: dict[Node, bool] = {}
        self._computed: dict[Node, Any] = {}
        self._true: dict[Node, Any] = {}

    def settled(self, condition: Any) -> Any:
        """A condition on constants as a bool, unless rounding changes it or it varies."""
        if isinstance(condition, bool) or condition.data.ndim:
            return condition
        node = condition.data.item()
        for each in behind([node], self._varies):
            self._varies[each] = each.operation == "input" or any(self._varies[x] for x in each.operands)
        if self._varies[node]:
            return condition
        new = behind([node], self._computed)
        computed = bool(replay(new, self._computed)[node])
        true = replay(new, self._true, Intervals(BITS[0], BITS[-1]))[node]
        return computed if (true.holds if computed else true.fails) else condition

    def opens(self, loops: set[int]) -> bool:
        """Take these loops to be open. Tell whether another trace may now be shorter."""
        is_news = not self.are_all and not loops <= self.open_loops
        self.open_loops |= loops
        if (
            not self.are_all
            and self._least_turns > FEW_TURNS
            and (self._most_turns < MANY_TURNS or not is_news)
        ):
            self._least_turns, is_news = FEW_TURNS, True
        return is_news

    def may_end(self, loop: int, turns: int) -> bool:
        """Whether to ask the samples about a loop after so many turns."""
        self._most_turns = max(self._most_turns, turns)
        enough = turns >= 16 if self.are_all else turns >= self._least_turns and loop in self.open_loops
        return enough and turns.bit_count() == 1

    def stuck_counter(self, last: Turn) -> str | None:
        """In words, a sum in a loop's condition that is fed back, and whose step is rounded away."""
        for node in map(_before_casts, last.condition.data.flat[0].operands):
            needed = behind([node], self._sampled)
            if node.operation not in ("add", "subtract") or not self._can_run(needed):
                continue
            known = replay(needed, self._sampled)
            for before, step in node.operands, node.operands[::-1]:
                now, then, size = np.broadcast_arrays(
                    *(Value(x.type, known[x]).floats() for x in (node, before, step))
                )
                is_fed_back = _before_casts(before).words.get("instruction") == node.words["instruction"]
                if is_fed_back and len(stuck := now[(now == then) & (size != 0)]):
                    return f"in {node.type.name} rounding stops {node.name} at {stuck[0]:.9g}"
        return None

    def drawn(self, graph: Graph) -> np.ndarray | None:
        """A row for each output at the samples, if there are enough of those to run it."""
        if not self._can_run(graph.nodes):
            return None
        known = replay(graph.nodes, dict(self._sampled), keep=set(graph.outputs))
        rows = np.broadcast_arrays(*(Value(x.type, np.asarray(known[x])).floats() for x in graph.outputs))
        return np.reshape(rows, (len(rows), -1))

    def _can_run(self, nodes: Sequence[Node]) -> bool:
        return all(node.operation != "input" or node in self._sampled for node in nodes)

    def holds_nowhere(self, conditions: Sequence[Turn]) -> bool:
        """Whether there are samples, and none takes all of these turns, as it is rounded or in float64."""
        needed = behind((node for turn in conditions for node in turn.condition.data.flat), self._sampled)
        if not self._can_run(needed):
            return False
        for known in replay(needed, self._sampled), replay(needed, self._in_float64, FLOAT64):
            taken = (known[turn.condition.data.flat[0]] == turn.holds for turn in conditions)
            if np.any(reduce(np.logical_and, taken, np.True_)):
                return False
        return True
