"""The page of camera_tilt."""

import pandas as pd

import precision as pr
from precision.report import Page
from precision.studies.camera_tilt import PICTURE


# fmt: off
def report(page: Page, picture: pd.DataFrame, lines: pd.DataFrame) -> None:
    controls = (lines["camera"] == "shifted") | (lines["line"] == "floor row")
    page.values["rounding_px"] = lines["error_px"][controls].max()
    shifting_cures = (lines["error_px"][controls] < pr.VISIBLE_SLIDE_PX).all() and page["column_10deg"] > 1
    page.section("Method error", 5)
    page.answer("""Yes, by shifting the principal point, which keeps both exact; tipping the camera leaves
        floor rows exact but puts a wall's column {column_10deg} px out at 10°.""", when=shifting_cures,
        otherwise="""Tipping the camera 10° puts a wall's column {column_10deg} px out, and with the principal
        point shifted, or on the floor, rounding leaves up to {rounding_px} px.""")
    page.faults(lines)
    page.scene("walls", """Looking 30° down at a near wall. Under a tipped camera, linear columns space
        the checks evenly and bend their upright edges. Under a shifted one they are right.""", picture,
               check="check", col="drawn", frame=(PICTURE.width, PICTURE.height))
    page.text("""## Tipping against shifting

        The column is {wall_height} m tall and {wall_distance} m ahead, and is drawn {column_length} px
        long. Tipping gives its foot and its top different depths: it is out by {column_1deg} px at 1°,
        {column_5deg} px at 5° and {column_30deg} px at 30°. This is the [L²α/4h
        law](../constant_depth/README.md) with the wall's vanishing line f/tan(tilt) away, so a column
        drawn twice as long is four times as far out.""", when=shifting_cures)
    page.text("""
        The other three cases are controls, and have only rounding left. In float32, the floor's row under
        a tipped camera is within {tipped_row_float32} px. With the principal point shifted, the column is
        within {shifted_column_float32} px and the row within {shifted_row_float32} px.""")
    page.lines(
        "tilt", "The worst error of each line, in the first two number types.",
        lines[lines["number"].isin(lines["number"].unique()[:2])], x="tilt_deg", y="error_px", hue="line",
        dash="camera", col="number", thresholds={"one pixel": 1},
    )
    page.text("""Shifting has a price that is not an interpolation error. It shows an off-centre part of a
        level camera's picture, so verticals never converge, and things stretch as the shift grows.""")
    page.rule("""**To look up or down with linear columns, shift the principal point.** Tipping the camera
        10° costs {column_10deg} px on a column {column_length} px long.""",
        gallery=False, when=shifting_cures)
