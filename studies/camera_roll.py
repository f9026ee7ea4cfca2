"""How much may the camera roll before a floor drawn in linear scanlines is a pixel out?

A scanline is the part of a frame-wide row that sees floor nearer than the far limit. The pipeline's `affine`
method steps along it, and the error is how far the worst texel lands from where it belongs. Rows may lie at
any height, since the slightest pitch moves them; the table `rows` shows that the worst is the highest one
that is still a frame wide. The tolerance is found by bisection in float64, on that row and on the pixel rows
to either side of it.

Parameters
----------
numbers
    The number types to try.
width
    The frame's width in pixels.
eye_height
    Metres above the floor.
far_limit
    How far the floor is drawn, in metres.
rolls
    The camera's roll, in degrees.
far_limits, eye_heights, widths
    The tolerance is found for each of these, with the other two as above.
limit_px
    The error that the tolerance allows.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import floor
from typing import Any

import numpy as np
import pandas as pd

from precision.studies.scenes.edges import NUMBERS, Edges, Lens
from precision.studies.scenes.planes import WHOLE_ROW, Surface, picture
from precision.study import Finding, Tables, run_script
from precision.study.exact import PI, cos, power, sin, tan
from precision.study.sweeps import bisect, require_positive
from precision.study.tallies import finest, worst_findings

QUICK = {"far_limits": (10, 30), "eye_heights": (3,), "widths": (1920,)}
ROLLS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 20)
PICTURE = Lens(460, 200, shift_px=-70)


def highest_full_row(lens: Lens, roll: Any, eye: float, far: float) -> Fraction:
    """The row that meets the far limit at the side of the frame, in pixels below the principal point."""
    return (lens.focal * Fraction(eye) / Fraction(far) + sin(roll) * lens.width / 2) / cos(roll)


def scanline(lens: Lens, roll: Any, eye: float, far: float, below_highest: Any = 0) -> np.ndarray:
    y, half = highest_full_row(lens, roll, eye, far) + below_highest, Fraction(lens.width, 2)
    right = half + below_highest / tan(roll) if below_highest < 0 else half
    return Surface.floor(eye, roll).points(lens, np.array([(-half, y), (right, y)]))


def pixel_rows(lens: Lens, roll: Any, eye: float, far: float) -> list[np.ndarray]:
    """The pixel rows on either side of the highest full row; the lower twice if the upper sees no floor."""
    y = highest_full_row(lens, roll, eye, far)
    above = floor(y - Fraction(1, 2)) + Fraction(1, 2) - y
    offsets = above if -above < tan(roll) * lens.width else above + 1, above + 1
    return [scanline(lens, roll, eye, far, offset) for offset in offsets]


def tolerances(width: int, scenes: Sequence[tuple[str, float, float]], limit: float) -> pd.DataFrame:
    """The roll that puts a scanline `limit` px out, for each (what is varied, eye height, far limit)."""
    lens = Lens(width, 4 * width)

    def is_past(exponents: np.ndarray) -> np.ndarray:
        edges = []
        for (any_row, pixel_row), (_, eye, far) in zip(exponents, scenes, strict=True):
            edges.append(scanline(lens, power(10, any_row), eye, far))
            edges += pixel_rows(lens, power(10, pixel_row), eye, far)
        error = Edges(lens, edges).worst(["float64"])["error_px"].to_numpy().reshape(-1, 3)
        return np.stack([error[:, 0], error[:, 1:].max(axis=1)], axis=1) > limit

    low, high = np.full((len(scenes), 2), -7.0), np.full((len(scenes), 2), 1.0)
    rolls = [[power(10, exponent) for exponent in pair] for pair in bisect(is_past, low, high, 15)]
    table = pd.DataFrame(scenes, columns=["varied", "eye_height_m", "far_limit_m"]).assign(
        number="float64", width_px=width
    )
    table[["tolerance_deg", "pixel_rows_deg"]] = np.array(rolls, float)
    law = limit * float(4 * lens.focal / width**2 * 180 / PI) * table["eye_height_m"] / table["far_limit_m"]
    return table.assign(law_deg=law, rise_px=[float(width * tan(roll)) for roll, _ in rolls])


def study(
    numbers: Sequence[str] = NUMBERS,
    width: int = 690,
    eye_height: float = 1.5,
    far_limit: float = 30.0,
    rolls: Sequence[float] = ROLLS,
    far_limits: Sequence[float] = (10, 30, 100, 300),
    eye_heights: Sequence[float] = (0.25, 0.5, 1.5, 5, 15),
    widths: Sequence[int] = (320, 690, 1920, 3840),
    limit_px: float = 1.0,
) -> Tables:
    require_positive(width=width, eye_height=eye_height, far_limit=far_limit, limit_px=limit_px)
    require_positive(rolls=rolls, far_limits=far_limits, eye_heights=eye_heights, widths=widths)
    lens, scene = Lens(width, 4 * width), (eye_height, far_limit)
    scenes = [("far limit", eye_height, float(far)) for far in far_limits]
    scenes += [("eye height", float(eye), far_limit) for eye in eye_heights]
    offsets = [width * tan(1) * Fraction(i, 10) for i in range(-9, 41)]
    heights = [float(highest_full_row(lens, 1, *scene) + offset) for offset in offsets]
    rolled = Edges(lens, [scanline(lens, roll, *scene) for roll in rolls])
    rows = Edges(lens, [scanline(lens, 1, *scene, offset) for offset in offsets])
    frames = [tolerances(w, [("frame width", *scene)], limit_px) for w in widths]
    floors = {roll: Surface.floor(0.75, roll).case(PICTURE, 15) for roll in (0, 1, 3, 10)}
    return {
        "scanlines": rolled.worst(numbers, roll_deg=np.array(rolls, float)),
        "control": Edges(lens, [scanline(lens, 0, *scene)]).worst(numbers),
        "rows": rows.worst(["float64"], row_px=heights),
        "tolerance": pd.concat([tolerances(width, scenes, limit_px), *frames]),
        "picture": pd.concat(picture(case, WHOLE_ROW, roll=f"rolled {r}°") for r, case in floors.items()),
    }


def findings(scanlines: pd.DataFrame, control: pd.DataFrame, tolerance: pd.DataFrame) -> Iterator[Finding]:
    for row in finest(scanlines).itertuples():
        roll = f"{row.roll_deg:g}"
        yield Finding(f"scanline_{roll}deg", row.error_px, "px", f"worst scanline at {roll}° of roll")
    for row in tolerance.query("varied == 'far limit'").itertuples():
        far, gain = f"{row.far_limit_m:g}", row.pixel_rows_deg / row.tolerance_deg - 1
        words = f"roll that reaches the limit; floor to {far} m"
        yield Finding(f"tolerance_{far}m", row.tolerance_deg, "deg", words)
        words = "rise of one side of the frame over the other at that roll"
        yield Finding(f"rise_{far}m", row.rise_px, "px", words)
        yield Finding(f"pixel_rows_{far}m", gain, "", "share of tolerance gained if only pixel rows count")
    for row in tolerance.query("varied == 'frame width'").itertuples():
        words = f"the tolerance in a frame {row.width_px} px wide"
        yield Finding(f"tolerance_{row.width_px}px", row.tolerance_deg, "deg", words)
    miss = (tolerance["tolerance_deg"] / tolerance["law_deg"] - 1).abs().max(skipna=False)
    yield Finding("law_miss", miss, "", "largest relative gap between a tolerance and 4fH/(L²Z)")
    yield from worst_findings(control, "error_px", "control", "px", "the same scanline with no roll")


if __name__ == "__main__":
    run_script(__file__)
