"""A tile: some fragments, with each drawn value beside its truth. Whatever makes values yields these."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from precision.errors import InputError
from precision.graph.reference.results import Comparison
from precision.measuring.fragments import Fragments
from precision.measuring.levels import TileLevels
from precision.numbers import names
from precision.numbers.literal import floats
from precision.numbers.value import NumberType, Value
from precision.scene.case import Case
from precision.scene.outputs import Component
from precision.truth import Truth

# Only a chosen point is ever outside.
STATUSES = ("ok", "nonfinite", "missed", "extra", "double", "unsettled", "outside")
OK, NONFINITE, MISSED, EXTRA, DOUBLE, UNSETTLED, OUTSIDE = np.arange(len(STATUSES), dtype=np.int8)


class Judged(NamedTuple):
    """One output at each fragment of a tile."""

    value: Value  # in its own type, with every digit
    columns: dict[str, np.ndarray]  # value, truth, error, ulps, slide_px and any others, as float64
    status: np.ndarray
    slope: np.ndarray | None = None  # the truth's change per pixel, where there is a picture
    settled: np.ndarray | None = None  # where the truth is known, or known to be none; by default everywhere
    at_most: np.ndarray | None = None  # where there is no truth, how far off the value can look

    @classmethod
    def of(cls, status: np.ndarray, **columns: np.ndarray) -> "Judged":
        """From float64 columns that belong to no scene. The status is `OUTSIDE` where there is no value."""
        columns = {"value": columns["truth"] + columns["error"]} | columns
        return cls(names.number("float64").of(columns["value"]), columns, status, columns.get("slope"))

    @property
    def has_error(self) -> np.ndarray:
        """Where it is covered, and was drawn with a finite value that has a truth."""
        return (self.status == OK) | (self.status == DOUBLE)

    def with_columns(self, more: dict[str, np.ndarray]) -> "Judged":
        return self._replace(columns=self.columns | more)


class Tile(NamedTuple):
    """Some fragments, and every output at each."""

    fragments: Fragments
    outputs: Sequence[Judged]
    levels: TileLevels | None = None  # the mip levels, which are worked out when they are asked for
    stored: np.ndarray | None = None  # the depth that is tested, for each of `fragments.each_sample()`
    strays: np.ndarray | None = None  # which fragments of a finished picture are no triangle's

    def column(self, name: str) -> list[np.ndarray]:
        """Each output's."""
        return [each.columns[name] for each in self.outputs]

    def slope(self, index: int) -> np.ndarray:
        """An output's true change per pixel, at every fragment."""
        slope = self.outputs[index].slope
        assert slope is not None, "there is no picture"
        return slope


def with_levels(tile: Tile) -> Tile:
    """The tile, each output with the columns of its mip level as well."""
    if tile.levels is None:
        raise InputError("mip levels need the values at helper pixels, which are not among those given")
    pairs = zip(tile.outputs, tile.levels.table_columns(), strict=True)
    return tile._replace(outputs=[each.with_columns(more) for each, more in pairs])


def measured(truth: Truth, index: int, fragments: Fragments, value: Value, number: NumberType) -> Judged:
    """One output's values beside their truths. `value` is NaN where nothing was drawn."""
    field, at = truth.field(index), fragments.placed(truth.case, index).at
    found = judged(fragments, value, field.compare(value, number, *at), field.slope(*at))
    return with_places(found, truth.case, index, fragments)


def with_places(output: Judged, case: Case, index: int, fragments: Fragments) -> Judged:
    """Under multisampling, with columns for where it is evaluated, and how far it overshoots there."""
    if not fragments.samples:
        return output
    triangle, x, y = fragments.placed(case, index).at
    more = {"at_x": x, "at_y": y, "overshoot": overshoot(case, index, triangle, output.columns)}
    return output.with_columns(more)


def judged(fragments: Fragments, value: Value, found: Comparison, slope: np.ndarray) -> Judged:
    with np.errstate(all="ignore"):
        slide = abs(found.error) / slope
    columns = {name: getattr(found, name) for name in ("value", "truth", "error", "ulps")}
    status = np.zeros(len(slide), np.int8)
    odd = np.flatnonzero(~(fragments.covered & (fragments.hits == 1) & np.isfinite(found.error)))
    covered, hits, broken = fragments.covered[odd], fragments.hits[odd], fragments.broken[odd]
    undrawn, nonfinite = hits == 0, ~value[odd].finite() | np.isnan(found.truth[odd])
    unsettled = ~found.settled[odd] & value[odd].finite()
    causes = [undrawn & ~covered, undrawn & ~broken, unsettled, nonfinite, hits > 1, ~covered]
    status[odd] = np.select(causes, [OUTSIDE, MISSED, UNSETTLED, NONFINITE, DOUBLE, EXTRA], OK)
    return Judged(value, columns | {"slide_px": slide}, status, slope, found.settled)


def vertex_range(case: Case, index: int, triangles: Any) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest of one component on each triangle. Towards a direction it has no limit."""
    component = case.components[index]
    values = floats(component.values[triangles])
    if component.qualifier == "smooth":
        weights = floats(case.weights[triangles])
        with np.errstate(all="ignore"):
            values = values / np.where(weights.any(axis=1, keepdims=True), weights, 1)
    return np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)


def overshoot(case: Case, index: int, triangle: np.ndarray, columns: Mapping[str, np.ndarray]) -> np.ndarray:
    """How far each value is above that range, or below it if negative; 0 where its truth is inside."""
    found, output = np.zeros(len(triangle)), case.outputs[index]
    if len(triangle) and isinstance(output, Component) and output.qualifier in ("smooth", "noperspective"):
        span = slice(triangle.min(), triangle.max() + 1)
        low, high = (end[triangle - span.start] for end in vertex_range(case, index, span))
        rows = np.flatnonzero((columns["truth"] < low) | (columns["truth"] > high))
        found[rows] = columns["value"][rows] - np.clip(columns["value"][rows], low[rows], high[rows])
    return found
