"""One component's errors over the visible pixels, added up a tile at a time.

Errors are taken where a triangle is seen and was drawn with a finite value. Every other pixel is counted
under its status. A worst value is a maximum over those samples, not a bound.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from precision.measuring.banding import Banding, Distinct
from precision.measuring.depth_buffer import tested_depth
from precision.measuring.depth_order import DepthOrder
from precision.measuring.fights import Order
from precision.measuring.findings import Cause, OtherRoundings
from precision.measuring.judge import DOUBLE, EXTRA, NONFINITE, OK, STATUSES, Tile
from precision.measuring.kinds import Purpose, excess
from precision.measuring.quantiles import Quantiles
from precision.measuring.texels import TexelEdges, wrong_texels
from precision.measuring.truth import Truth
from precision.numbers.value import Value

EXACT_QUANTILES = 2**24  # values held in memory, over all components
QUANTITIES = ("slide_px", "error", "ulps")
REASONS = ("nonfinite", "slide", "constant", "integer", "texels", "depth")  # for which a value can show

Columns = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Spot:
    """The worst of some figure, with the first pixel that has it."""

    worst: float
    triangle: int
    x: int
    y: int


@dataclass(frozen=True)
class Spread(Spot):
    """The magnitude of one column: its worst, and two quantiles."""

    median: float
    p99: float


@dataclass(frozen=True)
class Texels:
    """Shares are of all measured pixels, at any mip level. A tie is a truth exactly on a texel's edge."""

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
class Overshoot:
    """The multisampled pixels at which a value is extrapolated outside its vertices' range."""

    pixels: int
    worst: Spot  # how far outside
    texels: float | None  # that, at the texture's size
    vertex_range: tuple[float, float]  # of that spot's triangle
    strays: int  # pixels on which it shows, being far outside the range of a whole surface
    worst_stray: Spot | None


@dataclass(frozen=True)
class MipLevel:
    """The level that a sampler picks for a texture coordinate, within those that a texture of `size` has."""

    size: int
    derivatives: str  # "coarse" or "fine"
    pixels: int
    checked: int  # of those; fewer where a spot check found the level sound
    error: Spot | None  # in levels, against the same quads with no rounding
    budget: dict[str, float] | None  # each cause's signed part in it there, before the level is clamped
    wrong: int  # pixels on which it is over ¼
    nan: int  # pixels with no level, since a value in their quad is NaN or infinite
    horizon: int  # pixels whose quad reaches past the horizon
    horizon_error: Spot | None  # of their true level against the true gradient's, both unclamped
    centroid_error: Spot | None  # what `centroid` alone does to the level, unclamped
    centroid_wrong: int  # pixels on which that is over ¼


@dataclass(frozen=True)
class AttributeSummary:
    name: str
    qualifier: str
    purpose: Purpose
    shows: list[str]  # `REASONS`, "lost" and "holes" of the picture, "overshoot" or "level"
    faults: dict[str, int]  # on how many pixels, for each of `REASONS` that holds
    spots: dict[str, Spot]  # and one of those pixels
    excess: Spot | None  # how many times too large the worst slide or changed constant is; 1 shows
    seen_slide: Spot | None  # the worst slide whose error reaches the floor
    pixels: int
    statuses: dict[str, int]
    slide_px: Spread | None
    error: Spread | None
    ulps: Spread | None
    texels: Texels | None
    constant: Constant | None
    budget: dict[str, float] | None  # each cause's signed error at the worst slide, or else the worst error
    largest_cause: str | None
    cause: Cause | None = None  # of what shows
    other_roundings: OtherRoundings | None = None
    banding: Banding | None = None  # of a shader's result whose error shows
    order: Order | None = None  # of a depth: the test, and the surfaces that fight
    overshoot: Overshoot | None = None
    level: MipLevel | None = None  # of a whole texture coordinate, with the component that slides most

    @property
    def kind(self) -> str:
        return self.purpose.kind

    @property
    def floor(self) -> float:
        return self.purpose.floor

    def showing(self, reason: str, pixels: int, spot: Spot | None) -> "AttributeSummary":
        """This summary with one more reason for which it shows, if there is a `spot`."""
        if spot is None:
            return self
        faults, spots = self.faults | {reason: pixels}, self.spots | {reason: spot}
        return replace(self, shows=[*self.shows, reason], faults=faults, spots=spots)


def budget_at(columns: Columns, row: int, prefix: str = "error_") -> dict[str, float]:
    return {c.removeprefix(prefix): float(columns[c][row]) for c in columns if c.startswith(prefix)}


