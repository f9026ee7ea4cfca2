"""Triangles of directions, and what a lookup by interpolated azimuth and elevation finds in them.

Angles are in degrees. Vectors are arrays with x, y, z along the first axis: y is up and azimuth 0 is −z.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.study.sweeps import dot, length

STEPS = np.clip(np.arange(13) / 12, 2.0**-14, 1 - 2.0**-14)  # across a triangle, just inside its edges
MOST_RINGS = 48
RADIANS = math.pi / 180  # in a degree


def sin(degrees: Any) -> Any:
    return pr.evaluate(pr.sin, "float64", x=degrees * RADIANS)  # as a kernel it is compiled


def cos(degrees: Any) -> Any:
    return sin(90 - degrees)  # exactly 0 at the pole


def atan2(y: Any, x: Any) -> Any:
    """In radians."""
    return pr.evaluate(pr.atan2, "float64", y=y, x=x)


def direction(azimuth: Any, elevation: Any) -> np.ndarray:
    return np.stack([sin(azimuth) * cos(elevation), sin(elevation), -cos(azimuth) * cos(elevation)])


def angles(v: np.ndarray) -> np.ndarray:
    """The azimuth and elevation of a direction of any length."""
    return np.stack([atan2(v[0], -v[2]), atan2(v[1], length(v[0], v[2]))]) / RADIANS


def turn(v: np.ndarray, change: np.ndarray) -> np.ndarray:
    """Radians from v to v + change. The sum is never rounded, so a tiny change keeps its digits."""
    return atan2(length(*np.cross(v, change, axis=0)), dot(v, v + change))


def check(azimuth_and_elevation: np.ndarray) -> np.ndarray:
    """0 or 1, in checks of 10°."""
    return np.floor(azimuth_and_elevation / 10).sum(axis=0) % 2


@np.errstate(all="ignore")
def judged(table: pd.DataFrame) -> pd.DataFrame:
    """An error table of `direction` and `angles`, as a row for each point. What was not drawn stays NaN."""
    value, truth, error = (table[c].to_numpy().reshape(-1, 5).T for c in ("value", "truth", "error"))
    ray, looked_up = truth[:3], value[3:]
    slip, status = looked_up - angles(ray), table["status"].to_numpy().reshape(-1, 5)
    return table[
        ["triangle", "x", "y"]
    ][
        ::5
    ].assign(
        status=status[np.arange(len(status)), (status != "ok").argmax(axis=1)],  # the first fault, if any
        direction_rad=turn(ray, error[:3]),
        length=length(*value[:3]),
        lookup_deg=turn(ray, direction(*looked_up) - ray) / RADIANS,
        coordinate_deg=abs(slip - 360 * np.round(slip / 360)).max(axis=0),
        by_direction=check(angles(value[:3])),
        by_angles=check(looked_up),
    )


def truth_off_ray(truth: pr.Truth, pixels: np.ndarray) -> float:
    """How far from its own pixel the camera puts a true direction, at worst, in rationals and in pixels."""
    assert truth.case.camera
    at = np.zeros(len(pixels), int), *(pixels.T + 0.5)
    true = np.stack([truth.field(i).exactly(*at) for i in range(3)])
    x, y, _, w = (dot(row[:3], true) for row in truth.case.camera.matrix)
    seen_at = np.stack([1 + x / w, 1 - y / w], axis=1) * truth.case.viewport / 2
    return float(abs(seen_at - pixels - Fraction(1, 2)).max())


def attributes(corners: np.ndarray) -> dict[str, np.ndarray]:
    """From azimuths and elevations of shape (2, triangles, 3)."""
    return {"direction": np.moveaxis(direction(*corners), 0, -1), "angles": np.moveaxis(corners, 0, -1)}


def lookup_errors(corners: np.ndarray, number: str) -> np.ndarray:
    """Each triangle's worst `lookup_deg` and `coordinate_deg`, or NaN if a sample was not drawn.

    No camera changes what is interpolated along a given ray, so each triangle gets the one that puts it on
    the upper left half of the frame. Samples fan out from the first corner."""
    count = corners.shape[1]
    half_frame = np.tile([[-1, 1, 1, 1], [1, 1, 1, 1], [-1, -1, 1, 1]], (count, 1, 1))
    case = pr.case_from_arrays(half_frame, attributes(corners), (1, 1), weights=[0, 0, 0])
    s, t = (steps.ravel() for steps in np.meshgrid(STEPS, STEPS))
    points = judged(pr.measure_points(case, s * (1 - t), s * t, np.arange(count)[:, None], number))
    return points[["lookup_deg", "coordinate_deg"]].to_numpy().T.reshape(2, count, -1).max(axis=2)


def equilateral(size: float, elevation: float) -> np.ndarray:
    """Triangles in a circle `size` across at azimuth 0, turned eight ways."""
    spin = 15.0 * np.arange(8)[:, None] + [7, 127, 247]
    centre, north = (direction(0.0, e)[:, None, None] for e in (elevation, elevation + 90))
    outward = cos(spin) * np.array([1, 0, 0])[:, None, None] + sin(spin) * north
    return angles(cos(size / 2) * centre + sin(size / 2) * outward)


def dome(segments: int, highest: float = 90) -> np.ndarray:
    """One wedge of a dome of square cells, up to an elevation. Of many rings, some are left out."""
    cell = 360 / segments
    rings = min(segments // 4, math.ceil(highest / cell))
    low = cell * np.unique(np.arange(MOST_RINGS) * (rings - 1) // (MOST_RINGS - 1))[:, None]
    at_pole = low + cell * 1.5 > 90  # there the cell is one triangle, whose tip takes its middle azimuth
    lower = np.where(at_pole, [0.5, 0, 1], [1, 0, 1]) * cell, low + np.array([1, 0, 0]) * cell
    upper = 0 * low + np.array([0, 1, 0]) * cell, low + np.array([0, 1, 1]) * cell
    return np.concatenate([np.stack(lower), np.stack(upper)[:, ~at_pole[:, 0]]], axis=1)
