"""The page of subpixel."""

from collections.abc import Sequence

import pandas as pd

from precision.report import Page
from precision.studies.subpixel import SETUPS
from precision.study.tallies import rows_of


# fmt: off
def report(
    page: Page,
    errors: pd.DataFrame,
    coverage: pd.DataFrame,
    maps: pd.DataFrame,
    numbers: Sequence[str],
    subpixel_bits: Sequence[int],
) -> None:
    own, few, many = rows_of(errors, number=numbers[0]), min(subpixel_bits), max(subpixel_bits)
    labels = {setup: f"{setup} set-up" for setup in SETUPS} | {"error": "error (share of the range)"}
    for name, bits in {"few": few, "many": many}.items():  # so that {slide_px_few} is {slide_px_4_bits}
        page.values |= {id.replace(f"_{bits}_bits", f"_{name}"): value for id, value in page.values.items()}
        page.values[name] = bits
    snapping_leads = page["unsnapped_slide_px_few"] < page["slide_px_few"] / 4 and not own["nonfinite"].any()
    overshoots = snapping_leads and page["unsnapped_overshoot_few"] > page["overshoot_few"]
    page.section("Rounding error", 3)
    page.answer("""Snapping slides the picture by up to {slide_px_few} px with {few} bits, and
        {slide_px_many} px with {many}, whatever the triangle's size; planes from unsnapped positions
        remove that, but with {few} bits they let a sliver's attribute overshoot by
        {unsnapped_overshoot_few} times its range.""", when=overshoots,
        otherwise="""In {numbers[0]} with {few} subpixel bits, the picture slides by up to {slide_px_few} px
        with planes from the snapped positions, and {unsnapped_slide_px_few} px from the unsnapped.""")
    if not overshoots:  # otherwise they are the coverage that snapping changes, which has its own figure
        page.faults(own)
    page.heat_map(
        "map", "Ever thinner triangles in {numbers[0]}, each with an attribute from 0 to 1 across it.", maps,
        value="error", row="setup", col="bits", labels=labels,
    )
    page.text("""
        ## Size and thinness

        With snapped set-up the whole triangle is redrawn between moved vertices, so no point slides much
        farther than a vertex can: 0.707 of a grid step. The slide goes as the triangle's height to the power
        {slide_exponent:z.2f}, and the error in the attribute as the power {error_exponent:.2f}. Size and
        thinness thus matter only through their quotient, the height. At {lowest_px} px and {few} bits the
        error reaches {error_few} times the range. More than the whole range is possible on wrongly
        drawn pixels, where the truth is the triangle's plane carried past its edge.""", when=snapping_leads)
    page.lines(
        "size", "Error in {numbers[0]} at the pixels drawn, from {triangles} triangles a point.", own,
        x="size_px", y="worst_error", median="median_error", hue="thinness",
        row="setup", col="bits", labels=labels | {"worst_error": labels["error"]},
    )
    page.text("""
        ## Snapped or unsnapped set-up

        Neither is free. Unsnapped planes leave only rounding: a slide of {unsnapped_slide_px_few} px
        in place of {slide_px_few} px at {few} bits. But a pixel that only the snapped triangle
        covers then gets a value from beyond the vertices' own, by up to {unsnapped_overshoot_few}
        times the range; snapped planes overshoot by {overshoot_few}. With {many} bits there is less
        to gain, as {numbers[0]} rounds positions too: the slide is {unsnapped_slide_px_many} px in
        place of {slide_px_many} px.

        Coverage is the same either way. With {few} bits, {missed_percent_few}% of the pixels that
        the thinnest triangles cover are missed. In a mesh a neighbour draws them, so they are no cracks.""",
        when=overshoots)
    wrong = rows_of(coverage, number=numbers[0]).rename(columns=lambda name: name.removesuffix("_percent"))
    page.lines(
        "coverage", "Pixels missed, and drawn though not covered. The thinnest triangles give few samples.",
        wrong.melt(["bits", "height_px"], ["missed", "extra"], "fault", "share"), x="height_px", y="share",
        hue="bits", dash="fault", labels={"share": "share of the covered pixels (%)"},
    )
    page.text("""
        ## Other number types

        The worst sampled slide in pixels. Snapping's share does not yield to a wider type; unsnapped set-up
        in exact arithmetic is the control. Slow types get {slow_triangles} triangles a point.
    """)
    page.worst(errors, "worst_slide_px", "setup", "bits")
    page.rule("""**Set up planes from the snapped positions, or clamp the result.** With {few} subpixel
        bits, unsnapped planes put a sliver's attribute {unsnapped_overshoot_few} ranges beyond its
        vertices' values.""", gallery=False, when=overshoots)
