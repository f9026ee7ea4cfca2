"""A fight followed through the camera's motion, to find the least bias that ends it in every frame."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cache

import numpy as np

from precision.analysis.searching.neighbourhood import STEPS, Neighbourhood
from precision.measuring import Config, Measurement
from precision.scene.case import Case
from precision.scene.objects import Bias
from precision.truth import Truth, scatter
from precision.verdict import Fight, order_of

PIXELS = 4096  # drawn at random from each side of the fights, in each frame
MOVE = 0.01  # of the distance to the fight


class Fighters:
    """The surfaces of some fights, in a case and in seeded frames near it."""

    def __init__(self, case: Case, config: Config, fights: list[Fight]) -> None:
        depth = tuple(c for c in case.components if c.qualifier == "depth")
        self.case, self.config = replace(case.without_shader(), components=depth), config
        self.sides = [np.unique(np.concatenate([f.samples[side] for f in fights])) for side in (0, 1)]
        self.ranges = {"shift": Fraction(1, 2)}
        if case.camera and case.camera.eye and fights[0].distance:
            self.ranges = {"move": Fraction(f"{MOVE * abs(fights[0].distance):.2g}"), "turn": Fraction(1)}
        self._pixels = cache(self._scattered)

    def least(self, biased: Callable[[int], Callable[[Case], Case]], most: int, frames: int) -> int | None:
        """The least constant up to `most` with which `biased` fights in no frame."""
        least = 0
        for frame in range(frames + 1):

            def holds(constant: int, frame: int = frame) -> bool:
                return not self._fight(self._moved(biased(constant)(self.case), frame), self._pixels(frame))

            if holds(least):
                continue
            if not holds(most):
                return None
            enough = next(n for n in (min(least + 2**i, most) for i in range(64)) if holds(n))
            least = bisect_left(range(enough), True, least + 1, key=holds)
        return least

    def _moved(self, case: Case, frame: int) -> Case:
        near = Neighbourhood(case, np.arange(0), **self.ranges)
        return near.at(np.random.default_rng(frame).integers(-STEPS, STEPS + 1, near.size) * (frame > 0))

    def _scattered(self, frame: int) -> np.ndarray:
        moved, rng = self._moved(self.case, frame), np.random.default_rng(frame)
        spots = (scatter(Truth(moved.take(side)), PIXELS, rng)[:, 1:] for side in self.sides)
        return np.concatenate(list(spots))

    def _fight(self, case: Case, pixels: np.ndarray) -> bool:
        """Whether a surface that has a bias, or that fought, fights another."""
        involved = case.per_triangle("bias") != Bias()
        involved[self.sides[0]] = True
        order = order_of(Measurement(case, self.config), 0, pixels)
        rivals = (np.concatenate(fight.samples[:2]) for fight in order.fights if fight.rival)
        return bool(order.lucky) or any(involved[triangles].any() for triangles in rivals)
