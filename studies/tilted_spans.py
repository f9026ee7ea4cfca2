"""Can a banked floor be drawn along constant-depth spans snapped to the pixel grid, and at what cost?

All spans share one staircase, shifted by whole pixels, and every walk asserts that it draws each covered
pixel exactly once. A pixel takes the value that the pipeline's `affine` method gives on the ideal line, in
the same column (or row, past 45°). Its error in px is the distance on screen from its centre to where that
texel belongs. The rival walks are the pipeline's `spans<N>` and `plane`.

At 20° every pixel is measured. At other banks it is every `stride`-th, and at most 400 in a type that is
slow.

Parameters
----------
banks
    How far the floor is turned about the line of sight, in degrees. 20° is always measured.
numbers
    The number types of the controls. The walks are compared in float32.
width, height
    The frame, in pixels.
eye_height
    Metres above the floor.
far_limit
    How far the floor is drawn, in metres.
span_length
    The longer rows have a divide every so many pixels.
texels_per_m
    The texture's density.
stride
    Measure one pixel in so many, at banks other than 20°.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.studies.scenes.banked import BankedFloor
from precision.studies.scenes.edges import NUMBERS, Edges, Lens
from precision.studies.scenes.planes import span
from precision.studies.scenes.walks import Walk, start_row, start_staircase, step_row, step_staircase
from precision.study import Finding, Tables, run_script
from precision.study.pictures import checks
from precision.study.sweeps import require_positive
from precision.study.tallies import finest, rows_of, summary, worst_findings

QUICK = {"banks": (0, 1, 45, 90), "stride": 31}
UNITS = {"operations": "per pixel", "divides": "per pixel"}
BANK, CONTROLS, SLOW_SAMPLES = 20, (0, 45, 90), 400
BANKS = (0, 0.01, 0.03, 0.1, 0.3, 1, 2, 5, 10, 20, 30, 40, 45, 50, 60, 70, 80, 89, 90)
STAIRCASE, PIXEL_ENDS, DIVIDE = "staircase", "staircase, ends at pixel centres", "a divide per pixel"
ROWS = "rows, a divide every {} px"


def tally(errors: pd.DataFrame, *keys: str) -> pd.DataFrame:
    sizes = errors[["px", "texels"]].where(errors["status"] != "nonfinite", axis=0)
    return summary(errors, list(keys), **sizes)


def costs(floor: BankedFloor) -> Iterator[dict[str, Any]]:
    """Counted operations. A row's address takes one more a pixel; a staircase's two, with its table."""
    rows = Walk.over(floor.covered, (1, 0))
    for name, walk, start, step, address in (
        (STAIRCASE, floor.walk, pr.cost(start_staircase, planes=9), pr.cost(step_staircase), 2),
        (DIVIDE, rows, pr.cost(start_row, planes=9), pr.cost(step_row), 1),
    ):
        length, hits = floor.covered.sum() / len(walk.line), walk.hits(floor.covered.shape)
        yield {
            "walk": name,
            "pixels": hits.sum(),
            "not_once": (hits != floor.covered).sum(),
            "mean_span_px": length,
            "per_span": start.total,
            "per_pixel": step.total + address,
            "operations": step.total + address + start.total / length,
            "divides": step.divides + start.divides / length,
        }


def shards(banks: Sequence[float] = BANKS) -> list[dict[str, Any]]:
    return [{"bank": float(bank)} for bank in sorted({*banks, BANK})]


def study(
    bank: float,
    numbers: Sequence[str] = NUMBERS,
    width: int = 690,
    height: int = 400,
    eye_height: float = 1.5,
    far_limit: float = 30.0,
    span_length: int = 120,
    texels_per_m: float = 64.0,
    stride: int = 7,
) -> Tables:
    require_positive(width=width, height=height, eye_height=eye_height, far_limit=far_limit)
    require_positive(span_length=span_length, texels_per_m=texels_per_m, stride=stride)
    floor = BankedFloor(Lens(width, height), eye_height, bank, far_limit, texels_per_m)
    chosen = slice(None, None, 1 if bank == BANK else stride)
    walks = {
        STAIRCASE: floor.by_staircase("float32", chosen),
        PIXEL_ENDS: floor.by_staircase("float32", chosen, pixel_ends=True),
        ROWS.format(span_length): floor.by_rows("float32", chosen, f"spans{span_length}"),
        ROWS.format(16): floor.by_rows("float32", chosen, "spans16"),
        DIVIDE: floor.by_rows("float32", chosen, "plane"),
    }
    errors = pd.concat(walks, names=["walk"]).reset_index().assign(number="float32", bank_deg=bank)
    octave = np.frexp(np.square(errors["depth_m"].to_numpy()))[1]  # of depth²
    errors["depth_m"] = np.minimum(np.sqrt(np.ldexp(1.0, octave)), far_limit)
    tables = {
        "by_bank": tally(errors, "number", "walk", "bank_deg"),
        "by_depth": tally(errors, "number", "walk", "bank_deg", "depth_m"),
        "costs": pd.DataFrame(costs(floor)).assign(bank_deg=bank),
    }
    if bank in (BANK, *CONTROLS):
        few = slice(None, None, floor.covered.sum() // SLOW_SAMPLES + 1)
        typed = [
            floor.by_staircase(n, chosen if pr.number(n).compiles else few).assign(number=n) for n in numbers
        ]
        tables["by_number"] = tally(pd.concat(typed).reset_index(), "number").assign(bank_deg=bank)
    if bank == BANK:
        lens, shown = Lens(width, 2 * width), [DIVIDE, ROWS.format(span_length), STAIRCASE]
        row = floor.surface.points(lens, span((0, 100), (1, 0), span_length))
        tables["row"] = Edges(lens, [row]).worst(numbers)
        frames = [checks(*walks[name][["x", "y", "u", "v"]].to_numpy().T, walk=name) for name in shown]
        x, y = floor.walk.pixels(floor.span, floor.step)
        stripes = checks(x, y, floor.walk.line[floor.span] / 4, 0 * x, walk="the spans, four to a stripe")
        tables["picture"] = pd.concat([*frames, stripes])
    return tables


def findings(
    by_bank: pd.DataFrame, by_depth: pd.DataFrame, by_number: pd.DataFrame, costs: pd.DataFrame,
    row: pd.DataFrame, span_length: int,
) -> Iterator[Finding]:  # fmt: skip
    walks = {"snapped": STAIRCASE, "pixel_ends": PIXEL_ENDS, "rows": ROWS.format(span_length),
             "rows16": ROWS.format(16), "divide": DIVIDE}  # fmt: skip
    table = by_bank.set_index(["walk", "bank_deg"]).sort_index()
    for name, walk in walks.items():
        here = table.loc[walk, BANK]
        words = f"worst pixel of the floor banked 20°: {walk}"
        yield Finding(f"{name}_worst_px_20deg", here["worst_px"], "px", words)
        yield Finding(f"{name}_median_px_20deg", here["median_px"], "px", f"median pixel: {walk}")
        yield Finding(f"{name}_worst_texels_20deg", here["worst_texels"], "texels", f"worst pixel: {walk}")
    one_row = finest(row)["error_px"].iloc[0]
    yield Finding("row_on_banked_floor", one_row, "px", "one row span, 100 px below the centre")
    worst = table["worst_px"].unstack("walk")
    most = worst.max(skipna=False)
    yield Finding("snapped_worst_px", most[STAIRCASE], "px", "the staircase's worst at any bank")
    yield Finding("pixel_ends_worst_px", most[PIXEL_ENDS], "px", "the same with ends at pixel centres")
    for name in ("rows", "rows16"):
        bank = worst.index[worst[walks[name]] < worst[STAIRCASE]].max()
        words = f"largest bank measured at which the staircase is less accurate than {walks[name]}"
        yield Finding(f"{name}_better_up_to", bank, "deg", words)
    deep = rows_of(by_depth, walk=STAIRCASE, bank_deg=BANK).sort_values("depth_m")
    for name, band in ("near", deep.iloc[0]), ("far", deep.iloc[-1]):
        words = f"far side of the {name}est band of depths, at 20°"
        yield Finding(f"{name}_depth", band["depth_m"], "m", words)
        yield Finding(f"{name}_px", band["worst_px"], "px", "the staircase's worst in that band")
        yield Finding(f"{name}_texels", band["worst_texels"], "texels", "the same on the texture")
    yield from cost_findings(costs)
    controls = by_number[by_number["bank_deg"].isin(CONTROLS)]
    yield from worst_findings(controls, "worst_px", "control", "px", "the staircase at 0°, 45° and 90°")


def cost_findings(costs: pd.DataFrame) -> Iterator[Finding]:
    not_once = costs["not_once"].sum()
    yield Finding("pixels_not_once", not_once, "pixels", "missed or drawn twice, over all banks")
    stairs, divide = (rows_of(costs, walk=walk).set_index("bank_deg") for walk in (STAIRCASE, DIVIDE))
    dearest, cheapest = stairs["operations"].max(), divide["operations"].min()
    yield Finding("snapped_operations", dearest, "per pixel", "the staircase at its dearest bank")
    yield Finding("divide_operations", cheapest, "per pixel", "a divide per pixel at its cheapest bank")
    cheaper = (divide["operations"] < stairs["operations"]).sum()
    words = "by count, with a divide as cheap as an add"
    yield Finding("banks_where_divide_is_cheaper", cheaper, "banks", words)
    even = stairs["per_span"].max() / (divide["per_pixel"] - stairs["per_pixel"]).max()
    words = "the staircase wins from this mean length, even if rows start for free"
    yield Finding("break_even_span", even, "px", words)
    shortest = stairs["mean_span_px"].min()
    yield Finding("shortest_mean_span", shortest, "px", "the staircase's shortest mean span at any bank")


if __name__ == "__main__":
    run_script(__file__)
