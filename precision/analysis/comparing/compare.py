"""`pr.compare`: two error tables side by side, pixel by pixel."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from precision.analysis.comparing.passes import Pass, TableLike
from precision.errors import InputError, unknown
from precision.measuring.summary import VISIBLE_SLIDE_PX

BAND = 2**20  # rows of each table in memory at once, roughly
SIDES = ("_a", "_b")
FIGHTS = ("coplanar", "swapped", "tied")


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
    gap: Largest  # the largest difference in depth among them: an offset must exceed this


@dataclass(frozen=True)
class Difference:
    """One component of both tables. A region is None where it has no pixel."""

    name: str
    both: int  # pixels that both drew
    only_a: Region | None
    only_b: Region | None
    neither: Region | None  # truly covered in a table, and drawn in none
    nonfinite: tuple[int, int]  # rows of A and of B, hidden ones included
    hidden: tuple[int, int]  # rows that lie behind another triangle's
    differ: Region | None  # both drew it, with different values
    truth_differs: int
    difference: Largest | None  # B − A, at its largest magnitude
    flicker_px: Largest | None  # how far the signed slide moves from A to B
    flickering: int  # pixels where that is enough to see
    fight: Fight | None  # for depth only


@dataclass(frozen=True)
class Comparison:
    a: dict[str, str]  # its name, number type and method
    b: dict[str, str]
    attributes: list[Difference]
    only_a: list[str]  # components that the other table lacks
    only_b: list[str]
    depth: str | None  # the component that was taken as depth
    _pair: "_Pair" = field(repr=False)

    def bands(self) -> Iterator[pd.DataFrame]:
        """`table`, some rows of pixels at a time."""
        return (rows for rows, _ in self._pair.bands())

    def table(self) -> pd.DataFrame:
        """A row for each component and pixel of either table: A's columns, B's, and their differences."""
        return pd.concat(self.bands(), ignore_index=True)

    def exceeds(self, limit_px: float) -> bool:
        """Whether the slide moves by more than the limit. So it does with a NaN, or no pixel in common."""
        moved = any(d.flicker_px and d.flicker_px.value > limit_px for d in self.attributes)
        return moved or any(any(d.nonfinite) or not d.both for d in self.attributes)


def compare(
    a: TableLike,
    b: TableLike,
    *,
    by_triangle: bool = False,
    depth: str | None = None,
    reversed_depth: bool = False,
) -> Comparison:
    """Set two error tables side by side, each a parquet file or a DataFrame.

    Parameters
    ----------
    by_triangle : pair the rows of each triangle. By default each table gives what shows at a pixel: the
        nearest triangle if it has depth, or else the last one drawn.
    depth : the component that is depth; by default the one called "depth".
    reversed_depth : whether a greater depth is nearer.

    Example
    -------
    ``pr.compare(pr.measure(wall), pr.measure(decal)).attributes[0].fight``
    """
    first, second = Pass(a, "A"), Pass(b, "B")
    if first.viewport and second.viewport and first.viewport != second.viewport:
        sizes = ("x".join(map(str, table.viewport)) for table in (first, second))
        raise InputError("the viewports differ, so the pixels do not match: " + " and ".join(sizes))
    shared = [name for name in first.attributes if name in second.attributes]
    if not shared:
        lists = (f"{t.name} has {', '.join(t.attributes) or 'no rows'}" for t in (first, second))
        raise InputError("the tables have no attribute in common: " + "; ".join(lists))
    if depth is not None and depth not in shared:
        raise unknown("depth attribute", depth, shared)

    pair = _Pair(first, second, shared, depth or "depth", reversed_depth, by_triangle)
    tallies = {name: _Tally() for name in shared}
    for rows, counts in pair.bands():
        for name, part in rows.groupby("attribute", observed=True):
            tallies[name].add(part, counts[name])
    return Comparison(
        first.describe(),
        second.describe(),
        [tally.difference(name) for name, tally in tallies.items()],
        only_a=[name for name in first.attributes if name not in shared],
        only_b=[name for name in second.attributes if name not in shared],
        depth=pair.depth if pair.depth in shared else None,
        _pair=pair,
    )


@dataclass(frozen=True)
class _Pair:
    a: Pass
    b: Pass
    names: list[str]
    depth: str
    reversed_depth: bool
    by_triangle: bool

    def bands(self) -> Iterator[tuple[pd.DataFrame, dict[str, Counter[str]]]]:
        """The joined rows, and by component the counts that joining would lose."""
        height = max(self.a.height, self.b.height)
        step = max(1, height * BAND // max(self.a.rows, self.b.rows))
        for top in range(0, height, step):
            counts: dict[str, Counter[str]] = {name: Counter() for name in self.names}
            sides = []
            for table, side in zip((self.a, self.b), SIDES, strict=True):
                rows = table.band(top, top + step)
                shown = rows if self.by_triangle else _shown(rows, self.depth, self.reversed_depth)
                broken = rows["attribute"][rows["status"] == "nonfinite"].value_counts()
                hidden = rows["attribute"].value_counts() - shown["attribute"].value_counts()
                for name in self.names:
                    counts[name].update(
                        {f"nonfinite{side}": int(broken[name]), f"hidden{side}": int(hidden[name])}
                    )
                sides.append(shown.assign(attribute=shown["attribute"].cat.set_categories(self.names)))
            yield self._joined(*sides), counts

    def _joined(self, a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
        keys = ["y", "x", *["triangle"] * self.by_triangle, "attribute"]
        a, b = (side[side["attribute"].notna()] for side in (a, b))
        rows = a.merge(b, how="outer", on=keys, suffixes=SIDES, sort=True)
        rows = rows[["attribute", "x", "y", *(name for name in rows if name not in ("attribute", "x", "y"))]]
        rows = rows.astype({name: "Int32" for name in rows if name.startswith("triangle_")})
        same_truth = rows["truth_a"] == rows["truth_b"]
        # Errors keep the digits that values wider than float64 lose in a table.
        drawn = rows["value_b"] - rows["value_a"]
        rows["difference"] = drawn.mask(same_truth & (drawn == 0), rows["error_b"] - rows["error_a"])
        slides = [np.copysign(rows[f"slide_px{side}"], rows[f"error{side}"]) for side in SIDES]
        rows["flicker_px"] = abs(slides[1] - slides[0])

        order, true_order = np.sign(rows["difference"]), np.sign(rows["truth_b"] - rows["truth_a"])
        fights = (rows["attribute"] == self.depth) & (abs(order - true_order) > 0)
        kind = np.select([~fights, true_order == 0, order != 0], [-1, 0, 1], 2)
        rows["fight"] = pd.Categorical.from_codes(kind, FIGHTS)
        return rows


def _shown(rows: pd.DataFrame, depth: str, reversed_depth: bool) -> pd.DataFrame:
    """The rows of the one triangle that shows at each pixel: drawn, then nearest, then last."""
    pixel = rows["y"].to_numpy(np.int64) << 16 | rows["x"].to_numpy(np.int64)
    if not len(rows) or rows["triangle"].min() == rows["triangle"].max():
        return rows
    nearness = rows["value"].where(rows["attribute"] == depth) * (1 if reversed_depth else -1)
    triangle, drawn = rows["triangle"].to_numpy(), (rows["status"] != "missed").to_numpy()
    order = np.lexsort((triangle, nearness.fillna(-np.inf), drawn, pixel))
    last = np.diff(pixel[order], append=-1) != 0
    winner = np.empty_like(triangle)
    winner[order] = np.repeat(triangle[order[last]], np.diff(np.flatnonzero(last), prepend=-1))
    return rows[triangle == winner]


class _Tally:
    """One component's running totals."""

    def __init__(self) -> None:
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
        for name, column in {
            "difference": difference,
            "flicker": flicker,
            "gap": np.where(fights, difference, np.nan),
        }.items():
            if not np.isnan(column).all():
                i = np.nanargmax(abs(column))
                if name not in self.largest or abs(column[i]) > abs(self.largest[name].value):
                    self.largest[name] = Largest(float(column[i]), int(x[i]), int(y[i]))
        masks = {
            "both": both,
            "truth_differs": both & (abs(rows["truth_b"] - rows["truth_a"]) > 0),
            "flickering": flicker >= VISIBLE_SLIDE_PX,
            "a_less": fights & (difference > 0),
            "b_less": fights & (difference < 0),
            **{kind: rows["fight"] == kind for kind in FIGHTS},
        }
        self.counts.update(counts)
        self.counts.update({name: int(mask.sum()) for name, mask in masks.items()})

    def _grow(self, name: str, x: np.ndarray, y: np.ndarray) -> None:
        pixels = len(x)
        if old := self.regions.get(name):
            pixels, x, y = pixels + old.pixels, np.r_[x, old.left, old.right], np.r_[y, old.top, old.bottom]
        self.regions[name] = Region(pixels, int(x.min()), int(y.min()), int(x.max()), int(y.max()))

    def difference(self, name: str) -> Difference:
        counts, regions, fight = self.counts, self.regions, None
        if "fight" in regions:
            kinds = {kind: counts[kind] for kind in (*FIGHTS, "a_less", "b_less")}
            fight = Fight(regions["fight"], gap=self.largest["gap"], **kinds)
        return Difference(
            name=name,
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
            flickering=counts["flickering"],
            fight=fight,
        )
