"""What a drawing's steps are supplied with: shaders on their textures, made once and kept."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter
from pathlib import Path

import numpy as np

from precision.languages.sampling.texture import Texture
from precision.measuring.config import Config
from precision.measuring.frames.buffers import Buffers
from precision.measuring.frames.choices import Choices
from precision.measuring.frames.linking import Linked, ShaderLibrary
from precision.measuring.frames.memo import Memo
from precision.measuring.frames.planning import DrawStep, settings_of
from precision.measuring.frames.stages import ReadyShader
from precision.measuring.frames.textures import Snapshot, given_texture, state_in, target_texture
from precision.scene.frames.frame import DEPTH
from precision.scene.frames.schema import Binding
from precision.scene.keys import place

FIRST_TURNS = 2  # that a long loop is followed for
MORE_TURNS = 4  # times as many, whenever they are too few


@dataclass(frozen=True, eq=False)
class Kept:
    """What the drawings of a frame, and of frames made from it, share."""

    config: Config
    library: ShaderLibrary = field(default_factory=ShaderLibrary)
    textures: dict[Hashable, Texture] = field(default_factory=dict)
    turns: dict[Path, int] = field(default_factory=dict)  # of each shader's loops; see `UpTo`
    memo: Memo = field(default_factory=Memo)
    alive: list[object] = field(default_factory=list)  # while one lives, nothing else can have its hash


class Supplies:
    """For one drawing, whose targets are the `buffers`."""

    def __init__(self, kept: Kept, choices: Choices, buffers: Mapping[str, Buffers]) -> None:
        self.kept, self.choices, self.frame, self.buffers = kept, choices, choices.frame, buffers
        self._reused: dict[int, Snapshot] = {}  # of earlier drawings, by version

    def reuses(self, version: int) -> bool:
        """Whether an earlier drawing left this version of a buffer. If so it is held on to."""
        if (kept := self.kept.memo.get(version)) is not None:
            self._reused[version] = kept
        return version in self._reused

    def follow_further(self, shader: ReadyShader) -> None:
        self.kept.turns[shader.traced.shader.path] *= MORE_TURNS

    def _linked(self, step: DrawStep) -> Linked:
        draw, device = self.frame.draw[step.draw], (self.frame.mediump, self.frame.accuracy)
        link = partial(Linked, draw, self.kept.library, *device)
        return self.kept.memo.made(("linked", draw, device), link, attrgetter("bytes"))

    def ready(self, step: DrawStep, stage: str) -> ReadyShader:
        linked, exact = self._linked(step), self.choices.exact
        bindings = {name: linked.draw.textures[name] for name in linked.samplers(stage)}
        sources = tuple(
            step.reads.get(name) or (self.frame.texture[name], ("texture", name) in exact)
            for binding in bindings.values()
            for name in binding.texture
        )
        chosen = self.choices.of_stage(step.draw, stage)
        turns = self.kept.turns.setdefault(linked.shader(stage).path, FIRST_TURNS)
        key = linked.draw, stage, settings_of(self.frame), chosen, sources, turns

        def made() -> ReadyShader:
            way, rewrite = self.choices.way(step.draw, stage), self.choices.rewrite.get((step.draw, stage))
            textures, unsettled, ports = {}, {}, linked.shader(stage).inputs
            for name, binding in bindings.items():
                with place(f"textures: {name}"):
                    textures[name] = self._texture(step, binding, ports[name].type.image)
                masks = [each.unsettled for each in self._snapshots(step, binding)]
                if any(map(np.any, masks)):
                    marks = [mask.astype(np.float64) for mask in masks]
                    unsettled[name] = target_texture(
                        self.frame, binding, marks, textures[name].kind, True
                    ).rows
            return ReadyShader(linked, stage, textures, unsettled, way, rewrite, turns, key)

        return self.kept.memo.made(key, made, attrgetter("bytes"))

    def _texture(self, step: DrawStep, binding: Binding, kind: str) -> Texture:
        name, state, exact = binding.texture[0], state_in(self.frame, binding), self.choices.exact
        if table := self.frame.texture.get(name):
            key = table, state, bool(table.format) and ("texture", name) in exact
            if key not in self.kept.textures:
                self.kept.textures[key] = given_texture(*key)
            return self.kept.textures[key]
        is_exact = ("depth" if name.endswith(DEPTH) else "color", name.removesuffix(DEPTH)) in exact
        layers = [each.texels for each in self._snapshots(step, binding)]
        return self.kept.memo.made(
            (tuple(step.reads[buffer] for buffer in binding.texture), state, kind),
            partial(target_texture, self.frame, binding, layers, kind, is_exact),
            lambda texture: sum(level.nbytes for level in texture.levels),
        )

    def _snapshots(self, step: DrawStep, binding: Binding) -> list[Snapshot]:
        return [self._snapshot(name, step.reads[name]) for name in binding.texture if name in step.reads]

    def _snapshot(self, buffer: str, version: int) -> Snapshot:
        if version in self._reused:
            return self._reused[version]
        take = partial(Snapshot.of, self.buffers[buffer.removesuffix(DEPTH)], buffer)
        return self.kept.memo.made(version, take, attrgetter("bytes"))
