"""The error budget: the value at a pixel as each stage's causes are switched on, and the steps between."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from precision.graph.reference.certified import TOLERANCE
from precision.measuring.config import load_triangles
from precision.measuring.fragments import Fragments
from precision.measuring.measurement import Measurement, Source
from precision.measuring.row_reference import RowReference
from precision.measuring.tiles import Judged, Tile, with_levels
from precision.numbers import literal
from precision.numbers.scalar import EXACT
from precision.numbers.value import Value, where
from precision.pipeline.raster import Raster
from precision.pipeline.vertices import Triangles
from precision.scene.case import Case
from precision.scene.outputs import Result
from precision.truth import Field, Truth, short_way

# The stages of a draw in order, each with the causes that a case's budget tells apart in it. A case ends at
# its shader. A frame's budget has one column for each stage.
STAGES = {
    "vertex": ("input",),
    "raster": ("clipping", "snapping", "method", "arithmetic", "output"),
    "shader": ("shader",),
    "blend": (),
    "format": (),
}
CAUSES = STAGES["vertex"] + STAGES["raster"]  # up to an interpolated value
BUDGET_COLUMNS = tuple(f"error_{cause}" for cause in CAUSES)

Doubt = Callable[[np.ndarray], np.ndarray]  # of some values
Split = Callable[[int, Fragments, Judged], Judged]


def more_columns(source: Source, budget: bool, levels: bool) -> Callable[[Tile], Tile]:
    """A function that adds the budget or the mip levels to a tile. Only our own pipeline has a budget."""
    with_budget = budgeting(source) if budget and isinstance(source, Measurement) else lambda tile: tile
    return lambda tile: with_levels(with_budget(tile)) if levels else with_budget(tile)


def budgeting(measurement: Measurement) -> Callable[[Tile], Tile]:
    """A function that gives each output of one of the measurement's tiles its `error_*` columns as well."""
    whole = Budget(measurement).split if measurement.truth.is_small else None

    def with_budget(tile: Tile) -> Tile:
        split = whole or _split_apart(measurement, np.unique(tile.fragments.triangle))
        return measurement.tile_of(tile.fragments, partial(_with_budget, measurement, split, tile))

    return with_budget


def budget_at(columns: Mapping[str, np.ndarray], row: int, prefix: str = "error_") -> dict[str, float]:
    return {c.removeprefix(prefix): float(columns[c][row]) for c in columns if c.startswith(prefix)}


def largest_cause(budget: Mapping[str, float]) -> str | None:
    """A cause with no finite share is what broke the pixel, so it counts as the largest."""
    sizes = {cause: np.inf if np.isnan(share) else abs(share) for cause, share in budget.items()}
    return max(sizes, key=sizes.__getitem__) if any(sizes.values()) else None


def _with_budget(
    measurement: Measurement, split: Split, tile: Tile, index: int, fragments: Fragments
) -> Judged:
    """At the tile's own fragments, which are judged already, or at its helper pixels."""
    known = fragments is tile.fragments
    return split(index, fragments, tile.outputs[index] if known else measurement.output(index, fragments))


def _split_apart(measurement: Measurement, triangles: np.ndarray) -> Split:
    """`Budget.split` for some triangles of a mesh that is too large to hold in rationals all at once."""
    part = measurement.part(triangles if len(triangles) else 0)
    budget = Budget(part)

    def split(index: int, fragments: Fragments, judged: Judged) -> Judged:
        nth = np.searchsorted(triangles, fragments.triangle)
        moved = (
            part.scanner.drawn.first_piece[nth] - measurement.scanner.drawn.first_piece[fragments.triangle]
        )
        placed = fragments.placed(measurement.case, index)
        return budget.split(index, placed._replace(triangle=nth, piece=placed.piece + moved), judged)

    return split


class Level(NamedTuple):
    """The value with some of the causes switched on, as hi + lo. In a slow type, `hi` holds Fractions."""

    hi: np.ndarray
    lo: Any = 0

    def finite(self) -> np.ndarray:
        return abs(self.hi) < np.inf


