"""Which raster a method needs, and the two that clip a triangle but interpolate from its own vertices."""

from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np

from precision.numbers.value import Value, concatenate
from precision.pipeline import unsplit
from precision.pipeline.clip import clip_many
from precision.pipeline.methods import Corners, Method, barycentric, is_unclipped, with_weight_varying
from precision.pipeline.project import rows_run_up
from precision.pipeline.raster import Formula, Raster, UnclippedRaster
from precision.pipeline.settings import Framebuffer, Settings
from precision.pipeline.vertices import Triangles


def rasterize(triangles: Triangles, frame: Framebuffer, settings: Settings) -> Raster:
    settings = settings.for_samples(frame.samples)
    if settings.method == "homogeneous":
        return UnclippedRaster(triangles, frame, settings)
    if settings.method == "unsplit":
        return UnsplitRaster(triangles, frame, settings)
    pieces, lost = clip_many(triangles, frame, settings)
    if is_unclipped(settings.method):
        whole = triangles.take(np.searchsorted(triangles.source, pieces.source))
        return VisibilityRaster(pieces, whole, lost, frame, settings)
    return Raster(pieces, lost, frame, settings)


def only_interpolates(method: object) -> bool:
    """Whether a method leaves the pieces, and the pixels that they draw, as most methods do."""
    return method not in ("homogeneous", "unsplit") and not is_unclipped(method)


class VisibilityRaster(Raster):
    """A visibility buffer: `clipped` pieces cover pixels, and each takes values from its whole triangle."""

    def __init__(
        self, clipped: Triangles, whole: Triangles, lost: np.ndarray, frame: Framebuffer, settings: Settings
    ) -> None:
        super().__init__(clipped, lost, frame, settings)
        self.clipped, self.pieces = self.pieces, whole
        method = settings.method if is_unclipped(settings.method) else "homogeneous"
        self._shading = UnclippedRaster(whole, frame, replace(settings, method=method, subpixel_bits=None))

    def remade(self, pieces: Triangles, settings: Settings) -> Raster:
        clipped = self.clipped.as_type(pieces.position.type)
        return VisibilityRaster(clipped, pieces, self.lost, self.frame, settings)

    def interpolation(self, component: int) -> Formula:
        return self._shading.interpolation(component)


class UnsplitRaster(Raster):
    """Each triangle is its own piece, which fills its clipped `outline`. See unsplit.py."""

    def __init__(self, triangles: Triangles, frame: Framebuffer, settings: Settings) -> None:
        super().__init__(triangles, triangles.source[:0], frame, replace(settings, vertex_order="given"))
        rows = np.arange(len(triangles.source))[:, None]
        led = (np.arange(3) + frame.provoking) % 3  # the provoking vertex comes first
        position = triangles.position[:, led]
        self._order = rows, led[unsplit.anchor_first(position[..., 1], position[..., 3])]

        (vertex, owner, _), lost = unsplit.outlines(position, frame, settings)
        sizes = np.bincount(owner, minlength=len(rows))[:, None]
        # As many columns as the longest needs, in whole triples. A shorter one repeats its last vertex.
        nth = np.minimum(np.arange(-(-sizes.max(initial=3) // 3) * 3), sizes - 1)
        xs, ys, ws = ((v[:, led[0]], v[:, led[1]], v[:, led[2]]) for v in (self.x, self.y, self._w))
        nth = np.where(unsplit.winding(xs, ys, ws)[:, None], nth, sizes - 1 - nth)
        index = np.where(sizes > 0, np.searchsorted(owner, rows) + nth, len(owner))
        x, y, _ = unsplit.project(vertex, frame, settings)
        nowhere = self.number.of([-1])
        self.outline = [concatenate([unsplit.fixed_point(v, settings), nowhere])[index] for v in (x, y)]
        self.drawable = ~lost & (self.outline[0].finite() & self.outline[1].finite()).all(axis=1)
        self.lost = triangles.source[~self.drawable]

    @property
    def _w(self) -> Value:
        return self.pieces.position[..., 3]

    def _place(self) -> None:
        self.window = unsplit.project(self.pieces.position, self.frame, self.settings)
        self.x, self.y = (unsplit.fixed_point(v, self.settings) for v in self.window[:2])

    def remade(self, pieces: Triangles, settings: Settings) -> Raster:
        return UnsplitRaster(pieces, self.frame, settings)

    def boxes(self) -> np.ndarray:
        x, y = (v.floats() + 0.5 for v in self.outline)
        if rows_run_up(self.frame, self.settings):
            y = self.frame.height - y
        return np.where(self.drawable, [x.min(1), x.max(1), y.min(1), y.max(1)], -1.0)

    @cached_property
    def _reach(self) -> np.ndarray:
        return np.fmax(abs(self.boxes()).max(axis=0), max(self.frame.width, self.frame.height))

    def coverage(self) -> Formula:
        count = self.outline[0].data.shape[1]

        def formula(*values: Any) -> Any:
            *coordinates, x, y = *chain(*values[:-2]), *values[-2:]
            return unsplit.covers_outline(coordinates[:count], coordinates[count:], x - 0.5, y - 0.5)

        return self._formula(formula, [v[:, i : i + 3] for v in self.outline for i in range(0, count, 3)])

    def interpolation(self, component: int) -> Formula:
        qualifier = self.pieces.qualifiers[component]
        if qualifier == "flat":
            return super().interpolation(component)
        x, y = self.x[self._order], self.y[self._order]
        a = self.window.depth if qualifier == "depth" else self.pieces.attribute[..., component]
        offsets = (unsplit.from_anchor(v, self.settings.subpixel_bits) for v in (x, y))
        values = (v[self._order] for v in (self._w, a, self.pieces.weight))
        method = self._method(qualifier)

        def formula(*values: Any) -> Value:
            xs, ys, *corners, x, y = values
            anchor_x, anchor_y = (x - 0.5) - xs[0], (y - 0.5) - ys[0]
            return method(Corners(*corners), anchor_x, anchor_y)

        return self._formula(formula, [x, y, *offsets, *values])

    def _method(self, qualifier: str) -> Method:
        if self.settings.method != "unsplit":  # the budget asks what these vertices give by the plain formula
            return partial(self._plainly, qualifier)
        if qualifier == "depth":
            return partial(unsplit.depth, zero_to_one=self.frame.zero_to_one)
        if qualifier == "noperspective":
            return unsplit.noperspective
        divides = self.settings.weight_as == "varying" and (self.pieces.weight != 1).any()
        return partial(with_weight_varying, unsplit.smooth) if divides else unsplit.smooth

    def _plainly(self, qualifier: str, t: Corners, x: Value, y: Value) -> Value:
        ones = (x.type.of(1),) * 3
        corners = t if qualifier == "smooth" else t._replace(w=ones, k=ones)
        value = barycentric(corners, x, y)
        return (value + 1) / 2 if qualifier == "depth" and not self.frame.zero_to_one else value
