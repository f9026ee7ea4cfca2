"""Noise by design. Any values will do, until rounding leaves so few that they make bands or patterns.

The other checks take each hash as it was drawn, with the cell that seeds it. This one draws some patches
again. It counts how many different numbers each hash is given there, beside how many it would be given with
no rounding, and it looks at where the cells' borders are.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import compress
from typing import Any, Self

import numpy as np

from precision.graph.derived import pinned
from precision.graph.nodes import Graph, Node, behind
from precision.measuring import Fragments, ShaderAt
from precision.verdict.check import Findings, SamplingCheck
from precision.verdict.checks.coverage import AROUND
from precision.verdict.evidence import Effort, Evidence, Inquiry
from precision.verdict.hashes import Hash, Noise
from precision.verdict.noise_causes import merging_rounding, place_of, wrong_cell
from precision.verdict.patches import SIZE, Patches, in_picture, in_ranges
from precision.verdict.policy import BLOCK, FEW_LEVELS, FEW_SEEDS, REPEATS, WRONG_BRANCHES
from precision.verdict.purposes import can_be_seen
from precision.verdict.symptom import Cause, Spot, Symptom, count, figure

COLLAPSES = "is noise that collapses into bands or patterns"
MOVES = "is noise in blocks whose borders move"
MERGED_BY = ". They are merged by "
DIFFERS = "is noise by design, whose values will differ between devices"


class NoiseCheck(SamplingCheck):
    def __init__(self, inquiry: Inquiry, noise: Noise) -> None:
        super().__init__(inquiry, 2 * SIZE)
        self.noise = noise
        self.indices = [index for index, purpose in enumerate(inquiry.purposes) if purpose.is_result]

    @classmethod
    def each(cls, inquiry: Inquiry) -> Iterable[Self]:
        noise = inquiry.noise
        hashes = [each for each in noise.hashes if each.result not in noise.allowed] if noise else []
        return [cls(inquiry, replace(noise, hashes=hashes))] if noise and hashes else []

    def read(self, evidence: Evidence) -> tuple[Fragments, np.ndarray]:
        fragments = evidence.tile.fragments
        return fragments, np.flatnonzero(fragments.visible & evidence.given(self.indices[0]))

    def conclude(self, findings: Findings) -> None:
        drawing, alone, hashes = self.inquiry.drawing, self.inquiry.alone, self.noise.hashes
        if not (patches := in_picture(drawing, self.sample) if drawing else alone and in_ranges(alone)):
            return
        shader = patches.shader
        operands = Graph.of(shader.graph.inputs, [each.operand for each in hashes])
        drawn, true = np.reshape(
            [shader.drawn(operands), shader.beside(operands)], (2, len(hashes), -1, SIZE)
        )
        faults = np.array(list(map(collapses, hashes, drawn, true)))
        if faults.astype(bool).any() or self.inquiry.effort > Effort.SCREEN:
            differs, spoilt = self._effects(shader, true, np.ones(faults.shape, bool), faults.astype(bool))
        else:  # only a note is at stake, which is not worth drawing the whole shader three times
            results = {each.result for each in hashes}
            differs = np.array([[bool(results.intersection(behind([x])))] for x in self.noise.graph.outputs])
            spoilt = np.zeros_like(differs)
        blocky = compress(hashes, (_seeds_in_a_patch(each) <= SIZE / BLOCK**2 for each in true))
        moves, why_it_moves = self._wrong_cells(patches, self.noise.cells(blocky))

        @cache
        def why_it_collapses(nth: int, patch: int) -> Cause:
            text, points = str(faults[nth, patch]), shader.take(patch * SIZE + np.arange(SIZE))
            merging = merging_rounding(points, hashes[nth].operand) if text.endswith(MERGED_BY) else ""
            return Cause("shader", True, text + merging)

        def report(index: int, reason: str, text: str, where: np.ndarray, cause: Cause) -> None:
            pixels = int(np.ceil(findings.of_output[index]["pixels"] * where.mean()))
            spot = Spot(1.0, *patches.spots[where.argmax()].tolist())
            findings.symptoms.append(Symptom(reason, text, pixels, spot, index, cause=cause))

        for n, (index, output) in enumerate(zip(self.indices, self.noise.graph.outputs, strict=True)):
            if spoilt[n].any():
                patch, steps = int(spoilt[n].argmax()), set(behind([output]))
                nth = next(i for i, each in enumerate(hashes) if faults[i, patch] and each.result in steps)
                report(index, "collapsed", COLLAPSES, spoilt[n].repeat(SIZE), why_it_collapses(nth, patch))
            elif why_it_moves and self._are_enough(moves[n]) and not findings.showing(index):
                report(index, "blocks", MOVES, moves[n], why_it_moves)
            elif differs[n].any():
                findings.symptoms.append(Symptom("noise", DIFFERS, 0, None, index, weight="note"))

    def _effects(self, shader: ShaderAt, true: np.ndarray, *choices: np.ndarray) -> list[np.ndarray]:
        """For each choice among (hashes, patches): where the results look different with those unrounded."""
        hashes = self.noise.hashes
        with np.errstate(invalid="ignore"):
            true = true % np.reshape([each.period for each in hashes], (-1, 1, 1))
        chosen = (np.where(each[..., None], true, np.nan).reshape(len(hashes), -1) for each in choices)
        changes = self._changes(shader, [each.result for each in hashes], *chosen)
        return [each.reshape(len(each), -1, SIZE).sum(axis=2) >= WRONG_BRANCHES.of(SIZE) for each in changes]

    def _wrong_cells(self, patches: Patches, cells: list[Node]) -> tuple[np.ndarray, Cause | None]:
        """Where the results look different with the right cells; and if any is wrong, why.

        A floor is let off within the threshold of its true border, and if it has no border in the picture.
        """
        shader, floors = patches.shader, Graph.of(patches.shader.graph.inputs, cells)
        if not cells:
            return np.empty(0), None
        drawn, true = np.array(shader.drawn(floors)), np.array(shader.true(floors))
        has_borders = np.fmax.reduce(true[:, -SIZE:], axis=1) > np.fmin.reduce(true[:, -SIZE:], axis=1)
        is_wrong = (abs(drawn - true) > 0) & has_borders[:, None] & patches.is_inside
        for offset in np.array(AROUND):
            if is_wrong.any():
                is_wrong &= drawn != shader.beside(
                    floors, *offset * self.inquiry.threshold_px / np.hypot(*offset)
                )
        if not is_wrong.any():
            return np.empty(0), None
        (changes,) = self._changes(shader, cells, np.where(is_wrong, true, np.nan))
        worst = is_wrong.sum(axis=1).argmax()
        return changes, wrong_cell(shader, cells[worst], int(is_wrong[worst].argmax()))

    def _are_enough(self, is_wrong: np.ndarray) -> bool:
        """As for any edge: in a picture a few pixels tell that it has moved, and else many samples."""
        return bool(is_wrong.sum() >= WRONG_BRANCHES.of(0 if self.inquiry.has_picture else len(is_wrong)))

    def _changes(self, shader: ShaderAt, nodes: Sequence[Node], *others: np.ndarray) -> list[np.ndarray]:
        """Where each result looks different if some nodes are not as drawn, but as in each of the `others`.

        Those have a row for each node, with NaN wherever it stays.
        """
        graph, drawn = pinned(self.noise.graph, nodes), shader.drawn(Graph.of(shader.graph.inputs, nodes))
        mixes: list[Any] = [drawn, *(np.where(np.isfinite(each), each, drawn) for each in others)]
        before, *after = (np.array(shader.given(graph, list(each)).drawn()) for each in mixes)
        purposes = [self.inquiry.purposes[index] for index in self.indices]
        with np.errstate(invalid="ignore"):
            return [can_be_seen(purposes, before - each, each) for each in after]


def _seeds_in_a_patch(true: np.ndarray) -> float:
    """How many different numbers a hash is truly given, in a typical patch of neighbours."""
    return float(np.median([_variety(each) for each in true[:-1]]))


def collapses(hash: Hash, drawn: np.ndarray, true: np.ndarray) -> list[str]:
    """For each patch. Far repeats go unseen, so the last counts only if the others hold few cells."""
    *near, spread = (_collapse(hash, *each) for each in zip(drawn, true, strict=True))
    return [*near, spread if _seeds_in_a_patch(true) < FEW_SEEDS else ""]


def _collapse(hash: Hash, drawn: np.ndarray, true: np.ndarray) -> str:
    """What is wrong with one hash on one patch, if anything, from the numbers that it wraps."""
    if not (known := np.isfinite(drawn) & np.isfinite(true)).any():
        return ""
    type, drawn, true = hash.operand.type, drawn[known], true[known]
    name, size = f"the hash in {place_of(hash.result)}", float(np.median(abs(drawn)))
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
