"""What `measure` and `gpu` print, as text or JSON: the summary, the chosen rows and the files written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from precision.report.terminal import summary as terminal
from precision.report.terminal.verdict import printable, verdict_line
from precision.scene.case import Case
from precision.verdict.summary import Summary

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
        return "\n".join([*lines, *(f"wrote {printable(path)}" for path in self.files)])

    def json(self) -> str:
        settings = {**terminal.case_settings(self.case), **self.settings}
        head = {"case": str(self.name), "settings": settings, "notes": self.case.notes}
        extras = {name: data for name, (data, _) in self.extras.items()}
        tail = {"rows": self.rows, **extras, "files": [str(path) for path in self.files]}
        return terminal.as_json(head | terminal.plain(self.summary) | tail)
