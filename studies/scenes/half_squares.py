"""Triangles that fill half of a square in a very large frame, sampled along a few of their rows."""

from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.studies.scenes.sampled import Family, centre, clip_space, draws

FRAME = 16384
ROWS, COLUMNS = 3, 8  # sampled in each triangle


def half_squares(labels: pd.DataFrame, seed: int) -> Family:
    """One for each row's `span`, `position` and `offset`: on a grid, unless its `sweep` is "off grid"."""
    randoms = draws(labels, seed, 12 + ROWS + COLUMNS)
    for_x, for_y, for_w, for_u, for_rows, for_columns = np.hsplit(randoms, [3, 6, 9, 12, 12 + ROWS])
    side, position, offset = (labels[[name]].to_numpy(float) for name in ("span", "position", "offset"))
    corner = np.clip(position - side / 2, 0, FRAME - side)

    def on_grid(values: Any, steps: int) -> np.ndarray:
        return np.where(labels[["sweep"]] == "off grid", values, np.floor(values * steps) / steps)

    x = on_grid(corner + side * ([0, 0.98, 0] + [0.02, 0.02, 1] * for_x), 16)
    y = on_grid(corner + side * ([0, 0, 0.98] + 0.02 * for_y), 16)
    w, u = on_grid(1 + 3 * for_w, 16), on_grid([0, 0.9, 0] + [0.1, 0.1, 1] * for_u, 256) + offset
    case = pr.case_from_arrays(clip_space(x, y, w, (FRAME, FRAME)), {"u": u}, (FRAME, FRAME))

    rows = centre(corner + side * (0.06 + 0.3 * for_rows))
    left, right = (
        x[:, [i]] + (rows - y[:, [i]]) / (y[:, [2]] - y[:, [i]]) * (x[:, [2]] - x[:, [i]]) for i in (0, 1)
    )
    along = (np.arange(COLUMNS) + for_columns[:, None]) / COLUMNS
    columns = centre(left[..., None] + 1 + along * (right - left - 2)[..., None])
    return Family(case, labels, columns.reshape(len(labels), -1), rows.repeat(COLUMNS, axis=1))
