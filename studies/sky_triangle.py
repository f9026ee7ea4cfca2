"""Is a sky triangle's interpolated direction the pixel's own ray, and what do interpolated angles cost?

The vertices are unit directions of weight 0, transformed by a camera with no far plane. Each carries itself
as one attribute, and its azimuth and elevation as another. One camera is level, one rolled and turned aside,
and one zoomed in, so that it clips. Types that run on arrays are measured at every pixel, and
slower ones at every 32nd row and column. At those, the truth is also checked in rationals against the ray
that the camera's matrix gives.

A lookup's error is the angle between the ray and the direction of the interpolated angles. Its coordinate
error is the larger of the errors in azimuth and in elevation, which counts texels of an equirectangular map.
Other triangles, and those of a dome, are sampled at 169 points each. A fine dome is sampled at 48 rings, the
lowest and the highest among them. All worst values are maxima over samples.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.errors import InputError
from precision.measuring.truth import Truth
from precision.report import Page
from precision.studies import _sky as sky
from precision.study import Finding, Tables, run_script
from precision.study.sweeps import lattice
from precision.study.tails import TWO_DIGITS, rounded_up
from precision.study.tallies import growth

QUICK = {"width": 160, "methods": ("barycentric", "affine"), "texture_widths": (512,), "texture_width": 512}
CAMERAS: dict[str, dict[str, Any]] = {
    "level": {"target": [0, "0.45", -1], "fov_y_degrees": 60},
    "rolled": {"target": ["0.2", "0.3", -1], "up": [1, 3, 0], "fov_y_degrees": 100},
    "zoomed": {"target": ["-0.2", "0.4", -1], "fov_y_degrees": 25},
}
# What must stay under a texel: which of the two lookup errors, and up to which elevation.
CRITERIA = {"angle": (0, 90), "coordinates_below_60": (1, 60), "coordinates": (1, 90)}


def study(
    numbers: Sequence[str] = ("float32", "float64", "mp128", "exact"),
    methods: Sequence[str] = ("barycentric", "plane", "homogeneous", "affine"),
    azimuths: tuple[float, float, float] = (-40, 40, 0),
    elevations: tuple[float, float, float] = (5, 5, 50),
    width: int = 480,
    sizes: Sequence[float] = (0.25, 0.5, 1, 2, 4, 8, 16, 32, 64),
    texture_width: int = 4096,
    texture_widths: Sequence[int] = (1024, 16384),
    lookup_number: str = "float64",
) -> Tables:
    widths = sorted({texture_width, *texture_widths})
    if not all(0 < size < 180 for size in sizes) or min(width, *widths) < 16:
        raise InputError("sizes must lie between 0 and 180 degrees, and every width be at least 16")
    given = sky.attributes(np.array([azimuths, elevations], float)[:, None])
    directions = np.pad(given["direction"], [(0, 0), (0, 0), (0, 1)])
    frame, rays = (width, width * 9 // 16), []
    cases = {
        name: pr.case_from_arrays(directions, given, frame, camera={"eye": [0, 0, 0], **camera})
        for name, camera in CAMERAS.items()
    }
    coarse = lattice(frame, 32, 5)
    for name, case in cases.items():
        truth = Truth(case)
        run = {"camera": name, "truth_off_ray": sky.truth_off_ray(truth, coarse)}
        for number, method in product(numbers, methods):
            drawn = pr.Drawing(case, truth=truth, number=number, method=method)
            config = drawn.config
            points = sky.judged(drawn.table(drawn.tiles(None if config.number.compiles else coarse)))
            rays.append(
                run | {"number": config.number.name, "method": config.settings.method_name}
                | {"pixels": len(points), "faults": (~points["ok"]).sum(), "shortest": points["length"].min()}
                | dict(points[["direction_rad", "lookup_deg"]].max())
            )  # fmt: skip
    return {
        "rays": pd.DataFrame(rays),
        "picture": picture(cases["level"]),
        "by_size": by_size(sizes, lookup_number),
        **domes(widths, lookup_number),
    }


def picture(case: pr.Case) -> pd.DataFrame:
    points = sky.judged(pr.measure(case, "float32"))[["x", "y", "by_direction", "by_angles", "lookup_deg"]]
    points["lookup_deg"] = rounded_up(points["lookup_deg"], TWO_DIGITS)
    return points.astype(np.float32).astype({"x": np.int16, "y": np.int16})


def by_size(sizes: Sequence[float], number: str) -> pd.DataFrame:
    rows = []
    for size in sizes:
        places = {f"elevation {e}°": sky.equilateral(size, e) for e in (0, 45, 85)}
        places["on the pole"] = sky.equilateral(size, 90)
        azimuth, elevation = places["elevation 0°"]
        places["across the seam"] = np.stack([azimuth % 360 - 180, elevation])
        places["seam, unwrapped"] = np.stack([azimuth + 180, elevation])
        errors = sky.lookup_errors(np.concatenate(list(places.values()), axis=1), number)
        worst = errors.reshape(2, len(places), -1).max(axis=2)
        rows += [(number, place, size, *pair) for place, pair in zip(places, worst.T, strict=True)]
    return pd.DataFrame(rows, columns=["number", "place", "size_deg", "lookup_deg", "coordinate_deg"])


def domes(widths: Sequence[int], number: str) -> Tables:
    @cache
    def worst(segments: int, highest: int) -> np.ndarray:
        return sky.lookup_errors(sky.dome(segments, highest), number).max(axis=1)

    def error(criterion: str, segments: int) -> float:
        which, highest = CRITERIA[criterion]
        return worst(segments, highest)[which]

    def fewest(criterion: str, width: int) -> int:
        def is_enough(segments: int) -> bool:
            return error(criterion, segments) < 360 / width

        enough = next((2**n for n in range(3, 20) if is_enough(2**n)), None)
        if enough is None:
            raise InputError(
                f"no dome stays under a texel of {width} in {number}; choose a wider lookup_number"
            )
        choices = range(enough // 2, enough + 1, 4)
        return choices[bisect_left(choices, True, key=is_enough)]

    curves = [(number, c, 2**n, error(c, 2**n)) for c in CRITERIA for n in range(3, 14)]
    needed = pd.DataFrame(
        [(number, c, width, fewest(c, width)) for c in CRITERIA for width in widths],
        columns=["number", "criterion", "texture_width", "segments"],
    )
    return {
        "domes": pd.DataFrame(curves, columns=["number", "criterion", "segments", "error_deg"]),
        "needed": needed.assign(triangles=needed["segments"] * (needed["segments"] // 2 - 1)),
    }


def findings(
    rays: pd.DataFrame, by_size: pd.DataFrame, needed: pd.DataFrame, texture_width: int
) -> Iterator[Finding]:
    correct = rays[rays["method"] != "affine"]
    yield Finding(
        "truth_off_ray", rays["truth_off_ray"].max(), "px", "the true direction's distance from its pixel"
    )
    yield Finding(
        "faults", rays["faults"].sum(), "pixels", "missed, extra, doubled or not finite, in all runs"
    )
    for number, worst in correct.groupby("number", sort=False)["direction_rad"].max().items():
        statement = f"worst angle from the ray in {number}, over the cameras and the correct methods"
        yield Finding(f"direction_worst_rad_{number}", worst, "rad", statement)
    affine = np.degrees(rays[rays["method"] == "affine"]["direction_rad"].max())
    yield Finding("direction_worst_affine", affine, "deg", "the same without perspective correction")
    yield Finding(
        "shortest", correct["shortest"].min(), "", "least length of the interpolated unit directions"
    )
    worst = correct["lookup_deg"].max()
    yield Finding(
        "angle_lookup_worst", worst, "deg", "worst angle between the ray and the interpolated angles"
    )
    yield Finding(
        "angle_lookup_texels", worst * texture_width / 360, "texels", "the same, at the map's equator"
    )
    places = dict(
        zip(by_size["place"].unique(), ["horizon", "45", "85", "pole", "seam", "unwrapped"], strict=True)
    )
    for place, rows in by_size.groupby("place", sort=False):
        small = rows.nsmallest(3, "size_deg")
        if small["size_deg"].nunique() > 1:
            exponent = round(growth(small["size_deg"], small["lookup_deg"]), 2) + 0.0
            yield Finding(f"exponent_{places[place]}", exponent, "", f"error ∝ size to this power: {place}")
        yield Finding(
            f"smallest_{places[place]}", small["lookup_deg"].iloc[0], "deg", f"smallest triangle: {place}"
        )
    for row in needed[needed["texture_width"] == texture_width].itertuples():
        what = row.criterion.replace("_", " ")
        yield Finding(f"segments_{row.criterion}", row.segments, "", f"segments for under a texel in {what}")
        yield Finding(f"triangles_{row.criterion}", row.triangles, "", "that dome's triangles")


def report(
    page: Page, rays: pd.DataFrame, picture: pd.DataFrame, by_size: pd.DataFrame, domes: pd.DataFrame,
    needed: pd.DataFrame, texture_width: int,
) -> None:  # fmt: skip
    page.section("Open questions", 2)
    page.answer("""Yes, to {direction_worst_rad_float32} rad in float32, while
        interpolated angles miss the ray by {angle_lookup_worst}°, and need a dome of {segments_angle}
        segments to stay within a texel of a map {texture_width} wide.""")
    ways = {"by_direction": "from the interpolated direction", "by_angles": "from interpolated angles"}
    both = picture.melt(["x", "y"], list(ways), "way", "check")
    page.scene("sky", "Checks of 10° in azimuth and elevation.", both, check="check", col="way", labels=ways)
    page.text("""
        ## The direction is the ray
        Perspective correction gives the mix of the three directions that projects onto the pixel, and that is
        the pixel's ray. In rationals the true direction lands {truth_off_ray} px from its pixel, and the
        pipeline's is {direction_worst_rad_exact} rad from it: the control. Rounding adds
        {direction_worst_rad_float32} rad in float32 and {direction_worst_rad_float64} rad in float64;
        {faults} pixels were missed, extra or not finite.

        This holds for the direction only. Its length falls to {shortest}, so normalise it for anything but a
        cube map. And it needs the correction: without it the direction is {direction_worst_affine}° out.""")
    page.lines(
        "rays", "The worst angle between the interpolated direction and the ray.", rays, x="method",
        y="direction_rad", col="camera", labels={"direction_rad": "angle from the ray (rad)"},
    )  # fmt: skip
    page.text("""
        ## Angles are not linear
        Interpolated azimuth and elevation point up to {angle_lookup_worst}° away, or {angle_lookup_texels}
        texels of a map {texture_width} wide. That is the method's error, and no number type removes it.""")
    page.heat_map("lookup", "The lookup is right only at the corners.", picture, value="lookup_deg",
                  log=False, labels={"lookup_deg": "angle from the ray (degrees)"})  # fmt: skip
    page.text("""The error of a small triangle grows as its size to the power {exponent_horizon} on the
        horizon, {exponent_45} at 45° and {exponent_pole} on the pole, where a triangle is out by a fixed
        share of its size. Across the seam, where azimuth jumps from 180° to −180°, the power is
        {exponent_seam}: even the smallest triangle looks {smallest_seam}° away. Letting azimuth run on past
        180° cures that, and leaves the power {exponent_unwrapped}. No choice of azimuths cures a triangle
        around the pole.""")
    texel = {f"one texel of {texture_width}": 360 / texture_width}
    page.lines(
        "by_size", "Equilateral triangles, each turned eight ways. The unwrapped seam is on elevation 0°.",
        by_size, x="size_deg", y="lookup_deg", hue="place", thresholds=texel,
        labels={"size_deg": "diameter of its circumcircle (degrees)",
                "lookup_deg": "worst angle from the ray (degrees)"},
    )  # fmt: skip
    page.text("""
        ## How fine a dome must be
        Take square cells, vertices doubled along the seam, and at the pole a tip for each wedge that holds
        its middle azimuth. For a map {texture_width} wide, the answer depends on what "one texel" means:

        - **As an angle**, which is what the eye sees: {segments_angle} segments around, or {triangles_angle}
          triangles in the hemisphere. This grows as the square root of the map's width.
        - **As texture coordinates**, up to an elevation of 60°: {segments_coordinates_below_60} segments.
        - **As texture coordinates, up to the pole**, where texels become needles: {segments_coordinates}
          segments and {triangles_coordinates} triangles. The tip is out by half a wedge, so this grows with
          the width itself.""")
    words = {"coordinates_below_60": "coordinates, below 60°", "error_deg": "worst error (degrees)"}
    page.lines("domes", "A dome's worst lookup.", domes, x="segments", y="error_deg", hue="criterion",
               thresholds=texel, labels=words)  # fmt: skip
    table = needed.pivot(index="texture_width", columns="criterion", values="segments")[list(CRITERIA)]
    page.table(table.rename(columns=lambda c: f"segments: {words.get(c, c)}").rename_axis("map width"))
    page.rule("""**For a sky, interpolate the direction, and find its angles per pixel.** One triangle is
        then right to rounding, where interpolated angles are {angle_lookup_worst}° out.""")


if __name__ == "__main__":
    run_script(__file__)
