"""The depth test on drawn depths, against the true order: where the wrong surface wins.

See docs/reference/depth.md.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from precision.measuring import Tile
from precision.pipeline.depth import buffer_steps
from precision.pipeline.samples import slots
from precision.scene.case import Case
from precision.scene.surfaces import owners
from precision.truth import Truth, ratios
from precision.verdict.fights import Contests, Order, fights_among, joined
from precision.verdict.policy import ONE_PLANE

HIDDEN, BLENDED = 1, -1  # the rivals of a sample's true front: what should lose to it, and what should win
NOISE = 2.0**-48  # of a true depth in float64
BAND = 2**20  # samples at a time


def depth_test_of(case: Case, away: int) -> str:
    """The buffer's test. With no buffer, the nearer depth wins and the later of two equal ones."""
    nearer = "less" if away > 0 else "greater"
    return (case.depth_buffer.test or nearer) if case.depth_buffer else f"{nearer}-equal"


def one_plane_gap(far: int | None, depth: np.ndarray) -> np.ndarray:
    """The difference in window depth up to which two surfaces count as lying in one plane."""
    return ONE_PLANE * abs(depth if far is None else depth - (far == 1))


class Depths(NamedTuple):
    """The samples of a tile that are truly covered and were drawn, with the depth that is tested."""

    triangle: np.ndarray
    x: np.ndarray
    y: np.ndarray
    visible: np.ndarray
    depth: np.ndarray


class ContestEnds(NamedTuple):
    """Some contests, and a mask of them for each way that one can end."""

    at: Contests
    wrong: np.ndarray
    lucky: np.ndarray  # right, by a true lead of less than the buffer's step
    shown_through: np.ndarray  # as the biases ask, against the true order


