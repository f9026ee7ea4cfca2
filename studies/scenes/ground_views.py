"""What the pipeline draws of the ground: exact values at points, pictures, and error maps."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.measuring.config import Config, draw
from precision.measuring.measurement import TILE, Measurement
from precision.measuring.truth import Truth
from precision.numbers.literal import exact_array, fractions
from precision.report import Page
from precision.studies.scenes.ground import HEIGHT, HORIZON_Y, ROWS_PX, VIEWPORT, WIDTH, column
from precision.study.pictures import error_map
from precision.study.sweeps import require_positive

LABELS = {"below_px": "distance below the horizon (px)", "slide_px": "slide (px)", "error": "error (checks)"}
SEAM: dict[str, Any] = {"color": "#e4002b", "linewidth": 1.2, "linestyle": "--"}


def drawn(case: pr.Case, x: Any, y: Any, **options: Any) -> np.ndarray:
    """`ahead` and `across` at window points, with every digit, so that differences of them are exact."""
    measurement = pr.Drawing(case, **options)
    x, y = np.broadcast_arrays(exact_array(x), exact_array(y))
    points = measurement.scanner.points(np.zeros(x.size, int), x.ravel(), y.ravel())
    fragments = measurement.scanner.fragments(points)
    return np.array([fractions(measurement.shade(i, fragments).exact()).reshape(x.shape) for i in range(2)])


def budget(case: pr.Case, number: str, row_points: int, **settings: Any) -> pd.DataFrame:
    """The last row's relative error, as roundings are switched on one kind at a time."""
    centre, [y] = column(ROWS_PX[-1:])
    x = [centre + (i - row_points // 2) * (WIDTH // (row_points + 1)) for i in range(row_points)]
    truth, stored, sampled, computed = (
        drawn(case, x, y, number="exact", **settings)[0],
        drawn(case, x, y, number="exact", storage=number, **settings)[0],
        drawn(case, x, pr.number(number).of([y]).exact(), number="exact", storage=number, **settings)[0],
        drawn(case, x, y, number=number, **settings)[0],
    )
    causes = {"vertices": stored - truth, "sample": sampled - stored, "arithmetic": computed - sampled}
    causes["total"] = computed - truth
    errors = {cause: (error / truth).astype(float) for cause, error in causes.items()}
    return pd.DataFrame({"number": number, "x": np.array(x, float), **errors})


def diagonal(case: pr.Case, split: str) -> pd.DataFrame:
    """The two ends in the window of the seam that the near plane and a fan leave."""
    raster = draw(case, Config.of(number="exact", planes=("near",), split=split))
    return pd.DataFrame({"x": raster.x[0, [0, 2]].floats(), "y": raster.y[0, [0, 2]].floats()})


def on_grid(measurement: Measurement, step: int) -> pd.DataFrame:
    """The errors of `ahead` at every `step`-th pixel of each triangle, from the horizon down."""
    triangle, y, x = np.mgrid[: len(measurement.case), round(HORIZON_Y) : HEIGHT : step, 0:WIDTH:step]
    return measurement.at(x + 0.5, y + 0.5, triangle).query("attribute == 'ahead' and status != 'outside'")


def ground_map(case: pr.Case, truth: Truth | None = None, **options: Any) -> pd.DataFrame:
    """The error and the slide at every fourth pixel."""
    return error_map(on_grid(pr.Drawing(case, truth=truth, **options), 4), "error", "slide_px")


def picture(case: pr.Case, samples: int, **options: Any) -> pd.DataFrame:
    """The checks as drawn in float32: the percentage of each pixel's `samples`² points that are dark."""
    require_positive(samples=samples)
    measurement = pr.Drawing(replace(case, viewport=(samples * WIDTH, samples * HEIGHT)), **options)
    hits, dark = np.zeros((2, HEIGHT * WIDTH))
    for points in measurement.scanner.frame(TILE):
        fragments = measurement.scanner.fragments(points)
        fragments = fragments.take(np.flatnonzero(fragments.hits))
        ahead, across = (np.floor(measurement.shade(i, fragments).floats()) for i in range(2))
        pixel = (fragments.y // samples * WIDTH + fragments.x // samples).astype(int)
        hits += np.bincount(pixel, minlength=len(hits))
        dark += np.bincount(pixel, (ahead + across) % 2, len(hits))
    seen = np.flatnonzero(hits)
    y, x = np.array(np.divmod(seen, WIDTH), "int16")
    percent = pd.array(np.floor(100 * dark[seen] / hits[seen]), "Int8")  # null where a value was not finite
    return pd.DataFrame({"x": x, "y": y, "dark_percent": percent})


def show(page: Page, name: str, caption: str, pictures: pd.DataFrame, **options: Any) -> Any:
    """Put `picture`'s tables on the page, and return the panels."""
    shares = pictures.assign(dark=pictures["dark_percent"] / 100)
    figure = page.scene(name, caption, shares, check="dark", frame=VIEWPORT, **options)
    figure.axes[0].set_ylim(HEIGHT, 50)  # less sky; the panels share their axes
    figure.set_figwidth(9.6)
    return figure.axes
