"""Can a banked floor be drawn along constant-depth spans snapped to the pixel grid, and at what cost?

All spans share one staircase, shifted by whole pixels, and every walk asserts that it draws each covered
pixel exactly once. A pixel takes the value that the pipeline's `affine` method gives on the ideal line, in
the same column (or row, past 45°). Its error in px is the distance on screen from its centre to where that
texel belongs. The rival walks are the pipeline's `spans<N>` and `plane`.

At 20° every pixel is measured. At other banks it is every `stride`-th, and at most 400 in a type that is
slow. Spans are placed, and rays cast for the true texels, in float64, which bounds how small a control can
be.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.report import Page
from precision.studies._banked import BankedFloor
from precision.studies._edge import NUMBERS, Edges, Lens
from precision.studies._floor import span
from precision.studies._walk import ROW_COUNTS, STAIRCASE_COUNTS, Walk
from precision.study import Finding, Tables, run_script
from precision.study.pictures import checks
from precision.study.sweeps import require_positive
from precision.study.tallies import finest, worst_findings

QUICK = {"banks": (0, 1, 45, 90), "stride": 31}
UNITS = {"operations": "per pixel", "divides": "per pixel"}
BANK, CONTROLS, SLOW_SAMPLES = 20, (0, 45, 90), 400
BANKS = (0, 0.01, 0.03, 0.1, 0.3, 1, 2, 5, 10, 20, 30, 40, 45, 50, 60, 70, 80, 89, 90)
STAIRCASE, PIXEL_ENDS, DIVIDE = "staircase", "staircase, ends at pixel centres", "a divide per pixel"
ROWS = "rows, a divide every {} px"


def summary(errors: pd.DataFrame) -> pd.Series:
    px, texels = errors["px"].to_numpy(), errors["texels"].to_numpy()
    return pd.Series({"worst_px": px.max(), "median_px": np.median(px), "worst_texels": texels.max(),
                      "nonfinite": (~np.isfinite(px)).sum()})  # fmt: skip


def costs(floor: BankedFloor) -> Iterator[dict[str, Any]]:
    """Counted operations. A row's address takes one more a pixel; a staircase's two, with its table."""
    rows = Walk.over(floor.covered, (1, 0))
    walks = (STAIRCASE, floor.walk, STAIRCASE_COUNTS, 2), (DIVIDE, rows, ROW_COUNTS, 1)
    for name, walk, (start, step), address in walks:
        length, hits = floor.covered.sum() / len(walk.line), walk.hits(floor.covered.shape)
        yield {
            "walk": name,
            "pixels": hits.sum(),
            "not_once": (hits != floor.covered).sum(),
            "mean_span_px": length,
            "per_span": start.operations,
            "per_pixel": step.operations + address,
            "operations": step.operations + address + start.operations / length,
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
    errors = pd.concat(walks, names=["walk", None]).assign(number="float32", bank_deg=bank)
    octave = np.frexp(errors["v_true"].to_numpy() * errors["v_true"].to_numpy())[1]  # of depth²
    errors["depth_m"] = np.minimum(np.sqrt(np.ldexp(1.0, octave)), far_limit)
    keys = ["number", "walk", "bank_deg"]
    tables = {
        "by_bank": errors.groupby(keys, sort=False).apply(summary),
        "by_depth": errors.groupby([*keys, "depth_m"], sort=False).apply(summary),
        "costs": pd.DataFrame(costs(floor)).assign(bank_deg=bank),
    }
    if bank in (BANK, *CONTROLS):
        few = slice(None, None, floor.covered.sum() // SLOW_SAMPLES + 1)
        typed = {n: floor.by_staircase(n, chosen if pr.number(n).compiles else few) for n in numbers}
        tables["by_number"] = (
            pd.concat(typed, names=["number", None])
            .groupby("number", sort=False)
            .apply(summary)
            .assign(bank_deg=bank)
        )
    if bank == BANK:
        lens, shown = Lens(width, 2 * width), [DIVIDE, ROWS.format(span_length), STAIRCASE]
        row = floor.surface.points(lens, span((0, 100), (1, 0), span_length))
        tables["row"] = Edges(lens, [row]).worst(numbers)
        frames = [checks(*walks[name][["x", "y", "u", "v"]].to_numpy().T, walk=name) for name in shown]
        x, y = floor.walk.pixels(floor.span, floor.step)
        frames.append(
            checks(x, y, floor.walk.line[floor.span] / 4, 0 * x, walk="the spans, four to a stripe")
        )
        tables["picture"] = pd.concat(frames)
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
        yield Finding(
            f"{name}_worst_px_20deg", here["worst_px"], "px", f"worst pixel of the floor banked 20°: {walk}"
        )
        yield Finding(f"{name}_median_px_20deg", here["median_px"], "px", f"median pixel: {walk}")
        yield Finding(f"{name}_worst_texels_20deg", here["worst_texels"], "texels", f"worst pixel: {walk}")
    yield Finding(
        "row_on_banked_floor", finest(row)["error_px"].iloc[0], "px", "one row span, 100 px below the centre"
    )
    worst = table["worst_px"].unstack("walk")
    yield Finding(
        "snapped_worst_px", worst[STAIRCASE].max(skipna=False), "px", "the staircase's worst at any bank"
    )
    yield Finding(
        "pixel_ends_worst_px",
        worst[PIXEL_ENDS].max(skipna=False),
        "px",
        "the same with ends at pixel centres",
    )
    for name in ("rows", "rows16"):
        bank = worst.index[worst[walks[name]] < worst[STAIRCASE]].max()
        words = f"largest bank measured at which the staircase is less accurate than {walks[name]}"
        yield Finding(f"{name}_better_up_to", bank, "deg", words)
    deep = by_depth[(by_depth["walk"] == STAIRCASE) & (by_depth["bank_deg"] == BANK)].sort_values("depth_m")
    for name, band in ("near", deep.iloc[0]), ("far", deep.iloc[-1]):
        yield Finding(
            f"{name}_depth", band["depth_m"], "m", f"far side of the {name}est band of depths, at 20°"
        )
        yield Finding(f"{name}_px", band["worst_px"], "px", "the staircase's worst in that band")
        yield Finding(f"{name}_texels", band["worst_texels"], "texels", "the same on the texture")
    yield Finding(
        "pixels_not_once", costs["not_once"].sum(), "pixels", "missed or drawn twice, over all banks"
    )
    stairs, divide = (costs[costs["walk"] == walk].set_index("bank_deg") for walk in (STAIRCASE, DIVIDE))
    yield Finding(
        "snapped_operations", stairs["operations"].max(), "per pixel", "the staircase at its dearest bank"
    )
    yield Finding(
        "divide_operations",
        divide["operations"].min(),
        "per pixel",
        "a divide per pixel at its cheapest bank",
    )
    cheaper = (divide["operations"] < stairs["operations"]).sum()
    yield Finding(
        "banks_where_divide_is_cheaper", cheaper, "banks", "by count, with a divide as cheap as an add"
    )
    even = stairs["per_span"].max() / (divide["per_pixel"] - stairs["per_pixel"]).max()
    yield Finding(
        "break_even_span", even, "px", "the staircase wins from this mean length, even if rows start for free"
    )
    yield Finding(
        "shortest_mean_span",
        stairs["mean_span_px"].min(),
        "px",
        "the staircase's shortest mean span at any bank",
    )
    controls = by_number[by_number["bank_deg"].isin(CONTROLS)]
    yield from worst_findings(controls, "worst_px", "control", "px", "the staircase at 0°, 45° and 90°")


def report(
    page: Page, picture: pd.DataFrame, by_bank: pd.DataFrame, by_depth: pd.DataFrame, by_number: pd.DataFrame,
    costs: pd.DataFrame, width: int, height: int,
) -> None:  # fmt: skip
    page.section("Open questions", 1)
    page.answer("""Yes: on a floor banked 20° the staircase is at most {snapped_worst_px_20deg} px out,
        against {row_on_banked_floor:.2f} px for one span along a row, and it counts fewer operations than
        a divide per pixel.""")
    page.scene("walks", "The floor banked 20°, drawn three ways, and the staircase's spans.", picture,
               check="check", col="walk", wrap=2, frame=(width, height))  # fmt: skip
    page.text("""## Against bank
        Stepping along a line of constant depth is exact. All that is left is that a pixel's centre lies
        up to half a pixel off the line, so the worst error at any bank is {snapped_worst_px} px, however
        long the span. Over the whole floor at 20°, rows with a divide every {span_length} px reach
        {rows_worst_px_20deg} px. Those rows are the more accurate only while the floor is almost level:
        up to {rows_better_up_to}° of the banks measured.

        Two things qualify this. Each span must be set up **on the ideal line**: with true values at its
        first and last pixel centres, which differ in depth, the error is {pixel_ends_worst_px_20deg} px
        at 20° and up to {pixel_ends_worst_px} px. And the staircase errs **everywhere**, which makes
        straight edges ragged. Its median pixel is {snapped_median_px_20deg} px out, where rows with a
        divide every 16 px have a median of {rows16_median_px_20deg} px and a worst of
        {rows16_worst_px_20deg} px. Those short spans are the real rival: they beat the staircase's worst
        pixel up to a bank of {rows16_better_up_to}°, and at 20° they are still nearer on the texture,
        {rows16_worst_texels_20deg} texels against {snapped_worst_texels_20deg}.""")
    close = picture[
        picture["walk"].isin([DIVIDE, STAIRCASE])
        & (picture["x"] < 96)
        & (picture["y"].sub(height * 0.6).abs() < 30)
    ]
    caption = "Close up, the half pixel shows as ragged edges."
    page.scene("close", caption, close, check="check", col="walk", bare=False)
    methods = by_bank[by_bank["walk"] != DIVIDE]
    shown = {"hue": "walk", "nonfinite": "nonfinite", "labels": {"worst_px": "worst error (px)"}}
    page.lines("bank", "In float32. Left out are 0°, 45° and 90°, where the staircase is exact.",
               methods.query("1 <= bank_deg < 90 and bank_deg != 45"),
               x="bank_deg", y="worst_px", log="y", **shown)  # fmt: skip
    page.lines("small_banks", "Near level, the staircase has few steps or none.",
               methods.query("0 < bank_deg <= 10"), x="bank_deg", y="worst_px", **shown)  # fmt: skip
    page.text("""## Against depth
        In pixels, depth makes no difference: {near_px} px up to {near_depth} m, and {far_px} px at
        {far_depth} m. On a texture of {texels_per_m} texels a metre the same errors are {near_texels} and
        {far_texels} texels. They grow as depth squared, as does the strip of floor that one pixel spans,
        and stay about half of that strip.""")
    units = {"worst_px": "in pixels", "worst_texels": "in texels"}
    at_bank = by_depth[(by_depth["bank_deg"] == BANK) & (by_depth["walk"] != DIVIDE)]
    page.lines("depth", "The worst pixel in each band of depths, at 20°.",
               at_bank.melt(["walk", "depth_m"], list(units)), x="depth_m", y="value", hue="walk",
               col="variable", labels={**units, "value": "worst error"})  # fmt: skip
    stairs = by_depth[by_depth["walk"] == STAIRCASE].pivot(
        index="bank_deg", columns="depth_m", values="worst_texels"
    )
    page.text("The staircase's worst error in texels, by bank and by the far side of each band:")
    stairs = stairs.dropna(axis=1).query("bank_deg in (0.01, 1, 10, 20, 40, 60, 80, 89)")
    page.table(stairs.rename(columns="{:.3g} m".format).rename_axis("bank (deg)"))
    page.text("""## Cost
        With set-up shared out, the staircase takes at most {snapped_operations} operations a pixel, and a
        divide per pixel at least {divide_operations}. That counts a divide as no dearer than an add, and
        still a divide per pixel is the cheaper at {banks_where_divide_is_cheaper} of the banks measured.
        To win it would need spans shorter than {break_even_span} px, and their mean never falls below
        {shortest_mean_span} px. Neither count includes finding where spans begin and end.

        Counts are not time. A row is written in order and its divides can run several at once, while a
        staircase enters a new row of memory at every stair. `python benchmarks/tilted_spans.py` times
        both as compiled loops, and prints the banks at which the divide is the faster on your machine.""")
    counts = {"walk": "walk, at 20°", "per_span": "operations a span", "per_pixel": "operations a step",
              "mean_span_px": "mean span (px)", "operations": "in all, a pixel",
              "divides": "divides a pixel"}  # fmt: skip
    page.table(costs.loc[costs["bank_deg"] == BANK, list(counts)].rename(columns=counts))
    page.text("""## Controls
        At 0°, 45° and 90° there is nothing to snap, and only rounding is left. At 20° more bits do not
        help. Over all banks, {pixels_not_once} pixels were missed or drawn twice. The worst errors, in
        pixels:""")
    page.table(
        by_number.pivot(index="bank_deg", columns="number", values="worst_px").rename_axis("bank (deg)")
    )
    page.rule("""**Where divides are dear, walk a banked floor along one shared staircase,** and set each
        span up on its ideal line: {snapped_worst_px} px at worst, for one divide a span. Time it first: steep
        spans are hard on the cache.""", gallery=False)  # fmt: skip


if __name__ == "__main__":
    run_script(__file__)
