"""`pr.explain`: the operations that made one pixel, and what each one's rounding did to it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, overload

import numpy as np

from precision.analysis.explaining.operations import (
    Account,
    Explained,
    KernelExplanation,
    Steps,
    explain_kernel,
)
from precision.analysis.explaining.pixel import CoverageFault, DepthTest, Mip, SamplePlace, depth_tests
from precision.analysis.explaining.recording import TracedTriangle
from precision.errors import InputError, unknown
from precision.graph.following import faults_on
from precision.graph.naming import PipelineNames
from precision.measuring import (
    SLOW_TILE,
    STATUSES,
    Budget,
    CaseLike,
    Drawing,
    Fragments,
    Measurement,
    Points,
    as_case_or_frame,
    budget_at,
    checked,
    shades_samples,
    textures,
)
from precision.scene.case import Case
from precision.scene.frames.frame import Frame
from precision.scene.outputs import Component
from precision.verdict import (
    Effort,
    assess,
    cause_at,
    levels_at,
)


@dataclass(frozen=True)
class Explanation(Explained):
    """Of a case. Its `cause` is that of its fight, if it has one."""

    triangle: int
    attribute: str
    x: int
    y: int
    slide_px: float
    method: float  # the method's own error, which no rounding has a share in
    causes: dict[str, Account]  # the others
    cuts: dict[str, str]  # the vertices that the clipper made
    coverage: CoverageFault | None
    sampled: SamplePlace | None  # under multisampling
    mip: Mip | None = None  # of a texture coordinate that was drawn
    depth_test: DepthTest | None = None
    visible: bool = True  # if not, another triangle truly hides this one here


@overload
def explain(case: CaseLike, pixel: tuple[int, int], **options: Any) -> list[Explanation]: ...
@overload
def explain(case: Callable[..., Any], pixel: str = ..., **options: Any) -> list[KernelExplanation]: ...
def explain(case: Any, pixel: Any = None, **options: Any) -> list[Any]:
    """An explanation for each triangle and attribute component at a pixel, or for each result of a kernel.

    Parameters
    ----------
    case : a case file's path, or a `Case`. A frame gives one explanation, by default of its worst pixel.
    pixel : (x, y), with row 0 at the top.
    triangle, attribute : to explain only that one. `uv` stands for `uv.x` and `uv.y`.
    options : `number`, `method` and the other options of `pr.measure`.

    A kernel takes its number type and its inputs, as in `pr.measure_kernel`. Of many samples, the worst is
    explained.

    Example
    -------
    ``pr.explain("examples/floor.toml", (640, 719), attribute="uv.x")[0].operations[0].name``

    >>> explain(lambda a: (a + 1) - a, "float16", a=2048)[0].operations[0].expression
    'a + 1'
    """
    if callable(case):
        return explain_kernel(case, pixel or options.pop("number", "float32"), options)
    if isinstance(case := as_case_or_frame(case), Frame):
        from precision.analysis.explaining.frames import explain_pixel  # slow to import
        from precision.verdict import FrameInquiry

        return [explain_pixel(FrameInquiry.under(case, options), pixel)]
    triangle, attribute = options.pop("triangle", None), options.pop("attribute", None)
    return explanations(Drawing(case, **options), pixel, triangle, attribute)


def explanations(
    measurement: Measurement,
    pixel: tuple[int, int],
    triangle: int | None = None,
    attribute: str | None = None,
    most: int | None = None,
) -> list[Explanation]:
    """`explain`, for a measurement that is already set up; or only of the `most` worst outputs, in order."""
    case = measurement.case
    chosen = [i for i, c in enumerate(case.outputs) if attribute in (None, c.name, c.attribute)]
    if not chosen:
        raise unknown("attribute", attribute, [c.name for c in case.outputs])
    if most and chosen[1:]:
        ranking = assess(measurement, [pixel], effort=Effort.SCREEN).ranking
        chosen = sorted(chosen, key=ranking.index)[:most]
    batches = measurement.scanner.pixels(*checked([pixel], case), SLOW_TILE)
    seen = [measurement.scanner.fragments(points).wanted().seen(measurement.truth) for points in batches]
    here = [t for each in seen for t in each.triangle.tolist()]
    hidden = {t for each in seen for t in each.triangle[each.covered & ~each.visible].tolist()}
    if triangle is not None and not (isinstance(triangle, Integral) and triangle in here):
        others = f"try {', '.join(map(str, here[:8]))}" if here else "nor does any other"
        x, y = pixel
        raise InputError(f"triangle {triangle} neither covers nor draws pixel {x},{y}; {others}")
    wanted = {case.outputs[i].name: rank for rank, i in enumerate(chosen)}
    kept = [case.outputs[i] for i in case.with_inputs(chosen)]
    if shades_samples(case):  # which the components that are left out may be the cause of
        kept = [
            replace(c, sampling="sample") if isinstance(c, Component) and c.sampling != "centre" else c
            for c in kept
        ]
    case = case.with_outputs(kept)
    alone = {t: case.take(t) for t in (here if triangle is None else [triangle])}
    tests = depth_tests(measurement, pixel, chosen)
    found = [
        _in_frame(explanation, tests.get((t, explanation.attribute)), t not in hidden)
        for t, one in alone.items()
        if one.outputs
        for explanation in _explain_triangle(measurement, one, t, pixel)
        if explanation.attribute in wanted
    ]
    return sorted(found, key=lambda e: wanted[e.attribute]) if most else found


def _in_frame(e: Explanation, test: DepthTest | None, visible: bool) -> Explanation:
    """With what the other triangles do to it."""
    cause = test.fights[0].cause if test and test.fights else e.cause
    return replace(e, depth_test=test, cause=cause, visible=visible)


def _explain_triangle(
    whole: Measurement, case: Case, triangle: int, pixel: tuple[int, int]
) -> Iterator[Explanation]:
    """Each output of its own `case`, at each of the pixel's samples if the shader runs at each."""
    budget = Budget(Measurement(case, whole.config))
    fragments = budget.measurement.shaded_pixel(*pixel)
    named = {c.attribute for c in case.outputs} & textures(whole.case).keys()
    levels = {name: levels_at(whole, name, triangle, pixel) for name in named if fragments.hits.any()}
    for row in range(len(fragments.x)):
        found = _explain_fragment(budget, triangle, fragments.take(np.array([row])))
        for c, explanation in zip(case.outputs, found, strict=True):
            has_level = c.attribute in levels and fragments.hits[row]
            yield replace(explanation, mip=Mip.of(levels[c.attribute], row)) if has_level else explanation


