"""Noise by design. Any values will do, until rounding leaves so few that they make bands or patterns.

The other checks take each hash as it was drawn. This one draws some patches again, and counts how many
different numbers each hash is given there, beside how many it would be given with no rounding.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from fractions import Fraction
from pathlib import PurePath
from typing import NamedTuple, Self

import numpy as np

from precision.graph.derived import pinned
from precision.graph.nodes import Graph
from precision.graph.reference.certified import Reference
from precision.measuring import Fragments, Kernel, Measurement, moved
from precision.scene.shading import PIXEL
from precision.truth import roughly
from precision.verdict.check import Check, Findings
from precision.verdict.even_sample import EvenSample
from precision.verdict.evidence import Evidence, Inquiry
from precision.verdict.hashes import Hash, Noise
from precision.verdict.policy import FEW_LEVELS, FEW_SEEDS, PATCH, REPEATS, WRONG_BRANCHES
from precision.verdict.purposes import over_floor
from precision.verdict.results import as_given
from precision.verdict.symptom import Cause, Spot, Symptom, count, figure

PATCHES = 16  # of neighbours. One more is spread over everything, for noise whose cells are large
SIZE = PATCH * PATCH
COLLAPSES = "is noise that collapses into bands or patterns"
DIFFERS = "is noise by design, whose values will differ between devices"


class Patches(NamedTuple):
    """Points, `SIZE` to a patch. Each function gives a graph's outputs there."""

    spots: np.ndarray  # a triangle, x and y for each patch
    drawn: Callable[..., list[np.ndarray]]  # it takes any further inputs too
    true: Callable[[Graph], list[np.ndarray]]


class NoiseCheck(Check):
    def __init__(self, inquiry: Inquiry, noise: Noise) -> None:
        super().__init__(inquiry)
        self.noise, self.sample = noise, EvenSample(2 * SIZE)
        self.indices = [index for index, purpose in enumerate(inquiry.purposes) if purpose.is_result]

    @classmethod
    def each(cls, inquiry: Inquiry) -> Iterable[Self]:
        graph = inquiry.kernel and inquiry.kernel.graph
        if inquiry.drawing and (case := inquiry.drawing.case).shading:
            graph = case.shading.giving(each.name for each in case.results)
        return [cls(inquiry, noise)] if graph and (noise := Noise.of(graph)) else []

    def read(self, evidence: Evidence) -> tuple[Fragments, np.ndarray]:
        fragments = evidence.tile.fragments
        return fragments, np.flatnonzero(fragments.visible & evidence.given(self.indices[0]))

    def add(self, reading: tuple[Fragments, np.ndarray]) -> None:
        self.sample.add(*reading)

    def conclude(self, findings: Findings) -> None:
        inquiry, graph, hashes = self.inquiry, self.noise.graph, self.noise.hashes
        patches = inquiry.drawing and in_picture(inquiry.drawing, self.sample.rows)
        if not (patches := patches or (inquiry.kernel and in_ranges(inquiry.kernel, inquiry.uniforms))):
            return
        operands = Graph.of(graph.inputs, [each.operand for each in hashes])
        drawn, true = (np.reshape(run(operands), (len(hashes), -1, SIZE)) for run in patches[1:])
        faults = np.array(list(map(_collapses, hashes, drawn, true)))
        differs, spoilt = self._effects(patches, true, np.ones(faults.shape, bool), faults.astype(bool))
        for index, output, differ, spoil in zip(self.indices, graph.outputs, differs, spoilt, strict=True):
            if spoil.any():
                patch, behind = int(spoil.argmax()), set(graph.only(output).nodes)
                nth = next(n for n, each in enumerate(hashes) if faults[n, patch] and each.result in behind)
                cause = Cause(
                    "shader", True, faults[nth, patch] + _largest_input(graph, hashes[nth], patches, patch)
                )
                pixels = int(np.ceil(findings.of_output[index]["pixels"] * spoil.mean()))
                spot = Spot(1.0, *patches.spots[patch].tolist())
                findings.symptoms.append(Symptom("collapsed", COLLAPSES, pixels, spot, index, cause=cause))
            elif differ.any():
                findings.symptoms.append(Symptom("noise", DIFFERS, 0, None, index, weight="note"))

    def _effects(self, patches: Patches, true: np.ndarray, *choices: np.ndarray) -> list[np.ndarray]:
        """For each choice among (hashes, patches): where the results look different with those unrounded."""
        graph, hashes = self.noise.graph, self.noise.hashes
        results = [each.result for each in hashes]
        drawn = np.reshape(as_given(patches.drawn(Graph.of(graph.inputs, results))), true.shape)
        with np.errstate(invalid="ignore"):
            true = true % np.reshape([each.period for each in hashes], (-1, 1, 1))
        mixes = [drawn, *(np.where(chosen[..., None] & np.isfinite(true), true, drawn) for chosen in choices)]
        before, *after = (patches.drawn(pinned(graph, results), *x.reshape(len(hashes), -1)) for x in mixes)
        return [self._differing(before, each) for each in after]

    def _differing(self, a: Sequence[np.ndarray], b: Sequence[np.ndarray]) -> np.ndarray:
        """(results, patches): whether two runs can be told apart."""
        with np.errstate(invalid="ignore"):
            errors = np.subtract(a, b)
        purposes = [self.inquiry.purposes[index] for index in self.indices]
        is_integer = np.array([[purpose.kind == "integer"] for purpose in purposes])
        seen = (np.array(over_floor(purposes, list(errors), b)) >= 1) | (is_integer & (abs(errors) >= 1))
        return seen.reshape(len(a), -1, SIZE).sum(axis=2) >= WRONG_BRANCHES.of(SIZE)


