"""The ways to draw a triangle that is near w = 0, and tables of their errors."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.measuring.truth import Truth
from precision.studies.scenes.near import SIZE, VIEWPORT, near, sight_lines
from precision.study.pictures import check_at, error_map, pixels_of
from precision.study.sweeps import lattice, length
from precision.study.tallies import summary

Way = tuple[dict[str, Any], dict[str, Any]]

METHODS: dict[str, dict[str, Any]] = {
    "barycentric": {},
    "plane_tip": {"method": "plane", "anchor": 0},
    "plane_other": {"method": "plane", "anchor": 1},
    "homogeneous": {"method": "homogeneous"},
    "difference": {"method": "difference"},
    "plane_origin": {"method": "plane", "anchor": "origin"},  # solved at the tip, then moved to the origin
    "incremental": {"method": "incremental", "anchor": 1},
    "spans16": {"method": "spans16", "anchor": 1},
    "affine": {"method": "affine"},
}
MAIN = list(METHODS)[:4]


def way(method: str, clip: str = "none", epsilon: Any = 0) -> Way:
    """The columns that name a way of drawing, and its settings."""
    planes = {"none": (), "w": ("w",), "frustum": None}[clip]
    columns = {"method": method, "clip": clip, "epsilon": float(epsilon)}
    return columns, METHODS[method] | {"planes": planes, "epsilon": epsilon}


def measured(case: pr.Case, points: tuple, number: str, ways: list[Way]) -> pd.DataFrame:
    """The error table at points in each way of drawing. Its index is the point's."""
    truth = Truth(case)
    table = pd.concat(
        pr.Drawing(case, truth=truth, number=number, **settings).at(*points).assign(**columns)
        for columns, settings in ways
    ).query("status != 'outside'")
    lost, sizes = table.status.isin(["nonfinite", "missed"]), ["error", "ulps", "slide_px"]
    table[sizes] = table[sizes].abs().mask(lost)  # `summary` counts these by their status
    return table.assign(relative=table.error / table.truth.abs(), lost=lost)


def profile(case: pr.Case, number: str, along_base: np.ndarray) -> pd.DataFrame:
    """Error against distance from the tip, and from the far edge, on lines that join the two."""
    tip, base = sight_lines(case, along_base)
    distances, parts = np.array([1, 2, 4, 8, 16, 32, 64, 128]), []
    step = (base - tip) / length(*np.moveaxis(base - tip, -1, 0))[..., None]
    for end, start, inward in (("tip", tip, step), ("far edge", base, -step)):
        x, y = np.rint((start[..., None, :] + inward[..., None, :] * distances[:, None]) * 256).T / 256
        table = measured(case, (x, y, np.arange(len(case))), number, [way(m) for m in MAIN])
        parts.append(table.assign(end=end, distance_px=distances[table.index // along_base.size]))
    table = pd.concat(parts)
    return summary(table, ["method", "end", "distance_px"], error=table.error, slide_px=table.slide_px)


def maps(case: pr.Case, number: str) -> pd.DataFrame:
    """The error at every eighth pixel."""
    y, x = np.mgrid[0:SIZE:8, 0:SIZE:8] + 0.5
    table = measured(case, (x, y, 0), number, [way(method) for method in MAIN[:3]])
    return error_map(table, "ulps", method=table.method)


def stripes(ws: Sequence[Fraction], number: str) -> pd.DataFrame:
    """The starting triangle as it flies off screen, with four stripes to a unit of u."""
    step = 4 if pr.number(number).compiles else 32
    triangle, y, x = np.mgrid[: len(ws), 0:SIZE:step, 0:SIZE:step]
    table = measured(near("off_screen", ws), (x + 0.5, y + 0.5, triangle), number, [way(m) for m in MAIN[:2]])
    w, dark = np.array(ws, float)[table.triangle], check_at(4 * table.value)
    return pixels_of(table, method=table.method, w=w, dark=dark).reset_index(drop=True)


def frames(ws: Sequence[Fraction], number: str) -> pd.DataFrame:
    """Every pixel of the starting triangle; in a slow type, every 4096th."""
    some = None if pr.number(number).compiles else lattice(VIEWPORT, 64)
    rows = []
    for method in MAIN:
        for w in ws:
            table = pr.measure(near("off_screen", [w]), number, pixels=some, **way(method)[1])
            lost = table.status == "nonfinite"
            rows.append((method, float(w), table.ulps[~lost].max(), lost.sum(), len(table)))
    return pd.DataFrame(rows, columns=["method", "w", "worst_ulps", "nonfinite", "pixels"])
