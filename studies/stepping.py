"""What do plane equations, repeated addition and barycentric weights lose to rounding, and cost?

Each seeded triangle fills half of a square in a frame 16,384 px wide and high, with one long edge along the
top. Its depths differ by up to 4 to 1, and a texture crosses it once. It is measured at pixels spread along a
few of its rows. Three sweeps each change one thing: the side of the square, which is about the longest span;
the place of its centre on the frame's diagonal; and a whole number added to the texture coordinate.

The vertices lie on a grid of 1/16 px, with so few bits in depth and attribute that float32 stores and
projects them exactly. All error then comes from the method's own arithmetic. A fourth sweep repeats the
second with vertices off the grid, to show what rounding them adds.

Parameters
----------
numbers
    The number types to try. The findings and figures are of the first.
spans
    The sides of the square to sweep, in pixels.
positions
    The places of its centre to sweep, in pixels along the diagonal.
offsets
    The whole texture repeats to add.
base_span
    The square's side in the other sweeps.
texture_size
    In texels.
triangles
    How many at each point of a sweep.
slow_triangles
    The same, in a type that does not run on arrays.
seed
    Chooses the triangles.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

import precision as pr
from precision.studies.scenes.half_squares import FRAME, half_squares
from precision.studies.scenes.sampled import sweep
from precision.study import Finding, Tables, run_script
from precision.study.pictures import error_map, spacing
from precision.study.sweeps import lattice, require_positive
from precision.study.tallies import faults, growth, ratio, rows_of, summary

QUICK = {"triangles": 4, "numbers": ("float32", "exact")}
METHODS: dict[str, dict[str, Any]] = {
    "barycentric": {"method": "barycentric", "slivers": "plain"},  # the textbook formula
    "plane at a vertex": {"method": "plane"},
    "plane at the origin": {"method": "plane", "anchor": "origin"},
    "incremental": {"method": "incremental"},
}
IDS = dict(zip(METHODS, ("barycentric", "plane", "origin", "incremental"), strict=True))
SWEPT = {"span": "span", "position": "position", "offset": "offset", "off grid": "position"}
UNITS = {"span": "px", "position": "px", "offset": "texture repeats"}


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
    members, frames = half_squares(labels, seed), []
    for number in numbers:
        chosen = members.sized_for(number, slow_triangles)
        frames += [chosen.errors(number=number, **how).assign(method=name) for name, how in METHODS.items()]
    samples = pd.concat(frames, ignore_index=True)
    by = ["number", "method", "sweep", "span", "position", "offset"]
    errors = summary(samples, by, texels=samples["error"] * texture_size)

    one = half_squares(sweep(1, sweep=["span"], span=[512], position=[FRAME], offset=[0]), seed)
    pixels = lattice((FRAME, FRAME), spacing(numbers[0], 6), FRAME - 512)
    maps, costs = [], []
    for name, how in METHODS.items():
        table = pr.measure(one.case, numbers[0], pixels=pixels, **how)
        table = table.assign(error_texels=table["error"] * texture_size)
        maps.append(error_map(table, "error_texels", method=name))
        costs.append({"method": name, **pr.cost_per_pixel(one.case, **how)._asdict()})
    return {"errors": errors, "costs": pd.DataFrame(costs), "maps": pd.concat(maps)}


def findings(errors: pd.DataFrame, costs: pd.DataFrame, numbers: Sequence[str]) -> Iterator[Finding]:
    own = rows_of(errors, number=numbers[0])
    for x in ("span", "position", "offset"):
        yield Finding(f"largest_{x}", own[x].max(), UNITS[x], f"the end of the {x} sweep")
    for method, key in IDS.items():
        operations = rows_of(costs, method=method)["total"].item()
        yield Finding(f"{key}_operations", operations, "per pixel", f"{method}: operations")
        for name, x in SWEPT.items():
            rows, id = rows_of(own, method=method, sweep=name), f"{key}_{name.replace(' ', '_')}"
            worst = rows["worst_texels"][rows[x] == rows[x].max()].max()
            words = f"{method}, {numbers[0]}: worst at the end of the {name} sweep"
            yield Finding(f"{id}_texels", worst, "texels", words)
            if name != "off grid":
                power = growth(rows[x], rows["median_texels"])
                yield Finding(f"{id}_exponent", power, "", f"{method}: power of {x} in the median error")
    medians = rows_of(own, method="plane at a vertex").groupby("sweep")["median_texels"].median()
    words = "rise in the plane's median error when vertices are rounded"
    yield Finding("off_grid_factor", ratio(medians["off grid"], medians["position"]), "times", words)
    yield faults(errors)


if __name__ == "__main__":
    run_script(__file__)
