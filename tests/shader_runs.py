"""Running a fragment shader here, and on a real OpenGL driver."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import precision as pr

EXAMPLES = Path(__file__).parents[1] / "examples" / "shaders"
HAS_GLSLANG = shutil.which("glslangValidator") or shutil.which("glslang")
needs_glslang = pytest.mark.skipif(not (HAS_GLSLANG or os.environ.get("CI")), reason="glslang is missing")


def written(folder, text, name="test.frag", **options):
    """A shader from its text."""
    (folder / name).write_text(text)
    return pr.read_shader(folder / name, **options)


def on_driver(context, text, varyings, uniforms=(), textures=()):
    """The first output of a GLSL ES 3.00 shader, as (samples, 4). Each sample is a point on its own pixel."""
    count = len(next(iter(varyings.values())))
    arrays = {name: np.float32(x).reshape(count, -1) for name, x in varyings.items()}
    types = {name: f"vec{x.shape[1]}" if x.shape[1] > 1 else "float" for name, x in arrays.items()}
    vertex = [
        re.search("#version.*", text)[0],
        *(f"in {type} a_{name}; out {type} {name};" for name, type in types.items()),
        "void main() {",
        *(f"{name} = a_{name};" for name in types),
        f"gl_Position = vec4((float(gl_VertexID) + 0.5) / {count / 2} - 1.0, 0, 0, 1);",
        "gl_PointSize = 1.0; }",
    ]
    program = context.program(vertex_shader="\n".join(vertex), fragment_shader=text)
    for name, x in dict(uniforms).items():
        if (uniform := program.get(name, None)) is not None:
            x = np.asarray(x, "i4" if uniform.fmt[-1] in "iI" else "f4")
            used = 4 * uniform.dimension * uniform.array_length  # a driver may cut an array short
            uniform.write((x.swapaxes(-1, -2) if uniform.matrix else x).tobytes()[:used])
    for unit, (name, texels) in enumerate(dict(textures).items()):
        if program.get(name, None) is not None:
            context.texture(texels.shape[1::-1], 4, np.float32(texels).tobytes(), dtype="f4").use(unit)
            program[name].value = unit
    used = [name for name in arrays if program.get(f"a_{name}", None) is not None]
    streams = [(context.buffer(arrays[n].tobytes()), f"{arrays[n].shape[1]}f", f"a_{n}") for n in used]
    frame = context.framebuffer(context.renderbuffer((count, 1), 4, dtype="f4"))
    frame.use()
    frame.clear()
    context.vertex_array(program, streams).render(context.POINTS, vertices=count)
    return np.frombuffer(frame.read(components=4, dtype="f4"), np.float32).reshape(count, 4)
