"""What do real rasterizers do near w = 0, at the horizon, and to a triangle that they clip?

Each driver present draws the scenes of `near_w0`, `horizon_rows` and `split_choices` through OpenGL into a
float32 target, and every pixel is judged against the exact truth. The *model* beside them is the default
pipeline: barycentric, with no snapping. A weight reaches a driver as one more smooth varying, and is divided
by afterwards. The near-w = 0 frame is `near_size` pixels square. Rows are stored by device and driver
version, and a run replaces only those of the devices that it finds.
"""

import platform
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import pandas as pd

import precision as pr
from precision.devices.describe import facts
from precision.devices.identify import identify
from precision.devices.opengl.device import MESA_DRIVERS, Device
from precision.report import Page
from precision.report.pages.markdown import escape
from precision.studies import _rasterizers as scenes
from precision.studies.scenes.ground import EYE_HEIGHT
from precision.studies.scenes.near import MEANINGS
from precision.study import Finding, Tables, run_script
from precision.study.sweeps import require_positive

KEEP_ROWS_PER = "device"
QUICK = {"decades": (0, 4, 20), "near_size": 32, "samples": 30}
UNITS = {"worst_relative": "of the value"}
DROPPED = "weight dropped (float32)"
SHOWN = {
    "renderer": "renderer",
    "version": "OpenGL",
    "subpixel_bits": "subpixel bits",
    "fuses": "fuses",
    "flushes_denormals": "flushes denormals",
    "closest_profile": "closest profile",
    "closest_match_rate": "its match rate",
    "match_rate": "match rate of the fitted profile",
}
NO_DEVICE = {key: float("nan") if "rate" in key else "" for key in SHOWN}
LABELS = MEANINGS | {
    "w": "the tip's w, or its weight",
    "worst_relative": "worst relative error",
    "below_px": "distance below the horizon (px)",
    "horizon": "the point in view",
    "split": "the point behind the eye",
    "error": "error in a value from 0 to 1",
}


def shards(
    drivers: Sequence[str] = ("gpu", *MESA_DRIVERS), numbers: Sequence[str] = ("float32", "float64")
) -> list[dict[str, Any]]:
    for driver in set(drivers) - {"gpu", *MESA_DRIVERS}:
        raise pr.InputError(f"drivers: choose from gpu, {', '.join(MESA_DRIVERS)}, not {driver!r}")
    return [{"driver": d, "number": "float32"} for d in drivers] + [
        {"driver": "", "number": n} for n in numbers
    ]


def study(
    driver: str,
    number: str,
    decades: Sequence[int] = (0, 1, 2, 4, 6, 8, 12, 16, 24, 32),
    near_size: int = 128,
    triangles: int = 3,
    eye_height: Fraction = EYE_HEIGHT,
    samples: int = 300,
    tolerance: float = 0.01,
    seed: int = 0,
) -> Tables:
    require_positive(near_size=near_size, triangles=triangles, samples=samples)

    def tables(measure: scenes.Measure) -> dict[str, pd.DataFrame]:
        return scenes.ground(measure, eye_height) | {
            "near": scenes.near_w0(measure, decades, near_size, triangles, seed),
            "noperspective": scenes.clipped_noperspective(measure, samples, tolerance, seed),
            "faults": scenes.fault_maps(measure),
        }

    if not driver:
        found = tables(partial(pr.measure, number=number)) | {"devices": pd.DataFrame([NO_DEVICE])}
        found = labelled(found, f"{number} model", number, real=False)
        if number == "float32":
            dropped = scenes.ground(partial(pr.measure, carry_weight=False), eye_height)
            dropped = labelled(dropped, DROPPED, number, real=False)
            found |= {name: pd.concat([found[name], table]) for name, table in dropped.items()}
        return found
    try:
        device = Device(None if driver == "gpu" else driver)
    except pr.InputError as error:
        print(f"real_rasterizers: {driver} is not measured: {error}")
        return {}
    with device:
        if driver == "gpu" and device.name in MESA_DRIVERS:
            return {}
        identity = facts(identify(device.draw), device.renderer, device.version)
        row = {key: value if "rate" in key else str(value) for key, value in identity.items() if key in SHOWN}
        found = tables(partial(scenes.drawn_by, device)) | {"devices": pd.DataFrame([row])}
    # How a software driver fuses, flushes and rounds ties depends on the processor.
    processor = f", {platform.machine()}" * (device.name in MESA_DRIVERS)
    return labelled(found, f"{device.name} {device.release}{processor}", number, real=True)


def labelled(
    tables: dict[str, pd.DataFrame], device: str, number: str, real: bool
) -> dict[str, pd.DataFrame]:
    labels = {"device": device, "number": number, "real": real}
    return {name: pd.DataFrame({**labels, **table.reset_index(drop=True)}) for name, table in tables.items()}


