"""A case as a graphics API takes it, and the API's fragments as a drawing of that case."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from precision.devices.drawing import DevicePixels, has_masks, keys
from precision.devices.layers import Layer, Painted, batches, pixel_boxes
from precision.measuring import Config, frame_of, load_triangles, shades_samples
from precision.pipeline.rasterize import rasterize
from precision.scene.case import Case
from precision.scene.outputs import Component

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


def _with_sampling(case: Case, c: Component) -> str:
    if c.sampling == "centre" or c.qualifier in ("flat", "depth"):
        return c.qualifier
    return f"{c.qualifier} {'sample' if shades_samples(case) else 'centroid'}"


class Submission:
    """Float32 vertices: `position` in clip space, (triangles, 3, 4), and `attribute`, (triangles, 3, n).

    No API knows of weights. Where there are any, they go along as one more smooth attribute.
    Each of `qualifiers` is GLSL's, perhaps after a function such as `dFdxFine`; or "depth" or "coverage".
    """

    def __init__(self, case: Case, derivatives: Sequence[int] = ()) -> None:
        self.case, self.frame = case, frame_of(case)
        self._triangles = triangles = load_triangles(case, FLOAT32)
        self.position, self.attribute = triangles.position.data, triangles.attribute.data
        self.qualifiers, weight = triangles.qualifiers, triangles.weight.data
        self._rates = (weight != 1).any(axis=1)[:, None] & (np.array(self.qualifiers) == "smooth")
        if case.samples > 1:
            self.qualifiers = tuple(_with_sampling(case, c) for c in case.components)
        self._add(["coverage"] * has_masks(case), np.zeros_like(weight[..., None]))
        for function in "dFdxFine", "dFdyFine":
            self._add(
                [f"{function} {self.qualifiers[i]}" for i in derivatives],
                self.attribute[..., list(derivatives)],
            )
        # Each rate is divided by the weight at its own place in the pixel.
        self._weights = [self.qualifiers[i] for i in np.flatnonzero(self._rates.any(axis=0))]
        self._add(list(dict.fromkeys(self._weights)), weight[..., None])

    def _add(self, qualifiers: list[str], values: np.ndarray) -> None:
        if qualifiers:
            values = np.broadcast_to(values, (*values.shape[:2], len(qualifiers)))
            self.attribute = np.dstack([self.attribute, values])
            self.qualifiers = (*self.qualifiers, *qualifiers)

    @cached_property
    def boxes(self) -> np.ndarray:
        """The pixel bounds that each triangle should stay within."""
        return pixel_boxes(rasterize(self._triangles, self.frame, FLOAT32.settings), len(self.case))

    def batches(self) -> Iterator[tuple[np.ndarray, list[Layer]]]:
        return batches(self.boxes)

    def drawing(self, painted: Painted) -> DevicePixels:
        triangle, x, row, hits, values = painted
        if weights := list(dict.fromkeys(self._weights)):
            values, weight = np.split(values.copy(), [-len(weights)], axis=1)
            for i, qualifier in zip(np.flatnonzero(self._rates.any(axis=0)), self._weights, strict=True):
                with np.errstate(all="ignore"):
                    values[:, i] /= np.where(self._rates[triangle, i], weight[:, weights.index(qualifier)], 1)
        key = keys(self.case, triangle, x, self.frame.height - 1 - row if self.frame.y_up else row)
        return DevicePixels(key, hits, values).take(np.argsort(key))
