"""The operations behind one result, each with its share of the error."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from precision.graph.following import Run, faults_on
from precision.graph.naming import Names
from precision.graph.nodes import Node
from precision.graph.sensitivity import effects_on, inputs_of
from precision.numbers.literal import nearest_float
from precision.verdict import Cause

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