def _explain_fragment(budget: Budget, triangle: int, fragments: Fragments) -> Iterator[Explanation]:
    measurement, samples = budget.measurement, fragments.each_sample()
    case, wrong = measurement.case, samples.take(np.flatnonzero(samples.hits != samples.covered)[:1])
    drawn, recording = fragments.hits[0] > 0, TracedTriangle(budget)
    attributes = [component.name for component in measurement.case.outputs]
    if drawn:
        lasts = [
            None if whole else recording.shade(i, fragments.placed(case, i))
            for i, whole in enumerate(measurement.whole)
        ]
    else:
        spoiler = recording.spoiler(float(wrong.x[0]), float(wrong.y[0])) if wrong.broken.any() else None
        lasts = [spoiler and faults_on(spoiler, recording.run)[0]] * len(attributes)
    names = PipelineNames(recording.nodes, recording.run)
    coverage = CoverageFault.of(budget, Points(*wrong[:4])) if len(wrong.x) else None

    for index, (attribute, last) in enumerate(zip(attributes, lasts, strict=True)):
        judged = budget.split(index, fragments, measurement.output(index, fragments))
        cells = {name: float(cell[0]) for name, cell in judged.columns.items()}
        steps = Steps(last, recording.run, names)
        budgets = budget_at(judged.columns, 0).items()
        causes = {cause: steps.account(error, cause) for cause, error in budgets if cause != "method"}
        yield Explanation(
            status=STATUSES[judged.status[0]],
            **steps.explaining(cells, math.fsum(each.budget for each in causes.values())),
            cause=cause_at(measurement, index, fragments, not math.isnan(cells["truth"])) if drawn else None,
            triangle=triangle,
            attribute=attribute,
            x=int(fragments.x[0]),
            y=int(fragments.y[0]),
            slide_px=cells["slide_px"],
            method=cells["error_method"],
            causes=causes,
            cuts=names.legend(steps.effects),
            coverage=coverage,
            sampled=SamplePlace.of(fragments, case.samples, cells),
        )
