"""Over many random triangles, how far does the picture slide, and how bad are the rare ones?

Five seeded families are drawn at 1920 × 1080, with a 90° horizontal field, reversed depth, a near plane at
1 mm and no far plane. Vertices are float32 values in clip space. The attribute is a texture coordinate that
repeats once a metre, and is below 4 at one pixel of each triangle. `e7m16` is a float of 24 bits.

| family | triangles |
|---|---|
| `game` | 4 to 256 px from middle to corner, 1 to 128 m away, turned any way |
| `slivers` | 32 to 512 px from middle to end, and 64 to 4096 times thinner than that |
| `huge` | 64 m to 16 km from middle to corner, seen 1 to 16 m ahead, and so clipped |
| `near_eye` | one vertex between 0.25 mm and 25 cm from the eye, on any side of it |
| `horizon` | a point and two directions, so that one edge is the horizon |

Each triangle is sampled at pixel centres that it truly covers: the first, the last and one more in each of
`rows` random rows. That favours edges, where errors peak and pixels are missed, and finds no extra pixels.
A triangle's error is the largest among its samples, not a bound. It is infinite if a sample is not finite,
and NaN if none was drawn; both count as past any threshold.

`per_triangle` rounds errors up to two digits. `histogram`, and the quantiles taken from it, round up to ten
steps a decade. `worst` has every digit of the `top` worst finite slides. The `controls` run on the first
`control_triangles` only.

Parameters
----------
triangles
    How many triangles to draw, shared among the families.
families
    Which of the five families to draw.
numbers
    The number types to try. The page is about the first.
controls, control_triangles
    Slow, precise types, and how many of the triangles they get.
methods
    The interpolation methods to try. The page is about the first.
slivers
    `plain` for the textbook barycentric weights, or `refined` to correct those of very thin pieces.
rows
    How many rows of each triangle are sampled, at three pixels each.
top
    How many of the worst triangles are kept for each family, type and method.
texture_size
    How many texels there are to a metre.
seed
    Chooses the triangles and their samples.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd

import precision as pr
from precision.scene.write import case_text
from precision.studies.scenes.families import (
    FAMILIES,
    HEIGHT,
    WIDTH,
    Family,
    covered_pixels,
    random_case,
    seeded,
)
from precision.study import Finding, Tables, batches, run_script, tails
from precision.study.sweeps import require_positive

QUICK = {"triangles": 200, "control_triangles": 5}
BATCH = 8000
RUN = ["family", "number", "method"]
MEASURES = ["slide_px", "error_texels"]


def canonical(numbers: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(pr.number(number).name for number in numbers))


def shards(
    triangles: int = 3000,
    families: Sequence[Family] = tuple(FAMILIES),
    numbers: Sequence[str] = ("float32", "float64", "e7m16"),
    controls: Sequence[str] = ("mp128", "exact"),
    control_triangles: int = 25,
) -> list[dict[str, Any]]:
    numbers, families = canonical(numbers), list(dict.fromkeys(families))
    slow = [number for number in canonical(controls) if number not in numbers]
    return [
        {"family": family, "batch": batch, "types": types}
        for types, total in [(numbers, triangles), (slow, min(control_triangles, triangles))]
        for i, family in enumerate(families if types else [])
        for batch in batches(len(range(i, total, len(families))), BATCH)
    ]


def study(
    family: Family,
    batch: range,
    types: Sequence[str],
    methods: Sequence[str] = ("barycentric", "difference", "plane", "homogeneous"),
    slivers: Literal["plain", "refined"] = "plain",
    rows: int = 3,
    top: int = 3,
    texture_size: int = 2048,
    seed: int = 0,
) -> Tables:
    require_positive(rows=rows, top=top, texture_size=texture_size)
    truth = pr.Truth(random_case(family, batch, seed, texture_size))
    x, y = covered_pixels(truth, seeded(family, batch, seed), rows)
    triangle, methods = np.arange(len(batch))[:, None], list(dict.fromkeys(methods))
    samples = pr.measure_points(
        truth.case, x, y, triangle, list(types), methods, truth=truth, slivers=slivers
    )
    runs = pd.DataFrame(product([family], types, methods), columns=RUN, dtype="category")
    each = tails.by_triangle(samples, len(runs) * len(batch), texture_size)
    each["triangle"] += batch.start
    each["run"] = runs.index.repeat(len(batch))

    def named(table: pd.DataFrame) -> pd.DataFrame:
        return table.drop(columns="run").assign(
            **{name: runs[name].array.take(table["run"].to_numpy()) for name in RUN}
        )

    rounded = each.assign(**{m: tails.rounded_up(each[m], tails.TWO_DIGITS) for m in MEASURES})
    per_triangle = named(rounded.take(np.arange(len(each)).reshape(len(runs), -1).T.ravel()))
    histograms = [tails.histogram_of(each[m], each["run"]).assign(measure=m) for m in MEASURES]
    slides = each["slide_px"].to_numpy().reshape(len(runs), -1)
    least = np.sort(np.where(np.isfinite(slides), slides, -1))[:, -top:][:, :1]  # of those that can be kept
    worst = tails.highest(
        each[["run", "triangle", "x", "y", "slide_px"]][(slides >= least).ravel()], top, ["run"]
    )
    statuses = each.groupby(["run", "status"], observed=True).size().reset_index(name="count")
    return {
        "per_triangle": per_triangle[["triangle", *RUN, *MEASURES, "status"]],
        "_histogram": named(pd.concat(histograms)),
        "worst": named(worst.sort_values("run", kind="stable"))[[*RUN, "triangle", "x", "y", "slide_px"]],
        "_statuses": named(statuses),
    }


def added(histograms: Iterator[pd.DataFrame]) -> pd.DataFrame:
    total = None
    for part in histograms:
        steps = pd.concat([total, part]).groupby([*RUN, "measure", "up_to"], dropna=False, as_index=False)
        total = steps["count"].sum()
    return total


def conclude(
    _histogram: Iterator[pd.DataFrame],
    worst: pd.DataFrame,
    _statuses: pd.DataFrame,
    numbers: Sequence[str],
    slivers: str,
    top: int,
    texture_size: int,
    seed: int,
) -> Tables:
    histogram = added(_histogram)
    worst = tails.highest(worst, top, by=RUN)
    finite = worst[np.isfinite(worst["slide_px"])]
    steps, rows = histogram.groupby([*RUN, "measure"]), []
    for run, seen in _statuses.groupby(RUN, sort=False):
        slides, texels = (steps.get_group((*run, measure)) for measure in MEASURES)
        rows.append(
            dict(zip(RUN, run, strict=True))
            | {
                "triangles": seen["count"].sum(),
                "visible_share": tails.share_above(slides, pr.VISIBLE_SLIDE_PX),
            }
            | {"half_texel_share": tails.share_above(texels, 0.5), "p99_texels": tails.quantile(texels, 99)}
            | {status: seen["count"][seen["status"] == status].sum() for status in tails.STATUSES[1:]}
            | {"median_px": tails.quantile(slides, 50), "p99_px": tails.quantile(slides, 99)}
        )
    summary = pd.DataFrame(rows).join(finite.groupby(RUN)["slide_px"].max().rename("worst_px"), on=RUN)

    kind = np.where(worst.index.isin(finite.index), "worst_", "nonfinite_")
    names = (kind + worst["family"] + "_" + worst["number"]).str.replace(r"\W", "_", regex=True) + ".toml"
    worst = worst.assign(file=names.where(worst["number"].isin(canonical(numbers)) & ~names.duplicated(), ""))
    files = {row.file: as_file(row, slivers, seed, texture_size) for row in worst.itertuples() if row.file}
    tables = {"summary": summary, "histogram": histogram, "worst": worst.sort_values(RUN, kind="stable")}
    for row in finite[finite["number"] == canonical(numbers)[0]].head(1).itertuples():
        tables["picture"] = picture(row, slivers, seed)
    return tables | files


def picture(row: Any, slivers: str, seed: int) -> pd.DataFrame:
    """A triangle at every 12th row and column, counted from its worst pixel."""
    case = random_case(row.family, range(row.triangle, row.triangle + 1), seed)
    pixels = np.mgrid[row.x % 12 : WIDTH : 12, row.y % 12 : HEIGHT : 12].reshape(2, -1).T
    table = pr.measure(case, row.number, row.method, pixels=pixels, slivers=slivers)
    slide = tails.rounded_up(table["slide_px"], tails.TEN_A_DECADE)
    return table[["number", "method", "x", "y", "status"]].assign(family=row.family, slide_px=slide)


def as_file(row: Any, slivers: str, seed: int, texture_size: int) -> str:
    return case_text(
        random_case(row.family, range(row.triangle, row.triangle + 1), seed, texture_size),
        f"Triangle {row.triangle} of the family {row.family} slides {row.slide_px:.6g} px at this pixel:\n"
        f"precision measure {row.file} --number {row.number} --method {row.method} "
        f"--set slivers={slivers} --pixel {row.x},{row.y}",
    )


def findings(summary: pd.DataFrame) -> Iterator[Finding]:
    yield Finding("visible_px", pr.VISIBLE_SLIDE_PX, "px", "the slide from which an error counts as visible")
    for number, rows in summary.groupby("number", sort=False):
        yield Finding(f"worst_{number}", rows["worst_px"].max(), "px", f"worst finite slide in {number}")
        faults = rows[tails.STATUSES[1:]].to_numpy().sum()
        yield Finding(f"faults_{number}", faults, "", f"draws in {number} with a sample that is not ok")
    number, method = summary[["number", "method"]].iloc[0]
    first = summary[summary["number"] == number]
    for row in first[first["method"] == method].itertuples():
        run = f"{row.family}, {number}, {method}"
        yield Finding(f"median_{row.family}", row.median_px, "px", f"median slide: {run}")
        yield Finding(f"worst_{row.family}", row.worst_px, "px", f"worst finite slide: {run}")
        yield Finding(f"visible_{row.family}", row.visible_share, "", f"share with a visible slide: {run}")
    for row in first[first["family"] == "slivers"].itertuples():
        yield Finding(f"sliver_{row.method}", row.median_px, "px", f"median sliver: {number}, {row.method}")


if __name__ == "__main__":
    run_script(__file__)
