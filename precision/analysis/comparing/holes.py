"""The holes that one table has where the other draws, by the verdict's own rule."""

import numpy as np

from precision.analysis.comparing.pair import PassPair
from precision.analysis.comparing.passes import Pass
from precision.measuring import Fragments
from precision.verdict import Canvas


def count_holes(pair: PassPair) -> int:
    (in_a, drawn_a), (in_b, drawn_b) = (_holes_and_drawn(pair, table) for table in (pair.a, pair.b))
    return int(np.count_nonzero(in_a & drawn_b & ~in_b) + np.count_nonzero(in_b & drawn_a & ~in_a))


def _holes_and_drawn(pair: PassPair, table: Pass) -> tuple[np.ndarray, np.ndarray]:
    """Two masks, indexed by x and y. A table knows what covers the pixels' centres, and nothing between."""
    size = max(pair.a.width, pair.b.width) + 1, max(pair.a.height, pair.b.height) + 1
    layers, (holes, drawn) = np.zeros(size, np.int32), np.zeros((2, *size), bool)
    canvas = Canvas(table.triangles, size, 1, lambda x, y: layers[x.astype(int), y.astype(int)])
    for top, stop in pair.rows():
        rows = table.band(top, stop, [])
        if table.samples > 1:  # a pixel is drawn, covered or visible if one of its samples is
            rank = (rows["status"] == "missed") * 4 + (rows["status"] == "extra") * 2 + ~rows["visible"]
            rows = rows.iloc[np.argsort(rank, kind="stable")]
        rows = rows.drop_duplicates(["triangle", "x", "y"])
        triangle, x, y, visible = (rows[name].to_numpy() for name in ("triangle", "x", "y", "visible"))
        covered, hit = ((rows["status"] != status).to_numpy() for status in ("extra", "missed"))
        np.add.at(layers, (x[covered], y[covered]), 1)
        drawn[x[hit], y[hit]] = True
        hits, piece, broken = hit.astype(int), np.zeros(len(x), int), np.zeros(len(x), bool)
        canvas.add(canvas.read(Fragments(triangle, x + 0.5, y + 0.5, covered, hits, piece, broken, visible)))
    holes[tuple(canvas.picture().hole_pixels.T)] = True
    return holes, drawn
