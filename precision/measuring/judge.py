"""Drawn values beside the truth: the columns of the error table."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from precision.errors import InputError
from precision.measuring.extents import overshoot
from precision.measuring.fragments import Fragments
from precision.measuring.levels import TileLevels
from precision.measuring.truth import Truth
from precision.numbers import literal
from precision.numbers.value import NumberType, Value
from precision.pipeline.samples import sample_number
from precision.scene.case import Case
from precision.threads import MAX_TILES, ahead, threads

STATUSES = ("ok", "nonfinite", "missed", "extra", "double", "outside")  # only a chosen point is ever outside
OK, NONFINITE, MISSED, EXTRA, DOUBLE, OUTSIDE = np.arange(len(STATUSES), dtype=np.int8)
UNITS = {"x": "px", "y": "px", "ulps": "ulps of the number type", "slide_px": "px"}


class Judged(NamedTuple):
    """One component at each fragment of a tile."""

    value: Value  # in its own type, with every digit
    columns: dict[str, np.ndarray]  # value, truth, error, ulps, slide_px and any others, as float64
    status: np.ndarray


class Tile(NamedTuple):
    fragments: Fragments
    components: Sequence[Judged]
    levels: TileLevels | None = None  # the mip levels, which are worked out when they are asked for
    stored: np.ndarray | None = None  # the depth that is tested, for each of `fragments.each_sample()`
    strays: np.ndarray | None = None  # which fragments of a finished picture are no triangle's


def with_levels(tiles: Iterable[Tile]) -> Iterator[Tile]:
    """The tiles, each component with the columns of its mip level as well."""
    for tile in tiles:
        if tile.levels is None:
            raise InputError("mip levels need the values at helper pixels, which are not among those given")
        pairs = zip(tile.components, tile.levels.table_columns(), strict=True)
        yield tile._replace(components=[each._replace(columns=each.columns | more) for each, more in pairs])


def judge(truth: Truth, index: int, fragments: Fragments, value: Value, number: NumberType) -> Judged:
    """Judge the values of one component. `value` is NaN where nothing was drawn."""
    field, at = truth.field(index), fragments.placed(truth.case, index)[:3]
    found = field.compare(value, number, *at)
    with np.errstate(all="ignore"):
        slide = abs(found.error) / field.slope(*at)
    columns = {
        "value": found.value,
        "truth": found.truth,
        "error": found.error,
        "ulps": found.ulps,
        "slide_px": slide,
    }
    if fragments.samples:
        columns |= {"at_x": at[1], "at_y": at[2], "overshoot": overshoot(truth.case, index, at[0], columns)}

    status = np.zeros(len(slide), np.int8)
    odd = np.flatnonzero(~(fragments.covered & (fragments.hits == 1) & np.isfinite(found.error)))
    covered, hits, broken = fragments.covered[odd], fragments.hits[odd], fragments.broken[odd]
    undrawn, nonfinite = hits == 0, ~value[odd].finite() | np.isnan(found.truth[odd])
    causes = [undrawn & ~covered, undrawn & ~broken, nonfinite, hits > 1, ~covered]
    status[odd] = np.select(causes, [OUTSIDE, MISSED, NONFINITE, DOUBLE, EXTRA], OK)
    return Judged(value, columns, status)


def _masks(case: Case, fragments: Fragments) -> dict[str, np.ndarray]:
    """The samples that were drawn and those that are truly covered, with bit n for sample n."""
    if not (samples := fragments.samples):
        return {}
    x = samples.x[:, :1] if len(samples.x) > 1 else samples.x  # whole pixels all have theirs in one order
    bits = 1 << sample_number(x, case.samples)
    masks = {"coverage": samples.hits > 0, "true_coverage": samples.covered}
    return {name: (bits * mask).sum(axis=0) for name, mask in masks.items()}


def tabulate(
    case: Case, tiles: Iterable[Tile], number: str, method: str, pixels: bool = True
) -> pd.DataFrame:
    """The error table of one or more tiles: a row per fragment and component, the components innermost."""
    tiles, count = list(tiles), len(case.components)
    ends = np.cumsum([len(tile.fragments.x) for tile in tiles])
    place = np.int32 if pixels else np.float64
    dtypes = {
        "triangle": np.int32,
        "x": place,
        "y": place,
        **({"visible": bool} if pixels else {}),  # a chosen point is judged in its own triangle
        **dict.fromkeys(_masks(case, tiles[0].fragments), np.int32),
        **{
            name: bool if column.dtype == bool else float
            for name, column in tiles[0].components[0].columns.items()
        },
    }
    grid = {name: np.empty((ends[-1], count), dtype) for name, dtype in {**dtypes, "status": np.int8}.items()}

    def fill(end_and_tile: tuple[int, Tile]) -> None:
        end, (fragments, components, *_) = end_and_tile
        rows = slice(end - len(fragments.x), end)
        where: dict[str, np.ndarray]
        where = {name: getattr(fragments, name) for name in ("triangle", "visible") if name in grid}
        where |= {"x": literal.floats(fragments.x), "y": literal.floats(fragments.y)}
        where |= _masks(case, fragments)
        for i, judged in enumerate(components):
            for name, column in {**where, **judged.columns, "status": judged.status}.items():
                grid[name][rows, i] = column

    # Each tile is let go of, so that memory holds one copy.
    list(ahead(fill, ((end, tiles.pop(0)) for end in ends), min(threads(), MAX_TILES, len(ends))))

    names = list(dict.fromkeys(component.name for component in case.components))
    codes = np.array([names.index(component.name) for component in case.components], np.int16)
    grid["attribute"] = np.tile(codes, (ends[-1], 1))
    columns = {name: column.ravel() for name, column in grid.items()}
    if any(component.present is not None for component in case.components):
        present = np.stack([component.given for component in case.components], axis=1)
        wanted = present[grid["triangle"][:, 0]].ravel()
        columns = {name: column[wanted] for name, column in columns.items()}

    columns["number"] = columns["method"] = np.zeros(len(columns["x"]), np.int8)
    labels = {
        "attribute": names,
        "number": [number],
        "method": [method],
        "status": STATUSES[: -1 if pixels else None],
    }
    for name, categories in labels.items():
        columns[name] = pd.Categorical.from_codes(columns[name], categories, validate=False)
    first = [
        "triangle",
        "attribute",
        "x",
        "y",
        "number",
        "method",
        "value",
        "truth",
        "error",
        "ulps",
        "slide_px",
        "status",
    ]
    return pd.DataFrame({name: columns[name] for name in dict.fromkeys([*first, *columns])}, copy=False)
