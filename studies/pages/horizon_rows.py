"""The page of horizon_rows."""

from collections.abc import Sequence

import pandas as pd

import precision as pr
from precision.report import Page
from precision.studies.pages._ground import LABELS, SEAM, show
from precision.studies.scenes.ground import RATES, STAND_INS, VIEWPORT
from precision.study.tallies import rows_of


# fmt: off
def report(
    page: Page,
    numbers: Sequence[str],
    rows: pd.DataFrame,
    frames: pd.DataFrame,
    causes: pd.DataFrame,
    gaps: pd.DataFrame,
    pictures: pd.DataFrame,
    seam: pd.DataFrame,
    maps: pd.DataFrame,
) -> None:
    own = rows_of(frames, number=numbers[0], method="barycentric").iloc[0]
    page.values["slide"] = own.worst_slide_px
    sound = own.faults == 0 and own.worst_slide_px < pr.VISIBLE_SLIDE_PX
    backwards = page["stand_in_error_0.5px"] > 1
    page.section("Start here", 2)
    page.answer("""With the far corners given as a rate and a weight of zero, {numbers[0]} draws the ground up
        to the horizon within {slide} px; treated as ordinary vertices they turn the perspective backwards,
        and are {stand_in_error_0.5px} checks out in any precision.""", when=sound and backwards,
        otherwise="""With the far corners given as a rate and a weight of zero, the pixels that {numbers[0]}
        draws with a finite value slide by up to {slide} px.""")
    page.faults(rows_of(frames, method="barycentric").rename(columns={"pixels": "samples"}))
    *_, broken = show(
        page, "ground", "One triangle with two corners at infinity, drawn in float32. Below, its third "
        "corner is behind the eye, so it is [clipped and split](../split_choices/README.md) along the red "
        "seam.", pictures, col="picture", wrap=2,
    )
    broken.plot(seam.x, seam.y, **SEAM)
    page.text("""
        A corner on the horizon is a direction. It has no texture coordinate, only a **rate**: how much the
        coordinate grows per step that way. Give it **weight** 0 and points weight 1, interpolate the weight
        like any attribute, and divide by it. The weight reaches zero at the horizon, and the coordinate runs
        to infinity as it should: {coordinate_last_row} checks, half a pixel below.

        A **stand-in** is the same corner with weight 1 and some large coordinate, here 20 times the rate. But
        a direction's clip w is small ({depth_rate_left} and {depth_rate_right}, against {near_vertex_depth}
        for the point), so the rasterizer takes the horizon for the nearest part of the triangle.

        ## Error, row by row""")
    drawn_rows = rows[rows.number.isin(numbers[:2])].query("method == 'barycentric'")
    page.lines(
        "rows", "Error on the centre column. A cross marks a row that is missed or not finite.",
        drawn_rows, x="below_px", y="error", hue="corners", col="number", reverse_x=True, labels=LABELS,
        thresholds={"half a check": 0.5},
    )
    page.text("""
        The stand-ins are {stand_in_error_200px} checks out at 200 px and {stand_in_error_10px} at 10 px. That
        is not rounding, and no precision helps. With rate and weight the error in checks also climbs toward
        the horizon, but so does the number of checks in a pixel. What one would see is the **slide**: the
        error over the coordinate's change per pixel.""", when=backwards)
    page.heat_map(
        "error", "The error with rate and weight, in {numbers[0]}.",
        maps[maps.corners == RATES], value="error", frame=VIEWPORT, labels=LABELS,
    )
    page.heat_map(
        "slide", "The slide in {numbers[0]}, with rate and weight and with finite vertices.",
        maps[maps.corners != STAND_INS], value="slide_px", col="corners",
        frame=VIEWPORT, labels=LABELS,
    )
    page.text("""The error peaks at the horizon, but the slide does not: its brightest strip is a sliver that
        the clipper made. Finite vertices miss the top rows.""", when=sound and own.worst_slide_px > 0)
    page.text("""The worst slide in the frame, in pixels, with rate and weight, and any faults beside it.
        Types that run one number at a time, such as the control `exact`, are sampled at every 40th pixel.""")
    page.worst(frames.rename(columns={"pixels": "samples"}), "worst_slide_px", "method")
    page.text("""
        ## Inputs or arithmetic?

        Half a pixel below the horizon the relative error is {last_row_float32} in float32 and
        {last_row_float64} in float64. In float32, storing the vertices accounts for {vertices_float32}: it
        moves the horizon itself, and no method can undo that. Rounding the sample's own y adds
        {sample_float32}, which a pixel centre would not suffer. The arithmetic of clipping, projecting and
        interpolating adds {arithmetic_float32}.

        The parts of that relative error are signed, and can cancel by luck, so the table also gives the
        largest of each along the whole row.""")
    parts = causes.drop(columns="x").groupby("number", sort=False)
    centre, worst = parts.agg(lambda e: e.iloc[len(e) // 2]), parts.agg(lambda e: e.abs().max(skipna=False))
    page.table(pd.concat({"centre column": centre, "largest in the row": worst}, names=["where"]))
    page.text("""
        ## Finite vertices leave a gap

        Ordinary vertices far away need no weight, and interpolate well, but their edge falls short of the
        horizon. The gap on the centre column is {gap_1km} px at 1 km, {gap_10km} px at 10 km and {gap_100km}
        px at 100 km. It grows with the eye's height, here {eye_height} m.

        The gap in pixels, by number type:""")
    page.worst(gaps, "gap_px", "far_km", labels={"far_km": "vertices at (km)"})
    page.rule("""**To reach the horizon, give each direction a rate and a weight of 0,** clip the weight like
        any attribute, and divide by it. Ordinary vertices 10 km away leave a gap of {gap_10km} px.""",
        when=sound)
