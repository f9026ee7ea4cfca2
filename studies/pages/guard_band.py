"""The page of guard_band."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from precision.report import VISIBLE, Page
from precision.study.tallies import rows_of


# fmt: off
def report(page: Page, errors: pd.DataFrame, maps: pd.DataFrame, numbers: Sequence[str]) -> None:
    own = rows_of(errors, number=numbers[0])
    worse = {m: page[f"{m}_near_p99_px"] > 3 * page[f"{m}_tight_p99_px"] for m in ("plane", "barycentric")}
    only_planes_pay = worse["plane"] and not worse["barycentric"]
    page.section("Rounding error", 4)
    page.answer("""With plane equations, yes: clipping {near_clipped_percent:.0f}% of the triangles in place
        of {tight_clipped_percent:.0f}% takes {numbers[0]}'s 99th-percentile slide from {plane_tight_p99_px}
        to {plane_near_p99_px} px, while barycentric weights go from {barycentric_tight_p99_px} to
        {barycentric_near_p99_px} px.""", when=only_planes_pay,
        otherwise="""In {numbers[0]}, the 99th-percentile slide of plane equations is {plane_tight_p99_px} px
        under the smallest guard band, and {plane_near_p99_px} px with no side clipped.""")
    page.faults(own[own["method"] != "homogeneous"])
    names = {band: f"guard band {band:,.0f}" for band in maps["guard_band"]}
    names |= {1: "frustum", np.inf: "near plane alone"}
    page.heat_map(
        "map", "The triangle on which the plane does worst, clipped in each way.",
        maps.assign(clipping=maps["guard_band"].map(names)), value="slide_px", row="method", col="clipping",

    )
    page.text("""
        ## Error against the share clipped

        A plane is anchored at one vertex of its piece. The wider the band, the farther off screen that vertex
        can lie, and the larger the terms that must cancel at a visible pixel: the worst slide goes from
        {plane_tight_worst_px} to {plane_near_worst_px} px. Had each sample the best of its three anchors, the
        99th percentile would be {best_anchor_p99_px} px. Barycentric weights are measured from the pixel
        itself: their worst is {barycentric_tight_worst_px} px at the frustum, and {barycentric_worst_px} px
        under any band.

        The saving soon runs out, since {near_clipped_percent:.0f}% of these triangles cross the near plane
        and are cut under any band. A band of {enough} frames gets three quarters of it, for {enough_cost}
        times the plane's 99th-percentile slide. The shares belong to this mix of sizes; a scene of small
        triangles clips far fewer.""", when=only_planes_pay)
    labels = {
        "p99_slide_px": "99th-percentile slide (px)",
        "worst_slide_px": "slide (px)",
        "clipped_percent": "triangles clipped (%)",
    }
    page.lines(
        "share", "One point for each guard band. The homogeneous method clips nothing.",
        own.drop_duplicates(["method", "clipped_percent"], keep="last"), x="clipped_percent",
        y="p99_slide_px", hue="method", log="y", labels=labels, thresholds=VISIBLE,
    )
    page.lines(
        "band", "The same runs by guard band; at ∞ no side is clipped.", own, x="guard_band",
        y="worst_slide_px", median="median_slide_px", hue="method", labels=labels,
        thresholds=VISIBLE,
    )
    page.text("""
        ## No clipping at all

        The homogeneous method slides by {homogeneous_p99_px} px at the 99th percentile and
        {homogeneous_worst_px} px at worst. Its weak spot is the other end of the family: on small triangles
        seen edge-on, where a pixel holds many texels, it is out by up to {homogeneous_worst_texels} texels of
        {texture_size}, against {barycentric_worst_texels} for barycentric weights. It misses
        {homogeneous_missed} of the sampled pixels.""",
        when=page["homogeneous_worst_texels"] > page["barycentric_worst_texels"])
    page.text("""
        ## Controls and other number types

        Of the {whole} triangles that no band cuts, {whole_changed} change with the band. In exact arithmetic
        clipping must cost nothing; the table gives the worst sampled slide in pixels, under any band.
    """)
    page.worst(errors, "worst_slide_px", "method")
    page.rule("""**With plane equations, keep the guard band small.** {enough} frames saved most of the
        clipping, while clipping no side at all let the picture slide {plane_near_worst_px} px.""",
              gallery=False, when=only_planes_pay)