class Budget:
    """What the pipeline would have drawn with only its first few causes of error.

    With `every_digit`, its levels are rationals in any type, and not pairs of floats.
    """

    def __init__(self, measurement: Measurement, every_digit: bool = False) -> None:
        self.measurement = measurement
        case, config = measurement.case, measurement.config
        self.fast = measurement.on_arrays and not every_digit
        self.stored = truth_of(load_triangles(case, config), case)
        self.clipped = truth_of(measurement.raster.pieces, case)
        self._snapped = cache(
            lambda index: RowReference(self.exact_raster(method="barycentric").interpolation(index))
        )
        self._method = cache(lambda index: RowReference(self.exact_raster().interpolation(index)))
        self.exact_raster = cache(self._exact_raster)

    @cached_property
    def _exact_pieces(self) -> Triangles:
        return self.measurement.raster.pieces.as_type(EXACT)

    def _exact_raster(self, **changes: Any) -> Raster:
        """The clipper's own pieces, projected and set up with no rounding, under changed settings."""
        drawn = self.measurement.raster
        # The pieces are in order already, and with no rounding a sliver has nothing to refine.
        settings = replace(drawn.settings, vertex_order="given", slivers="plain", **changes)
        raster = drawn.remade(self._exact_pieces, settings)
        if settings.subpixel_bits is not None:
            # The least rounding can tip a vertex halfway between two grid points to the other one. That moves
            # it a whole step but leaves it no farther off, so either neighbour counts as snapping's choice.
            step = Fraction(1, 2**settings.subpixel_bits)
            x, y = EXACT.of(drawn.x), EXACT.of(drawn.y)
            raster.x = where(abs(x - raster.window.x) < step, x, raster.x)
            raster.y = where(abs(y - raster.window.y) < step, y, raster.y)
        return raster

    def split(self, index: int, fragments: Fragments, judged: Judged) -> Judged:
        """One output with its budget. A pixel that was not drawn has none, and gets NaN."""
        case, error, drawn = self.measurement.case, judged.columns["error"], fragments.hits > 0
        causes = CAUSES + (STAGES["shader"] if case.shading else ())
        columns = {f"error_{cause}": np.full(len(error), np.nan) for cause in causes}
        if drawn.any():
            rows: Any = slice(None) if drawn.all() else np.flatnonzero(drawn)
            placed = fragments.placed(case, index).take(rows)
            with np.errstate(all="ignore"):
                levels = self.levels(index, placed, judged.value[rows])
                levels += levels[-1:] * (1 + len(causes) - len(levels))  # later stages leave it as it is
                period = self.measurement.truth.field(index).periods(*placed.at)
                doubt = _doubt_of_pairs if self.fast else None
                for name, step in zip(columns, steps(levels, error[rows], doubt), strict=True):
                    columns[name][rows] = short_way(step, period)
        return judged.with_columns(columns)

    def levels(self, index: int, fragments: Fragments, output: Value) -> list[Level]:
        """The truth, then the value after each cause of each stage up to the one that gave `output`."""
        is_result = isinstance(self.measurement.case.outputs[index], Result)
        return (self._shaded if is_result else self._interpolated)(index, fragments, output)

    def _shaded(self, index: int, fragments: Fragments, output: Value) -> list[Level]:
        """An exact shader on each level of its inputs, and then the shader as it runs."""
        measurement, name = self.measurement, self.measurement.case.outputs[index].name
        shader = measurement.shader
        inputs = shader.each_input(
            lambda i, at: self.levels(i, at, measurement.delivered(i, at)),
            fragments,
            lambda exact, _: [Level(exact)] * (1 + len(CAUSES)),
        )
        levels = [Level(*measurement.truth.field(index).pairs(*fragments.at))]
        for i in range(1, 1 + len(CAUSES)):
            before, now = ([each[n] for each in inputs] for n in (i - 1, i))
            same = all(map(np.array_equal, chain(*before), chain(*now)))
            levels.append(levels[-1] if same else Level(*shader.unrounded(name, now)))
        return [*levels, Level(output.floats())]

    def _interpolated(self, index: int, fragments: Fragments, output: Value) -> list[Level]:
        measurement, config = self.measurement, self.measurement.config
        triangle, piece, x, y = fragments.triangle, fragments.piece, fragments.x, fragments.y

        def true(field: Field, group: np.ndarray) -> Level:
            return Level(*field.pairs(group, x, y)) if self.fast else Level(field.exactly(group, x, y))

        def unrounded(reference: RowReference) -> Level:
            if self.fast:
                return Level(*reference.pairs(piece, x, y))
            exact = reference.whole.exactly(x, y, group=piece, like=config.number)
            return Level(np.where([value is None for value in exact], np.nan, exact))

        def rounded(value: Value) -> Level:
            return Level(value.floats() if self.fast else literal.fractions(value.exact()))

        given, stored = (true(truth.field(index), triangle) for truth in (measurement.truth, self.stored))
        if measurement.whole[index]:
            return [given] * (1 + len(CAUSES))
        computed = rounded(output if output.type is config.number else measurement.shade(index, fragments))
        if measurement.case.components[index].qualifier == "flat":  # only copied, once the clipper is done
            clipped = snapped = method = computed
        else:
            clipped = true(self.clipped.field(index), piece)
            snapped = clipped if config.settings.subpixel_bits is None else unrounded(self._snapped(index))
            method = unrounded(self._method(index))
        return [given, stored, clipped, snapped, method, computed, rounded(output)]


def steps(levels: Sequence[Level], error: np.ndarray, doubt: Doubt | None) -> Iterator[np.ndarray]:
    """The change from each level to the next. One that is within the levels' `doubt` is none.

    A level with no value is passed over if a later one has one: rounding can draw a piece that has no
    area. Otherwise its cause made the NaN or the overflow, and takes all of the error.
    """
    finite = [level.finite() for level in levels]
    alive = np.logical_or.accumulate(finite[::-1])[::-1]
    last = levels[0]
    for i, level in enumerate(levels[1:], start=1):
        step = literal.floats((level.hi - last.hi) + (level.lo - last.lo))
        moved = finite[i] & (abs(step) > doubt(level.hi)) if doubt else finite[i]
        step = np.where(moved, step, 0.0)
        last = Level(*(np.where(moved, new, old) for new, old in zip(level, last, strict=True)))
        yield np.where(finite[0], np.where(alive[i - 1] & ~alive[i], error, step), np.nan)


def _doubt_of_pairs(hi: np.ndarray) -> np.ndarray:
    return 2 * TOLERANCE * abs(hi)


def truth_of(triangles: Triangles, case: Case) -> Truth:
    """The truth of triangles as the pipeline holds them. One with a position that is not finite has none."""
    position, weight, attribute = (x.exact() for x in triangles[:3])
    sound = triangles.position.finite().all(axis=(1, 2)) & triangles.weight.finite().all(axis=1)
    components = (
        replace(component, values=attribute[..., i], present=None, slack=None)
        for i, component in enumerate(case.components)
    )
    held = replace(
        case.without_shader(),
        positions=np.where(sound[:, None, None], position, 0),
        weights=np.where(sound[:, None], weight, 0),
        components=tuple(components),
        camera=None,
        objects=(),
        owner=None,
        position_slack=None,
    )
    return Truth(held)
