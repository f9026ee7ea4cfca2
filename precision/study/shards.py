"""One shard: measuring it on any worker, and its file.

The file is a zip of Arrow tables and texts. Its checksums expose one that was cut short or damaged.
"""

import inspect
import io
import json
import os
import pickle
import threading
import zipfile
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from precision.errors import InputError, unknown
from precision.files import atomically
from precision.study.fingerprint import package_digest
from precision.study.script import Script
from precision.study.sources import SourceFile
from precision.study.tables import Joined, checked, common_schema

CONTENTS = "+rows.json"  # each table's length, and null for a text; no table can have this name
_scripts: dict[str, Script] = {}
_one_at_a_time = threading.Lock()  # a Dask worker has threads, and a script may have globals


@dataclass(frozen=True)
class Shard:
    """All that a worker needs. It holds no object of the script's, so it unpickles anywhere."""

    run: str  # unique to one run of one study
    script: tuple[str, str, bool, dict[str, SourceFile]]
    package: str
    values: bytes
    arguments: bytes
    description: str
    path: str


def measure(shard: Shard) -> bytes:
    """The content of a shard's file."""
    with _one_at_a_time:
        if shard.run not in _scripts:
            _scripts.clear()
            _scripts[shard.run] = Script(*shard.script)
        script = _scripts[shard.run]
        with script.running(f"in {shard.description}"):
            accepted = inspect.signature(script.module.study).parameters
            arguments = pickle.loads(shard.arguments)
            takes_any = any(argument.kind is argument.VAR_KEYWORD for argument in accepted.values())
            if not takes_any and (stray := arguments.keys() - accepted.keys()):
                raise unknown("argument of study():", min(stray), accepted)
            tables = checked(script.call("study", pickle.loads(shard.values) | arguments, {}))
        return _pack(tables)


def measure_here(shard: Shard) -> None:
    """Measure and save, on a worker that shares the driver's disk."""
    save(shard, measure(shard))


def measure_afar(shard: Shard) -> bytes:
    """Measure on a cluster's worker, whose installation may not be the driver's."""
    os.environ.setdefault("PRECISION_THREADS", "1")
    if package_digest() != shard.package:
        raise InputError(
            "a worker runs other source of precision than this one; install the same and restart it"
        )
    return measure(shard)


def save(shard: Shard, content: bytes) -> None:
    with atomically(Path(shard.path)) as file:
        file.write(content)


def is_finished(shard: Shard) -> bool:
    """Whether the shard's file is there and whole."""
    try:
        with zipfile.ZipFile(shard.path) as archive:
            for name in json.loads(archive.read(CONTENTS)):
                archive.read(name)
    except Exception:  # a damaged zip raises almost anything
        return False
    return True


def join(shards: Sequence[Shard]) -> dict[str, Joined | str]:
    """Each table across the shards, in their order, and each text. No rows are read yet."""
    texts: dict[str, str] = {}
    readers: dict[str, list[Callable[[], pa.Table]]] = defaultdict(list)
    schemas: dict[str, dict[pa.Schema, bool]] = defaultdict(dict)  # and whether it came with rows
    for shard in shards:
        with zipfile.ZipFile(shard.path) as archive:
            for name, rows in json.loads(archive.read(CONTENTS)).items():
                if rows is None:
                    text = archive.read(name).decode()
                    if texts.setdefault(name, text) != text:
                        raise InputError(f"two shards return different texts for {name!r}")
                    continue
                with archive.open(name) as file:
                    schema = pa.ipc.open_stream(file).schema
                schemas[name][schema] = schemas[name].get(schema, False) or rows > 0
                readers[name].append(partial(_read, shard.path, name))
    # The columns of an empty frame have made-up types, so they count only if there is nothing else.
    counted = {
        name: [s for s, rows in seen.items() if rows] or list(seen)[:1] for name, seen in schemas.items()
    }
    return {**{name: Joined(common_schema(name, counted[name]), readers[name]) for name in readers}, **texts}


def _read(path: str, name: str) -> pa.Table:
    with zipfile.ZipFile(path) as archive:
        return pa.ipc.open_stream(archive.read(name)).read_all()


def _pack(tables: Mapping[str, Any]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        rows = {name: None if isinstance(table, str) else len(table) for name, table in tables.items()}
        archive.writestr(CONTENTS, json.dumps(rows))
        for name, table in tables.items():
            archive.writestr(name, table if isinstance(table, str) else _stream(table))
    return content.getvalue()


def _stream(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table.combine_chunks())
    return sink.getvalue().to_pybytes()
