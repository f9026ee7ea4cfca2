"""The page of `subdivision`."""

import pandas as pd

from precision.report import Page
from precision.studies.pages._edges import negligible
from precision.studies.scenes.planes import STRIP_FRAME
from precision.studies.subdivision import CUTS
from precision.study.tallies import finest

MEASURES = {"of_piece": "of a piece", "of_range": "of the range"}
LABELS = CUTS | {"percent": "jump in slope (%)", "worst_px": "worst slide (px)"}


def report(
    page: Page, picture: pd.DataFrame, cuts: pd.DataFrame, spans: pd.DataFrame, control: pd.DataFrame
) -> None:
    is_method = negligible(control, "error", page["geometric_16"])
    ratios_win = page["geometric_16_px"] < min(page["page_equal_16_px"], page["world_equal_16_px"])
    page.section("Method error", 2)
    page.answer(
        """Slowly: to hold every piece within {target:.0%}, an edge from {near_depth} m to {far_depth} m needs
        {geometric_pieces_for_1_percent} pieces of equal depth ratio, or {world_equal_pieces_for_1_percent} of
        equal length, and the slope still jumps at every join.""",
        when=page["geometric_pieces_for_1_percent"] > 1,
    )
    page.faults(cuts)
    caption = "A strip of floor drawn correctly, and stepped linearly in four pieces."
    page.scene("strips", caption, picture, check="check", col="drawn", wrap=2, frame=STRIP_FRAME, labels=CUTS)

    cuts, spans = finest(cuts), finest(spans)
    in_type = f"in {cuts['number'].iloc[0]}"
    page.text(
        """## The best cuts depend on what is counted

        With 16 pieces, the worst is out by {geometric_16:.1%} of a piece if the depth ratios are equal.
        Equal lengths give {world_equal_16:.1%} in the world and {page_equal_16:.1%} on the page: the same
        ratios, in reverse order. Error per piece falls as 1/n, and over the whole range as 1/n².

        That equal world lengths do much worse is only partly true. Their worst piece holds little of the
        attribute's range, so over the whole range they give {world_equal_16_range:.2%} against
        {geometric_16_range:.2%}, and with two pieces {world_equal_2_range:.1%} against
        {geometric_2_range:.1%}. Equal steps of √depth share that error out evenly, and give
        {root_equal_16_range:.2%}. In pixels the claim holds: {world_equal_16_px} px against
        {geometric_16_px} px, and {page_equal_16_px} px for equal lengths on the page.""",
        when=is_method and ratios_win,
    )
    coincide = " Equal lengths in the world and on the page coincide." if is_method else ""
    for name, words in MEASURES.items():
        caption = f"The worst error as a share {words}, {in_type}." + coincide * (name == "of_piece")
        labels = CUTS | {name: f"worst error ({words})"}
        page.lines(name, caption, cuts, x="pieces", y=name, hue="cut", labels=labels)

    page.text(
        """## The joins

        The value is continuous at a join, but its slope is not, and the eye sees a kink. With 16 pieces the
        largest jump is {geometric_16_jump} times for equal ratios, and {world_equal_16_jump} times for equal
        lengths, in the world or on the page.""",
        when=is_method,
    )
    joined = cuts.query("pieces > 1").assign(percent=lambda t: 100 * (t["slope_jump"] - 1))
    caption = f"The largest change of slope at a join, {in_type}.{coincide}"
    page.lines("joins", caption, joined, x="pieces", y="percent", hue="cut", labels=LABELS)

    page.text(
        """## Against a divide every few pixels

        A divide every 8, 16 or 32 px leaves {spans8_px}, {spans16_px} and {spans32_px} px on this
        {drawn_length} px edge, for {spans8_divides}, {spans16_divides} and {spans32_divides} divides. That
        is cutting into equal lengths on the page. It pays for its divides again on every row, where a cut in
        the mesh pays once, but adds vertices and triangles to set up.""",
        when=is_method,
    )
    costs = pd.concat([cuts, spans.assign(cut="a divide every N px")])
    caption, half = (
        f"The worst slide against the divides spent on one edge, {in_type}.",
        {"half a pixel": 0.5},
    )
    page.lines("cost", caption, costs, x="divides", y="worst_px", hue="cut", thresholds=half, labels=LABELS)

    page.text("## Control\n\nWith a divide per pixel, four pieces are out by this share of a piece:")
    page.worst(control, "error")
    page.rule(
        """**If you must step linearly, cut at equal depth ratios.** 16 such pieces slide {geometric_16_px}
        px, against {page_equal_16_px} px for equal lengths on the page and {world_equal_16_px} px for equal
        lengths in the world.""",
        gallery=False,
        when=is_method and ratios_win,
    )
