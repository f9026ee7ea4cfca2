"""Why an error shows, found by drawing that one triangle again."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from precision.graph.following import Run, faults_on, wrong_turn
from precision.graph.nodes import Node
from precision.graph.sensitivity import effects_on
from precision.measuring.budget import budget_at, budgeting, largest_cause
from precision.measuring.config import load_triangles
from precision.measuring.drawing import more_columns
from precision.measuring.fragments import Fragments
from precision.measuring.levels import Columns, textures
from precision.measuring.measurement import Measurement
from precision.measuring.tiles import Tile
from precision.numbers.literal import floats, nearest_float
from precision.numbers.scalar import EXACT
from precision.numbers.value import NumberType, Value
from precision.verdict.policy import FEW_STEPS
from precision.verdict.symptom import Cause, Coarse, Culprit, Spot, Symptom

EXPLAINED = 4  # outputs, and lost triangles, whose causes are looked for


def cause_of(symptom: Symptom, measurement: Measurement) -> Cause | None:
    """Why an output shows. A wrong winner lies between two surfaces, so its fights have their own causes."""
    if symptom.reason == "overshoot":
        return Cause("extrapolation", False, None)
    if symptom.reason == "depth" or symptom.output is None or not symptom.spot:
        return None
    return _cause_at(measurement, symptom.output, symptom.spot)


def _cause_at(measurement: Measurement, index: int, spot: Spot) -> Cause | None:
    """The main cause of one output's error at a pixel."""
    alone, pixel = measurement.part([spot.triangle], [index]), [(spot.x, spot.y)]
    fragments, (*inputs, judged) = _budgeted(alone, spot)[:2]
    budget = budget_at(judged.columns, 0)
    error, truth = (abs(float(judged.columns[name][0])) for name in ("error", "truth"))
    is_result = bool(alone.case.results)
    if np.isnan(truth) and is_result and all(np.isfinite(each.columns["truth"][0]) for each in inputs):
        return Cause("shader", False, None, _culprit(alone, fragments))
    if np.isnan(truth):  # with finite vertices, only a point on the horizon has no value
        return Cause(
            "extrapolation" if not is_result and alone.truth.field(0).defined[0] else "vertex", False, None
        )
    if not (stage := largest_cause(budget)):
        return None
    share, rounding = abs(budget[stage]), stage not in ("snapping", "method")
    if stage == "shader":
        return Cause(stage, True, None, _culprit(alone, fragments))
    if is_result:  # the varying whose own error from that stage is the largest
        k = int(np.argmax([abs(each.columns[f"error_{stage}"][0]) for each in inputs]))
        varying, columns = alone.part([0], [k]), inputs[k].columns
        coarse = _coarse(varying, stage, abs(columns[f"error_{stage}"][0]), abs(columns["truth"][0]))
        return Cause(stage, rounding, coarse and replace(coarse, name=varying.case.components[0].name))
    if stage == "clipping":
        exact = Measurement(alone.case, replace(alone.config, number=EXACT), alone.truth)
        rounding = bool(abs(next(exact.tiles(pixel)).outputs[0].columns["error"][0]) < error / 2)
    return Cause(stage, rounding, _coarse(alone, stage, share, truth) if rounding else None)


def budget_of(measurement: Measurement, index: int, spot: Spot) -> dict[str, float]:
    """Each cause's signed part in one output's error at a pixel."""
    return budget_at(_budgeted(measurement.part([spot.triangle], [index]), spot).outputs[-1].columns, 0)


def _budgeted(alone: Measurement, spot: Spot) -> Tile:
    """One fragment with its budget: of a pixel whose samples are each shaded, the worst."""
    (tile,) = alone.tiles([(spot.x, spot.y)])
    worst = np.argmax(abs(tile.outputs[-1].columns["error"]))
    return budgeting(alone)(alone.tile(tile.fragments.take(np.array([worst]))))


def levels_at(measurement: Measurement, attribute: str, triangle: int, pixel: tuple[int, int]) -> Columns:
    """The columns of a texture coordinate's mip level at one pixel, with their budget."""
    alone = measurement.part([triangle], textures(measurement.case)[attribute])
    (tile,) = alone.map_tiles(more_columns(alone, budget=True, levels=True), [pixel])
    return tile.outputs[0].columns


def level_budget(measurement: Measurement, attribute: str, spot: Spot) -> dict[str, float]:
    columns = levels_at(measurement, attribute, spot.triangle, (spot.x, spot.y))
    return budget_at(columns, int(np.argmax(abs(columns["level_error"]))), "level_error_")


def _culprit(alone: Measurement, fragments: Fragments) -> Culprit:
    graph, given = alone.shader.graph, alone.shader.inputs(fragments)
    numbers = ((x.exact() if isinstance(x, Value) else x)[0, ...] for x in given)
    run = Run(dict(zip(graph.inputs, numbers, strict=True)))
    return culprit_of(graph.outputs[graph.names.index(alone.case.results[0].name)], run)


def culprit_of(output: Node, run: Run) -> Culprit:
    """The operation that spoils an output, or has the largest share in its error or in a wrong branch."""
    turn = wrong_turn(output, run)
    blamed = turn.operands if turn else [output]
    effects = {node: effect for each in blamed for node, effect in effects_on(each, run).items()}
    node = next(iter(faults_on(output, run)), None) or max(
        effects, key=lambda node: abs(nearest_float(effects[node].share))
    )
    operation = node.words.get("within") or (node.operation if node.operands else "cast")
    site = node.site
    return Culprit(
        node.name, site.file, site.line, operation, node.type.name, nearest_float(run.result(node))
    )


def _coarse(alone: Measurement, stage: str, error: float, truth: float) -> Coarse | None:
    """The number whose step is behind one stage's error."""
    case, config, (component,) = alone.case, alone.config, alone.case.components

    def coarse(what: str, numbers: np.ndarray | float, type: NumberType) -> Coarse | None:
        size = float(np.max(np.abs(numbers)))
        if not 0 < size < np.inf or not (step := float(type.spacing(Fraction(size)))):
            return None
        return Coarse(what, size, type.name, step)

    if stage == "clipping":
        return coarse("clip position", load_triangles(case, config).position.floats(), config.number)
    if stage == "input":
        values, storage = floats(component.values), config.storage_of(component)
        if not abs(storage.of(component.values).floats() - values).max() < error / 2:
            return coarse("vertex value", values, storage)
        return coarse("position", floats(case.world_positions())[..., :3], config.storage)
    found = coarse("value", truth, config.varying_of(component) if stage == "output" else config.number)
    return found if found and error <= FEW_STEPS * found.step else None
