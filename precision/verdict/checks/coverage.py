"""Faults of the picture as a whole: holes, seams, strays and lost triangles.

A pixel that passes from one triangle to its neighbour is no fault, and neither is a silhouette that moves.
Under multisampling each sample is judged, and a pixel has any fault that one of its samples has.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from precision.measuring import Fragments
from precision.pipeline.samples import slots
from precision.verdict.check import Check, Evidence, Findings, Inquiry, Totals
from precision.verdict.coverage_causes import why_lost
from precision.verdict.policy import CLOSER, MOST_LOOKED_AT
from precision.verdict.symptom import FATAL, Spot, Symptom, count

AROUND = [(dx, dy) for dx, dy in product((-1, 0, 1), repeat=2) if dx or dy]

EXPLAINED = 4  # lost triangles whose causes a summary lists


def _pixel_list() -> Any:
    """A field for rows of x and y."""
    return field(default_factory=lambda: np.empty((0, 2), np.int64), repr=False, compare=False)


@dataclass(frozen=True)
class Picture:
    pixels: int = 0  # visible fragments
    hidden: int = 0  # fragments behind another triangle
    holes: int = 0  # left undrawn inside a surface
    doubles: int = 0  # drawn twice by one surface
    strays: int = 0  # drawn far from every triangle
    # Visible triangles that a NaN or an overflow kept off screen, or that left only holes.
    lost: list[int] = field(default_factory=list)
    hole_pixels: np.ndarray = _pixel_list()  # noqa: RUF009
    double_pixels: np.ndarray = _pixel_list()  # noqa: RUF009
    stray_pixels: np.ndarray = _pixel_list()  # noqa: RUF009
    lost_pixels: np.ndarray = _pixel_list()  # noqa: RUF009 (one of each lost triangle)


@dataclass(frozen=True)
class Lost:
    triangle: int
    cause: str  # "position", "distance", "cut w", "given w", "window", "edges" or "dropped"


class Marks(NamedTuple):
    """What a canvas keeps of one tile."""

    visible: int  # fragments
    covered: int
    drawn: np.ndarray  # the triangles that drew any
    covering: np.ndarray  # and those that truly cover any
    odd: Fragments  # not drawn exactly as often as they are covered
    strays: np.ndarray


class CoverageCheck(Check):
    def __init__(self, inquiry: Inquiry) -> None:
        super().__init__(inquiry)
        case, visibility = self.truth.case, self.truth.visibility
        self.canvas = Canvas(len(case), case.viewport, case.samples, lambda x, y: visibility.at(x, y).layers)

    def read(self, evidence: Evidence) -> Marks:
        return Canvas.read(evidence.tile.fragments, evidence.tile.strays)

    def add(self, reading: Marks) -> None:
        self.canvas.add(reading)

    def conclude(self, findings: Findings) -> None:
        picture, drawing = self.canvas.picture(), self.inquiry.drawing
        covering = self.canvas.covering | (not self.inquiry.whole_frame and self.truth.drawable)
        findings.of_picture.update(picture=picture, empty=self.truth.why_empty(np.flatnonzero(~covering)))
        if drawing and self.inquiry.explains:
            findings.of_picture["lost"] = [Lost(t, why_lost(drawing, t)) for t in picture.lost[:EXPLAINED]]
        if lost := len(picture.lost):
            spot = Spot(1.0, picture.lost[0], *picture.lost_pixels[0].tolist())
            findings.symptoms.append(
                Symptom("lost", f"{count(lost, 'triangle')} lost", lost, spot, size=FATAL)
            )
        marked = ("holes", "hole", picture.hole_pixels), ("strays", "stray pixel", picture.stray_pixels)
        for reason, thing, pixels in marked:
            for x, y in pixels[:1].tolist():
                text = count(len(pixels), thing)
                findings.symptoms.append(Symptom(reason, text, len(pixels), Spot(1.0, -1, x, y)))
        for x, y in picture.double_pixels[:1].tolist() if self.truth.visibility.opaque.all() else ():
            text = f"one surface draws {count(picture.doubles, 'pixel')} twice, which only blending reveals"
            spot = Spot(1.0, -1, x, y)
            findings.symptoms.append(Symptom("doubles", text, picture.doubles, spot, weight="note"))


def _runs_of(triangle: np.ndarray) -> np.ndarray:
    """The same triangles, with repeats in a row left out."""
    return triangle[np.diff(triangle, prepend=-1) != 0]


class Canvas:
    """Gathers a `Picture` from fragments, keeping only those that were not drawn exactly once.

    `layers_at(x, y)` says how many triangles truly cover each of some points.
    """

    def __init__(
        self, triangles: int, viewport: tuple[int, int], samples: int, layers_at: Callable[..., np.ndarray]
    ) -> None:
        self.viewport, self.samples, self.layers_at = viewport, samples, layers_at
        self.pixels = self.hidden = 0
        self._drawn, self.covering = np.zeros((2, triangles), bool)
        self._odd: list[Fragments] = []
        self._strays = [np.empty((0, 2), np.int64)]

    @staticmethod
    def read(fragments: Fragments, strays: np.ndarray | None = None) -> Marks:
        stray = fragments.take(np.flatnonzero([] if strays is None else strays))
        odd = fragments
        if samples := fragments.samples:
            odd = fragments.take(np.flatnonzero((samples.hits != samples.covered).any(axis=0))).each_sample()
        return Marks(
            int(np.count_nonzero(fragments.visible)),
            int(np.count_nonzero(fragments.covered)),
            _runs_of(fragments.triangle[fragments.hits > 0]),
            _runs_of(fragments.triangle[fragments.covered]),
            odd.take(np.flatnonzero(odd.hits != odd.covered)),
            np.stack([stray.x, stray.y], axis=1).astype(np.int64),
        )

    def add(self, marks: Marks) -> None:
        self.pixels += marks.visible
        self.hidden += marks.covered - marks.visible
        self._drawn[marks.drawn] = self.covering[marks.covering] = True
        self._odd.append(marks.odd)
        self._strays.append(marks.strays)

    def picture(self) -> Picture:
        odd = Fragments.joined(self._odd)
        key = slots(odd.x, odd.y, self.viewport, self.samples)
        keys, first, pixel = np.unique(key, return_index=True, return_inverse=True)
        x, y = odd.x[first], odd.y[first]

        def total(amounts: np.ndarray) -> np.ndarray:
            return np.bincount(pixel, amounts, len(keys)).astype(np.int64)

        undrawn, surplus = odd.visible & (odd.hits == 0), total(odd.hits - odd.covered)
        taken = total(~odd.covered) > 0  # by a triangle that does not cover it
        layers = self.layers_at(x, y)

        # Whatever lies behind shows through a crack. What tells it from a silhouette is that no layer ends.
        # The frame's border is a silhouette too, and of 16 samples, two lie on it.
        holes = np.flatnonzero((total(undrawn & ~odd.broken) > 0) & ~taken & (x > 0) & (y > 0))
        holes = self._enclosed(holes, x, y, np.where(layers + surplus > 0, layers, 1), 1)
        doubles = np.flatnonzero(taken & (surplus > 0) & (layers + surplus > 1))
        doubles = self._enclosed(doubles, x, y, layers + surplus - 1, -1)
        doubles = np.union1d(doubles, pixel[odd.visible & (odd.hits > 1)])

        vanished = np.isin(pixel, holes) & ~self._drawn[odd.triangle]
        gone = odd.take(np.flatnonzero(undrawn & (odd.broken | vanished)))
        lost, row = np.unique(gone.triangle, return_index=True)
        lost_pixels = np.array([gone.x[row], gone.y[row]], np.int64).T
        pixels = np.array([y, x], np.int64)
        holes, doubles = (np.unique(pixels[:, i], axis=1)[::-1].T for i in (holes, doubles))
        strays = np.concatenate(self._strays)
        counts = self.pixels, self.hidden, len(holes), len(doubles), len(strays)
        return Picture(*counts, lost.tolist(), holes, doubles, strays, lost_pixels)

    def _enclosed(
        self, index: np.ndarray, x: np.ndarray, y: np.ndarray, layers: np.ndarray, sign: int
    ) -> np.ndarray:
        """The pixels of `index` that have at least so many true `layers` all round; at most, for sign −1."""
        width, height = self.viewport

        def kept(index: np.ndarray, offsets: np.ndarray, border: float) -> np.ndarray:
            around_x = np.clip(x[index, None] + offsets[:, 0], border, width - border)
            around_y = np.clip(y[index, None] + offsets[:, 1], border, height - border)
            found = self.layers_at(around_x.ravel(), around_y.ravel())
            return index[(sign * (found.reshape(around_x.shape) - layers[index, None]) >= 0).all(axis=1)]

        for offset in AROUND:
            index = kept(index, np.array([offset]), border=0.5)
        if len(index) <= MOST_LOOKED_AT:  # a silhouette may lie in the frame's outermost half pixel, too
            index = kept(index, np.concatenate([np.multiply(AROUND, reach) for reach in CLOSER]), border=0)
        return index


class SeamCheck(Check):
    """Pixels that a blended surface draws twice, and so blends twice. An opaque one hides them."""

    def read(self, evidence: Evidence) -> Totals:
        fragments, opaque = evidence.tile.fragments, self.truth.visibility.opaque
        each = fragments.samples or fragments
        rows = np.flatnonzero(np.atleast_2d(each.hits > each.covered).any(axis=0) & evidence.counted)
        rows = rows[~opaque[fragments.triangle[rows]]]
        totals = Totals()
        totals.keep("surplus", np.stack([column[rows] for column in fragments.at], axis=1).astype(np.int64))
        return totals

    def conclude(self, findings: Findings) -> None:
        surplus, to_key = np.concatenate(self.totals.kept["surplus"]), [1, self.truth.width]
        doubles = findings.of_picture["picture"].double_pixels
        twice = surplus[np.isin(surplus[:, 1:] @ to_key, doubles @ to_key)]
        if pixels := len(np.unique(twice[:, 1:] @ to_key)):
            text = f"a blended surface is drawn twice on {count(pixels, 'pixel')}"
            findings.symptoms.append(Symptom("seam", text, pixels, Spot(1.0, *twice[0].tolist())))
