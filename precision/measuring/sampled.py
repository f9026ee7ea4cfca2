"""A kernel's error table: on given inputs, or at samples of their ranges."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from precision.errors import InputError
from precision.graph.ranges import Ranges, is_quick, typical_count
from precision.graph.tracing import trace_kernel
from precision.measuring.kernel import KernelStatus, bind
from precision.numbers.literal import floats
from precision.numbers.value import NumberType

SAMPLES, SLOW_SAMPLES, MOST_SAMPLES = 100_000, 4_000, 10**7


def measure_kernel(function: Callable[..., Any], number: str | NumberType, /, **inputs: Any) -> pd.DataFrame:
    """`evaluate` beside the certified truth: one row per sample, with value, truth, error, ulps and status.

    The truth takes inputs and constants as given, before they are rounded to the type. Several
    results, or a vector's components, come one after another, and a column `output` names them. Where a
    result ends in `fract` or `mod`, its error is taken the short way round: 0.99 is 0.02 from 0.01.

    >>> measure_kernel(lambda a, b: a + b, "float16", a=[2048], b=3)
        value   truth  error  ulps status
    0  2052.0  2051.0    1.0   0.5     ok
    """
    kernel = bind(function, number, inputs)
    first, *others = judged = kernel.columns(kernel.run())
    columns = {name: np.concatenate([part[name] for part in judged]) for name in first} if others else first
    status = pd.Categorical.from_codes(columns["status"], [each.name.lower() for each in KernelStatus])
    table = pd.DataFrame(columns | {"status": status}, copy=False)
    if any(outputs := kernel.graph.names):
        codes = np.repeat(np.arange(len(outputs)), len(first["value"]))
        table.insert(0, "output", pd.Categorical.from_codes(codes, outputs))
    return table


@dataclass(frozen=True)
class Sample:
    """One row of the table."""

    inputs: dict[str, float]
    status: str
    value: float
    truth: float
    error: float
    ulps: float


@dataclass(frozen=True)
class OutputSummary:
    """The worst samples are among those that are `ok`, and None if none is."""

    output: str  # empty where the kernel returns one number
    statuses: dict[str, int]
    median_ulps: float
    worst_error: Sample | None
    worst_ulps: Sample | None
    faults: list[Sample]  # the first sample of each other status


def samples_of(
    kernel: Callable[..., Any], number: NumberType, ranges: Ranges, count: int | None = None
) -> list[np.ndarray]:
    """An exact array for each component. By default there are fewer where each would be slow."""
    if count is not None and not 1 <= count <= MOST_SAMPLES:
        raise InputError(f"the number of samples must be from 1 to {MOST_SAMPLES:,}, not {count}")
    if all(low == high for low, high in ranges.ends):
        count = 1
    count = count or getattr(kernel, "sample_count", None)
    quick = count is None and is_quick(trace_kernel(kernel, number, ranges.shapes), ranges)
    return ranges.sample(count or (SAMPLES if quick else SLOW_SAMPLES))


def measure_ranges(
    kernel: Callable[..., Any], number: NumberType, ranges: Ranges, count: int | None = None
) -> pd.DataFrame:
    """The table of `measure_kernel`, with a column such as `input.t` for each component of the inputs."""
    samples = samples_of(kernel, number, ranges, count)
    table = measure_kernel(kernel, number, **ranges.named(samples))
    columns = zip(ranges.names, map(floats, samples), strict=True)
    return table.join(pd.DataFrame({f"input.{name}": np.resize(x, len(table)) for name, x in columns}))


def summarize_outputs(table: pd.DataFrame) -> list[OutputSummary]:
    """Of a table from `measure_ranges`."""
    outputs = table.groupby("output", observed=True, sort=False) if "output" in table else [("", table)]
    return [_summary(str(output), rows) for output, rows in outputs]


def _summary(output: str, rows: pd.DataFrame) -> OutputSummary:
    ok, others = rows[rows.status == "ok"], rows[rows.status != "ok"]
    worst = [_sample(ok.loc[ok[column].abs().idxmax()]) if len(ok) else None for column in ("error", "ulps")]
    statuses = {str(status): int(n) for status, n in rows.status.value_counts(sort=False).items() if n}
    faults = [_sample(row) for _, row in others.drop_duplicates("status").iterrows()]
    median = rows.ulps.where(rows.status == "ok").head(typical_count(len(rows))).median()
    return OutputSummary(output, statuses, float(median), worst[0], worst[1], faults)


def _sample(row: pd.Series) -> Sample:
    inputs = {
        name.removeprefix("input."): float(row[name]) for name in row.index if name.startswith("input.")
    }
    return Sample(inputs, row.status, float(row.value), float(row.truth), float(row.error), float(row.ulps))
