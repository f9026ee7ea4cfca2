"""Branch and bound: keep halving the worst boxes. At every moment, the largest limit is proven."""

import time
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from precision.bounds.intervals import Interval

T = TypeVar("T")
Objective = Callable[[np.ndarray, np.ndarray, Any], np.ndarray]  # a limit for each box; see `Errors.__call__`

GRACE = 1.0  # seconds past the time limit, in which a first pass may still give a limit where there was none
FIRST_BATCH, LARGEST_BATCH = 32, 512  # boxes halved at once
MOST_HELD = 2**20  # steps × boxes at once, at about 100 bytes each
HOT_POINTS = 64
USUAL_COST, LEAST_PATIENCE = 300, 500  # boxes that cost more get less patience
PATIENCE_WITH_NO_LIMIT = 8  # times as much
WIDTH = 1e-3  # the weight of an axis's width, which decides where no axis gains anything


def in_time(items: Iterable[T], deadline: float) -> Iterator[T]:
    """The items, or a TimeoutError once the deadline has passed."""
    for item in items:
        if time.monotonic() > deadline:
            raise TimeoutError
        yield item


class Space(Protocol):
    """What is searched: see `Domain`."""

    low: np.ndarray
    high: np.ndarray

    def condition(self, low: np.ndarray, high: np.ndarray) -> Interval: ...

    def onto_equalities(self, points: np.ndarray) -> np.ndarray: ...


class SearchOutcome(NamedTuple):
    limit: float  # −∞ if no input meets the condition
    low: np.ndarray  # the box that sets it
    high: np.ndarray
    hot: np.ndarray  # points near which the error may be largest, the worst first
    stopped: str  # "converged", "stalled" or "out of time"


