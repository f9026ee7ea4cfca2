"""The page of `constant_depth`."""

import pandas as pd
import seaborn as sns

from precision.report import Page
from precision.studies.constant_depth import PICTURE
from precision.studies.pages._edges import negligible
from precision.study.tallies import finest


def report(
    page: Page, picture: pd.DataFrame, directions: pd.DataFrame, exact: pd.DataFrame, turned: pd.DataFrame
) -> None:
    is_method = negligible(exact, "error_px", page["span_80px_1deg"])
    page.section("Method error", 3)
    page.answer(
        """Parallel to the plane's vanishing line, and in no other: a {span_length} px span that misses it by
        1° is out by {span_80px_1deg} px, and a row of a floor banked {bank}° by {row_on_banked_floor} px.""",
        when=is_method and page["most_exact_directions"] == 1,
    )
    page.faults(turned)
    caption = "Linear steps along a row are right only where it has one depth."
    page.scene("planes", caption, picture, check="check", col="surface", row="drawn", frame=PICTURE.viewport)
    page.text("""## One exact direction

        The number of directions in which the error passes through zero is {most_exact_directions} on each
        plane. The ramp climbs to the right as well as ahead, so its direction is {exact_ramp}°. A plane
        that faces the camera squarely is the exception: it has one depth, and every direction is exact.""")
    axes = page.axes("directions", "A span's error as it turns, in float64. 0° is a row and 90° a column.")
    sns.lineplot(directions, x="direction_deg", y="error_px", hue="surface", style="surface", ax=axes)
    sns.move_legend(axes, "upper left", bbox_to_anchor=(1, 1), title=None)
    axes.set(xlabel="direction (deg)", ylabel="error (px)", xticks=range(-30, 141, 30))
    page.text("The control: spans laid along each vanishing line have only rounding left, here in pixels.")
    page.worst(exact, "error_px", "surface", "found_deg", labels={"found_deg": "direction found (deg)"})
    page.text(
        """The effect is nearly symmetric. The same {bank}° between span and floor costs
        {banked_span_on_level_floor} px when it is the span that turns, since the horizon is then farther
        away.""",
        when=0.8 * page["row_on_banked_floor"]
        < page["banked_span_on_level_floor"]
        < page["row_on_banked_floor"],
    )
    the_law(page, finest(turned), is_method)
    page.rule(
        """**Step linearly only along a plane's vanishing line.** Off it by α, a span of L px that lies h px
        from that line slides about L²α/4h px: {span_80px_1deg} px for one degree here.""",
        gallery=False,
        when=is_method,
    )


def the_law(page: Page, spans: pd.DataFrame, is_method: bool) -> None:
    page.text("""## The law L²α/4h

        A span L px long, h px below the horizon and turned α radians, is out by about L²α/4h. The lens and
        the eye's height enter only through h: here 80 px is a depth of {depth_80px} m.""")
    page.text(
        """Of the angles measured, the law is within 5% up to {law_holds_20px}° at h = 20 px,
        {law_holds_40px}° at 40 px and {law_holds_160px}° at 160 px. It fails in two ways. It is too low
        once the span's far end nears the horizon, and too high once sin α falls behind α. At 80 px the two
        nearly cancel, and it lasts to {law_holds_80px}°.""",
        when=is_method and page["law_holds_80px"] > max(page["law_holds_40px"], page["law_holds_160px"]),
    )
    spans = spans.assign(
        share=spans["error_px"] / spans["law_px"], h=spans["below_px"].map("h = {:g} px".format)
    )
    number = spans["number"].iloc[0]
    caption = f"In {number}. The grey bands are the law. Spans that would cross the horizon are left out."
    figure = page.lines(
        "law", caption, spans, x="angle_deg", y="error_px", hue="h", thresholds={"one pixel": 1}
    )
    band = {"color": "0.85", "linewidth": 6, "zorder": 1, "ax": figure.axes[0]}
    sns.lineplot(spans, x="angle_deg", y="law_px", units="h", estimator=None, **band)
    page.lines(
        "limits", "Where the law stops holding.", spans, x="angle_deg", y="share", hue="h", log="",
        thresholds={"+5%": 1.05, "−5%": 0.95}, labels={"share": "measured error over L²α/4h"},
    )  # fmt: skip
