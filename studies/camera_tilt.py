"""Can a renderer that steps walls by columns and floors by rows look up and down?

The wall's column is a vertical line that stands on the floor, straight ahead. The floor's row is
`span_length` px long and passes through its foot. The camera is either tipped down, or kept level with its
principal point shifted so that the horizon moves just as far. The pipeline's `affine` method steps along
both, and the error is how far the worst texel lands from where it belongs.

Parameters
----------
numbers
    The number types to try.
width
    The frame's width in pixels.
eye_height
    How far the camera is above the floor, in metres.
span_length
    The length of the floor's row, in pixels.
wall_distance, wall_height
    How far ahead the wall stands, and how tall it is, in metres.
tilts
    The angles by which the camera looks down, in degrees.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
import pandas as pd

import precision as pr
from precision.studies.scenes.edges import NUMBERS, Edges, Lens, carriers
from precision.studies.scenes.planes import Surface, span, tipped
from precision.study import Finding, Tables, run_script
from precision.study.exact import tan
from precision.study.pictures import checks
from precision.study.sweeps import require_positive
from precision.study.tallies import finest, worst_findings

QUICK = {"tilts": (1, 10)}
PICTURE = Lens(300, 300)


def cameras(lens: Lens, degrees: float) -> dict[str, tuple[Lens, float]]:
    """The two ways to look down: each one's lens, and how far it is tipped."""
    shifted = Lens(lens.width, lens.height, shift_px=-lens.focal * tan(degrees))
    return {"tipped": (lens, degrees), "shifted": (shifted, 0)}


def wall_picture(lens: Lens, tilt: float, method: str, drawn: str) -> pd.DataFrame:
    """A wall 2 m ahead, from the eye's level to 2.5 m below it, drawn a screen column at a time."""
    wall = Surface(*tipped(tilt, np.eye(3, dtype=int)[[0, 2, 1]]), Fraction(2))
    top, bottom = (round(lens.project(tipped(tilt, [0, Fraction(y), 2]))[1]) for y in (0, 2.5))
    rows = np.arange(max(top, 0), min(bottom, lens.height))
    x, y = (grid.ravel() for grid in np.meshgrid(np.arange(lens.width), rows))
    ends = [[(column + 0.5, rows[0]), (column + 0.5, rows[-1] + 1)] for column in range(lens.width)]
    edges = wall.points(lens, np.array(ends) - np.array(lens.centre, float))
    case = carriers(lens, edges, **wall.texture(4 * edges))
    values = pr.measure_points(case, x + 0.5, y + 0.5, x, "float32", method, planes=())["value"].to_numpy()
    return checks(x, y, values[::2], values[1::2], drawn=drawn)


def study(
    numbers: Sequence[str] = NUMBERS,
    width: int = 690,
    eye_height: float = 1.5,
    span_length: float = 120.0,
    wall_distance: float = 6.4,
    wall_height: float = 1.9,
    tilts: Sequence[float] = (0.1, 0.5, 1, 2, 5, 10, 20, 30),
) -> Tables:
    require_positive(width=width, eye_height=eye_height, span_length=span_length, wall_distance=wall_distance,
                     wall_height=wall_height)  # fmt: skip
    foot = np.array([Fraction(0), Fraction(eye_height), Fraction(wall_distance)])
    frames = []
    for degrees in tilts:
        for name, (lens, tilt) in cameras(Lens(width, 4 * width), degrees).items():
            column = tipped(tilt, [foot, foot - [0, Fraction(wall_height), 0]])
            through_foot = span(lens.project(column[0]) - lens.centre, (1, 0), span_length)
            row = Surface.floor(eye_height, tilt=tilt).points(lens, through_foot)
            labels = {"camera": name, "tilt_deg": float(degrees), "line": ["wall column", "floor row"]}
            frames.append(Edges(lens, [column, row]).worst(numbers, **labels))
    looks = cameras(PICTURE, 30)
    pictures = [
        wall_picture(*looks["tipped"], "barycentric", "tipped, correct"),
        wall_picture(*looks["tipped"], "affine", "tipped, linear columns"),
        wall_picture(*looks["shifted"], "affine", "shifted, linear columns"),
    ]
    return {"lines": pd.concat(frames), "picture": pd.concat(pictures)}


def findings(lines: pd.DataFrame) -> Iterator[Finding]:
    spoiled = (lines["camera"] == "tipped") & (lines["line"] == "wall column")
    for row in finest(lines[spoiled]).itertuples():
        words = f"the wall's column, tipped {row.tilt_deg:g}° down"
        yield Finding(f"column_{row.tilt_deg:g}deg", row.error_px, "px", words)
    least = finest(lines[spoiled]).iloc[0]
    yield Finding("column_length", least["length_px"], "px", "the column's drawn length at the first tilt")
    for (camera, line), rows in lines[~spoiled].groupby(["camera", "line"], sort=False):
        name = f"{camera}_{line.split()[1]}"
        yield from worst_findings(rows, "error_px", name, "px", f"worst {line} with the camera {camera}")


if __name__ == "__main__":
    run_script(__file__)
