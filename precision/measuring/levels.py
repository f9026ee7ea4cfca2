"""A texture's mip level: log₂ of the longer of its two derivatives, in texels.

See docs/reference/samples.md.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from precision.measuring.fragments import Fragments
from precision.measuring.quads import Quads
from precision.pipeline.raster import Raster
from precision.scene.case import Case
from precision.scene.kinds import TEXTURE_SIZE, kind_of
from precision.truth import Truth

Columns = Mapping[str, np.ndarray]
ColumnsAt = Callable[[int, Fragments], Columns]  # a component's columns of the error table, at any fragments

LN_2 = 0.6931471805599453
ATANH = [2 / LN_2 / n for n in range(23, 0, -2)]  # log₂((1 + s) / (1 − s)) / s, as a series in s²


def textures(case: Case) -> dict[str, list[int]]:
    """The indices of the components of each interpolated attribute that is a texture coordinate."""
    found: dict[str, list[int]] = {}
    for index, c in enumerate(case.components):
        if c.qualifier in ("smooth", "noperspective") and kind_of(c) == "texture":
            found.setdefault(c.attribute, []).append(index)
    return found


class Levels(NamedTuple):
    """One texture's levels, before a sampler clamps them. Fragment `rows[i]` has those at `places[i]`."""

    rows: np.ndarray
    places: np.ndarray
    columns: dict[str, np.ndarray]


