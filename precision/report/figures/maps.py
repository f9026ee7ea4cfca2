"""Pictures of the frame: error by pixel, and the checkered scene itself."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FixedLocator, FuncFormatter

from precision.report.figures import style
from precision.report.figures.scale import Scale
from precision.report.wording import readable

# What a pixel can be besides a value: its words and colour. Later ones are drawn over earlier ones.
STATES = {
    "exact": ("exactly 0", "#c9c9c9"),
    "null": ("no value", "#d9c7a3"),
    "extra": ("extra", "#ff9d00"),
    "double": ("drawn twice", "#ff5fd2"),
    "missed": ("missed", "#000000"),
    "hole": ("holes", "#000000"),
    "nonfinite": ("NaN or ∞", "#e4002b"),
}
CHECKS = np.array([to_rgb("#f1ead8"), to_rgb("#35566b")])
SKY = "#d5e8f5"
MOST_CELLS = 2048


def heat_map(
    table: pd.DataFrame,
    *,
    value: str = "error",
    col: str | None = None,
    row: str | None = None,
    wrap: int = 3,
    log: bool = True,
    limits: tuple[float, float] | None = None,
    frame: tuple[int, int] | None = None,
    labels: Mapping[str, str] = {},
    units: Mapping[str, str] = {},
) -> Figure:
    """The magnitude of `value` at each pixel `x`, `y`, with every `status` but `ok` in a colour of its own.

    Args:
        table: a row for each covered pixel, or for every n-th. Of rows that share a pixel, the worst shows.
        col, row, wrap: columns that make panels on one scale, and the most panels side by side.
        log: a logarithmic colour scale.
        limits: the ends of the colour scale; a pointed end shows that values lie beyond. By default it runs
            up to the worst, and a log scale starts above the least 2%, which are small only by luck.
        frame: the viewport's width and height. Default: just what is covered.
        labels, units: column (or a text value) → its words in the figure; column → its unit.
    """
    style.check(table, "x", "y", value, col, row)
    size = np.abs(table[value].to_numpy(dtype=float, na_value=np.nan))
    state = _states(table, size)
    state = np.where((state == "ok") & (size == 0), "exact", state)
    with np.errstate(divide="ignore"):
        level = np.log10(size) if log else size
    shown = level[state == "ok"]
    low, high = (np.percentile(shown, 2, method="lower") if log else 0, shown.max()) if len(shown) else (0, 1)
    if limits:
        low, high = np.log10(limits) if log else limits
    scale = ScalarMappable(
        Normalize(low, high) if low < high else Normalize(low - 0.5, high + 0.5), "viridis"
    )
    colours = scale.to_rgba(np.where(state == "ok", level, low))[:, :3]
    figure = _paint(table, colours, state, size, "white", row, col, wrap, frame, labels)
    if len(shown):
        beyond = ("neither", "min", "max", "both")[int(shown.min() < low) + 2 * int(shown.max() > high)]
        words = style.label(value, labels, units)
        bar = figure.colorbar(scale, ax=figure.axes, label=words, shrink=0.85, extend=beyond)
        if log:
            bar.locator = FixedLocator(np.log10(Scale(True, *scale.get_clim(), False, "").ticks(7)).tolist())
            bar.formatter = FuncFormatter(lambda power, _: readable(float(f"{10.0**power:.6g}")))
    return figure


def scene(
    table: pd.DataFrame,
    *,
    u: str = "u",
    v: str | None = "v",
    check: str | None = None,
    col: str | None = None,
    row: str | None = None,
    wrap: int = 3,
    frame: tuple[int, int] | None = None,
    labels: Mapping[str, str] = {},
    bare: bool = False,
) -> Figure:
    """A checkerboard with unit checks in `u` and `v` (stripes if `v` is None), at each pixel `x`, `y`.

    Args:
        check: a column to use in place of u and v: 0 for a light check, 1 for a dark one, or a share between.
        col, row, wrap, frame, labels: as for `heat_map`.
        bare: leave out the axes, and the legend unless some pixel is faulty.
    """
    columns = [check] if check else [u, v] if v else [u]
    style.check(table, "x", "y", col, row, *columns)
    values = table[columns].to_numpy(dtype=float, na_value=np.nan)
    with np.errstate(invalid="ignore"):
        dark = values[:, 0] if check else (np.floor(values) % 2).sum(axis=1) % 2
    colours = CHECKS[0] + np.nan_to_num(dark).clip(0, 1)[:, None] * (CHECKS[1] - CHECKS[0])
    state = _states(table, dark)
    figure = _paint(table, colours, state, np.zeros(len(dark)), SKY, row, col, wrap, frame, labels)
    if bare:
        for axes in figure.axes:
            axes.set(xticks=[], yticks=[], xlabel="", ylabel="")
            axes.title.set_fontsize("large")
        if (state == "ok").all():
            figure.legends.clear()
        figure.set_layout_engine("compressed")
        figure.set_figwidth(figure.get_figwidth() - style.MARGIN)
    return figure


def _states(table: pd.DataFrame, values: np.ndarray) -> np.ndarray:
    """Each row's status. Where the table has statuses, a null in an `ok` row is no value, not a failure."""
    status = (
        table["status"].to_numpy(dtype=object) if "status" in table else np.full(len(table), "ok", object)
    )
    absent = np.where(np.isnan(values) & ("status" in table), "null", "nonfinite")
    return np.where((status == "ok") & ~np.isfinite(values), absent, status)


