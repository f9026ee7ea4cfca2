"""Splitting the clipped polygon against not splitting it, near w = 0 and at the horizon."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.studies.scenes.ground import HORIZON_Y, WIDTH, clipped, horizon
from precision.studies.scenes.near import MEANINGS, near, pixels
from precision.study import uniform
from precision.study.tallies import summary

DESIGNS = {"split": "plane", "unsplit": "unsplit"}  # both methods set up planes
SNAPS = {"not snapped": None, "8 subpixel bits": 8}
WS = [Fraction(1, 10**n) for n in (0, 2, 4, 6, 8, 12, 16)]
TRIANGLES = 3  # at each w
ROWS_BELOW = np.array([1, 2, 4, 8, 16, 32, 64, 128, 256])  # the horizon


def drawings(case: pr.Case, number: str) -> Iterator[tuple[dict[str, Any], pr.Drawing]]:
    truth = pr.Truth(case)
    for design, snap in product(DESIGNS, SNAPS):
        drawing = pr.Drawing(case, number, DESIGNS[design], truth=truth, subpixel_bits=SNAPS[snap])
        yield {"design": design, "snap": snap}, drawing


def tally(table: pd.DataFrame, *keys: str) -> pd.DataFrame:
    table = table[table.status != "outside"]
    return summary(table, list(keys), slide_px=table.slide_px)


def near_w0(number: str, samples: int, seed: int) -> Iterator[pd.DataFrame]:
    """The worst slide at each w of the tip, over `samples` pixels of each triangle."""
    for meaning in MEANINGS:
        case = near(meaning, WS, TRIANGLES, seed)
        points = pixels(case, uniform(seed, len(case) * samples, 2, "designs").reshape(2, len(case), samples))
        for labels, drawing in drawings(case, number):
            table = drawing.at(*points)
            table = table.assign(w=np.array(WS, float)[table.triangle // TRIANGLES])
            yield tally(table, "w").assign(meaning=meaning, **labels)


def at_horizon(number: str, samples: int, eye_height: Fraction) -> Iterator[pd.DataFrame]:
    """The worst slide in rows below the horizon, over `samples` pixels of each."""
    x = np.arange(WIDTH // (2 * samples), WIDTH, WIDTH // samples) + 0.5
    y = int(HORIZON_Y) + ROWS_BELOW[:, None] + 0.5
    for scene, build in {"in view": horizon, "behind": clipped}.items():
        for labels, drawing in drawings(build(eye_height), number):
            table = drawing.at(x, y).query("attribute == 'ahead'")
            yield tally(table.assign(below_px=table.y - float(HORIZON_Y)), "below_px").assign(
                scene=scene, **labels
            )
