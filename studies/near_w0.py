"""What happens to an interpolated value when a vertex comes near w = 0?

One vertex, the tip, takes each w (or weight) from 1 down to 10 to the power of minus `decades`, in a seeded
family of triangles in a 1024 × 1024 frame. The attribute u is between 1 and 6 at the vertices. Nothing is
clipped unless a table says so. Each triangle is sampled at `samples` pixel centres, crowded towards the tip
and the far edge, so a worst error is the worst sample and not a bound. Types that run one number at a time,
such as mp256, get two triangles, four pixels and every second w. Barycentric weights get no correction for
thin pieces (`slivers="plain"`).

A triangle is **broken** when a sample is NaN, infinite, not drawn, or wrong by more than `tolerance` of its
value.

Parameters
----------
numbers
    The number types to try. The page is about the first.
decades, decade_step
    The tip's w falls to 10 ** -decades, by decade_step decades at a time.
epsilon_decades
    For each n, the triangles are also clipped to w ≥ 10 ** -n.
frame_decades
    For each n, one triangle is measured at every pixel with w = 10 ** -n.
close_up_w
    The tip's w in the pictures, and in the profile from the tip to the far edge.
triangles, samples
    How many triangles the family has, and how many pixels of each are measured.
tolerance
    The relative error that counts as broken.
seed
    Chooses the triangles and the pixels.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.studies.scenes.near import MEANINGS, near, pixels
from precision.studies.scenes.near_views import MAIN, METHODS, frames, maps, profile, stripes
from precision.study import Finding, Tables, run_script, uniform
from precision.study.sweeps import require_positive
from precision.study.tallies import growth, rows_of, summary

# The report is pages/near_w0.py. If you copy this script, copy that to a folder `pages` beside it.

QUICK = {"triangles": 2, "samples": 4, "decade_step": 8, "epsilon_decades": (1, 5, 10), "frame_decades": (2,)}
UNITS = {"ulps": "ulps", "worst_relative": "of the value", "worst_error": "units of u"}

PLANES = {"none": (), "w": ("w",), "frustum": None}  # what each way of clipping cuts against
CLIPPED_METHODS = MAIN[:2]  # barycentric, and the plane equation that starts from the tip


def shards(numbers: Sequence[str] = ("float32", "float64", "mp256")) -> list[dict[str, Any]]:
    """`study` runs once for each type and each meaning of w → 0. Only the first type gets pictures."""
    return [{"number": n, "meaning": m, "pictured": n == numbers[0]} for n in numbers for m in MEANINGS]


def study(
    number: str,
    meaning: str,
    pictured: bool,
    decades: int = 48,
    decade_step: int = 1,
    epsilon_decades: Sequence[int] = (1, 2, 3, 4, 5, 6, 7, 8, 10, 15, 20),
    frame_decades: Sequence[int] = (2, 4, 12, 20, 38),
    close_up_w: Fraction = Fraction(1, 10**4),
    triangles: int = 16,
    samples: int = 96,
    tolerance: float = 0.001,
    seed: int = 0,
) -> Tables:
    require_positive(triangles=triangles, samples=samples, decades=decades, decade_step=decade_step)
    require_positive(close_up_w=close_up_w, tolerance=tolerance)
    if not pr.number(number).compiles:
        triangles, samples, decade_step = min(triangles, 2), min(samples, 4), 2 * decade_step
    draws = uniform(seed, triangles * samples, 2, "pixels").reshape(2, triangles, samples)

    def sweep(ws: list[Fraction], methods: Sequence[str], clips: list[tuple[str, Any]]) -> pd.DataFrame:
        """A row for each sample of the family, at each w, by each method and under each clip."""
        case = near(meaning, ws, triangles, seed)
        truth, points, parts = pr.Truth(case), pixels(case, np.tile(draws, (1, len(ws), 1))), []
        for method, (clip, epsilon) in product(methods, clips):
            settings = METHODS[method] | {"planes": PLANES[clip], "epsilon": epsilon}
            errors = pr.Drawing(case, number, truth=truth, **settings).at(*points)
            parts.append(errors.assign(method=method, clip=clip, epsilon=float(epsilon)))
        table = pd.concat(parts, ignore_index=True).query("status != 'outside'")
        step, member = np.divmod(table.triangle, triangles)  # the case holds the family once for each w
        relative = abs(table.error / table.truth)
        broken = table.status.isin(["nonfinite", "missed"]) | (relative > tolerance)
        return table.assign(w=np.array(ws, float)[step], triangle=member, relative=relative, broken=broken)

    ws = [Fraction(1, 10**n) for n in range(0, decades + 1, decade_step)]
    unclipped = sweep(ws, list(METHODS), [("none", 0)])
    epsilons = [("w", Fraction(1, 10**n)) for n in epsilon_decades]
    clipped = sweep(ws[::4], CLIPPED_METHODS, [*epsilons, ("frustum", 0)])
    breaks = unclipped.assign(breaks_at_w=unclipped.w * unclipped.broken)  # 0 if it never does
    close_up = near(meaning, [close_up_w], triangles, seed)
    tables = {
        "sweep": tally(unclipped, ["method", "w"]),
        "breaks": breaks.groupby(["method", "triangle"], sort=False, as_index=False)["breaks_at_w"].max(),
        "clipping": tally(clipped, ["method", "clip", "epsilon"]),
        "profile": profile(close_up, number, draws[0, :, : samples // 8 + 1]),
    }
    if pictured:
        tables["maps"] = maps(close_up.take(0), number)
    if pictured and meaning == "off_screen":
        tables["stripes"] = stripes([close_up_w * 10, close_up_w, close_up_w / 10], number)
        tables["frames"] = frames([Fraction(1, 10**n) for n in frame_decades], number)
    return {name: pd.DataFrame({"number": number, "meaning": meaning, **t}) for name, t in tables.items()}


def tally(table: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Each group's worst and median error, its faults, and its broken samples."""
    broken = table.groupby(by, sort=False).broken.sum().to_numpy()
    return summary(table, by, ulps=table.ulps, relative=table.relative).assign(broken=broken)


