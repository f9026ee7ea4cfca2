"""Any of seaborn's plots, on an axis that has a place for exact zeros and for NaN."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from precision.report.figures import style
from precision.report.figures.scale import Scale, floats
from precision.study.tallies import FAULTS, fault_counts


def plot(
    table: pd.DataFrame,
    kind: str,
    *,
    value: str,
    along: str = "y",
    hue: str,
    col: str | None = None,
    wrap: int = 3,
    thresholds: Mapping[str, float] = {},
    labels: Mapping[str, str] = {},
    units: Mapping[str, str] = {},
    **options: Any,
) -> Figure:
    """Call the seaborn function `kind`, such as "swarmplot", in each panel. The legend counts the faults.

    Args:
        value, along: the column of errors, and the axis, "x" or "y", that shows them on a log scale.
        hue, col, wrap, thresholds, labels, units: as for `lines`.
        options: for the seaborn function, such as the column on the other axis.
    """
    other = "x" if along == "y" else "y"
    style.check(table, value, hue, col, options.get(other))
    figure, cells = style.panels(table, None, col, wrap, labels)
    beyond = "faults" if fault_counts(table)["missed"].any() else "NaN, ∞"
    scale = Scale.over(np.append(floats(table[value]), list(thresholds.values())), True, beyond)
    hues = style.levels(table, hue)
    palette = {h: look["color"] for h, look in zip(hues, style.looks_of(hue, hues), strict=True)}
    for axes, rows in cells:
        scale.mark(axes, along, 6)  # first, since seaborn lays its points out on the scale that it finds
        placed = rows.replace(dict.fromkeys({options.get(other)} - {None}, labels))
        placed[value] = scale.place(rows[value])
        colours = {"hue": hue, "hue_order": hues, "palette": palette, "legend": False}
        getattr(sns, kind)(placed, ax=axes, **{along: value}, **colours, **options)
        scale.mark(axes, along, 6)
        limits = style.draw_thresholds(axes, along, thresholds)
    names = {along: value, other: options.get(other, "share")}
    style.name_axes(figure, *(style.label(names[axis], labels, units) for axis in "xy"))
    faults = {h: fault_counts(style.select(table, hue, h))[FAULTS].sum() for h in hues}
    keys = [
        Patch(color=palette[h], label=style.key(style.level_name(hue, h, labels), faults[h])) for h in hues
    ]
    style.legend(figure, [*keys, *limits])
    return figure
