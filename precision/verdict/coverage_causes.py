"""Why a pixel is drawn too seldom or too often: holes, seams, edges that move, and lost triangles."""

from itertools import pairwise, product

import numpy as np

from precision.measuring import Budget, Measurement, Points, Scanner, load_triangles
from precision.verdict.blame import STAGES
from precision.verdict.symptom import Cause, Spot

LOSSES = {  # the stage of each, and its words
    "position": ("input", "a clip position overflows"),
    "distance": ("clipping", "its distance to a clip plane overflows"),
    "cut w": ("clipping", "the clipper's w rounds to 0"),
    "given w": ("arithmetic", "a vertex has w = 0, and no plane clips it away"),
    "window": ("arithmetic", "a window position overflows"),
    "edges": ("arithmetic", "its edge functions overflow"),
    "dropped": ("arithmetic", "rounding clips it away, or leaves it no area"),
}
EFFECTS = {
    "lost": "leaves none of it",
    "holes": "opens a crack between triangles that truly meet",
    "seam": "makes triangles overlap that truly only meet",
}
DECIDERS = STAGES | {
    "clipping": "rounding in the clipper",
    "arithmetic": "rounding in the projection or the coverage test",
}


def hits_by_stage(budget: Budget, points: Points) -> dict[str, int]:
    """How often some points are drawn in all: in truth, and as each stage's errors are switched on."""
    rasters = {
        "clipping": budget.exact_raster(subpixel_bits=None),
        "snapping": budget.exact_raster(),
        "arithmetic": budget.measurement.raster,
    }
    hits = {"truth": points.covered, "input": budget.stored.covers(*points[:3])}
    hits |= {s: Scanner(budget.measurement.truth, r).fragments(points).hits for s, r in rasters.items()}
    return {stage: int(each.sum()) for stage, each in hits.items()}


def deciding_stage(hits: dict[str, int]) -> str:
    """That from which on they are drawn as often as they finally are."""
    return next((now for now, before in pairwise(reversed(hits)) if hits[now] != hits[before]))


def coverage_cause(drawing: Measurement, spot: Spot, reason: str) -> Cause | None:
    """Why a symptom's pixel is drawn wrongly."""
    if reason == "lost" and (loss := why_lost(drawing, spot.triangle)) != "dropped":
        return Cause(LOSSES[loss][0], loss != "given w", LOSSES[loss][1])
    triangles = np.array([spot.triangle])
    if reason in ("holes", "seam"):  # a pixel may pass to another triangle, so all that are near it count
        around = np.add((spot.x, spot.y), list(product((-1, 0, 1), repeat=2)))
        tiles = drawing.tiles(around.clip(0, np.subtract(drawing.case.viewport, 1)))
        triangles = np.unique(np.concatenate([tile.fragments.triangle for tile in tiles]))
    part = drawing.part(triangles, [])
    samples = next(part.tiles([(spot.x, spot.y)])).fragments.each_sample()
    for row in np.flatnonzero(samples.covered != samples.hits):
        x, y = (np.full(len(triangles), column[row]) for column in (samples.x, samples.y))
        hits = hits_by_stage(Budget(part), part.scanner.points(np.arange(len(triangles)), x, y))
        if hits["arithmetic"] != hits["truth"]:
            stage = deciding_stage(hits)
            effect = EFFECTS.get(reason, "moves that edge")
            return Cause(stage, stage != "snapping", f"{DECIDERS[stage]}, which {effect}")
    return None


def why_lost(measurement: Measurement, triangle: int) -> str:
    """One of `LOSSES`."""
    alone = measurement.part([triangle])
    raster = alone.raster
    at_eye = raster.pieces.position[..., 3] == 0
    tests = {
        "position": not load_triangles(alone.case, alone.config).position.finite().all(),
        "distance": len(raster.lost) and not len(raster.pieces.source),
        "cut w": len(raster.lost) and (at_eye & raster.pieces.is_cut).any(),
        "given w": len(raster.lost) and at_eye.any(),
        "window": len(raster.lost),
    }
    if cause := next((cause for cause, holds in tests.items() if holds), None):
        return cause
    overflows = any(alone.scanner.fragments(points).broken.any() for points in alone.scanner.frame(2**14))
    return "edges" if overflows else "dropped"
