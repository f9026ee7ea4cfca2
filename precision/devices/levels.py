"""The mip levels of a real rasterizer, from the derivatives that its own shader took."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from precision.measuring import Columns, Fragments, Levels, TileLevels
from precision.pipeline.raster import Raster
from precision.truth import Truth


class DeviceLevels(TileLevels):
    """`slopes` holds, for some components' indices, the fine d/dx and d/dy at each fragment."""

    def __init__(
        self,
        truth: Truth,
        raster: Raster,
        fragments: Fragments,
        columns: Sequence[Columns],
        slopes: Mapping[int, np.ndarray],
    ) -> None:
        def true(index: int, helpers: Fragments) -> Columns:
            return {"truth": truth.field(index).pairs(*helpers[:3])[0]}

        super().__init__(
            truth, raster, fragments._replace(piece=fragments.triangle, samples=None), columns, true
        )
        self.slopes = slopes

    def has(self, indices: list[int]) -> bool:
        return True

    def _levels(self, indices: list[int]) -> Levels | None:
        return super()._levels(indices) if indices[0] in self.slopes else None

    def _errors(
        self, indices: Sequence[int], true: np.ndarray, slopes: Callable[[str], np.ndarray]
    ) -> np.ndarray:
        drawn = np.zeros(true.shape)
        drawn[..., self.quads.places(self.kind)] = [self.slopes[i][:, self.quads.drawn] for i in indices]
        return self._in_texels(indices, drawn) - true
