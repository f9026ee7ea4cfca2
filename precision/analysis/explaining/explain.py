"""`pr.explain`: the operations that made one pixel, and what each one's rounding did to it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np

from precision.analysis.explaining.naming import Names, cause_of, expression, sites_of
from precision.analysis.explaining.recording import Recording
from precision.errors import InputError, unknown
from precision.graph.sensitivity import Effect, sweep
from precision.graph.tape import Entry
from precision.measuring.budget import CAUSES, Budget
from precision.measuring.config import Config
from precision.measuring.fragments import Points, Scanner
from precision.measuring.judge import STATUSES
from precision.measuring.measurement import CaseLike, Measurement, as_case
from precision.numbers.literal import nearest_float

CANCELLATION_BITS = 4  # a sum this far below its largest term is marked


@dataclass(frozen=True)
class Operation:
    """One step towards the pixel. Numbers are the nearest float64. One step not finite leaves no shares."""

    id: int  # from 1, in the order of execution
    cause: str  # the budget's column that it belongs to
    name: str
    operation: str
    expression: str
    operands: list[int | None]  # their ids; None is a constant that the type holds exactly
    inputs: list[float]
    value: float
    rounding: float  # the value less the exact result on the same inputs
    sensitivity: float  # of the pixel to this value
    share: float  # rounding × sensitivity
    inherited: float  # the part of the pixel's error that earlier roundings pass through here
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
class Coverage:
    """Why a pixel is drawn too seldom or too often."""

    cause: str  # the stage from which on it is drawn as often as it finally is
    hits: dict[str, int]  # how often it is drawn: in truth, and after each stage
    edge_distance_px: float  # from its centre to the nearest true edge or depth limit


@dataclass(frozen=True)
class Explanation:
    """One row of the error table, taken apart: error = the method's error + shares + remainder."""

    triangle: int
    attribute: str
    x: int
    y: int
    status: str
    value: float
    truth: float
    error: float
    ulps: float
    slide_px: float
    method: float  # the method's own error, which no rounding has a share in
    shares: float
    remainder: float
    causes: dict[str, Account]  # the other five
    operations: list[Operation]  # largest share first; in order, where there are no shares
    faults: list[int]  # the operation that first left the finite numbers, then any later one that made a NaN
    cuts: dict[str, str]  # the vertices that the clipper made
    coverage: Coverage | None


def explain(
    case: CaseLike,
    pixel: tuple[int, int],
    *,
    triangle: int | None = None,
    attribute: str | None = None,
    **options: Any,
) -> list[Explanation]:
    """An explanation for each triangle and attribute component at a pixel.

    Parameters
    ----------
    case : a case file's path, or a `Case`.
    pixel : (x, y), with row 0 at the top.
    triangle, attribute : to explain only that one. `uv` stands for `uv.x` and `uv.y`.
    options : `number`, `method` and the other options of `pr.measure`.

    Example
    -------
    ``pr.explain("examples/floor.toml", (640, 719), attribute="uv.x")[0].operations[0].name``
    """
    return explanations(Measurement(as_case(case), Config.of(**options)), pixel, triangle, attribute)


def explanations(
    measurement: Measurement,
    pixel: tuple[int, int],
    triangle: int | None = None,
    attribute: str | None = None,
) -> list[Explanation]:
    """`explain`, for a measurement that is already set up."""
    case = measurement.case
    chosen = [c for c in case.components if attribute in (None, c.name, c.attribute)]
    if not chosen:
        raise unknown("attribute", attribute, [c.name for c in case.components])
    here = [int(t) for tile in measurement.tiles([pixel]) for t in tile.fragments.triangle]
    if triangle is not None and not (isinstance(triangle, Integral) and triangle in here):
        others = f"try {', '.join(map(str, here[:8]))}" if here else "nor does any other"
        raise InputError(
            f"triangle {triangle} neither covers nor draws pixel {pixel[0]},{pixel[1]}; {others}"
        )
    case = replace(case, components=tuple(chosen))
    alone = {t: case.take(t) for t in (here if triangle is None else [triangle])}
    return [
        explanation
        for t, one in alone.items()
        if one.components
        for explanation in _explain_triangle(Budget(Measurement(one, measurement.config)), t, *pixel)
    ]


