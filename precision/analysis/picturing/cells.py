"""What a picture of a frame needs, gathered as its tiles go by. Cells bound the memory, whatever the mesh."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from precision.measuring import MISSED, NONFINITE, Tile, textures
from precision.truth import Truth
from precision.verdict import Summary, sampled_error, size_of

MOST_CELLS = 480  # along each side, which is about what a panel can show
QUANTITIES = ("slide_px", "error", "overshoot", "level")
STATES = ("ok", "double", "fight", "stray", "hole", "nonfinite")  # a cell has the last of these that it holds
STEP = 1 / 16  # pixels, over which a gradient is taken


class CellGrid(NamedTuple):
    """A part of the frame, in square cells of `step` pixels."""

    left: int
    top: int
    columns: int
    rows: int
    step: int = 1

    @classmethod
    def whole(cls, viewport: tuple[int, int]) -> "CellGrid":
        step = -(-max(viewport) // MOST_CELLS)
        return cls(0, 0, -(-viewport[0] // step), -(-viewport[1] // step), step)

    def corners(self) -> np.ndarray:
        """The first pixel of each cell, as (x, y)."""
        row, column = np.divmod(np.arange(self.rows * self.columns), self.columns)
        return np.stack([self.left + column * self.step, self.top + row * self.step], axis=1)

    def cells(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The cell of each point, or −1 outside the window."""
        column, row = (x.astype(int) - self.left) // self.step, (y.astype(int) - self.top) // self.step
        inside = (column >= 0) & (column < self.columns) & (row >= 0) & (row < self.rows)
        return np.where(inside, row * self.columns + column, -1)


class View(NamedTuple):
    """One or two components at the first pixel of each cell. The truth is NaN where none is seen."""

    window: CellGrid
    truth: np.ndarray  # (cells, components)
    gradient: np.ndarray  # (cells, components, 2): the truth's, per pixel in x and y
    error: np.ndarray  # (cells, components)
    state: np.ndarray  # (cells,) indices into `STATES`


class ErrorMap(NamedTuple):
    """One component's worst in each cell that shows it."""

    pixels: np.ndarray  # (n, 2): the first of each such cell
    state: np.ndarray
    worst: dict[str, np.ndarray]  # by `QUANTITIES`


class Cells:
    """Each component's errors in a window. Pass it the tiles with `watch`."""

    def __init__(self, truth: Truth, window: CellGrid) -> None:
        self.truth, self.window = truth, window
        shape = len(truth.case.outputs), window.rows * window.columns
        self.first_broken: dict[int, tuple[int, int, int]] = {}  # by component: triangle, x and y of a NaN
        self._triangle, self._error = np.full(shape[1], -1), np.zeros(shape)  # at each cell's first pixel
        self._textures = textures(truth.case)
        self._seen, self._broken = np.zeros((2, *shape), bool)
        self._rank, self._worst = np.zeros(shape, np.int8), np.zeros((len(QUANTITIES), *shape))

    def watch(self, tiles: Iterable[Tile]) -> Iterator[Tile]:
        for tile in tiles:
            self.add(tile)
            yield tile

    def add(self, tile: Tile) -> None:
        window, (triangle, x, y, *_), visible = self.window, tile.fragments, tile.fragments.visible
        cell = window.cells(x, y)
        first = visible & ((x - window.left) % window.step < 1) & ((y - window.top) % window.step < 1)
        self._triangle[cell[first]] = triangle[first]
        levels = self._level_errors(tile)
        for i, (_, columns, status, *_) in enumerate(tile.outputs):
            columns = columns | ({"level": levels[i]} if i in levels else {})
            given = self.truth.case.outputs[i].on(triangle)
            self._error[i, cell[first]] = np.where(status == MISSED, 0, columns["error"])[first]
            self._seen[i, cell[given & visible]] = True
            if len(broken := np.flatnonzero(given & visible & (status == NONFINITE))):
                self._broken[i, cell[broken]] = True
                self.first_broken.setdefault(
                    i, (int(triangle[broken[0]]), int(x[broken[0]]), int(y[broken[0]]))
                )
            # A pixel that passed to another triangle has that one's error, if its cell has no better.
            drawn = given & (status != MISSED) & (status != NONFINITE)
            for rank, rows in (1, drawn & ~visible), (2, drawn & visible):
                outranked = cell[rows][self._rank[i, cell[rows]] < rank]
                self._rank[i, outranked], self._worst[:, i, outranked] = rank, np.nan
                rows = rows & (self._rank[i, cell] == rank)
                for worst, name in zip(self._worst[:, i], QUANTITIES, strict=True):
                    if name in columns:
                        np.fmax.at(worst, cell[rows], abs(columns[name][rows]))

    def _level_errors(self, tile: Tile) -> dict[int, np.ndarray]:
        """At each fragment, by the index of each component that is part of a texture coordinate."""
        found: dict[int, np.ndarray] = {}
        for indices in self._textures.values():
            if tile.levels and (levels := tile.levels.of(indices)):
                error = np.full(len(tile.fragments.x), np.nan)
                error[levels.rows] = sampled_error(size_of(self.truth.case, indices), levels.columns)[
                    levels.places
                ]
                found |= dict.fromkeys(indices, error)
        return found

    def error_map(self, index: int, summary: Summary) -> ErrorMap:
        state = self._states(index, summary)
        shown = np.flatnonzero(self._seen[index] & ((self._rank[index] > 0) | (state > 0)))
        worst = np.where(self._rank[index] > 0, self._worst[:, index], np.nan)[:, shown]
        return ErrorMap(self.window.corners()[shown], state[shown], dict(zip(QUANTITIES, worst, strict=True)))

    def view(self, indices: list[int], summary: Summary | None = None) -> View:
        values = np.full((len(self._triangle), len(indices), 3), np.nan)
        for nth, index in enumerate(indices):
            seen = np.flatnonzero((self._triangle >= 0) & self.truth.case.outputs[index].on(self._triangle))
            x, y = self.window.corners()[seen].T + 0.5
            for k, (dx, dy) in enumerate([(0, 0), (STEP, 0), (0, STEP)]):
                values[seen, nth, k] = self.truth.field(index).pairs(self._triangle[seen], x + dx, y + dy)[0]
        with np.errstate(all="ignore"):
            gradient = (values[..., 1:] - values[..., :1]) / STEP
        state = self._states(indices[0], summary)
        return View(self.window, values[..., 0], gradient, self._error[indices].T, state)

    def _states(self, index: int, summary: Summary | None) -> np.ndarray:
        state, marks = np.zeros(len(self._triangle), np.int8), {}
        if summary:
            marks = {"double": summary.picture.double_pixels, "stray": summary.picture.stray_pixels}
            if order := summary.attributes[index].order:
                marks["fight"] = order.wrong_pixels
            marks["hole"] = summary.picture.hole_pixels
        for name, pixels in marks.items():
            cell = self.window.cells(*pixels.T)
            state[cell[cell >= 0]] = STATES.index(name)
        return np.where(self._broken[index], STATES.index("nonfinite"), state)
