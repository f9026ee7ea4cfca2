"""A kernel's results at one sample, operation by operation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from precision.analysis.explaining.operations import ExplainedOperation, Steps
from precision.errors import InputError, unknown
from precision.graph.following import Run, wrong_turn
from precision.graph.naming import Names
from precision.measuring import KernelStatus, bind
from precision.numbers.literal import nearest_float
from precision.numbers.value import NumberType
from precision.verdict import Cause, Culprit, Inquest, given_at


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
    operations: list[ExplainedOperation]  # largest share first; in order, where there are no shares
    faults: list[int]  # the operation that first left the finite numbers, then any later one that made a NaN
    wrong_branch: Culprit | None  # the cause's, if rounding turned a comparison
    cause: Cause | None


def explain_kernel(
    function: Callable[..., Any],
    number: str | NumberType,
    inputs: Mapping[str, Any],
    only: str | None = None,
    most: int | None = None,
) -> list[KernelExplanation]:
    """Each result at its worst sample: the first with no finite value or truth, or else the largest error.

    `only` names one result, or a vector of them. With `most`, only so many are explained, the worst first.
    """
    kernel = bind(function, number, inputs)
    if 0 in kernel.shape:
        raise InputError("there is no sample to explain")
    graph, samples, found = kernel.graph, [], []
    for name, output, value in zip(graph.names, graph.outputs, kernel.run(), strict=True):
        if only in (None, name, name.rpartition(".")[0]):
            columns = kernel.judge(output, value)
            sizes = np.where(
                np.isin(columns["status"], (KernelStatus.NONFINITE, KernelStatus.UNDEFINED)),
                np.inf,
                np.nan_to_num(abs(columns["error"])),
            )
            worst = int(sizes.argmax())
            samples.append(
                (sizes[worst], name, output, worst, {key: float(x[worst]) for key, x in columns.items()})
            )
    if not samples:
        raise unknown("result", only, graph.names)
    for _, name, output, worst, row in sorted(samples, key=lambda each: -each[0])[:most] if most else samples:
        status = int(row.pop("status"))
        run = Run(given_at(kernel, worst))
        cause = Inquest(output, run.given).cause(status != KernelStatus.UNDEFINED)
        steps = Steps(output, run, Names(graph.nodes))
        total = steps.account(row["error"])
        found.append(
            KernelExplanation(
                name,
                {node.name: nearest_float(x.item()) for node, x in run.given.items()},
                KernelStatus(status).name.lower(),
                **row,
                shares=total.shares,
                remainder=total.remainder,
                operations=steps.by_share(),
                faults=steps.faults,
                wrong_branch=cause.culprit
                if cause and not steps.faults and wrong_turn(output, run)
                else None,
                cause=cause,
            )
        )
    return found
