"""An error table, in a parquet file or a DataFrame, read a band of pixel rows at a time."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from precision.errors import InputError
from precision.measuring import BUDGET_COLUMNS, STATUSES
from precision.scene.outputs import Component, Output, Result
from precision.verdict import purpose_of

TableLike: TypeAlias = pd.DataFrame | str | os.PathLike[str]

LABELS = ("attribute", "number", "method")
COLUMNS = ("triangle", "attribute", "x", "y", "value", "truth", "error", "slide_px", "status")
MASKS = ("coverage", "true_coverage")  # where each sample has a row, their one bit says which
OPTIONAL = ("stored", *BUDGET_COLUMNS)  # compared where both tables have them


class Pass:
    """One pass over a frame: a single number type and method."""

    def __init__(self, table: TableLike, letter: str, depth: str, reversed_depth: bool) -> None:
        self._depth = depth
        self.name = f"table {letter}" if isinstance(table, pd.DataFrame) else str(table)
        with self._reading():
            self._data, settings = _opened(table)
            self.settings, self.columns = settings, self._data.schema.names
            self.away = -1 if reversed_depth or settings.get("reversed_depth") else 1  # depth, with distance
            self.viewport = list(settings.get("viewport", ()))
            self.samples = settings.get("shaded_samples", 1)  # rows for each pixel
            schema = self._data.schema
            if "draw" in schema.names:
                raise InputError("it is the table of a case with [[draw]], and those are not compared")
            if missing := [name for name in (*COLUMNS, "number", "method") if name not in schema.names]:
                raise InputError(f"not an error table: it has no column {', '.join(missing)}")
            if not all(pa.types.is_integer(schema.field(name).type) for name in "xy"):
                raise InputError("its x and y are not whole pixels")
            self.rows, ends = 0, dict.fromkeys(("x", "y", "triangle"), 0)
            self._labels: dict[str, dict[str, None]] = {name: {} for name in LABELS}
            for batch in self._data.to_batches(columns=[*LABELS, *ends]):
                self.rows += len(batch)
                ends = {name: max(end, (pc.max(batch[name]).as_py() or 0) + 1) for name, end in ends.items()}
                for name, seen in self._labels.items():
                    seen.update(dict.fromkeys(pc.unique(batch[name]).to_pylist()))
            if len(self._labels["number"]) > 1 or len(self._labels["method"]) > 1:
                raise InputError("it holds more than one number type or method; select one pass")
        self.attributes = list(self._labels["attribute"])
        self.width, self.height, self.triangles = ends.values()
        # A table that does not say what its values are for is judged by their names.
        named = (Component(n, np.zeros((1, 3)), "depth" if n == depth else "smooth") for n in self.attributes)
        stored = map(_recorded_output, settings.get("purposes", ()))
        self.purposes = {output.name: purpose_of(output) for output in (*named, *stored)}

    def describe(self) -> dict[str, str]:
        return {"name": self.name} | {name: next(iter(self._labels[name])) for name in ("number", "method")}

    def band(self, top: int, stop: int, more: list[str]) -> pd.DataFrame:
        """The rows with top ≤ y < stop, with the usual columns, `sample` and `more`."""
        with self._reading():
            columns = [name for name in (*COLUMNS, "visible", *MASKS, *more) if name in self.columns]
            rows = self._data.to_table(columns, (ds.field("y") >= top) & (ds.field("y") < stop)).to_pandas()
            for name, categories in ("attribute", self.attributes), ("status", STATUSES):
                rows[name] = rows[name].astype("category").cat.set_categories(categories)
            masks = [rows.pop(name).to_numpy() for name in MASKS if name in rows]
            rows["sample"] = np.frexp(np.max(masks, axis=0))[1] - 1 if masks and self.samples > 1 else 0
            if rows.duplicated(["triangle", "attribute", "x", "y", "sample"]).any():
                raise InputError("it has two rows for one triangle, attribute and pixel; select one pass")
        return rows if "visible" in rows else rows.assign(visible=self._visible_in_release_0_1(rows))

    def _visible_in_release_0_1(self, rows: pd.DataFrame) -> pd.Series:
        """Those tables lack the column. Take the triangle of the nearest true depth, or else the last."""
        covered = rows[rows["status"] != "extra"]
        distance = covered["truth"].where(covered["attribute"] == self._depth) * self.away
        covered = covered.assign(distance=distance)
        nearest_first = covered.sort_values(["distance", "triangle"], ascending=[True, False])
        front = nearest_first.groupby(["x", "y"])["triangle"].transform("first")
        return rows["triangle"] == front.reindex(rows.index)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        except (pa.ArrowException, OSError):
            raise InputError(
                f"{self.name}: not a sound table from `precision measure --out F.parquet`"
            ) from None


def _opened(table: TableLike) -> tuple[ds.Dataset, dict[str, Any]]:
    """The rows, and the settings that they were measured under, if those were kept."""
    if isinstance(table, pd.DataFrame):
        wanted = [name for name in table if name in (*COLUMNS, *LABELS, *OPTIONAL, *MASKS, "visible")]
        return ds.dataset(pa.table({name: pa.array(table[name]) for name in wanted})), table.attrs
    if not isinstance(table, str | os.PathLike) or not Path(table).is_file():
        raise InputError("no such file")
    parquet = ds.ParquetFileFormat(
        default_fragment_scan_options=ds.ParquetFragmentScanOptions(page_checksum_verification=True)
    )
    data = ds.dataset(Path(table).resolve(), format=parquet)
    metadata = data.schema.metadata or {}
    if b"precision" in metadata:
        return data, json.loads(metadata[b"precision"]).get("parameters", {})
    return data, json.loads(metadata.get(b"PANDAS_ATTRS", b"{}"))


def _recorded_output(purpose: dict[str, Any]) -> Output:
    known = {key: purpose[key] for key in ("name", "kind", "tolerance", "texture_size")}
    return Result(**known) if purpose.get("is_shaded_color") else Output(**known)
