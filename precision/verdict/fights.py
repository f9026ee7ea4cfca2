"""What a summary says of the depth test, as plain data: which surfaces fight, and where."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from precision.scene.case import Case
from precision.scene.surfaces import connected_parts, owners
from precision.verdict.symptom import Cause

MOST_FIGHTS = 16  # pairs of surfaces that a summary lists
LOW = 2**32 - 1  # the second of two numbers that make one key


class Contests(NamedTuple):
    """Samples at which one triangle should win against another."""

    front: np.ndarray
    rival: np.ndarray  # −1 for the cleared buffer
    x: np.ndarray
    y: np.ndarray
    tied: np.ndarray  # whether their stored depths are equal

    def take(self, index: np.ndarray | slice | list[int]) -> "Contests":
        return Contests(*(column[index] for column in self))

    def spread(self, most: int) -> "Contests":
        """At most so many, evenly."""
        return self.take(slice(None, None, -(-len(self.x) // most)))

    def pixels(self) -> np.ndarray:
        """Rows of x and y, each once."""
        key = np.sort(self.y.astype(np.int64) << 32 | self.x.astype(np.int64), kind="stable")
        key = key[np.diff(key, prepend=-1) != 0]
        return np.stack([key & LOW, key >> 32], axis=1)

    def pixel_count(self) -> int:
        return len(self.pixels())


def joined(parts: Iterable[Contests]) -> Contests:
    nothing = Contests(*(np.empty(0, type) for type in (np.int32, np.int32, float, float, bool)))
    return Contests(*map(np.concatenate, zip(nothing, *parts, strict=True)))


@dataclass(frozen=True)
class Surface:
    """An object; or, against the rest of its own object, triangles that shared vertices join."""

    name: str  # of the object, if it has one
    is_whole: bool  # whether it stands for all of that object
    triangles: list[int]  # those that take part


@dataclass(frozen=True)
class Fight:
    """Two surfaces of which the wrong one wins. What follows `y` is of that typical pixel."""

    front: Surface  # should win
    rival: Surface | None  # wins in its place; None is the cleared buffer
    pixels: int
    contested: int  # pixels on which the rival is next behind the front
    all_tied: bool  # whether their stored depths are equal on every one of `pixels`
    samples: Contests = field(repr=False, compare=False)
    triangle: int = 0
    other: int = -1
    x: int = 0
    y: int = 0
    causes: list[str] = field(default_factory=list)  # see docs/reference/depth.md
    coplanar: bool = False
    gap: float | None = None  # by which the front's true depth leads, biases included
    step: float | None = None  # of the buffer
    distance: float | None = None  # the front's clip w, under a perspective projection
    apart: float | None = None  # how much more the rival's is
    budget: dict[str, float] | None = None  # what each stage adds to the lead
    cause: Cause | None = None  # the `causes` as one


@dataclass(frozen=True)
class Order:
    """The depth test of a frame."""

    format: str | None  # None where there is no buffer, and depths are compared as they are computed
    test: str
    contested: int  # pixels on which surfaces overlap
    fights: list[Fight]  # the largest first
    more_fights: int  # that are not listed
    lucky: int  # pixels that the right surface wins by less than a step, and may lose in the next frame
    shown_through: int  # pixels on which a bias pulls a surface through one that is truly nearer
    wrong_pixels: np.ndarray = field(repr=False, compare=False)  # (n, 2): x and y


def fights_among(case: Case, wrong: Contests, contested: Iterable[Contests]) -> tuple[list[Fight], int]:
    """The `wrong` samples by pair of surfaces, and how many pairs are left out."""
    if not len(wrong.x):
        return [], 0
    owner = np.append(owners(case), -1)
    within = (owner[wrong.front] == owner[wrong.rival]).any()
    part = np.append(connected_parts(case) if within else owners(case), -1)

    def pairs(at: Contests) -> np.ndarray:
        apart = owner[at.front] != owner[at.rival]
        front, rival = (np.where(apart, len(case) + 1 + owner[t], part[t]) for t in at[:2])
        return front.astype(np.int64) << 32 | rival

    def surface(triangles: np.ndarray, other: int) -> Surface:
        name = case.objects[owner[triangles[0]]].name if case.objects else ""
        return Surface(name, bool(owner[triangles[0]] != owner[other]), np.unique(triangles).tolist())

    def fight(at: Contests, met: int) -> Fight:
        triangle, other, x, y = (int(column[len(column) // 2]) for column in at[:4])
        front, rival = surface(at.front, other), surface(at.rival, triangle) if other >= 0 else None
        return Fight(front, rival, at.pixel_count(), met, bool(at.tied.all()), at, triangle, other, x, y)

    pair = pairs(wrong)
    keys, sizes = np.unique(pair, return_counts=True)
    met = dict.fromkeys(keys[np.argsort(-sizes, kind="stable")[:MOST_FIGHTS]].tolist(), 0)
    for band in contested:
        found = pairs(band)
        for key in met:
            met[key] += band.take((found == key) | (found == (key & LOW) << 32 | key >> 32)).pixel_count()
    return [fight(wrong.take(pair == key), pixels) for key, pixels in met.items()], len(keys) - len(met)
