"""Where two triangles meet: the seams inside a split polygon, and the edge that two neighbours share."""

from fractions import Fraction

import numpy as np
import pandas as pd

import precision as pr
from precision.studies.scenes.ground import HEIGHT, HORIZON_Y, WIDTH, ground
from precision.study import uniform
from precision.study.exact import floats
from precision.study.sweeps import length


def endless(triangles: int, seed: int, eye_height: Fraction) -> pr.Case:
    """A point under the frame, and a direction to either side that may or may not be in view."""
    across, ahead, left, right = uniform(seed, triangles, 4, "endless")
    zero, one = np.zeros(triangles), np.ones(triangles)
    vertices = [[2 * across - 1, 5 * ahead - 1.5, one], [-0.1 - left, one, zero], [0.3 + right, one, zero]]
    return ground(np.moveaxis(np.array(vertices), -1, 0), eye_height)


def neighbours(pairs: int, seed: int, eye_height: Fraction, size_m: float) -> pr.Case:
    """Triangles 2i and 2i + 1 share their first edge, which runs from behind the eye through the view."""
    offset, slope, *reaches = uniform(seed, pairs, 6, "neighbours")
    back, front, left, right = size_m * (0.1 + 0.9 * np.array(reaches))
    offset, slope, one = 4 * offset - 2, slope - 0.5, np.ones(pairs)
    p, q = [offset - slope * back, 8 - back, one], [offset + slope * front, 8 + front, one]
    triangles = np.array([[p, q, [-2 * left, left, one]], [q, p, [2 * right, right, one]]])
    return ground(np.moveaxis(triangles, -1, 0).reshape(-1, 3, 3), eye_height)


def seams(drawing: pr.Drawing, points: int) -> pd.DataFrame:
    """How far the two pieces' `ahead` differ on each seam (the jump) and a pixel to its side (the kink).

    Both are given as a slide: the difference over the true change per pixel.
    """
    corners, number = drawing.corners(every_digit=True), drawing.number
    xs, ys = (number.of(corners[axis].to_numpy()) for axis in "xy")
    start = np.arange(len(corners))
    end = start - start % 3 + (start + 1) % 3
    ends = {"x0": xs.floats(), "y0": ys.floats(), "x1": xs[end].floats(), "y1": ys[end].floats()}
    edges = corners[["triangle", "piece"]].assign(i=start, j=end, **ends)
    # A seam is an edge that one piece walks down and another walks back up.
    shared = edges.query("y0 < y1").merge(
        edges,
        left_on=["triangle", *ends],
        right_on=["triangle", "x1", "y1", "x0", "y0"],
        suffixes=("", "_back"),
    )
    shared = shared.merge(pd.DataFrame({"share": (np.arange(points) + 0.5) / points}), how="cross")
    triangle, piece, other, i, j = shared[["triangle", "piece", "piece_back", "i", "j"]].to_numpy().T
    row = number.of((shared.y0 + shared.share * (shared.y1.clip(upper=HEIGHT) - shared.y0)).to_numpy())
    x0, y0, x1, y1 = xs[i], ys[i], xs[j], ys[j]
    x = x0 + (row - y0) / (y1 - y0) * (x1 - x0)
    in_view = (x.floats() >= 0) & (x.floats() <= WIDTH) & (row.floats() > np.ceil(float(HORIZON_Y)))
    triangle, piece, other = triangle[in_view], piece[in_view], other[in_view]
    x, row = x[in_view], row[in_view]

    def difference(right: int, down: int) -> np.ndarray:
        at = (x + right).exact(), (row + down).exact()
        return floats(drawing.piece_values(*at, piece) - drawing.piece_values(*at, other))

    slope = drawing.truth.field(0).slope(triangle, x.exact(), row.exact())
    jump, right, down = (difference(*step) / slope for step in ((0, 0), (1, 0), (0, 1)))
    table = pd.DataFrame({"triangle": triangle, "jump_px": abs(jump), "kink_px": length(right, down)})
    return table.fillna(np.inf)  # so that no maximum skips a NaN


def edge_pixels(truth: pr.Truth, step: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """On every `step`-th row, the pixel nearest each shared edge, as x, y and the first neighbour."""
    a, b, c = truth.shares[::2, 2].T[..., None]  # ax + by + c = 0 on the first edge, in integers
    y = np.arange(round(HORIZON_Y), HEIGHT, step) + 0.5
    x = np.floor(-(floats(b / a) * y + floats(c / a))) + 0.5
    pair, row = np.nonzero((x > 0) & (x < WIDTH))
    x, y = x[pair, row], y[row]
    covered = truth.covers(2 * pair, x, y) | truth.covers(2 * pair + 1, x, y)
    return x[covered], y[covered], 2 * pair[covered]
