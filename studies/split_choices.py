"""Does it matter how a clipper mixes its new vertices, and how the clipped polygon is split?

The main scenes are ground with 1 m checks, seen in a 690 × 400 frame. The attribute is distance ahead.

- `rows`: one triangle, with a point 1.137 m behind the eye and two directions, clipped to the near plane
  alone.
- `splits`: seeded triangles of a point and two directions, clipped to the frustum, in every triangulation.
- `mixes`: seeded pairs of ordinary triangles, about `size_m` long, whose shared edge passes the eye. Their
  thin pieces get no correction (`slivers="plain"`).
- `horizons` and `tips`: the choice of not splitting at all, on that ground and on the triangles of `near_w0`.

Errors are sampled on a grid of pixels, seams at eight points each, and a shared edge at its nearest pixel in
every row. Types that run one number at a time, such as mp256, get six triangles, two pairs and coarser
samples.

Parameters
----------
numbers
    The number types to try. The page is about the first.
eye_height
    How far the camera is above the ground, in metres.
triangles
    How many endless triangles are split in every way.
pairs
    How many pairs of neighbours are clipped in every way.
size_m
    About how long those neighbours are.
samples
    The pictures average this many points across and down each pixel.
seed
    Chooses the triangles and the pairs.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from math import comb
from typing import Any

import pandas as pd

import precision as pr
from precision.studies.scenes.designs import DESIGNS, SNAPS, at_horizon, near_w0
from precision.studies.scenes.ground import EYE_HEIGHT, ROWS_PX, clipped, column
from precision.studies.scenes.ground_views import causes, diagonal, ground_map, on_grid, picture
from precision.studies.scenes.seams import edge_pixels, endless, neighbours, seams
from precision.study import Finding, Tables, run_script
from precision.study.sweeps import require_positive
from precision.study.tallies import FAULTS, fault_counts, finest, rows_of

QUICK = {"numbers": ("float32", "float64"), "triangles": 3, "pairs": 3, "samples": 1}
UNITS = dict.fromkeys(("value", "truth", "error"), "checks")

FANS = {"left": "fan0", "right": "fan1"}  # from the cut on that edge
WEIGHTS = {"carried": True, "dropped": False}
MIX_FROM, MIXES = ("inside", "outside", "nearer", "first"), ("difference", "weighted")
ORDERS = {
    "near first": ("near", "far", "left", "right", "bottom", "top"),
    "near last": ("left", "right", "bottom", "top", "far", "near"),
    "reversed": ("top", "bottom", "right", "left", "far", "near"),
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
        drawing = pr.Drawing(case, number, **settings)
        table = drawing.at(*column(ROWS_PX))
        table = rows_of(table, attribute="ahead")[["value", "truth", "error", "slide_px", "status"]]
        rows.append(table.assign(weight=weight, fan=fan, below_px=ROWS_PX))
        if pictured:
            maps[weight, fan] = ground_map(drawing)
            pictures[weight, fan] = picture(case, samples, **settings)
    centre, [last_row] = column(ROWS_PX[-1:])
    parts = [
        causes(case, number, [centre], last_row, planes=("near",), split=split) for split in FANS.values()
    ]
    tables = {
        "rows": pd.concat(rows),
        "causes": pd.concat(parts).assign(fan=list(FANS)),
        "splits": pd.concat(splits(endless(triangles, seed, eye_height), number, step)),
        "mixes": pd.DataFrame(mixes(neighbours(pairs, seed, eye_height, size_m), number, step)),
        "tips": pd.concat(near_w0(number, 64 // step, seed)),
        "horizons": pd.concat(at_horizon(number, 64 // step, eye_height)),
    }
    if pictured:
        tables["diagonals"] = pd.concat({fan: diagonal(case, FANS[fan]) for fan in FANS}, names=["fan", None])
        tables["maps"] = pd.concat(maps, names=["weight", "fan", None])
        tables["pictures"] = pd.concat(pictures, names=["weight", "fan", None])
    return {name: table.assign(number=number) for name, table in tables.items()}


def judged(drawing: pr.Drawing, step: int) -> pd.DataFrame:
    """For each triangle: its sides once clipped, its worst slide, jump and kink, and its faulty samples."""
    spacing, points = (24, 8) if step == 1 else (160, 2)
    table = on_grid(drawing, spacing)
    counts = fault_counts(table).groupby(table.triangle).sum()
    each = table.groupby("triangle")[["slide_px"]].max().assign(faults=counts[FAULTS].sum(axis=1))
    pieces = drawing.corners().groupby("triangle").piece.nunique().reindex(each.index, fill_value=0)
    return each.join(seams(drawing, points).groupby("triangle").max()).assign(sides=pieces + 2).join(counts)


def triangulations(sides: int) -> int:
    """In how many ways a convex polygon can be cut into triangles: a Catalan number."""
    return comb(2 * sides - 4, sides - 2) // (sides - 1)


def splits(case: pr.Case, number: str, step: int) -> Iterator[pd.DataFrame]:
    """Every triangulation of each clipped triangle, with the weight carried and dropped."""
    truth = pr.Truth(case)
    for weight, carry in WEIGHTS.items():
        for nth in range(triangulations(7)):
            table = judged(pr.Drawing(case, number, truth=truth, split=f"nth{nth}", carry_weight=carry), step)
            table = table[nth < table.sides.map(triangulations)]
            if table.empty:
                break
            yield table.assign(weight=weight, split=nth)


def mixes(case: pr.Case, number: str, step: int) -> Iterator[dict[str, Any]]:
    """Each way to mix a new vertex, with the cracks and double hits that it leaves on shared edges."""
    truth = pr.Truth(case)
    x, y, first = edge_pixels(truth, step)
    for start, mix, order in product(MIX_FROM, MIXES, ORDERS):
        settings: dict[str, Any] = {"mix_from": start, "mix": mix, "planes": ORDERS[order]}
        drawing = pr.Drawing(case, number, truth=truth, slivers="plain", **settings)
        table, hits = judged(drawing, step), drawing.hits(x, y, first) + drawing.hits(x, y, first + 1)
        yield {
            "mix_from": start, "mix": mix, "order": order,
            "worst_slide_px": table.slide_px.max(), "median_slide_px": table.slide_px.median(),
            "jump_px": table.jump_px.max(), **table[["faults", "samples", *FAULTS]].sum(),
            "edge_pixels": len(hits), "cracks": (hits == 0).sum(), "doubles": (hits > 1).sum(),
        }  # fmt: skip


def findings(
    numbers: Sequence[str],
    rows: pd.DataFrame,
    splits: pd.DataFrame,
    mixes: pd.DataFrame,
    tips: pd.DataFrame,
    horizons: pd.DataFrame,
) -> Iterator[Finding]:
    dropped = rows_of(finest(rows), weight="dropped").set_index(["fan", "below_px"]).error
    for name, error, where in (
        ("fan_left", dropped["left", 0.5], "0.5 px below the horizon, fan from the left cut"),
        ("fan_right", dropped["right", 0.5], "0.5 px below the horizon, fan from the right cut"),
        ("fan_right_20px", dropped["right", 20], "20 px below the horizon, fan from the right cut"),
        ("split_gap", dropped["left", 0.5] - dropped["right", 0.5], "one fan's less the other's, at 0.5 px"),
    ):
        words = f"error with the weight dropped: {where}"
        yield Finding(f"dropped_weight_{name}", abs(error), "checks", words)
    for number in numbers:
        last = rows_of(rows, number=number, weight="carried", below_px=0.5)
        worst, words = (
            (last.error / last.truth).abs().max(skipna=False),
            "worse fan at 0.5 px, weight carried",
        )
        yield Finding(f"carried_last_row_{number}", worst, "of the value", words)

    splits, mixes = rows_of(splits, number=numbers[0]), rows_of(mixes, number=numbers[0])
    yield Finding("triangulations", len(splits) / 2, "", "triangulations of the seeded polygons, in all")
    for weight, measure in product(WEIGHTS, ("slide", "jump", "kink")):
        words = f"worst {measure} of them, weight {weight}, {numbers[0]}"
        yield Finding(
            f"{weight}_{measure}", rows_of(splits, weight=weight)[f"{measure}_px"].max(), "px", words
        )
    faults = splits.faults.sum() + mixes.faults.sum()
    yield Finding("faults", faults, "", "grid samples whose status is not ok")
    yield from mix_findings(mixes.assign(spoilt=mixes.cracks + mixes.doubles))
    yield from design_findings(*(rows_of(table, number=numbers[0]) for table in (tips, horizons)))


def mix_findings(mixes: pd.DataFrame) -> Iterator[Finding]:
    usual = rows_of(mixes, order="near first").set_index(["mix_from", "mix"])
    yield Finding("edge_pixels", mixes.edge_pixels.max(), "pixels", "pixels tested along shared edges")
    for mix in MIXES:
        words = f"cracks and double hits: {mix} mix from the first end"
        yield Finding(f"spoilt_first_{mix}", usual.spoilt["first", mix], "pixels", words)
    others = mixes.query("mix_from != 'first'").spoilt.sum()
    yield Finding("spoilt_others", others, "pixels", "the same, other rules")
    for start, mix in (("inside", "difference"), ("nearer", "difference"), ("inside", "weighted")):
        words = f"median triangle's worst slide: {mix} mix from the {start} end"
        yield Finding(f"slide_{start}_{mix}", usual.median_slide_px[start, mix], "px", words)
    orders = mixes.groupby(["mix_from", "mix"]).median_slide_px
    yield Finding(
        "order_factor", (orders.max() / orders.min()).max(), "times", "most that plane order changes that"
    )
    yield Finding("mix_jump", mixes.jump_px.max(), "px", "worst jump at a seam under any mix and order")


def design_findings(tips: pd.DataFrame, horizons: pd.DataFrame) -> Iterator[Finding]:
    for design, (snap, bits) in product(DESIGNS, SNAPS.items()):
        name, words = f"{design}_{'snapped' if bits else 'float'}", f"{design}, {snap}"
        rows, near = (rows_of(table, design=design, snap=snap) for table in (horizons, tips))
        flying, nearing = (rows_of(near, meaning=meaning) for meaning in ("off_screen", "at_eye"))
        for scene, table, where in (
            ("horizon", rows, "below the horizon"),
            ("flying", flying, "as a vertex flies off screen"),
        ):
            worst = table.worst_slide_px.max(skipna=False)
            yield Finding(f"{scene}_{name}", worst, "px", f"worst slide {where}: {words}")
        spoilt = nearing.w[~(nearing.worst_slide_px < 1)]
        if bits and len(spoilt):
            statement = f"largest w near the eye that slides a whole pixel: {words}"
            yield Finding(f"nearing_{design}", spoilt.max(), "", statement)


if __name__ == "__main__":
    run_script(__file__)
