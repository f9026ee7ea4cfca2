"""The pictures of one attribute for the page. A large frame is drawn in cells, which bounds the memory."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from precision.measuring.judge import DOUBLE, EXTRA, MISSED, NONFINITE, OK, STATUSES, Tile
from precision.measuring.measurement import Measurement
from precision.measuring.truth import Truth
from precision.report.figures import maps, style
from precision.scene.case import Component

MOST_CELLS = 480  # along each side, which is about what a panel can show
CLOSE_UP = 64, 40  # pixels
CHECK_CELLS = 12  # how wide a check should look
GRAVITY = np.array([OK, EXTRA, DOUBLE, MISSED, NONFINITE])  # a cell shows the last of these that it holds
PANELS = ("as computed", "as it should be")


class Window(NamedTuple):
    """A part of the frame, in square cells of `step` pixels."""

    left: int
    top: int
    columns: int
    rows: int
    step: int = 1

    @classmethod
    def whole(cls, viewport: tuple[int, int]) -> "Window":
        step = -(-max(viewport) // MOST_CELLS)
        return cls(0, 0, -(-viewport[0] // step), -(-viewport[1] // step), step)

    @classmethod
    def around(cls, x: int, y: int, viewport: tuple[int, int]) -> "Window":
        columns, rows = np.minimum(CLOSE_UP, viewport)
        left, top = np.clip([x - columns // 2, y - rows // 2], 0, np.subtract(viewport, (columns, rows)))
        return cls(left, top, columns, rows)

    def corners(self) -> np.ndarray:
        """The first pixel of each cell, as (x, y)."""
        row, column = np.divmod(np.arange(self.rows * self.columns), self.columns)
        return np.stack([self.left + column * self.step, self.top + row * self.step], axis=1)


class Pictures:
    """The worst errors of a measurement's first component in each cell, and the scene at each cell's corner.

    The scene is a checkerboard in the first component and, if there is one, the second.
    """

    def __init__(self, measurement: Measurement, window: Window, tiles: Iterable[Tile]) -> None:
        self.measurement, self.window = measurement, window
        case, cells = measurement.case, window.rows * window.columns
        depth = Component("depth", np.zeros((len(case), 3)), "depth")
        self._depth = Truth(replace(case, components=(depth,))).field(0)
        self._away = 1 if case.far_depth() in (1, None) else -1  # the way in which depth grows
        self.gravity = np.full(cells, -1)
        self.worst = {name: np.full(cells, np.nan) for name in ("slide_px", "error")}
        self.distance = np.full((len(PANELS), cells), np.inf)
        self.status = np.zeros((len(PANELS), cells), np.int8)
        self.values, self.slopes = np.zeros((2, len(PANELS), cells, len(case.components)))
        for tile in tiles:
            self._add(tile)

    def _add(self, tile: Tile) -> None:
        window, judged, (triangle, x, y, covered, hits, *_) = self.window, tile.components[0], tile.fragments
        (column, across), (row, down) = (
            np.divmod(v.astype(int), window.step) for v in (x - window.left, y - window.top)
        )
        cell, given = row * window.columns + column, self.measurement.case.components[0].given[triangle]
        np.maximum.at(self.gravity, cell[given], np.argsort(GRAVITY)[judged.status[given]])
        for name, worst in self.worst.items():
            np.fmax.at(worst, cell[given], abs(judged.columns[name][given]))

        corner = given & (across == 0) & (down == 0)
        for panel, (name, wanted) in enumerate((("value", corner), ("truth", corner & covered))):
            # The truly nearest triangle shows, and one that missed the pixel only if no other drew it.
            i = np.flatnonzero(wanted)
            distance = np.nan_to_num(self._depth.pairs(triangle[i], x[i], y[i])[0]).clip(-1, 2) * self._away
            distance += 4 * (hits[i] == 0) * (name == "value")
            np.minimum.at(self.distance[panel], cell[i], distance)
            i = i[distance == self.distance[panel, cell[i]]]
            undrawn = (hits[i] == 0) & (name == "value")
            self.status[panel, cell[i]] = np.where(undrawn, judged.status[i], OK)
            for index, component in enumerate(tile.components):
                self.values[panel, cell[i], index] = component.columns[name][i]
                slope = self.measurement.truth.field(index).slope(triangle[i], x[i], y[i])
                self.slopes[panel, cell[i], index] = np.nan_to_num(slope) * window.step

    @property
    def empty(self) -> bool:
        return not np.isfinite(self.distance).any()

    def check_size(self) -> float:
        """A power of two, of texels if there are any, that typically looks about `CHECK_CELLS` wide."""
        slopes, texels = self.slopes.max(axis=2), self.measurement.case.components[0].texture_size
        if not slopes.any():
            return 1 / (texels or 1)
        power = np.round(np.log2(np.median(slopes[slopes > 0])) + np.log2(CHECK_CELLS * (texels or 1)))
        return float(2.0 ** np.clip(power, 0 if texels else -1000, 1000) / (texels or 1))

    def scene(self, frame: tuple[int, int] | None) -> bytes:
        panel, cell = np.nonzero(np.isfinite(self.distance))
        size, status = self.check_size(), self.status[panel, cell]
        with np.errstate(all="ignore"):
            dark = (np.floor(self.values[panel, cell] / size) % 2).sum(axis=1) % 2
            # Checks too fine to draw fade to their mean, as they would under a mipmap.
            sharpness = (1.5 - 2 * self.slopes[panel, cell].max(axis=1) / size).clip(0, 1)
        status = np.where((status == OK) & np.isnan(dark), NONFINITE, status)
        table = self._table(cell, status, check=0.5 + (dark - 0.5) * sharpness, panel=np.take(PANELS, panel))
        with style.theme():
            return style.png(maps.scene(table, check="check", col="panel", frame=frame))

    def heat_map(self, name: str) -> bytes:
        cell = np.flatnonzero(self.gravity >= 0)
        table = self._table(cell, GRAVITY[self.gravity[cell]], **{name: self.worst[name][cell]})
        labels = {"slide_px": "slide (pixels)", "error": "absolute error (the attribute's units)"}
        with style.theme():
            return style.png(
                maps.heat_map(table, value=name, frame=self.measurement.case.viewport, labels=labels)
            )

    def _table(self, cell: np.ndarray, status: np.ndarray, **columns: np.ndarray) -> pd.DataFrame:
        x, y = self.window.corners()[cell].T
        return pd.DataFrame({"x": x, "y": y, "status": np.array(STATUSES, object)[status], **columns})
