"""What does each of the well-known interpolation mistakes look like, and how wrong is it?

One triangle has two corners at `near_depth` and one at `far_depth`. For the mistakes of a clipper, two
corners lie outside the frame. Each mistake is drawn by the pipeline, as a changed case, method or setting,
and judged against the truth of the right version. Its control is the same mistake in a scene where it cannot
matter.

Errors are shares of the attribute's range over the triangle. For normals the error is in the length that the
shader uses, which is the light lost by a surface facing the lamp; `exact` has no square root, so mp256 takes
those. Types that run on arrays are measured at every pixel, and slower ones at every 16th row and column.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pandas as pd

import precision as pr
from precision.errors import InputError
from precision.measuring.truth import Truth
from precision.pipeline.geometry import dot
from precision.report import Page
from precision.studies._mistakes import CONTROLS, IDS, PITFALLS, Drawing, Scene
from precision.study import Finding, Tables, run_script
from precision.study.pictures import check_at, pixels_of
from precision.study.sweeps import lattice, require_positive
from precision.study.tallies import worst_findings

QUICK = {"width": 64}
CHECKS = 10


def study(
    numbers: Sequence[str] = ("float32", "float64", "mp128"),
    near_depth: Fraction = Fraction(2),
    far_depth: Fraction = Fraction(20),
    near_plane: Fraction = Fraction(1, 2),
    far_plane: Fraction = Fraction(100),
    spread_deg: Fraction = Fraction(45),
    width: int = 240,
) -> Tables:
    if not 0 < near_plane < min(near_depth, far_depth) <= max(near_depth, far_depth) < far_plane:
        raise InputError(
            "near_depth and far_depth must lie between near_plane, which is above 0, and far_plane"
        )
    require_positive(width=width)
    scene = Scene(width, near_depth, far_depth, near_plane, far_plane, spread_deg)
    rows, pictures = [], []
    for name, pitfall in PITFALLS.items():
        (right, wrong), (twin, control) = map(pitfall.versions, (scene, CONTROLS[pitfall.control](scene)))
        versions = {"right": (right, right), "wrong": (wrong, right), "control": (control, twin)}
        for (version, (drawing, intended)), number in product(versions.items(), numbers):
            table = measured(drawing, Truth(intended.case), number)
            rows.append({
                "pitfall": name, "version": version, "number": number,
                "pixels": len(table.groupby(["x", "y"])), "faults": (table["status"] != "ok").sum(),
                "worst_error": table["share"].abs().max(), "worst_slide_px": table["slide_px"].max(),
                "worst_m": metres(table, scene) if name == "depth_twice" else np.nan,
            })  # fmt: skip
            if number == numbers[0] and version != "control":
                pictures.append(picture(table, drawing).assign(pitfall=name, version=version))
    return {"errors": pd.DataFrame(rows), "flat": flat(scene, numbers[0]), "pictures": pd.concat(pictures)}


def measured(drawing: Drawing, truth: Truth, number: str) -> pd.DataFrame:
    """The error table, with the value and the error as `level` and `share` of the attribute's range."""
    run = pr.Drawing(drawing.case, truth=truth, number=number, **drawing.options)
    tiles = list(run.tiles(None if run.config.number.compiles else lattice(drawing.case.viewport, 16, 3)))
    table = run.table(tiles)
    if drawing.shader:
        rooted = pr.number("mp256" if run.config.number.name == "exact" else number)
        normals = (drawing.shader(tuple(rooted.of(c.value) for c in tile.components)) for tile in tiles)
        lost = np.concatenate([(1 - pr.sqrt(dot(n, n))).floats() for n in normals])
        return table[::3].assign(level=lost, share=lost, slide_px=np.nan)
    values = np.array([component.values for component in truth.case.components], float)
    low, span = values.min(), np.ptp(values) or 1
    return table.assign(level=(table["value"] - low) / span, share=table["error"] / span)


