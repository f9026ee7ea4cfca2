"""The error table of a real rasterizer: its pixels beside the same truth that judges our own."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from precision.devices.device import Device
from precision.devices.drawing import Drawing, joined, keys, places
from precision.devices.drivers import open_device
from precision.devices.submission import FLOAT32
from precision.measuring.config import draw
from precision.measuring.fragments import Fragments, Scanner
from precision.measuring.judge import Tile, judge, tabulate
from precision.measuring.measurement import TILE, CaseLike, Pixels, as_case, checked
from precision.measuring.truth import Truth
from precision.scene.case import Case


class DeviceMeasurement:
    """One case on one device, with the `tiles` and `table` of a `Measurement`."""

    def __init__(self, case: Case, device: Device, truth: Truth | None = None) -> None:
        self.case = replace(case, notes=(*case.notes, *device.notes(case)))
        self.device, self.truth = device, truth or Truth(self.case)

    def describe(self) -> dict[str, Any]:
        device = self.device
        return {
            "number": "float32",
            "method": device.name,
            "renderer": device.renderer,
            "version": device.version,
        }

    def tiles(self, pixels: Pixels | None = None) -> Iterator[Tile]:
        """Every pixel that is drawn or truly covered, or those among `pixels`. There is at least one tile."""
        case, size = self.case, 4 * TILE // max(4, len(self.case.components))
        scanner, drawings = Scanner(self.truth, draw(case, FLOAT32)), self.device.drawings(case)
        batches = scanner.frame(size)
        if pixels is not None:
            x, y = checked(pixels, case)
            batches, area = scanner.pixels(x, y, size), case.viewport[0] * case.viewport[1]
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
        fragments = Fragments(*places(self.case, key), is_covered, hits, piece, broken, is_covered).seen(
            self.truth
        )
        number = FLOAT32.number
        return Tile(
            fragments, [judge(self.truth, i, fragments, number.of(v), number) for i, v in enumerate(values)]
        )

    def table(self, tiles: Iterable[Tile]) -> pd.DataFrame:
        table = tabulate(self.case, tiles, "float32", self.device.name)
        table.attrs = {"viewport": list(self.case.viewport), **self.describe()}
        return table


def measure_gpu(case: CaseLike, driver: str | None = None, *, pixels: Pixels | None = None) -> pd.DataFrame:
    """The error table of a case as real OpenGL draws it.

    Parameters
    ----------
    case : a case file's path, or a `Case`.
    driver : "llvmpipe" or "softpipe". By default the machine's GPU, or a software driver if it has none.
    pixels : (x, y) pairs, to measure only those.

    Example
    -------
    ``pr.measure_gpu("examples/floor.toml").slide_px.max()``
    """
    case = as_case(case)
    with open_device(driver) as device:
        measurement = DeviceMeasurement(case, device)
        return measurement.table(measurement.tiles(pixels))
