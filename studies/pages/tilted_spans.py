"""The page of `tilted_spans`."""

from typing import Any

import pandas as pd

from precision.report import Page
from precision.studies.tilted_spans import BANK, CONTROLS, DIVIDE, STAIRCASE
from precision.study.tallies import rows_of

LABELS = {"worst_px": "worst error (px)", "worst_texels": "worst error (texels)", "bank_deg": "bank (deg)"}
BY_WALK: dict[str, Any] = {"hue": "walk", "labels": LABELS}
COUNTS = {
    "walk": "walk, at 20°",
    "per_span": "operations a span",
    "per_pixel": "operations a step",
    "mean_span_px": "mean span (px)",
    "operations": "in all, a pixel",
    "divides": "divides a pixel",
}


def report(
    page: Page,
    picture: pd.DataFrame,
    by_bank: pd.DataFrame,
    by_depth: pd.DataFrame,
    by_number: pd.DataFrame,
    costs: pd.DataFrame,
    width: int,
    height: int,
) -> None:
    is_cheaper = page["banks_where_divide_is_cheaper"] == 0
    page.section("Open questions", 1)
    page.answer(
        """Yes: in float32, on a floor banked 20°, the staircase is at most {snapped_worst_px_20deg} px out,
        against {rows_worst_px_20deg} px for rows with a divide every {span_length} px, and it counts fewer
        operations than a divide per pixel.""",
        when=is_cheaper and page["snapped_worst_px_20deg"] < min(1, page["rows_worst_px_20deg"]),
    )
    page.faults(pd.concat([by_bank, by_number]))
    caption = "The floor banked 20°, drawn three ways, and the staircase's spans."
    page.scene("walks", caption, picture, check="check", col="walk", wrap=2, frame=(width, height))
    against_bank(page, by_bank[by_bank["walk"] != DIVIDE])
    close = picture.query("walk in (@DIVIDE, @STAIRCASE) and x < 96 and abs(y - 0.6 * @height) < 30")
    page.scene("close", "Close up, the half pixel shows as ragged edges.", close, check="check", col="walk")
    against_depth(page, by_depth[by_depth["walk"] != DIVIDE])
    page.text(
        """## Cost

        With set-up shared out, the staircase takes at most {snapped_operations} operations a pixel, and a
        divide per pixel at least {divide_operations}, though that counts a divide as no dearer than an add.
        To win, the divide would need spans shorter than {break_even_span} px, and their mean never falls
        below {shortest_mean_span} px. Neither count includes finding where spans begin and end.""",
        when=is_cheaper,
    )
    page.text("""Counts are not time. A row is written in order and its divides can run several at once, while
        a staircase enters a new row of memory at every stair. `python benchmarks/tilted_spans.py` times both
        as compiled loops, and prints the banks at which the divide is the faster on your machine.""")
    page.table(rows_of(costs, bank_deg=BANK)[list(COUNTS)].rename(columns=COUNTS))
    page.text("""## Controls

        At 0°, 45° and 90° there is nothing to snap, and only rounding is left. At 20° no number type can
        remove the stairs. The staircase's worst errors, in pixels:""")
    page.worst(by_number, "worst_px", "bank_deg", labels=LABELS)
    page.rule(
        """**Where divides are dear, walk a banked floor along one shared staircase,** and set each span up on
        its ideal line: {snapped_worst_px} px at worst in float32, for one divide a span. Time it first: steep
        spans are hard on the cache.""",
        gallery=False,
        when=page["snapped_worst_px"] < 1,
    )


def against_bank(page: Page, by_bank: pd.DataFrame) -> None:
    page.text("""## Against bank

        Stepping along a line of constant depth is exact. All that is left is that a pixel's centre lies up to
        half a pixel off the line, so the worst error at any bank is {snapped_worst_px} px, however long the
        span. Over all banks, the walk missed or repeated {pixels_not_once} pixels.

        At 20°, one span of {span_length} px along a row is out by {row_on_banked_floor} px, and the worst of
        the whole floor by {rows_worst_px_20deg} px. Such rows are the more accurate only up to
        {rows_better_up_to}° of the banks measured.

        Two things qualify this. Each span must be set up **on the ideal line**: with true values at its first
        and last pixel centres, which differ in depth, the error is {pixel_ends_worst_px_20deg} px at 20° and
        up to {pixel_ends_worst_px} px. And the staircase errs **everywhere**, which makes straight edges
        ragged. Its median pixel is {snapped_median_px_20deg} px out, where rows with a divide every 16 px
        have a median of {rows16_median_px_20deg} px and a worst of {rows16_worst_px_20deg} px.

        Those short spans are the real rival. They beat the staircase's worst pixel up to a bank of
        {rows16_better_up_to}°. On the texture, at 20°, they are {rows16_worst_texels_20deg} texels out
        against {snapped_worst_texels_20deg}.""")
    snapped = by_bank[~by_bank["bank_deg"].isin(CONTROLS)]
    caption = "In float32. Left out are 0°, 45° and 90°, where the staircase is exact."
    page.lines(
        "bank", caption, snapped.query("bank_deg >= 1"), x="bank_deg", y="worst_px", log="y", **BY_WALK
    )
    caption = "Near level, the staircase has few steps or none."
    page.lines("small_banks", caption, snapped.query("bank_deg <= 10"), x="bank_deg", y="worst_px", **BY_WALK)


def against_depth(page: Page, by_depth: pd.DataFrame) -> None:
    page.text("""## Against depth

        In pixels, depth makes no difference to the staircase: {near_px} px up to {near_depth} m, and {far_px}
        px at {far_depth} m. On a texture of {texels_per_m} texels a metre the same errors are {near_texels}
        and {far_texels} texels. They grow as depth squared, as does the strip of floor that one pixel spans,
        and stay about half of that strip.""")
    for unit in ("px", "texels"):
        caption = "The worst pixel in each band of depths, at 20°."
        bands = rows_of(by_depth, bank_deg=BANK)
        page.lines(f"depth_{unit}", caption, bands, x="depth_m", y=f"worst_{unit}", **BY_WALK)
    stairs = rows_of(by_depth, walk=STAIRCASE).query("bank_deg in (0.01, 1, 10, 20, 40, 60, 80, 89)")
    stairs = stairs.sort_values(["depth_m", "bank_deg"], ascending=[False, True])
    page.text("The staircase's worst error in texels, by the far side of each band and by bank in degrees:")
    page.worst(stairs, "worst_texels", "depth_m", columns="bank_deg", labels={"depth_m": "depth (m)"})
