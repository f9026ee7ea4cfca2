"""From finished shards to stored tables: join, conclude, find, and replace the study's folder."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from precision.errors import InputError
from precision.files import ANY_CASE, atomically
from precision.study.declare import Finding, findings_table
from precision.study.folder import Folder
from precision.study.parameters import plain
from precision.study.script import Script, ScriptError
from precision.study.store import Record, load, stored_studies, write_table
from precision.study.tables import Joined, checked, to_arrow

Contents = dict[str, Joined | str]


def conclude(
    script: Script, values: Mapping[str, Any], contents: Contents, folder: Folder, say: Callable[[str], None]
) -> tuple[Record, pd.DataFrame]:
    """Store the study. Returns its record and findings."""
    if script.machine_key:
        contents = contents | _with_kept_rows(contents, script.machine_key, folder)
    if script.has("conclude"):
        with script.running("in conclude"):
            more = checked(script.call("conclude", values, *_readers(contents)))
        contents = contents | {name: c if isinstance(c, str) else Joined.of(c) for name, c in more.items()}
    if not contents:
        raise InputError(f"{script.name}: the study returned no tables, so nothing was stored")
    findings = _findings(script, values, contents, say)
    contents = contents | {"findings": Joined.of(to_arrow("findings", findings))}
    files = {name if "." in name else f"{name}.parquet": c for name, c in contents.items() if name[0] != "_"}
    if len({name.casefold() for name in files}) < len(files):
        raise InputError(f"{script.name}: two tables' names differ only in case: {', '.join(files)}")
    question, method = script.question_and_method
    record = Record(
        study=script.name,
        built_in=script.is_built_in,
        has_report=script.has("report"),
        question=question,
        method=method,
        parameters={name: plain(value) for name, value in values.items()},
        changed=script.changed(values),
        units=script.units,
        files=list(files),
    )
    with folder.replacing(record.files) as new:
        for name, content in files.items():
            if isinstance(content, str):
                with atomically(new / name) as file:
                    file.write(ANY_CASE.encoded(content) if name.endswith(".toml") else content.encode())
            else:
                write_table(new / name, content.schema, content, record)
    return record, findings


def _readers(contents: Contents) -> tuple[dict[str, Callable[[], Any]], dict[str, Callable[[], Any]]]:
    """For each table, a way to read it whole, and a way to read it a shard at a time."""
    tables = {name: content for name, content in contents.items() if isinstance(content, Joined)}
    return {name: t.frame for name, t in tables.items()}, {name: t.frames for name, t in tables.items()}


def _findings(
    script: Script, values: Mapping[str, Any], contents: Contents, say: Callable[[str], None]
) -> pd.DataFrame:
    found: list[Finding] = []
    try:
        with script.running("in findings"):
            if isinstance(given := contents.get("findings"), Joined):
                found += given.frame()[list(Finding._fields)].itertuples(index=False)
            for finding in (
                script.call("findings", values, *_readers(contents)) if script.has("findings") else ()
            ):
                found.append(finding)  # one by one, to keep those before a failure
    except ScriptError as error:
        if not script.changed(values):
            raise
        # A finding often names a row, such as float32's, that other parameters do not measure.
        say(f"only {len(found)} findings could be computed with these parameters: {error}")
    with script.running("in findings"):
        return findings_table(found)


def _with_kept_rows(fresh: Contents, key: str, folder: Folder) -> Contents:
    """Each table that has the column `key`, with its stored rows for the keys that were not measured now."""
    try:
        stored = load(folder.name, folder.data) if folder.name in stored_studies(folder.data) else {}
    except InputError as error:
        cause = str(error).partition(";")[0]
        raise InputError(
            f"{cause}, and may hold other machines' rows; restore it, or move its folder away"
        ) from None
    new = {name: c.whole() for name, c in fresh.items() if isinstance(c, Joined) and key in c.schema.names}
    measured = {value for table in new.values() for value in pc.unique(table[key]).to_pylist()}
    old = {name: to_arrow(name, t[~t[key].isin(measured)]) for name, t in stored.items() if key in t}
    merged: Contents = {}
    for name in old | new:
        table: pa.Table = Joined.of(*(side[name] for side in (new, old) if name in side), name=name).whole()
        merged[name] = Joined.of(table.sort_by(key) if len(table) else table)  # one order on every machine
    return merged
