"""The page that a study's `report` function writes on. Drawing libraries load at the first figure."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from precision.errors import InputError
from precision.report.pages.markdown import escape, fill, markdown_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Page:
    """One study's report, in the order written.

    Every text is Markdown, in which `{id}` or `{id:.1%}` stands for a finding or a parameter, and
    `{numbers[0]}` for an item of a list.
    """

    def __init__(
        self, findings: pd.DataFrame, parameters: Mapping[str, Any], units: Mapping[str, str]
    ) -> None:
        self.values = {**parameters, **dict(zip(findings["id"], findings["value"], strict=True))}
        for name, items in parameters.items():
            if isinstance(items, list):
                self.values |= {f"{name}[{i}]": item for i, item in enumerate(items)}
        self.units = units
        self.absent: str | None = None  # what stands for a finding that is not there; None makes it an error
        self.summary = ""
        self.blocks: list[str] = []
        self.rules: list[str] = []
        self.listing: dict[str, Any] = {"rules": []}  # for the page's card in the gallery
        self.figures: dict[str, Figure] = {}

    def answer(self, sentence: str) -> None:
        """The answer in one sentence. It opens the page, and stands in the gallery."""
        self.summary = self._one_line(sentence)

    def text(self, markdown: str) -> None:
        """Paragraphs, with `## Headings` where wanted."""
        self.blocks.append(fill(markdown, self.values, self.absent))

    def section(self, title: str, place: int = 0) -> None:
        """The heading under which the gallery shows this study. Lower places come first there."""
        self.listing |= {"section": self._one_line(title), "place": place}

    def rule(self, advice: str, gallery: bool = True) -> None:
        """A practical rule. It ends the page, and the `gallery` lists it with a link to the page."""
        self.rules.append(self._one_line(advice))
        if gallery:
            self.listing["rules"].append(self.rules[-1])

    def table(self, table: pd.DataFrame) -> None:
        """A small table. A named index, as a pivot has, becomes its first columns."""
        self.blocks.append(markdown_table(table.reset_index() if any(table.index.names) else table))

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

    def _one_line(self, template: str) -> str:
        return " ".join(fill(template, self.values, self.absent).split())
