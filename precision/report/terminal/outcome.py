"""What `measure` and `gpu` print, as text or JSON: the summary, the chosen rows and the files written."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from precision.report.terminal import summary as terminal
from precision.report.terminal.depth import depth_lines
from precision.report.terminal.text import answer, closing, fitted, printable
from precision.report.terminal.verdict import clean, kind_lines, story_lines, verdict_line
from precision.scene.case import Case
from precision.verdict import CLEAN, Summary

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
    not_run: str = ""  # the case's shader, where only its varyings were drawn

    @property
    def headline(self) -> str:
        if self.not_run and self.summary.verdict == CLEAN:
            shader, verdict = printable(self.not_run), clean(self.summary).lower()
            return f"The shader {shader} was not run. Its varyings are {verdict}."
        return verdict_line(self.summary, None)

    def text(self, commands: Sequence[str], everything: bool) -> str:
        """`commands` are those to run next."""
        summary, rows = self.summary, list[str]()
        if self.rows is not None and self.pixels:
            reach = math.inf if everything else max(self.case.viewport)
            rows += terminal.row_lines(self.rows, self.pixels, reach)
        title, *settings = terminal.heading(self.name, self.case, self.settings, everything)
        lines = ["", title, *fitted(zip(settings), 4, everything), *rows, *self.facts(everything)]
        blocks = [*zip(lines), *(["", *words] for _, words in self.extras.values())]
        return answer(
            story_lines(summary, everything, self.headline), blocks, closing(commands, self.files), everything
        )

    def facts(self, everything: bool) -> Iterator[str]:
        """What is known beside the symptoms."""
        yield from depth_lines(self.summary, everything)
        yield from terminal.empty_lines(self.summary)
        yield from () if everything else terminal.brief_lines(self.summary)
        yield from kind_lines(self.summary)
        yield from terminal.full_lines(self.summary) if everything else ()

    def json(self) -> str:
        data = terminal.run_data(self.name, self.case, self.settings) | terminal.plain(self.summary)
        extras = {name: data for name, (data, _) in self.extras.items()}
        extras |= {"not_run": self.not_run} if self.not_run else {}
        return terminal.as_json(data, rows=self.rows, **extras, files=self.files)
