"""A draw's two shaders joined to what the draw gives them: uniforms, textures, attributes and each other."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from precision.errors import InputError, unknown
from precision.graph.nodes import Node
from precision.graph.tracing import Shape, component_name, trace_kernel
from precision.languages import SHADER_STAGES
from precision.languages.feeds import HIGHP, Feed, Traced, traced
from precision.languages.given import as_literals, rounded_literals
from precision.languages.sampling.texture import Texture
from precision.languages.shader import NoOutput, Shader, read_shader
from precision.languages.spirv.flow import Foresight, Turn
from precision.languages.spirv.interface import Port
from precision.languages.variables import with_highp
from precision.numbers.literal import exact_array
from precision.scene.frames.frame import array_of
from precision.scene.frames.schema import Draw
from precision.scene.keys import place

VERTEX_NUMBER = ("gl_VertexID", "gl_VertexIndex")
INSTANCE_NUMBER = ("gl_InstanceID", "gl_InstanceIndex")
PIXEL_INPUTS = ("gl_FragCoord", "gl_FrontFacing", "gl_PointCoord")
SHORT_TRACE = 10_000  # operations
NOTHING = "nothing"  # the result of a shader that writes none


class UpTo(Foresight):
    """Once a trace is long, it follows a loop that pixels leave one by one for only so many turns."""

    def __init__(self, turns: int) -> None:
        super().__init__({})
        self.turns, self._start = turns, _nodes_made()

    def may_end(self, loop: int, turns: int) -> bool:
        return turns >= self.turns and _nodes_made() - self._start > SHORT_TRACE

    def holds_nowhere(self, conditions: Sequence[Turn]) -> bool:
        return True  # until a run shows otherwise


def _nodes_made() -> float:
    return Node("constant", HIGHP).order


class ShaderLibrary:
    """Each shader is compiled once, and traced once for each layout of its textures and set of integers."""

    def __init__(self) -> None:
        self._shaders: dict[Hashable, LoadedShader] = {}

    def loaded(self, draw: Draw, stage: str, mediump: Any, accuracy: str | None) -> LoadedShader:
        given: Path | Shader = getattr(draw, stage)
        highp, clamped = (draw.highp, draw.clamp_pow) if stage == "fragment" else ([], [])
        key = given, stage, repr([mediump, accuracy, draw.defines, draw.includes, highp, clamped])
        if key not in self._shaders:
            if isinstance(given, Shader):
                shader = replace(given, fixed=None)
            else:
                options = {"defines": draw.defines, "includes": draw.includes, "entry": stage}
                shader = with_highp(read_shader(given, mediump, **options), highp)  # type: ignore[arg-type]
            self._shaders[key] = LoadedShader(
                replace(shader, clamped=shader.clamped | frozenset(clamped), accuracy=accuracy)
            )
        return self._shaders[key]


class LoadedShader:
    """A shader, and what is worked out once for all its draws."""

    def __init__(self, shader: Shader) -> None:
        self.shader, self.literals = shader, rounded_literals(shader.module)
        self.traces: dict[Hashable, Traced] = {}

    @cached_property
    def ports(self) -> dict[str, Port]:
        """What a draw can give, by name. A member of a block goes by the block's own name too."""
        module, ports = self.shader.module, dict[str, Port]()
        for port in self.shader.inputs.values():
            if port.storage == "uniform" or self.shader.stage == "vertex":
                block = module.names.get(module.variables[port.variable].type.parts[0].id)
                member = port.name.removeprefix(module.names.get(port.variable, "")).lstrip(".")
                ports |= {f"{block}.{member}": port} if block else {}
                ports[port.name] = port
        return ports


