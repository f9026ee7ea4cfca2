"""How few bits can each stage have, in float or fixed point, and still keep the error under half a texel?

Seeded triangles span most of a 1024 × 1024 frame, with w from 1 to the depth ratio, and a texture crosses
each once (0 ≤ u ≤ 1) between near and far. One stage at a time gets a narrow format while the others stay in
float64: the *storage* of clip positions and attributes, the *arithmetic* from projection to interpolation, or
the *varying* that holds the result. Half of the sampled pixels are spread evenly on screen and half on the
surface, which favours the far end. All lie at least half a pixel inside their triangle, and one that is
missed or not finite fails the format.

Every fraction width is tried, with range to spare. Error need not fall with each bit, so the answer is the
width from which *every* wider one passes. Then the exponent or integer part is cut down to the least that
still passes. Trading one part for the other could now and then save a bit more. The answers hold for these
samples, and are not bounds: another seed can move one by a bit.

Parameters
----------
numbers
    Named formats, each tried at every stage.
texture_sizes, depth_ratios
    The fewest bits are found for each pair of these.
most_fraction_bits
    The widest fraction tried.
method
    How the pipeline interpolates.
triangles
    How many at each depth ratio.
slow_triangles
    The same, in a type that does not run on arrays.
seed
    Chooses the triangles and their pixels.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.studies.scenes.receding import receding, small_floor
from precision.studies.scenes.sampled import Family, sweep
from precision.study import Finding, Tables, run_script
from precision.study.exact import log
from precision.study.pictures import check_at, pixels_of
from precision.study.sweeps import require_positive
from precision.study.tallies import FAULTS, rows_of, summary

QUICK = {
    "triangles": 4,
    "texture_sizes": (256, 4096),
    "depth_ratios": (1, 16),
    "numbers": ("float16", "exact"),
}
UNITS = {"worst_error": "of the range", "median_error": "of the range", "texture_size": "texels"}
STAGES = {"storage": "storage", "arithmetic": "number", "varying": "varying"}  # and the option that sets each
RANGE_BITS = {"float": range(2, 9), "fixed": range(1, 23)}  # exponent bits, or integer bits with the sign


def name(kind: str, range_bits: int, fraction_bits: int) -> str:
    return f"e{range_bits}m{fraction_bits}" if kind == "float" else f"q{range_bits}.{fraction_bits}"


def options(method: str, formats: dict[str, str]) -> dict[str, Any]:
    """These stages in these formats, and the others in float64. The triangles need no clipping."""
    types = {option: formats.get(stage, "float64") for stage, option in STAGES.items()}
    return {"method": method, "planes": (), **types}


def measured(members: Family, method: str, formats: dict[str, str]) -> pd.DataFrame:
    table = members.errors(**options(method, formats))
    return summary(table, ["depth_ratio"], error=table["error"])


def largest_texture(errors: pd.DataFrame) -> pd.Series:
    """The size at which the worst error is half a texel, or 0 if any sample failed outright."""
    return (0.5 / errors["worst_error"]).where(errors[FAULTS].sum(axis=1) == 0, 0)


def fewest(widths: pd.Series, passed: pd.Series) -> float:
    """The width from which every wider one passes, or NaN if the widest fails."""
    return widths[widths > max(widths[~passed], default=0)].min()


def narrowest(
    scan: pd.DataFrame, members: Family, method: str, texture_sizes: Sequence[int]
) -> Iterator[dict[str, Any]]:
    """Each stage's narrowest format, and how many more fraction bits each needs when all three are narrow."""

    @cache
    def worst(**formats: str) -> float:
        table = members.table(members.measurement(**options(method, formats)))
        return table["error"].abs().max() if (table["status"] == "ok").all() else np.inf

    def passes(size: int, formats: dict[str, str]) -> bool:
        return worst(**formats) * size < 0.5

    for (kind, ranges), size in product(RANGE_BITS.items(), texture_sizes):
        cells, found = [], {}
        for stage in STAGES:
            rows = rows_of(scan, kind=kind, stage=stage)
            widths, passed = rows["fraction_bits"], largest_texture(rows) > size
            bits, first = fewest(widths, passed), widths[passed].min()
            cell = {"kind": kind, "stage": stage, "texture_size": size, "format": "none"}
            cell |= {"total_bits": np.nan, "fraction_bits": bits, "first_pass_bits": first}
            if not np.isnan(bits):
                tries = [{stage: name(kind, n, int(bits))} for n in ranges]
                least = ranges[bisect_left(tries, True, key=partial(passes, size))]
                found[stage] = least, int(bits)
                cell |= {"format": name(kind, *found[stage]), "total_bits": (kind == "float") + least + bits}
            cells.append(cell)
        wider = (
            (n, {s: name(kind, r, f + n) for s, (r, f) in found.items()}) for n in range(5) if len(found) == 3
        )
        spare = next((n for n, formats in wider if passes(size, formats)), np.nan)
        yield from (cell | {"spare_bits": spare} for cell in cells)


