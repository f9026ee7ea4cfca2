"""How far does cutting an edge into pieces cure linear stepping, and where should the cuts go?

Each piece is drawn by the pipeline's `affine` method, and searched for its worst point. Cuts lie at equal
steps of depth (`world_equal`), of its logarithm (`geometric`), of its reciprocal (`page_equal`) or of its
square root (`root_equal`). A piece's slope comes from two values drawn on it. The pipeline's `spans<N>` draws
the same edge along a row, and its error in pixels is the largest `slide_px` at a pixel centre. Its last span
stops at the last pixel centre, so it comes out a little better than the same cuts in the mesh.

Parameters
----------
numbers
    The number types to try.
near_depth, far_depth
    The depths of the edge's two ends, in metres.
drawn_length
    Its length on screen, in pixels.
counts
    Into how many pieces it is cut.
intervals
    The rival: a divide every so many pixels.
target
    The error, as a share of a piece, for which to find the fewest pieces.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.studies.scenes.edges import NUMBERS, Edges, Lens
from precision.studies.scenes.planes import strip
from precision.study import Finding, Tables, run_script
from precision.study.exact import geometric, sqrt
from precision.study.sweeps import require_positive
from precision.study.tallies import FAULTS, fault_counts, finest, worst_findings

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
        depths = [(first + (last - first) * Fraction(i, n)) ** power for i in range(n + 1)]  # exact
    return (np.array(depths) - a) / (b - a)


def cut_row(cut: str, a: Fraction, b: Fraction, length: int, n: int) -> tuple[Edges, np.ndarray]:
    """The pieces of an edge that is drawn along a row, and each one's share of the whole range."""
    lens, t = Lens(length + 2, length), fractions(cut, a, b, n)
    start, end = lens.rays(np.array([(Fraction(side * length, 2), 0) for side in (-1, 1)])) * [[a], [b]]
    return Edges(lens, list(pairwise(start + t[:, None] * (end - start)))), np.diff(t).astype(float)


def judged(cut: str, pieces: Edges, shares: np.ndarray, number: str) -> dict[str, Any]:
    worst = pieces.worst([number])
    drawn = pieces.sampler(number)(np.array([0.25, 0.75]))["value"].to_numpy()
    slope = (drawn[1::2] - drawn[::2]) * 2 * shares / worst["length_px"].to_numpy()
    with np.errstate(all="ignore"):  # a coarse type may draw a piece with no slope at all
        jumps = slope[1:] / slope[:-1]
    return {
        "number": number, "cut": cut, "pieces": len(shares), "divides": len(shares) + 1,
        "of_piece": worst["error"].max(skipna=False),
        "of_range": (worst["error"] * shares).max(skipna=False),
        "worst_px": worst["error_px"].max(skipna=False),
        "slope_jump": jumps.max(initial=1), **worst[["samples", *FAULTS]].sum(),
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
        **fault_counts(table).sum(),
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
        raise pr.InputError(f"far_depth must be finite and beyond near_depth, not {far_depth}")
    a, b = Fraction(near_depth), Fraction(far_depth)
    rows = [(cut, *cut_row(cut, a, b, drawn_length, n)) for cut in CUTS for n in counts]
    whole, _ = cut_row("world_equal", a, b, drawn_length, 1)
    pictures = [strip(a, b, fractions(cut, a, b, 4), "affine", cut) for cut in list(CUTS)[:3]]
    spans = [by_spans(whole, drawn_length, every, number) for number in numbers for every in intervals]
    needed = [("float64", cut, fewest(cut, a, b, drawn_length, target)) for cut in list(CUTS)[:3]]
    return {
        "cuts": pd.DataFrame([judged(*row, number) for number in numbers for row in rows]),
        "spans": pd.DataFrame(spans),
        "needed": pd.DataFrame(needed, columns=["number", "cut", "pieces"]),
        "control": cut_row("world_equal", a, b, drawn_length, 4)[0].worst(numbers, "barycentric"),
        "picture": pd.concat([strip(a, b, (0, 1), "barycentric", "a divide per pixel"), *pictures]),
    }


def findings(
    cuts: pd.DataFrame, spans: pd.DataFrame, needed: pd.DataFrame, control: pd.DataFrame, target: float
) -> Iterator[Finding]:
    for cut, pieces in zip(needed["cut"], needed["pieces"], strict=True):
        words = f"fewest with every error under {target:g} of a piece"
        yield Finding(f"{cut}_pieces_for_1_percent", pieces, "pieces", words)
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
        every = row.every_px
        yield Finding(f"spans{every}_px", row.worst_px, "px", f"worst slide, a divide every {every} px")
        yield Finding(f"spans{every}_divides", row.divides, "divides", "what that costs on the row")
    yield from worst_findings(control, "error", "control", "of a piece", "pieces with a divide per pixel")


if __name__ == "__main__":
    run_script(__file__)
