"""How wrong is linear stepping on screen, and what does that depend on?

An attribute runs from 0 to 1 along an edge, and the pipeline's `affine` method draws it on a triangle that
has the edge as a median. A search zooms in on the worst point, to 1/1250 of the drawn edge. Whole triangles
are measured at every pixel centre of a 128 px frame, with an attribute that is 1 at one vertex, for each
vertex in turn.

Parameters
----------
numbers
    The number types to try.
near_depth, far_depth
    The depths of the edge's two ends, in metres.
ratios
    The ratios of far depth to near depth to sweep.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.studies.scenes.edges import NUMBERS, Edges, Lens, closed_form
from precision.studies.scenes.planes import strip
from precision.study import Finding, Tables, run_script
from precision.study.exact import sqrt
from precision.study.sweeps import require_positive
from precision.study.tallies import finest, worst_findings

QUICK = {"ratios": (2, 4, 10)}
UNITS = {"error": "of the range", "at": "of the drawn edge", "s": "of the drawn edge"}
LENS = Lens(1024, 1024)
STRIPS = {"affine": "stepped linearly", "barycentric": "a divide per pixel"}


def edge(near: Any, far: Any, start: Any = (-150, 40), end: Any = (110, -70)) -> np.ndarray:
    """The edge between two depths that `LENS` draws between two offsets from the frame's centre."""
    return LENS.rays(np.array([start, end], object)) * [[near], [far]]


def segment(s: Any, a: Any, b: Any) -> Any:
    """The fraction of the world edge that is seen at fraction s of the drawn one."""
    return a * s / (b * (1 - s) + a * s)


def views(a: Fraction, b: Fraction) -> dict[str, Edges]:
    return {
        **{f"{field}° lens": Edges(Lens(1024, 1024, field), [edge(a, b)]) for field in (20, 60, 150)},
        "in a corner": Edges(LENS, [edge(a, b, (240, 500), (500, 390))]),
        "upright": Edges(LENS, [edge(a, b, (-400, 140), (-400, -140))]),
        "2 px long": Edges(LENS, [edge(a, b, (0, 0), (2, 0))]),
        "corner to corner": Edges(LENS, [edge(a, b, (-510, 510), (510, -510))]),
        "1000 times as far": Edges(LENS, [edge(1000 * a, 1000 * b)]),
    }


def controls(numbers: Sequence[str], a: Fraction, b: Fraction) -> Iterator[pd.DataFrame]:
    side_on = [[[Fraction(-3, 10), Fraction(1, 10), a], [Fraction(2, 5), Fraction(-1, 5), b]]]
    yield Edges(LENS, [edge(b, b)]).worst(numbers, control="equal depths")
    yield Edges(Lens(1024, 1024, orthographic=True), side_on).worst(numbers, control="orthographic")
    yield Edges(LENS, [edge(a, b)]).worst(numbers, "barycentric", control="divide per pixel")


def identities(number: str, a: Fraction, b: Fraction) -> dict[str, Any]:
    """Samples on a triangle's top edge, where the third vertex has no weight, beside the segment form."""
    positions = [[-a / 2, 0, 0, a], [b / 2, 0, 0, b], [1, -6, 0, 7]]
    case = pr.case_from_arrays(positions, {"t": [0, 1, 1000], "depth_m": [a, b, 7]}, (1024, 1024))
    s = np.arange(1, 512) / 512
    table = pr.measure_points(case, 256 + 512 * s, 512, 0, number)
    t, depth = (table[table["attribute"] == name].set_index(s) for name in ("t", "depth_m"))
    gap = t["value"] - pr.evaluate(segment, number, s=s, a=a, b=b)
    s = np.arange(1, 101) / 101
    formula = pr.measure_kernel(segment, number, s=s, a=b, b=b)
    pipeline = Edges(LENS, [edge(b, b)]).sampler(number)(s)
    return {
        "number": number,
        "form_gap": gap.abs().max(skipna=False),
        "level_segment": formula["error"].abs().max(skipna=False),
        "level_pipeline": pipeline["error"].abs().max(skipna=False),
        "midpoint_fraction": t["value"][0.5],
        "midpoint_depth_m": depth["value"][0.5],
    }


