"""What a command that fills an error table ends with: the file, the summary and the chosen rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

from precision.measuring.fragments import covered_pixels
from precision.measuring.judge import Tile
from precision.measuring.summary import Summary, summarize
from precision.measuring.truth import Truth
from precision.report.terminal import summary as terminal
from precision.scene.case import Case
from precision.study.error_file import saved

Pixels = Sequence[tuple[int, int]]


@dataclass
class Outcome:
    name: object
    case: Case
    settings: Mapping[str, Any]
    summary: Summary
    pixels: Pixels | None
    rows: pd.DataFrame | None  # the table, where only some pixels were asked for
    files: list[Path]
    extras: dict[str, tuple[Any, list[str]]] = field(
        default_factory=dict
    )  # further results, as data and as text

    def text(self) -> str:
        lines = [
            *terminal.heading(self.name, self.case, self.settings),
            *terminal.summary_lines(self.summary),
        ]
        if self.rows is not None and self.pixels:
            lines += ["", *terminal.row_lines(self.rows, self.pixels)]
        for _, words in self.extras.values():
            lines += ["", *words]
        return "\n".join([*lines, *(f"wrote {terminal.printable(path)}" for path in self.files)])

    def json(self) -> str:
        settings = {**terminal.case_settings(self.case), **self.settings}
        head = {"case": str(self.name), "settings": settings, "notes": self.case.notes}
        extras = {name: data for name, (data, _) in self.extras.items()}
        tail = {"rows": self.rows, **extras, "files": [str(path) for path in self.files]}
        return terminal.as_json(head | terminal.plain(self.summary) | tail)


def conclude(
    name: object,
    truth: Truth,
    settings: Mapping[str, Any],
    tiles: Iterable[Tile],
    table: Callable[[list[Tile]], pd.DataFrame],
    pixels: Pixels | None = None,
    out: Path | None = None,
) -> Outcome:
    """Go through the tiles once. `table` turns some of them into rows, for `out` and for chosen `pixels`."""
    if out:
        tiles = saved(tiles, table, out, {**terminal.case_settings(truth.case), **settings})
    tiles = list(tiles) if pixels else _with_progress(tiles, truth)
    summary = summarize(truth, tiles, whole_frame=not pixels)
    rows = table(list(tiles)) if pixels else None
    return Outcome(name, truth.case, settings, summary, pixels, rows, [out] if out else [])


def _with_progress(tiles: Iterable[Tile], truth: Truth) -> Iterator[Tile]:
    console = Console(stderr=True)
    if not console.is_terminal:
        yield from tiles
        return
    with Progress(
        BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), console=console, transient=True
    ) as bar:
        task = bar.add_task("", total=covered_pixels(truth))
        for tile in tiles:
            bar.advance(task, int(tile.fragments.covered.sum()))
            yield tile
