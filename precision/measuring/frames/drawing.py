"""One drawing of a frame: its steps in order, each from its vertices to its targets."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from functools import cached_property, partial
from operator import attrgetter

import numpy as np

from precision.errors import InputError
from precision.graph.compiling.schedule import expect
from precision.languages.feeds import HIGHP
from precision.languages.given import as_literals
from precision.measuring.frames.assembling import Assembled, varyings_of
from precision.measuring.frames.buffers import Buffers
from precision.measuring.frames.choices import Choices
from precision.measuring.frames.copying import copy
from precision.measuring.frames.fragments import FragmentStage, Untested
from precision.measuring.frames.geometry import DrawnGeometry, Geometry, TrueGeometry
from precision.measuring.frames.merging import Merger
from precision.measuring.frames.planning import START, DrawStep, all_steps, needed_in_part, needed_steps
from precision.measuring.frames.rendered import Rendered
from precision.measuring.frames.running import FLOAT64
from precision.measuring.frames.stages import Batch, ReadyShader, Watch
from precision.measuring.frames.supplies import Kept, Supplies
from precision.measuring.frames.vertices import Assembly, Vertices
from precision.scene.frames.build import in_draw
from precision.scene.frames.frame import Box, depth_target, has_shaders

STEPS_PER_PIXEL = 2000  # about, for a frame of short shaders
LATER_SHIFT = 1 / 16  # of a shift, for all post-processing together: enough to break ties at its own edges


class FrameDrawing:
    """With a `mask`, only those pixels of the screen are wanted."""

    def __init__(self, kept: Kept, choices: Choices, mask: np.ndarray | None, watch: Watch | None) -> None:
        self.kept, self.choices, self.frame, self.mask, self.watch = kept, choices, choices.frame, mask, watch
        self.rendered = Rendered(self.frame)
        self.supplies = Supplies(kept, choices, self.rendered.buffers)
        self._repeated: dict[Hashable, list[Untested]] = {}  # the fragments that each frame has again
        self.start()

    def start(self) -> None:
        """Give a fresh start to each target that is not kept."""
        exact, buffers = self.choices.exact, self.rendered.buffers
        for name, target in self.frame.target.items():
            if not (target.keep and name in buffers):
                is_exact = ("color", name) in exact, ("depth", name) in exact
                buffers[name] = Buffers(self.frame, name, *is_exact, self.kept.config.settings.depth_rules)

    def run(self, hidden_too: bool) -> Rendered:
        expect(math.prod(self.frame.viewport) * self.frame.frames * STEPS_PER_PIXEL * (self.mask is None))
        is_kept = (lambda _: False) if self.watch else self.supplies.reuses  # a watcher sees every pass
        steps = needed_steps(self.frame, all_steps(self.choices), self.mask is None, is_kept)
        in_part = set() if self.mask is None else needed_in_part(self.frame, steps)
        for step in steps:
            if step.draw == START:
                self.start()
                for name in in_part:
                    self.rendered.buffers[name].wanted = self._around_mask.slices
                continue
            draw = self.frame.draw[step.draw]
            box = Box.of(draw.scissor, self.frame, depth_target(draw))
            box = box.within(Box.of(None, self.frame, depth_target(draw)))
            box = box if step.is_whole else box.within(self._around_mask)
            with in_draw(draw):
                if has_shaders(draw):
                    self._draw(step, box, hidden_too and step.is_last_frame)
                else:
                    copy(self.frame, step.draw, self.rendered.buffers, box)
        for buffers in self.rendered.buffers.values():
            buffers.finish()
        return self.rendered

    @cached_property
    def _around_mask(self) -> Box:
        assert self.mask is not None
        columns, rows = (np.flatnonzero(self.mask.any(axis=axis)).tolist() for axis in (0, 1))
        return Box(columns[0], rows[0], columns[-1] + 1, rows[-1] + 1) if rows else Box(0, 0, 0, 0)

    def _draw(self, step: DrawStep, box: Box, hidden_too: bool) -> None:
        """A draw that reads no target has the same fragments in every frame, and is shaded only once."""
        index, draw, watch = step.draw, self.frame.draw[step.draw], self.watch if step.is_last_frame else None
        mask, (vertex, vertices) = None if step.is_whole else self.mask, self._vertex_stage(step, watch)
        stage = self._fragment_stage(step, vertex, vertices, box)
        while stage and (index, box) not in self._repeated and stage.is_cut_short(mask):
            self.supplies.follow_further(stage.shader)
            stage = self._fragment_stage(step, vertex, vertices, box)
        if not stage:
            return
        blends_in = HIGHP if self.choices.way(index, "blend") == "drawn" else FLOAT64
        merger = Merger(index, draw, self.rendered.buffers, blends_in)
        repeats = not (step.reads or watch) and (not step.is_last_frame or (index, box) in self._repeated)
        batches: Iterable[Untested] = stage.untested(merger, mask, repeats or hidden_too)
        if repeats:
            if (index, box) not in self._repeated:
                self._repeated[index, box] = list(batches)
            batches = self._repeated[index, box]
        unsettled = sum(stage.merge(fragments, merger, watch) for fragments in batches)
        if step.is_last_frame:
            self.rendered.lost.update({index: stage.geometry.lost} if stage.geometry.lost else {})
            self.rendered.unsettled_in.update({index: unsettled} if unsettled else {})

    def _fragment_stage(
        self, step: DrawStep, vertex: ReadyShader, vertices: Vertices, box: Box
    ) -> FragmentStage | None:
        """None if no primitive comes near the box."""
        frame, draw, shift = self.frame, self.frame.draw[step.draw], self._shift(step, vertices)
        fragment = self.supplies.ready(step, "fragment")
        varyings = varyings_of(fragment.linked, vertex.traced, fragment.traced)
        kind = DrawnGeometry if self.choices.way(step.draw, "raster") == "drawn" else TrueGeometry

        def made() -> Geometry | None:
            assembled = Assembled(frame, draw, vertices, varyings, self.kept.config, shift, box)
            return kind(assembled) if len(assembled.case) else None

        key = vertex.key, frame.target[depth_target(draw)], varyings, kind, shift, box
        geometry = self.kept.memo.made(key, made, lambda made: made.bytes if made else 0)
        return FragmentStage(fragment, geometry) if geometry else None

    def _shift(self, step: DrawStep, vertices: Vertices) -> tuple[float, float]:
        """A pass over the whole of a picture that has moved already would move it again."""
        dx, dy = self.choices.shift
        if not ((dx or dy) and step.reads and vertices.fill_the_viewport):
            return dx, dy
        share = LATER_SHIFT / (self.frame.frames * self._passes)
        return dx * share, dy * share

    @cached_property
    def _passes(self) -> int:
        """The draws that read a target."""
        return sum(any(self.frame.reads(draw)) for draw in self.frame.draw)

    def _vertex_stage(self, step: DrawStep, watch: Watch | None) -> tuple[ReadyShader, Vertices]:
        draw, memo, provoking = self.frame.draw[step.draw], self.kept.memo, self.frame.provoking
        assembly = memo.made((draw, provoking), partial(Assembly.of, draw, provoking), attrgetter("bytes"))
        shader = self.supplies.ready(step, "vertex")
        if not any(name.startswith("gl_Position") for name in shader.traced.results):
            raise InputError(f"{shader.traced.shader.name} does not write gl_Position")

        def streams() -> list[np.ndarray]:
            given = (assembly.stream(draw, shader.traced.shader, feed) for feed in shader.traced.streams)
            return [as_literals(each, shader.linked.loaded["vertex"].literals) for each in given]

        while shader.traced.is_cut and shader.is_cut_short([streams()]):
            self.supplies.follow_further(shader)
            shader = self.supplies.ready(step, "vertex")
        vertices = memo.made(
            ("vertices", shader.key),
            lambda: Vertices(assembly, *shader.run(streams(), len(assembly.vertex))),
            attrgetter("bytes"),
        )
        if watch:
            inputs = [*shader.uniforms, *streams()]
            runs = assembly.instance, vertices.unsettled, assembly.vertex
            watch(Batch(step.draw, "vertex", shader.graph, inputs, vertices.results, *runs))
        return shader, vertices
