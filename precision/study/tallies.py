"""Choosing rows, and summaries that count every failure."""

from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.study import Finding
from precision.study.exact import log

FAULT_WORDS = {"nonfinite": "NaN or ∞", "missed": "missed", "extra": "extra", "double": "drawn twice"}
FAULTS = list(FAULT_WORDS)


def rows_of(table: pd.DataFrame, **values: Any) -> pd.DataFrame:
    """The rows in which each named column has the given value."""
    return table[np.all([table[name] == value for name, value in values.items()], axis=0)]


def finest(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of the most precise number type, whose error is closest to that of the method alone."""
    number = min(table["number"].unique(), key=lambda name: pr.number(name).spacing(Fraction(1)))
    return rows_of(table, number=number)


def fault_counts(table: pd.DataFrame) -> pd.DataFrame:
    """Each row's `samples` and faults: from its `status`, or else from whole numbers of those names."""
    if "status" not in table:
        return table.select_dtypes("integer").reindex(columns=["samples", *FAULTS], fill_value=0)
    faulty = {fault: table["status"] == fault for fault in FAULTS}
    return pd.DataFrame({"samples": table["status"] != "outside", **faulty})


def summary(table: pd.DataFrame, by: list[str], **measures: Any) -> pd.DataFrame:
    """For each group: its counts of samples and faults, and each measure's `worst_` and `median_` size.

    A sample that is not finite or was missed has no size, and is counted under its fault instead.
    """
    lost = table["status"].isin(["nonfinite", "missed"])
    columns = {name: np.where(lost, np.nan, abs(values)) for name, values in measures.items()}
    groups = table[by].assign(**fault_counts(table), **columns).groupby(by, sort=False)
    counts, sizes = groups[["samples", *FAULTS]].sum(), groups[list(measures)]
    parts = counts, sizes.max().add_prefix("worst_"), sizes.median().add_prefix("median_")
    return pd.concat(parts, axis=1).reset_index()


def faults(summaries: pd.DataFrame) -> Finding:
    """The finding `faults`, from a table that `summary` made."""
    count = summaries[FAULTS].to_numpy().sum()
    return Finding("faults", count, "samples", "not finite, missed, extra or drawn twice, in all types")


def worst_findings(table: pd.DataFrame, column: str, id: str, unit: str, statement: str) -> list[Finding]:
    """For each number type, the finding `<id>_<type>`: the column's largest value, or NaN if any is."""
    return [
        Finding(f"{id}_{number}", values.max(skipna=False), unit, f"{statement}, in {number}")
        for number, values in table.groupby("number", sort=False)[column]
    ]


def ratio(top: float, bottom: float) -> float:
    """A quotient that is infinite or NaN, and no exception, where a type makes no error to divide by."""
    with np.errstate(all="ignore"):
        return float(np.divide(top, bottom))


def growth(xs: Any, ys: Any) -> float:
    """The n of the power law |y| = c·xⁿ that fits best, by least squares on logarithms.

    It is NaN unless there are two x to tell it by, and every x and |y| is positive and finite.
    """
    points = abs(np.array([xs, ys], float))
    if len(set(points[0])) < 2 or not ((points > 0) & np.isfinite(points)).all():
        return np.nan
    us, vs = ([log(value) for value in row] for row in points.tolist())
    mean = sum(us) / len(us)
    return float(sum((u - mean) * v for u, v in zip(us, vs, strict=True)) / sum((u - mean) ** 2 for u in us))
