"""Checkered ground that reaches the horizon, and the other ways that people draw it.

Every case is in clip space, so that its only rounded inputs are the vertices. The attributes are metres along
the ground: `ahead`, which is zero `POINT_AHEAD` metres in front of the eye, and `across`, to the right.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

import precision as pr
from precision.study.exact import cos, fractions, sin, sqrt, tan
from precision.study.sweeps import require_positive

VIEWPORT = WIDTH, HEIGHT = 690, 400
FOCAL_PX = Fraction(WIDTH, 2) / tan(25)
PITCH = Fraction("0.147")  # the tangent of the angle by which the camera looks down
HORIZON_Y = Fraction(HEIGHT, 2) - FOCAL_PX * PITCH
EYE_HEIGHT, NEAR = Fraction("1.62"), Fraction("0.1")
POINT_AHEAD, POINT_BEHIND = Fraction("5.755"), Fraction("-1.137")
ROWS_PX = (200, 100, 50, 20, 10, 5, 2, 1, 0.5)  # below the horizon
RATES, STAND_INS = "rate and weight", "stand-ins"  # what tables call `horizon` and `stand_ins`

LEFT, RIGHT = ((sin(bearing), cos(bearing), 0) for bearing in (Fraction("-26.28"), Fraction("63.72")))


def horizon(eye_height: Any = EYE_HEIGHT, api: str = "gl") -> pr.Case:
    """One point in view and two directions, which hold rates and have weight 0."""
    return ground([[(0, POINT_AHEAD, 1), LEFT, RIGHT]], eye_height, api)


def clipped(eye_height: Any = EYE_HEIGHT, api: str = "gl") -> pr.Case:
    """The same with the point behind the eye, so that the near plane leaves a quadrilateral."""
    return ground([[(0, POINT_BEHIND, 1), LEFT, RIGHT]], eye_height, api)


def stand_ins(eye_height: Any = EYE_HEIGHT, api: str = "gl", reach: Any = 20) -> pr.Case:
    """Each direction as an ordinary vertex that holds `reach` times its rate. The truth is `horizon`'s."""
    case = horizon(eye_height, api)
    attributes = {c.name: c.values * [1, reach, reach] for c in case.components}
    return pr.case_from_arrays(case.positions, attributes, VIEWPORT, api=api)


def finite(distance_m: Any, eye_height: Any = EYE_HEIGHT, api: str = "gl") -> pr.Case:
    """Ordinary vertices, `distance_m` from the point along each direction."""
    far = [(across * distance_m, POINT_AHEAD + ahead * distance_m, 1) for across, ahead, _ in (LEFT, RIGHT)]
    return ground([[(0, POINT_AHEAD, 1), *far]], eye_height, api)


def ground(triangles: Any, eye_height: Any = EYE_HEIGHT, api: str = "gl") -> pr.Case:
    """Triangles whose vertices are (across, ahead of the eye, weight). A direction has z = w.

    This is `pr.Camera.look_at` with more digits: mp256's stored errors depend on the last of them.
    """
    require_positive(eye_height=eye_height)
    across, ahead, weight = np.moveaxis(fractions(np.array(triangles, dtype=object)), -1, 0)
    drop, secant = Fraction(eye_height) * weight, sqrt(1 + PITCH * PITCH)
    up, w = (PITCH * ahead - drop) / secant, (ahead + PITCH * drop) / secant
    frame = pr.case_from_arrays(np.eye(3, 4), {"u": [0, 0, 0]}, VIEWPORT, api=api)  # for its conventions
    x = across * FOCAL_PX * 2 / WIDTH
    y = up * FOCAL_PX * (2 if frame.y_axis == "up" else -2) / HEIGHT
    z = w - NEAR * weight * (1 if frame.depth_range == "zero-to-one" else 2)
    attributes = {"ahead": ahead - POINT_AHEAD * weight, "across": across}
    return pr.case_from_arrays(np.stack([x, y, z, w], axis=-1), attributes, VIEWPORT, weights=weight, api=api)


def column(below_px: Sequence[Any]) -> tuple[Fraction, list[Fraction]]:
    """The window x and y of points on the centre column. A float stands for its decimal digits."""
    return Fraction(WIDTH, 2), [HORIZON_Y + Fraction(str(below)) for below in below_px]
