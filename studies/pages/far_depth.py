"""The page of far_depth."""

from collections.abc import Sequence

import pandas as pd

from precision.report import Page
from precision.studies.far_depth import CURVES, VIEWPORT
from precision.study.tallies import rows_of

LABELS = {"reversed": "reverse-Z depth", "share": "error (share of range or distance)"}


# fmt: off
def report(page: Page, errors: pd.DataFrame, maps: pd.DataFrame, numbers: Sequence[str]) -> None:
    own = rows_of(errors, number=numbers[0])
    depth_alone = page["wall_reversed_gain"] > 10 and page["attribute_changed"] == 0
    floors_alone = page["floor_attribute_exponent"] > 0.5 > page["wall_attribute_exponent"]
    page.section("Rounding error", 1)
    page.answer("""Only where one triangle spans the depth, and reverse-Z helps depth alone: on a wall
        {farthest_km} km away it divides {numbers[0]}'s depth error by {wall_reversed_gain}, and it changes
        {attribute_changed} of {attribute_samples} attribute values.""", when=depth_alone and floors_alone,
        otherwise="""In {numbers[0]}, on a wall {farthest_km} km away, the median error is
        {wall_attribute_median} of the attribute's range, and {wall_depth_median} of the distance in depth
        ({wall_reversed_median} with reverse-Z).""")
    page.faults(own)
    curves = pd.concat(
        rows_of(errors, quantity=q, convention=c).assign(curve=name) for name, (q, c) in CURVES.items()
    )
    page.lines(
        "distance", "Error at the far end in {numbers[0]}, from {triangles} triangles a point.",
        rows_of(curves, number=numbers[0]), x="distance_m", y="worst_share", median="median_share",
        hue="curve", col="surface", labels=LABELS | {"worst_share": LABELS["share"]},
    )
    page.text("""
        ## Do the two degrade together?

        Only partly. On floors both grow, with exponents {floor_attribute_exponent:.2f} for the attribute and
        {floor_depth_exponent:.2f} for depth, but for different reasons. Depth crowds against 1, where a float
        has few values. The attribute suffers because the far end is squeezed into a sliver of a pixel, so
        that the rounding of a window position is worth much of its range. At {farthest_km} km its median
        error is {floor_attribute_median} of the range, yet no sample slides by more than
        {worst_slide_px} px.

        Walls tell the causes apart: there the exponent is {wall_depth_exponent:.2f} for depth, but
        {wall_attribute_exponent:z.2f} for the attribute. At {farthest_km} km depth is out by a median
        {wall_depth_median} of the distance, and the attribute by {wall_attribute_median} of its range.
        Attributes depend on the ratios of w within a triangle, and z touches them only through clipping.""",
        when=floors_alone and page["wall_depth_exponent"] > 0.5)
    page.text("""
        ## Does reverse-Z help depth but not attributes?

        Yes. Of {attribute_samples} attribute samples, {attribute_changed} differ between the four conventions
        (z/w from −1 or 0 up to 1, and each reversed). At {farthest_km} km, reverse-Z divides the median depth
        error by {wall_reversed_gain} on walls, but by only {floor_reversed_gain} on floors: there it uncovers
        the same rounding of positions that limits the attribute. It also needs a depth range of 0 to 1.
        Reversed within OpenGL's −1 to 1, the gain on walls is {wall_reversed_gl_gain}.""",
        when=depth_alone and floors_alone)
    page.heat_map(
        "map", "One floor and one wall that cover the same pixels and reach {farthest_km} km.", maps,
        value="share", row="surface", col="curve", frame=VIEWPORT, labels=LABELS,
    )
    page.text("""
        ## Other number types

        The worst sampled share at any distance. Exact arithmetic is the control.
    """)
    page.worst(curves, "worst_share", "surface", "curve", labels=LABELS)
    page.rule("""**Use reverse-Z, with a depth range of 0 to 1, for depth alone.** It changes no attribute.
        If those break up far away, cut up the triangles that span the depth.""", when=depth_alone)
