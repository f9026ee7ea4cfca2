"""How wrong is the ground in the last rows under the horizon, and how should its far corners be given?

A camera `eye_height` metres up looks slightly down on ground with 1 m checks, in a 690 × 400 frame with no
far plane. One triangle spans a point 5.755 m ahead and two directions, 26.28° to the left and 63.72° to the
right. The attribute is distance ahead, in checks. Every way of giving the far corners is judged against the
exact endless ground, at points on the centre column; these are not pixel centres. Clipping is to the frustum.

Parameters
----------
numbers
    The number types to try. The page is about the first.
eye_height
    How far the camera is above the ground, in metres.
far_km
    The distances at which ordinary vertices are tried in place of directions.
row_points
    How many points of the last row have their error split by cause.
samples
    The pictures average this many points across and down each pixel.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import Any

import pandas as pd

import precision as pr
from precision.studies.scenes import ground
from precision.studies.scenes.ground import EYE_HEIGHT, HORIZON_Y, RATES, ROWS_PX, STAND_INS, WIDTH, column
from precision.studies.scenes.ground_views import causes, diagonal, ground_map, on_grid, picture
from precision.study import Finding, Tables, run_script
from precision.study.exact import floats, fractions
from precision.study.sweeps import bisect
from precision.study.tallies import FAULTS, fault_counts, finest, rows_of

QUICK = {"samples": 1, "row_points": 3, "far_km": (1.0, 10.0)}
UNITS = dict.fromkeys(("value", "truth", "error"), "checks") | {"relative_error": "of the value"}

METHODS = ("barycentric", "difference", "plane", "incremental", "homogeneous")


def study(
    numbers: Sequence[str] = ("float32", "float64", "mp256", "exact"),
    eye_height: Fraction = EYE_HEIGHT,
    far_km: Sequence[float] = (1.0, 10.0, 100.0),
    row_points: int = 65,
    samples: int = 3,
) -> Tables:
    if min(far_km) < 0.1 or not 1 <= row_points < WIDTH:
        raise pr.InputError(f"far_km must be at least 0.1, and row_points from 1 to {WIDTH - 1}")
    endless = ground.horizon(eye_height)
    finite = {km: ground.finite(1000 * Fraction(str(km)), eye_height) for km in far_km}
    scenes = {RATES: endless, STAND_INS: ground.stand_ins(eye_height)}
    scenes |= {f"vertices at {km:g} km": case for km, case in finite.items()}
    ways = [(RATES, method) for method in METHODS] + [(name, METHODS[0]) for name in list(scenes)[1:]]

    truth, rows = pr.Truth(endless), []  # every scene is judged against the endless ground
    for number, (corners, method) in product(numbers, ways):
        table = pr.Drawing(scenes[corners], number, method, truth=truth).at(*column(ROWS_PX))
        table = rows_of(table, attribute="ahead").drop(columns=["triangle", "attribute", "x", "y"])
        rows.append(table.assign(corners=corners, below_px=ROWS_PX, relative_error=table.error / table.truth))

    centre, [last_row] = column(ROWS_PX[-1:])
    xs = [centre + (i - row_points // 2) * (WIDTH // (row_points + 1)) for i in range(row_points)]
    gaps = [(number, km, gap(case, number)) for number in numbers for km, case in finite.items()]
    maps = {name: ground_map(pr.Drawing(scenes[name], numbers[0], truth=truth)) for name in list(scenes)[:3]}
    return {
        "rows": pd.concat(rows, ignore_index=True),
        "frames": pd.DataFrame(frame(truth, number, method) for number in numbers for method in METHODS),
        "causes": pd.concat(causes(endless, number, xs, last_row) for number in numbers),
        "gaps": pd.DataFrame(gaps, columns=["number", "far_km", "gap_px"]),
        "vertices": vertices_of(endless),
        "seam": diagonal(ground.clipped(eye_height), "fan1"),
        "pictures": pictures(eye_height, samples),
        "maps": pd.concat(maps, names=["corners", None]),
    }


def frame(truth: pr.Truth, number: str, method: str) -> dict[str, Any]:
    """The worst slide over every pixel; in a type that runs one number at a time, over a coarse grid."""
    step = 1 if pr.number(number).compiles else 40
    table = on_grid(pr.Drawing(truth.case, number, method, truth=truth), step)
    faults = fault_counts(table)[FAULTS].sum()
    counts = {"pixels": len(table), "faults": faults.sum(), **faults}
    return {"number": number, "method": method, "worst_slide_px": table.slide_px.max(), **counts}


def gap(case: pr.Case, number: str) -> float:
    """How far below the horizon the centre column is first drawn, by bisection."""
    drawing = pr.Drawing(case, number)

    def is_drawn(below: float) -> bool:
        return drawing.at(*column([below])).status[0] not in ("outside", "missed")

    return float(bisect(is_drawn, 0.0, 128.0, 24))


def vertices_of(case: pr.Case) -> pd.DataFrame:
    """Each vertex's clip w, and how far below the horizon it is seen."""
    _, y, _, w = fractions(case.positions[0]).T
    below = (1 - y / w) * ground.HEIGHT / 2 - HORIZON_Y
    return pd.DataFrame({"vertex": ["point", "left", "right"], "w": floats(w), "below_px": floats(below)})


