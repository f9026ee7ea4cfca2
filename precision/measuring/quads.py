"""The 2 × 2 quads that fragments are shaded in, with their helper pixels, and the derivatives across them."""

from functools import cache
from typing import Any

import numpy as np

from precision.languages.spirv.derivatives import Quad
from precision.measuring.fragments import Fragments
from precision.numbers import names
from precision.pipeline.project import rows_run_up
from precision.pipeline.raster import Raster
from precision.pipeline.samples import quad_steps, sample_number
from precision.scene.case import Case

HAIR = 2.0**-8  # px, the width under which a piece is one


class Quads:
    """The quads of some drawn fragments. Each piece has its own, and so has each sample that is shaded alone.

    `lanes` is (4, quads): for the first row's two pixels and then the second's, an index into the fragments
    followed by the `helpers`, which are the quads' other pixels.
    """

    def __init__(self, case: Case, raster: Raster, fragments: Fragments) -> None:
        (width, height), samples = case.viewport, fragments.samples
        upward = rows_run_up(raster.frame, raster.settings) or (case.api == "gl" and case.y_axis == "up")
        onward = -1 if upward else 1  # from a quad's first row to its second, in the picture
        self.drawn = np.flatnonzero(fragments.hits)
        x, y, piece = (v[self.drawn] for v in (fragments.x, fragments.y, fragments.piece))
        across, down = quad_steps(x, y, height if upward else None)
        column, row = across < 0, down != onward
        if samples is not None and len(samples.x) == 1:
            piece = piece * case.samples + sample_number(samples.x[0, self.drawn], case.samples)
        key = (piece * (height + 2) + y.astype(np.int64) - onward * row) * width + x.astype(np.int64) - column
        _, leader, self.quad = np.unique(key, return_index=True, return_inverse=True)
        self.lane = 2 * row + column
        self.lanes = np.full((4, len(leader)), -1)
        self.lanes[self.lane, self.quad] = self.drawn

        lane, quad = np.nonzero(self.lanes < 0)
        self.lanes[lane, quad] = len(fragments.x) + np.arange(len(quad))
        own = leader[quad]
        dx, dy = lane % 2 - column[own], onward * (lane // 2 - row[own])
        self.helpers = moved(raster, fragments.take(self.drawn[own]), dx, dy)

    def derivatives(self, values: Any, kind: str) -> tuple[Any, Any]:
        """d/dx and d/dy of numbers at the fragments and then the helpers. `places` tells whose each is."""
        ends = ((self.lanes[lanes].ravel() for lanes in _ends(axis, kind)) for axis in "xy")
        ddx, ddy = (values[second] - values[first] for first, second in ends)
        return ddx, ddy

    def places(self, kind: str) -> np.ndarray:
        """For each drawn fragment, its place among the derivatives: a whole quad shares a coarse one."""
        return self.quad if kind == "coarse" else self.lane * self.lanes.shape[1] + self.quad


@cache
def _ends(axis: str, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """The lanes that a shader's derivative runs from and to, in each lane that has one of its own."""
    weights = Quad().derivative(f"DPd{axis}{kind.title()}", names.number("float64").of(np.eye(4))).floats()
    weights = weights[:1] if kind == "coarse" else weights
    return weights.argmin(axis=1), weights.argmax(axis=1)


def moved(raster: Raster, fragments: Fragments, dx: np.ndarray, dy: np.ndarray) -> Fragments:
    """Other pixels as the same pieces shade them, whether or not they draw them."""
    if samples := fragments.samples:
        x, y, piece = np.broadcast_arrays(samples.x + dx, samples.y + dy, fragments.piece)
        drawn = raster.covers(piece.ravel(), x.ravel(), y.ravel())[0].reshape(x.shape)
        samples = samples._replace(x=x, y=y, piece=np.where(drawn, piece, -1))
    piece = np.where((dx == 0) & (dy == 0), fragments.piece, _stand_ins(raster, fragments.piece))
    return fragments._replace(x=fragments.x + dx, y=fragments.y + dy, piece=piece, samples=samples)


def _stand_ins(raster: Raster, piece: np.ndarray) -> np.ndarray:
    """The piece that gives each piece's helpers their values: itself, unless it is a hair.

    Where an edge meets a corner of the frame, rounding in the clipper leaves a piece with next to no width,
    and no slope across it. A GPU's guard band leaves none, so the triangle's largest piece stands in.
    """
    source = raster.pieces.source
    alike = source[1:] == source[:-1]
    if not len(split := np.flatnonzero(np.append(alike, False) | np.append(False, alike))):
        return piece
    x, y, source = raster.x[split].floats(), raster.y[split].floats(), source[split]
    with np.errstate(all="ignore"):
        area = abs((x[:, 1] - x[:, 0]) * (y[:, 2] - y[:, 0]) - (y[:, 1] - y[:, 0]) * (x[:, 2] - x[:, 0]))
        is_hair = area < HAIR * np.maximum(np.ptp(x, axis=1), np.ptp(y, axis=1))
    largest = np.lexsort([-area, source])[np.searchsorted(source, source)]
    nth = np.searchsorted(split, piece).clip(max=len(split) - 1)
    return np.where((split[nth] == piece) & is_hair[nth], split[largest[nth]], piece)
