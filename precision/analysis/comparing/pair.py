"""Two passes joined pixel by pixel, a band of rows at a time."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from precision.analysis.comparing.passes import OPTIONAL, Pass
from precision.measuring import OK, OUTSIDE, Fragments, Judged, Tile
from precision.verdict import Canvas, Purpose, over_floor

BAND = 2**20  # rows of each table in memory at once, roughly
SIDES = ("_a", "_b")
FIGHTS = ("coplanar", "swapped", "tied")


@dataclass(frozen=True)
class PassPair:
    a: Pass
    b: Pass
    names: list[str]  # the components of both
    depth: str
    by_triangle: bool

    @property
    def optional(self) -> list[str]:
        return [name for name in OPTIONAL if name in self.a.columns and name in self.b.columns]

    @property
    def biased_order(self) -> int:
        """The sign that their biases give to B's depth less A's."""
        a, b = (sum(c + s for c, s, _ in table.settings.get("depth_bias", ())) for table in (self.a, self.b))
        return int(np.sign(b - a)) if "stored" in self.optional else 0

    def rows(self) -> Iterator[tuple[int, int]]:
        """The top and the stop of each band."""
        height = max(self.a.height, self.b.height)
        step = max(1, height * BAND // max(self.a.rows, self.b.rows))
        return ((top, top + step) for top in range(0, height, step))

    def bands(self) -> Iterator[tuple[pd.DataFrame, dict[str, Counter[str]]]]:
        """The joined rows, and by component the counts that joining would lose."""
        for top, stop in self.rows():
            counts: dict[str, Counter[str]] = {name: Counter() for name in self.names}
            sides = []
            for table, side in zip((self.a, self.b), SIDES, strict=True):
                rows = table.band(top, stop, self.optional)
                shown = rows if self.by_triangle else _on_screen(rows)
                broken = rows["attribute"][rows["visible"] & (rows["status"] == "nonfinite")].value_counts()
                hidden = rows["attribute"].value_counts() - shown["attribute"].value_counts()
                for name in self.names:
                    counts[name][f"nonfinite{side}"] = int(broken[name])
                    counts[name][f"hidden{side}"] = int(hidden[name])
                sides.append(shown.assign(attribute=shown["attribute"].cat.set_categories(self.names)))
            yield self._joined(*sides), counts

    @property
    def purposes(self) -> list[Purpose]:
        return [self.a.purposes[name] for name in self.names]

    def changes(self, rows: pd.DataFrame) -> tuple[tuple[np.ndarray, np.ndarray], Tile]:
        """Joined rows as a tile in which A stands as the truth for B; and each row's output and fragment."""
        keys = [name for name in ("y", "x", "triangle", "sample") if name in rows]
        is_first = rows[keys].diff().ne(0).any(axis=1).to_numpy()
        at = rows["attribute"].cat.codes.to_numpy(), np.cumsum(is_first) - 1

        def by_fragment(column: pd.Series) -> np.ndarray:
            grid = np.zeros((len(self.names), np.count_nonzero(is_first)))
            grid[at] = column
            return grid

        change = rows["error_b"] - rows["error_a"]
        columns = {
            "value": rows["value_b"].where(rows["truth_a"] == rows["truth_b"], rows["value_a"] + change),
            "truth": rows["value_a"],
            "error": change,
            "slide_px": rows["flicker_px"],
            "slope": np.fmax(*(abs(rows[f"error{side}"]) / rows[f"slide_px{side}"] for side in SIDES)),
        }
        grids = {name: by_fragment(column) for name, column in columns.items()}
        in_both = by_fragment((rows["visible_a"] & rows["visible_b"]).fillna(False) & np.isfinite(change))
        outputs = [
            Judged.of(np.where(seen, OK, OUTSIDE), **{name: grid[i] for name, grid in grids.items()})
            for i, seen in enumerate(in_both)
        ]
        places = rows[["triangle" if self.by_triangle else "triangle_a", "x", "y"]][is_first].fillna(0)
        return at, Tile(Fragments.seen_once(*places.to_numpy(np.int64).T), outputs)

    def _joined(self, a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
        keys = ["y", "x", *["triangle"] * self.by_triangle, "sample", "attribute"]
        a, b = (side[side["attribute"].notna()].astype({"visible": "boolean"}) for side in (a, b))
        if self.a.samples != self.b.samples:
            a, b = (a, _for_each_sample(b, a)) if self.a.samples > 1 else (_for_each_sample(a, b), b)
        rows = a.merge(b, how="outer", on=keys, suffixes=SIDES, sort=True)
        rows = rows[["attribute", "x", "y", *(name for name in rows if name not in ("attribute", "x", "y"))]]
        rows = rows.astype({name: "Int32" for name in rows if name.startswith("triangle_")})
        same_truth, change = rows["truth_a"] == rows["truth_b"], rows["error_b"] - rows["error_a"]
        # Errors keep the digits that values wider than float64 lose in a table.
        drawn = rows["value_b"] - rows["value_a"]
        rows["difference"] = drawn.mask(same_truth & (drawn == 0), change)
        slides = [np.copysign(rows[f"slide_px{side}"], rows[f"error{side}"]) for side in SIDES]
        rows["flicker_px"] = abs(slides[1] - slides[0])

        at, tile = self.changes(rows)
        overs = over_floor(self.purposes, tile.column("error"), tile.column("truth"), tile.slope)
        rows["over_floor"] = np.array(overs)[at]
        is_depth, gap = (rows["attribute"] == self.depth).to_numpy(), rows["truth_b"] - rows["truth_a"]
        order = np.sign(depth_difference(rows))
        true_order = np.sign(gap).mask(gap == 0, self.biased_order)
        fights = is_depth & (abs(order - true_order) > 0).to_numpy()
        if fights.any():
            fights[is_depth] &= ~_crossing(rows[is_depth], gap.to_numpy()[is_depth])
        kind = np.select([~fights, true_order == 0, order != 0], [-1, 0, 1], 2)
        rows["fight"] = pd.Categorical.from_codes(kind, FIGHTS)
        return rows if max(self.a.samples, self.b.samples) > 1 else rows.drop(columns="sample")


def _for_each_sample(pixels: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    """Each row of `pixels`, once for each sample that the other pass has there, or once if it has none."""
    wanted = samples[["x", "y", "sample"]].drop_duplicates()
    rows = pixels.drop(columns="sample").merge(wanted, how="left")
    return rows.fillna({"sample": 0}).astype({"sample": wanted["sample"].dtype})


def depth_difference(rows: pd.DataFrame) -> pd.Series:
    """B − A as the depth test sees it: as stored, if both tables have a buffer."""
    return rows["stored_b"] - rows["stored_a"] if "stored_a" in rows else rows["difference"]


def _crossing(rows: pd.DataFrame, gap: np.ndarray) -> np.ndarray:
    """Whether the true `gap` between two surfaces changes its sign within a pixel, where either may win."""
    triangle = rows["triangle"].to_numpy(np.int64) if "triangle" in rows else 0
    layer = 16 * triangle + rows["sample"].to_numpy(np.int64)
    key = layer << 32 | rows["y"].to_numpy(np.int64) << 16 | rows["x"].to_numpy(np.int64)
    gaps = pd.Series(gap, key)
    # The smaller of the steps to either side, since another surface may begin at the next pixel.
    steps = (np.fmin(*(abs(gaps.reindex(key + to).to_numpy() - gap) for to in (-n, n))) for n in (1, 2**16))
    slope = sum(map(np.nan_to_num, steps))
    return np.asarray((abs(gap) < slope) & (slope > 2.0**-48))


def _on_screen(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each sample and component: the last visible triangle's, or a neighbour's which drew."""
    rows = rows[rows["visible"] | (rows["status"] == "extra")]
    missed_first = np.lexsort((rows["triangle"], rows["visible"], rows["status"] != "missed"))
    return rows.iloc[missed_first].drop_duplicates(["attribute", "x", "y", "sample"], keep="last")


def count_holes(pair: PassPair) -> int:
    """Those that one table has where the other draws, by the verdict's own rule."""
    (in_a, drawn_a), (in_b, drawn_b) = (_holes_and_drawn(pair, table) for table in (pair.a, pair.b))
    return int(np.count_nonzero(in_a & drawn_b & ~in_b) + np.count_nonzero(in_b & drawn_a & ~in_a))


def _holes_and_drawn(pair: PassPair, table: Pass) -> tuple[np.ndarray, np.ndarray]:
    """Two masks, indexed by x and y. A table knows what covers the pixels' centres, and nothing between."""
    size = max(pair.a.width, pair.b.width) + 1, max(pair.a.height, pair.b.height) + 1
    layers, (holes, drawn) = np.zeros(size, np.int32), np.zeros((2, *size), bool)
    canvas = Canvas(table.triangles, size, 1, lambda x, y: layers[x.astype(int), y.astype(int)])
    for top, stop in pair.rows():
        rows = table.band(top, stop, [])
        if table.samples > 1:  # a pixel is drawn, covered or visible if one of its samples is
            rank = (rows["status"] == "missed") * 4 + (rows["status"] == "extra") * 2 + ~rows["visible"]
            rows = rows.iloc[np.argsort(rank, kind="stable")]
        rows = rows.drop_duplicates(["triangle", "x", "y"])
        triangle, x, y, visible = (rows[name].to_numpy() for name in ("triangle", "x", "y", "visible"))
        covered, hit = ((rows["status"] != status).to_numpy() for status in ("extra", "missed"))
        np.add.at(layers, (x[covered], y[covered]), 1)
        drawn[x[hit], y[hit]] = True
        hits, piece, broken = hit.astype(int), np.zeros(len(x), int), np.zeros(len(x), bool)
        canvas.add(canvas.read(Fragments(triangle, x + 0.5, y + 0.5, covered, hits, piece, broken, visible)))
    holes[tuple(canvas.picture().hole_pixels.T)] = True
    return holes, drawn
