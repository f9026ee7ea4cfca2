"""What all figures share: the theme, each number type's look, labels, panels, and the PNG file."""

import io
import textwrap
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogFormatter, LogFormatterMathtext
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from precision.errors import InputError, unknown
from precision.report.wording import fault_words, readable

PALETTE = sns.color_palette("colorblind")
MARKERS = "osD^vP<>ph"
DPI = 110
MARGIN = 1.6  # inches beside the panels, for an axis and a legend
EXACT_COLOURS = 24
NUMBER_LOOKS = {
    "float32": (0, "o"), "float64": (1, "s"), "float16": (3, "^"), "bfloat16": (4, "v"), "exact": (7, "*"),
    "mp256": (2, "D"), "mp128": (2, "d"), "mp113": (2, "p"), "q16.16": (5, "P"), "e7m16": (9, "h"),
    "float32:fma": (9, "<"), "float32:ftz": (6, ">"), "float32:rtz": (8, "8"),
    "unorm8": (4, "p"), "srgb8": (5, "h"), "unorm10": (7, ">"), "float11": (9, "d"), "float10": (2, "v"),
}  # fmt: skip
# Other things run through the palette backwards from green, so that they do not pass for float32 or float64.
OTHER_COLOURS = [PALETTE[i] for i in (2, 4, 3, 9, 7, 5, 6, 8, 0, 1)]


