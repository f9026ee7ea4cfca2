"""In which direction can a plane be stepped linearly with no error, and what does missing it cost?

A span's two ends are put on the plane exactly. The pipeline's `affine` method steps between them, and the
error is how far along the span the worst texel lands from where it belongs. The error changes sign as a span
turns through the exact direction, which a bisection in float64 finds. The floor is banked by turning it about
the line of sight.
"""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from precision.report import Page
from precision.studies._edge import NUMBERS, Edges, Lens
from precision.studies._floor import WHOLE_ROW, Surface, heading, picture, rolled, span, tipped
from precision.study import Finding, Tables, run_script
from precision.study.exact import PI, cos, sin
from precision.study.sweeps import bisect, require_positive
from precision.study.tallies import finest, worst_findings

QUICK = {"angles": (1, 10, 90), "below_px": (80, 160)}
ANGLES = (0.01, 0.1, *range(1, 20), *range(20, 91, 2))
PICTURE = (400, 230)


def surfaces(height: Fraction, bank: float) -> dict[str, tuple[Surface, tuple[float, float]]]:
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


def study(
    numbers: Sequence[str] = NUMBERS,
    width: int = 690,
    eye_height: float = 1.5,
    span_length: float = 120.0,
    bank: float = 20.0,
    below_px: Sequence[int] = (20, 40, 80, 160, 320),
    angles: Sequence[float] = ANGLES,
) -> Tables:
    require_positive(
        width=width, eye_height=eye_height, span_length=span_length, below_px=below_px, angles=angles
    )
    lens = Lens(width, 2 * (max(*below_px, 100) + 2 * int(span_length + 1)))
    planes = surfaces(Fraction(eye_height), bank)
    floor, names = planes["level floor"][0], list(planes)

    def on_planes(names: Iterable[str], directions: Any) -> Edges:
        placed = zip((planes[name] for name in names), directions, strict=True)
        return Edges(
            lens,
            [
                plane.points(lens, span(np.multiply(at, span_length), d, span_length))
                for (plane, at), d in placed
            ],
        )

    def signed_error(names: Iterable[str], degrees: Any) -> np.ndarray:
        spans = on_planes(names, map(heading, degrees))
        return spans.sampler("float64")(np.array([0.5]))["error"].to_numpy()

    turns = sorted({*range(-40, 141, 5), bank})
    name, turn = np.repeat(names, len(turns)), np.tile(np.array(turns, float), len(names))
    directions = on_planes(name, map(heading, turn)).worst(["float64"], surface=name, direction_deg=turn)
    start = np.full(len(names), -42.5)
    sweep = start[0] + 5 * np.arange(37)
    signs = np.sign(signed_error(np.repeat(names, len(sweep)), np.tile(sweep, len(names)))).reshape(
        len(names), -1
    )
    found = bisect(lambda degrees: signed_error(names, degrees) * signs[:, 0] <= 0, start, start + 180, 40)

    # A span that reaches the horizon has no far end.
    h, angle = np.array([(h, a) for h in below_px for a in angles if span_length * abs(sin(a)) < 2 * h]).T
    spans = [floor.points(lens, span((0, y), heading(a), span_length)) for y, a in zip(h, angle, strict=True)]
    law = span_length * span_length * angle * float(PI / 180) / (4 * h)
    depth = float(lens.focal) * eye_height / h
    crossed = [
        Surface.floor(eye_height, turn).points(lens, span((0, 100), heading(bank - turn), span_length))
        for turn in (bank, 0)
    ]
    return {
        "directions": directions,
        "exact": on_planes(names, [plane.level for plane, _ in planes.values()]).worst(
            numbers, surface=names, found_deg=found.round(6) + 0.0, zeros=(np.diff(signs) != 0).sum(axis=1)
        ),
        "turned": Edges(lens, spans).worst(numbers, below_px=h, depth_m=depth, angle_deg=angle, law_px=law),
        "crossed": Edges(lens, crossed).worst(
            numbers, span=["row_on_banked_floor", "banked_span_on_level_floor"]
        ),
        "picture": pd.concat(
            picture(
                planes[name][0].case(Lens(*PICTURE, shift_px=-80), 12 * eye_height),
                method,
                surface=name,
                drawn=drawn,
            )
            for drawn, method in (("correct", "plane"), ("linear rows", WHOLE_ROW))
            for name in names[:3]
        ),
    }


