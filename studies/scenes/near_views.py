"""The ways to draw a triangle that is near w = 0, and close looks at one."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.studies.scenes.near import SIZE, VIEWPORT, near, sight_lines
from precision.study.pictures import check_at, error_map, pixels_of, spacing
from precision.study.sweeps import lattice, length
from precision.study.tallies import FAULTS, summary

METHODS: dict[str, dict[str, Any]] = {
    "barycentric": {"slivers": "plain"},  # the textbook arithmetic, with no correction for thin pieces
    "plane_tip": {"method": "plane", "anchor": 0},
    "plane_other": {"method": "plane", "anchor": 1},
    "homogeneous": {"method": "homogeneous"},
    "difference": {"method": "difference", "slivers": "plain"},
    "plane_origin": {"method": "plane", "anchor": "origin"},  # solved at the tip, then moved to the origin
    "incremental": {"method": "incremental", "anchor": 1},
    "spans16": {"method": "spans16", "anchor": 1},
    "affine": {"method": "affine", "slivers": "plain"},
}
MAIN = list(METHODS)[:4]


def unclipped(case: pr.Case, number: str, methods: Sequence[str], *points: Any) -> pd.DataFrame:
    """The error table by each method at points x, y of some triangles. Its index is the point's."""
    truth = pr.Truth(case)
    drawings = {name: pr.Drawing(case, number, truth=truth, planes=(), **METHODS[name]) for name in methods}
    table = pd.concat(drawing.at(*points).assign(method=name) for name, drawing in drawings.items())
    return table.query("status != 'outside'")


def profile(case: pr.Case, number: str, along_base: np.ndarray) -> pd.DataFrame:
    """Error against distance from the tip, and from the far edge, on lines that join the two."""
    tip, base = sight_lines(case, along_base)
    distances, parts = np.array([1, 2, 4, 8, 16, 32, 64, 128]), []
    step = (base - tip) / length(*np.moveaxis(base - tip, -1, 0))[..., None]
    for end, start, inward in (("tip", tip, step), ("far edge", base, -step)):
        x, y = np.rint((start[..., None, :] + inward[..., None, :] * distances[:, None]) * 256).T / 256
        table = unclipped(case, number, MAIN, x, y, np.arange(len(case)))
        parts.append(table.assign(end=end, distance_px=distances[table.index // along_base.size]))
    table = pd.concat(parts, ignore_index=True)
    return summary(table, ["method", "end", "distance_px"], error=table.error, slide_px=table.slide_px)


def maps(case: pr.Case, number: str) -> pd.DataFrame:
    """The error at every eighth pixel."""
    step = spacing(number, 8)
    y, x = np.mgrid[0:SIZE:step, 0:SIZE:step] + 0.5
    table = unclipped(case, number, MAIN[:3], x, y)
    return error_map(
        table.assign(ulps=table.ulps.mask(table.status == "nonfinite")), "ulps", method=table.method
    )


def stripes(ws: Sequence[Fraction], number: str) -> pd.DataFrame:
    """The starting triangle as it flies off screen, with four stripes to a unit of u."""
    step = spacing(number, 4)
    triangle, y, x = np.mgrid[: len(ws), 0:SIZE:step, 0:SIZE:step]
    table = unclipped(near("off_screen", ws), number, MAIN[:2], x + 0.5, y + 0.5, triangle)
    w, dark = np.array(ws, float)[table.triangle], check_at(4 * table.value)
    return pixels_of(table, method=table.method, w=w, dark=dark).reset_index(drop=True)


def frames(ws: Sequence[Fraction], number: str) -> pd.DataFrame:
    """Every pixel of the starting triangle; in a slow type, every 4096th."""
    some, rows = None if pr.number(number).compiles else lattice(VIEWPORT, 64), []
    for method, w in product(MAIN, ws):
        table = pr.measure(near("off_screen", [w]), number, pixels=some, planes=(), **METHODS[method])
        worst = table.ulps[table.status != "nonfinite"].max()
        rows.append((method, float(w), worst, *table.status.value_counts()[FAULTS], len(table)))
    return pd.DataFrame(rows, columns=["method", "w", "worst_ulps", *FAULTS, "pixels"])
