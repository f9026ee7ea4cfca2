"""The inputs that choices of precision are tried on, with the true results, which no choice changes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from precision.analysis.sample import scatter
from precision.errors import InputError
from precision.graph.following import Run
from precision.graph.nodes import Graph, Node, replay
from precision.graph.ranges import Ranges
from precision.graph.reference.certified import Reference
from precision.graph.tracing import trace_kernel
from precision.graph.wraps import period_of
from precision.languages.shader import Shader
from precision.measuring.measurement import Measurement
from precision.numbers.literal import floats
from precision.numbers.operations import OPERATIONS
from precision.numbers.value import NumberType, Value
from precision.verdict.causes import culprit_of
from precision.verdict.lone_shader import Uses, purposes_alone
from precision.verdict.policy import VISIBLE_SLIDE_PX
from precision.verdict.purposes import Purpose, excess, over_floor, purposes
from precision.verdict.symptom import Culprit


@dataclass(frozen=True)
class Break:
    """The sample at which a result is furthest past its limit."""

    output: str
    value: float
    truth: float
    error: float
    limit: float  # the error that would have been allowed there
    inputs: dict[str, Any]  # by name; of a case, the triangle and pixel
    culprit: Culprit


@dataclass(frozen=True)
class Result:
    """What one result should be at each sample."""

    purpose: Purpose
    truth: np.ndarray
    period: np.ndarray | None
    slope: np.ndarray | None = None  # in a picture, where an error must also slide to show


@dataclass(frozen=True)
class Samples:
    graph_of: Callable[[Shader], Graph]
    columns: Mapping[str, np.ndarray]  # exact, for each input of the graph by name
    results: Mapping[str, Result]
    describe: Callable[[int], dict[str, Any]]  # one sample, for a user

    def __len__(self) -> int:
        return len(next(iter(self.results.values())).truth)

    def excesses(self, shader: Shader, roughly: bool = False) -> np.ndarray:
        """For each sample, how many times too large the worst error is. Up to 1 passes."""
        return self._judged(self.graph_of(shader), _rough_replay if roughly else replay)[2].max(axis=0)

    def worst(self, shader: Shader) -> Break:
        graph = self.graph_of(shader)
        values, errors, times = self._judged(graph)
        at = which, row = np.unravel_index(times.argmax(), times.shape)
        name, result = list(self.results.items())[which]
        run = Run({node: self.columns[node.name][row, ...] for node in graph.inputs})
        culprit = culprit_of(graph.outputs[graph.names.index(name)], run)
        limit = abs(errors[at]) / times[at] if 0 < times[at] < np.inf else result.purpose.floor
        figures = map(float, (values[at], result.truth[row], errors[at], limit))
        return Break(name, *figures, self.describe(int(row)), culprit)  # type: ignore[call-arg,arg-type]

    def _judged(
        self, graph: Graph, run: Callable[..., Any] = replay
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Values, errors and excesses, each (results, samples). A sample with no truth asks for nothing."""
        given = {node: node.type.apply("round", self.columns[node.name]) for node in graph.inputs}
        known, outputs = run(graph.nodes, given), dict(zip(graph.names, graph.outputs, strict=True))
        values, results = np.zeros((len(self.results), len(self))), list(self.results.values())
        for row, name in zip(values, self.results, strict=True):
            if node := outputs.get(name):  # a lookup in a loop is missing if the loop ends sooner
                row[:] = Value(node.type, known[node]).floats()
        with np.errstate(all="ignore"):
            truths = np.array([each.truth for each in results])
            errors = values - truths
            for error, each in zip(errors, results, strict=True):
                error -= (
                    0 if each.period is None else np.nan_to_num(each.period * np.rint(error / each.period))
                )
            times = np.array(over_floor([each.purpose for each in results], list(errors), list(truths)))
            for i, each in enumerate(results):
                if each.slope is not None:
                    slide = abs(errors[i]) / each.slope
                    times[i] = excess(times[i], errors[i], truths[i], slide, VISIBLE_SLIDE_PX)
        times = np.where(np.isfinite(values), np.nan_to_num(times, posinf=np.inf), np.inf)
        return values, errors, np.where(np.isfinite(truths), times, 0)


def _rough_replay(nodes: Sequence[Node], known: dict[Node, Any]) -> dict[Node, Any]:
    """`replay`, several times as quick: in a narrow type, an elementary function is the machine's, rounded.

    About one result in 2²⁸ is then an ulp out, which will do for a search whose answer is checked.
    """
    for node in nodes:
        meaning, type = OPERATIONS.get(node.operation), node.type
        if meaning and meaning.kind == "elementary" and type.compiles and type.spacing(Fraction(1)) >= 2**-23:
            with np.errstate(all="ignore"):
                result = meaning.machine(*(type.exact(np.asarray(known[x])) for x in node.operands))
            known[node] = type.apply("round", result)
        else:
            replay([node], known)
    return known


