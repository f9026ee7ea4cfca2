"""How far does cutting an edge into pieces cure linear stepping, and where should the cuts go?

Each piece is drawn by the pipeline's `affine` method, and searched for its worst point. Cuts lie at equal
steps of depth (`world_equal`), of its logarithm (`geometric`), of its reciprocal (`page_equal`) or of its
square root (`root_equal`). A piece's slope comes from two values drawn on it. The pipeline's `spans<N>` draws
the same edge along a row, and its error in pixels is the largest `slide_px` at a pixel centre. Its last span
stops at the last pixel centre, so it comes out a little better than the same cuts in the mesh.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.errors import InputError
from precision.report import Page
from precision.studies._edge import NUMBERS, Edges, Lens
from precision.studies._floor import STRIP_FRAME, strip
from precision.study import Finding, Tables, run_script
from precision.study.exact import geometric, sqrt
from precision.study.sweeps import require_positive
from precision.study.tallies import finest, worst_findings

QUICK = {"counts": (1, 2, 4, 16), "target": 0.05}
UNITS = {"of_piece": "of a piece", "of_range": "of the range", "slope_jump": "times"}
CUTS = {"geometric": "equal ratios", "world_equal": "equal in the world", "page_equal": "equal on the page",
        "root_equal": "equal steps of √depth"}  # fmt: skip
MOST_PIECES = 2048


def fractions(cut: str, a: Fraction, b: Fraction, n: int) -> np.ndarray:
    """How far along the world edge, from depth a to depth b, the ends of n pieces lie."""
    steps = {"world_equal": (1, a, b), "page_equal": (-1, 1 / a, 1 / b), "root_equal": (2, sqrt(a), sqrt(b))}
    if cut == "geometric":
        depths = geometric(a, b, n + 1)
    else:
        power, first, last = steps[cut]
        depths = [(first + (last - first) * Fraction(i, n)) ** power for i in range(n + 1)]
    return (np.array(depths) - a) / (b - a)


def cut_row(cut: str, a: Fraction, b: Fraction, length: int, n: int) -> tuple[Edges, np.ndarray]:
    """The pieces of an edge that is drawn along a row, and each one's share of the whole range."""
    lens, t = Lens(length + 2, length), fractions(cut, a, b, n)
    start, end = lens.rays(np.array([(Fraction(side * length, 2), 0) for side in (-1, 1)])) * [[a], [b]]
    return Edges(lens, list(pairwise(start + t[:, None] * (end - start)))), np.diff(t).astype(float)


def summary(
    cut: str, pieces: Edges, shares: np.ndarray, number: str, method: str = "affine"
) -> dict[str, Any]:
    worst = pieces.worst([number], method)
    drawn = pieces.sampler(number, method)(np.array([0.25, 0.75]))["value"].to_numpy()
    slope = (drawn[1::2] - drawn[::2]) * 2 * shares / worst["length_px"].to_numpy()
    with np.errstate(all="ignore"):  # a coarse type may draw a piece with no slope at all
        jumps = slope[1:] / slope[:-1]
    return {
        "number": number, "cut": cut, "pieces": len(shares), "divides": len(shares) + 1,
        "of_piece": worst["error"].max(skipna=False),
        "of_range": (worst["error"] * shares).max(skipna=False),
        "worst_px": worst["error_px"].max(skipna=False),
        "slope_jump": jumps.max(initial=1),
    }  # fmt: skip


def fewest(cut: str, a: Fraction, b: Fraction, length: int, target: float) -> float:
    """The fewest pieces with every error under `target`. Each guess takes the error to fall as 1/n."""
    too_few, enough, n = 0, MOST_PIECES + 1, 1
    while enough - too_few > 1:
        error = cut_row(cut, a, b, length, n)[0].worst(["float64"])["error"].max(skipna=False)
        too_few, enough = (too_few, n) if error < target else (n, enough)
        n = min(max(int(n * error / target), too_few + 1), enough - 1)
    return enough if enough <= MOST_PIECES else np.inf


def by_spans(row: Edges, length: int, every: int, number: str) -> dict[str, Any]:
    table = pr.measure_points(
        row.case, np.arange(length) + 1.5, length / 2, 0, number, f"spans{every}", planes=()
    )
    return {
        "number": number, "every_px": every, "divides": len(range(0, length - 1, every)) + 1,
        "of_range": table["error"].abs().max(skipna=False), "worst_px": table["slide_px"].max(skipna=False),
    }  # fmt: skip


def study(
    numbers: Sequence[str] = NUMBERS,
    near_depth: float = 2.0,
    far_depth: float = 20.0,
    counts: Sequence[int] = (1, 2, 4, 8, 16, 32, 64),
    intervals: Sequence[int] = (8, 16, 32),
    drawn_length: int = 512,
    target: float = 0.01,
) -> Tables:
    require_positive(
        near_depth=near_depth, counts=counts, intervals=intervals, drawn_length=drawn_length, target=target
    )
    if not near_depth < far_depth < np.inf:
        raise InputError(f"far_depth must be finite and beyond near_depth, not {far_depth}")
    a, b = Fraction(near_depth), Fraction(far_depth)
    rows = [(cut, *cut_row(cut, a, b, drawn_length, n)) for cut in CUTS for n in counts]
    whole, _ = cut_row("world_equal", a, b, drawn_length, 1)
    pictures = [strip(a, b, fractions(cut, a, b, 4), "affine", cut) for cut in list(CUTS)[:3]]
    return {
        "cuts": pd.DataFrame([summary(*row, number) for number in numbers for row in rows]),
        "spans": pd.DataFrame(
            [by_spans(whole, drawn_length, n, number) for number in numbers for n in intervals]
        ),
        "needed": pd.DataFrame(
            [("float64", cut, fewest(cut, a, b, drawn_length, target)) for cut in list(CUTS)[:3]],
            columns=["number", "cut", "pieces"],
        ),
        "control": cut_row("world_equal", a, b, drawn_length, 4)[0].worst(numbers, "barycentric"),
        "picture": pd.concat([strip(a, b, (0, 1), "barycentric", "a divide per pixel"), *pictures]),
    }


