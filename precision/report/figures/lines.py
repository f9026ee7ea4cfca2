"""The line plot: worst beside median, with a place on the page for exact zeros and for NaN."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from precision.report.figures import style
from precision.report.figures.scale import Scale, floats
from precision.study.tallies import FAULTS, fault_counts

DASHES = ["-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3)), (0, (2, 2))]


def lines(
    table: pd.DataFrame,
    *,
    x: str,
    y: str,
    hue: str | None = "number",
    dash: str | None = None,
    col: str | None = None,
    row: str | None = None,
    wrap: int = 3,
    log: str = "xy",
    median: str | None = None,
    nonfinite: str | None = None,
    reference: str | None = None,
    thresholds: Mapping[str, float] = {},
    reverse_x: bool = False,
    labels: Mapping[str, str] = {},
    units: Mapping[str, str] = {},
) -> Figure:
    """Plot `y` against `x`. Where several rows share an x, draw their worst and their median.

    A cross marks each x that has faults, and the legend counts them by name. They are read from a column
    `status`, or from counts named `nonfinite`, `missed`, `extra` and `double`.

    Args:
        x, y: columns. A text `x` gives dots by category. A log axis shows magnitudes.
        hue, dash: columns that set colour and dash. The default hue is ignored if there is no `number`.
        col, row, wrap: columns that make panels on one scale, and the most panels side by side.
        log: which axes are logarithmic: "xy", "x", "y" or "".
        median, nonfinite: for a table of summaries, its columns of medians and of NaN or infinite counts.
        reference: a column to draw as a thin black line, such as a closed form.
        thresholds: label → level at which error starts to matter.
        reverse_x: run x from large to small.
        labels, units: column (or a text value) → its words in the figure; column → its unit.
    """
    hue = None if hue == "number" and hue not in table else hue
    style.check(table, x, y, hue, dash, col, row, median, nonfinite, reference)
    figure, cells = style.panels(table, row, col, wrap, labels)
    looks = _looks(table, hue, dash, labels)
    curves = [
        (axes, index, _curve(rows, x, y, median, nonfinite, reference, "y" in log))
        for axes, cell in cells
        for index, look in enumerate(looks)
        if len(rows := style.select(style.select(cell, hue, look.hue), dash, look.dash))
    ]
    points = pd.concat([curve for _, _, curve in curves])
    names = [] if _is_numeric(table[x]) else style.levels(table, x)
    heights = np.array([*points[["worst", "median", "reference"]].to_numpy().flat, *thresholds.values()])
    across = Scale.over(np.arange(len(names)) if names else floats(table[x]), "x" in log and not names, "∞")
    heights = np.append(heights[np.isfinite(heights)], [np.inf] * int(points["bad"].any()))
    up = Scale.over(
        heights, "y" in log, "NaN, ∞" if points["bad"].sum() == points["nonfinite"].sum() else "faults"
    )

    for axes, index, curve in curves:
        shift = 0.6 * ((index + 0.5) / len(looks) - 0.5)
        at = np.array([names.index(n) + shift for n in curve.index]) if names else across.place(curve.index)
        _draw(axes, at, curve, up, looks[index].line | ({"linestyle": ""} if names else {}), index, shift)
    for axes, _ in cells:
        up.mark(axes, "y", 7)
        across.mark(axes, "x", 4 if len(cells) > 2 else 5)
        limits = style.draw_thresholds(axes, "y", thresholds)
        if names:
            words = [labels.get(name, str(name)) for name in names]
            slant: dict[str, Any] = (
                {"rotation": 30, "ha": "right"}
                if len("".join(words)) > (50 if len(cells) == 1 else 20)
                else {}
            )
            axes.set_xticks(range(len(names)), words, **slant)
            axes.set_xlim(-0.5, len(names) - 0.5)
    cells[0][0].xaxis.set_inverted(reverse_x)
    style.name_axes(figure, style.label(x, labels, units), style.label(y, labels, units))

    keys = []
    for index, look in enumerate(looks):
        drawn = [curve[FAULTS].sum() for _, i, curve in curves if i == index]
        if drawn and (label := style.key(look.name, pd.DataFrame(drawn).sum())):
            keys.append(Line2D([], [], label=label, **look.line))
    if points["median"].notna().any():
        keys.append(Line2D([], [], color="0.3", marker="o", markersize=4, label="worst"))
        keys.append(Line2D([], [], color="0.3", linestyle=":", marker="_", label="median"))
    if reference:
        keys.append(Line2D([], [], color="black", linewidth=0.8, label=style.label(reference, labels, units)))
    style.legend(figure, keys + limits)
    return figure


@dataclass(frozen=True)
class Look:
    """One line's levels of hue and dash, its name in the legend, and how it is drawn."""

    hue: Any
    dash: Any
    name: str
    line: dict[str, Any]


