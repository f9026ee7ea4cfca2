"""How far from the world's origin does each way of transforming a vertex keep the picture within 0.1 px?

A camera stands 1.7 m above a piece of road and looks down at it, with a field of view of 60° at 1920 × 1080.
The nearest road in view is about 2 m away. Camera and road are carried together to each distance, in seeded
directions and headings, so the true picture never changes. The slide is sampled at 25 pixels of each view, so
a worst slide is the worst sample and not a bound. A way is followed until it slides by 10 px or has a fault,
skipping every other decade while it is far from the limit.

Where distance is the cause, the slide grows in proportion to it. So each sample that slides by a tenth of the
limit or more tells the distance at which it would reach the limit, and a way **holds to** the least of these,
rounded down to one digit.

Parameters
----------
numbers
    The number types to try. The page is about the first.
decades
    The distance goes from 1 m up to 10 ** decades m.
views
    How many views there are at each distance. A type that runs one number at a time, such as mp256, gets one.
seed
    Chooses the views.
"""

from collections.abc import Iterator, Sequence
from decimal import ROUND_DOWN, Context
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.study import Finding, Tables, run_script, uniform
from precision.study.sweeps import require_positive
from precision.study.tallies import faults, rows_of, summary

QUICK = {"decades": 5, "views": 1}
UNITS = {"holds_to_m": "m"}
VIEWPORT = (1920, 1080)
X, Y = np.mgrid[660.5:1261:150, 479.5:1080:150].reshape(2, -1)
ROAD, EYE, TARGET = [[-6, 0, 1], [6, 0, 1], [0, 0, 14]], [0, Fraction("1.7"), 0], [0, 0, 4]
WAYS = {  # "world" has no model matrix, and the others are values of the setting `transform`
    "world": "vertices in world space",
    "chain": "VP·(M·v)",
    "premultiplied": "MVP formed in the type",
    "premultiplied64": "MVP formed in float64",
    "camera-relative": "camera-relative",
}
BROKEN_PX = 10
ONE_DIGIT = Context(prec=1, rounding=ROUND_DOWN)  # a few views tell no more


def direction(draw: float) -> tuple[Fraction, Fraction]:
    """A rational cosine and sine, from a number between 0 and 1."""
    t = Fraction(round(4000 * draw) - 2000, 1000)
    return (1 - t * t) / (1 + t * t), 2 * t / (1 + t * t)


def scenes(distance: int, bearing: float, heading: float) -> tuple[pr.Case, pr.Case]:
    """One picture twice: with a model matrix, and with the vertices in world space."""
    (east, north), (cos, sin) = direction(bearing), direction(heading)
    model = np.array(
        [[cos, 0, sin, distance * east], [0, 1, 0, 0], [-sin, 0, cos, distance * north], [0, 0, 0, 1]]
    )
    points: list[Any] = [*ROAD, EYE, TARGET]
    *road, eye, target = (model[:3] @ [*point, 1] for point in points)  # exact
    uv = {"uv": [[x, z] for x, _, z in ROAD]}
    camera = pr.Camera.look_at(eye, target, aspect=Fraction(*VIEWPORT))
    return (
        pr.case_from_arrays(ROAD, uv, VIEWPORT, camera=camera, model=model),
        pr.case_from_arrays(road, uv, VIEWPORT, camera=camera),
    )


def study(
    numbers: Sequence[str] = ("float32", "float64", "mp256"), decades: int = 14, views: int = 5, seed: int = 0
) -> Tables:
    require_positive(decades=decades, views=views)
    draws = uniform(seed, (decades + 1) * views, 2, "views").T.reshape(decades + 1, views, 2)

    @cache
    def view(decade: int, index: int) -> tuple[pr.Case, pr.Case, pr.Truth]:
        with_model, in_world = scenes(10**decade, *draws[decade, index])
        return with_model, in_world, pr.Truth(with_model)

    def drawn(number: str, way: str, decade: int, index: int) -> pd.DataFrame:
        with_model, in_world, truth = view(decade, index)
        options: dict[str, Any] = {} if way == "world" else {"transform": way}
        return pr.Drawing(in_world if way == "world" else with_model, number, truth=truth, **options).at(X, Y)

    def followed(number: str, way: str) -> Iterator[pd.DataFrame]:
        decade, indices = 0, range(views if pr.number(number).compiles else 1)
        while True:
            table = pd.concat(drawn(number, way, decade, index)[["status", "slide_px"]] for index in indices)
            yield table.assign(number=number, way=way, distance_m=float(10**decade))
            slide = table.slide_px.max()
            if decade == decades or slide > BROKEN_PX or (table.status != "ok").any():
                return
            decade = min(decades, decade + (2 if slide < pr.VISIBLE_SLIDE_PX / 100 else 1))

    samples = pd.concat([t for n in numbers for way in WAYS for t in followed(n, way)], ignore_index=True)
    slides = summary(samples, ["number", "way", "distance_m"], slide_px=samples.slide_px)
    limits = [
        {"number": number, "way": way, "holds_to_m": holds_to(rows)}
        for (number, way), rows in slides.groupby(["number", "way"], sort=False)
    ]
    return {"slides": slides, "limits": pd.DataFrame(limits)}


def holds_to(rows: pd.DataFrame) -> float:
    """The distance at which one way reaches the limit: 0 if it never holds, infinite if it always does."""
    limit, slide = pr.VISIBLE_SLIDE_PX, rows.worst_slide_px
    failed = ~(slide <= limit) | (rows.nonfinite + rows.missed > 0)
    if failed.iloc[0] or not failed.any():
        return 0.0 if failed.any() else np.inf
    reaches = (rows.distance_m * limit / slide)[(slide >= limit / 10) & (slide >= 10 * slide.iloc[0])]
    return float(ONE_DIGIT.create_decimal(min([*reaches, rows.distance_m[failed].min()])))


def findings(slides: pd.DataFrame, limits: pd.DataFrame, numbers: Sequence[str]) -> Iterator[Finding]:
    own = rows_of(limits, number=numbers[0]).set_index("way").holds_to_m
    farthest = slides.distance_m.max()
    yield Finding("farthest_m", farthest, "m", "the greatest distance that any way was followed to")
    for way, words in WAYS.items():
        statement = f"holds 0.1 px to here in {numbers[0]}, or to the end of the sweep: {words}"
        yield Finding(f"holds_{way.replace('-', '_')}_m", min(own[way], farthest), "m", statement)
    worst = rows_of(slides, number=numbers[0], way="camera-relative").worst_slide_px.max()
    yield Finding(
        "camera_relative_px", worst, "px", f"worst camera-relative slide at any distance, {numbers[0]}"
    )
    yield faults(slides)


if __name__ == "__main__":
    run_script(__file__)
