"""The error table of a real rasterizer: its pixels beside the same truth that judges our own."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from precision.devices.depth import DeviceDepths, depth_notes
from precision.devices.device import Device
from precision.devices.drawing import DevicePixels, has_masks, joined, keys, places
from precision.devices.levels import DeviceLevels
from precision.devices.submission import transformed
from precision.errors import InputError
from precision.measuring import (
    TILE,
    WHOLE,
    Config,
    Fragments,
    Judged,
    Pixels,
    Scanner,
    Tile,
    checked,
    draw,
    frame_of,
    measured,
    recorded,
    tabulate,
    tested_depth,
    textures,
    with_stored,
)
from precision.numbers import literal, names
from precision.scene.case import Case
from precision.scene.kinds import passes_whole
from precision.truth import Truth

T = TypeVar("T")

# Its rows, samples and quads may run upward.
AS_OPENGL = Config.of(window_y="with_clip_y", derivatives="fine")


def _values_at(case: Case, drawing: DevicePixels, fragments: Fragments) -> np.ndarray:
    """(values, fragments): what each fragment's piece wrote, or NaN."""
    drawn = fragments.take(rows := np.flatnonzero(fragments.hits))
    x = drawn.x
    if samples := drawn.samples:
        x = samples.x[(samples.piece == drawn.piece).argmax(axis=0), np.arange(len(rows))]
    values = np.full((drawing.values.shape[1], len(fragments.x)), np.nan)
    values[:, rows] = drawing.values[np.searchsorted(drawing.key, keys(case, drawn.triangle, x, drawn.y))].T
    return values


