"""The page of depth_buffers."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
import pandas as pd

from precision.report import Page, readable
from precision.study.tallies import rows_of

LABELS = {"distance_m": "distance (m)", "separation_m": "least separation (m)", "buffer": "buffer"}


def cells(table: pd.DataFrame, value: pd.Series, rows: list[str], columns: str) -> pd.DataFrame:
    words = [readable(x) if np.isfinite(x) else "none tried" for x in value]
    return table.assign(cell=words).pivot_table("cell", rows, columns, "first", sort=False)


# fmt: off
def report(page: Page, separations: pd.DataFrame, biases: pd.DataFrame, numbers: Sequence[str],
           near_planes_m: Sequence[Fraction]) -> None:
    separations, biases = (t.assign(buffer=t.format + ", " + t.direction) for t in (separations, biases))
    near = page.values["near_m"] = float(Fraction(near_planes_m[0]))
    own = rows_of(separations, number=numbers[0])
    first = rows_of(separations, near_m=near)
    usual, best = page["standard_unorm24_m"], page["reversed_float32_m"]
    reversed_wins = 100 * best < usual < np.inf
    needs_both = reversed_wins and 10 * best < min(page["standard_float32_m"], page["reversed_unorm24_m"])
    slope_helps = 8 * max(page["bias_with_slope"], 1) < page["bias_snapped"] < np.inf
    page.section("Rounding error", 1)
    page.answer("""In {numbers[0]}, two surfaces {distance_m} m away must be {standard_unorm24_m} m apart in a
        24-bit buffer with the near plane at {near_m} m. With reversed depth in float32,
        {reversed_float32_m} m will do.""", when=reversed_wins)
    page.faults(pd.concat([own, rows_of(biases, number=numbers[0])]))
    held = own[np.isfinite(own.separation_m)]
    if len(shown := rows_of(held, near_m=near)):
        page.lines("separation", """The least separation in {numbers[0]}, with the near plane at
            {near_m} m. A line ends where nothing that was tried holds.""", shown,
            x="distance_m", y="separation_m", hue="buffer", labels=LABELS)
    page.text("""
        ## Format, direction and near plane

        Standard depth is 1 − near/distance, so one step of the buffer is a separation of
        step · distance² / near. Reversed, it is near/distance, and a float's steps shrink along with it.

        The least separation in metres, in {numbers[0]}, for each near plane and distance:""")
    places = {"near": [f"{x:g} m" for x in own.near_m], "at": [f"{x:,.0f} m" for x in own.distance_m]}
    page.table(cells(own.assign(**places), own.separation_m, ["buffer", "near"], "at"))
    page.text("""
        It takes both changes. At {distance_m} m, float32 alone needs {standard_float32_m} m, since its steps
        just under 1 are those of 24 bits, and reversing a 24-bit buffer leaves {reversed_unorm24_m} m.
        Together they hold at {reversed_share} of the distance, at every distance tried.""", when=needs_both)
    page.text("""
        ## The buffer or the arithmetic?

        The least separation in steps of the buffer, at worst over the distances at which one holds. About 1
        is the buffer's own limit, and the rest is rounding on the way there.""")
    steps = first.assign(steps=(first.separation_m / first.one_step_m).replace(np.inf, np.nan))
    steps = steps.groupby(["buffer", "number"], sort=False, as_index=False).steps.max()
    page.table(cells(steps, steps.steps, ["buffer"], "number"))
    page.text("""
        ## A decal in the plane of a floor

        The least constant of the bias, in the API's units, for a floor about 10 m away. Direct3D snaps
        vertices to 8 subpixel bits; Vulkan and OpenGL allow 4. A type that runs one number at a time has only
        one view, and so may need less.""")
    page.table(cells(biases, biases.constant, ["buffer", "snapping", "slope"], "number"))
    page.text("""
        Snapping moves each triangle by a part of a pixel, and so moves its depth by that part of its slope.
        No number type helps with that. In {numbers[0]} and a 24-bit buffer, 4 subpixel bits take the
        constant from {bias_unsnapped} to {bias_snapped}, where a slope factor of 1
        needs {bias_with_slope}.""",
        when=slope_helps and 2 * page["bias_unsnapped"] < page["bias_snapped"])
    page.rule("""**Reverse depth and store it in float32.** Surfaces then stay apart down to
        {reversed_share} of their distance. In 24 bits, allow {steps} × distance² / (near × 2²⁴).""",
        when=reversed_wins)
    page.rule("""**Give a decal a slope factor of 1 as well as a constant.** On a floor with 4 subpixel bits,
        the constant alone must be {bias_snapped} units. Keep {bias_unsnapped} beside the slope, for
        where it faces the eye.""",
        when=slope_helps)
