"""What a shader is tuned on: ranges of its inputs, or a case. Each asks the judge just as `measure` does."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from precision.analysis.sample import worst_pixels
from precision.analysis.tuning.estimate import Samples
from precision.errors import InputError
from precision.graph.nodes import Graph
from precision.graph.ranges import Ranges, inner_floats
from precision.graph.reference.certified import Reference
from precision.graph.tracing import trace_kernel
from precision.languages.feeds import HIGHP
from precision.languages.shader import Shader
from precision.measuring import Kernel, LoneShader, Measurement, samples_of
from precision.numbers.literal import floats
from precision.numbers.value import NumberType, Value
from precision.scene.shaders import results_of
from precision.truth import scatter
from precision.verdict import (
    HALF_AN_INTEGER,
    Effort,
    Purpose,
    Summary,
    Uses,
    assess,
    assess_alone,
    purposes_of,
    result_purposes,
    where_seen,
    without_picture,
)

SAMPLES, PIXELS = 20_000, 4096  # beside the judge's: of ranges, and of a case, where it has every pixel
NEIGHBOURS = 64  # of a sample, from an eighth to a thousandth of each range away
SURE = 2.0**-30  # of a result's floor: how nearly its truth must be known


class Subject(ABC):
    """All that the tuner knows of what it tunes."""

    shader: Shader  # as it is written
    highp: NumberType = HIGHP
    inputs: list[str]  # the names of the graph's inputs
    purposes: list[Purpose]  # of its results
    samples: Samples  # in no order

    @abstractmethod
    def traced(self, shader: Shader, samples: Samples) -> Graph:
        """From the inputs to the results, with the shader in other precisions."""

    @abstractmethod
    def judged(self, shader: Shader) -> tuple[Summary, Samples]:
        """The judge's verdict with that shader, and samples among which its worst are."""

    def around(self, samples: Samples) -> Samples:
        """Those, and others near them that the judge may not have. It has all of a picture's."""
        return samples

    @abstractmethod
    def describe(self, sample: Samples) -> dict[str, Any]:
        """One sample, for a user."""


def _with_tolerance(purpose: Purpose, tolerance: float | None) -> Purpose:
    """Under a tolerance for all results. A texture coordinate must also keep to its own limit."""
    if tolerance is None or purpose.tolerance or (_is_lookup(purpose) and purpose.floor <= tolerance):
        return purpose
    return replace(purpose, floor=tolerance, tolerance=tolerance)


def _is_lookup(purpose: Purpose) -> bool:
    return purpose.name.startswith("texture(")


class OverRanges(Subject):
    """A shader alone. The search has other samples than the judge."""

    def __init__(
        self, shader: Shader, highp: NumberType, ranges: Ranges, tolerance: float | None, uses: Uses
    ) -> None:
        self.shader, self.highp, self.ranges, self.inputs = shader, highp, ranges, ranges.names
        count = 1 if all(low == high for low, high in ranges.ends) else SAMPLES
        columns = [floats(x) for x in ranges.sample(count, seed=1)]
        self._graph = graph = self._traced(shader, columns)
        estimates = [centre for centre, _ in Reference(graph).screen(*columns)]
        own = map(without_picture, result_purposes(shader, graph, uses), estimates)
        self.purposes = [_with_tolerance(each, tolerance) for each in own]
        self._uses = {**uses, "tolerance": {p.name: p.tolerance for p in self.purposes if p.tolerance}}
        # The corners of the ranges come first, and most of them round to themselves.
        self.samples = self._samples(columns).shuffled()

    def _samples(self, columns: Sequence[np.ndarray]) -> Samples:
        found = Reference(self._graph).truths(*columns, tolerances=[SURE * p.floor for p in self.purposes])
        truths = np.array([np.where(each.settled, each.hi, np.nan) for each in found])
        kernel = Kernel(self._graph, [], list(columns), truths.shape[1:])
        periods = LoneShader(kernel, [p.kind for p in self.purposes]).everywhere().periods()
        inputs, no_places = np.reshape(columns, (-1, *kernel.shape)), np.empty((0, *kernel.shape), int)
        return Samples(inputs, truths, periods, np.zeros_like(periods), no_places)

    @cached_property
    def _of_the_judge(self) -> tuple[dict[str, Any], Samples]:
        """The samples that `measure` takes: as inputs, and with their truths."""
        columns = samples_of(self.shader, self.highp, self.ranges)
        return self.ranges.named(columns), self._samples(list(map(floats, columns)))

    def _traced(self, shader: Shader, columns: Sequence[np.ndarray]) -> Graph:
        return trace_kernel(shader.sampled(self.ranges.named(columns)), self.highp, self.ranges.shapes)

    def traced(self, shader: Shader, samples: Samples) -> Graph:
        return self._traced(shader, list(samples.inputs))

    def judged(self, shader: Shader) -> tuple[Summary, Samples]:
        inputs, samples = self._of_the_judge
        return assess_alone(shader, self.highp, inputs, self._uses, effort=Effort.VERDICT), samples

    def around(self, samples: Samples) -> Samples:
        random, inputs = np.random.default_rng(0), samples.inputs.repeat(NEIGHBOURS, axis=1)
        steps = random.normal(size=inputs.shape) * 2.0 ** -random.integers(3, 11, inputs.shape[1])
        for i in self.ranges.varying:
            low, high = inner_floats(*self.ranges.ends[i])
            inputs[i] = self.ranges.nearest(
                i, np.clip(inputs[i] + steps[i] * high - steps[i] * low, low, high)
            )
        inputs = np.reshape(self.ranges.normalized(list(inputs)), inputs.shape)
        moved = inputs[:, np.broadcast_to(self.ranges.meet_conditions(list(inputs)), inputs.shape[1])]
        return samples.then(self._samples(list(moved))) if moved.size else samples

    def describe(self, sample: Samples) -> dict[str, Any]:
        return {name: x.tolist() for name, x in self.ranges.named([*sample.inputs[:, 0]]).items()}


