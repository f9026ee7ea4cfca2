"""The page of a study that has no `report` of its own: a figure and a summary for each table."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from precision.report.figures.scale import floats
from precision.report.pages.markdown import escape
from precision.report.pages.page import Page
from precision.report.wording import readable
from precision.study.store import read_table, row_count
from precision.study.tallies import FAULTS

MOST_ROWS = 1_000_000
MOST_FIGURES = 2  # for each table
MEASURED = re.compile("err|ulp|slide|worst|gap|diff|loss", re.IGNORECASE)
LABELS = re.compile(
    "(sample|seed|index|triangle|trial|shard|batch|id|i|value|truth|status|nan)$", re.IGNORECASE
)
MOST_NUMBERS, MOST_NAMES = 1000, 40  # distinct values; a column with more was not swept
# The ways to draw a column apart, in order of choice, and how many levels each can show.
OF_LINES = {"hue": 10, "col": 6, "row": 4, "dash": 4}
OF_MAPS = {"col": 6, "row": 6}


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
    measured = [c for c in numeric if MEASURED.search(c)] or numeric[-1:]
    is_frame = "status" in table and {"x", "y"} <= set(numeric) and table["x"].dtype.kind in "iu"
    swept = _swept(table, [*measured, *FAULTS, *["x", "y"] * is_frame])
    # Run along the number with the most values. With none, use names, or one category for the whole table.
    x = max(swept, key=lambda c: (c in numeric, c != "number", table[c].nunique()), default="table")
    others = [c for c in swept if is_frame or c != x or c == "number"]
    drawn, apart = _drawn_apart(
        table if swept else table.assign(table=name), others, OF_MAPS if is_frame else OF_LINES
    )
    pooled = [_literal(c) for c in others if c not in apart.values()]
    note = f" All values of {' and '.join(pooled)} are pooled." if pooled else ""
    for index, y in enumerate(measured[:MOST_FIGURES]):
        file, what = f"{name}_{index + 1}", _literal(y)
        if is_frame:
            page.heat_map(file, f"The worst {what} at each pixel.{note}", drawn, value=y, **apart)
            continue
        log = "".join(
            axis for axis, c in (("x", x), ("y", y)) if c in numeric and _wants_log(table[c], c in measured)
        )
        caption = f"{what} against {_literal(x)}.{note}"
        page.lines(file, caption, drawn, x=x, y=y, log=log, **{"hue": None, **apart})


def _swept(table: pd.DataFrame, results: list[str]) -> list[str]:
    """The columns that tell rows apart. One that follows from those before it is taken for a result."""
    levels = {
        column: table[column].nunique(dropna=False)
        for column in table
        if column not in results and not LABELS.match(column) and _is_plain(table[column])
    }
    # Numbers that seldom repeat were drawn at random, or measured. They serve only if no others were swept.
    random = [c for c, n in levels.items() if n > max(len(table) / 2, MOST_NAMES)]
    swept: list[str] = []
    combinations = 1
    for column in sorted(levels, key=random.__contains__):
        if levels[column] > (MOST_NUMBERS if _is_number(table[column]) else MOST_NAMES):
            continue
        if column in random and any(_is_number(table[c]) for c in swept):
            break
        if (more := len(table[[*swept, column]].drop_duplicates())) > combinations:
            swept, combinations = [*swept, column], more
    return swept


def _drawn_apart(
    table: pd.DataFrame, columns: list[str], ways: Mapping[str, int]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Give each column a way of its own, while any is left. Too many numbers are joined into bands."""
    apart: dict[str, Any] = {}
    for column in sorted(columns, key=lambda c: (c != "number", -table[c].nunique())):
        if not (way := next((way for way in ways if way not in apart), None)):
            break
        levels = table[column].nunique(dropna=False)
        if _is_number(table[column]):
            table = table.sort_values(column, kind="stable")
            if levels > ways[way]:
                table = table.assign(**{column: _bands(table[column], ways[way])})
        elif levels > 2 * ways[way]:
            continue
        apart[way] = column
    return table, apart


def _bands(column: pd.Series, count: int) -> pd.Series:
    """Each value's band, such as "depth = 1 to 8". The bands have about as many distinct values each."""
    names: dict[float, str] = {}
    for band in np.array_split(np.sort(column.dropna().unique()), count):
        ends = " to ".join(dict.fromkeys(map(readable, band[[0, -1]])))
        names |= dict.fromkeys(band, f"{column.name} = {ends}")
    return column.map(names)


def _is_plain(column: pd.Series) -> bool:
    return all(map(pd.api.types.is_scalar, column.dropna().head(1)))


def _is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def _wants_log(column: pd.Series, is_error: bool) -> bool:
    values = floats(column)
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    signs_matter = (values < 0).any() and not (is_error and MEASURED.search(str(column.name)))
    return len(sizes) > 0 and sizes.max() / 100 > sizes.min() and not signs_matter


def _literal(column: str) -> str:
    return escape(column).replace("{", "{{").replace("}", "}}")
