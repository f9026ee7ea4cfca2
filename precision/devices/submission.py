"""A case as a graphics API takes it, and the API's fragments as a drawing of that case."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from precision.devices.drawing import Drawing, keys
from precision.devices.layers import Layer, batches, pixel_boxes
from precision.measuring.config import Config, frame_of, load_triangles
from precision.pipeline.rasterize import rasterize
from precision.scene.case import Case

FLOAT32 = Config.of()  # how vertices are stored and transformed before a device gets them

NO_CLIP_CONTROL = (
    "This device has no clip control, so z was given as 2z − w in float32, for a depth range of −1 to 1. "
    "Cuts by the near and far planes round differently, and a depth near 0 is only good to 2⁻²⁵."
)


def transformed(case: Case, transform: str | None) -> Case:
    """What a device is given for `case`, under another value of the setting `transform` than the default."""
    if transform is None:
        return case
    config = replace(FLOAT32, settings=replace(FLOAT32.settings, transform=transform))
    clip = load_triangles(case, config).position.exact()
    return replace(case, positions=clip, camera=None, declared_reversed=case.reversed_depth)


class Painted(NamedTuple):
    """Fragments, with OpenGL's rows."""

    triangle: np.ndarray
    x: np.ndarray
    row: np.ndarray
    hits: np.ndarray
    values: np.ndarray  # (fragments, components) float32


class Submission:
    """Float32 vertices: `position` in clip space, (triangles, 3, 4), and `attribute`, (triangles, 3, n).

    No API knows of weights. Where there are any, they go along as one more smooth attribute.
    """

    def __init__(self, case: Case) -> None:
        self.case, self.frame = case, frame_of(case)
        self._triangles = triangles = load_triangles(case, FLOAT32)
        self.position, self.attribute = triangles.position.data, triangles.attribute.data
        self.qualifiers, weight = triangles.qualifiers, triangles.weight.data
        self._rates = (weight != 1).any(axis=1)[:, None] & (np.array(self.qualifiers) == "smooth")
        if self._rates.any():
            self.attribute = np.dstack([self.attribute, weight])
            self.qualifiers = (*self.qualifiers, "smooth")

    @cached_property
    def boxes(self) -> np.ndarray:
        """The pixel bounds that each triangle should stay within."""
        return pixel_boxes(rasterize(self._triangles, self.frame, FLOAT32.settings), len(self.case))

    def batches(self) -> Iterator[tuple[np.ndarray, list[Layer]]]:
        return batches(self.boxes)

    def drawing(self, painted: Painted) -> Drawing:
        triangle, x, row, hits, values = painted
        if self._rates.any():
            with np.errstate(all="ignore"):
                values = np.where(self._rates[triangle], values[:, :-1] / values[:, -1:], values[:, :-1])
        key = keys(self.case, triangle, x, self.frame.height - 1 - row if self.frame.y_up else row)
        return Drawing(key, hits, values).take(np.argsort(key))
