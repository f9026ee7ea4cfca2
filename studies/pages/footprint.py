"""The page of `footprint`."""

import numpy as np
import pandas as pd

from precision.report import Page
from precision.studies.pages._ground import LABELS, show
from precision.studies.scenes.ground import HORIZON_Y
from precision.study.tallies import finest, rows_of

WORDS = LABELS | {
    "ahead_per_y": "along",
    "across_per_x": "across",
    "size": "metres per pixel",
    "pixel": "one-pixel difference",
}


def report(page: Page, rates: pd.DataFrame, limits: pd.DataFrame, pictures: pd.DataFrame) -> None:
    # A derivative is the difference of two close values. A narrow type leaves noise there, and no power law.
    is_geometry = abs(page["along_exponent"] + 2) < 0.01 and abs(page["across_exponent"] + 1) < 0.01
    page.section("Method error", 6)
    page.answer(
        """Far more along the view than across it: y pixels below the horizon, a pixel is {along_constant}/y²
        m long but {across_constant}/y m wide, so 1 m checks alias along the view within {half_check_along_1m}
        px of the horizon, and across it only within {half_check_across_1m} px.""",
        when=is_geometry and page["half_check_along_1m"] > 2 * page["half_check_across_1m"],
    )
    page.faults(rates)
    differences = rows_of(rates, view="ground", step="pixel", offset_px=0)
    rates, limits = rows_of(finest(rates), view="ground"), finest(limits)
    [axes] = show(page, "ground", "One sample a pixel, in float32.", pictures)
    for limit in rows_of(limits, check_m=1).dropna().itertuples() if is_geometry else ():
        row, box = float(HORIZON_Y) + limit.below_px, {"facecolor": "white", "edgecolor": "#e4002b"}
        words = f"aliases {limit.way} the view above {limit.below_px:.3g} px"
        axes.axhline(row, color="#e4002b", linewidth=1)
        axes.text(8, row, words, va="center", bbox=box)
    page.text(
        """Depth goes as 1/y. A pixel's width on the ground is in proportion to depth, and its length is
        depth's derivative, so the two part ways: the fitted exponents are {across_exponent} and
        {along_exponent}. Between 50 and 40 px below the horizon lie {checks_50_to_40px} rows of checks;
        between 5 and 4 px, {checks_5_to_4px}; and between 1 and 0.5 px, {checks_1_to_0.5px}.

        A GPU takes differences between pixels, not derivatives. In the last rows that matters: 0.5 px below
        the horizon the derivative is {length_last_row} checks, and the step to the next row down is
        {pixel_last_row}.""",
        when=is_geometry,
    )
    centre = rows_of(rates, offset_px=0)
    sizes = pd.concat(centre.assign(term=t, size=centre[t]) for t in ("ahead_per_y", "across_per_x"))
    caption = f"A pixel's length and width on the centre column, in {rates.number.iloc[0]}."
    page.lines(
        "rates", caption, sizes, x="below_px", y="size", hue="term", dash="step", reverse_x=True,
        thresholds={"half a check": 0.5}, labels=WORDS,
    )  # fmt: skip
    page.text("The step in metres to the next row down, as each number type draws it:")
    page.worst(differences, "ahead_per_y", "below_px", labels=LABELS)
    page.text(
        "Rounding matters far less: float32's differences are within {rounding_float32} of their value.",
        when=is_geometry and page["rounding_float32"] < 0.01,
    )
    if is_geometry:
        patch_shapes(page, rates.query("step == 'derivative' and below_px in (200, 100, 50)"))
        page.text("""## The half-check rows

            Above the row where a pixel spans half a check, a check has fewer than two samples and needs
            filtering. That row, in pixels below the horizon:""")
        page.table(limits.pivot_table("below_px", "check_m", "way", sort=False).rename_axis("check (m)"))
    page.rule(
        """**Filter the ground anisotropically.** y pixels below the horizon, a pixel's patch is
        {elongation_constant}/y times as long as it is wide, and no precision cures that aliasing.""",
        gallery=False,
        when=is_geometry,
    )


def patch_shapes(page: Page, rates: pd.DataFrame) -> None:
    page.text("## The shape of the patch")
    caption = "One pixel's patch of ground, from above, on the centre column and {offset_px} px to its right."
    panels = page.axes("patches", caption, 1, 3, sharex=True, sharey=True)
    x, y = np.array([[-50, 50, 50, -50], [-50, -50, 50, 50]])  # a pixel's corners, scaled to give centimetres
    for axes, (below, patches) in zip(panels, rates.groupby("below_px", sort=False), strict=True):
        for p, colour in zip(patches.itertuples(), ("C2", "C4"), strict=True):
            across, ahead = x * p.across_per_x + y * p.across_per_y, x * p.ahead_per_x + y * p.ahead_per_y
            label = f"{p.offset_px} px right" if p.offset_px else "centre"
            axes.fill(across, ahead, color=colour, alpha=0.7, label=label)
        axes.set(title=f"{below:g} px below the horizon", xlabel="across (cm)", aspect="equal")
    panels[0].legend(loc="upper center")
    panels[0].set(ylabel="ahead (cm)")
    panels[0].figure.set_size_inches(8, 4.6)
    page.text("""The patch is {elongation_constant}/y times as long as it is wide. Of the two cross terms, one
        vanishes: along a row, distance ahead changes by {ahead_per_x} of the width. The other vanishes only
        on the centre column. {offset_px} px to the side, a step down also moves {shear_constant}/y² m
        sideways, so the patch points away from the eye, and its elongation is {side_elongation_constant}/y.
        Looking straight down, the control, the exponent is {control_exponent} and the elongation
        {control_elongation}.""")
