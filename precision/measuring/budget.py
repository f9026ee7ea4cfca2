"""The error budget: the value at a pixel as each cause is switched on, and the six steps between."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from precision.graph.reference.certified import TOLERANCE
from precision.measuring.config import load_triangles
from precision.measuring.field import Field
from precision.measuring.fragments import Fragments
from precision.measuring.judge import Judged, Tile
from precision.measuring.measurement import Measurement
from precision.measuring.span_reference import RowReference
from precision.measuring.truth import Truth
from precision.numbers import literal
from precision.numbers.scalar import EXACT
from precision.numbers.value import Value, where
from precision.pipeline.raster import Raster
from precision.pipeline.vertices import Triangles
from precision.scene.case import Case

CAUSES = ("input", "clipping", "snapping", "method", "arithmetic", "output")
COLUMNS = tuple(f"error_{cause}" for cause in CAUSES)
SHADER = "error_shader"  # one more, in a case that has a shader

Split = Callable[[int, Fragments, Judged], Judged]


def with_budget(measurement: Measurement, tiles: Iterable[Tile]) -> Iterator[Tile]:
    """The measurement's tiles, each component with the six `error_*` columns as well."""
    whole = Budget(measurement).split if measurement.truth.is_small else None
    for tile in tiles:
        split = whole or _split_apart(measurement, np.unique(tile.fragments.triangle))
        yield measurement.tile_of(tile.fragments, partial(_with_budget, measurement, split, tile))


def _with_budget(
    measurement: Measurement, split: Split, tile: Tile, index: int, fragments: Fragments
) -> Judged:
    """At the tile's own fragments, which are judged already, or at its helper pixels."""
    known = fragments is tile.fragments
    return split(
        index, fragments, tile.components[index] if known else measurement.component(index, fragments)
    )


def _split_apart(measurement: Measurement, triangles: np.ndarray) -> Split:
    """`Budget.split` for some triangles of a mesh that is too large to hold in rationals all at once."""
    part = measurement.part(triangles if len(triangles) else 0)
    budget = Budget(part)

    def split(index: int, fragments: Fragments, judged: Judged) -> Judged:
        nth = np.searchsorted(triangles, fragments.triangle)
        moved = part.scanner.first_piece[nth] - measurement.scanner.first_piece[fragments.triangle]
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
        """One judged component with its budget. A pixel that was not drawn has none, and gets NaN."""
        error, drawn = judged.columns["error"], fragments.hits > 0
        rows: Any = slice(None) if drawn.all() else np.flatnonzero(drawn)
        case = self.measurement.case
        columns = {
            name: np.full(len(error), np.nan) for name in (*COLUMNS, *([SHADER] if case.shading else []))
        }
        if drawn.any():
            with np.errstate(all="ignore"):
                at, output = fragments.placed(case, index).take(rows), judged.value[rows]
                if case.components[index].qualifier == "shader":
                    steps = self._through_shader(index, at, output, error[rows])
                else:
                    levels = self.levels(index, at, output)
                    steps = self._steps([*levels, levels[-1]], error[rows])
                for name, step in zip(columns, steps, strict=False):
                    columns[name][rows] = step
        return judged._replace(columns=judged.columns | columns)

    def _through_shader(
        self, index: int, fragments: Fragments, output: Value, error: np.ndarray
    ) -> Iterator[np.ndarray]:
        """The steps of a shader's result: an exact shader on each level of its varyings, then ours."""
        measurement, at = self.measurement, fragments[:3]
        field: Any = measurement.truth.field(index)
        shader, name = measurement.shader, measurement.case.components[index].name
        inputs = list(
            shader.each_input(lambda i, at: self.levels(i, at, measurement.delivered(i, at)), fragments)
        )
        levels = [Level(*field.pairs(*at))]
        for i in range(1, 1 + len(CAUSES)):
            same = all(
                np.array_equal(*parts) for each in inputs for parts in zip(each[i - 1], each[i], strict=True)
            )
            levels += [
                levels[-1]
                if same
                else Level(*shader.unrounded(name, fragments, [each[i] for each in inputs]))
            ]
        period = field.periods(*at)
        for step in self._steps([*levels, Level(output.floats())], error):
            yield (
                step
                if period is None
                else np.where(np.isfinite(step), step - period * np.rint(step / period), step)
            )

    def levels(self, index: int, fragments: Fragments, output: Value) -> list[Level]:
        """The truth, then the value after each of `CAUSES`."""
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

    def _steps(self, levels: list[Level], error: np.ndarray) -> Iterator[np.ndarray]:
        """The change from each level to the next.

        A level with no value is passed over if a later one has one: rounding can draw a piece that has no
        area. Otherwise its cause made the NaN or the overflow, and takes all of the error.
        """
        finite = [level.finite() for level in levels]
        alive = np.logical_or.accumulate(finite[::-1])[::-1]
        last = levels[0]
        for i, level in enumerate(levels[1:], start=1):
            step = literal.floats((level.hi - last.hi) + (level.lo - last.lo))
            moved = finite[i]
            if self.fast:  # two references that agree to within their own doubt are the same number
                moved = moved & (abs(step) > 2 * TOLERANCE * abs(level.hi))
            step = np.where(moved, step, 0.0)
            last = Level(*(np.where(moved, new, old) for new, old in zip(level, last, strict=True)))
            yield np.where(finite[0], np.where(alive[i - 1] & ~alive[i], error, step), np.nan)


def truth_of(triangles: Triangles, case: Case) -> Truth:
    """The truth of triangles as the pipeline holds them. One with a position that is not finite has none."""
    position, weight, attribute = (x.exact() for x in triangles[:3])
    sound = triangles.position.finite().all(axis=(1, 2)) & triangles.weight.finite().all(axis=1)
    components = (
        replace(component, values=attribute[..., i], present=None, slack=None)
        for i, component in enumerate(case.components)
    )
    held = replace(
        case,
        positions=np.where(sound[:, None, None], position, 0),
        weights=np.where(sound[:, None], weight, 0),
        components=tuple(components),
        camera=None,
        objects=(),
        owner=None,
        position_slack=None,
    )
    return Truth(held)
