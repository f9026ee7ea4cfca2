"""A shader alone has no screen. Its picture sweeps two inputs, through the sample at which it is worst."""

import re
from collections.abc import Sequence

import numpy as np

from precision.analysis.picturing.shot import MARKS, MOST_SHOTS, Axis, Crop, Shot, Side, worst_components
from precision.graph.nodes import behind
from precision.graph.ranges import Ranges
from precision.languages.shader import Shader
from precision.measuring import KernelStatus, bind
from precision.numbers.literal import floats, nearest_float
from precision.numbers.value import NumberType
from precision.verdict import Summary, over_floor

SWEEP, COARSEST = (160, 100), (48, 30)  # steps across and down: fewer where the verdict could afford few


def sweeps(
    shader: Shader, number: NumberType, ranges: Ranges, samples: Sequence[np.ndarray], summary: Summary
) -> list[Shot]:
    """One for each of the worst results. The summary is of those `samples`, an array for each component."""
    chosen = list(worst_components(summary).values())[:MOST_SHOTS]
    shots = [_sweep(shader, number, ranges, samples, summary, index) for index in chosen]
    return sorted(shots, key=lambda shot: not (shot.is_color and shot.shows))


def _sweep(
    shader: Shader,
    number: NumberType,
    ranges: Ranges,
    samples: Sequence[np.ndarray],
    summary: Summary,
    index: int,
) -> Shot:
    found, leads = summary.attributes[index], [lead for lead, *_ in summary.stories]
    own = [a for a in summary.attributes if a.purpose.attribute == found.purpose.attribute]
    names = [a.name for a in own]
    story = next((n for n, s in enumerate(leads) if s.spot and summary.name_of(s) in names), None)
    spot = found.excess if story is None else leads[story].spot
    held = [each[spot.x if spot else 0] for each in samples]
    cause = found.cause.text if found.cause else ""
    swept = _swept(shader, number, ranges, held, names, cause)

    inputs, axes, pin, size = list(held), [], [0, 0], [1, 1]
    counts = np.clip(
        np.multiply(SWEEP, np.sqrt(2 * found.pixels / np.prod(SWEEP))).astype(int), COARSEST, SWEEP
    )
    for n, component in enumerate(swept):
        steps = _steps(ranges, component, counts[n], nearest_float(held[component]))
        pin[n], size[n] = int(abs(steps - nearest_float(held[component])).argmin()), len(steps)
        inputs[component] = steps[:, None] if n else steps[None]
        axes.append(Axis(ranges.names[component], steps))
    shape = size[1], size[0]
    kernel = bind(shader, number, ranges.named([np.broadcast_to(x, shape).ravel() for x in inputs]))
    results = dict(zip(kernel.graph.names, kernel.columns(kernel.run()), strict=True))
    value, truth, error, status = (
        np.array([np.resize(results[name][column], shape) for name in names])
        for column in ("value", "truth", "error", "status")
    )
    times = np.fmax.reduce(over_floor([a.purpose for a in own], list(error), list(truth)))
    is_broken = np.isin(status, (KernelStatus.NONFINITE, KernelStatus.UNDEFINED)).any(axis=0)
    everywhere = np.ones(shape, bool), np.zeros(shape, int)
    fixed = [i for i in ranges.varying if i not in swept]
    notes = (
        "The other inputs are as at its worst sample." * bool(fixed),
        "The device that is worst here may not be the verdict's." * bool(shader.accuracy),
    )
    return Shot(
        found.purpose.attribute,
        names,
        found.kind,
        Crop(0, 0, *size),
        Side(value, *everywhere),
        Side(truth, *everywhere),
        error,
        np.nan_to_num(times),
        np.where(is_broken, MARKS.index("nonfinite"), 0),
        found,
        pins={} if story is None else {story: (pin[0], pin[1])},
        axes=axes,
        note=" ".join(notes).strip(),
    )


def _swept(
    shader: Shader, number: NumberType, ranges: Ranges, held: list, results: list[str], cause: str
) -> list[int]:
    """Two components that the results read: the one that the cause names, and varyings before uniforms."""
    graph = bind(shader, number, ranges.named(held)).graph
    outputs = [node for name, node in zip(graph.names, graph.outputs, strict=True) if name in results]
    read = {node.name for node in set(behind(outputs)).intersection(graph.inputs)}
    blamed = re.split(r"[\s,;]", cause)
    uniforms = {name for name, port in shader.inputs.items() if port.storage == "uniform"}

    def order(component: int) -> tuple[bool, bool]:
        name = ranges.names[component]
        return name not in blamed, re.sub(r"\.[xyzw]$|\[\d+\]", "", name) in uniforms

    return sorted(sorted((i for i in ranges.varying if ranges.names[i] in read), key=order)[:2])


def _steps(ranges: Ranges, component: int, count: int, through: float) -> np.ndarray:
    """Even steps over a component's range, of which the nearest is moved onto a number."""
    low, high = floats(np.array(ranges.ends[component], object))
    share = (np.arange(count) + 0.5) / count
    steps = np.unique(ranges.nearest(component, low * (1 - share) + high * share))
    steps[abs(steps - through).argmin()] = through
    return steps