def checks(method: str, texels: int = 32) -> pd.DataFrame:
    """Which texel of a checkered floor each pixel fetches, with few fraction bits at each stage."""
    case, panels = small_floor(), []
    for bits, stage in product((3, 5, 10), STAGES):
        table = pr.measure(case, **options(method, {stage: name("float", 8, bits)}))
        check = check_at(*texels * table["value"].to_numpy().reshape(-1, 2).T)
        panels.append(pixels_of(table[::2], stage=stage, fraction_bits=bits, check=check))
    return pd.concat(panels)


def study(
    numbers: Sequence[str] = ("float16", "bfloat16", "q16.16", "float32", "float64", "mp256", "exact"),
    texture_sizes: Sequence[int] = (256, 1024, 4096, 16384),
    depth_ratios: Sequence[int] = (1, 4, 16, 64, 256),
    most_fraction_bits: int = 28,
    method: str = "barycentric",
    triangles: int = 60,
    slow_triangles: int = 1,
    seed: int = 0,
) -> Tables:
    require_positive(texture_sizes=texture_sizes, depth_ratios=depth_ratios)
    members, scans, needs, named = receding(sweep(triangles, depth_ratio=depth_ratios), seed), [], [], []
    for stage, kind, bits in product(STAGES, RANGE_BITS, range(4, most_fraction_bits + 1)):
        errors = measured(members, method, {stage: name(kind, RANGE_BITS[kind][-1], bits)})
        scans.append(errors.assign(kind=kind, stage=stage, fraction_bits=bits))
    scan = pd.concat(scans, ignore_index=True)
    for ratio, rows in scan.groupby("depth_ratio"):
        cells = narrowest(rows, members.take(members.labels["depth_ratio"] == ratio), method, texture_sizes)
        needs.append(pd.DataFrame(cells).assign(depth_ratio=ratio))
    for number, stage in product(numbers, [*STAGES, "all"]):
        formats = dict.fromkeys(STAGES if stage == "all" else [stage], number)
        errors = measured(members.sized_for(number, slow_triangles), method, formats)
        named.append(errors.assign(number=number, stage=stage))
    return {"scan": scan, "needs": pd.concat(needs), "named": pd.concat(named), "checks": checks(method)}


def findings(scan: pd.DataFrame, needs: pd.DataFrame) -> Iterator[Finding]:
    sizes, ratios = np.unique(needs["texture_size"]), np.unique(needs["depth_ratio"])
    size, ratio = sizes[len(sizes) // 2], ratios[len(ratios) // 2]
    yield Finding("typical_size", size, "texels", "the middle texture size")
    yield Finding("typical_ratio", ratio, "", "the middle depth ratio")
    for (kind, stage), rows in needs.groupby(["kind", "stage"], sort=False):
        row = rows_of(rows, texture_size=size, depth_ratio=ratio)
        for part in ("fraction", "total"):
            words = f"{kind} {stage}: {part} bits at the middle size and ratio"
            yield Finding(f"{kind}_{stage}_{part}_bits", row[f"{part}_bits"].item(), "bits", words)
        for id, column in ("texture", "texture_size"), ("depth", "depth_ratio"):
            bits = rows.groupby(column)["fraction_bits"].agg(lambda b: b.mean(skipna=False))
            doublings = float(log(int(bits.index[-1]) / int(bits.index[0])) / log(2)) or np.nan
            slope = (bits.iloc[-1] - bits.iloc[0]) / doublings
            words = f"{kind} {stage}: mean rise in fraction bits per doubled {column.replace('_', ' ')}"
            yield Finding(f"{kind}_{stage}_per_{id}", slope, "bits", words)
    steps = scan.groupby(["kind", "stage", "depth_ratio"])["worst_error"].diff().dropna()
    yield Finding("steps", len(steps), "steps", "times that one more fraction bit was tried")
    yield Finding("rises", (steps > 0).sum(), "steps", "those at which the worst error rose")
    lucky, unmet = needs["first_pass_bits"] < needs["fraction_bits"], needs["fraction_bits"].isna()
    yield Finding("lucky", lucky.sum(), "cells", "where a width passes and a wider one fails")
    yield Finding("unmet", unmet.sum(), "cells", "where even the widest fraction fails")
    spare = rows_of(needs, stage="varying")["spare_bits"]
    yield Finding("trios", len(spare), "cells", "combinations of kind, size and ratio")
    words = "those whose three narrowest formats pass together"
    yield Finding("trios_passing", (spare == 0).sum(), "cells", words)
    words = "most fraction bits to add to each stage for them to do so"
    yield Finding("spare_bits", spare.max(skipna=False), "bits", words)


if __name__ == "__main__":
    run_script(__file__)