def triangles(ratios: Sequence[Fraction]) -> pd.DataFrame:
    lens = Lens(128, 128)
    shapes = [
        (k, name, depth) for k in ratios for name, depth in (("near", 1), ("between", sqrt(k)), ("far", k))
    ]
    corners = lens.rays(np.array([(-62, 55), (61, 38), (-9, -63)], object))
    positions = np.array([corners * [[1], [k], [depth]] for k, _, depth in shapes])
    case = lens.case(positions, {"weight": np.tile(np.eye(3), (len(shapes), 1, 1))})
    errors = pr.measure(case, "float64", "affine").groupby("triangle")["error"]
    table = pd.DataFrame(
        [("float64", float(k), name) for k, name, _ in shapes], columns=["number", "ratio", "third"]
    )
    return table.assign(error=errors.agg(lambda error: error.abs().max(skipna=False)))


def study(
    numbers: Sequence[str] = NUMBERS,
    near_depth: float = 2.0,
    far_depth: float = 20.0,
    ratios: Sequence[float] = (1.001, 1.01, 1.04, 1.1, 1.5, 2, 4, 10, 30, 100, 1000),
) -> Tables:
    require_positive(near_depth=near_depth, far_depth=far_depth, ratios=ratios)
    a, b, ks = Fraction(near_depth), Fraction(far_depth), [Fraction(k) for k in ratios]
    s = np.arange(1, 128) / 128
    profile = Edges(LENS, [edge(a, b)]).sampler("float64")(s).assign(s=s)
    return {
        "edges": Edges(LENS, [edge(a, a * k) for k in ks]).worst(numbers, ratio=np.array(ratios, float)),
        "views": pd.concat(edges.worst(numbers, view=view) for view, edges in views(a, b).items()),
        "controls": pd.concat(controls(numbers, a, b)),
        "identities": pd.DataFrame([identities(number, a, b) for number in numbers]),
        "triangles": triangles(ks),
        "profile": profile[["s", "value", "truth", "error"]],
        "picture": pd.concat(strip(a, b, (0, 1), method, drawn) for method, drawn in STRIPS.items()),
    }


def findings(
    edges: pd.DataFrame,
    views: pd.DataFrame,
    controls: pd.DataFrame,
    identities: pd.DataFrame,
    triangles: pd.DataFrame,
) -> Iterator[Finding]:
    views, middle = finest(views).set_index("view"), finest(identities).iloc[0]
    plain, spread = views.loc["60° lens"], np.ptp(views["error"].to_numpy())
    yield Finding("worst_2_to_20", plain["error"], "of the range", "worst error from near_depth to far_depth")
    yield Finding("worst_at_2_to_20", plain["at"], "of the drawn edge", "where that error peaks")
    yield Finding("midpoint_fraction", middle["midpoint_fraction"], "of the world edge", "the drawn midpoint")
    yield Finding("midpoint_depth", middle["midpoint_depth_m"], "m", "depth at the drawn midpoint")
    words = "spread of the worst error over lenses, places and sizes"
    yield Finding("view_spread", spread, "of the range", words)
    in_px = views["error_px"]
    yield Finding("shortest_px", in_px.min(skipna=False), "px", "worst error in the smallest view")
    yield Finding("longest_px", in_px.max(skipna=False), "px", "worst error in the largest view")
    share = (triangles["error"] / closed_form(triangles["ratio"]).abs()).max()
    words = "worst pixel of any triangle, over its worst edge's closed form"
    yield Finding("triangle_over_edge", share, "", words)
    yield from worst_findings(controls, "error", "control", "of the range", "the worst control")
    for row in identities.itertuples():
        words = f"triangle form against segment form, in {row.number}"
        yield Finding(f"form_gap_{row.number}", row.form_gap, "of the range", words)
        if ulp := float(pr.number(row.number).spacing(Fraction(1))):
            for name, error in ("segment", row.level_segment), ("pipeline", row.level_pipeline):
                words = f"the {name}'s error at equal depths, in {row.number}"
                yield Finding(f"level_{name}_{row.number}", error / ulp, "ulps of 1", words)
    for row in finest(edges).query("ratio in (1.04, 2, 4)").itertuples():
        words = f"worst error at depth ratio {row.ratio:g}"
        yield Finding(f"worst_ratio_{row.ratio:g}", row.error, "of the range", words)


if __name__ == "__main__":
    run_script(__file__)
