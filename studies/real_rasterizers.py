"""What do real rasterizers do near w = 0, at the horizon, and to a triangle that they clip?

Each driver present draws the scenes of `near_w0`, `horizon_rows` and `split_choices` through OpenGL or
WebGL2, and every pixel is judged against the exact truth. The *model* beside them is our own
pipeline: barycentric, with no snapping. A weight reaches a driver as one more smooth varying, and is divided
by afterwards. The near-w = 0 frame is `near_size` pixels square. Rows are stored by device and driver
version, and a run replaces only those of the devices that it finds.

Parameters
----------
drivers
    The rasterizers to try: `gpu` for the machine's own, or a software driver's name.
numbers
    The number types of the model.
decades
    The tip of a triangle near w = 0 has w = 10 ** -decades.
near_size
    The side of that frame, in pixels.
triangles
    How many at each w.
eye_height
    Metres above the ground.
samples
    How many random triangles carry a `noperspective` value.
tolerance
    The error that spoils one of them.
seed
    Chooses the random triangles.
"""

import platform
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import pandas as pd

import precision as pr
from precision.studies.scenes import rasterizers as scenes
from precision.studies.scenes.ground import EYE_HEIGHT
from precision.studies.scenes.near import MEANINGS
from precision.study import Finding, Tables, run_script
from precision.study.sweeps import require_positive

KEEP_ROWS_PER = "device"
QUICK = {"decades": (0, 4, 20), "near_size": 32, "samples": 30}
UNITS = {"worst_relative": "of the value"}
DROPPED = "weight dropped (float32)"
FACTS = ["renderer", "version", "subpixel_bits", "fuses", "flushes_denormals", "closest_profile"]
RATES = ["closest_match_rate", "match_rate"]


def shards(
    drivers: Sequence[str] = ("gpu", "llvmpipe", "softpipe", "swiftshader"),
    numbers: Sequence[str] = ("float32", "float64"),
) -> list[dict[str, Any]]:
    for driver in set(drivers) - {"gpu", *pr.Gpu.DRIVERS}:
        raise pr.InputError(f"drivers: choose from gpu, {', '.join(pr.Gpu.DRIVERS)}, not {driver!r}")
    models = [{"driver": "", "number": number} for number in numbers]
    return [{"driver": driver, "number": "float32"} for driver in drivers] + models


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

    def tables(measure: scenes.Measure, facts: dict[str, Any]) -> dict[str, pd.DataFrame]:
        return scenes.ground(measure, eye_height) | {
            "near": scenes.near_w0(measure, decades, near_size, triangles, seed),
            "noperspective": scenes.clipped_noperspective(measure, samples, tolerance, seed),
            "faults": scenes.fault_maps(measure),
            "devices": pd.DataFrame([facts], columns=FACTS + RATES),
        }

    if not driver:
        model = partial(pr.measure, number=number, slivers="plain")  # the textbook formula
        found = labelled(tables(model, dict.fromkeys(FACTS, "")), f"{number} model", number, real=False)
        if number == "float32":
            dropped = scenes.ground(partial(model, carry_weight=False), eye_height)
            dropped = labelled(dropped, DROPPED, number, real=False)
            found |= {name: pd.concat([found[name], table]) for name, table in dropped.items()}
        return found
    try:
        gpu = pr.Gpu(None if driver == "gpu" else driver)
    except pr.InputError as error:
        print(f"real_rasterizers: {driver} is not measured: {error}")
        return {}
    with gpu:
        is_software = gpu.name in pr.Gpu.DRIVERS
        if driver == "gpu" and is_software:
            return {}
        facts = gpu.identify()
        found = tables(gpu.measure, facts | {name: str(facts[name]) for name in FACTS})
    # How a software driver fuses, flushes and rounds ties depends on the processor.
    processor = f", {platform.machine()}" if is_software else ""
    return labelled(found, f"{gpu.name} {gpu.release}{processor}", number, real=True)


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
        tips, floor, orders, counts = (table.query(rows) for table in (near, ground, splits, noperspective))
        if tips.empty:
            continue
        for id, value, unit, what in (
            ("near_lost", tips.nonfinite.sum(), "", "NaN or infinite pixels near w = 0"),
            ("ground_relative", floor.worst_relative.max(), "", "worst relative error in distance"),
            ("ground_slide", floor.worst_slide_px.max(), "px", "worst slide on the ground"),
            ("ground_nonfinite", floor.nonfinite.sum(), "", "NaN or infinite pixels on the ground"),
            ("orders_differ", orders.orders_differ_px.max(), "px", "most that vertex orders differ"),
        ):
            yield Finding(f"{id}_{who}", value, unit, f"{what}, in {words}")
        for meaning, what in MEANINGS.items():
            worst = tips.worst_relative[tips.meaning == meaning].max()
            yield Finding(f"{meaning}_{who}", worst, "", f"worst relative error, {what}, in {words}")
        spoilt = (100 * (counts.with_nan + counts.wrong) / counts.triangles).groupby(counts.way).max()
        for id, way in ("unclipped", "unclipped"), ("clipped", "clipped"), ("by_hand", "clipped, by hand"):
            statement = f"`noperspective` triangles NaN or wrong, {way}, in {words}"
            yield Finding(f"spoilt_{id}_{who}", spoilt[way], "%", statement)
    slide = ground.query("device == @DROPPED").worst_slide_px.max()
    yield Finding("ground_slide_dropped", slide, "px", "worst slide if a clipper gave new vertices weight 1")


if __name__ == "__main__":
    run_script(__file__)
