"""The values that a rasterizer of one's own drew, read into an image: height × width × components."""

import io
import os
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
from pandas.errors import ParserWarning

from precision.errors import InputError
from precision.limits import ARRAY_BYTES, no_larger

FLOAT32_DIGITS = 9  # enough to tell any two apart
_SEPARATOR = r"[,;|\t]"
_NAMES = (rf'(?=(?:.*{_SEPARATOR})?[" ]*{name}[" ]*(?:{_SEPARATOR}|$))' for name in "xy")
_HEADER = re.compile(rf"(?im)^{''.join(_NAMES)}.*?({_SEPARATOR})")  # a line with cells x and y


def read_image(given: Any, names: Sequence[str], viewport: tuple[int, int]) -> np.ndarray:
    """The components `names`, from an array, a table or a file of either. NaN where nothing was drawn."""
    if isinstance(given, str | os.PathLike):
        try:
            return read_image(_load(Path(given)), names, viewport)
        except InputError as error:
            raise InputError(f"{given}: {error}") from None
    if isinstance(given, pd.DataFrame):
        return _from_table(given, names, viewport)
    return _from_array(given, len(names), viewport)


def _load(path: Path) -> np.ndarray | pd.DataFrame:
    try:
        match no_larger(path, ARRAY_BYTES).suffix.lower():
            case ".npy":
                return np.lib.format.open_memmap(path, mode="r")  # so that a wrong shape is refused unread
            case ".parquet":
                return pd.read_parquet(path)
            case ".csv" | ".tsv" | ".txt":
                return _parse_table(path.read_text(encoding="utf-8-sig", errors="replace"))
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError("no such file") from None
    except (ValueError, EOFError, ParserWarning, pyarrow.ArrowException) as error:
        raise InputError(f"cannot be read as {path.suffix}: {str(error).strip()[:200]}") from None
    raise InputError("values are read from .npy, .csv or .parquet")


def _parse_table(text: str) -> pd.DataFrame:
    """The rows below the header. A number printed from a float32 becomes that float32 again."""
    text = re.sub(r"(?im)^# *(?=[xy]\b)", "", text)  # as numpy.savetxt marks its header
    if not (header := _HEADER.search(text)):
        raise InputError(
            "no line names the columns x and y, as in x,y,value; the file must be UTF-8, "
            "with commas, semicolons or tabs"
        )
    with warnings.catch_warnings(action="error", category=ParserWarning):  # of cells that it would drop
        rows = io.StringIO(text[header.start() :])
        table = pd.read_csv(rows, sep=header[1], dtype=object, skipinitialspace=True, index_col=False)
    table, point = table.dropna(how="all"), "." if header[1] == "," else ","
    for name in table:
        with suppress(ValueError):  # which matters only in a column that is used
            cells = (str(cell).replace(point, ".").removesuffix("(ind)") for cell in table[name])  # -nan(ind)
            numbers = np.fromiter(map(float, cells), np.float64, len(table))
            sample = numbers[np.isfinite(numbers)][:: 1 + len(numbers) // 4096].tolist()
            is_short = all(float(f"{x:.{FLOAT32_DIGITS}g}") == x for x in sample)
            is_id = np.nanmax(abs(numbers), initial=0) > 2**24 and all(x % 1 == 0 for x in sample)
            table[name] = numbers.astype(np.float32) if is_short and not is_id else numbers
    return table


def _from_array(given: Any, count: int, viewport: tuple[int, int]) -> np.ndarray:
    (width, height), array = viewport, np.asanyarray(given)
    if array.dtype.kind not in "fiu":
        raise InputError(f"expected an array of numbers, not of {array.dtype}")
    expected = (height, width, count) if count > 1 else (height, width)
    if array.shape not in (expected, (height, width, count)):
        meaning = "height × width" + " × components" * (count > 1)
        raise InputError(f"the shape is {array.shape}, and this case needs {expected}: {meaning}")
    if np.ma.is_masked(array):
        array = np.ma.filled(array.astype(np.promote_types(array.dtype, np.float16)), np.nan)
    return np.array(array).reshape(height, width, count)


def _from_table(table: pd.DataFrame, names: Sequence[str], viewport: tuple[int, int]) -> np.ndarray:
    table = table.reset_index(drop=not {"x", "y"} & set(table.index.names) - set(table))
    table = table.rename(columns=lambda name: str(name).strip().lower())
    table = table.loc[:, ~table.columns.str.startswith("unnamed: ")]
    others = [name for name in table if name not in ("x", "y")]
    choices = ([name.lower() for name in names], ["value"], others)
    columns = next((c for c in choices if len(c) == len(names) and set(c) <= set(others)), None)
    if columns is None or not {"x", "y"} <= set(table) or table.columns.has_duplicates:
        wanted = ", ".join(names) if names[1:] else "value"
        raise InputError(f"the columns are {list(table)[:12]}, and this needs x, y, {wanted}")

    x, y, *values = (_numbers(table[name]) for name in ("x", "y", *columns))
    (width, height), centre = viewport, 0.5 * bool(len(x) and x[0] % 1 == 0.5)
    column, row = x - centre, y - centre
    inside = (column >= 0) & (column < width) & (row >= 0) & (row < height)
    for i in np.flatnonzero(~inside | (column != np.floor(column)) | (row != np.floor(row))):
        raise InputError(f"({x[i]:g}, {y[i]:g}) is not a pixel of the {width} × {height} viewport")
    pixel = (row * width + column).astype(np.int64)
    for i in np.flatnonzero(pd.Index(pixel).duplicated()):
        raise InputError(f"pixel ({x[i]:g}, {y[i]:g}) is listed twice; give the one value that is seen there")
    image = np.full((height * width, len(names)), np.nan)
    image[pixel] = np.stack(values, axis=1)
    return image.reshape(height, width, -1)


def _numbers(column: pd.Series) -> np.ndarray:
    numbers = pd.to_numeric(column, errors="coerce")
    if len(bad := column[numbers.isna() & column.notna()]):
        raise InputError(f"column {column.name!r}: expected a number, not {str(bad.iloc[0])[:40]!r}")
    return numbers.to_numpy(np.float64, na_value=np.nan)