def _limited(purpose: Purpose, tolerance: float | None) -> Purpose:
    """Under a tolerance for all results. A texture coordinate must also keep to its own limit."""
    if tolerance is None or purpose.tolerance:
        return purpose
    limit = min(tolerance, purpose.floor) if purpose.name.startswith("texture(") else tolerance
    return replace(purpose, floor=limit, tolerance=limit)


def of_ranges(
    shader: Shader,
    number: NumberType,
    ranges: Ranges,
    columns: Sequence[np.ndarray],
    tolerance: float | None,
    uses: Uses,
) -> Samples:
    """At `columns`, one for each component of the ranges."""
    inputs = ranges.named(columns) if columns else {}

    def graph_of(shader: Shader) -> Graph:
        return trace_kernel(shader.sampled(inputs), number, ranges.shapes)

    def true(node: Any) -> Any:
        return node and Reference(graph.only(node)).pairs(*columns)[0]

    graph = graph_of(shader)
    truths = [true(output) for output in graph.outputs]
    if not np.isfinite(truths).any(axis=1).all():
        name = graph.names[np.isfinite(truths).any(axis=1).argmin()]
        raise InputError(f"{name} has no true value at any sample; see `precision explain`")
    judged_as = purposes_alone(shader, graph, truths, uses, VISIBLE_SLIDE_PX)
    results = {
        name: Result(_limited(purpose, tolerance), truth, true(period_of(output)))
        for name, output, purpose, truth in zip(graph.names, graph.outputs, judged_as, truths, strict=True)
    }

    def describe(row: int) -> dict[str, Any]:
        return {name: floats(x[row, ...]).tolist() for name, x in inputs.items()}

    return Samples(graph_of, dict(zip(ranges.names, columns, strict=True)), results, describe)


def of_case(measurement: Measurement, pixels: np.ndarray, tolerance: float | None) -> Samples:
    """At those of the `pixels` that are seen. Without a tolerance, what passes is what does not show."""
    case, scanner = measurement.case, measurement.scanner
    shading = case.shading
    assert shading
    batches = [
        scanner.fragments(points).seen(measurement.truth)
        for points in scanner.pixels(pixels[:, 0], pixels[:, 1], 2**30)
    ]
    shaded = range(len(case.components), len(case.outputs))
    seen = [
        each.take(np.flatnonzero(each.visible & (each.hits > 0) & case.results[0].on(each.triangle)))
        for each in batches
    ]
    if not (seen := [each for each in seen if len(each.x)]):
        raise InputError("the shader runs on no visible pixel")
    fragments, results = seen[0], {}
    at = fragments[:3]
    for i in shaded:
        field = measurement.truth.field(i)
        purpose = purposes(case)[i]
        purpose = _limited(
            replace(purpose, floor=min(purpose.floor, 0.5)) if purpose.kind == "integer" else purpose,
            tolerance,
        )
        slides = tolerance is None or purpose.name.startswith("texture(")
        slope = field.slope(*at) if slides else None
        results[purpose.name] = Result(purpose, field.pairs(*at)[0], field.periods(*at), slope)
    inputs = (x.exact() if isinstance(x, Value) else x for x in measurement.shader.inputs(fragments))
    columns = dict(zip((node.name for node in shading.graph.inputs), inputs, strict=True))

    def describe(row: int) -> dict[str, Any]:
        return {"triangle": int(at[0][row]), "pixel": [int(at[1][row]), int(at[2][row])]}

    return Samples(lambda shader: replace(shading, shader=shader).graph, columns, results, describe)


@dataclass
class OverRanges:
    """Points are columns of inputs."""

    shader: Shader
    number: Any
    ranges: Ranges
    tolerance: float | None
    uses: Uses

    def points(self, count: int, seed: int) -> list[np.ndarray]:
        return self.ranges.sample(count, seed)

    def samples(self, points: list[np.ndarray]) -> Samples:
        return of_ranges(self.shader, self.number, self.ranges, points, self.tolerance, self.uses)

    def at(self, samples: Samples, rows: np.ndarray) -> list[np.ndarray]:
        return [samples.columns[name][rows] for name in self.ranges.names]


@dataclass
class OverCase:
    """Points are columns of x and y."""

    measurement: Measurement
    tolerance: float | None = None

    def points(self, count: int, seed: int) -> list[np.ndarray]:
        return list(scatter(self.measurement.truth, count, np.random.default_rng(seed))[:, 1:].T)

    def samples(self, points: list[np.ndarray]) -> Samples:
        return of_case(self.measurement, np.stack(points, axis=1), self.tolerance)

    def at(self, samples: Samples, rows: np.ndarray) -> list[np.ndarray]:
        return list(np.array([samples.describe(row)["pixel"] for row in rows]).T)
