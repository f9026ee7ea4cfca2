"""How far apart must two surfaces be not to fight, and how much bias does a decal in the wall's plane need?

A wall fills the middle of a 1920 × 1080 view, with a field of view of 60° and no far plane. A decal with
other corners is drawn after it, under Direct3D's rules and a test that turns down an equal depth. They
**fight** if the decal loses at any sampled pixel of any seeded view.

For the separation, the wall nearly faces the eye, and the decal comes towards the eye by a ladder of
distances. The **least separation** is the first rung from which none fights. It is infinite if even the last
one under half the distance does. For the bias, the decal stays in the plane of a floor that is seen at a
grazing angle, and the constant climbs a ladder in the same way. Both are the least for these samples, and not
bounds.

Parameters
----------
numbers
    The number types to try. The page is about the first.
decades
    The distance goes from 10 m up to 10 ** decades m.
near_planes_m
    The near planes to try. The page is about the first, and so is a type that runs one number at a time.
views
    How many views there are at each distance. A type that runs one number at a time, such as mp256, gets one.
seed
    Chooses the views.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.scene.arrays import joined
from precision.study import Finding, Tables, run_script, uniform
from precision.study.sweeps import require_positive
from precision.study.tallies import FAULTS, faults, rows_of

QUICK = {"decades": 3, "near_planes_m": [Fraction(1, 10)], "views": 2}
UNITS = {"separation_m": "m", "one_step_m": "m", "distance_m": "m", "near_m": "m", "constant": "bias units"}
VIEWPORT = (1920, 1080)
X, Y = np.mgrid[900.5:1021:40, 500.5:581:40].reshape(2, -1)
CORNERS = np.array([[-1, -0.8], [1, -0.7], [0, 1]]) / 4  # of the wall, over the distance ahead
FACING, GRAZING = 0.2, 3  # by how much 1/distance grows for each unit of those, upward
STEPS = {"unorm16": 1 / (2**16 - 1), "unorm24": 1 / (2**24 - 1), "float32": 2.0**-24}  # just under depth 1
DIRECTIONS = ("standard", "reversed")
RUNGS = np.array([0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 12, 16, 64, 2**10, 2**14, 2**18])
CONSTANTS = (0, 1, 2, 3, 4, 6, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 2**14, 2**18)
BIASED = ("unorm16", "standard"), ("unorm24", "standard"), ("float32", "reversed")
DECAL_AT_M = 10
SNAPPING = {
    "none": "off",
    "8 bits": 8,
    "4 bits": 4,
}  # Direct3D has 8 subpixel bits; Vulkan and OpenGL allow 4


def one_step(format: str, direction: str, distance: Any, near: float) -> Any:
    """The separation that makes one step. Depth is 1 − near/distance, or reversed, near/distance."""
    if (format, direction) == ("float32", "reversed"):
        return distance * 2.0**-23  # at most: the step goes with the depth
    return STEPS[format] * distance * distance / near


def triangles(distance: np.ndarray, tilt: float, draws: np.ndarray) -> np.ndarray:
    """(distances, 3, 3): triangles about the line of sight, whose corners `draws` move within their plane."""
    across = CORNERS * (0.7 + 0.3 * draws.reshape(-1, 3, 2))
    ahead = distance[:, None, None] / (1 + tilt * across[..., 1:])
    return np.concatenate([across * ahead, -ahead], axis=2)


@cache
def camera(direction: str, near: Fraction) -> pr.Camera:
    depth: dict[str, Any] = {"depth_range": "zero-to-one", "reversed_depth": direction == "reversed"}
    return pr.Camera.look_at([0, 0, 0], [0, 0, -1], near=near, aspect=Fraction(*VIEWPORT), **depth)


def scene(positions: np.ndarray, format: str, direction: str, near: Fraction, bias: Any = None) -> pr.Case:
    eye = camera(direction, near)
    return pr.case_from_arrays(
        positions, None, VIEWPORT, api="d3d", camera=eye, depth_buffer=format, bias=bias
    )


def contest(case: pr.Case, walls: int, number: str, **options: Any) -> tuple[np.ndarray, np.ndarray]:
    """(rungs, walls, pixels): where a decal loses, and where either has no depth. The walls come first."""
    stored = pr.Drawing(case, number, **options).stored(X, Y, np.arange(len(case))[:, None])
    wall, decals = stored[:walls], stored[walls:].reshape(-1, walls, len(X))
    wins = decals > wall if case.reversed_depth else decals < wall
    return ~wins, np.isnan(decals + wall)


def counted(missed: np.ndarray) -> dict[str, int]:
    """The columns of faults. A depth that is not finite is never stored, and counts as missed."""
    return {"samples": missed.size, **dict.fromkeys(FAULTS, 0), "missed": int(missed.sum())}


def first_that_holds(rungs: Sequence[float] | np.ndarray, loses: np.ndarray) -> float:
    """The rung after the last one that loses anywhere, or infinity."""
    failed = np.flatnonzero(loses.reshape(len(rungs), loses[0].size if len(rungs) else 0).any(axis=1))
    return float([*rungs, np.inf][failed.max(initial=-1) + 1])


def separations(number: str, distances: np.ndarray, near: Fraction, draws: np.ndarray) -> Iterator[dict]:
    """`draws` is (views, 13)."""
    each = np.tile(draws, (len(distances), 1))
    distance = np.repeat(distances, len(draws)) * (0.95 + 0.1 * each[:, 0])
    wall, decal = triangles(distance, FACING, each[:, 1:7]), triangles(distance, FACING, each[:, 7:])
    for format, direction in product(STEPS, DIRECTIONS):
        share = np.minimum(
            RUNGS[:, None] * one_step(format, direction, distance, float(near)) / distance, 0.5
        )
        decals = (decal * (1 - share)[..., None, None]).reshape(-1, 3, 3)
        case = scene(np.concatenate([wall, decals]), format, direction, near)
        loses, missed = (v.reshape(len(RUNGS), len(distances), -1) for v in contest(case, len(wall), number))
        for i, metres in enumerate(distances):
            step = one_step(format, direction, metres, float(near))
            tried = RUNGS * step < metres / 2
            yield {
                **{"number": number, "format": format, "direction": direction, "near_m": float(near)},
                **{"distance_m": metres, "one_step_m": step},
                "separation_m": step * first_that_holds(RUNGS[tried], loses[tried, i]),
                **counted(missed[tried, i]),
            }


def biases(number: str, near: Fraction, draws: np.ndarray) -> Iterator[dict]:
    distance = DECAL_AT_M * (0.95 + 0.1 * draws[:, 0])
    floor, decal = triangles(distance, GRAZING, draws[:, 1:7]), triangles(distance, GRAZING, draws[:, 7:])
    floor, decal = np.concatenate([floor, decal]), np.concatenate([decal, floor])  # so neither wins by luck
    for format, direction in BIASED:
        toward = 1 if direction == "reversed" else -1
        ladder = ({"constant": toward * c, "slope": toward * s} for s in (0, 1) for c in CONSTANTS)
        case = joined(
            [
                scene(floor, format, direction, near),
                *(scene(decal, format, direction, near, b) for b in ladder),
            ]
        )
        truth = pr.Truth(case)
        for snapping, bits in SNAPPING.items():
            found = contest(case, len(floor), number, truth=truth, subpixel_bits=bits)
            for slope, loses, missed in zip((0, 1), *(np.split(v, 2) for v in found), strict=True):
                yield {
                    **{"number": number, "format": format, "direction": direction},
                    **{"snapping": snapping, "slope": slope, "constant": first_that_holds(CONSTANTS, loses)},
                    **counted(missed),
                }


def study(
    numbers: Sequence[str] = ("float32", "float64", "mp256"),
    decades: int = 4,
    near_planes_m: Sequence[Fraction] = (Fraction(1, 10), Fraction(1)),
    views: int = 12,
    seed: int = 0,
) -> Tables:
    require_positive(decades=decades, near_planes_m=near_planes_m, views=views)
    if max(near_planes_m) > DECAL_AT_M / 4:
        raise pr.InputError(f"near_planes_m: must be at most {DECAL_AT_M / 4}, or the decal is clipped")
    draws, distances = (
        uniform(seed, views, 13, "views").T,
        np.array([float(10**k) for k in range(1, decades + 1)]),
    )
    apart: list[dict] = []
    biased: list[dict] = []
    for number in numbers:
        some = slice(None if pr.number(number).compiles else 1)
        for near in near_planes_m[some]:
            apart += separations(number, distances, near, draws[some])
        biased += biases(number, near_planes_m[0], draws[some])
    return {"separations": pd.DataFrame(apart), "biases": pd.DataFrame(biased)}


def findings(
    separations: pd.DataFrame, biases: pd.DataFrame, numbers: Sequence[str], near_planes_m: Sequence[Fraction]
) -> Iterator[Finding]:
    own = rows_of(separations, number=numbers[0], near_m=float(near_planes_m[0]))
    far = own.distance_m[own.distance_m <= 1000].max()
    yield Finding("distance_m", far, "m", "the distance that the separations are given for")
    for format, direction in (
        ("unorm24", "standard"),
        ("unorm24", "reversed"),
        *product(["float32"], DIRECTIONS),
    ):
        least = rows_of(own, format=format, direction=direction, distance_m=far).separation_m.item()
        yield Finding(f"{direction}_{format}_m", least, "m", f"least separation: {direction} {format}")
    usual = rows_of(own, format="unorm24", direction="standard")
    steps = (usual.separation_m / usual.one_step_m)[usual.distance_m <= far].max()
    yield Finding("steps", steps, "steps", f"the most steps of unorm24 that {numbers[0]} needs, up to there")
    best = rows_of(separations, number=numbers[0], format="float32", direction="reversed")
    share = (best.separation_m / best.distance_m).max()
    yield Finding("reversed_share", share, "", "least separation over distance, at worst: reversed float32")
    for name, snapping, slope in (
        ("unsnapped", "none", 0),
        ("snapped", "4 bits", 0),
        ("with_slope", "4 bits", 1),
    ):
        constant = rows_of(
            biases, number=numbers[0], format="unorm24", snapping=snapping, slope=slope
        ).constant.item()
        words = f"snapping {snapping}, slope factor {slope}"
        yield Finding(f"bias_{name}", constant, "units", f"least constant for a decal in unorm24: {words}")
    yield faults(pd.concat([separations, biases]))


if __name__ == "__main__":
    run_script(__file__)