class DepthOrder:
    """Sets each sample's true front against its closest rivals. The depth is the case's output `index`."""

    def __init__(self, truth: Truth, index: int) -> None:
        self.truth, self.index, case = truth, index, truth.case
        self.is_window = index == case.window_depth  # or else a depth that a shader writes
        self.buffer = case.depth_buffer if self.is_window else None
        self.test = depth_test_of(case, truth.visibility.away) if self.is_window else "less-equal"
        self.sign = 1 if self.test.startswith("less") else -1
        self.tie = 1 if self.test.endswith("equal") else -1  # whether the later wins one, or the earlier
        self._places = np.full((case.samples if self.is_window else 1, 2), 0.5)  # of a pixel's samples
        # Row 0 is of the front. Ranks count from 1, since untouched zeros take no memory.
        shape = 3, truth.width * truth.height * len(self._places) * (len(case) > 1)
        self._depth, self._rank = np.zeros(shape), np.zeros(shape, np.int32)
        self._cleared: list[Contests] = []
        self._seen = np.zeros(len(case), bool)

    def read(self, tile: Tile) -> Depths:
        samples, columns = tile.fragments, tile.outputs[self.index].columns
        if self.is_window and tile.stored is not None:
            samples, depth = samples.each_sample(), tile.stored
        else:
            depth = columns["value"]
            if samples.samples:  # it is that of the centre
                covered = self.truth.covers(*samples.at)
                samples = samples._replace(covered=covered, samples=None).seen(self.truth)
        given = self.truth.case.outputs[self.index].on(samples.triangle)
        rows = np.flatnonzero(given & samples.covered & (samples.hits > 0))
        return Depths(*(v[rows] for v in (*samples.at, samples.visible, depth)))

    def add(self, depths: Depths) -> None:
        triangle, x, y, visible, depth = depths
        self._seen[triangle[visible]] = True
        if self.buffer and self.tie < 0:  # it is cleared to the far end, which only an -equal test lets pass
            self._add_cleared(*(v[visible & (depth == (self.sign > 0))] for v in (triangle, x, y)))
        if self._rank.size:
            self._add_rivals(triangle, x, y, visible, np.where(np.isnan(depth), np.inf, depth * self.sign))

    def _add_cleared(self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> None:
        if len(x):
            field = self.truth.field(self.index)
            crosses = abs(field.pairs(triangle, x, y)[0] - (self.sign > 0)) < field.slope(triangle, x, y)
            lost = Contests(triangle, np.full(len(x), -1), x, y, np.ones(len(x), bool))
            self._cleared.append(lost.take(~crosses))

    def _add_rivals(
        self, triangle: np.ndarray, x: np.ndarray, y: np.ndarray, visible: np.ndarray, depth: np.ndarray
    ) -> None:
        """Here the least depth wins."""
        count = len(self._places)
        slot = slots(x, y, self.truth.case.viewport, count)
        if count > 1:
            self._places[slot % count, 0], self._places[slot % count, 1] = x - np.floor(x), y - np.floor(y)
        front = visible & self.truth.visibility.opaque[triangle]
        self._depth[0, slot[front]], self._rank[0, slot[front]] = depth[front], triangle[front] + 1
        for role, mine in (HIDDEN, ~visible), (BLENDED, visible & ~front):
            best, holder, at, key = self._depth[role], self._rank[role], slot[mine], depth[mine] * role
            best[at] = before = np.where(holder[at] == 0, np.inf, best[at])
            np.minimum.at(best, at, key)
            holder[at[best[at] < before]] = 0
            leads = key == best[at]
            np.maximum.at(holder, at[leads], self._turned(role, triangle[mine][leads]).astype(np.int32) + 1)

    def _turned(self, role: int, number: np.ndarray) -> np.ndarray:
        """Triangles numbered so that the highest is the worst rival in a tie, or numbered back."""
        return number if role * self.tie > 0 else len(self._seen) - 1 - number

    def order(self) -> Order:
        """What the test came to, once every tile is in."""
        wrong, counts = list(self._cleared), np.zeros(3, int)
        for band in self._bands():
            wrong.append(band.at.take(band.wrong))
            counts += [band.at.pixel_count(), *(band.at.take(mask).pixel_count() for mask in band[2:])]
        lost, format = joined(wrong), self.buffer.format if self.buffer else None
        fights, more = fights_among(self.truth.case, lost, (band.at for band in self._bands()))
        contested, lucky, shown_through = counts.tolist()
        return Order(format, self.test, contested, fights, more, lucky, shown_through, lost.pixels())

    def _bands(self) -> Iterator[ContestEnds]:
        for start in range(0, self._rank.shape[1], BAND):
            hidden, blended = (self._outcomes(role, start) for role in (HIDDEN, BLENDED))
            masks = map(np.concatenate, zip(hidden[1:], blended[1:], strict=True))
            yield ContestEnds(joined([hidden.at, blended.at]), *masks)

    def _outcomes(self, role: int, start: int) -> ContestEnds:
        slot = start + np.flatnonzero(self._rank[role, start : start + BAND])
        slot = slot[self._rank[0, slot] > 0]
        front, rival = (self._rank[0, slot] - 1, self._turned(role, self._rank[role, slot] - 1))[::role]
        depth, rival_depth = (self._depth[0, slot], role * self._depth[role, slot])[::role]
        pixel, sample = np.divmod(slot, len(self._places))
        y, x = np.divmod(pixel, self.truth.width)
        with np.errstate(invalid="ignore"):
            lead = rival_depth - depth
        at = Contests(front, rival, x + self._places[sample, 0], y + self._places[sample, 1], lead == 0)
        loses_ties = self.tie * (rival - front) > 0
        wrong, (lucky, through) = (lead < 0) | (at.tied & loses_ties), np.zeros((2, len(slot)), bool)
        if self.buffer and self.tie < 0:  # there both lose to the cleared buffer, which is counted apart
            wrong &= ~(at.tied & (depth == (self.sign > 0)))
        if self.is_window:
            step = buffer_steps(self.buffer.format, depth) * loses_ties if self.buffer else 0
            lucky = (lead > 0) & (self._true_lead(at) < np.maximum(step, NOISE * abs(depth)))
        if self.is_window and self.truth.case.has_bias:
            backfires, through = self._overruled(at)
            at = at._replace(front=np.where(backfires, rival, front), rival=np.where(backfires, front, rival))
            wrong, lucky, through = wrong ^ backfires, lucky & ~backfires, through & ~wrong
        for mask in wrong, lucky:
            mask[mask] = ~self._cross(at.take(mask))
        return ContestEnds(at, wrong, lucky, through)

    def _true_lead(self, at: Contests) -> np.ndarray:
        visibility = self.truth.visibility
        return visibility.depth(at.rival, at.x, at.y) - visibility.depth(at.front, at.x, at.y)

    def _cross(self, at: Contests) -> np.ndarray:
        """Whether two planes truly cross within a pixel of each sample, where either may win."""
        if not len(at.x):
            return np.zeros(0, bool)
        gaps, pair = self.truth.visibility.gaps(at.front, at.rival)
        a, b, c = ratios(gaps, np.maximum(abs(gaps).max(axis=1, keepdims=True), 1))[pair].T
        return np.asarray(abs(a * at.x + b * at.y + c) < abs(a) + abs(b))

    def _overruled(self, at: Contests) -> tuple[np.ndarray, np.ndarray]:
        """Where a bias hides the rival by pushing it away, and where one pulls the front through it.

        In one plane the biases say which should win, unless an object is pushed out of sight altogether.
        """
        case, visibility = self.truth.case, self.truth.visibility
        bias, owner = visibility.biases.astype(float) * visibility.away, owners(case)
        found, rows = np.zeros((2, len(at.x)), bool), np.flatnonzero(bias[at.front] != bias[at.rival])
        front, rival, x, y, _ = at = at.take(rows)
        here, across, down = (
            self._true_lead(at._replace(x=x + dx, y=y + dy)) - (bias[rival] - bias[front])
            for dx, dy in ((0, 0), (1, 0), (0, 1))
        )
        margin = one_plane_gap(case.far_depth(), visibility.away * visibility.depth(front, x, y)) + NOISE
        behind = -here > margin + abs(across - here) + abs(down - here)
        vanishes = (abs(here) <= margin) & ~np.isin(owner[rival], owner[self._seen])
        pushed = bias[rival] > 0
        found[:, rows] = pushed & (behind | vanishes), behind & ~pushed
        return found[0], found[1]
