"""`pr.compare`: two error tables side by side, pixel by pixel."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from precision.analysis.comparing.pair import PassPair, count_holes
from precision.analysis.comparing.passes import Pass, TableLike
from precision.analysis.comparing.tally import Difference, DifferenceTally, differing
from precision.errors import InputError, unknown
from precision.files import atomically
from precision.measuring import Tile
from precision.verdict import CLEAN, NOTHING, SHOWS, VISIBLE_SLIDE_PX, Inquiry, summarize


@dataclass(frozen=True)
class PassComparison:
    verdict: str  # "shows", "clean", or "nothing" if no pixel is drawn in both
    holes: int  # pixels that one table leaves undrawn, inside what the other draws
    a: dict[str, str]  # its name, number type and method
    b: dict[str, str]
    attributes: list[Difference]
    only_a: list[str]  # components that the other table lacks
    only_b: list[str]
    depth: str | None  # the component that was taken as depth
    settings: dict[str, list[Any]]  # those that differ, with A's value and B's
    _pair: PassPair = field(repr=False)

    def bands(self) -> Iterator[pd.DataFrame]:
        """`table`, some rows of pixels at a time."""
        return (rows for rows, _ in self._pair.bands())

    def table(self) -> pd.DataFrame:
        """A row for each component and pixel of either table: A's columns, B's, and their differences."""
        return pd.concat(self.bands(), ignore_index=True)

    def save(self, path: Path) -> None:
        """Write `table` to parquet, a band at a time. The file is replaced whole or not at all."""
        parts = (pa.Table.from_pandas(rows, preserve_index=False) for rows in self.bands())
        first = next(parts)
        with atomically(path) as file, pq.ParquetWriter(file, first.schema, compression="zstd") as writer:
            for part in chain([first], parts):
                writer.write_table(part)


def compare(
    a: TableLike,
    b: TableLike,
    *,
    by_triangle: bool = False,
    depth: str | None = None,
    reversed_depth: bool = False,
    threshold_px: float = VISIBLE_SLIDE_PX,
) -> PassComparison:
    """Set two error tables side by side, each a parquet file or a DataFrame.

    Parameters
    ----------
    by_triangle : pair the rows of each triangle. By default each table gives what is visible at a pixel.
    depth : the component that is depth; by default the one called "depth".
    reversed_depth : whether a greater depth is nearer, for a table that does not say.
    threshold_px : the change of slide from which a difference shows.

    Example
    -------
    ``pr.compare(*(pr.measure("examples/triangle.toml", method=m) for m in ("plane", "affine"))).verdict``
    """
    first, second = (Pass(t, letter, depth or "depth", reversed_depth) for t, letter in ((a, "A"), (b, "B")))
    if first.viewport and second.viewport and first.viewport != second.viewport:
        sizes = ("x".join(map(str, table.viewport)) for table in (first, second))
        raise InputError("the viewports differ, so the pixels do not match: " + " and ".join(sizes))
    if 1 < first.samples != second.samples > 1:
        raise InputError(f"the samples do not match: {first.samples} and {second.samples} for each pixel")
    shared = [name for name in first.attributes if name in second.attributes]
    if not shared:
        lists = (f"{t.name} has {', '.join(t.attributes) or 'no rows'}" for t in (first, second))
        raise InputError("the tables have no attribute in common: " + "; ".join(lists))
    if depth is not None and depth not in shared:
        raise unknown("depth attribute", depth, shared)

    pair = PassPair(first, second, shared, depth or "depth", by_triangle)
    tallies = {name: DifferenceTally(pair, name) for name in shared}

    def tiles() -> Iterator[Tile]:
        for rows, counts in pair.bands():
            for name, part in rows.groupby("attribute", observed=True):
                tallies[name].add(part, counts[name])
            yield pair.changes(rows)[1]

    summary = summarize(Inquiry(pair.purposes, threshold_px, triangles=first.triangles), tiles())
    found = [tallies[change.name].difference(change) for change in summary.attributes]
    holes = count_holes(pair) if any(d.only_a or d.only_b for d in found) else 0
    shows = holes or any(d.shows for d in found)
    return PassComparison(
        SHOWS if shows else CLEAN if any(d.both for d in found) else NOTHING,
        holes,
        first.describe(),
        second.describe(),
        found,
        only_a=[name for name in first.attributes if name not in shared],
        only_b=[name for name in second.attributes if name not in shared],
        depth=pair.depth if pair.depth in shared else None,
        settings=differing(first.settings, second.settings),
        _pair=pair,
    )
