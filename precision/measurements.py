"""`pr.measure`, `pr.summary` and `pr.measure_points`: a case judged, as our pipeline or the user drew it."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import psutil

from precision import measuring, verdict  # which load each of their parts only when it is asked for
from precision.devices.sources import measurement_of
from precision.errors import InputError
from precision.measuring import (
    CaseLike,
    Config,
    Pixels,
    as_case,
    as_case_or_frame,
    more_columns,
)
from precision.numbers.value import NumberType
from precision.scene.frames.frame import Frame
from precision.truth import Truth, covered_pixels
from precision.verdict import Summary, assess

BYTES_PER_ROW = 130  # a row of the table, and of the tiles that it is made from


def measure(
    case: CaseLike | Frame,
    number: str | NumberType | None = None,
    method: Any = None,
    *,
    pixels: Pixels | None = None,
    budget: bool = False,
    levels: bool = False,
    values: Mapping[str, Any] | None = None,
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
    levels : add the columns of each texture coordinate's mip level; see docs/reference/samples.md.
    values : what your own rasterizer drew, to judge in place of ours: for each attribute's name an array of
        height × width (× components), a table of x, y and value, or a file of either.
    options : `profile`, `storage`, `varying` and the other settings of docs/reference/pipeline.md.

    Example
    -------
    ``pr.measure("examples/floor.toml", "float32", "plane").slide_px.max()``
    """
    options = {"number": number, "method": method, **options}
    if isinstance(case := as_case_or_frame(case), Frame):
        if values is not None or levels:
            raise InputError("a frame's table has no `values` of yours, and no `levels`")
        inquiry = verdict.FrameInquiry.under(case, options)
        return measuring.frame_table(inquiry.renderer, pixels, budget, inquiry.only)
    drawn = measurement_of(case, values, budget, options)
    if pixels is None and values is None:
        _refuse_if_too_large(
            drawn.truth, BYTES_PER_ROW * (1 + budget) * (1 + levels) * (1 + (drawn.case.samples > 1))
        )
    return drawn.table(drawn.map_tiles(more_columns(drawn, budget, levels), pixels))


def summary(
    case: CaseLike | Frame,
    number: str | NumberType | None = None,
    method: Any = None,
    *,
    pixels: Pixels | None = None,
    budget: bool = False,
    values: Mapping[str, Any] | None = None,
    **options: Any,
) -> Summary:
    """What `precision measure` prints: whether the error shows, with each attribute's worst and its faults.

    It takes `pr.measure`'s arguments, and holds no table in memory, so any size of frame will do.
    A case with `[[draw]]` also takes `mediump`, a number type, and `draw`, the name of the only one to round.

    Example
    -------
    ``pr.summary("examples/floor.toml", "float16").worst_slide_px``
    """
    options = {"number": number, "method": method, **options}
    if isinstance(case := as_case_or_frame(case), Frame):
        if pixels is not None or values is not None or budget:
            raise InputError("a frame is judged by its whole picture, with no pixels, values or budget")
        return verdict.FrameInquiry.under(case, options).summary()
    drawn = measurement_of(case, values, budget, options)
    return assess(drawn, pixels, for_table=more_columns(drawn, budget, levels=False) if budget else None)


def measure_points(
    case: CaseLike,
    x: Any,
    y: Any,
    triangle: Any = 0,
    number: str | NumberType | Sequence[str | NumberType] | None = None,
    method: Any = None,
    *,
    truth: Truth | None = None,
    **options: Any,
) -> pd.DataFrame:
    """`measure` at any window points, such as exact fractions, each in one triangle.

    Pixel (3, 7) has its centre at (3.5, 7.5). Every point gets its rows, in the order given; one that is
    neither covered nor drawn has the status `outside`.

    `number` and `method` may be lists. The table then has the rows of each type under each method in turn,
    and takes less time than that many calls. `truth` is as for `pr.Drawing`.
    """
    numbers, methods = (given if isinstance(given, list | tuple) else [given] for given in (number, method))
    if not (configs := [Config.of(number=n, method=m, **options) for n in numbers for m in methods]):
        raise InputError("a list of number types or of methods must not be empty")
    case = configs[0].fitting(as_case(case))
    return measuring.at_points(case, truth or Truth(case), configs, x, y, triangle)


def _refuse_if_too_large(truth: Truth, bytes_per_row: int) -> None:
    case, free = truth.case, psutil.virtual_memory().available
    per_pixel = bytes_per_row * len(case.outputs)
    if per_pixel * len(case) * case.viewport[0] * case.viewport[1] <= free:
        return
    if (needed := per_pixel * covered_pixels(truth)) > free:
        raise InputError(
            f"this table needs about {needed / 1e9:.1f} GB and {free / 1e9:.1f} GB is free; "
            "write it to disk with `precision measure CASE --out FILE.parquet`, or pass pixels="
        )
