"""The page of a study that has no `report` of its own: a figure and a summary for each table."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from precision.report.figures.scale import floats
from precision.report.pages.markdown import escape
from precision.report.pages.page import Page
from precision.study.store import read_table, row_count

MOST_ROWS = 1_000_000
MOST_FIGURES = 2  # for each table
MEASURED = re.compile("err|ulp|slide|worst|gap|diff|loss", re.IGNORECASE)
LABELS = re.compile("(sample|seed|index|triangle|trial|shard|batch|id|i|value|truth)$", re.IGNORECASE)


def default_report(page: Page, paths: Mapping[str, Path]) -> None:
    for name, path in paths.items():
        if name == "findings":
            continue
        rows = row_count(path)
        every = max(-(-rows // MOST_ROWS), 1)
        table = read_table(path, every)
        thinned = f" Only one row in {every} is drawn and summarised, so the worst may be missing." * (
            every > 1
        )
        page.blocks.append(f"## {escape(name)}\n\n{rows:,} rows.{thinned}")
        if every == 1 and not page.fault_note:
            page.faults(table)
        numeric = list(table.select_dtypes("number"))
        if rows and numeric:
            _draw(page, name, table, numeric)
        if len(table) <= 20 or not numeric:
            page.table(table.head(20))
        else:
            page.table(pd.DataFrame([_summary(column, floats(table[column])) for column in numeric]))
        if "status" in table and rows:
            page.table(table["status"].value_counts().rename("rows").to_frame())


def _summary(column: str, values: np.ndarray) -> dict[str, object]:
    finite = pd.Series(values[np.isfinite(values)])
    spread = {"least": finite.min(), "median": finite.median(), "greatest": finite.max()}
    return {"column": column, **spread, "NaN or ∞": len(values) - len(finite)}


def _draw(page: Page, name: str, table: pd.DataFrame, numeric: list[str]) -> None:
    """Guess which columns were measured and which were swept, and plot the one against the other."""
    distinct = {c: table[c].nunique() for c in table if c in numeric or table[c].map(np.isscalar).iloc[0]}
    measured = [c for c in numeric if MEASURED.search(c)] or numeric[-1:]
    others = [c for c, n in distinct.items() if c not in measured and c != "status" and n > 1]
    groups = sorted(
        (c for c in others if c not in numeric and distinct[c] <= 12), key=lambda c: c != "number"
    )
    swept = [c for c in others if c in numeric and distinct[c] <= 1000 and not LABELS.match(c)]
    for index, y in enumerate(measured[:MOST_FIGURES]):
        file, what = f"{name}_{index + 1}", _literal(y)
        if (
            {"x", "y", "status"} <= set(table)
            and {"x", "y"} <= set(numeric)
            and table["x"].dtype.kind in "iu"
        ):
            facets = dict(zip(("col", "row"), groups, strict=False))
            page.heat_map(file, f"The worst {what} at each pixel.", table, value=y, **facets)
            continue
        # With nothing numeric to run along, use the last of the groups, or one category for the whole table.
        x = swept[0] if swept else groups[-1] if groups else "table"
        drawn = table if swept or groups else table[[y]].assign(table=name)
        rest = [c for c in groups if c != x or c == "number"]
        log = "".join(
            axis for axis, c in (("x", x), ("y", y)) if c in numeric and _wants_log(table[c], c in measured)
        )
        hue, col = [*rest, None, None][:2]
        page.lines(file, f"{what} against {_literal(x)}.", drawn, x=x, y=y, hue=hue, col=col, log=log)


def _wants_log(column: pd.Series, is_error: bool) -> bool:
    values = floats(column)
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    signs_matter = (values < 0).any() and not (is_error and MEASURED.search(str(column.name)))
    return len(sizes) > 0 and sizes.max() / 100 > sizes.min() and not signs_matter


def _literal(column: str) -> str:
    return escape(column).replace("{", "{{").replace("}", "}}")
