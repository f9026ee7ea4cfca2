"""What `measure` and `gpu` print, as text or JSON: the summary, the chosen rows and the files written."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from precision.report.terminal import summary as terminal
from precision.report.terminal.depth import depth_lines
from precision.report.terminal.verdict import LINES, fitted, kind_lines, next_lines, printable, story_lines
from precision.scene.case import Case
from precision.verdict import Summary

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
    extras: dict[str, tuple[Any, list[str]]] = field(default_factory=dict)  # further results: data, and text

    def text(self, commands: Sequence[str], everything: bool) -> str:
        """`commands` are those to run next."""
        summary, rows = self.summary, list[str]()
        if self.rows is not None and self.pixels:
            reach = math.inf if everything else max(self.case.viewport)
            rows += terminal.row_lines(self.rows, self.pixels, reach)
        head = story_lines(summary, everything)
        tail = [*(f"wrote {printable(path)}" for path in self.files), *next_lines(commands)]
        title, *settings = terminal.heading(self.name, self.case, self.settings, everything)
        lines = ["", title, *fitted(zip(settings), None if everything else 4), *rows, *self.facts(everything)]
        blocks = [*zip(lines), *(["", *words] for _, words in self.extras.values())]
        return "\n".join([*head, *fitted(blocks, None if everything else LINES - len(head + tail)), *tail])

    def facts(self, everything: bool) -> Iterator[str]:
        """What is known beside the symptoms."""
        yield from depth_lines(self.summary, everything)
        yield from terminal.empty_lines(self.summary)
        yield from () if everything else terminal.brief_lines(self.summary)
        yield from kind_lines(self.summary)
        yield from terminal.full_lines(self.summary) if everything else ()

    def json(self) -> str:
        settings = {**terminal.case_settings(self.case), **self.settings}
        head = {"case": str(self.name), "settings": settings, "notes": self.case.notes}
        extras = {name: data for name, (data, _) in self.extras.items()}
        tail = {"rows": self.rows, **extras, "files": [str(path) for path in self.files]}
        return terminal.as_json(head | terminal.plain(self.summary) | tail)
