"""Points and lines as the two triangles that cover their pixels.

A vertex is a row of float64s: its clip position, and then whatever it carries. Sizes are in pixels.
"""

import numpy as np

from precision.pipeline.settings import Framebuffer

HALVES = [0, 1, 2, 2, 1, 3]  # the corners of the two triangles of a rectangle
SQUARE = np.array([[0.0, 0.0], [1, 0], [0, 1], [1, 1]])  # gl_PointCoord at a point's corners
MAX_POINT_SIZE = 1024


def _near(vertex: np.ndarray, frame: Framebuffer) -> np.ndarray:
    return vertex[..., 2] if frame.zero_to_one else vertex[..., 3] + vertex[..., 2]


def _moved(corners: np.ndarray, pixels: np.ndarray, frame: Framebuffer) -> np.ndarray:
    """(n, 4 corners, fields), each moved along clip x and y, as (2n, 3, fields) triangles."""
    corners[..., :2] += pixels * (2 / np.array([frame.width, frame.height])) * corners[..., 3:4]
    return corners[:, HALVES].reshape(-1, 3, corners.shape[-1])


def point_squares(vertex: np.ndarray, size: np.ndarray, frame: Framebuffer) -> np.ndarray:
    """Squares around the (n, fields) vertices, with gl_PointCoord as two more fields."""
    coordinates = np.broadcast_to(SQUARE, (len(vertex), 4, 2))
    corners = np.concatenate([vertex[:, None].repeat(4, axis=1), coordinates], axis=-1)
    down_the_picture = (SQUARE - 0.5) * [1, -1 if frame.y_up else 1]
    return _moved(corners, down_the_picture * size.clip(1, MAX_POINT_SIZE)[:, None, None], frame)


def line_strips(ends: np.ndarray, width: float, frame: Framebuffer) -> np.ndarray:
    """Strips along the (n, 2, fields) lines, from where they cross the near plane.

    With several samples a strip is a rectangle. With one, it is `width` whole pixels in each column or row.
    """
    d = _near(ends, frame)[..., None]
    other, d_other = ends[:, ::-1], d[:, ::-1]
    ends = np.where((d < 0) & (d_other > 0), other + d_other / (d_other - d) * (ends - other), ends)
    window = ends[..., :2] / ends[..., 3:4] * [frame.width, frame.height]
    along = window[:, 1] - window[:, 0]
    if frame.samples > 1:
        across = width * np.nan_to_num(along[:, ::-1] * [-1, 1] / np.hypot(*along.T)[:, None])
    else:
        across = max(round(width), 1) * np.where(abs(along[:, :1]) >= abs(along[:, 1:]), [0, 1], [1, 0])
    return _moved(ends.repeat(2, axis=1), across[:, None] * np.array([[-0.5], [0.5]] * 2), frame)