def number_style(name: str) -> dict[str, Any]:
    """A number type's colour and marker. They depend on its name alone."""
    code = zlib.crc32(name.encode())
    colour, marker = NUMBER_LOOKS.get(name, (2 + code % 8, MARKERS[code // 8 % len(MARKERS)]))
    return {"color": PALETTE[colour], "marker": marker}


def hue_styles(levels: list[Any]) -> list[dict[str, Any]]:
    """A colour and a marker for each level. One named for a type, as "float32 model" is, has that type's."""
    others = cycle({"color": c, "marker": m} for c, m in zip(OTHER_COLOURS, MARKERS, strict=True))
    words = [str(level).partition(" ")[0] for level in levels]
    return [number_style(w) if w in NUMBER_LOOKS and words.count(w) == 1 else next(others) for w in words]


def looks_of(hue: str | None, levels: list[Any]) -> list[dict[str, Any]]:
    return [number_style(str(level)) for level in levels] if hue == "number" else hue_styles(levels)


@contextmanager
def theme() -> Iterator[None]:
    """One look, whatever the user's matplotlibrc says. A `$` in a label is a dollar sign."""
    own = {
        "font.family": "DejaVu Sans", "text.parse_math": False, "grid.color": "0.92", "legend.frameon": False,
        "axes.prop_cycle": cycler(color=PALETTE), "image.cmap": "viridis", "figure.dpi": DPI,
    }  # fmt: skip
    base = {**sns.axes_style("whitegrid"), **sns.plotting_context("paper", font_scale=1.05)}
    with matplotlib.style.context(["default", base | own]):
        yield


def blank(rows: int, columns: int, panel: tuple[float, float] | None = None) -> Figure:
    """A figure with room for a grid of panels, each `panel` inches wide and high."""
    width, height = panel or (
        (6.0, 3.8) if rows == columns == 1 else (max(2.9, 8.0 / columns), 3.6 if rows == 1 else 3)
    )
    return Figure(figsize=(width * columns + MARGIN, height * rows + 0.4), layout="constrained")


def label(column: str, labels: Mapping[str, str], units: Mapping[str, str]) -> str:
    """A column's quantity and unit: `worst_error_px` is "worst error (px)"."""
    unit = units.get(column, "")
    words = column.removesuffix(f"_{unit}").replace("_", " ")
    return labels.get(column, f"{words} ({unit})" if unit and unit != words else words)


def levels(table: pd.DataFrame, column: str | None) -> list[Any]:
    """A column's values in order of appearance; one level, None, for no column."""
    return list(table[column].drop_duplicates()) if column else [None]


def select(table: pd.DataFrame, column: str | None, level: Any) -> pd.DataFrame:
    return table[table[column].isna() if pd.isna(level) else table[column] == level] if column else table


def level_name(column: str, level: Any, labels: Mapping[str, str]) -> str:
    return labels.get(
        level, level if isinstance(level, str) else f"{label(column, labels, {})} = {readable(level)}"
    )


def check(table: pd.DataFrame, *columns: str | None) -> None:
    """Refuse a table that has nothing to draw, or lacks one of the columns."""
    for column in columns:
        if column is not None and column not in table:
            raise unknown("column", column, map(str, table.columns))
    if table.empty:
        raise InputError("the table to draw has no rows")


def panels(
    table: pd.DataFrame,
    row: str | None,
    col: str | None,
    wrap: int,
    labels: Mapping[str, str],
    aspect: float | None = None,
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """A titled panel for each level of `row` and `col`, on shared axes, each with its rows of the table."""
    cells = [(r, c) for r in levels(table, row) for c in levels(table, col)]
    columns = len(levels(table, col)) if row else -(-len(cells) // -(-len(cells) // wrap))
    rows, width = -(-len(cells) // columns), min(6.6, 9.6 / columns)
    figure = blank(rows, columns, (width, min(width * aspect, 5) + 0.35) if aspect else None)
    grid = list(figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).flat)
    for index in range(len(cells), len(grid)):
        grid[index].remove()
        grid[index - columns].tick_params(labelbottom=True)
    for axes, cell in zip(grid, cells, strict=False):
        names = [level_name(c, level, labels) for c, level in zip((row, col), cell, strict=True) if c]
        room = max(28, 90 // columns)  # letters
        parts = [", ".join(names)] if len(", ".join(names)) <= room else names
        axes.set_title("\n".join(textwrap.fill(part, room) for part in parts))
    return figure, [
        (a, select(select(table, row, r), col, c)) for a, (r, c) in zip(grid, cells, strict=False)
    ]


def name_axes(figure: Figure, x: str, y: str) -> None:
    """Label the outer axes of a grid of panels."""
    for axes in figure.axes:
        if spec := axes.get_subplotspec():
            axes.set_xlabel(textwrap.fill(x, 44) if axes.xaxis.get_tick_params().get("labelbottom") else "")
            axes.set_ylabel(textwrap.fill(y, 36) if spec.is_first_col() else "")


def draw_thresholds(axes: Axes, along: str, thresholds: Mapping[str, float]) -> list[Line2D]:
    """A line, with dashes of its own, at each level where error starts to matter."""
    draw = axes.axhline if along == "y" else axes.axvline
    return [
        draw(level, label=text, zorder=1.5, color="0.35", linewidth=0.9, dashes=(4 + 4 * i, 2, *(1, 2) * i))
        for i, (text, level) in enumerate(thresholds.items())
    ]


def key(name: str, faults: Mapping[str, Any]) -> str:
    """An entry of a legend: the name, and under it a line for each kind of fault."""
    return "\n× ".join([name, *filter(None, fault_words(faults).split(", "))]).strip()


def legend(figure: Figure, keys: list[Any]) -> None:
    if keys:
        figure.legend(keys, [key.get_label() for key in keys], loc="outside right upper", handlelength=2.6)


class PlainLogFormatter(LogFormatter):
    """Log ticks in plain text. Matplotlib's own are mathtext, which the theme turns off."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return super().__call__(x, pos) and readable(float(f"{x:.6g}"))


def png(figure: Figure) -> bytes:
    """The figure as a 256-colour PNG signed as ours, with no date: small, and the same bytes every time."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
            axis.set_major_formatter(PlainLogFormatter())
        if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
            axis.set_minor_formatter(PlainLogFormatter())
    drawn, file = io.BytesIO(), io.BytesIO()
    figure.savefig(drawn, format="png", bbox_inches="tight", pil_kwargs={"compress_level": 0})
    image = Image.open(drawn).convert("RGB")
    reduced = image.quantize(256 - EXACT_COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    # The commonest colours are the ones that carry a meaning, so they keep their exact values.
    codes, indices = np.asarray(image) @ np.array([1 << 16, 1 << 8, 1]), np.asarray(reduced) + EXACT_COLOURS
    common = sorted(image.getcolors(codes.size) or [], reverse=True)[:EXACT_COLOURS]
    palette = np.zeros((EXACT_COLOURS, 3), int)
    for index, (_, colour) in enumerate(common):
        palette[index] = colour
        indices[codes == palette[index] @ [1 << 16, 1 << 8, 1]] = index
    result = Image.fromarray(indices)
    result.putpalette([*palette.flat, *(reduced.getpalette() or [])[: 3 * (256 - EXACT_COLOURS)]])
    signature = PngInfo()
    signature.add_text("Software", "precision")
    result.save(file, "png", optimize=True, pnginfo=signature)
    return file.getvalue()
