"""Do attributes and depth go wrong together at the far end of a deep scene, and does reverse-Z help both?

Seeded triangles, some hundreds of pixels across, have two vertices between 80% and 100% of a distance. On a
*floor* the third is a few metres from the eye; on a *wall* it is at half the distance or more. The attribute
is 0 at that vertex and 1 at the other two. Each triangle is measured at one point of its far half, and moved
by less than a pixel to put that point on a pixel centre. On a deep floor few pixels would land there by
chance.

The projection runs in the type under study, with an infinite far plane. Window depth d is 1 − near/Z, or
near/Z under reverse-Z. Its error is given as the share of the distance Z that it stands for, to first order,
and the attribute's error as a share of its range, so that one axis holds both. Depth is kept as computed: an
integer depth buffer would round it once more.

Parameters
----------
numbers
    The number types to try. The page is about the first.
distances
    How far the triangles reach, in metres.
near
    The distance of the near plane, in metres.
triangles
    How many triangles there are of each surface at each distance.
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
from precision.studies.scenes.sampled import Family, ahead, centre, clip_space, draws, mixed, sweep
from precision.study import Finding, Tables, run_script
from precision.study.pictures import error_map, spacing
from precision.study.sweeps import lattice, require_positive
from precision.study.tallies import faults, growth, ratio, rows_of, summary

QUICK = {"triangles": 20, "slow_triangles": 1}
UNITS = {"worst_share": "of the range or distance", "median_share": "of the range or distance"}
VIEWPORT = (1920, 1080)
CONVENTIONS = {  # clip z/w from near to far: the depth range, and whether it is reversed
    "−1 to 1": ("minus-one-to-one", False),
    "0 to 1": ("zero-to-one", False),
    "1 to −1": ("minus-one-to-one", True),
    "1 to 0": ("zero-to-one", True),
}
CURVES = {  # the quantity, and the convention that it is shown under
    "attribute": ("attribute", "0 to 1"),
    "depth": ("depth", "0 to 1"),
    "reversed": ("depth", "1 to 0"),
}


def scene(x: np.ndarray, y: np.ndarray, z: np.ndarray, convention: str, near: Fraction) -> pr.Case:
    """Triangles at window (x, y) and distance z, whose clip z is left for the pipeline to work out."""
    depth_range, is_reversed = CONVENTIONS[convention]
    camera = ahead(90, near, aspect=1, depth_range=depth_range, reversed_depth=is_reversed)
    view = clip_space(x, y, z, VIEWPORT)[..., [0, 1, 3]]  # this camera keeps x and y, and its w is z
    options: dict[str, Any] = {"camera": camera.matrix, "depth_range": depth_range, "depth": True}
    return pr.case_from_arrays(view, {"attribute": [0, 1, 1]}, VIEWPORT, **options)


def family(labels: pd.DataFrame, convention: str, near: Fraction, seed: int) -> Family:
    r = draws(labels, seed, 11)
    x, y = [660, 60, 1260] + 600 * r[:, :3], [800, 200, 200] + 250 * r[:, 3:6]
    z = labels[["distance_m"]].to_numpy() * ([0.5, 0.8, 0.8] + [0.5, 0.2, 0.2] * r[:, 6:9])
    z[:, 0] = np.where(labels["surface"] == "floor", 2 + 2 * r[:, 6], z[:, 0])
    u, side = 0.5 + 0.45 * r[:, 9], 0.05 + 0.9 * r[:, 10]
    on_screen = z * np.stack([1 - u, u * side, u * (1 - side)], axis=-1)
    px, py = mixed(on_screen, x)[:, None], mixed(on_screen, y)[:, None]
    case = scene(x + (centre(px) - px), y + (centre(py) - py), z, convention, near)
    return Family(case, labels, centre(px), centre(py))


def with_share(table: pd.DataFrame, convention: str) -> pd.DataFrame:
    """Adds the signed error as a share. For depth that is δZ/Z = −δq/q, where q = near/Z."""
    minus_q = -table["truth"] if convention.startswith("1 to") else 1 - table["truth"]
    share = table["error"] / np.where(table["attribute"] == "depth", minus_q, 1)
    return table.assign(share=share, convention=convention, quantity=table["attribute"].astype(str))


def maps(number: str, distance: float, near: Fraction) -> pd.DataFrame:
    x, y, z = np.array([[903.7, 61.3, 1850.9], [1060.1, 210.3, 330.7], [3.1, distance, 0.9 * distance]])
    pixels = lattice(VIEWPORT, spacing(number, 20))
    panels = []
    surfaces = {"floor": z[0], "wall": 0.6 * distance}
    for (surface, nearest), (curve, (quantity, convention)) in product(surfaces.items(), CURVES.items()):
        case = scene(x, y, np.array([nearest, *z[1:]]), convention, near)
        table = rows_of(with_share(pr.measure(case, number, pixels=pixels), convention), quantity=quantity)
        panels.append(error_map(table, "share", surface=surface, curve=curve))
    return pd.concat(panels)


def study(
    numbers: Sequence[str] = ("float32", "float64", "mp256", "exact"),
    distances: Sequence[float] = (10, 100, 1000, 10**4, 10**5, 10**6),
    near: Fraction = Fraction(1, 10),
    triangles: int = 500,
    slow_triangles: int = 4,
    seed: int = 0,
) -> Tables:
    require_positive(distances=distances, near=near)
    labels = sweep(triangles, surface=["floor", "wall"], distance_m=distances)
    frames = []
    for convention in CONVENTIONS:
        members = family(labels, convention, near, seed)
        frames += [
            with_share(members.sized_for(n, slow_triangles).errors(number=n), convention) for n in numbers
        ]
    samples = pd.concat(frames, ignore_index=True)
    by = ["number", "surface", "quantity", "convention", "distance_m"]
    errors = summary(samples, by, share=samples["share"], slide_px=samples["slide_px"])
    return {"errors": errors, "_samples": samples, "maps": maps(numbers[0], max(distances), near)}


def findings(errors: pd.DataFrame, _samples: pd.DataFrame, numbers: Sequence[str]) -> Iterator[Finding]:
    own, far = rows_of(errors, number=numbers[0]), errors["distance_m"].max()
    yield Finding("farthest_km", far / 1000, "km", f"the greatest distance; errors are those of {numbers[0]}")
    for surface in ("floor", "wall"):
        median = {}
        for name, (quantity, convention) in (CURVES | {"reversed_gl": ("depth", "1 to −1")}).items():
            rows = rows_of(own, surface=surface, quantity=quantity, convention=convention)
            key, what = f"{surface}_{name}", f"median {quantity} error on {surface}s, z/w from {convention}"
            median[name] = rows_of(rows, distance_m=far)["median_share"].max()
            yield Finding(f"{key}_median", median[name], "share", f"{what}, at the greatest distance")
            exponent = growth(rows["distance_m"], rows["median_share"])
            yield Finding(f"{key}_exponent", exponent, "", f"power of distance in the {what}")
        for name, how in ("reversed", "1 to 0"), ("reversed_gl", "1 to −1"):
            words = f"fall in depth error on the farthest {surface}s, {how}"
            yield Finding(f"{surface}_{name}_gain", ratio(median["depth"], median[name]), "times", words)

    drawn = [rows_of(_samples, quantity="attribute", convention=c)["error"].to_numpy() for c in CONVENTIONS]
    changed = pd.DataFrame(np.transpose(drawn)).nunique(axis=1, dropna=False) > 1
    words = "attribute samples under each convention, in all types"
    yield Finding("attribute_samples", len(changed), "samples", words)
    yield Finding(
        "attribute_changed", changed.sum(), "samples", "those whose error depends on the convention"
    )
    worst = rows_of(own, quantity="attribute")["worst_slide_px"].max()
    yield Finding("worst_slide_px", worst, "px", "the attribute's worst slide at any distance")
    yield faults(errors)


if __name__ == "__main__":
    run_script(__file__)
