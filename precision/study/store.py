"""The stored format: `<data>/<study>/<table>.parquet`, with a record of the run in each file's metadata."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel

from precision import __version__
from precision.errors import InputError
from precision.files import atomically
from precision.study.script import built_in

FORMAT = 1
KEY = b"precision"
FINDINGS = "findings.parquet"
WORK = ".precision"  # in the data folder: shards, locks, and tables on their way in or out
ROW_GROUP = 500_000
PARQUET_OPTIONS = {
    "compression": "zstd",
    "compression_level": 9,
    "write_page_checksum": True,
    "store_schema": False,
}
UNIT_SUFFIXES = ("px", "texels", "ulps", "m", "km", "deg", "rad", "bits", "percent")


class Record(BaseModel):
    """What a stored table says about the run that made it."""

    format_version: int = FORMAT
    package_version: str = __version__
    study: str
    built_in: bool
    has_report: bool = False
    question: str
    method: str
    parameters: dict[str, Any]
    changed: list[str]  # the parameters that differ from their defaults
    units: dict[str, str] = {}
    files: list[str] = []  # everything that the run stored


def units_of(columns: Iterable[str], declared: Mapping[str, str]) -> dict[str, str]:
    """Each column's unit: the one declared, or else the one that its name ends in."""
    suffixes = {column: column.rpartition("_")[2] for column in columns}
    return {c: declared.get(c, s) for c, s in suffixes.items() if c in declared or s in UNIT_SUFFIXES}


def write_table(path: Path, schema: pa.Schema, parts: Iterable[pa.Table], record: Record) -> None:
    """Write one table from its parts, holding about one row group in memory at a time."""
    own = record.model_copy(update={"units": units_of(schema.names, record.units)})
    with atomically(path) as file, pq.ParquetWriter(file, schema, **PARQUET_OPTIONS) as writer:
        group: list[pa.Table] = []
        rows = 0
        for part in parts:
            group.append(part)
            if (rows := rows + len(part)) >= ROW_GROUP:
                writer.write_table(pa.concat_tables(group).combine_chunks())
                group, rows = [], 0
        if rows:
            writer.write_table(pa.concat_tables(group).combine_chunks())
        writer.add_key_value_metadata({KEY: own.model_dump_json()})


def read_record(path: Path) -> Record:
    """The record in one stored table."""
    try:
        fields = json.loads(pq.read_metadata(path).metadata[KEY])
        if (version := fields["format_version"]) <= FORMAT:
            return Record(**fields)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise _unreadable(path, error) from None
    raise InputError(
        f"{path} has format {version}, newer than the {FORMAT} that this version reads; "
        f"upgrade precision, or run `{_remedy(path)}`"
    )


def read_table(path: Path, every: int = 1) -> pd.DataFrame:
    """One stored table, or every n-th row of it, with its checksums verified."""
    read_record(path)
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            groups = (file.read_row_group(index) for index in range(file.num_row_groups))
            parts = [group[::every] for group in groups] or [file.schema_arrow.empty_table()]
            return pa.concat_tables(parts).to_pandas()
    except (OSError, ValueError) as error:
        raise _unreadable(path, error) from None


def row_count(path: Path) -> int:
    return pq.read_metadata(path).num_rows


def is_foreign(path: Path) -> bool:
    """Whether this is a sound parquet file that some other program wrote."""
    try:
        return KEY not in (pq.read_metadata(path).metadata or {})
    except (OSError, ValueError):
        return False


def stored_studies(data: Path) -> list[str]:
    """The folders under `data` that hold a study's tables, sound or damaged."""
    names = {path.parent.name for path in data.glob("[!.]*/*.parquet") if not is_foreign(path)}
    return sorted(names | {path.parent.name for path in data.glob(f"{WORK}/*/old")})


def table_paths(name: str, data: Path) -> dict[str, Path]:
    """The tables that a study's last run stored, by name. Each is checked to be there and of this format."""
    folder = data / name
    if not folder.is_dir() and (data / WORK / name / "old").is_dir():
        folder = data / WORK / name / "old"  # a run was killed between two renames
    if not folder.is_dir() and (known := stored_studies(data)):
        raise InputError(
            f"{_unreadable(folder / FINDINGS, FileNotFoundError())} (stored: {', '.join(known)})"
        )
    files = map(Path, read_record(folder / FINDINGS).files)
    paths = {file.stem: folder / file.name for file in files if file.suffix == ".parquet"}
    for path in paths.values():
        read_record(path)
    return paths


def load(name: str, data: str | Path = "data") -> dict[str, pd.DataFrame]:
    """The stored tables of a study, by name.

    Args:
        name: the study, such as "horizon_rows".
        data: the folder that `precision run` wrote to.

    Example:
        pr.load("horizon_rows")["findings"]
    """
    while True:
        paths = table_paths(Path(name).name.removesuffix(".py"), Path(data).expanduser())
        before = paths["findings"].stat().st_ino
        tables = {table: read_table(path) for table, path in paths.items()}
        if paths["findings"].stat().st_ino == before:  # or else a run replaced them meanwhile
            return tables


def command(*words: str | Path) -> str:
    """A command to show, quoted so that any common shell takes it."""
    return " ".join(["precision", *(f'"{word}"' if " " in str(word) else str(word) for word in words)])


def _remedy(path: Path) -> str:
    study, data = path.parent.name, path.parent.parent
    out = () if data == Path("data") else ("--out", data)
    return command("run", study if study in built_in() else f"{study}.py", *out)


def _unreadable(path: Path, error: Exception) -> InputError:
    if isinstance(error, PermissionError):
        return InputError(f"{path}: permission denied")
    state = "missing" if isinstance(error, FileNotFoundError) else "damaged"
    return InputError(f"{path} is {state}; run `{_remedy(path)}`")
