"""How one component differs between two passes, and why: by their budgets, or else by their settings."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from precision.analysis.comparing.pair import FIGHTS, SIDES, PassPair, depth_difference
from precision.verdict import AttributeSummary

# The settings that act at each stage. Any other is part of the interpolation's arithmetic.
SETTINGS = {
    "transform": "transform fuse_transform",
    "storage": "storage attribute_storage",
    "projection": "reversed_depth depth_range",
    "clipping": "depth_clamp planes guard_band epsilon mix_from mix carry_weight noperspective_mix flat_from "
    "split planes_visited hub fuse_cut_vertices",
    "snapping": "subpixel_bits setup_from snap_origin snap_rounding",
    "method": "method renderer version",
    "number": "number",
    "output": "varying depth_as_varying",
    "buffer": "depth_format depth_bias depth_rules",
}
STAGE_OF = {name: stage for stage, names in SETTINGS.items() for name in names.split()}
NO_SETTINGS = ("viewport", "purposes", "notes", "profile")
DEPTH_ONLY = ("projection", "buffer")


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
        self.counts.update(counts)
        in_a, in_b = (rows[f"status{side}"].notna() & (rows[f"status{side}"] != "missed") for side in SIDES)
        alike = (rows["value_a"] == rows["value_b"]) | (rows["value_a"].isna() & rows["value_b"].isna())
        both, true_gap = in_a & in_b, rows["truth_b"] - rows["truth_a"]
        differ = both & (~alike | (abs(rows["difference"]) > 0))
        self._grow(rows, only_a=in_a & ~in_b, only_b=in_b & ~in_a, neither=~in_a & ~in_b, differ=differ)
        self._count(both=both, truth_differs=both & (abs(true_gap) > 0), drawn_apart=differ & (true_gap == 0))
        broken_a, broken_b = (
            rows[f"visible{s}"].fillna(False) & (rows[f"status{s}"] == "nonfinite") for s in SIDES
        )
        self._count(broken_in_one=(broken_a != broken_b) | (broken_a & differ))
        self._keep_largest(rows, difference=rows["difference"], flicker=rows["flicker_px"])
        for cause, size in self.budget.items():
            change = (rows[f"error_{cause}_b"] - rows[f"error_{cause}_a"]).to_numpy()
            self.budget[cause] = np.fmax.reduce(abs(change), initial=size)
        if self.is_depth:
            self._add_depths(rows, both, b_farther=self.pair.a.away * true_gap)

    def _add_depths(self, rows: pd.DataFrame, both: pd.Series, b_farther: pd.Series) -> None:
        fights, drawn_gap = rows["fight"].notna(), depth_difference(rows)
        self._grow(rows, fight=fights)
        self._count(**{kind: rows["fight"] == kind for kind in FIGHTS})
        for side, sign in ("a", 1), ("b", -1):
            lead, drawn_lead = sign * b_farther, sign * self.pair.a.away * drawn_gap
            masks = {
                "less": fights & (sign * drawn_gap > 0),
                "nearer": both & (lead > 0),
                "should": fights & (lead > 0),
            }
            self._count(**{f"{side}_{name}": mask for name, mask in masks.items()})
            behind = (-drawn_lead).where(lead >= 0, 0).clip(0) + 0.0
            self._keep_largest(rows, **{f"{side}_gap": behind.where(fights)})

    def _count(self, **masks: pd.Series) -> None:
        self.counts.update({name: int(mask.sum()) for name, mask in masks.items()})

    def _keep_largest(self, rows: pd.DataFrame, **columns: pd.Series) -> None:
        for name, column in columns.items():
            if column.notna().any():
                i = column.abs().idxmax()
                if name not in self.largest or abs(column[i]) > abs(self.largest[name].value):
                    self.largest[name] = Largest(float(column[i]), int(rows["x"][i]), int(rows["y"][i]))

    def _grow(self, rows: pd.DataFrame, **masks: pd.Series) -> None:
        for name, mask in masks.items():
            x, y, pixels = rows["x"][mask], rows["y"][mask], int(mask.sum())
            if old := self.regions.get(name):
                pixels, x, y = (
                    pixels + old.pixels,
                    np.r_[x, old.left, old.right],
                    np.r_[y, old.top, old.bottom],
                )
            if pixels:
                self.regions[name] = PixelBox(pixels, int(x.min()), int(y.min()), int(x.max()), int(y.max()))

    def difference(self, change: AttributeSummary) -> Difference:
        """`change` is the judge's view of the change from A to B."""
        counts, regions, fight = self.counts, self.regions, None
        if "fight" in regions:
            kinds = {kind: counts[kind] for kind in (*FIGHTS, "a_less", "b_less")}
            claim = counts["a_should"] - counts["b_should"] or self.pair.a.away * self.pair.biased_order
            winner, gap = ("A", "a_gap") if claim > 0 else ("B", "b_gap")
            fight = PassFight(regions["fight"], should_win=winner, gap=self.largest[gap], **kinds)
        causes = []
        if counts["drawn_apart"] or (fight and not counts["truth_differs"]):
            settings = differing(self.pair.a.settings, self.pair.b.settings)
            causes = causes_of(settings, self.budget, self.is_depth)
        elif fight:
            causes = ["close"]
        return Difference(
            name=change.name,
            kind=change.kind,
            shows=[
                *(["nonfinite"] if counts["broken_in_one"] else []),
                *change.shows,
                *(["depth"] if fight else []),
            ],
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


def differing(a: Mapping[str, Any], b: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The settings that both tables record, with A's and B's value, where those differ."""
    found = {name: [a[name], b[name]] for name in a if name in b and name not in NO_SETTINGS}
    # Unless they are given, these two follow the number type.
    follow = [name for name in ("storage", "varying") if found.get(name) == found.get("number")]
    return {name: both for name, both in found.items() if both[0] != both[1] and name not in follow}


def causes_of(settings: Mapping[str, Any], budget: Mapping[str, float], is_depth: bool) -> list[str]:
    """`settings` are those that differ, and `budget` holds the largest difference that each cause makes."""
    stages = list(dict.fromkeys(STAGE_OF.get(name, "arithmetic") for name in settings))
    if None in settings.get("depth_format", ()):  # then depths are compared before either is stored
        stages = [stage for stage in stages if stage != "buffer"]
    stages = [stage for stage in stages if is_depth or stage not in DEPTH_ONLY]
    # A change in one stage gives all later ones other numbers to round, so the first to differ is the cause.
    first = next((cause for cause, size in budget.items() if size), None)
    if first == "input":
        first = next((stage for stage in stages if stage in ("transform", "storage")), first)
    return [first] if first and stages else stages or ["geometry"]
