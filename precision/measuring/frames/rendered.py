"""A frame's targets once it is drawn."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from precision.languages.sampling.formats import srgb_encoded
from precision.measuring.frames.buffers import NAN, UNSETTLED, Buffers, at_any_sample
from precision.scene.frames.frame import Frame
from precision.scene.frames.schema import SCREEN


@dataclass(frozen=True, eq=False)
class Rendered:
    """Each array has a row for each of its target's, with the top row first."""

    frame: Frame
    buffers: dict[str, Buffers] = field(default_factory=dict)
    # By the index of a draw, in the last frame:
    lost: Counter[int] = field(default_factory=Counter)  # primitives with a position that is not finite
    unsettled_in: Counter[int] = field(default_factory=Counter)  # fragments with no settled truth

    @cached_property
    def picture(self) -> np.ndarray:
        """(height, width, 3): the screen as it is displayed, from 0 to 1."""
        shown = self.color()[..., :3].clip(0, 1)
        return srgb_encoded(shown) if self.frame.screen.color == "srgb8" else shown

    def color(self, target: str = SCREEN) -> np.ndarray:
        """(height, width, 4), with the samples resolved."""
        return self.buffers[target].resolved()

    def depth(self, target: str = SCREEN) -> np.ndarray:
        """At each pixel's first sample."""
        return self.buffers[target].depth[..., 0]

    def writer(self, target: str = SCREEN) -> np.ndarray:
        """The index of the last draw to write each pixel's colour, or −1. A blit passes on its source's."""
        return at_any_sample(self.buffers[target].writer)

    def nan(self, target: str = SCREEN) -> np.ndarray:
        """Where a NaN reached the store, which may have made a number of it."""
        return at_any_sample(self.buffers[target].flags & NAN) > 0

    def unsettled(self, target: str = SCREEN) -> np.ndarray:
        """Where the truth of a shader was not settled, and float64 stands in for it."""
        return at_any_sample(self.buffers[target].flags & UNSETTLED) > 0
