"""Noise by design in a frame. See ../noise.py.

Any values will do for a hash. So the frame is judged with each *tamed*: given the same values in the drawn
picture and the true one. Whether a hash has collapsed is asked apart, on squares of its draw's own pixels.
"""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain

import numpy as np

from precision.graph.nodes import Graph, Node
from precision.languages.shader import Shader
from precision.languages.stated import allows
from precision.measuring import Batch, Kernel, LoneShader, Renderer
from precision.verdict.collapses import PATCHES, SIZE, Collapses
from precision.verdict.frames.partly_exact import forgiven, tamed
from precision.verdict.frames.redraws import Rewrites
from precision.verdict.frames.runs import Keeper, Runs, ShaderKey, areas_in, evenly, shaders_in
from precision.verdict.hashes import Hash, HashSearch
from precision.verdict.noise import Noise
from precision.verdict.policy import PATCH
from precision.verdict.symptom import Cause

LOOKED_AT = 4  # of the draws that share a shader: the largest
FAR = 2**20  # more than any x


@dataclass(frozen=True, eq=False)
class FrameNoise:
    renderer: Renderer

    @cached_property
    def _groups(self) -> list[list[ShaderKey]]:
        """Every draw's shaders. Those that share a trace are together."""
        renderer, groups = self.renderer, dict[Shader, list[ShaderKey]]()
        for key in shaders_in(renderer.drawn.frame):  # after that drawing, loops are traced as far as need be
            groups.setdefault(renderer.shader(*key), []).append(key)
        return list(groups.values())

    @cached_property
    def hashes(self) -> dict[ShaderKey, tuple[Runs, list[Hash]]]:
        """For some draws of each shader that has any, with the runs that they were found on."""
        renderer = self.renderer
        groups = (group for group in self._groups if HashSearch(renderer.graph(*group[0]), ()).hashes)
        if not (suspects := [key for group in groups for key in self._largest(group)]):
            return {}
        squares = {key: self._squares(key[0]) for key in suspects}
        y, x = np.indices(renderer.frame.viewport[::-1])
        pixels, keeper = (
            np.isin(_square(x, y), [*chain(*squares.values())]),
            Keeper(partial(_wanted, squares)),
        )
        renderer.render(frozenset(renderer.stages()), pixels=pixels, watch=keeper)
        found = {key: (runs, _hashes_in(runs, key[1])) for key, runs in keeper.runs.items()}
        return {key: each for key, each in found.items() if each[1]}

    def _largest(self, group: list[ShaderKey]) -> list[ShaderKey]:
        areas = areas_in(self.renderer.drawn)
        return sorted(group, key=lambda key: -areas[key[0]])[:LOOKED_AT]

    def _squares(self, index: int) -> np.ndarray:
        """Some that a draw is seen in; if it is seen in none, any."""
        target = next(filter(None, self.renderer.frame.draw[index].target))
        is_seen = self.renderer.drawn.writer(target) == index
        y, x = np.nonzero(is_seen if is_seen.any() else ~is_seen)
        return evenly(np.sort(_square(x, y)), PATCHES)

    @cached_property
    def rewrites(self) -> Rewrites:
        """They also take the rounding out of the lines that allow any."""

        def rewrite(group: list[ShaderKey]) -> partial[Graph] | None:
            hashes = [each for key in group if key in self.hashes for each in self.hashes[key][1]]
            inputs = self.renderer.shader(*group[0]).inputs.values()
            uniforms = {port.name for port in inputs if port.storage == "uniform"}
            changes = hashes or _has_allowed_lines(self.renderer.graph(*group[0]))
            written = {_as_written(each.result) for each in hashes}
            return partial(_tamed, written, uniforms, group[0][1]) if changes else None

        return {key: own for group in self._groups if (own := rewrite(group)) for key in group}

    def collapse(self, key: ShaderKey) -> Cause | None:
        """Why a hash of one shader has collapsed, if one has."""
        runs, hashes = self.hashes[key]
        if not (hashes := [each for each in hashes if not allows(each.result.site)]):
            return None
        runs = runs.take(np.concatenate([np.resize(rows, SIZE) for rows in _patches(runs, key[1])]))
        shader = LoneShader(Kernel(runs.graph, [], runs.columns, (len(runs),)), []).everywhere()
        collapses, name = Collapses(shader, hashes), self.renderer.frame.draw[key[0]].name
        causes = (collapses.cause(*place) for place in np.argwhere(collapses.found))
        return next((replace(cause, stage=key[1], within=name) for cause in causes), None)


def _square(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return y.astype(int) // PATCH * FAR + x.astype(int) // PATCH


def _wanted(squares: dict[ShaderKey, np.ndarray], batch: Batch) -> np.ndarray | None:
    if (own := squares.get((batch.draw, batch.stage))) is None:
        return None
    if batch.stage == "vertex":
        return evenly(np.arange(len(batch.vertex)), SIZE)
    return np.flatnonzero(batch.passed & np.isin(_square(batch.x, batch.y), own))


def _patches(runs: Runs, stage: str) -> Iterator[np.ndarray]:
    """The rows of each square, and last some of all."""
    squares = _square(*runs.places.T) if stage == "fragment" else np.zeros(len(runs))
    yield from (np.flatnonzero(squares == each) for each in np.unique(squares))
    yield evenly(np.random.default_rng(0).permutation(len(runs)), SIZE)


def _hashes_in(runs: Runs, stage: str) -> list[Hash]:
    """Stripes are told from noise by the pixels to the right and below. A vertex has no such neighbours."""
    if stage == "vertex":
        return HashSearch(runs.graph, ()).hashes
    rows = {place: row for row, place in enumerate(map(tuple, runs.places.tolist()))}
    probes = runs.places[evenly(np.random.default_rng(0).permutation(len(runs)), SIZE)].tolist()

    def beside(graph: Graph, dx: float, dy: float) -> list[np.ndarray]:
        near = [rows.get((x + dx, y + dy), rows[x, y]) for x, y in probes]
        return list(runs.take(near).true(graph.outputs))

    return noise.hashes if (noise := Noise.of(runs.graph, beside)) else []


def _has_allowed_lines(graph: Graph) -> bool:
    return any(allows(node.site) for node in graph.nodes)


def _as_written(node: Node) -> Hashable:
    return node.site, node.words.get("instruction")


def _tamed(written: Collection[Hashable], uniforms: Collection[str], stage: str, graph: Graph) -> Graph:
    hashes = HashSearch(graph, {x for x in graph.nodes if _as_written(x) not in written}).hashes
    steady = [x for x in graph.inputs if x.words.get("input") in uniforms]
    graph = tamed(graph, hashes, steady, graph.inputs if stage == "vertex" else steady) if hashes else graph
    return forgiven(graph) if _has_allowed_lines(graph) else graph
