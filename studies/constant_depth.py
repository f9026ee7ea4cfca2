"""In which direction can a plane be stepped linearly with no error, and what does missing it cost?

A span's two ends are put on the plane exactly. The pipeline's `affine` method steps between them, and the
error is how far along the span the worst texel lands from where it belongs. The error changes sign as a span
turns through the exact direction, which a bisection in float64 finds. The floor is banked by turning it about
the line of sight.

Parameters
----------
numbers
    The number types to try.
width
    The frame's width in pixels.
eye_height
    The eye's distance from each plane, in metres.
span_length
    In pixels.
bank
    How far the banked floor is turned, in degrees.
below_px
    How far below the horizon a span is centred.
angles
    By how many degrees it is turned from a row.
"""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from precision.studies.scenes.edges import NUMBERS, Edges, Lens
from precision.studies.scenes.planes import WHOLE_ROW, Surface, heading, picture, rolled, span, tipped
from precision.study import Finding, Tables, run_script
from precision.study.exact import PI, cos, sin
from precision.study.sweeps import bisect, require_positive
from precision.study.tallies import finest, worst_findings

QUICK = {"angles": (1, 10, 90), "below_px": (80, 160)}
ANGLES = (0.01, 0.1, *range(1, 20), *range(20, 91, 2))
PICTURE = Lens(400, 230, shift_px=-80)
CROSSED = ["row_on_banked_floor", "banked_span_on_level_floor"]
Planes = dict[str, tuple[Surface, tuple[float, float]]]


def surfaces(height: Fraction, bank: float) -> Planes:
    """Each plane, and where its spans are centred: so many span lengths from the principal point."""
    right, down, ahead = np.eye(3, dtype=int).astype(object)
    x, y, z = tipped(15, [right, down, ahead]).T  # climbs 15° ahead, and is then swung 45° to the right
    ramp = np.stack([cos(45) * x + sin(45) * z, y, cos(45) * z - sin(45) * x], axis=1)
    return {
        "level floor": (Surface.floor(height), (0, 0.75)),
        "banked floor": (Surface.floor(height, bank), (-float(sin(bank)), float(cos(bank)))),
        "wall": (Surface(*rolled(-90, [right, down, ahead]), height), (0.75, 0)),
        "ramp": (Surface(ramp[0], ramp[1], ramp[2], height), (0, 0.75)),
        "ceiling": (Surface(right, -down, ahead, height), (0, -1.25)),
    }


def exact_directions(
    lens: Lens, planes: Planes, length: float, bank: float, numbers: Sequence[str]
) -> Tables:
    """A span's error as it turns on each plane, and the direction in which that error changes sign."""
    names = list(planes)

    def on_planes(names: Iterable[str], directions: Any) -> Edges:
        placed = zip((planes[name] for name in names), directions, strict=True)
        ends = [plane.points(lens, span(np.multiply(at, length), d, length)) for (plane, at), d in placed]
        return Edges(lens, ends)

    def sign(names: Iterable[str], degrees: Any) -> np.ndarray:
        middles = on_planes(names, map(heading, degrees)).sampler("float64")(np.array([0.5]))
        return np.sign(middles["error"].to_numpy())

    start, half_turn = np.full(len(names), -42.5), -42.5 + 5 * np.arange(37)
    signs = np.array([sign([name] * len(half_turn), half_turn) for name in names])
    found = bisect(lambda degrees: sign(names, degrees) * signs[:, 0] <= 0, start, start + 180, 40)
    zeros = (np.diff(signs) != 0).sum(axis=1)
    level = on_planes(names, [plane.level for plane, _ in planes.values()])

    turns = sorted({*range(-40, 141, 5), bank})
    name, turn = np.repeat(names, len(turns)), np.tile(np.array(turns, float), len(names))
    turning = on_planes(name, map(heading, turn))
    return {
        "directions": turning.worst(["float64"], surface=name, direction_deg=turn),
        "exact": level.worst(numbers, surface=names, found_deg=found.round(6) + 0.0, zeros=zeros),
    }


def study(
    numbers: Sequence[str] = NUMBERS,
    width: int = 690,
    eye_height: float = 1.5,
    span_length: float = 120.0,
    bank: float = 20.0,
    below_px: Sequence[int] = (20, 40, 80, 160, 320),
    angles: Sequence[float] = ANGLES,
) -> Tables:
    require_positive(width=width, eye_height=eye_height, span_length=span_length)
    require_positive(below_px=below_px, angles=angles)
    lens = Lens(width, 2 * (max(*below_px, 100) + 2 * int(span_length + 1)))
    planes = surfaces(Fraction(eye_height), bank)
    floor = planes["level floor"][0]

    # A span that reaches the horizon has no far end.
    h, angle = np.array([(h, a) for h in below_px for a in angles if span_length * abs(sin(a)) < 2 * h]).T
    spans = [floor.points(lens, span((0, y), heading(a), span_length)) for y, a in zip(h, angle, strict=True)]
    law = span_length * span_length * angle * float(PI / 180) / (4 * h)
    depth = float(lens.focal) * eye_height / h
    crossed = [
        Surface.floor(eye_height, turn).points(lens, span((0, 100), heading(bank - turn), span_length))
        for turn in (bank, 0)
    ]
    pictures = [
        picture(plane.case(PICTURE, 12 * eye_height), method, surface=name, drawn=drawn)
        for drawn, method in (("correct", "plane"), ("linear rows", WHOLE_ROW))
        for name, (plane, _) in list(planes.items())[:3]
    ]
    return exact_directions(lens, planes, span_length, bank, numbers) | {
        "turned": Edges(lens, spans).worst(numbers, below_px=h, depth_m=depth, angle_deg=angle, law_px=law),
        "crossed": Edges(lens, crossed).worst(numbers, span=CROSSED),
        "picture": pd.concat(pictures),
    }


def findings(exact: pd.DataFrame, turned: pd.DataFrame, crossed: pd.DataFrame) -> Iterator[Finding]:
    for row in finest(crossed).itertuples():
        words = f"{row.span.replace('_', ' ')}, 100 px below the principal point"
        yield Finding(row.span, row.error_px, "px", words)
    for row in finest(exact).itertuples():
        name = row.surface.replace(" ", "_")
        yield Finding(f"exact_{name}", row.found_deg, "deg", f"the {row.surface}'s exact direction")
    words = "most changes of sign in half a turn, on any plane"
    yield Finding("most_exact_directions", exact["zeros"].max(), "", words)
    yield from worst_findings(exact, "error_px", "control", "px", "worst span along a vanishing line")
    for h, rows in finest(turned).groupby("below_px"):
        below, miss = f"{h:g} px below the horizon", (rows["error_px"] / rows["law_px"] - 1).abs()
        holds = rows["angle_deg"][(miss <= 0.05).cummin()].max()
        yield Finding(f"law_holds_{h:g}px", holds, "deg", f"last angle with the law within 5%, {below}")
        if h in (80, 160):
            yield Finding(f"depth_{h:g}px", rows["depth_m"].iloc[0], "m", f"the floor's depth {below}")
            for row in rows.query("angle_deg in (1, 10, 90)").itertuples():
                angle = f"{row.angle_deg:g}"
                yield Finding(f"span_{h:g}px_{angle}deg", row.error_px, "px", f"{below}, turned {angle}°")


if __name__ == "__main__":
    run_script(__file__)