class Linked:
    """One draw's shaders, with the uniforms of each by their ports' names."""

    def __init__(self, draw: Draw, library: ShaderLibrary, mediump: Any, accuracy: str | None = None) -> None:
        self.draw = draw
        self.loaded = {stage: library.loaded(draw, stage, mediump, accuracy) for stage in SHADER_STAGES}
        ports = self.loaded["fragment"].ports | self.loaded["vertex"].ports
        given = {"uniforms": draw.uniforms, "textures": draw.textures}
        for key, names in (given | {"vertices": draw.vertices, "per_instance": draw.per_instance}).items():
            with place(key):
                for name in names:
                    _check_place(key, name, ports)
        with place("uniforms"):
            self.uniforms = {stage: dict(self._uniforms(self.loaded[stage])) for stage in SHADER_STAGES}

    def _uniforms(self, loaded: LoadedShader) -> Iterator[tuple[str, np.ndarray]]:
        for name, given in self.draw.uniforms.items():
            if port := loaded.ports.get(name):
                values = _in_shape(exact_array(array_of(given)), port)
                is_float = port.kind == "float"
                yield port.name, np.asarray(as_literals(values, loaded.literals)) if is_float else values

    @property
    def bytes(self) -> int:
        return 100 * sum(x.size + 1 for uniforms in self.uniforms.values() for x in uniforms.values())

    def shader(self, stage: str) -> Shader:
        return self.loaded[stage].shader

    def samplers(self, stage: str) -> list[str]:
        return [name for name in self.draw.textures if name in self.loaded[stage].ports]

    def trace(self, stage: str, textures: Mapping[str, Texture], turns: int) -> Traced:
        """Its uniforms are inputs, so draws share it. It may read other textures of the same layouts."""
        shader, uniforms, traces = self.shader(stage), self.uniforms[stage], self.loaded[stage].traces
        whole = {name: x for name, x in uniforms.items() if shader.inputs[name].kind != "float"}
        floats, streams = frozenset(uniforms.keys() - whole.keys()), self._streams(stage)
        layouts = tuple((name, texture.layout) for name, texture in textures.items())
        key = turns, floats, streams, layouts, tuple((name, *x.flat) for name, x in whole.items())

        def feed_of(port: Port, index: Shape) -> Feed | None:
            feed = Feed(component_name(port.name, index, port.shape), port.name, index, port.name in floats)
            return feed if feed.is_uniform or port.name in streams else None

        if key not in traces:
            shader = shader.fixing({**whole, **textures})[0]
            try:
                traces[key] = traced(shader, feed_of, lambda _: UpTo(turns))
            except NoOutput:
                traces[key] = Traced(shader, trace_kernel(lambda: {NOTHING: 0}, HIGHP, {}))
        return traces[key]

    def _streams(self, stage: str) -> frozenset[str]:
        if stage == "fragment":
            return frozenset([*self.varyings, *PIXEL_INPUTS])
        return frozenset([*self.draw.vertices, *self.draw.per_instance, *VERTEX_NUMBER, *INSTANCE_NUMBER])

    @cached_property
    def varyings(self) -> dict[str, Port]:
        """For each input of the fragment shader, the vertex shader's output of its name or its location."""
        vertex, fragment = map(self.shader, SHADER_STAGES)
        by_name = {} if fragment.module.language else vertex.outputs  # in HLSL and WGSL, names are local
        has_locations = not (by_name and fragment.text) or re.search(r"location[^;]*\bin\b", fragment.text)
        located = {_location(vertex, port): port for port in vertex.outputs.values() if has_locations}
        found = {
            name: by_name.get(name) or located.get(_location(fragment, port))
            for name, port in fragment.inputs.items()
            if port.storage == "in" and not name.startswith("gl_")
        }
        for name, port in found.items():
            if port and port.shape != fragment.inputs[name].shape:
                raise InputError(f"the varying {name} has another type in each of the two shaders")
        return {name: port for name, port in found.items() if port}


def _location(shader: Shader, port: Port) -> Hashable:
    return shader.module.locations.get(port.variable), port.path


def _check_place(key: str, name: str, ports: Mapping[str, Port]) -> None:
    if name not in ports:
        raise unknown("input", name, ports)
    port = ports[name]
    belongs = ["vertices", "per_instance", "uniforms"] if port.storage == "in" else ["uniforms"]
    if key not in (belongs := ["textures"] if port.kind == "image" else belongs):
        raise InputError(f"{name} belongs in {belongs[0]}")


def _in_shape(values: np.ndarray, port: Port) -> np.ndarray:
    """One number serves for all, and an array that is given in part ends in zeros."""
    shape = port.shape
    if values.size == math.prod(shape) and (values.ndim < 2 or values.shape[-2:] == shape[-2:]):
        return values.reshape(shape)
    if not values.ndim:
        return np.broadcast_to(values, shape)
    if port.type.kind == "array" and values.shape[1:] == shape[1:] and len(values) < shape[0]:
        return np.concatenate([values, np.zeros((shape[0] - len(values), *shape[1:]))])
    raise InputError(f"{port.name} has the shape {shape}, not {values.shape}")
