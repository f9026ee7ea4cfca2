"""From a draw's vertices to its fragments, through the one pipeline."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from precision.measuring.config import Config
from precision.measuring.culling import Reach
from precision.measuring.frames.running import FLOAT64
from precision.measuring.frames.vertices import Vertices
from precision.measuring.scanner import WIDE
from precision.numbers.value import Value, where
from precision.pipeline.depth import piece_biases
from precision.pipeline.rasterize import rasterize
from precision.pipeline.samples import centroid, sample_offsets
from precision.pipeline.settings import Framebuffer, Settings
from precision.pipeline.vertices import Triangles
from precision.pipeline.widening import line_strips, point_squares
from precision.scene.frames.frame import Frame, depth_target
from precision.scene.frames.schema import Draw
from precision.truth import expanded

BATCH = 2**16  # pixels that are tested at a time
# Of a pixel. True coverage rounds each vertex to this, so that an edge through a pixel's centre stays there.
TRUE_GRID = 2.0**-30
CLIP_W, POINT_COORD = "gl_Position.w", ("gl_PointCoord.x", "gl_PointCoord.y")


class Box(NamedTuple):
    """Pixels of a target, with y downward. The right and the bottom are outside it."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of(cls, rectangle: Sequence[int] | None, frame: Frame, target: str) -> Box:
        """From the API's x, y, width and height; or else all of the target."""
        x, y, width, height = rectangle or (0, 0, *frame.size(target))
        top = frame.size(target)[1] - y - height if frame.rows_run_up else y
        return cls(x, top, x + width, top + height)

    def within(self, other: Box) -> Box:
        left, top = max(self.left, other.left), max(self.top, other.top)
        return Box(
            left, top, max(min(self.right, other.right), left), max(min(self.bottom, other.bottom), top)
        )

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)


class Covered(NamedTuple):
    """Pixels of the target, in order of drawing, at which a piece covers a sample."""

    piece: np.ndarray
    x: np.ndarray
    y: np.ndarray
    samples: np.ndarray  # (pixels, samples) which it covers

    def take(self, rows: np.ndarray) -> Covered:
        return self if len(rows) == len(self.x) else Covered(*(each.take(rows, axis=0) for each in self))


def exact_config(config: Config) -> Config:
    """A pipeline that snaps nothing and keeps a constant constant, with the ties that `config` has."""
    coverage = config.settings.coverage.replace("scanlines", "top_left")
    ties = {"window_y": config.settings.window_y, "coverage": coverage}
    settings = Settings(method="difference", slivers="plain", setup_from="unsnapped", **ties)  # type: ignore[arg-type]
    return Config(FLOAT64, FLOAT64, FLOAT64, settings)


