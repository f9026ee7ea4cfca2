"""How wrong is linear stepping on screen, and what does that depend on?

An attribute runs from 0 to 1 along an edge, and the pipeline's `affine` method draws it on a triangle that
has the edge as a median. A search zooms in on the worst point, to 1/1250 of the drawn edge. Whole triangles
are measured at every pixel centre of a 128 px frame, with an attribute that is 1 at one vertex, for each
vertex in turn.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.report import Page
from precision.studies._edge import NUMBERS, Edges, Lens, closed_form
from precision.studies._floor import STRIP_FRAME, strip
from precision.study import Finding, Tables, run_script
from precision.study.exact import sqrt
from precision.study.sweeps import require_positive
from precision.study.tallies import finest, worst_findings

QUICK = {"ratios": (2, 4, 10)}
UNITS = {"error": "of the range", "at": "of the drawn edge", "s": "of the drawn edge"}
LENS = Lens(1024, 1024)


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
    formula, pipeline = (
        pr.measure_kernel(segment, number, s=s, a=b, b=b),
        Edges(LENS, [edge(b, b)]).sampler(number)(s),
    )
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
        "picture": pd.concat(
            [
                strip(a, b, (0, 1), "affine", "stepped linearly"),
                strip(a, b, (0, 1), "barycentric", "a divide per pixel"),
            ]
        ),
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
    yield Finding(
        "view_spread", spread, "of the range", "spread of the worst error over lenses, places and sizes"
    )
    yield Finding("shortest_px", views["error_px"].min(), "px", "worst error in the smallest view")
    yield Finding("longest_px", views["error_px"].max(), "px", "worst error in the largest view")
    share = (triangles["error"] / closed_form(triangles["ratio"]).abs()).max()
    yield Finding(
        "triangle_over_edge", share, "", "worst pixel of any triangle, over its worst edge's closed form"
    )
    yield from worst_findings(controls, "error", "control", "of the range", "the worst control")
    for row in identities.itertuples():
        words = f"triangle form against segment form, in {row.number}"
        yield Finding(f"form_gap_{row.number}", row.form_gap, "of the range", words)
        if ulp := float(pr.number(row.number).spacing(Fraction(1))):
            for name, error in ("segment", row.level_segment), ("pipeline", row.level_pipeline):
                words = f"the {name}'s error at equal depths, in {row.number}"
                yield Finding(f"level_{name}_{row.number}", error / ulp, "ulps of 1", words)
    for row in finest(edges).query("ratio in (1.04, 2, 4)").itertuples():
        yield Finding(
            f"worst_ratio_{row.ratio:g}",
            row.error,
            "of the range",
            f"worst error at depth ratio {row.ratio:g}",
        )


def report(
    page: Page, picture: pd.DataFrame, profile: pd.DataFrame, edges: pd.DataFrame, triangles: pd.DataFrame,
    views: pd.DataFrame, controls: pd.DataFrame,
) -> None:  # fmt: skip
    page.section("Method error", 1)
    page.answer("""Only the ratio of the depths matters: from {near_depth} m to {far_depth} m, linear
        stepping is out by {worst_2_to_20:.1%} of the attribute's range, whatever the lens, the place in
        the frame or the drawn size.""")
    page.scene("strip", "A strip of floor from {near_depth} m to {far_depth} m, as two triangles.", picture,
               check="check", col="drawn", frame=STRIP_FRAME)  # fmt: skip
    page.text("""## Along an edge
        The drawn midpoint lies only {midpoint_fraction:.1%} of the way along the world edge, at
        {midpoint_depth} m. It is 1/w that is linear on screen, so the depth there is the harmonic mean of
        the two ends.""")
    curves = profile.rename(columns={"value": "stepped linearly"}).melt(
        "s", ["stepped linearly", "truth", "error"]
    )
    page.lines("profile", "The error peaks {worst_at_2_to_20:.1%} of the way along the drawn edge.", curves,
               x="s", y="value", hue="variable", log="",
               labels={"s": "fraction of the drawn edge", "value": "fraction of the world edge"})  # fmt: skip
    page.text("""## Against the depth ratio k
        The worst error is {worst_ratio_1.04:.1%} of the range at k = 1.04, {worst_ratio_2:.1%} at 2 and
        {worst_ratio_4:.1%} at 4. A triangle is no worse than its edge of largest ratio, wherever its
        third vertex lies: the worst pixel found has {triangle_over_edge:.2%} of that edge's error.""")
    both = pd.concat(
        [edges.assign(shape="edges"), triangles.query("third == 'between'").assign(shape="triangles")]
    )
    page.lines("ratio", "The number types coincide: more bits do not help.",
               both.assign(excess=both["ratio"] - 1, form=closed_form(both["ratio"])),
               x="excess", y="error", col="shape", reference="form",
               labels={"excess": "k − 1, for a depth ratio k", "form": "(√k − 1)/(√k + 1)"})  # fmt: skip
    page.text("""## What does not matter
        As a share of the range, these views differ by {view_spread}. In pixels the error does grow with
        the drawn size, from {shortest_px} px to {longest_px} px.""")
    page.table(finest(views)[["view", "length_px", "error", "error_px"]].set_axis(
        ["view", "drawn length (px)", "error (of the range)", "error (px)"], axis=1))  # fmt: skip
    page.text("""## Controls
        Equal depths, an orthographic lens or a divide per pixel leave only rounding.""")
    page.table(controls.pivot(index="control", columns="number", values="error"))
    page.text("""
        At equal depths the error is not exactly zero. It is often said to be within one ulp, which holds
        for the formula alone. In float32, and in ulps of 1, the segment form t = as / (b(1 − s) + as) is out
        by up to {level_segment_float32}. The whole pipeline, which also rounds its vertices and the sample's
        position, is out by up to {level_pipeline_float32}.

        The segment form is the triangle form with one weight zero. Along a triangle's edge the two differ
        by {form_gap_float32} in float32 and {form_gap_float64} in float64, though the third vertex holds
        a value of 1000.""")
    page.rule("""**Step linearly only where depth barely changes.** A depth ratio of 1.04 already costs
        {worst_ratio_1.04:.1%} of the range, in any number type.""")


if __name__ == "__main__":
    run_script(__file__)
