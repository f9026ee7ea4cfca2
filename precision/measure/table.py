"""`pr.measure`: run a case through the pipeline, and judge every pixel."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import psutil

from precision.errors import InputError
from precision.measure.config import Config, draw
from precision.measure.fragments import Fragments, Points, Scanner, covered_pixels
from precision.measure.judge import Judged, Tile, judge, tabulate
from precision.measure.truth import Truth
from precision.numbers.literal import exact_array
from precision.numbers.value import NumberType, Value, concatenate
from precision.scene.case import Case
from precision.scene.read import read_case

CaseLike = Case | str | os.PathLike[str]
Pixels = Iterable[tuple[int, int]] | np.ndarray

TILE, SLOW_TILE = 2**17, 2**12  # pixels at a time, for types on arrays and for types on Python objects
BYTES_PER_ROW = 130  # a row of the table, and of the tiles that it is made from


def as_case(case: CaseLike) -> Case:
    return case if isinstance(case, Case) else read_case(case)


class Measurement:
    """One case under one configuration. Pass the same `truth` to measure a case in many ways."""

    def __init__(self, case: Case, config: Config, truth: Truth | None = None) -> None:
        self.case, self.config, self.truth = case, config, truth or Truth(case)
        self.raster = draw(case, config)
        self.scanner = Scanner(self.truth, self.raster)

    def tiles(self, pixels: Pixels | None = None) -> Iterator[Tile]:
        """Every pixel that is drawn or truly covered, or those among `pixels`. There is at least one tile."""
        size = TILE if self.config.number.compiles and self.config.varying.compiles else SLOW_TILE
        size = max(SLOW_TILE, 4 * size // max(4, len(self.case.components)))
        batches = (
            self.scanner.frame(size)
            if pixels is None
            else self.scanner.pixels(*checked(pixels, self.case), size)
        )
        points = None
        for points in batches:
            fragments = self.scanner.fragments(points)
            wanted = fragments.covered | (fragments.hits > 0)
            yield self.tile(fragments if wanted.all() else fragments.take(np.flatnonzero(wanted)))
        if points is None:
            yield self.tile(
                self.scanner.fragments(Points(np.empty(0, int), np.empty(0), np.empty(0), np.empty(0, bool)))
            )

    def tile(self, fragments: Fragments) -> Tile:
        return Tile(
            fragments, [self.component(index, fragments) for index in range(len(self.case.components))]
        )

    def component(self, index: int, fragments: Fragments) -> Judged:
        value = self.config.varying.of(self.shade(index, fragments))
        return judge(self.truth, index, fragments, value, self.config.number)

    def shade(self, index: int, fragments: Fragments) -> Value:
        """What the pipeline drew for one component, and NaN where it drew nothing."""
        drawn = fragments.hits > 0
        if not drawn.any():
            return self.config.number.of(np.full(len(drawn), np.nan))
        if drawn.all():
            return self.raster.shade(index, fragments.piece, fragments.x, fragments.y)
        value = self.raster.shade(index, fragments.piece[drawn], fragments.x[drawn], fragments.y[drawn])
        return concatenate([value.type.of([np.nan]), value])[np.cumsum(drawn) * drawn]

    def table(self, tiles: Iterable[Tile], pixels: bool = True) -> pd.DataFrame:
        table = tabulate(self.case, tiles, self.config.number.name, self.config.settings.method_name, pixels)
        table.attrs = {"viewport": list(self.case.viewport), **self.config.describe()}
        return table

    def at(self, x: Any, y: Any, triangle: Any = 0) -> pd.DataFrame:
        """The error table at chosen window points; see `measure_points`."""
        try:
            x, y, triangle = (
                v.ravel() for v in np.broadcast_arrays(exact_array(x), exact_array(y), triangle)
            )
        except ValueError as error:
            raise InputError(f"x, y and triangle must be numbers of matching shapes: {error}") from None
        width, height = self.case.viewport
        for i in np.flatnonzero(~((x >= 0) & (x <= width) & (y >= 0) & (y <= height))):
            raise InputError(f"point {i}, ({x[i]}, {y[i]}), is outside the {width} × {height} viewport")
        if len(x) and (
            triangle.dtype.kind not in "iu" or triangle.min() < 0 or triangle.max() >= len(self.case)
        ):
            raise InputError(f"triangle must be a whole number from 0 to {len(self.case) - 1}")
        points = self.scanner.points(triangle.astype(np.int64), x, y)
        return self.table([self.tile(self.scanner.fragments(points))], pixels=False)


def checked(pixels: Pixels, case: Case) -> tuple[np.ndarray, np.ndarray]:
    """The x and y of pixels that are all inside the viewport."""
    pixels = list(pixels) if not isinstance(pixels, np.ndarray) else pixels
    pairs = np.array(pixels, object) if len(pixels) else np.empty((0, 2), object)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not all(isinstance(v, int | np.integer) for v in pairs.flat):
        raise InputError("pixels must be a list of (x, y) pairs of whole numbers")
    width, height = case.viewport
    for x, y in pairs[((pairs < 0) | (pairs >= case.viewport)).any(axis=1)]:
        raise InputError(f"pixel {x},{y} is outside the {width} × {height} viewport, which starts at 0,0")
    return pairs[:, 0].astype(np.int64), pairs[:, 1].astype(np.int64)


def measure(
    case: CaseLike,
    number: str | NumberType | None = None,
    method: Any = None,
    *,
    pixels: Pixels | None = None,
    budget: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """The error table of a case: a row for each triangle, pixel and attribute component.

    Parameters
    ----------
    case : a case file's path, or a `Case`.
    number : the type that the pipeline runs in; float32 by default.
    method : a method's name, barycentric by default, or your own `function(corners, x, y)`.
    pixels : (x, y) pairs, to measure only those.
    budget : add the six `error_*` columns that split `error` by cause.
    options : `profile`, `storage`, `varying`, `subpixel_bits` and the other settings of docs/pipeline.md.

    Example
    -------
    ``pr.measure("examples/floor.toml", "float32", "plane").slide_px.max()``
    """
    config = Config.of(number=number, method=method, **options)
    measurement = Measurement(as_case(case), config)
    if pixels is None:
        _refuse_if_too_large(measurement, BYTES_PER_ROW * (2 if budget else 1))
    from precision.measure.budget import with_budget

    tiles = measurement.tiles(pixels)
    return measurement.table(with_budget(measurement, tiles) if budget else tiles)


def measure_points(
    case: CaseLike,
    x: Any,
    y: Any,
    triangle: Any = 0,
    number: str | NumberType | None = None,
    method: Any = None,
    **options: Any,
) -> pd.DataFrame:
    """`measure` at any window points, such as exact fractions, each in one triangle.

    Pixel (3, 7) has its centre at (3.5, 7.5). Every point gets its rows, in the order given; one that is
    neither covered nor drawn has the status `outside`.
    """
    return Measurement(as_case(case), Config.of(number=number, method=method, **options)).at(x, y, triangle)


def _refuse_if_too_large(measurement: Measurement, bytes_per_row: int) -> None:
    case, free = measurement.case, psutil.virtual_memory().available
    per_pixel = bytes_per_row * len(case.components)
    if per_pixel * len(case) * case.viewport[0] * case.viewport[1] <= free:
        return
    if (needed := per_pixel * covered_pixels(measurement.truth)) > free:
        raise InputError(
            f"this table needs about {needed / 1e9:.1f} GB and {free / 1e9:.1f} GB is free; "
            "write it to disk with `precision measure CASE --out FILE.parquet`, or pass pixels="
        )
