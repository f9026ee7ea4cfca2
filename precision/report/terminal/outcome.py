"""What `measure` and `gpu` say, as text or JSON. A frame's and a lone shader's are in their own files."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from precision.analysis.lost_digits import TRIALS, SlackEffect
from precision.measuring import Source
from precision.printing import printable
from precision.report.terminal.depth import depth_lines
from precision.report.terminal.summary import (
    as_json,
    brief_lines,
    empty_lines,
    full_lines,
    heading,
    plain,
    row_lines,
    run_data,
)
from precision.report.terminal.text import Block, answer, closing, fitted, wrapped
from precision.report.terminal.verdict import at_pixel, clean, kind_lines, story_lines, verdict_line
from precision.scene.case import Case
from precision.verdict import CLEAN, NOTHING, Summary, Symptom

if TYPE_CHECKING:
    import pandas as pd

SLACK = (
    "The truth, and the value with it, could move that far at the same pixel. The last column is the worst "
    f"slide nearby, measured again on {TRIALS} random inputs that would print the same."
)


@dataclass
class Outcome:
    """Of whatever was judged. The terminal and the page tell each kind in the same order."""

    name: object
    summary: Summary

    @property
    def headline(self) -> str:
        return verdict_line(self.summary, None)

    def place(self, symptom: Symptom) -> str:
        """Where a symptom is, in few words."""
        return at_pixel(self.summary, symptom)

    def where(self, symptom: Symptom, everything: bool) -> str:
        """The same, where there is a line for it."""
        return self.place(symptom)

    def stories(self, everything: bool) -> list[str]:
        return story_lines(self.summary, everything, self.headline, lambda _, s: self.where(s, everything))

    def ran(self, everything: bool) -> list[str]:
        """What was run."""
        raise NotImplementedError

    def facts(self, everything: bool) -> Iterable[Block]:
        """What is known beside the symptoms."""
        raise NotImplementedError

    def text(self, commands: Sequence[str], files: Sequence[Path], everything: bool) -> str:
        """`commands` are those to run next, and `files` those that were written."""
        blocks = [*zip(["", *self.ran(everything)]), *self.facts(everything)]
        return answer(self.stories(everything), blocks, closing(commands, files), everything)

    def json(self, files: Sequence[Path]) -> str:
        raise NotImplementedError


@dataclass
class CaseOutcome(Outcome):
    source: Source
    case: Case
    settings: Mapping[str, Any]
    pixels: Sequence[tuple[int, int]] | None
    rows: pd.DataFrame | None = None  # the table, where only some pixels were asked for
    slack: Sequence[SlackEffect] = ()
    not_run: str = ""  # the case's shader, where only its varyings were drawn

    @property
    def headline(self) -> str:
        if self.not_run and self.summary.verdict == CLEAN:
            shader, verdict = printable(self.not_run), clean(self.summary).lower()
            return f"The shader {shader} was not run. Its varyings are {verdict}."
        if self.pixels and self.summary.verdict == NOTHING:
            return "Nothing is measured: no chosen pixel is drawn with a value."
        return super().headline

    def ran(self, everything: bool) -> list[str]:
        title, *settings = heading(self.name, self.case, self.settings, everything)
        return [title, *fitted(zip(settings), 4, everything)]

    def facts(self, everything: bool) -> Iterable[Block]:
        summary, lines = self.summary, list[str]()
        if self.rows is not None and self.pixels:
            lines += row_lines(self.rows, self.pixels, math.inf if everything else max(self.case.viewport))
        lines += [*depth_lines(summary, everything), *empty_lines(summary)]
        lines += (
            [*kind_lines(summary), *full_lines(summary)]
            if everything
            else [*brief_lines(summary), *kind_lines(summary)]
        )
        return [*zip(lines), ["", *slack_lines(self.slack)] if self.slack else []]

    def json(self, files: Sequence[Path]) -> str:
        data = run_data(self.name, self.case, self.settings) | plain(self.summary)
        extras = {name: x for name, x in {"slack": self.slack, "not_run": self.not_run}.items() if x}
        return as_json(data, rows=self.rows, **extras, files=files)


def slack_lines(effects: Sequence[SlackEffect]) -> Iterator[str]:
    """What `slack_effect` found. Nothing, if no digit was lost."""
    if not effects:
        return
    rows = [["", "worst error", "truth moves", "worst slide", "truth moves", "slide on other digits"]]
    for effect in effects:
        error, slide, trials = effect.at_worst_error, effect.at_worst_slide, effect.worst_slide
        row = [printable(effect.attribute), f"{error.error:.2g}", f"{error.truth_moves:.2g}"]
        row += [f"{slide.slide_px:.2g} px", f"{slide.truth_moves_px:.2g} px"] if slide else ["", ""]
        rows.append([*row, f"{trials.least_px:.2g} to {trials.most_px:.2g} px" if trials else ""])
    width = max(len(row[0]) for row in rows)
    yield "What the digits that the export dropped could change (estimates, not bounds):"
    yield from ("  {:<{w}}{:>13}{:>13}{:>13}{:>13}  {}".format(*row, w=width).rstrip() for row in rows)
    yield from wrapped(SLACK)
