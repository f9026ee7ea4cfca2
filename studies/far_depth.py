"""Do attributes and depth go wrong together at the far end of a deep scene, and does reverse-Z help both?

Seeded triangles, some hundreds of pixels across, have two vertices between 80% and 100% of a distance. On a
*floor* the third is a few metres from the eye; on a *wall* it is at half the distance or more. The attribute
is 0 at that vertex and 1 at the other two. Each triangle is measured at one point of its far half, and moved
by less than a pixel to put that point on a pixel centre. On a deep floor few pixels would land there by
chance.

The projection runs in the type under study, with an infinite far plane. Window depth d is 1 − near/Z, or
near/Z under reverse-Z. Its error is given as the share of the distance Z that it stands for, to first order,
and the attribute's error as a share of its range, so that one axis holds both. Depth is kept as computed: an
integer depth buffer would round it once more.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product

import numpy as np
import pandas as pd

import precision as pr
from precision.report import Page
from precision.studies.scenes.sampled import Family, centre, clip_space, draws, mixed, sweep
from precision.study import Finding, Tables, run_script
from precision.study.pictures import error_map
from precision.study.sweeps import lattice, require_positive
from precision.study.tallies import faults, growth, ratio, rows_of, side_by_side, summary

QUICK = {"triangles": 20, "slow_triangles": 1}
UNITS = {"worst_share": "of the range or distance", "median_share": "of the range or distance"}
VIEWPORT = (1920, 1080)
CONVENTIONS = {  # clip z/w from near to far: the API, and clip z as slope·Z + shift·near
    "−1 to 1": ("gl", 1, -2),
    "0 to 1": ("d3d", 1, -1),
    "1 to −1": ("gl", -1, 2),
    "1 to 0": ("d3d", 0, 1),
}
CURVES = {  # the quantity, and the convention that it is shown under
    "attribute": ("attribute", "0 to 1"),
    "depth": ("depth", "0 to 1"),
    "reversed": ("depth", "1 to 0"),
}
LABELS = {"reversed": "reverse-Z depth", "share": "error (share of range or distance)"}


def scene(x: np.ndarray, y: np.ndarray, z: np.ndarray, convention: str, near: Fraction) -> pr.Case:
    """Triangles at window (x, y) and distance z, whose clip z is left for the pipeline to work out."""
    api, slope, shift = CONVENTIONS[convention]
    matrix = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, slope, shift * near], [0, 0, 1, 0]]
    view = clip_space(x, y, z, VIEWPORT)[..., [0, 1, 3]]
    return pr.case_from_arrays(view, {"attribute": [0, 1, 1]}, VIEWPORT, camera=matrix, api=api, depth=True)


def family(labels: pd.DataFrame, convention: str, near: Fraction, seed: int) -> Family:
    r = draws(labels, seed, 11)
    x, y = [660, 60, 1260] + 600 * r[:, :3], [800, 200, 200] + 250 * r[:, 3:6]
    z = labels[["distance_m"]].to_numpy() * ([0.5, 0.8, 0.8] + [0.5, 0.2, 0.2] * r[:, 6:9])
    z[:, 0] = np.where(labels["surface"] == "floor", 2 + 2 * r[:, 6], z[:, 0])
    u, side = 0.5 + 0.45 * r[:, 9], 0.05 + 0.9 * r[:, 10]
    on_screen = z * np.stack([1 - u, u * side, u * (1 - side)], axis=-1)
    px, py = mixed(on_screen, x)[:, None], mixed(on_screen, y)[:, None]
    case = scene(x + (centre(px) - px), y + (centre(py) - py), z, convention, near)
    return Family(case, labels, centre(px), centre(py))


def with_share(table: pd.DataFrame, convention: str) -> pd.DataFrame:
    """Adds the signed error as a share. For depth that is δZ/Z = −δq/q, where q = near/Z."""
    minus_q = -table["truth"] if convention.startswith("1 to") else 1 - table["truth"]
    share = table["error"] / np.where(table["attribute"] == "depth", minus_q, 1)
    return table.assign(share=share, convention=convention, quantity=table["attribute"].astype(str))


def maps(number: str, distance: float, near: Fraction) -> pd.DataFrame:
    x, y, z = np.array([[903.7, 61.3, 1850.9], [1060.1, 210.3, 330.7], [3.1, distance, 0.9 * distance]])
    pixels = lattice(VIEWPORT, 20)
    panels = []
    surfaces = {"floor": z[0], "wall": 0.6 * distance}
    for (surface, nearest), (curve, (quantity, convention)) in product(surfaces.items(), CURVES.items()):
        case = scene(x, y, np.array([nearest, *z[1:]]), convention, near)
        table = rows_of(with_share(pr.measure(case, number, pixels=pixels), convention), quantity=quantity)
        panels.append(error_map(table, "share", surface=surface, curve=curve))
    return pd.concat(panels)


def study(
    numbers: Sequence[str] = ("float32", "float64", "mp256", "exact"),
    distances: Sequence[float] = (10, 100, 1000, 10**4, 10**5, 10**6),
    near: Fraction = Fraction(1, 10),
    triangles: int = 500,
    slow_triangles: int = 4,
    seed: int = 0,
) -> Tables:
    require_positive(distances=distances, near=near)
    labels = sweep(triangles, surface=["floor", "wall"], distance_m=distances)
    frames = []
    for convention in CONVENTIONS:
        members = family(labels, convention, near, seed)
        frames += [
            with_share(members.sized_for(n, slow_triangles).errors(number=n), convention) for n in numbers
        ]
    samples = pd.concat(frames, ignore_index=True)
    by = ["number", "surface", "quantity", "convention", "distance_m"]
    errors = summary(samples, by, share=samples["share"], slide_px=samples["slide_px"])
    return {"errors": errors, "_samples": samples, "maps": maps(numbers[0], max(distances), near)}


def findings(errors: pd.DataFrame, _samples: pd.DataFrame, numbers: Sequence[str]) -> Iterator[Finding]:
    own, far = rows_of(errors, number=numbers[0]), errors["distance_m"].max()
    yield Finding("farthest_km", far / 1000, "km", f"the greatest distance; errors are those of {numbers[0]}")
    for surface in ("floor", "wall"):
        median = {}
        for name, (quantity, convention) in (CURVES | {"reversed_gl": ("depth", "1 to −1")}).items():
            rows = rows_of(own, surface=surface, quantity=quantity, convention=convention)
            key, what = f"{surface}_{name}", f"median {quantity} error on {surface}s, z/w from {convention}"
            median[name] = rows_of(rows, distance_m=far)["median_share"].max()
            yield Finding(f"{key}_median", median[name], "share", f"{what}, at the greatest distance")
            yield Finding(
                f"{key}_exponent",
                growth(rows["distance_m"], rows["median_share"]),
                "",
                f"power of distance in the {what}",
            )
        for name, how in ("reversed", "1 to 0"), ("reversed_gl", "1 to −1"):
            gain = ratio(median["depth"], median[name])
            yield Finding(
                f"{surface}_{name}_gain",
                gain,
                "times",
                f"fall in depth error on the farthest {surface}s, {how}",
            )

    drawn = [rows_of(_samples, quantity="attribute", convention=c)["error"].to_numpy() for c in CONVENTIONS]
    changed = pd.DataFrame(np.transpose(drawn)).nunique(axis=1, dropna=False) > 1
    yield Finding(
        "attribute_samples", len(changed), "samples", "attribute samples under each convention, in all types"
    )
    yield Finding(
        "attribute_changed", changed.sum(), "samples", "those whose error depends on the convention"
    )
    attribute = rows_of(own, quantity="attribute")
    yield Finding(
        "worst_slide_px",
        attribute["worst_slide_px"].max(),
        "px",
        "the attribute's worst slide at any distance",
    )
    yield faults(errors)


def report(page: Page, errors: pd.DataFrame, maps: pd.DataFrame, numbers: Sequence[str]) -> None:
    page.section("Rounding error", 1)
    page.answer("""Only where one triangle spans the depth, and reverse-Z helps depth alone: on a wall
        {farthest_km} km away it divides {numbers[0]}'s depth error by {wall_reversed_gain}, and it changes
        {attribute_changed} of {attribute_samples} attribute values.""")
    curves = pd.concat(
        rows_of(errors, quantity=q, convention=c).assign(curve=name) for name, (q, c) in CURVES.items()
    )
    page.lines(
        "distance", "Error at the far end in {numbers[0]}, from {triangles} triangles a point.",
        rows_of(curves, number=numbers[0]), x="distance_m", y="worst_share", median="median_share",
        nonfinite="nonfinite", hue="curve", col="surface", labels=LABELS | {"worst_share": LABELS["share"]},
    )  # fmt: skip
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
        Attributes depend on the ratios of w within a triangle, and z touches them only through clipping.

        ## Does reverse-Z help depth but not attributes?

        Yes. Of {attribute_samples} attribute samples, {attribute_changed} differ between the four conventions
        (z/w from −1 or 0 up to 1, and each reversed). At {farthest_km} km, reverse-Z divides the median depth
        error by {wall_reversed_gain} on walls, but by only {floor_reversed_gain} on floors: there it uncovers
        the same rounding of positions that limits the attribute. It also needs a depth range of 0 to 1.
        Reversed within OpenGL's −1 to 1, the gain on walls is {wall_reversed_gl_gain}.
    """)
    page.heat_map(
        "map", "One floor and one wall that cover the same pixels and reach {farthest_km} km.", maps,
        value="share", row="surface", col="curve", frame=VIEWPORT, labels=LABELS,
    )  # fmt: skip
    page.text("""
        ## Other number types

        The worst sampled share at any distance. Exact arithmetic is the control. Samples missed or not
        finite: {faults}.
    """)
    page.table(side_by_side(curves, "worst_share", "surface", "curve").rename(index=LABELS))
    page.rule("""**Use reverse-Z, with a depth range of 0 to 1, for depth alone.** It changes no attribute.
        If those break up far away, cut up the triangles that span the depth.""")


if __name__ == "__main__":
    run_script(__file__)
