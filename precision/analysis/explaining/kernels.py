"""A kernel's results at one sample, operation by operation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from precision.analysis.explaining.operations import Explained, Steps
from precision.errors import InputError, unknown
from precision.graph.following import Run, wrong_turn
from precision.graph.naming import Names
from precision.graph.nodes import Graph, Node, behind
from precision.measuring import Columns, Kernel, KernelStatus, bind
from precision.numbers.literal import nearest_float
from precision.numbers.value import NumberType
from precision.verdict import Culprit, Inquest


@dataclass(frozen=True)
class KernelExplanation(Explained):
    output: str  # empty where the kernel returns one number
    inputs: dict[str, float]
    wrong_branch: Culprit | None  # the cause's, if rounding turned a comparison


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
    outputs = dict(zip(kernel.graph.names, kernel.graph.outputs, strict=True))
    if not (names := [name for name in outputs if only in (None, name, name.rpartition(".")[0])]):
        raise unknown("result", only, outputs)
    chosen = kernel._replace(graph=Graph.of(kernel.graph.inputs, [outputs[name] for name in names]))
    tables = dict(zip(names, chosen.columns(chosen.run()), strict=True))
    if most:
        names = sorted(names, key=lambda name: -_sizes(tables[name]).max())[:most]
    return [_at_its_worst(kernel, name, outputs[name], tables[name]) for name in names]


def explain_output(name: str, output: Node, given: Mapping[Node, np.ndarray]) -> KernelExplanation:
    """One node of a graph at inputs that are `given` exactly, with no cause."""
    read = {node: x for node in behind([output]) if (x := given.get(node)) is not None}
    kernel = Kernel(Graph.of([*read], [output]), [], [x[None] for x in read.values()], (1,))
    return _at_its_worst(kernel, name, output, kernel.columns(kernel.run())[0], finds_cause=False)


def _sizes(columns: Columns) -> np.ndarray:
    is_broken = np.isin(columns["status"], (KernelStatus.NONFINITE, KernelStatus.UNDEFINED))
    return np.where(is_broken, np.inf, np.nan_to_num(abs(columns["error"])))


def _at_its_worst(
    kernel: Kernel, name: str, output: Node, columns: Columns, finds_cause: bool = True
) -> KernelExplanation:
    sample = int(_sizes(columns).argmax())
    row, run = {key: float(x[sample]) for key, x in columns.items()}, Run(kernel.given_at(sample))
    status, steps = KernelStatus(int(row["status"])), Steps(output, run, Names(kernel.graph.nodes))
    cause = Inquest(output, run.given).cause(status != KernelStatus.UNDEFINED) if finds_cause else None
    return KernelExplanation(
        status=status.name.lower(),
        **steps.explaining(row, row["error"]),
        cause=cause,
        output=name,
        inputs={node.name: nearest_float(x.item()) for node, x in run.given.items()},
        wrong_branch=cause.culprit if cause and not steps.faults and wrong_turn(output, run) else None,
    )