class TileLevels:
    """The levels of a tile whose components have these `columns`. `judge` gives the helpers' columns."""

    def __init__(
        self, truth: Truth, raster: Raster, fragments: Fragments, columns: Sequence[Columns], judge: ColumnsAt
    ) -> None:
        self.truth, self.raster, self.fragments = truth, raster, fragments
        self.columns, self.judge, self.kind = columns, judge, raster.settings.derivatives
        self._known: dict[int, Levels | None] = {}

    @cached_property
    def quads(self) -> Quads:
        return Quads(self.truth.case, self.raster, self.fragments)

    def of(self, indices: list[int]) -> Levels | None:
        """Those of one of the `textures`, if they are known. With a budget, if the columns have one."""
        if indices[0] not in self._known:
            self._known[indices[0]] = self._levels(indices)
        return self._known[indices[0]]

    def has(self, indices: list[int]) -> bool:
        """Whether a texture's levels are at hand already."""
        return indices[0] in self._known

    def among(self, rows: np.ndarray) -> "TileLevels":
        """Those of some fragments alone, which are the same as in the whole tile."""
        columns = [{name: column[rows] for name, column in each.items()} for each in self.columns]
        return TileLevels(self.truth, self.raster, self.fragments.take(rows), columns, self.judge)

    def _levels(self, indices: list[int]) -> Levels | None:
        quads, components = self.quads, [self.truth.case.components[i] for i in indices]
        helpers = [self.judge(i, quads.helpers) for i in indices]

        def slopes(name: str) -> np.ndarray:
            parts = ([self.columns[i][name], more[name]] for i, more in zip(indices, helpers, strict=True))
            return self._in_texels(indices, [quads.derivatives(np.concatenate(p), self.kind) for p in parts])

        with np.errstate(all="ignore"):
            true = slopes("truth")
            truth, wrong_by = level(true), self._errors(indices, true, slopes)
            error = level_error(true, wrong_by)
            drawn = truth + error if np.isfinite(truth).all() else level(true + wrong_by)
            columns = {"level_value": drawn, "level_truth": truth, "level_error": error}
            if causes := [name for name in helpers[0] if name.startswith("error_")]:
                sums = np.cumsum([slopes(name) for name in causes], axis=0)
                after = np.array(
                    [np.where((s == sums[-1]).all(axis=(0, 1)), error, level_error(true, s)) for s in sums]
                )
                before = np.array([np.zeros(len(error)), *after[:-1]])
                steps = np.where(after == before, 0, after - before)
                columns |= {f"level_{name}": step for name, step in zip(causes, steps, strict=True)}
            if self.fragments.samples and any(c.sampling == "centroid" for c in components):
                centred = self._at_centres(indices)
                columns["level_centroid"] = level_error(centred, true - centred)
        return Levels(
            quads.drawn, quads.places(self.kind), columns | {"past_horizon": self._crossing(indices)}
        )

    def _errors(
        self, indices: Sequence[int], true: np.ndarray, slopes: Callable[[str], np.ndarray]
    ) -> np.ndarray:
        """Of the derivatives. A small one keeps its digits in the errors, and a large one in the values."""
        error = slopes("error")
        large = abs(error) > abs(true) / 2
        return np.where(large, slopes("value") - true, error) if large.any() else error

    @cached_property
    def _triangles(self) -> np.ndarray:
        """Of each derivative."""
        return self._each_place(
            np.append(self.fragments.triangle, self.quads.helpers.triangle)[self.quads.lanes[0]]
        )

    def _each_place(self, of_quads: np.ndarray) -> np.ndarray:
        return of_quads if self.kind == "coarse" else np.tile(of_quads, 4)

    def _in_texels(
        self, indices: Sequence[int], slopes: Any, triangle: np.ndarray | None = None
    ) -> np.ndarray:
        """(components, 2, places), with 0 for a component that a triangle lacks."""
        texels = np.array(slopes)
        for each, c in zip(texels, (self.truth.case.components[i] for i in indices), strict=True):
            each *= c.texture_size or TEXTURE_SIZE
            if c.present is not None:
                each[:, ~c.present[self._triangles if triangle is None else triangle]] = 0
        return texels

    def _at_centres(self, indices: Sequence[int]) -> np.ndarray:
        """The true derivatives without `centroid`."""
        at = [np.append(*pair) for pair in zip(self.fragments.at, self.quads.helpers.at, strict=True)]
        values = (self.truth.field(i).pairs(*at)[0] for i in indices)
        return self._in_texels(indices, [self.quads.derivatives(v, self.kind) for v in values])

    def _crossing(self, indices: Sequence[int]) -> np.ndarray:
        """Whether a pixel of each one's quad is on or past the horizon of its triangle's plane."""
        quads, count = self.quads, len(self.fragments.x)
        past = np.zeros(count + len(quads.helpers.x), bool)
        field = self.truth.field(indices[0])
        no_value = np.flatnonzero(np.isnan(self.columns[indices[0]]["truth"]))  # as on the horizon itself
        edge = np.append(self.fragments.at_edges(), no_value)
        for rows, outside in (edge, self.fragments.take(edge)), (slice(count, None), quads.helpers):
            past[rows] = field.past_horizon(*outside.placed(self.truth.case, indices[0]).at)
        return self._each_place(past[quads.lanes].any(axis=0))

    def table_columns(self) -> list[dict[str, np.ndarray]]:
        """For each component, its texture's levels at every fragment: NaN if it has none there."""
        case, count = self.truth.case, len(self.fragments.x)
        budget = [f"level_{name}" for name in self.columns[0] if name.startswith("error_")]
        names = ["level_value", "level_truth", "level_error", *budget, "level_ideal"]
        blank = {name: np.full(count, np.nan) for name in names}
        blank |= {"level_centroid": np.zeros(count)} if case.samples > 1 else {}
        blank["past_horizon"] = np.zeros(count, bool)
        found = [blank] * len(case.outputs)
        for indices in textures(case).values():
            if levels := self.of(indices):
                own = {name: column.copy() for name, column in blank.items()}
                for name, column in levels.columns.items():
                    own[name][levels.rows] = column[levels.places]
                own["level_ideal"][levels.rows] = self.ideal(indices, levels.rows)
                found = [own if i in indices else each for i, each in enumerate(found)]
        return found

    def ideal(self, indices: Sequence[int], rows: np.ndarray) -> np.ndarray:
        """The level of the true gradient at some fragments' centres, which no quad would be needed for."""
        at = [column[rows] for column in self.fragments.at]
        with np.errstate(all="ignore"):
            return level(
                self._in_texels(indices, [self.truth.field(i).gradient(*at) for i in indices], at[0])
            )


def level(slopes: np.ndarray) -> np.ndarray:
    """From derivatives in texels, (components, 2, n)."""
    square = (slopes * slopes).sum(axis=0).max(axis=0)
    return _log2(square, square - 1) / 2


def level_error(true: np.ndarray, error: np.ndarray) -> np.ndarray:
    """level(true + error) − level(true), with all its digits however small it is."""
    squares = (true * true).sum(axis=0)
    longer = squares.max(axis=0)
    gain = ((squares - longer) + (error * (2 * true + error)).sum(axis=0)).max(axis=0)
    drawn = ((true + error) * (true + error)).sum(axis=0).max(axis=0)
    return np.where(gain == 0, 0, _log2(drawn / longer, gain / longer) / 2)


def _log2(x: np.ndarray, less_one: np.ndarray) -> np.ndarray:
    """log₂ x, given x − 1 too, in operations that give the same bits on every machine."""
    exponent = np.frexp(x * np.sqrt(0.5))[1]
    rest = np.where(exponent == 0, less_one, np.ldexp(x, -exponent) - 1)
    s = rest / (2 + rest)
    return np.select([x == 0, x == np.inf], [-np.inf, np.inf], exponent + s * np.polyval(ATANH, s * s))