def pictures(eye_height: Fraction, samples: int) -> pd.DataFrame:
    behind = ground.clipped(eye_height)
    cut: dict[str, Any] = {"planes": ("near",), "split": "fan1"}
    panels = {
        "Right: each direction is a rate with weight 0": picture(ground.horizon(eye_height), samples),
        "Backwards: directions as ordinary vertices": picture(ground.stand_ins(eye_height), samples),
        "Right: clipped, with the weight carried": picture(behind, samples, **cut),
        "Broken at the seam: weight dropped": picture(behind, samples, **cut, carry_weight=False),
    }
    return pd.concat(panels, names=["picture", None])


def findings(
    rows: pd.DataFrame, frames: pd.DataFrame, causes: pd.DataFrame, gaps: pd.DataFrame, vertices: pd.DataFrame
) -> Iterator[Finding]:
    point, left, right = vertices.itertuples()
    yield Finding("depth_rate_left", left.w, "", "clip w of the left direction")
    yield Finding("depth_rate_right", right.w, "", "clip w of the right direction")
    yield Finding("near_vertex_depth", point.w, "m", "clip w of the near vertex")
    yield Finding("near_vertex_below_horizon", point.below_px, "px", "its distance below the horizon")

    last = finest(rows_of(rows, method="barycentric")).set_index(["corners", "below_px"])
    words = "true coordinate 0.5 px below the horizon"
    yield Finding("coordinate_last_row", last.truth[RATES, 0.5], "checks", words)
    for below in (200, 10, 0.5):
        words = f"stand-ins' error {below} px below the horizon"
        yield Finding(f"stand_in_error_{below}px", abs(last.error[STAND_INS, below]), "checks", words)

    words = "not finite, missed, extra or double, with rate and weight"
    yield Finding("faults", frames.faults.sum(), "pixels", words)
    for number, parts in causes.groupby("number", sort=False):
        frame = rows_of(frames, number=number, method="barycentric")
        words = "worst slide in the frame, with rate and weight"
        yield Finding(f"slide_{number}", frame.worst_slide_px.max(), "px", words)
        share = 100 * frame.faults.sum() / frame.pixels.sum()
        yield Finding(
            f"faults_{number}", share, "%", "the frame's faulty pixels, which that slide leaves out"
        )
        centre, unit = parts.iloc[len(parts) // 2], "of the value"
        yield Finding(f"last_row_{number}", abs(centre.total), unit, "error 0.5 px below the horizon")
        for cause in ("vertices", "sample", "arithmetic") if centre.total else ():
            yield Finding(f"{cause}_{number}", centre[cause], unit, f"its signed part from the {cause}")
    for km, gap_px in finest(gaps).set_index("far_km").gap_px.items():
        yield Finding(f"gap_{km:g}km", gap_px, "px", f"undrawn under the horizon with vertices at {km:g} km")


if __name__ == "__main__":
    run_script(__file__)