def _explain_triangle(budget: Budget, triangle: int, column: int, row: int) -> Iterator[Explanation]:
    measurement, x, y = budget.measurement, column + 0.5, row + 0.5
    points = measurement.scanner.points(np.array([0]), np.array([x]), np.array([y]))
    fragments = measurement.scanner.fragments(points)
    drawn, recording = fragments.hits[0] > 0, Recording(budget)
    attributes = [component.name for component in measurement.case.components]
    if drawn:
        lasts = [recording.shade(i, fragments.piece[0], x, y) for i in range(len(attributes))]
    else:
        spoiler = recording.spoiler(x, y) if fragments.broken[0] else None
        lasts = [spoiler and _faults(recording.tape.behind(spoiler))[0]] * len(attributes)  # type: ignore[list-item]
    names = Names(recording.tape.entries, attributes)
    coverage = _coverage(budget, points) if fragments.hits[0] != fragments.covered[0] else None

    for index, (attribute, last) in enumerate(zip(attributes, lasts, strict=True)):
        judged = budget.split(index, fragments, measurement.component(index, fragments))
        cells = {name: float(cell[0]) for name, cell in judged.columns.items()}
        entries = recording.tape.behind(last) if last else []
        effects = sweep(entries) if last else {}
        operations = _operations(effects, names)
        causes = {
            cause: _account(
                cells[f"error_{cause}"],
                [effects[entry] for entry, operation in operations.items() if operation.cause == cause],
            )
            for cause in CAUSES
            if cause != "method"
        }
        total = _account(math.fsum(a.budget for a in causes.values()), list(effects.values()))
        yield Explanation(
            triangle,
            attribute,
            int(column),
            int(row),
            STATUSES[judged.status[0]],
            **{name: cells[name] for name in ("value", "truth", "error", "ulps", "slide_px")},
            method=cells["error_method"],
            shares=total.shares,
            remainder=total.remainder,
            causes=causes,
            operations=sorted(operations.values(), key=lambda o: -np.nan_to_num(abs(o.share))),
            faults=[operations[entry].id for entry in _faults(entries)],
            cuts=names.legend(entries),
            coverage=coverage,
        )


def _account(budget: float, effects: list[Effect]) -> Account:
    shares = nearest_float(sum((effect.share for effect in effects), Fraction(0)))
    return Account(budget, shares, budget - shares)


def _operations(effects: Mapping[Entry, Effect], names: Names) -> dict[Entry, Operation]:
    listed = [e for e, effect in effects.items() if e.operands or effect.rounding or cause_of(e) == "input"]
    ids = {entry: id for id, entry in enumerate(listed, start=1)}
    bits = {e: effects[e].cancelled_bits for e in listed if effects[e].cancelled_bits >= CANCELLATION_BITS}
    cancelled_in = {
        operand: ids[entry] for entry in sorted(bits, key=bits.__getitem__) for operand in entry.operands
    }

    def operation(entry: Entry) -> Operation:
        effect, site = effects[entry], sites_of(entry)[-1]
        return Operation(
            id=ids[entry],
            cause=cause_of(entry),
            name=names.name(entry),
            operation=entry.operation,
            expression=expression(entry),
            operands=[ids.get(operand) for operand in entry.operands],
            inputs=[nearest_float(x) for x in [o.result for o in entry.operands] or [entry.given]],
            value=nearest_float(entry.result),
            rounding=nearest_float(effect.rounding),
            sensitivity=nearest_float(effect.sensitivity),
            share=nearest_float(effect.share),
            inherited=nearest_float(effect.inherited),
            cancelled_bits=bits.get(entry, 0),
            cancelled_in=cancelled_in.get(entry),
            file=site.file,
            line=site.line,
            code=site.code,
        )

    return {entry: operation(entry) for entry in listed}


def _faults(entries: list[Entry]) -> list[Entry]:
    """The first entry that is not finite, and the first NaN, on the way to the last if that is spoiled."""
    spoiled = [entry for entry in entries if not entry.finite]
    if spoiled and not entries[-1].finite:
        reaching = {entries[-1]}
        for entry in reversed(spoiled):
            reaching.update(entry.operands if entry in reaching else ())
        spoiled = [entry for entry in spoiled if entry in reaching]
    nans = [entry for entry in spoiled if entry.result != entry.result]
    return list(dict.fromkeys(spoiled[:1] + nans[:1]))


def _coverage(budget: Budget, points: Points) -> Coverage:
    measurement, truth = budget.measurement, budget.measurement.truth
    rasters = {
        "clipping": budget.exact_raster(subpixel_bits=None),
        "snapping": budget.exact_raster(),
        "arithmetic": measurement.raster,
    }
    hits = {"truth": int(points.covered[0]), "input": int(budget.stored.covers(*points[:3])[0])}
    hits |= {
        cause: int(Scanner(truth, raster).fragments(points).hits[0]) for cause, raster in rasters.items()
    }
    cause = [now for before, now in pairwise(hits) if hits[now] != hits[before]][-1]

    x, y, shares = Fraction(points.x[0]), Fraction(points.y[0]), truth.shares[0]
    lines = [*shares, truth.near[0] @ shares, truth.far[0] @ shares]
    squares = [(a * x + b * y + c) ** 2 / (a * a + b * b) for a, b, c in lines if a or b]
    return Coverage(cause, hits, math.sqrt(nearest_float(min(squares, default=math.inf))))