def findings(
    near: pd.DataFrame, ground: pd.DataFrame, splits: pd.DataFrame, noperspective: pd.DataFrame
) -> Iterator[Finding]:
    yield Finding("devices_recorded", near.query("real").device.nunique(), "", "real rasterizers recorded")
    for who, rows in {"real": "real", "model": "device == 'float32 model'"}.items():
        words = "any real rasterizer" if who == "real" else "the float32 model"
        on_ground = ground.query(rows)
        for id, value, unit, what in (
            ("near_lost", near.query(rows).nonfinite.sum(), "", "NaN or infinite pixels near w = 0"),
            ("ground_relative", on_ground.worst_relative.max(), "", "worst relative error in distance"),
            ("ground_slide", on_ground.worst_slide_px.max(), "px", "worst slide on the ground"),
            ("ground_nonfinite", on_ground.nonfinite.sum(), "", "NaN or infinite pixels on the ground"),
            (
                "orders_differ",
                splits.query(rows).orders_differ_px.max(),
                "px",
                "most that vertex orders differ",
            ),
        ):
            yield Finding(f"{id}_{who}", value, unit, f"{what}, in {words}")
        for meaning in MEANINGS:
            sweep = near.query(f"{rows} and meaning == @meaning")
            yield Finding(
                f"{meaning}_{who}",
                sweep.worst_relative.max(),
                "",
                f"worst relative error, {LABELS[meaning]}, in {words}",
            )
        for id, way in {
            "unclipped": "unclipped",
            "clipped": "clipped",
            "by_hand": "clipped, by hand",
        }.items():
            counts = noperspective.query(f"{rows} and way == @way")
            spoilt = (100 * (counts.with_nan + counts.wrong) / counts.triangles).max()
            yield Finding(
                f"spoilt_{id}_{who}",
                spoilt,
                "%",
                f"`noperspective` triangles NaN or wrong, {way}, in {words}",
            )
    dropped = ground.query("device == @DROPPED").worst_slide_px.max()
    yield Finding(
        "ground_slide_dropped", dropped, "px", "worst slide if a clipper gave new vertices weight 1"
    )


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
    page.values["names"] = " and ".join(
        escape(name) for name in real.renderer.str.partition(" (")[0].unique()
    )
    page.answer("""On {names}, ground drawn with rates and weights slides by at most {ground_slide_real} px,
        but up to {spoilt_clipped_real:.0f}% of clipped triangles get a NaN or wrong `noperspective`
        value.""")
    page.heat_map(
        "faults", "A `noperspective` value on clipped triangles, named for what a cut edge's ends share.",
        faults.query("real or device == 'float32 model'"), row="device", col="fault", frame=scenes.SIZE,
        labels=LABELS,
    )  # fmt: skip
    page.text("""
        ## The devices

        This is what `precision gpu --identify` finds. A match rate is the share of pixels that our pipeline
        predicts in every bit. llvmpipe and softpipe are software, and share one clipper: they say nothing
        about any GPU.""")
    words = {"True": "yes", "False": "no", "None": "not snapped"}
    page.table(real[list(SHOWN)].replace(words).rename(columns=SHOWN))

    page.text("""
        ## Do the drivers keep `noperspective` right through clipping?

        Up to {spoilt_clipped_real:.0f}% of the random clipped triangles have a pixel that is NaN, or out by
        more than {tolerance} of a value from 0 to 1. The controls are the model on the same triangles
        ({spoilt_clipped_model:.0f}%) and the drivers on unclipped ones ({spoilt_unclipped_real:.0f}%).

        Mesa's clipper finds how far along an edge a new vertex lies on screen from x/w, whenever the two ends
        differ in *clip* x. An edge that an earlier plane has laid along the side of the frame has one x/w at
        both ends, which gives 0/0, or noise. The cure is to do it *by hand*: pass a·w and w as smooth values,
        and divide in the fragment shader. That leaves {spoilt_by_hand_real:.0f}%.""")
    counts = noperspective.drop(columns=["number", "real"])
    page.table(counts.rename(columns={"with_nan": "with NaN", "worst_error": "worst finite error"}))

    page.text("""
        ## Does the rate-and-weight pair survive a real clipper?

        A driver knows nothing of weights, and need not: it mixes the weight like any other varying, which is
        just what carrying it means. Over every pixel of both scenes, the worst slide is {ground_slide_real}
        px, with {ground_nonfinite_real:.0f} NaN pixels, against {ground_slide_model} px in the float32 model.
        A clipper that gave its new vertices weight 1 would slide by {ground_slide_dropped} px.

        A program cannot choose a driver's split, but the vertex that a triangle starts from can move it. The
        three orders differ by at most {orders_differ_real} px (the model: {orders_differ_model} px).""")
    options: dict[str, Any] = {
        "y": "worst_relative",
        "hue": "device",
        "nonfinite": "nonfinite",
        "labels": LABELS,
    }
    page.lines(
        "ground", "The worst error in the distance ahead, in bands of rows, each at its lower end. It "
        "reaches {ground_relative_real} on a driver and {ground_relative_model} in the float32 model.",
        ground, x="below_px", col="scene", reverse_x=True, **options,
    )  # fmt: skip
    page.text("""
        ## Near w = 0

        The worst relative error on a driver, and in the float32 model, is {off_screen_real} and
        {off_screen_model} for a vertex that flies off screen, {at_eye_real} and {at_eye_model} for one that
        nears the eye, and {at_infinity_real} and {at_infinity_model} for one that recedes. Mesa clips the
        first kind to the viewport before it sets up a plane. The second is never clipped, and its huge 1/w
        has to cancel in a plane equation. {near_lost_real:.0f} pixels on the drivers are NaN or infinite.""")
    page.lines(
        "near", "The worst pixel of {triangles} triangles at each w.", near, x="w", col="meaning",
        reverse_x=True, **options,
    )  # fmt: skip
    page.rule("""**On a triangle that may be clipped, test `noperspective` before you trust it.** Up to
        {spoilt_clipped_real:.0f}% came out NaN or wrong on the drivers recorded. Pass a·w and w as smooth
        values, and divide.""", gallery=False)  # fmt: skip


if __name__ == "__main__":
    run_script(__file__)
