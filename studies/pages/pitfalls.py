"""The page of `pitfalls`."""

import pandas as pd

from precision.report import Page
from precision.studies.scenes.mistakes import PITFALLS
from precision.study.tallies import rows_of

TITLES = {name: pitfall.title for name, pitfall in PITFALLS.items()}
LABELS = TITLES | {"worst_error": "worst error (share of the range)", "number": "number type"}


def report(page: Page, errors: pd.DataFrame, flat: pd.DataFrame, pictures: pd.DataFrame) -> None:
    worst = errors.groupby(["pitfall", "version"])["worst_error"].max().unstack()
    # A finding is the worst of all types, so it is the mistake's own only if no type's rounding comes near.
    stand_out = page["faults"] == 0 and (worst["wrong"] > 100 * worst["right"]).all()
    page.section("Method error", 7)
    page.answer(
        """Each dwarfs rounding: on a triangle from {near_depth} m to {far_depth} m, ndc.z in place of w is
        out by {ndc_z_for_w:.0%} of the attribute's range, and a w read after the divide by
        {w_after_divide:.0%}, in every number type tried.""",
        when=stand_out,
    )
    page.faults(errors)
    caption = "Four ways to get the correction wrong, in {numbers[0]}. The last shows bands of window depth."
    show(page, "perspective", caption, pictures, list(TITLES)[:4])
    page.text(
        """## The wrong w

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

        ## Normals, and the qualifiers""",
        when=stand_out,
    )
    caption = "A normal's lost length, darkened three times over; checks; and two flat values."
    show(page, "qualifiers", caption, pictures, list(TITLES)[4:])
    page.text(
        """**A normal that is not renormalised** is short by up to {short_normals:.1%} where the corners'
        normals lean {spread_deg}° from their mean. Its direction is right; the face darkens toward its
        middle.

        **`noperspective` through the clipper.** A clipper that mixes it in clip space, like any other
        attribute, is out by {noperspective_clipped:.1%}, or {noperspective_clipped_px} px. Clipping alone
        does no harm: the control is clipped too, at equal depths.

        **`flat`** takes the last vertex in OpenGL and the first in Direct3D and Vulkan, so data made for one
        is out by {flat_convention:.0%} of the range under the other. Taken before clipping, it is wrong on
        {flat_right:.0%} of pixels under either convention. Taken from each piece afterwards, it can be a mix
        that no vertex has, and differ between pieces. That can pass a test by luck: it is right in
        {flat_lucky} of the 6 orders below.""",
        when=stand_out,
    )
    flat_orders(page, flat)
    by_type(page, errors)
    page.rule(
        """**Correct by clip w, saved before the divide, and leave window depth linear.** ndc.z in its place
        costs {ndc_z_for_w:.0%} of the range, and correcting depth again {depth_twice:.0%}.""",
        when=stand_out,
    )
    page.rule(
        """**In a clipper, mix `noperspective` values on screen** ({noperspective_clipped:.0%} out otherwise),
        and take `flat` values before cutting.""",
        gallery=False,
        when=stand_out,
    )


def show(page: Page, name: str, caption: str, pictures: pd.DataFrame, pitfalls: list[str]) -> None:
    chosen = pictures[pictures["pitfall"].isin(pitfalls)].assign(dark=lambda t: t["dark_percent"] / 100)
    figure = page.scene(name, caption, chosen, check="dark", row="version", col="pitfall")
    for axes, pitfall in zip(figure.axes, ["right"] * len(pitfalls) + pitfalls, strict=True):
        axes.set_title(TITLES.get(pitfall, pitfall))


def flat_orders(page: Page, flat: pd.DataFrame) -> None:
    page.text("The share of a clipped triangle's pixels that lack the right `flat` value, in {numbers[0]}:")
    when = {"triangle": "before clipping", "piece": "after clipping"}
    shares = flat[flat["clipped"]].assign(taken=flat["flat_from"].map(when))
    shares = shares.pivot(index=["taken", "provoking"], columns="start", values="wrong_share")
    page.table(shares.map("{:.0%}".format).add_prefix("listed from corner "))


def by_type(page: Page, errors: pd.DataFrame) -> None:
    page.text("""## Do more bits help?

        They help only where the error is rounding: in a right version, and in a control, which is the mistake
        in a scene where it cannot matter. Slow types see fewer pixels.""")
    page.plot(
        "errors", "Each mistake beside its right version and its control.", errors, "stripplot",
        value="worst_error", x="number", hue="version", col="pitfall", wrap=4, dodge=True, jitter=False,
        labels=LABELS,
    )  # fmt: skip
    for version, words in {"wrong": "Each mistake", "right": "Its right version"}.items():
        page.text(f"{words}, as a share of the range:")
        page.worst(rows_of(errors, version=version), "worst_error", "pitfall", labels=LABELS)
    page.text("Its control:")
    controls = rows_of(errors, version="control")
    scenes = [PITFALLS[name].control for name in controls["pitfall"]]
    page.worst(controls.assign(scene=scenes), "worst_error", "pitfall", "scene", labels=LABELS)
