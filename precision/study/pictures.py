"""What a page's pictures need of each pixel, in few bits so that it stores small."""

from typing import Any

import numpy as np
import pandas as pd

import precision as pr


def spacing(number: str, step: int) -> int:
    """The `step` between a picture's pixels, or a wider one for a type that runs one number at a time."""
    return step if pr.number(number).compiles else 8 * step


def pixels_of(table: pd.DataFrame, **columns: Any) -> pd.DataFrame:
    """An error table's `x`, `y` and `status`, with more columns."""
    return table[["x", "y", "status"]].astype({"x": np.int16, "y": np.int16, "status": str}).assign(**columns)


def error_map(table: pd.DataFrame, *values: str, **labels: Any) -> pd.DataFrame:
    """For a heat map: the size of each of these columns of an error table, to four bits."""
    sizes = {name: pr.number("e11m3").of(table[name].abs().to_numpy()).floats() for name in values}
    return pixels_of(table, **labels, **sizes)


def check_at(*coordinates: Any) -> np.ndarray:
    """0 for a light unit check and 1 for a dark one. What is not finite is light: its status must show it."""
    with np.errstate(invalid="ignore"):
        return ((np.floor(coordinates) % 2).sum(axis=0) % 2 == 1).astype(np.int8)


def checks(x: Any, y: Any, u: np.ndarray, v: np.ndarray, **labels: Any) -> pd.DataFrame:
    """For a scene whose values are all finite: the `check` at each pixel, in row order."""
    if not len(u) or not np.isfinite([u, v]).all():
        raise pr.InputError("with these parameters the scene is out of the frame, or its picture overflows")
    columns = {"x": np.int16(x), "y": np.int16(y), "check": check_at(u, v)}
    return pd.DataFrame({**labels, **columns}).sort_values(["y", "x"], kind="stable")
