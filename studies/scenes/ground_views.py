"""What the pipeline draws of the ground: its errors on a grid, their causes, and pictures."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.studies.scenes.ground import HEIGHT, HORIZON_Y, WIDTH
from precision.study.pictures import error_map, spacing
from precision.study.sweeps import require_positive


def on_grid(drawing: pr.Drawing, step: int) -> pd.DataFrame:
    """The errors of `ahead` at every `step`-th pixel of each triangle, from the horizon down."""
    triangle, y, x = np.mgrid[: len(drawing.case), round(HORIZON_Y) : HEIGHT : step, 0:WIDTH:step]
    return drawing.at(x + 0.5, y + 0.5, triangle).query("attribute == 'ahead' and status != 'outside'")


def ground_map(drawing: pr.Drawing) -> pd.DataFrame:
    """The error and the slide at every fourth pixel."""
    return error_map(on_grid(drawing, spacing(drawing.number.name, 4)), "error", "slide_px")


def causes(case: pr.Case, number: str, x: Sequence[Any], y: Any, **options: Any) -> pd.DataFrame:
    """The budget of a row's relative error, with a part of its own for the rounding of the row's y."""
    drawing = pr.Drawing(case, number, **options)
    stages = drawing.stages(x, y)
    truth, stored, drawn = stages["truth"], stages["input"], stages["output"]
    sampled = drawing.stages(x, pr.number(number).of([y]).exact())["input"]
    parts = {"vertices": stored - truth, "sample": sampled - stored, "arithmetic": drawn - sampled}
    shares = {name: (part / truth).astype(float) for name, part in (parts | {"total": drawn - truth}).items()}
    return pd.DataFrame({"number": number, "x": np.array(x, float), **shares})


def diagonal(case: pr.Case, split: str) -> pd.DataFrame:
    """The two ends in the window of the seam that the near plane and a fan leave."""
    return pr.Drawing(case, "exact", planes=("near",), split=split).corners().loc[[0, 2], ["x", "y"]]


def picture(case: pr.Case, samples: int, **options: Any) -> pd.DataFrame:
    """The checks as drawn in float32: the percentage of each pixel's `samples`² points that are dark."""
    require_positive(samples=samples)
    drawing = pr.Drawing(replace(case, viewport=(samples * WIDTH, samples * HEIGHT)), **options)
    hits, dark = np.zeros((2, HEIGHT * WIDTH))
    for x, y, ahead, across in drawing.picture():
        pixel = y // samples * WIDTH + x // samples
        hits += np.bincount(pixel, minlength=len(hits))
        dark += np.bincount(pixel, (np.floor(ahead) + np.floor(across)) % 2, len(hits))
    seen = np.flatnonzero(hits)
    y, x = np.array(np.divmod(seen, WIDTH), "int16")
    percent = pd.array(np.floor(100 * dark[seen] / hits[seen]), "Int8")  # null where a value was not finite
    return pd.DataFrame({"x": x, "y": y, "dark_percent": percent})