def _looks(table: pd.DataFrame, hue: str | None, dash: str | None, labels: Mapping[str, str]) -> list[Look]:
    looks, hues = [], style.levels(table, hue)
    for i, (h, colour) in enumerate(zip(hues, style.looks_of(hue, hues), strict=True)):
        size = 3.5 + min(1.3, 3.5 / len(hues)) * (len(hues) - 1 - i)  # so that lines that coincide all show
        for j, d in enumerate(style.levels(table, dash)):
            name = ", ".join(style.level_name(c, level, labels) for c, level in ((hue, h), (dash, d)) if c)
            line = colour | {"linestyle": DASHES[j % len(DASHES)], "markersize": size}
            looks.append(Look(h, d, name, line))
    return looks


def _is_numeric(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def _curve(
    rows: pd.DataFrame, x: str, y: str, median: str | None, bad: str | None, reference: str | None, log: bool
) -> pd.DataFrame:
    """For each x: the finite value of largest magnitude, the median, and the faults (`bad` is their sum)."""
    columns = {"worst": y, "median": median or y, "reference": reference}
    values = pd.DataFrame({key: floats(rows[c]) if c else np.nan for key, c in columns.items()})
    lost = ~np.isfinite(values["worst"])
    values = (values.abs() if log else values).where(np.isfinite(values))
    faults = fault_counts(rows)[FAULTS].astype(float).reset_index(drop=True)
    if bad:
        faults["nonfinite"] = floats(rows[bad])
    faults["nonfinite"] = faults["nonfinite"].mask(lost & (faults.sum(axis=1) == 0), 1)
    values = values.join(faults).assign(bad=faults.sum(axis=1))
    groups = values.groupby(rows[x].to_numpy(), dropna=False)
    sums = dict.fromkeys([*FAULTS, "bad"], "sum")
    curve = groups.agg({"worst": "max", "median": "median", "reference": "median", **sums})
    curve["worst"] = curve["worst"].mask((least := groups["worst"].min()).abs() > curve["worst"].abs(), least)
    return curve if median or len(curve) < len(rows) else curve.assign(median=np.nan)


def _draw(
    axes: Axes, at: np.ndarray, curve: pd.DataFrame, up: Scale, line: dict[str, Any], index: int, shift: float
) -> None:
    def height(column: str) -> np.ndarray:
        return np.where(curve[column].isna(), np.nan, up.place(curve[column]))

    # Every point of a broken line gets a marker: one that stands alone would otherwise not show.
    step = 1 if curve["worst"].isna().any() or not line["linestyle"] else -(-len(at) // 20)
    axes.plot(at, height("worst"), markevery=(index % step, step), **line)
    dashes = {"linestyle": "", "marker": "_", "markersize": 9, "markeredgewidth": 1.5}
    medians: dict[str, Any] = {"linestyle": ":"} if line["linestyle"] and len(at) > 1 else dashes
    axes.plot(at, height("median"), color=line["color"], **medians)
    axes.plot(at, height("reference"), color="black", linewidth=0.8, zorder=3)
    lost = at[curve["bad"] > 0]
    axes.plot(lost, np.full(len(lost), up.at(1.13 + 0.12 * shift)), "x", color=line["color"], markersize=4.5)
