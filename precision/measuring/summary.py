"""Whether the error shows: an error table boiled down, a tile at a time.

Errors are taken over the pixels that are truly covered and were drawn with a finite value. Every other pixel
is counted under its status. A worst value is a maximum over those samples, not a bound.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from precision.measuring.judge import DOUBLE, OK, STATUSES, Tile
from precision.measuring.quantiles import Quantiles
from precision.measuring.texels import wrong_texels
from precision.measuring.truth import Truth

VISIBLE_SLIDE_PX = 0.1  # a slide that changes from frame to frame is seen as a shimmer from about here
VISIBLE_SHARE = 0.01  # of the pixels; a few on an edge or a texel boundary always go either way
EXACT_QUANTILES = 2**24  # values held in memory, over all components
QUANTITIES = ("slide_px", "error", "ulps")


@dataclass(frozen=True)
class Spread:
    """The magnitude of one column: its worst, with the first pixel that has it, and two quantiles."""

    worst: float
    triangle: int
    x: int
    y: int
    median: float
    p99: float


@dataclass(frozen=True)
class Texels:
    """Shares are of all measured pixels. A tie is a truth exactly on a texel's edge."""

    size: int
    worst_error: float
    wrong_share: float  # ties apart
    tie_share: float
    wrong_tie_share: float


@dataclass(frozen=True)
class Constant:
    """The pixels of triangles on which the attribute is truly constant."""

    pixels: int
    changed_share: float  # the value is not that constant; one that is not whole may be rounded to the type
    below_share: float  # it is less, so a whole number would truncate to the one before


@dataclass(frozen=True)
class AttributeSummary:
    name: str
    qualifier: str
    shows: list[
        str
    ]  # why it shows: "nonfinite", "coverage", "slide", "texels", "constant"; empty if it does not
    pixels: int
    statuses: dict[str, int]
    slide_px: Spread | None
    error: Spread | None
    ulps: Spread | None
    texels: Texels | None
    constant: Constant | None
    budget: (
        dict[str, float] | None
    )  # each cause's signed error at the worst slide, or else at the worst error
    largest_cause: str | None


@dataclass(frozen=True)
class Summary:
    attributes: list[AttributeSummary]
    triangles: int
    empty: dict[str, list[int]]  # the triangles that cover no pixel: "degenerate", "edge-on" or "hidden"

    @property
    def worst_slide_px(self) -> float:
        return max((a.slide_px.worst for a in self.attributes if a.slide_px), default=0.0)

    def exceeds(self, limit_px: float) -> bool:
        """Whether a slide is above the limit. A NaN is above any, and so is an attribute wholly missed."""
        lost = any(a.statuses["nonfinite"] or (a.statuses["missed"] and not a.error) for a in self.attributes)
        return lost or self.worst_slide_px > limit_px


def summarize(truth: Truth, tiles: Iterable[Tile], whole_frame: bool = True) -> Summary:
    """The summary of some tiles. Without the `whole_frame`, it cannot tell which triangles are hidden."""
    case = truth.case
    tallies = [_Tally(truth, index) for index in range(len(case.components))]
    seen = np.zeros(len(case), bool) if whole_frame else truth.orientation != 0
    for tile in tiles:
        seen[tile.fragments.triangle[tile.fragments.covered]] = True
        for tally in tallies:
            tally.add(tile)
    empty: dict[str, list[int]] = {}
    for triangle, reason in zip(np.flatnonzero(~seen), truth.why_empty(np.flatnonzero(~seen)), strict=True):
        empty.setdefault(reason, []).append(int(triangle))
    return Summary([tally.summary() for tally in tallies], len(case), empty)


