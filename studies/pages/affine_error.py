"""The page of `affine_error`."""

import pandas as pd
import seaborn as sns

from precision.report import Page
from precision.studies.pages._edges import agree, negligible
from precision.studies.scenes.edges import closed_form
from precision.studies.scenes.planes import STRIP_FRAME


def report(
    page: Page,
    picture: pd.DataFrame,
    profile: pd.DataFrame,
    edges: pd.DataFrame,
    triangles: pd.DataFrame,
    views: pd.DataFrame,
    controls: pd.DataFrame,
) -> None:
    page.section("Method error", 1)
    page.answer(
        """Only the ratio of the depths matters: from {near_depth} m to {far_depth} m, linear stepping is out
        by {worst_2_to_20:.1%} of the attribute's range, whatever the lens, the place in the frame or the
        drawn size.""",
        when=page["view_spread"] < page["worst_2_to_20"] / 100,
    )
    page.faults(views)
    caption = "A strip of floor from {near_depth} m to {far_depth} m, as two triangles."
    page.scene("strip", caption, picture, check="check", col="drawn", frame=STRIP_FRAME)

    page.text(
        """## Along an edge

        The drawn midpoint lies {midpoint_fraction:.1%} of the way along the world edge, at
        {midpoint_depth} m. It is 1/w that is linear on screen, so the depth there is the harmonic mean of
        the two ends. The error peaks {worst_at_2_to_20:.1%} of the way along the drawn edge.""",
        when=negligible(controls, "error", page["worst_2_to_20"]),
    )
    axes = page.axes("profile", "An attribute that runs from 0 to 1 along the edge, in float64.")
    sns.lineplot(profile.set_index("s").rename(columns={"value": "stepped linearly"}), ax=axes)
    axes.set(xlabel="fraction of the drawn edge", ylabel="fraction of the world edge")

    page.text(
        """## Against the depth ratio k

        The worst error is {worst_ratio_1.04:.1%} of the range at k = 1.04, {worst_ratio_2:.1%} at 2 and
        {worst_ratio_4:.1%} at 4. A triangle is no worse than its edge of largest ratio, wherever its third
        vertex lies: the worst pixel found has {triangle_over_edge:.2%} of that edge's error.""",
        when=negligible(controls, "error", page["worst_ratio_1.04"]) and page["triangle_over_edge"] < 1.001,
    )
    between = triangles.query("third == 'between'")
    both = pd.concat([edges.assign(shape="edges"), between.assign(shape="triangles")])
    both = both.assign(excess=both["ratio"] - 1, form=closed_form(both["ratio"]))
    coincide = agree(edges, "error", "ratio")
    caption = "The worst error." + " The number types coincide: more bits do not help." * int(coincide)
    labels = {"excess": "k − 1, for a depth ratio k", "form": "(√k − 1)/(√k + 1)"}
    page.lines("ratio", caption, both, x="excess", y="error", col="shape", reference="form", labels=labels)

    page.text("""## Other views of the same edge

        As a share of the range, these views differ by {view_spread}. In pixels the error goes with the drawn
        size, from {shortest_px} px to {longest_px} px.""")
    page.text("The worst error in pixels, and then as a share of the range:")
    page.worst(views, "error_px", "view", "length_px", labels={"length_px": "drawn length (px)"})
    page.worst(views, "error", "view")
    rounding_alone(page, controls)
    page.rule(
        """**Step linearly only where depth barely changes.** A depth ratio of 1.04 already costs
        {worst_ratio_1.04:.1%} of the range, and more bits do not help.""",
        when=negligible(controls, "error", page["worst_ratio_1.04"]),
    )


def rounding_alone(page: Page, controls: pd.DataFrame) -> None:
    page.text("## Controls\n\nEqual depths, an orthographic lens or a divide per pixel leave only rounding.")
    page.worst(controls, "error", "control")
    page.text("""
        At equal depths the error is not exactly zero. It is often said to be within one ulp, which holds
        for the formula alone. In float32, and in ulps of 1, the segment form t = as / (b(1 − s) + as) is out
        by up to {level_segment_float32}. The whole pipeline, which also rounds its vertices and the sample's
        position, is out by up to {level_pipeline_float32}.

        The segment form is the triangle form with one weight zero. Along a triangle's edge the two differ
        by {form_gap_float32} in float32 and {form_gap_float64} in float64, though the third vertex holds
        a value of 1000.""")
