"""A draw's shaders on a device, with its uniforms and its vertices."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from precision.devices.frames.calls import Calls
from precision.errors import InputError
from precision.languages import SHADER_STAGES
from precision.languages.glsl import with_includes
from precision.languages.glsl_versions import QUALIFIER, VERSION
from precision.languages.sampling.formats import as_rgba
from precision.languages.shader import Shader
from precision.languages.spirv.interface import Port
from precision.measuring import Linked
from precision.numbers.literal import exact_array, floats
from precision.scene.frames.frame import array_of
from precision.scene.frames.primitives import instance_count


def program_of(gl: Calls, linked: Linked) -> str:
    if linked.draw.highp or linked.draw.clamp_pow:
        raise InputError("a device runs the shader's text, so write highp and clamp_pow into that")
    return gl.program(*(_source(linked.shader(stage)) for stage in SHADER_STAGES))


def _source(shader: Shader) -> str:
    """With its version first, then its macros, and all that it includes. With no version it is GLSL ES."""
    if not shader.text or shader.path.suffix.lower() in (".hlsl", ".wgsl"):
        raise InputError(f"{shader.name}: a device is given GLSL, which this is not")
    code = with_includes(shader.text, shader.path, shader.includes)
    lines = [found[0].strip() if (found := VERSION.search(code)) else "#version 100"]
    lines += [f"#define {name} {int(x) if isinstance(x, bool) else x}" for name, x in shader.defines.items()]
    if not found and not QUALIFIER.search(code) and shader.stage == "fragment":
        lines.append("precision highp float;")
    return "\n".join([*lines, "#line 1", VERSION.sub("", code, 1)])


def uniforms(linked: Linked) -> Iterator[dict[str, Any]]:
    """Each under every name that GL may know it by, as (elements, columns, rows)."""
    for stage in SHADER_STAGES:
        for name, port in linked.loaded[stage].ports.items():
            if port.storage == "uniform" and port.name in linked.uniforms[stage]:
                values = _by_columns(floats(exact_array(linked.uniforms[stage][port.name]))[None], port)[0]
                yield uniform(name, _typed(values, port))


def uniform(name: str, values: np.ndarray) -> dict[str, Any]:
    _, columns, rows = values.shape
    size = f"Matrix{columns}" + f"x{rows}" * (rows != columns) if columns > 1 else rows
    kind = {"f": "f", "i": "i", "u": "ui"}[values.dtype.kind]
    return {"name": name, "call": f"uniform{size}{kind}v", "shape": values.shape, "values": values}


def vertex_array(gl: Calls, program: str, linked: Linked) -> str:
    """Every attribute as columns of four. One that is given among the uniforms has one row for all."""
    draw, name = linked.draw, gl.new("VertexArray")
    gl.bindVertexArray(name)
    inputs = linked.shader("vertex").inputs
    constant = {key: x[None] for key, x in linked.uniforms["vertex"].items() if inputs[key].storage == "in"}
    for given, divisor in (draw.vertices, 0), (draw.per_instance, 1), (constant, instance_count(draw)):
        for key, rows in given.items():
            values = _by_columns(floats(exact_array(array_of(rows))), inputs[key])
            values = _typed(as_rgba(values.reshape(len(values), -1, values.shape[-1])), inputs[key])
            gl.bindBuffer("ARRAY_BUFFER", gl.new("Buffer"))
            gl.bufferData("ARRAY_BUFFER", values, "STATIC_DRAW")
            type = {"f": "FLOAT", "i": "INT", "u": "UNSIGNED_INT"}[values.dtype.kind]
            gl.attribute(program=program, name=key, type=type, columns=values.shape[1], divisor=divisor)
    return name


def _by_columns(rows: np.ndarray, port: Port) -> np.ndarray:
    """From a row for each of some values, to (values, elements, columns, rows)."""
    element = port.type.parts[0] if port.type.kind == "array" else port.type
    if element.kind == "matrix":
        return rows.reshape(len(rows), -1, *port.shape[-2:]).swapaxes(2, 3)
    elements = len(port.type.parts) if port.type.kind == "array" else 1
    return rows.reshape(len(rows), elements, 1, -1)


def _typed(values: np.ndarray, port: Port) -> np.ndarray:
    if port.kind == "float":
        with np.errstate(over="ignore"):
            return np.ascontiguousarray(values, np.float32)
    is_unsigned = port.kind == "int" and not port.type.scalar.signed
    return np.ascontiguousarray(values.astype(np.int64), np.uint32 if is_unsigned else np.int32)
