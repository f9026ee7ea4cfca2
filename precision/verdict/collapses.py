"""Whether rounding spoils a hash, and which: that which merges its seeds, or takes a pixel into another cell.

It is looked at on small squares of a picture. A lone shader gets a picture made up for it.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from precision.graph.nodes import Graph, Node, behind
from precision.measuring import PICTURE, Fragments, LoneShader, Measurement, ShaderAt, moved
from precision.numbers.literal import floats
from precision.verdict.culprits import Inquest
from precision.verdict.hashes import Hash
from precision.verdict.policy import FEW_LEVELS, FEW_SEEDS, PATCH, REPEATS
from precision.verdict.symptom import Cause, count, figure, place_of

PATCHES = 16  # of neighbours. One more is spread over everything, for noise whose cells are large
SAMPLES_TO_A_PATCH = 128  # whoever can afford only a few samples of a shader gets fewer patches
SIZE = PATCH * PATCH
MERGED_BY = ". They are merged by "
VARYINGS = "the error that the varyings come with"


class Patches(NamedTuple):
    """The shader at `SIZE` points to a patch."""

    shader: ShaderAt
    spots: np.ndarray  # for each point, the triangle, x and y to report it by
    is_inside: np.ndarray  # whether each is in its triangle, and in the frame


def in_picture(drawing: Measurement, sample: np.ndarray) -> Patches | None:
    """Squares of pixels around some of the sample, each in the plane of its middle's triangle."""
    scanner = drawing.scanner
    spread = scanner.fragments(scanner.points(sample[:, 0].astype(np.int64), sample[:, 1], sample[:, 2]))
    if not len(drawn := np.flatnonzero(spread.hits)):
        return None
    middles = spread.take(drawn[np.arange(1, 2 * PATCHES, 2) * len(drawn) // (2 * PATCHES)].repeat(SIZE))
    dy, dx = np.tile(np.divmod(np.arange(SIZE), PATCH), PATCHES) - PATCH // 2
    spread = spread.take(drawn[np.arange(SIZE) * len(drawn) // SIZE])
    points = Fragments.joined([moved(drawing.raster, middles, dx, dy), spread])
    is_inside = drawing.truth.inside_by(*points.at) > 0
    spots = np.where(is_inside, points.at, Fragments.joined([middles, spread]).at)
    return Patches(drawing.shader_at(points), spots.T.astype(np.int64), is_inside)


def in_ranges(alone: LoneShader) -> Patches:
    """Around some samples, at their uniforms. The last two have the largest uniforms."""
    columns = list(zip(map(floats, alone.kernel.samples), alone.varies, strict=True))
    count, random = len(columns[0][0]) if columns else 1, np.random.default_rng(0)
    largeness = sum(abs(x) / (abs(x).max() or 1) for x, varies in columns if not varies)
    patches = min(2 + count // SAMPLES_TO_A_PATCH, PATCHES)
    middles = np.append(random.integers(count, size=patches - 1), [np.argmax(largeness)] * 2)
    own, others = middles.repeat(SIZE), random.integers(count, size=len(middles) * SIZE)
    reach = np.repeat([PATCH / PICTURE] * patches + [1], SIZE)
    samples = [x[own] + reach * (x[others] - x[own]) if varies else x[own] for x, varies in columns]
    shader = replace(alone, kernel=alone.kernel._replace(samples=samples, shape=own.shape)).everywhere()
    return Patches(shader, np.stack([0 * own, own, 0 * own], axis=1), np.ones(len(own), bool))


class Collapses:
    """Some hashes on patches of `SIZE` points, of which the last is spread over everything.

    It counts how many different numbers each is given there, beside how many it would be with no rounding.
    """

    def __init__(self, shader: ShaderAt, hashes: Sequence[Hash]) -> None:
        self.shader, self.hashes, self.cause = shader, hashes, cache(self._cause)
        operands = Graph.of(shader.graph.inputs, [each.operand for each in hashes])
        shape = 2, len(hashes), -1, SIZE
        drawn, self.true = np.reshape([shader.drawn(operands), shader.beside(operands)], shape)
        # How many each is truly given, in a typical patch of neighbours.
        self.seeds = np.array([np.median(list(map(_variety, each[:-1]))) for each in self.true])
        each_hash = zip(hashes, drawn, self.true, strict=True)
        self._faults = [list(map(partial(_collapse, hash), *numbers)) for hash, *numbers in each_hash]
        self.found = np.array(self._faults) != ""  # (hashes, patches)
        self.found[:, -1] &= self.seeds < FEW_SEEDS  # far repeats go unseen, unless the cells are large

    def _cause(self, nth: int, patch: int) -> Cause:
        if (text := self._faults[nth][patch]).endswith(MERGED_BY):
            text += _merging_rounding(
                self.shader.take(patch * SIZE + np.arange(SIZE)), self.hashes[nth].operand
            )
        return Cause("shader", True, text)


def _collapse(hash: Hash, drawn: np.ndarray, true: np.ndarray) -> str:
    """What is wrong with one hash on one patch, if anything, from the numbers that it wraps."""
    if not (known := np.isfinite(drawn) & np.isfinite(true)).any():
        return ""
    type, drawn, true = hash.operand.type, drawn[known], true[known]
    name, size = f"the hash in {place_of(hash.result.site)}", float(np.median(abs(drawn)))
    if hash.period <= FEW_LEVELS * (step := float(type.spacing(Fraction(size)))):
        wraps = f"{name} wraps numbers near {figure(size)}, where {type.name}'s step is {figure(step)}"
        return f"{wraps}, which leaves it {count(max(1, round(hash.period / step)), 'value')}"
    ours, theirs = (_variety(np.rint(x / hash.period * SIZE)) for x in (drawn, type.of(true).floats()))
    if theirs >= max(REPEATS * ours, FEW_SEEDS):
        return f"{name} gets only {ours:,.0f} of every {theirs:,.0f} different seeds{MERGED_BY}"
    return ""


def _variety(numbers: np.ndarray) -> float:
    """How many different ones there are, if all were equally common: the exponential of their entropy."""
    shares = np.unique(numbers, return_counts=True)[1] / len(numbers)
    return float(np.exp(-(shares * np.log(shares)).sum()))


def _merging_rounding(patch: ShaderAt, operand: Node) -> str:
    """The step at which most seeds become alike, of those that truly differ and are drawn alike."""
    steps = [node for node in behind([operand]) if not node.decides]
    graph = Graph.of(patch.graph.inputs, steps)
    drawn, true = (dict(zip(steps, run(graph), strict=True)) for run in (patch.drawn, patch.beside))
    order = np.argsort(drawn[operand], kind="stable")
    merged = {x: (np.diff(drawn[x][order]) == 0) & (abs(np.diff(true[x][order])) > 0) for x in steps}

    def first_merged(node: Node) -> np.ndarray:
        earlier = np.any([merged[x] for x in node.operands if x in merged], axis=0)
        return merged[operand] & merged[node] & ~earlier

    node = max(steps, key=lambda each: first_merged(each).sum())
    inquest = _inquest(patch, node, int(order[first_merged(node).argmax()]))
    return inquest.rounding_of(node) if isinstance(inquest.true[node], Fraction) else VARYINGS


def wrong_cell(shader: ShaderAt, floor: Node, point: int) -> Cause:
    """Why a floor is not its truth at one point."""
    cause = _inquest(shader, floor, point).cause() or Cause("shader", True, VARYINGS)
    return replace(cause, text=f"{cause.text}. That changes the floor in {place_of(floor.site)}")


def _inquest(shader: ShaderAt, node: Node, point: int) -> Inquest:
    """At the true inputs of one point."""
    inputs = [each for each in behind([node]) if each.operation == "input"]
    numbers = shader.take(np.array([point])).true(Graph.of(shader.graph.inputs, inputs)) if inputs else []
    return Inquest(node, {each: x[0, ...] for each, x in zip(inputs, numbers, strict=True)})
