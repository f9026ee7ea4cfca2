"""The page of `stepping`."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from precision.report import Page
from precision.study.tallies import FAULTS, rows_of

SAMPLER_STEP = 1 / 256  # texels


def report(
    page: Page, errors: pd.DataFrame, costs: pd.DataFrame, maps: pd.DataFrame, numbers: Sequence[str]
) -> None:
    own = rows_of(errors, number=numbers[0])
    is_whole = not own[FAULTS].to_numpy().any()  # otherwise its errors are only those of the survivors
    sums_drift = is_whole and page["incremental_span_texels"] > 2 * page["plane_span_texels"]

    def plot(name: str, caption: str, *sweeps: str, **options: Any) -> None:
        rows = own[own["sweep"].isin(sweeps)].replace({"sweep": {"position": "on grid"}})
        labels = {"worst_texels": f"error (texels of {page['texture_size']:,})"}
        page.lines(
            name, caption, rows, x=name, y="worst_texels", median="median_texels", hue="method",
            labels=labels, thresholds={"half a texel": 0.5}, **options,
        )  # fmt: skip

    page.values["worst"] = own["worst_texels"].max()
    page.section("Rounding error", 2)
    page.answer(
        """Repeated addition is the cheapest, at {incremental_operations} operations a pixel, but across
        {largest_span} px in {numbers[0]} it drifts by {incremental_span_texels} texels; a plane anchored at a
        vertex takes {plane_operations} and stays within {plane_span_texels}, and barycentric weights take
        {barycentric_operations} and stay within {barycentric_span_texels}.""",
        when=sums_drift,
        otherwise="In {numbers[0]}, the worst finite error of any method in any sweep is {worst} texels.",
    )
    page.faults(errors)
    caption = "A 512 px triangle in the frame's far corner, in {numbers[0]}."
    page.heat_map("map", caption, maps, value="error_texels", col="method", wrap=4)
    page.text(
        """## Span length

        The incremental method's median error grows as the span to the power {incremental_span_exponent:z.2f}.
        A random walk would give ½, but adding the same step within one binade rounds the same way each time.
        The exponents are {plane_span_exponent:z.2f} for the plane and {barycentric_span_exponent:z.2f} for
        barycentric weights.""",
        when=sums_drift and page["incremental_span_exponent"] > 0.75,
    )
    plot("span", "Triangles at the frame's origin, with no offset, in {numbers[0]}.", "span")
    page.text(
        """## Position in the frame

        Position matters to a plane that is anchored at the origin, whose constant term must cancel two large
        products: the exponent is {origin_position_exponent:z.2f}, and the error reaches
        {origin_position_texels} texels at {largest_position} px. Anchored at a vertex, the exponent is
        {plane_position_exponent:z.2f} and the error {plane_position_texels} texels.""",
        when=is_whole and page["origin_position_texels"] > 2 * page["plane_position_texels"],
    )
    page.text(
        """Vertices off the grid must be rounded and projected, which multiplies that plane's median error by
        {off_grid_factor}. This is so even at the origin, since clip space counts from the middle of the
        frame. It hides most of the differences between methods on small triangles.""",
        when=is_whole and page["off_grid_factor"] > 2,
    )
    plot("position", "Triangles of {base_span} px along the diagonal.", "position", "off grid", col="sweep")
    offsets_cost = is_whole and page["barycentric_offset_exponent"] > 0.5
    page.text(
        """## Attribute offset

        No method escapes an offset, because the result itself has fewer bits left for its fraction. At
        {largest_offset} repeats the worst errors are {barycentric_offset_texels} texels with barycentric
        weights, {plane_offset_texels} with the plane, and {incremental_offset_texels} with repeated addition,
        which pays that price again at every step.""",
        when=offsets_cost,
    )
    plot("offset", "Triangles of {base_span} px at the frame's origin.", "offset")
    page.text("""## Operations per pixel

        These are the operations of the traced formula that depend on the pixel's x, for one attribute. A
        multiply-add counts as two, and a running sum as one addition. Coverage and the set-up of each
        triangle and row are left out. The formulas are counted as written: a tuned barycentric loop would
        trade most of its divides for reciprocals.""")
    page.table(costs)
    page.text("## By number type\n\nThe worst sampled error in texels, over all sweeps.")
    page.worst(errors, "worst_texels", "method")
    page.rule(
        """**Take whole repeats out of texture coordinates before interpolating.** At {largest_offset}
        repeats, {numbers[0]} is {barycentric_offset_texels} texels out even with barycentric weights.""",
        when=offsets_cost and page["barycentric_offset_texels"] > SAMPLER_STEP,
    )
    page.rule(
        """**Anchor plane equations at a nearby vertex, and restart any running sum often.** After
        {largest_span} px a sum had drifted {incremental_span_texels} texels.""",
        gallery=False,
        when=sums_drift and page["incremental_span_texels"] > SAMPLER_STEP,
    )