class OverCase(Subject):
    """A case's shader. The search has some of the pixels, and the judge has all."""

    def __init__(self, measurement: Measurement, tolerance: float | None = None) -> None:
        case, self._drawn, self._is_strict = measurement.case, measurement, tolerance is not None
        assert case.shading
        self._shading, self.shader = case.shading, case.shading.shader
        self.inputs = case.shading.graph.input_names
        own = (
            replace(p, floor=HALF_AN_INTEGER) if np.isinf(p.floor) else p
            for p in purposes_of(case)
            if p.is_result
        )
        self.purposes = [_with_tolerance(each, tolerance) for each in own]
        random = np.random.default_rng(0)
        if not (samples := self.at(scatter(measurement.truth, PIXELS, random)[:, 1:])):
            raise InputError("the shader runs on no visible pixel")
        self.samples = samples.shuffled(random)

    def at(self, pixels: np.ndarray) -> Samples | None:
        """At those of the `pixels` on which the shader's results are seen, if there are any."""
        drawn, case = self._drawn, self._drawn.case
        if not (fragments := where_seen(drawn, pixels)):
            return None
        shader, first = drawn.shader_at(fragments), len(case.components)
        truths = np.array(
            [drawn.truth.field(i).pairs(*fragments.at)[0] for i in range(first, len(case.outputs))]
        )
        slides = [[p.kind != "integer" and (_is_lookup(p) or not self._is_strict)] for p in self.purposes]
        slopes = np.where(slides, shader.slopes(), 0)
        inputs = [x.floats() if isinstance(x, Value) else floats(x) for x in drawn.shader.inputs(fragments)]
        return Samples(np.array(inputs), truths, shader.periods(), slopes, np.array(fragments.at).astype(int))

    def traced(self, shader: Shader, samples: Samples) -> Graph:
        return replace(self._shading, shader=shader).graph

    def judged(self, shader: Shader) -> tuple[Summary, Samples]:
        case, shading = self._drawn.case, replace(self._shading, shader=shader)
        given = {
            result.name: replace(result, tolerance=Fraction(p.tolerance) if p.tolerance else None)
            for result, p in zip(case.results, self.purposes, strict=True)
        }
        # What an output is taken for depends on its precision.
        results = tuple(
            replace(given.get(new.name, new), usual_kind=new.usual_kind, present=case.results[0].present)
            for new in results_of(shader, shading.graph)
        )
        tuned = replace(case, shading=shading, results=results)
        summary = assess(Measurement(tuned, self._drawn.config), effort=Effort.VERDICT)
        largest = [(each.error.x, each.error.y) for each in summary.attributes if each.error]
        pixels = np.array([*worst_pixels(summary, case.viewport), *largest], int).reshape(-1, 2)
        return summary, self.at(pixels) or self.samples

    def describe(self, sample: Samples) -> dict[str, Any]:
        triangle, *pixel = map(int, sample.places[:, 0])
        return {"triangle": triangle, "pixel": pixel}
