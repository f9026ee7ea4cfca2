"""An error table written to parquet as its tiles go by, so that no frame is too large for memory."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from precision import __version__
from precision.files import atomically
from precision.measuring import UNITS, Tile
from precision.study.store import FORMAT, KEY


def saved(
    tiles: Iterable[Tile],
    table: Callable[[list[Tile]], pd.DataFrame],
    path: Path,
    parameters: Mapping[str, Any],
) -> Iterator[Tile]:
    """The same tiles. Once the last has gone by, their `table` replaces the file at `path`."""
    record = {
        "format_version": FORMAT,
        "package_version": __version__,
        "parameters": parameters,
        "units": UNITS,
    }
    with atomically(path) as file, ExitStack() as stack:
        writer = None
        for tile in tiles:
            rows = table([tile])
            columns = {name: pa.array(rows[name], from_pandas=name == "slide_px") for name in rows}
            part = pa.table(columns, metadata={KEY: json.dumps(record)})
            if writer is None:
                labels = [name for name in rows if rows[name].dtype.kind != "f"]
                options = {"compression": "zstd", "use_dictionary": labels, "write_page_checksum": True}
                writer = stack.enter_context(pq.ParquetWriter(file, part.schema, **options))
            writer.write_table(part)
            yield tile
