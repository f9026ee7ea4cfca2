"""A case run through the pipeline and judged, a tile at a time."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np

from precision.errors import InputError
from precision.measuring.config import Config
from precision.measuring.depth_buffer import with_stored
from precision.measuring.fragments import Fragments, Points, shades_samples
from precision.measuring.levels import TileLevels
from precision.measuring.rasterizer import Pipeline
from precision.measuring.scanner import Scanner
from precision.measuring.shader_at import ShaderAt
from precision.measuring.shading import CaseShader
from precision.measuring.table import recorded, tabulate
from precision.measuring.tiles import Judged, Tile, measured, with_places
from precision.numbers.literal import exact_array
from precision.numbers.value import Value, where
from precision.scene.case import Case
from precision.scene.frames.frame import Frame
from precision.scene.outputs import Result
from precision.scene.read import not_a_frame, read_case
from precision.threads import MAX_TILES, ahead, threads
from precision.truth import Truth

if TYPE_CHECKING:
    import pandas as pd

CaseLike = Case | str | os.PathLike[str]
Pixels = Iterable[tuple[int, int]] | np.ndarray

TILE, SLOW_TILE = 2**17, 2**12  # pixels at a time, for types on arrays and for types on Python objects
LARGE_FRAME, FIRST_TILE = 2**22, 2**14  # pixels of such a frame, and of the tile that its threads wait for
T = TypeVar("T")


class Source(Protocol):
    """Whatever drew a case: our pipeline, a device, or a file of values."""

    @property
    def truth(self) -> Truth: ...

    def tiles(self, pixels: Pixels | None = None) -> Iterator[Tile]: ...

    def map_tiles(self, function: Callable[[Tile], T], pixels: Pixels | None = None) -> Iterator[T]: ...


def as_case(case: CaseLike) -> Case:
    return not_a_frame(as_case_or_frame(case))


def as_case_or_frame(case: CaseLike | Frame) -> Case | Frame:
    return case if isinstance(case, Case | Frame) else read_case(case)


class Measurement(Pipeline):
    """One case under one configuration. Pass the same `truth` to measure a case in many ways."""

    def __init__(self, case: Case, config: Config, truth: Truth | None = None) -> None:
        super().__init__(case, config)
        self.truth = truth or Truth(case)
        self.scanner = Scanner(self.truth, self.raster)
        self.on_arrays = all(t.compiles for t in (config.number, *map(config.varying_of, case.components)))
        self.whole += [False] * len(case.results)
        self._judge_results: Callable[..., list[Judged]] = ShaderAt.in_full

    def part(self, triangles: Any, outputs: Iterable[int] | None = None) -> Measurement:
        """Some triangles drawn alone, with all outputs or the given ones and their inputs, in order.

        The triangles get them even if they lack them.
        """
        indices = range(len(self.case.outputs)) if outputs is None else self.case.with_inputs(outputs)

        def of(case: Case) -> Case:
            every = case.outputs
            return case.with_outputs(replace(every[i], present=None) for i in indices).take(triangles)

        part = Measurement(of(self.case), self.config, Truth(of(self.truth.case)))
        part.whole = [self.whole[i] for i in indices]
        return part

    def tiles(self, pixels: Pixels | None = None) -> Iterator[Tile]:
        """Every pixel that is drawn or truly covered, or those among `pixels`. There is at least one tile."""
        return self.map_tiles(lambda tile: tile, pixels)

    def map_tiles(self, function: Callable[[Tile], T], pixels: Pixels | None = None) -> Iterator[T]:
        """`function` of each of the `tiles`, called on the thread that made it."""

        def made(points: Points) -> T:
            fragments = self.scanner.fragments(points).wanted().seen(self.truth)
            return function(self.tile(fragments.as_shaded(self.case)))

        # A tile holds the values of four outputs. In a large frame threads share a fuller one better.
        is_large = pixels is None and math.prod(self.case.viewport) > LARGE_FRAME
        outputs = max(2 if is_large else 4, len(self.case.outputs))
        size = max(SLOW_TILE, 4 * (TILE if self.on_arrays else 0) // outputs)
        size //= self.case.samples if shades_samples(self.case) else max(1, self.case.samples // 4)
        scanner = self.scanner
        batches = scanner.frame(size) if pixels is None else scanner.pixels(*checked(pixels, self.case), size)
        nothing = scanner.centred(np.empty(0, int), np.empty(0), np.empty(0))
        first = next(batches, nothing)
        if is_large and len(first.x) > FIRST_TILE:
            first, batches = first.take(np.s_[:FIRST_TILE]), chain([first.take(np.s_[FIRST_TILE:])], batches)
        yield made(first)  # alone, since it sets up what the others share
        # The tiles of many components are so small that threads would only wait for the interpreter.
        workers = min(threads(), MAX_TILES) if self.on_arrays and len(self.case.outputs) <= 64 else 1
        yield from ahead(made, batches, workers)

    def tile(self, fragments: Fragments) -> Tile:
        first, shaded = len(self.case.components), self.results(fragments) if self.case.results else []
        return self.tile_of(fragments, lambda i, at: self.output(i, at) if i < first else shaded[i - first])

    def tile_of(self, fragments: Fragments, output: Callable[[int, Fragments], Judged]) -> Tile:
        """A tile in which `output` gives each by its index, at the fragments and at their helper pixels."""
        outputs = [output(index, fragments) for index in range(len(self.case.outputs))]
        columns = [each.columns for each in outputs]
        levels = TileLevels(self.truth, self.raster, fragments, columns, lambda *at: output(*at).columns)
        tile = Tile(fragments, outputs, levels)
        if writer := self.depth_writer:
            at_hand = None if fragments.samples else outputs[writer.index].value
            tile = with_stored(tile, writer.stored(fragments.each_sample(), at_hand), self.case)
        return tile

    def output(self, index: int, fragments: Fragments) -> Judged:
        if index >= len(self.case.components):
            return self.results(fragments)[index - len(self.case.components)]
        return measured(self.truth, index, fragments, self.delivered(index, fragments), self.config.number)

    def results(self, fragments: Fragments) -> list[Judged]:
        """All of the shader's."""
        first = len(self.case.components)
        shader = self.shader_at(fragments.placed(self.case, first))
        values = [self.shade(index, shader.fragments) for index in range(first, len(self.case.outputs))]
        results = enumerate(self._judge_results(shader, values), first)
        return [with_places(result, self.case, index, fragments) for index, result in results]

    def shader_at(self, placed: Fragments) -> ShaderAt:
        shaded, at = self.truth.shaded_at(*placed.at)
        return ShaderAt(shaded.graph, placed, self.shader.numbers, shaded, at)

    def judging_results(self, judge: Callable[[ShaderAt, list[Value]], list[Judged]]) -> Measurement:
        """The same drawing, with another way to set its shader's results beside their truth."""
        other = copy(self)
        other._judge_results = judge
        return other

    @cached_property
    def shader(self) -> CaseShader:
        shading = self.case.shading
        assert shading
        return CaseShader(shading.trace, self, self.truth.front, shading.gl_height)

    def shade(self, index: int, fragments: Fragments) -> Value:
        """What the pipeline drew for one output, and NaN where it drew nothing."""
        if not isinstance(result := self.case.outputs[index], Result):
            return self.interpolated(index, fragments)
        value, drawn = self.shader.result(result.name, fragments.placed(self.case, index)), fragments.hits > 0
        return value if drawn.all() else where(drawn, value, np.nan)

    @cached_property
    def _recorded(self) -> dict[str, Any]:
        return recorded(self.case)

    def table(self, tiles: Iterable[Tile], pixels: bool = True) -> pd.DataFrame:
        table = tabulate(self.case, tiles, self.config.number.name, self.config.settings.method_name, pixels)
        of_case = self._recorded if pixels else {"viewport": list(self.case.viewport)}
        table.attrs = self.config.describe() | of_case
        return table

    def at(self, x: Any, y: Any, triangle: Any = 0) -> pd.DataFrame:
        """The error table at chosen window points; see `measure_points`."""
        return self.table([self.tile(self.fragments_at(x, y, triangle))], pixels=False)

    def shaded_pixel(self, x: int, y: int) -> Fragments:
        """A pixel of the first triangle: one fragment for each run of the shader there."""
        points = self.scanner.centred(np.array([0]), np.array([x + 0.5]), np.array([y + 0.5]))
        return self.scanner.fragments(points).as_shaded(self.case)

    def fragments_at(self, x: Any, y: Any, triangle: Any) -> Fragments:
        try:
            x, y, triangle = map(np.ravel, np.broadcast_arrays(exact_array(x), exact_array(y), triangle))
        except ValueError as error:
            raise InputError(f"x, y and triangle must be numbers of matching shapes: {error}") from None
        width, height = self.case.viewport
        for i in np.flatnonzero(~((x >= 0) & (x <= width) & (y >= 0) & (y <= height))):
            raise InputError(f"point {i}, ({x[i]}, {y[i]}), is outside the {width} × {height} viewport")
        is_whole = triangle.dtype.kind in "iu"
        if len(x) and not (is_whole and 0 <= triangle.min() <= triangle.max() < len(self.case)):
            raise InputError(f"triangle must be a whole number from 0 to {len(self.case) - 1}")
        return self.scanner.fragments(self.scanner.points(triangle.astype(np.int64), x, y))


def checked(pixels: Pixels, case: Case | Frame) -> tuple[np.ndarray, np.ndarray]:
    """The x and y of pixels that are all inside the viewport."""
    pixels = list(pixels) if not isinstance(pixels, np.ndarray) else pixels
    pairs = np.array(pixels, object) if len(pixels) else np.empty((0, 2), object)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not all(isinstance(v, int | np.integer) for v in pairs.flat):
        raise InputError("pixels must be a list of (x, y) pairs of whole numbers")
    width, height = case.viewport
    for x, y in pairs[((pairs < 0) | (pairs >= case.viewport)).any(axis=1)]:
        raise InputError(f"pixel {x},{y} is outside the {width} × {height} viewport, which starts at 0,0")
    return pairs[:, 0].astype(np.int64), pairs[:, 1].astype(np.int64)
