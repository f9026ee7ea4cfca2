"""The same points under many number types and methods, which share whatever work they can."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from precision.graph.compiling.schedule import expect
from precision.measuring.config import Config
from precision.measuring.fragments import Fragments, Points
from precision.measuring.measurement import Measurement
from precision.measuring.scanner import STEPS
from precision.measuring.tiles import Tile
from precision.pipeline.rasterize import only_interpolates
from precision.scene.case import Case
from precision.truth import Truth


def at_points(case: Case, truth: Truth, configs: Sequence[Config], *at: Any) -> pd.DataFrame:
    """The error tables of `Measurement.at` under each configuration, one after another."""
    first = Measurement(case, configs[0], truth)
    fragments = first.fragments_at(*at)
    expect(len(fragments.x) * len(configs) * len(case.outputs) * STEPS)
    table = first.table(_tiles(first, fragments, configs), pixels=False)
    labels = {"number": [c.number.name for c in configs], "method": [c.settings.method_name for c in configs]}
    for column, names in labels.items():
        codes, distinct = pd.factorize(np.array(names, object))
        table[column] = pd.Categorical.from_codes(codes.repeat(len(table) // len(names)), [*distinct])
    return table


def _tiles(drawn: Measurement, fragments: Fragments, configs: Sequence[Config]) -> Iterator[Tile]:
    for config in configs:
        if _same_pieces(drawn.config, config):
            drawn = copy(drawn)
            drawn.config, drawn.raster = config, drawn.raster.under(config.settings.method)
            for name in "shader", "depth_writer":
                vars(drawn).pop(name, None)
        elif config is not drawn.config:
            drawn = Measurement(drawn.case, config, drawn.truth)
            fragments = drawn.scanner.fragments(Points(*fragments[:4]))
        yield drawn.tile(fragments)


def _same_pieces(a: Config, b: Config) -> bool:
    if not all(only_interpolates(each.settings.method) for each in (a, b)):
        return False
    return replace(a, settings=replace(a.settings, method=b.settings.method)) == b
