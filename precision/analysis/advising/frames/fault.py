"""What the cures of a frame are tried on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from precision.measuring import Batch, Renderer
from precision.scene.frames.frame import Frame
from precision.verdict import FrameInquiry, Keeper, Runs, Symptom, evenly

SAMPLES = 1024  # of each batch of a shader's runs


@dataclass(frozen=True)
class Fault:
    """One of the stages that cause a symptom."""

    inquiry: FrameInquiry
    symptom: Symptom
    kind: str
    name: str  # of a draw, a target or a texture

    @property
    def renderer(self) -> Renderer:
        return self.inquiry.renderer

    @property
    def frame(self) -> Frame:
        return self.renderer.frame

    @property
    def shader_of(self) -> int | None:
        """The index of the draw, if the stage is one of its shaders."""
        return self.frame.index(self.name) if self.kind in ("vertex", "fragment") else None

    @cached_property
    def runs(self) -> dict[str, Runs]:
        """Some of each shader of that draw, among them those at the symptom."""

        def wanted(batch: Batch) -> np.ndarray | None:
            return evenly(np.arange(len(batch.instance)), SAMPLES) if batch.draw == self.shader_of else None

        screen = self.inquiry.screen
        pixels = screen.wrong | (screen.status > 0)
        pixels.flat[evenly(np.arange(pixels.size), SAMPLES)] = True
        self.renderer.render(pixels=pixels, watch=(keeper := Keeper(wanted)))
        return {
            stage: each.take(evenly(np.arange(len(each)), SAMPLES))
            for (_, stage), each in keeper.runs.items()
        }
