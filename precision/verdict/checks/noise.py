"""Noise by design. Any values will do, until rounding leaves so few that they make bands or patterns.

The other checks take each hash as it was drawn, with the cell that seeds it. This one draws some patches
again, to see whether a hash has collapsed there, and where the cells' borders are.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, Self

import numpy as np

from precision.graph.derived import pinned
from precision.graph.nodes import Graph, Node, behind
from precision.measuring import Fragments, ShaderAt
from precision.verdict.check import Effort, Evidence, Findings, Inquiry, SamplingCheck
from precision.verdict.checks.coverage import AROUND
from precision.verdict.collapses import SIZE, Collapses, Patches, in_picture, in_ranges, wrong_cell
from precision.verdict.noise import Noise
from precision.verdict.policy import BLOCK, WRONG_BRANCHES
from precision.verdict.purposes import can_be_seen
from precision.verdict.symptom import Cause, Spot, Symptom

COLLAPSES = "is noise that collapses into bands or patterns"
MOVES = "is noise in blocks whose borders move"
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
        collapses = Collapses(patches.shader, hashes)
        if collapses.found.any() or self.inquiry.effort > Effort.SCREEN:
            differs, spoilt = self._effects(collapses, np.ones_like(collapses.found), collapses.found)
        else:  # only a note is at stake, which is not worth drawing the whole shader three times
            results = {each.result for each in hashes}
            differs = np.array([[bool(results.intersection(behind([x])))] for x in self.noise.graph.outputs])
            spoilt = np.zeros_like(differs)
        blocky = compress(hashes, collapses.seeds <= SIZE / BLOCK**2)
        moves, why_it_moves = self._wrong_cells(patches, self.noise.cells(blocky))

        def report(index: int, reason: str, text: str, where: np.ndarray, cause: Cause) -> None:
            pixels = int(np.ceil(findings.of_output[index]["pixels"] * where.mean()))
            spot = Spot(1.0, *patches.spots[where.argmax()].tolist())
            findings.symptoms.append(Symptom(reason, text, pixels, spot, index, cause=cause))

        for n, (index, output) in enumerate(zip(self.indices, self.noise.graph.outputs, strict=True)):
            if spoilt[n].any():
                patch, steps = int(spoilt[n].argmax()), set(behind([output]))
                nth = next(
                    i for i, each in enumerate(hashes) if collapses.found[i, patch] and each.result in steps
                )
                report(index, "collapsed", COLLAPSES, spoilt[n].repeat(SIZE), collapses.cause(nth, patch))
            elif why_it_moves and self._are_enough(moves[n]) and not findings.showing(index):
                report(index, "blocks", MOVES, moves[n], why_it_moves)
            elif differs[n].any():
                findings.symptoms.append(Symptom("noise", DIFFERS, 0, None, index, weight="note"))

    def _effects(self, collapses: Collapses, *choices: np.ndarray) -> list[np.ndarray]:
        """For each choice among (hashes, patches): where the results look different with those unrounded."""
        hashes = self.noise.hashes
        with np.errstate(invalid="ignore"):
            true = collapses.true % np.reshape([each.period for each in hashes], (-1, 1, 1))
        chosen = (np.where(each[..., None], true, np.nan).reshape(len(hashes), -1) for each in choices)
        changes = self._changes(collapses.shader, [each.result for each in hashes], *chosen)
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
