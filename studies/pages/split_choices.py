"""The page of split_choices."""

from collections.abc import Sequence
from itertools import product

import pandas as pd

import precision as pr
from precision.report import VISIBLE, Page
from precision.studies.pages._ground import LABELS, SEAM, show
from precision.studies.scenes.ground import VIEWPORT
from precision.studies.scenes.near import MEANINGS
from precision.studies.split_choices import FANS, WEIGHTS
from precision.study.tallies import FAULTS, rows_of


# fmt: off
def report(
    page: Page,
    numbers: Sequence[str],
    rows: pd.DataFrame,
    causes: pd.DataFrame,
    splits: pd.DataFrame,
    mixes: pd.DataFrame,
    pictures: pd.DataFrame,
    diagonals: pd.DataFrame,
    maps: pd.DataFrame,
    tips: pd.DataFrame | None = None,
    horizons: pd.DataFrame | None = None,
) -> None:
    splits, mixes = rows_of(splits, number=numbers[0]), rows_of(mixes, number=numbers[0])
    # Tables from 0.1.0 have no `tips` or `horizons`, and count their faults in one column.
    faults = FAULTS if FAULTS[0] in splits else ["faults"]
    carried = rows_of(splits, weight="carried")
    weight_decides = (
        page["carried_slide"] < pr.VISIBLE_SLIDE_PX < page["dropped_slide"] and not carried.faults.any()
    )
    winding_spoils = page["spoilt_first_difference"] > 0 == page["spoilt_others"]
    page.section("Start here", 3)
    labels = LABELS | {fan: f"fan from the {fan}" for fan in FANS} | {w: f"weight {w}" for w in WEIGHTS}
    labels |= {"difference": "a + t(b − a)", "weighted": "(1 − t)a + tb", "mix_from": "the mix starts from"}
    page.answer("""Hardly, if the clipper carries the weight and neighbours start each mix from the same
        end: every split of the ground is then within {carried_slide} px in {numbers[0]}; drop the weight,
        and two splits of one triangle differ by {dropped_weight_split_gap} checks.""",
        when=weight_decides and page["spoilt_others"] == 0,
        otherwise="""In {numbers[0]}, the worst split slides {carried_slide} px with the weight carried, and
        {dropped_slide} px with it dropped.""")
    page.faults(carried)
    panels = show(
        page, "ground", "One triangle, cut by the near plane and split in both ways. The seam is in red; "
        "that of the left fan passes outside the frame.", pictures, row="weight", col="fan", labels=labels,
    )
    for axes, (_, fan) in zip(panels, product(WEIGHTS, FANS), strict=True):
        axes.plot(diagonals.x[diagonals.fan == fan], diagonals.y[diagonals.fan == fan], **SEAM)
    page.text("""
        Ground that [reaches the horizon](../horizon_rows/README.md) has two vertices of weight 0. Where the
        near plane cuts an edge from a point to a direction, the new vertex has a weight in between. A clipper
        that knows nothing of weights gives it 1. The four vertices then disagree about the ground, and each
        split picks its own wrong one.

        ## The weight""")
    page.lines(
        "rows", "Error on the centre column.",
        rows[rows.number.isin(numbers[:2])], x="below_px", y="error", dash="fan", col="weight",
        reverse_x=True, labels=labels,
    )
    page.text("""
        Half a pixel below the horizon the fans are {dropped_weight_fan_left} and {dropped_weight_fan_right}
        checks out with the weight dropped. With it carried, the worse is out by {carried_last_row_float32} of
        the value in float32, {carried_last_row_float64} in float64, and {carried_last_row_exact} in exact
        arithmetic, the control.

        The relative error there, with the weight carried, has three signed parts, which can cancel by luck:
        rounding the vertices, rounding the sample's own y, and the arithmetic.""")
    page.table(causes.set_index(["number", "fan"]).drop(columns="x"))
    page.heat_map(
        "slide", "How far the picture slides in {numbers[0]}: the error over the true change per pixel.",
        rows_of(maps, weight="dropped"), value="slide_px",
        log=False, row="weight", col="fan", frame=VIEWPORT, labels=labels,
    )
    page.text("""
        ## Every triangulation

        The frustum leaves more sides: a pentagon has 5 triangulations and a hexagon 14. Here are all
        {triangulations} of {triangles} seeded triangles. The **jump** is how far two pieces disagree on their
        seam, and the **kink** how far they disagree one pixel to its side.""")
    measures = {"slide_px": "error", "jump_px": "jump", "kink_px": "kink"}
    sizes = splits.melt(["weight", *faults], list(measures), "measure", "px")
    sizes.loc[sizes.measure != "slide_px", faults] = 0  # so that each is counted once
    page.plot(
        "splits", "Each dot is one triangulation in {numbers[0]}.", sizes.dropna(),
        "stripplot", value="px", x="measure", order=list(measures.values()), hue="weight", dodge=True,
        jitter=False, alpha=0.4, labels=labels | measures | {"px": "pixels of slide", "measure": ""},
        thresholds=VISIBLE,
    )
    page.text("""
        With the weight carried, the worst sample of any split slides {carried_slide} px. With it dropped the
        slide reaches {dropped_slide} px, yet **the value does not jump at the seam** ({dropped_jump} px at
        most): both pieces share the seam's two vertices, right or wrong. What breaks is the slope, by up to
        {dropped_kink} px per pixel. Where both directions are cut off there is no kink either, since every
        weight left is 1: the ground is smoothly wrong.""",
        when=weight_decides and page["dropped_jump"] < pr.VISIBLE_SLIDE_PX)
    page.text("""
        ## Which end, which formula, which plane first

        These triangles are about {size_m} m long, so that rounding in the clipper is large enough to hit
        pixels. Two neighbours walk their shared edge in opposite directions. If each mixes from the end that
        it meets `first`, their new vertices round differently. Starting from the end that is `inside` the
        plane, `outside` it or `nearer` to it gives both the same bits. In {numbers[0]}, with the near plane
        first, on {edge_pixels} pixels along the edges:""")
    columns = {"mix_from": "from", "mix": "formula", "median_slide_px": "median slide (px)"}
    columns |= {"worst_slide_px": "worst slide (px)", "jump_px": "jump (px)", "doubles": "double hits"}
    usual = rows_of(mixes, order="near first").replace({"mix": labels})
    page.table(usual[[*columns, "cracks", *faults]].rename(columns=columns))
    page.lines(
        "mixes", "The median triangle's worst slide in {numbers[0]}, under three orders of the planes.",
        mixes, x="mix_from", y="median_slide_px", hue="order", col="mix", labels=labels,
    )
    page.text("""
        Only `first` spoils the edge: {spoilt_first_difference} pixels with a + t(b − a), and
        {spoilt_first_weighted} with (1 − t)a + tb, which looks symmetric but is not, since t and 1 − t are
        rounded apart. The other rules spoil {spoilt_others} under all formulas and orders. As for accuracy,
        from the inside end the median triangle slides {slide_inside_weighted} px with (1 − t)a + tb, and
        {slide_inside_difference} px with a + t(b − a), which falls to {slide_nearer_difference} px from the
        nearer end. The order of the planes changes that by a factor of {order_factor} at most.""",
        when=winding_spoils)
    if tips is not None and horizons is not None:
        not_splitting(page, *(rows_of(table, number=numbers[0]) for table in (tips, horizons)))
    page.rule("""**Clip the weight like any other attribute.** Then the split does not matter; without it
        the ground slides by up to {dropped_slide} px.""", gallery=False, when=weight_decides)
    page.rule("""**Start a clipper's mix from the inside or the nearer end, never in winding order,** which
        left {spoilt_first_difference} cracks and double hits in {edge_pixels} edge pixels.""",
        when=winding_spoils)


