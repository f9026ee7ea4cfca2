"""Rewriting the statements that are to blame, one after another, for as long as the error falls."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Generic, Protocol, Self, TypeVar

import numpy as np

from precision.analysis.rewriting.bench import AMPLE, badness
from precision.analysis.rewriting.blame import Statement, StatementBlame
from precision.analysis.rewriting.moves import Move
from precision.analysis.rewriting.sampled import SampledGraph
from precision.analysis.rewriting.search import FormulaSearch
from precision.analysis.rewriting.terms import Term
from precision.errors import InputError

ROUNDS = 6  # statements that are changed, at most
STATEMENTS = 4  # that are searched in a round: those most to blame
SEARCHES = 14  # in all rounds together
FINALISTS = 4  # of a statement's formulas, so many are written into the source before it is given up
GAIN = 0.25  # halvings of the outputs' error that a change must gain
CLEAR_GAIN = 1.5  # with less, it is worth writing a function into its caller


class Rewritable(Protocol):
    """A shader or a formula, as the rewrites so far have left it."""

    @property
    def has_cpu(self) -> bool:
        """Whether it can be given new uniforms."""

    def statements(self, sample: Callable[[Self], SampledGraph]) -> tuple[SampledGraph, list[Statement]]:
        """Its graph at the samples, and its statements with their nodes in that graph."""

    def rewritten(self, statement: Statement, move: Move) -> Self:
        """Raises `InputError` if that does not compile."""


S = TypeVar("S", bound=Rewritable)
Stage = tuple[S, SampledGraph, list[Statement]]  # a source, with what its `statements` gives


class Rewriter(Generic[S]):
    """`sample` traces a source, and gives its graph at the same points every time."""

    def __init__(self, source: S, sample: Callable[[S], SampledGraph]) -> None:
        self.source, self.sample = source, sample
        self.searched: list[Statement] = []
        self.formulas = 0  # that were tried
        self._hopeless: set[Term] = set()
        with np.errstate(all="ignore"):
            self.sampled, self._statements = source.statements(sample)
        self._original = self.sampled

    def __iter__(self) -> Iterator[S]:
        """Each has the truth of the first at those points, and less error than the one before."""
        for _ in range(ROUNDS):
            with np.errstate(all="ignore"):
                if self.sampled.excess.max() < 2 * AMPLE or not (better := self._round()):
                    return
            self.source, self.sampled, self._statements = better
            yield self.source

    def _round(self) -> Stage[S] | None:
        blame = StatementBlame(self.sampled)
        first = [each for each in self._statements if not each.is_last_resort]
        last = [each for each in self._statements if each.is_last_resort]
        best = self._best_of(first, blame)
        if best and _badness(best[1]) < _badness(self.sampled) - CLEAR_GAIN:
            return best
        found = filter(None, [best, self._best_of(last, blame)])
        return min(
            found, key=lambda stage: _badness(stage[1]) + (stage is not best) * CLEAR_GAIN, default=None
        )

    def _best_of(self, statements: list[Statement], blame: StatementBlame) -> Stage[S] | None:
        best, least = None, _badness(self.sampled) - GAIN
        blamed = (each for each in blame.ranked(statements) if each.term not in self._hopeless)
        for statement in islice(blamed, min(STATEMENTS, SEARCHES - len(self.searched))):
            if not (found := self._searched(statement, blame)):
                self._hopeless.add(statement.term)
            elif (left := _badness(found[1])) < least:
                best, least = found, left - GAIN
                if left < _badness(self.sampled) / 2:
                    break
        return best

    def _searched(self, statement: Statement, blame: StatementBlame) -> Stage[S] | None:
        """The source with the best formula for a statement that compiles, is the same, and gains."""
        named = [term for term, name in statement.names.items() if "…" not in name]
        search = FormulaSearch(blame.bench(statement), named, self.source.has_cpu)
        moves = search.best()
        self.searched.append(statement)
        self.formulas += len(search.found) - 1
        firsts = {frozenset(move.steps): move for move in reversed(moves)}
        for move in islice((x for x in moves if firsts[frozenset(x.steps)] is x), FINALISTS):
            try:
                source = self.source.rewritten(statement, move)
                sampled, statements = source.statements(self.sample)
            except InputError:
                continue
            if self._original.is_kept_by(sampled) and _badness(sampled) < _badness(self.sampled) - GAIN:
                return source, sampled, statements
        return None


def _badness(sampled: SampledGraph) -> float:
    """Halving the points that go wrong counts too, since the worst may be another statement's doing."""
    worst = sampled.excess.max(axis=0)
    return badness(worst) + float(np.log2(1 + np.count_nonzero(worst >= 1))) / 2
