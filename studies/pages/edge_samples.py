"""The page of edge_samples."""

from collections.abc import Sequence

import pandas as pd

from precision.report import Page
from precision.studies.edge_samples import WRONG
from precision.study.tallies import rows_of

LABELS = {
    "thickness_px": "thickness of the triangle (px)",
    "size_px": "size of the triangle (px)",
    "worst_overshoot": "worst overshoot (of the range)",
    "wrong_percent": "pixels out by over ¼ level (%)",
    "row": "rows under the horizon",
    "by_quad": "quad against gradient (levels)",
    "by_rounding": "rounding (levels)",
    "msaa": "samples",
    "evaluated": "evaluated at",
}


# fmt: off
def report(
    page: Page, overshoot: pd.DataFrame, centroid: pd.DataFrame, horizon: pd.DataFrame,
    numbers: Sequence[str], samples: Sequence[int],
) -> None:
    own, rows = rows_of(overshoot, number=numbers[0]), rows_of(horizon, number=numbers[0])
    follows_reach = page["reach_px"] / 2 < page["overshoot_px"] < 1.01 * page["reach_px"]
    cured = page["overshoot_centroid"] < 0.001
    quad_leads = 10 * page["horizon_rounding"] < WRONG
    page.section("Method error", 8)
    page.answer("""With {samples[0]} samples a value overshoots by up to {overshoot_px} px of its gradient,
        which is {overshoot_thinnest} times the whole range of a triangle ⅛ px thick. Centroid ends that, and
        moves the mip level by up to {centroid_shift}. Under the horizon, the last {wrong_rows:.0f} rows have
        a level that is out by over ¼. None of this is
        rounding.""", when=follows_reach and cured and quad_leads,
        otherwise="""In {numbers[0]} with {samples[0]} samples, a value overshoots by up to {overshoot_px} px
        of its gradient at the centre, and by {overshoot_centroid} of its range with centroid.""")
    page.faults(own)
    page.lines("overshoot", "The worst overshoot at the pixel's centre, in {numbers[0]}.",
        rows_of(own, evaluated="centre").sort_values("msaa", kind="stable"), x="thickness_px",
        y="worst_overshoot", hue="msaa", thresholds={"¼ of the range": WRONG}, labels=LABELS)
    page.text("""
        ## How far the centre overshoots

        A pixel is shaded when any of its samples is covered, and its centre can then be as far outside the
        triangle as that sample is from it: {reach_px} px with {samples[0]} samples. So the overshoot is at
        most that distance over the triangle's thickness. It passes a quarter of the range on triangles up to
        {strays_to_px} px thick: wires, blades of grass, and faces that are seen
        edge-on.""", when=follows_reach)
    page.text("""
        The worst overshoot of any triangle with {samples[0]} samples, as a share of its range. A type that
        runs one number at a time is tried on fewer triangles.""")
    page.worst(rows_of(overshoot, msaa=samples[0]), "worst_overshoot", "evaluated", labels=LABELS)
    page.text("""
        ## What centroid costs

        Centroid moves the value of a partly covered pixel to one of its samples, and the derivatives are not
        told. They take the quad's pixels to be one pixel apart, so the mip level moves by up to
        {centroid_shift}. Every edge of a mesh does this, not only its silhouette: the level is out by over ¼
        on {centroid_wrong_4}% of the pixels of triangles 4 px across, and on {centroid_wrong_64}% at 64
        px.""")
    page.lines("centroid", "How many pixels centroid puts out by over ¼ level, in {numbers[0]}.",
        rows_of(centroid, number=numbers[0]).sort_values("msaa", kind="stable"), x="size_px",
        y="wrong_percent", hue="msaa", log="x", labels=LABELS)
    page.text("""
        ## The last rows under the horizon

        A derivative is a difference over a whole pixel, and near the horizon the texture's scale changes a
        good deal within one. The level is out by over ¼ down to row {wrong_rows:.0f}, and by {horizon_worst}
        at the worst of these {horizons} horizons.

        As far as row {past_rows:.0f}, a quad can hold a helper pixel that is past the horizon. Its 1/w is
        negative, so its value is that of the floor behind the camera.""")
    page.lines("horizon", "The level from a quad against that of the true gradient, in {numbers[0]}: "
        "the worst and the median over the horizon's heights.", rows, x="row", y="by_quad",
        thresholds={"¼ level": WRONG}, labels=LABELS)
    page.text("""
        Those rows are at level {wrong_from_level} or beyond, past the last level of a texture of 4096, so a
        sampler hides the error. A pattern that is filtered with `fwidth` has no last level, and does
        not.""", when=page["wrong_from_level"] > 12)
    page.text("Rounding in {numbers[0]} adds at most {horizon_rounding}.")
    page.lines("rounding", "What rounding adds to the level, in each number type.", horizon, x="row",
        y="by_rounding", labels=LABELS)
    page.values["thin_px"] = page["reach_px"] / WRONG
    page.rule("""**Under MSAA, declare `centroid` what must stay in range on surfaces thinner than about
        {thin_px:.1f} px**: colours, normals and atlas coordinates. Take a texture's derivatives from a second
        varying without it.""", when=follows_reach and cured)
    page.rule("""**Do not trust a derivative in the last {wrong_rows:.0f} rows under the horizon.** Fade a
        procedural pattern out before them.""", when=quad_leads and page["wrong_rows"] < page["rows"])
