"""Triangles that span most of the frame and recede, with a texture that crosses each once."""

import numpy as np
import pandas as pd

import precision as pr
from precision.studies.scenes.sampled import Family, centre, clip_space, draws, mixed, weights

FRAME, POINTS = 1024, 24


def receding(labels: pd.DataFrame, seed: int) -> Family:
    """One for each row's `depth_ratio`. Half of its points are even on screen, and half on the surface."""
    randoms = draws(labels, seed, 10 + 2 * POINTS)
    for_x, for_y, middle, for_w, for_start, for_end, for_points = np.hsplit(randoms, [3, 6, 7, 8, 9, 10])
    x, y = FRAME * ([0.02, 0.78, 0.4] + 0.2 * for_x), FRAME * ([0.78, 0.78, 0.02] + 0.2 * for_y)
    depth = middle * [0, 1, 0] + [0, 0, 1]
    w = (1 + (labels[["depth_ratio"]].to_numpy() - 1) * depth) * (1 + for_w / 8)
    u = np.hstack([for_start / 16, middle, 1 - for_end / 16])
    u = np.where(labels[["member"]] % 2, 1 - u, u)
    shares = weights(for_points[:, ::2], for_points[:, 1::2])
    shares[:, ::2] *= w[:, None]
    # Each vertex is over 320 px from its opposite edge, so this keeps 1.25 px clear of each edge.
    shares = shares / (3 * mixed(np.ones(3), shares))[..., None] + 1 / 250
    case = pr.case_from_arrays(clip_space(x, y, w, (FRAME, FRAME)), {"u": u}, (FRAME, FRAME))
    return Family(case, labels, centre(mixed(shares, x[:, None])), centre(mixed(shares, y[:, None])))


def small_floor(viewport: tuple[int, int] = (300, 180)) -> pr.Case:
    """One such triangle with `uv`, for a picture."""
    x, y, w = np.array([[3.3, 296.1, 187.7], [176.9, 165.3, 3.1], [1.1, 1.3, 2.3]])
    uv = [[0.03, 0.02], [0.97, 0.07], [0.61, 0.99]]
    return pr.case_from_arrays(clip_space(x, y, w, viewport), {"uv": uv}, viewport)