class DeviceMeasurement:
    """One case on one device, with the `tiles` and `table` of a `Measurement`."""

    def __init__(self, case: Case, device: Device, transform: str | None = None) -> None:
        self.not_run = case.shading.shader.name if case.shading else ""
        if case.shading:
            note = "Only the varyings are judged: the case's shader is not run."
            case = replace(case.without_shader(), notes=(*case.notes, note))
        self._transform, self._sent = transform, transformed(case, transform)
        self.case = replace(case, notes=(*case.notes, *device.notes(case), *depth_notes(device, case)))
        self.device, self.truth, self.number = device, Truth(self.case), names.number(device.number)
        if case.clamps_depth and not (device.has_depth_test or device.is_picture):
            raise InputError("the page for browsers does not clamp depth; use an OpenGL driver")
        index = tested_depth(self.case)
        self._depths = None if index is None else DeviceDepths(device, self._sent, self.truth, index)
        self._whole = [not device.is_picture and passes_whole(c) for c in case.components]
        # A device does not say where it put a helper's centroid, and it cannot divide a rate by its weight.
        can = device.has_derivatives and (case.point_weights() == 1).all()
        self._derived = [
            i
            for indices in textures(case).values()
            if can and (case.samples == 1 or all(case.components[i].sampling == "centre" for i in indices))
            for i in indices
        ]

    def describe(self) -> dict[str, Any]:
        way = {"transform": self._transform} if self._transform else {}
        return {"number": self.device.number, **self.device.described(), **way}

    def tiles(self, pixels: Pixels | None = None) -> Iterator[Tile]:
        """Every pixel that is drawn or truly covered, or those among `pixels`. There is at least one tile."""
        case, size = self.case, 4 * TILE // max(4, len(self.case.components))
        scanner, count = Scanner(self.truth, draw(self._sent, AS_OPENGL)), case.samples
        area = case.viewport[0] * case.viewport[1] * count
        culled = ~self.truth.drawable & (self.truth.culled_winding != 0)  # a device is asked to cull nothing
        drawings = (d.take(~culled[d.key // area]) for d in self.device.drawings(self._sent, self._derived))
        batches = scanner.frame(size // count)
        if pixels is not None:
            x, y = checked(pixels, case)
            batches, chosen = scanner.pixels(x, y, size), y * case.viewport[0] + x
            drawings = (d.take(np.isin(d.key % area // count, chosen)) for d in drawings)

        waiting = next(drawings)
        for triangle, x, y, is_covered in batches:
            covered = keys(case, triangle[:, None], x[:, None] + scanner.offsets[:, 0], y[:, None])
            if len(covered := covered[np.atleast_2d(is_covered).T]):
                last = covered[-1] | (count - 1)  # the last sample of that pixel
                while not (len(waiting.key) and waiting.key[-1] >= last) and (more := next(drawings, None)):
                    waiting = joined([waiting, more])
                stop = np.searchsorted(waiting.key, last, side="right")
                yield self._tile(scanner, waiting.take(slice(stop)), covered)
                waiting = waiting.take(slice(stop, None))
        yield self._tile(scanner, joined([waiting, *drawings]), np.empty(0, np.int64))

    def map_tiles(self, function: Callable[[Tile], T], pixels: Pixels | None = None) -> Iterator[T]:
        return map(function, self.tiles(pixels))

    def _tile(self, scanner: Scanner, drawing: DevicePixels, covered: np.ndarray) -> Tile:
        case, count = self.case, self.case.samples
        pixel = np.sort(np.concatenate([drawing.key, covered]) // count, kind="stable")
        pixel = pixel[np.diff(pixel, prepend=-1) != 0]
        drawn, is_covered = (
            (key % count, np.searchsorted(pixel, key // count)) for key in (drawing.key, covered)
        )
        truly, hits, piece = (np.zeros((count, len(pixel)), dtype) for dtype in (bool, np.int8, np.int64))
        # A device does not say which piece drew a sample, or why none did. Masks tell a pixel's pieces apart.
        truly[is_covered], hits[drawn] = True, drawing.hits
        piece[drawn] = drawing.values[:, len(case.components)] if has_masks(case) else 1
        triangle, x, y = places(case, pixel * count)
        dx, dy = scanner.offsets.T[..., None]
        samples = Fragments(
            np.broadcast_to(triangle, hits.shape), x + dx, y + dy, truly, hits, piece - 1, hits < 0, truly
        )
        fragments = (
            Fragments.of_samples(x, y, samples) if count > 1 else Fragments(*(v[0] for v in samples[:-1]))
        )
        fragments = fragments.seen(self.truth).as_shaded(case)
        if self.device.is_picture:  # what is hidden was not missed
            fragments = fragments.take(np.flatnonzero(fragments.visible | (fragments.hits > 0)))
        values = _values_at(case, drawing, fragments)
        components = [self._judged(i, fragments, values[i]) for i in range(len(case.components))]
        tile = Tile(fragments, components, strays=self.device.strays(fragments.x, fragments.y))
        if self._depths:
            tile = with_stored(tile, self._depths.stored(tile), case)
        if not self._derived:
            return tile
        slopes = values[-2 * len(self._derived) :].reshape(2, len(self._derived), -1 if len(pixel) else 0)
        known = dict(zip(self._derived, slopes.swapaxes(0, 1), strict=True))
        columns = [each.columns for each in components]
        return tile._replace(levels=DeviceLevels(self.truth, scanner.raster, fragments, columns, known))

    def _judged(self, index: int, fragments: Fragments, values: np.ndarray) -> Judged:
        if not self._whole[index]:
            return measured(self.truth, index, fragments, self.number.of(values), self.number)
        # A flat integer went through as a float32. In a program it goes as an integer, and keeps every bit.
        given = self.case.components[index].values[:, frame_of(self.case).provoking]
        given = literal.floats(given)[fragments.triangle]
        value = WHOLE.of(np.where(values == given.astype(np.float32), given, values))
        return measured(self.truth, index, fragments, value, self.number)

    def table(self, tiles: Iterable[Tile]) -> pd.DataFrame:
        table = tabulate(self.case, tiles, self.device.number, self.device.name)
        table.attrs = self.describe() | recorded(self.case) | {"notes": list(self.case.notes)}
        return table
