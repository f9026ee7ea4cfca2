"""A frame drawn as a device would, in truth, or with any of its stages exact."""

from __future__ import annotations

from collections.abc import Container, Mapping
from fractions import Fraction
from functools import cached_property

import numpy as np

from precision.errors import InputError
from precision.graph.nodes import Graph
from precision.languages.shader import Shader
from precision.measuring.config import TYPES, Config
from precision.measuring.frames.choices import EVERYTHING, Choices, Rewrite, Stage, stages_of
from precision.measuring.frames.drawing import FrameDrawing
from precision.measuring.frames.planning import DrawStep
from precision.measuring.frames.rendered import Rendered
from precision.measuring.frames.stages import ReadyShader, Watch
from precision.measuring.frames.supplies import Kept
from precision.numbers import names
from precision.numbers.value import NumberType
from precision.scene.frames.build import in_draw
from precision.scene.frames.frame import Frame

FINEST_STEP = Fraction(1, 2**32)  # near 1, of a number type that a frame is drawn in


def _check_judged(option: str, number: NumberType | None) -> None:
    if number and number.spacing(Fraction(1)) < FINEST_STEP:
        raise InputError(
            f"{option}: a frame's truth is held in float64 between stages, which cannot judge {number.name}; "
            "use a type with at most 32 bits after the point, such as float32"
        )


class Renderer:
    """It keeps shaders, their traces, vertices and whole passes from one drawing to the next."""

    def __init__(self, frame: Frame, config: Config, kept: Kept | None = None) -> None:
        for option in (option for option, types in config.by_attribute.items() if types):
            raise InputError(f"{option}: in a frame a shader's own qualifiers give each name its type")
        for option in TYPES:
            _check_judged(option, getattr(config, option))
        _check_judged("mediump", names.number(frame.mediump))
        self.frame, self.config, self._kept = frame, config, kept or Kept(config)
        self._kept.alive.append(frame)

    def of(self, frame: Frame) -> Renderer:
        """The renderer of a changed frame. It shares what comes of the same draws and targets."""
        return Renderer(frame, self.config, self._kept)

    def stages(self) -> list[Stage]:
        return stages_of(self.frame)

    @cached_property
    def drawn(self) -> Rendered:
        return self.render()

    @cached_property
    def true(self) -> Rendered:
        return self.render(EVERYTHING)

    def render(
        self,
        exact: Container[Stage] = frozenset(),
        *,
        pixels: np.ndarray | None = None,
        watch: Watch | None = None,
        rewrite: Mapping[tuple[int, str], Rewrite] = {},
        shift: tuple[float, float] = (0, 0),
        hidden_too: bool = False,
    ) -> Rendered:
        """Draw the frame.

        Parameters
        ----------
        exact : the `stages` that run in float64 on their inputs as given. `EVERYTHING` gives the true frame.
        pixels : a (height, width) mask of the screen. Nothing else of the result is then right.
        watch : is given each batch of vertices and of fragments that is shaded in the last frame.
        rewrite : by a draw's index and a stage, what makes another graph of its shader's.
        shift : pixels to the right and down, by which primitives are moved. Post-processing adds a sixteenth.
        hidden_too : shade the fragments that fail a test or are drawn over, for the sake of `watch`.
        """
        self._kept.alive.extend(rewrite.values())
        choices = Choices(self.frame, exact, rewrite, (shift[0], shift[1]))
        return FrameDrawing(self._kept, choices, pixels, watch).run(hidden_too)

    def shader(self, index: int, stage: str) -> Shader:
        """A draw's shader, with its integers built in, and textures that have the layouts of its own."""
        return self._ready(index, stage).traced.shader

    def graph(self, index: int, stage: str, shader: Shader | None = None) -> Graph:
        """The graph of a draw's shader, or of another in its place. Targets are read as they start."""
        renderer = self.of(self.frame.with_draw(index, **{stage: shader})) if shader else self
        return renderer._ready(index, stage).graph

    def _ready(self, index: int, stage: str) -> ReadyShader:
        frame, draw = self.frame, self.frame.draw[index]
        supplies = FrameDrawing(self._kept, Choices(frame), None, None).supplies
        step = DrawStep(index, True, {buffer: hash((frame, buffer)) for buffer in frame.reads(draw)})
        with in_draw(draw):
            return supplies.ready(step, stage)