def not_splitting(page: Page, tips: pd.DataFrame, horizons: pd.DataFrame) -> None:
    labels = LABELS | MEANINGS | {"w": "the tip's w, or its weight", "worst_slide_px": "worst slide (px)"}
    labels |= {"in view": "the point in view", "behind": "the point behind the eye", "unsplit": "not split"}
    limit = pr.VISIBLE_SLIDE_PX
    page.text("""
        ## Not splitting at all

        SwiftShader clips only positions, fills the polygon whole, and sets up its planes from the three given
        vertices. It has no seam and no new vertex's value to get wrong, and so no weight to drop. Here that
        method, `unsplit`, stands beside planes set up on each piece of a fan, in {numbers[0]}.""")
    page.text("""
        **At the horizon neither design shows.** The worst slide is {horizon_unsplit_float} px without a split
        and {horizon_split_float} px with one. With 8 subpixel bits it is {horizon_unsplit_snapped} and
        {horizon_split_snapped} px.""",
        when=page["horizon_unsplit_snapped"] < limit and page["horizon_split_snapped"] < limit)
    page.worst(horizons, "worst_slide_px", "scene", "snap", columns="design", labels=labels)
    page.lines(
        "tips", "The worst slide as one vertex, the tip, goes to w = 0 in three ways.", tips,
        x="w", y="worst_slide_px", hue="design", dash="snap", col="meaning", reverse_x=True, labels=labels,
        thresholds=VISIBLE,
    )
    overflows = page["flying_unsplit_float"] < limit and page["flying_split_snapped"] < limit
    overflows = overflows and page["flying_unsplit_snapped"] > limit
    page.text("""
        **Near w = 0, not splitting cures nothing, and once snapped it is far worse.** Unsnapped, a vertex
        that flies off screen costs {flying_unsplit_float} px without a split, and {flying_split_float} px
        with one. But a rasterizer snaps to 32-bit fixed point, which such a vertex soon overflows. A clipper
        has replaced it by then, and slides {flying_split_snapped} px; planes set up from the vertex itself
        slide {flying_unsplit_snapped} px.""", when=overflows)
    page.text("""
        A vertex that nears the eye is never clipped, and both designs slide by a pixel or more from
        w = {nearing_split} down.""", when=page["nearing_split"] == page["nearing_unsplit"])
    page.rule("""**If you set up planes from unclipped vertices, do not snap those far off screen.** Held at
        the end of 32-bit fixed point, one slid the picture by {flying_unsplit_snapped} px.""",
        gallery=False, when=overflows)
