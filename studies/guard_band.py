"""Does a guard band trade accuracy for fewer clipped triangles?

Seeded triangles of any slant pass through a point 4 m ahead, seen at a random pixel of a 1920 × 1080 frame
with a 90° horizontal field. Each is measured at that pixel. Their sizes double from 1/64 to 64 times that
distance, with as many of each, so the large ones run far off screen or behind the eye. The attribute runs
from 0 to 1.

The same triangles are clipped at the frustum, at guard bands that are so many frames wide, and at the near
plane alone. The homogeneous method draws them with no clipping at all. Nothing is snapped to subpixels,
and barycentric weights get no correction for thin pieces (`slivers="plain"`).

Parameters
----------
numbers
    The number types to try. The page is about the first.
guard_bands
    The widths of the guard bands, in frames. 1 is the frustum.
near
    The distance of the near plane, in metres.
texture_size
    How many texels the attribute spans.
triangles
    How many triangles there are of each size.
slow_triangles
    How many of them a type gets that runs one number at a time, such as mp256.
seed
    Chooses the triangles.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.studies.scenes.sampled import Family, ahead, centre, mixed, project, sweep, weights
from precision.study import Finding, Tables, run_script, uniform
from precision.study.exact import atan2
from precision.study.pictures import error_map, spacing
from precision.study.sweeps import lattice, require_positive
from precision.study.tallies import faults, ratio, rows_of, summary

QUICK = {"triangles": 20, "slow_triangles": 1}
UNITS = {"guard_band": "frames"}
WIDTH, HEIGHT, DISTANCE = 1920, 1080, 4
METHODS = ("barycentric", "plane")


def clipper(guard_band: float) -> dict[str, Any]:
    """The settings for a guard band. An infinite one leaves only the near plane."""
    planes: dict[str, Any] = {"guard_band": guard_band} if guard_band < np.inf else {"planes": ("near",)}
    return planes | {"slivers": "plain"}


def family(labels: pd.DataFrame, near: float, seed: int) -> Family:
    r = uniform(seed, len(labels), 13).T
    px, py = centre(WIDTH * r[:, [0]]), centre(HEIGHT * r[:, [1]])
    seen = DISTANCE * np.hstack([2 * px / WIDTH - 1, (HEIGHT - 2 * py) / WIDTH, np.ones_like(px)])
    corners = (r[:, 2:11].reshape(-1, 3, 3) - 0.5) * labels["size_m"].to_numpy()[:, None, None]
    view = corners + (seen - mixed(weights(r[:, [11]], r[:, [12]]), corners))[..., None]
    camera = ahead(2 * atan2(HEIGHT, WIDTH), near, aspect=Fraction(WIDTH, HEIGHT))
    positions = project(camera, *view.transpose(1, 0, 2)).astype(np.float32)
    return Family(pr.case_from_arrays(positions, {"u": [0, 0.5, 1]}, (WIDTH, HEIGHT)), labels, px, py)


def study(
    numbers: Sequence[str] = ("float32", "float64", "mp256", "exact"),
    guard_bands: Sequence[int] = (1, 2, 4, 16, 64, 256, 1024),
    near: float = 0.1,
    texture_size: int = 2048,
    triangles: int = 800,
    slow_triangles: int = 4,
    seed: int = 0,
) -> Tables:
    require_positive(guard_bands=guard_bands, near=near, texture_size=texture_size)
    members = family(sweep(triangles, size_m=[DISTANCE * 2**n / 64 for n in range(13)]), near, seed)
    bands = [*sorted(guard_bands), np.inf]
    runs, frames = [*product(METHODS, bands), ("homogeneous", np.inf)], []
    for number in numbers:
        chosen = members.sized_for(number, slow_triangles)
        frames += [
            chosen.errors(number=number, method=m, **clipper(band)).assign(guard_band=band)
            for m, band in runs
        ]
    samples, by = pd.concat(frames, ignore_index=True), ["number", "method", "guard_band"]
    errors = summary(samples, by, slide_px=samples["slide_px"], texels=samples["error"] * texture_size)
    groups = samples.groupby(by, sort=False)
    errors["p99_slide_px"] = groups["slide_px"].quantile(0.99, interpolation="higher").to_numpy()
    errors["clipped_percent"] = 100 * groups["clipped"].sum().to_numpy() / groups.size().to_numpy()

    first = members.sized_for(numbers[0], slow_triangles)
    unguarded = rows_of(samples, number=numbers[0], method="plane", guard_band=np.inf)
    worst = first.case.take(unguarded.sort_values("slide_px", kind="stable")["triangle"].iloc[-1])
    pixels, maps = lattice((WIDTH, HEIGHT), spacing(numbers[0], 24)), []
    for method, band in product(METHODS, dict.fromkeys([bands[0], bands[len(bands) // 2], np.inf])):
        table = pr.measure(worst, numbers[0], method, pixels=pixels, **clipper(band))
        maps.append(error_map(table, "slide_px", method=method, guard_band=band))
    tries = [first.errors(number=numbers[0], method="plane", anchor=i, **clipper(np.inf)) for i in range(3)]
    anchors = pd.DataFrame({"best_slide_px": np.min([table["slide_px"] for table in tries], axis=0)})
    return {"errors": errors, "_samples": samples, "_anchors": anchors, "maps": pd.concat(maps)}


def findings(
    errors: pd.DataFrame, _samples: pd.DataFrame, _anchors: pd.DataFrame, numbers: Sequence[str]
) -> Iterator[Finding]:
    own, bands = rows_of(errors, number=numbers[0]), errors["guard_band"].unique()
    plane, homogeneous = rows_of(own, method="plane"), rows_of(own, method="homogeneous").iloc[0]
    by_run = own.set_index(["method", "guard_band"])
    yield Finding(
        "tightest", bands[0], "frames", f"the smallest guard band; errors are those of {numbers[0]}"
    )
    ends = {"tight": (bands[0], "the smallest guard band"), "near": (np.inf, "the near plane alone")}
    for end, (band, clipper) in ends.items():
        share = by_run["clipped_percent"]["plane", band]
        yield Finding(f"{end}_clipped_percent", share, "%", f"triangles cut by {clipper}")
        for method, column in product(METHODS, ("p99", "worst")):
            slide, words = by_run[f"{column}_slide_px"][method, band], f"{method}, clipped at {clipper}"
            yield Finding(f"{method}_{end}_{column}_px", slide, "px", f"{column} slide, {words}")
    worst = rows_of(own, method="barycentric")["worst_slide_px"].max()
    yield Finding("barycentric_worst_px", worst, "px", "worst slide, barycentric, under any band")

    saved = plane["clipped_percent"].iloc[0] - plane["clipped_percent"]
    enough = plane[saved >= 0.75 * saved.max()].iloc[0]
    words = "smallest band that saves ¾ of the clipping that any can"
    yield Finding("enough", enough["guard_band"], "frames", words)
    cost = ratio(enough["p99_slide_px"], plane["p99_slide_px"].iloc[0])
    yield Finding("enough_cost", cost, "times", "the plane's p99 slide there, over that at the smallest band")

    for method in ("barycentric", "homogeneous"):
        texels = by_run["worst_texels"][method, np.inf]
        yield Finding(f"{method}_worst_texels", texels, "texels", f"worst error, {method}, no side clipped")
    for column in ("p99", "worst"):
        slide = homogeneous[f"{column}_slide_px"]
        yield Finding(f"homogeneous_{column}_px", slide, "px", f"{column} slide with no clipping at all")
    best = _anchors["best_slide_px"].quantile(0.99, interpolation="higher")
    words = "p99 slide of the plane, no side clipped, at its best anchor"
    yield Finding("best_anchor_p99_px", best, "px", words)
    yield Finding("homogeneous_missed", homogeneous["missed"], "samples", "missed with no clipping at all")

    runs = [rows_of(_samples, number=numbers[0], method="plane", guard_band=band) for band in bands]
    whole = pd.DataFrame(np.transpose([run["error"] for run in runs]))[~runs[0]["clipped"].to_numpy()]
    changed = (whole.nunique(axis=1, dropna=False) > 1).sum()
    yield Finding("whole", len(whole), "triangles", "not cut by the smallest guard band")
    yield Finding("whole_changed", changed, "triangles", "those among them whose error depends on the band")
    yield faults(errors)


if __name__ == "__main__":
    run_script(__file__)
