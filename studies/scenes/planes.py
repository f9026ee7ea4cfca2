"""Floors, walls and other planes in view space: the spans on them, and their checkered pictures."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.studies.scenes.edges import Lens
from precision.study.exact import cos, exact_scalar, sin, sqrt
from precision.study.pictures import checks
from precision.study.sweeps import dot

WHOLE_ROW = "spans99999"  # a divide at each end of a row, and none between
STRIP_FRAME = (400, 190)


def along(points: np.ndarray, vector: Any) -> np.ndarray:
    """Each point's dot product with a vector. Floats stay floats."""
    return dot(np.moveaxis(points, -1, 0), np.array(vector, points.dtype))


def rolled(degrees: Any, points: Any) -> np.ndarray:
    """Points turned clockwise on screen about the line of sight."""
    (x, y, z), c, s = np.moveaxis(np.array(points, object), -1, 0), cos(degrees), sin(degrees)
    return np.stack([c * x - s * y, s * x + c * y, z], axis=-1)


def tipped(degrees: Any, points: Any) -> np.ndarray:
    """Points as a camera sees them once it is tipped down."""
    (x, y, z), c, s = np.moveaxis(np.array(points, object), -1, 0), cos(degrees), sin(degrees)
    return np.stack([x, c * y - s * z, s * y + c * z], axis=-1)


@dataclass(frozen=True)
class Surface:
    """The points P with normal · P = distance. Texture u runs `across` and v `ahead`, in metres."""

    across: Any
    normal: Any
    ahead: Any
    distance: Fraction

    @classmethod
    def floor(cls, eye_height: Any, bank: Any = 0, tilt: Any = 0) -> "Surface":
        """The floor, from a camera tipped `tilt` degrees down, and then turned `bank` degrees on screen."""
        across, normal, ahead = rolled(bank, tipped(tilt, np.eye(3, dtype=int)))
        return cls(across, normal, ahead, Fraction(eye_height))

    def points(self, lens: Lens, offsets: np.ndarray) -> np.ndarray:
        """What is seen these (x, y) pixels from the principal point."""
        rays = lens.rays(offsets)
        return rays * (np.array([self.distance], rays.dtype) / along(rays, self.normal))[..., None]

    def texture(self, points: np.ndarray) -> dict[str, np.ndarray]:
        return {"u": along(points, self.across), "v": along(points, self.ahead)}

    @property
    def level(self) -> np.ndarray:
        """The direction of the vanishing line on screen, one pixel long."""
        x, y, _ = self.normal
        return np.array([y, -x]) / sqrt(x * x + y * y)

    def case(self, lens: Lens, far_limit: Any) -> pr.Case:
        """One triangle that holds all of the surface in the frame that is nearer than `far_limit`."""
        level = self.level
        down = np.array([-level[1], level[0]])
        x, y, z = self.normal
        first = lens.focal * (self.distance / Fraction(far_limit) - z) / (x * down[0] + y * down[1])
        reach = 2 * (lens.width + lens.height + abs(lens.shift_px))
        corners = first * down + reach * np.array([-level, level, down])
        points = self.points(lens, corners)
        return lens.case(points, self.texture(points))


def span(centre: Any, direction: Any, length: Any) -> np.ndarray:
    """The two ends of a span on screen."""
    half = np.array(direction, object) * Fraction(length) / 2
    middle = np.array([exact_scalar(c) for c in centre])
    return np.array([middle - half, middle + half])


def heading(degrees: Any) -> tuple[Fraction, Fraction]:
    """The screen direction that is turned this far clockwise from a row."""
    return cos(degrees), sin(degrees)


def picture(case: pr.Case, method: str, **labels: Any) -> pd.DataFrame:
    """A case's checks in u and v as the pipeline draws them in float32, unclipped."""
    table = pr.measure(case, "float32", method, planes=())
    u, v = (table[(table["attribute"] == name) & table["status"].isin(["ok", "extra"])] for name in "uv")
    return checks(u["x"], u["y"], u["value"].to_numpy(), v["value"].to_numpy(), **labels)


def strip(a: Fraction, b: Fraction, cuts: Any, method: str, drawn: str) -> pd.DataFrame:
    """The picture of a strip from depth a to depth b, in quads that end at these fractions of its length."""
    uv = np.array([(u, 12 * t) for t in cuts for u in (-2, 2)], object)
    # Its ends keep their rows on screen whatever the depths. At a ratio of 10 it is a level floor.
    near, far = a * np.array([0, Fraction(1, 2), 1]), b * np.array([0, Fraction(1, 20), 1])
    points = near + uv[:, 1:] * (far - near) / 12 + uv[:, :1] * np.array([a * 5 / 18, 0, 0])
    faces = (2 * np.arange(len(cuts) - 1)[:, None] + np.array([0, 1, 3, 0, 3, 2])).reshape(-1, 3)
    case = Lens(*STRIP_FRAME, shift_px=-95).case(points[faces], {"u": uv[faces, 0], "v": uv[faces, 1]})
    return picture(case, method, drawn=drawn)
