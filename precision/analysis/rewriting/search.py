"""The search for a better formula for one statement: the best so far are each taken a move further."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from precision.analysis.rewriting.bench import AMPLE, FATAL, Bench, badness
from precision.analysis.rewriting.moves import BRANCH, CLAMP, LONGEST, Move, Moves
from precision.analysis.rewriting.rules import GUARDS
from precision.analysis.rewriting.terms import Term

BEAM = (1, 14, 8, 5, 3, 2)  # formulas that are taken further, after each number of moves
PATIENCE = 3  # moves within which something must gain
MOST_TRIED = 6000  # formulas for one statement. A count, and no time, so that every machine finds the same
# What a change costs, in halvings of the error: so the shortest of those that cure comes first.
PER_OPERATION, PER_UNIFORM, PER_CONDITION, PER_GUARD = 0.03, 0.06, 0.15, 0.3
GAIN = 0.3  # halvings by which a formula must be better than the statement as it is
CANCELLING = ("add", "subtract", "product")
PARTNERS = 3  # formulas that the best is joined to by a branch


class Scored(NamedTuple):
    move: Move
    excess: np.ndarray
    badness: float
    price: float

    @property
    def score(self) -> float:
        return self.badness + self.price


class FormulaSearch:
    def __init__(self, bench: Bench, named: Collection[Term], has_cpu: bool) -> None:
        self.bench, self.moves = bench, Moves(bench, named, has_cpu)
        self.found: dict[Term, Scored] = {}
        self._written = set(bench.term.parts())
        excess = bench.excess(bench.term)
        self._was_nan, self._far_off = excess >= FATAL, 4 * excess[excess < FATAL].max(initial=1)
        self._add(Move(bench.term), [Move(bench.term)])

    def best(self) -> list[Move]:
        """Those that are clearly better than the statement, the best first."""
        start, taken = self.found[self.bench.term], set[Term]()
        for depth, width in enumerate(BEAM, start=1):
            for each in self._beam(taken, width):
                if len(self.found) < MOST_TRIED:
                    taken.add(each.move.term)
                    self._add(each.move, self.moves.of(each.move.term))
            self._join()
            best = self._ranked()[0]
            if (depth > 1 and not best.badness) or (depth >= PATIENCE and best.score > start.score - GAIN):
                break
        return [each.move for each in self._ranked() if each.score < start.score - GAIN]

    def _ranked(self) -> list[Scored]:
        return sorted(self.found.values(), key=lambda each: each.score)

    def _beam(self, taken: Collection[Term], width: int) -> list[Scored]:
        """The best that are new. Of those that came about in one way, all but the best come last."""
        fresh = [each for each in self._ranked() if each.move.term not in taken]
        firsts = {each.move.steps: each.move.term for each in reversed(fresh)}
        return sorted(fresh, key=lambda each: firsts[each.move.steps] is not each.move.term)[:width]

    def _add(self, before: Move, moves: Iterable[Move]) -> None:
        for term, steps, assumed in moves:
            if term not in self.found:
                move = Move(term, (*before.steps, *steps), tuple(dict.fromkeys([*before.assumed, *assumed])))
                excess = self.bench.excess(term)
                if not GUARDS.keys().isdisjoint(
                    move.steps
                ):  # a NaN that it hides behind a wrong number stays
                    excess = np.where(self._was_nan & (excess > self._far_off), FATAL, excess)
                self.found[term] = Scored(move, excess, badness(excess), self._price(move))

    def _price(self, move: Move) -> float:
        size = self.moves.algebra.size
        parts = move.term.parts(stop=lambda x: x in self._written or x.op == "cpu")
        new = [x for x in parts if x.args and x not in self._written]
        uniforms = [x for x in new if x.op == "cpu"]
        written_out = min(size(move.term) - sum(map(size, uniforms)), LONGEST)
        # Uniforms have one value each, so a sum of them may be right on the GPU only by luck.
        is_lucky = self.moves.has_cpu and any(x.is_uniform and x.op in CANCELLING for x in new)
        return (
            PER_OPERATION * (len(new) + written_out / 4)
            + PER_UNIFORM * (len(uniforms) + 4 * is_lucky)
            + PER_CONDITION * len(move.assumed)
            + PER_GUARD * sum(step in (*GUARDS, CLAMP) for step in move.steps)
        )

    def _join(self) -> None:
        """Where the best fails another may not, as with the roots of a quadratic."""
        best, *others = self._ranked()
        if not (others and best.badness):
            return
        together = np.minimum([each.excess for each in others], best.excess)
        hopes = np.log2(np.maximum(together / AMPLE, 1)).mean(axis=1) + [each.price for each in others]
        for other in (others[i] for i in np.argsort(hopes, kind="stable")[:PARTNERS]):
            steps = (*other.move.steps, BRANCH)
            joined = self.moves.branches.joined(best.move.term, other.move.term)
            self._add(best.move, (Move(term, steps, other.move.assumed) for term in joined))
