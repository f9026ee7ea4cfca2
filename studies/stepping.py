"""What do plane equations, repeated addition and barycentric weights lose to rounding, and cost?

Each seeded triangle fills half of a square in a frame 16,384 px wide and high, with one long edge along the
top. Its depths differ by up to 4 to 1, and a texture crosses it once. It is measured at pixels spread along a
few of its rows. Three sweeps each change one thing: the side of the square, which is about the longest span;
the place of its centre on the frame's diagonal; and a whole number added to the texture coordinate.

The vertices lie on a grid of 1/16 px, with so few bits in depth and attribute that float32 stores and
projects them exactly. All error then comes from the method's own arithmetic. A fourth sweep repeats the
second with vertices off the grid, to show what rounding them adds.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.graph.nodes import Graph, Node
from precision.report import Page
from precision.studies.scenes.sampled import Family, centre, clip_space, draws, sweep
from precision.study import Finding, Tables, run_script
from precision.study.pictures import error_map
from precision.study.sweeps import lattice, require_positive
from precision.study.tallies import faults, growth, ratio, rows_of, side_by_side, summary

QUICK = {"triangles": 4, "numbers": ("float32", "exact")}
FRAME = 16384
ROWS, COLUMNS = 3, 8  # sampled in each triangle
METHODS: dict[str, dict[str, Any]] = {
    "barycentric": {"method": "barycentric"},
    "plane at a vertex": {"method": "plane"},
    "plane at the origin": {"method": "plane", "anchor": "origin"},
    "incremental": {"method": "incremental"},
}
IDS = dict(zip(METHODS, ("barycentric", "plane", "origin", "incremental"), strict=True))
SWEPT = {"span": "span", "position": "position", "offset": "offset", "off grid": "position"}
UNITS = {"span": "px", "position": "px", "offset": "texture repeats"}


def family(labels: pd.DataFrame, seed: int) -> Family:
    r = draws(labels, seed, 12 + ROWS + COLUMNS)
    side, position, offset = (labels[[name]].to_numpy(float) for name in ("span", "position", "offset"))
    corner = np.clip(position - side / 2, 0, FRAME - side)

    def on_grid(values: Any, steps: int) -> np.ndarray:
        return np.where(labels[["sweep"]] == "off grid", values, np.floor(values * steps) / steps)

    x = on_grid(corner + side * ([0, 0.98, 0] + [0.02, 0.02, 1] * r[:, :3]), 16)
    y = on_grid(corner + side * ([0, 0, 0.98] + 0.02 * r[:, 3:6]), 16)
    w, u = on_grid(1 + 3 * r[:, 6:9], 16), on_grid([0, 0.9, 0] + [0.1, 0.1, 1] * r[:, 9:12], 256) + offset
    case = pr.case_from_arrays(clip_space(x, y, w, (FRAME, FRAME)), {"u": u}, (FRAME, FRAME))

    rows = centre(corner + side * (0.06 + 0.3 * r[:, 12 : 12 + ROWS]))
    left, right = (
        x[:, [i]] + (rows - y[:, [i]]) / (y[:, [2]] - y[:, [i]]) * (x[:, [2]] - x[:, [i]]) for i in (0, 1)
    )
    along = (np.arange(COLUMNS) + r[:, None, -COLUMNS:]) / COLUMNS
    columns = centre(left[..., None] + 1 + along * (right - left - 2)[..., None])
    return Family(case, labels, columns.reshape(len(labels), -1), rows.repeat(COLUMNS, axis=1))


def operations(graph: Graph) -> dict[str, int]:
    """How often each operation is done along a row. A running sum costs one addition: its start is set-up."""
    along_row, waiting = graph.after([graph.inputs[-2]]), list(graph.outputs)
    per_pixel: set[Node] = set()
    while waiting:
        if (node := waiting.pop()) in along_row and node not in per_pixel:
            per_pixel.add(node)
            waiting += () if node.operation == "repeat_add" else node.operands
    done = [node.operation for node in per_pixel if node.operation != "input"]
    divides, multiplies = done.count("divide"), done.count("multiply") + done.count("mul_add")
    adds = len(done) - divides - done.count("multiply")
    return {"adds": adds, "multiplies": multiplies, "divides": divides, "total": adds + multiplies + divides}


def study(
    numbers: Sequence[str] = ("float32", "float64", "mp256", "exact"),
    spans: Sequence[int] = (16, 64, 256, 1024, 4096, 16384),
    positions: Sequence[int] = (64, 256, 1024, 4096, 16320),
    offsets: Sequence[int] = (1, 8, 64, 512, 4096),
    base_span: int = 128,
    texture_size: int = 2048,
    triangles: int = 200,
    slow_triangles: int = 1,
    seed: int = 0,
) -> Tables:
    require_positive(spans=spans, base_span=base_span, texture_size=texture_size)
    base = {"span": [base_span], "position": [0], "offset": [0]}
    levels = {"span": spans, "position": positions, "offset": offsets}
    labels = pd.concat(sweep(triangles, sweep=[name], **base | {x: levels[x]}) for name, x in SWEPT.items())
    members, frames = family(labels, seed), []
    for number in numbers:
        chosen = members.sized_for(number, slow_triangles)
        frames += [chosen.errors(number=number, **how).assign(method=name) for name, how in METHODS.items()]
    samples = pd.concat(frames, ignore_index=True)
    by = ["number", "method", "sweep", "span", "position", "offset"]
    errors = summary(samples, by, texels=samples["error"] * texture_size)

    one = family(sweep(1, sweep=["span"], span=[512], position=[FRAME], offset=[0]), seed)
    pixels = lattice((FRAME, FRAME), 6, FRAME - 512)
    maps, costs = [], []
    for name, how in METHODS.items():
        run = one.measurement(number=numbers[0], **how)
        table = run.table(run.tiles(pixels))
        table = table.assign(error_texels=table["error"] * texture_size)
        maps.append(error_map(table, "error_texels", method=name))
        costs.append({"method": name, **operations(run.raster.interpolation(0).graph())})
    return {"errors": errors, "costs": pd.DataFrame(costs), "maps": pd.concat(maps)}


def findings(errors: pd.DataFrame, costs: pd.DataFrame, numbers: Sequence[str]) -> Iterator[Finding]:
    own = rows_of(errors, number=numbers[0])
    for x in ("span", "position", "offset"):
        yield Finding(f"largest_{x}", own[x].max(), UNITS[x], f"the end of the {x} sweep")
    for method, key in IDS.items():
        yield Finding(
            f"{key}_operations",
            rows_of(costs, method=method)["total"].item(),
            "per pixel",
            f"{method}: operations",
        )
        for name, x in SWEPT.items():
            rows, id = rows_of(own, method=method, sweep=name), f"{key}_{name.replace(' ', '_')}"
            worst = rows_of(rows, **{x: rows[x].max()})["worst_texels"].max()
            yield Finding(
                f"{id}_texels",
                worst,
                "texels",
                f"{method}, {numbers[0]}: worst at the end of the {name} sweep",
            )
            if name != "off grid":
                yield Finding(
                    f"{id}_exponent",
                    growth(rows[x], rows["median_texels"]),
                    "",
                    f"{method}: power of {x} in the median error",
                )
    medians = [
        rows_of(own, method="plane at a vertex", sweep=name)["median_texels"].median()
        for name in ("off grid", "position")
    ]
    yield Finding(
        "off_grid_factor",
        ratio(*medians),
        "times",
        "rise in the plane's median error when vertices are rounded",
    )
    yield faults(errors)


def report(
    page: Page, errors: pd.DataFrame, costs: pd.DataFrame, maps: pd.DataFrame, numbers: Sequence[str]
) -> None:
    def plot(name: str, caption: str, *sweeps: str, **options: Any) -> None:
        rows = errors[(errors["number"] == numbers[0]) & errors["sweep"].isin(sweeps)]
        labels = {"worst_texels": "error (texels of {:,})".format(page.values["texture_size"])}
        page.lines(
            name, caption, rows.replace({"sweep": {"position": "on grid"}}), x=name, y="worst_texels",
            median="median_texels", nonfinite="nonfinite", hue="method", labels=labels,
            thresholds={"half a texel": 0.5}, **options,
        )  # fmt: skip

    page.section("Rounding error", 2)
    page.answer("""Repeated addition is the cheapest, at {incremental_operations} operations a pixel, but
        across {largest_span} px in {numbers[0]} it drifts by {incremental_span_texels} texels; a plane
        anchored at a vertex takes {plane_operations} and stays within {plane_span_texels}, and barycentric
        weights take {barycentric_operations} and stay within {barycentric_span_texels}.""")
    page.heat_map(
        "map", "A 512 px triangle in the frame's far corner, in {numbers[0]}. Sums drift along rows.",
        maps, value="error_texels", col="method", wrap=4,
    )  # fmt: skip
    page.text("""
        ## Span length

        The incremental method's median error grows as the span to the power {incremental_span_exponent:z.2f}.
        A random walk would give ½, but adding the same step within one binade rounds the same way each time.
        The exponents are {plane_span_exponent:z.2f} for the plane and {barycentric_span_exponent:z.2f} for
        barycentric weights.
    """)
    plot("span", "Triangles at the frame's origin, with no offset; {triangles} a point.", "span")
    page.text("""
        ## Position in the frame

        Position matters to a plane that is anchored at the origin, whose constant term must cancel two large
        products: the exponent is {origin_position_exponent:z.2f}, and the error reaches
        {origin_position_texels} texels at {largest_position} px. Anchored at a vertex, the exponent is
        {plane_position_exponent:z.2f} and the error {plane_position_texels} texels.

        Vertices off the grid must be rounded and projected, which multiplies that plane's median error by
        {off_grid_factor}. This is so even at the origin, since clip space counts from the middle of the
        frame. It hides most of the differences between methods on small triangles.
    """)
    plot("position", "Triangles of {base_span} px along the diagonal.", "position", "off grid", col="sweep")
    page.text("""
        ## Attribute offset

        No method escapes an offset, because the result itself has fewer bits left for its fraction. At
        {largest_offset} repeats the worst errors are {barycentric_offset_texels} texels with barycentric
        weights, {plane_offset_texels} with the plane, and {incremental_offset_texels} with repeated addition,
        which pays that price again at every step.
    """)
    plot("offset", "Triangles of {base_span} px at the frame's origin.", "offset")
    page.text("""
        ## Operations per pixel

        These are the operations of the traced formula that depend on the pixel's x, for one attribute. A
        multiply-add counts as two, and a running sum as one addition. Coverage and the set-up of each
        triangle and row are left out. The formulas are counted as written: a tuned barycentric loop would
        trade most of its divides for reciprocals.
    """)
    page.table(costs)
    page.text("""
        ## Other number types

        The worst sampled error in texels, over all sweeps. Exact arithmetic is the control. Samples missed or
        not finite: {faults}.
    """)
    page.table(side_by_side(errors, "worst_texels", "method"))
    page.rule("""**Take whole repeats out of texture coordinates before interpolating.** At {largest_offset}
        repeats, {numbers[0]} is {barycentric_offset_texels} texels out even with barycentric weights.""")
    page.rule("""**Anchor plane equations at a nearby vertex, and restart any running sum often.** After
        {largest_span} px a sum had drifted {incremental_span_texels} texels.""", gallery=False)  # fmt: skip


if __name__ == "__main__":
    run_script(__file__)
