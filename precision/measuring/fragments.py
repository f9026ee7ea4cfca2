"""Window points in triangles, and what a rasterizer did at each."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from precision.pipeline.samples import centroid
from precision.scene.case import Case
from precision.truth import Truth


class Points(NamedTuple):
    """Window points, each to be judged for one triangle. A pixel's point is its centre."""

    triangle: np.ndarray
    x: np.ndarray
    y: np.ndarray
    covered: np.ndarray  # truly; for multisampled pixels, (samples, pixels)

    def take(self, index: np.ndarray | slice) -> Points:
        return Points(*(column[..., index] for column in self))


class Fragments(NamedTuple):
    """Points, and what a rasterizer did at each. A multisampled pixel has the most that any sample has."""

    triangle: np.ndarray
    x: np.ndarray
    y: np.ndarray
    covered: np.ndarray
    hits: np.ndarray  # how many pieces drew it
    piece: np.ndarray  # the last of those, which is the one that shows, or −1
    broken: np.ndarray  # a NaN or an overflow came before the coverage test's answer
    visible: np.ndarray  # truly covered, with nothing opaque in front
    samples: Fragments | None = None  # those of multisampled pixels; each column is (samples, pixels)

    @property
    def at(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.triangle, self.x, self.y

    @classmethod
    def of(cls, columns: Iterable[Any]) -> Fragments:
        return cls(*columns)

    @classmethod
    def joined(cls, parts: Iterable[Fragments]) -> Fragments:
        """Of parts that have no samples."""
        return cls.of(map(np.concatenate, zip(*(each[:-1] for each in parts), strict=True)))

    @classmethod
    def seen_once(cls, triangle: np.ndarray, x: np.ndarray, y: np.ndarray) -> Fragments:
        """Points that are all visible, and drawn as they should be."""
        yes, zero = np.ones(len(x), bool), np.zeros(len(x), np.int8)
        return cls(triangle, x, y, covered=yes, hits=zero + 1, piece=zero, broken=~yes, visible=yes)

    @classmethod
    def of_samples(cls, x: np.ndarray, y: np.ndarray, samples: Fragments) -> Fragments:
        """The pixels whose centres are x and y. Of several pieces, each keeps the one with most samples."""
        pixels = cls.of([samples.triangle[0], x, y, *(v.max(axis=0) for v in samples[3:-1]), samples])
        shared = np.flatnonzero(((samples.piece >= 0) & (samples.piece != pixels.piece)).any(axis=0))
        piece = samples.piece[:, shared]
        votes = ((piece == piece[:, None]) & (piece >= 0)).sum(axis=0)
        pixels.piece[shared] = piece[votes.argmax(axis=0), np.arange(len(shared))]
        return pixels

    def take(self, index: np.ndarray | slice) -> Fragments:
        if self.samples is None:
            return self.of(v[..., index] for v in self[:-1])
        rows = np.arange(len(self.x))[index]  # for `take`, which is much quicker across a second axis
        return self.of([*(v[rows] for v in self[:-1]), self.of(v.take(rows, 1) for v in self.samples[:-1])])

    def nudged(self, dx: float, dy: float) -> Fragments:
        """These fragments and their samples a small part of a pixel away, drawn by the same pieces."""
        return self._replace(
            x=self.x + dx, y=self.y + dy, samples=self.samples and self.samples.nudged(dx, dy)
        )

    def wanted(self) -> Fragments:
        """Those that are drawn or truly covered."""
        wanted = self.covered | (self.hits > 0)
        return self if wanted.all() else self.take(np.flatnonzero(wanted))

    def seen(self, truth: Truth) -> Fragments:
        """These fragments, with those that another triangle truly hides no longer `visible`."""
        if self.samples is None:
            return self._replace(visible=truth.visibility.sees(self.triangle, self.x, self.y, self.covered))
        visible = np.array([truth.visibility.sees(*sample) for sample in zip(*self.samples[:4], strict=True)])
        return self._replace(visible=visible.max(axis=0), samples=self.samples._replace(visible=visible))

    def each_sample(self) -> Fragments:
        """A fragment for each sample, at that sample's own position, a pixel after another."""
        return self if self.samples is None else self.of(v.T.ravel() for v in self.samples[:-1])

    def at_edges(self) -> np.ndarray:
        """The rows at which a value may be evaluated outside its triangle."""
        if self.samples is None:
            return np.flatnonzero(~self.covered)
        return np.flatnonzero(~self.samples.covered.all(axis=0) | (len(self.samples.x) == 1))

    def as_shaded(self, case: Case) -> Fragments:
        """One for each run of the shader."""
        if self.samples is None or not shades_samples(case):
            return self
        x, y = (np.repeat(v, case.samples) for v in (self.x, self.y))
        alone = self.of(v[None] for v in self.each_sample()[:-1])
        return Fragments.of_samples(x, y, alone).wanted()

    def placed(self, case: Case, index: int) -> Fragments:
        """These fragments as plain points: where one of the case's outputs is evaluated."""
        x, y, samples = self.x, self.y, self.samples
        varyings = (i for i in (case.with_inputs([index]) if samples else ()) if i < len(case.components))
        if samples and any(case.components[i].sampling != "centre" for i in varyings):
            if len(samples.x) == 1:
                x, y = samples.x[0], samples.y[0]
            else:  # each piece of a clipped triangle is a primitive with a centroid of its own
                drawn = np.where(self.hits > 0, samples.piece == self.piece, samples.covered)
                x, y = centroid(x, samples.x, drawn), centroid(y, samples.y, drawn)
        return self._replace(x=x, y=y, samples=None)


def shades_samples(case: Case) -> bool:
    """Whether the shader runs at every sample of a pixel. One `sample` qualifier makes it."""
    return case.samples > 1 and any(c.sampling == "sample" for c in case.components)
