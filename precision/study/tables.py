"""A script's tables as plain Arrow columns, and one table joined from many parts."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from precision.errors import InputError


def checked(result: Any) -> dict[str, pa.Table | str]:
    """What a script's function returned, as Arrow tables and the texts of files."""
    if not isinstance(result, dict):
        raise InputError(f'return a dict such as {{"errors": table}}, not {type(result).__name__}')
    for name, content in result.items():
        if not re.fullmatch(r"\w[\w-]*(\.(?!parquet$)\w+)*", str(name)):
            raise InputError(f"{name!r} cannot name a table: use letters, digits, _ and -, without .parquet")
        if not isinstance(content, str if "." in str(name) else pd.DataFrame | pd.Series):
            expected = "text, since its name has a suffix" if "." in str(name) else "a DataFrame"
            raise InputError(f"{name!r} must be {expected}, not {type(content).__name__}")
    return {str(name): c if isinstance(c, str) else to_arrow(name, c) for name, c in result.items()}


def to_arrow(name: str, frame: pd.DataFrame) -> pa.Table:
    frame = pd.DataFrame(frame)
    if levels := [
        i for i in range(frame.index.nlevels) if _holds_data(frame.index.get_level_values(i), frame)
    ]:
        frame = frame.reset_index(levels, allow_duplicates=True)
    names = ["_".join(filter(None, map(str, c))) if isinstance(c, tuple) else str(c) for c in frame.columns]
    if len(set(names)) < len(names):
        raise InputError(f"table {name!r} has two columns named {max(names, key=names.count)!r}")
    return pa.table({column: _plain(name, column, frame.iloc[:, i]) for i, column in enumerate(names)})


def _holds_data(level: pd.Index, frame: pd.DataFrame) -> bool:
    """Whether a level of the index is more than row numbers, or than a copy of a column."""
    if level.name is None:
        return len(level) > 0 and not pd.api.types.is_integer_dtype(level)
    return level.name not in frame or not level.equals(pd.Index(frame[level.name]))


def _plain(table: str, name: str, column: pd.Series) -> pa.Array:
    if isinstance(getattr(column.dtype, "categories", column).dtype, pd.IntervalDtype):  # as pd.cut leaves
        column = column.astype("string")
    try:
        # By default Arrow turns NaN into null, which SQL's max and count then skip.
        is_float = isinstance(column.dtype, np.dtype) and column.dtype.kind == "f"
        array = pa.array(column.to_numpy()) if is_float else pa.array(column)
    except (pa.ArrowException, OverflowError):
        kinds = " and ".join(sorted({type(value).__name__ for value in column}))
        raise InputError(
            f"column {name!r} of table {table!r} holds {kinds}; make it float, int, bool or str"
        ) from None
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    return array.cast(pa.string()) if pa.types.is_large_string(array.type) else array


@dataclass(frozen=True)
class Joined:
    """A table in parts, which are read one at a time."""

    schema: pa.Schema
    readers: Sequence[Callable[[], pa.Table]]

    @classmethod
    def of(cls, *tables: pa.Table, name: str = "") -> "Joined":
        schemas = [table.schema for table in tables if len(table)] or [tables[0].schema]
        return cls(common_schema(name, schemas), [partial(pa.Table.slice, table) for table in tables])

    def __iter__(self) -> Iterator[pa.Table]:
        for read in self.readers:
            if rows := len(part := read()):
                absent = {field.name: pa.nulls(rows) for field in self.schema}
                present = dict(zip(part.column_names, part.columns, strict=True))
                yield pa.table(absent | present).cast(self.schema)

    def whole(self) -> pa.Table:
        return pa.concat_tables([self.schema.empty_table(), *self])

    def frame(self) -> pd.DataFrame:
        return self.whole().to_pandas()

    def frames(self) -> Iterator[pd.DataFrame]:
        return (part.to_pandas() for part in self)


def common_schema(name: str, schemas: Sequence[pa.Schema]) -> pa.Schema:
    """Every column of the parts, each in a type that holds them all."""
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").remove_metadata()
    except pa.ArrowException as error:
        raise InputError(f"the parts of table {name!r} disagree: {error}") from None
