"""What a check is, and what it is given: the question that is asked, and each tile made ready for all.

To add one, write it in a file of `checks/`, and list it in `checks.CHECKS`.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple, Self

import numpy as np

from precision.graph.nodes import Graph
from precision.measuring import OUTSIDE, Columns, Fragments, LoneShader, Measurement, Tile
from precision.numbers.value import Value
from precision.truth import Truth
from precision.verdict.noise import Noise
from precision.verdict.policy import VISIBLE_SLIDE_PX
from precision.verdict.purposes import Purpose, over_floor
from precision.verdict.symptom import Spot, Symptom, count, slide_text


class Effort(IntEnum):
    """How far the judge goes. Each does all that the one before does."""

    SCREEN = 0  # the tiles as they are: for one trial of many
    VERDICT = 1  # if nothing slides, a near miss is drawn again with other roundings
    BRIEF = 2  # all that a short answer tells: the suspects, and the causes of the first few stories
    FULL = 3  # every cause and every figure


@dataclass(frozen=True)
class Inquiry:
    """What the judge is asked, and what it knows of where its tiles come from."""

    purposes: Sequence[Purpose]  # of each output
    threshold_px: float = VISIBLE_SLIDE_PX
    effort: Effort = Effort.FULL
    truth: Truth | None = None  # the scene; tables, motions and a lone shader have none
    drawing: Measurement | None = None  # only our own pipeline can draw again, to find a cause
    alone: LoneShader | None = None
    noise: Noise | None = None  # the hashes in the shader, which the tiles take as they were drawn
    triangles: int = 1
    whole_frame: bool = True  # of a part, it cannot be told which triangles cover no pixel

    @property
    def graph(self) -> Graph | None:
        """That of the shader which makes some of the outputs."""
        traced = self.alone.kernel if self.alone else self.truth and self.truth.case.shading
        return traced.graph if traced else None

    @property
    def has_picture(self) -> bool:
        """Without one, nothing slides and nothing has an edge."""
        return self.alone is None

    @property
    def explains(self) -> bool:
        return self.effort >= Effort.BRIEF

    def count(self, n: int) -> str:
        return count(n, "pixel" if self.has_picture else "sample")

    def distance(self, px: float) -> str:
        return slide_text(px, max(self.truth.case.viewport) if self.truth else np.inf)


class Seen(NamedTuple):
    """One output, where it is visible and has an error."""

    rows: np.ndarray | slice  # of the tile
    at: list[np.ndarray]  # the triangle, x and y at which it is evaluated
    value: Value
    columns: Columns
    over: np.ndarray  # how many times its floor each error is


class Evidence:
    """A tile, with what several checks need of it."""

    def __init__(self, inquiry: Inquiry, tile: Tile) -> None:
        self.tile, self._truth = tile, inquiry.truth
        fragments = tile.fragments
        self.counted = fragments.visible.copy()  # those, and the extra ones that nothing hides
        if self._truth:
            extra = np.flatnonzero(~fragments.covered)
            self.counted[extra] = self._truth.visibility.unhidden(*fragments.take(extra).at)
        errors, truths = tile.column("error"), tile.column("truth")
        overs = over_floor(inquiry.purposes, errors, truths, tile.slope if inquiry.has_picture else None)
        self.seen = [self._seen(index, over) for index, over in enumerate(overs)]

    def given(self, index: int) -> np.ndarray:
        """Which fragments are of triangles that have an output."""
        if not self._truth:
            return self.tile.outputs[index].status != OUTSIDE
        return self._truth.case.outputs[index].on(self.tile.fragments.triangle)

    def places(self, index: int) -> list[np.ndarray]:
        fragments = self.tile.fragments
        return list((fragments.placed(self._truth.case, index) if self._truth else fragments).at)

    def _seen(self, index: int, over: np.ndarray) -> Seen:
        output, at = self.tile.outputs[index], self.places(index)
        value, columns = output.value, output.columns
        if self._truth and self.tile.fragments.samples:
            # Outside its triangle there is no picture for a value to slide, only overshoot.
            edge = self.tile.fragments.at_edges()
            edge = edge[(over[edge] >= 1) & ~np.isnan(columns["slide_px"][edge])]
            over[edge[~self._truth.covers(*(column[edge] for column in at))]] = 0
        seen = self.given(index) & output.has_error & self.tile.fragments.visible
        if seen.all():
            return Seen(slice(None), at, value, columns, over)
        rows = np.flatnonzero(seen)
        columns = {name: column[rows] for name, column in columns.items()}
        return Seen(rows, [column[rows] for column in at], value[rows], columns, over[rows])


class Totals:
    """Counts, worst spots and anything else that is kept, by name: of one tile, or of many added together."""

    def __init__(self) -> None:
        self.counts: Counter[Hashable] = Counter()
        self.worst: dict[Hashable, Spot] = {}
        self.budgets: dict[Hashable, dict[str, float]] = {}  # at those spots, where the tiles have any
        self.kept = defaultdict[str, list[Any]](list)  # in the order of the tiles

    def count(self, **masks: np.ndarray) -> None:
        self.counts.update({name: int(np.count_nonzero(mask)) for name, mask in masks.items()})

    def keep(self, name: str, thing: Any) -> None:
        self.kept[name].append(thing)

    def keep_worst(self, name: Hashable, size: np.ndarray, at: Sequence[np.ndarray]) -> int | None:
        """Keep the largest of `size` if it is the worst so far, and then return its row."""
        largest = np.fmax.reduce(size, initial=-1)
        if not self._beaten(name, largest):
            return None
        row = int(np.argmax(size == largest))
        self.worst[name] = Spot(float(largest), *(int(column[row]) for column in at))
        return row

    def fault(self, name: str, mask: np.ndarray, at: Sequence[np.ndarray], size: Any = 1.0) -> None:
        """Count the pixels of a mask, and keep the worst of them."""
        if mask.any():
            self.count(**{name: mask})
            self.keep_worst(name, np.where(mask, size, np.nan), at)

    def add(self, later: "Totals") -> None:
        self.counts.update(later.counts)
        for kind, things in later.kept.items():
            self.kept[kind] += things
        for name, spot in later.worst.items():
            if self._beaten(name, spot.worst):
                self.worst[name], self.budgets[name] = spot, later.budgets.get(name, {})

    def _beaten(self, name: Hashable, size: float) -> bool:
        return bool(size > (self.worst[name].worst if name in self.worst else -1))


class Findings:
    """What the checks conclude: symptoms, and figures by the names that they have in a summary."""

    def __init__(self, outputs: int) -> None:
        self.symptoms: list[Symptom] = []
        self.of_picture: dict[str, Any] = {}
        self.of_output: list[dict[str, Any]] = [{} for _ in range(outputs)]

    @property
    def shows(self) -> bool:
        return any(symptom.weight == "shows" for symptom in self.symptoms)

    def showing(self, output: int | None) -> list[Symptom]:
        return [s for s in self.symptoms if s.output == output and s.weight == "shows"]


class Check:
    """Looks for one kind of symptom. It may use the findings of those that are listed before it."""

    def __init__(self, inquiry: Inquiry) -> None:
        self.inquiry, self.totals = inquiry, Totals()

    @classmethod
    def each(cls, inquiry: Inquiry) -> Iterable[Self]:
        """The checks of this kind that an inquiry needs: by default one, if it is about a scene."""
        return [cls(inquiry)] if inquiry.truth else []

    @property
    def truth(self) -> Truth:
        assert self.inquiry.truth
        return self.inquiry.truth

    def read(self, evidence: Evidence) -> Any:
        """Boil one tile down. This runs on the thread that made the tile, so it must change nothing."""
        return Totals()

    def add(self, reading: Any) -> None:
        """Take in what `read` gave, in the order of the tiles."""
        self.totals.add(reading)

    def conclude(self, findings: Findings) -> None:
        raise NotImplementedError


class OutputCheck(Check):
    """A check of one output."""

    def __init__(self, inquiry: Inquiry, index: int) -> None:
        super().__init__(inquiry)
        self.index, self.purpose = index, inquiry.purposes[index]

    @classmethod
    def each(cls, inquiry: Inquiry) -> Iterable[Self]:
        return [cls(inquiry, i) for i in range(len(inquiry.purposes)) if cls.applies(inquiry, i)]

    @staticmethod
    def applies(inquiry: Inquiry, index: int) -> bool:
        return True

    def fault(self, findings: Findings, reason: str, text: str, **more: Any) -> None:
        """Report a `Totals.fault`, if there is one. The text may name its `{pixels}` and its `{worst}`."""
        if pixels := self.totals.counts[reason]:
            spot = self.totals.worst[reason]
            text = text.format(pixels=self.inquiry.count(pixels), worst=spot.worst)
            findings.symptoms.append(Symptom(reason, text, pixels, spot, self.index, **more))


class SamplingCheck(Check):
    """Keeps up to `most` of a frame's visible fragments, spread over all of it, to draw them again."""

    def __init__(self, inquiry: Inquiry, most: int) -> None:
        super().__init__(inquiry)
        self.sample = np.empty((0, 3))  # rows of triangle, x and y
        self._most, self._stride = most, 1

    def read(self, evidence: Evidence) -> tuple[Fragments, np.ndarray]:
        return evidence.tile.fragments, np.flatnonzero(evidence.tile.fragments.visible)

    def add(self, reading: tuple[Fragments, np.ndarray]) -> None:
        fragments, rows = reading
        rows = rows[:: self._stride | 1]  # an odd stride does not keep to the same columns of a frame
        self.sample = np.concatenate([self.sample, np.stack([v[rows] for v in fragments.at], axis=1)])
        while len(self.sample) > self._most:
            self.sample, self._stride = self.sample[::2], 2 * self._stride
