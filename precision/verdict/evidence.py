"""What checks are given: the question that is asked, and each tile made ready once for all of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from precision.measuring import OUTSIDE, Columns, LoneShader, Measurement, Tile
from precision.numbers.value import Value
from precision.truth import Truth
from precision.verdict.hashes import Noise
from precision.verdict.policy import VISIBLE_SLIDE_PX
from precision.verdict.purposes import Purpose, over_floor
from precision.verdict.symptom import count, slide_text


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
