"""The error table of a real rasterizer: its pixels beside the same truth that judges our own."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from precision.devices.device import Device
from precision.devices.drawing import Drawing, joined, keys, places
from precision.devices.submission import FLOAT32, transformed
from precision.measuring.config import draw, frame_of
from precision.measuring.fragments import Fragments, Scanner
from precision.measuring.judge import Judged, Tile, judge, tabulate
from precision.measuring.kinds import described, passes_whole
from precision.measuring.measurement import TILE, WHOLE, Pixels, checked
from precision.measuring.truth import Truth
from precision.numbers import literal, names
from precision.scene.case import Case


class DeviceMeasurement:
    """One case on one device, with the `tiles` and `table` of a `Measurement`."""

    def __init__(self, case: Case, device: Device, transform: str | None = None) -> None:
        if case.shading:
            note = "A device draws the varyings alone, and does not run the case's shader."
            case = replace(case.without_shader(), notes=(*case.notes, note))
        self._transform, self._sent = transform, transformed(case, transform)
        self.case = replace(case, notes=(*case.notes, *device.notes(case)))
        self.device, self.truth, self.number = device, Truth(self.case), names.number(device.number)
        self._whole = [not device.is_picture and passes_whole(c) for c in case.components]

    def describe(self) -> dict[str, Any]:
        device = self.device
        source = {} if device.is_picture else {"renderer": device.renderer, "version": device.version}
        way = {"transform": self._transform} if self._transform else {}
        return {"number": device.number, "method": device.name, **source, **way}

    def tiles(self, pixels: Pixels | None = None) -> Iterator[Tile]:
        """Every pixel that is drawn or truly covered, or those among `pixels`. There is at least one tile."""
        case, size = self.case, 4 * TILE // max(4, len(self.case.components))
        scanner, area = Scanner(self.truth, draw(self._sent, FLOAT32)), case.viewport[0] * case.viewport[1]
        culled = ~self.truth.drawable & (self.truth.culled_winding != 0)  # a device is asked to cull nothing
        drawings = (d.take(~culled[d.key // area]) for d in self.device.drawings(self._sent))
        batches = scanner.frame(size)
        if pixels is not None:
            x, y = checked(pixels, case)
            batches = scanner.pixels(x, y, size)
            drawings = (d.take(np.isin(d.key % area, keys(case, 0 * x, x, y))) for d in drawings)

        waiting = next(drawings)
        for points in batches:
            covered = keys(case, *points[:3])[points.covered]
            if len(covered):
                while not (len(waiting.key) and waiting.key[-1] >= covered[-1]) and (
                    more := next(drawings, None)
                ):
                    waiting = joined([waiting, more])
                stop = np.searchsorted(waiting.key, covered[-1], side="right")
                yield self._tile(waiting.take(slice(stop)), covered)
                waiting = waiting.take(slice(stop, None))
        yield self._tile(joined([waiting, *drawings]), np.empty(0, np.int64))

    def _tile(self, drawing: Drawing, covered: np.ndarray) -> Tile:
        key = np.sort(np.concatenate([drawing.key, covered]), kind="stable")
        key = key[np.diff(key, prepend=-1) != 0]
        drawn, is_covered = np.searchsorted(key, drawing.key), np.zeros(len(key), bool)
        is_covered[np.searchsorted(key, covered)] = True
        hits, values = np.zeros(len(key), np.int8), np.full((len(self.case.components), len(key)), np.nan)
        hits[drawn], values[:, drawn] = drawing.hits, drawing.values.T
        # A device does not say which piece drew a pixel, or why none did.
        piece, broken = np.full(len(key), -1), hits < 0
        fragments = Fragments(*places(self.case, key), is_covered, hits, piece, broken, is_covered)
        fragments = fragments.seen(self.truth)
        if self.device.is_picture:  # what is hidden was not missed
            shown = np.flatnonzero(fragments.visible | (hits > 0))
            fragments, values = fragments.take(shown), values[:, shown]
        return Tile(fragments, [self._judged(i, fragments, column) for i, column in enumerate(values)])

    def _judged(self, index: int, fragments: Fragments, values: np.ndarray) -> Judged:
        if not self._whole[index]:
            return judge(self.truth, index, fragments, self.number.of(values), self.number)
        # A flat integer went through as a float32. In a program it goes as an integer, and keeps every bit.
        given = self.case.components[index].values[:, frame_of(self.case).provoking]
        given = literal.floats(given)[fragments.triangle]
        value = WHOLE.of(np.where(values == given.astype(np.float32), given, values))
        return judge(self.truth, index, fragments, value, self.number)

    def table(self, tiles: Iterable[Tile]) -> pd.DataFrame:
        table = tabulate(self.case, tiles, self.device.number, self.device.name)
        notes, purposes = list(self.case.notes), described(self.case)
        table.attrs = {
            "viewport": list(self.case.viewport),
            **self.describe(),
            "purposes": purposes,
            "notes": notes,
        }
        return table
