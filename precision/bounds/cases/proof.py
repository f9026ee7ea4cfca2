"""Proven limits for a whole case, beside the worst errors that it and other roundings of it have."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from precision.bounds.cases.triangles import ClipDecision, TriangleProver
from precision.bounds.rounding import rounding_of
from precision.bounds.search import GRACE
from precision.errors import InputError
from precision.measuring import Config, Measurement
from precision.progress import Task, progress
from precision.scene.case import Case
from precision.truth import Truth

COLUMNS = {"triangle": int, "attribute": object, "error": float, "slide_px": float, "centres_only": bool}
COLUMNS |= {"error_off_slivers": float, "slide_off_slivers_px": float}
ROUNDINGS = [Fraction(4096 - 127 * k, 4096) for k in range(16)]  # scales of clip space, over a whole binade
SEARCH_SHARE = 0.9  # of the time; the rest is kept for the samples
NEAR, ANYWHERE, REACH = 2**13, 2**12, 12  # samples in all, and how many pixels the first lie from a hot point


@dataclass(frozen=True)
class CaseProof:
    """`table` has a row for each triangle and component: its limits, and the worst that was found."""

    table: pd.DataFrame
    decisions: list[ClipDecision]  # the limits hold while these fall as they do here
    unreached: list[int]  # triangles in view, of which nothing is proven because time ran out
    roundings: int  # how many were sampled for the worst found: fewer than ROUNDINGS if time ran out

    @property
    def error(self) -> float:
        """Over every triangle and component."""
        return self._largest("error")

    @property
    def slide_px(self) -> float:
        return self._largest("slide_px")

    def _largest(self, column: str) -> float:
        largest = float(np.fmax.reduce(self.table[column].to_numpy(float), initial=0))
        return math.inf if self.unreached else largest


def prove_case(case: Case, config: Config, time_limit: float) -> CaseProof:
    """Limits at every point of each triangle, under every rounding of the inputs and the operations."""
    method = config.settings.method_name
    if isinstance(config.settings.method, str) and method.startswith(("incremental", "spans", "unsplit")):
        raise InputError(
            f"no bound can be proven for the method {method}, which steps or counts in whole pixels"
        )
    rounding_of(config.number)  # refuses a type of one's own
    end, last_sample = (time.monotonic() + share * time_limit for share in (SEARCH_SHARE, 1))
    case = config.fitting(case).without_shader()
    if all(c.sampling == "centre" for c in case.components):  # where a pixel centre's 1/w is the point's own
        config = replace(config, settings=replace(config.settings, sample_w="own"))
    left, right, top, bottom = Truth(case).boxes
    area = (right - left) * (bottom - top)
    waiting = [int(t) for t in np.argsort(-area, kind="stable")[: np.count_nonzero(area > 0)]]
    rows: list[tuple[Any, ...]] = []
    decisions: list[ClipDecision] = []
    hot: list[np.ndarray] = []
    with progress(Task("triangles", len(waiting))) as task:
        while waiting and time.monotonic() < end:
            one = case.take(triangle := waiting[0])
            try:
                prover = TriangleProver(Measurement(one, config), end + GRACE)
                limits = {
                    c.name: limit for i, c in enumerate(one.components) if (limit := prover.limit(i, end))
                }
            except TimeoutError:
                break
            if time.monotonic() > end and any(math.inf in limit[:2] for limit in limits.values()):
                break
            del waiting[0]
            task.advance()
            decisions += dict.fromkeys(prover.decisions(triangle))
            rows += [
                (triangle, name, *(getattr(limit, column) for column in list(COLUMNS)[2:]))
                for name, limit in limits.items()
            ]
            hot += [np.vstack([np.full(each.hot.shape[1], triangle), each.hot]) for each in limits.values()]
    table = (
        pd.DataFrame(rows, columns=list(COLUMNS))
        .astype(COLUMNS)
        .sort_values("triangle", kind="stable", ignore_index=True)
    )
    drawn = list(_found(case, config, np.unique(table.triangle), hot, last_sample + GRACE)) if rows else []
    if not drawn:
        return CaseProof(table.assign(found=math.nan, found_slide_px=math.nan), decisions, sorted(waiting), 0)
    found = pd.concat(drawn).groupby(level=[0, 1]).max()
    return CaseProof(table.join(found, on=["triangle", "attribute"]), decisions, sorted(waiting), len(drawn))


def _found(
    case: Case, config: Config, triangles: np.ndarray, hot_points: list[np.ndarray], deadline: float
) -> Iterator[pd.DataFrame]:
    """The worst error and slide at sampled pixels, in the case as it is and then under other roundings."""
    part, random = case.take(triangles), np.random.default_rng(0)
    truth, fewer = Truth(part), 1 if config.number.compiles else 2**8
    which = random.integers(len(triangles), size=ANYWHERE // fewer)
    left, right, top, bottom = (side[which] for side in truth.boxes)
    points = np.array([which, random.integers(left, right), random.integers(top, bottom)])
    if (hot := np.hstack(hot_points)).size:
        near = hot[:, random.integers(hot.shape[1], size=NEAR // fewer)]
        moved = near[1:] + random.uniform(-1, 1, near[1:].shape) ** 3 * REACH
        moved = np.clip(moved, 0, np.array(case.viewport)[:, None] - 1)
        points = np.hstack([points, np.vstack([np.searchsorted(triangles, near[0]), moved]).astype(np.int64)])
    which, x, y = np.unique(points, axis=1)

    def drawn(scale: Fraction) -> pd.DataFrame:
        again = Measurement(part.scaled(scale), config, truth)
        if case.samples == 1:
            return again.at(x + 0.5, y + 0.5, which)
        return again.table(again.tiles(np.column_stack([x, y])))  # a point has no samples to be covered by

    last = 0.0  # seconds, that a rounding takes
    for scale in ROUNDINGS:
        if (start := time.monotonic()) + last > deadline:
            return
        rows = drawn(scale)
        rows = rows[rows.status.isin(["ok", "double", "nonfinite"])]
        sizes = rows[["error", "slide_px"]].abs().mask(rows.status == "nonfinite", math.inf, axis=0)
        worst = sizes.groupby([triangles[rows.triangle], rows.attribute.astype(str).to_numpy()]).max()
        last = time.monotonic() - start
        yield worst.set_axis(["found", "found_slide_px"], axis=1)
