"""The page of `real_rasterizers`."""

from typing import Any

import pandas as pd

import precision as pr
from precision.report import Page, escape
from precision.studies.scenes.near import MEANINGS
from precision.studies.scenes.rasterizers import SIZE

SHOWN = {
    "renderer": "renderer",
    "version": "version",
    "subpixel_bits": "subpixel bits",
    "fuses": "fuses",
    "flushes_denormals": "flushes denormals",
    "closest_profile": "closest profile",
    "closest_match_rate": "its match rate",
    "match_rate": "match rate of the fitted profile",
}
LABELS = MEANINGS | {
    "w": "the tip's w, or its weight",
    "worst_relative": "worst relative error",
    "below_px": "distance below the horizon (px)",
    "horizon": "the point in view",
    "split": "the point behind the eye",
    "error": "error in a value from 0 to 1",
}
BY_DEVICE: dict[str, Any] = {"y": "worst_relative", "hue": "device", "reverse_x": True, "labels": LABELS}


def report(
    page: Page,
    devices: pd.DataFrame,
    near: pd.DataFrame,
    ground: pd.DataFrame,
    noperspective: pd.DataFrame,
    faults: pd.DataFrame,
) -> None:
    real = devices.query("real")
    page.section("Rounding error", 7)
    if real.empty:
        page.answer("""No real rasterizer is recorded. Install the `gpu` extra and a driver, and run
            `precision run real_rasterizers`.""")
        return
    *names, last = map(escape, real.device.str.replace(r" (Mesa|Chromium) .*", "", regex=True).unique())
    page.values["names"] = f"{', '.join(names)} and {last}" if names else last
    page.answer(
        """On {names}, ground drawn with rates and weights slides by at most {ground_slide_real} px, but up to
        {spoilt_clipped_real:.0f}% of clipped triangles get a NaN or wrong `noperspective` value.""",
        when=page["spoilt_clipped_real"] > 0 and page["ground_nonfinite_real"] == 0,
        otherwise="""On {names}, ground drawn with rates and weights has {ground_nonfinite_real} NaN pixels
        and slides by up to {ground_slide_real} px, and up to {spoilt_clipped_real:.0f}% of clipped triangles
        get a NaN or wrong `noperspective` value.""",
    )
    caption = "A `noperspective` value on clipped triangles, named for what a cut edge's ends share."
    shown = beside_float32(faults)
    page.heat_map("faults", caption, shown, row="device", col="fault", frame=SIZE, labels=LABELS)
    page.text("""
        ## The devices

        This is what `precision gpu --identify` finds. A match rate is the share of pixels that our pipeline
        predicts in every bit. llvmpipe, softpipe and SwiftShader are software, and the first two share one
        clipper: they say nothing about any GPU.""")
    words = {"True": "yes", "False": "no", "None": "not snapped"}
    page.table(real[list(SHOWN)].replace(words).rename(columns=SHOWN))
    through_clipping(page, noperspective)
    on_the_ground(page, ground)
    near_w0(page, near)


def beside_float32(table: pd.DataFrame) -> pd.DataFrame:
    """The drivers, and the model in their own type. Other types would stretch a figure's scale."""
    return table.query("number == 'float32'")


def through_clipping(page: Page, counts: pd.DataFrame) -> None:
    page.text("""
        ## Do the drivers keep `noperspective` right through clipping?

        Up to {spoilt_clipped_real:.0f}% of the random clipped triangles have a pixel that is NaN, or out by
        more than {tolerance} of a value from 0 to 1. The controls are the drivers on unclipped triangles
        ({spoilt_unclipped_real:.0f}%), and the model.""")
    if counts.query("device.str.contains('Mesa') and way == 'clipped'").with_nan.any():
        page.text("""Mesa's clipper finds how far along an edge a new vertex lies on screen from x/w, whenever
            the two ends differ in *clip* x. An edge that an earlier plane has laid along the side of the
            frame has one x/w at both ends, which gives 0/0, or noise.""")
    unsplit = counts[counts.device.str.startswith("swiftshader")]
    page.text(
        """SwiftShader gives the clipper no values to mix, and has no NaN. Its few wrong triangles are as
        common unclipped: it sets up planes from positions snapped to 1/16 pixel.""",
        when=len(unsplit) > 0 and not unsplit.with_nan.any() and unsplit.wrong.nunique() == 1,
    )
    page.text("""The other way is to do it *by hand*: pass a·w and w as smooth values, and divide in the
        fragment shader. That leaves {spoilt_by_hand_real:.0f}%.""")
    spoilt = counts[["device", "way", "triangles", "with_nan", "wrong"]]
    page.table(spoilt.rename(columns={"with_nan": "with NaN"}))
    page.text("The worst finite error. A driver that snaps its vertices misses or adds some edge pixels.")
    page.worst(counts, "worst_error", "device", columns="way")
    page.rule(
        """**On a triangle that may be clipped, test `noperspective` before you trust it.** Up to
        {spoilt_clipped_real:.0f}% came out NaN or wrong on the drivers recorded. Pass a·w and w as smooth
        values, and divide.""",
        gallery=False,
        when=page["spoilt_clipped_real"] > page["spoilt_by_hand_real"],
    )


def on_the_ground(page: Page, ground: pd.DataFrame) -> None:
    page.text(
        """## Does the rate-and-weight pair survive a real clipper?

        Yes. A driver knows nothing of weights, and need not: it mixes the weight like any other varying,
        which is just what carrying it means.""",
        when=page["ground_slide_real"] < pr.VISIBLE_SLIDE_PX and page["ground_nonfinite_real"] == 0,
    )
    page.text("""The worst slide of any pixel, in pixels. *Weight dropped* is a clipper that gives its new
        vertices weight 1.""")
    page.worst(ground, "worst_slide_px", "device", columns="scene", labels=LABELS)
    page.text("""A program cannot choose a driver's split, but the vertex that a triangle starts from can move
        it. The three orders differ by at most {orders_differ_real} px.""")
    caption = "The worst error in the distance ahead, in bands of rows, each at its lower end."
    page.lines("ground", caption, beside_float32(ground), x="below_px", col="scene", **BY_DEVICE)


def near_w0(page: Page, near: pd.DataFrame) -> None:
    page.text("""
        ## Near w = 0

        The worst relative error, for a vertex that flies off screen, nears the eye or recedes. Mesa clips the
        first kind to the viewport before it sets up a plane. The second is never clipped, and its huge 1/w
        has to cancel in a plane equation.""")
    flying = near[near.meaning == "off_screen"].groupby(near.device.str.startswith("swiftshader"))
    page.text(
        """SwiftShader [never splits](../split_choices/README.md#not-splitting-at-all), and sets up its planes
        from the vertex that has flown off screen. Once that is past what 32-bit fixed point can count, the
        value is lost.""",
        when=flying.worst_relative.max().get(True, 0) > 0.1,
    )
    page.worst(near, "worst_relative", "device", columns="meaning", labels=LABELS)
    shown = beside_float32(near[near.w >= near.w.drop_duplicates().nlargest(7).min()])
    caption = "The worst pixel of {triangles} triangles, at the largest w. The table above covers every w."
    page.lines("near", caption, shown, x="w", col="meaning", **BY_DEVICE)
