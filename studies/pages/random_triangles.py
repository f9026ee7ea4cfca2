"""The page of random_triangles."""

import numpy as np
import pandas as pd

from precision.report import VISIBLE, Page
from precision.studies.random_triangles import RUN
from precision.study.tallies import rows_of


# fmt: off
def report(
    page: Page, summary: pd.DataFrame, histogram: pd.DataFrame, worst: pd.DataFrame, picture: pd.DataFrame
) -> None:
    number, method = summary[["number", "method"]].iloc[0]
    page.values |= {"number": number, "method": method}
    page.section("Rounding error", 6)
    swept = summary[summary["triangles"] == summary.groupby("family")["triangles"].transform("max")]
    game_is_safe = page["visible_game"] == 0 < page["visible_huge"]
    page.answer("""By the {method} method in {number}, the worst game-like triangle slides {worst_game} px,
        but {visible_huge:.0%} of huge ones and {visible_near_eye:.0%} of those that come near the eye slide
        more than {visible_px} px.""", when=game_is_safe,
        otherwise="""By the {method} method in {number}, {visible_game:.0%} of game-like triangles and
        {visible_huge:.0%} of huge ones are lost or slide more than {visible_px} px.""")
    page.faults(rows_of(swept, number=number, method=method).rename(columns={"triangles": "samples"}))
    slides = swept[RUN].merge(rows_of(histogram, measure="slide_px"))
    slides = slides.assign(nonfinite=slides["count"] * np.isinf(slides["up_to"]))
    slides = slides.assign(missed=slides["count"] * slides["up_to"].isna())
    labels = {"up_to": "slide (px)", "share": "share that slides further", "near_eye": "near the eye"}

    def plot(name: str, caption: str, hue: str, col: str | None = None, **chosen: str) -> None:
        figure = page.plot(
            name, caption, rows_of(slides, **chosen), "ecdfplot", value="up_to", along="x", weights="count",
            complementary=True, hue=hue, col=col, labels=labels, thresholds=VISIBLE,
        )
        figure.axes[0].set(yscale="log", ylim=(0.5 / swept["triangles"].max(), 1.5))

    caption = "{triangles} triangles in all, by the {method} method in {number}."
    plot("tails", caption, "family", number=number, method=method)
    caption = "The worst of them by any method: one of the family `{family}`, {method}, in {number}."
    page.heat_map("worst", caption.format(**picture.iloc[0]), picture, value="slide_px")
    page.text("""
        ## Typical and worst

        The median says little about the tail. By the {method} method in {number}, the median huge triangle
        slides {median_huge} px and the worst {worst_huge} px; near the eye they are
        {median_near_eye} and {worst_near_eye} px. A larger sweep finds worse ones.

        For thin triangles the method matters. The median sliver slides {sliver_barycentric}
        px by the barycentric method, {sliver_plane} px by plane equations and
        {sliver_homogeneous} px by the homogeneous method, whose cofactors cancel when a triangle
        is small or thin on screen.""",
        when=game_is_safe and page["sliver_homogeneous"] > page["sliver_barycentric"])
    plot("methods", "Each method in {number}.", "method", "family", number=number)
    caption = "Each type, by the {method} method. A curve levels off where triangles are NaN or not drawn."
    plot("numbers", caption, "number", "family", method=method)
    page.text("""
        ## Whether it shows

        The shares are of triangles that slide more than {visible_px} px, and that are out by more than half a
        texel of {texture_size}. The two differ: at the horizon a pixel spans thousands of texels, and near
        the eye a texel spans many pixels. The last three columns count triangles with such a sample. One
        that has a NaN, or no sample drawn, is in both shares but not in the worst slide, and a percentile
        that falls among those not drawn reads NaN.""")
    shares = swept[["visible_share", "half_texel_share"]].map("{:.1%}".format)
    columns = [*RUN, "median_px", "p99_px", "worst_px", *shares, "missed", "double", "nonfinite"]
    shown = swept.assign(**shares)[(swept["number"] == number) | (swept["method"] == method)]
    page.table(shown[columns].rename(columns=spaced))
    page.text("""
        ## The control

        On the first {control_triangles} triangles, the worst slide is {worst_mp128} px in mp128 and
        {worst_exact} px in exact rationals, where {faults_exact} have a pixel missed or not finite. So all
        of the above is rounding.""", when=page["worst_exact"] == page["faults_exact"] == 0)
    page.text("""
        ## The worst cases

        Each is a case file beside the tables: the worst finite slide of a family and type, or its first that
        is not finite. Its second line is the command that reproduces it.""")
    page.table(worst[worst["file"] != ""][["file", "method", "slide_px"]].rename(columns=spaced))
    page.rule("""**Cut up huge triangles.** In {number}, {visible_huge:.0%} of those with a radius of
        64 m to 16 km slide visibly, and {visible_game:.0%} of game-like ones.""",
        when=game_is_safe)


def spaced(column: str) -> str:
    return column.replace("_px", " (px)").replace("_", " ")
