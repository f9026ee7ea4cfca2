"""A draw whose vertex shader has run, as a case: its triangles in clip space, and what they carry."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from precision.languages.feeds import Traced
from precision.measuring.config import Config, frame_of
from precision.measuring.frames.linking import Linked
from precision.measuring.frames.vertices import Vertices
from precision.pipeline.widening import line_strips, point_squares
from precision.scene.case import Case
from precision.scene.frames.frame import Box, Frame, depth_target
from precision.scene.frames.schema import Draw
from precision.scene.keys import among
from precision.scene.objects import DepthBuffer, Object
from precision.scene.outputs import Component, Qualifier, Sampling
from precision.scene.schema import Conventions

WINDOW_DEPTH, PER_W = "gl_FragCoord.z", "gl_FragCoord.w"
POINT_COORD = ("gl_PointCoord.x", "gl_PointCoord.y")


class Varying(NamedTuple):
    """One number that the fragment shader reads."""

    name: str
    result: str | None = None  # of the vertex shader, if that writes it
    qualifier: Qualifier = "smooth"
    sampling: Sampling = "centre"
    kind: str = "value"

    def component(self, values: np.ndarray) -> Component:
        return Component(self.name, values, self.qualifier, self.sampling, kind=self.kind)


def varyings_of(linked: Linked, vertex: Traced, fragment: Traced) -> tuple[Varying, ...]:
    """All that the fragment shader reads, and window depth. For `PER_W` it is w that is interpolated."""
    shader, found = fragment.shader, {}
    for feed in fragment.streams:
        if output := linked.varyings.get(feed.input):
            port, result = shader.inputs[feed.input], vertex.result_of(output, feed.part)
            said = {x for at in (port.variable, port.place) for x in shader.module.interpolation.get(at, ())}
            found[feed.name] = Varying(
                feed.name,
                result,
                "flat" if "flat" in said else "noperspective" if "noperspective" in said else "smooth",
                "centroid" if "centroid" in said else "centre",
                "integer" if port.kind == "int" else "value",
            )
        elif feed.name in (PER_W, *POINT_COORD):
            found[feed.name] = Varying(feed.name, "gl_Position.w" if feed.name == PER_W else None)
    return *found.values(), Varying(WINDOW_DEPTH, qualifier="depth")


class Assembled:
    """The primitives that may show in a `box` of the draw's target. A line or a point is two triangles.

    They are moved by `shift` pixels. Each triangle of the `case` has its `primitive`, and `is_front`.
    """

    def __init__(
        self,
        frame: Frame,
        draw: Draw,
        vertices: Vertices,
        varyings: Sequence[Varying],
        config: Config,
        shift: tuple[float, float],
        box: Box,
    ) -> None:
        self.frame, self.draw, self.vertices, self.shift = frame, draw, vertices, shift
        self.target, self.config = depth_target(draw), config
        self.viewport = Box.of(draw.viewport, frame, self.target)
        self.box = box.within(self.viewport)
        with np.errstate(all="ignore"):
            corners, self.primitive, self.is_front = self._triangles(varyings)
        self.case = self._case(corners, varyings)

    @cached_property
    def _empty(self) -> Case:
        left, top, right, bottom = self.viewport
        format = self.frame.target[self.target].depth
        conventions: dict[str, Any] = among(Conventions, vars(self.frame)) | {
            "viewport": (max(right - left, 1), max(bottom - top, 1)),
            "samples": self.frame.samples_in(self.target),
            "depth_buffer": format and DepthBuffer(format),
        }
        return Case(np.empty((0, 3, 4)), np.empty((0, 3)), (), **conventions)

    def _case(self, corners: np.ndarray, varyings: Sequence[Varying]) -> Case:
        bias, (near, far), count = self.draw.bias, self.draw.depth_range, len(corners)
        components = tuple(each.component(corners[..., n]) for n, each in enumerate(varyings, start=4))
        case = replace(
            self._empty, positions=corners[..., :4], weights=np.ones((count, 3)), components=components
        )
        if not ((bias.constant or bias.slope) and case.depth_buffer and self._corners.shape[1] == 3):
            return case
        biased = Object(bias=replace(bias, slope=bias.slope * abs(far - near)))
        return replace(case, objects=(biased,), owner=np.zeros(count, np.intp))

    @property
    def _corners(self) -> np.ndarray:
        return self.vertices.assembly.corners

    def _triangles(self, varyings: Sequence[Varying]) -> tuple[np.ndarray, ...]:
        """(triangles, 3, position and varyings) of those that are not culled; their primitives; and faces."""
        draw, vertices, corners, window = self.draw, self.vertices, self._corners, frame_of(self._empty)
        vertex = np.column_stack([vertices.position, *(vertices.result(each.result) for each in varyings)])
        if any(self.shift):
            per_pixel = 2 / window.width, (-2 if window.y_up else 2) / window.height
            vertex[:, :2] += np.multiply(self.shift, per_pixel) * vertex[:, 3:4]
        if corners.shape[1] == 3:
            is_broken = ~np.isfinite(vertex[:, :4]).all(axis=1)[corners].all(axis=1)
            is_beyond = np.bitwise_and.reduce(self._sides(vertex)[corners.T]) > 0
            kept = np.flatnonzero(~is_beyond | is_broken)
            is_front = self._is_front(vertex[:, :4][corners[kept]])
            culled = {"none": [], "back": [False], "front": [True], "both": [False, True]}[draw.cull]
            shows = ~np.isin(is_front, culled) | is_broken[kept]
            return vertex[corners[kept[shows]]], kept[shows], is_front[shows]
        if corners.shape[1] == 2:
            ends = vertex[corners]
            flat = [n for n, each in enumerate(varyings, 4) if each.qualifier == "flat"]
            ends[..., flat] = ends[:, [-1 if window.provoking else 0]][..., flat]
            halves = line_strips(ends, float(draw.line_width), window)
        else:
            sizes = vertices.result("gl_PointSize", 1.0)[corners[:, 0]]
            halves = point_squares(vertex[corners[:, 0]], sizes, window)
            for n, each in enumerate(varyings, start=4):
                if each.name in POINT_COORD:
                    halves[..., n] = halves[..., POINT_COORD.index(each.name) - 2]
        return halves, np.arange(len(halves)) // 2, np.ones(len(halves), bool)

    def _sides(self, vertex: np.ndarray) -> np.ndarray:
        """A bit for each side of the box that a vertex is beyond, by more than rounding could move it."""
        case, config, sides = self._empty, self.config, np.zeros(len(vertex), np.uint8)
        x, y, w = vertex[:, 0], -vertex[:, 1] if case.y_axis == "up" else vertex[:, 1], vertex[:, 3]
        doubt = 16 * float(max(each.spacing(Fraction(1)) for each in (config.number, config.storage)))
        for axis, (v, size) in enumerate(zip((x, y), case.viewport, strict=True)):
            low, high = (2 * (self.box[axis + n] - self.viewport[axis]) / size - 1 for n in (0, 2))
            margin = 4 / size + doubt
            is_before, is_after = (w > 0) & (v < (low - margin) * w), (w > 0) & (v > (high + margin) * w)
            sides |= (is_before + 2 * is_after).astype(np.uint8) << 2 * axis
        return sides

    def _is_front(self, position: np.ndarray) -> np.ndarray:
        p, q, r = np.moveaxis(position[..., [0, 1, 3]], 1, 0)
        turns_left = (p * np.cross(q - p, r - p)).sum(axis=1) > 0  # in clip space, whatever the signs of w
        front_face = self.draw.front_face or self.frame.front_face
        return (turns_left == (self.frame.y_axis == "up")) == (front_face == "counterclockwise")
