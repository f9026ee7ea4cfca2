"""What a command that fills an error table ends with: the file, the summary and the chosen rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import pandas as pd
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

from precision.measuring.judge import Tile
from precision.measuring.kinds import described
from precision.measuring.spans import covered_pixels
from precision.measuring.summary import VISIBLE_SLIDE_PX, Summary
from precision.measuring.truth import Truth
from precision.measuring.verdict import Source, assess
from precision.report.terminal import summary as terminal
from precision.report.terminal.verdict import verdict_line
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
            verdict_line(self.summary),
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


class Tabulating(Source, Protocol):
    def table(self, tiles: Iterable[Tile]) -> pd.DataFrame: ...


def conclude(
    name: object,
    source: Tabulating,
    settings: Mapping[str, Any],
    tiles: Iterable[Tile],
    pixels: Pixels | None = None,
    out: Path | None = None,
    threshold_px: float = VISIBLE_SLIDE_PX,
) -> Outcome:
    """Go through a source's tiles once: for the verdict, for `out`, and for the rows of chosen `pixels`."""
    case = source.truth.case
    if out:
        kept = {**terminal.case_settings(case), **settings, "purposes": described(case)}
        tiles = saved(tiles, source.table, out, kept)
    tiles = list(tiles) if pixels else _with_progress(tiles, source.truth)
    summary = assess(source, tiles, pixels or None, threshold_px)
    rows = source.table(tiles) if pixels else None
    return Outcome(name, case, settings, summary, pixels, rows, [out] if out else [])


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