def findings(
    cuts: pd.DataFrame, spans: pd.DataFrame, needed: pd.DataFrame, control: pd.DataFrame, target: float
) -> Iterator[Finding]:
    for cut, pieces in zip(needed["cut"], needed["pieces"], strict=True):
        yield Finding(
            f"{cut}_pieces_for_1_percent",
            pieces,
            "pieces",
            f"fewest with every error under {target:g} of a piece",
        )
    for row in finest(cuts).itertuples():
        name, words = f"{row.cut}_{row.pieces}", f"{row.pieces} pieces, {CUTS[row.cut]}"
        if row.pieces == 16 or (row.pieces < 16 and row.cut in ("geometric", "world_equal")):
            yield Finding(name, row.of_piece, "of a piece", f"worst piece: {words}")
        if row.pieces == 16 or (row.pieces == 2 and row.cut in ("geometric", "world_equal")):
            yield Finding(f"{name}_range", row.of_range, "of the range", f"worst over the edge: {words}")
        if row.pieces == 16:
            yield Finding(f"{name}_px", row.worst_px, "px", f"worst slide: {words}")
            yield Finding(f"{name}_jump", row.slope_jump, "times", f"largest jump in slope: {words}")
    for row in finest(spans).itertuples():
        yield Finding(
            f"spans{row.every_px}_px", row.worst_px, "px", f"worst slide, a divide every {row.every_px} px"
        )
        yield Finding(f"spans{row.every_px}_divides", row.divides, "divides", "what that costs on the row")
    yield from worst_findings(control, "error", "control", "of a piece", "pieces with a divide per pixel")


def report(page: Page, picture: pd.DataFrame, cuts: pd.DataFrame, spans: pd.DataFrame) -> None:
    page.section("Method error", 2)
    page.answer("""Slowly: to hold every piece within {target:.0%}, an edge from {near_depth} m to
        {far_depth} m needs {geometric_pieces_for_1_percent} pieces of equal depth ratio, or
        {world_equal_pieces_for_1_percent} of equal length, and the slope still jumps at every join.""")
    page.scene("strips", "A strip of floor drawn correctly, and stepped linearly in four pieces.", picture,
               check="check", col="drawn", wrap=2, frame=STRIP_FRAME, labels=CUTS)  # fmt: skip
    page.text("""## The best cuts depend on what is counted
        With 16 pieces, the worst is out by {geometric_16:.1%} of a piece if the depth ratios are equal.
        Equal lengths give {world_equal_16:.1%} in the world and {page_equal_16:.1%} on the page: the same
        ratios, in reverse order.

        That equal world lengths do much worse is only partly true. Their worst piece holds little of the
        attribute's range, so over the whole range they give {world_equal_16_range:.2%} against
        {geometric_16_range:.2%}, and with two pieces {world_equal_2_range:.1%} against
        {geometric_2_range:.1%}. Equal steps of √depth share that error out evenly, and give
        {root_equal_16_range:.2%}. In pixels the claim holds: {world_equal_16_px} px against
        {geometric_16_px} px, and {page_equal_16_px} px for equal lengths on the page.""")
    measures = {"of_piece": "share of a piece", "of_range": "share of the whole range"}
    page.lines("errors", """Error per piece falls as 1/n, and over the whole range as 1/n². On the left,
        equal lengths in the world and on the page coincide.""",
               finest(cuts).melt(["cut", "pieces"], list(measures)), x="pieces", y="value", hue="cut",
               col="variable", labels={**CUTS, **measures, "value": "worst error"})  # fmt: skip
    page.text("""## The joins
        The value is continuous at a join, but its slope is not, and the eye sees a kink. With 16 pieces
        the largest jump is {geometric_16_jump} times for equal ratios, and {world_equal_16_jump} times
        for equal world lengths.""")
    joined = finest(cuts).query("pieces > 1")
    page.lines("joins", "The largest change of slope at a join. Again the equal lengths coincide.",
               joined.assign(percent=100 * (joined["slope_jump"] - 1)), x="pieces", y="percent",
               hue="cut", labels={**CUTS, "percent": "jump in slope (%)"})  # fmt: skip
    page.text("""## Against a divide every few pixels
        A divide every 8, 16 or 32 px leaves {spans8_px}, {spans16_px} and {spans32_px} px on this
        {drawn_length} px edge, for {spans8_divides}, {spans16_divides} and {spans32_divides} divides.
        That is cutting into equal lengths on the page. It pays for its divides again on every row, where
        a cut in the mesh pays once, but adds vertices and triangles to set up.""")
    costs = pd.concat([finest(cuts), finest(spans).assign(cut="a divide every N px")])
    page.lines("cost", "The worst slide against the divides spent on one edge.", costs,
               x="divides", y="worst_px", hue="cut", thresholds={"half a pixel": 0.5},
               labels={**CUTS, "worst_px": "worst slide (px)"})  # fmt: skip
    page.text("""## Control
        With a divide per pixel, the same pieces are out by {control_float32} in float32,
        {control_float64} in float64 and {control_mp128} in mp128.""")
    page.rule("""**If you must step linearly, cut at equal depth ratios.** 16 such pieces slide
        {geometric_16_px} px, against {page_equal_16_px} px for equal lengths on the page and
        {world_equal_16_px} px for equal lengths in the world.""", gallery=False)  # fmt: skip


if __name__ == "__main__":
    run_script(__file__)
