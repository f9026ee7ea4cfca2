"""What does each of the well-known interpolation mistakes look like, and how wrong is it?

One triangle has two corners at `near_depth` and one at `far_depth`. For the mistakes of a clipper, two
corners lie outside the frame. Each mistake is drawn by the pipeline, as a changed case, method or setting,
and judged against the truth of the right version. Its control is the same mistake in a scene where it cannot
matter.

Errors are shares of the attribute's range over the triangle. For normals the error is in the length that the
shader uses, which is the light lost by a surface facing the lamp; `exact` has no square root, so mp256 takes
those. Types that run on arrays are measured at every pixel, and slower ones at every 16th row and column.

Parameters
----------
numbers
    The number types to try. The pictures are drawn in the first.
near_depth, far_depth
    The depths of the triangle's corners, in metres.
near_plane, far_plane
    The camera's, in metres.
spread_deg
    The angle between each corner's normal and their mean.
width
    The frame's, in pixels.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.studies.scenes.mistakes import CONTROLS, IDS, PITFALLS, Scene, Version
from precision.study import Finding, Tables, run_script
from precision.study.pictures import check_at, pixels_of
from precision.study.sweeps import dot, lattice, require_positive
from precision.study.tallies import fault_counts, worst_findings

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
        raise pr.InputError("near_depth and far_depth must lie between near_plane, above 0, and far_plane")
    require_positive(width=width)
    scene = Scene(width, near_depth, far_depth, near_plane, far_plane, spread_deg)
    rows, pictures = [], []
    for name, pitfall in PITFALLS.items():
        (right, wrong), (twin, control) = map(pitfall.versions, (scene, CONTROLS[pitfall.control](scene)))
        versions = {"right": (right, right), "wrong": (wrong, right), "control": (control, twin)}
        for (version, (drawing, intended)), number in product(versions.items(), numbers):
            table = measured(drawing, pr.Truth(intended.case), number)
            rows.append({
                "pitfall": name, "version": version, "number": number,
                "pixels": len(table.groupby(["x", "y"])), "faults": (table["status"] != "ok").sum(),
                "worst_error": table["share"].abs().max(), "worst_slide_px": table["slide_px"].max(),
                "worst_m": metres(table, scene) if name == "depth_twice" else np.nan,
                **fault_counts(table).sum(),
            })  # fmt: skip
            if number == numbers[0] and version != "control":
                pictures.append(picture(table, drawing).assign(pitfall=name, version=version))
    return {"errors": pd.DataFrame(rows), "flat": flat(scene, numbers[0]), "pictures": pd.concat(pictures)}


def measured(version: Version, truth: pr.Truth, number: str) -> pd.DataFrame:
    """The error table, with the value and the error as `level` and `share` of the attribute's range."""
    drawing = pr.Drawing(version.case, number, truth=truth, **version.options)
    table = drawing.errors(None if pr.number(number).compiles else lattice(version.case.viewport, 16, 3))
    if shader := version.shader:

        def light_lost(x: Any, y: Any, z: Any) -> Any:
            normal = shader((x, y, z))
            return 1 - pr.sqrt(dot(normal, normal))

        x, y, z = drawing.values(table["x"][::3] + 0.5, table["y"][::3] + 0.5)
        rooted = "mp256" if pr.number(number).name == "exact" else number
        lost = pr.evaluate(light_lost, rooted, x=x, y=y, z=z)
        return table[::3].assign(level=lost, share=lost, slide_px=np.nan)
    values = np.array([component.values for component in truth.case.components], float)
    low, span = values.min(), np.ptp(values) or 1
    return table.assign(level=(table["value"] - low) / span, share=table["error"] / span)


def metres(table: pd.DataFrame, scene: Scene) -> float:
    """The worst gap between the distances that a drawn and a true window depth stand for."""
    slope = float(1 / scene.near_plane - 1 / scene.far_plane)
    drawn, true = (float(1 / scene.near_plane) - slope * table[c] for c in ("value", "truth"))  # 1/distance
    return (slope * table["error"] / (drawn * true)).abs().max()


def picture(table: pd.DataFrame, drawing: Version) -> pd.DataFrame:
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
        table = measured(Version(case, {"flat_from": source}), pr.Truth(case), number)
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
    words = "worst error of the distance that depth stands for"
    yield Finding("depth_twice_m", wrong["worst_m"].max(), "m", words)
    for version, rows in others.groupby("version", sort=False):
        yield from worst_findings(rows, "worst_error", version, "of the range", f"worst {version} version")
    words = "missed, extra, doubled or not finite, in all runs"
    yield Finding("faults", errors["faults"].sum(), "samples", words)
    shares, late = flat["wrong_share"], flat["clipped"] & (flat["flat_from"] == "piece")
    yield Finding("flat_right", shares[~late].max(), "", "share of wrong flat pixels, unless taken late")
    yield Finding("flat_lucky", (shares[late] == 0).sum(), "of 6", "orders in which taking it late is right")


if __name__ == "__main__":
    run_script(__file__)
