"""Noise by design in a frame. See ../hashes.py.

Any values will do for a hash. So the frame is judged with each *tamed*: given the same values in the drawn
picture and the true one. Whether a hash has collapsed is asked apart, on squares of its draw's own pixels.
"""

from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain

import numpy as np

from precision.graph.nodes import Graph, Node
from precision.languages.shader import Shader
from precision.languages.stated import allows
from precision.measuring import Batch, Kernel, LoneShader, Renderer, ShaderAt
from precision.scene.frames.frame import has_shaders
from precision.verdict.checks.noise import MERGED_BY, collapses
from precision.verdict.frames.partly_exact import forgiven, tamed
from precision.verdict.frames.redraws import Rewrites
from precision.verdict.frames.runs import Keeper, Runs, evenly
from precision.verdict.hashes import Hash, HashSearch, Noise
from precision.verdict.noise_causes import merging_rounding
from precision.verdict.patches import PATCHES, SIZE
from precision.verdict.policy import PATCH
from precision.verdict.symptom import Cause

Key = tuple[int, str]  # a draw's index, and "vertex" or "fragment"
STAGES = ("vertex", "fragment")
FAR = 2**20  # more than any x


@dataclass(frozen=True, eq=False)
class FrameNoise:
    renderer: Renderer

    @cached_property
    def hashes(self) -> dict[Key, tuple[Runs, list[Hash]]]:
        """For each shader that has any, with the runs that they were found on."""
        renderer = self.renderer
        renderer.drawn  # noqa: B018 (a long loop is traced only as far as a drawing has needed it)
        if not (suspects := self._those(lambda graph: HashSearch(graph, ()).hashes)):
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

    def _squares(self, index: int) -> np.ndarray:
        """Some that a draw is seen in; if it is seen in none, any."""
        target = next(filter(None, self.renderer.frame.draw[index].target))
        is_seen = self.renderer.drawn.writer(target) == index
        y, x = np.nonzero(is_seen if is_seen.any() else ~is_seen)
        return evenly(np.sort(_square(x, y)), PATCHES)

    @cached_property
    def rewrites(self) -> Rewrites:
        """They also take the rounding out of the lines that allow any."""

        def rewrite(key: Key, hashes: list[Hash]) -> partial[Graph]:
            inputs = self.renderer.shader(*key).inputs.values()
            uniforms = {port.name for port in inputs if port.storage == "uniform"}
            return partial(_tamed, {_as_written(each.result) for each in hashes}, uniforms, key[1])

        allowing = self._those(lambda graph: any(allows(node.site) for node in graph.nodes))
        found = {key: hashes for key, (_, hashes) in self.hashes.items()}
        return {key: rewrite(key, found.get(key, [])) for key in [*found, *allowing]}

    def _those(self, test: Callable[[Graph], object]) -> list[Key]:
        """The shaders that pass a test. Draws that share a trace are asked only once."""
        draws, passes = self.renderer.frame.draw, dict[Shader, bool]()
        keys = [(i, stage) for i, draw in enumerate(draws) if has_shaders(draw) for stage in STAGES]
        for key in keys:
            if (shader := self.renderer.shader(*key)) not in passes:
                passes[shader] = bool(test(self.renderer.graph(*key)))
        return [key for key in keys if passes[self.renderer.shader(*key)]]

    def collapse(self, key: Key) -> Cause | None:
        """Why a hash of one shader has collapsed, if one has."""
        runs, hashes = self.hashes[key]
        if not (hashes := [each for each in hashes if not allows(each.result.site)]):
            return None
        shader = _alone(runs.take(np.concatenate([np.resize(rows, SIZE) for rows in _patches(runs, key[1])])))
        operands = Graph.of(runs.graph.inputs, [each.operand for each in hashes])
        drawn, true = np.reshape(
            [shader.drawn(operands), shader.beside(operands)], (2, len(hashes), -1, SIZE)
        )
        for each, *numbers in zip(hashes, drawn, true, strict=True):
            for patch, text in enumerate(collapses(each, *numbers)):
                if text.endswith(MERGED_BY):
                    text += merging_rounding(shader.take(patch * SIZE + np.arange(SIZE)), each.operand)
                if text:
                    return Cause(key[1], True, text, within=self.renderer.frame.draw[key[0]].name)
        return None


def _square(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return y.astype(int) // PATCH * FAR + x.astype(int) // PATCH


def _wanted(squares: dict[Key, np.ndarray], batch: Batch) -> np.ndarray | None:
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


def _alone(runs: Runs) -> ShaderAt:
    return LoneShader(Kernel(runs.graph, [], runs.columns, (len(runs),)), []).everywhere()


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


def _as_written(node: Node) -> Hashable:
    return node.site, node.words.get("instruction")


def _tamed(written: Collection[Hashable], uniforms: Collection[str], stage: str, graph: Graph) -> Graph:
    hashes = HashSearch(graph, {x for x in graph.nodes if _as_written(x) not in written}).hashes
    steady = [x for x in graph.inputs if x.words.get("input") in uniforms]
    graph = tamed(graph, hashes, steady, graph.inputs if stage == "vertex" else steady) if hashes else graph
    return forgiven(graph) if any(allows(node.site) for node in graph.nodes) else graph
