"""A draw's fragments: shaded, tested and written."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from precision.languages.sampling.formats import BLACK
from precision.measuring.fragments import Fragments
from precision.measuring.frames.buffers import at_any_sample
from precision.measuring.frames.geometry import Covered, Geometry
from precision.measuring.frames.merging import Layers, Merger
from precision.measuring.frames.running import FLOAT64
from precision.measuring.frames.stages import Batch, ReadyShader, Watch
from precision.measuring.shading import ShaderInputs
from precision.numbers.value import Value


class ShadedPixels(NamedTuple):
    """The fragment shader's inputs and results at some pixels."""

    streams: list[np.ndarray]
    results: Mapping[str, np.ndarray]
    unsettled: np.ndarray

    def take(self, rows: np.ndarray) -> ShadedPixels:
        if len(rows) == len(self.unsettled):
            return self
        return ShadedPixels([], {name: x[rows] for name, x in self.results.items()}, self.unsettled[rows])


class Untested(NamedTuple):
    """Fragments as they come to the tests."""

    covered: Covered
    layers: Layers
    depth: np.ndarray | None  # (fragments, samples) as the buffer would hold it
    shaded: ShadedPixels | None  # unless the shader runs after the tests


class FragmentStage:
    """One draw's fragment shader on its geometry."""

    def __init__(self, shader: ReadyShader, geometry: Geometry) -> None:
        self.shader, self.geometry, self.assembled = shader, geometry, (assembled := geometry.assembled)
        self.draw, self.assembly = assembled.draw, assembled.vertices.assembly
        self.width, height = assembled.frame.size(assembled.target)
        window = height if assembled.frame.rows_run_up else None, assembled.viewport[:2], assembled.shift
        self._inputs = ShaderInputs(shader.traced, geometry, assembled.is_front, *window)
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
        is_front = self.assembled.is_front[covered.fragments.triangle]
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

    def _color(self, location: int, shaded: ShadedPixels) -> np.ndarray:
        color = np.empty((len(shaded.unsettled), 4))
        for channel, name in enumerate(self._colors[location]):
            color[:, channel] = shaded.results[name] if name else BLACK[channel]
        return color

    def _depths(self, covered: Covered, shaded: ShadedPixels | None, merger: Merger) -> np.ndarray:
        offsets, stored = self.geometry.offsets, merger.tested.stored_depth
        if shaded and "gl_FragDepth" in shaded.results:
            return stored(FLOAT64.of(shaded.results["gl_FragDepth"]))[:, None].repeat(len(offsets), axis=1)
        fragments = covered.fragments
        samples = fragments.samples or fragments
        samples = samples._replace(piece=np.where(samples.hits > 0, samples.piece, fragments.piece))
        depth = self.geometry.depth(Fragments.of(column.ravel() for column in samples[:-1]))
        return np.ascontiguousarray(stored(depth).reshape(len(offsets), -1).T)

    def _primitives(self, covered: Covered) -> np.ndarray:
        return self.assembled.primitive[covered.fragments.triangle]

    def _corners(self, covered: Covered) -> np.ndarray:
        """(pixels, corners) runs of the vertex shader."""
        return self.assembly.corners.take(self._primitives(covered), axis=0)

    def _streams(self, covered: Covered, dx: float = 0, dy: float = 0) -> list[np.ndarray]:
        """The shader's inputs at some pixels, or a little beside them."""
        inputs = self._inputs.inputs(covered.fragments.nudged(dx, dy) if dx or dy else covered.fragments)
        return [x.floats() if isinstance(x, Value) else x for x in inputs]

    def _shaded(self, covered: Covered) -> ShadedPixels:
        streams = self._streams(covered)
        results, unsettled = self.shader.run(streams, len(covered.x))
        return ShadedPixels(streams, results, unsettled | self._has_unsettled_corner(covered))

    def _has_unsettled_corner(self, covered: Covered) -> np.ndarray:
        if not (unsettled := self.assembled.vertices.unsettled).any():
            return np.zeros(len(covered.x), bool)
        return unsettled[self._corners(covered)].any(axis=1)

    def _batch(self, index: int, covered: Covered, shaded: ShadedPixels, passed: np.ndarray) -> Batch:
        instance, primitive = np.divmod(self._primitives(covered), self.assembly.per_instance)
        inputs = [*self.shader.uniforms, *shaded.streams]
        run = index, "fragment", self.shader.graph, inputs, shaded.results, instance, shaded.unsettled
        corners = self.assembly.vertex[self._corners(covered)]
        feeds = enumerate(self.shader.traced.streams, start=len(self.shader.uniforms))
        read = (n for n, feed in feeds if not feed.lane and feed.input in self.shader.linked.varyings)
        varyings = dict(sorted((self.shader.graph.inputs[n].name, n) for n in read))
        place = covered.x, covered.y, primitive, corners
        return Batch(*run, None, *place, passed, varyings, partial(self._streams, covered))
