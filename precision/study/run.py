"""Running studies."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from precision.study.declare import findings_table
from precision.study.parameters import plain, split_settings
from precision.study.script import built_in, find
from precision.study.store import Record, load, write_table


def run(names: Sequence[str], quick: bool, settings: Sequence[str], out: Path | None) -> list[dict[str, Any]]:
    """Run each study in this process, and store its tables."""
    results = []
    for script in map(find, names or built_in()):
        values = script.values(quick, split_settings(settings))
        folder = (out or Path("trials" if quick or settings else "data")) / script.name
        shards = script.call("shards", values, {}) if script.has("shards") else [{}]
        parts = [script.call("study", values | shard, {}) for shard in shards]
        tables: dict[str, Any] = {}
        for name in dict.fromkeys(name for part in parts for name in part):
            pieces = [part[name] for part in parts if name in part]
            tables[name] = pieces[0] if "." in name else pd.concat(pieces, ignore_index=True)
        if (key := script.constant("KEEP_ROWS_PER", None)) and folder.exists():
            for name, old in load(script.name, folder.parent).items():
                if key in old:
                    new = tables.get(name, old[:0])
                    tables[name] = pd.concat([old[~old[key].isin(new[key])], new], ignore_index=True)
        if script.has("conclude"):
            tables |= script.call("conclude", values, {n: partial(tables.get, n) for n in tables})
        readers = {n: partial(tables.get, n) for n in tables}
        tables["findings"] = findings_table(
            script.call("findings", values, readers) if script.has("findings") else []
        )
        files = {n if "." in n else f"{n}.parquet": t for n, t in tables.items() if not n.startswith("_")}
        question, method = script.question_and_method
        record = Record(
            study=script.name, built_in=script.is_built_in, question=question, method=method,
            parameters={name: plain(value) for name, value in values.items()},
            changed=[n for n, p in script.parameters.items() if plain(p.default) != plain(values[n])],
            units=script.constant("UNITS", {}), files=list(files),
        )  # fmt: skip
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            if isinstance(content, str):
                (folder / name).write_text(content, encoding="utf-8")
            else:
                table = pa.Table.from_pandas(content, preserve_index=False)
                write_table(folder / name, table.schema, [table], record)
        results.append({"study": script.name, "folder": str(folder), "findings": tables["findings"]})
    return results
