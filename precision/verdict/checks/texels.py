"""Which pixels fetch the wrong texel. A lookup takes ⌊size · coordinate⌋, decided here exactly."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from precision.numbers.literal import elementwise
from precision.numbers.primitives import two_product
from precision.numbers.value import Value
from precision.truth import Field, roughly
from precision.verdict.check import Evidence, Findings, Inquiry, OutputCheck, Totals
from precision.verdict.policy import (
    CLUMPING,
    CROWDED,
    FLOORS,
    FULL_SIZE,
    MOST_EDGES,
    ODDS,
    ON_EDGE,
    SAMPLER_STEP,
    TOO_SMALL,
    WRONG_TEXELS,
)
from precision.verdict.symptom import Spot, Symptom, count


@dataclass(frozen=True)
class TexelFetches:
    """Shares are of all measured pixels, at any mip level. A tie is a truth exactly on a texel's edge."""

    size: int
    worst_error: float
    wrong_share: float  # ties apart
    tie_share: float
    wrong_tie_share: float


class TexelCheck(OutputCheck):
    def __init__(self, inquiry: Inquiry, index: int) -> None:
        super().__init__(inquiry, index)
        self.size, self.edges = self.purpose.texture_size or 1, TexelEdges(inquiry.triangles)
        self.field = inquiry.truth.field(index) if inquiry.truth else None
        shading = inquiry.truth and inquiry.truth.case.shading
        self.texture = shading.texture_at(self.purpose.name) if shading else None

    @staticmethod
    def applies(inquiry: Inquiry, index: int) -> bool:
        return inquiry.has_picture and bool(inquiry.purposes[index].texture_size)

    def read(self, evidence: Evidence) -> tuple[Totals, TriangleRuns | None]:
        (rows, at, value, columns, over), totals = evidence.seen[self.index], Totals()
        with np.errstate(all="ignore"):
            true, reach = columns["truth"] * self.size, abs(columns["error"]) * self.size
            # Only these few can be near an edge or across it. The margin is for the roundings here.
            close = np.flatnonzero(abs(true - np.rint(true)) <= np.fmax(reach, SAMPLER_STEP) + SAMPLER_STEP)
        value, truth, there = value[close], columns["truth"][close], [column[close] for column in at]
        if self.purpose.is_result:
            wrong, tie = _roughly_wrong_texels(self.size, value.floats(), truth)
        else:
            wrong, tie = wrong_texels(self.field, self.size, value, truth, *there)
        totals.count(wrong=wrong & ~tie, tie=tie, wrong_tie=wrong & tie)
        if self.purpose.kind != "texture" or not (sharp := ~self._minified(evidence)[rows]).any():
            return totals, None
        wrongs = close[wrong & self.purpose.matters(over[close]) & sharp[close]]
        # A coordinate that stands still picks from a palette, whose neighbouring texels are often alike.
        if len(still := wrongs[~(evidence.tile.slope(self.index)[rows][wrongs] * self.size > ON_EDGE)]):
            totals.fault("palette", np.ones(len(still), bool), [column[still] for column in at])
            differ = self._texels_differ(evidence, np.arange(len(evidence.counted))[rows][still])
            wrongs = np.setdiff1d(wrongs, still[~differ])
        return totals, TriangleRuns.of(at, true, reach, sharp, close[sharp[close]], wrongs)

    def _texels_differ(self, evidence: Evidence, rows: np.ndarray) -> np.ndarray:
        """Whether the texel that is fetched is known to differ from the true one."""
        if not (texture := self.texture):
            return np.zeros(len(rows), bool)
        first = self.index - "xy".index(self.purpose.name[-1])

        def fetched(column: str) -> np.ndarray:
            uv = np.transpose([axis[rows] for axis in evidence.tile.column(column)[first : first + 2]])
            x, y = (np.floor(np.nan_to_num(uv) * texture.size) % texture.size).astype(int).T
            return texture.values_at(x, y)

        return (abs(fetched("value") - fetched("truth")) >= FLOORS["color"]).any(axis=1)

    def _minified(self, evidence: Evidence) -> np.ndarray:
        """The fragments at which some axis of this coordinate makes a sampler read a smaller level."""
        axes = ((i, p) for i, p in enumerate(self.inquiry.purposes) if p.attribute == self.purpose.attribute)
        return np.any(
            [evidence.tile.slope(i) > FULL_SIZE / p.texture_size for i, p in axes if p.texture_size], axis=0
        )

    def add(self, reading: tuple[Totals, TriangleRuns | None]) -> None:
        totals, runs = reading
        self.totals.add(totals)
        if runs:
            self.edges.add(runs)

    def conclude(self, findings: Findings) -> None:
        figures, counts = findings.of_output[self.index], self.totals.counts
        if error := figures.get("error"):
            measured = figures["statuses"]["ok"] + figures["statuses"]["double"]
            shares = (counts[name] / measured for name in ("wrong", "tie", "wrong_tie"))
            figures["texels"] = TexelFetches(self.size, error.worst * self.size, *shares)
        pixels, place = self.edges.faults()
        if pixels:
            text = f"falls on the wrong side of a texel's edge on {count(pixels, 'pixel')}"
            findings.symptoms.append(Symptom("texels", text, pixels, Spot(1.0, *place), self.index))
        elif not self.texture:
            text = "is constant on a texel's edge, so {pixels} fetch the next texel"
            text += ", which shows if they differ"
            self.fault(findings, "palette", text, weight="note")