class Geometry:
    """A draw's primitives, set up for a `box` of its target. `carried` has each varying's qualifier."""

    def __init__(
        self,
        frame: Frame,
        draw: Draw,
        vertices: Vertices,
        carried: Mapping[str, str],
        config: Config,
        is_exact: bool,
        shift: tuple[float, float],
        box: Box,
    ) -> None:
        self.frame, self.draw, self.vertices, self.target = frame, draw, vertices, depth_target(draw)
        self.config = config = exact_config(config) if is_exact else config
        self.viewport = viewport = Box.of(draw.viewport, frame, self.target)
        self.box = box.within(viewport)
        self.conventions = Framebuffer(
            max(viewport.right - viewport.left, 1),
            max(viewport.bottom - viewport.top, 1),
            frame.y_axis == "up",
            frame.depth_range == "zero-to-one",
            0 if frame.provoking == "first" else 2,
            frame.samples_in(self.target),
        )
        self.offsets = sample_offsets(self.conventions.samples, frame.rows_run_up)
        carried = {**carried, **dict.fromkeys(POINT_COORD * (draw.topology == "points"), "smooth")}
        self.components = {name: index for index, name in enumerate([*carried, "depth"])}
        with np.errstate(all="ignore"):
            corners, self.primitive, self.is_front = self._triangles(list(carried), shift)
        self.lost = 0
        if len(corners):
            self._set_up(self._loaded(corners, carried), is_exact)

    def _set_up(self, triangles: Triangles, is_exact: bool) -> None:
        self.raster = rasterize(triangles, self.conventions, self.config.settings)
        if is_exact:
            x, y = (np.rint(v.floats() / TRUE_GRID) * TRUE_GRID for v in (self.raster.x, self.raster.y))
            self.raster.x, self.raster.y = FLOAT64.of(x), FLOAT64.of(y)
        self.lost = len(np.unique(self.primitive[self.raster.lost]))
        self._boxes, self._reach = self.raster.boxes(), Reach(self.raster)
        self._bias = self._biases()

    def _triangles(self, carried: list[str], shift: tuple[float, float]) -> tuple[np.ndarray, ...]:
        """(triangles, 3, position and carried) for those that are not culled; their primitives; and faces."""
        draw, vertices, conventions = self.draw, self.vertices, self.conventions
        own = [name for name in carried if name not in POINT_COORD]
        vertex = np.column_stack([vertices.position, *map(vertices.result, own)])
        if any(shift):
            per_pixel = 2 / conventions.width, (-2 if conventions.y_up else 2) / conventions.height
            vertex[:, :2] += np.multiply(shift, per_pixel) * vertex[:, 3:4]
        corners = vertices.assembly.corners
        if corners.shape[1] == 3:
            is_broken = ~np.isfinite(vertex[:, :4]).all(axis=1)[corners].all(axis=1)
            is_beyond = np.bitwise_and.reduce(self._sides(vertex)[corners.T]) > 0
            kept = np.flatnonzero(~is_beyond | is_broken)
            is_front = self._is_front(vertex[:, :4][corners[kept]])
            culled = {"none": [], "back": [False], "front": [True], "both": [False, True]}[draw.cull]
            shows = ~np.isin(is_front, culled) | is_broken[kept]
            return vertex[corners[kept[shows]]], kept[shows], is_front[shows]
        if corners.shape[1] == 2:
            halves = line_strips(vertex[corners], float(draw.line_width), conventions)
        else:
            sizes = vertices.result("gl_PointSize", 1.0)[corners[:, 0]]
            halves = point_squares(vertex[corners[:, 0]], sizes, conventions)
        return halves, np.arange(len(halves)) // 2, np.ones(len(halves), bool)

    def _sides(self, vertex: np.ndarray) -> np.ndarray:
        """A bit for each side of the box that a vertex is beyond, by more than rounding could move it."""
        conventions, sides = self.conventions, np.zeros(len(vertex), np.uint8)
        x, y, w = vertex[:, 0], -vertex[:, 1] if conventions.y_up else vertex[:, 1], vertex[:, 3]
        doubt = 16 * float(
            max(each.spacing(Fraction(1)) for each in (self.config.number, self.config.storage))
        )
        for axis, (v, size) in enumerate([(x, conventions.width), (y, conventions.height)]):
            low, high = (2 * (self.box[axis + n] - self.viewport[axis]) / size - 1 for n in (0, 2))
            margin = 4 / size + doubt
            is_before, is_after = (w > 0) & (v < (low - margin) * w), (w > 0) & (v > (high + margin) * w)
            sides |= (is_before + 2 * is_after).astype(np.uint8) << 2 * axis
        return sides

    def _is_front(self, position: np.ndarray) -> np.ndarray:
        p, q, r = np.moveaxis(position[..., [0, 1, 3]], 1, 0)
        turns_left = (p * np.cross(q - p, r - p)).sum(axis=1) > 0  # in clip space, whatever the signs of w
        front_face = self.draw.front_face or self.frame.front_face
        return (turns_left == self.conventions.y_up) == (front_face == "counterclockwise")

    def _loaded(self, corners: np.ndarray, carried: Mapping[str, str]) -> Triangles:
        config, count = self.config, len(corners)
        with_depth = np.concatenate([corners[..., 4:], np.zeros((count, 3, 1))], axis=-1)
        position = config.number.of(config.storage.of(corners[..., :4]))
        attribute = config.number.of((config.attribute_storage or config.storage).of(with_depth))
        weight, qualifiers = config.number.of(np.ones((count, 3))), (*carried.values(), "depth")
        return Triangles(
            position, weight, attribute, qualifiers, np.arange(count), np.zeros((count, 3), bool)
        )

    def _biases(self) -> Value | None:
        bias, format = self.draw.bias, self.frame.target[self.target].depth
        if not ((bias.constant or bias.slope) and format and self.vertices.assembly.corners.shape[1] == 3):
            return None
        near, far = self.draw.depth_range
        terms = [
            np.array(Fraction(x), object) for x in (bias.constant, bias.slope * abs(far - near), bias.clamp)
        ]
        return piece_biases(self.raster, np.arange(len(self.raster.pieces.source)), terms, format)

    @property
    def bytes(self) -> int:
        """With its set-up, which takes about forty numbers a piece for each component."""
        return (len(self.primitive) + 10) * (len(self.components) + 2) * 40 * 8

    def triangle(self, piece: np.ndarray) -> np.ndarray:
        """Indices into `primitive` and `is_front`."""
        return self.raster.pieces.source[piece]

    def covered(self, mask: np.ndarray | None) -> Iterator[Covered]:
        """Batches of the pixels that are drawn within the box, and where any `mask` is true."""
        for piece, x, y in self._candidates(self.box) if len(self.primitive) else ():
            if mask is not None:
                wanted = np.flatnonzero(mask[y, x])
                piece, x, y = piece[wanted], x[wanted], y[wanted]
            if len(piece):
                at_x, at_y = self._centres(x, y)
                tests = [self.raster.covers(piece, at_x + dx, at_y + dy)[0] for dx, dy in self.offsets]
                if len(rows := np.flatnonzero(np.any(tests, axis=0))):
                    yield Covered(piece, x, y, np.stack(tests, axis=1)).take(rows)

    def _candidates(self, box: Box) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        x0, y0 = self.viewport[:2]
        half = 0.5 + abs(self.offsets).max()
        with np.errstate(invalid="ignore"):
            first, stop = np.ceil(self._boxes[::2] - half), np.floor(self._boxes[1::2] + half)
        left, right = (np.clip(x + x0, box.left, box.right).astype(np.int64) for x in (first[0], stop[0]))
        top, bottom = (np.clip(y + y0, box.top, box.bottom).astype(np.int64) for y in (first[1], stop[1]))
        for piece, y in expanded(top, np.where(left < right, bottom, top), BATCH):
            start, end = left[piece], right[piece]
            if len(wide := np.flatnonzero(end - start > WIDE)):
                reach = [
                    self._reach.columns(piece[wide], y[wide] - y0 + 0.5 + dy, dx) for dx, dy in self.offsets
                ]
                ends = np.array([np.min(reach, axis=0)[0], np.max(reach, axis=0)[1]]) + x0
                start[wide], end[wide] = np.clip(ends, start[wide], end[wide])
            for row, x in expanded(start, end, BATCH):
                yield piece[row], x, y[row]

    def _centres(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return x + (0.5 - self.viewport.left), y + (0.5 - self.viewport.top)

    def points(self, covered: Covered, is_centroid: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Where the pixels' values are evaluated, in the viewport."""
        x, y = self._centres(covered.x, covered.y)
        if not is_centroid:
            return x, y
        dx, dy = self.offsets.T[..., None]
        return centroid(x, x + dx, covered.samples.T), centroid(y, y + dy, covered.samples.T)

    def varying(self, name: str, piece: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        if name not in self.components:  # the gl_PointCoord of what is no point
            return np.zeros(len(piece))
        return self.config.varying.of(self.raster.shade(self.components[name], piece, x, y)).floats()

    def depth(self, piece: np.ndarray, x: np.ndarray, y: np.ndarray) -> Value:
        """Window depth, in the draw's range and with its bias."""
        depth, corners = self.raster.shade(self.components["depth"], piece, x, y), self.raster.window.depth
        # Hardware steps depth along a plane, so layers that face the eye tie, whatever the method.
        is_level = (corners[:, 0] == corners[:, 1]) & (corners[:, 0] == corners[:, 2])
        if is_level.any() and self.config.settings.method == "barycentric":
            depth = where(is_level[piece], corners[:, 0][piece], depth)
        near, far = self.draw.depth_range
        if (near, far) != (0, 1):
            depth = near + depth * (far - near)
        return depth if self._bias is None else depth + self._bias[piece]
