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

Parameters
----------
numbers
    The number types to try. The answer is given for the first.
methods
    The interpolation methods to try.
azimuths, elevations
    The three corners of the triangle, in degrees.
width
    The frame's, in pixels.
sizes
    Of the other triangles, in degrees.
texture_width
    The width of the equirectangular map, in texels.
texture_widths
    More widths for which to find a dome.
lookup_number
    The number type of the other triangles and the domes.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.studies.scenes import sky
from precision.study import Finding, Tables, run_script
from precision.study.sweeps import lattice
from precision.study.tails import TWO_DIGITS, rounded_up
from precision.study.tallies import FAULTS, fault_counts, growth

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
        raise pr.InputError("sizes must lie between 0 and 180 degrees, and every width be at least 16")
    given = sky.attributes(np.array([azimuths, elevations], float)[:, None])
    directions = np.pad(given["direction"], [(0, 0), (0, 0), (0, 1)])
    frame, rays = (width, width * 9 // 16), []
    cases = {
        name: pr.case_from_arrays(directions, given, frame, camera={"eye": [0, 0, 0], **camera})
        for name, camera in CAMERAS.items()
    }
    coarse = lattice(frame, 32, 5)
    for name, case in cases.items():
        truth = pr.Truth(case)
        run = {"camera": name, "truth_off_ray": sky.truth_off_ray(truth, coarse)}
        for number, method in product(numbers, methods):
            pixels = None if pr.number(number).compiles else coarse
            table = pr.Drawing(case, number, method, truth=truth).errors(pixels)
            rays.append(run | {key: table.attrs[key] for key in ("number", "method")} | worst_ray(table))
    return {
        "rays": pd.DataFrame(rays),
        "picture": picture(cases["level"]),
        "by_size": by_size(sizes, lookup_number),
        **domes(widths, lookup_number),
    }


def worst_ray(table: pd.DataFrame) -> dict[str, Any]:
    points = sky.judged(table)
    counts = fault_counts(points).sum()
    totals = {"pixels": len(points), "faults": counts[FAULTS].sum(), "shortest": points["length"].min()}
    return {**totals, **points[["direction_rad", "lookup_deg"]].max(), **counts}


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
            raise pr.InputError(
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
    off_ray, faults = rays["truth_off_ray"].max(), rays["faults"].sum()
    yield Finding("truth_off_ray", off_ray, "px", "the true direction's distance from its pixel")
    yield Finding("faults", faults, "pixels", "missed, extra, doubled or not finite, in all runs")
    for number, worst in correct.groupby("number", sort=False)["direction_rad"].max().items():
        words = f"worst angle from the ray in {number}, over the cameras and the correct methods"
        yield Finding(f"direction_worst_rad_{number}", worst, "rad", words)
    affine = np.degrees(rays[rays["method"] == "affine"]["direction_rad"].max())
    yield Finding("direction_worst_affine", affine, "deg", "the same without perspective correction")
    shortest, off = correct["shortest"].min(), correct["lookup_deg"].max()
    yield Finding("shortest", shortest, "", "least length of the interpolated unit directions")
    yield Finding("angle_lookup_worst", off, "deg", "worst angle between the ray and the interpolated angles")
    texels = off * texture_width / 360
    yield Finding("angle_lookup_texels", texels, "texels", "the same, at the map's equator")
    ids = ["horizon", "45", "85", "pole", "seam", "unwrapped"]
    for id, (place, rows) in zip(ids, by_size.groupby("place", sort=False), strict=True):
        small = rows.nsmallest(3, "size_deg")
        if small["size_deg"].nunique() > 1:
            exponent = round(growth(small["size_deg"], small["lookup_deg"]), 2) + 0.0
            yield Finding(f"exponent_{id}", exponent, "", f"error ∝ size to this power: {place}")
        yield Finding(f"smallest_{id}", small["lookup_deg"].iloc[0], "deg", f"smallest triangle: {place}")
    for row in needed[needed["texture_width"] == texture_width].itertuples():
        what = row.criterion.replace("_", " ")
        yield Finding(f"segments_{row.criterion}", row.segments, "", f"segments for under a texel in {what}")
        yield Finding(f"triangles_{row.criterion}", row.triangles, "", "that dome's triangles")


if __name__ == "__main__":
    run_script(__file__)
