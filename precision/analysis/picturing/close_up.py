"""A few pixels seen from near: around the worst one, or around a surface point as the camera moves."""

from typing import NamedTuple

import numpy as np

from precision.analysis.picturing.cells import CellGrid, Cells, View
from precision.analysis.searching.swim import SurfacePoints
from precision.analysis.searching.worst import Worst
from precision.measuring import Source
from precision.scene.case import Case
from precision.scene.outputs import Output

MOST_FRAMES = 32


class FilmFrame(NamedTuple):
    step: int
    view: View
    point: tuple[float, float]  # where the followed point appears
    value: np.ndarray  # its true value in each component


class Film(NamedTuple):
    components: list[Output]
    frames: list[FilmFrame]


def close_up_size(slide_px: float) -> tuple[int, int]:
    """The width and height of a close-up in which a slide is plain to see, and does not fill it."""
    columns = 16 if not slide_px > 1 else 32 if slide_px < 2 else 64
    return columns, columns * 5 // 8


def cells_of(measurement: Source, window: CellGrid) -> Cells:
    cells, pixels = Cells(measurement.truth, window), window.corners()
    for tile in measurement.tiles(
        pixels[((pixels >= 0) & (pixels < measurement.truth.case.viewport)).all(axis=1)]
    ):
        cells.add(tile)
    return cells


def with_partner(case: Case, index: int) -> list[int]:
    """A component and, if it is part of a vector, one more of that vector: the two axes of a checkerboard."""
    own = case.outputs[index]
    others = (i for i, c in enumerate(case.outputs) if c.attribute == own.attribute and c.name != own.name)
    return [index, *others][:2]


def film(found: Worst) -> Film | None:
    """The point that swims most, in each frame of the motion that has it in view."""
    if not found.swim:
        return None
    motion, swim = found.motion, found.swim[0]
    case, (columns, rows) = motion.near.case, close_up_size(swim.worst_px)
    index = next(
        i for i, c in enumerate(case.outputs) if c.name == swim.name and c.on(np.array([swim.triangle]))
    )
    indices, point, frames = with_partner(case, index), None, []
    for step, measurement in enumerate(motion.frames()):
        truth = measurement.truth
        point = point or SurfacePoints(truth, np.array([[swim.triangle, swim.x, swim.y]]))
        x, y = point.window(truth)
        if not np.isnan(x[0]) and abs(step - swim.frame) <= MOST_FRAMES // 2:
            window = CellGrid(int(x[0]) - columns // 2, int(y[0]) - rows // 2, columns + 1, rows + 1)
            value = np.array([truth.field(i).pairs(point.triangle, x, y)[0][0] for i in indices])
            frames.append(FilmFrame(step, cells_of(measurement, window).view(indices), (x[0], y[0]), value))
    return Film([case.outputs[i] for i in indices], frames)
