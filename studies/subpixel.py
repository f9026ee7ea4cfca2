"""What does snapping to subpixels cost small and thin triangles, and should planes use snapped positions?

Each seeded triangle has a base of the given size, a height of size ÷ thinness, and any direction. Its
attribute runs from 0 on the base to 1 at the apex, the steep way, and its depth varies by up to 0.1% for each
pixel of its size. Coverage always uses the snapped vertices; the plane equations use either those or the
unsnapped ones.

A triangle smaller than a pixel seldom covers one. So each is placed to put a pixel centre at a random point
of its bounding rectangle, widened by the farthest that snapping can move a vertex. That samples every pixel
that it could cover or draw with the same chance.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd

import precision as pr
from precision.report import Page
from precision.studies.scenes.sampled import Family, centre, clip_space, draws, sweep
from precision.study import Finding, Tables, run_script, uniform
from precision.study.pictures import error_map
from precision.study.sweeps import require_positive
from precision.study.tallies import growth, rows_of, side_by_side, summary

QUICK = {"triangles": 100, "slow_triangles": 2}
VIEWPORT = (1920, 1080)
SETUPS = ("snapped", "unsnapped")
UNITS = dict.fromkeys(
    ["error", "worst_error", "median_error", "worst_overshoot", "median_overshoot"], "of the range"
)


def reach(bits: int) -> float:
    """The farthest that snapping moves a vertex, in pixels: half the diagonal of a grid cell."""
    return np.sqrt(0.5) / 2**bits


def family(labels: pd.DataFrame, bits: int, seed: int) -> Family:
    r = draws(labels, seed, 9)
    size, margin = labels[["size_px"]].to_numpy(), reach(bits)
    height = size / labels[["thinness"]].to_numpy()
    along = size * ([0, 1, 0] + [0, 0, 1] * r[:, [0]]) + margin - (size + 2 * margin) * r[:, [1]]
    across = height * [0, 0, 1] + margin - (height + 2 * margin) * r[:, [2]]
    t = 2 * r[:, [3]] - 1  # the tangent of half the angle, which gives a sine and cosine without libm
    cos, sin = (1 - t * t) / (1 + t * t), 2 * t / (1 + t * t)
    px, py = centre(400 + 1120 * r[:, [4]]), centre(400 + 280 * r[:, [5]])
    x, y, w = (
        px + cos * along - sin * across,
        py + sin * along + cos * across,
        3 * (1 + size / 1000 * r[:, 6:]),
    )
    return Family(
        pr.case_from_arrays(clip_space(x, y, w, VIEWPORT), {"u": [0, 0, 1]}, VIEWPORT), labels, px, py
    )


def slivers(seed: int, count: int = 11) -> pr.Case:
    """A row of upright triangles for the picture, each two thirds as wide as the one before."""
    r = uniform(seed, count, 5, "slivers").T
    width = 18 * np.cumprod(np.full(count, 2 / 3))[:, None]
    x = np.cumsum(width + 3)[:, None] - width * [1, 1, 0] + (2 + 2 * r[:, [0]]) * [0, 1, 0] + r[:, [1]]
    y = [1, 62, 1] + r[:, 2:]
    return pr.case_from_arrays(clip_space(x, y, np.ones_like(x), (88, 64)), {"u": [0, 0, 1]}, (88, 64))


def study(
    numbers: Sequence[str] = ("float32", "float64", "mp256", "exact"),
    subpixel_bits: Sequence[int] = (4, 8, 12),
    sizes: Sequence[float] = (0.25, 1, 4, 16, 64, 256),
    thinnesses: Sequence[int] = (1, 8, 64),
    triangles: int = 1200,
    slow_triangles: int = 8,
    seed: int = 0,
) -> Tables:
    require_positive(sizes=sizes, thinnesses=thinnesses)
    labels, frames, maps = sweep(triangles, size_px=sizes, thinness=thinnesses), [], []
    for bits in subpixel_bits:
        members = family(labels, bits, seed)
        for number, setup in product(numbers, SETUPS):
            options = {"number": number, "method": "plane", "subpixel_bits": bits, "setup_from": setup}
            frames.append(
                members.sized_for(number, slow_triangles).errors(**options).assign(bits=bits, setup=setup)
            )
            if number == numbers[0]:
                maps.append(error_map(pr.measure(slivers(seed), **options), "error", bits=bits, setup=setup))
    samples = pd.concat(frames, ignore_index=True)
    overshoot = np.maximum(np.maximum(-samples["value"], samples["value"] - 1), 0)
    by = ["number", "setup", "bits", "thinness", "size_px"]
    errors = summary(samples, by, error=samples["error"], slide_px=samples["slide_px"], overshoot=overshoot)
    errors["height_px"] = errors["size_px"] / errors["thinness"]
    return {"errors": errors, "maps": pd.concat(maps)}


def conclude(errors: pd.DataFrame) -> Tables:
    """Wrongly missed and wrongly drawn pixels, as shares of those truly covered."""
    counts = (
        rows_of(errors, setup="snapped")
        .groupby(["number", "bits", "height_px"])[["samples", "missed", "extra"]]
        .sum()
    )
    covered = counts["samples"] - counts["extra"]
    return {"coverage": (100 * counts[["missed", "extra"]]).div(covered, axis=0).add_suffix("_percent")}


def findings(errors: pd.DataFrame, coverage: pd.DataFrame, numbers: Sequence[str]) -> Iterator[Finding]:
    own, lowest = rows_of(errors, number=numbers[0]), errors["height_px"].min()
    yield Finding(
        "lowest_px", lowest, "px", f"height of the thinnest triangles; errors are those of {numbers[0]}"
    )
    for bits, rows in own.groupby("bits"):
        snapped, unsnapped = (rows_of(rows, setup=setup) for setup in SETUPS)
        thinnest = rows_of(coverage, number=numbers[0], bits=bits, height_px=lowest)
        for id, value, unit, statement in (
            ("slide_px", snapped["worst_slide_px"].max(), "px", "worst slide, snapped set-up"),
            ("error", snapped["worst_error"].max(), "of the range", "worst error, snapped set-up"),
            (
                "overshoot",
                snapped["worst_overshoot"].max(),
                "of the range",
                "farthest outside 0 to 1, snapped set-up",
            ),
            ("unsnapped_slide_px", unsnapped["worst_slide_px"].max(), "px", "worst slide, unsnapped set-up"),
            (
                "unsnapped_overshoot",
                unsnapped["worst_overshoot"].max(),
                "of the range",
                "farthest outside 0 to 1, unsnapped set-up",
            ),
            (
                "missed_percent",
                thinnest["missed_percent"].max(),
                "%",
                "covered pixels of the thinnest triangles that are missed",
            ),
        ):
            yield Finding(f"{id}_{bits}_bits", value, unit, f"{bits} bits: {statement}")
    snapped = rows_of(own, setup="snapped", bits=own["bits"].min())
    for id, column in ("error", "median_error"), ("slide", "median_slide_px"):
        exponent = growth(snapped["height_px"], snapped[column])
        yield Finding(
            f"{id}_exponent", exponent, "", f"power of height in the median {id}, snapped set-up, fewest bits"
        )
    yield Finding("nonfinite", errors["nonfinite"].sum(), "samples", "not finite, in all types")


def report(
    page: Page,
    errors: pd.DataFrame,
    coverage: pd.DataFrame,
    maps: pd.DataFrame,
    numbers: Sequence[str],
    subpixel_bits: Sequence[int],
) -> None:
    own, few, many = rows_of(errors, number=numbers[0]), min(subpixel_bits), max(subpixel_bits)
    labels = {setup: f"{setup} set-up" for setup in SETUPS} | {"error": "error (share of the range)"}
    page.section("Rounding error", 3)
    page.answer(f"""Snapping slides the picture by up to {{slide_px_{few}_bits}} px with {few} bits, and
        {{slide_px_{many}_bits}} px with {many}, whatever the triangle's size; planes from unsnapped positions
        remove that, but with {few} bits they let a sliver's attribute overshoot by
        {{unsnapped_overshoot_{few}_bits}} times its range.""")
    page.heat_map(
        "map", "Ever thinner triangles in {numbers[0]}, each with an attribute from 0 to 1 across it.", maps,
        value="error", row="setup", col="bits", labels=labels,
    )  # fmt: skip
    page.text(f"""
        ## Size and thinness

        With snapped set-up the whole triangle is redrawn between moved vertices, so no point slides much
        farther than a vertex can: 0.707 of a grid step. The slide goes as the triangle's height to the power
        {{slide_exponent:z.2f}}, and the error in the attribute as the power {{error_exponent:.2f}}. Size and
        thinness thus matter only through their quotient, the height. At {{lowest_px}} px and {few} bits the
        error reaches {{error_{few}_bits}} times the range. More than the whole range is possible on wrongly
        drawn pixels, where the truth is the triangle's plane carried past its edge.
    """)
    page.lines(
        "size", "Error in {numbers[0]} at the pixels drawn, from {triangles} triangles a point.", own,
        x="size_px", y="worst_error", median="median_error", nonfinite="nonfinite", hue="thinness",
        row="setup", col="bits", labels=labels | {"worst_error": labels["error"]},
    )  # fmt: skip
    page.text(f"""
        ## Snapped or unsnapped set-up

        Neither is free. Unsnapped planes leave only rounding: a slide of {{unsnapped_slide_px_{few}_bits}} px
        in place of {{slide_px_{few}_bits}} px at {few} bits. But a pixel that only the snapped triangle
        covers then gets a value from beyond the vertices' own, by up to {{unsnapped_overshoot_{few}_bits}}
        times the range; snapped planes overshoot by {{overshoot_{few}_bits}}. With {many} bits there is less
        to gain, as {numbers[0]} rounds positions too: the slide is {{unsnapped_slide_px_{many}_bits}} px in
        place of {{slide_px_{many}_bits}} px.

        Coverage is the same either way. With {few} bits, {{missed_percent_{few}_bits}}% of the pixels that
        the thinnest triangles cover are missed. In a mesh a neighbour draws them, so they are no cracks.
    """)
    wrong = rows_of(coverage, number=numbers[0]).rename(columns=lambda name: name.removesuffix("_percent"))
    page.lines(
        "coverage", "Pixels missed, and drawn though not covered. The thinnest triangles give few samples.",
        wrong.melt(["bits", "height_px"], ["missed", "extra"], "fault", "share"), x="height_px", y="share",
        hue="bits", dash="fault", labels={"share": "share of the covered pixels (%)"},
    )  # fmt: skip
    page.text("""
        ## Other number types

        The worst sampled slide in pixels. Snapping's share does not yield to a wider type; unsnapped set-up
        in exact arithmetic is the control. Slow types get {slow_triangles} triangles a point. Samples not
        finite: {nonfinite}.
    """)
    page.table(side_by_side(errors, "worst_slide_px", "setup", "bits"))
    page.rule(f"""**Set up planes from the snapped positions, or clamp the result.** With {few} subpixel
        bits, unsnapped planes put a sliver's attribute {{unsnapped_overshoot_{few}_bits}} ranges beyond its
        vertices' values.""", gallery=False)  # fmt: skip


if __name__ == "__main__":
    run_script(__file__)
