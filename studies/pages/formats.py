"""The page of `formats`."""

from typing import Any

import numpy as np
import pandas as pd

from precision.report import Page
from precision.studies.formats import largest_texture
from precision.study.tallies import rows_of

LABELS = {
    "fixed": "fixed point",
    "fraction_bits": "fraction bits",
    "total_bits": "bits in all",
    "worst_error": "error (share of the range)",
}
PANELS: dict[str, Any] = {"row": "kind", "col": "stage", "labels": LABELS}


def report(
    page: Page, scan: pd.DataFrame, needs: pd.DataFrame, named: pd.DataFrame, checks: pd.DataFrame
) -> None:
    one_bit_each = all(abs(page[f"{kind}_arithmetic_per_texture"] - 1) < 0.5 for kind in ("float", "fixed"))
    page.section("Rounding error", 5)
    page.answer("""For {typical_size} texels at a depth ratio of {typical_ratio}, a float needs
        {float_storage_total_bits} bits in storage, {float_arithmetic_total_bits} in arithmetic and
        {float_varying_total_bits} in the varying, where fixed point needs {fixed_storage_total_bits},
        {fixed_arithmetic_total_bits} and {fixed_varying_total_bits}; add up to {spare_bits} to each if all
        three are narrow at once.""")
    caption = """Each check is one texel. Narrow storage moves the picture, narrow arithmetic breaks it up,
        and a narrow varying skips texels."""
    page.scene("checks", caption, checks, check="check", row="fraction_bits", col="stage")
    page.text(
        """## The fewest bits

        Each doubling of the texture costs about a bit: {float_arithmetic_per_texture:.2f} in float arithmetic
        and {fixed_arithmetic_per_texture:.2f} in fixed.

        Each doubling of the depth ratio adds {float_storage_per_depth:.2f} fraction bits to float storage,
        {float_arithmetic_per_depth:.2f} to float arithmetic, {fixed_arithmetic_per_depth:.2f} to fixed
        arithmetic and {float_varying_per_depth:.2f} to a float varying. Fixed storage pays in integer bits,
        to hold w. The samples stay clear of the edges, so they see less than the whole of a large ratio,
        which these slopes reflect.""",
        when=one_bit_each,
    )
    words = "The narrowest format for each stage alone, with its sign and exponent or integer part."
    page.lines("needs", words, needs, x="depth_ratio", y="total_bits", hue="texture_size", log="x", **PANELS)
    formats = needs.pivot(index=["kind", "stage", "texture_size"], columns="depth_ratio", values="format")
    page.text("`e6m16` has 6 bits of exponent and 16 of fraction; `q6.13` has 6 before the point, 13 after.")
    page.table(formats.rename(columns="ratio {}".format).rename_axis(["kind", "stage", "texels"]))
    page.text("""
        The arithmetic's range is set by its edge functions, which are areas in square pixels; fixed point
        here has one format for every operation and the nearest w close to 1. A fixed-point varying that must
        hold 1 itself needs two integer bits. Cells that no width up to {most_fraction_bits} satisfies:
        {unmet}.

        ## The stages add up

        Each narrowest format may spend the whole half texel, and the varying's does. Used together, the three
        pass in {trios_passing} of {trios} cases; adding at most {spare_bits} fraction bits to each makes all
        pass.

        ## Is one more bit always better?

        The worst error rose at {rises} of {steps} steps to a wider fraction. In {lucky} cells a width passed
        while a wider one failed.""")
    caption = "The worst error of the samples drawn, by width, against half a texel of {typical_size}."
    page.lines(
        "scan", caption, scan, x="fraction_bits", y="worst_error", hue="depth_ratio", log="y",
        thresholds={"½ texel": 0.5 / page["typical_size"]}, **PANELS,
    )  # fmt: skip
    page.text("""## Named formats

        The texture size at which each format's worst error is half a texel, at a depth ratio of
        {typical_ratio}. A format with any fault gets 0. Wide formats are held back by the other stages'
        float64, except under *all*.""")
    named = rows_of(named, depth_ratio=page["typical_ratio"])
    page.worst(named.assign(size=np.floor(largest_texture(named))), "size", "number", columns="stage")
    page.rule(
        """**Budget one bit per doubling of the texture, at every stage.** At {typical_size} texels a float
        varying needs {float_varying_fraction_bits} fraction bits on its own, and float16 has 10.""",
        gallery=False,
        when=one_bit_each,
    )