class _Tally:
    """One component's running totals."""

    def __init__(self, truth: Truth, index: int) -> None:
        self.index, self.component, self.field = index, truth.case.components[index], truth.field(index)
        limit = EXACT_QUANTILES // (len(QUANTITIES) * len(truth.case.components))
        self.quantiles = {name: Quantiles(limit) for name in QUANTITIES}
        self.worst: dict[str, tuple[float, int, int, int]] = {}
        self.budgets: dict[str, dict[str, float]] = {}
        self.statuses = np.zeros(len(STATUSES), np.int64)
        self.counts: Counter[str] = Counter()

    def add(self, tile: Tile) -> None:
        value, columns, status = tile.components[self.index]
        triangle, x, y = at = tile.fragments[:3]
        given = self.component.given[triangle]
        self.statuses += np.bincount(status[given], minlength=len(STATUSES))
        measured = given & ((status == OK) | (status == DOUBLE))
        if not measured.all():
            value, columns = value[measured], {name: column[measured] for name, column in columns.items()}
            triangle, x, y = at = tuple(column[measured] for column in at)

        for name in QUANTITIES:
            size = abs(columns[name])
            known = ~np.isnan(size)
            if known.any():
                self.quantiles[name].add(size[known])
                i = np.nanargmax(size)
                if name not in self.worst or size[i] > self.worst[name][0]:
                    self.worst[name] = float(size[i]), int(triangle[i]), int(x[i]), int(y[i])
                    causes = (column for column in columns if column.startswith("error_"))
                    self.budgets[name] = {c.removeprefix("error_"): float(columns[c][i]) for c in causes}

        if self.component.texture_size:
            wrong, tie = wrong_texels(self.field, self.component.texture_size, value, columns["truth"], *at)
            self._count(wrong=wrong & ~tie, tie=tie, wrong_tie=wrong & tie)
        if (constant := self.field.constant[triangle]).any():
            triangles, each = np.unique(triangle[constant], return_inverse=True)
            drawn, expected = value[constant], value.type.of(self.field.constants[triangles])[each]
            # Rounding a tenth to the type changes nothing that shows; rounding an ID makes it another ID.
            truth = columns["truth"][constant]
            error = np.where(truth == np.floor(truth), columns["error"][constant], 0)
            changed, below = (drawn != expected) | (error != 0), (drawn < expected) | (error < 0)
            self._count(constant=constant, changed=changed, below=below)

    def _count(self, **masks: np.ndarray) -> None:
        self.counts.update({name: int(np.count_nonzero(mask)) for name, mask in masks.items()})

    def summary(self) -> AttributeSummary:
        counts, size = self.counts, self.component.texture_size
        statuses = dict(zip(STATUSES[:-1], self.statuses.tolist(), strict=False))
        pixels, measured = sum(statuses.values()), statuses["ok"] + statuses["double"]
        slide, error, ulps = (
            Spread(*self.worst[name], *self.quantiles[name].at(50, 99)) if name in self.worst else None
            for name in QUANTITIES
        )
        texels = constant = None
        if size and error:
            texels = Texels(
                size, error.worst * size, *(counts[n] / measured for n in ("wrong", "tie", "wrong_tie"))
            )
        if total := counts["constant"]:
            constant = Constant(total, counts["changed"] / total, counts["below"] / total)
        reasons = {
            "nonfinite": statuses["nonfinite"],
            "coverage": statuses["missed"] + statuses["extra"] + statuses["double"] > VISIBLE_SHARE * pixels,
            "slide": slide and slide.worst >= VISIBLE_SLIDE_PX,
            "texels": texels and texels.wrong_share + texels.wrong_tie_share >= VISIBLE_SHARE,
            "constant": constant and constant.changed_share,
        }
        budget = self.budgets.get("slide_px" if slide and slide.worst else "error") or None
        # A cause with no finite share is what broke the pixel, so it counts as the largest.
        sizes = {cause: np.inf if np.isnan(share) else abs(share) for cause, share in (budget or {}).items()}
        cause = max(sizes, key=sizes.__getitem__) if any(sizes.values()) else None
        name, qualifier = self.component.name, self.component.qualifier
        shows = [reason for reason, holds in reasons.items() if holds]
        return AttributeSummary(
            name, qualifier, shows, pixels, statuses, slide, error, ulps, texels, constant, budget, cause
        )
