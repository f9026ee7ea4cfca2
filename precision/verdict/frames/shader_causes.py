"""From a shader that is to blame, to the one run of it that is looked into, and the rounding there."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from precision.graph.nodes import Graph, Node
from precision.measuring import Batch
from precision.numbers.scalar import EXACT
from precision.verdict.blame import blame
from precision.verdict.culprits import Inquest
from precision.verdict.frames.partly_exact import rounding_only
from precision.verdict.frames.redraws import Redraws, Stage
from precision.verdict.frames.runs import Keeper, Runs, evenly, outputs_of
from precision.verdict.policy import NAMED_MOVE_PX
from precision.verdict.symptom import Cause, family

KEPT = 256  # of a batch's fragments: the nearest to the symptom, those that are NaN, and any others
NEAR = 1 / 32  # of a target's side: an error so far from the symptom's place counts half
POSITION = "gl_Position"


class BlamedRun(NamedTuple):
    """One output of one run."""

    title: str  # such as "vertex 2 of draw grass"
    name: str
    output: Node
    given: dict[Node, np.ndarray]
    effect: str = ""  # such as "moves 2.3 px"

    def cause(self, stage: str, has_truth: bool = True) -> Cause | None:
        if not (cause := Inquest(self.output, self.given).cause(has_truth)):
            return None
        lead = f"{self.title} {self.effect}" if self.effect else f"in {self.title}"
        return replace(cause, stage=stage, text=f"{lead}: {cause.text}")


def worst_fragment(
    redraws: Redraws, rounding: list[Stage], index: int | None
) -> tuple[int, BlamedRun] | None:
    """Of one draw; or with None, the first fragment of any draw that has no value.

    In an earlier pass, it is sought near the same place, since most passes are aligned with the screen.
    """
    frame = redraws.renderer.frame
    place = (np.array([redraws.spot.x, redraws.spot.y]) + 0.5) / frame.viewport

    def distances(draw: int, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        width, height = frame.size(next(filter(None, frame.draw[draw].target)))
        return np.hypot((x + 0.5) / width - place[0], (y + 0.5) / height - place[1])

    def wanted(batch: Batch) -> np.ndarray | None:
        if batch.stage != "fragment" or index not in (None, batch.draw):
            return None
        with np.errstate(invalid="ignore"):
            total = np.broadcast_to(sum(batch.outputs.values()), batch.passed.shape)
        rows = np.flatnonzero(batch.passed & (np.isnan(total) if index is None else True))
        nearest = rows[np.argsort(distances(batch.draw, batch.x[rows], batch.y[rows]))[:KEPT]]
        spoiled = rows[~np.isfinite(total[rows])]
        return np.unique(np.concatenate([nearest, evenly(rows, KEPT), evenly(spoiled, KEPT)]))

    redraws.render(rounding, watch=(keeper := Keeper(wanted)))
    if not keeper.runs:
        return None
    (draw, _), runs = next(iter(keeper.runs.items()))
    outputs = outputs_of(runs.graph)
    drawn, true = runs.drawn([*outputs.values()]), runs.true([*outputs.values()])
    with np.errstate(all="ignore"):
        errors = np.where(np.isfinite(drawn), abs(drawn - true) / np.fmax(abs(true), 1), 2.0**20)
    errors = np.isnan(true) * 1.0 if index is None else np.where(np.isnan(true), 0, errors)
    scores = errors / (1 + (distances(draw, *runs.places.T) / NEAR) ** 2)
    nth, row = np.unravel_index(scores.argmax(), scores.shape)
    name, title = [*outputs][nth], f"the fragment shader of draw {frame.draw[draw].name}"
    return draw, BlamedRun(title, name, outputs[name], runs.given(int(row)))


def worst_vertex(redraws: Redraws, rounding: list[Stage], index: int) -> BlamedRun | None:
    """Among the corners of the triangles at the symptom, in the output that does the harm."""
    frame, corners = redraws.renderer.frame, set[tuple[int, int]]()
    keeper = Keeper(lambda batch: slice(None) if (batch.draw, batch.stage) == (index, "vertex") else None)

    def watch(batch: Batch) -> None:
        keeper(batch)
        if (batch.draw, batch.stage) == (index, "fragment"):
            instances = np.broadcast_to(batch.instance, batch.x.shape).repeat(batch.corners.shape[1])
            corners.update(map(tuple, np.unique(np.c_[batch.corners.ravel(), instances], axis=0).tolist()))

    redraws.at_spot.render(rounding, watch=watch)
    if not (runs := keeper.runs.get((index, "vertex"))):
        return None
    is_corner = [tuple(place) in corners for place in runs.places.tolist()]
    runs = runs.take(evenly(np.flatnonzero(is_corner if any(is_corner) else np.ones(len(runs))), 16 * KEPT))
    outputs = outputs_of(runs.graph)

    def error_with(harmful: Sequence[str]) -> float:
        earlier = redraws.rewrites.get((index, "vertex"), lambda graph: graph)
        only = partial(_rounding_only, harmful)
        return redraws.error_in(redraws.render(rounding, {(index, "vertex"): lambda g: only(earlier(g))}))

    wholes = list(dict.fromkeys(map(family, outputs)))
    harmful = next(iter(blame(wholes, error_with).guilty), POSITION) if wholes[1:] else wholes[0]
    chosen = {name: node for name, node in outputs.items() if family(name) == harmful}
    size = frame.size(next(filter(None, frame.draw[index].target)))
    row, run = _moved(runs, chosen, size) if harmful == POSITION else _changed(runs, chosen)
    vertex, instance = runs.places[row]
    title = f"vertex {vertex}{f' of instance {instance}' * bool(instance)} of draw {frame.draw[index].name}"
    return run._replace(title=title)


def _rounding_only(wholes: Sequence[str], graph: Graph) -> Graph:
    """The vertex shader with only some of its vectors rounded."""
    pairs = zip(graph.names, graph.outputs, strict=True)
    return rounding_only(graph, [node for name, node in pairs if family(name) in wholes])


def _errors(runs: Runs, nodes: list[Node]) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(abs(runs.drawn(nodes) - runs.true(nodes)), nan=np.inf, posinf=np.inf)


def _changed(runs: Runs, outputs: dict[str, Node]) -> tuple[int, BlamedRun]:
    errors = _errors(runs, [*outputs.values()])
    nth, row = map(int, np.unravel_index(errors.argmax(), errors.shape))
    name, error = [*outputs][nth], errors[nth, row]
    effect = f"has {name} off by {error:.3g}" if error < np.inf else f"has no finite {name}"
    return row, BlamedRun("", name, outputs[name], runs.given(row), effect)


def _moved(runs: Runs, position: dict[str, Node], size: tuple[int, int]) -> tuple[int, BlamedRun]:
    """On screen; or if no vertex moves visibly, in depth."""
    *xyz, w = position.values()
    drawn, true = runs.drawn([*xyz, w]), runs.true([*xyz, w])
    if not np.isfinite(drawn).all() or not (is_ahead := true[3] > 0).any():
        return _changed(runs, position)
    with np.errstate(all="ignore"):
        moves = np.where(is_ahead, abs(drawn[:3] / drawn[3] - true[:3] / true[3]), 0) * np.c_[[*size, 1]] / 2
    if (px := np.hypot(*moves[:2])).max() >= NAMED_MOVE_PX:
        axis = int(moves[:2, (row := int(px.argmax()))].argmax())
        effect = f"moves {px[row]:.3g} px"
    else:
        axis, row = 2, int(moves[2].argmax())
        effect = f"moves {moves[2, row]:.3g} in depth"
    casts = tuple(Node("cast", EXACT, (each,)) for each in (xyz[axis], w))
    return row, BlamedRun(
        "", f"{[*position][axis]} / w", Node("divide", EXACT, casts), runs.given(row), effect
    )
