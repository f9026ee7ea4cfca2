"""The stored format: `<data>/<study>/<table>.parquet`, with a record of the run in each file's metadata."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel

from precision import __version__
from precision.errors import InputError, unknown

FORMAT = 1
KEY = b"precision"
FINDINGS = "findings.parquet"
UNIT_SUFFIXES = ("px", "texels", "ulps", "m", "km", "deg", "rad", "bits", "percent")


class Record(BaseModel):
    """What a stored table says about the run that made it."""

    format_version: int = FORMAT
    package_version: str = __version__
    study: str
    built_in: bool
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
    """Write one table from its parts, holding one of them in memory at a time."""
    own = record.model_copy(update={"units": units_of(schema.names, record.units)})
    schema = schema.with_metadata({KEY: own.model_dump_json()})
    options = {
        "compression": "zstd",
        "compression_level": 9,
        "write_page_checksum": True,
        "store_schema": False,
    }
    with path.open("wb") as file:
        with pq.ParquetWriter(file, schema, **options) as writer:
            for part in parts:
                writer.write_table(part)
            writer.add_key_value_metadata(schema.metadata)
        file.flush()
        os.fsync(file.fileno())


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


def read_table(path: Path) -> pd.DataFrame:
    """One stored table, with its checksums verified."""
    read_record(path)
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            return file.read().to_pandas()
    except (OSError, ValueError) as error:
        raise _unreadable(path, error) from None


def stored_studies(data: Path) -> list[str]:
    """The folders under `data` that hold a study's tables."""
    return sorted({path.parent.name for path in data.glob("[!.]*/*.parquet") if _is_ours(path)})


def table_paths(name: str, data: Path) -> dict[str, Path]:
    """The tables that a study's last run stored, by name."""
    if not (data / name).is_dir() and (known := stored_studies(data)):
        raise InputError(f"{_unreadable(data / name / FINDINGS, FileNotFoundError())}; "
                         f"{unknown('stored study', name, known)}")  # fmt: skip
    files = map(Path, read_record(data / name / FINDINGS).files)
    return {file.stem: data / name / file.name for file in files if file.suffix == ".parquet"}


def load(name: str, data: str | Path = "data") -> dict[str, pd.DataFrame]:
    """The stored tables of a study, by name.

    Args:
        name: the study, such as "horizon_rows".
        data: the folder that `precision run` wrote to.

    Example:
        pr.load("horizon_rows")["findings"]
    """
    return {table: read_table(path) for table, path in table_paths(name, Path(data)).items()}


def _is_ours(path: Path) -> bool:
    try:
        return path.name == FINDINGS or KEY in (pq.read_metadata(path).metadata or {})
    except (OSError, ValueError):
        return False


def _remedy(path: Path) -> str:
    from precision.study.script import built_in

    study, data = path.parent.name, path.parent.parent
    out = "" if data == Path("data") else f" --out {data}"
    return f"precision run {study if study in built_in() else study + '.py'}{out}"


def _unreadable(path: Path, error: Exception) -> InputError:
    state = "missing" if isinstance(error, FileNotFoundError) else "damaged"
    return InputError(f"{path} is {state}; run `{_remedy(path)}`")
