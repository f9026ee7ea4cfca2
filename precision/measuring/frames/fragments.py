"""A draw's fragments: shaded, tested and written."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from precision.measuring.frames.buffers import BLACK, at_any_sample
from precision.measuring.frames.geometry import CLIP_W, POINT_COORD, Covered, Geometry
from precision.measuring.frames.linking import PIXEL_INPUTS
from precision.measuring.frames.merging import Layers, Merger
from precision.measuring.frames.running import FLOAT64
from precision.measuring.frames.stages import Batch, ReadyShader, Watch
from precision.measuring.frames.tracing import FIRST_COLUMN, FIRST_ROW, Feed, Traced
from precision.pipeline.samples import quad_steps


class Varying(NamedTuple):
    """One number that the fragment shader reads."""

    result: str | None  # of the vertex shader, if that writes it
    qualifiers: frozenset[str]


def varyings_of(fragment: ReadyShader, vertex: Traced) -> dict[tuple[str, tuple[int, ...]], Varying]:
    """By the name and the index of each of the fragment shader's inputs that is read."""
    shader, found = fragment.traced.shader, {}
    for name, index, _ in fragment.traced.streams:
        if output := fragment.linked.varyings.get(name):
            port = shader.inputs[name]
            said = (shader.module.interpolation.get(each, ()) for each in (port.variable, port.place))
            found[name, index] = Varying(vertex.result_of(output, index), frozenset().union(*said))
        elif (name, index) == ("gl_FragCoord", (3,)):
            found[name, index] = Varying(CLIP_W, frozenset())
    return found


def carried(varyings: Mapping[tuple[str, tuple[int, ...]], Varying]) -> dict[str, str]:
    """The qualifier of each result of the vertex shader that is interpolated."""
    return {
        result: "noperspective" if "noperspective" in qualifiers else "smooth"
        for result, qualifiers in varyings.values()
        if result and "flat" not in qualifiers
    }


class Shaded(NamedTuple):
    """The fragment shader's inputs and results at some pixels."""

    streams: list[np.ndarray]
    results: Mapping[str, np.ndarray]
    unsettled: np.ndarray

    def take(self, rows: np.ndarray) -> Shaded:
        if len(rows) == len(self.unsettled):
            return self
        return Shaded([], {name: x[rows] for name, x in self.results.items()}, self.unsettled[rows])


class Untested(NamedTuple):
    """Fragments as they come to the tests."""

    covered: Covered
    layers: Layers
    depth: np.ndarray | None  # (fragments, samples) as the buffer would hold it
    shaded: Shaded | None  # unless the shader runs after the tests