def _paint(
    table: pd.DataFrame,
    colours: np.ndarray,
    state: np.ndarray,
    size: np.ndarray,
    background: str,
    row: str | None,
    col: str | None,
    wrap: int,
    frame: tuple[int, int] | None,
    labels: Mapping[str, str],
) -> Figure:
    keys = [Patch(facecolor=background, edgecolor="0.6", label="not covered")]
    rank = np.where(state == "ok", 1, 0)
    for index, (name, (words, colour)) in enumerate(STATES.items()):
        if (chosen := state == name).any():
            colours[chosen], rank[chosen] = to_rgb(colour), index
            count = f"{chosen.sum():,}" + " in all panels" * bool(row or col)
            keys.append(Patch(facecolor=colour, label=f"{words} ({count})"))
    table = table.reset_index(drop=True)
    (across, left, right), (down, top, bottom) = _cells(table["x"]), _cells(table["y"])
    limits = (0, frame[0], frame[1], 0) if frame else (left, right, bottom, top)
    aspect = (limits[2] - limits[3]) / (limits[1] - limits[0])
    figure, cells = style.panels(table, row, col, wrap, labels, max(aspect, 0.2))
    for axes, rows in cells:
        order = rows.index[np.lexsort((size[rows.index], rank[rows.index]))]  # the worst is written last
        image = np.full((down.max() + 1, across.max() + 1, 3), to_rgb(background))
        image[down[order], across[order]] = colours[order]
        axes.imshow(image, extent=(left, right, bottom, top), aspect="equal" if aspect >= 0.2 else "auto")
        _mark_rare(axes, rows, state[rows.index])
        axes.set(xlim=limits[:2], ylim=limits[2:], facecolor=background)
        axes.grid(False)
        axes.locator_params(axis="x", nbins=4 if len(cells) > 2 else 8)
    style.name_axes(figure, "x (pixels)", "y (pixels)")
    figure.legend(handles=keys, loc="outside lower center", ncols=4)
    return figure


def _cells(column: pd.Series) -> tuple[Any, float, float]:
    """Each sample's cell along one axis, and where the cells begin and end in pixels."""
    pixels = np.floor(column.to_numpy(dtype=float)).astype(np.int64)
    first, offsets = pixels.min(), pixels - pixels.min()
    step = max(np.gcd.reduce(offsets), 1)
    step *= offsets.max() // step // MOST_CELLS + 1
    return offsets // step, first, first + (offsets.max() // step + 1) * step


def _mark_rare(axes: Axes, rows: pd.DataFrame, state: np.ndarray) -> None:
    """Put a dot on each faulty pixel where they are few: a crack would vanish when the picture is scaled."""
    for name in ("extra", "double", "missed", "hole", "nonfinite"):
        if 0 < len(faulty := rows[state == name]) < len(rows) / 50:
            axes.plot(faulty["x"] + 0.5, faulty["y"] + 0.5, "s", color=STATES[name][1], markersize=1.5)