def wrong_texels(
    field: Field | None, size: int, value: Value, truth: np.ndarray, *at: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where a finite value and its truth fetch different texels, and where the truth is on a texel's edge."""
    with np.errstate(all="ignore"):
        drawn, true = value.floats() * size, truth * size
        wrong, tie = np.floor(drawn) != np.floor(true), np.zeros(len(truth), bool)
        doubtful = _near_whole(true)
        if value.exact().dtype == object:
            doubtful |= _near_whole(drawn)
        else:  # in a float64 value, only a product that was rounded can be on the wrong side
            whole = np.flatnonzero(drawn == np.floor(drawn))
            doubtful[whole] |= two_product(value.floats()[whole], float(size))[1] != 0
    close = np.flatnonzero(doubtful)
    if field and len(close):
        texel, tie[close] = field.texels(size, *(column[close] for column in at))
        wrong[close] = texel != elementwise(lambda x: _floor_of_product(x, size), value[close].exact())
    return wrong, tie


def _roughly_wrong_texels(size: int, value: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same for a shader's result, whose truth is on an edge if it is as near to one as can be told."""
    edge = np.rint(truth * size)
    tie = abs(truth * size - edge) <= roughly(truth) * size
    return np.floor(value * size) != np.where(tie, edge, np.floor(truth * size)), tie


def _near_whole(x: np.ndarray) -> np.ndarray:
    """Whether the two roundings behind x could have carried it across a whole number."""
    return ~(abs(x - np.rint(x)) > 2.0**-50 * abs(x))


def _floor_of_product(x: float, size: int) -> int:
    top, bottom = x.as_integer_ratio()
    return top * size // bottom


class TriangleRuns(NamedTuple):
    """Fragments that read a texture at full size, added up over each run of one triangle."""

    triangle: np.ndarray
    totals: np.ndarray  # rows: all pixels, those near an edge by chance, in fact, right on one, and wrong
    low: np.ndarray  # the true range, in texels
    high: np.ndarray
    edges: np.ndarray  # triangle + i·edge, for each texel edge that has centres near it
    wrong: np.ndarray  # rows of triangle, x and y

    @classmethod
    def of(
        cls,
        at: Sequence[np.ndarray],
        true: np.ndarray,
        error: np.ndarray,
        sharp: np.ndarray,
        close: np.ndarray,
        wrong: np.ndarray,
    ) -> TriangleRuns:
        """Truths and errors are in texels. Of the `sharp` rows, `close` has any that are near an edge."""
        triangle, edge = at[0], np.rint(true[close])
        starts = np.flatnonzero(np.append(True, triangle[1:] != triangle[:-1]))
        reach, off = error.clip(SAMPLER_STEP, 0.5), abs(true[close] - edge)
        is_near = off <= reach[close]

        def counted(rows: np.ndarray) -> np.ndarray:
            return np.diff(np.searchsorted(rows, starts), append=len(rows))

        pixels = np.diff(starts, append=len(triangle))
        if len(blurred := np.flatnonzero(~sharp)):
            pixels, true = pixels - counted(blurred), np.where(sharp, true, np.nan)
            reach[blurred] = 0
        few = map(counted, (close[is_near], close[off <= ON_EDGE], wrong))
        return cls(
            triangle[starts],
            np.array([pixels, 2 * np.add.reduceat(reach, starts), *few]),
            np.fmin.reduceat(true, starts),
            np.fmax.reduceat(true, starts),
            np.unique(triangle[close[is_near]] + 1j * edge[is_near]),
            np.array([column[wrong] for column in at], np.int64),
        )


class TexelEdges:
    """Finds the triangles whose pixel centres sit on texel edges, and fall on the wrong side in numbers.

    Any error sends some pixels across an edge, and that is only its slide. What shows at any size is a
    triangle whose centres crowd the edges far more than chance would have them.
    """

    def __init__(self, triangles: int) -> None:
        self._totals = np.zeros((5, triangles))  # these four are as in `TriangleRuns`
        self._low, self._high = np.full(triangles, np.inf), np.full(triangles, -np.inf)
        self._edges: list[np.ndarray] = []
        self._spots = np.zeros((triangles, 2), np.int64)

    def add(self, runs: TriangleRuns) -> None:
        np.add.at(self._totals.T, runs.triangle, runs.totals.T)
        np.fmin.at(self._low, runs.triangle, runs.low)
        np.fmax.at(self._high, runs.triangle, runs.high)
        self._edges.append(runs.edges)
        self._spots[runs.wrong[0]] = runs.wrong[1:].T

    def faults(self) -> tuple[int, tuple[int, ...]]:
        """How many pixels are wrong on such triangles, and the triangle, x and y of one."""
        pairs = np.unique(np.concatenate([np.empty(0, complex), *self._edges]))
        pixels, *_, wrong = totals = self._totals
        with_edge, small = pairs.real.astype(np.int64), pixels < TOO_SMALL
        some = np.flatnonzero(wrong)
        edges, span = np.bincount(with_edge, minlength=len(small))[some], (self._high - self._low)[some]
        faulty = _are_faulty(totals[:, some], edges, span)
        if _are_faulty(totals[:, small].sum(axis=1), len(np.unique(pairs.imag[small[with_edge]]))):
            faulty |= small[some]
        found = some[faulty]
        worst = int(found[wrong[found].argmax()]) if len(found) else 0
        return int(wrong[found].sum()), (worst, *self._spots[worst].tolist())


def _are_faulty(totals: np.ndarray, edges: Any, span: Any = np.inf) -> np.ndarray:
    """Of surfaces that `span` so many texels, and have centres near so many `edges`."""
    pixels, chance, near, on_edge, wrong = totals
    with np.errstate(all="ignore"):
        # A whole column of centres can share one edge, so it is edges that count as separate chances.
        unlikely = (near / chance / CLUMPING) ** np.minimum(edges, 64) >= ODDS
    crowded = (near >= CROWDED * pixels) | (edges >= MOST_EDGES * span)
    is_one_line = on_edge == pixels  # as a sprite one pixel high is, whose single edge could beat no odds
    return (wrong >= WRONG_TEXELS.of(pixels)) & crowded & (unlikely | is_one_line)
