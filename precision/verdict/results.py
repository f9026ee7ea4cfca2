"""A shader's results as the verdict sees them: with just the digits that it needs, and noise as drawn."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache, partial

import numpy as np

from precision.graph.derived import jumps, pinned, without_poles
from precision.graph.nodes import Graph
from precision.graph.reference.results import Comparison
from precision.measuring import Fragments, Judged, Measurement, ShaderAt
from precision.numbers.value import Value
from precision.truth import roughly, short_way
from precision.verdict.noise import Noise
from precision.verdict.policy import EDGE_SLIDE, FLAT, MOST, VISIBLE_SLIDE_PX
from precision.verdict.purposes import Purpose, can_be_seen, purpose_of

STEP_PX = EDGE_SLIDE * VISIBLE_SLIDE_PX  # to each side, of the difference that gives a slope
STEEPER = 1 + 2.0**-32  # slopes are no more exact, and a slide of just the threshold must not hang on that


def for_the_verdict(drawing: Measurement, noise: Noise | None, threshold_px: float) -> Measurement:
    """The same drawing, whose tiles have the shader's results as the verdict sees them."""
    purposes = list(map(purpose_of, drawing.case.results))
    return drawing.judging_results(partial(_in_picture, purposes, noise, threshold_px))


def _in_picture(
    purposes: list[Purpose], noise: Noise | None, threshold_px: float, shader: ShaderAt, values: list[Value]
) -> list[Judged]:
    shader = given_noise(shader, noise)
    results = seen_results(shader, values, purposes, threshold_px)
    return _slides_across_edges(shader, results, purposes, threshold_px)


def where_seen(drawing: Measurement, pixels: np.ndarray) -> Fragments | None:
    """The fragments at some pixels whose results are seen, each placed where the shader runs."""
    if not (points := next(drawing.scanner.pixels(pixels[:, 0], pixels[:, 1], 2**30), None)):
        return None
    case = drawing.case
    fragments = drawing.scanner.fragments(points).seen(drawing.truth).as_shaded(case)
    rows = np.flatnonzero(fragments.visible & (fragments.hits > 0) & case.results[0].on(fragments.triangle))
    return fragments.take(rows).placed(case, len(case.components)) if len(rows) else None


def given_noise(shader: ShaderAt, noise: Noise | None) -> ShaderAt:
    return shader.given(noise.rest, shader.drawn(noise.dice)) if noise else shader


def seen_results(
    shader: ShaderAt, values: list[Value], purposes: Sequence[Purpose], threshold_px: float
) -> list[Judged]:
    found = shader.compare(values, list(map(_digits, values, purposes)))
    return _with_bounds(shader, shader.judged(values, found, _slopes(shader, found, threshold_px)), found)


def _digits(value: Value, purpose: Purpose) -> np.ndarray:
    """How wide an enclosure of each truth may be: far less than a rounding, and than the least error seen."""
    finer = min(1.0, float(value.type.spacing(Fraction(1))) * 2**23, purpose.floor * 2**20)
    return roughly(value.floats()) * finer


def _slopes(shader: ShaderAt, found: list[Comparison], threshold_px: float) -> list[np.ndarray]:
    """Where a pixel is on the wrong side of an edge that is within the threshold, it slides just less."""
    slopes = np.array(shader.slopes(STEP_PX, FLAT))
    if threshold_px not in (0, VISIBLE_SLIDE_PX):
        errors = abs(np.array([each.error for each in found]))
        slides = (errors > 0) & ~(errors < threshold_px * slopes)
        if len(rows := np.flatnonzero(slides.any(axis=0))):
            again = shader.take(rows).slopes(EDGE_SLIDE * threshold_px, FLAT)
            slopes[:, rows] = np.fmax(slopes[:, rows], np.where(slides[:, rows], again, np.nan))
    return list(slopes * STEEPER)


def _with_bounds(shader: ShaderAt, results: list[Judged], found: list[Comparison]) -> list[Judged]:
    """A value with no truth, as on a tie or after 1/0, looks no worse than against the truth beside it."""
    lacking = [np.isfinite(each.value) & np.isnan(each.truth) for each in found]
    if not len(rows := np.flatnonzero(np.any(lacking, axis=0))):
        return results
    some, bounded = shader.take(rows), []
    nears, lengths = some.beside(without_poles(some.graph)), some.periods()
    for result, comparison, near, length in zip(results, found, nears, lengths, strict=True):
        most = comparison.error_range()[1]
        most[rows] = np.fmin(most[rows], abs(short_way(comparison.value[rows] - near, length)))
        bounded.append(result._replace(at_most=most))
    return bounded


def _slides_across_edges(
    shader: ShaderAt, results: list[Judged], purposes: Sequence[Purpose], least_px: float
) -> list[Judged]:
    """A jump over the slope beside it is no distance. The slide there is that of the rest of the error.

    If that is under `least_px`, only the edge has moved, and the pixel has no slide, as a flat one has none.
    """
    errors, slides = (_stacked(results, name) for name in ("error", "slide_px"))
    if not (is_far := slides > max(least_px, 1)).any():
        return results
    is_far &= can_be_seen(purposes, errors, _stacked(results, "truth"))
    with np.errstate(all="ignore"):
        share = abs(_along_drawn_branches(shader, results, purposes, is_far) / errors)
        slides = np.where(
            is_far & (share < MOST), np.where(share * slides >= least_px, share * slides, np.nan), slides
        )
    return [each.with_columns({"slide_px": slide}) for each, slide in zip(results, slides, strict=True)]


def branches_apart(shader: ShaderAt, results: list[Judged], purposes: Sequence[Purpose]) -> list[Judged]:
    """With no picture: an error that shows only as a branch went the other way goes to a column `jump`."""
    errors, truths = (_stacked(results, name) for name in ("error", "truth"))
    shows = can_be_seen(purposes, errors, truths) & np.isfinite(errors)
    smooth = _along_drawn_branches(shader, results, purposes, shows)
    is_jump = shows & ~np.isnan(smooth) & ~can_be_seen(purposes, smooth, truths)
    parts = zip(results, np.where(is_jump, smooth, errors), np.where(is_jump, errors, 0), strict=True)
    return [each.with_columns({"error": error, "jump": jump}) for each, error, jump in parts]


def _along_drawn_branches(
    shader: ShaderAt, results: list[Judged], purposes: Sequence[Purpose], wanted: np.ndarray
) -> np.ndarray:
    """The errors; and where any is `wanted`, against a truth that takes each branch as it was drawn."""
    errors, (branches, rest) = _stacked(results, "error"), _cut_at_branches(shader.graph)
    if len(rows := np.flatnonzero(wanted.any(axis=0))) and branches.outputs:
        some, values = shader.take(rows), [each.value[rows] for each in results]
        some = some.given(rest, some.drawn(branches))
        found = some.truth.compare(rest, values, some.at, list(map(_digits, values, purposes)), budget=0)
        errors[:, rows] = [each.error for each in found]
    return errors


@lru_cache(4)
def _cut_at_branches(graph: Graph) -> tuple[Graph, Graph]:
    """The graph of its branches, and the graph that takes those as further inputs."""
    nodes = jumps(graph)
    return Graph.of(graph.inputs, nodes), pinned(graph, nodes) if nodes else graph


def _stacked(results: list[Judged], column: str) -> np.ndarray:
    return np.array([each.columns[column] for each in results])
