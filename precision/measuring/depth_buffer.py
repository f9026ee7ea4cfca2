"""What our pipeline hands to the depth test: each sample's depth with its object's bias, as it is stored."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np

from precision.measuring.config import Config
from precision.measuring.fragments import Fragments
from precision.measuring.tiles import Tile
from precision.numbers.value import Value, concatenate
from precision.pipeline.depth import piece_biases, stored_depth
from precision.pipeline.raster import Raster
from precision.scene.case import Case
from precision.scene.objects import DepthBuffer


def tested_depth(case: Case) -> int | None:
    """The index of the component that is window depth, if there is one and anything to test it against."""
    if case.depth_test == "off" or not (len(case) > 1 or case.depth_buffer or case.has_bias):
        return None
    return case.window_depth


def with_stored(tile: Tile, stored: np.ndarray, case: Case) -> Tile:
    """`tile` with each sample's stored depth. A buffer also gives the table a column of each row's least."""
    if case.depth_buffer:
        count = len(tile.fragments.samples.x) if tile.fragments.samples else 1
        least = np.fmin.reduce(stored.reshape(-1, count), axis=1)
        nothing = np.broadcast_to(np.nan, least.shape)
        outputs = [
            each.with_columns({"stored": least if index == case.window_depth else nothing})
            for index, each in enumerate(tile.outputs)
        ]
        tile = tile._replace(outputs=outputs)
    return tile._replace(stored=stored)


class DepthWriter:
    """The way from a raster's depth, which is the case's component `index`, into the case's buffer.

    The near and the far plane are at the two ends of `span`.
    """

    def __init__(
        self, case: Case, config: Config, raster: Raster, index: int, span: Sequence[Any] = (0, 1)
    ) -> None:
        self.case, self.raster, self.index = case, raster, index
        self.span = None if tuple(span) == (0, 1) else span
        self.varying, self.rules = config.varying_of(case.components[index]), config.settings.depth_rules
        self.bias = self._biases() if case.has_bias else None
        # Direct3D adds the bias to the vertices, where a raster has any. The others add it to each fragment.
        self.at_vertices = (
            case.api == "d3d" and self.rules == "api" and type(raster) is Raster and not self.span
        )
        if self.bias is not None and self.at_vertices:
            self.raster = copy(raster)
            self.raster.window = raster.window._replace(depth=raster.window.depth + self.bias[:, None])
            self.raster._shaders = {}

    def _biases(self) -> Value:
        """One for each piece."""
        case, raster = self.case, self.raster
        terms = np.array([[o.bias.constant, o.bias.slope, o.bias.clamp] for o in case.objects], object)
        owner = np.asarray(case.owner)[raster.pieces.source]
        biased = (terms[:, :2] != 0).any(axis=1)[owner]
        format = (case.depth_buffer or DepthBuffer()).format
        biases = piece_biases(raster, np.flatnonzero(biased), terms[owner[biased]].T, format)
        return concatenate([raster.number.of([0]), biases])[np.cumsum(biased) * biased]

    def interpolated(self, piece: np.ndarray, x: np.ndarray, y: np.ndarray) -> Value:
        return self.raster.shade(self.index, piece, x, y)

    def biased(self, piece: np.ndarray, x: np.ndarray, y: np.ndarray) -> Value:
        """The depth of each piece at its point, as it comes to the buffer."""
        depth = self.interpolated(piece, x, y)
        if self.span:
            near, far = self.span
            depth = near + depth * (far - near)
        return self.varying.of(depth if self.bias is None or self.at_vertices else depth + self.bias[piece])

    def stored(self, samples: Fragments, interpolated: Value | None = None) -> np.ndarray:
        """As float64, and NaN where nothing is drawn. Pass the `interpolated` depths if they are at hand."""
        stored, drawn = np.full(len(samples.x), np.nan), np.flatnonzero(samples.hits)
        if not len(drawn):
            return stored
        if interpolated is None or self.bias is not None:
            depth = self.biased(samples.piece[drawn], samples.x[drawn], samples.y[drawn])
        else:
            depth = interpolated[drawn]
        buffer = self.case.depth_buffer
        stored[drawn] = stored_depth(depth, buffer.format, self.rules) if buffer else depth.floats()
        return stored
