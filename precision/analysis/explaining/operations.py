"""The operations behind one result of a graph or a kernel, each with its share of the error."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from precision.errors import InputError, unknown
from precision.graph.following import Run, faults_on, wrong_turn
from precision.graph.naming import Names
from precision.graph.nodes import Graph, Node, behind
from precision.graph.sensitivity import effects_on, inputs_of
from precision.measuring import Columns, Kernel, KernelStatus, bind
from precision.numbers.literal import nearest_float
from precision.numbers.value import NumberType
from precision.verdict import Cause, Culprit, Inquest

CANCELLATION_BITS = 4  # a sum this far below its largest term is marked


@dataclass(frozen=True)
class ExplainedOperation:
    """One step towards a result. Numbers are the nearest float64. One step not finite leaves no shares."""

    id: int  # from 1, in the order of execution
    cause: str  # the budget's column that it belongs to
    name: str
    operation: str
    number: str  # the type that it is rounded to
    expression: str
    operands: list[int | None]  # their ids; None is a constant that the type holds exactly
    inputs: list[float]
    value: float
    rounding: float  # the value less the exact result on the same inputs
    sensitivity: float  # of the result to this value
    share: float  # rounding × sensitivity
    inherited: float  # the part of the result's error that earlier roundings pass through here
    cancelled_bits: float  # 0 unless this is a cancellation; infinite if nothing is left
    cancelled_in: int | None  # the cancellation that this value is a term of
    file: str
    line: int
    code: str


@dataclass(frozen=True)
class Account:
    """One column of the budget beside the shares of its operations: budget = shares + remainder."""

    budget: float
    shares: float
    remainder: float


@dataclass(frozen=True)
class Explained:
    """One row of an error table, taken apart: error = shares + remainder, and any error of the method."""

    status: str
    value: float
    truth: float
    error: float
    ulps: float
    shares: float
    remainder: float
    operations: list[ExplainedOperation]  # largest share first; in order, where there are no shares
    faults: list[int]  # the operation that first left the finite numbers, then any later one that made a NaN
    cause: Cause | None  # as a symptom has it


class Steps:
    """What led to `last`, which is None for a pixel that was not drawn."""

    def __init__(self, last: Node | None, run: Run, names: Names) -> None:
        self.run, self.names = run, names
        self.effects = effects = effects_on(last, run) if last else {}
        listed = [n for n in effects if n.operands or effects[n].rounding or names.cause(n) == "input"]
        self.ids = {node: id for id, node in enumerate(listed, start=1)}
        self.faults = [self.ids[node] for node in faults_on(last, run)] if last else []
        bits = {node: effects[node].cancelled_bits for node in listed}
        self._bits = {node: lost for node, lost in bits.items() if lost >= CANCELLATION_BITS}
        worst_last = sorted(self._bits, key=self._bits.__getitem__)
        self._cancelled_in = {term: self.ids[node] for node in worst_last for term in run.operands(node)}

    def account(self, budget: float, cause: str | None = None) -> Account:
        """The shares of one cause, or of all, beside what they should come to."""
        shares = [e.share for node, e in self.effects.items() if cause in (None, self.names.cause(node))]
        total = nearest_float(sum(shares, Fraction(0)))
        return Account(budget, total, budget - total)

    def explaining(self, row: Mapping[str, float], by_rounding: float) -> dict[str, Any]:
        """The numbers and operations of an `Explained`, for a row with so much error `by_rounding`."""
        total = self.account(by_rounding)
        operations = sorted(map(self._operation, self.ids), key=lambda o: -np.nan_to_num(abs(o.share)))
        found = {"shares": total.shares, "remainder": total.remainder, "operations": operations}
        return (
            {name: row[name] for name in ("value", "truth", "error", "ulps")}
            | found
            | {"faults": self.faults}
        )

    def _operation(self, node: Node) -> ExplainedOperation:
        effect, site = self.effects[node], node.site
        return ExplainedOperation(
            id=self.ids[node],
            cause=self.names.cause(node),
            name=self.names.name(node),
            operation=node.operation if node.operands else "round",
            number=node.type.name,
            expression=self.names.expression(node),
            operands=[self.ids.get(operand) for operand in self.run.operands(node)],
            inputs=[nearest_float(x) for x in inputs_of(node, self.run)],
            value=nearest_float(self.run.result(node)),
            rounding=nearest_float(effect.rounding),
            sensitivity=nearest_float(effect.sensitivity),
            share=nearest_float(effect.share),
            inherited=nearest_float(effect.inherited),
            cancelled_bits=self._bits.get(node, 0),
            cancelled_in=self._cancelled_in.get(node),
            file=site.file,
            line=site.line,
            code=site.code,
        )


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
    chosen = kernel._replace(graph=kernel.graph.giving(names))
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
