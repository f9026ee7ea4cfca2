"""A kernel's results at one sample, operation by operation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from precision.analysis.explaining.operations import Operation, Steps
from precision.errors import InputError
from precision.graph.following import Run, wrong_turn
from precision.graph.naming import Names
from precision.measuring.kernel import NONFINITE, STATUSES, bind
from precision.numbers.literal import nearest_float
from precision.numbers.value import NumberType
from precision.verdict.causes import culprit_of
from precision.verdict.symptom import Culprit


@dataclass(frozen=True)
class KernelExplanation:
    """One row of a kernel's table, taken apart: error = shares + remainder."""

    output: str  # empty where the kernel returns one number
    inputs: dict[str, float]
    status: str
    value: float
    truth: float
    error: float
    ulps: float
    shares: float
    remainder: float
    operations: list[Operation]  # largest share first; in order, where there are no shares
    faults: list[int]  # the operation that first left the finite numbers, then any later one that made a NaN
    wrong_branch: Culprit | None  # what has the largest share in a comparison that rounding turned


def explain_kernel(
    function: Callable[..., Any], number: str | NumberType, inputs: Mapping[str, Any]
) -> list[KernelExplanation]:
    """Each result at its worst sample: the first that is not finite, or else that with the largest error."""
    kernel = bind(function, number, inputs)
    if 0 in kernel.shape:
        raise InputError("there is no sample to explain")
    graph, found = kernel.graph, []
    for name, output, value in zip(graph.names, graph.outputs, kernel.run(), strict=True):
        columns = kernel.judge(output, value)
        worst = np.where(
            columns["status"] == NONFINITE, np.inf, np.nan_to_num(abs(columns["error"]))
        ).argmax()
        row = {column: float(cells[worst]) for column, cells in columns.items() if column != "status"}
        run = Run(
            dict(
                zip(graph.inputs, [*kernel.constants, *(x[worst, ...] for x in kernel.samples)], strict=True)
            )
        )
        steps = Steps(output, run, Names(graph.nodes))
        total = steps.account(row["error"])
        found.append(
            KernelExplanation(
                name,
                {node.name: nearest_float(x.item()) for node, x in run.given.items()},
                STATUSES[columns["status"][worst]],
                **row,
                shares=total.shares,
                remainder=total.remainder,
                operations=steps.by_share(),
                faults=steps.faults,
                wrong_branch=culprit_of(output, run)
                if not steps.faults and wrong_turn(output, run)
                else None,
            )
        )
    return found
