"""What goes wrong where a pixel is shaded outside its triangle, under MSAA and at the horizon?

**Overshoot.** Seeded triangles 24 pixels long, of each thickness, hold a value that runs from 0 on the long
side to 1 at the apex. Its overshoot is how far outside 0 to 1 it is drawn, at the pixel's centre and with
`centroid`.

**Centroid's cost.** Seeded triangles as high as they are wide hold a texture at one texel to the pixel, so
its mip level should be 0 everywhere. `centroid` moves the points that the derivatives are taken between.

**The horizon.** A camera 1.7 m above an endless floor looks level, with 60° over 1080 rows, at a texture of
512 texels to the metre. The middle column is measured, with the horizon at some heights within a quad.
A row's level from its 2 × 2 quad is set beside that of the true gradient. No level is clamped.

A worst value is the worst sample and not a bound. Types that run one number at a time, such as mp256, get one
triangle of each of the smaller shapes, the first count of samples, and the first 8 rows.

Parameters
----------
numbers
    The number types to try. The page is about the first.
samples
    The counts of samples in a pixel to try. The page's figures are for the first.
triangles
    How many triangles there are of each shape.
rows, horizons
    How many rows under the horizon are measured, and at how many heights the horizon is put.
seed
    Chooses where the triangles lie, and how they are turned.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.study import Finding, Tables, run_script, uniform
from precision.study.exact import cos, sin, tan
from precision.study.sweeps import require_positive
from precision.study.tallies import faults, rows_of, summary

QUICK = {"samples": (4,), "triangles": 2, "rows": 10, "horizons": 2}
UNITS = {
    "worst_overshoot": "of the range",
    "worst_shift": "levels",
    "by_quad": "levels",
    "by_rounding": "levels",
}

SIDE, LENGTH = 128, 24  # pixels: of the frame, and of a thin triangle
THICKNESSES = [Fraction(2) ** n for n in range(-3, 5)]
SIZES = [2, 4, 8, 16, 32, 64]
WRONG = 1 / 4  # of a mip level, or of a value's range
VIEWPORT, EYE_HEIGHT, TEXELS_PER_METRE = (1920, 1080), Fraction("1.7"), 512


def scattered(shapes: Sequence[tuple[Any, Any]], draws: np.ndarray) -> np.ndarray:
    """The corners, in pixels, of triangles of each (width, height): one for each row of three draws."""
    corners = []
    for width, height in shapes:
        for x, y, turn in draws:
            c, s = cos(Fraction(turn) * 360), sin(Fraction(turn) * 360)
            upright = np.array([[-width, -height], [width, -height], [0, height]]) * Fraction(1, 2)
            turned = upright @ np.array([[c, s], [-s, c]])  # exact
            corners.append(turned + np.array([Fraction(x), Fraction(y)]) + SIDE // 2)
    return np.array(corners, np.float32)


def flat_case(corners: np.ndarray, attributes: dict[str, Any], samples: int, **more: Any) -> pr.Case:
    """Triangles that face the eye, and hide nothing."""
    clip = np.dstack([corners * (2 / SIDE) - 1, np.full(corners.shape, [0.5, 1])])
    return pr.case_from_arrays(
        clip, attributes, (SIDE, SIDE), api="vulkan", samples=samples, blend=True, **more
    )


def overshoots(number: str, samples: int, thicknesses: Sequence[Fraction], draws: np.ndarray) -> pd.DataFrame:
    corners = scattered([(LENGTH, thickness) for thickness in thicknesses], draws)
    values = dict.fromkeys(("centre", "centroid"), np.tile([0, 0, 1], (len(corners), 1)))
    table = pr.measure(flat_case(corners, values, samples, qualifiers={"centroid": "centroid"}), number)
    table["thickness_px"] = np.array(thicknesses, float)[table.triangle // len(draws)]
    table["evaluated"] = table.attribute.astype(str)
    moved = np.sqrt((table.at_x - table.x - 0.5) ** 2 + (table.at_y - table.y - 0.5) ** 2)
    found = summary(table, ["evaluated", "thickness_px"], overshoot=table.overshoot)
    return found.assign(number=number, msaa=samples, reach_px=moved.max())


def centroid_costs(number: str, samples: int, sizes: Sequence[int], draws: np.ndarray) -> pd.DataFrame:
    corners = scattered([(size, size) for size in sizes], draws)
    case = flat_case(corners, {"uv": corners}, samples, qualifiers={"uv": "centroid"}, texture_size={"uv": 1})
    table = rows_of(pr.measure(case, number, levels=True), attribute="uv.x")
    table = table.assign(size_px=np.array(sizes)[table.triangle // len(draws)])
    wrong = (abs(table.level_centroid) > WRONG).groupby(table.size_px, sort=False).mean().to_numpy()
    found = summary(table, ["size_px"], shift=table.level_centroid, rounding=table.level_error)
    return found.assign(number=number, msaa=samples, wrong_percent=100 * wrong)


def floor(horizon: Fraction) -> pr.Case:
    """The endless floor, with its horizon at that window y."""
    (width, height), focal = VIEWPORT, Fraction(float(1 / tan(30)))
    matrix = [
        [focal * height / width, 0, 0, 0],
        [0, focal, 2 * horizon / height - 1, -focal * EYE_HEIGHT],
        [0, 0, -1, Fraction(-1, 5)],
        [0, 0, -1, 0],
    ]
    wedge = np.array([[0, 0, -1, 1], [-2, 0, -1, 0], [2, 0, -1, 0]])  # a point, and two directions
    uv, size = {"uv": wedge[:, [0, 2]]}, {"uv": TEXELS_PER_METRE}
    return pr.case_from_arrays(wedge, uv, VIEWPORT, camera=matrix, texture_size=size)


def last_rows(number: str, horizon: Fraction, rows: int) -> pd.DataFrame:
    pixels = [(VIEWPORT[0] // 2, round(horizon) + row) for row in range(rows)]
    table = rows_of(pr.measure(floor(horizon), number, pixels=pixels, levels=True), attribute="uv.x")
    below = table.y + 0.5 - float(horizon)
    return table[["level_ideal", "past_horizon"]].assign(
        number=number,
        status=table.status.astype(str),
        below_px=below,
        row=np.ceil(below).astype(int),
        by_quad=table.level_truth - table.level_ideal,
        by_rounding=table.level_error,
    )


def study(
    numbers: Sequence[str] = ("float32", "float64", "mp256"),
    samples: Sequence[int] = (4, 2, 8, 16),
    triangles: int = 12,
    rows: int = 64,
    horizons: int = 8,
    seed: int = 0,
) -> Tables:
    require_positive(samples=samples, triangles=triangles, rows=rows, horizons=horizons)
    if min(samples) < 2:
        raise pr.InputError("samples must each be 2, 4, 8 or 16")
    draws = uniform(seed, triangles, 3, "triangles").T
    # Odd sixty-fourths, which keep the horizon off every pixel centre.
    heights = [VIEWPORT[1] // 2 + Fraction(2 * (64 * n // horizons) + 3, 64) for n in range(horizons)]
    parts: dict[str, list[pd.DataFrame]] = {"overshoot": [], "centroid": [], "horizon": []}
    for number in numbers:
        slow = not pr.number(number).compiles
        some, counts = (draws[:1], samples[:1]) if slow else (draws, samples)
        parts["overshoot"] += [
            overshoots(number, n, THICKNESSES[: 5 if slow else None], some) for n in counts
        ]
        parts["centroid"] += [centroid_costs(number, n, SIZES[: 3 if slow else None], some) for n in counts]
        parts["horizon"] += [last_rows(number, height, min(rows, 8) if slow else rows) for height in heights]
    return {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}


def findings(
    overshoot: pd.DataFrame,
    centroid: pd.DataFrame,
    horizon: pd.DataFrame,
    numbers: Sequence[str],
    samples: Sequence[int],
) -> Iterator[Finding]:
    yield from how_far(rows_of(overshoot, number=numbers[0], msaa=samples[0]))
    yield from what_it_costs(rows_of(centroid, number=numbers[0], msaa=samples[0]))
    yield from how_wrong(rows_of(horizon, number=numbers[0]))
    yield faults(pd.concat([overshoot, centroid, summary(horizon, ["number"])]))


def how_far(overshoot: pd.DataFrame) -> Iterator[Finding]:
    centre, centroid = (rows_of(overshoot, evaluated=place) for place in ("centre", "centroid"))
    yield Finding("reach_px", overshoot.reach_px.max(), "px", "from a pixel's centre to its farthest sample")
    widths = (centre.worst_overshoot * centre.thickness_px).max()
    yield Finding("overshoot_px", widths, "px", "worst overshoot at the centre, as pixels of the gradient")
    thinnest = centre.set_index("thickness_px").worst_overshoot.get(float(THICKNESSES[0]), np.nan)
    yield Finding("overshoot_thinnest", thinnest, "ranges", "worst overshoot at the centre, 1/8 px thick")
    thickest = centre.thickness_px[centre.worst_overshoot > WRONG].max()
    yield Finding("strays_to_px", thickest, "px", "the thickest triangle that overshoots by 1/4 of its range")
    yield Finding(
        "overshoot_centroid", centroid.worst_overshoot.max(), "ranges", "worst overshoot with centroid"
    )


def what_it_costs(centroid: pd.DataFrame) -> Iterator[Finding]:
    yield Finding(
        "centroid_shift", centroid.worst_shift.max(), "levels", "the most that centroid moves a level"
    )
    wrong = centroid.set_index("size_px").wrong_percent
    for size in 4, 64:
        words = f"pixels whose level centroid moves by over 1/4, on triangles of {size} px"
        yield Finding(f"centroid_wrong_{size}", wrong.get(size, np.nan), "%", words)


def how_wrong(horizon: pd.DataFrame) -> Iterator[Finding]:
    wrong, past = horizon[abs(horizon.by_quad) > WRONG], horizon[horizon.past_horizon]
    yield Finding(
        "horizon_worst", abs(horizon.by_quad).max(), "levels", "quad's level against the gradient's"
    )
    yield Finding("wrong_rows", wrong.row.max(), "rows", "the last under the horizon that is out by over 1/4")
    yield Finding("wrong_from_level", wrong.level_ideal.min(), "levels", "the least true level in such a row")
    yield Finding("past_rows", past.row.max(), "rows", "the last whose quad has a helper past the horizon")
    rounding = abs(horizon.by_rounding).max(skipna=False)
    yield Finding("horizon_rounding", rounding, "levels", "the most that rounding moves a level there")


if __name__ == "__main__":
    run_script(__file__)
