"""The page that a study's `report` function writes on. Drawing libraries load at the first figure."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from fractions import Fraction
from inspect import cleandoc
from typing import TYPE_CHECKING, Any

import pandas as pd

from precision.errors import InputError
from precision.report.pages.markdown import FIELD, escape, fill, markdown_table
from precision.report.wording import fault_words, readable
from precision.study.tallies import fault_counts
from precision.verdict import VISIBLE_SLIDE_PX

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VISIBLE = {f"visible: {VISIBLE_SLIDE_PX:g} px": VISIBLE_SLIDE_PX}  # `thresholds` for a plot of slides


class Page:
    """One study's report, in the order written.

    Every text is Markdown, in which `{id}` or `{id:.1%}` stands for a finding or a parameter, and
    `{numbers[0]}` for an item of a list.

    A sentence follows its data. An answer, a text or a rule is left out if its `when` is false, or if it
    quotes a finding that is NaN, infinite or not measured. The plain figures then take the answer's place.
    """

    def __init__(
        self, findings: pd.DataFrame, parameters: Mapping[str, Any], units: Mapping[str, str]
    ) -> None:
        parameters = {name: _restored(value) for name, value in parameters.items()}
        self.values = {**parameters, **dict(zip(findings["id"], findings["value"], strict=True))}
        for name, items in parameters.items():
            if isinstance(items, list):
                self.values |= {f"{name}[{i}]": item for i, item in enumerate(items)}
        self.units = units
        self.absent: str | None = None  # what stands for a finding that is not there; None makes it an error
        self.summary = ""
        self.type_faults: dict[str, str] = {}  # in words, for each number type that has any
        self.left_out: set[str] = set()  # which of "answer", "text" and "rule" did not hold
        self.blocks: list[str] = []
        self.rules: list[str] = []
        self.listing: dict[str, Any] = {"rules": []}  # for the page's card in the gallery
        self.figures: dict[str, Figure] = {}

    def __getitem__(self, name: str) -> Any:
        """A finding or a parameter. One that was not measured is NaN, for which no comparison holds."""
        return self.values.get(name, math.nan) if self.absent else self.values[name]

    def answer(self, sentence: str, when: Any = True, otherwise: str = "") -> None:
        """The answer in one sentence, or the one to give `otherwise`. The gallery shows it too."""
        if self._holds("answer", sentence, when):
            self.summary = self._one_line(sentence)
        elif otherwise:
            self.answer(otherwise)

    def faults(self, table: pd.DataFrame) -> None:
        """Follow the answer with each number type's faults, if it has any in the rows behind the answer."""
        numbers = table["number"].to_numpy() if "number" in table else ["all"] * len(table)
        totals = fault_counts(table).groupby(pd.Index(numbers), sort=False).sum()
        self.type_faults = {str(n): words for n, row in totals.iterrows() if (words := fault_words(row))}

    @property
    def fault_note(self) -> str:
        """It follows the answer, or whatever takes its place."""
        notes = "; ".join(f"in {escape(number)}: {words}" for number, words in self.type_faults.items())
        return notes and f"**Faulty samples** {notes}."

    def text(self, markdown: str, when: Any = True) -> None:
        """Paragraphs, with `## Headings` where wanted. Each is judged alone, and headings stay."""
        paragraphs = re.split(r"\n\s*?\n", cleandoc(markdown))
        kept = [p for p in paragraphs if p.startswith("#") or self._holds("text", p, when)]
        self.blocks.append(fill("\n" + "\n\n".join(kept), self.values, self.absent))

    def section(self, title: str, place: int = 0) -> None:
        """The heading under which the gallery shows this study. Lower places come first there."""
        self.listing |= {"section": self._one_line(title), "place": place}

    def rule(self, advice: str, gallery: bool = True, when: Any = True) -> None:
        """A practical rule. It ends the page, and the `gallery` lists it with a link to the page."""
        if not self._holds("rule", advice, when):
            return
        self.rules.append(self._one_line(advice))
        if gallery:
            self.listing["rules"].append(self.rules[-1])

    def table(self, table: pd.DataFrame) -> None:
        """A small table. A named index, as a pivot has, becomes its first columns."""
        self.blocks.append(markdown_table(table.reset_index() if any(table.index.names) else table))

    def worst(
        self,
        table: pd.DataFrame,
        value: str,
        *rows: str,
        columns: str = "number",
        labels: Mapping[str, str] = {},
    ) -> None:
        """A table of the largest `value` by `rows` and `columns`, with the faults beside each.

        Faults are read from `status`, or from counts: `samples`, `nonfinite`, `missed`, `extra`, `double`.
        """
        table = table.reset_index(drop=True)
        keys = [
            table[name].astype(object).map(lambda k: labels.get(k, readable(k))) for name in (*rows, columns)
        ]
        sizes = table[value].abs().groupby(keys, sort=False).max()
        faults = fault_counts(table).groupby(keys, sort=False).sum().apply(fault_words, axis=1)
        cells = sizes.map(lambda size: "no value" if pd.isna(size) else readable(size))
        cells += faults.map(lambda words: words and f" ({words})")
        grid = cells.unstack(sort=False).fillna("") if rows else cells.to_frame().T
        self.table(grid.rename_axis([labels.get(name, name) for name in rows] if rows else None))

    def figure(self, name: str, caption: str, figure: Figure) -> Figure:
        """Any matplotlib figure, saved as `name`.png once the page is done. The gallery shows the first."""
        if name in self.figures or not re.fullmatch(r"\w[\w.-]*", name):
            raise InputError(f"figure name {name!r} must be a plain word, used once on the page")
        self.figures[name] = figure
        caption = self._one_line(caption)
        self.blocks.append(f"![{escape(name.replace('_', ' '))}]({name}.png)\n\n{caption}")
        return figure

    def lines(self, name: str, caption: str, table: pd.DataFrame, **options: Any) -> Figure:
        """A faceted line plot of a long table. `precision.report.figures.lines.lines` lists the options."""
        from precision.report.figures.lines import lines

        return self.figure(name, caption, lines(table, units=self.units, **options))

    def plot(self, name: str, caption: str, table: pd.DataFrame, kind: str, **options: Any) -> Figure:
        """Any of seaborn's plots. `precision.report.figures.plots.plot` lists the options."""
        from precision.report.figures.plots import plot

        return self.figure(name, caption, plot(table, kind, units=self.units, **options))

    def heat_map(self, name: str, caption: str, table: pd.DataFrame, **options: Any) -> Figure:
        """Error by pixel, on one scale. `precision.report.figures.maps.heat_map` lists the options."""
        from precision.report.figures.maps import heat_map

        return self.figure(name, caption, heat_map(table, units=self.units, **options))

    def scene(
        self, name: str, caption: str, table: pd.DataFrame, bare: bool = True, **options: Any
    ) -> Figure:
        """The checkered scene itself. `precision.report.figures.maps.scene` lists the options."""
        from precision.report.figures.maps import scene

        return self.figure(name, caption, scene(table, bare=bare, **options))

    def axes(self, name: str, caption: str, rows: int = 1, columns: int = 1, **options: Any) -> Any:
        """Empty axes to draw on, as `Figure.subplots(rows, columns, **options)` returns them."""
        from precision.report.figures.style import blank

        return self.figure(name, caption, blank(rows, columns)).subplots(rows, columns, **options)

    def style(self, number: str) -> dict[str, Any]:
        """The `color` and `marker` that a number type has in every figure."""
        from precision.report.figures.style import number_style

        return number_style(number)

    def _holds(self, kind: str, template: str, when: Any) -> bool:
        unmeasured = math.nan if self.absent else 0  # with the defaults it is a typo, which `fill` reports
        quoted = [self.values.get(name, unmeasured) for name, _ in FIELD.findall(template) if name]
        holds = bool(when) and all(math.isfinite(value) for value in quoted if isinstance(value, float))
        if not holds:
            self.left_out.add(kind)
        return holds

    def _one_line(self, template: str) -> str:
        return " ".join(fill(template, self.values, self.absent).split())


def _restored(parameter: Any) -> Any:
    """A Fraction is stored as text, such as "81/50". Prose shows it as a number."""
    is_fraction = isinstance(parameter, str) and re.fullmatch(r"-?\d+/[1-9]\d*", parameter)
    return Fraction(parameter) if is_fraction else parameter
