"""How much ground does one pixel cover, as the ground runs to the horizon?

The ground has 1 m checks and is seen from `eye_height` metres up, in a 690 × 400 frame. The pipeline draws
the two coordinates on either side of a point, and their differences give the footprint. A step of 1/1024 of
the distance to the horizon gives the derivative; a step of one pixel, downward or to the right, gives what a
GPU's `ddx` and `ddy` see. The findings come from the most precise of `numbers`. In the control, the camera
looks straight down.

Parameters
----------
numbers
    The number types to try.
eye_height
    Metres above the ground.
check_sizes_m
    The checks for which to find the row where aliasing starts.
offset_px
    How far to the right of the centre the second column lies.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product

import numpy as np
import pandas as pd

import precision as pr
from precision.studies.scenes import ground
from precision.studies.scenes.ground import EYE_HEIGHT, HEIGHT, HORIZON_Y, VIEWPORT, WIDTH
from precision.studies.scenes.ground_views import picture
from precision.study import Finding, Tables, run_script
from precision.study.exact import fractions
from precision.study.sweeps import bisect, length, require_positive
from precision.study.tallies import fault_counts, finest, growth, rows_of

QUICK = {"numbers": ("float32", "float64")}
TERMS = ["ahead_per_y", "across_per_x", "ahead_per_x", "across_per_y"]
UNITS = dict.fromkeys(TERMS, "checks/px") | {"checks": "checks"}
BANDS_PX = ((50, 40), (5, 4), (1, 0.5))


def study(
    numbers: Sequence[str] = ("float32", "float64", "mp256"),
    eye_height: Fraction = EYE_HEIGHT,
    check_sizes_m: Sequence[float] = (0.25, 1.0, 4.0),
    offset_px: int = 300,
) -> Tables:
    require_positive(check_sizes_m=check_sizes_m)
    if not 0 < offset_px < WIDTH // 2 - 1:
        raise pr.InputError(f"offset_px must be from 1 to {WIDTH // 2 - 2}, to stay in the frame")
    views = {"ground": ground.clipped(eye_height), "control": from_above(eye_height)}
    below = fractions(np.array(ground.ROWS_PX))
    rates, bands, limits = [], [], []
    for number in numbers:
        for view, offset, step in product(views, (0, offset_px), ("derivative", "pixel")):
            table = footprint(views[view], number, offset, below, step)
            rates.append(table.assign(number=number, view=view, offset_px=offset, step=step))
        for band in BANDS_PX:
            near, far = pr.Drawing(views["ground"], number).values(*ground.column(band))[0]
            bands.append((number, *band, float(far - near)))
        limits.append(half_check_rows(views["ground"], number, check_sizes_m).assign(number=number))
    return {
        "rates": pd.concat(rates),
        "bands": pd.DataFrame(bands, columns=["number", "from_px", "to_px", "checks"]),
        "limits": pd.concat(limits),
        "pictures": picture(views["ground"], 1),
    }


def from_above(eye_height: Fraction) -> pr.Case:
    across, ahead = np.array([[-9, 9, 0], [-9, -9, 9]], object) * eye_height
    camera = {"eye": [0, 0, eye_height], "target": [0, 0, 0], "near": eye_height / 2}
    positions = np.stack([across, ahead, 0 * ahead], axis=-1)
    return pr.case_from_arrays(positions, {"ahead": ahead, "across": across}, VIEWPORT, camera=camera)


@np.errstate(all="ignore")  # a narrow type may overflow, or draw no change at all
def footprint(case: pr.Case, number: str, offset: int, below: np.ndarray, step: str) -> pd.DataFrame:
    """How both coordinates change along x and y, and the proportions of the patch that those changes span."""
    h = below / 1024 if step == "derivative" else 0 * below + 1
    back = h / 2 if step == "derivative" else 0 * h
    x, y = WIDTH // 2 + offset + 0 * h, HORIZON_Y + below
    drawing = pr.Drawing(case, number)
    points = [x - back, x - back + h, x, x], [y, y, y - back, y - back + h]
    values, samples = drawing.values(*points), drawing.at(*np.swapaxes(points, 1, 2))
    faults = fault_counts(samples).groupby(samples.index // 8).sum()  # 4 points of 2 coordinates a row
    (ahead_x, ahead_y), (across_x, across_y) = ((values[:, 1::2] - values[:, ::2]) / h).astype(float)
    # The patch's long axis over its short one, from the two sums that fix a 2 × 2 matrix's singular values.
    turn, flip = (length(across_x + sign * ahead_y, ahead_x - sign * across_y) for sign in (1, -1))
    terms = dict(zip(TERMS, (ahead_y, across_x, ahead_x, across_y), strict=True))
    table = pd.DataFrame({"below_px": below.astype(float), **terms})
    return table.assign(elongation=pd.Series(turn + flip) / abs(turn - flip), **faults)


def half_check_rows(case: pr.Case, number: str, sizes: Sequence[float]) -> pd.DataFrame:
    """The row at which a pixel spans half a check, by bisection; NaN if that is not in the frame."""
    table = pd.DataFrame(product(("along", "across"), sizes), columns=["way", "check_m"])
    top, bottom = Fraction(1, 16), HEIGHT - HORIZON_Y - 1

    def is_fine(below: np.ndarray) -> pd.Series:
        rates = footprint(case, number, 0, below, "derivative").abs()
        return ~(rates.ahead_per_y.where(table.way == "along", rates.across_per_x) > table.check_m / 2)

    ends = np.full(len(table), top), np.full(len(table), bottom)
    in_frame = ~is_fine(ends[0]) & is_fine(ends[1])
    return table.assign(below_px=np.where(in_frame, bisect(is_fine, *ends, 24).astype(float), np.nan))


def findings(
    numbers: Sequence[str], rates: pd.DataFrame, bands: pd.DataFrame, limits: pd.DataFrame
) -> Iterator[Finding]:
    best = finest(rates).number.iloc[0]
    slopes = rates.query("number == @best and step == 'derivative'").set_index("below_px", drop=False)
    centre, side = (slopes.query(f"view == 'ground' and offset_px {test} 0") for test in ("==", ">"))
    y = centre.below_px
    shear_words = "sideways checks per pixel down a side column, times y²"
    for name, values, scale, unit, words in (
        ("along", centre.ahead_per_y, y * y, "checks px", "checks per pixel down the column, times y²"),
        ("across", centre.across_per_x, y, "checks", "checks per pixel across it, times y"),
        ("elongation", centre.elongation, y, "px", "the patch's length over its width, times y"),
        ("shear", side.across_per_y, y * y, "checks px", shear_words),
    ):
        yield Finding(f"{name}_constant", (values.abs() * scale).median(skipna=False), unit, words)
        yield Finding(f"{name}_exponent", growth(y, values), "", "its fitted power of y")
    stretch = (side.elongation * y).median(skipna=False)
    yield Finding("side_elongation_constant", stretch, "px", "elongation there, times y")
    along_row = pd.concat([centre, side]).ahead_per_x / centre.across_per_x
    down_centre = centre.across_per_y / centre.ahead_per_y
    for name, term, words in (
        ("ahead_per_x", along_row, "distance ahead along a row"),
        ("centre_shear", down_centre, "sideways distance down the centre column"),
    ):
        yield Finding(name, term.abs().max(skipna=False), "of the main term", f"largest change in {words}")

    pixel = rows_of(rates, step="pixel", view="ground", offset_px=0).set_index(["number", "below_px"])
    derivative, difference = abs(centre.ahead_per_y[0.5]), abs(pixel.ahead_per_y[best, 0.5])
    yield Finding("length_last_row", derivative, "checks", "the derivative 0.5 px below the horizon")
    yield Finding("pixel_last_row", difference, "checks", "the difference from there to the next row down")
    for number in (number for number in numbers if number != best):
        error = (pixel.loc[number, TERMS[:2]] / pixel.loc[best, TERMS[:2]] - 1).abs().to_numpy().max()
        words = f"worst one-pixel difference, against {best}"
        yield Finding(f"rounding_{number}", error, "of the value", words)
    for band in rows_of(bands, number=best).itertuples():
        words = f"rows of checks between {band.from_px:g} and {band.to_px:g} px below the horizon"
        yield Finding(f"checks_{band.from_px:g}_to_{band.to_px:g}px", band.checks, "checks", words)
    for limit in rows_of(limits, number=best).itertuples():
        words = f"row where a pixel spans half a {limit.check_m:g} m check {limit.way} the view"
        yield Finding(f"half_check_{limit.way}_{limit.check_m:g}m", limit.below_px, "px", words)
    control = rows_of(slopes, view="control")
    exponent, stretch = growth(control.below_px, control.ahead_per_y), control.elongation.max(skipna=False)
    yield Finding("control_exponent", round(exponent, 12), "", "fitted power of y, looking straight down")
    yield Finding("control_elongation", stretch, "", "largest elongation, looking straight down")


if __name__ == "__main__":
    run_script(__file__)
