"""Cures in a case's fragment shader, and in what it is given."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from precision.analysis.advising.cure import BANDWIDTH, CONSTANT, SHADER, Cure, Symptom, variable
from precision.analysis.sample import scatter
from precision.analysis.tuning.subjects import OverCase
from precision.analysis.tuning.tuner import Tuner
from precision.graph.nodes import Graph
from precision.graph.program import Program
from precision.languages.variables import text_with, variables_of
from precision.measuring.measurement import Measurement
from precision.numbers import names
from precision.scene.case import Case
from precision.scene.edits import edited
from precision.scene.shaders import reshaded
from precision.scene.shading import PIXEL, Shading
from precision.truth.shaded import short_way
from precision.truth.truth import Truth
from precision.verdict.purposes import purposes

PERIODS = {"floor": 1, "sin": math.tau, "cos": math.tau, "tan": math.pi}
MULTIPLES = 100  # of the longest period, in search of a common one
COMPARED = 64  # pixels, at which a change must keep the true results


def _shading(s: Symptom) -> Shading | None:
    """The case's shader, if one of its results shows."""
    return s.case.shading if any(a.purpose.is_result and a.spots for a in s.summary.attributes) else None


def _changed(key: str, more: Any, case: Case) -> Case:
    """The case with more entries in a list or a table of its `[shader]`."""
    own = (case.shading.table if case.shading else {}).get(key, type(more)())
    return reshaded(case, **{key: {**own, **more} if isinstance(more, Mapping) else [*own, *more]})


def highp(s: Symptom) -> Iterator[Cure]:
    """The fewest variables that do on a sample of the pixels, then all of them."""
    if not (shading := _shading(s)) or (shader := shading.shader).text is None:
        return
    if not (narrow := [v for v in variables_of(shader) if not v.is_highp]):
        return
    fewest = Tuner(OverCase(Measurement(s.case, s.config)), narrow).searched(margin=0.8)
    for chosen in dict.fromkeys([tuple(narrow[i] for i in sorted(fewest)) or tuple(narrow), tuple(narrow)]):
        pairs = zip(shader.text.split("\n"), text_with(shader, chosen, chosen).split("\n"), strict=True)
        yield Cure(
            f"make {', '.join(v.name for v in chosen)} highp",
            BANDWIDTH,
            "\n".join(
                f"{new.split('//')[0].strip()}  // line {i}"
                for i, (old, new) in enumerate(pairs, 1)
                if old != new
            ),
            change=partial(_changed, "highp", [v.name for v in chosen]),
        )


def clamp_pow(s: Symptom) -> Iterator[Cure]:
    if not (shading := _shading(s)) or "nonfinite" not in s.summary.shows:
        return
    known = {
        c.line for a in s.summary.attributes if a.cause and (c := a.cause.culprit) and c.operation == "pow"
    }
    every = {
        node.site.line for node in shading.graph.nodes if node.operation == "pow"
    } - shading.shader.clamped
    for lines in dict.fromkeys(tuple(sorted(each)) for each in (known, *({n} for n in every), every) if each):
        yield Cure(
            f"clamp the base of pow, on line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}",
            SHADER,
            "pow(max(x, 0.0), y)  // pow of a negative number is NaN",
            change=partial(_changed, "clamp_pow", list(lines)),
        )


def wrap_time(s: Symptom) -> Iterator[Cure]:
    """Take a uniform modulo a period that all of the shader's true results have in it."""
    shading = _shading(s)
    for name, x in shading.uniforms.items() if shading else ():
        if x.ndim or not 1 < abs(x.item()) < math.inf or not (periods := _periods(s.case, name)):
            continue
        now = Fraction(x.item())
        for period in (Fraction(n * max(periods)) for n in range(1, MULTIPLES + 1)):
            turns = [float(period) / each for each in periods]
            if period > abs(now) or any(abs(n - round(n)) > 1e-4 for n in turns):
                continue
            change = partial(_changed, "uniforms", {name: float(now % period)})
            if _same_results(s.case, change(s.case)):
                yield Cure(
                    f"wrap {name} at {float(period):.9g} on the CPU",
                    CONSTANT,
                    f"{name} = fmod({name}, {float(period)!r});  // CPU, in double: the shader repeats then",
                    change=change,
                    target=name,
                )
            break


