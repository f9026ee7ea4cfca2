"""What checks are given: the question that is asked, and each tile made ready once for all of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from precision.measuring import DOUBLE, OK, OUTSIDE, Columns, Kernel, Measurement, Tile
from precision.numbers.value import Value
from precision.truth import Truth
from precision.verdict.policy import VISIBLE_SLIDE_PX
from precision.verdict.purposes import Purpose, over_floor
from precision.verdict.symptom import count


@dataclass(frozen=True)
class Inquiry:
    """What the judge is asked, and what it knows of where its tiles come from."""

    purposes: Sequence[Purpose]  # of each output
    threshold_px: float = VISIBLE_SLIDE_PX
    truth: Truth | None = None  # the scene; tables, motions and a lone shader have none
    drawing: Measurement | None = None  # only our own pipeline can draw again, to find a cause
    kernel: Kernel | None = None  # of a lone shader, with its samples
    uniforms: Collection[str] = ()  # those of its inputs that are the same all over a picture
    triangles: int = 1
    has_picture: bool = True  # without one, nothing slides and nothing has an edge
    whole_frame: bool = True  # of a part, it cannot be told which triangles cover no pixel
    redraws: bool = True  # whether a near miss is drawn again with other roundings
    explains: bool = True  # whether causes are looked for

    def count(self, n: int) -> str:
        return count(n, "pixel" if self.has_picture else "sample")

    def distance(self, px: float) -> str:
        is_off_screen = self.truth and px > max(self.truth.case.viewport)
        return "farther than the frame is wide" if is_off_screen else f"{px:.3g} px"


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
            self.counted[extra] = self._truth.visibility.unhidden(*fragments.take(extra)[:3])
        errors, truths = ([each.columns[name] for each in tile.outputs] for name in ("error", "truth"))
        overs = over_floor(inquiry.purposes, errors, truths, tile.slope if inquiry.has_picture else None)
        self.seen = [self._seen(index, over) for index, over in enumerate(overs)]

    def given(self, index: int) -> np.ndarray:
        """Which fragments are of triangles that have an output."""
        if not self._truth:
            return self.tile.outputs[index].status != OUTSIDE
        return self._truth.case.outputs[index].on(self.tile.fragments.triangle)

    def places(self, index: int) -> list[np.ndarray]:
        fragments = self.tile.fragments
        return list((fragments.placed(self._truth.case, index) if self._truth else fragments)[:3])

    def _seen(self, index: int, over: np.ndarray) -> Seen:
        (value, columns, status), at = self.tile.outputs[index][:3], self.places(index)
        if self._truth and self.tile.fragments.samples:
            # Outside its triangle there is no picture for a value to slide, only overshoot.
            edge = self.tile.fragments.at_edges()
            edge = edge[(over[edge] >= 1) & ~np.isnan(columns["slide_px"][edge])]
            over[edge[~self._truth.covers(*(column[edge] for column in at))]] = 0
        seen = self.given(index) & ((status == OK) | (status == DOUBLE)) & self.tile.fragments.visible
        if seen.all():
            return Seen(slice(None), at, value, columns, over)
        rows = np.flatnonzero(seen)
        columns = {name: column[rows] for name, column in columns.items()}
        return Seen(rows, [column[rows] for column in at], value[rows], columns, over[rows])
