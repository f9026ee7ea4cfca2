"""A banked floor drawn along staircases or along rows, and how far each pixel's texel is from its place."""

from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

import precision as pr
from precision.studies.scenes.edges import Lens, carriers
from precision.studies.scenes.planes import Surface
from precision.studies.scenes.walks import Walk, coverage
from precision.study.exact import fractions
from precision.study.sweeps import length

LEAST_BELOW_HORIZON = 2  # pixels; nearer than this, a span's ideal line may pass above the horizon


class BankedFloor:
    """`chosen` picks pixels in the order in which the staircase draws them."""

    def __init__(
        self, lens: Lens, eye_height: Any, bank: Any, far_limit: Any, texels_per_m: float = 1
    ) -> None:
        if lens.focal * Fraction(eye_height) < LEAST_BELOW_HORIZON * far_limit:
            raise pr.InputError(f"far_limit {far_limit} is within {LEAST_BELOW_HORIZON} px of the horizon")
        self.lens, self.texels_per_m, self.surface = lens, texels_per_m, Surface.floor(eye_height, bank)
        self.case = self.surface.case(lens, far_limit)
        self.covered = coverage(self.case)
        if not self.covered.any():
            raise pr.InputError(
                f"at a bank of {bank}°, no floor nearer than far_limit {far_limit} is in the frame"
            )
        self.walk = Walk.over(self.covered, self.surface.level)
        self.span, self.step = self.walk.steps()

    def by_rows(self, number: str, chosen: slice, method: str) -> pd.DataFrame:
        return self._judged(chosen, self._at_centres(chosen, number, method))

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
        edges = self.surface.points(self.lens, fractions(ends) - self.lens.centre)
        case = carriers(self.lens, edges, **self.surface.texture(edges))
        # Rounding can leave a point outside the frame, by a last bit at most.
        x, y = (np.clip(c, 0, size) for c, size in zip(point(span, i), case.viewport, strict=True))
        drawn = pr.measure_points(case, x, y, span, number, "affine", planes=())
        # Each pixel shows the value drawn on the line, but is judged by the truth at its own centre.
        true = self._at_centres(chosen, "float64", "plane")["truth"]
        return self._judged(chosen, drawn.assign(truth=true, error=drawn["truth"] - true + drawn["error"]))

    def _at_centres(self, chosen: slice, number: str, method: str) -> pd.DataFrame:
        x, y = self.walk.pixels(self.span[chosen], self.step[chosen])
        return pr.measure_points(self.case, x + 0.5, y + 0.5, 0, number, method, planes=())

    @np.errstate(all="ignore")  # what a coarse type overflows stays NaN, and is counted
    def _judged(self, chosen: slice, table: pd.DataFrame) -> pd.DataFrame:
        """From an error table of u and v, a row for each pixel with its error on screen and in texels."""
        x, y = self.walk.pixels(self.span[chosen], self.step[chosen])
        (u, v), (_, depth), (du, dv), (first, second) = (
            table[column].to_numpy().reshape(-1, 2).T for column in ("value", "truth", "error", "status")
        )
        # The texel drawn lies this far away in view space. Projecting that step itself cancels no digits.
        step = np.outer(du, np.float64(self.surface.across)) + np.outer(dv, np.float64(self.surface.ahead))
        ray = self.lens.rays(np.stack([x, y], axis=1) + 0.5 - np.float64(self.lens.centre))
        dx, dy, _ = (step - ray * step[:, 2:]).T * float(self.lens.focal) / (depth + step[:, 2])
        errors = {"px": length(dx, dy), "texels": length(du, dv) * self.texels_per_m}
        status = np.where(first == "ok", second, first)
        return pd.DataFrame({"x": x, "y": y, "u": u, "v": v, "depth_m": depth, **errors, "status": status})
