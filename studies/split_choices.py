"""Does it matter how a clipper mixes its new vertices, and how the clipped polygon is split?

All scenes are ground with 1 m checks, seen in a 690 × 400 frame, and the attribute is distance ahead.

- `rows`: one triangle, with a point 1.137 m behind the eye and two directions, clipped to the near plane
  alone.
- `splits`: seeded triangles of a point and two directions, clipped to the frustum, in every triangulation.
- `mixes`: seeded pairs of ordinary triangles, about `size_m` long, whose shared edge passes the eye.

Errors are sampled on a grid of pixels, seams at eight points each, and a shared edge at its nearest pixel in
every row. Types that run one number at a time, such as mp256, get six triangles, two pairs and coarser
samples.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.measuring.measurement import Measurement
from precision.measuring.truth import Truth
from precision.pipeline.settings import CHOICES, FRUSTUM
from precision.pipeline.split import triangulations
from precision.report import VISIBLE, Page
from precision.studies.scenes.ground import EYE_HEIGHT, ROWS_PX, VIEWPORT, clipped, column
from precision.studies.scenes.ground_views import (
    LABELS,
    SEAM,
    budget,
    diagonal,
    ground_map,
    on_grid,
    picture,
    show,
)
from precision.studies.scenes.seams import edge_pixels, endless, hits, neighbours, seams
from precision.study import Finding, Tables, run_script
from precision.study.sweeps import require_positive
from precision.study.tallies import finest, rows_of

QUICK = {"numbers": ("float32", "float64"), "triangles": 3, "pairs": 3, "samples": 1}
UNITS = dict.fromkeys(("value", "truth", "error"), "checks")

FANS = {"left": "fan0", "right": "fan1"}  # from the cut on that edge
WEIGHTS = {"carried": True, "dropped": False}
ORDERS = {
    "near first": FRUSTUM,
    "near last": ("left", "right", "bottom", "top", "far", "near"),
    "reversed": FRUSTUM[::-1],
}


def shards(numbers: Sequence[str] = ("float32", "float64", "mp256", "exact")) -> list[dict[str, Any]]:
    return [{"number": number, "pictured": number == numbers[0]} for number in numbers]


def study(
    number: str,
    pictured: bool,
    eye_height: Fraction = EYE_HEIGHT,
    triangles: int = 24,
    pairs: int = 64,
    size_m: float = 10_000.0,
    samples: int = 3,
    seed: int = 0,
) -> Tables:
    require_positive(triangles=triangles, pairs=pairs)
    if size_m < 100:
        raise pr.InputError(f"size_m must be at least 100, not {size_m}")
    step = 1
    if not pr.number(number).compiles:
        triangles, pairs, step = min(triangles, 6), min(pairs, 2), 16
    case, rows, maps, pictures = clipped(eye_height), [], {}, {}
    for weight, fan in product(WEIGHTS, FANS):
        settings: dict[str, Any] = {"planes": ("near",), "split": FANS[fan], "carry_weight": WEIGHTS[weight]}
        table = pr.measure_points(case, *column(ROWS_PX), number=number, **settings)
        table = rows_of(table, attribute="ahead")[["value", "truth", "error", "slide_px", "status"]]
        rows.append(table.assign(weight=weight, fan=fan, below_px=ROWS_PX))
        if pictured:
            maps[weight, fan] = ground_map(case, number=number, **settings)
            pictures[weight, fan] = picture(case, samples, **settings)
    tables = {
        "rows": pd.concat(rows),
        "causes": pd.concat(
            budget(case, number, 1, planes=("near",), split=FANS[f]).assign(fan=f) for f in FANS
        ),
        "splits": pd.concat(splits(endless(triangles, seed, eye_height), number, step)),
        "mixes": pd.DataFrame(mixes(neighbours(pairs, seed, eye_height, size_m), number, step)),
    }
    if pictured:
        tables["diagonals"] = pd.concat({fan: diagonal(case, FANS[fan]) for fan in FANS}, names=["fan", None])
        tables["maps"] = pd.concat(maps, names=["weight", "fan", None])
        tables["pictures"] = pd.concat(pictures, names=["weight", "fan", None])
    return {name: table.assign(number=number) for name, table in tables.items()}


def judged(measurement: Measurement, step: int) -> pd.DataFrame:
    """For each triangle: its sides once clipped, its worst slide, jump and kink, and its faulty samples."""
    spacing, points = (24, 8) if step == 1 else (160, 2)
    table = on_grid(measurement, spacing).eval("faults = status != 'ok'")
    errors = table.groupby("triangle").agg(slide_px=("slide_px", "max"), faults=("faults", "sum"))
    sides = np.bincount(measurement.raster.pieces.source, minlength=len(measurement.case)) + 2
    return errors.join(seams(measurement, points).groupby("triangle").max()).assign(sides=sides[errors.index])


def splits(case: pr.Case, number: str, step: int) -> Iterator[pd.DataFrame]:
    truth = Truth(case)
    for weight, carry in WEIGHTS.items():
        for nth in range(len(triangulations(7))):
            table = judged(
                pr.Drawing(case, truth=truth, number=number, split=f"nth{nth}", carry_weight=carry), step
            )
            table = table[[nth < len(triangulations(sides)) for sides in table.sides]]
            if table.empty:
                break
            yield table.assign(weight=weight, split=nth)


def mixes(case: pr.Case, number: str, step: int) -> Iterator[dict[str, Any]]:
    truth = Truth(case)
    pixels = edge_pixels(truth, step)
    for start, mix, order in product(CHOICES["mix_from"], CHOICES["mix"], ORDERS):
        measurement = pr.Drawing(
            case, truth=truth, number=number, mix_from=start, mix=mix, planes=ORDERS[order]
        )
        table, count = judged(measurement, step), hits(measurement, pixels)
        yield {
            "mix_from": start, "mix": mix, "order": order,
            "worst_slide_px": table.slide_px.max(), "median_slide_px": table.slide_px.median(),
            "jump_px": table.jump_px.max(), "faults": table.faults.sum(),
            "edge_pixels": len(count), "cracks": (count == 0).sum(), "doubles": (count > 1).sum(),
        }  # fmt: skip


def findings(
    numbers: Sequence[str], rows: pd.DataFrame, splits: pd.DataFrame, mixes: pd.DataFrame
) -> Iterator[Finding]:
    dropped = rows_of(finest(rows), weight="dropped").set_index(["fan", "below_px"]).error
    for name, error, words in (
        ("fan_left", dropped["left", 0.5], "0.5 px below the horizon, fan from the left cut"),
        ("fan_right", dropped["right", 0.5], "0.5 px below the horizon, fan from the right cut"),
        ("fan_right_20px", dropped["right", 20], "20 px below the horizon, fan from the right cut"),
        ("split_gap", dropped["left", 0.5] - dropped["right", 0.5], "one fan's less the other's, at 0.5 px"),
    ):
        yield Finding(
            f"dropped_weight_{name}", abs(error), "checks", f"error with the weight dropped: {words}"
        )
    for number in numbers:
        last = rows.query("number == @number and weight == 'carried' and below_px == 0.5")
        worst = (last.error / last.truth).abs().max(skipna=False)
        yield Finding(
            f"carried_last_row_{number}", worst, "of the value", "worse fan at 0.5 px, weight carried"
        )

    first = numbers[0]
    splits, mixes = splits.query("number == @first"), mixes.query("number == @first")
    yield Finding("triangulations", len(splits) / 2, "", "triangulations of the seeded polygons, in all")
    for weight, measure in product(WEIGHTS, ("slide", "jump", "kink")):
        worst = splits.query("weight == @weight")[f"{measure}_px"].max()
        yield Finding(
            f"{weight}_{measure}", worst, "px", f"worst {measure} of them, weight {weight}, {first}"
        )
    yield Finding(
        "faults", splits.faults.sum() + mixes.faults.sum(), "", "grid samples whose status is not ok"
    )

    yield Finding("edge_pixels", mixes.edge_pixels.max(), "pixels", "pixels tested along shared edges")
    spoilt = mixes.assign(spoilt=mixes.cracks + mixes.doubles)
    for mix, count in (
        spoilt.query("mix_from == 'first' and order == 'near first'").set_index("mix").spoilt.items()
    ):
        yield Finding(
            f"spoilt_first_{mix}", count, "pixels", f"cracks and double hits: {mix} mix from the first end"
        )
    yield Finding(
        "spoilt_others", spoilt.query("mix_from != 'first'").spoilt.sum(), "pixels", "the same, other rules"
    )
    slide = mixes.query("order == 'near first'").set_index(["mix_from", "mix"]).median_slide_px
    for start, mix in (("inside", "difference"), ("nearer", "difference"), ("inside", "weighted")):
        words = f"median triangle's worst slide: {mix} mix from the {start} end"
        yield Finding(f"slide_{start}_{mix}", slide[start, mix], "px", words)
    orders = mixes.groupby(["mix_from", "mix"]).median_slide_px
    yield Finding(
        "order_factor", (orders.max() / orders.min()).max(), "times", "most that plane order changes that"
    )
    yield Finding("mix_jump", mixes.jump_px.max(), "px", "worst jump at a seam under any mix and order")


def report(
    page: Page,
    numbers: Sequence[str],
    rows: pd.DataFrame,
    causes: pd.DataFrame,
    splits: pd.DataFrame,
    mixes: pd.DataFrame,
    pictures: pd.DataFrame,
    diagonals: pd.DataFrame,
    maps: pd.DataFrame,
) -> None:
    page.section("Start here", 3)
    labels = LABELS | {fan: f"fan from the {fan}" for fan in FANS} | {w: f"weight {w}" for w in WEIGHTS}
    labels |= {"difference": "a + t(b − a)", "weighted": "(1 − t)a + tb", "mix_from": "the mix starts from"}
    page.answer("""Hardly, if the clipper carries the weight and neighbours start each mix from the same
        end: every split of the ground is then within {carried_slide} px in {numbers[0]}; drop the weight,
        and two splits of one triangle differ by {dropped_weight_split_gap} checks.""")
    panels = show(
        page, "ground", "One triangle, cut by the near plane and split in both ways. The seam is in red; "
        "that of the left fan passes outside the frame.", pictures, row="weight", col="fan", labels=labels,
    )  # fmt: skip
    for axes, (_, fan) in zip(panels, product(WEIGHTS, FANS), strict=True):
        axes.plot(diagonals.x[diagonals.fan == fan], diagonals.y[diagonals.fan == fan], **SEAM)
    page.text("""
        Ground that [reaches the horizon](../horizon_rows/README.md) has two vertices of weight 0. Where the
        near plane cuts an edge from a point to a direction, the new vertex has a weight in between. A clipper
        that knows nothing of weights gives it 1. The four vertices then disagree about the ground, and each
        split picks its own wrong one.

        ## The weight""")
    page.lines(
        "rows", "Error on the centre column. With the weight dropped, the number type makes no difference.",
        rows[rows.number.isin(numbers[:2])], x="below_px", y="error", dash="fan", col="weight",
        reverse_x=True, labels=labels,
    )  # fmt: skip
    page.text("""
        Half a pixel below the horizon the fans are {dropped_weight_fan_left} and {dropped_weight_fan_right}
        checks out with the weight dropped. With it carried, the worse is out by {carried_last_row_float32} of
        the value in float32, {carried_last_row_float64} in float64, and {carried_last_row_exact} in exact
        arithmetic, the control. That relative error has three signed parts, which can cancel by luck:
        rounding the vertices, rounding the sample's own y, and the arithmetic.""")
    page.table(causes.set_index(["number", "fan"]).drop(columns="x"))
    page.heat_map(
        "slide", "How far the picture slides in {numbers[0]}: the error over the true change per pixel.",
        maps, value="slide_px", row="weight", col="fan", frame=VIEWPORT, labels=labels,
    )  # fmt: skip
    page.text("""
        ## Every triangulation

        The frustum leaves more sides: a pentagon has 5 triangulations and a hexagon 14. Here are all
        {triangulations} of {triangles} seeded triangles. The **jump** is how far two pieces disagree on their
        seam, and the **kink** how far they disagree one pixel to its side.""")
    splits = splits.query("number == @numbers[0]").melt(
        ["weight", "sides"], ["slide_px", "jump_px", "kink_px"], "measure", "px"
    )
    page.lines(
        "splits", "The worst and the median triangulation in {numbers[0]}, by the polygon's number of sides.",
        splits.sort_values("sides", kind="stable").astype({"sides": str}), x="sides", y="px", hue="weight",
        labels=labels | {"px": "pixels of slide", "slide_px": "error", "jump_px": "jump", "kink_px": "kink"},
        col="measure", thresholds=VISIBLE,
    )  # fmt: skip
    page.text("""
        With the weight carried, the worst sample of any split slides {carried_slide} px. With it dropped the
        slide reaches {dropped_slide} px, yet **the value does not jump at the seam** ({dropped_jump} px at
        most): both pieces share the seam's two vertices, right or wrong. What breaks is the slope, by up to
        {dropped_kink} px per pixel. Where both directions are cut off there is no kink either, since every
        weight left is 1: the ground is smoothly wrong.

        ## Which end, which formula, which plane first

        These triangles are about {size_m} m long, so that rounding in the clipper is large enough to hit
        pixels. Two neighbours walk their shared edge in opposite directions. If each mixes from the end that
        it meets `first`, their new vertices round differently. Starting from the end that is `inside` the
        plane, `outside` it or `nearer` to it gives both the same bits. In {numbers[0]}, with the near plane
        first, on {edge_pixels} pixels along the edges:""")
    mixes = mixes.query("number == @numbers[0]")
    columns = {"mix_from": "from", "mix": "formula", "median_slide_px": "median slide (px)"}
    columns |= {
        "worst_slide_px": "worst slide (px)",
        "jump_px": "jump (px)",
        "cracks": "cracks",
        "doubles": "double hits",
    }
    page.table(
        mixes.query("order == 'near first'").replace({"mix": labels})[list(columns)].rename(columns=columns)
    )
    page.lines(
        "mixes", "The median triangle's worst slide in {numbers[0]}, under three orders of the planes.",
        mixes, x="mix_from", y="median_slide_px", hue="order", col="mix", labels=labels,
    )  # fmt: skip
    page.text("""
        Only `first` spoils the edge: {spoilt_first_difference} pixels with a + t(b − a), and
        {spoilt_first_weighted} with (1 − t)a + tb, which looks symmetric but is not, since t and 1 − t are
        rounded apart. The other rules spoil {spoilt_others} under all formulas and orders. As for accuracy,
        from the inside end the median triangle slides {slide_inside_weighted} px with (1 − t)a + tb, and
        {slide_inside_difference} px with a + t(b − a), which falls to {slide_nearer_difference} px from the
        nearer end. The order of the planes changes that by a factor of {order_factor} at most.""")
    page.rule("""**Clip the weight like any other attribute.** Then the split does not matter; without it
        the ground slides by up to {dropped_slide} px.""", gallery=False)  # fmt: skip
    page.rule("""**Start a clipper's mix from the inside or the nearer end, never in winding order,** which
        left {spoilt_first_difference} cracks and double hits in {edge_pixels} edge pixels.""")


if __name__ == "__main__":
    run_script(__file__)