def largest_cause(budget: Mapping[str, float]) -> str | None:
    """A cause with no finite share is what broke the pixel, so it counts as the largest."""
    sizes = {cause: np.inf if np.isnan(share) else abs(share) for cause, share in budget.items()}
    return max(sizes, key=sizes.__getitem__) if any(sizes.values()) else None


class Tally:
    """One component's running totals."""

    def __init__(self, truth: Truth, index: int, purpose: Purpose, threshold_px: float) -> None:
        self.index, self.component, self.field = index, truth.case.components[index], truth.field(index)
        self.truth = truth
        self.purpose, self.threshold_px, self.given = purpose, threshold_px, self.component.given
        limit = EXACT_QUANTILES // (len(QUANTITIES) * len(truth.case.components))
        self.quantiles = {name: Quantiles(limit) for name in QUANTITIES}
        self.worst: dict[str, Spot] = {}
        self.spots: dict[str, Spot] = {}
        self.budgets: dict[str, dict[str, float]] = {}
        self.statuses = np.zeros(len(STATUSES), np.int64)
        self.counts: Counter[str] = Counter()
        self.faults: Counter[str] = Counter()
        self.edges = self.order = None
        self.distinct = Distinct() if self.component.qualifier == "shader" else None
        if purpose.kind == "texture" and self.component.texture_size:
            self.edges = TexelEdges(len(truth.case))
        is_window = self.component.qualifier == "depth"
        if (
            tested_depth(truth.case) == index
            if is_window
            else purpose.kind == "depth" and len(truth.case) > 1
        ):
            self.order = DepthOrder(truth, index)

    def add(self, tile: Tile, counted: np.ndarray, over: np.ndarray, minified: np.ndarray | None) -> None:
        """Add the `counted` fragments, whose errors are `over` times the floor."""
        fragments, (value, columns, status) = tile.fragments, tile.components[self.index]
        at, given = list(fragments.placed(self.truth.case, self.index)[:3]), self.given[fragments.triangle]
        counted, drawn = counted & given, given & ((status == OK) | (status == DOUBLE))
        if self.order:
            self.order.add(tile)
        if len(odd := np.flatnonzero(counted & (status == NONFINITE))):
            # Beyond its triangle a finite value may have no truth, and that is no fault.
            status, beyond = status.copy(), odd[~fragments.covered[odd] & value[odd].finite()]
            status[beyond] = EXTRA
            self._fault("nonfinite", counted & (status == NONFINITE) & (fragments.hits > 0), at)
        self.statuses += np.bincount(status[counted], minlength=len(STATUSES))

        rows = drawn & fragments.visible
        if not rows.any():
            return
        if not rows.all():
            rows = np.flatnonzero(rows)
            value, columns = value[rows], {name: column[rows] for name, column in columns.items()}
            at, over = [column[rows] for column in at], over[rows]
            minified = None if minified is None else minified[rows]
        if self.distinct:
            self.distinct.add(columns["value"], columns["truth"], value.type)
        self._add_sizes(columns, at)
        self._add_slides(columns, at, over)
        self._add_constants(value, columns, at[0])
        counts = over >= (0 if self.purpose.tolerance is None else 1)
        if self.purpose.kind == "integer":
            self._fault("integer", counts & _truncates_wrongly(columns), at)
        if minified is not None:
            self._add_texels(value, columns, at, ~minified, counts)

    def _add_sizes(self, columns: Columns, at: Sequence[np.ndarray]) -> None:
        for name in QUANTITIES:
            size = abs(columns[name])
            known = ~np.isnan(size)
            if known.any():
                self.quantiles[name].add(size[known])
                if (row := keep_worst(self.worst, name, size, at)) is not None:
                    self.budgets[name] = budget_at(columns, row)

    def _add_slides(self, columns: Columns, at: Sequence[np.ndarray], over: np.ndarray) -> None:
        slide = columns["slide_px"]
        times = excess(over, columns["error"], columns["truth"], slide, self.threshold_px)
        keep_worst(self.worst, "excess", times, at)
        if over.max() >= 1:
            keep_worst(self.worst, "seen_slide", np.where(over >= 1, slide, np.nan), at)
            self._fault("slide", (times >= 1) & ~np.isnan(slide), at, slide)
            self._fault("constant", (times >= 1) & np.isnan(slide), at, abs(columns["error"]))

    def _add_constants(self, value: Value, columns: Columns, triangle: np.ndarray) -> None:
        if (constant := self.field.constant[triangle]).any():
            triangles, each = np.unique(triangle[constant], return_inverse=True)
            drawn, expected = value[constant], value.type.of(self.field.constants[triangles])[each]
            # Rounding a tenth to the type changes nothing that shows; rounding an ID makes it another ID.
            truth = columns["truth"][constant]
            error = np.where(truth == np.floor(truth), columns["error"][constant], 0)
            changed, below = (drawn != expected) | (error != 0), (drawn < expected) | (error < 0)
            self._count(constant=constant, changed=changed, below=below)

    def _add_texels(
        self, value: Value, columns: Columns, at: Sequence[np.ndarray], sharp: np.ndarray, counts: np.ndarray
    ) -> None:
        if size := self.component.texture_size:
            wrong, tie = wrong_texels(self.field, size, value, columns["truth"], *at)
            self._count(wrong=wrong & ~tie, tie=tie, wrong_tie=wrong & tie)
            if self.edges:
                with np.errstate(all="ignore"):
                    true, error = (columns[name][sharp] * size for name in ("truth", "error"))
                    self.edges.add([v[sharp] for v in at], true, error, (wrong & counts)[sharp])

    def _count(self, **masks: np.ndarray) -> None:
        self.counts.update({name: int(np.count_nonzero(mask)) for name, mask in masks.items()})

    def _fault(
        self, reason: str, mask: np.ndarray, at: Sequence[np.ndarray], size: np.ndarray | float = 1.0
    ) -> None:
        if mask.any():
            self.faults[reason] += int(np.count_nonzero(mask))
            keep_worst(self.spots, reason, np.where(mask, size, np.nan), at)

    def summary(self, picture_faults: list[str]) -> AttributeSummary:
        counts, size, worst = self.counts, self.component.texture_size, self.worst
        statuses = dict(zip(STATUSES[:-1], self.statuses.tolist(), strict=False))
        measured = statuses["ok"] + statuses["double"]
        slide, error, ulps = (
            Spread(*vars(worst[name]).values(), *self.quantiles[name].at(50, 99)) if name in worst else None
            for name in QUANTITIES
        )
        texels = constant = None
        if size and error:
            shares = (counts[name] / measured for name in ("wrong", "tie", "wrong_tie"))
            texels = Texels(size, error.worst * size, *shares)
        if total := counts["constant"]:
            constant = Constant(total, counts["changed"] / total, counts["below"] / total)
        if self.edges:
            self.faults["texels"], where = self.edges.faults(self.field.constant)
            self.spots["texels"] = Spot(1.0, *where)
        order = self.order.order() if self.order else None
        if order and order.fights:
            first = order.fights[0]
            self.faults["depth"] = len(order.wrong_pixels)
            self.spots["depth"] = Spot(1.0, first.triangle, first.x, first.y)
        faults = {reason: self.faults[reason] for reason in REASONS if self.faults[reason]}
        undrawn = statuses["missed"] + statuses["nonfinite"] > faults.get("nonfinite", 0)
        budget = self.budgets.get("slide_px" if slide and slide.worst else "error") or None
        return AttributeSummary(
            name=self.component.name,
            qualifier=self.component.qualifier,
            purpose=self.purpose,
            shows=[*faults, *(picture_faults if undrawn else [])],
            faults=faults,
            spots={reason: self.spots[reason] for reason in faults},
            excess=worst.get("excess"),
            seen_slide=worst.get("seen_slide"),
            pixels=sum(statuses.values()),
            statuses=statuses,
            slide_px=slide,
            error=error,
            ulps=ulps,
            texels=texels,
            constant=constant,
            order=order,
            budget=budget,
            largest_cause=largest_cause(budget or {}),
            banding=self.distinct.banding() if self.distinct and faults.keys() - {"nonfinite"} else None,
        )


def keep_worst(
    worst: dict[Any, Spot], name: object, size: np.ndarray, at: Sequence[np.ndarray]
) -> int | None:
    """Put the largest of `size` under `name` if it is the worst so far, and then return its row."""
    largest = np.fmax.reduce(size)
    if not largest > (worst[name].worst if name in worst else -1):
        return None
    row = int(np.argmax(size == largest))
    worst[name] = Spot(float(largest), *(int(column[row]) for column in at))
    return row


def _truncates_wrongly(columns: Columns) -> np.ndarray:
    truth, error = columns["truth"], columns["error"]
    # Beside a whole truth the error decides, since it has digits that the value as a float64 may have lost.
    beside_whole = (np.sign(error) * np.sign(truth) < 0) | (abs(error) >= 1)
    return np.where(truth == np.trunc(truth), beside_whole, np.trunc(columns["value"]) != np.trunc(truth))
