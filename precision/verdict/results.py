"""A case's shader as the verdict sees it: with just the digits that it needs, and noise as it was drawn."""

from fractions import Fraction

import numpy as np

from precision.graph.nodes import Graph
from precision.graph.reference.results import Comparison
from precision.measuring import Fragments, Judged, Measurement, Tile
from precision.numbers.value import Value
from precision.truth import At, Shaded, roughly, short_way
from precision.verdict.hashes import Noise
from precision.verdict.policy import EDGE_SLIDE, FLAT, VISIBLE_SLIDE_PX
from precision.verdict.purposes import Purpose, purposes_of

STEEPER = 1 + 2.0**-32  # slopes are no more exact, and a slide of just the threshold must not hang on that


class Results:
    """Takes the place of `Measurement.results`."""

    def __init__(self, drawing: Measurement, threshold_px: float) -> None:
        case, self.drawing, self.threshold_px = drawing.case, drawing, threshold_px
        self.first = len(case.components)
        self.purposes = purposes_of(case)[self.first :]
        self.noise = case.shading and Noise.of(case.shading.giving(each.name for each in case.results))

    def __call__(self, fragments: Fragments) -> list[Judged]:
        drawing, placed = self.drawing, fragments.placed(self.drawing.case, self.first)
        (shaded, at), values = drawing.truth.shaded_at(*placed[:3]), drawing.drawn_results(placed)
        graph = self.noise.rest if self.noise else shaded.graph
        if self.noise:
            at = *at, *as_given(drawing.shader.numbers(self.noise.dice, placed))
        found = shaded.compare(graph, values, at, list(map(digits, values, self.purposes)))
        results = drawing.judged_results(fragments, values, found, self._slopes(shaded, graph, at, found))
        return _with_bounds(results, found, shaded, graph, at)

    def in_place_of_table(self, tile: Tile) -> Tile:
        """A tile that was made for a table, with these results. Further columns, such as a budget, stay."""
        if not self.purposes:
            return tile
        pairs = zip(tile.outputs[self.first :], self(tile.fragments), strict=True)
        results = (own._replace(columns=theirs.columns | own.columns) for theirs, own in pairs)
        return tile._replace(outputs=[*tile.outputs[: self.first], *results])

    def _slopes(self, shaded: Shaded, graph: Graph, at: At, found: list[Comparison]) -> list[np.ndarray]:
        """Where a pixel is on the wrong side of an edge that is within the threshold, it slides just less."""
        slopes = shaded.slopes(graph, at, EDGE_SLIDE * VISIBLE_SLIDE_PX, FLAT)
        if self.threshold_px != VISIBLE_SLIDE_PX:
            errors = abs(np.array([each.error for each in found]))
            slides = (errors > 0) & ~(errors < self.threshold_px * np.array(slopes))
            if len(rows := np.flatnonzero(slides.any(axis=0))) and self.threshold_px:
                again = shaded.slopes(graph, _among(at, rows), EDGE_SLIDE * self.threshold_px, FLAT)
                for slope, other, wanted in zip(slopes, again, slides[:, rows], strict=True):
                    slope[rows[wanted]] = np.fmax(slope[rows], other)[wanted]
        return [slope * STEEPER for slope in slopes]


def as_given(drawn: list[np.ndarray]) -> list[np.ndarray]:
    """Drawn numbers as inputs of a truth. A NaN is the shader's fault, and must not spoil the truth."""
    return [np.where(np.isfinite(x), x, 0) for x in drawn]


def digits(value: Value, purpose: Purpose) -> np.ndarray:
    """How wide an enclosure of each truth may be: far less than a rounding, and than the least error seen."""
    finer = min(1.0, float(value.type.spacing(Fraction(1))) * 2**23, purpose.floor * 2**20)
    return roughly(value.floats()) * finer


def _with_bounds(
    results: list[Judged], found: list[Comparison], shaded: Shaded, graph: Graph, at: At
) -> list[Judged]:
    """A value with no truth, as on a tie or after 1/0, looks no worse than against the truth beside it."""
    lacking = [np.isfinite(each.value) & np.isnan(each.truth) for each in found]
    if not len(rows := np.flatnonzero(np.any(lacking, axis=0))):
        return results
    some, bounded = _among(at, rows), []
    for result, comparison, near, length in zip(
        results, found, shaded.beside(graph, some), shaded.lengths(graph, some), strict=True
    ):
        most = comparison.error_range()[1]
        most[rows] = np.fmin(most[rows], abs(short_way(comparison.value[rows] - near, length)))
        bounded.append(result._replace(at_most=most))
    return bounded


def _among(at: At, rows: np.ndarray) -> At:
    return tuple(column[rows] for column in at)
