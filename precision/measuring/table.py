"""`pr.measure` and `pr.measure_points`: a case's whole error table, in memory."""

from typing import Any

import pandas as pd
import psutil

from precision.errors import InputError
from precision.measuring.budget import with_budget
from precision.measuring.config import Config
from precision.measuring.measurement import CaseLike, Measurement, Pixels, as_case
from precision.measuring.spans import covered_pixels
from precision.numbers.value import NumberType

BYTES_PER_ROW = 130  # a row of the table, and of the tiles that it is made from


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
    measurement = Measurement(config.fitting(as_case(case)), config)
    if pixels is None:
        _refuse_if_too_large(measurement, BYTES_PER_ROW * (2 if budget else 1))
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
    config = Config.of(number=number, method=method, **options)
    return Measurement(config.fitting(as_case(case)), config).at(x, y, triangle)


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
