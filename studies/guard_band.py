"""Does a guard band trade accuracy for fewer clipped triangles?

Seeded triangles of any slant pass through a point 4 m ahead, seen at a random pixel of a 1920 × 1080 frame
with a 90° horizontal field. Each is measured at that pixel. Their sizes double from 1/64 to 64 times that
distance, with as many of each, so the large ones run far off screen or behind the eye. The attribute runs
from 0 to 1.

The same triangles are clipped at the frustum, at guard bands that are so many frames wide, and at the near
plane alone. The homogeneous method draws them with no clipping at all. Nothing is snapped to subpixels.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.report import VISIBLE, Page
from precision.studies.scenes.sampled import Family, centre, mixed, sweep, weights
from precision.study import Finding, Tables, run_script, uniform
from precision.study.pictures import error_map
from precision.study.sweeps import lattice, require_positive
from precision.study.tallies import faults, ratio, rows_of, side_by_side, summary

QUICK = {"triangles": 20, "slow_triangles": 1}
UNITS = {"guard_band": "frames"}
WIDTH, HEIGHT, DISTANCE = 1920, 1080, 4
METHODS = ("barycentric", "plane")


def clipper(guard_band: float) -> dict[str, Any]:
    """The settings for a guard band. An infinite one leaves only the near plane."""
    return {"guard_band": guard_band} if guard_band < np.inf else {"planes": ("near",)}


def family(labels: pd.DataFrame, near: float, seed: int) -> Family:
    r = uniform(seed, len(labels), 13).T
    px, py = centre(WIDTH * r[:, [0]]), centre(HEIGHT * r[:, [1]])
    seen = DISTANCE * np.hstack([2 * px / WIDTH - 1, (HEIGHT - 2 * py) / WIDTH, np.ones_like(px)])
    corners = (r[:, 2:11].reshape(-1, 3, 3) - 0.5) * labels["size_m"].to_numpy()[:, None, None]
    x, y, z = (corners + (seen - mixed(weights(r[:, [11]], r[:, [12]]), corners))[..., None]).transpose(
        1, 0, 2
    )
    positions = np.stack([x, y * WIDTH / HEIGHT, z - 2 * near, z], axis=-1).astype(np.float32)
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
    pixels, maps = lattice((WIDTH, HEIGHT), 24), []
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
    yield Finding(
        "tightest", bands[0], "frames", f"the smallest guard band; errors are those of {numbers[0]}"
    )
    ends = {"tight": (bands[0], "the smallest guard band"), "near": (np.inf, "the near plane alone")}
    for end, (band, words) in ends.items():
        share = rows_of(own, method="plane", guard_band=band)["clipped_percent"].item()
        yield Finding(f"{end}_clipped_percent", share, "%", f"triangles cut by {words}")
        for method in METHODS:
            row = rows_of(own, method=method, guard_band=band)
            for column in ("p99", "worst"):
                value = row[f"{column}_slide_px"].item()
                yield Finding(
                    f"{method}_{end}_{column}_px",
                    value,
                    "px",
                    f"{column} slide, {method}, clipped at {words}",
                )
    worst = rows_of(own, method="barycentric")["worst_slide_px"].max()
    yield Finding("barycentric_worst_px", worst, "px", "worst slide, barycentric, under any band")
    plane = rows_of(own, method="plane")
    saved = plane["clipped_percent"].iloc[0] - plane["clipped_percent"]
    enough = plane[saved >= 0.75 * saved.max()].iloc[0]
    cost = ratio(enough["p99_slide_px"], plane["p99_slide_px"].iloc[0])
    yield Finding(
        "enough", enough["guard_band"], "frames", "smallest band that saves ¾ of the clipping that any can"
    )
    yield Finding("enough_cost", cost, "times", "the plane's p99 slide there, over that at the smallest band")
    for method in ("barycentric", "homogeneous"):
        row = rows_of(own, method=method, guard_band=np.inf)
        yield Finding(
            f"{method}_worst_texels",
            row["worst_texels"].item(),
            "texels",
            f"worst error, {method}, no side clipped",
        )
    for column in ("p99", "worst"):
        value = rows_of(own, method="homogeneous")[f"{column}_slide_px"].item()
        yield Finding(f"homogeneous_{column}_px", value, "px", f"{column} slide with no clipping at all")

    best = _anchors["best_slide_px"].quantile(0.99, interpolation="higher")
    yield Finding(
        "best_anchor_p99_px", best, "px", "p99 slide of the plane, no side clipped, at its best anchor"
    )
    missed = rows_of(own, method="homogeneous")["missed"].item()
    yield Finding("homogeneous_missed", missed, "samples", "missed with no clipping at all")

    runs = [rows_of(_samples, number=numbers[0], method="plane", guard_band=band) for band in bands]
    whole = pd.DataFrame(np.transpose([run["error"] for run in runs]))[~runs[0]["clipped"].to_numpy()]
    changed = (whole.nunique(axis=1, dropna=False) > 1).sum()
    yield Finding("whole", len(whole), "triangles", "not cut by the smallest guard band")
    yield Finding("whole_changed", changed, "triangles", "those among them whose error depends on the band")
    yield faults(errors)


def report(page: Page, errors: pd.DataFrame, maps: pd.DataFrame, numbers: Sequence[str]) -> None:
    own = rows_of(errors, number=numbers[0])
    page.section("Rounding error", 4)
    page.answer("""With plane equations, yes: clipping {near_clipped_percent:.0f}% of the triangles in place
        of {tight_clipped_percent:.0f}% takes {numbers[0]}'s 99th-percentile slide from {plane_tight_p99_px}
        to {plane_near_p99_px} px, while barycentric weights go from {barycentric_tight_p99_px} to
        {barycentric_near_p99_px} px.""")
    names = {band: f"guard band {band:,.0f}" for band in maps["guard_band"]}
    names |= {1: "frustum", np.inf: "near plane alone"}
    page.heat_map(
        "map", "The triangle on which the plane does worst, clipped in each way.",
        maps.assign(clipping=maps["guard_band"].map(names)), value="slide_px", row="method", col="clipping",
        frame=(WIDTH, HEIGHT),
    )  # fmt: skip
    page.text("""
        ## Error against the share clipped

        A plane is anchored at one vertex of its piece. The wider the band, the farther off screen that vertex
        can lie, and the larger the terms that must cancel at a visible pixel: the worst slide goes from
        {plane_tight_worst_px} to {plane_near_worst_px} px. Had each sample the best of its three anchors, the
        99th percentile would be {best_anchor_p99_px} px. Barycentric weights are measured from the pixel
        itself: their worst is {barycentric_tight_worst_px} px at the frustum, and {barycentric_worst_px} px
        under any band.

        The saving soon runs out, since {near_clipped_percent:.0f}% of these triangles cross the near plane
        and are cut under any band. A band of {enough} frames gets three quarters of it, for {enough_cost}
        times the plane's 99th-percentile slide. The shares belong to this mix of sizes; a scene of small
        triangles clips far fewer.
    """)
    labels = {
        "p99_slide_px": "99th-percentile slide (px)",
        "worst_slide_px": "slide (px)",
        "clipped_percent": "triangles clipped (%)",
    }
    page.lines(
        "share", "One point for each guard band. The homogeneous method clips nothing.",
        own.drop_duplicates(["method", "clipped_percent"], keep="last"), x="clipped_percent",
        y="p99_slide_px", nonfinite="nonfinite", hue="method", log="y", labels=labels, thresholds=VISIBLE,
    )  # fmt: skip
    page.lines(
        "band", "The same runs by guard band; at ∞ no side is clipped.", own, x="guard_band",
        y="worst_slide_px", median="median_slide_px", nonfinite="nonfinite", hue="method", labels=labels,
        thresholds=VISIBLE,
    )  # fmt: skip
    page.text("""
        ## No clipping at all

        The homogeneous method slides by {homogeneous_p99_px} px at the 99th percentile and
        {homogeneous_worst_px} px at worst. Its weak spot is the other end of the family: on small triangles
        seen edge-on, where a pixel holds many texels, it is out by up to {homogeneous_worst_texels} texels of
        {texture_size}, against {barycentric_worst_texels} for barycentric weights. It misses
        {homogeneous_missed} of the sampled pixels.

        ## Controls and other number types

        Of the {whole} triangles that no band cuts, {whole_changed} change with the band. In exact arithmetic
        clipping must cost nothing; the table gives the worst sampled slide in pixels, under any band. Samples
        missed, drawn twice or not finite: {faults}.
    """)
    page.table(side_by_side(errors, "worst_slide_px", "method"))
    page.rule("""**With plane equations, keep the guard band small.** {enough} frames saved most of the
        clipping, while clipping no side at all let the picture slide {plane_near_worst_px} px.""",
              gallery=False)  # fmt: skip


if __name__ == "__main__":
    run_script(__file__)
