"""A banked floor drawn along staircases or along rows, and how far each pixel's texel is from its place."""

from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.errors import InputError
from precision.studies._edge import Lens, carriers
from precision.studies._floor import Surface
from precision.studies._walk import Walk, coverage
from precision.study.sweeps import length

LEAST_BELOW_HORIZON = 2  # pixels; nearer than this, a span's ideal line may pass above the horizon


class BankedFloor:
    """`chosen` picks pixels in the order in which the staircase draws them."""

    def __init__(
        self, lens: Lens, eye_height: Any, bank: Any, far_limit: Any, texels_per_m: float = 1
    ) -> None:
        if lens.focal * Fraction(eye_height) < LEAST_BELOW_HORIZON * far_limit:
            raise InputError(f"far_limit {far_limit} is within {LEAST_BELOW_HORIZON} px of the horizon")
        self.lens, self.texels_per_m, self.surface = lens, texels_per_m, Surface.floor(eye_height, bank)
        self.case = self.surface.case(lens, far_limit)
        self.covered = coverage(self.case)
        if not self.covered.any():
            raise InputError(
                f"at a bank of {bank}°, no floor nearer than far_limit {far_limit} is in the frame"
            )
        self.walk = Walk.over(self.covered, self.surface.level)
        self.span, self.step = self.walk.steps()

    def by_rows(self, number: str, chosen: slice, method: str) -> pd.DataFrame:
        x, y = self.walk.pixels(self.span[chosen], self.step[chosen])
        drawn = pr.measure_points(self.case, x + 0.5, y + 0.5, 0, number, method, planes=())
        return self._errors((x, y), drawn)

    def by_staircase(self, number: str, chosen: slice, pixel_ends: bool = False) -> pd.DataFrame:
        """Each span stepped along its ideal line, or else along the chord between its end pixels' centres."""
        walk, span, i = self.walk, self.span[chosen], self.step[chosen]
        start, slope = walk.ideal[walk.first], np.full(len(walk.line), walk.slope)
        if pixel_ends:
            start = walk.stairs[walk.first]
            slope = (walk.stairs[walk.stop - 1] - start) / np.maximum(walk.stop - 1 - walk.first, 1)

        def point(span: Any, i: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return walk.on_screen(
                i + 0.5, walk.line[span] + start[span] + (i - walk.first[span]) * slope[span] + 0.5
            )

        # The carriers reach half a step past the end pixels, so that a span of one pixel has a length too.
        ends = np.stack(point(np.s_[:, None], np.stack([walk.first, walk.stop], axis=1) - 0.5), axis=-1)
        edges = self.surface.points(self.lens, ends - np.array(self.lens.centre, float))
        case = carriers(self.lens, edges, **self.surface.texture(edges))
        # Rounding can leave a point outside the frame, by a last bit at most.
        x, y = (np.clip(c, 0, size) for c, size in zip(point(span, i), case.viewport, strict=True))
        drawn = pr.measure_points(case, x, y, span, number, "affine", planes=())
        return self._errors(walk.pixels(span, i), drawn)

    @np.errstate(all="ignore")  # what a coarse type overflows stays NaN, and is counted
    def _errors(self, pixels: tuple[np.ndarray, np.ndarray], drawn: pd.DataFrame) -> pd.DataFrame:
        (x, y), (u, v) = pixels, drawn["value"].to_numpy().reshape(-1, 2).T
        centres = np.stack([x, y], axis=1) + 0.5
        true = self.surface.texture(
            self.surface.points(self.lens, centres - np.array(self.lens.centre, float))
        )
        dx, dy = (self.lens.project(self.surface.at(u, v)) - centres).T
        errors = {"px": length(dx, dy), "texels": length(u - true["u"], v - true["v"]) * self.texels_per_m}
        return pd.DataFrame({"x": x, "y": y, "u": u, "v": v, "v_true": true["v"], **errors})