class BoxSearch:
    """The objective depends on `axes`, and takes so many `steps`. Each box has a limit and a depth."""

    def __init__(self, objective: Objective, domain: Space, axes: list[int], steps: int) -> None:
        self.objective, self.domain, self.axes = objective, domain, axes
        self.largest_batch = max(1, min(LARGEST_BATCH, MOST_HELD // (steps * max(len(axes), 3))))
        self.cost = steps * (len(axes) + 3)  # of halving one box
        self.random = np.random.default_rng(0)
        self.low, self.high = domain.low, domain.high
        self.limit, self.depth = objective(self.low, self.high, False), np.zeros(1)
        self._keep(~domain.condition(self.low, self.high).zero)
        self.settled = (-np.inf, domain.low[:, 0], domain.high[:, 0])  # the worst box that was set aside
        self.reached = 0.0  # the limit at some single point, which halving would hardly get under
        self.hot, self.heat = self.low[:, :0], np.zeros(0)

    @property
    def worst(self) -> tuple[float, np.ndarray, np.ndarray]:
        if not self.limit.size or self.limit.max() < self.settled[0]:
            return self.settled
        (i,) = self._worst(1)
        return float(self.limit[i]), self.low[:, i], self.high[:, i]

    def run(
        self, tolerance: float, patience: int, deadline: float, report: Callable[[float], None]
    ) -> SearchOutcome:
        """Go on until the limit is within `tolerance` of one at a point, or falls too slowly to be worth it.

        After `patience` boxes, doubling the work must gain `tolerance`; after twice as many, twice that.
        Work is counted in boxes, so that short of the deadline every machine gives the same answer.
        """
        patience = max(patience * USUAL_COST // max(self.cost, USUAL_COST), min(patience, LEAST_PATIENCE))
        batch, work, limits, stopped = min(FIRST_BATCH, self.largest_batch), [0], [np.inf], "converged"
        while self.limit.size and self.axes:
            if time.monotonic() > deadline:
                stopped = "out of time"
                break
            if work[-1] > patience * (1 if np.isfinite(limits[-1]) else PATIENCE_WITH_NO_LIMIT):
                before = limits[bisect(work, work[-1] // 2) - 1]
                if before <= limits[-1] * (1 + tolerance * work[-1] / patience):
                    stopped = "stalled"
                    break
            try:
                self._halve(self._worst(batch))
            except TimeoutError:  # from the objective, before any box has changed
                stopped = "out of time"
                break
            self._set_aside(self.limit <= self.reached * (1 + tolerance))
            work.append(work[-1] + batch)
            limits.append(float(self.limit.max(initial=self.settled[0])))
            batch = min(batch + batch // 8 + 1, self.largest_batch)
            report(limits[-1])
        return SearchOutcome(*self.worst, self.hot, stopped)

    def _worst(self, count: int) -> np.ndarray:
        """Among equals the deepest comes first, so that the search dives to a pole or a jump."""
        threshold = np.partition(self.limit, -count)[-count] if count < self.limit.size else 0
        candidates = np.flatnonzero(self.limit >= threshold)
        return candidates[np.lexsort([-self.depth[candidates], -self.limit[candidates]])[:count]]

    def _keep(self, kept: np.ndarray) -> None:
        self.low, self.high = self.low[:, kept], self.high[:, kept]
        self.limit, self.depth = self.limit[kept], self.depth[kept]

    def _set_aside(self, done: np.ndarray) -> None:
        if done.any():
            places = np.flatnonzero(done)
            tied = places[self.limit[places] == self.limit[places].max()]
            if self.limit[i := tied[self.depth[tied].argmax()]] > self.settled[0]:
                self.settled = float(self.limit[i]), self.low[:, i].copy(), self.high[:, i].copy()
            self._keep(~done)

    def _halve(self, chosen: np.ndarray) -> None:
        low, high, limit = self.low[:, chosen], self.high[:, chosen], self.limit[chosen]
        middle = self._middle(low, high)
        divisible = (low < middle) & (middle < high)
        axis, columns = self._axis(low, high, middle, divisible, limit), np.arange(len(chosen))
        if (stuck := ~divisible[axis, columns]).any():
            self.reached = max(self.reached, limit[stuck].max())
        left_high, right_low = high.copy(), low.copy()
        left_high[axis, columns] = right_low[axis, columns] = middle[axis, columns]

        points = self._points(low, high)
        low, high = np.hstack([low, right_low]), np.hstack([left_high, high])
        typical = np.arange(low.shape[1] + points.shape[1]) >= low.shape[1]
        limits = self.objective(np.hstack([low, points]), np.hstack([high, points]), typical)
        self._note(points, limits[typical])

        possible = ~self.domain.condition(low, high).zero
        depth = np.tile(self.depth[chosen] + 1, 2)[possible]
        self._keep(np.isin(np.arange(self.limit.size), chosen, invert=True))
        self.low = np.hstack([self.low, low[:, possible]])
        self.high = np.hstack([self.high, high[:, possible]])
        self.limit = np.append(self.limit, np.minimum(limits[~typical], np.tile(limit, 2))[possible])
        self.depth = np.append(self.depth, depth)

    def _middle(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Where to cut: at zero, midway in the exponent across many binades, else at a round number."""
        with np.errstate(all="ignore"):
            near, far = np.minimum(abs(low), abs(high)), np.maximum(abs(low), abs(high))
            quarter = np.ldexp(1.0, np.frexp(high / 2 - low / 2)[1] - 1)  # of the width, up to a half
            middle = np.rint((low / 2 + high / 2) / quarter) * quarter
            # Toward zero each cut goes as far again as all before it.
            start = np.maximum(abs(self.domain.low), abs(self.domain.high))
            near = np.where(near > 0, near, np.maximum(far * np.minimum(far / start, 0.25), 5e-324))
            geometric = np.ldexp(np.sign(low + high), (np.frexp(near)[1] + np.frexp(far)[1]) // 2 - 1)
            middle = np.where(far > 16 * near, geometric, middle)
            return np.clip(np.where((low < 0) & (high > 0), 0.0, middle), low, high)

    def _axis(
        self, low: np.ndarray, high: np.ndarray, middle: np.ndarray, divisible: np.ndarray, limit: np.ndarray
    ) -> np.ndarray:
        """For each box, the axis that lowers its limit most when it shrinks to a point."""
        axes, count = self.axes, len(limit)
        if len(axes) == 1:
            return np.full(count, axes[0])
        lows, highs = np.tile(low, len(axes)), np.tile(high, len(axes))
        inside = self._inside(low, high, self.random.uniform(0.25, 0.75, low.shape))
        for i, axis in enumerate(axes):
            part = slice(i * count, (i + 1) * count)
            lows[axis, part] = highs[axis, part] = inside[axis]
        with np.errstate(all="ignore"):
            gain = np.nan_to_num(1 - self.objective(lows, highs, True).reshape(-1, count) / limit, neginf=0)
            width = (high / 2 - low / 2) / (self.domain.high / 2 - self.domain.low / 2)
        score = np.where(divisible[axes], np.maximum(gain, 0) + WIDTH * width[axes], -1)
        return np.array(axes)[score.argmax(0)]

    @staticmethod
    def _inside(low: np.ndarray, high: np.ndarray, share: np.ndarray) -> np.ndarray:
        return np.clip(low * (1 - share) + high * share, low, high)

    def _points(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """A point in each box that meets the condition. They lean to the corners, where maxima tend to be."""
        share = self.random.random(low.shape)
        lean = share * share * share * share
        points = self._inside(low, high, np.where(self.random.random(low.shape) < 0.5, lean, 1 - lean))
        points = self.domain.onto_equalities(points)
        return points[:, self.domain.condition(points, points).low == 1]

    def _note(self, points: np.ndarray, limits: np.ndarray) -> None:
        self.reached = max(self.reached, limits.max(initial=0))
        hot, heat = np.hstack([points, self.hot]), np.append(limits, self.heat)
        best = np.argsort(-heat, kind="stable")[:HOT_POINTS]
        self.hot, self.heat = hot[:, best], heat[best]
