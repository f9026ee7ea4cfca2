"""The page of near_w0."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

import precision as pr
from precision.report import Page, readable
from precision.studies.scenes.near import MEANINGS, VIEWPORT
from precision.studies.scenes.near_views import MAIN
from precision.study.tallies import FAULTS, rows_of

LABELS = MEANINGS | {
    "plane_tip": "plane from the tip",
    "plane_other": "plane from another corner",
    "plane_origin": "plane from the origin",
    "w": "the tip's w, or its weight",
    "breaks_at_w": "w at which it breaks (0: never)",
    "epsilon": "the clipper's ε",
    "ulps": "error (ulps)",
    "worst_error": "worst error in u",
    "distance_px": "distance from tip or edge (px)",
    "worst_relative": "worst relative error",
}


# fmt: off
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
    own = rows_of(sweep, number=numbers[0])
    plane, weights = page["break_off_screen_plane_tip"], page["break_off_screen_barycentric"]
    others = max(page[f"break_{meaning}_barycentric"] for meaning in MEANINGS)
    only_the_plane = plane > 1000 * others
    page.section("Start here", 1)
    if only_the_plane and weights:
        page.answer("""Little, unless a plane equation starts from that vertex as it flies off screen: in
            {numbers[0]} such a plane breaks at w = {break_off_screen_plane_tip}, while barycentric weights
            stay within {worst_barycentric} ulps until they overflow at w =
        {break_off_screen_barycentric}.""")
    else:
        fate = [f"breaks at w = {readable(w)}" if w else "never breaks" for w in (plane, weights)]
        page.answer(f"""In {{numbers[0]}}, as the vertex flies off screen, a plane equation that starts from
            it {fate[0]}, and the barycentric method {fate[1]}.""")
        page.faults(own[own.method.isin(MAIN[:2]) & (own.meaning == "off_screen")])
    page.scene(
        "stripes", "One triangle in {numbers[0]}, striped by u, as one vertex (the tip) flies off screen.",
        stripes, check="dark", row="method", col="w", frame=VIEWPORT, labels=LABELS | {"w": "w"},
    )
    page.text("""
        "w near zero" means three different things:

        - **Flying off screen.** Clip x and y stay while w → 0. The vertex passes beside the eye, and its
          window position grows as 1/w.
        - **Nearing the eye.** x and y shrink with w, so the vertex keeps its place on screen. Its value
          floods the triangle, and all the change is squeezed against the far edge.
        - **Receding.** The vertex's *weight* → 0: it becomes a direction, and its u a rate. Clip w stays
          at 1.

        A plane equation can start from the tip, or from another corner. Barycentric and homogeneous
        interpolation have no such choice to make.""")
    page.heat_map(
        "maps", "Error in {numbers[0]} at a w or weight of {close_up_w}. Yellow is 16 ulps or any more.",
        maps,
        value="ulps", limits=(0.25, 16), row="method", col="meaning", frame=VIEWPORT, labels=LABELS,
    )

    page.text("## Where each method breaks")
    options: dict[str, Any] = {"y": "worst_relative", "reverse_x": True, "labels": LABELS}
    options["thresholds"] = {"broken": page["tolerance"]}
    early = sweep[sweep.method.isin(MAIN) & (sweep.w >= 1e-10)]
    page.lines(
        "sweep", "The family's worst sample in {numbers[0]}, down to w = 10⁻¹⁰. A cross marks faults.",
        rows_of(early, number=numbers[0]), x="w", hue="method", col="meaning", **options,
    )
    figure = page.plot(
        "breaks", "The whole sweep in {numbers[0]}: each bar spans the w at which triangles break.",
        rows_of(breaks, number=numbers[0]), "pointplot", value="breaks_at_w", along="x", y="method",
        hue="meaning", estimator="median", errorbar=("pi", 100), linestyle="", dodge=0.3, labels=LABELS,
    )
    figure.axes[0].invert_xaxis()
    figure.set_figheight(5.2)
    page.text("""
        Seen from a distant tip, the other two vertices lie in almost the same direction, so a plane that is
        set up there gets its slopes from a difference of huge, nearly equal products. Its error goes as w to
        the power {plane_tip_exponent}, and more bits only put off the end: float64 breaks at
        {break_off_screen_plane_tip_float64} and mp256 at {break_off_screen_plane_tip_mp256}. Moving that
        plane to the origin afterwards keeps the damage. Starting from another corner avoids it.""",
        when=only_the_plane)
    page.lines(
        "numbers", "Flying off screen, in the first two number types. Barycentric is the control.",
        early[early.method.isin(MAIN[:2]) & early.number.isin(numbers[:2])].query("meaning == 'off_screen'"),
        x="w", col="method", **options,
    )
    page.text("""
        The other methods that project the vertex fail when a product of window coordinates overflows, or 1/w
        does. That is not always a NaN: a plane whose area has overflowed has slopes of zero, and gives a
        finite, wrong value. The homogeneous method projects nothing, and stays within {worst_homogeneous}
        ulps off screen. `affine` and `spans16` are approximations, and what breaks them early is not
        rounding.

        Nearing the eye, the plane from the tip hovers near the limit, at up to {worst_at_eye_plane_tip} ulps.
        Whether a plane crosses it there depends on how close to the far edge a sample happens to fall.
        Barycentric weights are not immune: they reach {worst_at_eye_barycentric} ulps nearing the eye, and
        {worst_at_infinity_barycentric} receding.""",
        when=only_the_plane and weights and not page["break_off_screen_homogeneous"])
    page.text("The worst ulps over the *whole* starting triangle, flying off screen in {numbers[0]}:")
    frames = frames.assign(w="w = " + frames.w.map(readable), samples=frames.pixels)
    page.worst(frames, "worst_ulps", "method", columns="w", labels=LABELS)

    page.text("## Is there a spike at the tip?")
    page.lines(
        "spike", "Error in {numbers[0]} on lines from the tip to the far edge, at a w or weight of "
        "{close_up_w}. A tip that is off screen is measured from the frame's edge.",
        rows_of(profile, number=numbers[0]), x="distance_px", y="worst_error", hue="method", row="end",
        col="meaning", labels=LABELS,
    )
    spiked = [page[f"spike_{name}"] > 10 for name in ("at_infinity_tip_barycentric", "at_eye_edge_plane_tip")]
    flat = [page[f"spike_{name}"] < 10 for name in ("off_screen_tip_barycentric", "at_eye_tip_plane_tip")]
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

        ## Which ε prevents it?""", when=all(spiked + flat) and page["spike_slide"] < pr.VISIBLE_SLIDE_PX)
    flying = rows_of(clipping, meaning="off_screen")
    page.lines(
        "epsilon", "Flying off screen and clipped to w ≥ ε: the worst over every fourth w of the sweep.",
        rows_of(flying[flying.number.isin(numbers[:2])], clip="w"), x="epsilon", col="method", **options,
    )
    cut = rows_of(flying, number=numbers[0])
    frustum_cures = not rows_of(cut, clip="frustum")[["broken", *FAULTS]].any(axis=None)
    epsilon_harms = frustum_cures and rows_of(cut, clip="w", method="barycentric").nonfinite.any()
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
        spike stays.""", when=epsilon_harms)
    page.rule("""**Never start a plane equation from a vertex far off screen.** In {numbers[0]} it breaks at
        w = {break_off_screen_plane_tip}. Use another vertex, or edge functions.""", when=only_the_plane)
    page.rule("""**Clip to the sides of the frustum, not just to w ≥ ε.** In {numbers[0]}, beside vertices
        some metres away, an ε under {least_epsilon_barycentric} can itself make NaN.""", when=epsilon_harms)
