"""What can be proven of each method's error, and how close does the proof come to the worst error found?

Each of three sweeps follows one row of one triangle, unclipped. `pr.bound` proves a limit on the error at
every real point of that row between its first and last pixel centre in the frame, and searches for the worst
error there. The corners and the point are rounded to the type, and so is every operation, with no correction
for slivers. A plane is anchored at the first corner, which is the tip or the ground's near point. The
stepping methods, `incremental` and `spans`, are not covered.

- **Depth ratio.** The row runs from the near edge to the far tip, whose w is that many times theirs. The
  attribute is 1 at the tip, and −1 and 0.3 at the other corners.
- **Near w = 0.** The tip of near_w0's first triangle flies off screen. The attribute is 1 there, and −1
  and 1 at the other corners.
- **Under the horizon.** The ground of horizon_rows, whose attribute is metres across.

Two proofs go further, by barycentrics in the first type. One covers all of the deepest triangle, under every
rounding of its inputs and operations. The other covers an edge whose ends have any values and any depths
within ranges.

No search has a time limit, so every machine gives the same figures. A limit is rounded up to three digits,
and a found error down.

Parameters
----------
numbers
    The number types to try. The page is about the first.
methods
    The methods to try: any of barycentric, difference, plane and homogeneous.
depth_ratios
    How many times as far away as the near edge the tip is.
w_decades
    For each n, the tip has w = 10 ** -n.
rows_px
    How far below the horizon each row is.
edge_ratio
    In the proof for any edge, the greatest ratio of the depths of its ends.
"""

import math
from collections.abc import Iterator, Sequence
from decimal import ROUND_DOWN, ROUND_UP, Context
from fractions import Fraction
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd

import precision as pr
from precision.studies.scenes import ground, near
from precision.study import Finding, Tables, run_script
from precision.study.exact import fractions
from precision.study.sweeps import require_positive
from precision.study.tallies import rows_of

QUICK = {"methods": ("plane",), "depth_ratios": (1,), "w_decades": (1,), "rows_px": (50.0,), "edge_ratio": 1}
UNITS = dict.fromkeys(("limit", "found"), "units of the attribute")

Method = Literal["barycentric", "difference", "plane", "homogeneous"]
PROVEN, NONE, OPEN = "proven", "there is none", "not settled"
TRIANGLE = [["0.9", "0.1", "0", "1"], ["-0.9", "-0.8", "0", "1"], ["-0.8", "0.9", "0", "1"]]  # the tip first
IN_PIXELS = {"limit": "limit_px", "found": "found_px"}
TIP_ROW, MIDDLE_ROW = Fraction("460.5"), Fraction("512.5")


def receding(ratio: int) -> pr.Case:
    """The same triangle on screen, with its tip `ratio` times as far away as its other corners."""
    positions = np.vectorize(Fraction)(TRIANGLE) * [[ratio], [1], [1]]
    return pr.case_from_arrays(positions, {"u": [1, -1, Fraction("0.3")]}, near.VIEWPORT)


def flying(w: Fraction) -> pr.Case:
    return pr.case_from_arrays(near.near("off_screen", [w]).positions, {"u": [1, -1, 1]}, near.VIEWPORT)


def row_inputs(case: pr.Case, y: Fraction, method: str) -> dict[str, Any]:
    """What `pr.method_kernel` takes, for the last component along one row of a case's only triangle."""
    width, height = case.viewport
    centres = np.arange(width) + 0.5
    inside = centres[pr.Truth(case).covers(np.zeros(width, int), centres, np.full(width, y))]
    if not len(inside):
        raise pr.InputError(f"the row at y = {float(y):g} has no pixel of its triangle")
    xs, up, _, ws = fractions(case.positions[0]).T
    corners = (
        (xs, -up) if method == "homogeneous" else ((1 + xs / ws) * width / 2, (1 - up / ws) * height / 2)
    )
    values, weights = case.components[-1].values[0], case.weights[0]
    point = {"x": (inside[0], inside[-1]), "y": y, "width": width, "height": height}
    return {"xs": corners[0], "ys": corners[1], "ws": ws, "values": values, "weights": weights, **point}


def three_digits(x: float, rounding: str) -> float:
    return float(Context(prec=3, rounding=rounding).create_decimal(x))


def figures(limit: float, found: float) -> dict[str, Any]:
    outcome = PROVEN if limit < math.inf else NONE if found == math.inf else OPEN
    return {
        "limit": three_digits(limit, ROUND_UP),
        "found": three_digits(found, ROUND_DOWN),
        "outcome": outcome,
    }