def _collapses(hash: Hash, drawn: np.ndarray, true: np.ndarray) -> list[str]:
    """For each patch. Far repeats go unseen, so the last counts only if the others hold few cells."""
    *near, spread = (_collapse(hash, *each) for each in zip(drawn, true, strict=True))
    has_large_cells = np.median([_variety(each) for each in true[:-1]]) < FEW_SEEDS
    return [*near, spread if has_large_cells else ""]


def _collapse(hash: Hash, drawn: np.ndarray, true: np.ndarray) -> str:
    """What is wrong with one hash on one patch, if anything, from the numbers that it wraps."""
    if not (known := np.isfinite(drawn) & np.isfinite(true)).any():
        return ""
    type, site, drawn, true = hash.operand.type, hash.result.site, drawn[known], true[known]
    name, size = f"the hash in {PurePath(site.file).name}:{site.line}", float(np.median(abs(drawn)))
    if hash.period <= FEW_LEVELS * (step := float(type.spacing(Fraction(size)))):
        wraps = f"{name} wraps numbers near {figure(size)}, where {type.name}'s step is {figure(step)}"
        return f"{wraps}, which leaves it {count(max(1, round(hash.period / step)), 'value')}"
    ours, theirs = (_variety(np.rint(x / hash.period * SIZE)) for x in (drawn, type.of(true).floats()))
    if theirs >= max(REPEATS * ours, FEW_SEEDS):
        return f"rounding before {name} merges every {theirs:,.0f} of its seeds into {ours:,.0f}"
    return ""


def _largest_input(graph: Graph, hash: Hash, patches: Patches, patch: int) -> str:
    """The words for it, if it is so large that it takes digits from the rest."""
    leaves = (node for node in graph.only(hash.operand).nodes if not node.operands and "name" in node.words)
    if not (named := [node for node in leaves if node.name not in PIXEL]):
        return ""
    sizes = np.median(
        abs(np.reshape(patches.drawn(Graph.of(graph.inputs, named)), (len(named), -1, SIZE))[:, patch]),
        axis=1,
    )
    size, node = sizes.max(), named[sizes.argmax()]
    return f"; its largest input is {node.name}, at {figure(size)}" if size > PATCH else ""


def _variety(numbers: np.ndarray) -> float:
    """How many different ones there are, if all were equally common: the exponential of their entropy."""
    shares = np.unique(numbers, return_counts=True)[1] / len(numbers)
    return float(np.exp(-(shares * np.log(shares)).sum()))


def in_picture(drawing: Measurement, sample: np.ndarray) -> Patches | None:
    """Squares of pixels around some of the sample, each in the plane of its middle's triangle."""
    scanner = drawing.scanner
    spread = scanner.fragments(scanner.points(sample[:, 0].astype(np.int64), sample[:, 1], sample[:, 2]))
    if not len(drawn := np.flatnonzero(spread.hits)):
        return None
    middles = drawn[np.arange(1, 2 * PATCHES, 2) * len(drawn) // (2 * PATCHES)]
    dy, dx = np.tile(np.divmod(np.arange(SIZE), PATCH), PATCHES) - PATCH // 2
    squares = moved(drawing.raster, spread.take(middles.repeat(SIZE)), dx, dy)
    points = Fragments.joined([squares, spread.take(drawn[np.arange(SIZE) * len(drawn) // SIZE])])
    shaded, at = drawing.truth.shaded_at(*points[:3])
    spots = sample[np.append(middles, middles[PATCHES // 2])].astype(np.int64)
    return Patches(
        spots,
        lambda graph, *more: drawing.shader.numbers(graph, points, *more),
        lambda graph: shaded.beside(graph, at),
    )


def in_ranges(kernel: Kernel, uniforms: Collection[str]) -> Patches:
    """As if the varyings' ranges filled a picture `SIZE` pixels wide, at some samples' uniforms."""
    count, random = len(kernel.samples[0]) if kernel.samples else 1, np.random.default_rng(0)
    names = [node.words["input"] for node in kernel.graph.inputs[len(kernel.constants) :]]
    lateness = sum(
        abs(x) / (abs(x).max() or 1)
        for x, name in zip(kernel.samples, names, strict=True)
        if name in uniforms
    )
    middles = np.append(random.integers(count, size=PATCHES - 1), [np.argmax(lateness)] * 2)
    own, others = middles.repeat(SIZE), random.integers(count, size=len(middles) * SIZE)
    reach = np.repeat([1 / PATCH] * PATCHES + [1], SIZE)
    samples = [
        x[own] if name in uniforms else x[own] + reach * (x[others] - x[own])
        for x, name in zip(kernel.samples, names, strict=True)
    ]

    def true(graph: Graph) -> list[np.ndarray]:
        reference = Reference(graph, kernel.constants, budget=0)
        allowed = [roughly(centre) for centre, _ in reference.screen(*samples)]
        return [np.where(x.settled, x.hi, np.nan) for x in reference.truths(*samples, tolerances=allowed)]

    spots = np.stack([0 * middles, middles, 0 * middles], axis=1)
    return Patches(spots, kernel._replace(samples=samples).numbers, true)
