"""Errors of results that wrap around: after `fract`, 0.99 is 0.02 from 0.01."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from precision.graph.nodes import Graph, Node
from precision.graph.reference.certified import Reference
from precision.graph.reference.quick import Tolerances
from precision.graph.reference.results import Comparison
from precision.graph.reference.samples import Group, InputColumns
from precision.numbers.literal import fractions
from precision.numbers.value import Value

MOST_TURNS = 2**40  # more are counted in rationals, since float64 would miscount them


def comparisons_around(
    reference: Reference,
    values: Sequence[Value],
    periods: Sequence[Node | None],
    *samples: np.ndarray,
    group: Group = None,
    tolerances: Tolerances = None,
) -> list[Comparison]:
    """`reference.comparisons`, with each error taken the short way round its output's period, if it has one.

    The truth stays as it is, and its enclosure moves by whole periods to beside the value.
    """
    found = reference.comparisons(values, *samples, group=group, tolerances=tolerances)
    if wrapping := [i for i, period in enumerate(periods) if period]:
        graph = reference.graph
        share = replace(
            reference, total=reference.total or len(values[0]), budget=reference.budget / len(wrapping)
        )
        for i in (i for i in wrapping if _may_wrap(found[i], periods[i])):
            pair = share.of(Graph.of(graph.inputs, [graph.outputs[i], periods[i]]))  # type: ignore[list-item]
            tolerance = None if tolerances is None else np.broadcast_to(tolerances[i], len(values[i]))
            found[i] = _the_short_way(found[i], values[i], pair, InputColumns(samples, group), tolerance)
    return found


def _may_wrap(found: Comparison, period: Node | None) -> bool:
    """Most errors are far under half a period, and a long shader's graph is slow to cut for each."""
    if not (period and period.operation == "constant" and found.settled.all()):
        return True
    return bool((abs(found.error) >= abs(period.constant.astype(float)) / 2).any())


def _the_short_way(
    found: Comparison, value: Value, pair: Reference, samples: InputColumns, tolerance: np.ndarray | None
) -> Comparison:
    """`pair` has two outputs: the result and its period."""
    graph, (output, period) = pair.graph, pair.graph.outputs
    lengths = pair.of(graph.only(period))
    if period.operation == "constant":
        length = period.constant.astype(float)
    else:
        length = lengths.truths(*samples.columns, group=samples.group)[0].hi
    with np.errstate(all="ignore"):
        turns = np.rint((found.value - found.enclosure.hi) / length)
        turns = np.where(found.settled & np.isfinite(length), np.rint(found.error / length), turns)
    if not (abs(turns) > 0).any():
        return found

    found = found._replace(truth=found.truth.copy())  # it may be the enclosure's own centre
    found.enclosure.radius[~found.settled & (abs(turns) > MOST_TURNS)] = math.inf
    if len(rows := np.flatnonzero((abs(turns) > MOST_TURNS) & np.isfinite(found.error))):
        there, groups = samples.at(rows)
        truths, periods = (
            each.exactly(*there, group=groups) for each in (pair.of(graph.only(output)), lengths)
        )
        for row, x, truth, turn in zip(rows, fractions(value[rows].exact()), truths, periods, strict=True):
            if isinstance(truth, Fraction) and isinstance(turn, Fraction):
                error = x - truth - turn * round((x - truth) / turn)
                found.error[row], found.ulps[row] = error, abs(error) / (value.type.spacing(x) or math.inf)
            else:
                found.settled[row], found.enclosure.radius[row] = False, math.inf
    if len(rows := np.flatnonzero((abs(turns) <= MOST_TURNS) & (turns != 0))):
        count, (there, groups) = Node("input", output.type), samples.at(rows)
        moved = Node("add", output.type, (output, Node("multiply", output.type, (count, period))))
        (near,) = pair.of(Graph.of([*graph.inputs, count], [moved])).comparisons(
            [value[rows]],
            *there,
            turns[rows],
            group=groups,
            tolerances=None if tolerance is None else [tolerance[rows]],
        )
        near.settled[:] &= found.settled[rows]
        for ours, theirs in zip([*found[2:4], *found.enclosure], [*near[2:4], *near.enclosure], strict=True):
            ours[rows] = theirs
    for column in found.truth, found.error, found.ulps:
        column[~found.settled] = math.nan
    return found
