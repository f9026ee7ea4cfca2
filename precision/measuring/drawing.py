"""`pr.Drawing`: a case drawn once, to ask many questions of."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from precision.errors import InputError
from precision.measuring.budget import CAUSES, Budget, more_columns
from precision.measuring.config import Config
from precision.measuring.measurement import TILE, CaseLike, Measurement, Pixels, as_case
from precision.numbers.literal import fractions
from precision.numbers.value import NumberType
from precision.truth import Truth


class Drawing(Measurement):
    """A case as the pipeline draws it, beside its truth.

    Parameters
    ----------
    case, number, method, options : as for `pr.measure`.
    truth : a `pr.Truth` to judge by. Pass the case's own to solve it only once for many drawings, or pass
        that of the scene which this case only stands in for.

    Example
    -------
    ``pr.Drawing("examples/floor.toml", "float16").at(x=[10.5, 11.5], y=400.5, triangle=1).slide_px``
    """

    def __init__(
        self,
        case: CaseLike,
        number: str | NumberType | None = None,
        method: Any = None,
        *,
        truth: Truth | None = None,
        **options: Any,
    ) -> None:
        config = Config.of(number=number, method=method, **options)
        super().__init__(config.fitting(as_case(case)), config, truth)

    @property
    def number(self) -> NumberType:
        """The type of its arithmetic."""
        return self.config.number

    def errors(
        self, pixels: Pixels | None = None, budget: bool = False, levels: bool = False
    ) -> pd.DataFrame:
        """The table that `pr.measure` gives."""
        return self.table(self.map_tiles(more_columns(self, budget, levels), pixels))

    def values(self, x: Any, y: Any, triangle: Any = 0) -> np.ndarray:
        """What is drawn at window points, as Fractions with every digit: an array for each component."""
        fragments, shape = self.fragments_at(x, y, triangle), np.broadcast(x, y, triangle).shape
        drawn = [fractions(self.shade(i, fragments).exact()) for i in range(len(self.case.outputs))]
        return np.array(drawn).reshape(-1, *shape)

    def stages(self, x: Any, y: Any, triangle: Any = 0, component: int = 0) -> dict[str, np.ndarray]:
        """The error budget with every digit: the `truth` at window points, then the value after each cause.

        The values are Fractions, and NaN where nothing is drawn.
        """
        fragments, shape = self.fragments_at(x, y, triangle), np.broadcast(x, y, triangle).shape
        stages = np.full((1 + len(CAUSES), len(fragments.hits)), np.nan, object)
        if len(drawn := np.flatnonzero(fragments.hits)):
            budget, fragments = Budget(self, every_digit=True), fragments.take(drawn)
            output = self.output(component, fragments).value
            stages[:, drawn] = [
                level.hi for level in budget.levels(component, fragments, output)[: len(stages)]
            ]
        return dict(zip(("truth", *CAUSES), stages.reshape(-1, *shape), strict=True))

    def stored(self, x: Any, y: Any, triangle: Any = 0) -> np.ndarray:
        """What the depth buffer would hold at window points, bias included; NaN where nothing is drawn."""
        if not self.depth_writer:
            raise InputError("the case tests no depth; give it a depth_buffer")
        fragments, shape = self.fragments_at(x, y, triangle), np.broadcast(x, y, triangle).shape
        return self.depth_writer.stored(fragments).reshape(shape)

    def hits(self, x: Any, y: Any, triangle: Any = 0) -> np.ndarray:
        """How many of the triangle's pieces draw each window point."""
        fragments, shape = self.fragments_at(x, y, triangle), np.broadcast(x, y, triangle).shape
        return fragments.hits.reshape(shape)

    def picture(self) -> Iterator[tuple[np.ndarray, ...]]:
        """The drawn pixels, unjudged and a tile at a time: x, y, and then each component in float64."""
        for points in self.scanner.frame(TILE):
            fragments = self.scanner.fragments(points)
            drawn = fragments.take(np.flatnonzero(fragments.hits))
            values = (self.shade(i, drawn).floats() for i in range(len(self.case.outputs)))
            yield drawn.x.astype(int), drawn.y.astype(int), *values

    def piece_values(self, x: Any, y: Any, piece: np.ndarray, component: int = 0) -> np.ndarray:
        """What pieces give at window points, inside them or not, as Fractions. It takes flat arrays."""
        return fractions(self.raster.shade(component, piece, x, y).exact())

    def corners(self, every_digit: bool = False) -> pd.DataFrame:
        """A row for each corner of each piece that is left after clipping: its window x and y, and clip w."""
        pieces = self.raster.pieces
        piece, corner = np.indices(pieces.is_cut.shape)
        columns = {
            "triangle": pieces.source[piece],
            "piece": piece,
            "corner": corner,
            "is_cut": pieces.is_cut,
        }
        place = {"x": self.raster.x, "y": self.raster.y, "w": pieces.position[..., 3]}
        columns |= {name: fractions(x.exact()) if every_digit else x.floats() for name, x in place.items()}
        return pd.DataFrame({name: column.ravel() for name, column in columns.items()})