def metres(table: pd.DataFrame, scene: Scene) -> float:
    """The worst gap between the distances that a drawn and a true window depth stand for."""
    slope = float(1 / scene.near_plane - 1 / scene.far_plane)
    drawn, true = (float(1 / scene.near_plane) - slope * table[c] for c in ("value", "truth"))  # 1/distance
    return (slope * table["error"] / (drawn * true)).abs().max()


def picture(table: pd.DataFrame, drawing: Drawing) -> pd.DataFrame:
    """Each pixel's darkness in percent: checks or bands of the attribute, a flat value, or the light lost."""
    count = 1 if drawing.shader else len(drawing.case.components)
    level = table["level"].to_numpy().reshape(-1, count)
    is_shaded = drawing.shader or drawing.case.components[0].qualifier == "flat"
    dark = level[:, 0] * (3 if drawing.shader else 1) if is_shaded else check_at(*CHECKS * level.T)
    return pixels_of(table[::count], dark_percent=(4 * np.rint(25.0 * dark.clip(0, 1))).astype(np.float32))


def flat(scene: Scene, number: str) -> pd.DataFrame:
    """The share of pixels with a wrong flat value, for each corner that the triangle's list can start at."""
    rows = []
    for provoking, clipped, source, start in product(
        ("first", "last"), (False, True), ("triangle", "piece"), range(3)
    ):
        case = scene.case(IDS, "flat", clipped, provoking=provoking)
        case = replace(case, positions=np.roll(case.positions, -start, axis=1))
        table = measured(Drawing(case, {"flat_from": source}), Truth(case), number)
        wrong, values = (table["error"] != 0).mean(), table["value"].nunique()
        rows.append((number, provoking, clipped, source, start, wrong, values))
    return pd.DataFrame(
        rows, columns=["number", "provoking", "clipped", "flat_from", "start", "wrong_share", "values"]
    )


def findings(errors: pd.DataFrame, flat: pd.DataFrame) -> Iterator[Finding]:
    wrong, others = errors[errors["version"] == "wrong"], errors[errors["version"] != "wrong"]
    for name, rows in wrong.groupby("pitfall", sort=False):
        title = PITFALLS[name].title
        yield Finding(name, rows["worst_error"].max(), "of the range", f"worst error: {title}")
        if rows["worst_slide_px"].notna().any():
            yield Finding(f"{name}_px", rows["worst_slide_px"].max(), "px", f"worst slide: {title}")
    yield Finding(
        "depth_twice_m", wrong["worst_m"].max(), "m", "worst error of the distance that depth stands for"
    )
    for version, rows in others.groupby("version", sort=False):
        yield from worst_findings(rows, "worst_error", version, "of the range", f"worst {version} version")
    yield Finding(
        "faults", errors["faults"].sum(), "samples", "missed, extra, doubled or not finite, in all runs"
    )
    late = flat["clipped"] & (flat["flat_from"] == "piece")
    yield Finding(
        "flat_right", flat[~late]["wrong_share"].max(), "", "share of wrong flat pixels, unless taken late"
    )
    yield Finding(
        "flat_lucky",
        (flat[late]["wrong_share"] == 0).sum(),
        "of 6",
        "orders in which taking it late is right",
    )


