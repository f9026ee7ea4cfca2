"""A frame drawn again on a few pixels, with only some of its stages rounding."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from precision.graph.nodes import Graph
from precision.measuring import Rendered, Renderer
from precision.verdict.frames.runs import evenly
from precision.verdict.frames.screen import Screen
from precision.verdict.policy import FAINT
from precision.verdict.symptom import Spot

Stage = tuple[str, str]  # a kind, and the name of a draw, a target or a texture
Rewrites = Mapping[tuple[int, str], Callable[[Graph], Graph]]

BLOCKS, BLOCK = 8, 8  # squares that a symptom is drawn again on, and their side in pixels


@dataclass(frozen=True, eq=False)
class Redraws:
    """Of one symptom. They take whole squares: any change would mend half of a fight's own pixels by luck."""

    renderer: Renderer
    rewrites: Rewrites
    screen: Screen
    spot: Spot
    wrong: np.ndarray  # the symptom's pixels
    is_nan: bool
    _errors: dict[frozenset[Stage], float] = field(default_factory=dict)

    @property
    def pixels(self) -> np.ndarray:
        y, x = np.divmod(evenly(np.flatnonzero(self.wrong), BLOCKS - 1), self.wrong.shape[1])
        mask = np.zeros_like(self.wrong)
        for left, top in np.array([[self.spot.x, *x], [self.spot.y, *y]]).T // BLOCK * BLOCK:
            mask[top : top + BLOCK, left : left + BLOCK] = True
        return mask

    @property
    def at_spot(self) -> "Redraws":
        """Those of only the square with the worst pixel."""
        return replace(self, wrong=np.zeros_like(self.wrong), _errors={})

    def render(self, rounding: Collection[Stage], more: Rewrites | None = None, **how: Any) -> Rendered:
        exact = frozenset(self.renderer.stages()).difference(rounding)
        return self.renderer.render(
            exact, pixels=self.pixels, rewrite={**self.rewrites, **(more or {})}, **how
        )

    def error_with(self, rounding: Collection[Stage]) -> float:
        if (key := frozenset(rounding)) not in self._errors:
            self._errors[key] = self.error_in(self.render(key)) if key else 0
        return self._errors[key]

    def error_in(self, rendered: Rendered) -> float:
        """No pixel counts for more than the symptom's typical one, lest an edge's flip outweigh them all."""
        pixels = self.pixels
        if self.is_nan:
            return float(rendered.nan()[pixels].sum())
        sizes = np.nan_to_num(abs(rendered.picture[pixels] - self.screen.true[pixels]).max(axis=1))
        typical = np.median(self.screen.size[self.wrong])
        return float(np.fmin(sizes, typical)[sizes >= FAINT].sum())