def _periods(case: Case, uniform: str) -> list[float]:
    """How far a uniform must move for each periodic function of it to repeat, if that is linear in it."""
    assert case.shading
    graph = case.shading.traced(free=uniform)
    periodic = {
        node.operands[0]: 1 if "repeats" in node.words else PERIODS[node.operation]
        for node in graph.nodes
        if node.operation in PERIODS or "repeats" in node.words
    }
    if graph.inputs[-1].name != uniform or not periodic:
        return []
    # The operand at 0, 1 and 1024 tells its rate, and whether it is linear.
    rest = [np.full(3, 0.5 if i < len(PIXEL) else 0.25) for i in range(len(graph.inputs) - 1)]
    found = Program(Graph.of(graph.inputs, list(periodic)), number=names.number("float64"))(
        *rest, np.array([0.0, 1, 1024])
    )
    rates = [((x[2] - x[0]) / 1024, x[1] - x[0]) for x in (value.floats() for value in found)]
    pairs = zip(periodic.values(), rates, strict=True)
    return [
        period / abs(rate)
        for period, (rate, first) in pairs
        if rate and math.isclose(rate, first, rel_tol=1e-6)
    ]


def relative_varying(s: Symptom) -> Iterator[Cure]:
    """Take a large offset out of a varying, and out of any uniform that it is measured against."""
    if not s.case.shading:
        return
    read, uniforms = s.case.shading.reads, s.case.shading.uniforms
    shows = {c.attribute for c, _ in s.showing()}
    smooth = [c for c in s.case.components if c.name in read and c.qualifier in ("smooth", "noperspective")]
    for attribute in dict.fromkeys(c.attribute for c in smooth if _shading(s) or c.attribute in shows):
        offsets = {
            c.name: round(s.typical.get(c.name, 0)) for c in s.case.components if c.attribute == attribute
        }
        if not any(offsets.values()):
            continue
        edit, origin = {"add": {name: -n for name, n in offsets.items()}}, list(offsets.values())
        alike = {
            name: (x.ravel() - np.array(origin, object)).reshape(x.shape).tolist()
            for name, x in uniforms.items()
            if x.size == len(origin)
        }
        for moved in ({}, *({name: x} for name, x in alike.items()), alike):
            change = partial(_changed, "uniforms", moved)
            if _same_results(s.case, edited(change(s.case), [edit])):
                point = f"vec{len(origin)}({', '.join(map(str, origin))})" if origin[1:] else str(origin[0])
                lines = (f"{variable(name)} -= {point};" for name in (attribute, *moved))
                yield Cure(
                    f"pass {' and '.join([attribute, *moved])} relative to a point near the camera",
                    CONSTANT,
                    "\n".join(["// CPU, in double; let that point follow the camera", *lines]),
                    edit=edit,
                    change=change,
                    target=attribute,
                )
                break


def _same_results(case: Case, changed: Case) -> bool:
    """Whether a change leaves the shader's true results within a sixteenth of their floors."""
    before, after = Truth(case), Truth(changed)
    triangle, x, y = scatter(before, COMPARED, np.random.default_rng(0)).T
    at = triangle, x + 0.5, y + 0.5
    for i, (c, purpose) in enumerate(zip(case.outputs, purposes(case), strict=True)):
        if purpose.is_result:
            field = before.field(i)
            old, new, period = field.pairs(*at)[0], after.field(i).pairs(*at)[0], field.periods(*at)
            moved = short_way(new - old, period)
            if not ((abs(moved) <= min(purpose.floor, 1) / 16) | np.isnan(old))[c.on(triangle)].all():
                return False
    return True