def proven(method: str, number: str, **inputs: Any) -> dict[str, Any]:
    proof = pr.bound(pr.method_kernel(method, slivers="plain"), number, time_limit=math.inf, **inputs)
    return figures(proof.error, proof.found)


def whole_triangle(number: str, ratio: int) -> dict[str, Any]:
    """Of the slide, in pixels."""
    proof = pr.bound(receding(ratio), number, slivers="plain", time_limit=math.inf)
    limit = math.inf if proof.decisions or proof.table.centres_only.any() else proof.slide_px
    return figures(limit, proof.table.found_slide_px.max())


def any_edge(number: str, ratio: int) -> dict[str, Any]:
    """The edge y = 0 of a unit triangle, so that x is the share of the way along it."""
    ends = {"ws": [(1, ratio), (1, ratio), 1], "values": [(0, 1), (0, 1), 0], "weights": 1}
    return proven("barycentric", number, xs=[0, 1, 0], ys=[0, 0, 1], x=(0, 1), y=0, width=1, height=1, **ends)


def study(
    numbers: Sequence[str] = ("float32", "float64", "float16"),
    methods: Sequence[Method] = ("barycentric", "difference", "plane", "homogeneous"),
    depth_ratios: Sequence[int] = (1, 100, 10000),
    w_decades: Sequence[int] = (1, 2, 4),
    rows_px: Sequence[float] = (50.0, 5.0, 0.5),
    edge_ratio: int = 4,
) -> Tables:
    require_positive(depth_ratios=depth_ratios, rows_px=rows_px, edge_ratio=edge_ratio)
    rows = [
        *(("depth_ratio", ratio, receding(ratio), TIP_ROW) for ratio in depth_ratios),
        *(("w", w, flying(w), MIDDLE_ROW) for w in (Fraction(10) ** -n for n in w_decades)),
        *(("below_px", px, ground.horizon(), ground.column([px])[1][0]) for px in rows_px),
    ]
    limits = [
        {"number": number, "method": method, "sweep": sweep, "at": float(at)}
        | proven(method, number, **row_inputs(case, y, method))
        for number, method, (sweep, at, case, y) in product(numbers, methods, rows)
    ]
    return {
        "rows": pd.DataFrame(limits),
        "triangle": pd.DataFrame([whole_triangle(numbers[0], max(depth_ratios))]).rename(columns=IN_PIXELS),
        "edge": pd.DataFrame([any_edge(numbers[0], edge_ratio)]),
    }


def findings(
    rows: pd.DataFrame, triangle: pd.DataFrame, edge: pd.DataFrame, numbers: Sequence[str]
) -> Iterator[Finding]:
    for id, outcome, words in (
        ("proven", PROVEN, "rows with a proven limit"),
        ("none", NONE, "rows with a NaN or an overflow, and so with no limit"),
        ("not_settled", OPEN, "rows with neither a limit nor an input that shows there is none"),
    ):
        yield Finding(id, (rows.outcome == outcome).sum(), "rows", f"{words}, in all types")
    own = rows_of(rows, number=numbers[0])
    finite = rows_of(own, outcome=PROVEN).query("found > 0")
    for id, gap in (finite.limit / finite.found).agg(["median", "max"]).items():
        yield Finding(f"gap_{id}", gap, "times", f"a limit over the worst error found: {id}, {numbers[0]}")

    for sweep, hardest in ("depth_ratio", "max"), ("w", "min"), ("below_px", "min"):
        end = rows_of(own, sweep=sweep)["at"].agg(hardest)
        yield Finding(f"last_{sweep}", end, "", f"the hardest {sweep} that was tried")
        for row in rows_of(own, sweep=sweep, at=end).itertuples():
            words = f"at that {sweep}: {row.method}, {numbers[0]}"
            yield Finding(f"limit_{sweep}_{row.method}", row.limit, "", f"proven limit {words}")
            yield Finding(f"found_{sweep}_{row.method}", row.found, "", f"worst error found {words}")
    words = f"proven slide all over the deepest triangle: barycentric, {numbers[0]}"
    yield Finding("triangle_limit", triangle.limit_px[0], "px", words)
    yield Finding("triangle_found", triangle.found_px[0], "px", "worst slide found there")
    yield Finding("edge_limit", edge.limit[0], "", f"proven limit on any edge: barycentric, {numbers[0]}")
    yield Finding("edge_found", edge.found[0], "", "worst error found there")


if __name__ == "__main__":
    run_script(__file__)
