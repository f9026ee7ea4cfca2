"""How one component differs between two passes, and whether that shows."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from precision.analysis.comparing.causes import causes_of, differing
from precision.analysis.comparing.pair import FIGHTS, SIDES, Pair, depth_difference
from precision.measuring.kinds import excess
from precision.measuring.texels import FULL_SIZE, TexelEdges


@dataclass(frozen=True)
class Largest:
    value: float
    x: int
    y: int


@dataclass(frozen=True)
class Region:
    """Some pixels: how many, and the box around them, with its last column and row included."""

    pixels: int
    left: int
    top: int
    right: int
    bottom: int


@dataclass(frozen=True)
class Fight:
    """Where the two depths are not in their true order."""

    where: Region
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
    only_a: Region | None
    only_b: Region | None
    neither: Region | None  # truly covered in a table, and drawn in none
    nonfinite: tuple[int, int]  # visible rows of A and of B
    hidden: tuple[int, int]  # rows that lie behind another triangle's
    differ: Region | None  # both drew it, with different values
    truth_differs: int
    difference: Largest | None  # B − A, at its largest magnitude
    flicker_px: Largest | None  # how far the signed slide moves from A to B
    flickering: int  # pixels where that is enough to see, and the change reaches the kind's floor
    fight: Fight | None  # for depth only
    nearer: tuple[int, int] | None  # for depth: the pixels on which A is truly nearer, and B
    causes: list[str]  # of a difference where the truth is the same, or of a fight; see docs/advice.md


class Tally:
    """One component's running totals."""

    def __init__(self, pair: Pair, name: str, threshold_px: float) -> None:
        self.purpose, self.threshold_px = pair.a.purposes[name], threshold_px
        self.size = self.purpose.texture_size if self.purpose.kind == "texture" else None
        self.pair, self.is_depth, self.triangles = pair, name == pair.depth, pair.a.triangles
        self.budget = {c.removeprefix("error_"): 0.0 for c in pair.optional if c.startswith("error_")}
        self.edges = TexelEdges(self.triangles) if self.size else None
        self.counts: Counter[str] = Counter()
        self.regions: dict[str, Region] = {}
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
            **self._faults(rows[(rows["visible_a"] & rows["visible_b"]).fillna(False)]),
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

    def _faults(self, rows: pd.DataFrame) -> dict[str, np.ndarray]:
        """The verdict's tests, on the change from A to B in rows that are visible in both."""
        over, flicker, truth, a, b = (
            rows[name].to_numpy() for name in ("over_floor", "flicker_px", "truth_a", "value_a", "value_b")
        )
        change = (rows["error_b"] - rows["error_a"]).to_numpy()
        large = excess(over, change, truth, flicker.copy(), self.threshold_px) >= 1
        alike = (truth == rows["truth_b"].to_numpy()) & np.isfinite(change)
        if self.edges and self.size:
            error = np.fmax(abs(rows["error_a"]), abs(rows["error_b"])).to_numpy() * self.size
            sharp = alike & ~(error > FULL_SIZE * np.fmax(rows["slide_px_a"], rows["slide_px_b"]).to_numpy())
            triangle = rows["triangle_a" if "triangle_a" in rows else "triangle"]
            at = [column.to_numpy(np.int64)[sharp] for column in (triangle, rows["x"], rows["y"])]
            flips = np.floor(a * self.size) != np.floor(b * self.size)
            self.edges.add(at, truth[sharp] * self.size, error[sharp], flips[sharp])
        return {
            "slide": large & ~np.isnan(flicker),
            "constant": large & np.isnan(flicker),
            "integer": alike & (np.trunc(a) != np.trunc(b)) & (self.purpose.kind == "integer"),
        }

    def _grow(self, name: str, x: np.ndarray, y: np.ndarray) -> None:
        pixels = len(x)
        if old := self.regions.get(name):
            pixels, x, y = pixels + old.pixels, np.r_[x, old.left, old.right], np.r_[y, old.top, old.bottom]
        self.regions[name] = Region(pixels, int(x.min()), int(y.min()), int(x.max()), int(y.max()))

    def difference(self) -> Difference:
        counts, regions, fight = self.counts, self.regions, None
        if "fight" in regions:
            kinds = {kind: counts[kind] for kind in (*FIGHTS, "a_less", "b_less")}
            claim = counts["a_should"] - counts["b_should"] or self.pair.a.away * self.pair.biased_order
            winner = "A" if claim > 0 else "B"
            fight = Fight(regions["fight"], should_win=winner, gap=self.largest[f"gap {winner}"], **kinds)
        causes = []
        if counts["drawn_apart"] or (fight and not counts["truth_differs"]):
            settings = differing(self.pair.a.settings, self.pair.b.settings)
            causes = causes_of(settings, self.budget, self.is_depth)
        elif fight:
            causes = ["close"]
        faults = {
            "nonfinite": counts["nonfinite_a"] + counts["nonfinite_b"],
            **{reason: counts[reason] for reason in ("slide", "constant", "integer")},
            "texels": self.edges and self.edges.faults(np.zeros(self.triangles, bool))[0],
            "depth": fight,
        }
        return Difference(
            name=self.purpose.name,
            kind=self.purpose.kind,
            shows=[reason for reason, found in faults.items() if found],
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
            flickering=counts["slide"],
            fight=fight,
            nearer=(counts["a_nearer"], counts["b_nearer"]) if self.is_depth else None,
            causes=causes,
        )
