"""`pr.read_shader`: a vertex or fragment shader as a kernel."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from pathlib import Path
from typing import Any

import numpy as np

from precision.errors import InputError, unknown
from precision.graph.accuracy import api_named
from precision.graph.drivers import simplified
from precision.graph.inexact import on_worst_device
from precision.graph.nodes import Graph, Node, behind
from precision.graph.source import Site
from precision.graph.tracing import Shape, TooLong, component_name
from precision.graph.wraps import repeating
from precision.languages import HLSL, glsl, wgsl
from precision.languages.given import (
    as_literals,
    collapsed,
    has_range,
    nested,
    rounded_literals,
    whole_numbers,
)
from precision.languages.hlsl import compiler as hlsl
from precision.languages.sampling.texture import Texture
from precision.languages.spirv.derivatives import Quad, at_pixel
from precision.languages.spirv.flow import Foresight
from precision.languages.spirv.hooked import Hook, HookedInterpreter
from precision.languages.spirv.integers import as_integer
from precision.languages.spirv.interface import Port, initial_values, ports
from precision.languages.spirv.interpreter import CUT_SHORT, DISCARDED, Interpreter
from precision.languages.spirv.module import Module, Place, located
from precision.languages.spirv.precise import unprotected
from precision.languages.spirv.specializing import specialized
from precision.languages.spirv.textures import Sampler
from precision.languages.spirv.values import (
    UNSET,
    alike,
    choose,
    element,
    invert,
    scalars,
    with_element,
)
from precision.languages.stated import Guess, allows, resolved, stated_inputs
from precision.numbers import names
from precision.numbers.functions import cast
from precision.numbers.scope import scope
from precision.numbers.value import TRACING, NumberType, Value, floor, stack

STEPS = ("_dx", "_dy")  # after a varying's name: how much it changes from one pixel to the next

Source = Callable[[Port, Shape], Any]  # one scalar of an input, or None if it is not given


class NoOutput(InputError):
    """A shader has nothing to measure. It can still draw depth."""


@dataclass(frozen=True, eq=False)
class Shader:
    """A kernel whose inputs are a shader's own, and whose results are its outputs and texture coordinates."""

    path: Path
    module: Module
    mediump: NumberType
    relaxed: frozenset[Place]  # what runs in that type
    text: str | None = None  # of a source file
    defines: Mapping[str, Any] = field(default_factory=dict)
    includes: tuple[Path, ...] = ()
    fixed: Mapping[str, Any] | None = None  # the textures, integers and bools that are built in; see `fixing`
    samples: Mapping[str, np.ndarray] = field(default_factory=dict)  # they tell when an open loop has ended
    clamped: frozenset[int] = frozenset()  # lines on which `pow` takes max(x, 0) for its base
    hook: Hook | None = None  # which sees every result, and may change it
    guessed: Mapping[str, Guess] = field(default_factory=dict)  # the inputs that nobody stated
    preludes: tuple[Path, ...] = ()
    entry: str | None = None  # as it was asked for
    simplified: bool = False  # whether it runs as a driver's compiler rewrites it
    accuracy: str | None = None  # the API, if its built-ins are as wrong as that allows

    sample_count = 10_000  # of its ranges, for `precision measure`

    def __repr__(self) -> str:
        return f"<{self.stage} shader {self.path}>"

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def stage(self) -> str:
        return self.module.stage

    @cached_property
    def inputs(self) -> dict[str, Port]:
        return {port.name: port for port in ports(self.module, ("in", "uniform"))}

    @cached_property
    def outputs(self) -> dict[str, Port]:
        return {port.name: port for port in ports(self.module, ("out",))}

    @cached_property
    def takes_derivatives(self) -> bool:
        """Whether it needs its neighbours: for dFdx and the like, or to pick a level of a fixed texture."""
        textures = (x for x in (self.fixed or {}).values() if isinstance(x, Texture))
        picks_levels = self.module.picks_levels and any(texture.needs_lod for texture in textures)
        return self.module.takes_derivatives or picks_levels

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        shapes = {name: port.shape for name, port in self.inputs.items()}
        steps = STEPS if self.takes_derivatives else ()
        return shapes | {name + step: shapes[name] for name in shapes if self._steps(name) for step in steps}

    @property
    def input_types(self) -> dict[str, NumberType]:
        """Of the inputs that are mediump."""
        floats = (port for port in self.inputs.values() if port.kind == "float")
        return {port.name: self.mediump for port in floats if port.place in self.relaxed}

    @property
    def offsets(self) -> dict[str, float]:
        """Integers and bools are whole numbers, and the window position is a pixel's centre."""
        whole = (port for port in self.inputs.values() if port.kind in ("int", "bool"))
        names = (component_name(port.name, i, port.shape) for port in whole for i in np.ndindex(port.shape))
        centre = 0.0 if self.module.whole_pixel_centres else 0.5
        return dict.fromkeys(names, 0.0) | {"gl_FragCoord.x": centre, "gl_FragCoord.y": centre}

    def _steps(self, name: str) -> bool:
        """Whether an input changes from one pixel of a quad to the next."""
        port = self.inputs[name]
        return self.takes_derivatives and port.storage == "in" and port.kind == "float"

    @property
    def narrow_types(self) -> dict[str, str]:
        """The number type of each word for fewer than 32 bits, such as mediump, in which anything runs."""
        module, found = self.module, dict[str, str]()
        for each in (x for function in module.functions.values() for x in function.instructions):
            place = each.ids[0] if each.op == "Store" else each.id
            if place in module.type_of and (type := module.type_at(place).scalar).kind == "float":
                if type.width == 16 and not module.halves_are_mediump:
                    found["f16" if module.language else "float16_t"] = "float16"
                elif place in self.relaxed:
                    found["half" if module.language == "hlsl" else "mediump"] = self.mediump.name
        return found

    def with_text(self, text: str) -> Shader:
        """Another source, compiled as this one was."""
        module = _compiled(text, self.path, self.defines, self.includes, self.preludes, self.entry)
        return replace(self, text=text, module=module, relaxed=frozenset(module.relaxed))

    def fixing(self, inputs: Mapping[str, Any], ranges: bool = False) -> tuple[Shader, dict[str, Any]]:
        """The shader with its textures, and its integers that are the same throughout, built in; and the
        other inputs. With `ranges`, a tuple is a range, and stays an input; and the source's
        `// precision:` comments give what `inputs` lacks."""
        if self.fixed is not None:
            return self, dict(inputs)
        fixed, others, literals = dict[str, Any](), dict[str, Any](), rounded_literals(self.module)
        shapes = replace(self, fixed={name: x for name, x in inputs.items() if isinstance(x, Texture)}).shapes
        for name, x in (stated_inputs(self.module, shapes, inputs) if ranges else inputs).items():
            if name not in shapes:
                raise InputError(f"{self.name}: {unknown('input', name, shapes)}")
            port, shape = self.inputs.get(name), shapes[name]
            x = nested(resolved(name, x, shape, bool(port and port.kind == "image")), shape) if ranges else x
            plain = collapsed(x) if ranges else x
            if port is None or port.kind == "float":
                others[name] = as_literals(x, literals, ranges)
            elif (ranges and has_range(plain)) or (built_in := _built_in(plain, port)) is None:
                others[name] = x
            else:
                fixed[name] = built_in
        return replace(self, fixed=fixed), others

    def sampled(self, samples: Mapping[str, np.ndarray]) -> Shader:
        """The shader, knowing the exact arrays that it is about to be run on."""
        return replace(self, samples=samples)

    def __call__(self, /, **inputs: Value) -> dict[str, Value]:
        if TRACING.get(None) is None:
            raise InputError("run a shader with pr.evaluate(shader, 'float32', ...) or pr.measure_kernel")
        samples = {
            node: self.samples[name][..., *node.index]
            for name, x in inputs.items()
            if name in self.samples
            for node in x.data.flat
        }
        return self.run(partial(self._given, inputs), Quad(), Foresight(samples))

    def _given(self, inputs: Mapping[str, Value], port: Port, index: Shape) -> Any:
        def part(name: str) -> Value:
            return TRACING.get().of(inputs[name])[index] if name in inputs else missing(name)

        if port.name not in inputs:
            return None
        if not self._steps(port.name):
            return part(port.name)
        x, across, down = part(port.name), *(part(port.name + step) for step in STEPS)
        if port.name == "gl_FragCoord" and index < (2,):
            y_step = -1 if self.module.origin_upper_left else 1
            across, down = (0, y_step) if index[0] else (1, 0)  # type: ignore[assignment]
        with scope(site=Site(str(self.path), 0, variable=f"{port.name} of a neighbour")):
            return stack([x, x + across, x + down, x + across + down])

    def run(self, source: Source, quad: Quad, foresight: Foresight) -> dict[str, Value]:
        """Trace the shader on the inputs that `source` gives."""
        kind: Any = partial(HookedInterpreter, self.hook) if self.hook else Interpreter
        interpreter = kind(self.module, self.relaxed, self.mediump, quad, foresight, self.clamped)
        try:
            memory = interpreter.run(self._variables(source))
        except InputError as error:
            labels = {label for each in self.module.functions.values() for label in each.blocks}
            if isinstance(error, TooLong) and foresight.opens(interpreter.endless or labels):
                interpreter.highp.count_afresh()
                return self.run(source, quad, foresight)
            counts = [
                x for x, _ in interpreter.loads if isinstance(x, Value) and x.type.name.endswith("int32")
            ]
            _refuse_missing(counts, interpreter.loads)  # a loop is endless if its count was not given
            raise
        with scope(site=Site(str(self.path), 0, variable="output")):
            results = self._results(memory, interpreter)
        _refuse_missing(results.values(), interpreter.loads)
        return self._on_a_device(results, foresight) if self.simplified or self.accuracy else results

    @cached_property
    def open_to_drivers(self) -> frozenset[int]:
        """The instructions that a driver may simplify, but for those on a line that allows its errors."""
        return frozenset(each.id for each in unprotected(self.module) if not allows(each.site))

    def _on_a_device(self, results: dict[str, Value], foresight: Foresight) -> dict[str, Value]:
        written = Graph.of([], [node for x in results.values() for node in x.data.flat])
        graph = simplified(written, self.open_to_drivers)[0] if self.simplified else written
        if self.accuracy:
            graph = on_worst_device(graph, api_named(self.accuracy), foresight.drawn)
        new = np.frompyfunc(dict(zip(written.outputs, graph.outputs, strict=True)).get, 1, 1)
        return {name: Value(x.type, np.asarray(new(x.data), object)) for name, x in results.items()}

    def _variables(self, source: Source) -> dict[int, Any]:
        """What each input variable holds. One that has a value in the source keeps it, unless it is given."""
        variables = {
            id: each
            for id, each in self.module.variables.items()
            if self.module.storage(each) in ("in", "uniform")
        }
        held = {id: variable.type.parts[0].zero() for id, variable in variables.items()}
        initial = initial_values(self.module)
        for port in self.inputs.values():
            first = (0,) * len(port.shape)
            if port.name in initial and port.name not in (self.fixed or {}) and source(port, first) is None:
                x = initial[port.name]
            elif port.kind == "image":
                texture = (self.fixed or {}).get(port.name)
                colour = () if texture else tuple(self._scalar(source, port, (i,)) for i in range(4))
                x = Sampler(port.name, port.type, texture, colour)
            else:
                x = port.built(partial(self._scalar, source, port))
            held[port.variable] = with_element(held[port.variable], port.path, x)
        return held

    def _scalar(self, source: Source, port: Port, index: Shape) -> Any:
        if self.fixed and port.name in self.fixed:
            return (bool if port.kind == "bool" else int)(self.fixed[port.name][index])
        x = source(port, index)
        if x is None:
            in_part = source(port, (0,) * len(index)) is not None
            x = missing(port.spellings(index)[0] if in_part else port.name)
        if port.kind == "bool":
            return abs(x) >= 0.5
        if port.kind != "int":
            return x
        whole = floor(cast(x, "float64") + 0.5)  # a range has real numbers
        with scope(whole_input=x, name=port.name):
            return as_integer(whole, port.type.scalar.signed)

    def _results(self, memory: Mapping[Any, Any], interpreter: Interpreter) -> dict[str, Value]:
        """What was written, and zero for a pixel that is discarded."""
        kept, cut_short = invert(at_pixel(memory[DISCARDED])), at_pixel(memory[CUT_SHORT])

        def shown(x: Any, mask: Any = kept) -> Value:
            with scope(masks=True):
                x = choose(at_pixel(mask), at_pixel(x), 0.0)
                with scope(cut_short=True):
                    x = choose(cut_short, math.nan, x)
            return x if isinstance(x, Value) else alike(x)[0]

        outputs: dict[str, Any] = {}
        for port in self.outputs.values():
            held = reduce(element, port.path, memory[port.variable])
            places = list(scalars(port.built(list)))
            written = {tuple(i): x for i, x in zip(places, scalars(held), strict=True) if not _is_unset(x)}
            parts = {index: shown(x) for index, x in written.items()}
            if len(parts) == len(places):
                outputs[port.name] = _array([parts[i] for i in np.ndindex(port.shape)], port.shape)
            else:
                outputs |= {_part_name(port, index): x for index, x in parts.items()}
        if kept is not True:
            outputs["discarded"] = TRACING.get().of(invert(kept))
        counts = Counter[str]()
        for sampler, coordinate, mask, site in interpreter.lookups:
            counts[sampler.name] += 1
            name = f"texture({sampler.name}{f', {counts[sampler.name]}' if counts[sampler.name] > 1 else ''})"
            with scope(site=site, looks_up=sampler):
                axes = [repeating(shown(x, mask)) if sampler.flat else shown(x, mask) * 1 for x in coordinate]
            outputs[name] = _array(axes, (len(axes),))
        if not outputs:
            raise NoOutput(f"{self.name}: the shader writes no output")
        return outputs


