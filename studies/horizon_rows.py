"""How wrong is the ground in the last rows under the horizon, and how should its far corners be given?

A camera `eye_height` metres up looks slightly down on ground with 1 m checks, in a 690 × 400 frame with no
far plane. One triangle spans a point 5.755 m ahead and two directions, 26.28° to the left and 63.72° to the
right. The attribute is distance ahead, in checks. Every way of giving the far corners is judged against the
exact endless ground, at points on the centre column; these are not pixel centres. Clipping is to the frustum.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import pandas as pd

import precision as pr
from precision.measuring.config import Config, draw
from precision.measuring.truth import Truth
from precision.report import Page
from precision.studies.scenes import ground
from precision.studies.scenes.ground import EYE_HEIGHT, HORIZON_Y, VIEWPORT, column
from precision.studies.scenes.ground_views import (
    LABELS,
    SEAM,
    budget,
    diagonal,
    ground_map,
    on_grid,
    picture,
    show,
)
from precision.study import Finding, Tables, run_script
from precision.study.sweeps import bisect
from precision.study.tallies import finest, side_by_side

QUICK = {"samples": 1, "row_points": 3}
UNITS = dict.fromkeys(("value", "truth", "error"), "checks") | {"relative_error": "of the value"}

RATES, STAND_INS = "rate and weight", "stand-ins"
METHODS = ("barycentric", "difference", "plane", "incremental", "homogeneous")


def study(
    numbers: Sequence[str] = ("float32", "float64", "mp256", "exact"),
    eye_height: Fraction = EYE_HEIGHT,
    far_km: Sequence[float] = (1.0, 10.0, 100.0),
    row_points: int = 65,
    samples: int = 3,
) -> Tables:
    if min(far_km) < 0.1 or not 1 <= row_points < ground.WIDTH:
        raise pr.InputError(f"far_km must be at least 0.1, and row_points from 1 to {ground.WIDTH - 1}")
    endless = ground.horizon(eye_height)
    finite = {km: ground.finite(1000 * Fraction(str(km)), eye_height) for km in far_km}
    scenes = {RATES: endless, STAND_INS: ground.stand_ins(eye_height)}
    scenes |= {f"vertices at {km:g} km": case for km, case in finite.items()}
    ways = [(RATES, method) for method in METHODS] + [(name, METHODS[0]) for name in list(scenes)[1:]]

    truth, rows = Truth(endless), []
    for number in numbers:
        for corners, method in ways:
            measurement = pr.Drawing(scenes[corners], truth=truth, number=number, method=method)
            table = measurement.at(*column(ground.ROWS_PX)).query("attribute == 'ahead'")
            table = table.drop(columns=["triangle", "attribute", "x", "y"])
            relative = table.error / table.truth
            rows.append(table.assign(corners=corners, below_px=ground.ROWS_PX, relative_error=relative))

    behind = ground.clipped(eye_height)
    pictures = {
        "Right: each direction is a rate with weight 0": picture(endless, samples),
        "Backwards: directions as ordinary vertices": picture(scenes[STAND_INS], samples),
        "Right: clipped, with the weight carried": picture(behind, samples, planes=("near",), split="fan1"),
        "Broken at the seam: weight dropped": picture(
            behind, samples, planes=("near",), split="fan1", carry_weight=False
        ),
    }
    maps = {name: ground_map(case, truth, number=numbers[0]) for name, case in list(scenes.items())[:3]}
    gaps = [(number, km, gap(case, number)) for number in numbers for km, case in finite.items()]
    raster = draw(endless, Config.of(number="exact", planes=()))
    w, below = raster.pieces.position[0, :, 3].floats(), (raster.y[0] - HORIZON_Y).floats()
    return {
        "rows": pd.concat(rows, ignore_index=True),
        "frames": pd.DataFrame(frame(truth, number, method) for number in numbers for method in METHODS),
        "causes": pd.concat(budget(endless, number, row_points) for number in numbers),
        "gaps": pd.DataFrame(gaps, columns=["number", "far_km", "gap_px"]),
        "vertices": pd.DataFrame({"vertex": ["point", "left", "right"], "w": w, "below_px": below}),
        "seam": diagonal(behind, "fan1"),
        "pictures": pd.concat(pictures, names=["picture", None]),
        "maps": pd.concat(maps, names=["corners", None]),
    }


def frame(truth: Truth, number: str, method: str) -> dict[str, Any]:
    """The worst slide over every pixel; in a type that runs one number at a time, over a coarse grid."""
    measurement = pr.Drawing(truth.case, truth=truth, number=number, method=method)
    table = on_grid(measurement, 1 if pr.number(number).compiles else 40)
    counts = {"pixels": len(table), "faults": (table.status != "ok").sum()}
    return {"number": number, "method": method, "worst_slide_px": table.slide_px.max(), **counts}


def gap(case: pr.Case, number: str) -> float:
    """How far below the horizon the centre column is first drawn, by bisection."""
    measurement = pr.Drawing(case, number=number)

    def is_drawn(below: float) -> bool:
        return measurement.at(*column([below])).status[0] not in ("outside", "missed")

    return float(bisect(is_drawn, 0.0, 128.0, 24))


def findings(
    rows: pd.DataFrame, frames: pd.DataFrame, causes: pd.DataFrame, gaps: pd.DataFrame, vertices: pd.DataFrame
) -> Iterator[Finding]:
    point, left, right = vertices.itertuples()
    yield Finding("depth_rate_left", left.w, "", "clip w of the left direction")
    yield Finding("depth_rate_right", right.w, "", "clip w of the right direction")
    yield Finding("near_vertex_depth", point.w, "m", "clip w of the near vertex")
    yield Finding("near_vertex_below_horizon", point.below_px, "px", "its distance below the horizon")

    rows = rows.query("method == 'barycentric'")
    last = finest(rows).set_index(["corners", "below_px"])
    yield Finding(
        "coordinate_last_row", last.truth[RATES, 0.5], "checks", "true coordinate 0.5 px below the horizon"
    )
    for below in (200, 10, 0.5):
        error = abs(last.error[STAND_INS, below])
        yield Finding(
            f"stand_in_error_{below}px", error, "checks", f"stand-ins' error {below} px below the horizon"
        )

    slides = frames.query("method == 'barycentric'").set_index("number").worst_slide_px
    yield Finding(
        "faults", frames.faults.sum(), "pixels", "not finite, missed, extra or double, with rate and weight"
    )
    for number, parts in causes.groupby("number", sort=False):
        centre = parts.iloc[len(parts) // 2]
        yield Finding(
            f"slide_{number}", slides[number], "px", "worst slide in the frame, with rate and weight"
        )
        yield Finding(
            f"last_row_{number}", abs(centre.total), "of the value", "error 0.5 px below the horizon"
        )
        for cause in ("vertices", "sample", "arithmetic") if centre.total else ():
            yield Finding(
                f"{cause}_{number}", centre[cause], "of the value", f"its signed part from the {cause}"
            )
    for km, gap_px in finest(gaps).set_index("far_km").gap_px.items():
        yield Finding(f"gap_{km:g}km", gap_px, "px", f"undrawn under the horizon with vertices at {km:g} km")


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
    page.values["eye_height"] = Fraction(page.values["eye_height"])
    page.section("Start here", 2)
    page.answer("""With the far corners given as a rate and a weight of zero, float32 draws the ground up to
        the horizon within {slide_float32} px; treated as ordinary vertices they turn the perspective
        backwards, and are {stand_in_error_0.5px} checks out in any precision.""")
    *_, broken = show(
        page, "ground", "One triangle with two corners at infinity, drawn in float32. Below, its third "
        "corner is behind the eye, so it is [clipped and split](../split_choices/README.md) along the red "
        "seam.", pictures, col="picture", wrap=2,
    )  # fmt: skip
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
    drawn_rows = rows[rows.number.isin(numbers[:2])].query("method == 'barycentric' and status != 'missed'")
    page.lines(
        "rows", "Error on the centre column. A curve ends where its triangle does: no row above is drawn.",
        drawn_rows, x="below_px", y="error", hue="corners", col="number", reverse_x=True, labels=LABELS,
        thresholds={"half a check": 0.5},
    )  # fmt: skip
    page.text("""
        The stand-ins are {stand_in_error_200px} checks out at 200 px and {stand_in_error_10px} at 10 px. That
        is not rounding, and no precision helps. With rate and weight the error in checks also climbs toward
        the horizon, but so does the number of checks in a pixel. What one would see is the **slide**: the
        error over the coordinate's change per pixel.""")
    page.heat_map(
        "error", "With rate and weight in {numbers[0]}, the error peaks at the horizon.",
        maps[maps.corners == RATES], value="error", frame=VIEWPORT, labels=LABELS,
    )  # fmt: skip
    page.heat_map(
        "slide", "The slide does not: the bright strip is a sliver that the clipper made. Finite vertices "
        "miss the top rows.", maps[maps.corners != STAND_INS], value="slide_px", col="corners",
        frame=VIEWPORT, labels=LABELS,
    )  # fmt: skip
    page.text("""The worst slide in the frame, in pixels, with rate and weight. `exact` is the control; it and
        mp256 are sampled at every 40th pixel. Pixels that are NaN, missed, extra or drawn twice:
        {faults}.""")
    page.table(side_by_side(frames, "worst_slide_px", "method"))
    page.text("""
        ## Inputs or arithmetic?

        Half a pixel below the horizon the relative error is {last_row_float32} in float32 and
        {last_row_float64} in float64. In float32, storing the vertices accounts for {vertices_float32}: it
        moves the horizon itself, and no method can undo that. Rounding the sample's own y adds
        {sample_float32}, which a pixel centre would not suffer. The arithmetic of clipping, projecting and
        interpolating adds {arithmetic_float32}. The parts are signed, and can cancel by luck, so the table
        also gives the largest of each along the whole row.""")
    parts = causes.drop(columns="x").groupby("number", sort=False)
    centre, worst = parts.agg(lambda e: e.iloc[len(e) // 2]), parts.agg(lambda e: e.abs().max(skipna=False))
    page.table(pd.concat({"centre column": centre, "largest in the row": worst}, names=["where"]))
    page.text("""
        ## Finite vertices leave a gap

        Ordinary vertices far away need no weight, and interpolate well, but their edge falls short of the
        horizon. The gap on the centre column is {gap_1km} px at 1 km, {gap_10km} px at 10 km and {gap_100km}
        px at 100 km. It grows with the eye's height, here {eye_height} m. In pixels, by number type:""")
    page.table(side_by_side(gaps, "gap_px", "far_km").rename_axis("vertices at (km)"))
    page.rule("""**To reach the horizon, give each direction a rate and a weight of 0,** clip the weight like
        any attribute, and divide by it. Ordinary vertices 10 km away leave a gap of {gap_10km} px.""")


if __name__ == "__main__":
    run_script(__file__)
