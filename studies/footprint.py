"""How much ground does one pixel cover, as the ground runs to the horizon?

The ground has 1 m checks and is seen from `eye_height` metres up, in a 690 × 400 frame. The pipeline draws
the two coordinates on either side of a point, and their differences give the footprint. A step of 1/1024 of
the distance to the horizon gives the derivative; a step of one pixel, downward or to the right, gives what a
GPU's `ddx` and `ddy` see. The findings come from the most precise of `numbers`. In the control, the camera
looks straight down.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.numbers.literal import fractions
from precision.report import Page
from precision.studies.pages._ground import LABELS, show
from precision.studies.scenes.ground import (
    EYE_HEIGHT,
    HEIGHT,
    HORIZON_Y,
    ROWS_PX,
    VIEWPORT,
    WIDTH,
    clipped,
    column,
)
from precision.studies.scenes.ground_views import picture
from precision.study import Finding, Tables, run_script
from precision.study.sweeps import bisect, length, require_positive
from precision.study.tallies import finest, growth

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
    views = {"ground": clipped(eye_height), "control": from_above(eye_height)}
    below = fractions(np.array(ROWS_PX))
    rates, bands, limits = [], [], []
    for number in numbers:
        for view, offset, step in product(views, (0, offset_px), ("derivative", "pixel")):
            table = footprint(views[view], number, offset, below, step)
            rates.append(table.assign(number=number, view=view, offset_px=offset, step=step))
        for band in BANDS_PX:
            near, far = pr.Drawing(views["ground"], number).values(*column(band))[0]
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


def footprint(case: pr.Case, number: str, offset: int, below: np.ndarray, step: str) -> pd.DataFrame:
    """How both coordinates change along x and y, and the proportions of the patch that those changes span."""
    h = below / 1024 if step == "derivative" else 0 * below + 1
    back = h / 2 if step == "derivative" else 0 * h
    x, y = WIDTH // 2 + offset + 0 * h, HORIZON_Y + below
    values = pr.Drawing(case, number).values([x - back, x - back + h, x, x], [y, y, y - back, y - back + h])
    (ahead_x, ahead_y), (across_x, across_y) = ((values[:, 1::2] - values[:, ::2]) / h).astype(float)
    # The patch's long axis over its short one, from the two sums that fix a 2 × 2 matrix's singular values.
    turn, flip = (length(across_x + sign * ahead_y, ahead_x - sign * across_y) for sign in (1, -1))
    terms = dict(zip(TERMS, (ahead_y, across_x, ahead_x, across_y), strict=True))
    table = pd.DataFrame({"below_px": below.astype(float), **terms})
    return table.assign(elongation=pd.Series(turn + flip) / abs(turn - flip))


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
    for name, values, scaled, unit, words in (
        ("along", centre.ahead_per_y, y * y, "checks px", "checks per pixel down the column, times y²"),
        ("across", centre.across_per_x, y, "checks", "checks per pixel across it, times y"),
        ("elongation", centre.elongation, y, "px", "the patch's length over its width, times y"),
        (
            "shear",
            side.across_per_y,
            y * y,
            "checks px",
            "sideways checks per pixel down a side column, times y²",
        ),
    ):
        yield Finding(f"{name}_constant", (values.abs() * scaled).median(), unit, words)
        yield Finding(
            f"{name}_exponent",
            growth(y, values),
            "",
            "its fitted power of y",
        )
    yield Finding(
        "side_elongation_constant", (side.elongation * y).median(), "px", "elongation there, times y"
    )
    for name, term, words in (
        (
            "ahead_per_x",
            pd.concat([centre, side]).ahead_per_x / centre.across_per_x,
            "distance ahead along a row",
        ),
        (
            "centre_shear",
            centre.across_per_y / centre.ahead_per_y,
            "sideways distance down the centre column",
        ),
    ):
        yield Finding(name, term.abs().max(), "of the main term", f"largest change in {words}")
    yield Finding(
        "length_last_row", abs(centre.ahead_per_y[0.5]), "checks", "the derivative 0.5 px below the horizon"
    )

    pixel = rates.query("step == 'pixel' and view == 'ground' and offset_px == 0").set_index(
        ["number", "below_px"]
    )
    along = pixel.ahead_per_y.abs()
    yield Finding(
        "pixel_last_row", along[best, 0.5], "checks", "the difference from there to the next row down"
    )
    for number in (number for number in numbers if number != best):
        error = (pixel.loc[number, TERMS[:2]] / pixel.loc[best, TERMS[:2]] - 1).abs().to_numpy().max()
        yield Finding(
            f"rounding_{number}", error, "of the value", f"worst one-pixel difference, against {best}"
        )
    for band in bands.query("number == @best").itertuples():
        words = f"rows of checks between {band.from_px:g} and {band.to_px:g} px below the horizon"
        yield Finding(f"checks_{band.from_px:g}_to_{band.to_px:g}px", band.checks, "checks", words)
    for limit in limits.query("number == @best").itertuples():
        words = f"row where a pixel spans half a {limit.check_m:g} m check {limit.way} the view"
        yield Finding(f"half_check_{limit.way}_{limit.check_m:g}m", limit.below_px, "px", words)
    control = slopes.query("view == 'control'")
    exponent = growth(control.below_px, control.ahead_per_y)
    yield Finding("control_exponent", round(exponent, 12), "", "fitted power of y, looking straight down")
    yield Finding(
        "control_elongation", control.elongation.max(), "", "largest elongation, looking straight down"
    )


def report(page: Page, rates: pd.DataFrame, limits: pd.DataFrame, pictures: pd.DataFrame) -> None:
    rates, limits = finest(rates).query("view == 'ground'"), finest(limits)
    page.section("Method error", 6)
    page.answer("""Far more along the view than across it: y pixels below the horizon, a pixel is
        {along_constant}/y² m long but {across_constant}/y m wide, so 1 m checks alias along the view within
        {half_check_along_1m} px of the horizon, and across it only within {half_check_across_1m} px.""")
    [axes] = show(
        page,
        "ground",
        "One sample a pixel. Above each line, a pixel spans more than half a 1 m check.",
        pictures,
    )
    for limit in limits.query("check_m == 1").itertuples():
        row, box = float(HORIZON_Y) + limit.below_px, {"facecolor": "white", "edgecolor": "#e4002b"}
        axes.axhline(row, color="#e4002b", linewidth=1)
        axes.text(8, row, f"{limit.way} the view: {limit.below_px:.3g} px", va="center", bbox=box)
    page.text("""
        Depth goes as 1/y. A pixel's width on the ground is in proportion to depth, and its length is depth's
        derivative, so the two part ways: the fitted exponents are {across_exponent} and {along_exponent}.
        Between 50 and 40 px below the horizon lie {checks_50_to_40px} rows of checks; between 5 and 4 px,
        {checks_5_to_4px}; and between 1 and 0.5 px, {checks_1_to_0.5px}.""")
    words = {
        "ahead_per_y": "along",
        "across_per_x": "across",
        "size": "metres per pixel",
        "pixel": "one-pixel difference",
    }
    sizes = rates.query("offset_px == 0").melt(["below_px", "step"], TERMS[:2], "term", "size")
    page.lines(
        "rates", "A pixel's length and width on the centre column.", sizes, x="below_px", y="size",
        hue="term", dash="step", reverse_x=True, thresholds={"half a check": 0.5}, labels=LABELS | words,
    )  # fmt: skip
    page.text("""
        A GPU takes differences between pixels, not derivatives. In the last rows that matters: 0.5 px below
        the horizon the derivative is {length_last_row} checks, and the step to the next row down is
        {pixel_last_row}. Rounding matters far less: float32's differences are within {rounding_float32} of
        their value.

        ## The shape of the patch""")
    shown = rates.query("step == 'derivative' and below_px in (200, 100, 50)")
    caption = "One pixel's patch of ground, from above, on the centre column and {offset_px} px to its right."
    for axes, (below, patches) in zip(
        page.axes("patches", caption, 1, 3, sharex=True, sharey=True),
        shown.groupby("below_px", sort=False),
        strict=True,
    ):
        for patch, colour in zip(patches.itertuples(), ("C2", "C4"), strict=True):
            label = f"{patch.offset_px} px right" if patch.offset_px else "centre"
            axes.fill(*outline(patch), color=colour, alpha=0.7, label=label)
        axes.set(title=f"{below:g} px below the horizon", xlabel="across (cm)", aspect="equal")
    axes.figure.axes[0].legend(loc="upper center")
    axes.figure.axes[0].set(ylabel="ahead (cm)")
    axes.figure.set_size_inches(8, 4.6)
    page.text("""
        The patch is {elongation_constant}/y times as long as it is wide. Of the two cross terms, one
        vanishes: along a row, distance ahead changes by {ahead_per_x} of the width. The other vanishes only
        on the centre column. {offset_px} px to the side, a step down also moves {shear_constant}/y² m
        sideways, so the patch points away from the eye, and its elongation is {side_elongation_constant}/y.
        Looking straight down, the control, the exponent is {control_exponent} and the elongation
        {control_elongation}.

        ## The half-check rows

        Above the row where a pixel spans half a check, a check has fewer than two samples and needs
        filtering. That row, in pixels below the horizon:""")
    page.table(limits.pivot_table("below_px", "check_m", "way", sort=False).rename_axis("check (m)"))
    page.rule("""**Filter the ground anisotropically.** y pixels below the horizon, a pixel's patch is
        {elongation_constant}/y times as long as it is wide, and no precision cures that aliasing.""",
              gallery=False)  # fmt: skip


def outline(patch: Any) -> tuple[np.ndarray, np.ndarray]:
    """The corners of a pixel on the ground, in centimetres from its centre."""
    x, y = 100 * np.array([[-0.5, 0.5, 0.5, -0.5], [-0.5, -0.5, 0.5, 0.5]])
    return x * patch.across_per_x + y * patch.across_per_y, x * patch.ahead_per_x + y * patch.ahead_per_y


if __name__ == "__main__":
    run_script(__file__)
