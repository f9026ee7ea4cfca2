"""How one component differs between two passes."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from precision.analysis.comparing.causes import causes_of, differing
from precision.analysis.comparing.pair import FIGHTS, SIDES, PassPair, depth_difference
from precision.verdict import AttributeSummary


@dataclass(frozen=True)
class Largest:
    value: float
    x: int
    y: int


@dataclass(frozen=True)
class PixelBox:
    """Some pixels: how many, and the box around them, with its last column and row included."""

    pixels: int
    left: int
    top: int
    right: int
    bottom: int


@dataclass(frozen=True)
class PassFight:
    """Where the two depths are not in their true order."""

    where: PixelBox
    coplanar: int  # truly equal, drawn unequal: an EQUAL test fails, and either pass may win
    swapped: int  # the truly farther one is drawn nearer
    tied: int  # truly unequal, drawn equal: the order of drawing decides
    a_less: int  # of these pixels, those where A's depth is less
    b_less: int
    should_win: str  # "A" or "B": that which is truly nearer on more of them, or has the bias, or else B
    gap: Largest  # the most by which that one is drawn behind: its offset towards the eye must exceed this


@dataclass(frozen=True)
class Difference:
    """One component of both tables. A region is None where it has no pixel."""

    name: str
    kind: str
    shows: list[str]  # "nonfinite", "slide", "constant", "integer", "texels" or "depth", as in a summary
    both: int  # pixels that both drew
    only_a: PixelBox | None
    only_b: PixelBox | None
    neither: PixelBox | None  # truly covered in a table, and drawn in none
    nonfinite: tuple[int, int]  # visible rows of A and of B
    hidden: tuple[int, int]  # rows that lie behind another triangle's
    differ: PixelBox | None  # both drew it, with different values
    truth_differs: int
    difference: Largest | None  # B − A, at its largest magnitude
    flicker_px: Largest | None  # how far the signed slide moves from A to B
    flickering: int  # pixels where that is enough to see, and the change reaches the kind's floor
    fight: PassFight | None  # for depth only
    nearer: tuple[int, int] | None  # for depth: the pixels on which A is truly nearer, and B
    causes: list[str]  # of a difference under the same truth, or of a fight; see docs/reference/advice.md


class DifferenceTally:
    """One component's running totals."""

    def __init__(self, pair: PassPair, name: str) -> None:
        self.pair, self.is_depth = pair, name == pair.depth
        self.budget = {c.removeprefix("error_"): 0.0 for c in pair.optional if c.startswith("error_")}
        self.counts: Counter[str] = Counter()
        self.regions: dict[str, PixelBox] = {}
        self.largest: dict[str, Largest] = {}

    def add(self, rows: pd.DataFrame, counts: Counter[str]) -> None:
        x, y, difference, flicker = (rows[name].to_numpy() for name in ("x", "y", "difference", "flicker_px"))
        in_a, in_b = (
            (rows[f"status{s}"].notna() & (rows[f"status{s}"] != "missed")).to_numpy() for s in SIDES
        )
        both, fights = in_a & in_b, rows["fight"].notna().to_numpy()
        alike = (rows["value_a"] == rows["value_b"]) | (rows["value_a"].isna() & rows["value_b"].isna())
        differ = both & (~alike.to_numpy() | (abs(difference) > 0))
        regions = {
            "only_a": in_a & ~in_b,
            "only_b": in_b & ~in_a,
            "neither": ~in_a & ~in_b,
            "differ": differ,
            "fight": fights,
        }
        for name, mask in regions.items():
            if mask.any():
                self._grow(name, x[mask], y[mask])
        drawn_gap = depth_difference(rows).to_numpy()
        b_behind, b_farther = (
            self.pair.a.away * gap for gap in (drawn_gap, (rows["truth_b"] - rows["truth_a"]).to_numpy())
        )
        for cause, size in self.budget.items():
            change = (rows[f"error_{cause}_b"] - rows[f"error_{cause}_a"]).to_numpy()
            self.budget[cause] = np.fmax.reduce(abs(change), initial=size)
        for name, column in {
            "difference": difference,
            "flicker": flicker,
            "gap A": np.where(fights, np.where(b_farther >= 0, -b_behind, 0).clip(0) + 0.0, np.nan),
            "gap B": np.where(fights, np.where(b_farther <= 0, b_behind, 0).clip(0) + 0.0, np.nan),
        }.items():
            if not np.isnan(column).all():
                i = np.nanargmax(abs(column))
                if name not in self.largest or abs(column[i]) > abs(self.largest[name].value):
                    self.largest[name] = Largest(float(column[i]), int(x[i]), int(y[i]))
        masks = {
            "both": both,
            "truth_differs": both & (abs(rows["truth_b"] - rows["truth_a"]) > 0),
            "a_less": fights & (drawn_gap > 0),
            "b_less": fights & (drawn_gap < 0),
            "a_nearer": both & (b_farther > 0),
            "b_nearer": both & (b_farther < 0),
            "a_should": fights & (b_farther > 0),
            "b_should": fights & (b_farther < 0),
            "drawn_apart": differ & (b_farther == 0),
            **{kind: rows["fight"] == kind for kind in FIGHTS},
        }
        self.counts.update(counts)
        self.counts.update({name: int(mask.sum()) for name, mask in masks.items()})

    def _grow(self, name: str, x: np.ndarray, y: np.ndarray) -> None:
        pixels = len(x)
        if old := self.regions.get(name):
            pixels, x, y = pixels + old.pixels, np.r_[x, old.left, old.right], np.r_[y, old.top, old.bottom]
        self.regions[name] = PixelBox(pixels, int(x.min()), int(y.min()), int(x.max()), int(y.max()))

    def difference(self, change: AttributeSummary) -> Difference:
        """`change` is the judge's view of the change from A to B."""
        counts, regions, fight = self.counts, self.regions, None
        if "fight" in regions:
            kinds = {kind: counts[kind] for kind in (*FIGHTS, "a_less", "b_less")}
            claim = counts["a_should"] - counts["b_should"] or self.pair.a.away * self.pair.biased_order
            winner = "A" if claim > 0 else "B"
            fight = PassFight(regions["fight"], should_win=winner, gap=self.largest[f"gap {winner}"], **kinds)
        causes = []
        if counts["drawn_apart"] or (fight and not counts["truth_differs"]):
            settings = differing(self.pair.a.settings, self.pair.b.settings)
            causes = causes_of(settings, self.budget, self.is_depth)
        elif fight:
            causes = ["close"]
        is_broken = counts["nonfinite_a"] or counts["nonfinite_b"]
        return Difference(
            name=change.name,
            kind=change.kind,
            shows=[*(["nonfinite"] if is_broken else []), *change.shows, *(["depth"] if fight else [])],
            both=counts["both"],
            only_a=regions.get("only_a"),
            only_b=regions.get("only_b"),
            neither=regions.get("neither"),
            nonfinite=(counts["nonfinite_a"], counts["nonfinite_b"]),
            hidden=(counts["hidden_a"], counts["hidden_b"]),
            differ=regions.get("differ"),
            truth_differs=counts["truth_differs"],
            difference=self.largest.get("difference"),
            flicker_px=self.largest.get("flicker"),
            flickering=change.faults.get("slide", 0),
            fight=fight,
            nearer=(counts["a_nearer"], counts["b_nearer"]) if self.is_depth else None,
            causes=causes,
        )
