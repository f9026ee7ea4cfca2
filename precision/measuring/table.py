"""The error table: tiles as rows, with what it records of its case."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import astuple
from typing import TYPE_CHECKING, Any

import numpy as np

from precision.measuring.fragments import Fragments, shades_samples
from precision.measuring.tiles import STATUSES, Tile
from precision.numbers import literal
from precision.pipeline.samples import sample_number
from precision.scene.case import Case
from precision.scene.kinds import kind_of
from precision.scene.objects import Bias
from precision.scene.outputs import Output, Result
from precision.threads import MAX_TILES, ahead, threads

if TYPE_CHECKING:
    import pandas as pd

KEYS = ("triangle", "attribute", "x", "y", "number", "method")  # the columns that come first
FIGURES = ("value", "truth", "error", "ulps", "slide_px", "status")
UNITS = {"x": "px", "y": "px", "ulps": "ulps of the number type", "slide_px": "px"}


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
    import pandas as pd  # which takes a third of the time of a small verdict, so only a table loads it

    tiles, count = list(tiles), len(case.outputs)
    ends = np.cumsum([len(tile.fragments.x) for tile in tiles])
    place = np.int32 if pixels else np.float64
    dtypes: dict[str, Any] = {"triangle": np.int32, "x": place, "y": place}
    dtypes |= {"visible": bool} if pixels else {}  # a chosen point is judged in its own triangle
    dtypes |= dict.fromkeys(_masks(case, tiles[0].fragments), np.int32)
    dtypes |= {name: bool if x.dtype == bool else float for name, x in tiles[0].outputs[0].columns.items()}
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

    names = list(dict.fromkeys(component.name for component in case.outputs))
    codes = np.array([names.index(component.name) for component in case.outputs], np.int16)
    grid["attribute"] = np.tile(codes, (ends[-1], 1))
    columns = {name: column.ravel() for name, column in grid.items()}
    if any(component.present is not None for component in case.outputs):
        present = np.stack([component.on(np.arange(len(case))) for component in case.outputs], axis=1)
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
    return pd.DataFrame(
        {name: columns[name] for name in dict.fromkeys([*KEYS, *FIGURES, *columns])}, copy=False
    )


def recorded(case: Case) -> dict[str, Any]:
    """What `compare` needs to know of a table's case."""
    samples = {"shaded_samples": case.samples} if shades_samples(case) else {}
    purposes = [_purpose(each) for each in case.outputs]
    return {"viewport": list(case.viewport), **samples, **_depth(case), "purposes": purposes}


def _purpose(output: Output) -> dict[str, Any]:
    return {
        "name": output.name,
        "kind": kind_of(output),
        "tolerance": output.tolerance and float(output.tolerance),
        "texture_size": output.texture_size,
        "is_shaded_color": isinstance(output, Result) and kind_of(output) == "color",
    }


def _depth(case: Case) -> dict[str, Any]:
    if case.window_depth is None:
        return {}
    biases = dict.fromkeys(each.bias for each in case.objects if each.bias != Bias())
    return {
        "reversed_depth": case.far_depth() not in (1, None),
        "depth_format": case.depth_buffer and case.depth_buffer.format,
        "depth_clamp": case.clamps_depth,
        "depth_bias": [list(map(float, astuple(bias))) for bias in biases],
    }
