"""Clipping a large mesh: most of its triangles need none, and the others are cut a batch at a time."""

import numpy as np

from precision.numbers.value import where
from precision.pipeline.clip import clip, distance
from precision.pipeline.settings import Frame, Settings
from precision.pipeline.vertices import Triangles

FEW, BATCH = 2**10, 2**15


def clip_many(triangles: Triangles, frame: Frame, settings: Settings) -> tuple[Triangles, np.ndarray]:
    """What `clip` gives."""
    if (count := len(triangles.source)) <= FEW:
        return clip(triangles, frame, settings)
    parts, lost = [], []
    for start in range(0, count, BATCH):
        batch = triangles.take(slice(start, start + BATCH))
        inside = np.ones(batch.is_cut.shape, bool)
        for plane in settings.planes:
            d = distance(plane, batch.position, frame, settings)
            inside &= (d >= 0) & d.finite()
        whole = inside[:, 0] & inside[:, 1] & inside[:, 2]
        if whole.all():
            parts.append(_as_pieces(batch, frame, settings))
            continue
        pieces, gone = clip(batch.take(np.flatnonzero(~whole)), frame, settings)
        if whole.any():
            pieces = Triangles.joined(
                [pieces, _as_pieces(batch.take(np.flatnonzero(whole)), frame, settings)]
            )
            pieces = pieces.take(np.argsort(pieces.source, kind="stable"))
        parts.append(pieces)
        lost.append(gone)
    if not lost:  # nothing was clipped, so no copy is needed
        return _as_pieces(triangles, frame, settings), triangles.source[:0]
    return Triangles.joined(parts), np.concatenate(lost)


def _as_pieces(whole: Triangles, frame: Frame, settings: Settings) -> Triangles:
    flat = np.array([q == "flat" and settings.flat_from == "triangle" for q in whole.qualifiers], bool)
    if not flat.any():
        return whole
    return whole._replace(attribute=where(flat, whole.attribute[:, frame.provoking, None], whole.attribute))
