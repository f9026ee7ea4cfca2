"""The page of `camera_roll`."""

import pandas as pd
import seaborn as sns

from precision.report import Page
from precision.studies.camera_roll import PICTURE
from precision.studies.pages._edges import agree, negligible

VARIED = {"far limit": "far_limit_m", "eye height": "eye_height_m", "frame width": "width_px"}


def report(
    page: Page,
    picture: pd.DataFrame,
    scanlines: pd.DataFrame,
    control: pd.DataFrame,
    rows: pd.DataFrame,
    tolerance: pd.DataFrame,
) -> None:
    page.section("Method error", 4)
    figures = """with the floor drawn to 30 m in a {width} px frame, {tolerance_30m}° of roll puts a scanline
        {limit_px} px out, when one side of the frame has risen {rise_30m} px."""
    page.answer(f"Next to nothing: {figures}", page["tolerance_30m"] < 0.5, otherwise=f"Here, {figures}")
    page.faults(scanlines)
    caption = "Each row is stepped linearly. The floor's lines should all be straight."
    page.scene("floors", caption, picture, check="check", col="roll", wrap=2, frame=PICTURE.viewport)

    page.text(
        """## The worst scanline

        With the floor drawn to {far_limit} m, it is out by {scanline_0.1deg} px at 0.1°, {scanline_1deg} px
        at 1° and {scanline_10deg} px at 10°.""",
        when=negligible(control, "error_px", page["scanline_0.1deg"]),
    )
    caption = "The worst scanline." + " The number types coincide." * int(
        agree(scanlines, "error_px", "roll_deg")
    )
    page.lines("roll", caption, scanlines, x="roll_deg", y="error_px", thresholds={"one pixel": 1})
    page.text("With no roll, the control, only rounding is left. In pixels:")
    page.worst(control, "error_px")
    axes = page.axes(
        "rows", "Rows at 1° of roll, in float64. Left of the peak the far limit cuts them short."
    )
    sns.lineplot(rows, x="row_px", y="error_px", color=page.style("float64")["color"], ax=axes)
    axes.set(xlabel="row (px below the principal point)", ylabel="error (px)")

    page.text("""## The tolerance

        For each pixel of error allowed, it is 4fH/(L²Z) radians to within {law_miss:.1%}: f is the focal
        length and L the frame's width in pixels, H the eye's height and Z the far limit.

        At a fixed field of view a finer frame tolerates less: {tolerance_3840px}° at 3840 px.""")
    draw_tolerance(page, tolerance)
    page.text("""Which rows are counted matters little while the far limit lies well below the horizon.
        Counting only rows through pixel centres adds {pixel_rows_30m:.1%} to the tolerance at 30 m, but
        {pixel_rows_300m:.0%} at 300 m, where half a row is a large part of the distance to the horizon.""")
    page.rule(
        """**A renderer that steps floors along scanlines cannot roll:** 1° costs {scanline_1deg} px. Divide
        per pixel, or follow [lines of constant depth](../tilted_spans/README.md).""",
        gallery=False,
        when=page["scanline_1deg"] > 1 and negligible(control, "error_px", page["scanline_1deg"]),
    )


def draw_tolerance(page: Page, tolerance: pd.DataFrame) -> None:
    caption = "The roll at which the worst scanline reaches the limit, in float64."
    panels = page.axes("tolerance", caption, 1, 3, sharey=True)
    for axes, (name, column) in zip(panels, VARIED.items(), strict=True):
        part = tolerance[tolerance["varied"] == name]
        shared = {"data": part, "x": column, "ax": axes, "legend": axes is panels[0]}
        sns.lineplot(y="law_deg", color="black", linewidth=0.8, label="4fH/(L²Z)", **shared)
        sns.scatterplot(y="tolerance_deg", s=50, label="any row", **page.style("float64"), **shared)
        sns.scatterplot(y="pixel_rows_deg", marker="+", color="0.2", label="pixel rows only", **shared)
        unit = column.rpartition("_")[2]
        axes.set(xscale="log", yscale="log", xlabel=f"{name} ({unit})", ylabel="tolerance (deg)")
        axes.set_xticks(part[column], [f"{x:g}" for x in part[column]])
        axes.minorticks_off()
