"""What does snapping to subpixels cost small and thin triangles, and should planes use snapped positions?

Each seeded triangle has a base of the given size, a height of size ÷ thinness, and any direction. Its
attribute runs from 0 on the base to 1 at the apex, the steep way, and its depth varies by up to 0.1% for each
pixel of its size. Coverage always uses the snapped vertices; the plane equations use either those or the
unsnapped ones.

A triangle smaller than a pixel seldom covers one. So each is placed to put a pixel centre at a random point
of its bounding rectangle, widened by the farthest that snapping can move a vertex. That samples every pixel
that it could cover or draw with the same chance.

Parameters
----------
numbers
    The number types to try. The page is about the first.
subpixel_bits
    Vertices are snapped to a grid of 2 ** -bits px, for each of these.
sizes
    The lengths of the triangles' bases, in pixels.
thinnesses
    How many times longer than high the triangles are.
triangles
    How many triangles there are of each size and thinness.
slow_triangles
    How many of them a type gets that runs one number at a time, such as mp256.
seed
    Chooses the triangles.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.studies.scenes.sampled import Family, centre, clip_space, draws, sweep
from precision.study import Finding, Tables, run_script, uniform
from precision.study.pictures import error_map
from precision.study.sweeps import require_positive
from precision.study.tallies import growth, rows_of, summary

QUICK = {"triangles": 100, "slow_triangles": 2}
VIEWPORT = (1920, 1080)
SETUPS = ("snapped", "unsnapped")
UNITS = dict.fromkeys(
    ["error", "worst_error", "median_error", "worst_overshoot", "median_overshoot"], "of the range"
)


def reach(bits: int) -> float:
    """The farthest that snapping moves a vertex, in pixels: half the diagonal of a grid cell."""
    return np.sqrt(0.5) / 2**bits


def family(labels: pd.DataFrame, bits: int, seed: int) -> Family:
    r = draws(labels, seed, 9)
    size, margin = labels[["size_px"]].to_numpy(), reach(bits)
    height = size / labels[["thinness"]].to_numpy()
    along = size * ([0, 1, 0] + [0, 0, 1] * r[:, [0]]) + margin - (size + 2 * margin) * r[:, [1]]
    across = height * [0, 0, 1] + margin - (height + 2 * margin) * r[:, [2]]
    t = 2 * r[:, [3]] - 1  # the tangent of half the angle, which gives a sine and cosine without libm
    cos, sin = (1 - t * t) / (1 + t * t), 2 * t / (1 + t * t)
    px, py = centre(400 + 1120 * r[:, [4]]), centre(400 + 280 * r[:, [5]])
    x, y = px + cos * along - sin * across, py + sin * along + cos * across
    positions = clip_space(x, y, 3 * (1 + size / 1000 * r[:, 6:]), VIEWPORT)
    return Family(pr.case_from_arrays(positions, {"u": [0, 0, 1]}, VIEWPORT), labels, px, py)


def slivers(seed: int, count: int = 11) -> pr.Case:
    """A row of upright triangles for the picture, each two thirds as wide as the one before."""
    r = uniform(seed, count, 5, "slivers").T
    width = 18 * np.cumprod(np.full(count, 2 / 3))[:, None]
    x = np.cumsum(width + 3)[:, None] - width * [1, 1, 0] + (2 + 2 * r[:, [0]]) * [0, 1, 0] + r[:, [1]]
    y = [1, 62, 1] + r[:, 2:]
    return pr.case_from_arrays(clip_space(x, y, np.ones_like(x), (88, 64)), {"u": [0, 0, 1]}, (88, 64))


def study(
    numbers: Sequence[str] = ("float32", "float64", "mp256", "exact"),
    subpixel_bits: Sequence[int] = (4, 8, 12),
    sizes: Sequence[float] = (0.25, 1, 4, 16, 64, 256),
    thinnesses: Sequence[int] = (1, 8, 64),
    triangles: int = 1200,
    slow_triangles: int = 8,
    seed: int = 0,
) -> Tables:
    require_positive(sizes=sizes, thinnesses=thinnesses)
    labels, frames, maps = sweep(triangles, size_px=sizes, thinness=thinnesses), [], []
    for bits in subpixel_bits:
        members = family(labels, bits, seed)
        for number, setup in product(numbers, SETUPS):
            options: dict[str, Any] = {"number": number, "subpixel_bits": bits, "setup_from": setup}
            table = members.sized_for(number, slow_triangles).errors(method="plane", **options)
            frames.append(table.assign(bits=bits, setup=setup))
            if number == numbers[0]:
                table = pr.measure(slivers(seed), method="plane", **options)
                maps.append(error_map(table, "error", bits=bits, setup=setup))
    samples = pd.concat(frames, ignore_index=True)
    overshoot = np.maximum(np.maximum(-samples["value"], samples["value"] - 1), 0)
    by = ["number", "setup", "bits", "thinness", "size_px"]
    errors = summary(samples, by, error=samples["error"], slide_px=samples["slide_px"], overshoot=overshoot)
    errors["height_px"] = errors["size_px"] / errors["thinness"]
    return {"errors": errors, "maps": pd.concat(maps)}


def conclude(errors: pd.DataFrame) -> Tables:
    """Wrongly missed and wrongly drawn pixels, as shares of those truly covered."""
    groups = rows_of(errors, setup="snapped").groupby(["number", "bits", "height_px"])
    counts = groups[["samples", "missed", "extra"]].sum()
    covered = counts["samples"] - counts["extra"]
    return {"coverage": (100 * counts[["missed", "extra"]]).div(covered, axis=0).add_suffix("_percent")}


def findings(errors: pd.DataFrame, coverage: pd.DataFrame, numbers: Sequence[str]) -> Iterator[Finding]:
    own, lowest = rows_of(errors, number=numbers[0]), errors["height_px"].min()
    yield Finding(
        "lowest_px", lowest, "px", f"height of the thinnest triangles; errors are those of {numbers[0]}"
    )
    for bits, rows in own.groupby("bits"):
        worst = rows.groupby("setup").max(numeric_only=True)
        for id, setup, column, unit, words in (
            ("slide_px", "snapped", "worst_slide_px", "px", "worst slide"),
            ("error", "snapped", "worst_error", "of the range", "worst error"),
            ("overshoot", "snapped", "worst_overshoot", "of the range", "farthest outside 0 to 1"),
            ("unsnapped_slide_px", "unsnapped", "worst_slide_px", "px", "worst slide"),
            (
                "unsnapped_overshoot",
                "unsnapped",
                "worst_overshoot",
                "of the range",
                "farthest outside 0 to 1",
            ),
        ):
            statement = f"{bits} bits: {words}, {setup} set-up"
            yield Finding(f"{id}_{bits}_bits", worst[column][setup], unit, statement)
        missed = rows_of(coverage, number=numbers[0], bits=bits, height_px=lowest)["missed_percent"].max()
        statement = f"{bits} bits: covered pixels of the thinnest triangles that are missed"
        yield Finding(f"missed_percent_{bits}_bits", missed, "%", statement)
    snapped = rows_of(own, setup="snapped", bits=own["bits"].min())
    for id, column in ("error", "median_error"), ("slide", "median_slide_px"):
        statement = f"power of height in the median {id}, snapped set-up, fewest bits"
        yield Finding(f"{id}_exponent", growth(snapped["height_px"], snapped[column]), "", statement)
    yield Finding("nonfinite", errors["nonfinite"].sum(), "samples", "not finite, in all types")


if __name__ == "__main__":
    run_script(__file__)