class FragmentStage:
    """`shift` is the one that the geometry was given."""

    def __init__(
        self,
        shader: ReadyShader,
        varyings: Mapping[tuple[str, tuple[int, ...]], Varying],
        geometry: Geometry,
        shift: tuple[float, float],
    ) -> None:
        self.shader, self.varyings, self.geometry, self.shift = shader, varyings, geometry, shift
        self.draw, self.frame, self.assembly = geometry.draw, geometry.frame, geometry.vertices.assembly
        self.width, self.height = self.frame.size(geometry.target)
        self._to_coverage = self.draw.alpha_to_coverage and len(geometry.offsets) > 1 and 0 in self._colors

    @cached_property
    def _colors(self) -> dict[int, list[str | None]]:
        """For each location that is written, the result in each of its channels."""
        traced, colors = self.shader.traced, dict[int, list[str | None]]()
        for port in traced.shader.outputs.values():
            first = traced.shader.module.locations.get(port.variable)
            is_array = port.type.kind == "array"
            for index in np.ndindex(port.shape) if first is not None else ():
                location, channel = (first or 0) + sum(index[:is_array]), sum(index[is_array:])
                if result := traced.result_of(port, index):
                    colors.setdefault(location, [None] * 4)[channel] = result
        return colors

    @cached_property
    def _decides(self) -> bool:
        """Whether the shader can change what the tests decide."""
        return self._to_coverage or not {"discarded", "gl_FragDepth"}.isdisjoint(self.shader.traced.results)

    def untested(self, merger: Merger, mask: np.ndarray | None, shade_all: bool) -> Iterator[Untested]:
        """The shader runs first if it `_decides`, or to `shade_all`."""
        for covered in self.geometry.covered(mask):
            shaded = self._shaded(covered) if self._decides or shade_all else None
            if shaded and "discarded" in shaded.results:
                covered.samples[shaded.results["discarded"] == 1] = False
            if shaded and self._to_coverage:
                count = covered.samples.shape[1]
                covered.samples[self._color(0, shaded)[:, 3:] * count < np.arange(count) + 0.5] = False
            depth = self._depths(covered, shaded, merger) if merger.tests_depth else None
            yield Untested(covered, Layers.of(covered.y * self.width + covered.x), depth, shaded)

    def is_cut_short(self, mask: np.ndarray | None) -> bool:
        return self.shader.is_cut_short(map(self._streams, self.geometry.covered(mask)))

    def merge(self, fragments: Untested, merger: Merger, watch: Watch | None) -> int:
        """Test and write some fragments. Tell how many of those that were written have no settled truth."""
        unsettled = self._written(fragments, merger, watch)
        if self.shader.way == "true":
            covered, layers, _, shaded = fragments
            in_doubt = shaded.unsettled if shaded and self._decides else self._has_unsettled_corner(covered)
            merger.unsettle(layers.pixel, in_doubt)
        return unsettled

    def _written(self, fragments: Untested, merger: Merger, watch: Watch | None) -> int:
        covered, layers, depth, shaded = fragments
        is_front = self.geometry.is_front[self.geometry.triangle(covered.piece)]
        passed = merger.passing(layers, covered.samples, depth, is_front)
        if shaded and watch:
            watch(self._batch(merger.index, covered, shaded, at_any_sample(passed)))
        locations = [location for location in merger.outputs if location in self._colors]
        passed = passed if self.draw.blend else layers.last_of(passed)
        if not (locations and len(rows := np.flatnonzero(at_any_sample(passed)))):
            return 0
        if shaded:
            shaded = shaded.take(rows)
        else:
            shaded = self._shaded(covered := covered.take(rows))
            if watch:
                watch(self._batch(merger.index, covered, shaded, np.ones(len(rows), bool)))
        if len(rows) < len(passed):
            layers, passed = Layers.of(layers.pixel[rows]), passed.take(rows, axis=0)
        for location in locations:
            merger.write(location, layers, passed, self._color(location, shaded), shaded.unsettled)
        return int(shaded.unsettled.sum())

    def _color(self, location: int, shaded: Shaded) -> np.ndarray:
        color = np.empty((len(shaded.unsettled), 4))
        for channel, name in enumerate(self._colors[location]):
            color[:, channel] = shaded.results[name] if name else BLACK[channel]
        return color

    def _depths(self, covered: Covered, shaded: Shaded | None, merger: Merger) -> np.ndarray:
        offsets, stored = self.geometry.offsets, merger.tested.stored_depth
        if shaded and "gl_FragDepth" in shaded.results:
            return stored(FLOAT64.of(shaded.results["gl_FragDepth"]))[:, None].repeat(len(offsets), axis=1)
        x, y = (
            np.add.outer(*each).ravel() for each in zip(self.geometry.points(covered), offsets.T, strict=True)
        )
        return stored(self.geometry.depth(covered.piece.repeat(len(offsets)), x, y)).reshape(-1, len(offsets))

    def _corners(self, covered: Covered) -> np.ndarray:
        """(pixels, corners) runs of the vertex shader."""
        return self.assembly.corners.take(
            self.geometry.primitive[self.geometry.triangle(covered.piece)], axis=0
        )

    def _streams(self, covered: Covered, dx: float = 0, dy: float = 0) -> list[np.ndarray]:
        """The shader's inputs at some pixels, or a little beside them."""
        steps = quad_steps(covered.x, covered.y, self.height if self.frame.rows_run_up else None)
        streams: list[np.ndarray] = []
        for _, together in groupby(self.shader.traced.streams, lambda feed: feed[:2]):
            feeds = list(together)
            lanes = np.array([feed.lane for feed in feeds])
            streams += list(self._input(feeds[0], lanes, covered, steps, (dx, dy)))
        return streams

    def _shaded(self, covered: Covered) -> Shaded:
        streams = self._streams(covered)
        results, unsettled = self.shader.run(streams, len(covered.x))
        return Shaded(streams, results, unsettled | self._has_unsettled_corner(covered))

    def _has_unsettled_corner(self, covered: Covered) -> np.ndarray:
        if not (unsettled := self.geometry.vertices.unsettled).any():
            return np.zeros(len(covered.x), bool)
        return unsettled[self._corners(covered)].any(axis=1)

    def _input(
        self,
        feed: Feed,
        lanes: np.ndarray,
        covered: Covered,
        steps: tuple[np.ndarray, ...],
        by: tuple[float, float],
    ) -> np.ndarray:
        """(lanes, pixels): one number of an input, at some pixels of each one's quad."""
        geometry, shape = self.geometry, (len(lanes), len(covered.x))
        if feed.name == FIRST_COLUMN:
            return (steps[0] > 0)[None].astype(float)
        if feed.name == FIRST_ROW:
            return ((steps[1] > 0) != self.frame.rows_run_up)[None].astype(float)
        if feed.name == "gl_FrontFacing":
            return geometry.is_front[geometry.triangle(covered.piece)][None].astype(float)
        result, qualifiers = self.varyings.get(feed[:2], (None, frozenset[str]()))
        if feed.name not in PIXEL_INPUTS and (not result or "flat" in qualifiers):
            provoking = self._corners(covered)[:, 0 if self.frame.provoking == "first" else -1]
            return np.broadcast_to(geometry.vertices.result(result)[provoking], shape)
        x, y = geometry.points(covered, "centroid" in qualifiers)
        x, y = x + by[0] + np.outer(lanes % 2, steps[0]), y + by[1] + np.outer(lanes // 2, steps[1])
        at = np.tile(covered.piece, len(lanes)), x.ravel(), y.ravel()
        if feed.name == "gl_FragCoord":
            return self._window(feed.part[0], *at).reshape(shape)
        return geometry.varying(result or POINT_COORD[feed.part[0]], *at).reshape(shape)

    def _window(self, axis: int, piece: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """One component of gl_FragCoord at points of the viewport."""
        geometry, module = self.geometry, self.shader.traced.shader.module
        if axis == 2:
            return geometry.depth(piece, x, y).floats()
        if axis == 3:
            with np.errstate(divide="ignore"):
                return 1 / geometry.varying(CLIP_W, piece, x, y)
        place = (x, y)[axis] + (geometry.viewport[axis] - self.shift[axis])
        if axis == 1 and self.frame.rows_run_up and not module.origin_upper_left:
            place = self.height - place
        return place - 0.5 if module.whole_pixel_centres else place

    def _batch(self, index: int, covered: Covered, shaded: Shaded, passed: np.ndarray) -> Batch:
        primitive = self.geometry.primitive[self.geometry.triangle(covered.piece)]
        instance, primitive = np.divmod(primitive, self.assembly.per_instance)
        inputs = [*self.shader.uniforms, *shaded.streams]
        run = index, "fragment", self.shader.graph, inputs, shaded.results, instance, shaded.unsettled
        corners = self.assembly.vertex[self._corners(covered)]
        feeds = enumerate(self.shader.traced.streams, start=len(self.shader.uniforms))
        read = (n for n, feed in feeds if not feed.lane and feed.name in self.shader.linked.varyings)
        varyings = dict(sorted((self.shader.graph.inputs[n].name, n) for n in read))
        place = covered.x, covered.y, primitive, corners
        return Batch(*run, None, *place, passed, varyings, partial(self._streams, covered))
