"""The one draw, from its vertices to what its fragment shader and its depth test are given.

A case is one draw. A frame has several, and each is a case too once its vertex shader has run.
"""

from functools import cached_property
from typing import Protocol

import numpy as np

from precision.measuring.config import Config, draw
from precision.measuring.depth_buffer import DepthWriter, tested_depth
from precision.measuring.fragments import Fragments
from precision.measuring.quads import moved
from precision.numbers import names
from precision.numbers.value import Value, concatenate
from precision.scene.case import Case
from precision.scene.kinds import passes_whole

WHOLE = names.number("float64")  # holds any 32-bit integer


class Rasterizer(Protocol):
    """Whatever interpolates a case: our pipeline, or the truth."""

    case: Case

    def delivered(self, index: int, fragments: Fragments) -> Value:
        """One component, as a fragment shader receives it."""

    def helpers(self, fragments: Fragments, dx: np.ndarray, dy: np.ndarray) -> Fragments:
        """Other pixels of the same quads."""


class Pipeline:
    """A case's triangles transformed, clipped and set up under one configuration, ready to interpolate."""

    def __init__(self, case: Case, config: Config) -> None:
        self.case, self.config, self.raster = case, config, draw(case, config)
        from_triangle = config.settings.flat_from == "triangle"
        self.whole = [from_triangle and passes_whole(c) for c in case.components]  # bit for bit

    def interpolated(self, index: int, fragments: Fragments) -> Value:
        """One component, and NaN where nothing is drawn."""
        fragments, drawn = fragments.placed(self.case, index), fragments.hits > 0
        if self.whole[index]:
            values = self.case.components[index].values[:, self.raster.frame.provoking]
            return WHOLE.of(np.append(values, np.nan))[np.where(drawn, fragments.triangle, -1)]
        if not drawn.any():
            return self.config.number.of(np.full(len(drawn), np.nan))
        if drawn.all():
            return self.raster.shade(index, fragments.piece, fragments.x, fragments.y)
        value = self.raster.shade(index, fragments.piece[drawn], fragments.x[drawn], fragments.y[drawn])
        return concatenate([value.type.of([np.nan]), value])[np.cumsum(drawn) * drawn]

    def delivered(self, index: int, fragments: Fragments) -> Value:
        """`interpolated`, in the type of the varying."""
        value = self.interpolated(index, fragments)
        return value if self.whole[index] else self.config.varying_of(self.case.components[index]).of(value)

    def helpers(self, fragments: Fragments, dx: np.ndarray, dy: np.ndarray) -> Fragments:
        return moved(self.raster, fragments, dx, dy)

    @cached_property
    def depth_writer(self) -> DepthWriter | None:
        index = tested_depth(self.case)
        return None if index is None else DepthWriter(self.case, self.config, self.raster, index)