def findings(
    numbers: Sequence[str],
    sweep: pd.DataFrame,
    breaks: pd.DataFrame,
    clipping: pd.DataFrame,
    profile: pd.DataFrame,
) -> Iterator[Finding]:
    yield from where_it_breaks(breaks, *numbers)
    yield from how_large(sweep, numbers[0])
    yield from spikes(rows_of(profile, number=numbers[0]))
    yield from what_clipping_does(rows_of(clipping, number=numbers[0]))


def where_it_breaks(breaks: pd.DataFrame, first: str, *others: str) -> Iterator[Finding]:
    earliest = breaks.groupby(["number", "meaning", "method"])["breaks_at_w"].max()
    runs = [*product([first], MEANINGS, MAIN), *product(others, ["off_screen"], ["plane_tip"])]
    for number, meaning, method in runs:
        name = f"break_{meaning}_{method}" + ("" if number == first else f"_{number}")
        words = f"largest w that breaks a triangle (0: none); {MEANINGS[meaning]}, {method}, {number}"
        yield Finding(name, earliest[number, meaning, method], "", words)


def how_large(sweep: pd.DataFrame, first: str) -> Iterator[Finding]:
    worst = rows_of(sweep, number=first).groupby(["meaning", "method"]).worst_ulps.max()
    for method in ("barycentric", "homogeneous"):
        words = f"worst finite {method} error, off screen, {first}"
        yield Finding(f"worst_{method}", worst["off_screen", method], "ulps", words)
    words = "worst finite error of the tip's plane, at eye"
    yield Finding("worst_at_eye_plane_tip", worst["at_eye", "plane_tip"], "ulps", words)
    for meaning in ("at_eye", "at_infinity"):
        words = f"worst finite barycentric error, {MEANINGS[meaning]}, {first}"
        yield Finding(f"worst_{meaning}_barycentric", worst[meaning, "barycentric"], "ulps", words)
    sound = rows_of(sweep, meaning="off_screen", method="plane_tip", broken=0)
    curves = sound.query("w < 1 and worst_relative > 0").groupby("number")
    slopes = pd.Series([growth(curve.w, curve.worst_relative) for _, curve in curves if len(curve) > 3])
    yield Finding("plane_tip_exponent", slopes.median(), "", "power of w in its error, off screen")


def spikes(profile: pd.DataFrame) -> Iterator[Finding]:
    """Whether the error gathers at the tip, or at the edge opposite it."""
    for meaning, end, method in (
        ("off_screen", "tip", "barycentric"),
        ("off_screen", "tip", "plane_tip"),
        ("at_eye", "tip", "plane_tip"),
        ("at_eye", "far edge", "plane_tip"),
        ("at_eye", "far edge", "barycentric"),
        ("at_infinity", "tip", "barycentric"),
    ):
        error = rows_of(profile, meaning=meaning, end=end, method=method).set_index("distance_px").worst_error
        words = f"error 1 px from the {end} over that at 128 px; {MEANINGS[meaning]}, {method}"
        yield Finding(f"spike_{meaning}_{end.split()[-1]}_{method}", (error / error[128])[1], "times", words)
    slide = rows_of(profile, meaning="at_infinity", end="tip").worst_slide_px.max()
    yield Finding("spike_slide", slide, "px", "worst slide within 128 px of a receding tip, in four methods")


def what_clipping_does(clipping: pd.DataFrame) -> Iterator[Finding]:
    for method in CLIPPED_METHODS:
        flying = rows_of(clipping, meaning="off_screen", method=method)
        least = rows_of(flying, clip="w", broken=0).epsilon.min()
        yield Finding(f"least_epsilon_{method}", least, "", "least ε that breaks no triangle, off screen")
        worst = rows_of(flying, clip="frustum").worst_ulps.max()
        yield Finding(
            f"frustum_{method}", worst, "ulps", "worst error when clipped to the frustum, off screen"
        )
    cut = rows_of(clipping, meaning="at_eye", method="barycentric", clip="w")
    lost = (100 * (cut.missed + cut.nonfinite) / cut.samples).min()
    yield Finding("epsilon_loses", lost, "%", "least share of samples that any ε loses, nearing the eye")


if __name__ == "__main__":
    run_script(__file__)
