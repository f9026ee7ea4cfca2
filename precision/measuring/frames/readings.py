"""Every value of one drawing of a frame, at places that name the same vertex or fragment in any other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import psutil

from precision.errors import InputError
from precision.measuring.frames.choices import EVERYTHING, Choices, Stage
from precision.measuring.frames.rendered import Rendered
from precision.measuring.frames.renderer import Renderer
from precision.measuring.frames.running import ShaderRunner
from precision.measuring.frames.stages import Batch
from precision.numbers.value import NumberType
from precision.scene.frames.frame import Box, depth_target
from precision.scene.frames.schema import SCREEN

TOLERANCE = 2.0**-44  # of a true result or of 1: a millionth of float32's step
SLOPE_STEP_PX = 2.0**-8  # half-width of the difference that gives the true slope
BYTES_PER_ROW = 250  # of the table, with all the readings that it is made from
PLACES = ("instance", "triangle", "vertex", "y", "x")  # −1 where a row has none


class Readings(NamedTuple):
    """Some outputs at some places."""

    types: Mapping[str, NumberType]  # by the name of each output
    places: pd.MultiIndex  # of `PLACES`
    values: np.ndarray  # (places, outputs)
    slopes: np.ndarray  # the same for their change per pixel, which only the truth has
    visible: np.ndarray
    unsettled: np.ndarray

    @classmethod
    def joined(cls, parts: list[Readings]) -> Readings:
        """Each place once: two pieces of a clipped triangle can share a pixel that has several samples."""
        types, places, *arrays = zip(*parts, strict=True)
        index = places[0].append(list(places[1:]))
        rows = np.flatnonzero(~index.duplicated())
        return cls(types[0], index[rows], *(np.concatenate(each)[rows] for each in arrays))


def _places(size: int, **given: Any) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([np.broadcast_to(given.get(x, -1), size) for x in PLACES], names=PLACES)


class Reader:
    """Draws a frame and watches. It reads `only` one draw, or all and the screen; and a `mask`'s pixels."""

    def __init__(
        self, renderer: Renderer, exact: Container[Stage], mask: np.ndarray | None, only: int | None
    ) -> None:
        self.renderer, self.frame, self.mask, self.only = renderer, renderer.frame, mask, only
        self.choices = Choices(self.frame, exact)
        self._parts: dict[tuple[int, str], list[Readings]] = defaultdict(list)
        self._room = psutil.virtual_memory().available // BYTES_PER_ROW

    def readings(self) -> dict[tuple[int, str], Readings]:
        """By the index of a draw and a stage. The screen comes after the last draw."""
        rendered = self.renderer.render(
            self.choices.exact, pixels=self.mask, watch=self._read, hidden_too=True
        )
        if self.only is None:
            self._parts[len(self.frame.draw), SCREEN].append(self._screen(rendered))
        return {key: Readings.joined(parts) for key, parts in self._parts.items()}

    def _read(self, batch: Batch) -> None:
        is_on_screen = batch.stage == "fragment" and SCREEN in self.frame.draw[batch.draw].target
        if self.only in (None, batch.draw) and (self.mask is None or is_on_screen):
            readings = self._vertices(batch) if batch.stage == "vertex" else self._fragments(batch)
            if self.mask is not None:
                readings = Readings(readings.types, *(x[self.mask[batch.y, batch.x]] for x in readings[1:]))
            self._parts[batch.draw, batch.stage].append(readings)
            self._room -= readings.values.size
        if self._room < 0:
            raise InputError("this table would not fit in memory; ask for one draw, or for some pixels")

    def _vertices(self, batch: Batch) -> Readings:
        """Where each vertex lands in its target, in pixels."""
        draw, size = self.frame.draw[batch.draw], len(batch.vertex)
        left, top, right, bottom = Box.of(draw.viewport, self.frame, depth_target(draw))
        x, y, w = (batch.outputs.get(f"gl_Position.{axis}", np.zeros(size)) for axis in "xyw")
        y = -y if self.frame.y_axis == "up" else y
        with np.errstate(all="ignore"):
            window = (np.column_stack([x / w, y / w]) + 1) / 2 * [right - left, bottom - top] + [left, top]
        types = dict.fromkeys(("window.x", "window.y"), self.renderer.config.number)
        places = _places(size, instance=batch.instance, vertex=batch.vertex)
        return Readings(types, places, window, np.ones(window.shape), w > 0, batch.unsettled)

    def _fragments(self, batch: Batch) -> Readings:
        """Each varying that the shader reads, and each of its results."""
        graph, size = batch.graph, len(batch.x)
        shared = sum(not np.ndim(x) for x in batch.inputs)
        uniforms, varyings = batch.inputs[:shared], [n - shared for n in batch.varyings.values()]

        def read(streams: list[np.ndarray], runner: ShaderRunner) -> tuple[np.ndarray, np.ndarray]:
            results, unsettled = runner(streams, size)
            return np.column_stack([*(streams[n] for n in varyings), *results]), unsettled | batch.unsettled

        way = self.choices.way(batch.draw, "fragment")
        values, unsettled = read(batch.inputs[shared:], ShaderRunner(graph, uniforms, way, TOLERANCE))
        slopes = np.broadcast_to(np.nan, values.shape)
        if self.choices.exact is EVERYTHING:
            plain, step = ShaderRunner(graph, uniforms, "float64", TOLERANCE), SLOPE_STEP_PX
            right, left, down, up = (
                read(batch.moved(*by), plain)[0] for by in ((step, 0), (-step, 0), (0, step), (0, -step))
            )
            with np.errstate(invalid="ignore"):
                slopes = np.hypot(right - left, down - up) / (2 * step)
        types = dict.fromkeys(batch.varyings, self.renderer.config.varying)
        types |= {name: node.type for name, node in zip(graph.names, graph.outputs, strict=True)}
        places = _places(size, instance=batch.instance, triangle=batch.primitive, x=batch.x, y=batch.y)
        return Readings(types, places, values, slopes, batch.passed, unsettled)

    def _screen(self, rendered: Rendered) -> Readings:
        color = rendered.color()
        y, x = np.nonzero(np.ones(color.shape[:2], bool) if self.mask is None else self.mask)
        types = dict(zip(("red", "green", "blue", "alpha"), rendered.buffers[SCREEN].types, strict=False))
        values = color[y, x, : len(types)]
        slopes, visible = np.full(values.shape, np.nan), np.ones(len(x), bool)
        return Readings(types, _places(len(x), x=x, y=y), values, slopes, visible, rendered.unsettled()[y, x])
