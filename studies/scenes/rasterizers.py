"""The scenes of `real_rasterizers` as tables. `measure` is a device's, or our pipeline's."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.scene.arrays import joined
from precision.studies.scenes.ground import HORIZON_Y, POINT_AHEAD, clipped, horizon
from precision.studies.scenes.near import MEANINGS, near
from precision.study.exact import fractions
from precision.study.pictures import error_map
from precision.study.tallies import FAULTS, summary

Measure = Callable[[pr.Case], pd.DataFrame]

SIZE = (48, 48)
ROWS_PX = (0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512)  # the edges of bands of rows below the horizon
CUT_EDGES = {  # x, y, z, w and a noperspective value
    "same x/w": [[-0.5, -0.5, 0, 1, 0], [0.5, -0.5, 0, 1, 0], [1, 4, 0, 2, 1]],
    "nearly the same x/w": [[-0.5, -0.5, 0, 1, 0], [0.5, -0.5, 0, 1, 0], [1.000001, 4, 0, 2, 1]],
    "same clip x and y": [[0.5, 0.5, 0, 1, 0], [0.5, 0.5, 4, 2, 1], [-0.5, 0.5, 0, 1, 0]],
}


def tally(table: pd.DataFrame, keys: list[str], **sizes: pd.Series) -> pd.DataFrame:
    """By group: the counts of pixels and faults, and each size where a covered pixel got a finite value."""
    measured = table.status.isin(["ok", "double"])
    return summary(table, keys, **{name: size.where(measured) for name, size in sizes.items()})


def near_w0(measure: Measure, decades: Sequence[int], size: int, triangles: int, seed: int) -> pd.DataFrame:
    ws, parts = [Fraction(1, 10**n) for n in decades], []
    for meaning in MEANINGS:
        table = measure(replace(near(meaning, ws, triangles, seed), viewport=(size, size)))
        table = table.assign(meaning=meaning, w=np.array(ws, float)[table.triangle // triangles])
        parts.append(tally(table, ["meaning", "w"], relative=table.error / table.truth))
    return pd.concat(parts)


def turned(case: pr.Case, turn: int) -> pr.Case:
    """The same triangles, starting from another vertex: all the say that a program has in a split."""
    components = tuple(replace(c, values=np.roll(c.values, turn, 1)) for c in case.components)
    positions, weights = np.roll(case.positions, turn, 1), np.roll(case.weights, turn, 1)
    return replace(case, positions=positions, weights=weights, components=components)


def ground(measure: Measure, eye_height: Any) -> dict[str, pd.DataFrame]:
    """The distance ahead, on ground that reaches the horizon, in each of three vertex orders."""
    rows, splits = [], []
    for scene, build in {"horizon": horizon, "split": clipped}.items():
        case = joined([turned(build(eye_height), turn) for turn in range(3)])
        table = measure(replace(case, components=case.components[:1]))
        relative = table.error / (table.truth + float(POINT_AHEAD))
        band = np.searchsorted(ROWS_PX, table.y + 0.5 - float(HORIZON_Y)).clip(1, len(ROWS_PX) - 1)
        table = table.assign(scene=scene, below_px=np.array(ROWS_PX)[band])
        rows.append(tally(table, ["scene", "below_px"], relative=relative, slide_px=table.slide_px))
        signed = np.copysign(table.slide_px, table.error).where(table.status == "ok")
        slide = signed.groupby([table.y, table.x])
        splits.append({"scene": scene, "orders_differ_px": (slide.max() - slide.min()).max()})
    return {"ground": pd.concat(rows), "splits": pd.DataFrame(splits)}


def noperspective(positions: np.ndarray, values: np.ndarray, by_hand: bool = False) -> pr.Case:
    """A value that is linear on screen. By hand, a·w and w are both smooth, and the shader divides them."""
    positions, values = positions.astype(np.float32), values.astype(np.float32)
    if by_hand:
        w = fractions(positions[..., 3].astype(float))
        return pr.case_from_arrays(positions, {"a": fractions(values.astype(float)) * w}, SIZE, weights=w)
    return pr.case_from_arrays(positions, {"a": values}, SIZE, qualifiers={"a": "noperspective"})


def clip_positions(device: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Triangles with these x/w, y/w and z/w, and a random w from 0.3 to 8."""
    w = 0.3 + 7.7 * random.random((len(device), 3, 1))
    return np.dstack([device * w, w])


def clipped_noperspective(measure: Measure, samples: int, tolerance: float, seed: int) -> pd.DataFrame:
    """How many visible triangles have a NaN pixel, or else one that is out by more than `tolerance`."""
    random, rows = np.random.default_rng(seed), []
    inside = np.dstack([2 * random.random((samples, 3, 2)) - 1, random.random((samples, 3))])
    whole = clip_positions(inside, random)
    cut = clip_positions(3.6 * random.random((samples, 3, 3)) - 1.8, random)
    cut = cut[(abs(cut[..., :3]) > cut[..., 3:]).any(axis=(1, 2))]
    values = random.random((samples, 3))
    for way, positions in {"unclipped": whole, "clipped": cut, "clipped, by hand": cut}.items():
        table = measure(noperspective(positions, values[: len(positions)], by_hand="hand" in way))
        each = tally(table, ["triangle"], error=table.error)
        nan = each.nonfinite > 0
        wrong = ~nan & (each.worst_error > tolerance)
        counts = {"triangles": len(each), "with_nan": nan.sum(), "wrong": wrong.sum()}
        faults = each[["samples", *FAULTS]].sum()
        rows.append({"way": way, **counts, "worst_error": each.worst_error.max(), **faults})
    return pd.DataFrame(rows)


def fault_maps(measure: Measure) -> pd.DataFrame:
    vertices = np.array(list(CUT_EDGES.values()))
    table = measure(noperspective(vertices[..., :4], vertices[..., 4]))
    return error_map(table, "error", fault=np.array(list(CUT_EDGES))[table.triangle])