def _built_in(x: Any, port: Port) -> Texture | np.ndarray | None:
    """A texture, or integers that are the same at every sample; None if they are not."""
    try:
        if port.kind == "image":
            return Texture.of(x, port.type.whole, port.type.image)
        whole = whole_numbers(x, port)
        return np.broadcast_to(whole, port.shape) if whole.ndim <= len(port.shape) else None
    except ValueError as error:
        raise InputError(f"input {port.name}: {error}") from None


def missing(name: str) -> Value:
    """Stands for an input that was not given, which is no fault unless a result depends on it."""
    tracer: Any = TRACING.get()
    return Value(tracer, np.array(Node("input", tracer.number, words={"missing": name}), object))


def _refuse_missing(results: Iterable[Value], loads: list[tuple[Any, Site]]) -> None:
    lacking = [node for node in behind(n for x in results for n in x.data.flat) if "missing" in node.words]
    if not lacking:
        return
    first, *others = dict.fromkeys(node.words["missing"] for node in lacking)
    traced = ((x, site) for loaded, site in loads for x in scalars(loaded) if hasattr(x, "data"))
    site = next((site for x, site in traced if lacking[0] in behind(x.data.flat)), loads[0][1])
    more = f"; nor {'are' if others[1:] else 'is'} {', '.join(others)}" if others else ""
    hint = f"; for derivatives, a varying's steps to the next pixels end in {' and '.join(STEPS)}"
    is_step = any(name.endswith(STEPS) for name in (first, *others))
    raise located(site._replace(code=""), f"the input {first} is not given{more}{hint * is_step}")