def findings(exact: pd.DataFrame, turned: pd.DataFrame, crossed: pd.DataFrame) -> Iterator[Finding]:
    for row in finest(crossed).itertuples():
        yield Finding(
            row.span, row.error_px, "px", f"{row.span.replace('_', ' ')}, 100 px below the principal point"
        )
    for row in finest(exact).itertuples():
        yield Finding(
            f"exact_{row.surface.replace(' ', '_')}",
            row.found_deg,
            "deg",
            f"the {row.surface}'s exact direction",
        )
    yield Finding(
        "most_exact_directions", exact["zeros"].max(), "", "most changes of sign in half a turn, on any plane"
    )
    yield from worst_findings(exact, "error_px", "control", "px", "worst span along a vanishing line")
    for h, rows in finest(turned).groupby("below_px"):
        miss = (rows["error_px"] / rows["law_px"] - 1).abs()
        holds = rows["angle_deg"][miss.cummax() <= 0.05].max()
        yield Finding(
            f"law_holds_{h:g}px",
            holds,
            "deg",
            f"last angle with the law within 5%, {h:g} px below the horizon",
        )
        if h in (80, 160):
            yield Finding(
                f"depth_{h:g}px",
                rows["depth_m"].iloc[0],
                "m",
                f"the floor's depth {h:g} px below the horizon",
            )
            for row in rows.query("angle_deg in (1, 10, 90)").itertuples():
                name = f"span_{h:g}px_{row.angle_deg:g}deg"
                yield Finding(
                    name, row.error_px, "px", f"{h:g} px below the horizon, turned {row.angle_deg:g}°"
                )


def report(
    page: Page, picture: pd.DataFrame, directions: pd.DataFrame, exact: pd.DataFrame, turned: pd.DataFrame
) -> None:
    page.section("Method error", 3)
    page.answer("""Parallel to the plane's vanishing line, and in no other: a {span_length} px span that
        misses it by 1° is out by {span_80px_1deg} px, and a row of a floor banked {bank}° by
        {row_on_banked_floor} px.""")
    page.scene("planes", "Linear steps along a row are right only where it has one depth.", picture,
               check="check", col="surface", row="drawn", frame=PICTURE)  # fmt: skip
    page.text("""## One exact direction
        The number of directions in which the error passes through zero is {most_exact_directions} on each
        plane. The ramp climbs to the right as well as ahead, so its direction is {exact_ramp}°. A plane
        that faces the camera squarely is the exception: it has one depth, and every direction is exact.""")
    page.lines("directions", "A span's error as it turns; 0° is a row and 90° a column.", directions,
               x="direction_deg", y="error_px", hue="surface", log="")  # fmt: skip
    page.text("The control: spans laid along each vanishing line have only rounding left, here in pixels.")
    page.table(exact.pivot(index=["surface", "found_deg"], columns="number", values="error_px")
               .rename_axis(["surface", "direction found (deg)"]))  # fmt: skip
    page.text("""The effect is nearly symmetric. The same {bank}° between span and floor costs
        {banked_span_on_level_floor} px when it is the span that turns, since the horizon is then farther
        away.

        ## The law L²α/4h
        A span L px long, h px below the horizon and turned α radians, is out by about L²α/4h. The lens
        and the eye's height enter only through h: here 80 px is a depth of {depth_80px} m.

        Of the angles measured, the law is within 5% up to {law_holds_20px}° at h = 20 px,
        {law_holds_40px}° at 40 px and {law_holds_160px}° at 160 px. It fails in two ways. It is too low
        once the span's far end nears the horizon, and too high once sin α falls behind α. At 80 px the
        two nearly cancel, and it lasts to {law_holds_80px}°.""")
    rows = finest(turned).assign(
        share=lambda t: t["error_px"] / t["law_px"], h=lambda t: t["below_px"].map("h = {:g} px".format)
    )
    page.lines("law", "Beside the law. Spans that would cross the horizon are left out.", rows,
               x="angle_deg", y="error_px", hue="h", reference="law_px",
               labels={"law_px": "L²α/4h"}, thresholds={"one pixel": 1})  # fmt: skip
    page.lines("limits", "Where the law stops holding.", rows, x="angle_deg", y="share", hue="h", log="",
               thresholds={"+5%": 1.05, "−5%": 0.95},
               labels={"share": "measured error over L²α/4h"})  # fmt: skip
    page.rule("""**Step linearly only along a plane's vanishing line.** Off it by α, a span of L px that
        lies h px from that line slides about L²α/4h px: {span_80px_1deg} px for one degree here.""",
              gallery=False)  # fmt: skip


if __name__ == "__main__":
    run_script(__file__)