def report(page: Page, errors: pd.DataFrame, flat: pd.DataFrame, pictures: pd.DataFrame) -> None:
    titles = {name: pitfall.title for name, pitfall in PITFALLS.items()}
    pictures = pictures.assign(dark=pictures["dark_percent"] / 100)

    def show(name: str, caption: str, *pitfalls: str) -> None:
        chosen = pictures[pictures["pitfall"].isin(pitfalls)]
        figure = page.scene(name, caption, chosen, check="dark", row="version", col="pitfall")
        for axes, pitfall in zip(figure.axes, ["right"] * len(pitfalls) + [*pitfalls], strict=True):
            axes.set_title(titles.get(pitfall, pitfall))

    page.section("Method error", 7)
    page.answer("""Each dwarfs rounding: on a triangle from {near_depth} m to {far_depth} m, ndc.z in
        place of w is out by {ndc_z_for_w:.0%} of the attribute's range, and a w read after the divide by
        {w_after_divide:.0%}, in every number type.""")
    show(
        "perspective",
        "Four ways to get the correction wrong. The last shows bands of window depth.",
        *list(titles)[:4],
    )
    page.text("""
        ## The wrong w
        **ndc.z in place of clip w** is out by {ndc_z_for_w:.1%} of the range. ndc.z rises with distance, so
        it seems to serve, but it levels off at 1: the further the triangle is from the near plane, the less
        it corrects.

        **w read after the divide** is 1 at every vertex, so nothing is corrected: {w_after_divide:.1%}.

        **Weights from 3D areas** are only sometimes a mistake. Around the point that the pixel's ray hits, in
        view space, they are the correct weights, and that is the right version above. Between projected
        corners with depth as a third coordinate, they are the screen's weights again: {areas_3d:.1%}.

        **Depth corrected twice.** Window depth is already linear on screen. Passed as a smooth varying it is
        out by {depth_twice:.1%} of its range, which puts the surface up to {depth_twice_m} m from where it
        is.

        ## Normals, and the qualifiers""")
    show(
        "qualifiers",
        "A normal's lost length, darkened three times over; checks; and two flat values.",
        *list(titles)[4:],
    )
    page.text("""**A normal that is not renormalised** is short by up to {short_normals:.1%} where the
        corners' normals lean {spread_deg}° from their mean. Its direction is right; the face darkens toward
        its middle.

        **`noperspective` through the clipper.** A clipper that mixes it in clip space, like any other
        attribute, is out by {noperspective_clipped:.1%}, or {noperspective_clipped_px} px. Clipping alone
        does no harm: the control is clipped too, at equal depths.

        **`flat`** takes the last vertex in OpenGL and the first in Direct3D and Vulkan, so data made for one
        is out by {flat_convention:.0%} of the range under the other. Taken before clipping, it is wrong on
        {flat_right:.0%} of pixels under either convention. Taken from each piece afterwards, it can be a mix
        that no vertex has, and differ between pieces. That can pass a test by luck: it is right in
        {flat_lucky} of the 6 orders below, which give the share of wrong pixels.""")
    when = {"triangle": "before clipping", "piece": "after clipping"}
    shares = flat[flat["clipped"]].assign(taken=flat["flat_from"].map(when))
    shares = shares.pivot(index=["taken", "provoking"], columns="start", values="wrong_share")
    page.table(shares.map("{:.0%}".format).add_prefix("listed from corner "))
    page.text("""
        ## More bits do not help
        Each wrong version is as wrong in every type, while right versions and controls fall with the
        precision: to {right_float32} and {control_float32} in float32, and {right_mp128} and {control_mp128}
        in mp128. Slow types see fewer pixels. In all runs, {faults} samples were missed, extra, doubled or
        not finite.""")
    page.lines(
        "errors", "Each mistake beside its right version and its control.", errors, x="number",
        y="worst_error", hue="version", col="pitfall", wrap=4,
        labels=titles | {"worst_error": "worst error (share of the range)", "number": "number type"},
    )  # fmt: skip
    table = errors.groupby(["pitfall", "version"], sort=False)["worst_error"].max().unstack(sort=False)
    page.table(
        table.assign(**{"the control has": [p.control for p in PITFALLS.values()]}).rename(index=titles)
    )
    page.rule("""**Correct by clip w, saved before the divide, and leave window depth linear.** ndc.z in its
        place costs {ndc_z_for_w:.0%} of the range, and correcting depth again {depth_twice:.0%}.""")
    page.rule("""**In a clipper, mix `noperspective` values on screen** ({noperspective_clipped:.0%} out
        otherwise), and take `flat` values before cutting.""", gallery=False)  # fmt: skip


if __name__ == "__main__":
    run_script(__file__)
