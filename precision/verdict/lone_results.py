"""A lone shader's table as the verdict sees it, much as `results.py` sees a case's."""

from collections.abc import Mapping, Sequence

import numpy as np

from precision.graph.derived import jumps, pinned
from precision.graph.nodes import Graph
from precision.graph.reference.around import comparisons_around
from precision.graph.reference.certified import Reference
from precision.graph.reference.results import Comparison
from precision.graph.wraps import period_of
from precision.measuring import NONFINITE, OK, UNSETTLED, Judged, Kernel, KernelStatus
from precision.numbers.value import Value
from precision.verdict.hashes import Noise
from precision.verdict.purposes import Purpose, over_floor
from precision.verdict.results import as_given, digits

BESIDE = 2.0**-30  # of the way from a sample to the middle of the ranges


def judged_columns(value: Value, columns: Mapping[str, np.ndarray]) -> Judged:
    """From a kernel's table, with `status` as its codes."""
    code = columns["status"]
    status = np.select([code == KernelStatus.OK, code == KernelStatus.UNSETTLED], [OK, UNSETTLED], NONFINITE)
    numbers = {name: columns[name] for name in ("value", "truth", "error", "ulps")}
    return Judged(value, numbers, status, settled=status != UNSETTLED)


def given_noise(kernel: Kernel, results: list[Judged]) -> tuple[Kernel, list[Judged]]:
    """The kernel with its noise as further inputs, which are as they were drawn; and its results so."""
    if not (noise := Noise.of(kernel.graph)):
        return kernel, results
    kernel = kernel._replace(
        graph=noise.rest, samples=[*kernel.samples, *as_given(kernel.numbers(noise.dice))]
    )
    values = [each.value for each in results]
    return kernel, list(map(judged_columns, values, kernel.columns(values)))


def as_seen(kernel: Kernel, results: list[Judged], purposes: Sequence[Purpose]) -> list[Judged]:
    """A colour does not wrap. An error that is all from a wrong branch goes to a column `jump`."""
    results = [
        each._replace(columns=each.columns | {"error": each.columns["value"] - each.columns["truth"]})
        if purpose.kind == "color" and period_of(output)
        else each
        for each, purpose, output in zip(results, purposes, kernel.graph.outputs, strict=True)
    ]
    return _jumps_apart(kernel, _with_bounds(kernel, results, purposes), purposes)


def _with_bounds(kernel: Kernel, results: list[Judged], purposes: Sequence[Purpose]) -> list[Judged]:
    lacking = [np.isfinite(each.columns["value"]) & np.isnan(each.columns["truth"]) for each in results]
    if not len(rows := np.flatnonzero(np.any(lacking, axis=0))):
        return results
    at, values = [x[rows] for x in kernel.samples], [each.value[rows] for each in results]
    beside = [x + BESIDE * (whole.mean() - x) for x, whole in zip(at, kernel.samples, strict=True)]
    here, near = (_compared(kernel, kernel.graph, values, purposes, samples) for samples in (at, beside))
    bounds = np.full((len(results), len(lacking[0])), np.inf)
    bounds[:, rows] = [
        np.fmin(a.error_range()[1], b.error_range()[1]) for a, b in zip(here, near, strict=True)
    ]
    return [each._replace(at_most=most) for each, most in zip(results, bounds, strict=True)]


def _jumps_apart(kernel: Kernel, results: list[Judged], purposes: Sequence[Purpose]) -> list[Judged]:
    """Where an error would show, the truth is asked again along the branches that were drawn."""
    errors, truths = (np.array([each.columns[name] for each in results]) for name in ("error", "truth"))
    shows = (np.array(over_floor(purposes, list(errors), list(truths))) >= 1) & np.isfinite(errors)
    if not len(rows := np.flatnonzero(shows.any(axis=0))) or not (nodes := jumps(kernel.graph)):
        return results
    some = kernel._replace(samples=[x[rows] for x in kernel.samples])
    samples = [*some.samples, *as_given(some.numbers(Graph.of(kernel.graph.inputs, nodes)))]
    found = _compared(
        kernel, pinned(kernel.graph, nodes), [x.value[rows] for x in results], purposes, samples
    )
    smooth = errors.copy()
    smooth[:, rows] = [each.error for each in found]
    is_jump = shows & (np.array(over_floor(purposes, list(smooth), list(truths))) < 1)
    return [
        each._replace(
            columns=each.columns | {"error": np.where(jump, rest, all), "jump": np.where(jump, all, 0)}
        )
        for each, jump, rest, all in zip(results, is_jump, smooth, errors, strict=True)
    ]


def _compared(
    kernel: Kernel, graph: Graph, values: list[Value], purposes: Sequence[Purpose], samples: list[np.ndarray]
) -> list[Comparison]:
    """By the quick passes alone."""
    periods = [
        None if p.kind == "color" else period_of(x) for p, x in zip(purposes, graph.outputs, strict=True)
    ]
    reference, tolerances = Reference(graph, kernel.constants, budget=0), list(map(digits, values, purposes))
    return comparisons_around(reference, values, periods, *samples, tolerances=tolerances)
