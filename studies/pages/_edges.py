"""What a page about the error of a method must know before it speaks: whether rounding hides that error."""

import pandas as pd

from precision.study.tallies import finest


def agree(table: pd.DataFrame, value: str, *by: str) -> bool:
    """Whether there are several number types, and all give each case the same value to within 2%."""
    values = table.pivot(index=list(by), columns="number", values=value)
    return values.shape[1] > 1 and (values.max(axis=1, skipna=False) <= 1.02 * values.min(axis=1)).all()


def negligible(control: pd.DataFrame, value: str, beside: float) -> bool:
    """Whether rounding alone, in the most precise type, is under 1% of the error that is quoted."""
    return finest(control)[value].max(skipna=False) < beside / 100
