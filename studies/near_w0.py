"""What happens to an interpolated value when a vertex comes near w = 0?

One vertex, the tip, takes each w (or weight) from 1 down to 10 to the power of minus `decades`, in a seeded
family of triangles in a 1024 × 1024 frame. The attribute u is between 1 and 6 at the vertices. Nothing is
clipped unless a table says so. Each triangle is sampled at `samples` pixel centres, crowded towards the tip
and the far edge, so a worst error is the worst sample and not a bound. Types that run one number at a time,
such as mp256, get two triangles, four pixels and every second w.

A triangle is **broken** when a sample is NaN, infinite, not drawn, or wrong by more than `tolerance` of its
value.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.report import Page
from precision.report.pages.markdown import readable
from precision.studies._near_errors import MAIN, METHODS, Way, frames, maps, measured, profile, stripes, way
from precision.studies.scenes.near import MEANINGS, VIEWPORT, near, pixels
from precision.study import Finding, Tables, run_script, uniform
from precision.study.sweeps import require_positive
from precision.study.tallies import growth, rows_of, summary

QUICK = {"triangles": 2, "samples": 4, "decade_step": 8, "epsilon_decades": (1, 5, 10), "frame_decades": (2,)}
UNITS = {"ulps": "ulps", "worst_relative": "of the value", "worst_error": "units of u"}
LABELS = MEANINGS | {
    "plane_tip": "plane from the tip",
    "plane_other": "plane from another corner",
    "plane_origin": "plane from the origin",
    "w": "the tip's w, or its weight",
    "epsilon": "the clipper's ε",
    "ulps": "error (ulps)",
    "worst_error": "worst error in u",
    "distance_px": "distance from tip or edge (px)",
    "worst_relative": "worst relative error",
}


def shards(numbers: Sequence[str] = ("float32", "float64", "mp256")) -> list[dict[str, Any]]:
    return [{"number": n, "meaning": m, "pictured": n == numbers[0]} for n in numbers for m in MEANINGS]


def study(
    number: str,
    meaning: str,
    pictured: bool,
    decades: int = 48,
    decade_step: int = 1,
    epsilon_decades: Sequence[int] = (1, 2, 3, 4, 5, 6, 7, 8, 10, 15, 20),
    frame_decades: Sequence[int] = (2, 4, 12, 20, 38),
    close_up_w: Fraction = Fraction(1, 10**4),
    triangles: int = 16,
    samples: int = 96,
    tolerance: float = 0.001,
    seed: int = 0,
) -> Tables:
    require_positive(triangles=triangles, samples=samples, decades=decades, decade_step=decade_step)
    require_positive(close_up_w=close_up_w, tolerance=tolerance)
    if not pr.number(number).compiles:
        triangles, samples, decade_step = min(triangles, 2), min(samples, 4), 2 * decade_step
    ws = [Fraction(1, 10**n) for n in range(0, decades + 1, decade_step)]
    draws = uniform(seed, triangles * samples, 2, "pixels").reshape(2, triangles, samples)

    def sampled(ws: Sequence[Fraction], ways: list[Way]) -> pd.DataFrame:
        case = near(meaning, ws, triangles, seed)
        table = measured(case, pixels(case, np.tile(draws, (1, len(ws), 1))), number, ways)
        step, member = np.divmod(table.triangle, triangles)
        broken = table.lost | (table.relative > tolerance)
        return table.assign(w=np.array(ws, float)[step], triangle=member, broken=broken)

    unclipped = sampled(ws, [way(method) for method in METHODS])
    clips = [{"clip": "w", "epsilon": Fraction(1, 10**n)} for n in epsilon_decades] + [{"clip": "frustum"}]
    clipped = sampled(ws[::4], [way(method, **clip) for method in MAIN[:2] for clip in clips])
    breaks = unclipped.assign(breaks_at_w=unclipped.w * unclipped.broken)  # 0 if it never does
    close_up = near(meaning, [close_up_w], triangles, seed)
    tables = {
        "sweep": tally(unclipped, "method", "w"),
        "breaks": breaks.groupby(["method", "triangle"], sort=False, as_index=False)["breaks_at_w"].max(),
        "clipping": tally(clipped, "method", "clip", "epsilon"),
        "profile": profile(close_up, number, draws[0, :, : samples // 8 + 1]),
    }
    if pictured:
        tables["maps"] = maps(close_up.take(0), number)
    if pictured and meaning == "off_screen":
        tables["stripes"] = stripes([close_up_w * 10, close_up_w, close_up_w / 10], number)
        tables["frames"] = frames([Fraction(1, 10**n) for n in frame_decades], number)
    return {name: pd.DataFrame({"number": number, "meaning": meaning, **t}) for name, t in tables.items()}


def tally(table: pd.DataFrame, *keys: str) -> pd.DataFrame:
    broken = table.groupby(list(keys), sort=False).broken.sum().to_numpy()
    return summary(table, list(keys), ulps=table.ulps, relative=table.relative).assign(broken=broken)


def findings(
    numbers: Sequence[str],
    sweep: pd.DataFrame,
    breaks: pd.DataFrame,
    clipping: pd.DataFrame,
    profile: pd.DataFrame,
) -> Iterator[Finding]:
    first = numbers[0]
    earliest = breaks.groupby(["number", "meaning", "method"])["breaks_at_w"].max()
    for number, meaning, method in [
        *((first, meaning, method) for meaning in MEANINGS for method in MAIN),
        *((number, "off_screen", "plane_tip") for number in numbers[1:]),
    ]:
        name = f"break_{meaning}_{method}" + f"_{number}" * (number != first)
        words = f"largest w that breaks a triangle (0: none); {LABELS[meaning]}, {method}, {number}"
        yield Finding(name, earliest[number, meaning, method], "", words)

    flying = sweep.query("meaning == 'off_screen'")
    for method in ("barycentric", "homogeneous"):
        worst = flying.query("number == @first and method == @method").worst_ulps.max()
        yield Finding(f"worst_{method}", worst, "ulps", f"worst finite {method} error, off screen, {first}")
    worst = sweep.query("number == @first and meaning == 'at_eye' and method == 'plane_tip'").worst_ulps.max()
    yield Finding("worst_at_eye_plane_tip", worst, "ulps", "worst finite error of the tip's plane, at eye")
    for meaning in ("at_eye", "at_infinity"):
        worst = rows_of(sweep, number=first, meaning=meaning, method="barycentric").worst_ulps.max()
        words = f"worst finite barycentric error, {LABELS[meaning]}, {first}"
        yield Finding(f"worst_{meaning}_barycentric", worst, "ulps", words)
    growing = flying.query("method == 'plane_tip' and w < 1 and broken == 0 and worst_relative > 0")
    slopes = [growth(t.w, t.worst_relative) for _, t in growing.groupby("number") if len(t) > 3]
    yield Finding("plane_tip_exponent", pd.Series(slopes).median(), "", "power of w in its error, off screen")

    spikes = profile.query("number == @first").set_index("distance_px")
    for meaning, end, method in (
        ("off_screen", "tip", "barycentric"),
        ("off_screen", "tip", "plane_tip"),
        ("at_eye", "tip", "plane_tip"),
        ("at_eye", "far edge", "plane_tip"),
        ("at_eye", "far edge", "barycentric"),
        ("at_infinity", "tip", "barycentric"),
    ):
        error = spikes.query("meaning == @meaning and end == @end and method == @method").worst_error
        name = f"spike_{meaning}_{end.split()[-1]}_{method}"
        words = f"error 1 px from the {end} over that at 128 px; {LABELS[meaning]}, {method}"
        yield Finding(name, (error / error[128])[1], "times", words)
    slide = spikes.query("meaning == 'at_infinity' and end == 'tip'").worst_slide_px.max()
    yield Finding("spike_slide", slide, "px", "worst slide within 128 px of a receding tip, in four methods")

    for method in MAIN[:2]:
        cut = clipping.query("number == @first and meaning == 'off_screen' and method == @method")
        sound = cut.query("clip == 'w' and broken == 0").epsilon.min()
        yield Finding(f"least_epsilon_{method}", sound, "", "least ε that breaks no triangle, off screen")
        worst = cut.query("clip == 'frustum'").worst_ulps.max()
        yield Finding(
            f"frustum_{method}", worst, "ulps", "worst error when clipped to the frustum, off screen"
        )
    cut = clipping.query(
        "number == @first and meaning == 'at_eye' and method == 'barycentric' and clip == 'w'"
    )
    lost = 100 * (cut.missed + cut.nonfinite) / cut.samples
    yield Finding(
        "epsilon_loses", lost.min(), "%", "least share of samples that any ε loses, nearing the eye"
    )


def report(
    page: Page,
    numbers: Sequence[str],
    sweep: pd.DataFrame,
    breaks: pd.DataFrame,
    clipping: pd.DataFrame,
    profile: pd.DataFrame,
    maps: pd.DataFrame,
    frames: pd.DataFrame,
    stripes: pd.DataFrame,
) -> None:
    page.section("Start here", 1)
    page.values["close_up_w"] = Fraction(page.values["close_up_w"])
    page.answer("""Little, unless a plane equation starts from that vertex as it flies off screen: in
        {numbers[0]} such a plane breaks at w = {break_off_screen_plane_tip}, while barycentric weights stay
        within {worst_barycentric} ulps until they overflow at w = {break_off_screen_barycentric}.""")
    page.scene(
        "stripes", "One triangle in {numbers[0]}, striped by u, as one vertex (the tip) flies off screen.",
        stripes, check="dark", row="method", col="w", frame=VIEWPORT, labels=LABELS | {"w": "w"},
    )  # fmt: skip
    page.text("""
        "w near zero" means three different things:

        - **Flying off screen.** Clip x and y stay while w → 0. The vertex passes beside the eye, and its
          window position grows as 1/w.
        - **Nearing the eye.** x and y shrink with w, so the vertex keeps its place on screen. Its value
          floods the triangle, and all the change is squeezed against the far edge.
        - **Receding.** The vertex's *weight* → 0: it becomes a direction, and its u a rate. Clip w stays at
          1.

        A plane equation can start from the tip, or from another corner. Barycentric and homogeneous
        interpolation have no such choice to make.""")
    page.heat_map(
        "maps", "Error in {numbers[0]} at a w or weight of {close_up_w}, shown from half an ulp up.",
        maps.assign(ulps=maps.ulps.clip(lower=0.5)), value="ulps", row="method", col="meaning",
        frame=VIEWPORT, labels=LABELS,
    )  # fmt: skip
    page.text("## Where each method breaks")
    options: dict[str, Any] = {"y": "worst_relative", "nonfinite": "nonfinite", "reverse_x": True}
    options |= {"labels": LABELS, "thresholds": {"broken": page.values["tolerance"]}}
    page.lines(
        "sweep", "The family's worst sample in {numbers[0]}. A cross marks NaN or infinite samples.",
        sweep.query("number == @numbers[0] and method in @MAIN"), x="w", hue="method", col="meaning",
        **options,
    )  # fmt: skip
    page.text(
        "The w at which a triangle first breaks in {numbers[0]}, from the family's earliest to its latest:"
    )
    ranges = breaks.query("number == @numbers[0]").pivot_table(
        "breaks_at_w", "method", "meaning", span, sort=False
    )
    page.table(ranges.rename(index=LABELS, columns=LABELS))
    page.text("""
        Seen from a distant tip, the other two vertices lie in almost the same direction, so a plane that is
        set up there gets its slopes from a difference of huge, nearly equal products. Its error goes as w to
        the power {plane_tip_exponent}, and more bits only put off the end: float64 breaks at
        {break_off_screen_plane_tip_float64} and mp256 at {break_off_screen_plane_tip_mp256}. Moving that
        plane to the origin afterwards keeps the damage. Starting from another corner avoids it.""")
    page.lines(
        "numbers", "Flying off screen, in each number type. Barycentric is the control.",
        sweep[sweep.method.isin(MAIN[:2])].query("meaning == 'off_screen'"), x="w", col="method", **options,
    )  # fmt: skip
    page.text("""
        The other methods that project the vertex fail when a product of window coordinates overflows, or 1/w
        does. That is not always a NaN: a plane whose area has overflowed has slopes of zero, and gives a
        finite, wrong value. The homogeneous method projects nothing, and stays within {worst_homogeneous}
        ulps off screen. `affine` and `spans16` are approximations, and what breaks them early is not
        rounding.

        Nearing the eye, the plane from the tip hovers near the limit, at up to {worst_at_eye_plane_tip} ulps.
        Whether a plane crosses it there depends on how close to the far edge a sample happens to fall.
        Barycentric weights are not immune: they reach {worst_at_eye_barycentric} ulps nearing the eye, and
        {worst_at_infinity_barycentric} receding.

        The worst ulps over *every* pixel of the starting triangle, flying off screen in {numbers[0]}:""")
    cells = frames.assign(w="w = " + frames.w.map(readable), cell=frames.apply(frame_cell, axis=1))
    page.table(cells.pivot_table("cell", "method", "w", "first", sort=False).rename(index=LABELS))

    page.text("## Is there a spike at the tip?")
    page.lines(
        "spike", "Error in {numbers[0]} on lines from the tip to the far edge, at a w or weight of "
        "{close_up_w}. A tip that is off screen is measured from the frame's edge.",
        rows_of(profile, number=numbers[0]), x="distance_px", y="worst_error", hue="method", row="end",
        col="meaning", nonfinite="nonfinite", labels=LABELS,
    )  # fmt: skip
    page.text("""
        Only when the tip recedes. Each ratio below is the error 1 px from the place named, over the error at
        128 px.

        - **Receding: real, in every method** ({spike_at_infinity_tip_barycentric} times for barycentric). u
          itself runs to infinity there, and grows steeper as fast as the error grows. So the picture slides
          by no more than {spike_slide} px, and nobody sees it.
        - **Flying off screen: no spike** ({spike_off_screen_tip_barycentric} for barycentric,
          {spike_off_screen_tip_plane_tip} for the plane from the tip). That plane is wrong all over the
          triangle.
        - **Nearing the eye: at the other end.** The plane from the tip gives {spike_at_eye_tip_plane_tip} at
          the tip and {spike_at_eye_edge_plane_tip} at the far edge, where a huge 1/w must cancel to a small
          one. Barycentric gives {spike_at_eye_edge_barycentric} there.

        ## Which ε prevents it?""")
    page.lines(
        "epsilon", "Flying off screen and clipped to w ≥ ε: the worst over every fourth w of the sweep.",
        clipping[clipping.number.isin(numbers[:2])].query("meaning == 'off_screen' and clip == 'w'"),
        x="epsilon", col="method", **options,
    )  # fmt: skip
    page.text("""
        Clipping to w ≥ ε replaces the tip with two vertices at w = ε, which are just as bad to start a plane
        from. In {numbers[0]} that plane needs ε ≥ {least_epsilon_plane_tip}. Barycentric needs no clipping,
        but if clipped it needs ε ≥ {least_epsilon_barycentric}, for another reason: the new w is mixed from
        the other vertices' w, and an ε below their ulp can round to zero. A tiny ε thus makes NaN of a
        triangle that was fine unclipped. Clipping to the sides of the frustum works for both, at
        {frustum_plane_tip} and {frustum_barycentric} ulps.

        No ε helps with the other two meanings. A vertex that nears the eye takes most of its triangle with it
        when it is cut off: every ε tried loses at least {epsilon_loses:.0f}% of the samples of the sweep,
        most of whose w are below it. A receding vertex has w = 1, so the clipper never touches it, and its
        spike stays.""")
    page.rule("""**Never start a plane equation from a vertex far off screen.** In {numbers[0]} it breaks at
        w = {break_off_screen_plane_tip}. Use another vertex, or edge functions.""")
    page.rule("""**Clip to the sides of the frustum, not just to w ≥ ε.** In {numbers[0]}, beside vertices
        some metres away, an ε under {least_epsilon_barycentric} can itself make NaN.""")


def span(ws: pd.Series) -> str:
    return " to ".join(dict.fromkeys(readable(w) if w else "never" for w in (ws.max(), ws.min())))


def frame_cell(row: pd.Series) -> str:
    if row.nonfinite == row.pixels:
        return "all NaN or ∞"
    return readable(row.worst_ulps) + f", and {row.nonfinite:,} NaN or ∞" * bool(row.nonfinite)


if __name__ == "__main__":
    run_script(__file__)
