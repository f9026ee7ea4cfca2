"""`bound`: a proven limit on a kernel's error over ranges of its inputs."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, overload

import numpy as np

from precision.bounds.cases.proof import CaseProof, prove_case
from precision.bounds.domain import Domain
from precision.bounds.errors import Errors
from precision.bounds.intervals import between
from precision.bounds.on_device import DeviceBuilder, as_least_promised, not_covered, refuse_exact_parts
from precision.bounds.reasons import obstacle_in
from precision.bounds.rounding import rounding_of
from precision.bounds.search import GRACE, BoxSearch, SearchOutcome
from precision.bounds.steps import Builder, Step
from precision.bounds.witness import NO_WITNESS, WitnessSearch
from precision.errors import InputError
from precision.graph.accuracy import api_named
from precision.graph.nodes import Graph, Node
from precision.graph.ranges import Ranges
from precision.graph.tracing import trace_kernel
from precision.graph.wraps import period_of
from precision.languages.shader import Shader
from precision.measuring import CaseLike, Config, as_case, fixing
from precision.numbers import names
from precision.numbers.scope import scope
from precision.numbers.value import NumberType
from precision.progress import Task, progress
from precision.scene.kinds import kind_of
from precision.scene.shaders import results_of

NO_INPUT = "no input in the ranges meets the condition"
OUT_OF_TIME = "out of time"
TIME_LIMIT = 20.0  # seconds
WITNESS_PASSES = 5  # the first samples take no longer than so many passes of the proof
TOLERANCE, PATIENCE = 0.005, 6000  # see `BoxSearch.run`
ROUGH_TOLERANCE, ROUGH_PATIENCE = 0.05, 600  # for the relative error and the ulps


@dataclass(frozen=True)
class Proof:
    """What is proven of a result. With several, the figures cover them all, and `outputs` has each."""

    error: float  # no input in the ranges gives a larger |error|; infinite if no limit could be proven
    found: float  # the largest |error| found; infinite for a NaN, an overflow or a missing truth
    witness: dict[str, Any]  # the inputs that give `found`
    relative: float | None = None  # limits of |error / truth|, and of the error in ulps, ...
    ulps: float | None = None  # ... where the truth stays away from zero
    reason: str = ""  # why `error` is infinite
    box: dict[str, tuple[float, float]] = field(default_factory=dict)  # the inputs that set `error`
    stopped: str = "converged"  # or "stalled" or "out of time"; the limit holds whichever it is
    wraps: bool = False  # whether the result ends in fract or mod, so that errors are taken around the wrap
    not_covered: tuple[str, ...] = ()  # what a device may do that the limit does not allow for
    output: str = ""
    outputs: dict[str, Proof] = field(default_factory=dict, repr=False)


UNREACHED = Proof(
    math.inf, math.nan, {}, reason="time ran out before any limit was proven", stopped=OUT_OF_TIME
)


@overload
def bound(function: Callable[..., Any], number: str | NumberType | None = ..., /, **inputs: Any) -> Proof: ...
@overload
def bound(case: CaseLike, number: str | NumberType | None = ..., /, **options: Any) -> CaseProof: ...
def bound(
    function: Any,
    number: str | NumberType | None = None,
    /,
    *,
    given: Callable[..., Any] | None = None,
    accuracy: str | None = None,
    time_limit: float = TIME_LIMIT,
    **inputs: Any,
) -> Any:
    """A proven limit on the error of `function` in a number type, for all real inputs in their ranges.

    An input is a range `(low, high)`, one number, or for a vector a list of those. `given` is a condition on
    the inputs that it names. `accuracy` is "vulkan", "wgsl", "gles" or "d3d11": the limit then holds on any
    device that keeps to that specification. The search stops after `time_limit` seconds, with a sound limit.

    Given a case and the options of `pr.measure`, it bounds the error and the slide all over each triangle.

    >>> proof = bound(lambda a, b: a + b, "float16", a=(0, 1), b=(1, 2))
    >>> proof.error * 1024, proof.found <= proof.error
    (1.75, True)
    """
    if not callable(function):
        check_options(accuracy, time_limit)
        if given or accuracy:
            raise InputError("`given` and `accuracy` are for a formula, not for a case")
        options: dict[str, Any] = {"number": number, **inputs}
        return prove_case(as_case(function), Config.of(**options), time_limit)
    type = names.number(number or getattr(function, "number", "float32"))
    function, ranged = fixing(function, inputs, ranges=True)
    ranges = Ranges.of(function, type, ranged, given)
    return prove_kernel(function, type, ranges, accuracy, time_limit)


def prove_kernel(
    kernel: Any,
    number: NumberType,
    ranges: Ranges,
    accuracy: str | None = None,
    time_limit: float = TIME_LIMIT,
    colors: Collection[str] | None = None,
) -> Proof:
    """`bound`, for inputs of any name.

    The results named in `colors` never wrap, since 0 and 1 are far apart. By default a shader's are guessed.
    """
    if isinstance(kernel, Shader) and kernel.accuracy:  # a proof covers all of those devices, not just one
        kernel, accuracy = replace(kernel, accuracy=None), accuracy or kernel.accuracy
    check_options(accuracy, time_limit)
    api = api_named(accuracy) if accuracy else None
    kernel = as_least_promised(kernel, api) if api else kernel
    with scope(integers_as_floats=True):
        graph = trace_kernel(kernel, number, ranges.shapes)
    if api and isinstance(kernel, Shader) and number.name != "float64":
        refuse_exact_parts(kernel, graph, api)
    if colors is None:
        results = results_of(kernel, graph) if isinstance(kernel, Shader) else ()
        colors = [each.name for each in results if kind_of(each) == "color"]
    end = time.monotonic() + time_limit
    steps, domain = steps_of(graph, ranges, accuracy), domain_of(ranges)
    proofs, caveats = {}, not_covered(graph) if accuracy else ()
    with progress(Task("results", len(steps))) as task:
        for i, (name, node, step) in enumerate(zip(graph.names, graph.outputs, steps, strict=True)):
            seconds = (end - time.monotonic()) / (len(steps) - i)
            proof = UNREACHED
            if time.monotonic() < end + GRACE:
                period = None if name in colors else period_of(node)
                proof = _Prover(graph.only(node), step, period, ranges, domain, task, end + GRACE).proof(
                    seconds
                )
            proofs[name] = replace(proof, output=name, not_covered=caveats)
            task.advance()
    worst = max(proofs.values(), key=lambda proof: proof.error)
    if len(proofs) == 1:
        return worst
    found = max(proofs.values(), key=lambda proof: np.fmax(proof.found, -1))
    relative, ulps = ([getattr(proof, name) for proof in proofs.values()] for name in ("relative", "ulps"))
    return replace(
        worst,
        found=found.found,
        witness=found.witness,
        relative=None if None in relative else max(relative),
        ulps=None if None in ulps else max(ulps),
        stopped=OUT_OF_TIME
        if any(each.stopped == OUT_OF_TIME for each in proofs.values())
        else worst.stopped,
        outputs=proofs,
    )


def check_options(accuracy: str | None, time_limit: float) -> None:
    if accuracy is not None:
        api_named(accuracy)
    if not (isinstance(time_limit, Real) and time_limit >= 0):
        raise InputError(f"the time limit is a number of seconds from 0 up, not {time_limit}")


def steps_of(graph: Graph, ranges: Ranges, accuracy: str | None = None) -> list[Step]:
    """The last step of each output."""
    builder = DeviceBuilder(api_named(accuracy)) if accuracy else Builder()
    grids = {graph.inputs[i]: offset or 1.0 for i, offset in ranges.offsets.items()}
    return builder.outputs(graph, dict(zip(graph.inputs, ranges.ends, strict=True)), grids)


def domain_of(ranges: Ranges) -> Domain:
    if (graph := ranges.condition) is None:
        return Domain(ranges.ends)
    (output,) = steps_of(graph, ranges)
    if output.operation == "constant":  # the condition was plain True or False
        if not output.constant:
            raise InputError(NO_INPUT)
        return Domain(ranges.ends)
    # The output is where(condition, 1, 0), or where(its opposite, 0, 1).
    return Domain(ranges.ends, output.operands[0], holds=output.operands[1].constant == 1)


class _Prover:
    """The proof of one output."""

    def __init__(
        self,
        graph: Graph,
        step: Step,
        period: Node | None,
        ranges: Ranges,
        domain: Domain,
        task: Task,
        deadline: float,
    ) -> None:
        self.graph, self.period, self.ranges, self.domain, self.task = graph, period, ranges, domain, task
        self.errors = Errors.of(graph.outputs[0], step, domain, wraps=period is not None)
        self.errors.deadline = deadline
        self.pass_seconds = 0.0  # over the steps, for one box

    def proof(self, seconds: float) -> Proof:
        """It aims to take `seconds`. At the deadline it gives what it has."""
        proof = UNREACHED
        try:
            for proof in self._better_proofs(seconds):  # noqa: B007
                pass
        except TimeoutError:
            return replace(proof, stopped=OUT_OF_TIME)
        return proof

    def _better_proofs(self, seconds: float) -> Iterator[Proof]:
        start, wraps = time.monotonic(), self.period is not None
        outcome = self._search("error", None, TOLERANCE, PATIENCE, start + 0.75 * seconds)
        if outcome.limit == -math.inf:
            raise InputError(NO_INPUT)
        search, witness = WitnessSearch(self.graph, self.ranges, self.domain, self.period), NO_WITNESS
        if has_time := time.monotonic() + WITNESS_PASSES * self.pass_seconds < self.errors.deadline:
            hot = np.column_stack([outcome.low, outcome.high, outcome.hot])
            witness = search.run(hot, start + 0.9 * seconds)
        if witness.error > outcome.limit * (1 + 2.0**-10) + 2.0**-70 * max(map(abs, witness.truths)):
            raise RuntimeError(f"a fault in precision: {witness} is past the limit {outcome.limit}")
        free = map(self.ranges.names.__getitem__, self.ranges.varying)
        proof = Proof(
            outcome.limit,
            min(witness.error, outcome.limit),  # a measured error has a small error of its own
            self.ranges.named(witness.components) if witness.components else {},
            box=dict(zip(free, zip(outcome.low.tolist(), outcome.high.tolist(), strict=True), strict=True)),
            stopped=outcome.stopped if has_time and not search.cut_short else OUT_OF_TIME,
            wraps=wraps,
        )
        if math.isinf(proof.found):  # which settles it, however far the search had got
            proof = replace(proof, stopped="converged")
        if math.isinf(proof.error):
            yield replace(proof, reason=UNREACHED.reason)
            yield replace(proof, reason=self._reason(outcome, proof.found, witness.components))
            return
        yield proof
        if wraps or witness.truths[0] <= 0 <= witness.truths[1]:
            return
        rough = [
            self._search(name, unit, ROUGH_TOLERANCE, ROUGH_PATIENCE, start + share * seconds)
            for name, unit, share in (("relative error", lambda size: size, 0.95), ("ulps", self._ulp, 1))
        ]
        relative, ulps = (each.limit if math.isfinite(each.limit) else None for each in rough)
        stopped = OUT_OF_TIME if any(each.stopped == OUT_OF_TIME for each in rough) else proof.stopped
        yield replace(proof, relative=relative, ulps=relative and ulps, stopped=stopped)

    def _search(
        self, name: str, unit: Callable[[Any], Any] | None, tolerance: float, patience: int, end: float
    ) -> SearchOutcome:
        """For the largest error: as it is, or in the `unit` that goes with each size of the truth."""

        def objective(low: np.ndarray, high: np.ndarray, typical: Any) -> np.ndarray:
            error, true = self.errors(low, high, typical)
            if unit is None:
                return error
            with np.errstate(all="ignore"):
                size = unit(true.least)
                return (between(error, error) / between(size, size)).limit

        used = [*self.errors.steps, *self.domain.given]
        axes = sorted({step.constant for step in used if step.operation == "input"})
        start = time.monotonic()
        search = BoxSearch(objective, self.domain, axes, len(used))
        self.pass_seconds = time.monotonic() - start

        def show(limit: float) -> None:
            self.task.note = f"{name} so far under about {limit:.3g}"

        return search.run(tolerance, patience, end, show)

    def _ulp(self, size: np.ndarray) -> Any:
        rounding = rounding_of(self.graph.outputs[0].type)
        return rounding.format.spacings(size, 0.0) if rounding else 0.0

    def _reason(self, outcome: SearchOutcome, found: float, components: list[Any]) -> str:
        if math.isinf(found):
            free = [float(components[i]) for i in self.ranges.varying]
            exact = all(float(x) == x for x in components)
            low, high = (
                np.array(free) if exact else np.nextafter(free, end) for end in (-math.inf, math.inf)
            )
            return f"there is none: {obstacle_in(self.errors, low, high).text}, and the witness shows it"
        why = obstacle_in(self.errors, outcome.low, outcome.high)
        if why.is_final:
            return why.text
        ending = "time ran out on" if outcome.stopped == OUT_OF_TIME else "could not settle"
        return f"{ending} a box in which {why.text}"