def _array(parts: list[Value], shape: Shape) -> Value:
    """Scalars as one value. Each keeps its own type."""
    return Value(parts[0].type, np.array([x.data.item() for x in parts], object).reshape(shape))


def _part_name(port: Port, index: Shape) -> str:
    if port.type.kind == "array" and port.type.parts[0].kind == "vector":
        return component_name(f"{port.name}[{index[0]}]", index[1:], port.shape[1:])
    return component_name(port.name, index, port.shape)


def _is_unset(x: Any) -> bool:
    return any(x is unset for unset in UNSET)


def _compiled(
    text: str,
    path: Path,
    defines: Mapping[str, Any],
    includes: tuple[Path, ...],
    preludes: tuple[Path, ...],
    entry: str | None,
) -> Module:
    """In the language that the file's suffix tells."""
    if path.suffix.lower() == ".wgsl":
        return wgsl.compiled(text, path, defines, preludes, entry)
    language = hlsl if path.suffix.lower() in HLSL else glsl
    return language.compiled(text, path, defines, includes, preludes, entry)


def read_shader(
    path: str | os.PathLike[str],
    mediump: str | NumberType = "float16",
    *,
    defines: Mapping[str, Any] | None = None,
    includes: Iterable[str | os.PathLike[str]] = (),
    entry: str | None = None,
    preludes: Iterable[str | os.PathLike[str]] = (),
    accuracy: str | None = None,
) -> Shader:
    """A GLSL, HLSL, WGSL or SPIR-V shader as a kernel, for `measure_kernel`, `explain`, `bound` and `tune`.

    Parameters
    ----------
    path : a vertex or fragment shader. GLSL needs glslang, HLSL Slang, WGSL naga, and a `.spv` nothing.
    mediump : the number type of mediump and lowp. That of highp is the one that the kernel is run in.
    defines, includes : macros, overrides or specialization constants by name; more folders for `#include`.
    entry : of a file with several entry points, the name or the stage of the one to run.
        In GLSL it may also be a function, whose parameters are then the inputs.
    preludes : files that go before the shader, with what its engine would declare.
    accuracy : vulkan, wgsl, gles or d3d11: each built-in is then as wrong as that API allows.

    Example
    -------
    ``pr.evaluate(pr.read_shader("examples/shaders/scroll.frag"), "float32", v_u=0.3, u_seconds=150.1)``
    """
    path, number, defines = Path(path), names.number(mediump), dict(defines or {})
    folders = tuple(map(Path, [includes] if isinstance(includes, str | os.PathLike) else includes))
    text = None if path.suffix.lower() == ".spv" else glsl.read_text(path)
    firsts = tuple(map(Path, [preludes] if isinstance(preludes, str | os.PathLike) else preludes))
    if text is not None:
        module = _compiled(text, path, defines, folders, firsts, entry)
    elif folders or firsts:
        raise InputError(f"{path}: a .spv file is compiled already, and takes no includes or preludes")
    else:
        module = Module(specialized(glsl.read_source(path), defines, str(path)), str(path), entry=entry)
    relaxed = frozenset(module.relaxed)
    return Shader(
        path,
        module,
        number,
        relaxed,
        text,
        defines,
        folders,
        preludes=firsts,
        entry=entry,
        accuracy=accuracy and api_named(accuracy).name,
    )
